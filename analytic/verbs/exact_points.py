"""Gives the fixed points and cycles of several variables their exact shares, where it can."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from analytic.algebra.real import Real
from analytic.errors import LimitError, Undecided
from analytic.guides.relations import guessed_values
from analytic.models.description import Description
from analytic.progress import counted
from analytic.proofs.fixed_points.algebraic import proved_values
from analytic.results.cycles import StateCycles
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoints
from analytic.systems.choosing import system_of

_STAGE = "Finding exact shares"
#: The most multiplications in one generation from every point, at the precision of a guess.
_MAX_WORK = 3e7


def with_exact_points(found: SimplexPoints) -> SimplexPoints:
    # The copies of a point under a symmetry have the very same numbers, in another order.
    known, count = dict[int, Real](), len({point.family for point in found})
    for point in counted(_STAGE, found.points):
        if not known.keys() >= set(map(id, point.shares)):
            (state,) = _exact_states(found.model, [point.shares], count)
            known |= zip(map(id, point.shares), state, strict=True)
    states = (Shares(found.model, tuple(known[id(x)] for x in point.shares)) for point in found)
    points = tuple(replace(p, shares=own) for p, own in zip(found, states, strict=True))
    return replace(found, points=points, is_spelt_out=True)


def with_exact_cycles(found: StateCycles) -> StateCycles:
    each = counted(_STAGE, found.cycles)
    cycles = tuple(
        replace(own, points=_exact_states(found.model, own.points, len(found))) for own in each
    )
    return replace(found, cycles=cycles, is_spelt_out=True)


def _exact_states(model: Description, cycle: Sequence[Shares], count: int) -> tuple[Shares, ...]:
    """The same states, whose shares have equations unless none are found. The work is shared
    among `count` such searches."""
    shares = [share for state in cycle for share in state]
    if model.is_rational and not model.is_at_limit and not all(state.rational for state in cycle):
        system = system_of(model)
        with suppress(LimitError, Undecided):
            for guess in guessed_values(
                shares, lambda bits: count * system.work(bits) <= _MAX_WORK
            ):
                if values := proved_values(model, system, shares, *guess):
                    # A share that is known to be the same as another stays the same object.
                    shown = {id(value): value.refine(shares[0].digits) for value in values}
                    rest = (shown[id(value)] for value in values)
                    return tuple(Shares(model, tuple(next(rest) for _ in own)) for own in cycle)
    return tuple(cycle)
