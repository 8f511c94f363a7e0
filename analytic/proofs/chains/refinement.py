"""Large chains that leak, solved in floats, corrected in balls, and then checked.

`fundamental_matrix` defines the rates A, the exits e and the Green matrix G = B^-1, where
B = diag(A·1 + e) - A. Elimination takes n³/3 products of balls, and a correction only n².

The proof is one line. G has no negative entry, so if |b - B·x| ≤ ε·B·w entry by entry, then
|G·b - x| ≤ ε·w. That is checked in balls, and floats only propose x and w. Each entry is measured
in a unit of its own, so that one of 1e-4000 keeps its relative accuracy.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from operator import add, mul

import numpy as np
from flint import arb, arb_mat, ctx

from analytic.algebra import balls
from analytic.algebra.float_intervals import Floats
from analytic.proofs.chains.fundamental_matrix import Green, Rows

#: Floats lose the digits of the time for which a chain stays among some states.
_LONGEST_STAY = 1e5
_MAX_WELLS = 12
#: Smaller floats are dropped, since their products would be subnormal, and so slow.
_LEAST_LOG = -340.0
#: A correction that gains less than this factor is the last.
_GAIN = 2.0**-8


class _NotRefined(Exception):
    """Floats did not come near enough."""


class RefinedGreen:
    """G for many states, by corrections, or by elimination where they fail.

    Floats cannot follow a chain that stays very long in some sets of states, its *wells*. So one
    state of each well is kept back, and the chain among those few is solved by elimination.
    """

    def __init__(self, rates: Rows, exits: Sequence[arb]) -> None:
        self._rates, self._exits = rates, exits
        self.matrix = arb_mat(list(map(list, rates)))
        sums = (self.matrix * _column([arb(1)] * len(exits))).entries()
        self._totals = list(map(add, sums, exits))

    @cached_property
    def _logs(self) -> Floats:
        return _logs_of(self._rates)

    @cached_property
    def _eliminated(self) -> Green:
        return Green(self._rates, self._exits)

    @cached_property
    def _wells(self) -> list[int]:
        return _wells_of(self._logs - _logs_of([self._totals]).T)

    def _before_wells(self, given: Sequence[arb]) -> list[arb]:
        return _solved(self.matrix, self._totals, self._logs, self._wells, given)

    @cached_property
    def _reduced(self) -> tuple[arb_mat, arb_mat, Green]:
        """The rates out of the kept states, each state's chances of reaching each of them first,
        and the Green matrix among them."""
        out = arb_mat([list(self._rates[well]) for well in self._wells])
        firsts = [self._before_wells([row[well] for row in self._rates]) for well in self._wells]
        for chances, well in zip(firsts, self._wells, strict=True):
            chances[well] = arb(1)
        onward = arb_mat(firsts).transpose()
        ending = (out * _column(self._before_wells(self._exits))).entries()
        exits = [self._exits[well] + e for well, e in zip(self._wells, ending, strict=True)]
        return out, onward, Green((out * onward).tolist(), exits)

    def times(self, columns: arb_mat) -> arb_mat:
        """G·columns, for columns that are not negative."""
        if "_eliminated" not in vars(self):
            with _attempt():
                found = list(map(self._before_wells, columns.transpose().tolist()))
                inner, rows = arb_mat(found).transpose(), columns.tolist()
                if not self._wells:
                    return inner
                out, onward, among = self._reduced
                kept = arb_mat([rows[well] for well in self._wells])
                return inner + onward * among.times(kept + out * inner)
        return self._eliminated.times(columns)

    def visits(self, start: Sequence[arb]) -> list[arb]:
        """start·G, for a row that is not negative."""
        if "_eliminated" not in vars(self):
            with _attempt():
                row, kept = arb_mat([list(start)]), []
                if self._wells:
                    out, onward, among = self._reduced
                    kept = among.visits((row * onward).entries())
                    row += arb_mat([kept]) * out
                turned = self.matrix.transpose()
                found = _solved(turned, self._totals, self._logs.T, self._wells, row.entries())
                for well, count in zip(self._wells, kept, strict=True):
                    found[well] = count
                return found
        return self._eliminated.visits(start)

    def leading_vector(self) -> arb_mat:
        """A guess at the positive eigenvector of the rates."""
        with _attempt():
            return _leading_vector(self.matrix, self._logs)
        return _column([arb(1)] * len(self._exits))


@contextmanager
def _attempt() -> Iterator[None]:
    with suppress(_NotRefined, np.linalg.LinAlgError), np.errstate(all="ignore"):
        yield


def _logs_of(rows: Rows) -> Floats:
    """About the logarithm of each entry, and -inf for one that is not seen to be positive."""
    with balls.precision(64):
        logs = np.fromiter(map(float, map(arb.log, chain(*rows))), float)
    return np.where(np.isfinite(logs), logs, -np.inf).reshape(len(rows), -1)


def _column(entries: Sequence[arb]) -> arb_mat:
    return arb_mat(len(entries), 1, entries)


def _wells_of(logs: Floats) -> list[int]:
    """A state from each set in which the chain stays long. `logs` are those of its chances."""
    visits = _inverse((1 + 1e-3 / _LONGEST_STAY) * np.eye(len(logs)) - _exp(logs))
    found: list[int] = []
    while not visits.sum(1).max() < _LONGEST_STAY:
        if len(found) == _MAX_WELLS:
            raise _NotRefined
        found.append(well := int(visits.diagonal().argmax()))
        visits -= np.outer(visits[:, well], visits[well] / visits[well, well])
    return found


def _solved(
    rates: arb_mat, totals: Sequence[arb], logs: Floats, ends: Sequence[int], given: Sequence[arb]
) -> list[arb]:
    """The x that is 0 at `ends`, and elsewhere has totals·x - rates·x = `given`.

    The inverse of that system and `given` must have no negative entry. `logs` are those of `rates`.
    """
    size, (own, sources) = len(given), _logs_of([totals, given])
    steps, sources = logs - own[:, None], sources - own
    steps[list(ends)] = sources[list(ends)] = -np.inf
    scale = _likeliest(steps, sources)
    is_live = np.isfinite(scale)
    scale = np.where(is_live, scale, 0)
    green = _inverse(
        np.eye(size) - _exp(np.where(is_live, steps + scale, -np.inf) - scale[:, None])
    )
    pairs = list(zip(map(arb, scale.tolist()), is_live.tolist(), totals, strict=True))
    units = [s.exp().mid() * live for s, live, _ in pairs]
    weights = [((-s).exp() / total).mid() * live for s, live, total in pairs]
    free = sorted(set(range(size)) - set(ends))

    def applied(x: Sequence[arb]) -> list[arb]:
        return [
            t * a - b for t, a, b in zip(totals, x, (rates * _column(x)).entries(), strict=True)
        ]

    def guessed(side: Sequence[arb]) -> list[arb]:
        parts = [(b * weight).mid() for b, weight in zip(side, weights, strict=True)]
        if (most := max(map(abs, parts))).is_zero():
            return parts
        found = green @ np.array([float(part / most) for part in parts])
        return [(most * y * u).mid() for y, u in zip(found.tolist(), units, strict=True)]

    x, last = guessed(given), arb.pos_inf()
    w = guessed(list(map(mul, totals, x)))
    room = applied(w)
    while True:
        rest = [b - a for b, a in zip(given, applied(x), strict=True)]
        if not all(room[i] > 0 or (room[i].is_zero() and rest[i].is_zero()) for i in free):
            raise _NotRefined
        shares = [rest[i] / room[i] for i in free if room[i] > 0] or [arb(0)]
        error = max(map(arb.abs_upper, shares))
        if all(map(arb.is_finite, shares)) and error <= 256 * max(map(arb.rad, shares)):
            return [a + b * arb(0, error) for a, b in zip(x, w, strict=True)]
        if not error < last * _GAIN:
            raise _NotRefined
        x, last = [(a + b).mid() for a, b in zip(x, guessed(rest), strict=True)], error


def _leading_vector(matrix: arb_mat, logs: Floats) -> arb_mat:
    """A guess at the positive eigenvector, to the working precision if all goes well."""
    size, scale = len(logs), np.zeros(len(logs))
    for _ in range(24):
        for _ in range(4):
            most = (terms := logs + scale).max(1)
            scale = most + np.log(_exp(terms - most[:, None]).sum(1))
            scale -= scale.max()
        exponents = logs + scale - scale[:, None]
        ratios = (scaled := _exp(exponents - (top := exponents.max()))).sum(1)
        if ratios.max() < ratios.min() * (1 + 1e-10):
            break
        # Noda's step.
        scale += np.log(_inverse(ratios.max() * (1 + 1e-12) * np.eye(size) - scaled).sum(1))
    if not np.isfinite(scale).all():
        raise _NotRefined
    # Newton's steps, for the relative changes that make the ratios equal.
    newton = np.linalg.inv(ratios.max() * np.eye(size) - scaled + ratios.max() / size)
    x, last, unit = [arb(s).exp().mid() for s in scale.tolist()], arb.pos_inf(), arb(top).exp()
    while True:
        found = [a / b for a, b in zip((matrix * _column(x)).entries(), x, strict=True)]
        gaps = [((ratio - found[0]) / unit).mid() for ratio in found]
        if not arb((1, 16 - ctx.prec)) < (error := max(map(abs, gaps))) < last * _GAIN:
            return _column(x)
        changes = (newton @ np.array([float(gap / error) for gap in gaps])).tolist()
        x, last = [(a * (error * c).exp()).mid() for a, c in zip(x, changes, strict=True)], error


def _exp(logs: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(logs, _LEAST_LOG)) * (logs > _LEAST_LOG))


def _likeliest(steps: Floats, sources: Floats) -> Floats:
    """The logarithm of the greatest term of each entry of the solution (Dijkstra)."""
    best, is_open = sources.copy(), np.ones(len(sources), bool)
    for _ in sources:
        state = np.where(is_open, best, -np.inf).argmax()
        is_open[state] = False
        best = np.where(is_open, np.maximum(best, steps[:, state] + best[state]), best)
    return best


def _inverse(matrix: Floats) -> Floats:
    """Without pivoting only the diagonal is ever cancelled, so small entries keep their digits."""
    if len(matrix) == 1:
        return 1 / matrix
    half = len(matrix) // 2
    first = _inverse(matrix[:half, :half])
    onward, back = first @ matrix[:half, half:], matrix[half:, :half] @ first
    second = _inverse(matrix[half:, half:] - matrix[half:, :half] @ onward)
    whole = np.empty_like(matrix)
    whole[half:, half:], whole[half:, :half] = second, -second @ back
    whole[:half, half:] = -onward @ second
    whole[:half, :half] = first - whole[:half, half:] @ back
    return whole
