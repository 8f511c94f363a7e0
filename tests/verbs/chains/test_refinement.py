"""Large chains that are solved in floats and checked in balls, against exact rational solving."""

import random
from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb, arb_mat, fmpq, fmpq_mat

import analytic as an
from analytic.algebra import balls
from analytic.proofs.chains import enclosed, refinement


def leaking(seed, size=18):
    """Rates and exits with three wells, chances down to 1e-900, and a state that none enters."""
    rng = random.Random(seed)

    def chance(is_near):
        return fmpq(rng.randint(1, 99), 10 ** rng.randint(*(2, 3) if is_near else (300, 900)))

    rates = [[chance(i % 3 == j % 3 or not i) * (j > 0) for j in range(size)] for i in range(size)]
    exits = [chance(False) for _ in rates]
    system = -fmpq_mat(rates)
    for i, row in enumerate(rates):
        system[i, i] += sum(row, exits[i])
    return arb_mat(fmpq_mat(rates)).tolist(), list(map(arb, exits)), system


def is_enclosed(found, exact, bits):
    with balls.precision(4000):
        return all(
            ball.contains(arb(value)) and (ball.rel_accuracy_bits() > bits or ball.is_zero())
            for ball, value in zip(found, exact.entries(), strict=True)
        )


@pytest.fixture
def no_elimination(monkeypatch):
    monkeypatch.setattr(refinement.RefinedGreen, "_eliminated", property(pytest.fail))


@pytest.mark.parametrize("seed", range(3))
def test_wells_and_tiny_chances_keep_their_digits(seed, no_elimination):
    with balls.precision(200):
        rates, exits, system = leaking(seed)
        green, unit = refinement.RefinedGreen(rates, exits), np.eye(18, dtype=int).tolist()
        for given in (fmpq_mat([unit[0]]), fmpq_mat([unit[5]])):
            found = green.times(arb_mat(given.transpose())).entries()
            assert is_enclosed(found, system.solve(given.transpose()), 150)
            found = green.visits(arb_mat(given).entries())
            assert is_enclosed(found, system.transpose().solve(given.transpose()), 150)


@pytest.mark.parametrize("fault", [1e-4, 0.5, -3, np.nan])
def test_faulty_floats_give_no_wrong_digit(fault, monkeypatch):
    inverse, rng = refinement._inverse, np.random.default_rng(0)

    def faulty(matrix):
        return inverse(matrix) * (1 + fault * rng.random(matrix.shape) * (len(matrix) == 18))

    with balls.precision(200):
        rates, exits, system = leaking(0)
        green = refinement.RefinedGreen(rates, exits)
        assert len(green._wells) == 3
        monkeypatch.setattr(refinement, "_inverse", faulty)
        ones = fmpq_mat([[1]] * 18)
        assert is_enclosed(green.times(arb_mat(ones)).entries(), system.solve(ones), 150)


def test_doubt_in_the_rates_reaches_the_answer(no_elimination):
    """One state stays with a chance of 0.9, and the other goes there or leaves."""
    with balls.precision(200):
        exits = [arb(1) / 10 + arb(0, 1e-20), arb(1) / 2]
        rates = [[arb(9) / 10, arb(0)], [arb(1) / 2, arb(0)]]
        found = refinement.RefinedGreen(rates, exits).times(arb_mat([[1], [1]]))
        for leak in (fmpq(1, 10) + fmpq(side * 99, 10**22) for side in (1, -1)):
            assert is_enclosed(found.entries(), fmpq_mat([[1 / leak, 1 + 1 / leak / 2]]), 50)


@pytest.mark.parametrize(
    "model", [an.Bayes(prior="0.6", noise="1e-9", K=9), an.Map(f="x**3"), an.Map(f="0.9 - x/30001")]
)
def test_populations_agree_with_elimination(model, monkeypatch, no_elimination):
    def answers(states_a_column):
        monkeypatch.setattr(enclosed, "_STATES_A_COLUMN", states_a_column)
        chain = an.population_chain(model, 70)
        return list(map(str, [*chain.stationary[0], *chain.fixation, chain.second_eigenvalue]))

    assert answers(1) == answers(1000)


def test_a_linear_map_has_its_slope_as_second_eigenvalue(no_elimination):
    chain = an.population_chain(an.Map(f="0.999*x + 0.0002"), 150)
    low, high = chain.second_eigenvalue.real.bounds
    assert low <= F(999, 1000) <= high < low + F(1, 10**30)
    # The mean share is the fixed point.
    mean = sum(count * share.bounds[0] for count, share in enumerate(chain.stationary[0])) / 150
    assert abs(mean - F(1, 5)) < F(1, 10**29)
