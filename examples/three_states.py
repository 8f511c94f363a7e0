"""An online learner who must be in doubt before it gives up grammar 1."""

import analytic as an

doubt = an.Parameter("doubt", default="1/2")
# The states are: sure of grammar 1, in doubt, and sure of grammar 2.
on_first = [[1, 0, 0], [1, 0, 0], [0, 1, 0]]
on_second = [[1 - doubt, doubt, 0], [0, 0, 1], [0, 0, 1]]
learner = an.OnlineLearner(first_guess=[0, 1, 0], moves=[on_first, on_second], speaks=[0, 0, 1])
three_states = an.Model([["9/10", "1/10"], [0, 1]], learner, K=4, name="three_states")
