"""The divided differences of a tally's map near one share, to any order and however large K is.

The map is the mean G of a rule r after n independent moves, and so a polynomial in the *law* of one
move. That law is linear in the share. G is replaced by its Taylor polynomial of a degree below N
about a fixed law, the *centre*, whose divided differences come from Horner's scheme.

A divided difference of order k of the rest is a mean of its k-th derivative, over k!. By Taylor's
theorem that is bounded through the N-th derivative of G on the way from the centre. Along the
changes w_1, ..., w_N of a law q, this derivative is at most max|r|·Π‖w_i‖ in either of two norms:

- ‖w‖ = n·Σ|w|, by making every sign positive. Where a chance is negative, there is a further factor
  (Σ|q|)^n.
- ‖w‖² = n·N!^(1/N)·Σ w²/q, if every chance is positive. The derivative is the mean of r times a sum
  of products of w_i/q at N distinct moves. Products at different sets of moves are orthogonal, so
  this follows from the inequality of Cauchy and Schwarz.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul
from typing import Any

import numpy as np
from flint import arb, arb_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.models.expression import Expr
from analytic.systems.families.enclosures import Values, constant
from analytic.systems.families.family import derivative
from analytic.systems.families.learned import Tallied

#: N, the number of terms that Taylor's polynomial has.
_TERMS = 24
_Ends = tuple[bytes, bytes]
#: The chance of each length of one move, or a change of those, as the last axis.
Law = Intervals


@dataclass(frozen=True)
class NearMap(ABC):
    """A tally's map, or its derivative of the order `in_t` in the parameter."""

    learner: Tallied
    #: The node about which `series` is written.
    origin: float
    in_t: int = 0

    @property
    def family(self) -> Any:
        return self.learner.bounds

    def divided(self, nodes: Sequence[Intervals], t: Intervals) -> Intervals:
        """The divided difference at these nodes. With one node, it is the value."""
        if self.in_t > 1:
            return t * np.nan
        ends = [(own.low.tobytes(), own.high.tobytes()) for own in (t, *nodes)]
        rest = self._rest(ends[0], reduce(Intervals.hull, nodes), len(nodes) - 1)
        return _quotient(self, *ends)[:, 0] + Intervals(-rest, rest)

    @abstractmethod
    def series(self, t: _Ends) -> Intervals:
        """For each range of t, Taylor's polynomial in powers of the step from the `origin`."""

    @abstractmethod
    def _rest(self, t: _Ends, hull: Intervals, k: int) -> Floats:
        """A bound on what the rest adds to a divided difference of order k, at nodes in `hull`."""

    def _most(self, centre: Law, law: Law, *lists: Sequence[Law]) -> Floats:
        """A bound on the rest's derivative at a law, for a rule in [-1, 1]. It is taken along the
        changes in each list, and these derivatives are added."""
        n, way, step = self.family.n, law.hull(centre), law - centre
        if n < _TERMS:
            return np.zeros(len(law))
        room = way.arranged(lambda end: np.where(way.low > 0, end, np.nan))
        pace = Intervals.of(n * arb.fac_ui(_TERMS).root(_TERMS))

        def by_signs(w: Law) -> Intervals:
            return Intervals.of(w.magnitude).sum() * float(n)

        def by_squares(w: Law) -> Intervals:
            return Intervals.of(((w**2 / room).sum() * pace).root_bound())

        bounds = []
        for norm in (by_signs, by_squares):
            far = norm(step)
            parts = (
                reduce(mul, map(norm, ways), far ** (_TERMS - len(ways)))
                / Intervals.of(math.factorial(_TERMS - len(ways)))
                for ways in lists
            )
            bounds.append(reduce(add, parts))
        growth = (Intervals.of(np.maximum(-way.low, 0)).sum() * (2.0 * n)).exp()
        return np.asarray(np.fmin((bounds[0] * growth).high, bounds[1].high))


