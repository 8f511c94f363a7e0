"""Bounds on learners of many grammars, against sums over all that they can hear, in mpmath."""

import math
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb

import analytic as an
from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals
from analytic.models.count_vectors import count_vectors, multinomial
from analytic.models.expression import call
from analytic.systems.families.enclosures import constant
from analytic.systems.families.several import StateFamily

T = an.Parameter("t", domain=(0, "1/2"))
PRIOR = [Fraction(1, 2), Fraction(3, 10), Fraction(1, 5)]


def noisy(t):
    return [[1 - t if g == u else t / 2 for u in range(3)] for g in range(3)]


def nested(t):
    return [[1 + 0 * t, 0 * t, 0 * t], [1 - t, t, 0 * t], [(1 - t) / 2, (1 - t) / 2, t]]


def smith(t):
    pairs = [[(1 - t) / 2, t / 2], [t / 2, (1 - t) / 2]]
    return [first + second for first in pairs for second in pairs]


def posterior(rows, prior, power):
    def choice(n, t):
        weights = [p * math.prod(map(pow, row, n)) for p, row in zip(prior, rows(t), strict=True)]
        return [w**power / sum(own**power for own in weights) for w in weights]

    return choice


def softmax(n, t, exp=mpmath.exp):
    weights = [exp(3 * t * count) for count in n]
    return [weight / sum(weights) for weight in weights]


