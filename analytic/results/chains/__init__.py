"""A Markov chain, and what is said of it."""
