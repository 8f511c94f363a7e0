"""The map F of a learner of two grammars, as a part of a formula, at any K.

In the share x, F is a polynomial of some degree n whose Bernstein coefficients are chances.
Outside [0, 1], it goes on along its Taylor polynomial of degree 2 at the nearer end.

Float intervals come from the bounds on the learner's family, and from Taylor's theorem. The k-th
derivative of F is the mean of (coefficient - 1/2)·L over a binomial count, where the mean of L² is
at most k!·(n/(x(1 - x)))^k. So by Cauchy and Schwarz, it is at most half the root of that.
As a k-th difference of chances, it is also at most (2n)^k. Those bounds are slow and wide for a
tally with three weights, so its F is bounded as a polynomial in x and t while that is short.

Balls come from differences of F's values, since a difference quotient is a mean of the derivative.
If |F| <= M for complex arguments within a *reach* of a point, then in units of the reach, and
within half of it, no derivative up to order 4 exceeds 4!·2⁴·M, by Cauchy's estimate. That bounds
how far the derivative strays from its mean.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import product
from operator import add, mul, sub
from typing import Any

import numpy as np
from flint import arb, ctx

from analytic.algebra import balls
from analytic.algebra.boxed_polynomials import BoxedPolynomials
from analytic.algebra.convert import FieldsOnly, to_ball, to_fmpq, to_fraction
from analytic.algebra.float_intervals import Intervals, Mask, up
from analytic.algebra.real import Real
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Number, Symbol
from analytic.models.model import Model
from analytic.models.polynomials import is_zero, tidied
from analytic.systems.expansion import rational_map
from analytic.systems.families.enclosures import FAR, UNIT, FamilyJet, Values, Varied, constant
from analytic.systems.families.family import Family, curve_at, exact_at
from analytic.systems.families.tallies import tally_enclosure
from analytic.systems.families.terms import BallKey, Opaque, exactly, hidden, shortened
from analytic.systems.line.curve import Jet

#: How often F is differentiated in the share, and in the parameter t.
Order = tuple[int, int]
_HALF = Number(Fraction(1, 2))
#: Cauchy's factor, with room for the three terms that F has outside [0, 1].
_CAUCHY = 4 * 384
#: How many Taylor terms are kept for each piece of a map that does not move with t.
_TERMS = 9
#: The highest degree, in the share or in t, at which F is expanded. Above it, rounding grows large.
_MAX_EXPANDED = 30


@lru_cache(maxsize=16)
def formula_of(learner: Description, name: str) -> Expr | None:
    """F in the share x and the parameter of this name, unless it has to be expanded."""
    form, x = form_of(learner), Symbol("x")
    if form.typed is not None:
        return form.typed
    if form.automaton and form.switches and not form.automaton.teachers:
        leave, enter = ((1 - x) * low + x * high for low, high in form.switches[:2])
        rate, guess = tidied(leave + enter), form.switches[2]
        series = Geometric(form.automaton.model.finite_K(), 0, tidied(1 - rate))
        return guess + tidied(enter - guess * rate) * series
    own = Tallied(learner, name)
    parameter = Symbol(name) if learner.free else ZERO
    return Learned(own, (0, 0), x, parameter) if form.tally and own.bounds else None


def switching_gap(learner: Description, point: Mapping[str, Fraction]) -> Expr | None:
    """For a learner of two states whom each grammar moves only towards itself: the chance a that
    grammar 1 does so, less the chance b that grammar 2 does. None for any other learner, and
    unless K is finite and a, b and the first guess are strictly between 0 and 1 at this point.

    Where a >= b, F(x)/x has a negative slope. One utterance takes the chance p of grammar 1 to
    r·p + a·x, with r = 1 - a·x - b·(1 - x), and so takes p/x to r·p/x + a. Here r is positive and
    does not rise with x, and at first p/x falls. A teacher's block acts as one such utterance."""
    if learner.is_at_limit or (switches := form_of(learner).switches) is None:
        return None
    (b, strays), (drifts, a), guess = switches
    values = {name: Number(value) for name, value in point.items()}
    chances = (own.substitute(values) for own in (a, b, guess))
    is_open = all(isinstance(own, Number) and 0 < own.value < 1 for own in chances)
    return a - b if is_open and is_zero(strays) and is_zero(drifts) else None


