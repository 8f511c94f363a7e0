"""Bounds on maps of several variables, on whole batches of boxes, for the search for fixed points."""
