"""Claims on a box for many grammars, typed maps, functions and tallies on three weights."""

import random
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.proofs.claims.boxed import BoxSearch, box_of
from analytic.proofs.claims.premises import Premises
from analytic.signs.syntax import parse_claim
from analytic.systems.choosing import system_of
from analytic.systems.families.box_values import InBox
from analytic.systems.families.boxes import step_of
from analytic.systems.families.summed import mixture

A, B = an.Parameter("a"), an.Parameter("b")
SPEECH = [[A * "4/5", "1/5", (1 - A) * "4/5"], ["1/10", B * "9/10", (1 - B) * "9/10"]]
THREE_WEIGHTS = an.Model(SPEECH, an.TallyLearner([1, 0, -1], an.Logistic(1, 2)))
SIGMOID = an.Map("1/(1 + exp(-r*(x - c)))", r="0..20", c="0..1")
COUPLED = an.Map(
    [f"1/(1 + exp(-r*((1 - m)*{a} + m*{b} - 1/2)))" for a, b in ("xy", "yx")],
    variables="x,y",
    r="0..20",
    m="0..1",
)
slow = pytest.mark.slow


def test_a_mixture_holds_every_exact_sum():
    draw = np.random.default_rng(3)
    for _ in range(40):
        true = draw.integers(-20, 99, 3).tolist()
        weights = [Fraction(w, 97) for w in (*true, 97 - sum(true))]
        width, lows = draw.choice([0, 1e-3, 0.3]), draw.normal(size=(4, 1, 1))
        loose = [
            Intervals.of([w]) + Intervals(*np.sort(draw.normal(size=2) * width)) for w in weights
        ]
        loose = [own.hull(Intervals.of([w])) for own, w in zip(loose, weights, strict=True)]
        terms = [Intervals(low, low + width) for low in lows]
        found = mixture(loose, terms)
        for side in (0, 1):
            ends = (t.ends[side ^ (w < 0)].item() for w, t in zip(weights, terms, strict=True))
            exact = sum(w * Fraction(end) for w, end in zip(weights, ends, strict=True))
            assert Fraction(found.low.item()) <= exact <= Fraction(found.high.item())


@pytest.mark.parametrize(
    "model",
    [
        an.Nowak(n=3),
        an.Regularity(meanings=2, classes=2, K=3),
        an.Regularity(meanings=2, classes=2, K=4, teachers=2),
        an.Regularity(meanings=2, classes=2, K=2, teachers=1),
        an.Population(an.Bayes(K=4, prior=0.6), communities=2, fitness=[[1, 2], ["1/2", 3]]),
        an.Population(an.Nowak(n=3, a="1/3"), communities=2),
    ],
    ids=str,
)
def test_bounds_hold_the_exact_map_and_its_slopes(model):
    draw, names, step, size = random.Random(4), list(model.free), step_of(model), model.dimension
    each, tiny = model.simplices[0] - 1, Fraction(1, 10**30)

    def exact(system, z):
        shares = [s for k in range(0, size, each) for s in (*z[k:][:each], 1 - sum(z[k:][:each]))]
        after = system.in_fractions(shares)
        return np.array([x for g, x in enumerate(after) if g % (each + 1) != each])

    for width in (0.1, 0.01, 1e-7):
        lows = np.array([[draw.uniform(0.01, 0.2) for _ in range(size + len(names))]])
        box = Intervals(lows, lows + width)
        with np.errstate(all="ignore"):
            image, slopes = step(box[:, :size], InBox(names, box[:, size:]))
        point = [round(Fraction(v + width * draw.choice([0.02, 0.98])), 10) for v in lows[0]]
        system, z = system_of(model.subs(**dict(zip(names, point[size:])))), point[:size]  # noqa: B905
        value = exact(system, z)
        moved = [exact(system, [x + tiny * (j == k) for j, x in enumerate(z)]) for k in range(size)]
        for true, found in ((value, image[0]), ((moved - value) / tiny, slopes[0])):
            assert not ((true.astype(float) < found.low) | (true.astype(float) > found.high)).any()
            assert width > 1e-6 or (found.width < 1e-3).all()


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        (SIGMOID, "count == 3 and stable_count == 2", "8 <= r <= 12 and 0.45 <= c <= 0.55"),
        (SIGMOID, "df(x) < 3.1", "8 <= r <= 12 and 0.45 <= c <= 0.55"),
        (THREE_WEIGHTS.subs(K=100), "count == 3", "0.75 <= a <= 0.9 and 0.1 <= b <= 0.3"),
        (an.Nowak(n=3), "count == 1 and stable(uniform)", "0.4 <= a <= 0.6 and 0.5 <= q <= 0.7"),
        pytest.param(
            an.Nowak(n=3), "count == 7", "0.1 <= a <= 0.3 and 0.9 <= q <= 0.95", marks=slow
        ),
        pytest.param(
            COUPLED, "stable_count == 4", "10 <= r <= 14 and 0.01 <= m <= 0.1", marks=slow
        ),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_proved(model, claim, assume):
    result = an.verify(model, claim, assume=assume, timeout=None)
    assert result and "subdivided" in result.method


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        # The slope is r/4 at x = c. Each other claim fails only near a corner of its box.
        (SIGMOID, "df(x) < 3", "8 <= r <= 12 and 0.45 <= c <= 0.55 and x >= 0"),
        (SIGMOID, "count == 3", "3.99 <= r <= 6 and 0.5 <= c <= 0.5001"),
        (an.Nowak(n=3), "count == 1", "0.5 <= a <= 0.6 and 0.8 <= q <= 0.8587"),
        (an.Nowak(n=3), "count == 7", "0.4 <= a <= 0.5 and 13/15 <= q <= 0.9"),
        (COUPLED, "count == 1", "3 <= r <= 4.001 and 0.1 <= m <= 0.2"),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_a_near_miss_is_not_settled(model, claim, assume):
    claim, assumption = (parse_claim(text, [*model.free, "x"]) for text in (claim, assume))
    share = {"x": (Fraction(0), Fraction(1))} if "x" in assume.split() else {}
    box = box_of(model, {**model.free, **share}, assumption)
    known = Premises(model, assumption, box).known
    assert BoxSearch(model, claim, assumption, box, known).doubtful(lambda point: None, True)


@pytest.mark.parametrize(
    "model",
    [
        an.Map("r*exp(-(x - c)**2 - (r - 1)**2*9999)*1.01", r="0..3", c="0..1"),
        an.Map({"x": "r*(3 - 2*r)*x*(1 - x)*3.56", "y": "c*y/2"}, r="0..1.5", c="0..1"),
    ],
    ids=["function", "several"],
)
def test_a_box_that_holds_points_that_are_no_models_is_not_proved(model):
    box = "0.6 <= r <= 1.3 and 0.2 <= c <= 0.3"
    assert an.verify(model, "count < 9", assume=box, timeout=2).verdict == "undecided"
