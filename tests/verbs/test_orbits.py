"""Orbits and limits."""

import itertools
import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy

import analytic as an
from tests.enumeration import brute_force

# Smith (2009), Tables 1 and 2. Two entries of Table 1 are off by one in the last place as printed:
# 0.997 for 0.998 and 0.99 for 0.989.
TABLE_1 = {
    "0.51": [0.51, 0.548, 0.978, 0.989, 0.998],
    "0.6": [0.6, 0.822, 0.983, 0.992, 0.998],
    "0.7": [0.7, 0.92, 0.986, 0.994, 0.998],
    "0.8": [0.8, 0.961, 0.989, 0.996, 0.999],
    "0.9": [0.9, 0.983, 0.993, 0.998, 0.999],
}
TABLE_2 = {
    1: dict.fromkeys([1, 2, 3, 4, 6, 8, 12], 0.6),
    2: {2: 0.822, 4: 0.964, 6: 0.993, 8: 0.999, 12: 1},
    3: {3: 0.983, 6: 0.999, 12: 1},
    4: {4: 0.992, 8: 1, 12: 1},
}


def settles_at(**settings):
    return round(float(an.limit(an.Bayes(noise="0.05", **settings), start="1/2")), 3)


def test_smiths_tables():
    assert {p: [settles_at(prior=p, K=K) for K in range(1, 6)] for p in TABLE_1} == TABLE_1
    found = {
        c: {K: settles_at(prior="0.6", K=K, teachers=c) for K in row} for c, row in TABLE_2.items()
    }
    assert found == TABLE_2


def test_a_table_of_limits_leaves_out_what_is_no_model(cli):
    line = (
        "limit bayes prior=0.6 noise=0.05 --start 1/2 --vary teachers=1..4 --vary K=1,2,3,4,6,8,12"
    )
    cells = cli(line, "--format", "json").json["limits"]
    found = {c: {} for c in TABLE_2}
    for cell in cells:
        if cell["status"] != "invalid":
            found[int(cell["teachers"])][int(cell["K"])] = round(float(cell["value"]), 3)
    assert (len(cells), found) == (28, TABLE_2)
    assert (
        "Did you mean noise"
        in cli("limit bayes prior=0.6 K=2 --start 0 --vary nose=0.1,0.2").refusal
    )
    assert (
        "needs a number for noise" in cli("limit bayes prior=0.6 --start 0 --vary K=1..3").refusal
    )


def test_an_orbit_is_exact_at_first_and_certified_after():
    model = an.Bayes(prior="0.6", noise="0.05", K=3)
    result, x = an.orbit(model, "1/2", 40), Fraction(1, 2)
    for value in result[1:5]:
        x = brute_force(model, x)
        assert value.rational == x
    for _ in range(36):
        x = brute_force(model, x).limit_denominator(10**60)
    low, high = result[-1].bounds
    assert result[-1].rational is None and low <= x <= high and high - low < 1e-30
    assert pickle.loads(pickle.dumps(result))[-1].decimal(50) == result[-1].decimal(50)


def test_a_chaotic_orbit_keeps_its_digits():
    # With x = sin²θ the map doubles θ.
    last = an.orbit(an.Map("4*x*(1 - x)"), "1/3", 1000)[-1]
    with mpmath.workdps(400):
        expected = mpmath.sin(2**1000 * mpmath.asin(mpmath.sqrt(mpmath.mpf(1) / 3))) ** 2
        assert abs(last.to_mpmath() / expected - 1) < 1e-30


def test_too_long_a_chaotic_orbit_is_refused():
    with pytest.raises(an.LimitError, match="or fewer"):
        an.orbit(an.Map("4*x*(1 - x)"), "1/3", 100_000)


def test_an_orbit_that_plunges_is_never_zero():
    last = an.orbit(an.Cue(p=1, threshold=1, K=1000), "0.1", 6)[-1]
    assert last.decimal(5) == f"1.0000e-{1000**6}"


