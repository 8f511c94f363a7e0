"""`Map`: a typed formula with no learner behind it."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NoReturn

from analytic.errors import InputError, quoted
from analytic.models.conditions import KeepsShares, ModelCondition
from analytic.models.description import Description
from analytic.models.expression import Expr, Symbol
from analytic.models.parse import expression, shown


class Map(Description):
    """Any polynomial or rational function `f` of a share that takes [0, 1] into itself.

    The share is called x, unless `variables` gives it another name. The other symbols are
    parameters. One that is left symbolic is any real number at which the formula is a map, unless
    it is given a range such as `r="0..4"` or `r="1..inf"`.

    >>> Map("p*(2 - p)", variables="p") == Map({"p": "p*(2 - p)"})
    True
    """

    name = "map"
    notation: Mapping[str, str] = {}
    options: ClassVar[Mapping[str, Any]] = {"f": None, "variables": None}

    #: The formula in x, whatever the user calls the share.
    f: Expr

    def __init__(self, f: Any = None, **settings: Any) -> None:
        self._apply({"f": f, **settings})

    def entries(self) -> Iterable[Expr]:
        return (self.f,)

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        return [KeepsShares(self.resolve(self.f), f"f={quoted(self.settings['f'])}", self.variable)]

    def _is_bound(self, name: str, entry: Expr) -> bool:
        if name == "x" != self.variable and entry is not self.f:
            _refuse_x(self.variable)
        return name in ("x", self.variable)

    def _identity(self) -> tuple[Any, ...]:
        return (*super()._identity(), self.variable)

    def _apply(self, settings: Mapping[str, Any]) -> None:
        """Keep the formula and the name of its variable as they are typed on the command line."""
        f, named = settings.get("f"), settings.get("variables")
        variable = None if named is None else _variable(named)
        if isinstance(f, Mapping):
            own = _variable(list(f))
            if variable not in (None, own):
                raise InputError(
                    f"f is a formula for {own}, but variables={variable}. Leave variables out."
                )
            variable, (f,) = own, f.values()
        super()._apply({**settings, "f": f, "variables": variable})

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        if options["f"] is None:
            raise InputError("map needs a formula. Give one, as in f='3*x*(1 - x)'.")
        f, named = options["f"], options["variables"]
        if isinstance(f, list | tuple):
            raise InputError(f"f={quoted(f)} is a list. Give one formula: a map has one variable.")
        f, variable = expression(f), named or "x"
        if named != "x" and f.names and variable not in f.names:
            unset = sorted(f.names - self.settings.keys()) or sorted(f.names)
            # The share is the likeliest to be called p, and next to be written most often.
            symbols = [node.name for node in f.nodes() if isinstance(node, Symbol)]
            guess = max(unset, key=lambda name: (name == "x", name == "p", symbols.count(name)))
            raise InputError(
                f"f={quoted(options['f'])} has no {variable}. Name the symbol that is the share, "
                f"as in variables={guess}. For a map that is constant, write variables=x."
            )
        if variable != "x" and "x" in f.names:
            _refuse_x(variable)
        if self.settings.get(variable) is not None:
            raise InputError(
                f"{variable} is the share, which runs over [0, 1] and takes no setting. "
                f"Leave {variable}={shown(self.settings[variable])} out."
            )
        self._set(f=f if variable == "x" else f.substitute({variable: Symbol("x")}))
        self._set(variable=variable)
        return {}


def _variable(given: Any) -> str:
    """The one name in `variables`, which is text, a symbol or a list of them."""
    listed = given if isinstance(given, list | tuple) else str(given).split(",")
    names = [str(name).strip() for name in listed]
    if len(names) > 1:
        raise InputError(
            f"variables={','.join(names)} names {len(names)} shares, and a map can have only one. "
            f"Use one formula, with variables={names[0]}."
        )
    name = "".join(names)
    if not name.isidentifier() or name in ("K", "teachers", *Map.options):
        raise InputError(f"{quoted(name)} cannot name the share. Use one such as variables=p.")
    return name


def _refuse_x(variable: str) -> NoReturn:
    raise InputError(
        f"the share is {variable} here, and x cannot be a parameter. "
        f"Write {variable} for x, or give the parameter another name."
    )
