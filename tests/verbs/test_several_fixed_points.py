"""Complete lists of fixed points and cycles, for populations and maps in several variables."""

import itertools
import pickle
import random
from fractions import Fraction
from math import comb

import numpy as np
import pytest
import sympy
from flint import arb_mat

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.proofs.fixed_points import search as searching
from analytic.systems.batches.choosing import bounds_of
from analytic.systems.batches.communities import CommunityBounds
from analytic.systems.batches.maps import BallBounds, FormulaBounds, RepeatedBounds
from analytic.systems.batches.polynomial import PolynomialBounds, PolynomialCommunityBounds
from analytic.systems.batches.table import TableBounds
from analytic.systems.choosing import system_of
from analytic.systems.rings import times
from analytic.systems.system import System
from analytic.verbs import several_fixed_points


def bayes(K, prior="3/5"):
    return an.Bayes(prior=prior, noise="1/20", K=K)


def cue(K):
    return an.Cue(p="9/10", threshold="3/5", K=K)


def communities(learner, count, network="ring", mixing="1/20", **settings):
    return an.Population(learner, communities=count, network=network, mixing=mixing, **settings)


def typed(*formulas, **settings):
    return an.Map(dict(zip("pqrs", formulas, strict=False)), **settings)


def firsts(points):
    return [[float(share) for share in point.shares[::2]] for point in points]


def rationals(points):
    return [point.rational[::2] for point in points]


@pytest.mark.parametrize(
    ("model", "count", "stable"),
    [
        (communities(bayes(20), 2), 9, 4),
        (communities(bayes(1000), 2), 9, 4),
        (communities(bayes(5), 3), 27, 8),
        (communities(bayes(5), 4), 81, 16),
        (communities(bayes(5), 6), 729, 64),
        (communities(bayes(5), 3, "line", "3/25"), 27, 8),
        (communities(bayes(8), 4, "complete", "1/5"), 65, 8),
        (communities(cue(10), 2), 9, 4),
        (communities(cue(50), 4, "line", "1/4"), 45, 7),
    ],
    ids=str,
)
def test_reference_counts(model, count, stable):
    found = an.fixed_points(model)
    assert (found.complete, found.unresolved, found.exit_status) == (True, (), 0)
    verdicts = sorted(point.stability for point in found)
    assert verdicts == ["stable"] * stable + ["unstable"] * (count - stable)


def test_reference_digits_and_families():
    found = pickle.loads(pickle.dumps(an.fixed_points(communities(bayes(20), 2))))
    assert [[share.decimal() for share in point.shares[::2]] for point in found[:4]] == [
        ["7.82240390240841284848189231237e-9"] * 2,
        ["3.01034694123698206380892956676e-7", "0.530465016574815000690403991947"],
        ["3.01689344671335134919268423791e-6", "0.999997882388370253580331987714"],
        ["0.451624807060783849235359391772", "0.999999771153232502938643103815"],
    ]
    assert sorted(map(len, found.families)) == [1, 1, 1, 2, 2, 2]
    assert found[3].shares[0].decimal(300).startswith("0.4516248070607838492353593917")
    # With a fair prior, exchanging the grammars is a symmetry too.
    fair = an.fixed_points(communities(bayes(5, "1/2"), 2))
    assert sorted(map(len, fair.families)) == [1, 2, 2, 4]


@pytest.mark.parametrize(
    "learner", [bayes(7), cue(300), an.Cue(p=1, threshold="2/3", K=3)], ids=str
)
def test_no_mixing_gives_the_product_of_the_single_lists(learner):
    found = an.fixed_points(communities(learner, 3, mixing=0))
    expected = list(itertools.product(an.fixed_points(learner), repeat=3))
    assert found.complete
    for point, singles in zip(found, expected, strict=True):
        for share, single in zip(point.shares[::2], singles, strict=True):
            assert (share.decimal(25), share == 0) == (single.value.decimal(25), single.value == 0)
        assert (point.stability == "stable") == all(s.stability == "stable" for s in singles)


def exact_points(f, g):
    """The fixed points in the square, by SymPy's resultants, or None if they are not finite."""
    p, q = sympy.symbols("p q")
    first, second = (sympy.numer(sympy.together(h)).expand() for h in (f - p, g - q))
    sides = [sympy.Poly(sympy.resultant(first, second, a), b) for a, b in ((q, p), (p, q))]
    roots = [[r.evalf(50) for r in side.sqf_part().real_roots() if 0 <= r <= 1] for side in sides]
    return [
        [float(a), float(b)]
        for a, b in itertools.product(*roots)
        if all(abs(h.subs({p: a, q: b})) < 1e-30 for h in (first, second))
    ]


