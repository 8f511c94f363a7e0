"""One community of two grammars, against the typed map of the same formula."""

import random
from fractions import Fraction

import mpmath
import pytest
import sympy

import analytic as an

X, HALF = sympy.Symbol("x"), Fraction(1, 2)
#: A learner that takes grammar 1 if it seldom hears it, so that its map falls.
CONTRARY = an.Model([[1, 0], [0, 1]], an.TallyLearner([-1, 0], an.Step(-an.K / 2, "1/2")))


def by_hand(learner, turnover=1, fitness=(1, 1), **settings):
    """The typed map, from the definition of a population and the learner's own formula."""
    rows = [row if isinstance(row, list) else [row, row] for row in fitness]
    first, second = (sympy.S(a) * X + sympy.S(b) * (1 - X) for a, b in rows)
    heard, turnover = X * first / (X * first + (1 - X) * second), sympy.S(turnover)
    learned = an.formula(learner, form="expanded").expression.subs(X, heard)
    f = sympy.factor((1 - turnover) * X + turnover * learned)
    return an.Map(str(f), variables="x", **settings)


def drawn(seed, sizes=(2, 3, 4, 5)):
    draw = random.Random(seed)

    def part(low=1, high=9):
        return Fraction(draw.randint(low, high), 10)

    K = draw.choice(sizes)
    learner = [
        lambda: an.TLA(a=part(), b=part(), K=K),
        lambda: an.Batch(a=part(), b=part(), K=K),
        lambda: an.Cue(p=part(7, 10), threshold=part(2, 7), K=K),
        lambda: an.Bayes(prior=part(), noise=part(1, 3), K=K),
        lambda: CONTRARY.subs(K=K),
        lambda: an.Cue(p=part(7, 10), threshold=part(2, 7), K=2 * K, teachers=K),
    ][seed % 6]()
    payoffs = [[part(), part(0)], [part(0), part()]]
    fitness = [[1, 1], [part(), part()], payoffs][seed // 6 % 3]
    return learner, {"turnover": part(1, 10), "fitness": fitness}


def portrait(found):
    assert found.complete
    return [(p.value.text(20), p.multiplier.text(20), p.stability) for p in found]


def events(found):
    assert found.complete
    return [(b.kind, b.value.text(20)) for b in found]


@pytest.mark.parametrize("seed", range(18))
def test_small_learners(seed):
    learner, settings = drawn(seed)
    model, typed = an.Population(learner, **settings), by_hand(learner, **settings)
    assert portrait(an.fixed_points(model)) == portrait(an.fixed_points(typed))
    assert list(an.orbit(model, "1/3", 2)) == list(an.orbit(typed, "1/3", 2))
    own, other = ([x.text(20) for x in an.limit(m, "2/7").cycle] for m in (model, typed))
    assert own == other
    own, other = ([c.points[0].text(20) for c in an.cycles(m, 2).cycles] for m in (model, typed))
    assert own == other
    own, other = (an.formula(m, form="expanded").expression for m in (model, typed))
    assert own == other


@pytest.mark.parametrize("seed", range(36))
def test_the_unexpanded_curve_agrees_with_its_polynomial(seed):
    from analytic.proofs.fixed_points.classify import curve_portrait
    from analytic.systems.line.curves import structured_curve

    learner, settings = drawn(seed, (7, 12, 19))
    curve = structured_curve(an.Population(learner, **settings))
    points, unresolved = curve.crossings()
    assert not unresolved
    for own, other in zip(points, curve_portrait(curve.exact), strict=True):
        assert own.value.ball(80).overlaps(other.value.ball(80))
        assert own.multiplier.ball(80).overlaps(other.multiplier.ball(80))


@pytest.mark.parametrize("seed", range(12))
def test_slopes_enclose_the_derivative(seed):
    from flint import arb

    from analytic.algebra.balls import precision
    from analytic.systems.line.curves import structured_curve

    learner, settings = drawn(seed + 6, (9, 20))
    curve, draw = structured_curve(an.Population(learner, **settings)), random.Random(seed)
    with precision(128):
        for width in (1, 8, 64, 256) * 3:
            low = draw.randrange(1025 - width)
            slopes = curve.slopes(arb(low) / 1024, arb(low + width) / 1024)
            for k in range(5):
                place = arb(4 * low + k * width) / 4096
                assert slopes.overlaps(curve.exact.near_zero(place).slope)


def test_large_K_against_the_binomial_tail():
    model = an.Population(an.Cue(p="9/10", threshold="3/5", K=2000), turnover="1/4", fitness=[2, 1])
    low, middle, high = found = an.fixed_points(model)
    assert found.complete and [p.stability for p in found] == ["stable", "unstable", "stable"]
    assert low.multiplier.rational == Fraction(3, 4) and high.basin.low == middle.value
    with mpmath.workdps(40):
        x = middle.value.to_mpmath(30)
        cue = 2 * x / (1 + x) * 9 / 10
        terms = (mpmath.binomial(2000, k) * cue**k * (1 - cue) ** (2000 - k) for k in range(1200))
        assert abs(1 - mpmath.fsum(terms) - x) < 1e-25


@pytest.mark.parametrize(
    ("learner", "settings", "name", "ends"),
    [
        (an.Cue(threshold="1/2", K=4), {"turnover": "1/3"}, "p", "0..1"),
        (an.Cue(threshold="1/2", K=4), {"fitness": [2, 1]}, "p", "0..1"),
        (an.Cue(p="4/5", threshold="1/2", K=4), {"fitness": [1, "w"]}, "w", "1/10..9"),
        (an.Batch(a="1/2", b="1/2", ties="1/2", K=3), {"fitness": [[1, "w"], [2, 1]]}, "w", "0..9"),
        (an.TLA(b="1/5", K=3), {"fitness": [[4, 1], [0, 3]]}, "a", "0..1"),
        (CONTRARY.subs(K=5), {"turnover": "t", "fitness": [2, 1]}, "t", "0..1"),
    ],
)
def test_bifurcations(learner, settings, name, ends):
    model, typed = an.Population(learner, **settings), by_hand(learner, **settings)
    own, other = (an.bifurcations(m, name, over=ends) for m in (model, typed))
    assert events(own) == events(other)


def test_a_value_of_the_learner_can_vary():
    model = an.Population(an.Cue(p=1, threshold="2/3", K=3), turnover="1/2")
    assert [b.rational for b in an.bifurcations(model, "p")] == [Fraction(8, 9)]
    own, alone = (an.bifurcations(m, "K=1..9") for m in (model, model.sole_learner))
    assert events(own) == events(alone)


def test_turnover_brings_a_flip_only_to_a_falling_learner():
    # F'(1/2) = -3/2, so the multiplier 1 - 5·turnover/2 passes -1 at 4/5.
    (flip,) = an.bifurcations(an.Population(CONTRARY.subs(K=3)), "turnover")
    assert (flip.kind, flip.rational) == ("flip", Fraction(4, 5))
    rising = an.Population(an.Cue(p="9/10", threshold="3/5", K=10**4), fitness=[2, 1])
    assert events(an.bifurcations(rising, "turnover")) == []


def test_a_cut_that_moves():
    model = an.Population(an.Cue(p="9/10", K=5), fitness=[1, 2], turnover="1/2")
    found = an.bifurcations(model, "threshold")
    counts = [
        len(an.fixed_points(by_hand(an.Cue(p="9/10", K=5, threshold=f"{k}/5"), fitness=[1, 2])))
        for k in range(1, 6)
    ]
    changes = [Fraction(k, 5) for k in range(1, 5) if counts[k] != counts[k - 1]]
    assert changes and [b.rational for b in found] == changes


def test_regimes():
    learner, settings = an.Cue(threshold="2/3", K=3), {"fitness": [1, "w"], "turnover": "1/2"}
    own, other = (
        an.regimes(model, "p=0..1", "w=1/2..2")
        for model in (an.Population(learner, **settings), by_hand(learner, **settings))
    )
    assert own.complete
    assert sorted(len(r.portrait) for r in own) == sorted(len(r.portrait) for r in other) == [1, 3]


def test_claims_for_every_K():
    # At 1 the learner's slope is K(1 - b), and that of the share among teachers is w.
    model = an.Population(an.Batch(a=1), fitness=[1, "w"], w="1/2..2", turnover="1/3")
    assert an.verify(model, "stable(1) iff K*(1 - b)*w < 1").verdict == "proved"
    assert an.verify(model, "df(1) == 2/3 + K*(1 - b)*w/3").verdict == "proved"
    assert an.verify(model, "stable(1) iff K*(1 - b) < 1").verdict == "refuted"
    condition = an.stability(model, 1).condition
    for w, expected in ((HALF, True), (2, False)):
        assert condition.subs({"K": 4, "b": Fraction(3, 4), "w": w}) == expected


def test_symbolic_fixed_points():
    model = an.Population(an.Map("x", variables="x"), fitness=[[1, "w"], [2, 1]], w="0..5")
    values = [point.value for point in an.fixed_points(model)]
    w = sympy.Symbol("w")
    assert any(sympy.cancel(value - (w - 1) / w) == 0 for value in values)


def test_a_jump_moves_with_fitness_and_slopes_with_turnover():
    model = an.Population(an.Cue(p=1, threshold="1/2", K="inf"), fitness=[3, 1], turnover="1/4")
    low, high = found = an.fixed_points(model)
    assert found.jumps[0].at == Fraction(1, 4) == low.basin.high.rational
    assert (low.rational, high.rational, low.multiplier.rational) == (0, 1, Fraction(3, 4))
    assert [x.rational for x in an.orbit(model, "1/4", 1)] == [Fraction(1, 4), Fraction(5, 16)]
    assert an.limit(model, "1/4").value == 1 and an.limit(model, "0.24").value == 0
    # With these payoffs the jump is where x² = 2(1 - x)².
    (jump,) = an.fixed_points(model.subs(fitness=[[1, 0], [0, 2]])).jumps
    assert sympy.simplify(jump.at.to_sympy() - (2 - sympy.sqrt(2))) == 0


def test_a_falling_jump_has_the_cycle_that_iteration_finds():
    model, x = an.Population(CONTRARY.subs(K="inf"), fitness=[3, 1], turnover="1/3"), 0.3
    visited = []
    for _ in range(300):
        visited.append(x := 2 * x / 3 + (x < 1 / 4) / 3)
    cycle = sorted({round(x, 9) for x in visited[-60:]})
    assert sorted(round(float(x), 9) for x in an.limit(model, "0.3").cycle) == cycle
    for period in range(2, 9):
        found = [sorted(round(float(x), 9) for x in c.points) for c in an.cycles(model, period)]
        assert found == [cycle] * (period == len(cycle))


@pytest.mark.parametrize(
    "learner", [an.TLA(a="1/5", b="1/2"), an.Cue(p=1, threshold="1/2", teachers=3)]
)
def test_bifurcations_in_fitness_at_infinite_K(learner):
    learner, settings = learner.subs(K="inf"), {"fitness": [[1, "w"], [2, 1]], "turnover": "1/2"}
    own, other = (
        an.bifurcations(model, "w=0..9")
        for model in (an.Population(learner, **settings), by_hand(learner, **settings))
    )
    assert events(own) == events(other)


def test_the_middle_of_a_jump_is_fixed_at_one_fitness():
    model = an.Population(an.Bayes(prior="3/5", noise="1/10", K="inf"), fitness=[1, "w"])
    assert [(b.kind, b.rational) for b in an.bifurcations(model, "w=1/2..2")] == [("jump", 1)]


def test_chains_need_whole_generations():
    model = an.Population(an.Map("x", variables="x"), fitness=[2, 1])
    assert an.population_chain(model, 2).fixation[1] == Fraction(4, 5)
    for chain in (an.transmission_chain, lambda model: an.population_chain(model, 2)):
        with pytest.raises(an.NotApplicable, match="turnover=1"):
            chain(model.subs(turnover="1/2"))


def test_fitness_magnifies_the_rounding_of_a_rule():
    # F'(0) is √(1/2) rounded, and T'(0) is 10⁶. Unrounded, they give 707106.78118654752.
    rule = an.TallyLearner([1, 0], lambda total: total * 0.5**0.5)
    model = an.Population(an.Model([[1, 0], [0, 1]], rule, K=1), fitness=[10**6, 1])
    assert an.verify(model, "df(0) > 707000").verdict == "proved"
    assert an.verify(model, "df(0) < 707106.78118654755").verdict == "undecided"


def test_a_slope_that_cancels_exactly_is_stable():
    """The learner's map is its own inverse, so its slope is -1, and half the speakers stay."""
    found = an.fixed_points(an.Population(an.Map("1 - x"), fitness=["exp(1)", 1], turnover="1/2"))
    (point,) = found
    assert float(point.value) == pytest.approx(1 / (1 + 2.718281828459045**0.5))
    assert point.stability == "stable" and "too near 0" in str(found)
