"""Signal detection on counts."""
