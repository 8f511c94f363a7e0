"""The one reading of a description: the form of its learner, and its limit at K = inf."""
