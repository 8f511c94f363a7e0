"""The results of `orbit`, `limit` and `limit_table`.

With one variable a state is one `Real`, the share of the first grammar. With more it is `Shares`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.errors import Undecided
from analytic.models.description import Description
from analytic.models.parse import shown
from analytic.models.population import Population
from analytic.models.states import State
from analytic.proofs.words import Word
from analytic.results.result import (
    Listing,
    ModelResult,
    brief,
    number_fields,
    share_headings,
    share_symbol,
    symbol,
)
from analytic.results.shares import Shares, naming, state_columns, state_fields, state_record
from numeric.columns import beside

Value = TypeVar("Value", Real, Shares)
#: For each scheduled parameter, the value under which generations 1, 2, ... learn.
Schedule = Mapping[str, tuple[Any, ...]]

#: A table has a column for this many grammars at most: those with the largest shares at the end.
_MAX_COLUMNS = 8


def _start(value: Real | Shares) -> Any:
    """A start in JSON, in the shape of the first field of a state."""
    return value.decimal() if isinstance(value, Real) else next(iter(value.fields().values()))


def _blank(like: Real | Shares) -> dict[str, None]:
    """The fields of a state that is not known."""
    return dict.fromkeys(name for name in state_fields(like) if name != "groups")


class Arrival(Word):
    """A share reaches a level, is proved never to reach it, or has not reached it so far."""

    ARRIVES = "arrives"
    NEVER = "never"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Passage:
    """When the share called `share` first rises or falls to `level`."""

    share: str
    level: Fraction
    status: Arrival
    #: The first generation at the level or beyond it. None unless the share arrives.
    generations: int | None
    #: How many generations were followed.
    followed: int

    def sentence(self) -> Inline:
        short = f"{float(self.level):.12g}"
        goal = short if Fraction(short) == self.level else shown(self.level)
        if self.status == Arrival.NEVER:
            return f"The share of {self.share} never reaches {goal} (certified)."
        wait = f"{self.followed:,} generation{'s' * (self.followed != 1)}"
        if self.status == Arrival.ARRIVES:
            return f"The share of {self.share} reaches {goal} after {wait} (certified)."
        return f"The share of {self.share} has not reached {goal} after {wait}, but may later."


@dataclass(frozen=True, repr=False)
class Orbit(Listing[Value]):
    """Generations 0, 1, 2, ...: the share of language 1, or the `Shares` of many grammars."""

    model: Description
    values: tuple[Value, ...]
    schedule: Schedule
    #: None unless `until` was given.
    passage: Passage | None = None
    _listed = "values"

    @property
    def exit_status(self) -> int:
        return 3 if self.passage and self.passage.status == Arrival.UNDECIDED else 0

    def _until(self) -> dict[str, Any]:
        if self.passage is None:
            return {}
        return {"until": vars(self.passage) | {"status": self.passage.status.value}}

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
        until = self._until()
        return [row | until for row in self._rows(state_record)]

    def fields(self) -> dict[str, Any]:
        return naming(self.model) | self._until() | {"orbit": self._rows(state_fields)}

    def blocks(self, whole: bool) -> Iterator[Block]:
        names: list[Inline] = [share_symbol(self.model)]
        cells: list[list[Any]] = [[value] for value in self.values]
        if isinstance(cells[0][0], Shares):
            whose, names, cells = _columns([own[0] for own in cells], whole)
            yield self.headline(f"{whose}. JSON and CSV have all shares, with all their digits.")
        else:
            yield self.headline("the orbit from ", cells[0][0], ".")
        rows = list(map(self._line, range(len(cells)), cells))
        yield Grid(("generation", *map(symbol, self.schedule), *names), rows, "The orbit.")
        if self.passage:
            yield Paragraph(self.passage.sentence())

    def _line(self, generation: int, shares: list[Real]) -> list[Inline]:
        return [generation, *self._settings(generation).values(), *shares]


def _columns(states: Sequence[Shares], whole: bool) -> tuple[str, list[Inline], list[list[Real]]]:
    """What a table of several variables shows, the headings of its columns, and its rows."""
    model, count, names = states[0].model, _MAX_COLUMNS // 2, list(states[0].columns())
    what = "the share of each grammar"
    if isinstance(model, Population) and len(model.names) > 1:
        whose = model.grammars[0] if len(model.grammars) == 2 else "each grammar"
        what = f"the share of {whose} in each community, and overall"
        if not whole and len(names) > _MAX_COLUMNS + 1:
            what, states = "the overall share of each grammar", [own.overall for own in states]
            names = list(states[0].columns())
    elif len(model.simplices) > 1:
        what, whole = "the value of each variable", True
    if not whole and len(names) > _MAX_COLUMNS and len(names) == len(model.grammars):
        largest = sorted(names, key=lambda name: -round(float(states[-1][name]), 12))[:count]
        names = [name for name in names if name in largest]
        what = what.replace("each grammar", f"the {count} grammars that end largest")
    rows = [[*map(s.columns().__getitem__, names), *s.grouped().values()] for s in states]
    headings = share_headings(model, [*names, *states[-1].grouped()])
    return what, headings, [list(map(brief, row)) for row in rows]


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
        """With several variables, the same as `value`."""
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
            fields |= naming(self.model) | {"start": _start(self.start)}
            fields |= self.shares.fields() if self.shares else _blank(self.start)
        return fields | {"cycle": list(map(state_fields, self.cycle))}

    def records(self) -> list[dict[str, Any]]:
        summary = self._summary()
        return [summary | state_record(point) for point in self.points] or [summary]

    def blocks(self, whole: bool) -> Iterator[Block]:
        goal = self.value if isinstance(self.value, Real) else "these shares"
        ending: dict[Outcome, list[Inline]] = {
            Outcome.CONVERGED: [" converges to ", goal, "."],
            Outcome.CYCLE: [f" does not settle. It tends to a cycle of period {len(self.points)}."],
            Outcome.UNDECIDED: [" is undecided: no fixed point or cycle was shown to catch it."],
        }
        if isinstance(self.start, Real):
            yield self.headline("the orbit from ", self.start, *ending[self.status])
            if rows := [[point] for point in self.cycle]:
                yield Grid([share_symbol(self.model)], rows, "The cycle.")
            return
        yield self.headline("the orbit", *ending[self.status])
        if not self.points:
            remedy = "fixed-points certifies the stable states, and sweep follows orbits in floats."
            yield Paragraph(f"It may be chaotic, or too slow to follow. {remedy}")
        if self.shares:
            yield Grid(_headings(self.model), self.shares.rows(), "The limit.")
        if self.groups:
            yield Grid(["type", "share of all"], list(self.groups.items()), "The limit by type.")
        if self.cycle:
            yield _cycle_table(self.cycle)


def _cycle_table(cycle: Sequence[Shares]) -> Grid:
    rows = [[t, *row] for t, point in enumerate(cycle, 1) for row in point.rows()]
    return Grid(["state", *_headings(cycle[0].model)], rows, "The cycle.")


def _headings(model: Description) -> list[Inline]:
    if len(model.simplices) == 1:
        return ["grammars", "share of each"]
    return ["community and grammar" if isinstance(model, Population) else "variable", "share"]


@dataclass(frozen=True, repr=False)
class LimitTable(ModelResult):
    """`table[row value, column value]` is a `Limit`, or None where those values give no model."""

    model: Description
    axes: Mapping[str, tuple[Any, ...]]
    cells: Mapping[tuple[Any, ...], Limit[Any] | None]

    def __getitem__(self, values: Any) -> Limit[Any] | None:
        return self.cells[values if isinstance(values, tuple) else (values,)]

    @property
    def _limits(self) -> list[Limit[Any]]:
        return [cell for cell in self.cells.values() if cell is not None]

    @property
    def exit_status(self) -> int:
        return max(cell.exit_status for cell in self._limits)

    @property
    def _cycles(self) -> dict[tuple[Any, ...], tuple[Any, ...]]:
        return {values: cell.cycle for values, cell in self.cells.items() if cell and cell.cycle}

    def _rows(
        self, columns: Callable[[Any], dict[str, Any]], listed: Callable[[Sequence[Any]], Any]
    ) -> list[dict[str, Any]]:
        """If any orbit ends in a cycle, each row also has a period and its cycle as `listed`."""
        blank = dict.fromkeys(columns(self._limits[0].start))
        cycles = {at: {"period": len(c), "cycle": listed(c)} for at, c in self._cycles.items()}
        none = dict.fromkeys(["period", "cycle"] if cycles else [])
        return [
            beside(
                dict(zip(self.axes, map(shown, values), strict=True)),
                {"status": "invalid" if cell is None else cell.status.value}
                | (blank if cell is None or cell.value is None else columns(cell.value))
                | cycles.get(values, none),
            )
            for values, cell in self.cells.items()
        ]

    def records(self) -> list[dict[str, Any]]:
        return self._rows(state_record, _in_brackets)

    def fields(self) -> dict[str, Any]:
        first = self._limits[0]
        limits = self._rows(state_fields, lambda cycle: list(map(state_fields, cycle)))
        return naming(first.model) | {"start": _start(first.start), "limits": limits}

    def blocks(self, whole: bool) -> Iterator[Block]:
        first, axes = self._limits[0], list(map(symbol, self.axes))
        names = list(state_columns(first.model, first.start))

        def numbers(state: Any) -> list[Inline]:
            if isinstance(state, Real | Shares):
                return list(state_columns(first.model, state).values())
            return [state] * len(names)

        if isinstance(first.start, Shares):
            yield self.headline("the limit of each share.")
            rows = [[*map(shown, at), *numbers(_shown(cell))] for at, cell in self.cells.items()]
            yield Grid([*axes, *names], rows, "The limits.")
        else:
            yield self.headline("the limit from ", first.start, ".")
            yield self._crossed()
        lines: list[list[Inline]] = [
            [*map(shown, at), len(cycle), place, *numbers(state)]
            for at, cycle in self._cycles.items()
            for place, state in enumerate(cycle, 1)
        ]
        if lines:
            yield Grid([*axes, "period", "state", *names], lines, "The cycles.")

    def _crossed(self) -> Grid:
        """The limits of one share, with the first setting down the page and any second across."""
        (down, rows), *across = self.axes.items()
        columns = [(value,) for _, values in across for value in values] or [()]
        titles = [(symbol(name), f" = {shown(v)}") for name, values in across for v in values]
        body = [[shown(row), *(_shown(self[row, *rest]) for rest in columns)] for row in rows]
        return Grid(
            (symbol(down), *titles) if titles else (symbol(down), "limit"), body, "The limits."
        )


def _in_brackets(states: Sequence[Any]) -> str:
    """States as one cell of a CSV file, which reads as a list in JSON or in Python."""

    def text(state: Real | Shares) -> str:
        if isinstance(state, Real):
            return state.decimal()
        own = (share for name, share in state.columns().items() if not name.startswith("overall "))
        return _in_brackets(list(own))

    return f"[{', '.join(map(text, states))}]"


def _shown(cell: Limit[Any] | None) -> Any:
    """The limit, or else the word for what the orbit does."""
    return cell and (cell.status.value if cell.value is None else cell.value)
