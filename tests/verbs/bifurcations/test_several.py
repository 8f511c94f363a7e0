"""Bifurcations in several variables and of cycles, against published values, values worked out by
hand, certified fixed points on each side, and floats on a dense grid."""

import json
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.errors import InputError, NotApplicable

BAYES = an.Bayes(prior="3/5", noise="1/20", K=5)
HEARD = "((1-s)*p+s*q)"
KAUHANEN = {
    "p": f"{HEARD}/4/(1/5+{HEARD}/20)",
    "q": f"{HEARD}/4/(2+1/5+{HEARD}/20)",
}


def listed(found):
    return [(b.value.decimal(30), b.kind) for b in found]


def counts(portrait):
    return len(portrait), sum(item.stability == "stable" for item in portrait)


@pytest.mark.parametrize(
    ("learner", "values"),
    [
        (
            BAYES,
            [
                "0.126384709889071168156942023476",
                "0.192566656853772745866737093927",
                "0.807433343146227254133262906073",
            ],
        ),
        (
            an.Cue(p="9/10", threshold="3/5", K=10),
            [
                "0.0962165990314341420968086871137",
                "0.266121671406152095377660620197",
                "0.733878328593847904622339379803",
            ],
        ),
    ],
)
def test_the_contact_at_which_two_dialects_merge(learner, values):
    found = an.bifurcations(an.Population(learner, communities=2), "mixing")
    assert found.complete and found.exit_status == 0
    assert listed(found) == list(zip(values, ["fold", "pitchfork", "flip"], strict=True))
    assert [b.copies for b in found] == [2, 1, 1]
    assert [counts(phase.portrait) for phase in found.phases] == [(9, 4), (5, 2), (3, 2), (3, 2)]


def test_kauhanens_critical_share():
    found = an.bifurcations(an.Map(KAUHANEN), "s=0..1")
    assert [(b.rational, b.kind) for b in found] == [(Fraction(11, 50), "transcritical")]
    assert found.complete and found[0].state.rational == (0, 1, 0, 1)


@pytest.mark.slow
def test_smiths_symmetric_and_regular_states():
    found = an.bifurcations(an.Regularity(concentration=1, K=6), "noise=1/50..1/5")
    assert listed(found) == [
        ("0.0925652073480354948302641066427", "symmetry-breaking"),
        ("0.102035231472614681233446817185", "fold"),
    ]
    assert not found.complete
    assert all(phase.interval.low is phase.interval.high for phase in found.phases)


@pytest.mark.slow
def test_nowaks_coherence_threshold():
    found = an.bifurcations(an.Nowak(n=10, a="1/2"), "q")
    assert listed(found)[0] == ("0.835864712030895112690480565984", "fold")
    assert found[0].polynomial == tuple(
        sympy.minimal_polynomial((27 * sympy.sqrt(5) - 47) / 16, polys=True).all_coeffs()[::-1]
    )
    assert (found[-1].rational, found[-1].kind) == (Fraction(37, 40), "symmetry-breaking")
    assert not found.complete


def test_a_ring_of_four_is_followed_and_claims_no_stretch():
    # F = 3x² - 2x³ has the slope 3/2 at 1/2, and the ring multiplies it by 1 - m and 1 - 2m.
    ring = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=4, network="ring")
    found = an.bifurcations(ring, "mixing=3/10..1")
    own = [(b.rational, b.kind) for b in found]
    assert own == [(Fraction(1, 3), "symmetry-breaking"), (Fraction(5, 6), "flip")]
    assert not found.complete and found.exit_status == 3
    assert all(phase.interval.low is phase.interval.high for phase in found.phases)


def test_a_neimark_sacker_point_is_told_from_a_neutral_saddle():
    # At the inner fixed point the eigenvalues solve λ² = 2 - r.
    found = an.bifurcations(an.Map({"p": "r*q*(1 - q)", "q": "p"}), "r=3/2..4")
    assert found.complete
    assert [(b.rational, b.kind) for b in found] == [(3, "neimark-sacker")]
    # At the corner they are r and 1/2, with the product 1 at r = 2.
    saddle = an.bifurcations(an.Map({"p": "r*p*(1 - p)", "q": "q/2"}), "r=3/2..5/2")
    assert saddle.complete and not saddle.points


