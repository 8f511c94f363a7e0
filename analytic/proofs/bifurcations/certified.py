"""Single bifurcations, certified by Krawczyk's test.

Let g(x, t) = f - x, where x is the share and t the parameter. A bifurcation solves g = 0 and
f' = ±1. The *reach* is a distance in x and one in t, within which |g| <= M even for complex values.
In units of the reach, and within half of it, no derivative of g up to order 4 exceeds 4!·2⁴·M, by
Cauchy's estimate. That bounds the error of a difference quotient of step h, and its change across
a box of radius h. So a few values of g and its slope enclose every derivative that the test needs.
A typed map needs no such bound, since its derivatives are formulas.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from flint import acb, arb, arb_mat, ctx

from analytic.algebra import balls
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.intervals import Interval
from analytic.algebra.krawczyk import IsolatedZero, correct_bits
from analytic.algebra.real import Real
from analytic.algebra.sources import Computed
from analytic.errors import InputError, Undecided
from analytic.models.expression import Expr, Symbol
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind
from analytic.systems.families.family import Family, derivative, vanishes

Pair = tuple[Fraction, Fraction]

#: The kinds that are found on a share that is always fixed.
ON_LINES = Kind.TRANSCRITICAL, Kind.PITCHFORK

_BOUND = 16
_ERROR = 384 * _BOUND
#: How far a solution is narrowed in search of the signs that show its kind.
_LAST_BITS = 4_000
#: The most bits that a solution very near an end may use in addition.
_MOST_SPARE = 1 << 15


class Guess(NamedTuple):
    """x and t, good to some 60 bits of `scale`: two powers of two within which there is a model."""

    centre: Pair
    scale: Pair


def power_below(value: Fraction) -> Fraction:
    """A power of two below the value, and within a factor of 4 of it."""
    return Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 1)


class _Derivatives(NamedTuple):
    """Balls around derivatives of g throughout a box, in units of the reach."""

    x: arb
    t: arb
    xx: arb
    xt: arb


@dataclass(frozen=True)
class BifurcationEquations:
    """The equations of one kind of bifurcation. The unknowns count reaches from `origin`.

    For a transcritical point x must be a line, and for a pitchfork one that is flat. There g = 0
    holds already, and t is the only unknown. Off the lines, a transcritical point is a common zero
    of two `factors` of g.
    """

    family: Family
    kind: Kind
    origin: Pair
    reach: Pair
    factors: Sequence[Expr] = ()

    @property
    def unknowns(self) -> int:
        return 1 if self.kind in ON_LINES and not self.factors else 2

    def place(self, box: Sequence[arb]) -> Pair:
        """x and t at the centre of a box."""
        moves = [Fraction(0), *(to_fraction(ball.mid().fmpq()) for ball in box)][-2:]
        x, t = (c + move * r for c, move, r in zip(self.origin, moves, self.reach, strict=True))
        return x, t

    def _working(self, bits: int) -> int:
        """Near an end, g is as small as a power of the reach, and needs that many more bits."""
        return bits + 64 + 2 * self.reach[0].denominator.bit_length()

    def values(self, point: Sequence[arb]) -> list[arb]:
        if self.factors:
            return [self._typed(point, "", own) for own in self.factors]
        working = self._working(ctx.prec)
        with balls.precision(working):
            g, slope = self.family.values(*self.place(point), working)
            miss = (slope + 2 * (self.kind == Kind.FLIP)) * to_ball(self.reach[0])
        return [g, miss][-self.unknowns :]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        if self.factors:
            return arb_mat([[self._typed(box, way, own) for own in self.factors] for way in "xt"])
        g = self._derivatives(box)
        return arb_mat([[g.x, g.xx], [g.t, g.xt]] if self.unknowns == 2 else [[g.xt]])

    def _derivatives(self, box: Sequence[arb]) -> _Derivatives:
        bits = correct_bits(box)
        if bits < 3 or not all(abs(ball) < 0.25 for ball in box):
            return _Derivatives(*[arb.nan()] * 4)
        if self.family.formula is not None:
            return _Derivatives(*(self._typed(box, way) for way in ("x", "t", "xx", "xt")))
        (x, t), h, working = self.place(box), Fraction(1, 1 << bits), self._working(2 * bits)
        inwards = -1 if x == 1 else 1
        with balls.precision(working):
            (g, slope), (_, beside), (g_later, later) = (
                self.family.values(x + i * h * self.reach[0], t + j * h * self.reach[1], working)
                for i, j in ((0, 0), (inwards, 0), (0, 1))
            )
            unit, small, blur = to_ball(self.reach[0]), to_ball(h), _blur(h)
            return _Derivatives(
                x=slope * unit + blur,
                t=(g_later - g) / small + blur,
                xx=inwards * (beside - slope) * unit / small + blur,
                xt=(later - slope) * unit / small + blur,
            )

    def _typed(self, box: Sequence[arb], way: str, factor: Expr | None = None) -> arb:
        """A derivative of a formula's g, or of a factor, along each letter x and t in `way`."""
        names, f = ("x", self.family.name), self.family.formula
        assert f is not None
        g, unit = factor or f - Symbol("x"), Fraction(1)
        for axis in map("xt".index, way):
            g, unit = derivative(g, names[axis]), unit * self.reach[axis]
        # Linear equations can be solved exactly, and their box then has no last correct bit.
        is_point = all(ball.is_exact() for ball in box)
        with balls.precision(self._working(ctx.prec if is_point else 2 * correct_bits(box))):
            sides = zip(names, self.origin, [arb(0), *box][-2:], self.reach, strict=True)
            point = {name: acb(to_ball(c) + move * to_ball(r)) for name, c, move, r in sides}
            # Only complex balls have whole powers where they hold 0.
            value = acb(g.evaluate(point, lambda c: acb(to_ball(c))))
            return value.real * to_ball(unit) if value.imag.is_zero() else arb.nan()

    def _third_derivative(self, box: Sequence[arb]) -> arb:
        """Only for a box on which `_derivatives` are finite."""
        if self.family.formula is not None:
            return self._typed(box, "xxx")
        bits = correct_bits(box)
        (x, t), h, working = self.place(box), Fraction(1, 1 << bits), self._working(3 * bits)
        with balls.precision(working):
            left, middle, right = (
                self.family.values(x + i * h * self.reach[0], t, working)[1] for i in (-1, 0, 1)
            )
            return (right - 2 * middle + left) * to_ball(self.reach[0] / h**2) + _blur(h)

    def is_proper(self, box: Sequence[arb]) -> bool:
        """Whether the derivatives that this kind of bifurcation needs are not zero in the box."""
        g = self._derivatives(box)
        if not g.xx.is_finite():
            return False
        with balls.precision(128):
            if self.kind == Kind.TRANSCRITICAL:
                return bool(balls.sign(g.xx))
            if self.kind == Kind.FOLD:
                return bool(balls.sign(g.t) and balls.sign(g.xx))
            third = self._third_derivative(box)
            if self.kind == Kind.PITCHFORK:
                return bool(balls.sign(third))
            return bool(balls.sign(2 * third * to_ball(self.reach[0]) + 3 * g.xx * g.xx))


