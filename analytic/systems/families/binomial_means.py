"""Divided differences of any order of a tally's map, near one share, however large K is.

With moves of one place, the map is B(q) = Σ r_k·C(n, k)·q^k·(1 - q)^(n - k), where r is the rule
and q is linear in the share. B is replaced by its Taylor polynomial, whose divided differences come
from Horner's scheme. By the inequality of Cauchy and Schwarz, the N-th derivative of B is at most
√(N!·(n/(q(1 - q)))^N) times the greatest |r_k|, and that bounds the rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
from flint import arb, arb_poly

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.models.expression import Expr
from analytic.systems.families.divided import Spread, collected, spread_out
from analytic.systems.families.enclosures import Values, constant
from analytic.systems.families.learned import Learned

_TERMS = 24
_Ends = tuple[bytes, bytes]


@dataclass(frozen=True, repr=False)
class _Slopes(Expr):
    """B, differentiated in q as often as a `Spread` needs, and so often in the parameter."""

    family: Any
    #: The q about which it is expanded.
    centre: float
    in_t: int = 0

    def derivative(self, name: str) -> Expr:
        return self if name == "$0" else replace(self, in_t=self.in_t + 1)


@dataclass(frozen=True, repr=False)
class _Differences(Spread):
    """B divided at the values of q in the corners, whose second coordinate is the parameter."""

    def bounded(self, columns: Sequence[Sequence[Any]], number: Callable[[Any], Any]) -> Any:
        entry, (nodes, (t, *_)) = self.entry, columns
        assert isinstance(entry, _Slopes)
        if entry.in_t > 1:
            return t * np.nan
        every = Intervals.stacked([*nodes, t], 0).reshaped(len(nodes) + 1, -1)
        *nodes, t = (every[k] for k in range(len(every)))
        hull, k, n, centre = (
            reduce(Intervals.hull, nodes),
            len(nodes) - 1,
            entry.family.n,
            entry.centre,
        )
        terms, size = _divided(
            entry, *((own.low.tobytes(), own.high.tobytes()) for own in (t, *nodes))
        )
        steps = hull.hull(Intervals.of(centre))
        pace = float(n) / (0.25 - (steps - 0.5) ** 2)
        pace = pace.arranged(lambda ends: np.where(pace.low > 0, ends, np.nan))
        rest = pace ** (_TERMS // 2) * (steps - centre) ** (_TERMS - k) * size
        rest = rest * Intervals.of(arb(math.comb(_TERMS, k)) / arb.fac_ui(_TERMS).sqrt())
        return terms[:, 0] + Intervals(-rest.magnitude, rest.magnitude)


@lru_cache(maxsize=256)
def _divided(entry: _Slopes, t: _Ends, *nodes: _Ends) -> tuple[Intervals, Intervals]:
    """The Taylor polynomial divided at the nodes, and then its quotient's terms. Also a bound on
    each |r_k|. Ranges are given by the bytes of their ends, so that they can be remembered."""
    if not nodes:
        return _series(entry, np.array([np.frombuffer(end) for end in t]))
    terms, size = _divided(entry, t, *nodes[:-1])
    terms = terms[:, int(len(nodes) > 1) :].arranged(np.copy)
    point, shift = Intervals(*map(np.frombuffer, nodes[-1]))[:, None] - entry.centre, 1
    while shift < terms.low.shape[1]:
        terms[:, :-shift] = terms[:, :-shift] + terms[:, shift:] * point**shift
        shift *= 2
    return terms, size


def _series(entry: _Slopes, ranges: Floats) -> tuple[Intervals, Intervals]:
    ends, rows = np.unique(ranges, axis=1, return_inverse=True)
    t, (_, low, high) = Intervals(*ends), entry.family.parameter
    positions = ((t - constant(low)) / (constant(high) - t)).log()
    is_known = np.isfinite(positions.width)
    values = Values(entry.family.parameter, positions.arranged(lambda e: np.where(is_known, e, 0)))
    places = np.arange(entry.family.n + 1)[None]
    if entry.in_t:
        rule = entry.family.rule.changes(values, places)[0] / values.pace[:, None]
    else:
        rule = entry.family.rule.chances(values, places)
    rule = rule * np.where(is_known, 1.0, np.nan)[:, None]
    return (rule @ _weights(entry.family.n, entry.centre))[rows], Intervals.of(
        rule.magnitude.max(-1)
    )[rows]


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


def spread_near(point: Mapping[str, float], node: Expr) -> Expr:
    """A function as a `Spread`. If it is such a tally's map, the bounds close in near the point."""
    if not isinstance(node, Learned) or any(node.order) or len(node.learner.bounds.law) != 2:
        return Spread.of(node)
    q = node.learner.bounds.law[1].substitute({"x": node.share, node.learner.name: node.value})
    near = q.evaluate({name: Intervals.of(value) for name, value in point.items()}, constant)
    corner = collected(spread_out(q, partial(spread_near, point))), node.value
    return _Differences(_Slopes(node.learner.bounds, round(near.middle.item(), 3)), (corner,))
