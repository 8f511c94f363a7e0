"""Krawczyk's test finds the same bifurcations as elimination does, which needs no guess."""

import pickle
from fractions import Fraction

import pytest

import analytic as an
from analytic.guides.scan import approach
from analytic.proofs.bifurcations.certified import Guess, certify
from analytic.proofs.bifurcations.findings import Kind
from analytic.systems.families.family import Family


@pytest.mark.parametrize(
    ("model", "name", "kinds"),
    [
        (an.Bayes(prior="3/5", K=4), "noise", {Kind.FOLD}),
        (an.Map("4*r*x*(1 - x)"), "r", {Kind.TRANSCRITICAL, Kind.FLIP}),
        (an.Map("1 - 4*r*x*(1 - x)"), "r", {Kind.TRANSCRITICAL, Kind.FLIP}),
        (an.Map("1/2 + r*(1/2 - x)*(2 - 4*(x - 1/2)^2)"), "r", {Kind.PITCHFORK, Kind.FLIP}),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else str(value),
)
def test_each_kind_is_certified_to_all_its_digits(model, name, kinds):
    exact = an.bifurcations(model, name)
    assert {event.kind for event in exact} == kinds
    family = Family(exact.model)
    for event in exact:
        start = Fraction(float(event.at)), Fraction(float(event.value)) + Fraction(1, 1000)
        point = certify(family, event.kind, approach(family, event.kind, start))
        (found,) = pickle.loads(pickle.dumps(point.events()))
        assert found.value.ball(500).overlaps(event.value.ball(500))
        assert found.at.ball(500).overlaps(event.at.ball(500))


def test_a_false_guess_is_not_certified():
    guess = Guess((Fraction(1, 2), Fraction(3, 5)), (Fraction(1, 8), Fraction(1, 8)))
    assert certify(Family(an.Map("4*r*x*(1 - x)")), Kind.FOLD, guess) is None
