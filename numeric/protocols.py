"""What `numeric` asks of a model, and of what a model lowers itself to.

A kernel stands for the maps at a flat list of parameter points. In its methods, `at[i]` is the
point whose map is applied to row i of the other arguments.
"""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from numeric.family import Family

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Status(IntEnum):
    """What is known of one entry of a result."""

    #: The value was computed. For a limit: the orbit converges to it.
    OK = 0
    #: The orbit approaches a cycle, and has no limit.
    CYCLE = 1
    #: Neither a limit nor a short cycle was found, as in chaos.
    UNSETTLED = 2
    #: The answer turns on a difference that floats cannot see.
    UNRESOLVED = 3
    #: The parameters or the start are outside the model's domain.
    INVALID = 4


class Lowerable(Protocol):
    """A model. Its text is what a user would type."""

    @property
    def grammars(self) -> tuple[str, ...]: ...

    def lower(self, **arrays: Any) -> Family:
        """The maps on the grid to which these parameter values broadcast."""


class Learners(Protocol):
    """Real learners, who hear utterances and know nothing of the map."""

    @property
    def K(self) -> int: ...

    @property
    def teachers(self) -> int | None:
        """None where every utterance has a fresh teacher."""

    def emissions(self, point: int) -> Floats:
        """The chance that each grammar (row) emits each utterance type (column)."""

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        """The grammar that each agent settles on. `heard[k, i]` is agent i's k-th utterance."""


class SimplexRoots(NamedTuple):
    """The fixed points that a search finds, and the spectral radius at each."""

    states: Floats
    radii: Floats
    #: Whether every mixture of them is fixed too.
    is_continuum: bool
    #: False if the search also met states of which floats cannot tell whether they are fixed.
    is_resolved: bool


class SimplexKernel(Learners, Protocol):
    """Maps on any number of grammars. Shares have the shape (rows, grammars)."""

    @property
    def points(self) -> int:
        """The number of parameter points."""

    def step(self, at: Ints, shares: Floats) -> Floats:
        """The next generation."""

    def jacobian(self, at: Ints, shares: Floats) -> Floats:
        """d step[i] / d shares[j] at [row, i, j]. Only directions that sum to 0 matter."""

    def orbits(self, at: Ints, shares: Floats, generations: int, kept: int) -> tuple[Floats, Mask]:
        """The last `kept` states on a first axis, and the orbits that rounding may have misled."""

    def limits(self, at: Ints, shares: Floats) -> tuple[Floats, Ints]:
        """The limit of each orbit and its `Status`. A limit is nan unless the status is OK."""

    def fixed_points(self, point: int) -> SimplexRoots:
        """The fixed points of one map."""
