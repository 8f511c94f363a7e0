"""Small models of many grammars, and their maps by listing every sequence of utterances."""

import math
from fractions import Fraction
from itertools import product

import analytic as an
from analytic.systems.simplex.building import map_of

PURE = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
UNEVEN = [["1/2", "1/3", "1/6"], ["1/10", "4/5", "1/10"], ["1/4", 0, "3/4"], ["1/5", "2/5", "2/5"]]
PRIOR = ["1/10", "2/10", "3/10", "4/10"]


def noisy(noise, size=3):
    noise = Fraction(noise)
    return [[1 - noise if g == u else noise / (size - 1) for u in range(size)] for g in range(size)]


def plurality(counts):
    winners = [n == max(counts) for n in counts]
    return [Fraction(int(wins), sum(winners)) for wins in winners]


def copying(counts):
    return [Fraction(n, sum(counts)) for n in counts]


def counted(rule, emissions=PURE, **settings):
    return an.Model(emissions, an.CountLearner(rule), **settings)


def smith(meanings=3, classes=3, **settings):
    settings = {"concentration": 1, "noise": "1/20"} | settings
    return an.Regularity(meanings=meanings, classes=classes, **settings)


def stubborn(**settings):
    """Four states for three grammars: grammar 3 takes two utterances in a row to adopt."""
    half = Fraction(1, 2)
    moves = [
        [[1, 0, 0, 0], [half, half, 0, 0], [1, 0, 0, 0], [half, 0, 0, half]],
        [["1/3", "2/3", 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, half, 0, half]],
        [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 1]],
    ]
    learner = an.OnlineLearner([half, half, 0, 0], moves, speaks=[0, 1, 0, 2])
    return an.Model(noisy("1/10"), learner, **settings)


CASES = {
    "sampler": lambda: smith(2, 2, K=4, concentration="1/3"),
    "three meanings": lambda: smith(3, 2, K=3, assumed_noise="1/5"),
    "three classes": lambda: smith(2, 3, K=3, select=2),
    "map": lambda: smith(2, 2, K=4, select="map"),
    "map with ties across priors": lambda: smith(2, 2, K=3, select="map", noise="1/3"),
    "two teachers": lambda: smith(2, 2, K=4, teachers=2),
    "two teachers, map": lambda: smith(2, 2, K=4, teachers=2, select="map"),
    "one teacher without noise": lambda: smith(2, 2, K=3, teachers=1, noise=0),
    "steep": lambda: smith(2, 2, K=3, select=200),
    "no structure": lambda: counted(an.Posterior(PRIOR), UNEVEN, K=4),
    "three teachers": lambda: counted(an.Posterior(PRIOR, select=3), UNEVEN, K=6, teachers=3),
    "table": lambda: counted(plurality, noisy("1/10"), K=4),
    "table, two teachers": lambda: counted(plurality, noisy("1/10"), K=4, teachers=2),
    "online": lambda: stubborn(K=4),
    "online, two teachers": lambda: stubborn(K=4, teachers=2),
    "online, one teacher": lambda: stubborn(K=3, teachers=1),
    "triggers": lambda: an.GibsonWexler(K=2),
    "triggers, any change": lambda: an.GibsonWexler(K=2, greedy=False, single_value=False),
}


def interior(model):
    """A state with no symmetry."""
    size = len(model.grammars)
    return [Fraction(2 * g + 1, size * size) for g in range(size)]


def _chooser(model, emissions):
    learner, number = model.learner, model.number
    if isinstance(learner, an.OnlineLearner):
        moves = [[list(map(number, line)) for line in move] for move in learner.moves]

        def online(heard):
            belief = list(map(number, learner.first_guess))
            for kind in heard:
                columns = zip(*moves[kind], strict=True)
                belief = [sum(b * m for b, m in zip(belief, c, strict=True) if m) for c in columns]
            held = list(zip(belief, learner.speaks, strict=True))
            return [sum(b for b, own in held if own == g) for g in range(len(emissions))]

        return online
    rule, types = learner.rule, range(len(emissions[0]))
    if not isinstance(rule, an.Posterior):
        return lambda heard: map(number, dict(rule.rows)[tuple(map(heard.count, types))])
    believed = [list(map(number, line)) for line in rule.likelihood or model.emissions]
    prior = list(map(number, rule.prior))

    def posterior(heard):
        odds = [
            p * math.prod(line[u] for u in heard) for p, line in zip(prior, believed, strict=True)
        ]
        odds = [
            Fraction(o == max(odds)) if rule.exponent is None else o**rule.exponent for o in odds
        ]
        return [o / sum(odds) for o in odds]

    return posterior


def enumerated(model, shares):
    """f(shares), in fractions."""
    emissions = [list(map(model.number, line)) for line in model.emissions]
    choose, each = _chooser(model, emissions), model.K // (model.teachers or model.K)
    after = [0] * len(emissions)
    for heard in product(range(len(emissions[0])), repeat=model.K):
        chance = math.prod(
            sum(
                share * math.prod(line[u] for u in heard[start : start + each])
                for share, line in zip(shares, emissions, strict=True)
            )
            for start in range(0, model.K, each)
        )
        if chance:
            after = [a + chance * c for a, c in zip(after, choose(heard), strict=True)]
    return tuple(after)


def next_state(model, shares):
    """The product's exact f, however long its fractions are."""
    return map_of(model).exactly(shares, 2_000_000)
