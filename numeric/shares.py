"""Reading shares and counts. Inside `numeric`, a state has a last axis with every grammar."""

import contextlib
import difflib
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.doubled import Doubled, as_meant
from numeric.errors import InputError, LimitError
from numeric.protocols import Floats, Mask
from numeric.reading import meant


def read_count(name: str, value: Any, least: int, most: int) -> int:
    is_whole = isinstance(value, float) and value.is_integer()
    if isinstance(value, bool) or not (is_whole or hasattr(value, "__index__")) or value < least:
        raise InputError(
            f"{name}={value!r} is not a whole number of at least {least}. "
            f"Use one such as {name}=10."
        )
    if value > most:
        raise LimitError(f"{name}={value} is past the limit of {most:,}. Use a smaller value.")
    return int(value)


def read_states(value: Any, grammars: Sequence[str]) -> Floats:
    """States from shares of grammar 1, from rows of shares, or from grammars' names.

    A state may also be a mapping from names to shares, shares with commas, or "uniform".
    """
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
        value = value.tolist()
    if isinstance(value, str | Mapping) and is_named(value, grammars):
        return _named_state(value, grammars)
    if isinstance(value, list | tuple) and is_named(value, grammars):
        states = [read_states(entry, grammars) for entry in value]
        if len({state.shape for state in states}) > 1:
            raise InputError(f"{str(value)[:70]!r} is not an array. Use rows of one length.")
        return np.array(states)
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
    return _scaled(pairs[..., 0])


def _scaled(shares: Floats) -> Floats:
    sums = shares.sum(axis=-1, keepdims=True)
    return np.asarray(shares / np.where(np.abs(sums - 1) < 1e-6, sums, 1))


def is_named(value: Any, grammars: Sequence[str]) -> bool:
    """Whether `value` is or holds a state that is not written as numbers in an array."""
    if isinstance(value, list | tuple):
        # Grammars may be called 0 and 1, so beside numbers such text is a share.
        entries = [entry for entry in value if not isinstance(entry, float | int)]
        named = [entry for entry in entries if is_named(entry, grammars)]
        return bool(named) and (len(named) == len(value) or not all(map(_is_numeral, named)))
    if not isinstance(value, str):
        return isinstance(value, Mapping)
    is_list = "=" in value or ("," in value and len(grammars) > 2)
    return is_list or value.strip() in grammars or value.strip().lower() == "uniform"


def _is_numeral(value: Any) -> bool:
    return isinstance(value, str) and value.isdecimal()


def _mapping(text: str) -> dict[str, str]:
    pairs = [item.rpartition("=")[::2] for item in text.split(",")]
    if len(named := {name.strip(): share for name, share in pairs}) < len(pairs):
        raise InputError(f"{text[:70]!r} names a grammar twice. Give each one share.")
    return named


def _listed(named: Mapping[Any, Any], grammars: Sequence[str]) -> list[Any]:
    """The share of each grammar. One that is not named has none, or of two grammars the rest."""
    given = _fraction(*named.values()) if (len(grammars), len(named)) == (2, 1) else None
    return [named.get(name, 0 if given is None else 1 - given) for name in grammars]


def _named_state(value: str | Mapping[Any, Any], grammars: Sequence[str]) -> Floats:
    if isinstance(value, str) and "=" in value and value.strip() not in grammars:
        value = _mapping(value)
    if isinstance(value, Mapping):
        for unknown in (name for name in value if name not in grammars):
            near = difflib.get_close_matches(str(unknown), grammars, 1, 0)[0]
            raise InputError(f"there is no grammar {unknown!r}. Use a name such as {near!r}.")
        shares = _listed(value, grammars)
    elif value.strip() in grammars:
        return np.asarray(np.array(grammars) == value.strip(), float)
    elif "," in value:
        shares = value.split(",")
    else:
        return np.full(len(grammars), 1 / len(grammars))
    try:
        state = np.array([_pair(share)[0] for share in shares])
    except (ValueError, TypeError, ArithmeticError):
        state = np.zeros(0)
    if len(state) != len(grammars):
        raise InputError(
            f"{str(value)[:70]!r} is not a share for each of {len(grammars)} grammars. "
            "Use one number from 0 to 1 for each."
        )
    keep_apart(state, shares)
    return _scaled(state)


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


def with_complements(shares: Sequence[Any]) -> list[Any]:
    """Each typed share and 1 less it, for `keep_apart`."""
    exact = (_fraction(share) for share in shares)
    return [each for share in exact for each in (share, None if share is None else 1 - share)]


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


def are_states(states: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        total = states @ np.ones(states.shape[-1])
        is_whole = np.abs(total - 1) < 1e-9
        # It is much quicker to ask this of all rows at once.
        return np.asarray(is_whole & ((states >= 0).all() or (states >= 0).all(axis=-1)))


def require_states(states: Floats) -> Floats:
    if not (valid := are_states(states)).all():
        bad = states[~valid][0].tolist()
        if len(bad) == 2:
            raise InputError(f"the share {bad[0]} is outside [0, 1]. Use a value from 0 to 1.")
        raise InputError(
            f"the shares {str(bad)[:70]} sum to {sum(bad):g}, with a least of {min(bad):g}. "
            "Use shares that are not negative and sum to 1."
        )
    return states


class Starts:
    """This remembers the exact shares of two grammars that were read from `value` as floats."""

    def __init__(self, value: Any, grammars: Sequence[str]) -> None:
        #: The states that are not what their floats mean. None stands for an irrational share, and
        #: for a state to which several shares round.
        self.finer: dict[tuple[float, ...], Fraction | None] = {}
        if len(grammars) != 2 or value is None or np.asarray(value).dtype.kind in "fiu":
            return
        states = read_states(value, grammars).reshape(-1, 2).tolist()
        shares: dict[tuple[float, ...], Fraction | None] = {}
        items = np.asarray(value, object).ravel().tolist()
        for item, state in zip(items, map(tuple, states), strict=True):
            if 0 <= state[0] <= 1:
                share = _share(item, state[0], grammars)
                shares[state] = share if shares.get(state, share) == share else None
        self.finer = {state: share for state, share in shares.items() if share != meant(state[0])}

    def share(self, state: Floats) -> Fraction | None:
        return self.finer.get(tuple(state.tolist()), meant(state[0]))

    def are_rounded(self, states: Floats) -> Mask:
        if not self.finer:
            return np.zeros(len(states), bool)
        return np.isin(states @ [1, 1j], [complex(*state) for state in self.finer])


def _share(item: Any, x: float, grammars: Sequence[str]) -> Fraction | None:
    """What one start means, if x is the float that was read from it."""
    if isinstance(item, Mapping):
        one, other = map(_fraction, _listed(item, grammars))
        return None if one is None or other is None else one / (one + other or 1)
    if isinstance(item, str) and "=" in item and item.strip() not in grammars:
        return _share(_mapping(item), x, grammars)
    return meant(x) if is_named(item, grammars) else _fraction(item)


def _fraction(item: Any) -> Fraction | None:
    if hasattr(item, "rational"):
        return None if item.rational is None else Fraction(item.rational)
    try:
        number = _exact(item)
    except (TypeError, ArithmeticError):
        return None
    is_huge = isinstance(number, Decimal) and abs(number.adjusted()) >= 10**5
    return None if is_huge else Fraction(number)
