"""Models of every shape that the float backend lowers, small enough to enumerate."""

import analytic as an

D = an.Parameter("D", domain=(-2, 1))
CONFORMIST = an.Model(
    [[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, (1 - D) / 3, (2 + D) / 3, 1]), K=3
)

THREE_TYPES = [["0.6", "0.3", "0.1"], ["0.1", "0.2", "0.7"]]
FOUR_TYPES = [["0.4", "0.3", "0.2", "0.1"], [0, "0.1", "0.3", "0.6"]]


def tally(emissions, weights, rule, **settings):
    return an.Model(emissions, an.TallyLearner(weights, rule), **settings)


def hesitant(**settings):
    """Three states: it takes two utterances in a row to change grammar."""
    towards_first = [[1, 0, 0], ["0.9", "0.1", 0], [0, 1, 0]]
    towards_second = [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    learner = an.OnlineLearner([0, 1, 0], [towards_first, towards_second], speaks=[0, 0, 1])
    return an.Model([["0.9", "0.1"], ["0.2", "0.8"]], learner, **settings)


def contrary(**settings):
    """Two states, and more likely to switch than to stay."""
    moves = [[["0.1", "0.9"], ["0.8", "0.2"]], [["0.5", "0.5"], [1, 0]]]
    learner = an.OnlineLearner(["0.3", "0.7"], moves, speaks=[1, 0])
    return an.Model([["0.9", "0.1"], ["0.2", "0.8"]], learner, **settings)


SHAPES = [
    an.TLA(a="1/3", b="1/2", K=4),
    an.TLA(a=1, b=0, K=4),
    an.Batch(a="1/3", b="1/2", ties="0.3", K=4),
    an.Batch(a=0, b=1, K=4),
    an.Cue(p="0.9", threshold="1/2", K=4),
    an.Cue(p="0.9", threshold="1/2", strict=True, K=4),
    an.Cue(p=1, threshold=0, K=4),
    an.Bayes(prior="0.6", noise="0.05", K=4),
    an.Bayes(prior="0.9", noise="0.25", select="map", K=4),
    an.Bayes(prior="0.6", noise="0.1", assumed_noise="0.8", select="map", K=4),
    an.Bayes(prior="0.6", noise="0.1", assumed_noise="0.7", select=3, K=4),
    an.Bayes(prior=1, noise="0.1", K=4),
    an.Bayes(prior="0.6", noise="0.5", select="map", K=4),
    tally(THREE_TYPES, [3, 1, -2], an.Step(cut=2, tie="1/4"), K=4),
    tally(THREE_TYPES, [1, 0, -1], an.Logistic("2/3", 3), K=4),
    tally(THREE_TYPES, [2, 2, 2], an.Step(cut=8, tie="1/4"), K=4),
    tally(FOUR_TYPES, [2, 1, 0, -3], an.Step(cut="-K/4"), K=4),
    tally(FOUR_TYPES, [2, 1, 0, 0], "(total/(2*K))**2", K=4),
    tally([[1, 0], [0, 1]], [1, 0], [1, "0.2", "0.9", 0, "0.5"], K=4),
    hesitant(K=4),
    contrary(K=4),
]
SMALL = [model.subs(teachers=teachers) for model in SHAPES for teachers in (None, 1, 2)]
