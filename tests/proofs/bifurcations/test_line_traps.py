"""Families in one variable that were built to mislead a proof. Values are worked out by hand."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.proofs.bifurcations.findings import Findings
from analytic.proofs.bifurcations.stretches import Explorer, along

HALF = Fraction(1, 2)


def test_a_crossing_that_newton_hits_exactly():
    found = an.bifurcations(an.Map("x + x*(1 - x)*(x - t)*(x + t - 1)*exp(-x)"), "t=1/4..3/4")
    assert found.complete
    assert [(b.rational, b.kind, b.at.rational) for b in found] == [(HALF, "transcritical", HALF)]


@pytest.mark.parametrize(("dip", "jumps"), [(0, [Fraction(9, 10)]), (HALF, [])])
def test_few_digits_do_not_turn_a_fold_into_a_jump(dip, jumps):
    # Nine cues of ten can last where p is near 1, and ten cannot. Neither can in the narrow dip.
    t = an.Parameter("t", domain=("17/20", "19/20"))
    p = Fraction(999, 1000) - dip / (1 + (10**7 * (t - Fraction(9, 10))) ** 2)
    clears_nothing = Explorer(lambda model, span, effort: Findings([], [span]))
    found = along(an.Cue(p=p, threshold=t, K=10), 1, clears_nothing)
    assert [event.rational for event in found.events] == jumps
