"""A step or logistic tally with a fresh teacher for every utterance, at any K.

The polynomial is never expanded. Let q(x) be the law of one move and r the rule. The k-th
derivative of f is K(K-1)...(K-k+1) times the mean of r after K - k moves from q and k from the
signed measure q'. That gives f, f' and f'' at a point, and two bounds on higher derivatives:

- Summing by parts, |f'''| <= (K·W)³·max|Δ³r|, where W is the sum of |P'(move > s)| over s.
- f^(k)/k! is the covariance of r with the k-th elementary symmetric function of the K scores q'/q.
  Its variance is C(K, k)·I^k, where I is the sum of q'²/q. As r is in [0, 1], its own variance is
  at most f(1 - f). So |f^(k)| <= sqrt(f(1 - f)·k!·(K·I)^k), by Cauchy and Schwarz.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import Any, NamedTuple, cast

from flint import arb, ctx

from analytic.algebra import balls
from analytic.algebra.convert import to_ball, to_fmpq, to_fraction
from analytic.algebra.dyadic import HALF, ZERO, Dyadic
from analytic.algebra.real import Real
from analytic.forms.places import Rising, Tally
from analytic.systems.line.curve import Crossing, Jet
from analytic.systems.line.tallied import TallyCurve
from analytic.systems.line.walk import expectations

#: The limit on K times the square of the longest move, where that is above 2 places.
_MAX_SPREAD = 1e7


class _Sample(NamedTuple):
    """f, 1 - f, f', f'' and I at a point, and the sign of f(x) - x."""

    value: arb
    rest: arb
    slope: arb
    bend: arb
    information: arb
    side: int | None


