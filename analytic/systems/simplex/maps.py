"""The map of a model with any number of grammars, in fractions or in balls.

It is f(x) = F(x·signal), where each row of `signal` is a distribution, and F is a homogeneous
polynomial with no negative coefficient. For a count learner with fresh teachers, x·signal is the
distribution of utterances, which may have far fewer entries than x. Otherwise it is x itself.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from flint import fmpq_mat

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.errors import LimitError
from analytic.models.model import Model
from analytic.systems.rings import Scalar, Vector, identity, times

#: The most multiplications in one exact or certified generation.
MAX_COST = 30_000_000


class SimplexMap(ABC):
    #: The number of grammars.
    size: int
    #: The degree of F. No step stretches a distance in total variation by more than this.
    degree: int
    #: About how many multiplications `image` takes.
    cost: int

    @cached_property
    def signal(self) -> fmpq_mat:
        return identity(self.size)

    @abstractmethod
    def image(self, heard: Vector) -> list[Scalar]:
        """F."""

    @abstractmethod
    def partials(self, heard: Vector) -> list[list[Scalar]]:
        """The derivative of F in each entry of its argument."""

    @abstractmethod
    def bits(self) -> int:
        """About the length of a common denominator of F's coefficients."""

    @property
    def is_affine(self) -> bool:
        """True only where f is sure to be a matrix acting on the shares."""
        return self.degree == 1

    def step(self, shares: Vector) -> list[Scalar]:
        """f."""
        return self.image(times(shares, self.signal))

    def is_short(self, argument: Sequence[Fraction], most: int) -> bool:
        """Whether the image of these fractions has about `most` bits or fewer."""
        common = math.lcm(*(value.denominator for value in argument))
        bits = self.degree * (common.bit_length() - 1)
        return (
            bits <= most and (bits := bits + self.bits()) <= most and bits * self.cost <= 1e5 * most
        )

    def in_fractions(self, shares: Sequence[Fraction]) -> tuple[Fraction, ...]:
        return tuple(map(to_fraction, self.step([to_fmpq(share) for share in shares])))

    def exactly(self, shares: Sequence[Fraction], most: int) -> tuple[Fraction, ...] | None:
        """f in fractions, unless they would be longer than about `most` bits."""
        return self.in_fractions(shares) if self.is_short(shares, most) else None


def check_cost(model: Model, cost: int, size: str) -> None:
    if cost > MAX_COST:
        raise LimitError(
            f"{model} has {len(model.grammars):,} grammars and {size}, which is past the limit on "
            "certified work. Use a smaller K or fewer grammars, or the float backend (sweep, "
            "simulate)."
        )
