"""Named parameters, and the values and ranges that a user's settings give them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from analytic.algebra.intervals import End
from analytic.errors import InputError, LangdynError, listing, quoted
from analytic.models.expression import ONE, ZERO, Algebraic, Expr, Symbol
from analytic.models.parse import expression
from analytic.models.ranges import REAL, Domain, margins, span

#: The number of utterances, for use in a learner's entries.
K = Symbol("K")

RESERVED = {
    "x": "the share of language 1",
    "K": "the number of utterances",
    "teachers": "the number of teachers",
}


@dataclass(frozen=True, init=False, repr=False)
class Parameter(Symbol):
    """A named quantity with a closed domain, and perhaps a default. Use it in arithmetic.

    The domain may lack an end, as `"0..inf"` does. `latex` is its symbol in formulas.

    >>> D = Parameter("D", domain=(-2, 1))
    >>> (1 - D) / 3
    1/3*(1 - D)
    """

    domain: tuple[End, End]
    default: Expr | None
    latex: str | None

    def __init__(
        self, name: str, domain: Any = (0, 1), default: Any = None, *, latex: str | None = None
    ) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"{quoted(name)} cannot name a parameter. Use one word, as in 'bias'.")
        if name in RESERVED:
            raise InputError(f"{name} is {RESERVED[name]}. Give the parameter another name.")
        ends = span(domain, name)
        if ends is None:
            raise InputError(f"the domain of {name} is not a range. Use domain=(low, high).")
        given = None if default is None else expression(default)
        vars(self).update(name=name, domain=ends, default=given, latex=latex)


def read_settings(settings: Mapping[str, Any]) -> tuple[dict[str, Expr], dict[str, Domain]]:
    """The settings that are values, and those that are ranges."""
    values, ranges = {}, {}
    for name, value in settings.items():
        try:
            if ends := span(value, name):
                ranges[name] = ends
            else:
                values[name] = expression(value)
        except LangdynError as error:
            if str(error).startswith(name):
                raise
            raise error.within(f"{name}:") from None
    return values, ranges


def resolved(values: Mapping[str, Expr]) -> dict[str, Expr]:
    """Each value with the others put into it."""
    done: dict[str, Expr] = {}
    while len(done) < len(values):
        waiting = values.keys() - done.keys()
        ready = [name for name in values if name in waiting and not values[name].names & waiting]
        if not ready:
            circle = listing(f"{name}={values[name]}" for name in sorted(waiting))
            raise InputError(f"the values {circle} refer back to themselves. Leave one out.")
        for name in ready:
            done[name] = values[name].substitute(done)
    return done


def narrowed(names: set[str], bounded: Iterable[tuple[Expr, Domain]]) -> dict[str, Domain]:
    """For each name, the range that is left by the entries that are linear in it alone.

    No value at which the description is a model is lost: if 2*t is a chance, t is in [0, 1/2].
    """
    found = dict.fromkeys(names, REAL)
    for entry, ends in bounded:
        is_rational = not any(isinstance(node, Algebraic) for node in entry.nodes())
        if not (len(entry.names) == 1 and entry.names <= names and entry.is_linear and is_rational):
            continue
        (name,) = entry.names
        for margin in margins(entry, ends):
            start, end = (margin.evaluate({name: t.value}, Fraction) for t in (ZERO, ONE))
            if start != end:
                (low, high), zero = found[name], start / (start - end)
                found[name] = (max(low, zero), high) if end > start else (low, min(high, zero))
    return {name: (low, high) for name, (low, high) in found.items() if low < high}
