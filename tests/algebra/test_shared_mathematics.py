"""The subdivision loop, Krawczyk's test, Bernstein forms and ratios, apart from any model."""

import itertools
import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from analytic import progress
from analytic.algebra import bernstein
from analytic.algebra.balls import precision
from analytic.algebra.intervals import Interval, open_interval, united
from analytic.algebra.krawczyk import BallKrawczyk, IsolatedZero, passes
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.algebra.subdivide import subdivide


def halves(ends):
    return [(ends[0], sum(ends) / 2), (sum(ends) / 2, ends[1])]


@pytest.mark.parametrize("budget", [0, 1, 5, 20, math.inf])
def test_subdivision_loses_no_piece_whatever_the_budget(budget):
    settled = []

    def prune(ends):
        return ends if ends[0] < 0.3 < ends[1] or ends[1] - ends[0] > 0.1 else settled.append(ends)

    cuts = []

    def cut(ends):
        cuts.append(ends)
        return halves(ends) if ends[1] - ends[0] > 1e-9 else []

    left = subdivide([(0, 0.5), (0.5, 1)], prune, cut, budget=budget)
    tiles = sorted(settled + left)
    assert [low for low, _ in tiles] + [1] == [0] + [high for _, high in tiles]
    assert settled == sorted(settled) and len(cuts) <= budget
    assert (len(left) == 1) == (budget == math.inf)


def test_a_piece_may_be_a_whole_batch(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "listener", lambda *report: heard.append(report))

    def prune(batch):
        kept = batch[np.floor(batch[:, 0]) != np.floor(batch[:, 1])]
        return kept if len(kept) else None

    def cut(batch):
        middle = batch.mean(axis=1)
        return [np.r_[np.c_[batch[:, 0], middle], np.c_[middle, batch[:, 1]]]]

    whole = np.array([[0.1, 1000.3]])
    (left,) = subdivide([whole], prune, cut, budget=20_000, size=len, stage="cutting")
    assert sorted(np.floor(left[:, 1])) == list(range(1, 1001))
    assert np.ptp(left, axis=1).max() < 1e-5
    assert heard[0][:2] == ("cutting", 1) and heard[-2][1] > 20_000 and heard[-1][0] == ""


class CircleAndLine:
    """x² + y² = 1 and y = 2x - `drop`. With a drop of 0, x is ±1/√5."""

    def __init__(self, drop=0):
        self.drop = drop

    def values(self, point):
        x, y = point
        return [x * x + y * y - 1, y - 2 * x + self.drop]

    def slopes(self, box):
        return arb_mat([[2 * box[0], -2], [2 * box[1], 1]])


def test_an_isolated_zero_narrows_to_the_true_one_even_after_pickling():
    equations = CircleAndLine()
    zero = IsolatedZero.near(equations, [arb(0.6), arb(0.7)])
    for own in (zero, pickle.loads(pickle.dumps(zero))):
        x, y = own.narrowed(equations, 3000)
        with precision(8000):
            assert x.contains(1 / arb(5).sqrt()) and y.contains(2 / arb(5).sqrt())
            assert x.rad() < arb(2) ** -3000 and y.rad() < arb(2) ** -3000


@pytest.mark.parametrize(
    ("centre", "radius", "expected"),
    [((0.447, 0.894), 0.01, True), ((0.5, 0.9), 0.01, False), ((0.1, 0.2), 2, False)],
    ids=["one zero", "none", "two"],
)
def test_only_a_box_with_one_zero_passes(centre, radius, expected):
    box = [arb(value, radius) for value in centre]
    assert passes(box, BallKrawczyk.on(CircleAndLine(), box)(box)) == expected


def test_no_zero_is_claimed_where_a_line_touches_or_misses_the_circle():
    class Tangent(CircleAndLine):
        def values(self, point):
            return [super().values(point)[0], point[1] - 2 * point[0] + arb(5).sqrt()]

    for equations in (Tangent(), CircleAndLine(drop=3)):
        assert IsolatedZero.near(equations, [arb(0.9), arb(-0.45)]) is None


