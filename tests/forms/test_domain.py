"""Every route agrees on where a description is a model, and with a check written out by hand."""

import math
import random
import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy

import analytic as an
import numeric as nm
from analytic.errors import NoModel
from analytic.signs.families import Shapes, require_model
from analytic.signs.sign_oracle import Face
from analytic.signs.syntax import Undefined, Unsettled
from analytic.systems.families.domain import Domain, point_at

a, t = an.Parameter("a"), an.Parameter("t")
PURE, NOISY = [[1, 0], [0, 1]], [["9/10", "1/10"], ["1/10", "9/10"]]
GRID = [Fraction(n, 6) for n in (0, 1, 2, 3, 4, 6)]
CHANCES = ["0", "1", "1/3", "t", "1 - t", "3*t/2", "t/(3*t - 1)", "(2*t - 1)**2", "2/K", "K*t/3"]
CHANCES += ["1 - 3/K", "1/(K - 2)**2", "t**K"]
ODDS = ["2", "0", "t/(1 - t)", "(1 - t)/t", "3*t - 1", "(K - 2)/t", "t/(2*t)"]
CUTS = ["K/2", "K*t", "K*t/(2 - 3*t)", "1/(K - 3)", "t*K**2/(3*t*K - K)"]
TABLES = ["total/5", "t*total/K", "total*(2*total - 3)/(2*total**2 + 2)", "1/(total - 3)**2"]
TABLES += ["1 - t**(total**2)", "(total - 1)**2/(total**2 + 1)", "2**total/(4 + 2**total)"]


def random_model(rng, has_t=True):
    """A description that is a model at some of its points, with K left open."""

    def pick(texts):
        text = rng.choice(texts)
        return text if has_t else re.sub(r"\bt\b", f"({rng.choice(GRID)})", text)

    def pair():
        return [chance := pick(CHANCES if rng.random() < 0.5 else CHANCES[:4]), f"1 - ({chance})"]

    def learner():
        weights = rng.choice([[1, 0], [2, 0], [1, -1], [0, 3]])
        return rng.choice(
            [
                lambda: an.OnlineLearner(pair(), [[pair(), [0, 1]], [[1, 0], pair()]]),
                lambda: an.TallyLearner(weights, an.Step(pick(CUTS), pick(CHANCES))),
                lambda: an.TallyLearner(weights, an.Logistic(pick(ODDS), pick(ODDS))),
                lambda: an.TallyLearner(weights, an.Table(pick(TABLES))),
                lambda: an.CountLearner(an.Posterior(pair(), rng.choice([None, [pair(), pair()]]))),
            ]
        )()

    while True:
        try:
            model = an.Model([pair(), pair()], learner(), teachers=rng.choice([None, None, 1, 2]))
            return model.subs(t="0..1") if model.free else model
        except NoModel:
            continue


def is_refused(model, **values):
    try:
        model.subs(**values)
    except NoModel:
        return True
    return False


def is_left_out(family, values):
    """None where the symbolic form cannot tell."""
    try:
        require_model(next(Face(family.model, values, {}).probes()), family.model.conditions())
    except Undefined:
        return True
    except Unsettled:
        return None
    return False


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(s, marks=pytest.mark.slow) for s in range(3, 14))]
)
def test_a_point_is_left_out_exactly_when_its_numbers_are_refused(seed):
    rng, seen = random.Random(seed), set()
    for _ in range(12):
        model = random_model(rng)
        cut = getattr(getattr(model.learner, "rule", None), "cut", None)
        has_limit = not any("K" in entry.names for entry in model.entries() if entry is not cut)
        for K in [n * (model.teachers or 1) for n in (1, 2, 3, 6)] + [math.inf] * has_limit:
            points = [dict.fromkeys(model.free, value) for value in GRID]
            refused = [is_refused(model, K=K, **point) for point in points]
            seen |= set(refused)
            if is_refused(model, K=K):
                assert all(refused)
                continue
            sized, size = model.subs(K=K), {} if K == math.inf else {"K": Fraction(K)}
            for point, expected in zip(points, refused, strict=True):
                assert is_left_out(Shapes(sized), point | size) == expected, (model, K, point)
                assert Domain(sized).holds(point_at(*point.values())) != expected
                assert not size or is_left_out(Shapes(model), point | size) in (expected, None)
            if size and model.free:
                family = sized.lower(t=np.array(GRID, object))
                valid = {int(point) for piece in family.pieces for point in piece.points}
                assert valid == {k for k, out in enumerate(refused) if not out}, (model, K)


