"""Inputs on which work is shared between many points, or is cut short with a reason."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.cli.loading import load_model
from analytic.systems.families.several import StateFamily
from numeric.protocols import Status

CORPUS = Path(__file__).parent.parent / "examples" / "verb-second.csv"


@pytest.mark.parametrize(
    ("model", "name", "low", "high", "start"),
    [
        ("nowak n=3 a=0.37", "q", -0.2, 1.2, "L1"),
        ("nowak n=3 q=0.9", "a", -1.1, 1.3, "uniform"),
        ("map f=(1-c)*p**2+c*q,q**2 variables=p,q", "c", -0.2, 1.2, "0.4,0.7"),
        ("map f=(1-c)*p**2+c*q,q**2 variables=p,q", "c", 0, 1, "0.4,0"),
        ("map f=c*p*(1-p),p*q variables=p,q", "c", 0.1, 3.3, "0.4,0.7"),
        ("cue p=0.93 threshold=0.55 K=5 communities=2", "mixing", 0, 1, "1,0"),
    ],
)
def test_a_sweep_agrees_with_its_cells_one_by_one(model, name, low, high, start):
    family, values = load_model(model.split()[0], model.split()[1:]), np.linspace(low, high, 19)
    whole = nm.sweep(family, {name: values}, start)
    for value, limit, status in zip(values, whole.values, whole.status, strict=True):
        try:
            own = family.subs(**{name: value})
        except an.InputError:
            assert status == Status.INVALID
            continue
        alone = nm.sweep(own, {}, start)
        assert status == alone.status
        np.testing.assert_allclose(limit, alone.values, atol=1e-12)


def test_a_lone_value_without_a_map_is_found_inside_a_run():
    model = an.Map({"p": "p*c**2/(c**2 + p*c**2)", "q": "q*c**2/(c**2 + q)"})
    status = nm.sweep(model, {"c": np.arange(-12, 13) / 8}, "0.4,0.7", 1).status
    assert np.flatnonzero(status == Status.INVALID).tolist() == [12]


@pytest.mark.slow
def test_a_fit_that_runs_off_to_infinity_asks_for_a_range():
    with pytest.raises(an.LimitError, match=r"as in g=0\.\.10"):
        nm.fit(an.Map("(1 + tanh(g*(2*x - 1) + 0.061))/2"), CORPUS, generation=25)


def test_an_optimum_finer_than_the_search_is_refused():
    with pytest.raises(an.LimitError, match=r"best prior .* nearer to an end"):
        nm.fit(an.Bayes(noise=0.05, K=30), CORPUS, generation=25)


def test_a_map_with_many_denominators_is_refused_before_it_is_expanded():
    words = ["meanings=2", "classes=3", "concentration=0.7", "select=2", "K=40"]
    family = StateFamily(load_model("regularity", words), Fraction(1, 5))
    with pytest.raises(an.LimitError, match="terms"):
        family.following(family.whole)


def test_a_small_exponential_keeps_its_digits():
    model = an.Map({"p": "1 - exp(-3*p*q)", "q": "sqrt(p)*q"})
    for p in (1e-40, 1e-9, 1e-3, 0.7):
        assert nm.step(model, [p, 0.5])[0] == pytest.approx(-np.expm1(-1.5 * p), rel=1e-13, abs=0)
