"""A map's named variable, and the ranges on which symbolic answers hold."""

import json
import math
import pickle
import random
from fractions import Fraction
from itertools import product

import pytest
import sympy
import z3

import analytic as an
import numeric as nm
from analytic.algebra.cells import samples
from analytic.algebra.cells_projection import evident_sign
from analytic.export.data import to_json
from analytic.models.polynomials import ring
from analytic.plot import data
from analytic.plot.data.ranges import read_axes

CONFORMITY = "p + D*p*(1 - p)*(2*p - 1)"
NAMED = an.Map(CONFORMITY, variables="p")
SELECTION = an.Map("r*x/(1 + (r - 1)*x)")
PURE = [[1, 0], [0, 1]]
inf = math.inf


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: an.Map(CONFORMITY), "variables=p"),
        (lambda: an.Map(CONFORMITY, D=1), "variables=p"),
        (lambda: an.Map("r*q*(1 - q)"), "variables=q"),
        (lambda: an.Map(CONFORMITY, variables="P"), "variables=p"),
        (lambda: an.Map("p*q", variables="p,q"), "only one"),
        (lambda: an.Map({"p": "q", "q": "p"}), "only one"),
        (lambda: an.Map({"p": "p"}, variables="q"), "formula for p"),
        (lambda: an.Map("p*x", variables="p"), "x cannot be a parameter"),
        (lambda: NAMED.subs(D="x"), "x cannot be a parameter"),
        (lambda: NAMED.subs(D="p"), "cannot depend on p"),
        (lambda: NAMED.subs(p="1/2"), "takes no setting"),
        (lambda: NAMED.subs(D=2), "at p = "),
        (lambda: an.Map("x", variables="2p"), "cannot name"),
        (lambda: an.Map("r*x", r="inf..0"), "not a range"),
        (lambda: an.TLA(a="0..inf"), "outside"),
        (lambda: an.verify(NAMED, "f(x) >= x"), "no 'x'"),
        (lambda: an.bifurcations(SELECTION, "r"), "range with two ends"),
        (lambda: an.bifurcations(an.TLA(a=0.2, b=0.3), "K=1..inf"), "no end"),
        (lambda: an.bifurcations(an.Map("2 + r*r*x"), "r"), "no model"),
    ],
)
def test_refusals(make, words):
    with pytest.raises(an.InputError, match=words):
        make()


def test_the_ways_to_name_the_share_agree():
    p = sympy.Symbol("p")
    same = [an.Map({"p": CONFORMITY}), an.Map(CONFORMITY, variables=[p])]
    assert all(model == NAMED for model in (*same, pickle.loads(pickle.dumps(NAMED))))
    assert NAMED != an.Map(CONFORMITY.replace("p", "x"))
    assert str(same[0]) == f"map f={CONFORMITY} variables=p"
    assert an.fixed_points(an.Map("a", variables="x", a="1/3"))[0].rational == Fraction(1, 3)
    assert nm.step(NAMED.subs(D=1), 0.25) == pytest.approx(0.25 - 0.25 * 0.75 * 0.5)


def test_answers_use_the_name():
    p, D = sympy.symbols("p D")
    for form in ("closed", "expanded", "bernstein"):
        found = an.formula(NAMED, form=form)
        assert sympy.expand(found.expression - sympy.sympify(CONFORMITY)) == 0
        assert repr(found).startswith("f(p) = ") and "x" not in an.latex(found)
    assert all(s.polynomial.free_symbols == {p} for s in an.fixed_points(NAMED))
    assert an.verify(NAMED, "f(p) >= p", assume="D >= 0 and p >= 1/2")
    assert set(an.verify(NAMED, "f(p) >= p").counterexample) == {"D", "p"}
    assert "p = 1/3 is fixed only" in repr(an.stability(NAMED, "1/3"))
    assert "at p" in repr(an.bifurcations(NAMED, "D"))
    assert "\np  " in repr(an.fixed_points(NAMED.subs(D=1)))
    assert an.plot.cobweb(NAMED.subs(D=1)).get_xlabel().endswith("${p}_t$")
    # The slope at 1/2 is 1 + D/2.
    condition = an.stability(NAMED, "1/2").condition
    assert [d for d in range(-8, 2) if condition.subs(D, d)] == [-3, -2, -1]


