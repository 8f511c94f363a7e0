"""One short orbit at new parameter values, in plain Python, as a user's own optimiser asks for it.

Lowering a model and calling NumPy cost far more than such an orbit. So a model whose chances are
linear in its parameters hands over a *sketch* of itself once. The sketch declines wherever a sign,
a tie or rounding could matter, and the kernels then do the work.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

from numeric.curves.curve import SLOW

#: The largest K that has a sketch, and the longest orbit that it follows.
MAX_K, MAX_GENERATIONS = 100, 200
#: A sum that is less than this part of its terms has lost too many digits.
_CANCELLED = 1e-3


@dataclass(frozen=True)
class Sketch:
    """A learner of two states as `Switching` has it, or else a tally of two steps."""

    #: A constant and a factor for each parameter. The first rows are `guess`, `up`, `down` and
    #: `memory`, or the chances of the steps in `first` and `second`. No row may be negative.
    rows: Sequence[Sequence[float]]
    K: int
    #: For a tally: the rule's two chances times the binomial coefficient, from the last place down.
    #: The first chance never falls with the place.
    terms: Sequence[tuple[float, float]] = ()

    def orbit(self, values: Sequence[float], x: float, generations: int) -> list[float] | None:
        """The orbit, if the map rises and the start is well away from any fixed point."""
        point, sums = (1.0, *values), []
        for row in self.rows:
            parts = list(map(mul, row, point))
            sums.append(total := sum(parts))
            if any(row[1:]) and not total > _CANCELLED * (sum(map(abs, parts)) + _CANCELLED):
                return None
        rises = sums[1] >= sums[3] if self.terms else sums[2] >= sums[3] and sums[4] <= sums[5]
        if not (rises and _CANCELLED**2 < x < 1 - _CANCELLED and generations <= MAX_GENERATIONS):
            return None
        step, path, y = self._tallied if self.terms else self._switched, [x], 1 - x
        for _ in range(generations):
            f, g = step(sums, x, y)
            x, y = f / (f + g), g / (f + g)
            path.append(x)
        return path if generations and abs(path[1] - path[0]) > 10 * SLOW else None

    def _tallied(self, sums: list[float], x: float, y: float) -> tuple[float, float]:
        stay, move = sums[0] * x + sums[2] * y, sums[1] * x + sums[3] * y
        f, g, power = 0.0, 0.0, 1.0
        for one, other in self.terms:
            f, g, power = f * move + one * power, g * move + other * power, power * stay
        return f, g

    def _switched(self, sums: list[float], x: float, y: float) -> tuple[float, float]:
        memory, power, total = sums[6] * x + sums[7] * y, 1.0, 0.0
        for _ in range(self.K):
            power, total = power * memory, total + power
        up, down = sums[2] * x + sums[3] * y, sums[4] * x + sums[5] * y
        return sums[0] * power + up * total, sums[1] * power + down * total