def bernstein(weights, x):
    degree = len(weights) - 1
    return sum(w * comb(degree, k) * x**k * (1 - x) ** (degree - k) for k, w in enumerate(weights))


def drawn_map(seed):
    rng, (p, q) = random.Random(seed), sympy.symbols("p q")

    def formula(own, other):
        levels = [(0, 0, 1, 2), (0, 1, 9), (8, 16, 17), (15, 16, 17, 17)]
        rows = [[sympy.Rational(rng.choice(some), 17) for _ in range(2)] for some in levels]
        return bernstein([bernstein(row, other) for row in rows], own)

    return formula(p, q), formula(q, p)


def assert_lists(model, expected):
    found = an.fixed_points(model)
    assert found.complete and len(found) == len(expected)
    assert np.allclose(firsts(found), expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize("seed", range(6))
def test_typed_maps_against_resultants(seed):
    f, g = drawn_map(seed)
    assert_lists(typed(str(f), str(g)), exact_points(f, g))


def drawn_population(seed):
    """Two learners, one of which may not be monotone, with unequal contact and fitness."""
    rng, (p, q, x) = random.Random(seed), sympy.symbols("p q x")
    rules = [[0, 0, 1, 1], [sympy.Rational(rng.randint(0, 9), 9) for _ in range(4)]]
    a, b, w = (sympy.Rational(rng.randint(1, 9), n) for n in (60, 50, 7))
    contact, (s, t) = [[1 - a, a], [b, 1 - b]], (z * w / (z * w + 1 - z) for z in (p, q))
    formulas = [bernstein(r, c * s + d * t) for r, (c, d) in zip(rules, contact, strict=True)]
    model = an.Population(
        {name: an.Map(str(bernstein(rule, x))) for name, rule in zip("ab", rules, strict=True)},
        contact=[list(map(str, row)) for row in contact],
        fitness=[str(w), 1],
        turnover="1/3",
    )
    return model, formulas


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_populations_against_resultants(seed):
    model, formulas = drawn_population(seed)
    assert_lists(model, exact_points(*formulas))


def test_points_on_faces_and_zeros_just_outside():
    half, tiny = Fraction(1, 2), Fraction(1, 10**20)
    assert rationals(an.fixed_points(typed("p*(2 - p)", "q*(p + q)/2"))) == [(0, 0), (1, 0), (1, 1)]
    # The face p = 0 is not invariant here, and holds the point all the same.
    assert rationals(an.fixed_points(typed("p/2 + (q - 1/2)**2", "1/4 + q/2"))) == [(0, half)]
    (point,) = an.fixed_points(typed("p*q/3", "1/2 - q**2/2"))
    assert point.shares[0].rational == 0
    assert point.shares[2].decimal(15) == "0.414213562373095"
    # A second zero is at p = -1/1000, which the first boxes reach.
    near = an.fixed_points(typed("p - p*(p + 1/1000)/2", "q/2"))
    assert near.complete and rationals(near) == [(0, 0)]
    # The zero near p = -1e-20 is too close to the domain for floats to tell.
    outside = an.fixed_points(typed(f"p + (p + {tiny})*(1 - p)/2", "q/2"))
    assert outside.complete and rationals(outside) == [(1, 0)]
    (inside,) = an.fixed_points(typed(f"p/2 + {tiny}", "q/2"))
    assert inside.shares[0].decimal(5) == "2.0000e-20"


def test_a_corner_that_learners_leave_by_a_hair_is_no_fixed_point():
    """A first guess survives K utterances with a chance near 1e-50, so neither end is fixed."""
    learner = an.TLA(a="47/100", b="46/100", K=200)
    found, (single,) = an.fixed_points(communities(learner, 3)), an.fixed_points(learner)
    assert found.complete and len(found) == 1
    assert [share.decimal() for share in found[0].shares[:2]] == [
        single.value.decimal(),
        single.complement.decimal(),
    ]


@pytest.mark.slow
def test_a_complete_list_of_communities_of_three_grammars():
    learner = an.Nowak(n=3, a="1/2", q="19/20")
    singles, found = an.fixed_points(learner), an.fixed_points(communities(learner, 2, mixing=0))
    assert found.complete and len(found) == len(singles) ** 2 == 49


def test_one_community_has_its_learners_points():
    learner = an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20", K=6)
    own, found = an.fixed_points(learner), an.fixed_points(an.Population(learner, turnover="1/4"))
    assert found.complete and len(found) == 5
    for point, single in zip(found, own, strict=True):
        assert point.shares[0].decimal() == single.shares[0].decimal()
        # The greatest eigenvalue is positive here, and three quarters of the speakers remain.
        assert float(point.spectral_radius) == pytest.approx(
            0.75 + float(single.spectral_radius) / 4
        )


@pytest.mark.slow
def test_a_rational_map_in_four_variables():
    """At so high a fidelity, every set of grammars can hold the majority in equal shares."""
    found = an.fixed_points(an.Nowak(n=5, a="1/2", q="19/20"))
    assert found.complete and sorted(map(len, found.families)) == [1, 5, 5, 10, 10]


def test_the_simplex_and_functions():
    squares = typed(*(f"{v}**2/(p**2 + q**2 + r**2 + s**2)" for v in "pqrs"), simplex=True)
    found = an.fixed_points(squares)
    faces = [face for face in itertools.product((0, 1), repeat=4) if any(face)]
    assert found.complete and sorted(map(len, found.families)) == [1, 4, 4, 6]
    assert {p.rational for p in found} == {tuple(Fraction(s, sum(f)) for s in f) for f in faces}
    found = an.fixed_points(typed("p**1.5/(p**1.5 + (1 - p)**1.5)", "exp(-q)"))
    omega = 0.5671432904097838
    assert found.complete and np.allclose(firsts(found), [[0, omega], [0.5, omega], [1, omega]])
    assert [point.stability for point in found] == ["stable", "unstable", "stable"]


def is_in_doubt(found, *shares):
    state = [Fraction(part) for share in shares for part in (share, 1 - share)]
    return any(all(map(lambda side, x: x in side, region, state)) for region in found.unresolved)


def test_curves_and_degenerate_points_are_never_dropped(monkeypatch):
    monkeypatch.setattr(several_fixed_points, "_EFFORT", 2e5)
    line = an.fixed_points(typed("(p + q)/2", "(p + q)/2"))
    assert not line.complete and line.exit_status == 3 and "There may be others" in str(line)
    assert all(is_in_doubt(line, k / 7, k / 7) for k in range(8))
    flat = an.fixed_points(typed("p - (p - 1/2)**3", "q/2"))
    assert [(p.rational[::2], p.stability) for p in flat] == [((0.5, 0), "marginal")]
    assert is_in_doubt(flat, 0.5, 0) and not is_in_doubt(flat, 0.51, 0) and flat.exit_status == 3
    touching = an.fixed_points(typed("p - p*(p**2 - 1/2)**2", "q/2"))
    assert rationals(touching) == [(0, 0)] and is_in_doubt(touching, 0.5**0.5, 0)
    assert touching.fields()["unresolved"]
    assert an.fixed_points(typed("p", "q")).continuum


def test_a_hopeless_search_gives_certified_points_and_says_so(monkeypatch):
    monkeypatch.setattr(several_fixed_points, "_EFFORT", 2e4)
    found = an.fixed_points(communities(bayes(5), 12))
    assert not found.complete and found.exit_status == 3 and len(found) > 20
    assert found[0].shares[0].decimal() == "0.00309114280160548973098182274315"
    with pytest.raises(an.LimitError, match="10,000 variables"):
        an.fixed_points(communities(bayes(5), 10_000))


def test_cycles():
    (cycle,) = found = an.cycles(typed("7/2*p*(1 - p)", "(p + q)/3"), 2)
    assert found.complete and cycle.spectral_radius == Fraction(5, 4)
    assert [list(map(str, point.rational[::2])) for point in cycle.points] == [
        ["3/7", "3/8"],
        ["6/7", "15/56"],
    ]
    # Each copy has 2 fixed points and 4 points of period 1 or 2, and 8 of period 1, 2 or 4.
    pair = communities(an.Map("7/2*x*(1 - x)"), 2, mixing=0)
    for period, count, stable in ((1, 4, 0), (2, (16 - 4) // 2, 0), (4, (64 - 16) // 4, 4)):
        found = an.cycles(pair, period)
        assert found.complete and len(found) == count
        assert sum(cycle.stability == "stable" for cycle in found) == stable
    # Turnover keeps the fixed points, and here it damps the cycle away.
    assert len(an.cycles(communities(an.Map("7/2*x*(1 - x)"), 2, turnover="1/2"), 2)) == 0


BOUNDED = [
    communities(bayes(40), 3, "line", fitness=[[1, 2], [3, 1]], turnover="1/2"),
    communities(cue(400), 2),
    communities(bayes(4), 2),
    communities(bayes(4), 2, turnover="1/2"),
    an.Population({"a": bayes(3), "b": bayes(6)}, contact=[["1/3", "2/3"], ["1/7", "6/7"]]),
    communities(an.Map("x*(4*x - 3)**2"), 2),
    drawn_population(0)[0],
    communities(an.Nowak(n=3, a="1/2", q="9/10"), 2, fitness=[1, 2, 3]),
    typed("tanh(p + q)/2", "sqrt(p*q)"),
    communities(an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20", K=4), 2),
]


class Twice(System):
    """Two generations of a system, by the chain rule."""

    simplices = ()

    def __init__(self, once):
        self.once, self.simplices = once, once.simplices

    def image(self, heard):
        return self.once.step(self.once.step(heard))

    def partials(self, heard):
        once = self.once
        first, second = (
            once.signal * arb_mat(once.partials(times(x, once.signal)))
            for x in (heard, once.step(heard))
        )
        return (first * second).tolist()


def assert_bounds_hold(system, bounds=None):
    """The system's own balls at a point meet the bounds on every box around it."""
    bounds, rng = bounds or bounds_of(system), np.random.default_rng(0)
    points = rng.dirichlet(np.ones(system.simplices[0]), (30, len(system.simplices)))
    points = Intervals.of(points[..., :-1].reshape(30, -1))
    truth = BallBounds(system)
    for size in (0.2, 1e-2, 1e-5):
        boxes = points + Intervals(*(size * rng.random((2, *points.low.shape)) * [[[-1]], [[1]]]))
        with np.errstate(all="ignore"):
            bounds.sharpen(boxes, boxes.width.max(-1))
            pairs = [
                (f(boxes), g(points))
                for f, g in ((bounds.image, truth.image), (bounds.jacobian, truth.jacobian))
            ]
        assert not any(own.meet(true).is_empty().any() for own, true in pairs)
    assert all(np.median(own.width) < 1e-2 for own, _ in pairs)


@pytest.mark.parametrize("model", BOUNDED, ids=str)
def test_bounds_hold_the_map(model):
    assert_bounds_hold(once := system_of(model))
    assert_bounds_hold(Twice(once), RepeatedBounds(bounds_of(once), 2))


def plant(monkeypatch, owner, name, change):
    sound = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: change(sound(*arguments)))


@pytest.mark.parametrize(
    "owner",
    [TableBounds, PolynomialBounds, FormulaBounds, CommunityBounds, PolynomialCommunityBounds],
)
@pytest.mark.parametrize("name", ["image", "jacobian"])
def test_bounds_that_are_too_narrow_are_caught(monkeypatch, owner, name):
    plant(monkeypatch, owner, name, lambda own: Intervals.around(own.middle, own.width / 20))
    with pytest.raises(AssertionError):
        for model in BOUNDED:
            assert_bounds_hold(system_of(model))


def test_a_polynomial_is_bounded_by_its_turning_points():
    """x·(4x - 3)² is 1 at 1/4 and 0 at 3/4, and its slope is least at 1/2, where it is -3."""
    bounds = bounds_of(system_of(an.Map("x*(4*x - 3)**2")))
    assert isinstance(bounds, PolynomialBounds)
    box = Intervals(np.array([[0.125]]), np.array([[0.875]]))
    for found, low, high in ((bounds.image(box), 0, 1), (bounds.jacobian(box), -3, 3.75)):
        assert low - 1e-12 < found.low.item() <= low and high <= found.high.item() < high + 1e-12


def test_a_false_symmetry_is_caught(monkeypatch):
    """Two learners so nearly alike that each point's mirror image lies in another point's box."""
    model = an.Population({"a": bayes(5), "b": bayes(5, "0.6000001")}, mixing="1/20")
    assert len(an.fixed_points(model).families) == 9
    plant(monkeypatch, CommunityBounds, "symmetries", lambda _: [np.array([2, 3, 0, 1])])
    assert len(an.fixed_points(model).families) < 9


def test_a_lost_half_of_a_box_is_caught(monkeypatch):
    plant(
        monkeypatch,
        searching,
        "_halved",
        lambda own: (
            type(own)(own.boxes[::-1][1:], own.gains[::-1][1:]) if len(own.boxes) > 2 else own
        ),
    )
    with pytest.raises(AssertionError):
        test_reference_counts(communities(bayes(5), 3), 27, 8)
