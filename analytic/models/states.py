"""The shares of the grammars in a population, as users type them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from analytic.algebra.real import Real
from analytic.errors import InputError, listing, quoted, suggestion
from analytic.models.description import Description
from analytic.models.distributions import is_list, rounding_of
from analytic.models.expression import Algebraic, Number
from analytic.models.parse import expression, shown
from analytic.models.population import Population
from analytic.models.typed_map import Map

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


def first_share(model: Description, value: Any) -> Real:
    """The one variable of a model of two grammars, given as a number or by name."""
    if isinstance(value, str):
        is_named = "=" in value or value.strip() in (*model.grammars, "uniform")
    else:
        is_named = isinstance(value, Mapping) or (isinstance(model, Population) and is_list(value))
    return Real(state(model, value)[0]) if is_named else share(value)


def state(model: Description, value: Any, name: str = "start") -> State:
    """All the shares of a state, in the order of `model.share_names`.

    For one community, `value` is a list of shares, the same with commas, a mapping from names to
    shares, the same as text such as "a=0.8,b=0.2", one grammar's name, or "uniform". With two
    grammars, one share is enough. Shares that sum to 1 but for rounding are scaled to do so.

    Several communities take one such value for all, or one for each: in a list, by their names,
    or in text with semicolons between them. A map on a box takes a share for each variable.

    >>> from analytic import Cue, Population, Regularity
    >>> [str(share) for share in state(Regularity(meanings=2, classes=2), "ab")]
    ['0', '1', '0', '0']
    >>> [str(share) for share in state(Population(Cue(), communities=2), "L2; L1=0.25")]
    ['0', '1', '1/4', '3/4']
    """
    if isinstance(model, Population):
        each = _for_each(model, value, name)
        read = {key: _shares(model.learners[0], own, name) for key, own in each.items()}
        return tuple(s for community in model.names for s in read.get(community) or read[None])
    if isinstance(model, Map) and len(model.simplices) > 1:
        return _of_box(model, value, name)
    return _shares(model, value, name)


def uniform_among(model: Description, value: Any) -> list[int]:
    """The places of the communities whose shares this state gives by the word "uniform"."""
    given = [value]
    if isinstance(model, Population):
        each = _for_each(model, value, "state")
        given = [each.get(name, each.get(None)) for name in model.names]
    words = (own.strip().lower() if isinstance(own, str) else None for own in given)
    return [place for place, word in enumerate(words) if word == "uniform"]


def _items(value: Any, name: str) -> Any:
    """Text with commas as a list, or as a mapping if it names its shares. Else the value itself."""
    if hasattr(value, "keys"):
        return {str(key): entry for key, entry in dict(value).items()}
    if not isinstance(value, str):
        return list(value) if is_list(value) and getattr(value, "shape", None) != () else value
    if "=" not in value:
        return value.split(",") if "," in value else value.strip()
    named: dict[str, str] = {}
    for item in value.split(","):
        key, _, entry = map(str.strip, item.rpartition("="))
        if not key or key in named:
            fault = f"names {quoted(key)} twice" if key else f"has no name for {quoted(item)}"
            raise InputError(f"{name} {fault}. Write each share once, as in a=0.8,b=0.2.")
        named[key] = entry
    return named


def _shares(model: Description, value: Any, name: str) -> State:
    names = model.share_names
    value = {value.strip(): 1} if isinstance(value, str) and value.strip() in names else value
    given = _items(value, name)
    if isinstance(given, str) and given.lower() == "uniform":
        given = [Fraction(1, size) for size in model.simplices for _ in range(size)]
    elif len(names) == 2 and not isinstance(given, list | dict):
        given = {names[0]: given}
    if isinstance(given, dict):
        places = {key: g for g, key in enumerate(getattr(model, "variables", ()))}
        places |= {key: g for g, key in enumerate(names)}
        for unknown in (key for key in given if key not in places):
            remedy = suggestion(unknown, names[:300])
            raise InputError(f"{model.name} has no grammar {quoted(unknown)}. {remedy}")
        placed = {places[key]: entry for key, entry in given.items()}
        if len(placed) < len(given):
            raise InputError(f"{name} gives one share under two names. Keep one.")
        is_half = (len(names), len(placed)) == (2, 1)
        rest = 1 - _share(next(iter(placed.values())), name) if is_half else 0
        given = [placed.get(g, rest) for g in range(len(names))]
    entries = given if isinstance(given, list) else []
    if len(entries) != len(names):
        fault = f"has {len(entries)} shares" if entries else f"is {quoted(value)}"
        raise InputError(
            f"{name} {fault}, but {model.name} has {len(names)} grammars. Give a share for "
            f"each, with commas, or one grammar's name such as {quoted(names[0])}, or uniform."
        )
    parts = runs(model.simplices)
    return tuple(s for part in parts for s in _scaled([entries[g] for g in part], name))


def _for_each(model: Population, value: Any, name: str) -> Mapping[str | None, Any]:
    """What was given for each community by its name, or for all of them under None."""
    names, size = dict.fromkeys(model.names), len(model.grammars)
    if isinstance(value, str) and ";" in value:
        given: Any = value.split(";")
        # Each part may start with its community's name.
        parts = [re.split("[:=]", part, maxsplit=1) for part in given]
        if any(len(part) == 2 and part[0].strip() in names for part in parts):
            given = {part[0].strip(): part[-1] for part in parts}
            if len(parts) > len(given):
                raise InputError(f"{name} names a community twice. Give each one start.")
    else:
        given = _items(value, name)
        if isinstance(given, dict):
            given = _by_community(model, given, name)
        elif isinstance(given, list) and all(_is_number(model, entry) for entry in given):
            if len(given) == size * len(names):
                given = [given[run.start : run.stop] for run in runs(model.simplices)]
            elif size > 2 or len(given) == 1:
                given = None
    if not isinstance(given, list | dict):
        return {None: value[0] if is_list(value) and len(value) == 1 else value}
    for unknown in (key for key in given if isinstance(given, dict) and key not in names):
        remedy = suggestion(unknown, model.names[:12])
        raise InputError(f"{name} names {quoted(unknown)}, which is no community. {remedy}")
    for missing in (key for key in model.names if isinstance(given, dict) and key not in given):
        raise InputError(
            f"{name} has nothing for the community {quoted(missing)}. "
            "Name every community, or give one start for all."
        )
    if len(given) != len(names):
        raise InputError(
            f"{name} is for {len(given)} of the communities, and their number is {len(names):,}. "
            "Give one start for all, or one for each, as in '0.9;0.1'."
        )
    return given if isinstance(given, dict) else dict(zip(names, given, strict=True))


def _by_community(model: Population, given: Mapping[str, Any], name: str) -> Any:
    """Named shares, sorted by community. None if they name the grammars of every community."""
    own = {*model.grammars, *getattr(model.learners[0], "variables", ())}
    names = set(model.names)
    if given.keys() <= own:
        if given.keys() == names:
            raise InputError(
                f"{name} could name grammars or communities, which have the same names. "
                "Give a list with a start for each community, as in '0.9;0.1'."
            )
        return None
    found: dict[str, Any] = {}
    for key, entry in given.items():
        community, _, grammar = map(str.strip, key.partition(":"))
        if key in names or not grammar or community in given:
            found[key] = entry
        else:
            found.setdefault(community, {})[grammar] = entry
    # Beside a grammar's name, one that is unknown was meant for a grammar too.
    return found if found.keys() & names or not given.keys() & own else None


def _is_number(model: Description, entry: Any) -> bool:
    if isinstance(entry, str):
        return not (entry.strip() in (*model.grammars, "uniform") or re.search("[,=]", entry))
    return not isinstance(entry, Iterable)


def _of_box(model: Map, value: Any, name: str) -> State:
    names, given = model.variables, _items(value, name)
    if given == "uniform" or (isinstance(given, list) and len(given) == 2 * len(names)):
        return _shares(model, given, name)
    if isinstance(given, dict) and given.keys() == set(names):
        given = [given[variable] for variable in names]
    if not isinstance(given, list) or len(given) != len(names):
        example = ",".join(f"{variable}=0.5" for variable in names)
        raise InputError(
            f"{name} is {quoted(value)}, but the variables are {listing(names)}. "
            f"Give a share for each, as in {example}."
        )
    shares = [_share(entry, name) for entry in given]
    return tuple(s for x in shares for s in (x, 1 - x))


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
