"""Claims that are proved by subdividing a box of parameters."""

import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.proofs.claims.boxed import BoxSearch, box_of
from analytic.proofs.claims.boxed_states import Isolating
from analytic.proofs.claims.premises import Premises
from analytic.signs.syntax import Unsettled, parse_claim
from analytic.systems.expansion import rational_map
from analytic.systems.families.box_values import InBox
from analytic.systems.families.boxes import derivatives_of, space_of

SQUARE = "0.2 <= a <= 0.6 and 0.2 <= b <= 0.6"
CLEAR = "0.1 <= noise <= 0.3 and 0.3 <= prior <= 0.7"
CUES = "0.7 <= p <= 0.9 and 0.3 <= threshold <= 0.5"
A, B = an.Parameter("a"), an.Parameter("b")
DOUBTER = an.OnlineLearner(
    first_guess=["1/4", "1/4", "1/2"],
    moves=[[[1, 0, 0], [1, 0, 0], [0, 1, 0]], [[1 - A, A, 0], [0, 0, 1], [0, 0, 1]]],
    speaks=[0, 1, 0],
)
WAVY = an.TallyLearner([1, 0], [A, 1, 0, 1 - A, "1/3", 1])
THREE_TYPES = [[A / 2, "1/2", (1 - A) / 2], ["1/4", B / 2, (3 - 2 * B) / 4]]
slow = pytest.mark.slow


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(K=7),
        an.TLA(K=6, teachers=2),
        an.Batch(K=6),
        an.Batch(K=6, teachers=3),
        an.Bayes(K=6, teachers=3),
        an.Bayes(K=5, select="map"),
        an.Bayes(K=6, select="map", teachers=2),
        an.Cue(K=7),
        an.Cue(K=8, teachers=4),
        an.Model([[B, 1 - B], [0, 1]], DOUBTER, K=5),
        an.Model([[B, 1 - B], ["1/5", "4/5"]], WAVY, K=5),
        an.Model(THREE_TYPES, an.TallyLearner([1, 0, -1], an.Logistic(1, 2)), K=6),
        an.Model(THREE_TYPES, an.TallyLearner([1, 0, -2], an.Logistic(1, 2)), K=2),
        an.Model([[B, 1 - B], ["1/5", "4/5"]], WAVY, K=5, teachers=1),
        an.Model(THREE_TYPES, an.TallyLearner([3, 0, -1], an.Step(A * 4, "1/3")), K=5),
        an.Population(an.Map("a*x**2", a="0..1"), turnover="1/3", fitness=[[1, "s"], ["1/2", 2]]),
        an.Map("a*x**2/(1 + b*x)", a="0..1", b="0..1"),
        an.Population(an.Bayes(K=5, prior=0.6), turnover="1/3", fitness=[[1, "s"], ["1/2", 2]]),
    ],
    ids=str,
)
def test_bounds_hold_the_exact_derivatives_and_close_in_on_them(model):
    draw, names, bounds = random.Random(1), list(model.free), derivatives_of(model)
    for width in (0.3, 0.3, 0.02, 0.02, 1e-7):
        lows = np.array([[draw.uniform(0, 1 - width) for _ in range(3)]]) * (
            width < 0.3 or draw.random() < 0.5
        )
        box = Intervals(lows, lows + width)
        with np.errstate(all="ignore"):
            found = bounds(box[:, 2], InBox(names, box[:, :2]), 3)
        for _ in range(3):
            *values, x = (Fraction(v + width * draw.choice([0.01, 0.4, 0.99])) for v in lows[0])
            exact = rational_map(model.subs(**dict(zip(names, values, strict=True))))
            top, bottom = exact.top, exact.bottom
            for order, own in enumerate(found):
                at = fmpq(x.numerator, x.denominator)
                value = float(top(at) / bottom(at) ** (order + 1))
                assert not (value < own.low[0] or own.high[0] < value)
                assert width > 1e-6 or own.width[0] < 1e-2
                top = top.derivative(0) * bottom - (order + 1) * top * bottom.derivative(0)


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        (an.Batch(K=20), "count <= 3", SQUARE),
        (an.Bayes(K=100), "count == 3 and stable_count == 2", CLEAR),
        (an.Bayes(prior=0.6, K=10_000), "f(3/5) > 0.6", "0 < noise <= 0.45"),
        (an.TLA(K=100), "f(1/2) > 1/2", "0.2 <= a <= 0.3 and 0.4 <= b <= 0.6"),
        (an.Cue(K=100), "f(x) < x", f"{CUES} and 0 < x <= 0.2"),
        (an.Cue(K=100), "count == 3 and stable(0)", CUES),
        (an.Bayes(K=100, prior=0.5), "1/2 < x < 0.9 implies f(x) > x", "0.1 <= noise <= 0.3"),
        pytest.param(
            an.Bayes(K=100), "df(x) < 1/2 or df(x) > 2", f"{CLEAR} and fixed(x)", marks=slow
        ),
        pytest.param(an.Bayes(K=100, teachers=10), "count == 3", CLEAR, marks=slow),
        pytest.param(
            an.Population(an.Bayes(K=100, prior=0.6), communities=2),
            "count == 9 and stable_count == 4",
            "0.1 <= noise <= 0.2 and 0.01 <= mixing <= 0.1",
            marks=slow,
        ),
    ],
)
def test_proved(model, claim, assume):
    result = an.verify(model, claim, assume=assume, timeout=None)
    assert result and "subdivided" in result.method


def test_the_points_on_the_border_that_are_no_models_are_listed():
    result = an.verify(an.Bayes(prior=0.6, K=1000), "f(1/2) > 1/2", timeout=None)
    assert result and [gap.where for gap in result.excluded] == ["noise = 0 or noise = 1"]


