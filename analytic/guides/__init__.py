"""Guesses in floats. A poor guess may cost time or an answer, and never gives a wrong one."""
