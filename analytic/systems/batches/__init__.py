"""Bounds on maps, on whole batches of boxes, for the search for fixed points."""
