"""Exact points m·2^e, which are called *dyadic*, and where to cut between two of them.

They stay short where a fraction such as 2^-(10^7) would not.
"""

from dataclasses import dataclass
from functools import cached_property

from flint import arb, fmpq, fmpz

from analytic.algebra.convert import FieldsOnly


@dataclass(frozen=True)
class Dyadic(FieldsOnly):
    """A point that is not negative. The mantissa is odd, or both fields are zero."""

    mantissa: int
    exponent: int

    @classmethod
    def of(cls, ball: arb) -> "Dyadic":
        """The ball's midpoint."""
        middle = ball.mid()
        point = cls(*map(int, middle.man_exp()))
        vars(point)["ball"] = middle
        return point

    @cached_property
    def ball(self) -> arb:
        """Exact at any working precision."""
        return arb((self.mantissa, self.exponent))

    @property
    def exact(self) -> fmpq:
        if self.exponent >= 0:
            return fmpq(self.mantissa << self.exponent)
        return fmpq(self.mantissa, fmpz(1) << -self.exponent)

    @property
    def magnitude(self) -> int:
        """The least n with the point below 2^n."""
        return self.mantissa.bit_length() + self.exponent


ZERO, HALF, ONE = Dyadic(0, 0), Dyadic(1, -1), Dyadic(1, 0)


def between(low: Dyadic, high: Dyadic) -> Dyadic:
    """A point strictly inside. It halves the exponents first, so 1e-100000 is a few steps away."""
    if low == ZERO:
        return Dyadic(1, min(high.magnitude - 2, 2 * high.magnitude + 2))
    if high.magnitude - low.magnitude > 3:
        return Dyadic(1, (low.magnitude + high.magnitude) // 2 - 1)
    exponent = min(low.exponent, high.exponent)
    total = sum(end.mantissa << (end.exponent - exponent) for end in (low, high))
    zeros = (total & -total).bit_length() - 1
    return Dyadic(total >> zeros, exponent - 1 + zeros)
