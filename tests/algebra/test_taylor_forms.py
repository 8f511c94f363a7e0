"""The float terms of a Taylor form are within its stated error of the terms that Arb computes."""

import math
from itertools import product

import numpy as np
import pytest
from flint import arb, arb_series, fmpq

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.taylor_forms import MAX_DEGREE, Polynomials, narrowed

THIRD, SEVENTH = fmpq(1, 3), fmpq(1, 7)
#: An origin and axes. As in a chart, the first shares are the coordinates.
LINE = [0, 1], [[1, -1]]
TRIANGLE = [0, 0, 1], [[1, 0, -1], [0, 1, -1]]
SLICE = [0, 0, THIRD, 2 * THIRD], [[1, 0, SEVENTH, -8 * SEVENTH], [0, 1, -THIRD, -2 * THIRD]]
#: A chart, a degree, the size of the coefficients, and their radius.
CASES = [
    (LINE, 1, 1, 0),
    (LINE, 40, 1, 0),
    (LINE, MAX_DEGREE, 1, 0),
    (TRIANGLE, 2, 1e-310, 0),
    (TRIANGLE, 9, 1e12, 0),
    (TRIANGLE, 4, 1, 1e-9),
    (SLICE, 5, 1, 0),
]
RADII = [0, 1e-200, 1e-15, 1e-8, 1e-3, 0.2]


@pytest.fixture(autouse=True)
def exact_and_quiet():
    with precision(600), np.errstate(all="ignore"):
        yield


class Example:
    """Two random polynomials, and their forms on boxes of every size, some outside the domain."""

    def __init__(self, chart, degree, size, doubt):
        self.rng = rng = np.random.default_rng(degree)
        self.origin = list(map(fmpq, chart[0]))
        self.axes = [list(map(fmpq, axis)) for axis in chart[1]]
        places, self.degree = len(self.origin), degree
        counts = [n for n in product(range(degree + 1), repeat=places) if sum(n) == degree]
        self.exact = {n: [arb(b) * size / 3 for b in rng.uniform(-3, 3, 2)] for n in counts}
        # The true coefficient is at one end of the ball that is handed over.
        given = {n: [b + arb(doubt, doubt) for b in line] for n, line in self.exact.items()}
        centres = rng.uniform(-0.05, 0.6, (2 * len(RADII), len(self.axes)))
        centres[0], centres[1] = 0, 1e-170
        radii = np.repeat(RADII, 2)[:, None] * rng.uniform(0.1, 1, centres.shape)
        self.boxes = Intervals(centres - radii, centres + radii)
        self.forms = Polynomials(given, self.origin, self.axes).on(self.boxes)

    def truth(self, z):
        """By the definition, the two values and then their derivatives in each coordinate."""
        q = [
            o + sum(t * a for t, a in zip(z, on, strict=True))
            for o, *on in zip(self.origin, *self.axes, strict=True)
        ]
        rows = []
        for axis in self.axes:
            shares, sums = (
                [arb_series([x, a], prec=2) for x, a in zip(q, axis, strict=True)],
                [0, 0],
            )
            powers = [[arb_series([1], prec=2)] for _ in shares]
            for _, (own, share) in product(range(self.degree), zip(powers, shares, strict=True)):
                own.append(own[-1] * share)
            for n, line in self.exact.items():
                ways = math.factorial(self.degree) // math.prod(map(math.factorial, n))
                weight = math.prod(own[k] for own, k in zip(powers, n, strict=True)) * ways
                sums = [old + weight * b for old, b in zip(sums, line, strict=True)]
            rows.append(sums)
        return [own[0] for own in rows[0]], [[own[1] for own in row] for row in rows]

    def points(self):
        """For two corners of each box: its number, the corner, and the step from the centre."""
        for k, _ in product(range(len(self.boxes)), range(2)):
            is_low = self.rng.random(len(self.axes)) < 0.5
            z = list(map(arb, np.where(is_low, self.boxes.low[k], self.boxes.high[k])))
            yield k, z, [t - arb(c) for t, c in zip(z, self.forms.centre[k], strict=True)]


def holds(interval, truth):
    return arb(float(interval.low)) <= truth <= arb(float(interval.high))


def dot(floats, balls):
    return sum(arb(a) * b for a, b in zip(floats, balls, strict=True))


def are_within_error(example):
    forms = example.forms
    for k, z, h in example.points():
        for i, value in enumerate(example.truth(z)[0]):
            for terms, exponents in zip(forms.terms, forms.exponents, strict=True):
                powers = [
                    math.prod(t**n for t, n in zip(h, a, strict=True)) for a in exponents.tolist()
                ]
                value -= dot(terms[k, i], powers)
            yield abs(value) <= arb(forms.error[k, 0])


@pytest.mark.parametrize("case", CASES)
def test_the_terms_are_within_the_error(case):
    assert all(are_within_error(Example(*case)))


def test_the_error_is_small_but_needed():
    assert Example(TRIANGLE, 9, 1, 0).forms.error[:4].max() < 1e-9
    example = Example(LINE, 40, 1, 0)
    example.forms = example.forms._replace(error=example.forms.error / 1e6)
    assert not all(are_within_error(example))


@pytest.mark.parametrize("case", CASES)
def test_values_and_slopes_are_enclosed(case):
    example = Example(*case)
    values, slopes = example.forms.values(), example.forms.slopes()
    for k, z, _ in example.points():
        heights, rises = example.truth(z)
        assert all(holds(values[k, i], height) for i, height in enumerate(heights))
        assert all(holds(slopes[k, j, i], rises[j][i]) for j in range(len(z)) for i in range(2))


@pytest.mark.parametrize("case", CASES[3:])
def test_combinations_of_the_equations_are_enclosed(case):
    example = Example(*case)
    forms = example.forms.less_identity()
    slopes, scales = forms.slopes(), np.array([[1e8], [1e-8]])
    for mixing in (forms.telling(), example.rng.normal(size=(len(example.boxes), 2, 2)) * scales):
        rest, rows = forms.linear(mixing)
        for k, z, h in example.points():
            heights, rises = example.truth(z)
            gaps = [height - t for height, t in zip(heights, z, strict=True)]
            for i in range(2):
                assert holds(rest[k, i], dot(mixing[k, i], gaps) - dot(rows[k, i], h))
                assert holds(slopes[k, i, i], rises[i][i] - 1)


def test_narrowing_keeps_every_solution():
    rng = np.random.default_rng(0)
    points, rows = rng.normal(size=(200, 3)), rng.normal(size=(200, 4, 3))
    rows[::2, :3] *= np.eye(3)
    targets = [[dot(row, map(arb, z)) for row in own] for own, z in zip(rows, points, strict=True)]
    boxes = Intervals(points - rng.random((200, 3)), points + rng.random((200, 3)))
    after = narrowed(boxes, Intervals.of(rows), Intervals.of(targets))
    assert (after.low <= points).all() and (points <= after.high).all()
    assert after.width[::2].max() < 1e-12
