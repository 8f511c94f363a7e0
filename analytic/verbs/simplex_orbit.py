"""`orbit` with more than two grammars."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analytic.algebra.balls import bits_for
from analytic.algebra.convert import height_bits
from analytic.document import Document, Grid, Inline, Math, Paragraph, Verbatim
from analytic.errors import InputError, LimitError
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.models.parse import shown
from analytic.models.states import State, state
from analytic.proofs.orbits.simplex_track import Track, Visit
from analytic.results.result import Listing
from analytic.results.shares import Shares
from analytic.results.simplex_points import brief
from analytic.systems.simplex.building import map_of
from analytic.verbs.orbit import MAX_EXACT_BITS, Schedule
from numeric.columns import beside

#: The most shares in an orbit.
MAX_SHARES = 1_000_000
#: A table has a column for this many grammars at most: those with the largest shares at the end.
_MAX_COLUMNS = 8


@dataclass(frozen=True, repr=False)
class SimplexOrbit(Listing[Shares]):
    """The shares in generations 0, 1, 2, ..."""

    model: Description
    values: tuple[Shares, ...]
    #: For each scheduled parameter, the value under which generations 1, 2, ... learn.
    schedule: Schedule

    @property
    def items(self) -> Sequence[Shares]:
        return self.values

    def _row(self, generation: int, shares: Mapping[str, Any]) -> dict[str, Any]:
        settings = {
            name: shown(values[generation - 1]) if generation else None
            for name, values in self.schedule.items()
        }
        return {"generation": generation} | beside(settings, {"generation": generation, **shares})

    def records(self) -> list[dict[str, Any]]:
        return [self._row(t, shares.record()) for t, shares in enumerate(self)]

    def fields(self) -> dict[str, Any]:
        orbit = [self._row(t, shares.fields()) for t, shares in enumerate(self)]
        return {"model": str(self.model), "grammars": list(self.model.grammars), "orbit": orbit}

    def unabridged(self) -> Document:
        return self.document(whole=True)

    def document(self, whole: bool = False) -> Document:
        names, last, groups = self.model.grammars, self.values[-1], self.values[0].grouped()
        count = len(names) if whole or len(names) <= _MAX_COLUMNS else _MAX_COLUMNS // 2
        columns = sorted(
            sorted(range(len(names)), key=lambda g: -round(float(last[g]), 12))[:count]
        )
        header: list[Inline] = ["generation", *(Math(Symbol(name)) for name in self.schedule)]
        header += [*(names[g] for g in columns), *groups]
        rows = [
            [
                *self._row(t, {}).values(),
                *map(brief, [*(shares[g] for g in columns), *shares.grouped().values()]),
            ]
            for t, shares in enumerate(self)
        ]
        whose = "each grammar" if count == len(names) else f"the {count} grammars that end largest"
        title = f": the share of {whose}. JSON and CSV have all shares, with all their digits."
        blocks = Paragraph((Verbatim(str(self.model)), title)), Grid(header, rows)
        return Document(blocks, self.model.latex_names())


def simplex_orbit(
    model: Description,
    start: Any,
    models: Sequence[Description],
    plan: Schedule,
    *,
    digits: int = 30,
) -> SimplexOrbit:
    """`models` are those under which each generation learns."""
    states = [state(model, start)]
    if len(models) * len(model.grammars) > MAX_SHARES:
        raise LimitError(
            f"{len(models):,} generations of {len(model.grammars):,} grammars are past the limit "
            f"of {MAX_SHARES:,} shares. Use fewer generations, or the float backend."
        )
    for each in {id(each): each for each in models}.values():
        if each.grammars != model.grammars:
            raise InputError(f"{each} has other grammars than {model}. Schedule other parameters.")
    budget = 10 * MAX_EXACT_BITS
    for each in models:
        if budget < 0 or not (after := map_of(each).exactly(states[-1], MAX_EXACT_BITS // 10)):
            break
        budget -= sum(max(0, height_bits(share) - 256) for share in after)
        states.append(after)
    track = Track(states[-1], tuple(models[len(states) - 1 :]))
    # The most that printing asks for, so that the orbit is followed only once.
    later = track.states(-(-(max(bits_for(digits), 64) + 34) // 64) * 64)
    every: list[State | Visit] = [*states, *(Visit(track, t) for t in range(len(later)))]
    return SimplexOrbit(model, tuple(Shares.of(model, s, digits) for s in every), plan)
