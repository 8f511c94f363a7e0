"""`Map`: typed formulas with no learner behind them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NoReturn

from analytic.errors import InputError, listing, quoted
from analytic.models.conditions import KeepsShares, ModelCondition
from analytic.models.description import Description
from analytic.models.distributions import is_list
from analytic.models.expression import Expr, Symbol, total
from analytic.models.parse import expression, flag, shown
from analytic.models.polynomials import is_zero
from analytic.models.population_settings import SettingList


class Map(Description):
    """Any function `f` of a share that takes [0, 1] into itself, or one for each of several shares.

    The share is called x, unless `variables` names it. Several variables each lie in [0, 1], and
    with `simplex=True` they also sum to 1. The other symbols are parameters. One that is left
    symbolic is any real number at which the formulas are a map, unless it is given a range such as
    `r="0..4"` or `r="1..inf"`. `name` and `grammars` are for reports and plots.

    >>> Map("p*(2 - p)", variables="p") == Map({"p": "p*(2 - p)"})
    True
    >>> Map({"p": "q", "q": "p*q"})
    <map f=q,p*q variables=p,q>
    """

    name = "map"
    notation: Mapping[str, str] = {}
    options: ClassVar[Mapping[str, Any]] = {
        "f": None,
        "variables": None,
        "simplex": False,
        "name": None,
        "grammars": None,
    }

    #: The names of the shares.
    variables: tuple[str, ...]
    #: The next value of each variable, in those names.
    formulas: tuple[Expr, ...]
    #: Whether the variables sum to 1.
    simplex: bool
    #: The same, but in x where `dimension` is 1, whatever the user calls the share.
    _entries: tuple[Expr, ...]
    #: The user's name for the map.
    title: str | None = None

    def __init__(self, f: Any = None, **settings: Any) -> None:
        self._apply({"f": f, **settings})

    @property
    def f(self) -> Expr:
        """The first formula. Where `dimension` is 1 it is the whole map, and is written in x."""
        return self._entries[0]

    @property
    def simplices(self) -> tuple[int, ...]:
        return (len(self.variables),) if self.simplex else (2,) * len(self.variables)

    @property
    def share_names(self) -> tuple[str, ...]:
        if len(self.simplices) == 1:
            return self.grammars
        return tuple(share for name in self.variables for share in (name, f"1 - {name}"))

    def entries(self) -> Iterable[Expr]:
        return self._entries

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        if self.dimension > 1:
            # Loading the proof would slow every command for one variable.
            from analytic.models.kept_states import KeepsStates

            formulas = tuple(map(self.resolve, self.formulas))
            return [KeepsStates(self.variables, formulas, self.simplex)]
        what = f"f={quoted(self.settings['f'])}"
        return [KeepsShares(self.resolve(f), what, self.variable) for f in self.entries()]

    def _is_bound(self, name: str, entry: Expr) -> bool:
        is_formula = any(entry is own for own in self.entries())
        if name == "x" and name not in self.variables and (self.dimension > 1 or not is_formula):
            _refuse_x(self.variables)
        if name in self.variables[1:] and not is_formula:
            raise InputError(f"a parameter cannot depend on {name}, a share. Use another symbol.")
        return name == "x" or name in self.variables

    def _identity(self) -> tuple[Any, ...]:
        return (*super()._identity(), self.variables, self.simplex, self.grammars)

    def _apply(self, settings: Mapping[str, Any]) -> None:
        """Keep the formulas and the names as they are typed on the command line."""
        f, named, grammars = map(settings.get, ("f", "variables", "grammars"))
        variables = None if named is None else _variables(named)
        if isinstance(f, Mapping):
            own = _variables(list(f))
            if variables is not None and set(variables) != set(own):
                raise InputError(
                    f"f is a formula for {listing(own)}, but variables={','.join(variables)}. "
                    "Leave variables out."
                )
            by_name = dict(zip(own, f.values(), strict=True))
            f = [by_name[name] for name in variables or own]
            variables = variables or own
        if is_list(f):
            f = SettingList(f)  # type: ignore[arg-type]
            f = f[0] if len(f) == 1 else f
        tidy = {"f": f, "variables": variables and ",".join(variables)}
        tidy["grammars"] = SettingList(grammars) if grammars and is_list(grammars) else grammars
        super()._apply({**settings, **tidy})

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        if options["f"] is None:
            raise InputError("map needs a formula. Give one, as in f='3*x*(1 - x)'.")
        f, named = options["f"], options["variables"]
        variables, simplex = tuple((named or "x").split(",")), flag(options["simplex"], "simplex")
        texts = f if isinstance(f, SettingList) else [f]
        if isinstance(f, str):
            # With one variable, a comma between digits is left for the parser to explain.
            texts = re.split("," if variables[1:] else r"(?<![0-9]),|,(?![0-9])", f)
        if len(texts) != len(variables):
            have = f"variables={named} names {len(variables)}" if named else "variables is not set"
            raise InputError(
                f"f={quoted(f)} has {len(texts)} formula{'s' * (len(texts) != 1)}, but {have}. "
                "Give a formula for each variable, as in f='q, p*q' variables=p,q."
            )
        if simplex and len(variables) == 1:
            raise InputError(
                "simplex=true needs two or more variables, which sum to 1. Leave it out for one."
            )
        formulas = tuple(map(expression, texts))
        names = frozenset[str]().union(*(formula.names for formula in formulas))
        if len(variables) == 1 and named != "x" and names and variables[0] not in names:
            unset = sorted(names - self.settings.keys()) or sorted(names)
            # The share is the likeliest to be called p, and next to be written most often.
            symbols = [node.name for node in formulas[0].nodes() if isinstance(node, Symbol)]
            guess = max(unset, key=lambda name: (name == "x", name == "p", symbols.count(name)))
            raise InputError(
                f"f={quoted(f)} has no {variables[0]}. Name the symbol that is the share, "
                f"as in variables={guess}. For a map that is constant, write variables=x."
            )
        if "x" in names and "x" not in variables:
            _refuse_x(variables)
        for name in (name for name in variables if self.settings.get(name) is not None):
            raise InputError(
                f"{name} is the share, which runs over [0, 1] and takes no setting. "
                f"Leave {name}={shown(self.settings[name])} out."
            )
        self._write(variables, formulas, simplex)
        self._set(title=options["name"], grammars=self._grammars(options["grammars"]))
        return {}

    def _write(self, variables: tuple[str, ...], formulas: tuple[Expr, ...], simplex: bool) -> None:
        self._set(variables=variables, variable=variables[0], formulas=formulas, simplex=simplex)
        if self.dimension == 1 and variables != ("x",):
            shares = dict(zip(variables, (Symbol("x"), 1 - Symbol("x")), strict=False))
            formulas = tuple(formula.substitute(shares) for formula in formulas)
        self._set(_entries=formulas)

    def _grammars(self, given: Any) -> tuple[str, ...]:
        usual = self.variables if len(self.variables) > 1 else Description.grammars
        if given is None:
            return usual
        if len(self.simplices) > 1:
            raise InputError(
                "variables that do not sum to 1 are not grammars. Leave grammars out, "
                "or add simplex=true."
            )
        names = tuple(_names(given))
        if not len(usual) == len(names) == len(set(names) - {""}):
            raise InputError(f"grammars={shown(given)} does not fit. Give {len(usual)} names.")
        return names

    def _check(self) -> None:
        if self.simplex:
            *others, last = self.variables
            rest = {last: 1 - total(map(Symbol, others))}
            if not is_zero(self.resolve(total(self.formulas)).substitute(rest) - 1):
                raise InputError(
                    f"the formulas of f={quoted(self.settings.get('f'))} do not sum to 1 where "
                    f"{listing(self.variables)} do. Divide each by their sum, or leave simplex out."
                )


def _names(given: Any) -> list[str]:
    return [str(name).strip() for name in (given if is_list(given) else str(given).split(","))]


def _variables(given: Any) -> list[str]:
    """The names in `variables`, which is text, a symbol or a list of them."""
    names = _names(given) or [""]
    for name in names:
        if not name.isidentifier() or name in ("K", "teachers", *Map.options):
            raise InputError(f"{quoted(name)} cannot name the share. Use one such as variables=p.")
        if names.count(name) > 1:
            raise InputError(f"variables names {name} twice. Give each share a name of its own.")
    return names


def _refuse_x(variables: Sequence[str]) -> NoReturn:
    if len(variables) > 1:
        raise InputError(
            f"the shares are {listing(variables)} here, and x cannot be a parameter. "
            "Add it to variables, or give it another name."
        )
    raise InputError(
        f"the share is {variables[0]} here, and x cannot be a parameter. "
        f"Write {variables[0]} for x, or give the parameter another name."
    )
