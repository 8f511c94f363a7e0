"""`select` as a continuous parameter, against sums in floats."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

import analytic as an
import numeric as nm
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


def posterior(emissions, prior, K, select="r"):
    return an.Model(emissions, an.CountLearner(an.Posterior(prior, select=select)), K=K)


@pytest.mark.parametrize("select", ["r", an.Parameter("r", domain=(0, 5))])
def test_a_posterior_takes_a_parameter_for_its_exponent(select):
    model = posterior([["4/5", "1/5"], ["1/5", "4/5"]], ["3/5", "2/5"], 7, select)
    found = an.bifurcations(model, "r")
    assert found.complete and list(map(float, found)) == pytest.approx([fold()])
    with pytest.raises(an.InputError, match="select=0 is not a way"):
        model.subs(r=0)


def excess(emissions, prior, K, r, x):
    (a, b), k = (float(Fraction(row[0])) for row in emissions), np.arange(K + 1)
    first, second = (p * q**k * (1 - q) ** (K - k) for p, q in zip(prior, (a, b), strict=True))
    return binom.pmf(k, K, (x * a + (1 - x) * b)[:, None]) @ (first**r / (first**r + second**r)) - x


@pytest.mark.parametrize(
    ("emissions", "counts"),
    [([["9/10", "1/10"], ["1/5", "4/5"]], [1, 3, 1]), ([["9/10", "1/10"], [0, 1]], [1])],
)
def test_a_posterior_that_is_no_logistic_rule(emissions, counts):
    found = an.bifurcations(posterior(emissions, ["3/5", "2/5"], 5), "r")
    assert found.complete and [len(phase.portrait) for phase in found.phases] == counts
    x = np.linspace(0, 1, 20_001)
    for r in [0.5, 30, *(float(event) + d for event in found for d in (-1e-5, 1e-5))]:
        (phase,) = (p for p in found.phases if an.Real.of(Fraction(r)) in p.interval)
        signs = excess(emissions, (0.6, 0.4), 5, r, x) > 0
        assert np.count_nonzero(np.diff(signs)) == len(phase.portrait)


@pytest.mark.slow
def test_a_posterior_over_three_grammars():
    emissions = [["4/5" if g == u else "1/10" for u in range(3)] for g in range(3)]
    prior = ["2/5", "1/3", "4/15"]
    found = an.bifurcations(posterior(emissions, prior, 4), "r")
    assert found.complete and len(found) >= 2
    for r in (Fraction(1), Fraction(5, 4), Fraction(3, 2), Fraction(2), Fraction(9)):
        (phase,) = (p for p in found.phases if an.Real.of(r) in p.interval)
        assert len(phase.portrait) == len(an.fixed_points(posterior(emissions, prior, 4, r)))


def test_sweeps_and_formulas_take_the_exponent_too():
    model = posterior([["4/5", "1/5"], ["1/5", "4/5"]], ["3/5", "2/5"], 7)
    x = np.array([0.3])
    for r in (1, 1.5):
        true = excess([["4/5"], ["1/5"]], (0.6, 0.4), 7, r, x) + x
        assert nm.orbit(model, 0.3, 1, r=r)[1] == pytest.approx(true[0])
    three = posterior([["1/2", "1/2"], ["1/5", "4/5"], ["2/3", "1/3"]], ["1/3"] * 3, 30)
    assert "to the power r" in str(an.formula(three))


def test_cycles_along_select_are_refused_for_the_true_cause():
    with pytest.raises(an.NotApplicable, match="an exponent that varies"):
        an.bifurcations(BAYES, "select", period=2)


NOISY = [["4/5", "1/5"], ["1/5", "4/5"]], ["3/5", "2/5"], 5
SURE = [["9/10", "1/10"], [0, 1]], ["3/5", "2/5"], 5
THREE = [["1/2", "1/2"], ["1/5", "4/5"], ["2/3", "1/3"]], ["1/3"] * 3, 3


@pytest.mark.parametrize("learner", [NOISY, SURE, THREE])
def test_a_narrow_run_of_negative_exponents_is_no_model(learner):
    with pytest.raises(an.InputError, match="no model for r between 9993/70000 and 10007/70000"):
        an.bifurcations(posterior(*learner, "(r - 1/7)^2 - 1/10^8"), "r=0..3")


def test_an_exponent_of_zero_is_left_out():
    found = an.bifurcations(posterior(*NOISY, "(r - 1/7)^2"), "r=0..1")
    assert found.complete and "as no model: r = 1/7" in str(found)
    assert an.verify(posterior(*NOISY), "r > 0").verdict == "proved"


def test_an_exponent_with_a_division():
    """The one fixed point is beside 1 at every exponent, as for `select="r"`."""
    found = an.bifurcations(posterior(*SURE, "1/r"), "r=1/2..3")
    assert found.complete and [len(phase.portrait) for phase in found.phases] == [1]


@pytest.mark.parametrize("slip", ["maps", "Sampel", "sampler", "max"])
def test_a_slip_for_a_word_is_no_parameter(slip):
    with pytest.raises(an.InputError, match=f"select={slip} is not a way to choose"):
        an.Posterior([0.5, 0.5], select=slip)


@pytest.mark.parametrize("text", ["r", "alpha", "gamma", "a*p", "temperature"])
def test_other_text_is_an_exponent(text):
    assert an.Posterior([0.5, 0.5], select=text).exponent.names == set(text.split("*"))