def test_a_symbol_of_a_map_is_any_real_number():
    r = sympy.Symbol("r")
    assert SELECTION.free == {"r": (-inf, inf)}
    stable = an.stability(SELECTION, 1)
    assert (stable.condition, [e.where for e in stable.excluded]) == (r > 1, ["r <= 0"])
    logistic = an.Map("r*x*(1 - x)")
    verdict = an.verify(logistic, "stable_count == 1", assume="1/2 < r < 4 and r != 1")
    assert verdict.counterexample["r"] >= 3
    assert an.verify(SELECTION, "r != 10**12").counterexample == {"r": 10**12}
    assert an.verify(an.Map("x/(1 - r)", r="-inf..1"), "r > -10**9").verdict == "refuted"


@pytest.mark.parametrize(
    ("model", "ends"),
    [
        (an.Batch(a=1, b="t/3"), (0, 3)),
        (an.Batch(a="t + 1", b="-2*t"), (Fraction(-1, 2), 0)),
        (an.Batch(a=1, b="t*t"), (-inf, inf)),
        (an.Model(PURE, an.TallyLearner([1, 0], an.Step("t"))), (-inf, inf)),
        (an.Model(PURE, an.TallyLearner([1, -1], an.Logistic("t", 2))), (0, inf)),
        (an.Map(an.Parameter("t", domain="-inf..1") * sympy.Symbol("x")), (-inf, 1)),
        (an.Map("t*x", t=(0, inf)), (0, inf)),
    ],
    ids=str,
)
def test_no_symbol_is_confined_further_than_the_model_needs(model, ends):
    assert model.free["t"] == ends


def test_a_bare_cut_may_pass_one():
    model = an.Model(PURE, an.TallyLearner([1, 0], an.Step("t")), K=3)
    # f'(0) is 3 where one utterance of three is enough, and 0 where two are needed.
    assert an.verify(model, "stable(0) iff t > 1")
    assert an.verify(model, "not stable(0)").counterexample["t"] > 1


@pytest.mark.parametrize(
    ("model", "assume"),
    [
        (an.Map("r*x*(1 - x)", r="0..1"), "1/2 < r < 4"),
        (an.Map("r*x", r="0..inf"), "r > -1"),
        (an.TLA(K=1), "2*a <= 3 or b > 1/2"),
        (an.TLA(K=1), "abs(a) < 2"),
        (an.TLA(K=1), "a*a < 4"),
        (an.TLA(K=3), "a < K"),
        (NAMED, "p < 2"),
    ],
    ids=str,
)
def test_an_assumption_past_a_declared_range_is_refused(model, assume):
    with pytest.raises(an.InputError, match="names the bound"):
        an.verify(model, "count >= 1", assume=assume)


@pytest.mark.parametrize("assume", ["0 <= a <= 1", "a*a < 1/4", "a + b < 3/2", "K > 0"])
def test_an_assumption_within_the_ranges_is_taken(assume):
    assert an.verify(an.TLA(K=1), "count >= 1", assume=assume)


@pytest.mark.parametrize(
    "ask",
    [
        an.formula,
        an.fixed_points,
        lambda model: an.stability(model, 0),
        lambda model: an.verify(model, "count >= 1"),
        lambda model: an.population_chain(model, 2),
        an.transmission_chain,
        lambda model: an.learner_chain(model, at="1/2"),
    ],
)
def test_every_symbolic_answer_states_its_ranges(ask):
    answer = ask(an.TLA(a="1/4..1/2", b="1/(1 + s)", s="0..inf", K=1))
    assert "1/4 <= a <= 1/2; s >= 0" in repr(answer)
    assert r"$s \ge 0$" in an.latex(answer)
    assert json.loads(to_json(answer))["domain"] == {
        "a": {"low": "1/4", "high": "1/2"},
        "s": {"low": "0", "high": "inf"},
    }


