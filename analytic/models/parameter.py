"""Named parameters."""

from dataclasses import dataclass
from typing import Any

from analytic.algebra.intervals import End
from analytic.errors import InputError, quoted
from analytic.models.expression import Expr, Symbol
from analytic.models.parse import expression
from analytic.models.ranges import span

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
