"""`Shares`: a state of several variables, each share a `Real`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import rational_text, to_ball
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.document import Document, Exact, Grid, Inline, Paragraph, are_short_fractions
from analytic.errors import InputError, quoted, suggestion
from analytic.models.description import Description
from analytic.models.population import Population
from analytic.models.states import State, runs
from analytic.models.typed_map import Map
from analytic.results.result import (
    exactly,
    has_equation,
    in_markdown,
    number_fields,
    share_headings,
    share_symbol,
)
from analytic.systems.system import Enclosed, Point, ShareOf
from numeric.errors import optional

_MAX_NAMES = 6


@dataclass(frozen=True, repr=False)
class Shares(Sequence[Real]):
    """The share of each grammar, by its index or by its name.

    A population has the shares of each community in turn, and a map on a box has each variable
    and then 1 less it. `communities`, `overall` and `variables` sort those.
    """

    model: Description
    values: tuple[Real, ...]

    @classmethod
    def of(cls, model: Description, state: Point, digits: int, cells: Sequence[int] = ()) -> Shares:
        """The grammars of a cell have one share, which then compares equal to itself."""
        if not isinstance(state, Enclosed):
            made = {share: Real(share, digits=digits) for share in state}
            return cls(model, tuple(map(made.__getitem__, state)))
        shares, own = state.balls(64), {}
        cells = cells or range(len(shares))
        for simplex in runs(model.simplices):
            present = [g for g in simplex if not shares[g].is_zero()]
            if len({cells[g] for g in present}) == 1:
                own[cells[present[0]]] = Real(Fraction(1, len(present)), digits=digits)
            else:
                own |= {cells[g]: Real(None, ShareOf(state, g, simplex), digits) for g in present}
        zero = Real(Fraction(0), digits=digits)
        return cls(model, tuple(own.get(cell, zero) for cell in cells))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, grammar: Any) -> Any:
        if not isinstance(grammar, str):
            return self.values[grammar]
        if isinstance(model := self.model, Population) and grammar not in model.share_names:
            if grammar not in model.names:
                remedy = suggestion(grammar, model.names[:12])
                raise InputError(f"there is no community {quoted(grammar)}. {remedy}")
            return self.communities[model.names.index(grammar)]
        named = self.variables
        return named[grammar] if grammar in named else self.values[self._place(grammar)]

    def _place(self, grammar: str) -> int:
        names = self.model.share_names
        if grammar not in names:
            remedy = suggestion(grammar, names[:300])
            raise InputError(f"{self.model.name} has no grammar {quoted(grammar)}. {remedy}")
        return names.index(grammar)

    @property
    def communities(self) -> tuple[Shares, ...]:
        """The shares in each community. A model that is no `Population` is one community."""
        if not isinstance(model := self.model, Population):
            return (self,)
        parts = zip(model.learners, runs(model.simplices), strict=True)
        return tuple(Shares(learner, self.values[run.start : run.stop]) for learner, run in parts)

    @property
    def overall(self) -> Shares:
        """The share of each grammar among all speakers, with communities weighted by `sizes`."""
        if not isinstance(model := self.model, Population):
            return self
        size, whole = len(model.grammars), sum(model.sizes)
        weights = [each / whole for each in model.sizes for _ in range(size)]
        totals = (self._total(range(g, len(self), size), weights) for g in range(size))
        return Shares(model.learners[0], tuple(totals))

    @property
    def variables(self) -> dict[str, Real]:
        """The value of each variable of a typed map. It is empty for any other model."""
        names = getattr(self.model, "variables", ())
        return dict(zip(names, self.values[:: 1 + _is_box(self.model)], strict=False))

    def _named(self) -> dict[str, Real]:
        """Each variable of a box, and each share of any other model, by its name."""
        if _is_box(self.model):
            return self.variables
        return dict(zip(self.model.share_names, self.values, strict=True))

    def columns(self) -> dict[str, Real]:
        """What a table shows of the state, by heading. A share that is 1 less another is left
        out, unless there is only one community."""
        if not isinstance(model := self.model, Population) or len(model.names) == 1:
            return self._named()
        step = 2 if len(model.grammars) == 2 else 1
        named = list(self._named().items())[::step]
        overall = list(zip(model.grammars, self.overall, strict=True))[::step]
        return dict(named) | {f"overall {grammar}": share for grammar, share in overall}

    @property
    def rational(self) -> State | None:
        """The shares as fractions, where all are known to be rational."""
        known = tuple(share.rational for share in self.values if share.rational is not None)
        return known if len(known) == len(self) else None

    def refine(self, digits: int) -> Shares:
        return replace(self, values=tuple(share.refine(digits) for share in self.values))

    def grouped(self, groups: Mapping[str, Iterable[int | str]] | None = None) -> dict[str, Real]:
        """The total share of each group of grammars, by default of the model's own types.
        In a population it is their overall share."""
        if isinstance(self.model, Population):
            has_groups = groups or getattr(self.model.learners[0], "groups", None)
            return self.overall.grouped(groups) if has_groups else {}
        groups = getattr(self.model, "groups", {}) if groups is None else groups
        return {name: self._total(members) for name, members in groups.items()}

    def _total(self, members: Iterable[int | str], weights: Sequence[Fraction] = ()) -> Real:
        """The sum of some shares, each times its weight. The sum of all of them must be 1."""
        inside = {self._place(g) if isinstance(g, str) else range(len(self))[g] for g in members}
        terms = list(zip(weights or [Fraction(1)] * len(self), self.values, strict=True))
        digits, parts = self.values[0].digits, [terms[g] for g in sorted(inside)]
        rest = [term for g, term in enumerate(terms) if g not in inside]
        for some, sign in ((parts, 1), (rest, -1)):
            if all(share.source is None for _, share in some):
                total = sum((weight * (share.rational or 0) for weight, share in some), Fraction(0))
                return Real(total if sign == 1 else 1 - total, digits=digits)
        return Real(source=_Sum(tuple(parts), tuple(rest)), digits=digits)

    def fields(self) -> dict[str, Any]:
        exact, texts = self.rational, {id(share): share for share in self.values}
        decimals = {key: share.decimal() for key, share in texts.items()}
        shares = [decimals[id(share)] for share in self.values]
        fields: dict[str, Any] = {
            "shares": shares,
            "rational": exact and list(map(rational_text, exact)),
        }
        if isinstance(self.model, Population):
            parts = [slice(run.start, run.stop) for run in runs(self.model.simplices)]
            fields = {
                "communities": [shares[part] for part in parts],
                "overall": [share.decimal() for share in self.overall],
                "rational": exact and [fields["rational"][part] for part in parts],
            }
        elif _is_box(self.model):
            rational = exact and dict(zip(self.variables, fields["rational"][::2], strict=True))
            fields = {"rational": rational}
        if variables := {name: decimals[id(share)] for name, share in self.variables.items()}:
            fields = {"variables": variables} | fields
        groups = {name: total.decimal() for name, total in self.grouped().items()}
        return fields | ({"groups": groups} if groups else {})

    def record(self) -> dict[str, str]:
        """The columns of a CSV file."""
        columns = {f"share_{name}": share for name, share in self._named().items()}
        if isinstance(self.model, Population):
            overall = zip(self.model.grammars, self.overall, strict=True)
            columns |= {f"overall_{grammar}": share for grammar, share in overall}
        columns |= {f"group_{name}": total for name, total in self.grouped().items()}
        return {heading: share.decimal() for heading, share in columns.items()}

    def rows(self) -> list[list[Inline]]:
        """For a table, the grammars that have one share, and that share, from the largest down.
        Communities and the variables of a box have a row each, in their order."""
        model = self.model
        if len(model.simplices) > 1 and max(model.simplices) == 2:
            return [[name, share] for name, share in self.columns().items()]
        if isinstance(model, Population) and len(model.names) > 1:
            parts = zip((*model.names, "overall"), (*self.communities, self.overall), strict=True)
            return [[f"{name}: {row[0]}", row[1]] for name, part in parts for row in part.rows()]
        alike: dict[object, tuple[list[str], Real]] = {}
        for name, share in self._named().items():
            key = id(share.source) if share.rational is None else (share.rational,)
            alike.setdefault(key, ([], share))[0].append(name)
        falling = sorted(alike.values(), key=lambda pair: -pair[1].ball(64).mid())
        return [[abridged(names), share] for names, share in falling]

    def to_pandas(self) -> Any:
        """The shares in floats, as a pandas `DataFrame` of one row."""
        return optional("pandas").DataFrame([{n: float(s) for n, s in self.record().items()}])

    def _repr_markdown_(self) -> str:
        return in_markdown(Document([Grid(["of", "share"], self.rows())]))

    def __repr__(self) -> str:
        return f"Shares({', '.join(f'{name}: {share}' for name, share in self._named().items())})"


def _is_box(model: Description) -> bool:
    return isinstance(model, Map) and len(model.simplices) > 1


def naming(model: Description) -> dict[str, list[str]]:
    """The JSON fields that name the entries of a model's states. One share needs none."""
    names = {"community_names": list(model.names)} if isinstance(model, Population) else {}
    return (
        {} if model.dimension == 1 or _is_box(model) else {"grammars": list(model.grammars)} | names
    )


