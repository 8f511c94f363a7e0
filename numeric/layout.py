"""How the shares of a state are arranged, inside `numeric` and as users see them.

Inside, a state is one flat row. It has a *part* for each community, or for each variable of a
typed map on a box, and each part has a share for every grammar.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.errors import InputError
from numeric.protocols import Floats, Mask
from numeric.shares import (
    Starts,
    are_states,
    keep_apart,
    read_states,
    require_states,
    with_complements,
)


@dataclass(frozen=True)
class StateLayout:
    """Users see an axis of parts if there are several, and then one of grammars if there are more
    than two. With two grammars they see the share of the first."""

    grammars: tuple[str, ...]
    #: Empty unless there are several.
    communities: tuple[str, ...] = ()
    #: Empty unless the map is typed, on a box of several variables.
    variables: tuple[str, ...] = ()
    #: The sizes of the communities, if the user gave them.
    sizes: tuple[Fraction, ...] = ()
    #: The model's own reader of one state that is written with names.
    reader: Callable[[Any], Sequence[Fraction]] | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        return self.communities or self.variables

    @property
    def labels(self) -> dict[str, Any]:
        """The keywords that tell a result of the parts."""
        return {"communities": self.communities, "variables": self.variables}

    @property
    def size(self) -> int:
        """The length of a flat state."""
        return len(self.grammars) * (len(self.parts) or 1)

    @property
    def tail(self) -> tuple[int, ...]:
        """The shape of one state as users see it."""
        return self.shown(np.zeros(self.size)).shape

    @property
    def even(self) -> Floats:
        return np.full(self.size, 1 / len(self.grammars))

    def split(self, states: Floats) -> Floats:
        """Flat states with two last axes, of parts and grammars."""
        return states.reshape(*states.shape[:-1], len(self.parts) or 1, len(self.grammars))

    def shown(self, states: Floats) -> Floats:
        states = self.split(states) if self.parts else states
        return np.array(states[..., 0]) if len(self.grammars) == 2 else states

    def columns(self, name: str, shown: Floats) -> dict[str, NDArray[Any]]:
        """A table's column for each number of a state, such as `value_north`."""
        names, tail = [name], self.tail
        for labels in (self.parts, self.grammars if len(self.grammars) > 2 else ()):
            names = [f"{first}_{label}" for first in names for label in labels] or names
        if len(set(names)) < len(names):
            raise InputError("two communities give one name to a column. Rename one of them.")
        return {n: shown[(..., *index)] for n, index in zip(names, np.ndindex(tail), strict=True)}

    def are_states(self, states: Floats) -> Mask:
        return np.asarray(are_states(self.split(states)).all(axis=-1))

    def require(self, states: Floats) -> Floats:
        require_states(self.split(states))
        return states

    def exact(self, value: Any) -> Starts:
        return Starts(None if self.parts else value, self.grammars)

    def read(self, value: Any) -> Floats:
        """Flat states from what the user gave. One part's state alone serves for every part."""
        if not self.parts:
            return read_states(value, self.grammars)
        if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
            value = value.tolist()
        if _has_names(value):
            return self._named(value)
        states, count = read_states(value, self.grammars), len(self.parts)
        if states.shape[-2:-1] not in ((), (1,), (count,)):
            kind = "communities" if self.communities else "variables"
            raise InputError(
                f"the shares have the shape {np.shape(value)}, and there are {count:,} {kind}. "
                f"Give an array that ends in the shape {self.tail}."
            )
        if len(self.grammars) == 2 and (typed := np.atleast_1d(value)).dtype.kind not in "fiu":
            for index in np.ndindex(typed.shape[:-1]):
                keep_apart(states[index].reshape(-1), with_complements(typed[index].tolist()))
        shape = states.shape[:-2]
        return np.broadcast_to(states, (*shape, count, states.shape[-1])).reshape(*shape, self.size)

    def _named(self, value: Any) -> Floats:
        """A list is one state if it can be read as one, and otherwise a list of states."""
        assert self.reader is not None
        try:
            shares = self.reader(value)
        except InputError:
            if not isinstance(value, list | tuple):
                raise
            states = [self.read(entry) for entry in value]
            if len({state.shape for state in states}) > 1:
                raise
            return np.array(states)
        state = np.array(shares, float)
        keep_apart(state, shares)
        return state


def _has_names(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_names, value))
    if not isinstance(value, str):
        return isinstance(value, Mapping)
    try:
        float(value.replace("/", "", 1))
    except ValueError:
        return True
    return False
