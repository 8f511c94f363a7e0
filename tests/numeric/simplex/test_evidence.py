"""A float limit of many grammars is OK only where rounding and underflow cannot have chosen it."""

import random
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric import Status
from tests.many_grammar_cases import PURE, copying, counted, noisy, plurality, smith

P = an.Parameter("p")
TINY = Fraction(1, 10**400)


def majority(counts):
    """Of three utterances. A three-way tie goes to the second grammar."""
    winner = counts.index(max(counts)) if max(counts) > 1 else 1
    return [int(g == winner) for g in range(3)]


def assert_right_or_unresolved(found, expected):
    assert found.status in (Status.OK, Status.UNRESOLVED)
    assert found.status == Status.UNRESOLVED or found.values == pytest.approx(expected, abs=1e-9)


def test_a_watershed_that_no_symmetry_explains():
    """The third share follows 3x² - 2x³ by itself, so it stays at 1/2."""
    model = counted(majority, K=3)
    for first in (0.2, 0.1, 0.25, 0.37):
        assert_right_or_unresolved(nm.limit(model, [first, 0.5 - first, 0.5]), [0, 0.5, 0.5])
    beside = nm.limit(model, [[0.2, 0.3 - 1e-9, 0.5 + 1e-9], [0.2, 0.3 + 1e-9, 0.5 - 1e-9]])
    assert beside.values == pytest.approx(np.array([[0, 0, 1], [0, 1, 0]]))


@pytest.mark.parametrize(
    "rate", ["1/100", *(pytest.param(r, marks=pytest.mark.slow) for r in ("1e-4", "1e-8"))]
)
def test_the_same_watershed_where_most_learners_only_copy(rate):
    def rule(counts):
        pairs = zip(copying(counts), majority(counts), strict=True)
        return [a + Fraction(rate) * (b - a) for a, b in pairs]

    model = counted(rule, K=3)
    assert_right_or_unresolved(nm.limit(model, "0.4,0.1,0.5"), [0, 0.5, 0.5])
    assert nm.limit(model, "0.2,0.27,0.53").values == pytest.approx([0, 0, 1])


def test_an_orbit_is_ok_only_until_rounding_takes_it_off_the_watershed():
    model, starts = counted(majority, K=3), ["0.2,0.3,0.5", "0.2,0.29,0.51"]
    early, late = (nm.sweep(model, {}, starts, generations) for generations in (20, 10**9))
    assert early.ok.all() and early[0, 2] == pytest.approx(0.5)
    assert late.status.tolist() == [Status.UNRESOLVED, Status.OK]
    assert late[1] == pytest.approx([0, 0, 1])
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, starts, 300)


def test_a_point_of_a_grid_keeps_its_own_symmetries():
    model = counted(an.Posterior([P, (1 - P) / 2, (1 - P) / 2]), noisy("1/20"), K=5)
    values = [Fraction(1, 4), Fraction(1, 3), Fraction(1, 2)]
    swept = nm.sweep(model, {"p": values}, "uniform")
    alone = [nm.limit(model, "uniform", p=value).values for value in values]
    assert swept.values == pytest.approx(np.array(alone))
    assert swept[1] == pytest.approx([1 / 3] * 3)
    assert nm.orbit(model, "uniform", 300, p=values)[-1, 1] == pytest.approx([1 / 3] * 3)


def test_small_shares_that_differ_are_no_symmetry():
    """The first grammar is never learned, and the larger of the other two wins."""
    model = counted(lambda n: [0, *plurality(n[1:])], [["1/3"] * 3, [0, 1, 0], [0, 0, 1]], K=9)
    assert_right_or_unresolved(nm.limit(model, [1, 1e-20, 2e-20]), [0, 0, 1])
    assert nm.limit(model, [1, 1e-20, 1e-20]).values == pytest.approx([0, 0.5, 0.5])


def test_a_share_that_underflows_may_still_invade():
    """One utterance of the third grammar is enough to learn it."""

    def rule(counts):
        return [0, 0, 1] if counts[2] else [Fraction(1, 2), Fraction(1, 2), 0]

    model = counted(rule, [[1 - TINY, 0, TINY], *PURE[1:]], K=4)
    assert_right_or_unresolved(nm.limit(model, [1, 0, 0]), [0, 0, 1])
    assert nm.limit(counted(rule, K=4), [1, 0, 0]).values == pytest.approx([0.5, 0.5, 0])


def test_a_prior_below_the_floats_is_not_zero():
    model = counted(an.Posterior([TINY, "1/2", Fraction(1, 2) - TINY]), noisy("1e-30"), K=20)
    assert nm.step(model, [1, 0, 0]) == pytest.approx([1, 0, 0])


def test_a_chain_whose_matrix_underflows():
    model = an.GibsonWexler(teachers=1)
    expected = np.array(model.grammars) == "SOV+V2"
    assert nm.limit(model, "uniform", K=2000).values == pytest.approx(1.0 * expected, abs=1e-9)
    for K in (8000, 10000):
        assert_right_or_unresolved(nm.limit(model, "uniform", K=K), 1.0 * expected)


def test_a_choice_between_ends_that_underflows_is_unresolved():
    rows = [[1 - 3 * TINY, TINY, 2 * TINY], *PURE[1:]]
    found = nm.limit(counted(copying, rows, K=1), [[1, 0, 0], [0, 0.25, 0.75]])
    assert found.status.tolist() == [Status.UNRESOLVED, Status.OK]
    assert found[1] == pytest.approx([0, 0.25, 0.75])


