"""A model at a flat list of parameter points: its expressions as arrays, and where it is valid."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from analytic.errors import InputError, LimitError, NoModel
from analytic.forms.limit import SignCases, Test
from analytic.models.conditions import KeepsShares, ModelCondition, Within
from analytic.models.description import Description
from analytic.models.expression import Call, Expr, Number, Power, Sum, Symbol
from analytic.models.polynomials import rationalised
from analytic.models.signs import Places, Throughout
from numeric.programs import Inputs, Program
from numeric.protocols import Floats, Mask

Kind = TypeVar("Kind", bound=Description)


class ModelGrid(Generic[Kind]):
    """`arrays` give values to the model's free parameters. They are flat and of one length."""

    def __init__(self, model: Kind, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.model = model
        self.size = max(map(len, arrays.values()), default=1)
        self.inputs = Inputs(arrays, self.size)
        self._known: dict[Expr, Floats] = {}

    def program(self, entry: Expr) -> Program:
        if isinstance(entry, Number):
            return entry.value
        return self.model.remembered(entry, lambda: _program(self.model.resolve(entry)))

    def floats(self, entry: Expr) -> Floats:
        """`entry` at each point, to a few roundings and with its exact sign. nan if undefined."""
        if entry not in self._known:
            self._known[entry] = self.inputs.run(self.program(entry))
        return self._known[entry]

    def signs(self, entry: Expr) -> Floats:
        return np.sign(self.floats(entry))

    def table(self, entries: Sequence[Any]) -> Floats:
        """Nested lists of expressions as one array, with the points along a first axis."""
        columns = [self.floats(e) if isinstance(e, Expr) else self.table(e) for e in entries]
        return np.stack(columns, axis=1)

    def any_holds(self, tests: Iterable[Test]) -> Mask:
        """The points at which any of these tests holds."""
        holds = np.zeros(self.size, bool)
        for test in tests:
            holds |= test.holds(self.signs)
        return holds

    def pair(self, chance: Expr | SignCases) -> Floats:
        """A chance and its complement, in two columns."""
        if isinstance(chance, Expr):
            return self.table([chance, 1 - chance])
        pairs = self.pair(chance.otherwise)
        for value, tests in reversed(chance.cases):
            if (holds := self.any_holds(tests)).any():
                pairs = np.where(holds[:, None], self.pair(value), pairs)
        return pairs

    def decide(self, rule: Callable[..., Any], entries: Sequence[Expr], where: Mask) -> Floats:
        """`rule` of the entries as fractions, once for each distinct case among `where`."""
        if not where.any():
            return np.zeros(0)
        return self.inputs.decide(rule, [self.program(entry) for entry in entries], where)

    def at(self, point: int) -> Kind:
        """The model at one point. It raises if there is none."""
        values = self.inputs.exact(point)
        return self.model.subs(**values) if values else self.model

    def refused(self, suspects: Mask) -> Mask:
        """Those of the suspect points at which the model's own exact check fails."""
        invalid = np.zeros(self.size, bool)
        for point in np.flatnonzero(suspects) if self.inputs.arrays else ():
            try:
                self.at(int(point))
            except (InputError, LimitError):
                invalid[point] = True
        return invalid


def _program(entry: Expr) -> Program:
    entry = rationalised(entry)
    if isinstance(entry, Number):
        return entry.value
    if isinstance(entry, Symbol):
        return entry.name
    if isinstance(entry, Power):
        mark = "pow" if entry.whole is None else "^"
    else:
        mark = entry.function if isinstance(entry, Call) else "+" if isinstance(entry, Sum) else "*"
    return (mark, *map(_program, entry.parts))


@dataclass(frozen=True)
class _Pattern:
    """The points at which some terms have these signs, as a source of signs."""

    signs: Mapping[Expr, int]

    def sign(self, term: Expr) -> int | None:
        return self.signs[term] if term in self.signs else Throughout({}).sign(term)

    def places(self, term: Expr) -> Places:
        raise AssertionError("the signs of terms at a point do not decide a function of x")


class DomainCheck(NamedTuple):
    """A condition for being a model, and those of its terms that vary."""

    condition: ModelCondition
    terms: list[Expr]
    #: Whether it keeps within a range what is linear in one parameter.
    is_linear: bool
    #: Whether it holds where all those terms are positive.
    holds_plainly: bool


def checks(model: Description) -> list[DomainCheck]:
    """Whether a formula is a map is left out. It is asked only where floats leave it in doubt."""

    def check(condition: ModelCondition) -> DomainCheck:
        every = dict.fromkeys(condition.terms())
        terms = [term for term in every if term.names]
        is_linear = isinstance(condition, Within) and _is_linear(condition.value)
        is_plain = isinstance(condition, Within) and len(terms) == len(every)
        holds_plainly = is_plain or holds_at(condition, dict.fromkeys(terms, 1))
        return DomainCheck(condition, terms, is_linear, holds_plainly)

    def every() -> list[DomainCheck]:
        declared = (model.parameters[name] for name in model.free if name in model._declared)
        own = [Within(parameter, parameter.name, parameter.domain) for parameter in declared]
        found = (check(c) for c in (*own, *model.conditions()) if not isinstance(c, KeepsShares))
        return [own for own in found if own.terms or not own.holds_plainly]

    return model.remembered("checks", every)


def in_domain(grid: ModelGrid[Any]) -> Mask:
    """The points at which the description is a model.

    A grid's floats have exact signs. Each condition is checked once for each pattern of them.
    """
    model, holds = grid.model, np.ones(grid.size, bool)
    if not grid.size:
        return holds
    ends = {name: np.array([a.min(), a.max()], a.dtype) for name, a in grid.inputs.arrays.items()}
    extremes = ModelGrid(model, ends)
    for condition, terms, is_linear, holds_plainly in checks(model):
        # What is linear in one parameter is in range throughout, if it is at both extremes.
        if is_linear and all((extremes.signs(margin) >= 0).all() for margin in terms):
            continue
        # A term has no value only where an earlier condition has failed.
        signs = np.array([np.nan_to_num(grid.signs(term)) for term in terms], np.int8)
        signs = signs.reshape(len(terms), grid.size)
        # At nearly all points of an ordinary grid every term is positive.
        is_plain = (signs > 0).all(axis=0)
        if not holds_plainly:
            holds &= ~is_plain
        if len(others := np.flatnonzero(holds & ~is_plain)):
            columns = np.ascontiguousarray(signs[:, others].T)
            keys = columns.view(f"V{len(terms)}").ravel()
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            patterns = (dict(zip(terms, row, strict=True)) for row in columns[first].tolist())
            holds[others] = np.array([holds_at(condition, pattern) for pattern in patterns])[which]
    return holds


def _is_linear(value: Expr) -> bool:
    return len(value.names) == 1 and value.is_linear


def holds_at(condition: ModelCondition, signs: Mapping[Expr, int]) -> bool:
    try:
        condition.check(_Pattern(signs))
    except NoModel:
        return False
    return True
