"""`Shares`: a state of many grammars, each share a `Real`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import rational_text
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.document import Inline
from analytic.errors import InputError, quoted, suggestion
from analytic.models.description import Description
from analytic.models.states import State, runs
from analytic.systems.system import Enclosed, Point, ShareOf

_MAX_NAMES = 6


@dataclass(frozen=True, repr=False)
class Shares(Sequence[Real]):
    """The share of each grammar, by its index or by its name."""

    model: Description
    values: tuple[Real, ...]

    @classmethod
    def of(
        cls,
        model: Description,
        state: Point,
        digits: int,
        cells: Sequence[int] = (),
        simplices: Sequence[int] = (),
    ) -> Shares:
        """The grammars of a cell have one share, which then compares equal to itself."""
        if not isinstance(state, Enclosed):
            made = {share: Real(share, digits=digits) for share in state}
            return cls(model, tuple(map(made.__getitem__, state)))
        shares, own = state.balls(64), {}
        cells = cells or range(len(shares))
        for simplex in runs(simplices or [len(shares)]):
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
        return self.values[self._place(grammar) if isinstance(grammar, str) else grammar]

    def _place(self, grammar: str) -> int:
        names = self.model.grammars
        if grammar not in names:
            remedy = suggestion(grammar, names[:300])
            raise InputError(f"{self.model.name} has no grammar {quoted(grammar)}. {remedy}")
        return names.index(grammar)

    @property
    def rational(self) -> State | None:
        """The shares as fractions, where all are known to be rational."""
        known = tuple(share.rational for share in self.values if share.rational is not None)
        return known if len(known) == len(self) else None

    def refine(self, digits: int) -> Shares:
        return replace(self, values=tuple(share.refine(digits) for share in self.values))

    def grouped(self, groups: Mapping[str, Iterable[int | str]] | None = None) -> dict[str, Real]:
        """The total share of each group of grammars, by default of the model's own types."""
        groups = getattr(self.model, "groups", {}) if groups is None else groups
        return {name: self._total(members) for name, members in groups.items()}

    def _total(self, members: Iterable[int | str]) -> Real:
        inside = {self._place(g) if isinstance(g, str) else range(len(self))[g] for g in members}
        digits, parts = self.values[0].digits, [self.values[g] for g in sorted(inside)]
        rest = [share for g, share in enumerate(self.values) if g not in inside]
        for shares, sign in ((parts, 1), (rest, -1)):
            if all(share.source is None for share in shares):
                total = sum((share.rational or 0 for share in shares), Fraction(0))
                return Real(Fraction(total if sign == 1 else 1 - total), digits=digits)
        return Real(source=_Sum(tuple(parts), tuple(rest)), digits=digits)

    def fields(self) -> dict[str, Any]:
        exact, texts = self.rational, {id(share): share for share in self.values}
        decimals = {key: share.decimal() for key, share in texts.items()}
        groups = {name: total.decimal() for name, total in self.grouped().items()}
        return {
            "shares": [decimals[id(share)] for share in self.values],
            "rational": exact and list(map(rational_text, exact)),
            **({"groups": groups} if groups else {}),
        }

    def record(self) -> dict[str, str]:
        """The columns of a CSV file."""
        named = zip(self.model.grammars, self.values, strict=True)
        return {f"share_{name}": share.decimal() for name, share in named} | {
            f"group_{name}": total.decimal() for name, total in self.grouped().items()
        }

    def __repr__(self) -> str:
        named = zip(self.model.grammars, self.values, strict=True)
        return f"Shares({', '.join(f'{name}: {share}' for name, share in named)})"


@dataclass(frozen=True, eq=False)
class _Sum(Source):
    """Positive `parts`, which `rest` makes up to 1."""

    parts: tuple[Real, ...]
    rest: tuple[Real, ...]

    def ball(self, bits: int) -> arb:
        distinct = {id(part): part for part in self.parts}
        with balls.precision(bits + 32):
            each = {key: part.ball(bits + 2) for key, part in distinct.items()}
            return sum((each[id(part)] for part in self.parts), arb(0))

    def complement(self, bits: int) -> arb:
        return _Sum(self.rest, self.parts).ball(bits)


def brief(number: Real) -> Real:
    """Six digits, unless they would make it look like 1."""
    is_close = number.rational is None and 1 <= float(number) < 1.00001
    return number if is_close else number.refine(min(number.digits, 6))


def share_rows(shares: Shares) -> list[list[Inline]]:
    """The grammars that have one share, and that share, from the largest down."""
    names: dict[object, list[str]] = {}
    values: dict[object, Real] = {}
    for name, share in zip(shares.model.grammars, shares, strict=True):
        key = id(share.source) if share.rational is None else (share.rational,)
        names.setdefault(key, []).append(name)
        values[key] = share
    return [
        [_abridged(names[key]), values[key]]
        for key in sorted(values, key=lambda key: -values[key].ball(64).mid())
    ]


def _abridged(names: list[str]) -> str:
    if len(names) <= _MAX_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[: _MAX_NAMES - 2])} and {len(names) - _MAX_NAMES + 2} more"
