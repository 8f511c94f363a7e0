"""Populations of more than two grammars: exact maps, and certified points and limits."""
