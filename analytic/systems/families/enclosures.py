"""Bounds on a family and its derivatives over whole batches of rectangles, in float intervals.

A rectangle has a range of the share x, and a range of the *position* τ of the parameter:

    t = low + (high - low)·s,    where    s = 1/(1 + e^-τ).

So the open range of t is the whole line of τ, and a threshold that is 1e-10000 from an end is at
a position of modest size. An end of ±`FAR` stands for infinity.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq_poly

from analytic.algebra.convert import to_fraction, to_polynomial
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.intervals import open_interval, roots_in
from analytic.algebra.real import Real
from analytic.errors import InputError
from analytic.forms.community import CommunityForm
from analytic.models.expression import ONE, Call, Expr, Number, Power, Symbol, call
from analytic.models.polynomials import univariate
from analytic.systems.families.family import derivative

FAR = 1e150
UNIT = Intervals(np.array(0.0), np.array(1.0))


class FamilyJet(NamedTuple):
    """f, and its derivatives in x and in the position."""

    f: Intervals
    x: Intervals
    t: Intervals
    xx: Intervals
    xt: Intervals


def middles(positions: Intervals) -> Floats:
    """A position inside each range, as the mean value theorem needs, and at which to cut it. One
    that has no end is cut ever further out."""
    low, high = positions.low, positions.high
    outwards = np.where(low > -FAR, low + np.maximum(low, 0) + 2, high + np.minimum(high, 0) - 2)
    return np.where((low > -FAR) == (high < FAR), positions.middle, outwards)


def logistic(powers: Intervals) -> Intervals:
    """1/(1 + e^-z)."""
    # Past 600 the function is nearer to 0 or 1 than the rounding that is allowed for.
    odds = Intervals(np.clip(-powers.high, -600, 600), np.clip(-powers.low, -600, 600)).exp()
    return (1.0 / (odds + 1.0)).meet(UNIT)


@lru_cache(maxsize=1024)
def constant(number: Fraction | Real) -> Intervals:
    return Intervals.of(number if isinstance(number, Fraction) else number.ball(64))


class Varied(NamedTuple):
    """The free parameter, with the ends of its open range."""

    name: str
    low: Fraction
    high: Fraction


class Plainly(Varied):
    """The same, where derivatives are to be in t itself and not in the position. They may then be
    asked for up to an end of the range."""


class Values:
    """The parameter on a batch of ranges of positions, and expressions in it."""

    def __init__(self, parameter: Varied, positions: Intervals) -> None:
        self.parameter, self.positions = parameter, positions
        self.share, self.rest = logistic(positions), logistic(-positions)
        width = constant(parameter.high - parameter.low)
        self.t = self.share * width + constant(parameter.low)
        #: The derivative of t in the position.
        self.pace = self.share * self.rest * width
        if isinstance(parameter, Plainly):
            self.pace = Intervals.of(np.ones_like(self.t.low))

    @cached_property
    def centre(self) -> "Values":
        return Values(self.parameter, Intervals.of(middles(self.positions)))

    def row(self, row: int) -> "Values":
        return Values(self.parameter, self.positions[row : row + 1])

    def of(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        value: Intervals = entry.evaluate({"x": x, self.parameter.name: self.t}, constant)
        return value.arranged(lambda ends: np.broadcast_to(ends, self.t.low.shape))

    def formula(self, entry: Expr, x: Intervals) -> Intervals:
        """A formula in the share, by `of` or by `tight`, whichever repays its cost."""
        return self.of(entry, x)

    def slope(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        """The derivative in the position."""
        return self.of(derivative(entry, self.parameter.name), x) * self.pace

    def tight(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        """As `of`, with the mean value theorem in t for terms that cancel."""
        slope, centre = self.of(derivative(entry, self.parameter.name), x), self.centre
        return self.of(entry, x).meet(centre.of(entry, x) + slope * (self.t - centre.t))

    def logarithm(self, entry: Expr) -> tuple[Intervals, Intervals]:
        """log|entry| and its derivative in the position, even where it is 0 or infinite at an end.

        A range with no end gives a bound of the size of `FAR`, which stands for infinity too.
        """
        if (log := exponent_of(entry)) is not None:
            return self.of(log), self.slope(log)
        if isinstance(self.parameter, Plainly) or not (parts := _factored(entry, self.parameter)):
            value = self.of(entry)
            return _log_size(value), self.slope(entry) / value
        at_low, at_high, top, bottom = parts
        above, below, rise, fall = map(self._polynomial, (top, bottom, *map(_slope, parts[2:])))
        value = _log_size(above / below)
        slope = (rise / above - fall / below) * self.share * self.rest
        for power, side, change in ((at_low, 1.0, self.rest), (at_high, -1.0, -self.share)):
            if power:
                value += (self.positions * side).rising(_log_logistic) * float(power)
                slope += change * float(power)
        return value, slope

    def _polynomial(self, polynomial: fmpq_poly) -> Intervals:
        terms = (constant(to_fraction(c)) for c in polynomial.coeffs()[::-1])
        return reduce(lambda value, c: value * self.share + c, terms, self.share * 0.0)


def exponent_of(entry: Expr) -> Expr | None:
    """The logarithm of an entry that is a power of e or of a positive number, and so never 0."""
    if isinstance(entry, Power) and isinstance(entry.base, Number) and entry.base.value > 0:
        return entry.exponent * call("log", entry.base)
    return entry.parts[0] if isinstance(entry, Call) and entry.function == "exp" else None


def zeros_of(entries: Iterable[Expr], parameter: Varied) -> list[Real] | None:
    """The values in the open range at which one of the entries becomes 0, if they are known."""
    name, low, high = parameter
    moving = [entry for entry in entries if entry.names and exponent_of(entry) is None]
    if not all(entry.is_algebraic([name]) for entry in moving):
        return None
    return roots_in(open_interval(low, high), (univariate(e, name)[0] for e in moving))


_slope = fmpq_poly.derivative


def _log_size(value: Intervals) -> Intervals:
    return (value * np.sign(value.middle)).log()


def _log_logistic(z: arb) -> arb:
    near = z.min(arb(0))
    return near - (arb(0, 2.0**-100) if abs(z) > 100 else (-abs(z)).exp().log1p())


@lru_cache(maxsize=64)
def _factored(entry: Expr, parameter: Varied) -> tuple[int, int, fmpq_poly, fmpq_poly] | None:
    """a, b, P and Q for which the entry is s^a·(1 - s)^b·P(s)/Q(s), if it is rational."""
    name, low, high = parameter
    with suppress(InputError):
        top, bottom = (p(to_polynomial([low, high - low])) for p in univariate(entry, name))
        common = top.gcd(bottom)
        parts, powers = [top // common, bottom // common], [0, 0]
        for end, factor in enumerate((fmpq_poly([0, 1]), fmpq_poly([1, -1]))):
            for side in (0, 1):
                while parts[side].degree() > 0 and not parts[side](end):
                    parts[side] //= factor
                    powers[end] += 1 - 2 * side
        return powers[0], powers[1], parts[0], parts[1]
    return None


class FamilyBounds(ABC):
    """A family on the rectangles of [0, 1] and the whole line of positions."""

    parameter: Varied
    #: About how many terms are summed at once for one rectangle, and how many times.
    terms: int = 1
    rounds: int = 1

    @abstractmethod
    def derivatives(self, x: Intervals, values: Values, most: int) -> list[Intervals]:
        """f and its derivatives in x, up to the order `most`, which is 1, 2 or 3."""

    def graph(self, x: Intervals, positions: Intervals) -> tuple[Intervals, Intervals]:
        """f and its slope in x."""
        f, slope = self.derivatives(x, Values(self.parameter, positions), 1)
        return f, slope

    @abstractmethod
    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        """It is asked only for ranges of positions that have both ends."""

    def third(self, x: Intervals, positions: Intervals) -> Intervals:
        """The third derivative in x."""
        return self.derivatives(x, Values(self.parameter, positions), 3)[3]

    def is_long_in_x(self, x: Intervals, positions: Intervals) -> Mask:
        """Whether it is plain, without bounds on f, that each rectangle is better cut in x."""
        return np.zeros(len(x), bool)

    @property
    def is_linear(self) -> bool:
        """True only if f is linear in x, and whether its slope is 1 or -1 changes only where one
        of f(0) and f(1) reaches 0 or 1."""
        return False

    def is_one_way(self) -> bool:
        """True only if f never falls as the parameter grows, at any share, or else never rises."""
        return False

    def undamped(self) -> "FamilyBounds":
        """The bounds of a family whose f - x is this one's over a positive function of t."""
        return self

    def touches(self) -> list[Real] | None:
        """Values between which each end is fixed either always or never, if they are known."""
        return None

    def most_fixed_points(self) -> int | None:
        """A bound on their number, with multiplicity, between the `touches`. It need not hold
        where every point is fixed. It is below 3 only if that never happens, and if each end
        is known either to move or to be a line."""
        return None


