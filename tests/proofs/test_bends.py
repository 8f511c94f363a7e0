"""What is read off the bend of a map, against the roots of its polynomial."""

import random
from fractions import Fraction

import pytest

import analytic as an
from analytic.proofs.claims.judge import census_of
from analytic.proofs.fixed_points.classify import curve_portrait
from analytic.proofs.fixed_points.portrait import census_from_ends
from analytic.systems.line.curves import structured_curve


def chance(draw, K):
    return draw.choice([0, 1, 1 - Fraction(1, K), *(Fraction(draw.randint(1, 39), 40),) * 4])


def one_bend(draw):
    K = draw.randint(3, 40)
    p, q, r, s = (chance(draw, K) for _ in range(4))
    rule = an.Step(draw.choice([0, 1, 2, K - 2, K - 1, K]), tie=r)
    yield an.Model([[p, 1 - p], [q, 1 - q]], an.TallyLearner([1, 0], rule), K=K)
    yield an.Batch(a=1, b=p, ties=r, K=K)
    yield an.TLA(a=p, b=s, K=K)


def test_the_ends_give_the_counts():
    draw, seen = random.Random(0), set()
    for model in (model for _ in range(200) for model in one_bend(draw)):
        curve = structured_curve(model)
        if (census := census_from_ends(curve)) is not None:
            assert census == census_of(curve_portrait(curve.exact)), model
            seen.add((type(curve).__name__, *census))
    assert seen >= {("FreshTally", 1, 1), ("FreshTally", 2, 1), ("Switching", 1, 1)}


@pytest.mark.parametrize(
    "model",
    [an.Cue(p="0.9", threshold="0.6", K=20), an.Batch(a=1, b="0.95", K=20), an.TLA(a=1, b=1, K=9)],
    ids=["two bends", "a slope of 1 at an end", "no bend"],
)
def test_the_ends_do_not_tell_all(model):
    assert census_from_ends(structured_curve(model)) is None


@pytest.mark.parametrize("seed", range(20))
def test_convex_pieces_hide_no_fixed_point(seed):
    draw = random.Random(seed)
    K = draw.randint(3, 40)
    p, q = (chance(draw, K) for _ in range(2))
    ratio = Fraction(draw.randint(11, 60), 10)
    for rule in (an.Step(draw.randint(1, K - 1)), an.Logistic(ratio ** -(K // 2), ratio)):
        model = an.Model([[p, 1 - p], [q, 1 - q]], an.TallyLearner([1, 0], rule), K=K)
        curve = structured_curve(model)
        found, exact = curve_portrait(curve), curve_portrait(curve.exact)
        assert [(p.value.decimal(20), p.stability) for p in found] == [
            (p.value.decimal(20), p.stability) for p in exact
        ]