@lru_cache(maxsize=256)
def _quotient(own: NearMap, t: _Ends, *nodes: _Ends) -> Intervals:
    """Taylor's polynomial divided at the nodes, and then the terms of its quotient. Ranges are
    given by the bytes of their ends, so that they can be remembered."""
    if not nodes:
        return own.series(t)
    terms = _quotient(own, t, *nodes[:-1])[:, int(len(nodes) > 1) :].arranged(np.copy)
    point, shift = _ranges(nodes[-1])[:, None] - own.origin, 1
    while shift < terms.low.shape[1]:
        terms[:, :-shift] = terms[:, :-shift] + terms[:, shift:] * point**shift
        shift *= 2
    return terms


def _ranges(ends: _Ends) -> Intervals:
    return Intervals(*map(np.frombuffer, ends))


def _distinct(t: _Ends) -> tuple[Intervals, Any]:
    """The distinct ranges, and the row of each among them."""
    ends, rows = np.unique(np.array(_ranges(t).ends), axis=1, return_inverse=True)
    return Intervals(*ends), rows


class TwoWeights(NearMap):
    """Moves of 0 or 1 places. A node is the chance q of a move of 1, and the centre is the law at
    the origin. The parameter moves only the rule."""

    def series(self, t: _Ends) -> Intervals:
        rule, rows = _rule(self, t)
        return (rule @ _weights(self.family.n, self.origin))[rows]

    def _rest(self, t: _Ends, hull: Intervals, k: int) -> Floats:
        (rule, rows), w = _rule(self, t), Intervals.of(np.array([-1.0, 1.0]))
        centre, law = (Intervals.stacked([1.0 - q, q]) for q in (Intervals.of(self.origin), hull))
        most = Intervals.of(self._most(centre, law, [w] * k)) / float(math.factorial(k))
        return np.asarray((most * rule.magnitude.max(-1)[rows]).high)


@lru_cache(maxsize=8)
def _rule(own: TwoWeights, ranges: _Ends) -> tuple[Intervals, Any]:
    """The rule or its slope on each distinct range of t, and the row of each range."""
    t, rows = _distinct(ranges)
    positions, is_open = own.learner.positions(t)
    values = Values(own.family.parameter, positions.arranged(lambda e: np.where(is_open, 0, e)))
    places = np.arange(own.family.n + 1)[None]
    if own.in_t:
        rule = own.family.rule.changes(values, places)[0] / values.pace[:, None]
    else:
        rule = own.family.rule.chances(values, places)
    return rule * np.where(is_open, np.nan, 1.0)[:, None], rows


@lru_cache(maxsize=16)
def _weights(n: int, centre: float) -> Intervals:
    """For each count k, the Taylor coefficients of its chance."""
    with precision(256):
        runs = [[arb_poly([1])], [arb_poly([1])]]
        for run, line in zip(
            runs, ([arb(centre), arb(1)], [1 - arb(centre), arb(-1)]), strict=True
        ):
            for _ in range(n):
                run.append(arb_poly((run[-1] * arb_poly(line)).coeffs()[:_TERMS]))
        chances = (runs[0][k] * runs[1][n - k] * arb(math.comb(n, k)) for k in range(n + 1))
        return Intervals.of([[own[j] for j in range(_TERMS)] for own in chances])