def doubtful(model, claim, assume):
    """What a brief search leaves, with no counterexample to end it early."""
    claim, assumption = (parse_claim(text, [*model.free, "x"]) for text in (claim, assume))
    domain = {**model.free, **({"x": (Fraction(0), Fraction(1))} if "x" in assume.split() else {})}
    box = box_of(model, domain, assumption)
    known = Premises(model, assumption, box).known
    return BoxSearch(model, claim, assumption, box, known).doubtful(lambda point: None, True)


@pytest.mark.parametrize("claim", ["count == 3", "count == 1", "count != 2", "stable_count == 2"])
def test_a_rectangle_that_holds_a_fold_is_not_settled(claim):
    ends = [len(an.fixed_points(an.Bayes(K=20, prior=0.6, noise=noise))) for noise in (0.3, 0.32)]
    assert ends == [3, 1]
    assert doubtful(an.Bayes(K=20), claim, "0.6 <= prior <= 0.61 and 0.3 <= noise <= 0.32")


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        # Each fails, or is undefined, only where x = 0, x = 1/2, a = 1/3 or x is fixed.
        (an.Cue(K=20, threshold=0.5), "f(x) < x", "0.7 <= p <= 0.9 and x <= 0.2"),
        (an.Bayes(K=20, prior=0.5), "f(x) > x", "0.1 <= noise <= 0.2 and 1/2 <= x <= 0.6"),
        (an.TLA(K=20, b=0.5), "f(1/2) + 0/(a - 1/3) < 2", "0.2 <= a <= 0.4"),
        (an.TLA(K=20, b=0.5), "f(0) / (a - 1/3) > 0 or f(0) / (a - 1/3) <= 0", "0.2 <= a <= 0.4"),
        (an.TLA(K=20, b=0.5), "not attracts(x)", "0.2 <= a <= 0.4 and x >= 0"),
        (an.TLA(K=20, b=0.5), "unstable(x) or not fixed(x)", "0.2 <= a <= 0.4 and x >= 0"),
    ],
)
def test_a_claim_that_fails_on_a_thin_set_is_not_settled(model, claim, assume):
    assert doubtful(model, claim, assume)


def test_a_slope_that_reaches_1_does_not_show_attraction():
    x, p = sympy.symbols("x p")
    heard = x * (99 * x + 1) / (x * (99 * x + 1) + 1 - x)
    f = 1 - (1 - p * heard) ** 100
    slope, bend = (f.diff(x, order).subs({x: 0, p: sympy.Rational(1, 100)}) for order in (1, 2))
    assert slope == 1 and bend > 0
    model = an.Population(an.Cue(K=100, threshold="1/400"), fitness=[[100, 1], [1, 1]])
    claim, assumption = (parse_claim(t, ["p"]) for t in ("attracts(0)", "0 < p**2 <= 1/10000"))
    known = Premises(model, assumption, model.free).known
    assert BoxSearch(model, claim, assumption, model.free, known).doubtful(lambda point: None, True)


def test_a_count_that_bounds_merely_allow_does_not_meet_the_assumption():
    model = an.Bayes(K=30, noise=(0.36, 0.45), prior=(0.55, 0.7))
    assert len(an.fixed_points(model.subs(noise=0.36, prior=0.55))) == 1
    claim, assumption = (parse_claim(text, []) for text in ("count == 7", "count == 3"))
    known = Premises(model, assumption, model.free).known
    search = BoxSearch(model, claim, assumption, model.free, known)
    assert not search.doubtful(lambda point: None) and not search.has_point


def test_a_share_that_may_leave_the_unit_interval_is_not_bounded():
    with pytest.raises(Unsettled, match="outside"):
        doubtful(an.TLA(K=20, b=0.5), "f(3*a) < 2", "0.2 <= a <= 0.4")


@slow
def test_a_fold_in_a_rectangle_refutes_a_claim(monkeypatch):
    monkeypatch.setattr("analytic.proofs.claims.boxed._BUDGET", 3000)
    box = "0.6 <= prior <= 0.61 and 0.3 <= noise <= 0.32"
    point = an.verify(an.Bayes(K=20), "count != 2", assume=box, timeout=None).counterexample
    near = [
        {name: float(v) + gap * (v.rational is None) for name, v in point.items()}
        for gap in (-1e-6, 1e-6)
    ]
    assert {len(an.fixed_points(an.Bayes(K=20, **values))) for values in near} == {1, 3}


@slow
@pytest.mark.parametrize(
    "learner",
    [an.Bayes(K=5, prior=0.6, noise="t/5"), an.Cue(K=4, threshold=0.6, p="1 - t/5")],
    ids=str,
)
def test_the_counts_of_communities_are_among_those_that_are_possible(learner):
    model, draw = an.Population(learner, communities=2, turnover="1/2"), random.Random(2)
    names, exact = list(model.free), 0
    counting = Isolating(space_of(model))
    for _ in range(6):
        point = {"t": draw.randint(5, 60) / 100, "mixing": draw.randint(1, 40) / 100}
        centre, cells = np.array([[point[name] for name in names]]), counting.first
        points = an.fixed_points(model.subs(**point))
        census = len(points), sum(own.stability == "stable" for own in points)
        for level in range(1, 11):
            values = InBox(names, Intervals.around(centre, min(2.0**-level / 4, 0.01)))
            ((possible, cells),) = counting.examine(values, [counting.finer(cells, 2.0**-level)])
            assert census in possible or not possible
        exact += possible == [census]
    assert exact >= 4
