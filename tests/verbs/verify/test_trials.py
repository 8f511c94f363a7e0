"""Faults are planted in the prover, and the trials on concrete models must catch each one."""

import math
from fractions import Fraction

import pytest
import sympy

import analytic as an
from analytic.guides.counterexamples import placed
from analytic.models.parse import expression
from analytic.proofs.claims import prover
from analytic.proofs.claims.judge import Judge
from analytic.signs.families import Shapes
from analytic.signs.syntax import Undefined
from analytic.signs.theorems import Theorems
from analytic.verbs.verify import verb
from analytic.verbs.verify.trials import FalseProof


@pytest.fixture
def credulous(monkeypatch):
    """The prover takes every claim to hold wherever it is defined, and samples nothing first."""

    class Credulous(Judge):
        def verdict(self):
            return None if super().verdict() is None else True

    monkeypatch.setattr(prover, "Judge", Credulous)
    monkeypatch.setattr(verb, "first_points", lambda domain: ())


@pytest.mark.parametrize(
    ("model", "claim", "place"),
    [
        (an.TLA(K=2), "a*(1 - a)*b*(1 - b) == 0", "/"),
        (an.TLA(K=2), "a < 1 or b*(1 - b) == 0", "a = 1 "),
        (an.TLA(K=6), "count == 1", "a = 0 and b = 0"),
        (an.Cue(K=3, threshold="2/3"), "count != 2", "p = 8/9"),
        (an.Batch(a=1, b="99/100"), "stable(1)", "K = "),
    ],
    ids=["inside", "edge", "corner", "wall", "large K"],
)
def test_a_false_claim_is_not_proved(credulous, model, claim, place):
    with pytest.raises(FalseProof, match="the claim fails") as caught:
        an.verify(model, claim, timeout=None)
    assert place in str(caught.value)


def _leave_out(monkeypatch, is_left_out):
    shape = Shapes.shape

    def faulty(self, probe):
        if is_left_out(probe):
            raise Undefined("the planted fault says so")
        return shape(self, probe)

    monkeypatch.setattr(Shapes, "shape", faulty)


@pytest.mark.parametrize(
    ("K", "term", "sign"),
    [(2, "b", 1), (2, "7*b - 2", 0), (None, "K - 3", 1), (None, "K - 77", 0), ("1..9", "K - 5", 0)],
)
def test_a_model_is_not_left_out(monkeypatch, K, term, sign):
    _leave_out(monkeypatch, lambda probe: probe.sign(expression(term)) == sign)
    with pytest.raises(FalseProof, match=r"undefined, but .* the claim holds"):
        an.verify(an.Batch(a=1), "fixed(1)", K=K, timeout=None)


def test_what_is_no_model_is_not_passed_over(monkeypatch):
    monkeypatch.setattr("analytic.signs.families.require_model", lambda probe, conditions: None)
    with pytest.raises(FalseProof, match=r"holds, but .* undefined"):
        an.verify(an.Batch(a=1, b="K/30"), "b > 0", timeout=None)


@pytest.mark.parametrize(
    ("premise", "model", "claim"),
    [
        ("_is_triggered", an.Cue(p="9/10", threshold="1/2"), "K < 9 or count == 1"),
        ("rises", an.Bayes(prior=0.5, noise=0.1, assumed_noise=0.9), "K < 9 or df(x) >= 0"),
        ("_is_mirrored", an.Bayes(prior=0.6, noise=0.1), "K < 9 or fixed(1/2)"),
    ],
)
def test_a_theorem_is_not_misapplied(monkeypatch, premise, model, claim):
    monkeypatch.setattr(Theorems, premise, lambda self: True)
    with pytest.raises(FalseProof, match="the claim fails"):
        an.verify(model, claim, timeout=None)


def test_the_fault_comes_out_of_the_worker_and_is_no_refusal(credulous):
    with pytest.raises(FalseProof) as caught:
        an.verify(an.TLA(K=6), "count == 1")
    assert not isinstance(caught.value, an.LangdynError)


def test_points_on_ranges_without_an_end():
    ranges = {
        "a": (Fraction(2), math.inf),
        "b": (-math.inf, Fraction(2)),
        "c": (-math.inf, math.inf),
    }
    shares = [Fraction(k, 4) for k in range(5)]
    for name, (low, high) in ranges.items():
        values = [placed({name: (low, high)}, [share])[name] for share in shares]
        assert values == sorted(set(values)) and low <= values[0] < values[-1] <= high
        assert all(isinstance(value, Fraction) for value in values)


ROOT = sympy.sqrt(2) / 2


@pytest.mark.parametrize(
    ("model", "claim", "verdict"),
    [
        (an.TLA(a=ROOT, K=2), "count == 1", "proved"),
        (an.TLA(a=ROOT, b="0..1/2", K=2), "b < a and f(1) == 3/4", "proved"),
        (an.TLA(a=ROOT, K=2), "b < a", "refuted"),
        (an.Batch(a=ROOT, b=0, ties="ties", K=2), "f(1) == (1 + ties)/2", "proved"),
        (an.Batch(a=1, b=ROOT), "stable(1) iff K <= 3", "proved"),
        (an.TLA(a=ROOT, b="c/2", c="0..1", K=1), "2*a**2 == 1 and b < a", "proved"),
    ],
    ids=str,
)
def test_an_irrational_value_beside_free_parameters(model, claim, verdict):
    found = an.verify(model, claim)
    assert found.verdict == verdict
    assert (found.counterexample or {}).keys() <= model.free.keys()


def test_what_is_left_out_names_no_stand_in_for_an_irrational_value():
    (exclusion,) = an.verify(an.TLA(a=ROOT, K=2), "1/b > 0").excluded
    assert exclusion.where == "b = 0"
