"""The results of `orbit`, `limit` and `limit_table`.

With two grammars a state is shown as one `Real`, the share of the first. With more it is `Shares`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Math, Paragraph
from analytic.errors import Undecided
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.models.parse import shown
from analytic.models.states import State
from analytic.proofs.words import Word
from analytic.results.fixed_points import share_symbol
from analytic.results.result import Listing, ModelResult, number_fields
from analytic.results.shares import Shares, brief, share_rows
from numeric.columns import beside

Value = TypeVar("Value", Real, Shares)
#: For each scheduled parameter, the value under which generations 1, 2, ... learn.
Schedule = Mapping[str, tuple[Any, ...]]

#: A table has a column for this many grammars at most: those with the largest shares at the end.
_MAX_COLUMNS = 8


def _fields(value: Real | Shares) -> dict[str, Any]:
    return number_fields(value) if isinstance(value, Real) else value.fields()


def _record(value: Real | Shares) -> dict[str, Any]:
    return number_fields(value) if isinstance(value, Real) else value.record()


@dataclass(frozen=True, repr=False)
class Orbit(ModelResult, Listing[Value]):
    """Generations 0, 1, 2, ...: the share of language 1, or the `Shares` of many grammars."""

    model: Description
    values: tuple[Value, ...]
    schedule: Schedule

    @property
    def items(self) -> Sequence[Value]:
        return self.values

    def _settings(self, generation: int) -> dict[str, str | None]:
        return {
            name: shown(values[generation - 1]) if generation else None
            for name, values in self.schedule.items()
        }

    def _rows(self, columns: Callable[[Value], dict[str, Any]]) -> list[dict[str, Any]]:
        leads = isinstance(self.values[0], Shares)
        return [
            ({"generation": t} if leads else {})
            | beside(self._settings(t), {"generation": t, **columns(value)})
            for t, value in enumerate(self.values)
        ]

    def records(self) -> list[dict[str, Any]]:
        return self._rows(_record)

    def fields(self) -> dict[str, Any]:
        names = list(self.model.grammars)
        grammars: dict[str, Any] = {"grammars": names} if isinstance(self.values[0], Shares) else {}
        return {"model": str(self.model), **grammars, "orbit": self._rows(_fields)}

    def blocks(self, whole: bool) -> Iterator[Block]:
        names: Sequence[Inline]
        cells: list[list[Real]]
        values: Sequence[Real | Shares] = self.values
        states = [value for value in values if isinstance(value, Shares)]
        if states:
            whose, names, cells = _columns(states, whole)
            rest = "JSON and CSV have all shares, with all their digits."
            yield self.headline(f"the share of {whose}. {rest}")
        else:
            names = [share_symbol(self.model)]
            cells = [[value] for value in values if isinstance(value, Real)]
            yield self.headline("the orbit from ", cells[0][0], ".")
        header = ["generation", *(Math(Symbol(name)) for name in self.schedule), *names]
        yield Grid(header, list(map(self._line, range(len(cells)), cells)))

    def _line(self, generation: int, shares: list[Real]) -> list[Inline]:
        return [generation, *self._settings(generation).values(), *shares]


def _columns(states: list[Shares], whole: bool) -> tuple[str, list[str], list[list[Real]]]:
    """Whose shares a table of many grammars shows, the names of its columns, and its rows."""
    names, last = states[0].model.grammars, states[-1]
    count = len(names) if whole or len(names) <= _MAX_COLUMNS else _MAX_COLUMNS // 2
    kept = sorted(sorted(range(len(names)), key=lambda g: -round(float(last[g]), 12))[:count])
    rows = [list(map(brief, [*(s[g] for g in kept), *s.grouped().values()])) for s in states]
    whose = "each grammar" if count == len(names) else f"the {count} grammars that end largest"
    return whose, [*(names[g] for g in kept), *last.grouped()], rows


class Outcome(Word):
    """An orbit tends to a fixed point or to a cycle, or neither could be shown."""

    CONVERGED = "converged"
    CYCLE = "cycle"
    UNDECIDED = "undecided"


@dataclass(frozen=True, repr=False)
class Limit(ModelResult, Generic[Value]):
    """Where an orbit goes: to `value`, round the states of `cycle`, or it is undecided."""

    model: Description
    start: Value
    #: One state for a limit, several in the order of their visits for a cycle.
    points: tuple[Value, ...]

    @property
    def status(self) -> Outcome:
        return (Outcome.UNDECIDED, Outcome.CONVERGED, Outcome.CYCLE)[min(len(self.points), 2)]

    @property
    def value(self) -> Value | None:
        return self.points[0] if len(self.points) == 1 else None

    @property
    def cycle(self) -> tuple[Value, ...]:
        return self.points if len(self.points) > 1 else ()

    @property
    def rational(self) -> Fraction | State | None:
        return None if self.value is None else self.value.rational

    @property
    def complement(self) -> Real | None:
        """With two grammars, the limit of the second one's share."""
        return self.value.complement if isinstance(self.value, Real) else None

    @property
    def shares(self) -> Shares | None:
        """With more than two grammars, the same as `value`."""
        return self.value if isinstance(self.value, Shares) else None

    @property
    def groups(self) -> dict[str, Real] | None:
        """The total share of each type of grammar in the limit, where the model has types."""
        return None if self.shares is None else self.shares.grouped()

    def __float__(self) -> float:
        if self.value is None:
            raise Undecided(f"this orbit has no known limit: its status is {self.status}.")
        if isinstance(self.value, Shares):
            raise TypeError("this limit has a share for each grammar. Use float(limit.shares[0]).")
        return float(self.value)

    @property
    def exit_status(self) -> int:
        return 0 if self.points else 3

    def _summary(self) -> dict[str, Any]:
        """The fields that every row of a CSV file repeats."""
        model, status = {"model": str(self.model)}, {"status": self.status.value}
        period = {"period": len(self.points) or None}
        if isinstance(self.start, Shares):
            return model | status | period
        return model | {"start": self.start.decimal()} | status | number_fields(self.value) | period

    def fields(self) -> dict[str, Any]:
        fields = self._summary()
        if isinstance(self.start, Shares):
            fields["grammars"] = list(self.model.grammars)
            fields["start"] = [share.decimal() for share in self.start]
            fields |= self.shares.fields() if self.shares else {"shares": None, "rational": None}
        return fields | {"cycle": list(map(_fields, self.cycle))}

    def records(self) -> list[dict[str, Any]]:
        summary = self._summary()
        return [summary | _record(point) for point in self.points] or [summary]

    def blocks(self, whole: bool) -> Iterator[Block]:
        goal = self.value if isinstance(self.value, Real) else "these shares"
        ending: dict[Outcome, list[Inline]] = {
            Outcome.CONVERGED: [" converges to ", goal, "."],
            Outcome.CYCLE: [f" does not settle. It tends to a cycle of period {len(self.points)}."],
            Outcome.UNDECIDED: [" is undecided: no fixed point or cycle was shown to catch it."],
        }
        if isinstance(self.start, Real):
            yield self.headline("the orbit from ", self.start, *ending[self.status])
            if self.cycle:
                yield Grid([share_symbol(self.model)], [[point] for point in self.cycle])
            return
        yield self.headline("the orbit", *ending[self.status])
        if not self.points:
            remedy = "fixed-points certifies the stable states, and sweep follows orbits in floats."
            yield Paragraph(f"It may be chaotic, or too slow to follow. {remedy}")
        if self.shares:
            yield Grid(["grammars", "share of each"], share_rows(self.shares))
        if self.groups:
            yield Grid(["type", "share of all"], list(self.groups.items()))
        if self.cycle:
            yield _cycle_table(self.cycle)


