"""The one reading of a description: where it is a model at all, and its cut at K = inf."""
