"""The evidence report: its wording, and the page."""
