"""Long sweeps of two-state learners leap over the end of each orbit."""

import random
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric.curves.compiled import CENTRE, HIGH, LOW
from numeric.curves.traps import find_traps
from numeric.line.stepping import CurveStepper
from numeric.shares import read_states

TINY = [Fraction(1, 10**power) for power in (250, 30, 7)]
STARTS = [0, *TINY, *(Fraction(n, 100) for n in (7, 30, 52, 90)), *(1 - t for t in TINY), 1]


def random_learner(seed):
    """Chances of 0, 1 and nearly so are common, for they give absorbing ends and slow learners."""
    rng = random.Random(seed)

    def chance():
        value = rng.choice([0, Fraction(1, 10 ** rng.randint(2, 9))] + 3 * [None])
        value = Fraction(rng.randint(1, 99), 100) if value is None else value
        return rng.choice([value, 1 - value])

    def pair(value):
        return [value, 1 - value]

    moves = [[pair(p) for p in sorted([chance(), chance()], reverse=True)] for _ in range(3)]
    if seed % 2:
        moves[:2] = [pair(1), pair(chance())], [pair(chance()), pair(0)]
        moves[2] = [pair(1), pair(0)]
    first, second = chance(), chance()
    emissions = [[first, 0, 1 - first], [0, second, 1 - second]]
    K = rng.choice([1, 2, 3, 4, 8, 20, 37, 50, 120, 400])
    return an.Model(emissions, an.OnlineLearner(pair(chance()), moves), K=K)


def kernel_of(model):
    (piece,) = model.lower().pieces
    return piece.kernel.curve


def assert_certified(model, starts, generations):
    """Both shares keep their relative accuracy."""
    states = np.repeat(read_states(starts, model.grammars), 10, axis=0)
    stepper = CurveStepper(kernel_of(model), 10**6, generations)
    ends = stepper.advance(np.zeros(len(states), int), states, generations)[::10]
    for start, end in zip(starts, ends, strict=True):
        exact = an.orbit(model, start, generations, digits=17)[-1]
        expected = read_states([exact], model.grammars)[0]
        assert end == pytest.approx(expected, rel=1e-11, abs=1e-300), float(start)


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(s, marks=pytest.mark.slow) for s in range(12, 60))]
)
def test_random_learners_follow_their_certified_orbits(seed):
    assert_certified(random_learner(seed), STARTS, [17, 40, 90][seed % 3])


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(a="1/3", b="0.9", K=50),
        an.TLA(a="1/3", b="0.33334", K=50),
        an.TLA(a="1/2", b="1/2", K=30),
        an.TLA(a="1/2", b="1/2", K=60),
        an.TLA(a="0.62", b="0.6201", K=37),
        an.TLA(a="0.62", b="0.5", K=8),
        an.TLA(a="0.62", b="0.99", K=400),
        an.TLA(a="0.9", b="0.8", K=77, teachers=7),
    ],
    ids=str,
)
def test_nearly_neutral_maps_and_slow_passages_follow_their_certified_orbits(model):
    assert_certified(model, STARTS, 200)


@pytest.mark.parametrize("seed", range(30))
def test_the_leap_is_accurate_from_the_very_edge_of_a_trap(seed):
    model = random_learner(seed)
    for own, trap in enumerate(find_traps(*kernel_of(model).loop())[0]):
        edges = [Fraction(0.999 * trap[side] + 0.001 * trap[CENTRE]) for side in (LOW, HIGH)]
        assert_certified(model, [1 - edge if own else edge for edge in edges], 16)


def test_a_trap_is_wide_where_the_first_guess_is_forgotten():
    model = an.TLA(a="1/3", b="0.4", K=50)
    repelling, attracting = find_traps(*kernel_of(model).loop())[0]
    assert repelling[LOW] == repelling[HIGH]
    assert attracting[LOW] < attracting[CENTRE] < 1e-20 and attracting[HIGH] > 0.5
    fixed = an.fixed_points(model)[-1]
    assert attracting[CENTRE] == pytest.approx(float(fixed.complement), rel=1e-13, abs=0)


@pytest.mark.parametrize("K", [8, 50])
def test_a_sweep_ends_where_its_recorded_orbits_do(K):
    model, b, starts = an.TLA(a=0.62, K=K), np.linspace(0, 1, 101), np.linspace(0, 1, 30)
    stepped = nm.orbit(model, starts, 150, b=b[:, None])[-1]
    leapt = nm.sweep(model, {"b": b}, starts, 150).values
    assert leapt == pytest.approx(stepped, rel=1e-11, abs=1e-300)
