"""Vectors for concepts."""
