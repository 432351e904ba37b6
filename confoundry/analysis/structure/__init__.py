"""Causal graphs: building them from claims, and reading adjustment sets off them."""
