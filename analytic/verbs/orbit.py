"""`orbit`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

from analytic.algebra.balls import bits_for
from analytic.algebra.convert import height_bits
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.document import Document, Grid, Inline, Math, Paragraph, Verbatim
from analytic.errors import InputError, quoted
from analytic.models.description import Description, checked_model
from analytic.models.distributions import is_list
from analytic.models.expression import Symbol
from analytic.models.parse import shown
from analytic.models.rounding import held_digits
from analytic.proofs.orbits.track import Track, Visit, share
from analytic.results.fixed_points import share_symbol
from analytic.results.result import Listing, number_fields
from analytic.size_limits import MAX_GENERATIONS, check_count
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.curves import check_work, curve_of
from analytic.systems.line.infinite import Jump
from numeric.columns import beside

DEFAULT_GENERATIONS = 20
#: Fractions are kept up to about this many bits, and up to ten times as many in all.
MAX_EXACT_BITS = 100_000

Schedule = Mapping[str, tuple[Any, ...]]


@dataclass(frozen=True, repr=False)
class Orbit(Listing[Real]):
    """The share of language 1 in generations 0, 1, 2, ..."""

    model: Description
    values: tuple[Real, ...]
    #: For each scheduled parameter, the value under which generations 1, 2, ... learn.
    schedule: Schedule

    @property
    def items(self) -> Sequence[Real]:
        return self.values

    def _settings(self, generation: int) -> dict[str, str | None]:
        return {
            name: shown(values[generation - 1]) if generation else None
            for name, values in self.schedule.items()
        }

    def records(self) -> list[dict[str, Any]]:
        return [
            beside(self._settings(t), {"generation": t, **number_fields(value)})
            for t, value in enumerate(self.values)
        ]

    def fields(self) -> dict[str, Any]:
        return {"model": str(self.model), "orbit": self.records()}

    def document(self) -> Document:
        header: list[Inline] = [
            "generation",
            *(Math(Symbol(name)) for name in self.schedule),
            share_symbol(self.model),
        ]
        rows = [[t, *self._settings(t).values(), value] for t, value in enumerate(self.values)]
        title = Paragraph((Verbatim(str(self.model)), ": the orbit from ", self.values[0], "."))
        return Document([title, Grid(header, rows)], self.model.latex_names())


def orbit(
    model: Description,
    start: Any,
    generations: int | None = None,
    *,
    digits: int = 30,
    schedule: Mapping[str, Iterable[Any]] | None = None,
) -> Any:
    """The start and the shares of the next `generations` generations, 20 by default.

    They are fractions while that is affordable, and certified digits after. `schedule` gives
    parameters a value for each generation, and its length is then the default.

    >>> from analytic import TLA
    >>> [str(x) for x in orbit(TLA(a="1/2", b="1/2", K=1), start=0, generations=2)]
    ['0', '1/4', '3/8']
    """
    digits = held_digits(checked_model(model), digits)
    plan, models = scheduled(model, generations, schedule)
    distinct = {id(each): each for each in [model, *models][bool(models) :]}
    for each in distinct.values():
        check_work(each, digits, 2 * len(models) + 1)
    if len(model.grammars) > 2:
        from analytic.verbs.simplex_verbs import simplex_orbit

        return simplex_orbit(model, start, models, plan, digits=digits)
    first = share(start)
    by_model = {key: curve_of(each) for key, each in distinct.items()}
    curves = [by_model[id(each)] for each in models]
    values, budget = [first], 10 * MAX_EXACT_BITS
    for curve in curves:
        if (after := exact_step(curve, values[-1])) is None or budget < 0:
            break
        budget -= max(0, height_bits(after) - 256)
        values.append(Real(after))
    track = Track(values[-1], tuple(curves[len(values) - 1 :]))
    for index, state in enumerate(track.states(bits_for(digits) + 2)):
        is_end = state.distance.is_zero()
        values.append(Real.of(state.end if is_end else Visit(track, index)))
    return Orbit(model, tuple(value.refine(digits) for value in values), plan)


def exact_step(curve: Curve | Jump, value: Real) -> Fraction | None:
    """f(value) as a fraction, where that is affordable."""
    if value.rational is None:
        if isinstance(curve, Jump):
            return (curve.value, curve.right, curve.left)[value.compare(curve.at)]
        # No ball could show that an algebraic share is taken to exactly 0 or 1.
        if isinstance(curve, Quotient) and curve.fits(curve.cheap) and value.as_root() is not None:
            return image(value, curve.top, curve.bottom).rational
        return None
    if isinstance(curve, Quotient):
        degree, bits = curve.size
        if degree * height_bits(value.rational) + bits > MAX_EXACT_BITS:
            return None
    return curve.known_value(value.rational)


def scheduled(
    model: Description, generations: int | None, schedule: Mapping[str, Iterable[Any]] | None
) -> tuple[Schedule, list[Description]]:
    """The schedule as data, and the model under which each generation learns."""
    if not isinstance(schedule, Mapping | None):
        raise InputError(
            f"schedule={quoted(schedule)} names no parameter. Use one such as {{'p': [0.9, 0.5]}}."
        )
    # A schedule may never end.
    most = MAX_GENERATIONS + 1
    if generations is not None:
        most = check_count("generations", generations, 0, MAX_GENERATIONS)
    plan = {}
    for name, values in (schedule or {}).items():
        if not is_list(values):
            raise InputError(
                f"the schedule of {name} is {quoted(values)}. Give a list, one value a generation."
            )
        plan[name] = tuple(islice(values, most))
    if generations is None:
        generations = max(map(len, plan.values()), default=DEFAULT_GENERATIONS)
    count = check_count("generations", generations, 0, MAX_GENERATIONS)
    for name, values in plan.items():
        if len(values) < count:
            raise InputError(
                f"the schedule of {name} has {len(values)} values for {count} generations. "
                "Give one for each generation."
            )
    if not plan:
        return plan, [model] * count
    made: dict[tuple[Any, ...], Description] = {}
    models = []
    for values in zip(*plan.values(), strict=True):
        key = tuple((type(v), v if isinstance(v, Hashable) else id(v)) for v in values)
        if key not in made:
            made[key] = model.subs(**dict(zip(plan, values, strict=True)))
        models.append(made[key])
    return plan, models
