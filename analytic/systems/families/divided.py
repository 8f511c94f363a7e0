"""Divided differences of formulas: quotients (f(z) - f(z'))/(z - z') that stay smooth at z = z'.

Sums, products and whole powers are divided by algebra. That leaves the divided differences of a
tally's map, which are bounded near one share, to any order and however large K is.

With moves of one place, that map is B(q) = Σ r_k·C(n, k)·q^k·(1 - q)^(n - k), where r is the rule
and q is linear in the share. B is replaced by its Taylor polynomial, whose divided differences come
from Horner's scheme. By the inequality of Cauchy and Schwarz, the N-th derivative of B is at most
√(N!·(n/(q(1 - q)))^N) times the greatest |r_k|, and that bounds the rest.

Any other tally's map is divided if it is a short polynomial in the share and the parameter. Then q
is the share itself, and Taylor's polynomial is the whole map, so there is no rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_poly, fmpq_mpoly

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.errors import LimitError
from analytic.models.expression import (
    ONE,
    ZERO,
    Expr,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    product,
    rebuilt,
    total,
)
from analytic.models.polynomials import as_expression, quotient
from analytic.systems.families.enclosures import Values, constant
from analytic.systems.families.learned import Learned, Tallied
from analytic.systems.families.terms import Opaque

#: A higher power is treated as a function.
_MAX_POWER = 6
#: The most terms that a divided formula may have, and the number that Taylor's polynomial has.
_MAX_TERMS, _TERMS = 1_000, 24
_Ends = tuple[bytes, bytes]


class _Map(NamedTuple):
    """B, or its derivative of some order in the parameter."""

    family: Any
    #: The q about which it is expanded.
    centre: float
    in_t: int = 0


@dataclass(frozen=True, eq=False)
class _Whole:
    """A polynomial map, in powers of the steps from one share and from one value of t."""

    #: It and its derivative in t, each with a row for each power of the step in t.
    tables: Sequence[Intervals]
    value: float

    def terms(self, in_t: int, t: Intervals) -> Intervals:
        table, step = self.tables[in_t], t - self.value
        return (
            Intervals.stacked([constant(Fraction(1)), *(step**j for j in range(1, len(table)))])
            @ table
        )


@lru_cache(maxsize=16)
def _whole(learner: Tallied, share: float, value: float) -> _Whole | None:
    if (F := learner.polynomial) is None:
        return None
    x, t = F.context().gens()
    moved = F.compose(x + to_fmpq(Fraction(share)), t + to_fmpq(Fraction(value)))
    # Each division uses up a power of the share, so some zeros follow the last.
    in_x, in_t = (
        range(max(int(d), 1) + more) for d, more in zip(moved.degrees(), (8, 1), strict=True)
    )
    both = moved, moved.derivative(1)
    return _Whole([Intervals.of([[p[i, j] for i in in_x] for j in in_t]) for p in both], value)


@dataclass(frozen=True, repr=False)
class _Divided(Opaque):
    """A map divided at some values of q, at a value of the parameter. With one, it is its value."""

    map: _Map
    shares: tuple[Expr, ...]
    value: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return *self.shares, self.value

    def hidden(self) -> Expr:
        return Symbol(f"divided{id(self)}")

    def at(self, *shares: Expr) -> _Divided:
        return replace(self, shares=tuple(sorted(map(collected, shares), key=str)))

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        own = self.at(*(share.substitute(values) for share in self.shares))
        return replace(own, value=self.value.substitute(values))

    def partial(self, place: int) -> Expr:
        if place < len(self.shares):
            return self.at(*self.shares, self.shares[place])
        return replace(self, map=self.map._replace(in_t=self.map.in_t + 1))

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        """In float intervals only."""
        every = Intervals.stacked([part.evaluate(values, number) for part in self.parts], 0)
        *nodes, t = (every[k].reshaped(-1) for k in range(len(every)))
        if self.map.in_t > 1:
            return t * np.nan
        ends = ((own.low.tobytes(), own.high.tobytes()) for own in (t, *nodes))
        (terms, size), k, centre = _divided(self.map, *ends), len(nodes) - 1, self.map.centre
        if size is None:
            return terms[:, 0]
        steps = reduce(Intervals.hull, nodes, Intervals.of(centre))
        pace = float(self.map.family.n) / (0.25 - (steps - 0.5) ** 2)
        pace = pace.arranged(lambda end: np.where(pace.low > 0, end, np.nan))
        rest = pace ** (_TERMS // 2) * (steps - centre) ** (_TERMS - k) * size
        rest = rest * Intervals.of(arb(math.comb(_TERMS, k)) / arb.fac_ui(_TERMS).sqrt())
        return terms[:, 0] + Intervals(-rest.magnitude, rest.magnitude)


@lru_cache(maxsize=256)
def _divided(entry: _Map, t: _Ends, *nodes: _Ends) -> tuple[Intervals, Intervals | None]:
    """The Taylor polynomial divided at the nodes, and then its quotient's terms. Also a bound on
    each |r_k|, if there is a rest. Ranges are given by the bytes of their ends, so that they can be
    remembered."""
    if not nodes and isinstance(entry.family, _Whole):
        return entry.family.terms(entry.in_t, Intervals(*map(np.frombuffer, t))), None
    if not nodes:
        return _series(entry, np.array([np.frombuffer(end) for end in t]))
    terms, size = _divided(entry, t, *nodes[:-1])
    terms = terms[:, int(len(nodes) > 1) :].arranged(np.copy)
    point, shift = Intervals(*map(np.frombuffer, nodes[-1]))[:, None] - entry.centre, 1
    while shift < terms.low.shape[1]:
        terms[:, :-shift] = terms[:, :-shift] + terms[:, shift:] * point**shift
        shift *= 2
    return terms, size


def _series(entry: _Map, ranges: Floats) -> tuple[Intervals, Intervals]:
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


def _is_plain(node: Expr) -> bool:
    if isinstance(node, Power):
        return node.whole is not None and abs(node.whole) <= _MAX_POWER
    return isinstance(node, Number | Symbol | Sum | Product)


def divisible(point: Mapping[str, float], entry: Expr) -> Expr:
    """The same value, written so that each tally's map in it can be divided near the point."""
    if _is_plain(entry):
        return rebuilt(entry, partial(divisible, point))
    if not isinstance(entry, Learned) or any(entry.order):
        return entry

    def near(own: Expr) -> float:
        place = {name: Intervals.of(value) for name, value in point.items()}
        return round(float(own.evaluate(place, constant).middle.item()), 3)

    family, q = entry.learner.bounds, entry.share
    if len(family.law) == 2:
        q = family.law[1].substitute({"x": entry.share, entry.learner.name: entry.value})
    elif (family := _whole(entry.learner, near(q), near(entry.value))) is None:
        return entry
    return _Divided(_Map(family, near(q)), (), entry.value).at(q)


