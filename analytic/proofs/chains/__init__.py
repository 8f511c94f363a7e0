"""The linear algebra of Markov chains, in fractions, balls and symbols."""