def test_a_schedule_changes_the_language_for_good():
    model = an.Cue(threshold="3/5", K=50)
    result = an.orbit(model, 1, schedule={"p": ["0.9"] * 5 + ["0.5"] * 3 + ["0.9"] * 5})
    assert len(result) == 14 and result[5] > 0.99 and result[-1] < 1e-100
    with pytest.raises(an.InputError, match="3 values for 5 generations"):
        an.orbit(model, 1, 5, schedule={"p": [1, 1, 1]})


def test_the_watershed_separates_limits():
    model = an.Bayes(prior="0.6", noise="0.05", K=3)
    low, watershed, high = an.fixed_points(model)
    assert an.limit(model, "0.446696353428531896070474754851").value == low.value
    assert an.limit(model, "0.446696353428531896070474754852").value == high.value
    assert an.limit(model, watershed).value == watershed.value


def test_a_slow_passage_is_not_a_limit():
    assert an.limit(an.Cue(p="0.8134087866576269263", threshold="3/5", K=10), 1).rational == 0


@pytest.mark.parametrize(
    ("r", "period"), [("2.999", 1), ("3", 1), ("3.01", 2), ("3.5", 4), ("3.83", 3)]
)
def test_limits_of_the_logistic_map(r, period):
    result = an.limit(an.Map("r*x*(1 - x)", r=r), "0.3")
    assert result.status == ("converged" if period == 1 else "cycle")
    points = [float(point) for point in result.points]
    assert len(set(points)) == period
    assert [float(r) * x * (1 - x) for x in points] == pytest.approx(points[1:] + points[:1])


def test_a_two_cycle_has_its_closed_form():
    low, _ = an.limit(an.Map("3.2*x*(1 - x)"), "0.3", digits=60).cycle
    with mpmath.workdps(80):
        r = mpmath.mpf(16) / 5
        assert abs(low.to_mpmath() - (r + 1 - mpmath.sqrt((r - 3) * (r + 1))) / (2 * r)) < 1e-60


def test_exact_cycles_and_chaos():
    assert an.limit(an.Map("1 - x"), "1/5").cycle == (Fraction(1, 5), Fraction(4, 5))
    assert an.limit(an.Map("1 - x**2"), "1/5").cycle == (0, 1)
    assert an.limit(an.Map("4*x*(1 - x)"), "1/2").rational == 0
    chaos = an.limit(an.Map("4*x*(1 - x)"), "1/3")
    assert (chaos.status, chaos.value, chaos.exit_status) == ("undecided", None, 3)


def test_a_contrary_learner_cycles_at_large_K():
    result = an.limit(an.Bayes(prior=0.6, noise=0.1, assumed_noise=0.9, K=5000), "0.3")
    assert result.status == "cycle"
    assert 0 < result.cycle[0] < 1e-300 and 0 < result.cycle[1].complement < 1e-300


def test_limits_across_a_jump():
    model = an.Cue(p="0.9", threshold="0.6", K="inf")
    assert [an.limit(model, x).rational for x in ("0.66", "2/3", "0.67")] == [0, 0, 1]
    assert [x.rational for x in an.orbit(model, "2/3", 2)] == [Fraction(2, 3), Fraction(1, 2), 0]


@pytest.mark.parametrize("start", ["1.5", "half", "0,5", -0.1])
def test_a_start_must_be_a_share(start):
    with pytest.raises(an.InputError, match=str(start)):
        an.limit(an.TLA(a=0.2, b=0.3, K=2), start)


def test_a_watershed_from_another_solve_is_recognised_at_large_K():
    model = an.Cue(p=0.9, threshold=0.6, K=5000)
    watershed = pickle.loads(pickle.dumps(an.fixed_points(model)[1].value))
    assert an.limit(model, watershed).value == watershed
    assert watershed != an.fixed_points(model.subs(p="0.9" + "0" * 60 + "1"))[1].value


