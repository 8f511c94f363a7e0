"""`select` as a continuous parameter, against sums in floats."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

import analytic as an
from analytic.plot.data import branches

BAYES = an.Bayes(prior="3/5", noise="1/5", K=7)


def fold():
    x, k = np.linspace(0.1, 0.4, 3001), np.arange(8)
    law = binom.pmf(k, 7, 0.2 + 0.6 * x[:, None])
    return brentq(lambda s: (law @ (1 / (1 + (1.5 * 4.0 ** (2 * k - 7)) ** -s)) - x).min(), 1, 2)


def test_the_names_of_other_parameters_make_no_difference():
    named = an.Bayes(prior="3/5", noise=an.Parameter("exponent"), K=7).subs(exponent="1/5")
    found = an.bifurcations(named, "select")
    assert found.complete and list(map(float, found)) == pytest.approx([fold()])


def test_a_diagram_has_curves_and_the_fold():
    diagram = branches.bifurcations(BAYES, "select=1/2..5/2")
    assert diagram.complete and list(map(float, diagram.thresholds)) == pytest.approx([fold()])
    starts = sorted(own.parameter.min() for own in diagram.branches if own.joined)
    assert starts == pytest.approx([0.5, fold(), fold()], abs=1e-4)


def test_a_diagram_at_listed_fractions():
    diagram = branches.bifurcations(BAYES, "select", over=["1/2", "6/5", "3/2"])
    values = np.concatenate([own.parameter for own in diagram.branches])
    assert sorted(values) == [0.5, 1.2, 1.5, 1.5, 1.5]