@dataclass(frozen=True, eq=False)
class _Sum(Source):
    """Shares with positive weights, whose sum `rest` makes up to 1."""

    parts: tuple[tuple[Fraction, Real], ...]
    rest: tuple[tuple[Fraction, Real], ...]

    def ball(self, bits: int) -> arb:
        distinct = {id(part): part for _, part in self.parts}
        with balls.precision(bits + 32):
            each = {key: part.ball(bits + 2) for key, part in distinct.items()}
            return sum((to_ball(weight) * each[id(part)] for weight, part in self.parts), arb(0))

    def complement(self, bits: int) -> arb:
        return _Sum(self.rest, self.parts).ball(bits)


def state_fields(state: Real | Shares) -> dict[str, Any]:
    """A state in JSON. With one variable it is one `Real`, the share of the first grammar."""
    return number_fields(state) if isinstance(state, Real) else state.fields()


def state_record(state: Real | Shares) -> dict[str, Any]:
    """A state as the columns of a CSV file."""
    return number_fields(state) if isinstance(state, Real) else state.record()


def state_columns(model: Description, state: Real | Shares) -> dict[Inline, Real]:
    """A state as the columns of a table, by their headings."""
    if isinstance(state, Real):
        return {share_symbol(model): state}
    own = state.columns()
    return dict(zip(share_headings(model, own), own.values(), strict=True))