def listed_K(verdict, most):
    """The values of K up to `most` that a verdict leaves out."""
    found = set()
    for part in (part for gap in verdict.excluded for part in gap.where.split(" or ")):
        if part == "any K" or part.startswith("K > "):
            found |= set(range(1 if part == "any K" else int(part[4:]) + 1, most + 1))
            continue
        for run in part.removeprefix("K = ").split(", "):
            first, *_, last = map(int, run.split("..") * 2)
            found |= set(range(first, last + 1))
    return found


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 4))]
)
def test_what_is_left_out_at_every_K_is_what_each_K_refuses(seed):
    rng, partly = random.Random(seed), 0
    for _ in range(20):
        model = random_model(rng, has_t=False)
        sizes = set(range(model.teachers or 1, 41, model.teachers or 1))
        refused = {K for K in sizes if is_refused(model, K=K)}
        if refused == sizes:
            continue
        verdict = an.verify(model, "K > 0")
        if verdict:
            assert listed_K(verdict, 40) & sizes == refused, model.entries()
            partly += bool(refused)
    assert partly


@pytest.mark.parametrize("teachers", [None, 1, 2])
def test_a_posterior_is_refused_where_enumeration_meets_nought_over_nought(teachers):
    values = [Fraction(0), Fraction(1, 3), Fraction(1)]
    for prior, noise, assumed, K in product(values, values, values, (2, 4) if teachers else (1, 2)):
        each, spoken = K // (teachers or K), [[1 - noise, noise], [noise, 1 - noise]]
        believed = [[1 - assumed, assumed], [assumed, 1 - assumed]]

        def chance(line, heard):
            return math.prod(line[u] for u in heard)

        expected = any(
            all(any(chance(g, heard[i : i + each]) for g in spoken) for i in range(0, K, each))
            and not prior * chance(believed[0], heard) + (1 - prior) * chance(believed[1], heard)
            for heard in product((0, 1), repeat=K)
        )
        numbers = {"prior": prior, "noise": noise, "assumed_noise": assumed, "K": K}
        assert is_refused(an.Bayes(teachers=teachers), **numbers) == expected


def tally(rule, weights=(1, 0), emissions=PURE, **settings):
    return an.Model(emissions, an.TallyLearner(weights, rule), **settings)


def test_a_rule_is_not_read_at_a_total_that_cannot_occur():
    rule = "total*(2*total - 3)/(2*total**2 + 2)"
    verdict = an.verify(tally(rule, [2, 0], [[a / (1 + a), 1 / (1 + a)], [0, 1]]), "stable(0)")
    K, value = verdict.counterexample["K"], verdict.counterexample["a"].rational
    assert K * value / (5 + 5 * value) >= 1 and not verdict.excluded
    # The rule is negative at 1 alone, which the weights 3, 2 and 0 never add up to.
    gapped = tally(rule, [3, 2, 0], [["1/2", "1/2", 0], [0, 0, 1]])
    assert an.verify(gapped, "fixed(0)") and not an.verify(gapped, "fixed(0)").excluded
    expected = (Fraction(9, 20) + Fraction(1, 5)) / 2
    assert an.orbit(gapped.subs(K=1), 1, 1)[1] == expected
    assert nm.step(gapped.subs(K=1), 1) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("model", "claim", "K", "where"),
    [
        (tally("total/5"), "stable(0) iff K < 5", None, ["K > 5"]),
        (tally("total/5"), "stable(0) iff K < 5", "1..8", ["K = 6..8"]),
        (tally(lambda total: Fraction(total, 5)), "fixed(0)", "1..8", ["K = 6..8"]),
        (tally("total/500", teachers=1), "fixed(0)", None, ["K > 500"]),
        (tally("1 - s**total", s="0..1"), "fixed(0)", None, []),
        (tally(an.Step("1/(K - 70)")), "K > 0", None, ["K = 70"]),
        (an.Batch(a=1, b="1 - 2/K"), "fixed(1)", None, ["K = 1"]),
        (an.Batch(b="1 - 2/K"), "K > 0", None, ["K = 1"]),
        (an.Batch(a=1, b="1 - 1000/(3*K)"), "fixed(1)", None, ["K = 1..333"]),
        (an.Batch(a=1, b="5*(1/2)**K"), "fixed(1)", None, ["K = 1..2"]),
        (an.Bayes(prior="3/5", noise=0), "fixed(0)", None, ["K > 1"]),
    ],
)
def test_exclusions_speak_of_whole_K(model, claim, K, where):
    verdict = an.verify(model, claim, K=K)
    assert verdict and [exclusion.where for exclusion in verdict.excluded] == where


