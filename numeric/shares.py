"""How the shares of a state are read and arranged, inside `numeric` and as users see them.

Inside, a state is one flat row. It has a *part* for each community, or for each variable of a
typed map on a box, and each part has a share for every grammar. The model itself reads a state that
is written with names.
"""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.doubled import Doubled, as_meant
from numeric.errors import InputError
from numeric.protocols import Floats, Mask
from numeric.reading import meant


def read_states(value: Any, grammars: Sequence[str]) -> Floats:
    """States from shares of grammar 1, or with more grammars from rows of shares."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "fiu":
            x = as_meant(array)
            pairs = np.stack([x, 1 - x], axis=-1)
            # 1 - x would magnify the gap between a float and the number that it means.
            near = (x > 0.99) & (x < 1)
            if near.any():
                pairs[near, 1] -= Doubled.of_array(x[near]).low
        else:
            pairs = np.array([*map(_pair, array.ravel().tolist())]).reshape(*array.shape, 2)
    except (ValueError, TypeError, ArithmeticError):
        raise InputError(
            f"{str(value)[:70]!r} is not a share or an array of shares. Use numbers from 0 to 1, "
            f"or a grammar's name such as {grammars[0]!r}."
        ) from None
    if len(grammars) == 2:
        return pairs
    if pairs.shape[-2:-1] != (len(grammars),):
        raise InputError(
            f"a state needs {len(grammars)} shares, and this array has the shape {array.shape}. "
            f"Put the grammars along its last axis, or name one, as in {grammars[0]!r}."
        )
    if array.dtype.kind not in "fiu":
        for index in np.ndindex(array.shape[:-1]):
            keep_apart(pairs[index][:, 0], array[index].tolist())
    sums = pairs[..., 0].sum(axis=-1, keepdims=True)
    return np.asarray(pairs[..., 0] / np.where(np.abs(sums - 1) < 1e-6, sums, 1))


def _is_named(value: Any, grammars: Sequence[str]) -> bool:
    """Whether `value` is or holds a state that is not written as numbers in an array."""
    if isinstance(value, list | tuple):
        # Grammars may be called 0 and 1, so beside numbers such text is a share.
        named = [e for e in value if not isinstance(e, float | int) and _is_named(e, grammars)]
        is_word = (not (isinstance(entry, str) and entry.isdecimal()) for entry in named)
        return bool(named) and (len(named) == len(value) or any(is_word))
    if not isinstance(value, str):
        return isinstance(value, Mapping)
    try:
        float(value.replace("/", "", 1))
    except ValueError:
        return True
    return value.strip() in grammars


def keep_apart(shares: Floats, given: Sequence[Any]) -> None:
    """Typed shares that differ, or are not 0, stay so as floats. Otherwise rounding would give
    the state a symmetry or an empty place that it does not have, and choose where it goes."""
    typed = (
        (_exact(entry), place)
        for place, entry in enumerate(given)
        if isinstance(entry, str | Fraction | Decimal | int | float) and shares[place] >= 0
    )
    last: Fraction | Decimal = Fraction(0)
    least = 0.0
    for value, place in sorted(typed):
        if value > last:
            last, least = value, max(shares[place], least * (1 + 1e-13), math.ulp(0) + least)
        shares[place] = least


def _pair(value: Any) -> tuple[float, float]:
    if hasattr(value, "complement"):
        return float(value), float(value.complement)
    number = _exact(value)
    return float(number), float(1 - number)


def _exact(value: Any) -> Fraction | Decimal:
    if isinstance(value, bool):
        raise TypeError
    if isinstance(value, float | np.floating):
        value = meant(value)
    with contextlib.suppress(ValueError):
        # Fraction would write out a huge exponent in full.
        if "e" not in str(value).lower():
            value = Fraction(str(value))
    return value if isinstance(value, Fraction) else Decimal(str(value))


class Starts:
    """This remembers the exact shares of two grammars that were read from `value` as floats."""

    def __init__(self, value: Any, grammars: Sequence[str]) -> None:
        #: The states that are not what their floats mean. None stands for an irrational share, and
        #: for a state to which several shares round.
        self.finer: dict[tuple[float, ...], Fraction | None] = {}
        if value is None or np.asarray(value).dtype.kind in "fiu":
            return
        states = read_states(value, grammars).reshape(-1, 2).tolist()
        shares: dict[tuple[float, ...], Fraction | None] = {}
        items = np.asarray(value, object).ravel().tolist()
        for item, state in zip(items, map(tuple, states), strict=True):
            if 0 <= state[0] <= 1:
                share = _fraction(item)
                shares[state] = share if shares.get(state, share) == share else None
        self.finer = {state: share for state, share in shares.items() if share != meant(state[0])}

    def share(self, state: Floats) -> Fraction | None:
        return self.finer.get(tuple(state.tolist()), meant(state[0]))

    def are_rounded(self, states: Floats) -> Mask:
        if not self.finer:
            return np.zeros(len(states), bool)
        return np.isin(states @ [1, 1j], [complex(*state) for state in self.finer])


def _fraction(item: Any) -> Fraction | None:
    if hasattr(item, "rational"):
        return None if item.rational is None else Fraction(item.rational)
    try:
        number = _exact(item)
    except (TypeError, ArithmeticError):
        return None
    is_huge = isinstance(number, Decimal) and abs(number.adjusted()) >= 10**5
    return None if is_huge else Fraction(number)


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
        return np.asarray(self._are_parts(states).all(axis=-1))

    def _are_parts(self, states: Floats) -> Mask:
        parts = self.split(states)
        with np.errstate(invalid="ignore"):
            is_whole = np.abs(parts @ np.ones(len(self.grammars)) - 1) < 1e-9
            # It is much quicker to ask this of all rows at once.
            return np.asarray(is_whole & ((parts >= 0).all() or (parts >= 0).all(axis=-1)))

    def require(self, states: Floats) -> Floats:
        if (valid := self._are_parts(states)).all():
            return states
        bad = self.split(states)[~valid][0].tolist()
        if len(bad) == 2:
            raise InputError(f"the share {bad[0]} is outside [0, 1]. Use a value from 0 to 1.")
        raise InputError(
            f"the shares {str(bad)[:70]} sum to {sum(bad):g}, with a least of {min(bad):g}. "
            "Use shares that are not negative and sum to 1."
        )

    def exact(self, value: Any) -> Starts:
        return Starts(self._in_numbers(value) if self.size == 2 else None, self.grammars)

    def read(self, value: Any) -> Floats:
        """Flat states from what the user gave. One part's state alone serves for every part."""
        value = self._in_numbers(value)
        states, count = read_states(value, self.grammars), len(self.parts)
        if not count:
            return states
        if states.shape[-2:-1] not in ((), (1,), (count,)):
            kind = "communities" if self.communities else "variables"
            raise InputError(
                f"the shares have the shape {np.shape(value)}, and there are {count:,} {kind}. "
                f"Give an array that ends in the shape {self.tail}."
            )
        if len(self.grammars) == 2 and (typed := np.atleast_1d(value)).dtype.kind not in "fiu":
            for index in np.ndindex(typed.shape[:-1]):
                firsts = map(_fraction, typed[index].tolist())
                both = [own for x in firsts for own in (x, None if x is None else 1 - x)]
                keep_apart(states[index].reshape(-1), both)
        shape = states.shape[:-2]
        return np.broadcast_to(states, (*shape, count, states.shape[-1])).reshape(*shape, self.size)

    def _in_numbers(self, value: Any) -> Any:
        """The same with fractions, as users see them, for each state that is written with names.

        A list with names is one state of several parts if it can be, and else a list of states.
        """
        if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
            value = value.tolist()
        if self.reader is None or not _is_named(value, self.grammars):
            return value
        if isinstance(value, Mapping):  # An irrational share is as good as its float here.
            value = {
                k: float(v) if getattr(v, "rational", 0) is None else v for k, v in value.items()
            }
        is_list = isinstance(value, list | tuple)
        if is_list and not self.parts:
            return list(map(self._in_numbers, value))
        try:
            return self.shown(np.array(self.reader(value), object)).tolist()
        except InputError:
            if is_list:
                entries = [np.array(self._in_numbers(entry), object) for entry in value]
                with contextlib.suppress(ValueError):
                    states = np.broadcast_arrays(np.empty(self.tail), *entries)[1:]
                    return [state.tolist() for state in states]
            raise
