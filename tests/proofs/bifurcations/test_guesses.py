"""A guess can hide a bifurcation, but it cannot make one up."""

import pickle
from fractions import Fraction

import pytest

import analytic as an
from analytic.guides.scan import approach
from analytic.proofs.bifurcations.certified import Guess, certify
from analytic.systems.families.family import Family


@pytest.mark.parametrize(
    ("shift", "is_real"), [("0", True), ("1/100", False)], ids=["symmetric", "shifted"]
)
def test_a_pitchfork_is_certified_only_in_a_symmetric_family(shift, is_real):
    # In both, the slope at 1/2 passes 1 at r = 1/2. In the second, 1/2 is not even fixed.
    family = Family(an.Map(f"x + (x - 1/2)*((r - 1/2)/4 - (x - 1/2)**2) + {shift}", r=(0, 1)))
    guess = approach(family, an.Kind.PITCHFORK, (Fraction(1, 2), Fraction(2, 5)))
    assert abs(guess.centre[1] - Fraction(1, 2)) < 1e-15
    assert (certify(family, an.Kind.PITCHFORK, guess) is not None) == is_real


@pytest.mark.parametrize(("shift", "is_real"), [("0", True), ("1/100", False)])
def test_a_transcritical_point_is_certified_only_at_a_fixed_end(shift, is_real):
    family = Family(an.Map(f"r*x*(1 - x) + {shift}", r=(0, 2)))
    guess = approach(family, an.Kind.TRANSCRITICAL, (Fraction(0), Fraction(9, 10)))
    assert abs(guess.centre[1] - 1) < 1e-15
    assert (certify(family, an.Kind.TRANSCRITICAL, guess) is not None) == is_real


def test_a_family_can_be_pickled_once_it_is_expanded():
    family = Family(an.Batch(a="1/3", K=3))
    excess = family.exact.excess
    assert pickle.loads(pickle.dumps(family)).exact.excess == excess


@pytest.mark.parametrize(("x", "is_real"), [(Fraction(7, 8), True), (Fraction(9, 8), False)])
def test_a_fold_is_certified_only_at_a_share(x, is_real):
    family = Family(an.Map(f"x + x*(1 - x)*(r - 1/2 - (x - {x})**2)/8", r=(0, 1)))
    guess = Guess((x, Fraction(1, 2)), (Fraction(1, 16), Fraction(1, 4)))
    assert (certify(family, an.Kind.FOLD, guess) is not None) == is_real


@pytest.mark.parametrize("over", [range(1, 20, 2), range(19, 0, -1)])
def test_a_range_with_a_step_is_refused(over):
    with pytest.raises(an.InputError, match=f"has a step of {over.step}"):
        an.bifurcations(an.Batch(a="1/3", b="1/5"), "K", over=over)
