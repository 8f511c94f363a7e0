import pickle
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.guides.orbits import adapted_basis
from analytic.proofs.orbits.tracks import follow
from analytic.systems.simplex.building import map_of
from tests.many_grammar_cases import CASES, counted, enumerated, interior, noisy, plurality, smith
from tests.many_grammar_reference import BOOSTED, SMITH, WORD_ORDER

HALF, THIRD, SIXTH = Fraction(1, 2), Fraction(1, 3), Fraction(1, 6)


def rotated(rule):
    return lambda n: [rule(n)[g - 1] for g in range(3)]


@pytest.mark.parametrize(
    ("concentration", "K"),
    [pytest.param(*k, marks=[] if k in [(1, 1), (1, 4)] else pytest.mark.slow) for k in SMITH],
)
def test_smiths_limits(concentration, K):
    symmetric, _, boosted, vertex = SMITH[concentration, K]
    model = smith(concentration=concentration, K=K)
    found = [float(an.limit(model, start).shares[0]) for start in ("uniform", BOOSTED, "aaa")]
    assert found == pytest.approx([symmetric, boosted, vertex], abs=1e-10)


def test_a_symmetric_start_stays_at_an_unstable_point_and_any_nudge_leaves():
    model, nudge = counted(plurality, noisy("1/10"), K=5), Fraction(1, 10**9)
    saddle = an.limit(model, ["2/5", "2/5", "1/5"]).shares
    assert saddle[0] == saddle[1] and 0.49 < saddle[0] < 0.5
    for sign, winner in ((1, 0), (-1, 1)):
        start = [Fraction(2, 5) + sign * nudge, Fraction(2, 5) - sign * nudge, Fraction(1, 5)]
        assert an.limit(model, start).shares[winner] > 0.99


def test_a_nudge_that_floats_cannot_see_is_followed():
    model, nudge = counted(plurality, noisy("1/10"), K=5), Fraction(1, 10**40)
    for sign, winner in ((1, 0), (-1, 1)):
        start = [Fraction(2, 5) + sign * nudge, Fraction(2, 5) - sign * nudge, Fraction(1, 5)]
        assert an.limit(model, start).shares[winner] > 0.99


def test_a_start_that_only_sounds_symmetric_is_symmetric():
    """Half aab and half bba say each meaning in either class equally often."""
    model = smith(3, 2, K=8)
    mixed, uniform = (an.limit(model, s).shares for s in ({"aab": HALF, "bba": HALF}, "uniform"))
    assert list(map(float, mixed)) == list(map(float, uniform))


def test_a_face_is_never_left():
    def first_heard(n):
        return [int(n[0] > 0), int(n[0] == 0 < n[1]), int(n[0] == n[1] == 0)]

    model = counted(first_heard, K=2)
    assert an.limit(model, [0, "1/100", "99/100"]).rational == (0, 1, 0)
    assert an.limit(model, ["1e-50", "1/2", HALF - Fraction(1, 10**50)]).rational == (1, 0, 0)


def test_a_cycle_is_certified():
    model = counted(rotated(plurality), noisy("1/20"), K=5)
    found = an.limit(model, [HALF, THIRD, SIXTH], digits=40)
    assert (found.status, found.shares, len(found.cycle)) == ("cycle", None, 3)
    states = [[share.bounds[0] for share in point] for point in found.cycle]
    for before, after in zip(states, states[1:] + states[:1], strict=True):
        assert (
            max(abs(a - b) for a, b in zip(enumerated(model, before), after, strict=True)) < 1e-38
        )


def test_an_orbit_that_circles_the_vertices_for_ever_has_no_limit():
    def rock_paper_scissors(n):
        return [int(n[g] > 0 and n[(g + 1) % 3] == 0) for g in range(3)]

    model, start = counted(rock_paper_scissors, K=2), [HALF, THIRD, SIXTH]
    found = an.limit(model, start)
    assert (found.status, found.exit_status) == ("undecided", 3)
    assert np.isnan(nm.limit(model, np.array(start, float)).values).all()


