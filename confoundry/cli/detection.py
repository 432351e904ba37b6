"""Commands that look for safety signals."""
