"""The exact map of a model, written as a formula."""