def _blur(h: Fraction) -> arb:
    """The error of a difference quotient of step h, and its change along both axes of the box."""
    return 3 * _ERROR * to_ball(h) * arb(0, 1)


@dataclass(frozen=True, eq=False)
class CertifiedPoint:
    """A bifurcation that is the only solution of its equations in a small box."""

    equations: BifurcationEquations
    zero: IsolatedZero

    def enclosure(self, axis: int, bits: int) -> tuple[Fraction, Fraction]:
        """A centre and a radius for x or t. The radius is 2^-bits of the reach."""
        centre = self.equations.place(self.zero.narrowed(self.equations, bits))
        return centre[axis], self.equations.reach[axis] / 2**bits

    def events(self) -> list[Bifurcation]:
        """The bifurcation, and in a symmetric family its mirror image."""
        value, share = self._fractions() or (Real(source=_Coordinate(self, a)) for a in (1, 0))
        kind, is_symmetric = self.equations.kind, self.equations.family.is_symmetric
        if is_on_line := self.equations.unknowns == 1:
            share = Real(self.equations.origin[0])
        if is_symmetric and (share.rational == 0.5 if is_on_line else self._is_own_mirror_image()):
            return [Bifurcation(value, kind, Real(Fraction(1, 2)))]
        return [
            Bifurcation(value, kind, at) for at in (share, share.complement)[: 1 + is_symmetric]
        ]

    def _fractions(self) -> tuple[Real, Real] | None:
        """t and x, if short fractions inside the home box solve the equations exactly."""
        own, bits = self.equations, max(correct_bits(self.zero.home) + 8, 64)
        near = [self.enclosure(axis, bits) for axis in (0, 1)]
        x, t = short = [centre.limit_denominator(1 << 20) for centre, _ in near]
        if any(
            abs(end - centre) > radius for end, (centre, radius) in zip(short, near, strict=True)
        ):
            return None
        if own.factors:
            is_exact = all(vanishes(f, **{"x": x, own.family.name: t}) for f in own.factors)
        else:
            is_line = own.unknowns == 2 or x == own.origin[0]
            is_exact = is_line and own.family.is_fixed(x, t, 1 - 2 * (own.kind == Kind.FLIP))
        return (Real(t), Real(x)) if is_exact else None

    def _is_own_mirror_image(self) -> bool:
        """The mirror image is a solution too. If it lies in the home box, it is the same one."""
        home = self.zero.home
        x, radius = self.enclosure(0, correct_bits(home) + 8)
        room = self.equations.reach[0] * to_fraction(home[0].rad().fmpq()) / 2
        return abs(1 - x - self.equations.place(home)[0]) + radius <= room