def test_a_swap_that_is_all_but_certain_is_no_cycle():
    rows = [[TINY, 1 - TINY, 0], [1, 0, 0], [0, 0, 1]]
    assert nm.limit(counted(copying, rows, K=1), [1, 0, 0]).values == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize(
    "model",
    [
        counted(copying, K=1),
        counted(copying, K=3),
        counted(copying, K=4, teachers=2),
        counted(plurality, K=5, teachers=1),
        an.Model(PURE, an.OnlineLearner([1, 0, 0], [[row] * 3 for row in PURE]), K=3),
    ],
)
def test_copied_grammars_are_a_continuum(model):
    found = nm.fixed_points(model)
    assert found.continuum and found.status == Status.OK
    assert nm.limit(model, [0.2, 0.3, 0.5]).values == pytest.approx([0.2, 0.3, 0.5])
    assert not nm.fixed_points(counted(copying, noisy("1/10"), K=model.K)).continuum


def test_a_curve_of_fixed_points_is_not_passed_over():
    """The first two grammars are copied, and the third dies out."""
    model = counted(lambda n: copying([*n[:2], 0]) if n[2] < 3 else [1, 0, 0], K=3)
    assert nm.fixed_points(model).status == Status.UNRESOLVED


def test_too_large_a_population_is_refused():
    with pytest.raises(nm.LimitError, match="size"):
        nm.simulate(smith(2, 2, K=2), "uniform", 1, size=10**15)


def random_case(seed):
    rng = random.Random(seed)

    def chances(size=3):
        weights = [rng.choice([0, 0, 1, 1, 2, 9]) for _ in range(size)]
        weights[rng.randrange(size)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    def table(counts):
        return rng.choice([plurality(counts), plurality(counts), rng.choice(PURE), chances()])

    emissions = rng.choice([PURE, noisy("1/20"), [chances() for _ in range(3)]])
    prior = [(1 + 6 * share) / 9 for share in chances()]
    moves = [[rng.choice([PURE[u], PURE[g], chances()]) for g in range(3)] for u in range(3)]
    learner = rng.choice(
        [
            an.CountLearner(table),
            an.CountLearner(an.Posterior(prior, noisy("1/10"), rng.choice([1, 3, "map"]))),
            an.OnlineLearner(chances(), moves),
        ]
    )
    K, teachers = rng.choice([(2, None), (3, None), (5, None), (4, 2), (3, 1)])
    return an.Model(emissions, learner, K=K, teachers=teachers), chances()


@pytest.mark.parametrize("seeds", [range(20, 40), pytest.param(range(80), marks=pytest.mark.slow)])
def test_limits_agree_with_certified_ones(seeds):
    compared = 0
    for model, start in map(random_case, seeds):
        found = nm.limit(model, start)
        if found.status in (Status.OK, Status.CYCLE) and (exact := an.limit(model, start)).points:
            compared += 1
            assert (found.status == Status.CYCLE) == bool(exact.cycle)
            if exact.shares:
                assert found.values == pytest.approx(list(map(float, exact.shares)), abs=1e-9)
    assert compared >= 0.85 * len(seeds)


@pytest.mark.parametrize(
    "start",
    [{"SVO+V2": 0.8, "SVO-V2": "1/5"}, " SOV-V2", "Uniform", "1/2, 0,0,0.25,0,0,0,1/4"],
    ids=str,
)
def test_every_verb_takes_the_starts_of_exact_orbits(start):
    model = an.GibsonWexler(K=4)
    exact = np.array([list(map(float, state)) for state in an.orbit(model, start, 1)])
    assert nm.orbit(model, start, 1) == pytest.approx(exact)
    assert nm.step(model, [start, exact[0].tolist()]) == pytest.approx(exact[[1, 1]])
    assert nm.slope(model, start) == pytest.approx(nm.slope(model, exact[0]))
    assert nm.sweep(model, {"K": [4]}, start, 1)[0] == pytest.approx(exact[1])
    assert nm.simulate(model, start, 1, size=10**12)[0] == pytest.approx(exact, abs=1e-4)
    for verb in (nm.limit, nm.basins):
        assert verb(model, start).values == pytest.approx(verb(model, exact[0]).values)


@pytest.mark.parametrize("start", [{"aa": 0.5}, {"zz": 1}, {"aa": "much"}, "1,0", ["aa", 0.5]])
def test_a_named_start_that_is_no_state_is_refused(start):
    with pytest.raises(nm.InputError):
        nm.step(smith(2, 2, K=2), start)


def test_two_grammars_take_named_starts_too():
    model = an.Batch(a="1/3", b="1/2", K="inf")
    start = dict(zip(model.grammars, ["3/7", "4/7"], strict=True))
    assert nm.orbit(model, start, 2) == pytest.approx([3 / 7, 1 / 2, 1])
    assert nm.limit(model, ["Uniform", model.grammars[1]]).values.tolist() == [1, 0]


def test_typed_shares_that_floats_cannot_tell_apart_are_no_symmetry():
    model, hair = counted(plurality, K=3), Fraction(1, 10**30)
    assert_right_or_unresolved(
        nm.limit(model, [Fraction(1, 2) + hair, Fraction(1, 2) - hair, 0]), [1, 0, 0]
    )
    assert nm.limit(model, "1/2,0.5,0").values == pytest.approx([0.5, 0.5, 0])
