"""Complete lists for many grammars, against enumeration, an exact solver and planted faults."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly

import analytic as an
import numeric as nm
from analytic.algebra import taylor_forms
from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals
from analytic.guides import effort
from analytic.models.count_vectors import count_vectors
from analytic.proofs.fixed_points import families
from analytic.systems.batches import choosing
from analytic.systems.simplex import bounds
from analytic.systems.simplex.building import map_of
from analytic.verbs import simplex_fixed_points
from tests.many_grammar_cases import CASES, PURE, counted, enumerated, noisy, plurality, smith

slow = pytest.mark.slow


def shares_of(points):
    return np.array([list(map(float, point.shares)) for point in points])


@pytest.mark.parametrize(
    ("meanings", "classes", "K", "count", "stable"),
    [
        (2, 2, 6, 5, 2),
        (3, 2, 10, 15, 2),
        (3, 3, 5, 7, 4),
        (3, 3, 6, 7, 3),
        pytest.param(3, 3, 8, 73, 3, marks=slow),
    ],
)
def test_the_counts_of_an_independent_search(meanings, classes, K, count, stable):
    points = an.fixed_points(smith(meanings, classes, K=K), digits=8)
    assert points.complete and len(points) == count
    assert sum(point.stability == "stable" for point in points) == stable


def solved(model, only_degenerate=False):
    """The fixed points of three grammars, from exact resultants of the enumerated map."""
    _, x, y = sympy.ring("x y", sympy.QQ)
    after, ring = enumerated(model, [x, y, 1 - x - y]), fmpq_mpoly_ctx.get(("x", "y"))
    p, q = (
        ring.from_dict({n: fmpq(int(c.numerator), int(c.denominator)) for n, c in own.terms()})
        for own in (after[0] - x, after[1] - y)
    )

    if not p.gcd(q).is_constant():
        return None  # They share a curve.

    def roots(eliminated):
        terms = {sum(n): c for n, c in p.resultant(q, eliminated).terms()}
        found = fmpq_poly([terms.get(n, 0) for n in range(max(terms) + 1)]).complex_roots()
        return [root.real.mid().fmpq() for root, _ in found if root.imag == 0]

    with precision(300):
        pairs, tiny = list(product(roots("y"), roots("x"))), fmpq(1, 10**60)
    fixed = [(a, b, 1 - a - b) for a, b in pairs if abs(p(a, b)) + abs(q(a, b)) < tiny]
    if only_degenerate:
        determinant = p.derivative("x") * q.derivative("y") - p.derivative("y") * q.derivative("x")
        fixed = [point for point in fixed if abs(determinant(*point[:2])) < tiny]
    return np.array([point for point in fixed if min(point) > -tiny], float)


def drawn(seed):
    """A learner of three grammars. By turns it has faces that it keeps, symmetries, or teachers."""
    rng, K = random.Random(seed), 4 if seed % 5 == 4 else 3

    def chances(weights):
        return [Fraction(weight, sum(weights)) for weight in weights]

    if seed % 4 == 3:
        moves = [
            [chances([rng.randint(0, 2) + 6 * (to == u) + 2 * (to == s) for to in range(3)])
             for s in range(3)]
            for u in range(3)
        ]  # fmt: skip
        learner = an.OnlineLearner(chances([1, 2, 3]), moves, speaks=[0, 1, 2])
        return an.Model(noisy("1/20"), learner, K=3)
    vectors = list(count_vectors(K, 3))
    table = {n: [rng.randint(1, 4) * k**3 for k in n] for n in vectors}
    if seed % 4 == 1:
        table = {n: [table[n][g] + table[n[1], n[0], n[2]][h] for g, h in enumerate([1, 0, 2])]
                 for n in vectors}  # fmt: skip
    if seed % 4 == 2:
        table = {n: [table[n][g] * table[n[1], n[2], n[0]][g - 1] * table[n[2], n[0], n[1]][g - 2]
                     for g in range(3)] for n in vectors}  # fmt: skip
    emissions = PURE if rng.random() < 0.5 else noisy(Fraction(1, rng.randint(12, 40)))
    teachers = 2 if K == 4 else None
    return counted(lambda n: chances(table[tuple(n)]), emissions, K=K, teachers=teachers)


def assert_same(points, expected):
    assert points.complete and len(points) == len(expected)
    assert np.abs(shares_of(points)[:, None] - expected).max(-1).min(0).max() < 1e-9


@pytest.mark.parametrize("seed", [n if n < 12 else pytest.param(n, marks=slow) for n in range(60)])
def test_three_grammars_against_an_exact_solver(seed):
    model = drawn(seed)
    points = an.fixed_points(model, digits=12)
    if (expected := solved(model)) is None:
        assert points.unresolved and not points.complete
    elif len(degenerate := solved(model, only_degenerate=True)):
        assert not points.complete and all(is_unresolved(points, x.round(30)) for x in degenerate)
        for state in expected:
            assert np.abs(np.vstack([shares_of(points), degenerate]) - state).max(1).min() < 1e-9
    else:
        assert_same(points, expected)


def check_enclosures(model, seed=0):
    """The enumerated map and its differences lie in the bounds, on boxes of every size."""
    rule, rng = map_of(model), np.random.default_rng(seed)
    places = np.array([[Fraction(str(c)) for c in row] for row in bounds.places_of(rule).tolist()])
    own, tiny = bounds.SimplexBounds(rule), Fraction(1, 10**40)

    def excess(state):
        return (np.array(enumerated(model, list(state))) - state) @ places

    def assert_in(values, intervals):
        assert all(intervals.low <= values) and all(values <= intervals.high)

    weights = rng.integers(1, 30, (2, rule.size)) ** 2
    state, other = (np.array([Fraction(int(w), int(sum(row))) for w in row]) for row in weights)
    z, value = state @ places, excess(state)
    change = (excess(state + tiny * (other - state)) - value) / tiny
    for width in (0, 1e-9, 1e-3, 0.05, 0.3):
        for side in rng.integers(0, 2, (4, len(z))):
            near = Intervals.of(z)
            box = Intervals(near.low - width * side, near.high + width * (1 - side))[None]
            assert_in(value, own.values(box)[0])
            direction = Intervals.of((other - state) @ places)[None]
            assert_in(change, (direction @ own.slopes(box)[0])[0])
            assert width > 1e-9 or own.values(box).width.max() < 1e-7


@pytest.mark.parametrize(
    "name",
    [
        *("sampler", "map", "no structure", "table", "table, two teachers"),
        *("online", "online, two teachers", "one teacher without noise"),
        *(pytest.param(name, marks=slow) for name in ("three classes", "triggers")),
    ],
)
def test_bounds_hold_the_enumerated_map(name):
    check_enclosures(CASES[name]())


def check_region(model):
    """Some renaming of every state is inside all the walls, and most renamings are not."""
    rule, rng = map_of(model), np.random.default_rng(0)
    places = bounds.places_of(rule)
    walls = np.array(bounds.walls(places, rule.symmetries()), float)
    corners = np.hstack([np.array(places.tolist(), float), np.ones((rule.size, 1))])
    names = list(product(range(3), repeat=2))
    orders = [
        [names.index((classes[name[first]], classes[name[1 - first]])) for name in names]
        for classes in product(range(3), repeat=3)
        for first in (0, 1)
        if len(set(classes)) == 3
    ]
    for state in rng.dirichlet(np.ones(rule.size), 50):
        assert (state[orders] @ corners @ walls.T >= 0).all(-1).sum() == 1


def test_the_fundamental_region_holds_one_of_the_twelve_renamings():
    check_region(smith(2, 3, K=3))


def check_plurality():
    """Any set of grammars in equal shares: on corners, edges and every wall of the region."""
    subsets = np.array([bits for bits in product((0, 1), repeat=3) if any(bits)])
    assert_same(an.fixed_points(counted(plurality, K=3)), subsets / subsets.sum(1)[:, None])


def test_points_on_corners_edges_and_walls():
    check_plurality()


def test_points_just_inside_the_faces():
    points = an.fixed_points(counted(plurality, noisy(Fraction(1, 10**40)), K=3))
    assert points.complete and len(points) == 7


def without_last_order(linear):
    return lambda forms, *mixing: linear(
        forms._replace(terms=[*forms.terms[:-1], 0 * forms.terms[-1]]), *mixing
    )


def with_forms(**changes):
    def planted(on):
        def faulty(polynomials, boxes):
            forms = on(polynomials, boxes)
            return forms._replace(**{k: change(getattr(forms, k)) for k, change in changes.items()})

        return faulty

    return planted


def enclosures():
    for seed in range(3):
        check_enclosures(counted(plurality, noisy("1/10"), K=3), seed)


def region():
    check_region(smith(2, 3, K=3))


def unsymmetric():
    model = counted(an.Posterior(["2/5", "7/20", "1/4"], select=3), noisy("1/20"), K=3)
    assert_same(an.fixed_points(model), solved(model))


FORMS, POLYNOMIALS = taylor_forms.TaylorForms, taylor_forms.Polynomials
FAULTS = {
    "no terms of the last order": (FORMS, "linear", without_last_order, enclosures),
    "a short reach": (
        *(POLYNOMIALS, "on"),
        *(with_forms(reach=lambda reach: [own / 8 for own in reach]), enclosures),
    ),
    "no exponents in the slopes": (
        *(POLYNOMIALS, "on"),
        *(with_forms(exponents=lambda each: [0 * own for own in each]), enclosures),
    ),
    "a cut that goes too far": (
        *(bounds, "narrowed"),
        lambda real: lambda boxes, rows, targets: real(boxes, rows, targets + 1e-3),
        check_plurality,
    ),
    "a wall on both sides": (
        *(bounds, "walls"),
        lambda real: lambda *given: [*real(*given), [-c for c in real(*given)[0]]],
        region,
    ),
    "a wall that leaves out its own points": (
        *(bounds, "walls"),
        lambda real: lambda *given: [[*a, b - fmpq(1, 1000)] for *a, b in real(*given)],
        check_plurality,
    ),
    "a symmetry that is none": (
        *(bounds, "walls"),
        lambda real: lambda places, _: real(places, [np.array([1, 0, 2])]),
        unsymmetric,
    ),
    "a renaming left out": (
        *(families, "renamings"),
        lambda real: lambda symmetries, *rest: real(symmetries[:1], *rest),
        check_plurality,
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(name, monkeypatch):
    owner, attribute, planted, check = FAULTS[name]
    check()
    monkeypatch.setattr(owner, attribute, planted(getattr(owner, attribute)))
    with pytest.raises(AssertionError):
        check()


def test_a_point_that_is_not_certified_leaves_the_list_incomplete(monkeypatch):
    real = simplex_fixed_points.points_in
    monkeypatch.setattr(simplex_fixed_points, "points_in", lambda *given: list(real(*given))[1:])
    monkeypatch.setattr(simplex_fixed_points, "candidates", lambda model: [])
    points = an.fixed_points(smith(2, 2, K=6))
    assert 0 < len(points) < 5 and not points.complete
    for state in nm.fixed_points(points.model).values:
        is_listed = np.abs(shares_of(points) - state).max(1).min() < 1e-9
        assert is_listed != is_unresolved(points, state)


def test_a_curve_of_fixed_points_is_not_dropped():
    """The first grammar dies out, and the other two are copied."""

    def rule(n):
        return [1, 0, 0] if n[0] == 3 else [0, *(Fraction(k, 3 - n[0]) for k in n[1:])]

    points = an.fixed_points(counted(rule, K=3))
    assert not points.complete and (1, 0, 0) in [point.rational for point in points]
    assert points.exit_status == 0
    for share in np.linspace(0, 1, 11):
        assert is_unresolved(points, [0, share, 1 - share])
    assert not is_unresolved(points, [0.5, 0.25, 0.25])


def is_unresolved(points, state):
    return any(
        all(float(side.low) <= x <= float(side.high) for side, x in zip(own, state, strict=True))
        for own in points.unresolved
    )


def test_a_degenerate_point_is_not_dropped():
    """The first share follows x + (1/2 - x)³, and the rest is split evenly."""

    def rule(n):
        first = Fraction(n[0], 3) + Fraction((-1) ** n[0], 8)
        return [first, (1 - first) / 2, (1 - first) / 2]

    points = an.fixed_points(counted(rule, K=3))
    assert not points.complete and is_unresolved(points, [0.5, 0.25, 0.25])
    assert not is_unresolved(points, [0.52, 0.24, 0.24])
    assert [point.rational for point in points] == [(0.5, 0.25, 0.25)]


def test_a_search_without_hope_gives_what_floats_find(monkeypatch):
    monkeypatch.setattr(effort, "_MOST", 100)
    points = an.fixed_points(smith(2, 2, K=6))
    assert (len(points), points.complete, points.exit_status) == (5, False, 0)


def test_crosscheck_sees_a_point_that_floats_miss(monkeypatch):
    from analytic.guides import simplex as guide
    from numeric.simplex import kernel, search

    model, real = smith(2, 2, K=6), search.search
    assert an.crosscheck(model).passed
    for module in (guide, kernel):
        monkeypatch.setattr(module, "search", lambda dynamics, **_: real(dynamics)[1:])
    assert len(nm.fixed_points(model).values) < 5
    assert "fixed point" in {failure.quantity for failure in an.crosscheck(model).failures}


@pytest.mark.parametrize("name", ["table", "online"])
def test_communities_that_never_meet_have_the_product_of_their_lists(name):
    model = CASES[name]()
    single = solved(model)
    points = an.fixed_points(an.Population(model, communities=2, mixing=0), digits=12)
    assert_same(points, np.array([[*a, *b] for a in single for b in single]))


def test_communities_in_contact_solve_the_enumerated_map():
    model = counted(plurality, K=3)
    points = an.fixed_points(an.Population(model, communities=2, mixing="1/50"), digits=12)
    assert points.complete and len(points) == 49
    for first, second in shares_of(points).reshape(-1, 2, 3):
        assert enumerated(model, 0.98 * first + 0.02 * second) == pytest.approx(first, abs=1e-10)


@pytest.mark.parametrize("K", [4, pytest.param(6, marks=slow)])
def test_communities_that_hear_the_same_mixture_have_the_points_of_one(K):
    model, contact = smith(2, 2, K=K), [["1/3", "2/3"], ["1/3", "2/3"]]
    single = shares_of(an.fixed_points(model))
    assert_same(an.fixed_points(an.Population(model, contact=contact)), np.tile(single, 2))


def test_unequal_communities_have_the_points_that_plain_bounds_give(monkeypatch):
    learners = {"first": counted(plurality, noisy("1/10"), K=3), "second": drawn(0)}
    model = an.Population(learners, contact=[["9/10", "1/10"], ["1/30", "29/30"]])
    points = an.fixed_points(model, digits=12)
    monkeypatch.setattr(choosing, "LinkedBounds", choosing.CommunityBounds)
    assert len(points) > 3
    assert_same(an.fixed_points(model, digits=12), shares_of(points))
