"""`stability` at the symmetric state of a Bayesian learner with many choices."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

import analytic as an
import numeric as nm


def radius(model):
    """The spectral radius at the symmetric state, by differences of the float map."""
    size = len(model.grammars)

    def step(shares):
        return nm.orbit(model, shares.tolist(), 1)[-1]

    state = step(np.full(size, 1 / size))
    changes = 1e-6 * (np.eye(size) - 1 / size)
    rows = [(step(state + change) - step(state - change)) / 2e-6 for change in changes]
    return max(abs(np.linalg.eigvals(rows)))


def test_smiths_threshold_lies_between_the_stretches():
    # The pitchfork that Krawczyk's test certifies on the whole map.
    threshold = Fraction("0.0925652073480354948")
    found = an.stability(an.Regularity(concentration=1, K=6), "uniform")
    below, above = found.stretches
    assert found.is_next and (below.low, below.is_stable, above.high, above.is_stable) == (
        0,
        False,
        1,
        True,
    )
    assert (
        threshold - Fraction(2, 10**9)
        < below.high
        < threshold
        < above.low
        < threshold + Fraction(2, 10**9)
    )


@pytest.mark.parametrize("select", ["sample", 2])
def test_the_sums_in_two_symbols_are_the_eigenvalues(select):
    model = an.Regularity(K=4, select=select)
    sizes = [part.lhs for part in an.stability(model, "uniform").condition.args]
    for values in (
        {"noise": "1/20", "concentration": "1/2"},
        {"noise": "4/5", "concentration": "3"},
    ):
        exact = {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}
        largest = max(float(size.xreplace(exact)) for size in sizes)
        assert largest == pytest.approx(radius(model.subs(**values)), rel=1e-6)


@pytest.mark.slow
def test_a_range_with_no_upper_end():
    model = an.Regularity(K=6, noise="1/20")
    below, above = an.stability(model, "uniform").stretches
    assert (below.low, below.is_stable, above.high, above.is_stable) == (0, False, None, True)
    assert radius(model.subs(concentration=above.low)) == pytest.approx(1, abs=1e-6)
