import math
import pickle
import threading
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import pytest

import analytic as an
from tests.cases import FIXED_POINTS, WATERSHEDS, typed


def same_digits(ours, expected):
    """Within one unit in the 30th significant digit."""
    ours, expected = Decimal(ours), Decimal(expected)
    return abs(ours - expected) <= Decimal(1).scaleb(expected.adjusted() - 29) * bool(expected)


@pytest.mark.parametrize("case", FIXED_POINTS)
def test_known_fixed_points(case):
    result = an.fixed_points(typed(case))
    assert result.complete
    assert result.continuum == (FIXED_POINTS[case] is None)
    for point, known in zip(result.fields()["fixed_points"], FIXED_POINTS[case] or [], strict=True):
        value, complement, rational, multiplicity, multiplier, stability = known
        assert same_digits(point["value"], value)
        assert same_digits(point["complement"], complement)
        assert same_digits(point["multiplier"], multiplier)
        assert (point["rational"], point["multiplicity"], point["stability"]) == (
            rational,
            multiplicity,
            stability,
        )


@pytest.mark.parametrize("case", WATERSHEDS)
def test_known_watersheds_at_large_K(case):
    result = an.fixed_points(typed(case))
    assert result.complete
    assert [point.stability for point in result] == ["stable", "unstable", "stable"]
    assert same_digits(result[1].value.decimal(), WATERSHEDS[case])


def test_points_next_to_an_end_keep_their_digits():
    # To first order, which is exact to thousands of digits, x = f(0) / (1 - f'(0)).
    with mpmath.workdps(50):
        K, third = 10**7, mpmath.mpf(1) / 3
        (point,) = an.fixed_points(an.TLA(a="1/3", b="1/2", K=K))
        assert abs(point.complement.to_mpmath() / (2 * third**K) - 1) < 1e-29
        low = an.fixed_points(an.Batch(a="1/2", b="1/3", K=5000))[0]
        assert abs(low.value.to_mpmath() / third**5000 - 1) < 1e-29
    assert str(point.value).startswith("1 - 5.67")


def test_a_map_next_to_the_diagonal():
    (point,) = an.fixed_points(an.TLA(a="1/2", b="1/2", K=10**6))
    assert (point.rational, point.stability) == (Fraction(1, 2), "stable")
    assert abs(point.multiplier.complement.to_mpmath() * mpmath.mpf(2) ** 10**6 - 1) < 1e-12


@pytest.mark.parametrize("K", [10, 10**6])
def test_marginal_ends_at_any_K(K):
    (one,) = an.fixed_points(an.Batch(a=1, b=1 - Fraction(1, K), K=K))
    (zero,) = an.fixed_points(an.Cue(p=Fraction(1, K), threshold=Fraction(1, K), K=K))
    assert (one.rational, one.multiplicity, one.stability, one.attracts_from) == (
        1,
        2,
        "marginal",
        ("left",),
    )
    assert (zero.rational, zero.multiplicity, zero.attracts_from) == (0, 2, ("right",))
    assert 0 in one.basin and 1 in zero.basin


def test_either_side_of_a_fold_at_large_K():
    # The fold is at p = 0.641463085875968654440239879245...
    below, above = (
        an.fixed_points(an.Cue(p=f"0.641463085875968654440239879{end}", threshold="3/5", K=1000))
        for end in ("2", "3")
    )
    assert (len(below), below.complete) == (1, True)
    assert [point.stability for point in above] == ["stable", "unstable", "stable"]


def test_roots_a_hair_apart():
    result = an.fixed_points(an.Map("x - (x - 1/3)*(x - 1/3 - 1e-20)*(x - 3/4)"))
    third = Fraction(1, 3)
    assert [p.rational for p in result] == [third, third + Fraction(1, 10**20), Fraction(3, 4)]
    assert [p.stability for p in result] == ["stable", "unstable", "stable"]


def test_symmetry_gives_one_half_exactly():
    for settings in ({"K": 10**5}, {"K": 3000, "teachers": 2}, {"K": 1001, "select": "map"}):
        model = an.Bayes(prior="1/2", noise="0.1", **settings)
        assert Fraction(1, 2) in [point.rational for point in an.fixed_points(model)]
        assert an.limit(model, "1/2").rational == Fraction(1, 2)


