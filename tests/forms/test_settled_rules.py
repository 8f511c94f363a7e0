"""What a settled rule says of itself, against the list of its chances."""

from fractions import Fraction

import pytest
from flint import arb

from analytic.algebra.balls import precision
from analytic.forms.places import Chances, Cut, Odds
from analytic.systems.line import walk

LAST = 6
RISING = [
    *(Cut(place, Fraction(tie, 2)) for place in (0, 2, 3, 4, 6) for tie in range(3)),
    *(Odds(Fraction(prior), Fraction(2), offset, 1) for prior in (1, 4) for offset in (-5, -3, 0)),
]
TABLES = [
    Chances(tuple(Fraction(int(n), 4) for n in row)) for row in ("0112334", "1112440", "2222222")
]


@pytest.mark.parametrize("rule", RISING + TABLES, ids=str)
def test_the_facts_agree_with_the_chances(rule):
    chances, varying = [rule.chance(place) for place in range(LAST + 1)], rule.varying(LAST)
    assert rule.is_balanced(LAST) == (chances == [1 - chance for chance in chances[::-1]])
    assert set(chances[: varying.start]) <= {0} and set(chances[varying.stop :]) <= {1}
    assert [rule.kept_to(range(1, 6, 2)).chance(k) for k in range(3)] == chances[1:6:2]
    for low in range(LAST):
        is_flat = len(set(chances[low : low + 2])) == 1
        assert (rule.flat_between(low, low + 1) is not None) == is_flat
    with precision(64):
        pairs = zip(rule.balls(range(2, LAST + 1)), chances[2:], strict=True)
        assert all(ball.overlaps(arb(chance)) and ball.rad() < 1e-15 for ball, chance in pairs)


@pytest.mark.parametrize("rule", RISING, ids=str)
def test_every_window_encloses_the_expectation(rule, monkeypatch):
    ways = [1, 4, 6, 4, 1]
    exact = [sum(n * rule.chance(j + k) for j, n in enumerate(ways)) / 16 for k in range(3)]
    for places in (range(low, high + 1) for high in range(5) for low in range(high + 1)):
        monkeypatch.setattr(walk, "window", lambda *_, places=places: places)
        with precision(64):
            found = walk.expectations(4, [arb(0.5), arb(0.5)], rule, 3)
            assert all(ball.overlaps(arb(mean)) for ball, mean in zip(found, exact, strict=True))
            assert len(places) < 5 or all(ball.rad() < 1e-15 for ball in found)