def counted(rows, choice, K, teachers=None):
    """The next shares. Without teachers, the first argument is what is heard."""

    def after(x, t):
        blocks = list(count_vectors(K // (teachers or 1), len(rows(t)[0])))
        voices = list(zip(x, rows(t), strict=True)) if teachers else [(1, x)]
        one = {
            n: multinomial(n) * sum(w * math.prod(map(pow, q, n)) for w, q in voices)
            for n in blocks
        }
        law = one
        for _ in range((teachers or 1) - 1):
            earlier, law = law, {}
            for (a, p), (b, q) in product(earlier.items(), one.items()):
                n = tuple(map(sum, zip(a, b, strict=True)))
                law[n] = law.get(n, 0) + p * q
        return [
            sum(own)
            for own in zip(*([p * c for c in choice(n, t)] for n, p in law.items()), strict=True)
        ]

    return after


def moves(t):
    """A learner who takes up the grammar of an utterance, the more readily from the one before."""

    def row(u, i):
        chance = (t if (u - i) % 3 == 1 else t * t) * int(u != i)
        return [chance * int(j == u) + (1 - chance) * int(j == i) for j in range(3)]

    return [[row(u, i) for i in range(3)] for u in range(3)]


def online(x, t):
    heard = mpmath.matrix([x]) * mpmath.matrix(noisy(t))
    step = sum((heard[u] * mpmath.matrix(own) for u, own in enumerate(moves(t))), mpmath.zeros(3))
    return list(mpmath.matrix([[0.5, 0.25, 0.25]]) * step**7)


def bayesian(rows, K, select, **settings):
    rule = an.Posterior(PRIOR, select=select)
    return an.Model(emissions=rows(T), learner=an.CountLearner(rule), K=K, **settings)


def cases():
    rule = posterior(smith, [4, 1, 1, 4], 1.5)
    model = an.Regularity(meanings=2, classes=2, concentration="1/3", select="3/2", K=7, noise=T)
    yield model, smith, counted(smith, rule, 7)
    yield bayesian(noisy, 14, 2), noisy, counted(noisy, posterior(noisy, [5, 3, 2], 2), 14)
    yield bayesian(nested, 8, 1), nested, counted(nested, posterior(nested, [5, 3, 2], 1), 8)
    rule = posterior(noisy, [5, 3, 2], 0.5)
    yield bayesian(noisy, 6, "1/2", teachers=3), None, counted(noisy, rule, 6, 3)
    table = an.CountLearner(lambda n: softmax(n, T, lambda own: call("exp", own)))
    yield an.Model(emissions=noisy(T), learner=table, K=7), noisy, counted(noisy, softmax, 7)
    learner = an.OnlineLearner(moves=moves(T), first_guess=["1/2", "1/4", "1/4"])
    yield an.Model(emissions=noisy(T), learner=learner, K=7), None, online


@pytest.mark.parametrize("number", range(6))
def test_bounds_hold_the_map_and_its_derivatives(number):
    model, rows, after = list(cases())[number]
    family = StateFamily(model, Fraction(1, 5), prefers_terms=True)
    flat, rng = family.whole, np.random.default_rng(number)
    assert family.is_heard == (rows is not None) and not family.is_expanded

    def truth(a, b, t):
        pairs = zip(flat.origin, *flat.axes, strict=True)
        shares = after([float(c) + a * int(u) + b * int(v) for c, u, v in pairs], t)
        return (
            sum(x * row[0] for x, row in zip(shares, rows(t), strict=True)) if rows else shares[0]
        )

    points = rng.dirichlet([0.6] * 3, 3) * [0.5, 0.5, 0] + rng.uniform(0.003, 0.49, (3, 1)) * [
        0,
        0,
        1,
    ]
    # Each point is near a corner of many boxes, some of which reach past the domain.
    widths = 10.0 ** rng.uniform(-2.5, -0.7, (3, 40, 3)) * np.logspace(0, -6, 40)[:, None] ** 0.5
    widths[:, -1] = 1e-9
    low = points[:, None] - widths * rng.choice([0.001, 0.999], widths.shape)
    boxes = Intervals(low, low + widths).reshaped(-1, 3)
    for order in [(0, 0, 0), (1, 0, 0), (0, 0, 1), (0, 2, 0), (1, 1, 0), (0, 1, 1), (2, 1, 0)]:
        term = family.following(flat)[1][0].top
        for k in np.repeat(range(3), order):
            term = term.derivative(k)
        with mpmath.workdps(30):
            exact = [mpmath.diff(truth, point, order) for point in points.tolist()]
        with np.errstate(all="ignore"):
            named = {name: boxes[:, k] for k, name in enumerate(term.context().names())}
            own, values = (
                term.entry.evaluate(named, constant).reshaped(3, -1),
                np.array(exact, float),
            )
        assert not ((own.low > values[:, None]) | (own.high < values[:, None])).any()
        assert (own.width[:, -1] < 1e-4 * (1 + abs(values))).all()
        with precision(128):
            ball = term.in_balls(list(map(arb, points[0].tolist())))
            assert abs(ball - arb(mpmath.nstr(exact[0], 30))) < 1e-22


def test_a_symmetry_is_seen_only_where_there_is_one():
    def found(prior):
        rows = [np.roll([1 - T, T / 3, 2 * T / 3], g).tolist() for g in range(3)]
        model = an.Model(emissions=rows, learner=an.CountLearner(an.Posterior(prior)), K=6)
        return sorted(StateFamily(model, Fraction(1, 5)).symmetries)

    assert found(["1/3"] * 3) == [(0, 1, 2), (1, 2, 0), (2, 0, 1)]
    assert found(["1/4", "1/4", "1/2"]) == [(0, 1, 2)]


def test_a_box_without_ends_lends_no_bounds_to_a_point_in_it():
    family = StateFamily(bayesian(noisy, 14, 2), Fraction(1, 5))
    term, point = family.following(family.whole)[1][0].top, np.array([0.3, 0.4, 0.01])
    for radius in (np.inf, 0):
        sides = (Intervals(np.array([x - radius]), np.array([x + radius])) for x in point)
        with np.errstate(all="ignore"):
            own = term.entry.evaluate(
                dict(zip(term.context().names(), sides, strict=True)), constant
            )
    shares = counted(noisy, posterior(noisy, [5, 3, 2], 2), 14)([0.3, 0.4, 0.3], 0.01)
    assert own.low[0] <= np.dot(shares, noisy(0.01))[0] <= own.high[0] < own.low[0] + 1e-6
