"""Single bifurcations, certified by the interval Newton method.

In coordinates ξ and τ that run over the unit disc, let |g| <= M. Within half that radius, no
derivative of g up to order 4 exceeds 4!·2⁴·M. That bounds the error of a difference quotient of
step h, and its change across a box of radius h. If the Newton step that these enclosures give lies
inside the box, the box holds exactly one solution of g = 0, f' = ±1, and the step encloses it.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.errors import Undecided
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.systems.families.surface import Surface

Pair = tuple[Fraction, Fraction]

_BOUND = 16
_ERROR = 384 * _BOUND
_FIRST_BITS, _LAST_BITS = 40, 4_000


class Step(NamedTuple):
    """The way to the solution in units of the reach, and whether it is of the expected kind."""

    x: arb
    t: arb
    is_proper: bool


def newton_step(
    surface: Surface, kind: Kind, centre: Pair, reach: Pair, bits: int, error: int = 0
) -> Step:
    """With an `error` of 0 it is only a guide.

    For a transcritical point x must be an end that is always fixed, and for a pitchfork the
    middle of a symmetric family.
    """
    (x, t), (across, along), h = centre, reach, Fraction(1, 1 << bits)
    working = 3 * bits + 64 + 2 * across.denominator.bit_length()
    across = -across if x == 1 else across
    with balls.precision(working):
        unit, small = to_ball(across), to_ball(h)
        blur = 3 * error * small * arb(0, 1)
        (g, slope), (_, right), (g_later, later) = (
            surface.values(x + i * h * across, t + j * h * along, working)
            for i, j in ((0, 0), (1, 0), (0, 1))
        )
        g_x, g_t = slope * unit + blur, (g_later - g) / small + blur
        g_xx, g_xt = ((other - slope) * unit / small + blur for other in (right, later))
        miss = (slope + 2 * (kind == Kind.FLIP)) * unit
        if kind == Kind.TRANSCRITICAL:
            return Step(arb(0), -miss / g_xt, bool(balls.sign(g_xx)))
        if kind == Kind.FOLD:
            is_proper = bool(balls.sign(g_t) and balls.sign(g_xx))
        else:
            left = surface.values(x - h * across, t, working)[1]
            g_xxx = (right - 2 * slope + left) * unit / (small * small) + blur
            if kind == Kind.PITCHFORK:
                return Step(arb(0), -miss / g_xt, bool(balls.sign(g_xxx)))
            is_proper = bool(balls.sign(2 * g_xxx * unit + 3 * g_xx * g_xx))
        determinant = g_x * g_xt - g_t * g_xx
        return Step(
            (g_t * miss - g_xt * g) / determinant, (g_xx * g - g_x * miss) / determinant, is_proper
        )


def moved(centre: Pair, reach: Pair, step: Step, bits: int) -> Pair:
    """The end of the step, on a grid of 2^-bits of the reach."""
    x, t = (
        round(c / r * 2**bits + to_fraction(d.mid().fmpq()) * 2**bits) * r / 2**bits
        for c, r, d in zip(centre, reach, step[:2], strict=True)
    )
    return x, t


@dataclass(eq=False)
class Solution:
    """The only solution within 2^-`home_bits` of the reach around `home`."""

    surface: Surface
    kind: Kind
    reach: Pair
    home: Pair
    home_bits: int
    #: The solution is also within 2^-`bits` of the reach around `centre`.
    centre: Pair
    bits: int

    @classmethod
    def near(cls, surface: Surface, kind: Kind, guess: Pair, scale: Pair) -> Solution | None:
        """`guess` must be good to some 60 bits of `scale`, a pair of powers of two."""
        for shrink in range(0, 200, 4):
            reach = scale[0] / 2**shrink, scale[1] / 2**shrink
            with balls.precision(128 + max(c.denominator.bit_length() for c in guess)):
                if surface.bound(*guess, reach) < _BOUND:
                    break
        else:
            return None
        centre, bits = guess, _FIRST_BITS
        while bits <= _LAST_BITS:
            step = newton_step(surface, kind, centre, reach, bits, _ERROR)
            if _is_inside(step, bits) and step.is_proper:
                return cls(surface, kind, reach, centre, bits, centre, bits)
            step = newton_step(surface, kind, centre, reach, 2 * bits)
            # A dozen steps this short stay well inside half the reach.
            if not _is_inside(step, 6):
                return None
            centre, bits = moved(centre, reach, step, 4 * bits), bits * 3 // 2
        return None

    def enclosure(self, axis: int, bits: int) -> tuple[Fraction, Fraction]:
        """A centre and a radius for x or t. The radius is at most 2^-bits of the reach."""
        while self.bits < bits:
            self._narrow(min(bits, self.bits * 3 // 2))
        return self.centre[axis], self.reach[axis] / 2**self.bits

    def _narrow(self, bits: int) -> None:
        centre, problem = self.centre, (self.surface, self.kind)
        for _ in range(8):
            step = newton_step(*problem, centre, self.reach, bits + 8)
            centre = moved(centre, self.reach, step, bits + 32)
            is_home = all(
                abs(c - h) + r / 2**bits <= r / 2**self.home_bits
                for c, h, r in zip(centre, self.home, self.reach, strict=True)
            )
            if is_home and _is_inside(
                newton_step(*problem, centre, self.reach, bits, _ERROR), bits
            ):
                self.centre, self.bits = centre, bits
                return
        raise Undecided(f"a bifurcation could not be refined to {bits:,} bits.")

    def events(self, is_symmetric: bool) -> list[Bifurcation]:
        """The bifurcation, and in a symmetric family its mirror image."""
        value, share = (Real(source=_Coordinate(self, axis)) for axis in (1, 0))
        if self.kind == Kind.PITCHFORK or (is_symmetric and self.holds_half):
            return [Bifurcation(value, self.kind, Real(Fraction(1, 2)))]
        if self.kind == Kind.TRANSCRITICAL:
            share = Real(self.home[0])
        return [Bifurcation(value, self.kind, at) for at in (share, share.complement)][
            : 1 + is_symmetric
        ]

    @property
    def holds_half(self) -> bool:
        """Whether the solution and its mirror image are both at home, and so are one."""
        x, radius = self.enclosure(0, self.home_bits + 8)
        return abs(1 - x - self.home[0]) + radius <= self.reach[0] / (1 << self.home_bits)


def _is_inside(step: Step, bits: int) -> bool:
    return all(part.abs_upper() < arb((1, -bits - 1)) for part in step[:2])


@dataclass(frozen=True, eq=False)
class _Coordinate(Source):
    solution: Solution
    axis: int

    def _enclose(self, bits: int, complement: bool) -> arb:
        def compute(working: int) -> arb:
            centre, radius = self.solution.enclosure(self.axis, working - 24)
            return to_ball(1 - centre if complement else centre) + to_ball(radius) * arb(0, 1)

        return balls.accurately(compute, bits, 1 << 12)

    def ball(self, bits: int) -> arb:
        return self._enclose(bits, False)

    def complement(self, bits: int) -> arb:
        return self._enclose(bits, True)
