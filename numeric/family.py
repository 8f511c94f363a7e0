"""The maps of one model on a grid of parameter values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numeric.errors import InputError
from numeric.protocols import Ints, Learners, Mask

if TYPE_CHECKING:
    from numeric.kernels.curve import Curve
    from numeric.protocols import SimplexKernel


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
    #: Whether f(x) = x for all x at a point, where exact arithmetic can show it.
    is_identity: Callable[[int], bool]

    @cached_property
    def _directory(self) -> tuple[Ints, Ints]:
        owner, at = np.full((2, int(np.prod(self.shape))), -1)
        for index, piece in enumerate(self.pieces):
            owner[piece.points], at[piece.points] = index, piece.at
        return owner, at

    @property
    def invalid(self) -> Mask:
        return np.asarray(self._directory[0] < 0)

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
