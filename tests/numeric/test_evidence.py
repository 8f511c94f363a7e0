"""Whatever floats mark as known agrees with the certified answer."""

import random
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric import Status
from tests.random_models import chance, random_model

PURE = [[1, 0], [0, 1]]
MAJORITY = an.Cue(p=1, threshold="2/3", K=3)
LOGISTIC = an.Map("r*x*(1 - x)")


def tabled(chances, emissions=PURE, teachers=None):
    learner = an.TallyLearner([1, 0], an.Table(chances))
    return an.Model(emissions, learner, K=len(chances) - 1, teachers=teachers)


def winding_model(rng):
    """A model whose map may rise and fall, or rise in several steps."""
    kind = rng.randrange(4)
    if kind == 0:
        return random_model(rng, [1, 2, 3, 6, 12, 30])
    if kind == 1:
        top, place = Fraction(rng.randint(1, 9), 20), Fraction(rng.randint(1, 19), 20)
        width, base = f"1e-{rng.randint(1, 9)}", rng.choice(["x/2", "(1-x)/2", "2*x*(1-x)"])
        return an.Map(f"{base} + {top}*{width}/((x - {place})^2 + {width})")
    levels = [chance(rng) for _ in range(rng.randint(2, 6))]
    levels = sorted(levels) if kind == 2 else levels
    return tabled([level for level in levels for _ in range(rng.randint(1, 6))])


def agrees(model, start, value, status):
    """Whether there was a certified answer. It must not contradict the floats."""
    exact = an.limit(model, start, digits=15)
    if exact.value is not None and status in (Status.OK, Status.CYCLE):
        assert status == Status.OK, (model, start)
        assert value == pytest.approx(float(exact), rel=1e-8, abs=1e-300), (model, start)
    if exact.cycle:
        assert status != Status.OK, (model, start)
    return bool(exact.points)


def test_a_fixed_point_does_not_claim_the_orbits_of_a_cycle():
    model, starts = tabled([1] * 6 + [0.7] * 3 + [1] * 2 + [0.25] * 2), np.arange(21) / 20
    found = nm.limit(model, starts)
    assert found.status[0] == Status.CYCLE
    assert set(found.status.tolist()) == {Status.OK, Status.CYCLE}
    assert all(agrees(model, *row) for row in zip(starts, found, found.status, strict=True))


@pytest.mark.parametrize("count", [12, pytest.param(80, marks=pytest.mark.slow)])
def test_limits_of_maps_that_wind(count):
    rng, known = random.Random(count), 0
    for _ in range(count):
        model, starts = winding_model(rng), [0, 0.5, rng.randrange(1, 100) / 100, 1]
        found = nm.limit(model, starts)
        assert Status.UNRESOLVED not in found.status
        for row in zip(starts, found, found.status, strict=True):
            known += row[2] != Status.UNSETTLED and agrees(model, *row)
    assert known > 3.5 * count


@pytest.mark.parametrize(
    ("model", "start", "generations"),
    [
        (an.TLA(a=0.5, b=0.1, K=1100), 1, 2000),
        (an.TLA(a=0.1, b=0.5, K=400), 0, 1200),
        (an.TLA(a=0.5, b=0.1, K=1100, teachers=2), 1, 60),
        (MAJORITY, 0.500000000000004, 80),
        (MAJORITY, "0.500000000000000000000000000001", 170),
        (an.Bayes(prior="0.50000000000000000001", noise=0.1, K=5), 0.5, 120),
        (an.Map("x**2/(x**2 + (1 - x)**2/2)"), "1/3", 100),
        (an.Map("2*x/(1 + x)"), "1e-400", 1400),
        (an.Cue(p=1, threshold="1/2", K="inf", teachers=3), 0.500000000000004, 80),
        (LOGISTIC.subs(r=4 - Fraction(1, 10**40)), 0.5, 90),
        (an.Map("(1/2 - 1e-30)*(1 - 2*x)**6"), 0, 6),
        (LOGISTIC.subs(r=3.9), 0.2, 200),
        (LOGISTIC.subs(r=4), 0.5, 700),
        (an.Batch(a="1/3", b="1/2", K="inf"), "3/7", 3),
        (an.Batch(a="1/3", b="1/2", K="inf"), "0.42857142857142857142857", 3),
    ],
    ids=str,
)
def test_orbits_that_rounding_or_underflow_would_mislead(model, start, generations):
    exact = [float(x) for x in an.orbit(model, start, generations, digits=12)]
    assert nm.orbit(model, start, generations) == pytest.approx(exact, rel=1e-7, abs=1e-300)
    assert nm.step(model, start) == pytest.approx(exact[1], rel=1e-11, abs=1e-300)
    last = nm.sweep(model, {}, start, generations)
    # A sweep does not follow the orbits of these maps again, which rise and fall.
    if isinstance(model, an.Map) and nm.slope(model, 0.1) * nm.slope(model, 0.9) < 0:
        assert last.status == Status.UNRESOLVED
    else:
        assert last.status == Status.OK
        assert float(last) == pytest.approx(exact[-1], rel=1e-7, abs=1e-300)


@pytest.mark.parametrize("weight", ["1e-200", "1e-400"])
def test_a_typed_map_with_a_tiny_denominator(weight):
    model = an.Map(f"{weight}*x^20/({weight}*x^20 + (1 - x)^20)")
    found, exact = nm.fixed_points(model), an.fixed_points(model)
    assert found.stability.tolist() == ["stable", "unstable", "stable"]
    assert found.complements[1] == pytest.approx(float(exact[1].complement), rel=1e-9, abs=0)