def certify(
    family: Family,
    kind: Kind,
    guess: Guess | None,
    is_bent: bool = False,
    factors: Sequence[Expr] = (),
) -> CertifiedPoint | None:
    """The bifurcation of this kind beside the guess, if one can be proved to be there. A family
    `is_bent` if it is known to have no triple fixed point, so that g'' need not be told from 0."""
    if guess is None:
        return None
    centre, scale = guess
    if kind in ON_LINES and not factors:
        if centre[0] not in family.lines or (kind == Kind.PITCHFORK) != family.is_flat(centre[0]):
            return None
    # The solution is within `scale` of the centre, and one outside [0, 1] is no bifurcation.
    elif not scale[0] <= centre[0] <= 1 - scale[0]:
        return None
    for shrink in range(0, 200, 4):
        reach = scale[0] / 2**shrink, scale[1] / 2**shrink
        with balls.precision(128 + max(c.denominator.bit_length() for c in centre)):
            if family.formula is not None or family.bound(*centre, reach) < _BOUND:
                break
    else:
        return None
    equations = BifurcationEquations(family, kind, centre, reach, factors)
    # A step can end where the description is no model.
    with suppress(InputError, Undecided):
        # Near an end the slopes are as small as the square of the reach.
        bits, spare = 0, min(16 * reach[0].denominator.bit_length(), _MOST_SPARE)
        zero = IsolatedZero.near(equations, [arb(0)] * equations.unknowns, spare)
        while zero is not None and bits <= _LAST_BITS + spare // 2:
            box = zero.narrowed(equations, bits)
            if (is_bent and kind == Kind.TRANSCRITICAL) or equations.is_proper(box):
                return CertifiedPoint(equations, zero)
            bits = correct_bits(box) * 3 // 2
    return None


def by_guesses(family: Family, span: Interval, guesses: Iterable[tuple[Kind, Guess]]) -> Findings:
    """Those of the guesses that can be certified. Nothing is shown about the rest of `span`."""
    points = (certify(family, kind, guess) for kind, guess in guesses)
    events = (e for point in points if point for e in point.events() if e.value in span)
    # The same bifurcation may have been guessed twice.
    distinct = {(e.kind, e.value.text(25), e.at and e.at.text(25)): e for e in events}
    return Findings(list(distinct.values()), [span])


@dataclass(frozen=True, eq=False)
class _Coordinate(Computed):
    solution: CertifiedPoint
    axis: int

    def compute(self, complement: bool, working: int) -> arb:
        centre, radius = self.solution.enclosure(self.axis, working - 24)
        return to_ball(1 - centre if complement else centre) + to_ball(radius) * arb(0, 1)