def test_chains_are_solved_from_any_start():
    absorbing = counted(lambda n: [n[0] + n[2] / 4, n[1] + n[2] / 2, n[2] / 4], K=1)
    assert an.limit(absorbing, [0, HALF, HALF]).rational == (SIXTH, 5 * SIXTH, 0)
    swapping = counted(lambda n: [n[1] + n[2] / 2, n[0], n[2] / 2], K=1)
    cycle = [point.rational for point in an.limit(swapping, "L3").cycle]
    assert cycle == [(THIRD, 2 * THIRD, 0), (2 * THIRD, THIRD, 0)]
    assert an.limit(swapping, [THIRD, 2 * THIRD, 0]).status == "cycle"
    assert an.limit(swapping, [THIRD, SIXTH, HALF]).rational == (HALF, HALF, 0)
    assert an.limit(smith(2, 2, K=30, teachers=1), "ab").rational == (THIRD, SIXTH, SIXTH, THIRD)


def test_word_orders():
    model = an.GibsonWexler(K=128)
    for start, grammar, share in WORD_ORDER:
        found = an.orbit(model, model.grammars[start], 30)[30][grammar]
        assert float(found) == pytest.approx(share, abs=1e-7)
    short = model.subs(K=10)
    end = nm.orbit(short, np.eye(8)[4], 500)[-1]
    assert list(map(float, an.limit(short, "SVO-V2").shares)) == pytest.approx(end, abs=1e-12)


@pytest.mark.slow
def test_floats_follow_a_drift_of_millions_of_generations():
    model = an.GibsonWexler(K=128)
    (point,) = an.fixed_points(model)
    assert nm.limit(model, np.eye(8)[4]).values == pytest.approx(
        list(map(float, point.shares)), abs=1e-7
    )


def test_an_orbit_is_exact_and_then_certified():
    model = CASES["sampler"]()
    shares = interior(model)
    found = pickle.loads(pickle.dumps(an.orbit(model, shares, 7, digits=50)))
    assert found[1].rational == enumerated(model, shares) and found[7].rational is None
    for _ in range(7):
        shares = [Fraction(round(x * 10**80), 10**80) for x in enumerated(model, shares)]
    assert all(abs(a.bounds[0] - b) < 1e-50 for a, b in zip(found[7], shares, strict=True))


def test_shares_that_die_out_keep_their_digits():
    """With two grammars left, x' = 3x² - 2x³."""
    last = an.orbit(counted(plurality, K=3), ["1/10", "9/10", 0], 25)[-1]
    one = an.orbit(an.Map(f="3*x**2 - 2*x**3"), "1/10", 25)[-1]
    assert (last[0].decimal(), last[2].rational) == (one.decimal(), 0)
    assert last[1].complement.decimal() == one.decimal()


@pytest.mark.parametrize("name", ["sampler", "table", "online"])
def test_balls_in_boxes_hold_the_true_orbit_and_stay_narrow(name):
    model = CASES[name]()
    rule = map_of(model)
    with precision(1500):
        true = [list(map(to_ball, interior(model)))]
        for _ in range(400):
            true.append(rule.step(true[-1]))
    with precision(256):
        found = list(follow([rule] * 400, list(map(to_ball, interior(model))), adapted_basis))
    assert all(
        a.contains(b)
        for ours, t in zip(found, true[1:], strict=True)
        for a, b in zip(ours, t, strict=True)
    )
    assert max(ball.rad() for ball in found[-1]) < 1e-10


def test_a_schedule():
    model = smith(2, 2, K=2)
    found = an.orbit(model, "aa", schedule={"noise": ["1/10", "1/3"], "K": [1, 3]})
    first = enumerated(model.subs(noise="1/10", K=1), [1, 0, 0, 0])
    assert found[2].rational == enumerated(model.subs(noise="1/3", K=3), first)
    with pytest.raises(an.InputError, match="other grammars"):
        an.orbit(model, "aa", schedule={"meanings": [3]})