@dataclass(frozen=True)
class FreshTally(TallyCurve):
    """The rule must be a `Rising` one, and K at least 3."""

    @staticmethod
    def suits(tally: Tally) -> bool:
        """Whether this curve serves the tally's rule and moves. Long moves repay a window of places
        only at a large K, and their work grows with its width."""
        K, span = tally.K, tally.span
        is_windowed = 8 * span < K <= _MAX_SPREAD / max(span, 1) ** 2
        return isinstance(tally.rule, Rising) and K >= 3 and (span <= 2 or is_windowed)

    @cached_property
    def _rule(self) -> Rising:
        return cast(Rising, self.tally.rule)

    @property
    def bends_one_way(self) -> bool:
        """With two moves, a rule that changes only at one end gives c + d·q^K, with q linear."""
        rule, last = self.tally.rule, self.tally.last
        flat = rule.flat_between(1, last), rule.flat_between(0, last - 1)
        return self.tally.span == 1 and flat != (None, None)

    @cached_property
    def _centre(self) -> float:
        with balls.precision(128):
            return self._rule.centre()

    @cached_property
    def _lines(self) -> list[list[Any]]:
        """The law of a move under each grammar, and the difference."""
        first, second = ([*map(to_fmpq, law)] for law in (self.tally.first, self.tally.second))
        return [first, second, [a - b for a, b in zip(first, second, strict=True)]]

    def _law(self, y: arb) -> tuple[list[arb], list[arb]]:
        """q and q'."""
        (first, second, change), rest = self._lines, 1 - y
        law = [y * arb(a) + rest * arb(b) for a, b in zip(first, second, strict=True)]
        return law, [arb(c) for c in change]

    def _derivatives(self, y: arb) -> tuple[arb, arb, arb, arb]:
        """f, 1 - f, f' and f''. The smaller of f and 1 - f is the one that is summed."""
        tally = self.tally
        with balls.precision(ctx.prec + tally.K.bit_length()):
            law, change = self._law(y)
            if any(balls.sign(chance) not in (0, 1) for chance in law):
                return arb.nan(), arb.nan(), arb.nan(), arb.nan()
            rule, shifts = self._rule, 2 * tally.span + 1
            upper = tally.K * sum(s * float(q) for s, q in enumerate(law)) > self._centre
            if upper:
                law, change, rule = law[::-1], change[::-1], rule.opposite(tally.last)
            means = expectations(tally.K - 2, law, rule, shifts)
            small, slope, bend = _last_two_moves(tally.K, law, change, means)
            return (1 - small, small, -slope, -bend) if upper else (small, 1 - small, slope, bend)

    def near_zero(self, y: arb) -> Jet:
        jet = Jet(*self._derivatives(y)[:3])
        if jet.slope.is_finite() or not y.contains(0):
            return jet
        # A move that cannot happen at 0 has no sign on this ball. Summing by parts,
        # |f'| <= K·W and |f''| <= 2(K·W)².
        value, rest, slope, _ = self._derivatives(arb(0))
        error = self._reach() * y.abs_upper() * arb(0, 1)
        return Jet(value + error, rest + error, slope + 2 * self._reach() * error)

    def _reach(self) -> arb:
        """K·W."""
        return self.tally.K * to_ball(sum(map(abs, self.push), Fraction(0)))

    @cached_property
    def _exact_start(self) -> list[Fraction] | None:
        """f, f' and f'' at 0, where grammar 2 always makes the same move."""
        tally, (_, law, change) = self.tally, self._lines
        if 1 not in tally.second:
            return None
        start = (tally.K - 2) * tally.second.index(Fraction(1))
        places = range(start, start + 2 * tally.span + 1)
        if any(tally.rule.flat_between(place, place) is None for place in places):
            return None
        means = [tally.rule.chance(place) for place in places]
        return [to_fraction(part) for part in _last_two_moves(tally.K, law, change, means)]

    def crossing_at(self, point: Dyadic) -> Crossing:
        if point != ZERO or self._exact_start is None:
            return super().crossing_at(point)
        _, slope, bend = self._exact_start
        if slope != 1:
            right = 1 if slope > 1 else -1
            return Crossing(Real.of(0), 1, Real(slope), -right, right)
        side = (bend > 0) - (bend < 0)
        return Crossing(Real.of(0), 2 if side else None, Real.of(1), side, side)

    @cached_property
    def _samples(self) -> dict[Dyadic, _Sample]:
        return {}

    def _sample(self, point: Dyadic) -> _Sample:
        if point not in self._samples:
            is_fixed = point == HALF and self.is_balanced
            for bits in balls.rising(2 * point.mantissa.bit_length(), 1 << 11):
                with balls.precision(bits):
                    parts, (law, change) = self._derivatives(point.ball), self._law(point.ball)
                    side = 0 if is_fixed else balls.sign(parts[0] - point.ball)
                    scores = (c * c / law[s] for s, c in enumerate(change) if not c.is_zero())
                    self._samples[point] = _Sample(*parts, sum(scores, arb(0)), side)
                if side is not None:
                    break
        return self._samples[point]

    def side_at(self, point: Dyadic) -> int | None:
        return self._sample(point).side

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        left, right = self._sample(low), self._sample(high)
        if self.direction == -1:
            return True
        if self.direction == 1 and (left.value > high.ball or right.value < low.ball):
            return True
        if self.direction == 1 and self.tally.span == 1 and None not in (left.side, right.side):
            # The map is convex up to some share, and concave after it. A convex piece has a fixed
            # point inside only if an end is above the diagonal, and just one if the other is below.
            bend = 1 if right.bend > 0 else -1 if left.bend < 0 else 0
            sides = {left.side, right.side}
            if bend and (bend not in sides or sides == {1, -1}):
                return True
        with balls.precision(64 + 2 * max(low.mantissa, high.mantissa).bit_length()):
            first, third = self._derivative_bounds(left, right)
            if first < 1:
                return True
            width = high.ball - low.ball
            if low == ZERO and (start := self._exact_start) and start[:2] == [0, 1]:
                # f - x vanishes twice at 0, and stays clear of zero for as long as f'' does.
                return abs(to_ball(start[2])) > third * width
            # Taylor's theorem, on the half of the piece next to each end.
            values, slopes = set(), set()
            for end, sample, reach in ((low, left, width / 2), (high, right, -width / 2)):
                step, error = reach.union(arb(0)), third * reach * reach * arb(0, 0.5)
                slope = sample.slope - 1 + sample.bend * step + error
                slopes.add(balls.sign(slope))
                values.add(balls.sign(sample.value - end.ball + slope * step))
            return slopes in ({1}, {-1}) or values in ({1}, {-1})

    def slopes(self, low: arb, high: arb) -> arb:
        """Taylor's theorem, on the half of the stretch next to each end."""
        left, right = (self._sample(Dyadic.of(end)) for end in (low, high))
        first, third = self._derivative_bounds(left, right)
        reach = (high - low) / 2
        step, error = reach.union(arb(0)), third * reach * reach * arb(0, 0.5)
        near = (left.slope + left.bend * step).union(right.slope - right.bend * step) + error
        return near if near.rad() < first else first * arb(0, 1)

    def _derivative_bounds(self, left: _Sample, right: _Sample) -> tuple[arb, arb]:
        """Upper bounds on |f'| and |f'''| between two samples."""
        K, reach = self.tally.K, self._reach()
        third = reach**3 * self._rule.third_difference()
        if not (left.information.is_finite() and right.information.is_finite()):
            return reach, third
        variance = arb(0.25)
        if self.direction == 1:
            variance = variance.min(right.value.upper()).min(left.rest.upper())
        # I is convex in x, so it is largest at an end.
        information = K * left.information.upper().max(right.information.upper())
        first = (variance * information).abs_upper().sqrt().upper()
        return first, third.upper().min((first * information * arb(6).sqrt()).upper())


def _last_two_moves(
    K: int, law: Sequence[Any], change: Sequence[Any], means: Sequence[Any]
) -> tuple[Any, Any, Any]:
    """f, f' and f'' from the rule's means after K - 2 moves, in balls or in fractions."""

    def move(measure: Sequence[Any], values: Sequence[Any]) -> list[Any]:
        return [sum(map(mul, measure, values[k:])) for k in range(len(values) - len(measure) + 1)]

    plain, changed = move(law, means), move(change, means)
    return move(law, plain)[0], K * move(law, changed)[0], K * (K - 1) * move(change, changed)[0]