def multiplied_out(
    entries: Sequence[Expr], last: Sequence[str] = ()
) -> tuple[list[fmpq_mpoly], Callable[[fmpq_mpoly], Expr]]:
    """The entries as polynomials in their symbols, functions and inverses, and the way back. The
    ring's variables end with the symbols in `last`."""
    atoms: dict[Expr, Expr] = {}

    def named(node: Expr) -> Expr:
        if isinstance(node, Power) and (times := node.whole or 0) < 0:
            return atoms.setdefault(node.base**-1, Symbol(f"#{len(atoms)}")) ** -times
        if _is_plain(node):
            return rebuilt(node, named)
        return atoms.setdefault(node, Symbol(f"#{len(atoms)}"))

    plain = list(map(named, entries))
    names = [*sorted({"#"}.union(*(own.names for own in plain)) - set(last)), *last]
    back = {str(name): node for node, name in atoms.items()}
    polynomials = [quotient(own, names)[0] for own in plain]
    return polynomials, lambda own: as_expression(own, names).substitute(back)


def collected(entry: Expr) -> Expr:
    """The same value, multiplied out so that like terms cancel."""
    (polynomial,), back = multiplied_out([entry])
    if len(polynomial) > _MAX_TERMS:
        raise LimitError(f"a formula has more than {_MAX_TERMS} terms. Use a simpler model.")
    return back(polynomial)


def divided(entry: Expr, name: str, start: Expr) -> Expr:
    """The change of an entry as a symbol goes from `start` to its own value, over the change of
    the symbol. It is refused if the symbol is in a function that is not `divisible`."""
    back = {name: start}

    @cache
    def before(node: Expr) -> Expr:
        return node.substitute(back)

    @cache
    def rate(node: Expr) -> Expr:
        if name not in node.names:
            return ZERO
        if isinstance(node, _Divided) and name not in node.value.names:
            # The values of q are moved one at a time.
            old, new = list(map(before, node.shares)), node.shares
            return total(rate(q) * node.at(*old[: j + 1], *new[j:]) for j, q in enumerate(new))
        if not _is_plain(node):
            raise LimitError("a function cannot be divided. Use a model without it.")
        if isinstance(node, Sum):
            return total(map(rate, node.terms))
        if isinstance(node, Power) and node.whole == -1:
            return -rate(node.base) * node * before(node)
        factors = node.parts
        if isinstance(node, Power):
            times = node.whole or 0
            factors = (node.base if times > 0 else node.base**-1,) * abs(times)
        if isinstance(node, Symbol):
            return ONE
        return total(
            product([*map(before, factors[:k]), rate(own), *factors[k + 1 :]])
            for k, own in enumerate(factors)
            if rate(own) != ZERO
        )

    return collected(rate(entry))
