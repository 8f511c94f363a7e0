"""Each symbolic form of a map, against the model with numbers put in and against enumeration."""

import math
import random
from fractions import Fraction
from itertools import product

import pytest

import analytic as an
from analytic.models.expression import Number
from analytic.proofs.claims.judge import Judge, holds_at
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import Face
from analytic.signs.syntax import PROPERTIES, Compound, Undefined, Unsettled, parse_claim
from tests.enumeration import brute_force

ALWAYS = Compound("and", ())
GRID = [Fraction(0), Fraction(1, 3), Fraction(1, 2), Fraction(1)]
a, b = an.Parameter("a"), an.Parameter("b")
CONTRARY = an.Model(
    [[1 - a, a], [b, 1 - b]], an.OnlineLearner(["1/3", "2/3"], [[[0, 1], [1, 0]], [[1, 0], [0, 1]]])
)
GAPPED = an.Model([[a, 1 - a, 0], [0, b, 1 - b]], an.TallyLearner([2, 0, -1], an.Step(1, "1/3")))
MATCHING = an.Model([[1 - a, a], [b, 1 - b]], an.TallyLearner([1, 0], "total/K"))
MODELS = {
    "tla": an.TLA(),
    "batch": an.Batch(),
    "ties": an.Batch(a="1/2", ties="ties"),
    "cue": an.Cue(),
    "strict": an.Cue(strict=True),
    "bayes": an.Bayes(),
    "map": an.Bayes(select="map"),
    "deaf": an.Bayes(prior="1/3", assumed_noise="assumed_noise", select=2),
    "contrary": CONTRARY,
    "gapped": GAPPED,
    "matching": MATCHING,
}
SIZES = [(1, None), (2, None), (4, 2), (3, 1), (math.inf, None), (math.inf, 2)]
CLAIMS = [f"{name}({x})" for name in PROPERTIES[1:] for x in ("0", "1/2", "1")]
CLAIMS += ["df(0) < 1/2", "df(1/3) > 1", "f(1/3) < 1/2", "f(1) == 1/2", "f(1/2) == 1/2"]
CLAIMS += ["count == 1", "count > 2", "count > 9", "stable_count == 1"]


def outcome(work):
    try:
        return work()
    except Undefined:
        return "undefined"


def agree(model, closed):
    family, compared = Shapes(model, closed), 0
    claims = [parse_claim(text, []) for text in CLAIMS]
    points = list(product(GRID, repeat=len(model.free)))
    draw = random.Random(str(model))
    for point in points:
        values = dict(zip(model.free, point, strict=True))
        size = {} if math.inf == model.K else {"K": Fraction(model.K)}
        face = Face(model, values | size, {})
        for text, claim in draw.sample(list(zip(CLAIMS, claims, strict=True)), 4):
            try:
                found = {
                    outcome(Judge(family.shape, probe, claim, ALWAYS).verdict)
                    for probe in face.branched().probes()
                }
            except Unsettled:
                assert closed
                continue
            expected = outcome(lambda: holds_at(model, values, claim, ALWAYS))  # noqa: B023
            assert expected in found and (closed or len(found) == 1), (values, text)
            compared += len(found) == 1
    assert compared


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("K", "teachers"), SIZES)
def test_forms_agree_with_numbers(name, K, teachers):
    for closed in (False,) if math.inf == K or name == "matching" else (False, True):
        agree(MODELS[name].subs(K=K, teachers=teachers), closed)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("teachers", [None, 3])
def test_closed_forms_agree_with_enumeration(name, teachers):
    symbolic, compared = MODELS[name].subs(teachers=teachers), 0
    for point, x in product(product(GRID[:2] + GRID[3:], repeat=2), GRID[:2] + GRID[3:]):
        values = dict(zip(symbolic.free, point, strict=True))
        probe = next(Face(symbolic, values | {"K": Fraction(3)}, {}).probes())
        try:
            value = probe.value(Shapes(symbolic).shape(probe).value(probe, Number(x))).constant
        except (Undefined, Unsettled):
            continue
        if value is not None:
            assert value == brute_force(symbolic.subs(K=3, **values), x), (values, x)
            compared += 1
    assert compared
