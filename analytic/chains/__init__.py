"""Finite Markov chains: of one learner, of teachers and learners, and of a finite population."""