@dataclass(frozen=True, kw_only=True)
class ThreeWeights(NearMap):
    """Moves of 0, 1 or 2 places under a step rule. A node is a share. The parameter moves only the
    law."""

    #: The centre's chances of 0 and of 2 places.
    centre: tuple[float, float]
    #: The rule at the place of its step.
    tie: Fraction

    def _law(self, x: Intervals, t: Intervals, *names: str) -> Law:
        """The law, differentiated in these symbols."""
        values = {"x": x, self.family.parameter.name: t}
        entries: Sequence[Expr] = [reduce(derivative, names, own) for own in self.family.law]
        return Intervals.stacked([t, *(own.evaluate(values, constant) for own in entries)])[:, 1:]

    def series(self, t: _Ends) -> Intervals:
        """Each of the two chances is a line in the step from the origin."""
        (own, rows), x, name = _distinct(t), Intervals.of(self.origin), self.family.parameter.name
        table = _table(replace(self, in_t=0))
        starts = self._law(x, own)[:, ::2] - np.array(self.centre)
        slopes, counts = self._law(x, own, "x")[:, ::2], np.arange(1.0, _TERMS + 1)
        back, ahead = (_powers(starts[:, j], slopes[:, j]) for j in (0, 1))

        def composed(terms: Intervals) -> Intervals:
            return _by_degree(back.arranged(lambda ends: ends.swapaxes(1, 2)) @ terms @ ahead)

        if not self.in_t:
            return composed(table[:-1, :-1])[rows]
        drift, turn = self._law(x, own, name), self._law(x, own, "x", name)
        found = []
        for j, terms in ((0, table[1:, :-1] * counts[:, None]), (2, table[:-1, 1:] * counts)):
            part = composed(terms)
            raised = part.arranged(lambda ends: np.pad(ends[:, :-1], ((0, 0), (1, 0))))
            found.append(part * drift[:, j, None] + raised * turn[:, j, None])
        return (found[0] + found[1])[rows]

    def _rest(self, t: _Ends, hull: Intervals, k: int) -> Floats:
        own, name = _ranges(t), self.family.parameter.name
        back, ahead = map(Intervals.of, self.centre)
        centre = Intervals.stacked([back, 1.0 - back - ahead, ahead])
        law = reduce(Intervals.hull, (self._law(Intervals.of(x), own) for x in hull.ends))
        push = [self._law(hull, own, "x")] * k
        # By the chain rule, t moves the law, and each of the k changes of it.
        lists = [[*push, self._law(hull, own, name)] if self.in_t else push]
        if self.in_t and k:
            lists.append([*push[1:], self._law(hull, own, "x", name) * float(k)])
        return (Intervals.of(self._most(centre, law, *lists)) / float(math.factorial(k))).high


def _powers(start: Intervals, slope: Intervals) -> Intervals:
    """For each row, the coefficient of h^j in (start + slope·h)^i, indexed by i and j."""
    i, j = np.indices((_TERMS, _TERMS))
    ways = np.array([[float(math.comb(m, k)) for k in range(_TERMS)] for m in range(_TERMS)])
    # Both runs of powers are doubled in length at each step.
    run, top = Intervals.of(np.ones((2, len(start), 1))), Intervals.stacked([start, slope], 0)
    while (length := run.low.shape[-1]) < _TERMS:
        run = Intervals.joined([run, run * top[..., None] ** length], -1)
    starts, slopes = run[0], run[1, :, :_TERMS]
    return starts[:, np.maximum(i - j, 0)] * slopes[:, None] * ways


def _by_degree(terms: Intervals) -> Intervals:
    """For each row and each m below N, the sum of the entries [i, m - i]."""
    m, i = np.indices((_TERMS, _TERMS))
    return terms.arranged(lambda ends: np.where(i <= m, ends[:, i, m - i], 0)).sum()


@lru_cache(maxsize=16)
def _table(own: ThreeWeights) -> Intervals:
    """G's Taylor coefficients of a degree below N, by the powers of the changes in the chances of
    0 and of 2 places. Zeros fill the table, which has N + 1 rows and columns.

    The law has the generating function φ(z), and these changes add 1 - z and z² - z to it."""
    n, cut = own.family.n, own.family.cut
    table = [[arb(0)] * (_TERMS + 1) for _ in range(_TERMS + 1)]
    with precision(256):
        (back, ahead), tie, most = map(arb, own.centre), to_ball(own.tie), min(n, _TERMS - 1)
        move = arb_poly([back, 1 - back - ahead, ahead])
        walk = move ** (n - most)
        for k in range(most, 0, -1):
            # One factor z - 1 turns the rule into its steps, of which there are two.
            steps = walk * arb_poly([-1, 1]) ** (k - 1)
            for j in range(k + 1):
                before, at = (steps[p] if p >= 0 else arb(0) for p in (cut - j - 1, cut - j))
                ways = (-1) ** (k - j) * math.comb(n, k) * math.comb(k, j)
                table[k - j][j] = ways * (before * tie + at * (1 - tie))
            walk *= move
        masses = enumerate(walk.coeffs())
        table[0][0] = sum((m * (tie if p == cut else int(p > cut)) for p, m in masses), arb(0))
        return Intervals.of(table)
