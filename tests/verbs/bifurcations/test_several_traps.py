"""Maps, solved by hand, that tempt the search in several variables to say something false."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.errors import NoModel
from analytic.systems.families.several import StateFamily


def odd(p, q):
    u, v = f"({p} - 1/2)", f"({q} - 1/2)"
    return f"{u}*(3/2 - 4*{u}^2 - r*{v}^2 - 4*{u}^2*{v}^2)"


#: Two generations commute with the exchange of p and q, and one generation does not.
MIRRORED = an.Map({"p": f"1/2 + {odd('p', 'q')}", "q": f"1/2 - {odd('q', 'p')}"})


def test_a_cycle_is_no_copy_of_a_fixed_point():
    # The exchange takes the fixed point (1/2 + √(1/8), 1/2) to a point of a cycle.
    family = StateFamily(MIRRORED.subs(r=(3, 5)), Fraction(7, 2), period=2)
    assert sorted(family.symmetries) == [(0, 1, 2, 3), (0, 1, 3, 2), (1, 0, 2, 3), (1, 0, 3, 2)]


def test_a_power_of_a_ball_around_zero_has_a_value():
    # With u = p - 1/2 and v = q - 1/2: one cycle has u = 0, and two have u² = v².
    found = an.cycles(MIRRORED.subs(r=Fraction(313, 80)), 2)
    assert found.complete and len(found) == 3


#: It is above 4 only for r within 1/1000 of 29/100.
RATE = "(4 + 1/1000000 - (r - 29/100)^2)"


@pytest.mark.parametrize(
    "model",
    [
        an.Map({"p": f"{RATE}*p*(1 - p)", "q": "p/2"}),
        an.Population(an.Map(f"{RATE}*x*(1 - x)"), communities=2, mixing="2/5"),
    ],
)
def test_a_short_stretch_that_is_no_model_is_in_no_phase(model):
    with pytest.raises(NoModel, match=r"above 1|between 289/1000 and 291/1000"):
        an.bifurcations(model, "r=0..1")


def test_a_pole_that_cancels_is_in_no_phase():
    model = an.Map({"p": "p*(r^2 - 9/100)/(r - 3/10)/2 + 1/4", "q": "p/2"})
    found = an.bifurcations(model, "r=0..1")
    assert [(d.low.rational, d.high.rational) for d in found.unresolved] == [(Fraction(3, 10),) * 2]
    assert [Fraction(3, 10) in phase.interval for phase in found.phases] == [False, False]


@pytest.mark.slow
def test_a_cycle_branches_where_its_mirror_image_flips():
    # Across the line v = 0, at u² = 1/8, the eigenvalue is ±(3/2 - r/8 - 1/32).
    own = "({0} - 1/2)*(3/2 - 4*({0} - 1/2)^2 - r*({1} - 1/2)^2 - 2*({1} - 1/2)^4)"
    model = an.Map({"p": "1/2 + " + own.format("p", "q"), "q": "1/2 - " + own.format("q", "p")})
    found = an.bifurcations(model, "r=37/10..38/10", period=2)
    assert sorted(b.kind for b in found if b.rational == Fraction(15, 4)) == ["flip", "pitchfork"]
