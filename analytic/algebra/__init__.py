"""Exact and ball arithmetic on FLINT. Nothing here knows what a model is."""
