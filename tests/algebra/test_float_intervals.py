"""Float intervals hold what Arb computes from their ends, at every scale."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals

SCALES = [(-3, 3), (-1074, -480), (-540, 500)]


@pytest.fixture(autouse=True)
def exact_and_quiet():
    with precision(8000), np.errstate(all="ignore"):
        yield


def drawn(seed, shape, scale):
    """Intervals, half of them single points, and an end of each."""
    rng = np.random.default_rng(seed)
    a, b = (np.ldexp(rng.uniform(-1, 1, shape), rng.integers(*scale, shape)) for _ in range(2))
    b = np.where(rng.random(shape) < (0.5 if seed % 4 < 2 else 1), a, b)
    return Intervals(np.minimum(a, b), np.maximum(a, b)), a


def assert_holds(intervals, truths):
    known = 0
    for low, high, truth in zip(intervals.low.flat, intervals.high.flat, truths, strict=True):
        assert np.isnan(low) or arb(low) <= truth
        assert np.isnan(high) or truth <= arb(high)
        known += np.isfinite(high - low)
    assert known > len(truths) / 5


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic(operation, scale):
    (x, a), (y, b) = drawn(0, 300, scale), drawn(1, 300, scale)
    truths = [operation(arb(p), arb(q)) for p, q in zip(a, b, strict=True)]
    for left, right in ((x, y), (a, y), (x, b)):
        assert_holds(operation(left, right), truths)


@pytest.mark.parametrize("exponent", [-3, 0, 1, 2, 3, 6, 7])
def test_powers(exponent):
    x, a = drawn(0, 200, SCALES[0])
    assert_holds(x**exponent, [arb(p) ** exponent for p in a])
    if exponent > 0:
        assert_holds(Intervals.of([[-1], [2]])[0].hull(Intervals.of([2])) ** exponent, [arb(0)])


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("seed", [0, 2])
def test_sums_and_matrix_products(seed, scale):
    (x, a), (y, b) = drawn(seed, (9, 200), scale), drawn(seed + 1, (200, 7), scale)
    truths = (arb_mat(a.tolist()) * arb_mat(b.tolist())).entries()
    for left, right in ((x, y), (a, y), (x, b)):
        assert_holds(left @ right, truths)
    assert_holds(x.sum(), [sum(map(arb, row)) for row in a])


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "tanh"])
def test_functions(name):
    x, a = drawn(0, 200, SCALES[0])
    a = np.maximum(a, 0) if name == "sqrt" else a
    assert_holds(getattr(x, name)(), [getattr(arb(p), name)() for p in a])


def test_real_powers():
    (x, a), (y, b) = drawn(0, 200, SCALES[0]), drawn(1, 200, SCALES[0])
    assert_holds(x**y, [arb(max(p, 0)) ** arb(q) for p, q in zip(a, b, strict=True)])


def test_numbers_that_are_no_floats():
    numbers = [Fraction(1, 3), 3**40, Fraction(-1, 7**500), arb(1, 0.25), arb(2).sqrt()]
    truths = [arb(1) / 3, arb(3**40), -1 / arb(7**500), arb(1.25), arb(2).sqrt()]
    assert_holds(Intervals.of(numbers), truths)


def test_what_may_be_undefined_proves_nothing():
    across = Intervals(np.array([-1.0]), np.array([1.0]))
    for unknown in (1 / across, across.log(), across.log() * 0.0, (1 / across) ** 2):
        assert np.isnan([unknown.low, unknown.high]).all()
        assert not unknown.is_inside(across) and not across.meet(unknown).is_empty()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("terms", [1, 5, 200])
def test_correlations(terms, seed, scale):
    (x, a), (_, weights) = drawn(seed, (6, terms + 4), scale), drawn(seed + 1, (6, terms), scale)
    truths = [
        sum(arb(p) * arb(q) for p, q in zip(row[shift : shift + terms], own, strict=True))
        for row, own in zip(a, weights, strict=True)
        for shift in range(5)
    ]
    assert_holds(x.correlated(weights), truths)


def test_a_correlation_whose_terms_cancel():
    row = np.array([[1.0, *[2.0**-54] * 9, -1.0]])
    assert_holds(Intervals.of(row).correlated(np.ones((1, 11))), [arb(9) / 2**54])


def test_a_root_bound_is_just_above_the_root():
    squares = 10.0 ** np.random.default_rng(0).uniform(-200, 200, 500)
    bounds = Intervals(squares / 2, squares).root_bound()
    for square, bound in zip(squares.tolist(), bounds.tolist(), strict=True):
        with precision(200):
            assert arb(square).sqrt() <= bound < arb(square).sqrt() * (1 + 1e-14)
