"""The population map of a two-language model, as polynomials and as curves that balls evaluate."""