class TypedFamily(FamilyBounds):
    """A formula, whose derivatives are formulas too."""

    def __init__(self, f: Expr, parameter: Varied) -> None:
        self.parameter, self._slopes = parameter, [f]
        for _ in range(3):
            self._slopes.append(self._slopes[-1].derivative("x"))

    def derivatives(self, x: Intervals, values: Values, most: int) -> list[Intervals]:
        return [values.formula(slope, x) for slope in self._slopes[: most + 1]]

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        values, (f, slope, bend, _) = Values(self.parameter, positions), self._slopes
        changes = values.slope(f, x), values.of(bend, x), values.slope(slope, x)
        return FamilyJet(values.of(f, x), values.of(slope, x), *changes)


class FactorPair(TypedFamily):
    """Two factors A and B of a formula's f - x, in the places of f - x and f' - 1."""

    def __init__(self, A: Expr, B: Expr, parameter: Varied) -> None:
        self.parameter, self._slopes = parameter, [A + Symbol("x"), B + 1]

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        values, (A, B) = Values(self.parameter, positions), self._slopes
        along = [values.of(derivative(own, "x"), x) for own in (A, B)]
        return FamilyJet(
            values.of(A, x), along[0], values.slope(A, x), along[1], values.slope(B, x)
        )


def taught_share(form: CommunityForm, x: Intervals, values: Values) -> Intervals:
    """The share among teachers. It rises with x, so it is extreme at the ends."""
    heard = form.heard(Symbol("x"))
    low, high = (values.formula(heard, Intervals.of(end)) for end in x.ends)
    return low.hull(high).meet(UNIT)


