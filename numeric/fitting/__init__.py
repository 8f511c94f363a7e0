"""Fitting a model of two grammars to dated counts, by maximum likelihood."""
