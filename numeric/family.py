"""The maps of one model on a grid of parameter values, and how a model hands them over."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from numeric.agents import Learners
from numeric.errors import InputError, LimitError
from numeric.kernel import Kernel
from numeric.protocols import Floats, Ints, Mask
from numeric.shares import StateLayout

if TYPE_CHECKING:
    from numeric.line.sketch import Sketch
    from numeric.several.communities import Communities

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
    """A piece is the part of a flattened grid that has one structure, such as one K and one rule.

    Its kernel knows `points[i]` as `at[i]`.
    """

    points: Ints
    at: Ints
    kernel: Kernel
    #: None for a map with no learner behind it, and at K=inf.
    learners: Learners | None = None
    #: The communities of a population, which have the learners in that case.
    people: "Communities | None" = None


@dataclass(frozen=True)
class Family:
    """These are the maps on a whole grid. A point of the grid that is in no piece is invalid."""

    layout: StateLayout
    shape: tuple[int, ...]
    pieces: Sequence[Piece]
    #: Why a point is invalid.
    fault: Callable[[int], str]

    @cached_property
    def directory(self) -> tuple[Ints, Ints]:
        """For each point, the index of its piece and that piece's name for it, or -1."""
        owner, at = np.full((2, int(np.prod(self.shape))), -1)
        for index, piece in enumerate(self.pieces):
            owner[piece.points], at[piece.points] = index, piece.at
        return owner, at

    @property
    def invalid(self) -> Mask:
        return np.asarray(self.directory[0] < 0)

    @property
    def cost(self) -> float:
        """About how many microseconds one of many steps takes, at the dearest point."""
        return max((piece.kernel.cost for piece in self.pieces), default=1.0)

    def affordable(self) -> Self:
        """This family, with every piece that is too large to evaluate made invalid."""
        even = self.layout.even[None]
        kept = []
        reasons: dict[int, str] = {}
        for piece in self.pieces:
            try:
                piece.kernel.step(piece.at[:1], even)
                kept.append(piece)
            except LimitError as error:
                reasons |= dict.fromkeys(piece.points.tolist(), str(error))
        return replace(self, pieces=kept, fault=lambda p: reasons.get(p) or self.fault(p))

    def require_valid(self) -> Self:
        if self.invalid.any():
            raise InputError(self.fault(int(self.invalid.argmax())))
        return self

    def split(self, points: Ints) -> Iterator[tuple[Kernel, Ints, Ints]]:
        """Each kernel, the rows of `points` that it serves, and its own names for those points."""
        owner, at = (column[points] for column in self.directory)
        order = np.argsort(owner, kind="stable")
        ends = np.searchsorted(owner[order], np.arange(len(self.pieces) + 1))
        for piece, start, stop in zip(self.pieces, ends, ends[1:], strict=False):
            if stop > start:
                yield piece.kernel, order[start:stop], at[order[start:stop]]


class Lowerable(Protocol):
    """This is all that `numeric` asks of a model. Its `str` is what a user would type."""

    @property
    def layout(self) -> StateLayout: ...

    def lower(self, **arrays: Any) -> Family:
        """The maps on the grid to which these parameter values broadcast."""

    def sketch(self, /, *names: str, **settled: int) -> "Sketch | None":
        """The model with these parameters left open and `settled` put in, if it is simple."""


def checked(model: Lowerable) -> Lowerable:
    if isinstance(model, type | str) or not hasattr(model, "grammars"):
        raise InputError(
            f"{model!r} is not a model. Make one, as in analytic.TLA(a=0.3, b=0.5, K=4)."
        )
    return model


class Rows(NamedTuple):
    """States and parameter points, broadcast against each other and flattened."""

    family: Family
    shape: tuple[int, ...]
    points: Ints
    states: Floats

    @classmethod
    def of(cls, model: Lowerable, shares: Any, parameters: Mapping[str, Any]) -> Self:
        family = checked(model).lower(**parameters).require_valid()
        return cls.on(family, family.shape, shares)

    @classmethod
    def on(cls, family: Family, grid: tuple[int, ...], shares: Any) -> Self:
        states, count = family.layout.require(family.layout.read(shares)), family.layout.size
        shape = broadcast_shape({"the shares": states.shape[:-1], "the parameters": grid})
        check_size(*shape, *family.layout.tail)
        points = np.broadcast_to(np.arange(np.prod(grid, dtype=int)).reshape(grid), shape).ravel()
        return cls(
            family, shape, points, np.broadcast_to(states, (*shape, count)).reshape(-1, count)
        )

    def shaped(self, states: Floats) -> Any:
        """States, or a path of them, in the shape of the input."""
        shape = (*states.shape[:-2], *self.shape, states.shape[-1])
        return self.family.layout.shown(states.reshape(shape))[()]