class CommunityFamily(FamilyBounds):
    """x + turnover·(F(h) - x), by the chain rule. F is the learner's map, and h what it hears."""

    def __init__(self, learner: FamilyBounds, form: CommunityForm, turnover: Expr) -> None:
        self.parameter, self.terms, self.rounds = learner.parameter, learner.terms, learner.rounds
        self._learner, self._form, self._turnover = learner, form, turnover
        self._heard = TypedFamily(form.heard(Symbol("x")), self.parameter)

    def derivatives(self, x: Intervals, values: Values, most: int) -> list[Intervals]:
        F = self._learner.derivatives(taught_share(self._form, x, values), values, most)
        h, new = self._heard.derivatives(x, values, most), values.of(self._turnover)
        found = [
            ((1.0 - new) * x + new * F[0]).meet(x + new * (F[0] - x)).meet(UNIT),
            new * (F[1] * h[1] - 1.0) + 1.0,
        ]
        if most > 1:
            found.append(new * (F[2] * h[1] ** 2 + F[1] * h[2]))
        if most > 2:
            found.append(new * (F[3] * h[1] ** 3 + F[2] * h[1] * h[2] * 3.0 + F[1] * h[3]))
        return found

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        values, h = Values(self.parameter, positions), self._heard.jet(x, positions)
        new, change = values.of(self._turnover), values.slope(self._turnover)
        F = self._learner.jet(taught_share(self._form, x, values), positions)
        return FamilyJet(
            x=new * (F.x * h.x - 1.0) + 1.0,
            t=change * (F.f - x) + new * (F.x * h.t + F.t),
            xx=new * (F.xx * h.x**2 + F.x * h.xx),
            xt=change * (F.x * h.x - 1.0) + new * ((F.xx * h.t + F.xt) * h.x + F.x * h.xt),
            f=(1.0 - new) * x + new * F.f,
        )

    def is_long_in_x(self, x: Intervals, positions: Intervals) -> Mask:
        is_steady = self._form.is_neutral and not self._turnover.names
        return self._learner.is_long_in_x(x, positions) & is_steady

    @property
    def is_linear(self) -> bool:
        return self._learner.is_linear and self._form.is_neutral and not self._turnover.names

    def undamped(self) -> FamilyBounds:
        own = self._learner
        return own if self._form.is_neutral else CommunityFamily(own, self._form, ONE)

    def is_one_way(self) -> bool:
        return not self._form.names and self._learner.is_one_way()

    def touches(self) -> list[Real] | None:
        return self._learner.touches()

    def most_fixed_points(self) -> int | None:
        return self._learner.most_fixed_points() if self._form.is_neutral else None