def exact_fields(state: Real | Shares) -> dict[str, Any]:
    """The field `exact`. Of several shares, one that has no known equation is None in it."""
    if isinstance(state, Real):
        return {"exact": Exact(state)}
    own = state._named().items()
    return {"exact": {name: Exact(x) if has_equation(x) else None for name, x in own}}


def exact_forms(states: Iterable[Real | Shares]) -> Iterator[Paragraph]:
    """A sentence for each different share of these states that a table does not give exactly."""
    shares: dict[str, Real] = {}
    for state in states:
        # The second of two shares is 1 less the first.
        is_halved = isinstance(state, Shares) and max(state.model.simplices) == 2
        for share in [state] if isinstance(state, Real) else state.values[:: 1 + is_halved]:
            shares.setdefault(share.decimal(40) + share.complement.decimal(40), share)
    if are_short_fractions(shares.values()):
        return
    inner = [share for share in shares.values() if share.rational not in (0, 1)]
    known = list(filter(has_equation, inner))
    if (rest := len(inner) - len(known)) <= _MAX_NAMES:
        yield from map(exactly, inner)
    else:
        yield from map(exactly, known)
        yield Paragraph(
            f"{rest} of the shares have no known equation that is small enough to give."
        )


def abridged(names: list[str]) -> str:
    if len(names) <= _MAX_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[: _MAX_NAMES - 2])} and {len(names) - _MAX_NAMES + 2} more"