def test_a_move_that_never_happens_does_not_hide_the_symmetry():
    majority = an.fixed_points(an.Batch(a=0, b=0, K=100_001))
    assert [point.rational for point in majority] == [0, Fraction(1, 2), 1]


def test_a_falling_contraction_attracts_everything():
    (point,) = an.fixed_points(an.Bayes(prior=0.6, noise=0.3, assumed_noise=0.51, K=20))
    assert -1 < point.multiplier < 0 and 0 in point.basin and 1 in point.basin


def test_one_teacher_gives_the_prior_at_large_K():
    (point,) = an.fixed_points(an.Bayes(prior="0.6", noise="0.05", K=2000, teachers=1))
    assert (point.value.decimal(20), point.stability) == ("0.6" + "0" * 19, "stable")


@pytest.mark.slow
@pytest.mark.parametrize("case", ["bayes prior=0.6 noise=0.05", "batch a=1/3 b=1/2"])
def test_the_limits_with_teachers(case):
    # So many utterances make the learner follow the majority of its 20 teachers, near enough.
    ours = an.fixed_points(typed(f"{case} K=10000 teachers=20"))
    ideal = an.fixed_points(typed(f"{case} K=inf teachers=20"))
    assert ours.complete
    assert [float(p) for p in ours] == pytest.approx([float(p) for p in ideal], abs=0.01)


def test_ten_thousand_digits():
    (point,) = an.fixed_points(an.TLA(a="1/3", b="1/2", K=2), digits=10_000)
    A, B, C = Fraction(-7, 72), Fraction(11, 12), Fraction(1, 8)
    with mpmath.workdps(10_020):
        A, B, C = (mpmath.mpf(q.numerator) / q.denominator for q in (A, B - 1, C))
        expected = (-B - mpmath.sqrt(B * B - 4 * A * C)) / (2 * A)
        assert abs(point.value.to_mpmath() - expected) < mpmath.mpf(10) ** -10_000
    assert len(point.value.decimal()) == 10_002


def test_work_past_the_limit_is_refused():
    with pytest.raises(an.LimitError, match="K=10000000 with digits=10000"):
        an.fixed_points(an.Cue(p=0.9, threshold=0.6, K=10**7), digits=10_000)
    with pytest.raises(an.LimitError, match="limit"):
        an.fixed_points(an.Bayes(prior=0.6, noise=0.05, K=10**7, teachers=20))


def test_basins_of_a_rising_map_meet_at_the_watershed():
    low, middle, high = an.fixed_points(an.Bayes(prior=0.6, noise=0.05, K=3))
    assert (low.basin.low, low.basin.high, low.basin.includes_high) == (0, middle.value, False)
    assert (high.basin.low, high.basin.high, high.basin.includes_high) == (middle.value, 1, True)
    assert middle.basin.low == middle.basin.high == middle.value


def test_a_fold_attracts_from_one_side():
    _, fold = an.fixed_points(an.Cue(p="8/9", threshold="2/3", K=3))
    assert fold.attracts_from == ("right",)
    assert Fraction(27, 32) in fold.basin and Fraction(26, 32) not in fold.basin


def test_the_logistic_map():
    zero, inner = an.fixed_points(an.Map("r*x*(1 - x)", r=3))
    assert (zero.stability, inner.stability, inner.multiplier) == ("unstable", "marginal", -1)
    assert inner.attracts_from == ("left", "right")
    assert 0 not in inner.basin and 1 not in inner.basin and Fraction(1, 1000) in inner.basin
    (swap,) = an.fixed_points(an.Map("1 - x"))
    assert (swap.stability, swap.attracts_from) == ("marginal", ())