@pytest.mark.parametrize("emissions", [[[1, 0, 0], [0, 0, 1]], [[0.8, 0.2, 0], [0, 0.3, 0.7]]])
def test_a_minority_rule_swings_between_the_ends(emissions):
    model = an.Model(emissions, an.TallyLearner([-1, 0, 1], an.Step(0, "1/2")), K=1001)
    cycle = an.limit(model, "0.3").cycle
    if emissions[0][0] == 1:
        assert cycle == (0, 1)
    else:
        # A learner follows its teachers only on a tie, when it hears nothing but the middle type.
        with mpmath.workdps(30):
            assert abs(cycle[0].to_mpmath() / (mpmath.mpf("0.2") ** 1001 / 2) - 1) < 1e-20


def test_irrational_starts():
    start = sympy.sqrt(2) / 2
    low, high = an.limit(an.Map("1 - x"), start).cycle
    assert (low.to_sympy(), high.to_sympy()) == (1 - start, start)
    unstable = an.limit(an.Map("4*x*(1 - x)"), (5 + sympy.sqrt(5)) / 8).cycle
    assert [point.minimal_polynomial() for point in unstable] == [(5, -20, 16)] * 2
    jumping = an.Cue(p="0.9", threshold="0.6", K="inf")
    assert [x.rational for x in an.orbit(jumping, start, 2)] == [None, 1, 1]
    assert an.limit(jumping, 1 - start).rational == 0


def test_a_limit_found_by_following_is_the_listed_fixed_point():
    model = an.Map("9/10 - x/2 - x**20/4")
    (point,) = an.fixed_points(model)
    assert an.limit(model, "0.1").value == point.value


def test_a_schedule_may_be_endless_but_not_a_mapping():
    model = an.Cue(threshold=1, K=1)
    result = an.orbit(model, 1, 3, schedule={"p": itertools.cycle(["1/2", "1/3"])})
    assert list(result) == [1, Fraction(1, 2), Fraction(1, 6), Fraction(1, 12)]
    with pytest.raises(an.InputError, match="Give a list"):
        an.orbit(model, 1, schedule={"p": {0: 0.9, 1: 0.5}})
    with pytest.raises(an.InputError, match="names no parameter"):
        an.orbit(model, 1, schedule=[0.9, 0.5])


def test_an_algebraic_start_can_land_on_an_end():
    result = an.orbit(an.Map("(2*x**2 - 1)**2"), sympy.sqrt(2) / 2, 3)
    assert [x.rational for x in result] == [None, 0, 1, 1]


@pytest.mark.parametrize(
    "formula", ["(1 - x)**150/2 + 1/2 - x/10", "1/5 + 3*(1 - x)**100/(x**100 + (1 - x)**100)/5"]
)
def test_a_map_whose_expanded_terms_cancel_is_trapped(formula):
    with mpmath.workdps(60):
        x, visited = mpmath.mpf(3) / 10, set()
        step = sympy.lambdify(sympy.Symbol("x"), sympy.sympify(formula), "mpmath")
        for generation in range(80):
            x = step(x)
            visited |= {mpmath.nstr(x, 40)} if generation > 70 else set()
        points = an.limit(an.Map(formula), "3/10", digits=50).points
        assert {mpmath.nstr(point.to_mpmath(), 40) for point in points} == visited


def test_a_cycle_across_an_irrational_jump_is_found_every_time():
    # The jump is at 0.485, so x goes to 1/2 + x/2 from 1/3, and to x/2 from 2/3.
    learner = an.TallyLearner([1, 0], an.Step("K/2"))
    contrary = an.Model([["0.2", "0.8"], ["0.7", "0.3"]], learner, K="inf")
    model = an.Population(contrary, fitness=[1, "sqrt(2)"], turnover="1/2")
    for start in ("0.3", "0.9"):
        cycle = [x.rational for x in an.limit(model, start).points]
        assert cycle == [Fraction(1, 3), Fraction(2, 3)]
