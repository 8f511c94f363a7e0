"""The Green matrix of a chain that leaks, in balls.

A chain *leaks* if it has chances e (`exits`) of ending for good, besides the chances A (`rates`) of
moving between states. Its Green matrix G = (diag(A·1 + e) - A)^-1 holds the expected visits to each
state. The diagonal of A plays no part. Eliminating half of the states leaves a chain of the same
kind (Grassmann, Taksar and Heyman), so every number is a sum of positive terms and keeps its
relative accuracy, be it 1e-400 or 1e300.

Radii that were simply carried along would count each error again at every later state. Instead
each half starts from midpoints. By the matrix-tree theorem an entry of G is a ratio of polynomials
in A and e with positive coefficients and degree at most n. So relative errors of ε in the input
change it by a factor of at most ((1 + ε)/(1 - ε))^n, which `_blur` puts back.
"""

from collections.abc import Sequence
from itertools import chain

from flint import arb, arb_mat, ctx

Rows = Sequence[Sequence[arb]]

#: Up to this size G is multiplied out, which spares the cost of cutting small matrices in two.
_WHOLE = 48


def guard_bits(states: int) -> int:
    """About how many bits `Green` loses."""
    return (states.bit_length() + 1) ** 2 // 2


class Green:
    """G at the working precision. Every state must be able to reach an exit."""

    def __init__(self, rates: Rows, exits: Sequence[arb]) -> None:
        size = len(exits)
        self._whole: arb_mat | None = None
        if size == 1:
            self._whole = arb_mat([[1 / exits[0]]])
            return
        accuracy = min(map(arb.rel_accuracy_bits, chain(exits, *rates)))
        error = arb(2) ** -max(0, min(accuracy, ctx.prec))
        self._blur = 1 + (((1 + error) / (1 - error)) ** size - 1) * arb(0, 1)
        self._half = half = size // 2
        upper, lower = rates[:half], rates[half:]
        outward = arb_mat([[*row[half:], e] for row, e in zip(upper, exits, strict=False)]).mid()
        leaving = outward * arb_mat([[1]] * outward.ncols())
        self._first = Green(
            [[rate.mid() for rate in row[:half]] for row in upper], leaving.entries()
        )
        # Where the chain comes out of the first half: in each later state, or at an exit.
        emerging = self._first.times(outward)
        self._onward = arb_mat([row[:-1] for row in emerging.tolist()])
        self._back = arb_mat([list(row[:half]) for row in lower]).mid()
        direct = arb_mat([[*row[half:], e] for row, e in zip(lower, exits[half:], strict=True)])
        reduced = (direct.mid() + self._back * emerging).tolist()
        self._second = Green([row[:-1] for row in reduced], [row[-1] for row in reduced])
        if size <= _WHOLE:
            self._whole = self.times(arb_mat(size, size, 1))

    def times(self, columns: arb_mat) -> arb_mat:
        """G·columns, for columns that are not negative."""
        if self._whole is not None:
            return self._whole * columns
        rows = columns.tolist()
        inner = self._first.times(arb_mat(rows[: self._half]))
        second = self._second.times(arb_mat(rows[self._half :]) + self._back * inner)
        first = inner + self._onward * second
        return arb_mat(first.tolist() + second.tolist()) * self._blur

    def visits(self, start: Sequence[arb]) -> list[arb]:
        """start·G, for a row that is not negative."""
        if self._whole is not None:
            return list((arb_mat([list(start)]) * self._whole).entries())
        early, late = arb_mat([list(start[: self._half])]), arb_mat([list(start[self._half :])])
        second = self._second.visits((late + early * self._onward).entries())
        first = self._first.visits((early + arb_mat([second]) * self._back).entries())
        return [count * self._blur for count in first + second]


def restricted(rows: Rows, inside: Sequence[int]) -> tuple[Rows, list[arb]]:
    """The rates among some states, and each one's chance of leaving them."""
    outside = sorted(set(range(len(rows))) - set(inside))
    return (
        [[rows[i][j] for j in inside] for i in inside],
        [sum((rows[i][j] for j in outside), arb(0)) for i in inside],
    )