def test_a_schedule_brings_back_a_share_that_had_underflowed():
    model, schedule = an.TLA(b=0.5, K=3000), {"a": [0.99] * 200 + [0.01] * 1200}
    exact = an.orbit(model, 0.5, schedule=schedule, digits=10)
    assert float(exact[200]) == 0 < 0.5 < float(exact[-1])
    assert nm.orbit(model, 0.5, schedule=schedule)[1000:] == pytest.approx(
        [float(x) for x in exact][1000:], rel=1e-8, abs=0
    )


def test_basins_count_the_generations_of_the_true_orbit():
    start = "0.500000000000000000000000000001"
    arrival = next(t for t, x in enumerate(an.orbit(MAJORITY, start, 200)) if float(x) > 1 - 1e-6)
    assert nm.basins(MAJORITY, [start]).generations.tolist() == [arrival]


def test_an_orbit_that_cannot_be_followed_again_is_nan_once_it_is_in_doubt():
    model = an.Cue(p=0.9, threshold="2/3", K=3)
    watershed = an.fixed_points(an.Cue(p=0.95, threshold="2/3", K=3))[1].value
    with pytest.warns(RuntimeWarning, match="rounding decides"):
        path = nm.orbit(model, watershed, 300, p=0.95)
    known = ~np.isnan(path)
    assert known[:20].all() and not known[-1]
    assert path[known] == pytest.approx(float(watershed), rel=1e-7)


def test_a_typed_start_keeps_its_side_of_a_jump_on_a_schedule():
    model, below = an.Cue(threshold="1/2", K="inf"), "0.49999999999999999999999"
    assert nm.orbit(model, below, schedule={"p": [1, 1]}).tolist() == [0.5, 0, 0]


def test_named_starts_are_exact():
    one, other = MAJORITY.grammars
    found = nm.limit(MAJORITY, [{one: 0.5, other: 0.5}, "uniform", one, {other: 1}])
    assert found.values.tolist() == [0.5, 0.5, 1, 0]


def test_chaos_past_reach_is_not_passed_off_as_known():
    with pytest.warns(RuntimeWarning, match="rounding decides"):
        nm.orbit(LOGISTIC, 0.2, 100_000, r=3.9)
    swept = nm.sweep(LOGISTIC, {"r": [2.5, 3.5, 3.9]}, 0.2, 1000)
    assert swept.status.tolist() == [Status.OK, Status.OK, Status.UNRESOLVED]


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (MAJORITY, 0.500000000000004),
        (MAJORITY, "0.500000000000000000000000000001"),
        (an.Map("2*x/(1 + x)"), "1e-400"),
        (an.Batch(a="1/3", b="1/2", K="inf"), "3/7"),
        (an.Batch(a="1/3", b="1/2", K="inf"), "0.42857142857142857142858"),
        (an.TLA(a=0.5, b=0.1, K=1100), 1),
        (
            an.Model(
                [[0.9, 0.1], [0.1, 0.9]],
                an.TallyLearner([0, 1], an.Step(25.5, 0.5)),
                K=51,
                teachers=1,
            ),
            0.2,
        ),
        (LOGISTIC.subs(r="2.99999"), 0.2),
        (LOGISTIC.subs(r="3.001"), 0.2),
        (an.Map("(1 - x)/(1 + x)"), 0.123456789),
    ],
    ids=str,
)
def test_limits_that_turn_on_a_small_difference(model, start):
    found = nm.limit(model, start)
    assert found.status in (Status.OK, Status.CYCLE)
    if model == LOGISTIC.subs(r="2.99999"):
        assert float(found) == pytest.approx(1 - 1 / 2.99999)
    else:
        assert agrees(model, start, float(found), found.status)


def test_starts_that_round_to_one_float_are_not_confused():
    found = nm.limit(MAJORITY, ["0.5", "0.500000000000000000000000000001"])
    assert found.status.tolist() == [Status.UNRESOLVED] * 2


@pytest.mark.parametrize("prior", ["1e-400", "1e-320", 1 - Fraction(1, 10**400)], ids="abc")
@pytest.mark.parametrize("select", ["sample", "map"])
def test_a_prior_beyond_the_range_of_floats(prior, select):
    model = an.Bayes(prior=prior, noise=0.05, K=400, select=select)
    for x in (0.1, 0.9):
        assert nm.step(model, x) == pytest.approx(float(an.orbit(model, x, 1)[1]), rel=1e-10, abs=0)


@pytest.mark.parametrize("width", ["1e-7", "1e-12", "1e-20"])
def test_a_narrow_bump_is_not_missed(width):
    model = an.Map(f"x/2 + {width}/2/((x - 0.3)^2 + {width})")
    found, exact = nm.fixed_points(model), an.fixed_points(model)
    assert found.values == pytest.approx([float(point) for point in exact], rel=1e-11, abs=0)
    assert found.stability.tolist() == ["stable", "unstable", "unstable"]
    assert found.status == Status.OK


def test_a_bump_too_narrow_for_floats_is_unresolved():
    found = nm.fixed_points(an.Map("x/2 + 1e-50/2/((x - 0.3)^2 + 1e-50)"))
    assert found.status == Status.UNRESOLVED
    assert found.values[1] == pytest.approx(0.3)


@pytest.mark.parametrize("settings", [{"p": "1/K"}, {"p": 1, "threshold": "1/K"}], ids=str)
def test_a_setting_in_K_at_infinity_is_answered_or_refused(settings):
    model = an.Cue(K="inf", **settings)
    if "threshold" in settings:
        assert float(nm.limit(model, 0.5)) == float(an.limit(model, 0.5))
    else:
        with pytest.raises(nm.InputError, match="K=inf is not available"):
            nm.sweep(model, {"threshold": [0, 0.5]}, 0.5)