def is_line(learner: Model) -> bool:
    """True only if F has at most degree 1 in the share, at every value of the parameters.

    That is so with one teacher, and for a learner of two states whose two chances of switching
    have the same sum whichever grammar it hears."""
    if learner.teachers == 1:
        return True
    switches = form_of(learner).switches
    return switches is not None and is_zero(sub(*map(add, *switches[:2])))


@dataclass(frozen=True, repr=False)
class Geometric(Opaque):
    """A derivative of 1 + r + ... + r^(n - 1), over the factorial of its order.

    The sum is found by doubling n. Its closed form is 0/0 where a learner never switches."""

    n: int
    order: int
    r: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.r,)

    def partial(self, place: int) -> Expr:
        return (self.order + 1) * replace(self, order=self.order + 1)

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return replace(self, r=shortened(self.r.substitute(values)))

    def hidden(self) -> Expr:
        r = tidied(hidden(self.r))
        return (
            Number(Fraction(self.order < self.n))
            if r == ZERO
            else Symbol(f"S{self.n, self.order, r}")
        )

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        r, size = self.r.evaluate(values, number), self.order + 1

        def times(a: list[Any], b: list[Any]) -> list[Any]:
            """The product of two power series in a change of r."""
            return [reduce(add, map(mul, a[k::-1], b)) for k in range(size)]

        zero, one = (r * 0 + number(Fraction(k)) for k in (0, 1))
        series, step = [one, *[zero] * size], [r, one, *[zero] * size]
        power = step
        for bit in bin(self.n)[3:]:
            series, power = list(map(add, series, times(series, power))), times(power, power)
            if bit == "1":
                series, power = list(map(add, series, power)), times(power, step)
        return series[self.order]


@dataclass(frozen=True, repr=False)
class Learned(Opaque):
    """A derivative of F, at a share and a value of t."""

    learner: Tallied
    order: Order
    share: Expr
    value: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.share, self.value

    def partial(self, place: int) -> Expr:
        return replace(self, order=(self.order[0] + 1 - place, self.order[1] + place))

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        share = shortened(self.share.substitute(values))
        return replace(self, share=share, value=self.value.substitute(values))

    def exactly(self) -> Expr:
        share, t, (a, b) = exactly(self.share), self.value, self.order
        if b or not (isinstance(share, Number) and isinstance(t, Number) and 0 <= share.value <= 1):
            return self
        if (exact := exact_at(self.learner.model, t.value)) is None:
            return self
        F = reduce(lambda own, _: own.derivative(0), range(a), exact.top / exact.bottom)
        return Number(to_fraction(F(to_fmpq(share.value))))

    def hidden(self) -> Expr:
        (a, b), form = self.order, self.learner.form
        share, mirror = (tidied(hidden(own)) for own in (self.share, 1 - self.share))
        if not a and share in (ZERO, ONE) and form.always_learns(int(share == ZERO)):
            return ZERO if b else share
        if self.learner.is_symmetric and share == _HALF and a % 2 == 0:
            return ZERO if a or b else _HALF
        is_turned = self.learner.is_symmetric and str(mirror) < str(share)
        own = Symbol(f"F{id(self.learner)}{a, b, mirror if is_turned else share, self.value}")
        return int(not a + b) - (-1) ** a * own if is_turned else own

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        x, t = (part.evaluate(values, number) for part in self.parts)
        if isinstance(x, arb):
            return _in_balls(self.learner, self.order, BallKey(x), BallKey(t), ctx.prec)
        return self.learner.in_floats(self.order, x, t)


