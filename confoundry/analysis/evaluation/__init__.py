"""How well scores tell true drug-outcome pairs from false ones."""
