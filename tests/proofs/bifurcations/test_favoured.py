"""Folds of trigger learners with a fitness, against elimination and against the map itself."""

from fractions import Fraction

import mpmath
import pytest

import analytic as an
from analytic.algebra.intervals import open_interval
from analytic.forms.reading import community_of
from analytic.proofs.bifurcations.elimination import by_elimination
from analytic.proofs.bifurcations.favoured import by_bends
from analytic.systems.families.family import Family
from analytic.systems.line.curves import structured_curve
from analytic.systems.line.switching import FavouredSwitching


@pytest.mark.parametrize(
    ("learner", "fitness"),
    [
        (an.TLA(b="1/10", K=8), [1, "1/2"]),
        (an.TLA(a="4/5", K=9), [3, 1]),
        (an.TLA(b="1/2", K=8, teachers=4), [[2, 1], [1, 3]]),
        (an.TLA(b="1/5", K=5), [[2, 1], [1, 3]]),
    ],
    ids=str,
)
def test_the_folds_are_those_of_elimination(learner, fitness):
    model, span = an.Population(learner, fitness=fitness), open_interval(0, 1)
    found, exact = by_bends(community_of(model), span), by_elimination(Family(model).exact, span)
    told = (
        sorted((e.value.decimal(25), e.at.decimal(25), e.kind) for e in own.events)
        for own in (found, exact)
    )
    assert exact.events and next(told) == next(told)


def test_two_folds_that_agree_to_twenty_digits():
    """The fitness that fixes what is heard has a formula, whose extremes are the folds."""
    a, b, K = Fraction(37, 100), Fraction(21, 100), 60
    found = an.bifurcations(
        an.Population(an.TLA(a=a, b=b, K=K), fitness=[1, "w"]), "w=1/10..5", digits=45
    )
    assert found.complete and [len(phase.portrait) for phase in found.phases] == [1, 3, 1]

    def fitness(h):
        kept = (37 * h + 21 * (1 - h)) / 100
        rest = 63 * h / 100 / (1 - kept)
        x = rest + (0.5 - rest) * kept**K
        return x / (1 - x) * (1 - h) / h

    with mpmath.workdps(120):
        for fold in found:
            x, w = (mpmath.mpf(own.decimal(45)) for own in (fold.at, fold.value))
            heard = x / (x + w * (1 - x))
            sides = [fitness(heard + step) - w for step in (-1e-4, 1e-4)]
            assert abs(fitness(heard) - w) < 1e-43 and sides[0] * sides[1] > 0
    assert found[0].value.decimal(20) == found[1].value.decimal(20)


@pytest.mark.slow
def test_a_fold_beside_an_end_is_found_with_a_fitness():
    model = an.Population(an.Cue(K=1000, threshold="0.41", teachers=5), fitness=["1.3", 1])
    found = an.bifurcations(model, "p", digits=10)
    (fold,), step = found, Fraction(1, 10**7)
    near = round(fold.value.bounds[0] / step) * step
    counts = [len(an.fixed_points(model.subs(p=near + side), digits=8)) for side in (-step, step)]
    assert found.complete and counts == [1, 3]


def test_the_portrait_where_the_map_is_all_but_the_identity():
    K = 1000
    found = an.bifurcations(an.Population(an.TLA(a="3/10", K=K), fitness=[1, "1.15"]), "b")
    assert found.complete and [len(phase.portrait) for phase in found.phases] == [1, 3, 1]
    with mpmath.workdps(1500):
        a, b = mpmath.mpf(3) / 10, found.phases[1].sample.rational
        b = mpmath.mpf(b.numerator) / b.denominator

        def excess(x):
            heard = x / (x + (1 - x) * 115 / 100)
            kept = a * heard + b * (1 - heard)
            rest = (1 - a) * heard / (1 - kept)
            return rest + (0.5 - rest) * kept**K - x

        for point in found.phases[1].portrait:
            x = mpmath.mpf(point.value.decimal(1200))
            step = min(x, 1 - x) / 10**25
            assert excess(x - step) * excess(x + step) < 0
            assert (excess(x + step) < 0) == (point.stability == "stable")


@pytest.mark.parametrize("fitness", [[1, "3/2"], [[2, 1], [1, 3]], [[1, 5], [4, 1]]], ids=str)
@pytest.mark.parametrize("a", [0, "1/5", "9/10", 1])
@pytest.mark.parametrize("K", [1, 2, 7, 30])
def test_the_fixed_points_with_a_fitness_are_the_roots_of_the_polynomial(fitness, a, K):
    curve = structured_curve(an.Population(an.TLA(a=a, b="2/5", K=K), fitness=fitness))
    found, exact = (
        [(p.value.text(25), p.left, p.right) for p in own.crossings().points]
        for own in (curve, curve.exact)
    )
    assert isinstance(curve, FavouredSwitching) and found == exact


@pytest.mark.parametrize("K", [2000, 2001])
def test_a_fitness_that_just_offsets_the_learner(K):
    """With a = 0 and this fitness, f - x is (1/2 - x)·((1 - x)/(2 - x))^K."""
    found = an.fixed_points(an.Population(an.TLA(a=0, b="1/2", K=K), fitness=[1, 2]))
    points = [(point.value.rational, point.multiplicity) for point in found]
    assert found.complete and points == [(Fraction(1, 2), 1), (1, K)]
    assert found[0].stability == "stable" and not found[1].attracts_from
