"""The equations of a fixed point that has an eigenvalue on the unit circle.

A map g = top/bottom has the fixed points h = top - z·bottom = 0. There its Jacobian is I + M/B,
where M is the Jacobian of h, and B has the bottoms on its diagonal. One more equation, the *test*,
holds where an eigenvalue is 1, where one is -1, or where the product of two is 1:

    det M = 0,        det(M + 2B) = 0,        det(Λ²(M + B) - Λ²B) = 0.

Λ² of a matrix lists its minors of order 2, and has the products of two eigenvalues as its own.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, reduce
from itertools import accumulate, combinations
from operator import add, getitem, mul
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpq_mpoly

from analytic.algebra.balls import precision
from analytic.algebra.boxed_polynomials import BoxedPolynomials, dense_size
from analytic.algebra.convert import FieldsOnly, Rational, to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.krawczyk_batch import krawczyk_images
from analytic.algebra.ratio import Ratio
from analytic.algebra.taylor_forms import narrowed
from analytic.errors import InputError, LimitError
from analytic.models.shared_parts import SharedParts
from analytic.systems.bounds import Bounds
from analytic.systems.families.enclosures import constant
from analytic.systems.families.terms import Mean, Opaque, Term

Rows = Sequence[Sequence[Any]]
#: On boxes with no longer side, a determinant is best bounded after its matrix is turned.
_SMALL = 2.0**-4


class Test(Enum):
    ONE = 1
    MINUS_ONE = -1
    PAIR = 2
    #: The only entry of the matrix is zero.
    PLAIN = 0


@dataclass(frozen=True)
class _Sloped:
    """A value with its derivative in each unknown, in balls or in float intervals."""

    value: Any
    slopes: Any

    def __add__(self, other: "_Sloped") -> "_Sloped":
        return _Sloped(self.value + other.value, self.slopes + other.slopes)

    def __sub__(self, other: "_Sloped") -> "_Sloped":
        return _Sloped(self.value - other.value, self.slopes - other.slopes)

    def __mul__(self, other: "_Sloped") -> "_Sloped":
        slopes = self.slopes * other.value + other.slopes * self.value
        return _Sloped(self.value * other.value, slopes)


def determinant(rows: Sequence[Sequence[Any]]) -> Any:
    """In any ring. The minors of the first rows are built up, one for each set of columns."""
    minors: dict[tuple[int, ...], Any] = {(j,): entry for j, entry in enumerate(rows[0])}
    for size, row in enumerate(rows[1:], 2):
        earlier, minors = minors, {}
        for columns in combinations(range(len(rows)), size):
            terms = [
                earlier[columns[:k] + columns[k + 1 :]] * row[j] for k, j in enumerate(columns)
            ]
            minors[columns] = reduce(add, terms[::-2]) - reduce(add, terms[-2::-2])
    return minors[tuple(range(len(rows)))]


def tested(test: Test, M: Rows, B: Sequence[Any], c: Any = None) -> Rows:
    """The matrix whose determinant is the test, in any ring. With a factor `c`, it is that of c·M,
    divided by c if that plainly divides it."""
    if test in (Test.ONE, Test.PLAIN):
        return M
    A = [[entry if c is None else entry * c for entry in row] for row in M]
    for i, row in enumerate(A):
        row[i] += B[i] if test == Test.PAIR else B[i] + B[i]
    if test == Test.MINUS_ONE:
        return A

    def minor(i: int, j: int, k: int, m: int) -> Any:
        """That of Λ²A - Λ²B, as (A - B)∧A + B∧(A - B), over c."""
        own = M[i][k] * A[j][m] - M[i][m] * A[j][k]
        return own + B[i] * M[j][m] if i == k else own - B[i] * M[j][k] if i == m else own

    pairs = list(combinations(range(len(M)), 2))
    return [[minor(*rows, *columns) for columns in pairs] for rows in pairs]


def excesses(ratios: Sequence[Ratio]) -> list[fmpq_mpoly]:
    """The polynomials h of a map."""
    return [g.top - g.top.context().gen(k) * g.bottom for k, g in enumerate(ratios)]


class _InBalls:
    """A polynomial as a matrix, with a column for each power of its last variable."""

    def __init__(self, polynomial: fmpq_mpoly) -> None:
        self._degrees = [max(int(d), 0) for d in polynomial.degrees()]
        rows: dict[tuple[int, ...], list[Any]] = {}
        for exponents, coefficient in zip(polynomial.monoms(), polynomial.coeffs(), strict=True):
            if (row := rows.get(exponents[:-1])) is None:
                row = rows[exponents[:-1]] = [0] * (self._degrees[-1] + 1)
            row[exponents[-1]] = coefficient
        self._exponents, self._table = list(rows), fmpq_mat(list(rows.values()))

    def __call__(self, point: Sequence[arb]) -> arb:
        """Its terms may cancel, so they are given more bits."""
        if not self._exponents:
            return arb(0)
        with precision(ctx.prec + 2 * sum(self._degrees)):
            *powers, last = (
                list(accumulate([x] * degree, mul, initial=arb(1)))
                for x, degree in zip(point, self._degrees, strict=True)
            )
            sums = (arb_mat(self._table) * arb_mat(len(last), 1, last)).entries()
            pairs = zip(self._exponents, sums, strict=True)
            return sum((reduce(mul, map(getitem, powers, e), own) for e, own in pairs), arb(0))


def _in_balls(polynomial: Any) -> Callable[[Sequence[arb]], arb]:
    return polynomial.in_balls if isinstance(polynomial, Term) else _InBalls(polynomial)


def value_at(polynomial: fmpq_mpoly, point: Sequence[arb]) -> arb:
    return _in_balls(polynomial)(point)


@dataclass(frozen=True, eq=False)
class CriticalEquations(FieldsOnly):
    """The equations `fixed` = 0 and the test, in the variables of the polynomials. The last is t.

    M and B may be those of the directions across a flat on which `fixed` are the equations.
    """

    fixed: Sequence[fmpq_mpoly]
    test: Test
    M: Sequence[Sequence[fmpq_mpoly]]
    B: Sequence[fmpq_mpoly] = ()
    #: A polynomial in t alone that was divided out of `fixed` and M, if there is one.
    factor: Sequence[fmpq_mpoly] = ()

    @classmethod
    def of(
        cls, h: Sequence[fmpq_mpoly], test: Test, B: Sequence[fmpq_mpoly] = ()
    ) -> "CriticalEquations":
        M = [[own.derivative(k) for k in range(len(h))] for own in h]
        return cls(h, test, M, () if test == Test.ONE else B)

    @property
    def polynomials(self) -> list[fmpq_mpoly]:
        return [*self.fixed, *(entry for row in self.M for entry in row), *self.B, *self.factor]

    @cached_property
    def has_jacobian(self) -> bool:
        """Whether M is, as it is written, the Jacobian of `fixed`."""
        own = [[h.derivative(k) for k in range(len(self.fixed))] for h in self.fixed]
        return own == list(map(list, self.M))

    def equations(self, parts: Sequence[Any]) -> list[Any]:
        """The left sides, from the value of each of `polynomials` in any ring."""
        return [*parts[: len(self.fixed)], determinant(self.matrix(parts))]

    def matrix(self, parts: Sequence[Any]) -> Rows:
        n, m = len(self.fixed), len(self.M)
        M = [parts[n + i * m : n + (i + 1) * m] for i in range(m)]
        factor = parts[-1] if self.factor else None
        return tested(self.test, M, parts[n + m * m :], factor)

    def holds_at(self, point: Sequence[Rational]) -> bool:
        exact = list(map(to_fmpq, point))
        with suppress(InputError, LimitError):
            return not any(self.equations([p(*exact) for p in self.polynomials]))
        return False

    @cached_property
    def _values(self) -> list[Callable[[Sequence[arb]], arb]]:
        return list(map(_in_balls, self.polynomials))

    @cached_property
    def _slopes(self) -> list[list[Callable[[Sequence[arb]], arb]]]:
        unknowns = range(len(self.fixed) + 1)
        return [[_in_balls(p.derivative(k)) for k in unknowns] for p in self.polynomials]

    @cached_property
    def links(self) -> list[tuple[int, int]] | None:
        """The pairs i < j at which M is not zero, if M has the same product both ways round every
        triangle. Where its two entries at each pair have one sign, it is a scaled symmetric one."""
        M, places = self.M, range(len(self.M))
        for i, j, k in combinations(places, 3):
            if M[i][j] * M[j][k] * M[k][i] - M[j][i] * M[k][j] * M[i][k]:
                return None
        return [(i, j) for i, j in combinations(places, 2) if M[i][j] or M[j][i]]

    @cached_property
    def unexpanded(self) -> "_Unexpanded":
        return _Unexpanded(self.polynomials)

    def values(self, point: Sequence[arb]) -> Sequence[arb]:
        return self.equations([own(point) for own in self._values])

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        parts = [
            _Sloped(value(box), arb_mat([[slope(box) for slope in slopes]]))
            for value, slopes in zip(self._values, self._slopes, strict=True)
        ]
        return arb_mat([own.slopes.entries() for own in self.equations(parts)]).transpose()


class _Expanded:
    """The polynomials of some critical equations, on batches of boxes inside `first`."""

    def __init__(self, critical: CriticalEquations, first: Intervals) -> None:
        self._first, self._has_factor = first, bool(critical.factor)
        size, fixed = len(critical.fixed) + 1, list(critical.fixed)
        units = np.eye(size, dtype=int)
        # An entry of M that is a derivative of an equation is read from that equation's terms.
        known = [(i, units[0] * 0, h) for i, h in enumerate(fixed)]
        known += [(i, units[k], h.derivative(k)) for i, h in enumerate(fixed) for k in range(size)]
        orders: dict[tuple[int, ...], int] = {}
        places = []
        for number, polynomial in enumerate(polynomials := critical.polynomials, 1):
            same = [(i, order) for i, order, p in known if p == polynomial]
            if not same or (critical.factor and number == len(polynomials)):
                same = [(len(fixed), units[0] * 0)]
                known.append((*same[0], polynomial))
                fixed.append(polynomial)
            i, order = same[0]
            own = [orders.setdefault(tuple(o), len(orders)) for o in (order, *(order + units))]
            places.append([i, *own])
        self._orders, self._shifted, self._places = list(orders), fixed, np.array(places)
        #: About how many microseconds a box takes.
        self.cost = 40 + dense_size(fixed) / 15

    @cached_property
    def _boxed(self) -> BoxedPolynomials:
        return BoxedPolynomials(self._shifted, self._first)

    def on(self, boxes: Intervals) -> tuple[Intervals, Intervals]:
        """Each polynomial at the middles, and throughout with its slopes after it. The equations
        keep their zeros when every polynomial is multiplied by one number, but for the last
        `factor`, which is put right."""
        both = self._boxed.on(boxes, self._orders)
        for own in both if self._has_factor else ():
            own[:, -1] = own[:, -1] * Intervals.of(1 / self._boxed.factor)
        rows, orders = self._places[:, :1], self._places[:, 1:]
        return both[0][:, rows[:, 0], orders[:, 0]], both[1][:, rows, orders]


class _Unexpanded:
    """The same for terms. A `Mean` is given no slopes, since its bounds never close in."""

    def __init__(self, terms: Sequence[Any]) -> None:
        self._names, self._count = terms[0].context().names(), len(terms)
        self._has_means = any(isinstance(n, Mean) for own in terms for n in own.entry.nodes())
        unknowns = range(len(self._names) * (not self._has_means))
        self._values = SharedParts(own.entry for own in terms)
        self._all = SharedParts(
            p.entry for own in terms for p in (own, *map(own.derivative, unknowns))
        )
        parts = (n for own in terms for n in own.entry.nodes() if isinstance(n, Opaque))
        self.cost = max([300.0, *(part.cost for part in parts)])

    def _evaluated(self, parts: SharedParts, boxes: Intervals) -> Intervals:
        columns = parts.evaluate(
            {name: boxes[:, k] for k, name in enumerate(self._names)}, constant
        )
        return Intervals.stacked([boxes[:, 0], *columns])[:, 1:]

    def on(self, boxes: Intervals) -> tuple[Intervals, Intervals]:
        whole = self._evaluated(self._all, boxes).reshaped(len(boxes), self._count, -1)
        if self._has_means:
            whole = Intervals.joined([whole, *[whole * np.nan] * len(self._names)], 2)
            return whole[..., 0], whole
        middle = self._evaluated(self._values, Intervals.of(boxes.middle))
        steps = (boxes - boxes.middle)[:, None]
        whole[..., 0] = whole[..., 0].meet(middle + (whole[..., 1:] * steps).sum())
        return middle, whole


class CriticalBounds(Bounds):
    """`walls` are affine functions, as rows that end in the constant, that must not be negative.

    Boxes whose sides are all below `coarse` are put among the `suspects`.
    Boxes inside one of those that are `cleared` are dropped, and so are those that one of the
    tests in `spared` passes.
    """

    def __init__(
        self,
        critical: CriticalEquations,
        first: Intervals,
        walls: Intervals | None = None,
        coarse: Floats | float = 0,
    ) -> None:
        self.critical, self._walls, self._coarse = critical, walls, coarse
        #: The side of a box that is longest in proportion to these is cut first.
        self.sides = np.maximum(first.width, 1e-9)
        self.suspects, self.cleared = [first[None][:0]], first[None][:0]
        self.spared: list[Callable[[Intervals], Mask]] = []
        #: If set, the test is ignored, and so the `suspects` cover all fixed points. They are then
        #: also the boxes on which the equations are nearly linear.
        self.is_covering = False
        #: The part of `first` that is searched.
        self.within = first
        self.has_terms = is_term = isinstance(critical.M[0][0], Term)
        self._parts = critical.unexpanded if is_term else _Expanded(critical, first)
        self.cost = self._parts.cost
        #: The boxes that were last contracted, whether each shrank on all sides, and how strongly
        #: each unknown moves the equations there. They only guide `newton`.
        self._contracted: tuple[Intervals, Any, Floats] = first[None][:0], None, first.low
        self.batch = 1024 if is_term else int(max(16, min(1024, 30_000 / self.cost)))

    @property
    def first(self) -> Intervals:
        return self.within

    def _bounds(
        self, middle: Intervals, whole: Intervals
    ) -> tuple[Intervals, Intervals, Intervals]:
        """The equations at the middle of each box and throughout it, and their slopes there."""
        each = range(middle.low.shape[1])
        at_middle = self.critical.equations([middle[:, i] for i in each])
        sides = self.critical.equations([_Sloped(whole[:, i, :1], whole[:, i, 1:]) for i in each])
        values = Intervals.stacked([side.value[:, 0] for side in sides])
        return Intervals.stacked(at_middle), values, Intervals.stacked([s.slopes for s in sides])

    def _turned(
        self, middle: Intervals, whole: Intervals
    ) -> tuple[Intervals, Intervals, Intervals]:
        """The same, but the matrix of the test is first multiplied on both sides so as to be nearly
        diagonal. That scales the test by a number for each box, and saves the digits that its
        terms would cancel where two eigenvalues nearly pass it together."""
        each, n = range(middle.low.shape[1]), len(self.critical.fixed)
        thin = self.critical.matrix([middle[:, i] for i in each])
        wide = self.critical.matrix([_Sloped(whole[:, i, :1], whole[:, i, 1:]) for i in each])
        layers = [
            [
                Intervals.joined([a[:, None], b.value, b.slopes], 1)
                for a, b in zip(*rows, strict=True)
            ]
            for rows in zip(thin, wide, strict=True)
        ]
        A = Intervals.stacked(list(map(Intervals.stacked, layers)), -2)
        left, _, right = np.linalg.svd(np.nan_to_num(A.middle[:, :1], posinf=0, neginf=0))
        A, places = left.swapaxes(2, 3) @ A @ right.swapaxes(2, 3), range(len(thin))
        own = determinant(
            [[_Sloped(A[:, 1:2, i, j], A[:, 2:, i, j]) for j in places] for i in places]
        )
        at_middle = determinant([[A[:, :1, i, j] for j in places] for i in places])
        slopes = Intervals.joined([whole[:, :n, 1:], own.slopes[:, None]], 1)
        return (
            Intervals.joined([middle[:, :n], at_middle], 1),
            Intervals.joined([whole[:, :n, 0], own.value], 1),
            slopes.arranged(lambda ends: ends.swapaxes(1, 2)),
        )

    def _best(self, boxes: Intervals, *parts: Intervals) -> tuple[Intervals, Intervals, Intervals]:
        is_small = len(self.critical.M) > 1 and boxes.width.max() < _SMALL
        return (self._turned if is_small else self._bounds)(*parts)

    def values(self, boxes: Intervals) -> Intervals:
        return self._bounds(*self._parts.on(boxes))[1]

    def slopes(self, boxes: Intervals) -> Intervals:
        return self._bounds(*self._parts.on(boxes))[2]

    def _is_saddle(self, whole: Intervals) -> Mask:
        """Whether two of at most three eigenvalues, if their product is 1, are off the circle.
        The third is then the determinant, and two on the circle have a sum in [-2, 2]. All are real
        if scaling the axes makes the Jacobian symmetric."""
        n = len(self.critical.M)
        parts = [whole[:, i, 0] for i in range(len(self.critical.fixed), whole.low.shape[1])]
        c = parts[-1] if self.critical.factor else 1.0
        J = [
            [parts[i * n + j] * c / parts[n * n + i] + float(i == j) for j in range(n)]
            for i in range(n)
        ]
        pair = reduce(add, (J[i][i] for i in range(n))) - (determinant(J) if n == 3 else 0.0)
        is_off = np.asarray((pair.low > 2) | (pair.high < -2))
        if (links := self.critical.links) is not None:
            is_off |= np.all([(J[i][j] * J[j][i]).low > 0 for i, j in links], 0)
        return is_off

    def _mean_slopes(self, middle: Intervals, whole: Intervals, steps: Intervals) -> Intervals:
        """The mean of M on the way from a box's middle to any state in it, at the middle of t. That
        strays half as far as M does. The rest of the way is along t."""
        n = len(self.critical.fixed)
        bends = (whole[:, n : n + n * n, 1:-1] * steps[:, None, :-1]).sum()
        return (middle[:, n : n + n * n] + bends * 0.5).reshaped(len(steps), n, n)

    def contract(self, boxes: Intervals) -> Intervals:
        if (walls := self._walls) is not None:
            least = -walls[:, -1]
            boxes = narrowed(boxes, walls[:, :-1], Intervals(least.low, least.low + 1e9))
        boxes = boxes[~boxes.is_empty() & ~boxes[:, None].is_inside(self.cleared).any(-1)]
        for is_spared in self.spared:
            boxes = boxes[~is_spared(boxes)] if len(boxes) else boxes
        if not len(boxes):
            return boxes
        middle, values, slopes = self._best(boxes, *(parts := self._parts.on(boxes)))
        rows, steps = slopes.arranged(lambda ends: ends.swapaxes(1, 2)), boxes - boxes.middle
        if self.critical.has_jacobian:
            rows[:, :-1, :-1] = rows[:, :-1, :-1].meet(self._mean_slopes(*parts, steps))
        if self.is_covering:
            middle, values, rows = middle[:, :-1], values[:, :-1], rows[:, :-1]
        is_small = (boxes.width < self._coarse).all(-1)
        if self.is_covering:
            bend, rise = (
                (own * boxes.width[:, None]).sum(-1) for own in (rows.width, rows.magnitude)
            )
            is_small |= (bend < 0.3 * rise).all(-1)
        # Combinations of the equations of which each follows one unknown, as nearly as can be.
        scaled = np.nan_to_num(rows.middle * boxes.width[:, None], posinf=0, neginf=0)
        weights = 1 / (np.nan_to_num(rows.magnitude * boxes.width[:, None]).sum(-1) + 1e-100)
        left, sizes, right = np.linalg.svd(scaled * weights[..., None], full_matrices=False)
        left = left.swapaxes(1, 2) * weights[:, None]
        inverses = np.where(sizes > 1e-15 * sizes[:, :1], 1 / sizes, 0)
        mixing = np.concatenate([right.swapaxes(1, 2) * inverses[:, None] @ left, left], 1)
        pulls = (rows.magnitude * weights[..., None]).sum(1)
        rows = Intervals.joined([rows, mixing @ rows], 1)
        middle = Intervals.joined([middle, (mixing @ middle[..., None])[..., 0]], 1)
        reach = middle + (rows * steps[:, None]).sum()
        steps = narrowed(steps, rows, -middle)
        is_left = ~steps.is_empty()
        for own in (values, reach):
            is_left &= ~((own.low > 0) | (own.high < 0)).any(-1)
        if self.critical.test == Test.PAIR:
            is_left &= ~self._is_saddle(parts[1])
        after = (steps + boxes.middle).meet(boxes)
        # Krawczyk's test needs a box that is much wider than the rounding errors.
        after = after.hull(Intervals.around(after.middle, boxes.width / 16)).meet(boxes)
        self.suspects.append((after if self.is_covering else boxes)[is_left & is_small])
        is_left &= ~is_small
        has_shrunk = np.asarray((after.width < boxes.width * 0.9).all(-1))
        self._contracted = after[is_left], has_shrunk[is_left], pulls[is_left]
        return after[is_left]

    def newton(self, boxes: Intervals) -> tuple[Intervals, Floats]:
        image = boxes.arranged(lambda ends: np.full_like(ends, np.nan))
        gains, is_tried = boxes.width / self.sides, np.ones(len(boxes), bool)
        last, has_shrunk, pulls = self._contracted
        if len(last) == len(boxes) and last.is_inside(boxes).all():
            # Krawczyk's test is costly, and seldom passes where contracting has gained nothing.
            is_tried = has_shrunk | (gains < 2.0**-12).all(-1)
            pulls = pulls * boxes.width
            # An unknown in which a slope has no bound counts as the strongest.
            pulls = np.fmin(pulls / np.fmax.reduce(pulls, -1, keepdims=True), 4)
            gains = (pulls + 1e-3) ** 0.75 * gains**0.25
        if is_tried.any() and not self.is_covering:
            middle, _, slopes = self._best(boxes[is_tried], *self._parts.on(boxes[is_tried]))
            image[is_tried] = krawczyk_images(boxes[is_tried], middle, slopes)
        return image, gains
