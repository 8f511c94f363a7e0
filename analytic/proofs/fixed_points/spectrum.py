"""The spectral radius ρ of a Jacobian, however its eigenvalues repeat."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb, arb_mat, fmpq_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.errors import Undecided
from analytic.proofs.fixed_points.records import Stability
from analytic.systems.charts import chart_of
from analytic.systems.rings import identity, radius_bounds
from analytic.systems.system import Enclosed, Point, System, enclosure

#: The longest fractions, times the dimension, in a characteristic polynomial that is factored.
_MAX_EXACT_BITS = 20_000


@dataclass(frozen=True, eq=False)
class _Radius(FieldsOnly, Source):
    system: System
    state: Point
    period: int = 1

    def jacobian(self, bits: int) -> arb_mat:
        known, matrix = vars(self).get("_jacobian", (0, None))
        if known < bits:
            with balls.precision(bits):
                chart = chart_of(self.system, None, self.period)
                matrix = chart.jacobian_of(enclosure(self.state, bits))
            vars(self)["_jacobian"] = bits, matrix
        return matrix  # type: ignore[no-any-return]

    def bounds(self, bits: int, squarings: int) -> tuple[arb, arb]:
        matrix = self.jacobian(bits)
        with balls.precision(bits):
            return radius_bounds(matrix, squarings)

    def ball(self, bits: int) -> arb:
        best: arb | None = vars(self).get("_best")
        for factor in (2, 4, 8, 16, 64):
            if best is not None and balls.is_accurate(best, bits):
                return best
            working = -(-factor * (bits + 8) // 128) * 128
            low, high = self.bounds(working, bits + 12 + (bits + 12).bit_length() * factor // 4)
            with balls.precision(working):
                vars(self)["_best"] = best = low.union(high)
        raise Undecided("a spectral radius could not be refined.")


class Spectrum(NamedTuple):
    stability: Stability
    #: None where it could not be told from 0, or from 1.
    radius: Real | None
    #: The upper one is infinite where the Jacobian could not be bounded.
    bounds: tuple[Fraction, Fraction | float]
    #: Whether 1 is shown to be no eigenvalue, so that no other fixed point is arbitrarily near.
    is_isolated: bool


def spectrum(system: System, state: Point, period: int = 1) -> Spectrum:
    """The stability of a fixed point of `period` generations, against all directions within the
    domain."""
    chart = chart_of(system, None, period)
    if not chart.dimension:
        return known(Fraction(0), True)
    most = _MAX_EXACT_BITS // chart.dimension
    if not isinstance(state, Enclosed) and chart.is_short(state, most):
        exact = chart.jacobian_of(list(map(to_fmpq, state)))
        if (rational := _rational_radius(exact)) is not None:
            return known(rational, (exact - identity(chart.dimension)).det() != 0)
    source = _Radius(system, state, period)
    for bits in (128, 256, 1024):
        low, high = source.bounds(bits, max(64, bits // 4))
        if (high < 1 or low > 1) and (bits > 128 or high - low < low / (1 << 48)):
            break
    if not high.is_finite():
        # The map has no derivative here, or none that balls can bound.
        return Spectrum(Stability.UNDECIDED, None, (Fraction(0), math.inf), False)
    if high.is_zero():
        return known(Fraction(0), True)
    with balls.precision(bits):
        is_isolated = high < 1 or (source.jacobian(bits) - identity(chart.dimension)).det() != 0
        # A radius that is next to nothing would make a very long fraction.
        least = arb(2) ** -1000
        ends = (low if low > least else arb(0)), max(high, least)
    stability = (
        Stability.STABLE if high < 1 else Stability.UNSTABLE if low > 1 else Stability.UNDECIDED
    )
    below, above = (to_fraction(end.fmpq()) for end in ends)
    radius = Real(source=source) if low > 0 and stability != Stability.UNDECIDED else None
    return Spectrum(stability, radius, (below, above), is_isolated)


def between(system: System, state: Point, low: Fraction, high: Fraction) -> Spectrum:
    """The same at an isolated point, given positive bounds on ρ that are on one side of 1."""
    stability = Stability.STABLE if high < 1 else Stability.UNSTABLE
    return Spectrum(stability, Real(None, _Radius(system, state)), (low, high), True)


def known(radius: Fraction, is_isolated: bool) -> Spectrum:
    kind = (Stability.STABLE, Stability.MARGINAL, Stability.UNSTABLE)[(radius >= 1) + (radius > 1)]
    return Spectrum(kind, Real(radius), (radius, radius), is_isolated)


def _rational_radius(matrix: fmpq_mat) -> Fraction | None:
    """ρ, where a rational eigenvalue or one on the unit circle is the largest."""
    largest, others = Fraction(0), []
    for factor, _ in matrix.charpoly().numer().factor()[1]:
        a, b, *c = factor.coeffs()
        if not c:
            largest = max(largest, abs(Fraction(int(a), int(b))))
        elif factor.is_cyclotomic() or (c == [a] and b * b < 4 * a * a):
            largest = max(largest, Fraction(1))
        else:
            others.append(factor)
    with balls.precision(128):
        roots: list[Any] = [pair for factor in others for pair in factor.complex_roots()]
        return largest if all(abs(root) < to_fmpq(largest) for root, _ in roots) else None
