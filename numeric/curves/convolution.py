"""The law of a sum of many whole steps, by convolution. Every term is positive."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numeric.errors import LimitError
from numeric.protocols import Floats, Ints

MAX_TOTALS = 500_000
#: Chances are held at this multiple, so that none that matters is subnormal.
_SCALE = 2.0**500
#: What may be dropped for a result above 1e-20, and for one above 1e-300.
DEPTHS = (2.0**-140, 2.0**-1070)


class Law(NamedTuple):
    """The chances of start, start + 1, ..., without the ends that are below `depth`."""

    start: int
    scaled: Floats
    depth: float

    @classmethod
    def of(cls, steps: Ints, chances: Floats, depth: float) -> Law:
        return cls(0, np.bincount(steps, chances * _SCALE).astype(float), depth)

    @property
    def places(self) -> Ints:
        return np.arange(self.start, self.start + len(self.scaled))

    def mean(self, values: Floats) -> float:
        return float(self.scaled @ values) / _SCALE

    def plus(self, other: Law) -> Law:
        """The law of the sum of two independent draws."""
        if len(self.scaled) + len(other.scaled) > MAX_TOTALS:
            raise LimitError(
                f"this tally spreads over more than {MAX_TOTALS:,} totals, which is the limit. "
                "Use a smaller K or smaller weights."
            )
        product = np.convolve(self.scaled, other.scaled)
        # Without this, the rounding of the total mass would double with each squaring.
        product *= _SCALE / product.sum()
        first, last = np.flatnonzero(product > self.depth * _SCALE)[[0, -1]]
        return Law(self.start + other.start + int(first), product[first : last + 1], self.depth)

    def times(self, count: int) -> Law:
        """The law of the sum of `count` independent draws."""
        total = Law(0, np.array([_SCALE]), self.depth)
        for bit in bin(count)[2:]:
            total = total.plus(total)
            if bit == "1":
                total = total.plus(self)
        return total
