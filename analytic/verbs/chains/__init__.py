"""The verbs that build the Markov chains of a model."""
