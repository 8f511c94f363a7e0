"""The matrix of a population of N speakers of two grammars (a Wright-Fisher chain).

From i speakers of grammar 1, the number in the next generation is Binomial(N, f(i/N)).
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from operator import mul, sub

from flint import arb, fmpq_mat, fmpz, fmpz_poly

from analytic.algebra.convert import height_bits, to_fmpq
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.proofs.chains.fundamental_matrix import Rows
from analytic.proofs.chains.kernels import Chance, Dual, Kernel, ball_of

#: The matrix is exact while its rows' denominators together are no longer than this.
_EXACT_BITS = 60_000


@dataclass(frozen=True)
class Binomials(Kernel):
    #: f(i/N) for i from 0 to N. The values 0 and 1 are fractions.
    chances: tuple[Chance, ...]

    @cached_property
    def _ways(self) -> list[fmpz]:
        return list((fmpz_poly([1, 1]) ** (len(self.chances) - 1)).coeffs())

    def _row(self, chance: Chance) -> list[arb]:
        rest = chance.complement if isinstance(chance, Real) else 1 - chance
        ups, downs = (
            list(accumulate(repeat(ball_of(part), len(self.chances) - 1), mul, initial=arb(1)))
            for part in (chance, rest)
        )
        return list(map(mul, map(mul, ups, reversed(downs)), self._ways))

    def balls(self) -> Rows:
        return [self._row(chance) for chance in self.chances]

    @cached_property
    def exact(self) -> fmpq_mat | None:
        size, rational = len(self.chances) - 1, [c for c in self.chances if isinstance(c, Fraction)]
        if len(rational) <= size or size * sum(map(height_bits, rational)) > _EXACT_BITS:
            return None
        return fmpq_mat(
            [
                [
                    ways * p**count * (1 - p) ** (size - count)
                    for count, ways in enumerate(self._ways)
                ]
                for p in map(to_fmpq, rational)
            ]
        )

    @cached_property
    def support(self) -> tuple[int, ...]:
        size = len(self.chances) - 1
        anywhere, certain = (2 << size) - 1, {Fraction(0): 1, Fraction(1): 1 << size}
        return tuple(
            certain.get(c, anywhere) if isinstance(c, Fraction) else anywhere for c in self.chances
        )

    @cached_property
    def _rises(self) -> list[int]:
        return [Real.of(after).compare(before) for before, after in pairwise(self.chances)]

    @cached_property
    def direction(self) -> int | None:
        try:
            signs = set(self._rises) - {0} or {1}
        except Undecided:
            return None
        return signs.pop() if len(signs) == 1 else None

    def dual(self) -> Dual:
        """Siegmund's dual: how much a step from i to i + 1 changes the chance of ending above j.

        Neighbours with the same chance have the same row, and count as one state.
        """
        cuts = [place for place, rise in enumerate(self._rises) if rise]
        if not cuts:
            return Dual([], [])
        sides = []
        for place in (0, *(cut + 1 for cut in cuts)):
            row = self._row(self.chances[place])
            below, above = list(accumulate(row)), list(accumulate(reversed(row)))[::-1]
            # The smaller of the two tails keeps its digits in a difference.
            middle = sum(below[cut] < 0.5 for cut in cuts)
            sides.append(([below[cut] for cut in cuts], [above[cut + 1] for cut in cuts], middle))
        changes = []
        for pair in pairwise(sides):
            (low_below, low_above, middle), (high_below, high_above, _) = pair[:: self.direction]
            changes.append(
                [
                    *map(sub, low_below[:middle], high_below[:middle]),
                    *map(sub, high_above[middle:], low_above[middle:]),
                ]
            )
        lowest, highest = (sides[0], sides[-1])[:: self.direction]
        exits = [above + below for above, below in zip(lowest[1], highest[0], strict=True)]
        return Dual(list(zip(*changes, strict=True)), exits)
