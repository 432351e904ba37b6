"""Figures, drawn from plain frames and graphs. The report and `.plot()` share them."""
