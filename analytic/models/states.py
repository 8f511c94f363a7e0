"""The shares of the grammars in a population, as users type them."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from analytic.algebra.real import Real
from analytic.errors import InputError, quoted, suggestion
from analytic.models.description import Description
from analytic.models.distributions import rounding_of
from analytic.models.expression import Algebraic, Number
from analytic.models.parse import expression, shown

State = tuple[Fraction, ...]


def share(value: object, name: str = "start") -> Real:
    """A share of language 1, as the user gave it."""
    number = expression(value)
    if not isinstance(number, Number | Algebraic) or not 0 <= number.value <= 1:
        raise InputError(
            f"{name}={shown(value)} is not a share. Use a number from 0 to 1, such as {name}=1/2."
        )
    return Real.of(number.value)


def runs(sizes: Sequence[int]) -> list[range]:
    """The places of lists of these sizes, when they are written one after another."""
    return [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def state(
    model: Description, value: Any, name: str = "start", simplices: Sequence[int] = ()
) -> State:
    """The share of each grammar.

    `value` is a list of shares, the same with commas, a mapping from names to shares, one
    grammar's name, or "uniform". Shares that sum to 1 but for rounding are scaled to do so.
    With `simplices`, the shares come in runs of those lengths, and each run sums to 1.

    >>> from analytic import Regularity
    >>> [str(share) for share in state(Regularity(meanings=2, classes=2), "ab")]
    ['0', '1', '0', '0']
    """
    grammars = model.grammars
    parts = runs(simplices or [len(grammars)])
    if isinstance(value, str):
        word = value.strip()
        if word in grammars:
            value = {word: 1}
        elif word.lower() == "uniform":
            value = [Fraction(1, len(part)) for part in parts for _ in part]
        elif "," in word:
            value = word.split(",")
    if isinstance(value, Mapping):
        for unknown in (key for key in value if key not in grammars):
            remedy = suggestion(str(unknown), grammars[:300])
            raise InputError(f"{model.name} has no grammar {quoted(unknown)}. {remedy}")
        value = [value.get(grammar, 0) for grammar in grammars]
    entries = [] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if len(entries) != len(grammars):
        fault = f"has {len(entries)} shares" if entries else f"is {quoted(value)}"
        raise InputError(
            f"{name} {fault}, but {model.name} has {len(grammars)} grammars. Give a share for "
            f"each, with commas, or one grammar's name such as {quoted(grammars[0])}, or uniform."
        )
    return tuple(s for part in parts for s in _scaled([entries[g] for g in part], name))


def _scaled(entries: list[Any], name: str) -> State:
    shares = [_share(entry, name) for entry in entries]
    total = sum(shares, Fraction(0))
    if abs(total - 1) > rounding_of(entries):
        raise InputError(
            f"the shares of {name} sum to {shown(total)}, not 1. "
            "Scale them, and write thirds and the like as fractions."
        )
    return tuple(share / total for share in shares)


def _share(entry: Any, name: str) -> Fraction:
    number = expression(entry)
    if not isinstance(number, Number) or not 0 <= number.value <= 1:
        raise InputError(
            f"{quoted(entry)} in {name} is not a share. Use rational numbers from 0 to 1."
        )
    return number.value