def test_a_varied_symbol_runs_where_the_formula_is_a_map():
    logistic = an.Map("r*x*(1 - x)")
    for varied in ("r", "r=-1..inf"):
        found = an.bifurcations(logistic, varied)
        assert [event.rational for event in found] == [1, 3]
        assert found.fields()["domain"] == {"r": {"low": "0", "high": "4"}}
    assert [event.rational for event in data.bifurcations(logistic, "r=2..inf").thresholds] == [3]
    # It is a map for s*s <= 8, and the range must hold all of that.
    ends = an.bifurcations(an.Map("s*s*x*(1 - x)/2"), "s").range
    assert ends.low.rational == -ends.high.rational and 8 < ends.high.rational**2 < 8.0001
    chart = an.regimes(an.Map("a*x/3 - b*(1 - x)"), "a", "b")
    assert chart.model.free == {"a": (0, 3), "b": (-1, 0)}
    across, _ = read_axes(an.Map("(a + b)*x"), "a", "b=0..1")
    assert (across.low, across.high) == (-1, 1)


@pytest.mark.parametrize(
    ("cut", "K", "ends"),
    [("t", 3, (0, 3)), ("K*t", 3, (0, 1)), ("2 - t", 3, (-1, 2)), ("K*t/(5 - 7*t)", inf, (0, 1))],
)
def test_a_varied_cut_runs_past_every_total(cut, K, ends):
    model = an.Model([[0.9, 0.1], [0.1, 0.9]], an.TallyLearner([1, 0], an.Step(cut)), K=K)
    assert an.bifurcations(model, "t").model.free == {"t": ends}


def test_a_cut_that_never_leaves_the_totals_needs_a_range():
    model = an.Model(PURE, an.TallyLearner([1, 0], an.Step("K*t/(1 + 2*t)")), K=3)
    with pytest.raises(an.InputError, match="range with two ends"):
        an.bifurcations(model, "t")


def test_the_table_of_one_K_does_not_confine_a_symbol_at_another():
    model = an.Model(PURE, an.TallyLearner([1, 0], an.Table(lambda total: f"t*{total}")), K=4)
    assert an.verify(model, "t <= 1/4", K="1..4").verdict == "refuted"


@pytest.mark.parametrize("seed", range(24))
def test_cells_without_ends_show_the_signs_that_z3_finds(seed):
    draw, count = random.Random(seed), 2 + seed % 2
    spans = [(-inf, inf), (-inf, inf), (-inf, Fraction(1)), (Fraction(-2), inf)]
    box = {k: draw.choice(spans) for k in range(count)}
    own, theirs = ring("abc"[:count]).gens(), z3.Reals(list("abc"[:count]))
    pairs = []
    for _ in range(2):
        terms = [(draw.randint(-3, 3), draw.choices(range(count), k=n)) for n in (0, 1, 2, 2)]
        pairs.append(
            [
                sum((c * math.prod(v[k] for k in ks) for c, ks in terms), 0 * v[0])
                for v in (own, theirs)
            ]
        )
    polynomials = [polynomial for polynomial, _ in pairs]
    seen = {tuple(map(point.sign, polynomials)) for point in samples(polynomials, box)}
    inside = [v > int(box[k][0]) for k, v in enumerate(theirs) if box[k][0] != -inf]
    inside += [v < int(box[k][1]) for k, v in enumerate(theirs) if box[k][1] != inf]
    for signs in product((-1, 0, 1), repeat=2):
        solver = z3.SolverFor("QF_NRA")
        solver.add(
            *inside, *(p * s > 0 if s else p == 0 for (_, p), s in zip(pairs, signs, strict=True))
        )
        assert (solver.check() == z3.sat) == (signs in seen), signs
    assert evident_sign(polynomials[0], box) in (
        None,
        *{s for s, _ in seen if len({t for t, _ in seen}) == 1},
    )
