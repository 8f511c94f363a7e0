"""From a guess to a certified bifurcation in several variables, with its kind.

The state lies in an *inner* flat that the map keeps, and the critical eigenvector in an *outer*
one. If they differ, the outer flat gets coordinates (v, u) in which the inner one is u = 0. The
Jacobian there is block triangular, so the block of u holds the eigenvalues across the inner flat.
A second branch meets the first where one of those is 1. To *blow up* is to write u = r·d, with one
entry of d held at 1, and to divide the equations of u by r. That leaves only the second branch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from operator import mul
from typing import Any, NamedTuple

from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.convert import (
    FieldsOnly,
    in_one_variable,
    integer_multiple,
    to_fmpq,
    to_fraction,
)
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.krawczyk import IsolatedZero
from analytic.algebra.polynomials import coefficients
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.algebra.roots import root_equal_to
from analytic.algebra.sources import Computed
from analytic.errors import LimitError
from analytic.models.polynomials import ring
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.branches.critical import (
    CriticalEquations,
    Test,
    determinant,
    excesses,
    value_at,
)
from analytic.systems.families.divided import multiplied_out
from analytic.systems.families.several import Flat, StateFamily, combined
from analytic.systems.families.terms import Term, Terms
from analytic.systems.system import Enclosed, Point

BITS = 192
#: Limits on the degree of a resultant, by the number of variables that it still has.
_MAX_DEGREES = (0, 240, 64, 24)
#: The largest matrix whose determinant is taken.
_MAX_MINORS = 10


class Candidate(NamedTuple):
    """Where floats expect a bifurcation. Nothing in it is trusted."""

    test: Test
    inner: Flat
    outer: Flat
    #: The coordinates in the inner flat, and then t.
    start: Sequence[float]
    #: Another outer flat, if the eigenvalue seems to be multiple.
    twin: Flat | None = None


class Across:
    """The map of an outer flat in the coordinates (v, u). The axes of u are at right angles to the
    inner flat, so that a symmetry that reverses u keeps v."""

    def __init__(self, ratios: Sequence[Ratio], inner: Flat, outer: Flat) -> None:
        self.kept, n = len(inner.axes), len(outer.axes)
        along = [[axis[u] for u in outer.pivots] for axis in inner.axes]
        # Entries that are equal throughout the outer flat count once.
        own = {
            column: u for u, column in enumerate(zip(outer.origin, *outer.axes, strict=True))
        }.values()
        products = [
            [sum((a[u] * b[u] for u in own), fmpq()) for b in outer.axes] for a in inner.axes
        ]
        solved = Flat.spanned([fmpq()] * n, products)
        bound = dict(zip(solved.pivots, solved.axes, strict=True))
        across = [
            [-bound[k][free] if k in bound else fmpq(k == free) for k in range(n)]
            for free in range(n)
            if free not in bound
        ]
        #: The coordinates (v, u) of a point z are (z - base)·inverse.
        self.base = [inner.origin[u] for u in outer.pivots]
        self.inverse = fmpq_mat(along + across).inv()
        *self._gens, self._t = (space := ratios[0].top.context()).gens()
        z = Flat(tuple(self.base), tuple(map(tuple, along + across)), ()).at(self._gens)
        moved = [
            Ratio(*(p.compose(*z, self._t) for p in (g.top - first * g.bottom, g.bottom)))
            for g, first in zip(ratios, self.base, strict=True)
        ]
        self.ratios = [combined(column, moved) for column in self.inverse.transpose().tolist()]
        self.h, names = excesses(self.ratios), (*space.names()[: self.kept], space.names()[-1])
        self._small: Any = Terms(names) if isinstance(space, Terms) else ring(names)

    def _on_inner(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        *v, t = self._small.gens()
        return polynomial.compose(*v, *[t * 0] * (len(self.h) - self.kept), t, ctx=self._small)

    def critical(self, test: Test, is_along: bool = False) -> CriticalEquations:
        """The equations on the inner flat, with the test across it, or else along it."""
        block = range(self.kept) if is_along else range(self.kept, len(self.h))
        M = [[self._on_inner(self.h[i].derivative(j)) for j in block] for i in block]
        B = [self._on_inner(self.ratios[i].bottom) for i in block]
        return CriticalEquations(list(map(self._on_inner, self.h[: self.kept])), test, M, B)

    @cached_property
    def is_mirrored(self) -> bool:
        """Whether reversing u is shown to be a symmetry of the equations."""
        signs = [1 if k < self.kept else -1 for k in range(len(self.h))]
        moves = [*map(mul, self._gens, signs), self._t]
        return not any(h.compose(*moves) - h * sign for h, sign in zip(self.h, signs, strict=True))

    @cached_property
    def is_scalar(self) -> bool:
        """Whether the Jacobian across the inner flat is shown to be a multiple of the identity."""
        own = self.critical(Test.ONE)
        rows = [
            [m - own.M[0][0] * int(i == j) for j, m in enumerate(r)] for i, r in enumerate(own.M)
        ]
        return not any(bottom - own.B[0] for bottom in own.B) and not any(map(any, rows))

    def _blown(self, polynomial: fmpq_mpoly, held: int) -> fmpq_mpoly:
        r = self._gens[held]
        moves = [x if k < self.kept or k == held else r * x for k, x in enumerate(self._gens)]
        return polynomial.compose(*moves, self._t)

    def blown_twice(self, held: int, test: Test) -> CriticalEquations:
        """The equations of a test off the inner flat, if the Jacobian across it `is_scalar`.

        Let G be the equation of r, divided by r. It is 0 at a fixed point off the flat, and on the
        flat it is that scalar. So if d·G is taken from the other equations, and G from the diagonal
        of the Jacobian, then r divides them. With -1 as the test, every fixed point counts. The
        product of two eigenvalues can be tested only where the inner flat is a point."""
        h, places = [self._blown(own, held) for own in self.h], range(len(self.h))
        G = _over(h[held], held)
        for i in places[self.kept :]:
            h[i] = G if i == held else _over(_over(h[i], held) - self._gens[i] * G, held)
        if test == Test.MINUS_ONE:
            return CriticalEquations(h, Test.PLAIN, [[G]])
        M = [[self._blown(own.derivative(j), held) for j in places] for own in self.h]
        for i in places[self.kept :]:
            M[i] = [_over(entry - G * int(i == j), held) for j, entry in enumerate(M[i])]
        if test == Test.ONE:
            return CriticalEquations(h, test, M)
        B = [self._blown(g.bottom, held) for g in self.ratios]
        return CriticalEquations(h, test, M, B, [self._gens[held]])

    def blown_up(self, held: int) -> CriticalEquations:
        """The equations of a fold of the second branch. The variable `held` is r. If they are even
        in r, the test has the factor r, and that is divided out too."""
        h = [self._blown(own, held) for own in self.h]
        h[self.kept :] = [_over(own, held) for own in h[self.kept :]]
        M = [[own.derivative(k) for k in range(len(h))] for own in h]
        for row in M if self.is_mirrored else ():
            row[held] = _over(row[held], held)
        return CriticalEquations(h, Test.ONE, M)


def _over(polynomial: Any, k: int) -> Any:
    """The quotient by a variable that divides it."""
    is_term = isinstance(polynomial, Term)
    return polynomial.over(k) if is_term else polynomial / polynomial.context().gen(k)


@dataclass(frozen=True, eq=False)
class Event(Enclosed):
    """A certified zero of some critical equations, in the coordinates of a flat and t."""

    critical: CriticalEquations
    zero: IsolatedZero
    flat: Flat
    #: The flat that holds the critical eigenvector.
    outer: Flat
    #: The shares in those coordinates, unless they are the entries themselves.
    shares: Sequence[Ratio] | None
    #: None where no eigenvalue is on the unit circle after all.
    kind: Kind | None = None

    def point(self, bits: int = BITS) -> list[arb]:
        return self.zero.narrowed(self.critical, bits)

    def entries(self, bits: int = BITS) -> list[arb]:
        *v, _ = self.point(bits)
        with balls.precision(bits + 32):
            return list(map(arb, self.flat.at(v)))

    def signs(self) -> list[int | None]:
        """Those of the entries. At a large K, one may be within 10^-1000 of the border."""
        for bits in (BITS, 1024, 4096):
            if None not in (signs := list(map(balls.sign, self.entries(bits)))):
                break
        return signs

    def balls(self, bits: int) -> Sequence[arb]:
        if self.shares is None:
            return self.entries(bits)
        have, found = vars(self).get("_known", (0, []))
        if have >= bits:
            return list(found)
        for working in balls.rising(bits + 64):
            with balls.precision(working):
                known = {id(share): share for share in self.shares}
                values = {key: ratio_at(share, self.point(working)) for key, share in known.items()}
                if all(value.rad() < arb((1, -bits)) for value in values.values()):
                    break
        found = [values[id(share)] for share in self.shares]
        vars(self)["_known"] = bits, found
        return list(found)

    @property
    def cells(self) -> list[int]:
        """For each share, the first that is the same throughout the flat."""
        keys: list[Any] = list(self.shares or zip(self.flat.origin, *self.flat.axes, strict=True))
        return list(map(keys.index, keys))

    def exactly(self) -> tuple[Real, Point]:
        """The value of t and the state, each in its exact form where that is affordable."""
        point = self.point()
        near = [to_fraction(x.mid().fmpq()).limit_denominator(1 << 40) for x in point]
        short = list(map(to_fmpq, near))
        with balls.precision(4 * BITS):
            is_home = all(home.contains(x) for home, x in zip(self.zero.home, short, strict=True))
            is_home &= all(own.overlaps(arb(x)) for own, x in zip(point, short, strict=True))
        if is_home and self.critical.holds_at(near):
            shares = self.flat.at(short[:-1])
            if self.shares is not None and isinstance(self.shares[0].top, Term):
                return Real(near[-1]), self._state()
            if self.shares is not None:
                shares = [share.top(*short) / share.bottom(*short) for share in self.shares]
            return Real(near[-1]), tuple(map(to_fraction, shares))
        state = self._state()
        if (polynomial := self._eliminated()) is None:
            return Real(None, _Threshold(self)), state
        if polynomial.total_degree() == 1:
            constant, slope = in_one_variable(polynomial).coeffs()
            return Real(to_fraction(-constant / slope)), state
        return root_equal_to(_Threshold(self), integer_multiple(in_one_variable(polynomial))), state

    @cached_property
    def corner(self) -> Flat | None:
        """The point that is left where the entries that seem to be 0 are so, if the state is that.

        The point must be fixed at every t. It is then the only fixed point in any box around it
        on which the Jacobian of the equations is regular."""
        (*v, t), fixed = self.point(), self.critical.fixed
        face = self.flat.where([-1 if x.contains(0) else u for u, x in enumerate(self.entries())])
        if face is None or face.axes or any(self._at(face, h) for h in fixed):
            return None
        with balls.precision(BITS):
            box = [x.union(arb(face.origin[u])) for x, u in zip(v, self.flat.pivots, strict=True)]
            slopes = [[value_at(h.derivative(k), [*box, t]) for k in range(len(v))] for h in fixed]
            return face if not v or balls.sign(determinant(slopes)) else None

    def _at(self, point: Flat, polynomial: Any) -> Any:
        space = polynomial.context()
        place = (space.constant(point.origin[u]) for u in self.flat.pivots)
        return polynomial.compose(*place, space.gens()[-1])

    def _state(self) -> Point:
        if (corner := self.corner) is None:
            return self
        if self.shares is None:
            return tuple(map(to_fraction, corner.origin))
        pairs = [[self._at(corner, p) for p in (g.top, g.top - g.bottom)] for g in self.shares]
        return self if any(map(all, pairs)) else tuple(Fraction(bool(top)) for top, _ in pairs)

    def _eliminated(self) -> fmpq_mpoly | None:
        """An irreducible polynomial in t that vanishes here. A resultant of polynomials that
        vanish here does so too, and of its factors only those that may vanish are kept."""
        point, critical = self.point(), self.critical
        if isinstance(critical.M[0][0], Term):
            return None
        highest = max(p.total_degree() for p in critical.polynomials)
        if len(point) > 4 or len(critical.M) > 3 or highest > _MAX_DEGREES[min(len(point), 3)]:
            return None

        def vanishing(polynomial: fmpq_mpoly) -> fmpq_mpoly:
            with balls.precision(BITS):
                own = (f for f, _ in polynomial.factor()[1] if not balls.sign(value_at(f, point)))
                return reduce(mul, own) if polynomial else polynomial

        left = [vanishing(p) for p in critical.equations(critical.polynomials) if p]
        for k in range(len(point) - 1):
            holding = sorted((p for p in left if p.degrees()[k]), key=lambda p: p.degrees()[k])
            left = [p for p in left if not p.degrees()[k]]
            for other in holding[1:]:
                a, b = holding[0], other
                degree = a.total_degree() * b.degrees()[k] + b.total_degree() * a.degrees()[k]
                if degree - a.degrees()[k] * b.degrees()[k] > _MAX_DEGREES[len(point) - 1 - k]:
                    continue
                left += [vanishing(p) for p in [a.resultant(b, k)] if p]
        return min(left, key=len, default=None)


@dataclass(frozen=True, eq=False)
class _Threshold(FieldsOnly, Computed):
    event: Event

    def compute(self, complement: bool, working: int) -> arb:
        value = self.event.point(working)[-1]
        return 1 - value if complement else value


def ratio_at(ratio: Ratio, point: Sequence[arb]) -> arb:
    return value_at(ratio.top, point) / value_at(ratio.bottom, point)


def critical_of(family: StateFamily, flat: Flat, test: Test) -> CriticalEquations | None:
    """The equations in a flat, unless the map leaves it. In one variable, they leave out the
    points of a shorter period."""
    if not flat.axes or (ratios := family.on(flat)) is None:
        return None
    if not all(h := excesses(ratios)):
        return None
    h, factor = _without_factor(h)
    critical = replace(CriticalEquations.of(h, test, [g.bottom for g in ratios]), factor=factor)
    if family.model.dimension > 1:
        return critical
    for lower in family.divisors:
        (shorter,) = excesses(lower.on(flat) or ())
        h = [h[0] / h[0].gcd(shorter)]
    return replace(critical, fixed=h, M=[[h[0].derivative(0)]] if test == Test.ONE else critical.M)


def _without_factor(h: list[Any]) -> tuple[list[Any], list[Any]]:
    """The equations over their common factor in t alone, and that, if there is one. A factor such
    as the turnover would make every state a solution where it vanishes."""
    space, own = h[0].context(), h
    if is_term := isinstance(space, Terms):
        try:
            own, back = multiplied_out([term.entry for term in h], space.names()[-1:])
        except LimitError:
            return h, []
    factor = reduce(fmpq_mpoly.gcd, own)
    for k in range(factor.context().nvars() - 1):
        factor = reduce(fmpq_mpoly.gcd, coefficients(factor, k), factor)
    if factor.is_one():
        return h, []
    parts = [*(each / factor for each in own), factor]
    parts = [Term(back(each), space) for each in parts] if is_term else parts
    return parts[:-1], parts[-1:]


def across(family: StateFamily, inner: Flat, outer: Flat) -> Across | None:
    """None unless the map keeps both flats, and the one lies in the other."""
    own = [inner.origin[u] for u in outer.pivots]
    joint = Flat.spanned(inner.origin, [*inner.axes, *outer.axes])
    if joint != outer or tuple(outer.at(own)) != inner.origin or family.on(inner) is None:
        return None
    return None if (ratios := family.on(outer)) is None else Across(ratios, inner, outer)


def certified(family: StateFamily, guess: Candidate) -> Event | None:
    """The zero to which the guess leads, if it is regular and its eigenvalues can be told."""
    test, inner, outer = guess[:3]
    sides = None if inner == outer else across(family, inner, outer)
    critical = (
        critical_of(family, inner, test) if inner == outer else sides and sides.critical(test)
    )
    if (
        not critical
        or not 0 < (n := len(critical.M)) * (n - 1 if test == Test.PAIR else 2) <= 2 * _MAX_MINORS
    ):
        return None
    if (zero := IsolatedZero.near(critical, list(map(arb, guess.start)))) is None:
        return None
    shares = None
    if family.is_heard:
        # Balls would never show that a term is 0, so an absent share is written as that.
        shares = [g if g.top else Ratio(g.top * 0, g.bottom) for g in family.following(inner)[0]]
    event = Event(critical, zero, inner, outer, shares)
    for bits in (BITS, 4 * BITS):
        point = event.point(bits)
        with balls.precision(bits):
            if all(balls.sign(value_at(g.bottom, point)) for g in family.following(inner)[1]):
                break
    else:
        return None
    with balls.precision(bits):
        if test == Test.PAIR:
            return _with_pair(event)
        if test == Test.MINUS_ONE or sides is None:
            return replace(event, kind=Kind.FOLD if test == Test.ONE else Kind.FLIP)
        if _is_repeated(family, guess, critical, point):
            return replace(event, kind=Kind.SYMMETRY_BREAKING)
        return replace(event, kind=_meeting(sides, critical, point))


def _is_repeated(
    family: StateFamily, guess: Candidate, own: CriticalEquations, point: Sequence[arb]
) -> bool:
    """Whether the twin has the same test everywhere, and an eigenvector of its own: the flat that
    it has in common with the outer one has none."""
    if guess.twin is None or (twin := across(family, guess.inner, guess.twin)) is None:
        return False
    other = twin.critical(Test.ONE)
    if determinant(own.M) * reduce(mul, other.B) - determinant(other.M) * reduce(mul, own.B):
        return False
    if (common := guess.outer.meet(guess.twin)) == guess.inner:
        return True
    sides = common and across(family, guess.inner, common)
    return bool(sides and balls.sign(sides.critical(Test.ONE).values(point)[-1]))


def _meeting(sides: Across, critical: CriticalEquations, point: Sequence[arb]) -> Kind:
    """The second branch crosses the first, or by symmetry turns back on it."""
    if not second_branch(sides, critical, point)[1]:
        return Kind.DEGENERATE
    return Kind.PITCHFORK if sides.is_mirrored else Kind.TRANSCRITICAL


def second_branch(
    sides: Across, critical: CriticalEquations, point: Sequence[arb]
) -> tuple[list[arb], int]:
    """Its direction d, and the sign of the blown-up test there, which is 0 if that is not known."""
    M = [[value_at(entry, point) for entry in row] for row in critical.M]
    for held in range(len(M)):
        d: list[arb] = []
        if len(M) > 1:
            others = arb_mat([[*row[:held], *row[held + 1 :]] for row in M])
            right = others.transpose() * arb_mat([[-row[held]] for row in M])
            d = list((others.transpose() * others).solve(right, nonstop=True).entries())
        blown = sides.blown_up(sides.kept + held)
        there = [*point[:-1], *d[:held], arb(0), *d[held:], point[-1]]
        if not all(x.is_finite() for x in there):
            continue
        if sign := balls.sign(blown.values(there)[-1]):
            return [*d[:held], arb(1), *d[held:]], sign
    return [], 0


def _with_pair(event: Event) -> Event | None:
    """Two eigenvalues have the product 1. It is a bifurcation if they are conjugate."""
    point, (M, B) = event.point(), (event.critical.M, event.critical.B)
    rows = [
        [
            ratio_at(Ratio(reduce(mul, event.critical.factor, e), B[i]), point) + int(i == j)
            for j, e in enumerate(row)
        ]
        for i, row in enumerate(M)
    ]
    roots = acb_mat(rows).eig(nonstop=True)
    if all(balls.sign(abs(root) - 1) for root in roots):
        return event
    pairs = [
        (a, b) for k, a in enumerate(roots) for b in roots[:k] if not balls.sign(abs(a * b - 1))
    ]
    if len(pairs) == 1 and balls.sign(pairs[0][0].imag):
        # The conjugates of the two have the product 1 as well, so they are the same two.
        return replace(event, kind=Kind.NEIMARK_SACKER)
    return None


def placed(family: StateFamily, entries: Sequence[arb], t: arb) -> Intervals:
    """A point in the coordinates of the whole domain and t."""
    with balls.precision(BITS):
        return Intervals.of([*(entries[u] for u in family.whole.pivots), t])
