"""Exact and certified mathematics that knows no model: numbers, roots, boxes and cells."""