def test_turnover_delays_a_flip_and_a_spiral():
    # Turnover u takes an eigenvalue λ to 1 - u + u·λ. Here λ is -2, then -√(7/2) and ±i·√(3/2).
    steep = an.Map({"p": "p + u*(4*p*(1 - p) - p)", "q": "q + u*(p - q)"})
    found = an.bifurcations(steep, "u=0..1")
    assert found.complete and [(b.rational, b.kind) for b in found] == [(Fraction(2, 3), "flip")]
    spiral = an.Map({"p": "p + u*(7/2*q*(1 - q) - p)", "q": "q + u*(p - q)"})
    found = an.bifurcations(spiral, "u=0..9/10")
    assert found.complete
    assert [(b.rational, b.kind) for b in found] == [
        (None, "flip"),
        (Fraction(4, 5), "neimark-sacker"),
    ]
    assert float(found[0]) == pytest.approx(2 / (1 + 3.5**0.5))


def test_two_folds_a_millionth_apart_are_both_found():
    # The fixed points have (p - 1/2)² = (r - 1/2)(1/2 + 10^-6 - r), a tiny closed curve.
    drift = "((r - 1/2)*(1/2 + 1/1000000 - r) - (p - 1/2)^2)"
    found = an.bifurcations(an.Map({"p": f"p + p*(1 - p)*{drift}", "q": "(p + q)/3"}), "r=0..1")
    folds = [b.rational for b in found if b.kind == "fold"]
    assert found.complete and folds == [Fraction(1, 2), Fraction(500001, 1000000)]


def test_a_point_that_touches_the_border_at_one_value_is_not_passed_over():
    touching = an.Map({"p": "(2*p + (r - 1/2)^2)/(1 + p + (r - 1/2)^2)", "q": "p/2"})
    sizes = [len(an.fixed_points(touching.subs(r=r))) for r in ("1/3", "1/2")]
    found = an.bifurcations(touching, "r=0..1")
    assert sizes == [1, 2] and not found.complete
    assert not any(Fraction(1, 2) in phase.interval for phase in found.phases)


def test_cycles_of_the_logistic_map():
    logistic = an.Map("r*x*(1 - x)")
    found = an.bifurcations(logistic, "r=0..4", period=2)
    assert found.complete and [b.kind for b in found] == ["flip", "flip"]
    assert [b.polynomial for b in found] == [(-3, 1), (-5, -2, 1)]
    assert [counts(phase.portrait) for phase in found.phases] == [(0, 0), (1, 1), (1, 0)]
    found = an.bifurcations(logistic, "r=0..4", period=3)
    assert found.complete and (found[0].kind, found[0].polynomial) == ("fold", (-7, -2, 1))


def test_cycles_of_two_communities_mirror_their_fixed_points():
    # Exchanging the communities after each step turns mixing into 1 - mixing.
    pair = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2)
    found = an.bifurcations(pair, "mixing=1/2..17/20", period=2)
    assert found.complete
    assert [(b.rational, b.kind) for b in found] == [(Fraction(5, 6), "flip")]
    assert [len(phase.portrait) for phase in found.phases] == [0, 1]


def test_the_result_pickles_refines_and_prints():
    found = an.bifurcations(an.Population(BAYES, communities=2), "mixing=1/10..3/20", digits=50)
    (fold,) = pickle.loads(pickle.dumps(found))
    assert fold.value.decimal().startswith("0.12638470988907116815694202347")
    assert len(fold.value.decimal()) == 52
    (own,) = json.loads(json.dumps(found.fields()))["bifurcations"]
    assert len(own["state"]["communities"]) == 2 and own["rational"] is None
    assert "certified and complete" in str(found) and len(found.records()) == 1