@dataclass(frozen=True, eq=False)
class Tallied(FieldsOnly):
    """F for a tally, whose only free parameter, if it has one, is `name`."""

    model: Description
    name: str

    @cached_property
    def form(self) -> Any:
        return form_of(self.model)

    @cached_property
    def is_symmetric(self) -> bool:
        return bool(self.form.is_symmetric())

    @cached_property
    def _parameter(self) -> Varied:
        return Varied(self.name, *self.model.box.get(self.name, (Fraction(-1), Fraction(1))))

    @cached_property
    def bounds(self) -> Any:
        """Slopes in t need finite positions, so those are measured from beyond each end of the
        range at which the slopes are finite. No value out there is used."""
        (name, *ends), tally = self._parameter, self.form.tally
        if (own := tally_enclosure(tally, self._parameter)) is None or not self.model.free:
            return own
        low, high = ends
        wider: Any = tally_enclosure(tally, Varied(name, 2 * low - high, 2 * high - low))
        with np.errstate(all="ignore"):
            places = _positions(wider.parameter, Intervals.of(ends))
            jet = wider.jet(Intervals.of(np.full(2, 0.5)), places)
        chosen = (wider.parameter[1 + k] if jet.t.width[k] < 1e-3 else ends[k] for k in (0, 1))
        return tally_enclosure(tally, Varied(name, *chosen))

    def positions(self, t: Intervals) -> tuple[Intervals, Mask]:
        """The positions of the part of each range that is in the parameter's own, and whether it is
        *open*: it has no finite positions, or passes an end by more than that end's rounding."""
        low, high = map(constant, self._parameter[1:])
        inner = t.arranged(lambda ends: np.clip(ends, low.low, high.high))
        own = _positions(self.bounds.parameter, inner)
        is_inside = (t.low >= low.low) & (t.high <= high.high)
        is_inside &= (t.middle > low.high) & (t.middle < high.low)
        # An end that is not known is taken to be the end of the range.
        found = Intervals(np.fmax(own.low, -FAR), np.fmin(own.high, FAR))
        return found, ~(is_inside & np.isfinite(own.low + own.high))

    @cached_property
    def pieces(self) -> _Pieces | None:
        return None if self.model.free else _Pieces(self.bounds)

    @cached_property
    def boxed(self) -> BoxedPolynomials | None:
        """F and its second derivative in x, if they are best bounded as polynomials: the tally has
        three weights, and F is a short polynomial in x and t."""
        if not self.model.free or len(self.bounds.law) == 2 or self.bounds.n > _MAX_EXPANDED:
            return None
        own = rational_map(self.model) if self.model.is_algebraic else None
        if own is None or not own.bottom.is_constant() or max(own.top.degrees()) > _MAX_EXPANDED:
            return None
        F = own.top / own.bottom
        ends = Intervals.of(list(self._parameter[1:]))
        first = Intervals(np.array([0, ends.low[0]]), np.array([1, ends.high[1]]))
        return BoxedPolynomials([F, F.derivative(0).derivative(0)], first)

    def in_floats(self, order: Order, x: Intervals, t: Intervals) -> Intervals:
        both = Intervals.stacked([x, t]).reshaped(-1, 2)
        return _batch(self, both.low.tobytes(), both.high.tobytes()).derivative(order)

    def in_balls(self, order: Order, x: arb, t: arb) -> arb:
        (a, b), (_, low, high), bits = order, self._parameter, ctx.prec
        if a + b > 3 or not (x.is_finite() and t > to_ball(low) and t < to_ball(high)):
            return arb.nan()
        if a < 2 and (x < 0 or x > 1):
            end = arb(int(x > 1))
            terms = (self.in_balls((a + j, b), end, t) * (x - end) ** j for j in range(3 - a))
            return sum((own / math.factorial(j) for j, own in enumerate(terms)), arb(0))
        share, value = min(max(_middle(x), Fraction(0)), Fraction(1)), _middle(t)
        size, reach = self._reach(share, value)
        step, inwards = Fraction(1, 1 << bits), -1 if 2 * share > 1 else 1
        across, falls = inwards * step * reach[0], max(a - 1, 0)
        working = bits * (1 + max(1, falls + b)) + 128
        with balls.precision(working):
            mean = arb(0)
            for i, j in product(range(falls + 1), range(b + 1)):
                jet = _jet(self, share + i * across, value + j * step * reach[1], working)
                weight = (-1) ** (falls - i + b - j) * math.comb(falls, i)
                mean += weight * (jet.slope if a else jet.value)
            mean /= to_ball(across**falls * (step * reach[1]) ** b)
            moves = abs(x - to_ball(share)) / to_ball(reach[0]), t.rad() / to_ball(reach[1])
            distance = (sum(moves) + 4 * to_ball(step)).upper()
            if not distance < 0.25:
                return arb.nan()
            mean += _CAUCHY * size * distance / to_ball(reach[0] ** a * reach[1] ** b) * arb(0, 1)
            return mean.union(arb(0)) if a == 3 and not (x >= 0 and x <= 1) else mean

    def _reach(self, share: Fraction, value: Fraction) -> tuple[arb, tuple[Fraction, Fraction]]:
        """M, and the reach in the share and in t."""
        unit, (_, low, high) = Fraction(1, 4 << self.form.K.bit_length()), self._parameter
        if not self.model.free:
            return arb(2), (unit, Fraction(1))
        room = min(value - low, high - value)
        along = unit / 2 ** (room.denominator // room.numerator).bit_length()
        for reach in ((unit, along / 16**k) for k in range(8)):
            with balls.precision(64):
                if (size := Family(self.model).bound(share, value, reach)) < 1 << 16:
                    break
        return size, reach


def _positions(parameter: Varied, t: Intervals) -> Intervals:
    low, high = map(constant, parameter[1:])
    first, last = (((own - low) / (high - own)).log() for own in map(Intervals.of, t.ends))
    return Intervals(first.low, last.high)


@lru_cache(maxsize=512)
def _in_balls(learner: Tallied, order: Order, x: BallKey, t: BallKey, bits: int) -> arb:
    """Each entry of a Jacobian asks for the same few derivatives."""
    return learner.in_balls(order, x.ball, t.ball)


def _middle(ball: arb) -> Fraction:
    return to_fraction(ball.mid().fmpq())


@lru_cache(maxsize=256)
def _jet(learner: Tallied, share: Fraction, value: Fraction, bits: int) -> Jet:
    return curve_at(learner.model, value).jet(Real(share), bits)


@lru_cache(maxsize=16)
def _batch(learner: Tallied, lows: bytes, highs: bytes) -> _Ranges:
    both = Intervals(np.frombuffer(lows), np.frombuffer(highs)).reshaped(-1, 2)
    return _Ranges(learner, both[:, 0], both[:, 1])


def _most(n: int, x: Intervals, order: int) -> Intervals:
    """Bounds on a derivative of any F of degree n, on ranges inside [0, 1]."""
    spread = (float(n) / (0.25 - (x - 0.5) ** 2)) ** order * float(math.factorial(order))
    most = np.fmin(spread.root_bound() / 2, up(np.array(float((2 * n) ** order))))
    return Intervals(-most, most)


class _Pieces:
    """An F that does not move with t, as Taylor polynomials on pieces of [0, 1]. They are computed
    once, and each is a small part of a standard deviation of the count long."""

    def __init__(self, bounds: Any) -> None:
        n, count = bounds.n, 16 * math.isqrt(bounds.n) + 16
        self._cuts = np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2
        self._cuts[[0, -1]] = 0, 1
        pieces = Intervals(self._cuts[:-1], self._cuts[1:])
        self._centres, anywhere = pieces.middle, Intervals.of(np.zeros(count))
        values, most = Values(bounds.parameter, anywhere), min(n, _TERMS - 1)
        terms = bounds.derivatives(Intervals.of(self._centres), values, most)
        terms += [anywhere] * (_TERMS - 1 - most) + [_most(n, pieces, _TERMS)] + [anywhere] * 3
        #: For each power of the step, its coefficients in F and in three derivatives.
        self._terms = [
            Intervals.stacked(terms[j : j + 4]) / float(math.factorial(j))
            for j in range(_TERMS + 1)
        ]
        # Row k has the ranges on each run of 2^k pieces.
        runs = [self._within(np.arange(count), pieces)]
        while (step := 1 << len(runs) - 1) < count:
            runs.append(runs[-1].hull(runs[-1][np.minimum(np.arange(count) + step, count - 1)]))
        self._runs = Intervals.stacked(runs, 0)

    def _within(self, numbers: Any, x: Intervals) -> Intervals:
        step = (x - self._centres[numbers])[:, None]
        return reduce(lambda a, b: a * step + b, (own[numbers] for own in self._terms[::-1]))

    def on(self, x: Intervals) -> Intervals:
        """F and three derivatives, on ranges inside [0, 1]."""
        first, last = (np.searchsorted(self._cuts[1:-1], end) for end in x.ends)
        numbers = np.concatenate([first, last])
        ends = Intervals(self._cuts[numbers], self._cuts[numbers + 1])
        both = self._within(numbers, ends.meet(Intervals.joined([x, x])))
        found, rows = both[: len(x)].hull(both[len(x) :]), np.flatnonzero(last - first > 1)
        first, last = first[rows] + 1, last[rows]
        k = np.frexp(last - first)[1] - 1
        found[rows] = found[rows].hull(self._runs[k, first]).hull(self._runs[k, last - (1 << k)])
        return found


class _Ranges:
    """F on ranges of the share and of t. Past an end of t's range it has no slope in t,
    unless it is bounded as a polynomial."""

    def __init__(self, learner: Tallied, x: Intervals, t: Intervals) -> None:
        self._bounds, self._n = learner.bounds, learner.bounds.n
        self._x = Intervals(np.fmin(np.fmax(x.low, 0), 1), np.fmax(np.fmin(x.high, 1), 0))
        self._beyond = Intervals(np.minimum(x.low, 0), np.minimum(x.high, 0))
        self._beyond += Intervals(np.maximum(x.low, 1), np.maximum(x.high, 1)) - 1.0
        self._is_beyond = ~((x.low >= 0) & (x.high <= 1))
        self._tabled = learner.pieces.on(self._x) if learner.pieces else None
        self._expanded = None
        if boxed := learner.boxed:
            own = boxed.on(Intervals.stacked([self._x, t]), list(product((0, 1), repeat=2)))[1]
            self._expanded = own.reshaped(-1, 4, 2) * Intervals.of(1 / boxed.factor)
        if learner.pieces or boxed:
            return
        # Ranges are widened to short ends, so that many boxes share the cost of one.
        step = np.exp2(np.floor(np.log2(np.maximum(self._x.width / 4, 2.0**-60))))
        ends = np.floor(self._x.low / step) * step, np.ceil(self._x.high / step) * step
        rows, self._rows = np.unique(np.stack([*ends, *t.ends], 1), axis=0, return_inverse=True)
        self._wide = Intervals(rows[:, 0], rows[:, 1])
        self._positions, self._is_open = learner.positions(Intervals(rows[:, 2], rows[:, 3]))
        closed = self._positions.arranged(lambda ends: np.where(self._is_open, 0.0, ends))
        self._closed = Values(self._bounds.parameter, closed)

    def _unless_open(self, values: Intervals) -> Intervals:
        return values.arranged(lambda ends: np.where(self._is_open, np.nan, ends))[self._rows]

    @cached_property
    def _jet(self) -> FamilyJet:
        return FamilyJet(*self._bounds.jet(self._wide, self._closed.positions))

    @cached_property
    def _turn(self) -> Intervals:
        """A bound on F differentiated twice in x and once in t, by Markov's inequality: on [0, 1],
        the slope of a polynomial of degree n is at most 2n² times its greatest size."""
        whole = Intervals(self._wide.low * 0, self._wide.low * 0 + 1)
        slopes = FamilyJet(*self._bounds.jet(whole, self._closed.positions)).xt / self._closed.pace
        most = up(slopes.magnitude * float(2 * self._n**2))
        return self._unless_open(Intervals(-most, most))

    @cached_property
    def _graph(self) -> list[Intervals]:
        """Whoever asks for F on a range of t asks for its slope in t too, so the jet is shared."""
        if self._x.width.any() and not self._is_open.any():
            return [own[self._rows] for own in self._jet[:2]]
        return [own[self._rows] for own in self._bounds.graph(self._wide, self._positions)]

    @property
    def _fourth(self) -> Intervals:
        """A bound on the fourth derivative in x that is small where the utterances tell little, and
        where the learner is nearly sure. It is that of Cauchy and Schwarz, for the mean of the rule
        over n moves. If their law q has the slope w in x, then Σ w²/q takes the place of
        1/(x(1 - x)). The variance of the rule is at most F(1 - F)."""
        laws, slopes = self._bounds.batch(self._wide, self._closed).law, self._bounds.law_slopes
        told = (self._closed.of(w) ** 2 / q for w, q in zip(slopes, laws, strict=True))
        spread = self._unless_open((reduce(add, told) * float(self._n)) ** 4 * 24.0)
        F = self._graph[0].meet(UNIT)
        most = (spread * (F * (1.0 - F)).meet(UNIT * 0.25)).root_bound()
        return Intervals(-most, most)

    @cached_property
    def _taylor(self) -> list[Intervals]:
        """F and three derivatives in x, far tighter than the family's on narrow ranges."""
        centre = Intervals.of(self._wide.middle)
        terms = list(map(self._unless_open, self._bounds.derivatives(centre, self._closed)))
        terms.append(_most(self._n, self._wide, 4)[self._rows].meet(self._fourth))
        d = self._x - centre[self._rows]
        powers = [d**j / float(math.factorial(j)) for j in range(1, 5)]
        return [sum(map(mul, terms[a + 1 :], powers), terms[a]) for a in range(4)]

    def _inside(self, a: int, b: int) -> Intervals:
        """A derivative, on the part of each range that is in [0, 1]."""
        if self._expanded is not None:
            return self._expanded[:, a, b]
        if b and a == 2:
            return self._turn
        if b:
            return self._unless_open((self._jet.xt if a else self._jet.t) / self._closed.pace)
        if self._tabled is not None:
            return self._tabled[:, a].meet(UNIT) if a == 0 else self._tabled[:, a]
        if a < 2:
            return self._graph[a].meet(self._taylor[a]) if self._x.width.any() else self._graph[a]
        own = self._jet.xx if a == 2 else self._bounds.third(self._wide, self._closed.positions)
        most = Intervals.around(np.zeros(1), (2.0 * self._n) ** a)
        return self._unless_open(own).meet(self._taylor[a]).meet(most)

    def derivative(self, order: Order) -> Intervals:
        (a, b), d, is_beyond = order, self._beyond, self._is_beyond
        if b > 1 or a > (1 if b else 3):
            return d * np.nan
        own = self._inside(a, b)
        if a == 2 or not is_beyond.any():
            return own
        if a == 3:
            return own.hull(own * np.where(is_beyond, 0.0, 1.0))
        bend = self._inside(2, b) * d
        more = bend if a else (self._inside(1, b) + bend * 0.5) * d
        return own + more.arranged(lambda ends: np.where(is_beyond, ends, 0))