def _cycle_table(cycle: Sequence[Shares]) -> Grid:
    rows = [[t, *row] for t, point in enumerate(cycle, 1) for row in share_rows(point)]
    return Grid(["state", "grammars", "share of each"], rows)


@dataclass(frozen=True, repr=False)
class LimitTable(ModelResult):
    """`table[row value, column value]` is a `Limit`, or None where those values give no model."""

    model: Description
    axes: Mapping[str, tuple[Any, ...]]
    cells: Mapping[tuple[Any, ...], Limit[Real] | None]

    def __getitem__(self, values: Any) -> Limit[Real] | None:
        return self.cells[values if isinstance(values, tuple) else (values,)]

    @property
    def _limits(self) -> list[Limit[Real]]:
        return [cell for cell in self.cells.values() if cell is not None]

    @property
    def exit_status(self) -> int:
        return max(cell.exit_status for cell in self._limits)

    def records(self) -> list[dict[str, Any]]:
        return [
            beside(
                dict(zip(self.axes, map(shown, values), strict=True)),
                {"status": "invalid" if cell is None else cell.status.value}
                | number_fields(None if cell is None else cell.value),
            )
            for values, cell in self.cells.items()
        ]

    def fields(self) -> dict[str, Any]:
        start = self._limits[0].start.decimal()
        return {"model": str(self.model), "start": start, "limits": self.records()}

    def blocks(self, whole: bool) -> Iterator[Block]:
        (down, rows), *across = self.axes.items()
        columns = [(value,) for _, values in across for value in values] or [()]
        titles: list[Inline] = [
            (Math(Symbol(name)), f" = {shown(value)}")
            for name, values in across
            for value in values
        ]
        body = [[shown(row), *(_shown(self[row, *rest]) for rest in columns)] for row in rows]
        yield self.headline("the limit from ", self._limits[0].start, ".")
        yield Grid([Math(Symbol(down)), *(titles or ["limit"])], body)


def _shown(cell: Limit[Real] | None) -> Inline:
    if cell is None:
        return None
    return cell.status.value if cell.value is None else cell.value
