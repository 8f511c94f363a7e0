"""What every model has: expressions, the parameters in them, and values for some of those."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from analytic.errors import (
    InputError,
    NoModel,
    NotApplicable,
    Undecided,
    listing,
    quoted,
    suggestion,
)
from analytic.models.conditions import Defined, ModelCondition, Within, definedness
from analytic.models.constants import simplified
from analytic.models.expression import (
    Algebraic,
    Expr,
    Number,
    Symbol,
    distinct,
    may_be_function,
)
from analytic.models.parameter import RESERVED, Parameter, narrowed, read_settings, resolved
from analytic.models.parse import shown, typed
from analytic.models.ranges import REAL, UNIT, Domain
from analytic.models.signs import Throughout

Known = TypeVar("Known")


class _Memory(dict[Hashable, Any]):
    """What has been worked out about a model. A pickle leaves it behind."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memory, ()


class NeedsNumbers(InputError):
    """A symbol stands where the work needs a number."""


class Description(ABC):
    """An immutable model. Its expressions keep their symbols, and `resolve` applies the values.

    A setting is a number, an expression in other symbols, or a range such as "0..4", which
    leaves the parameter symbolic on that range. None takes a setting back.
    """

    #: The name on the command line.
    name: str = "model"
    #: The user's name for the share. Inside expressions the share is always x.
    variable: str = "x"
    #: LaTeX for `x`, `K` and other symbols, where the source has a notation of its own.
    notation: Mapping[str, str] = {"x": r"\alpha"}
    #: Remedies for names that users bring from the sources.
    hints: ClassVar[Mapping[str, str]] = {}
    #: The settings that shape the model and cannot be symbolic, with their defaults.
    options: ClassVar[Mapping[str, Any]] = {}

    #: What the user set, in the user's order.
    settings: Mapping[str, Any]
    #: Every parameter, with a value or without.
    parameters: Mapping[str, Parameter]
    #: The value of each parameter that has one, in terms of the free ones.
    values: Mapping[str, Expr]
    #: The closed range of each parameter that is still symbolic.
    free: Mapping[str, Domain]
    #: The names of the grammars.
    grammars: tuple[str, ...] = ("L1", "L2")
    #: True only if every renaming of the grammars leaves the map as it is.
    is_exchangeable: ClassVar[bool] = False

    @property
    def simplices(self) -> tuple[int, ...]:
        """A state lists the shares of one or more simplices in turn. These are their sizes."""
        return (len(self.grammars),)

    @property
    def dimension(self) -> int:
        """How many shares it takes to fix a state. It is 1 for one population of two grammars."""
        return sum(self.simplices) - len(self.simplices)

    @property
    def share_names(self) -> tuple[str, ...]:
        """A name for each entry of a state."""
        return self.grammars

    @property
    def sole_learner(self) -> "Description":
        """The learner of a population of one community. Any other description is its own."""
        return self

    @property
    def has_open_K(self) -> bool:
        """Whether K is a symbol."""
        return "K" in self.ranges()

    @property
    def step_of_K(self) -> int:
        """The number of which K must be a multiple, so that all teachers give equally much."""
        return 1

    @property
    def is_at_limit(self) -> bool:
        """Whether K is infinite."""
        return self.has_infinite_K(Symbol("K"))

    @abstractmethod
    def entries(self) -> Iterable[Expr]:
        """Every expression in the description, but for constants, which may be left out."""

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        """Take on the shape that the options give. Returns values of reserved names, such as K."""
        return {}

    def _check(self) -> None:  # noqa: B027
        """Refuse parts that do not fit together. `conditions` then judges their values."""

    def subs(self, /, **changes: Any) -> Self:
        """A model like this one, with these settings changed."""
        model = copy.copy(self)
        model._apply({**self.settings, **changes})
        return model

    def freed(self, *names: str) -> Self:
        """A model like this one in which these parameters are symbolic, even if they had values."""
        return self.subs(**{name: name for name in names if name not in self.free})

    def new_parameter(self, name: str, domain: Domain) -> Parameter:
        """A parameter with a name like this, which takes no value from one of the model's own."""
        while name in self.parameters:
            name += "_"
        return Parameter(name, domain=domain)

    def resolve(self, entry: Expr) -> Expr:
        """`entry` with this model's values put in."""
        return entry.substitute(self.values)

    def number(self, entry: Expr) -> Fraction:
        """The value of `entry`, which must be rational."""
        value = self.resolve(entry)
        if not value.names and not isinstance(value, Number) and not value.is_algebraic():
            value = simplified(value)
        if isinstance(value, Number):
            return value.value
        if value.names:
            self.missing(value.names)
        raise NeedsNumbers(
            f"{shown(value)} is irrational, and this needs rational values. Use a decimal."
        )

    def require_numbers(self) -> None:
        """Refuse unless every parameter has a value, and K too."""
        if names := self.ranges():
            self.missing(names)

    def missing(self, names: Iterable[str]) -> NoReturn:
        """Refuse because these symbols have no value."""
        names = sorted(names)
        for name, value in self.values.items():
            if name in self.settings and value.names & set(names):
                raise NeedsNumbers(
                    f"{name}={shown(self.settings[name])} is a symbol, and this needs a number. "
                    f"Give one, as in {name}=1/2."
                )
        example = " ".join(f"{name}={10 if name == 'K' else '1/2'}" for name in names)
        raise NeedsNumbers(f"{self.name} needs a number for {listing(names)} here. Add {example}.")

    @property
    def is_rational(self) -> bool:
        """Whether it is algebraic, and no value and no entry holds an irrational constant."""
        return not self._has_irrational and self.is_algebraic

    @property
    def _has_irrational(self) -> bool:
        entries = (entry for entry in self.entries() if not isinstance(entry, Number))
        nodes = (node for value in (*self.values.values(), *entries) for node in value.nodes())
        return any(isinstance(node, Algebraic) for node in nodes)

    @property
    def is_algebraic(self) -> bool:
        """Whether, with the values put in, no function and no real exponent is left.

        A parameter without a value is a real number, unlike K.
        """
        shares = ("x", *getattr(self, "variables", ()), *self.free)
        suspects = (e for e in distinct(self.entries()) if any(map(may_be_function, e.nodes())))
        entries = (*self.values.values(), *map(self.resolve, suspects))
        return all(entry.is_algebraic(shares) for entry in entries)

    @property
    def needs_number_field(self) -> bool:
        """Whether it is algebraic and holds an irrational constant, so that no curve serves it."""
        return self._has_irrational and self.is_algebraic

    def require_algebraic(self, verb: str) -> None:
        """Refuse a job that needs polynomials, unless the map is made of them."""
        if not self.is_algebraic:
            raise NotApplicable(
                verb,
                f"it needs polynomials, and {self} has a function or an exponent that is not whole",
                "fixed-points, orbit or limit with a value for every parameter, or sweep",
            )

    def constraints(self) -> list[tuple[Expr, Domain]]:
        """Expressions in the free parameters, each with the range that it must stay in."""
        return [
            (value, self.parameters[name].domain)
            for name, value in self.values.items()
            if value.names and name in self._declared
        ]

    def conditions(self) -> list[ModelCondition]:
        """All that must hold at a point for this to be a model there, in the order of checking.

        Nothing may divide by zero, each parameter must be in its domain, each chance in [0, 1],
        odds must not be negative, and Bayes' rule must be defined on all data that can be heard. A
        typed map must take [0, 1] into itself. That the chances of a distribution sum to 1 is no
        matter of the point: it is required identically, as the model is read.
        """
        ranges = (Within(value, "a parameter", ends) for value, ends in self.constraints())
        return [
            *(condition for value in self._defined_values() for condition in self.defined(value)),
            *(condition for condition in ranges if not self.has_infinite_K(condition.value)),
            *self._entry_conditions(),
        ]

    def _defined_values(self) -> Iterable[Expr]:
        """What must have a value, besides the entries."""
        return self.values.values()

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        """The conditions that the entries must meet."""
        return ()

    def defined(self, value: Expr) -> Iterator[ModelCondition]:
        """The conditions under which this expression, with the values put in, has a value."""
        for condition in definedness(value):
            if not isinstance(condition, Defined):
                yield from [condition] * (not any(map(self.has_infinite_K, condition.terms())))
            elif not self.has_infinite_K(condition.power.exponent):
                is_large = self.has_infinite_K(condition.power.base)
                yield condition.at_large_K() if is_large else condition

    def has_infinite_K(self, entry: Expr) -> bool:
        """Whether the entry holds K while K is infinite, so that it has no value of its own."""
        return False

    def may_fail(self) -> bool:
        """Whether the description may be no model in some part of its ranges."""
        return self.may_fail_at_some_K() or (
            bool(self.free) and not all(c.is_evident(self.free) for c in self.conditions())
        )

    def may_fail_at_some_K(self) -> bool:
        """Whether K is a symbol, and its value may decide if the description is a model."""
        return False

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        """Entries that must stay in a range at every K, such as chances, each with that range."""
        return ()

    def ranges(self) -> dict[str, Domain]:
        """The range of each free symbol. A symbolic K is one, and takes whole values only."""
        return dict(self.free)

    @property
    def box(self) -> dict[str, tuple[Fraction, Fraction]]:
        """`free`, for work that has seen to it that every range has two ends."""
        return {name: (Fraction(low), Fraction(high)) for name, (low, high) in self.free.items()}

    def declared_range(self, name: str) -> Domain:
        """The range that the user or a `Parameter` gave to a symbol. Without one it is `REAL`."""
        if name == self.variable:
            return UNIT
        if name in self._given_ranges:
            return self.free[name]
        return self.parameters[name].domain if name in self.parameters else REAL

    def lower(self, **arrays: Any) -> Any:
        """This model as `numeric` describes it, with arrays of values for some parameters."""
        from analytic.lowering.lower import lower

        return lower(self, arrays)

    def learner_moves(self, at: Any) -> Any:
        """What `numeric` needs for one learner's chain in the population `at`."""
        from analytic.lowering.simplex import learner_moves

        return learner_moves(self, at)

    def read_counts(self, data: Any, **headings: Any) -> Any:
        """A file or a data frame as the `Counts` of `numeric`, which has no reader of its own."""
        from analytic.lowering.corpus import read_counts

        return read_counts(data, **headings)

    def sketch(self, /, *names: str, **settled: int) -> Any:
        """What `numeric` needs for one short orbit with new values of these, or None."""
        from analytic.lowering.sketch import sketch

        return self.remembered(
            ("sketch", *names, *settled.items()), lambda: sketch(self, names, settled)
        )

    @property
    def layout(self) -> Any:
        """How `numeric` arranges this model's shares in its arrays."""
        from analytic.lowering.lower import layout_of

        return layout_of(self)

    def latex_names(self) -> dict[str, str]:
        """LaTeX for the symbols that have a notation of their own."""
        own = {name: p.latex for name, p in self.parameters.items() if p.latex}
        return {**self.notation, **own, **self._symbols}

    def with_notation(self, symbols: Mapping[str, str]) -> Self:
        """The same model, with this LaTeX for some symbols wherever it is written or drawn."""
        model = copy.copy(self)
        model._set(_symbols={**self._symbols, **symbols})
        return model

    _symbols: Mapping[str, str] = {}

    def _apply(self, settings: Mapping[str, Any]) -> None:
        settings = {name: value for name, value in settings.items() if value is not None}
        self._set(settings=settings)
        reserved = self._configure({k: settings.get(k, v) for k, v in self.options.items()})
        given, ranges = read_settings({n: v for n, v in settings.items() if n not in self.options})
        self._declare(given, ranges)
        values = {n: p.default for n, p in self.parameters.items() if p.default is not None}
        values = {
            name: value
            for name, value in (values | given).items()
            if name not in ranges and not (isinstance(value, Symbol) and value.name == name)
        }
        free = {n: ranges.get(n, p.domain) for n, p in self.parameters.items() if n not in values}
        self._set(values=resolved(values | reserved), free=free, _given_ranges=frozenset(ranges))
        if bare := free.keys() - ranges.keys() - self._declared:
            entries = ((self.resolve(e), ends) for e, ends in self.bounded_entries() if e.names)
            self._set(free=free | narrowed(bare, [*entries, *self.constraints()]))
        self._check_domains(ranges)
        self._check()
        # Where all values are rational numbers, and K is given, this decides whether it is a model.
        signs = Throughout(self.free)
        for condition in self._entry_conditions():
            with suppress(Undecided):
                condition.check(signs)

    def _declare(self, given: Mapping[str, Expr], ranges: Mapping[str, Domain]) -> None:
        """Find the parameters. A bare symbol is one too, whose domain is all real numbers."""
        declared: dict[str, Parameter] = {}
        names: dict[str, None] = {}
        pending = list(self.entries())
        for entry in (entry for entry in pending if not isinstance(entry, Number)):
            for node in entry.nodes():
                if isinstance(node, Parameter) and declared.setdefault(node.name, node) != node:
                    raise InputError(f"two parameters are called {node.name}. Rename one of them.")
                if not isinstance(node, Symbol) or node.name in names:
                    continue
                if isinstance(node, Parameter) or not self._is_bound(node.name, entry):
                    if node.name in self.options or node.name in self._keywords:
                        raise InputError(
                            f"{node.name} has a meaning of its own in {type(self).__name__}. "
                            "Give the parameter another name."
                        )
                    names[node.name] = None
                    value = given.get(node.name, getattr(node, "default", None))
                    pending += [] if value is None else [value]
        for name in (*given, *ranges):
            if name not in names:
                remedy = self.hints.get(name) or suggestion(name, [*names, *self.options])
                raise InputError(f"{self.name} has no parameter {quoted(name)}. {remedy}")
            for share in given.get(name, Symbol(name)).names & {self.variable}:
                raise InputError(
                    f"{name} cannot depend on {share}, {RESERVED['x']}. Use another symbol."
                )
        self._set(
            parameters={name: declared.get(name) or Parameter(name, REAL) for name in names},
            _declared=frozenset(declared),
        )

    _declared: frozenset[str]
    _given_ranges: frozenset[str]
    #: Besides the options, the names that no parameter may have.
    _keywords: ClassVar[tuple[str, ...]] = ()

    def _is_bound(self, name: str, entry: Expr) -> bool:
        """Whether this symbol of `entry` is something other than a parameter."""
        return False

    def _check_domains(self, ranges: Mapping[str, Domain]) -> None:
        for name in (name for name in self.parameters if name in self._declared):
            low, high = self.parameters[name].domain
            value, is_inside = self.values.get(name), True
            if name in ranges:
                is_inside = low <= ranges[name][0] and ranges[name][1] <= high
            elif isinstance(value, Number | Algebraic):
                is_above = isinstance(low, float) or low <= value.value
                is_inside = is_above and (isinstance(high, float) or value.value <= high)
            if not is_inside:
                raise NoModel(
                    f"{name}={shown(self.settings.get(name, value))} is outside [{low}, {high}], "
                    f"the domain of {name}. Use a value from {low} to {high}."
                )

    def _set(self, **attributes: Any) -> None:
        vars(self).pop("_memory", None)
        vars(self).update(attributes)

    def remembered(self, key: Hashable, work: Callable[[], Known]) -> Known:
        """What `work` finds out about this model. It is done once for each key."""
        memory: dict[Hashable, Known] = vars(self).setdefault("_memory", _Memory())
        if key not in memory:
            memory[key] = work()
        return memory[key]

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"models are immutable. Use model.subs({name}=...) for a new one.")

    def _identity(self) -> tuple[Any, ...]:
        return type(self), tuple(self.entries()), frozenset(self.values.items()), *self.free.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Description) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.free)))

    def words(self) -> list[str]:
        """The settings as they are typed on the command line."""
        typed = {name: _typed(value) for name, value in self.settings.items()}
        # Without a default, a parameter is symbolic unless it is given a value.
        silent = {name for name, p in self.parameters.items() if p.default is None}
        return [f"{n}={text}" for n, text in typed.items() if text != n or n not in silent]

    def __str__(self) -> str:
        return " ".join([self.name, *self.words()])

    def __repr__(self) -> str:
        return f"<{self}>"

    def _repr_html_(self) -> str:
        from numeric.notebook import html_table

        rows = [
            [name, "free" if name in self.free else self.values[name]] for name in self.parameters
        ]
        names = self.grammars
        which = (
            f"the grammars {', '.join(names)}" if len(names) <= 12 else f"{len(names):,} grammars"
        )
        return html_table(f"The model {self}, with {which}.", ["parameter", "value"], rows)


def _typed(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list) or type(value) is tuple:
        return "..".join(map(_typed, value))
    return typed(value)


def checked_model(model: object) -> Description:
    """The first argument of a verb."""
    if not isinstance(model, Description):
        raise InputError(f"{quoted(model)} is not a model. Use one such as TLA(a=0.3, b=0.5, K=4).")
    return model