def test_bernstein_coefficients_satisfy_their_definition():
    rng, x = random.Random(1), fmpq_poly([0, 1])
    for degree, extra in itertools.product(range(-1, 6), range(3)):
        p = fmpq_poly([fmpq(rng.randint(-9, 9), rng.randint(1, 9)) for _ in range(degree + 1)])
        n = max(degree, 0) + extra
        b = bernstein.to_bernstein(p, n)
        basis = [math.comb(n, j) * x**j * (1 - x) ** (n - j) for j in range(n + 1)]
        assert sum(c * term for c, term in zip(b, basis, strict=True)) == p
        assert bernstein.from_bernstein(b) == p and bernstein.bernstein_basis(n, x) == basis
    x, a = fmpq_mpoly_ctx.get(("x", "a")).gens()
    mixed = a * a * (1 - x) ** 2 + 2 * x * (1 - x) + (1 - a) * x * x
    assert bernstein.to_bernstein_in_first(mixed, 2) == [a * a, 1, 1 - a]


def test_descartes_rule_counts_known_roots():
    p = arb_poly.from_roots([1, 3, 4])
    for low, high, roots in [(0, 2, 1), (2, 5, 2), (0, 5, 3), (5, 6, 0), (3.5, 9, 1)]:
        signs = bernstein.bernstein_signs(p, arb(low), arb(high))
        assert bernstein.most_changes(signs) == roots
        assert p(low) * signs[0] > 0 and p(high) * signs[-1] > 0


def test_unknown_signs_count_as_the_worst_that_they_could_be():
    for signs in itertools.product((1, 0, -1, None), repeat=5):
        choices = itertools.product(*((1, 0, -1) if s is None else (s,) for s in signs))
        counts = (sum(a != b for a, b in itertools.pairwise(filter(None, c))) for c in choices)
        assert bernstein.most_changes(signs) == max(counts)


def test_ratios_agree_with_sympy():
    x, a = fmpq_mpoly_ctx.get(("x", "a")).gens()
    f, g = Ratio.of(a * x * (1 + x), (2 + 2 * x) * (1 + a * x * x)), Ratio.of(x - a, 3 * x)
    X = sympy.Symbol("x")

    def read(top, bottom=1):
        return sympy.sympify(f"({top})/({bottom})")

    F, G = read(f.top, f.bottom), read(g.top, g.bottom)
    assert f.bottom == a * x * x + 1
    pairs = [(f + g, F + G), (f - g, F - G), (f * g, F * G), (f / g, F / G)]
    pairs += [(f.twice, F.subs(X, F)), (Ratio(f.rise, f.bottom**2), F.diff(X))]
    for ours, theirs in [*pairs, (Ratio(f.excess, f.bottom), F - X)]:
        assert sympy.cancel(read(ours.top, ours.bottom) - theirs) == 0
    assert ((f / f).constant, f.constant, bool(f - f)) == (Fraction(1), None, False)


@pytest.mark.parametrize("coefficients", [[1, -30, 54, 30, -55, -3, 1], [-1, 7, -7], [2, -9, 0, 1]])
def test_each_root_is_the_same_root_in_sympy(coefficients):
    expected = sympy.Poly(coefficients[::-1], sympy.Symbol("x")).real_roots()
    roots = [root for root, _ in real_roots(fmpz_poly(coefficients))]
    assert len(roots) > 1 and [root.to_sympy() for root in roots] == expected
    for root, value in zip(roots, expected, strict=True):
        assert float(root.complement.to_sympy()) == pytest.approx(1 - float(value))


def test_the_home_of_a_zero_is_the_very_box_that_was_tested():
    class Watched(CircleAndLine):
        def slopes(self, box):
            self.tested = box
            return super().slopes(box)

    equations = Watched()
    zero = IsolatedZero.near(equations, [arb(0.6), arb(0.7)])
    for own in (zero, pickle.loads(pickle.dumps(zero))):
        for ball, tested in zip(own.home, equations.tested, strict=True):
            assert ball.mid() == tested.mid() and ball.rad() == tested.rad()


@pytest.mark.parametrize("end", [0, 1])
def test_a_union_keeps_a_point_at_the_end_of_an_open_interval(end):
    zero, one, point = Real.of(0), Real.of(1), Real.of(end)
    parts = [open_interval(zero, one), Interval(point, point)]
    for order in (parts, parts[::-1]):
        assert united(order) == [Interval(zero, one, end == 0, end == 1)]