def test_an_example_of_what_is_left_out_is_no_model():
    model = an.Batch(a=1, b=t * an.K / 7)
    verdict = an.verify(model, "fixed(1)")
    (example,) = (gap.where for gap in verdict.excluded if "such as" in gap.where)
    value, K = re.fullmatch(r"points such as t = (\S+), K = (\d+)", example).groups()
    assert verdict and is_refused(model, t=value, K=K)


@pytest.mark.parametrize("rule", ["41*total*(K - total)/(400 + 10*K**2)", lambda total: total / 50])
def test_a_table_that_fails_unseen_is_not_proved(rule):
    assert is_refused(tally(rule), K=60)
    assert an.verify(tally(rule), "K > 0", timeout=4).verdict == "undecided"


def test_a_prior_that_is_no_chance_is_no_phase():
    learner = an.CountLearner(an.Posterior([3 * t / 2, 1 - 3 * t / 2], select=2))
    model = an.Model([["9/10", "1/10"], ["3/10", "7/10"]], learner, K=2)
    with pytest.raises(an.InputError, match="between 2/3 and 1"):
        an.bifurcations(model, "t=0..1")


def test_a_pole_of_the_cut_parts_the_phases_at_infinite_K():
    found = an.bifurcations(tally(an.Step(an.K * t / (5 - 7 * t)), emissions=NOISY, K="inf"), "t")
    assert [(gap.low, gap.high) for gap in found.excluded] == [(Fraction(5, 7), Fraction(5, 7))]
    (phase,) = (phase for phase in found.phases if Fraction(2, 3) in phase.interval)
    assert [point.value for point in phase.portrait] == [0]


def test_a_cut_may_cancel_its_K():
    found = an.bifurcations(an.Cue(threshold="1/K", K="inf"), "p")
    assert [[point.value for point in phase.portrait] for phase in found.phases] == [[0, 1]]


def test_a_map_that_is_a_model_at_one_value_alone_has_a_phase_there():
    model = an.Map("(2*a-1)**2*(1-x)**2 - 2*a*x*(1-x) + x**2", a="-2..3")
    found = an.bifurcations(model, "a")
    assert not any(1 in gap for gap in found.excluded)
    (phase,) = (phase for phase in found.phases if 1 in phase.interval)
    assert [point.value for point in phase.portrait] == [Fraction(1, 4), 1]


ROOT = sympy.sqrt(2)


@pytest.mark.parametrize(
    ("model", "value", "expected"),
    [
        (tally(an.Step("1/(t**2 - 2)"), K=2), ROOT, True),
        (tally(an.Logistic("(t**2 - 2)/(2 - t**2)", 2), K=2), ROOT, True),
        (tally(an.Step(1, "t**2 - 1"), K=2), ROOT, False),
        (an.Map("t*x*(1 - x)"), 3 * ROOT, True),
        (an.Map("t*x*(1 - x)"), 2 * ROOT, False),
        (an.Map("2*t**2*x*(1 - x)"), ROOT, False),
        (an.Map("x/(t*x - 1)**2/100"), ROOT, True),
    ],
)
def test_irrational_values_are_judged_too(model, value, expected):
    assert is_refused(model, t=value) == expected


def test_a_formula_does_not_claim_a_K_at_which_there_is_no_model():
    for model in (an.Bayes(prior="3/5", noise=0), tally("total/5"), an.Batch(a=1, b="2/K")):
        assert "as far as the model is defined" in str(an.formula(model))
    assert "defined" not in str(an.formula(an.Batch(a=1, b="1/2")))


def test_floats_have_a_map_where_only_data_that_cannot_occur_are_unexplained():
    emissions = [[t / 3, 2 * t / 3, 1 - t], [2 * t / 3, t / 3, 1 - t]]
    model = an.Model(emissions, an.CountLearner(an.Posterior(["1/4", "3/4"])), K=1)
    # At t = 0 the learner keeps its prior. At t = 1 and x = 0 it has 2/3·1/7 + 1/3·2/5.
    assert nm.step(model, 0, t=[0, 1]) == pytest.approx([1 / 4, 8 / 35])
    assert nm.limit(model, 0, t=[0, 0.5]).values[0] == pytest.approx(1 / 4)