def test_infinite_K():
    zero, one = an.fixed_points(an.TLA(a="1/2", b="1/3", K=math.inf))
    assert (zero.multiplier, zero.stability, one.stability) == (
        Fraction(3, 4),
        "stable",
        "unstable",
    )
    batch = an.fixed_points(an.Batch(a="1/3", b="1/2", K="inf"))
    assert [point.rational for point in batch] == [0, 1]
    assert [(jump.at, jump.value) for jump in batch.jumps] == [(Fraction(3, 7), Fraction(1, 2))]
    assert Fraction(3, 7) in batch[1].basin
    even = an.fixed_points(an.Batch(a="1/3", b="1/3", K="inf"))
    assert [(p.rational, p.stability) for p in even][1] == (Fraction(1, 2), "unstable")
    assert an.fixed_points(an.TLA(a="1/3", b="1/3", K="inf")).continuum


def test_results_pickle_and_refine_afterwards():
    for K in (3, 1000):
        result = an.fixed_points(an.Bayes(prior=0.6, noise=0.05, K=K))
        again = pickle.loads(pickle.dumps(result))
        assert again[0].value.decimal(90) == result[0].value.decimal(90)


def test_threads_at_different_precisions_do_not_disturb_each_other():
    model, before, found = an.Cue(p=0.9, threshold=0.6, K=1000), flint.ctx.prec, {}

    def work(digits):
        found[digits] = {an.fixed_points(model, digits=digits)[1].value.decimal() for _ in range(4)}

    threads = [threading.Thread(target=work, args=(digits,)) for digits in (8, 400)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    (long,) = found[400]
    assert found[8] == {"0.67381265"} and long.startswith("0.67381264667255881633201844313929")
    assert flint.ctx.prec == before


def test_teachers_who_never_vary_count_once_each():
    assert an.fixed_points(an.Bayes(prior="3/5", noise=0, K=10**6, teachers=1)).continuum
    # Two of three teachers must give the cue: f = 3x² - 2x³.
    majority = an.fixed_points(an.Cue(p=1, threshold="1/2", K=3 * 10**5, teachers=3))
    assert [(p.rational, p.multiplier) for p in majority] == [(0, 0), (0.5, 1.5), (1, 0)]


def test_odds_that_are_even_in_the_middle_fix_one_half():
    learner = an.TallyLearner([1, 0], an.Logistic(Fraction(1, 2**500), 2))
    result = an.fixed_points(an.Model([[1, 0], [0, 1]], learner, K=1000))
    assert result.complete and result[1].rational == Fraction(1, 2)


def test_a_multiplier_of_exactly_zero():
    def rule(total, K):
        # Its mean is 1/2 + c·(2x - 1)³, by the moments of the binomial law.
        lead = 2 * total - K
        return Fraction(1, 2) + Fraction(lead**3 - (3 * K - 2) * lead, 2 * K**3)

    (point,) = an.fixed_points(an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule), K=130))
    assert (point.rational, point.multiplier.decimal(), point.multiplier) == (0.5, "0", 0)
    # One teacher of four cannot give half of the cues.
    assert an.fixed_points(an.Cue(p="0.9", threshold="1/2", K=4000, teachers=4))[0].multiplier == 0


@pytest.mark.parametrize("guess", [0, 1])
def test_an_end_whose_multiplier_is_a_hair_below_one(guess):
    # Where the end is 0: A = 3/7 - x/11 and B = 3x/7, so f'(0) = 1 - (4/7)^K.
    moves = [[["51/77", "26/77"], ["3/7", "4/7"]], [["4/7", "3/7"], [0, 1]]]
    learner = an.OnlineLearner([0, 1], moves[:: 1 - 2 * guess], speaks=[guess, 1 - guess])
    result = an.fixed_points(an.Model([[1, 0], [0, 1]], learner, K=10**5))
    assert result.complete and result[-guess].rational == guess
    with mpmath.workdps(40):
        gap = result[-guess].multiplier.complement.to_mpmath()
        assert abs(gap / (mpmath.mpf(4) / 7) ** 10**5 - 1) < 1e-25


def test_a_cut_that_does_not_grow_with_K():
    (jump,) = an.fixed_points(an.Cue(p="1/2", threshold="1/K", K=math.inf)).jumps
    assert (jump.at, jump.value, jump.right) == (0, 0, 1)
