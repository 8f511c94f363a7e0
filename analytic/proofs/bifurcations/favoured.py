"""Every fold of a learner with two states whose teachers are weighted by their fitness, at any K.

Such a learner forgets its first guess at a rate λ, and σ·(f - x) = E = Q + L·λⁿ with σ = 1 - λ, for
polynomials Q and L of low degree. Where the fitness just makes up for the learner's own leaning, Q
vanishes. The map is then as near the identity as λⁿ is to 0, and has folds that floats cannot see.

Taking λⁿ out of E and its slope leaves W = L·λ·E' - (L·λⁿ)'·λ¹⁻ⁿ·E, which has low degree too. It is
a factor without x, the *content*, times a *bend*. So a multiple fixed point is a zero of E and of
the bend, unless the content vanishes. Those two equations are well conditioned. Where their
Jacobian is regular, and L·λ and the content are not 0, E' = 0 while E_t and E'' are not: a fold.

Each half of [0, 1] is searched in the odds of the rarer grammar. The chances that move with the
parameter are further variables. As none is negative, the terms of each sign rise with them all.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from itertools import chain
from typing import NamedTuple

from flint import arb, arb_mat, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_ball, to_fmpq
from analytic.algebra.intervals import Interval, hull
from analytic.algebra.krawczyk import IsolatedZero
from analytic.algebra.polynomials import coefficients, on_balls
from analytic.algebra.real import Real
from analytic.algebra.sources import Computed
from analytic.algebra.subdivide import subdivide
from analytic.errors import Undecided
from analytic.forms.community import CommunityForm
from analytic.models.expression import ONE, ZERO, Expr, Number
from analytic.models.polynomials import is_zero, ring, tidied
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind
from analytic.proofs.bifurcations.switching import can_only_fold
from analytic.systems.families.family import derivative

#: The limits on the boxes of one half and on the failures of Newton's method.
_MAX_BOXES, _MAX_FAILURES = 3_000, 40
_BITS = 128
#: The least and the greatest value of something, as exact numbers.
_Ends = tuple[arb, arb]
_NONE = arb(0), arb(0)


class _Chance(NamedTuple):
    """A power of an expression in the parameter, which is never negative."""

    base: Expr
    power: int = 1


class _Box(NamedTuple):
    odds: _Ends
    values: tuple[Fraction, Fraction]


def by_bends(community: CommunityForm, span: Interval) -> Findings | None:
    """The folds of a community of such learners. None unless they are shown to be all."""
    if not can_only_fold(community.learner.model, span):
        return None
    online, ((name, _),) = community.learner.automaton, community.model.free.items()
    assert online is not None and online.switches is not None
    (leave, enter, guess), K = online.switches, online.model.finite_K()
    steps, rates = online.teachers or K, [a + b for a, b in zip(leave, enter, strict=True)]
    # A teacher's utterances act as one, which leaves less of the past and leads to the same share.
    memories = [_Chance(tidied(1 - rate), K // steps) for rate in rates]
    pairs = zip(leave, enter, strict=True)
    rests = [ZERO if is_zero(b) else ONE if is_zero(a) else b / (a + b) for a, b in pairs]
    chances = (*memories, *map(_Chance, [*rests, guess, *chain(*community.payoffs)]))
    events: list[Bifurcation] = []
    with balls.precision(_BITS), suppress(Undecided):
        for is_mirrored in (False, True):
            events += _HalfSearch(_Half(name, steps, chances, is_mirrored)).folds(span)
        return Findings(sorted(events, key=lambda event: event.value))
    return None


@dataclass(eq=False)
class _Half(FieldsOnly):
    """The equations on one half of [0, 1]. Their unknowns are the log-odds and the parameter."""

    name: str
    steps: int
    #: What is left of the past and the share that is led to, under grammar 2 and under grammar 1
    #: each. Then the first guess and the payoffs.
    chances: Sequence[_Chance]
    is_mirrored: bool

    @cached_property
    def _moving(self) -> list[_Chance]:
        return list(dict.fromkeys(c for c in self.chances if not isinstance(c.base, Number)))

    @cached_property
    def _parts(self) -> tuple[fmpq_mpoly, ...]:
        """Q, L and the two sides of λ, in the odds and the chances that move."""
        odds, *moving = ring(f"@{k}" for k in range(len(self._moving) + 1)).gens()
        one, named = odds**0, dict(zip(self._moving, moving, strict=True))
        m0, m1, r0, r1, guess, a, b, c, d = (
            one * to_fmpq(own.base.value) ** own.power
            if isinstance(own.base, Number)
            else named[own]
            for own in self.chances
        )
        x, y = (one, odds) if self.is_mirrored else (odds, one)
        first, second = x * (a * x + b * y), y * (c * x + d * y)
        first, second = (own / first.gcd(second) for own in (first, second))
        whole, kept = first + second, m1 * first + m0 * second
        entered = r1 * (1 - m1) * first + r0 * (1 - m0) * second
        lag = (guess * (whole - kept) - entered) * (x + y)
        return entered * (x + y) - x * (whole - kept), lag, kept, whole

    def _change(self, k: int) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """A and B for which the derivative of E in variable k is A + B·λⁿ⁻¹/D², where λ = N/D."""
        (_, L, N, D), (Q_k, L_k, N_k, D_k) = self._parts, (p.derivative(k) for p in self._parts)
        return Q_k, N * D * L_k + self.steps * L * (N_k * D - N * D_k)

    @cached_property
    def _changes(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        return list(map(self._change, range(len(self._moving) + 1)))

    @cached_property
    def _factors(self) -> tuple[fmpq_mpoly, list[fmpq_mpoly]]:
        """The bend, and the factors of the content."""
        (Q, L, N, D), (A, B) = self._parts, self._changes[0]
        W = L * N * D * A - Q * B
        content = reduce(fmpq_mpoly.gcd, coefficients(W, 0)) if W else W + 1
        return W / content, [factor for factor, _ in content.factor()[1]]

    def _at(self, entry: Expr, t: arb) -> arb:
        return arb(entry.evaluate({self.name: t}, to_ball))

    def _place(self, point: Sequence[arb]) -> list[arb]:
        z, t = point
        return [z.exp(), *(self._at(base, t) ** power for base, power in self._moving)]

    def values(self, point: Sequence[arb]) -> list[arb]:
        at = self._place(point)
        Q, L, N, D = (on_balls(part, at) for part in self._parts)
        return [Q + L * (N / D) ** self.steps, on_balls(self._factors[0], at)]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        at, t = self._place(box), box[1]
        N, D = (on_balls(part, at) for part in self._parts[2:])
        fading = (N / D) ** (self.steps - 1) / (D * D)
        rows = [
            [
                on_balls(A, at) + on_balls(B, at) * fading,
                on_balls(self._factors[0].derivative(k), at),
            ]
            for k, (A, B) in enumerate(self._changes)
        ]
        paces = [
            power * self._at(base, t) ** (power - 1) * self._at(derivative(base, self.name), t)
            for base, power in self._moving
        ]
        return arb_mat([[at[0], *[0] * len(paces)], [0, *paces]]) * arb_mat(rows)

    def _ranges(self, box: _Box) -> list[_Ends]:
        t, zero = arb.union(*map(to_ball, box.values)), arb(0)
        bases = ((self._at(base, t), power) for base, power in self._moving)
        return [box.odds, *((b.lower().max(zero) ** n, b.upper() ** n) for b, n in bases)]

    def is_clear(self, box: _Box) -> bool:
        """Whether bounds show that the box holds no multiple fixed point."""
        ranges, n = self._ranges(box), self.steps
        Q, L, N, D = (_bounds(part, ranges) for part in self._parts)
        if not D[0] > 0:
            return False
        least, most = (N[0] / D[1]).max(arb(0)), (N[1] / D[0]).min(arb(1))
        if _has_sign(Q, L, (least**n, most**n)):
            return True
        A, B = (_bounds(part, ranges) for part in self._changes[0])
        if _has_sign(A, B, (least ** (n - 1) / D[1] ** 2, most ** (n - 1) / D[0] ** 2)):
            return True
        # A learner that is never moved keeps its guess, so the rarer grammar keeps some of that.
        guess = self._at(self.chances[4].base, arb.union(*map(to_ball, box.values)))
        if (1 - guess if self.is_mirrored else guess) * least**n > 1 / (1 + 1 / box.odds[1]):
            return True
        return _has_sign(_bounds(self._factors[0], ranges)) and self.needs_bend(box)

    def needs_bend(self, box: _Box) -> bool:
        """Whether a multiple fixed point must be a zero of the bend. Where the content vanishes,
        and Q with it, E = L·λⁿ has only the simple zeros of L."""
        (Q, L, N, _), ranges = self._parts, self._ranges(box)
        doubted = [own for own in self._factors[1] if not _has_sign(_bounds(own, ranges))]
        is_simple = (_has_sign(_bounds(own, ranges)) for own in (L, L.derivative(0)))
        return not doubted or (
            not any(Q % own for own in doubted) and _bounds(N, ranges)[0] > 0 and any(is_simple)
        )

    def is_regular(self, *boxes: Sequence[arb]) -> bool:
        """Whether the least box around these holds one solution at most."""
        J = self.slopes([reduce(arb.union, sides) for sides in zip(*boxes, strict=True)])
        return bool(balls.sign(J[0, 0] * J[1, 1] - J[0, 1] * J[1, 0]))

    def is_fold(self, point: Sequence[arb]) -> bool:
        """Whether a regular solution is one. As Q = -L·λⁿ there, no factor of Q is 0."""
        Q, L, N, D = self._parts
        needed = L, N, D, D - N, *(own for own in self._factors[1] if Q % own)
        return all(balls.sign(on_balls(own, self._place(point))) for own in needed)

    def depth(self, point: Sequence[arb]) -> int:
        """About the binary places that λⁿ starts with here, by which two folds may agree."""
        N, D = (on_balls(part, self._place(point)) for part in self._parts[2:])
        return int(float(self.steps * (D / N).log()) * 1.5)


def _bounds(polynomial: fmpq_mpoly, ranges: Sequence[_Ends]) -> _Ends:
    """Bounds on a polynomial whose variables are not negative."""
    ends = [arb(0), arb(0)]
    for powers, weight in polynomial.terms():
        for side in (0, 1):
            own = (span[side == (weight > 0)] ** n for span, n in zip(ranges, powers) if n)  # noqa: B905
            ends[side] += math.prod(own, start=arb(weight))
    return ends[0], ends[1]


def _has_sign(first: _Ends, second: _Ends = _NONE, size: _Ends = _NONE) -> bool:
    """Whether first + second·size is never 0, where the size is not negative."""
    low, high = ([own + more * factor for factor in size] for own, more in zip(first, second))  # noqa: B905
    return all(end > 0 for end in low) or all(end < 0 for end in high)


@dataclass
class _HalfSearch:
    """The search of one half. It raises `Undecided` unless it accounts for everything."""

    half: _Half
    #: Regular solutions that all differ. Some may lie outside the half, or outside the range.
    zeros: list[IsolatedZero] = field(default_factory=list)
    failures: int = 0

    def folds(self, span: Interval) -> Iterator[Bifurcation]:
        start, stop = hull(span)
        if subdivide(
            [_Box((arb(0), arb(1)), (start, stop))], self._prune, self._cut, budget=_MAX_BOXES
        ):
            raise Undecided("some boxes were not cleared.")
        for zero in self.zeros:
            point = zero.narrowed(self.half, _BITS)
            if point[0] > 0 or point[1] < to_ball(start) or point[1] > to_ball(stop):
                continue
            if not (point[0] < 0 and self.half.is_fold(point)):
                raise Undecided("a multiple fixed point was not shown to be a fold.")
            at, value = (Real(source=_FoldValue(self.half, zero, axis)) for axis in (0, 1))
            if value in span:
                yield Bifurcation(value, Kind.FOLD, at)

    def _prune(self, box: _Box) -> _Box | None:
        half, (low, high) = self.half, box.odds
        if half.is_clear(box):
            return None
        if not 2 * high < 3 * low or not half.needs_bend(box):
            return box
        around = [low.log().union(high.log()), arb.union(*map(to_ball, box.values))]
        if not half.is_regular(around):
            return box
        if not self._is_known(around) and self.failures < _MAX_FAILURES:
            zero = IsolatedZero.near(half, around)
            self.failures += zero is None
            if zero and all(self._differ(zero, other) for other in self.zeros):
                self.zeros.append(zero)
        return None if self._is_known(around) else box

    def _is_known(self, around: Sequence[arb]) -> bool:
        return any(self.half.is_regular(around, zero.home) for zero in self.zeros)

    def _differ(self, *zeros: IsolatedZero) -> bool:
        return not all(map(arb.overlaps, *(zero.narrowed(self.half, _BITS) for zero in zeros)))

    def _cut(self, box: _Box) -> list[_Box]:
        """The side is cut whose middle is clear, and if that does not decide, the longer one."""
        (low, high), (start, stop) = box
        odds = (high * high / 4 if low == 0 else (low * high).sqrt()).mid()
        value = (start + stop) / 2
        in_odds = self.half.is_clear(box._replace(odds=(odds, odds)))
        if in_odds == self.half.is_clear(box._replace(values=(value, value))):
            length = 1 / (1 - high.log()) if low == 0 else (high / low).log()
            in_odds = length > to_ball(stop - start) * 8
        if in_odds:
            return [box._replace(odds=own) for own in ((low, odds), (odds, high))]
        return [box._replace(values=own) for own in ((start, value), (value, stop))]


@dataclass(frozen=True, eq=False)
class _FoldValue(Computed):
    """The share at a fold, if `axis` is 0, or else the value of the parameter."""

    half: _Half
    zero: IsolatedZero
    axis: int

    @property
    def close_bits(self) -> int:
        return self.axis * self.half.depth(self.zero.narrowed(self.half, _BITS))

    def compute(self, complement: bool, working: int) -> arb:
        z, t = self.zero.narrowed(self.half, working)
        if self.axis:
            return 1 - t if complement else t
        return 1 / (1 + (z if complement != self.half.is_mirrored else -z).exp())