def test_what_the_search_cannot_describe_is_refused():
    unlike = {
        "a": an.Cue(p="0.9", threshold="0.5", K="inf"),
        "b": an.Cue(p=1, threshold="0.5", K=3),
    }
    with pytest.raises(NotApplicable, match="jumps"):
        an.bifurcations(an.Population(unlike), "mixing")
    with pytest.raises(NotApplicable, match="polynomials"):
        an.bifurcations(an.Map("exp(-r*x)"), "r=1..2", period=2)
    with pytest.raises(InputError):
        an.bifurcations(an.Map({"p": "r*q", "q": "p"}), "r=0..2")
    with pytest.raises(NotApplicable, match="jumps"):
        an.bifurcations(an.Cue(p="0.9", K="inf"), "threshold", period=2)


def drawn(seed):
    """Formulas with Bernstein coefficients in [0, 1] that are linear in r, so that they keep the
    square. Some have a symmetry, or keep a side of the square."""
    draw = random.Random(seed)

    def formula(p, q, chances):
        return " + ".join(
            f"({a}*(1 - r) + {b}*r)/10*{(1, 3, 3, 1)[i]}*{p}**{i}*(1 - {p})**{3 - i}"
            f"*({j} + {1 - 2 * j}*{q})"
            for (i, j), (a, b) in chances.items()
        )

    def chances():
        own = {
            (i, j): [draw.choice((0, 1, 3, 7, 9, 10)) for _ in "ab"]
            for i in range(4)
            for j in (0, 1)
        }
        return own | ({(0, 0): (0, 0), (0, 1): (0, 0)} if seed % 3 == 2 else {})

    first = chances()
    second = first if seed % 3 == 1 else chances()
    return {"p": formula("p", "q", first), "q": formula("q", "p", second)}


def float_counts(formulas, values):
    """The numbers of fixed points and of stable ones, by Newton's method from a grid of starts."""
    p, q, r = sympy.symbols("p q r")
    f = sympy.Matrix([sympy.expand(sympy.sympify(own)) for own in formulas.values()])
    both = sympy.lambdify((p, q, r), [*f, *f.jacobian([p, q])])
    t, x, y = np.meshgrid(values, *[np.linspace(0, 1, 11)] * 2, indexing="ij")
    with np.errstate(all="ignore"):
        for _ in range(30):
            u, v, a, b, c, d = np.broadcast_arrays(*both(x, y, t))
            size = (a - 1) * (d - 1) - b * c
            moves = (
                ((d - 1) * (u - x) - b * (v - y)) / size,
                ((a - 1) * (v - y) - c * (u - x)) / size,
            )
            x, y = x - moves[0], y - moves[1]
        is_fixed = (np.hypot(*moves) < 1e-11) & (
            np.maximum(abs(x - 0.5), abs(y - 0.5)) < 0.5 + 1e-12
        )
        is_stable = (abs(a * d - b * c) < 1) & (abs(a + d) < 1 + a * d - b * c)
    keys = (x + np.pi * y).round(7)
    return [
        (len(set(own[kept])), len(set(own[kept & stable])))
        for own, kept, stable in zip(keys, is_fixed, is_stable, strict=True)
    ]


def check_against_others(seed):
    formulas = drawn(seed)
    model = an.Map(formulas)
    found = an.bifurcations(model, "r=0..1")
    assert sum(float(d.high) - float(d.low) for d in found.unresolved) < 0.02
    for phase in found.phases:
        low, high = (Fraction(float(end)) for end in (phase.interval.low, phase.interval.high))
        grid = np.linspace(float(low), float(high), 42)[1:-1]
        assert high - low < 1e-3 or set(float_counts(formulas, grid)) == {counts(phase.portrait)}
        for near in (low + (high - low) / 500, high - (high - low) / 500):
            side = an.fixed_points(model.subs(r=near.limit_denominator(10**12)))
            assert not side.complete or counts(side) == counts(phase.portrait)
    return found


@pytest.mark.parametrize("seed", [1, 2])
def test_each_phase_has_one_portrait_throughout(seed):
    check_against_others(seed)


@pytest.mark.slow
def test_more_random_maps():
    kinds = {b.kind for seed in (3, 5, 11) for b in check_against_others(seed)}
    assert {"fold", "transcritical", "flip"} <= kinds
