"""The maps of one model on a grid of parameter values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numeric.errors import InputError, LimitError
from numeric.protocols import Ints, Learners, Mask

if TYPE_CHECKING:
    from numeric.kernels.curve import Curve
    from numeric.protocols import SimplexKernel


#: The most numbers that one result may hold: 4 GB of them.
MAX_ENTRIES = 500_000_000


def check_size(*lengths: int) -> None:
    if (size := math.prod(lengths)) > MAX_ENTRIES:
        raise LimitError(
            f"the result would hold {size:,} numbers, past the limit of {MAX_ENTRIES:,}. "
            "Use a coarser grid or fewer generations."
        )


def broadcast_shape(shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(
            f"these shapes do not broadcast: {listed}. Give each its own axis, as in a[:, None]."
        ) from None
    check_size(*shape)
    return shape


class Piece(NamedTuple):
    """The points of a flattened grid that have one structure, such as one K and one rule form.

    The kernel knows `points[i]` as `at[i]`. With two grammars it is a `Curve`.
    """

    points: Ints
    at: Ints
    kernel: Curve | SimplexKernel
    #: None for a map with no learner behind it, and at K=inf.
    learners: Learners | None = None


@dataclass(frozen=True)
class Family:
    """A point of the grid that is in no piece is invalid."""

    grammars: tuple[str, ...]
    shape: tuple[int, ...]
    pieces: Sequence[Piece]
    #: Why a point is invalid.
    fault: Callable[[int], str]

    @cached_property
    def _directory(self) -> tuple[Ints, Ints]:
        owner, at = np.full((2, int(np.prod(self.shape))), -1)
        for index, piece in enumerate(self.pieces):
            owner[piece.points], at[piece.points] = index, piece.at
        return owner, at

    @property
    def invalid(self) -> Mask:
        return np.asarray(self._directory[0] < 0)

    @property
    def cost(self) -> float:
        """About how many microseconds the dearest map takes, for one of many evaluations."""
        many = len(self.grammars) ** 2 / 4
        return max((getattr(piece.kernel, "cost", many) for piece in self.pieces), default=1.0)

    def affordable(self) -> Family:
        """The same, but that a piece too large to evaluate is invalid."""
        even = np.full((1, len(self.grammars)), 1 / len(self.grammars))
        kept = []
        reasons: dict[int, str] = {}
        for piece in self.pieces:
            try:
                piece.kernel.step(piece.at[:1], even)
                kept.append(piece)
            except LimitError as error:
                reasons |= dict.fromkeys(piece.points.tolist(), str(error))
        return replace(self, pieces=kept, fault=lambda p: reasons.get(p) or self.fault(p))

    def require_valid(self) -> Family:
        if self.invalid.any():
            raise InputError(self.fault(int(self.invalid.argmax())))
        return self

    def split(self, points: Ints) -> Iterator[tuple[Any, Ints, Ints]]:
        """Each kernel, the rows of `points` that it serves, and its own names for those points."""
        owner, at = (column[points] for column in self._directory)
        order = np.argsort(owner, kind="stable")
        ends = np.searchsorted(owner[order], np.arange(len(self.pieces) + 1))
        for piece, start, stop in zip(self.pieces, ends, ends[1:], strict=False):
            if stop > start:
                yield piece.kernel, order[start:stop], at[order[start:stop]]
