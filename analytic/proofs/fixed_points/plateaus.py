"""The fixed points of communities in which every learner's map is constant but for one jump.

At a fixed point each community has the share that its learner gives, which is one of three *levels*
at most. So every choice of levels is tried, in fractions.

Where no community hears just the share at which its learner jumps, the learners give the same all
around the state, and a nudge shrinks as speakers are replaced. Where one does, the least nudge
changes what its learners give by a whole step, so the state is unstable.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, product

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.models.expression import Number
from analytic.models.states import State
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import Spectrum, known
from analytic.systems.line.curve import Quotient
from analytic.systems.line.interval import Jump
from analytic.systems.population import PopulationSystem
from analytic.systems.system import System

#: The most choices of levels that are tried, which is enough for nine communities.
MAX_STATES = 20_000
_ON_A_JUMP = Spectrum(Stability.UNSTABLE, None, (Fraction(0), math.inf), is_isolated=True)


def plateau_points(system: System) -> list[tuple[State, Spectrum]] | None:
    """Every fixed point with its stability, or None if the system is not of this kind."""
    if not isinstance(system, PopulationSystem):
        return None
    levels = list(map(_levels, system.learners))
    is_rational = all(isinstance(weight, Number) for weight in chain(*system.payoffs))
    if not (is_rational and 1 < math.prod(map(len, levels)) <= MAX_STATES):
        return None
    states = (tuple(chain(*((x, 1 - x) for x in own))) for own in product(*levels))
    return [found for state in states for found in _if_fixed(system, state)]


def _levels(learner: System) -> list[Fraction]:
    """The values of a map that has only a few. Any other map has none."""
    if isinstance(learner, Jump):
        return sorted(
            {own for own in (learner.left, learner.value, learner.right) if own is not None}
        )
    if isinstance(learner, Quotient) and max(learner.top.degree(), learner.bottom.degree()) < 1:
        return [Fraction(int(learner.top(0)), int(learner.bottom(0)))]
    return []


def _if_fixed(system: PopulationSystem, state: State) -> Iterator[tuple[State, Spectrum]]:
    verdict, heard = known(1 - system.turnover, True), system.inputs(list(map(to_fmpq, state)))
    for learner, share, (own, _) in zip(system.learners, state[::2], heard, strict=True):
        if isinstance(learner, Jump):
            if learner.level(side := learner.side(to_fraction(own))) != share:
                return
            verdict = verdict if side else _ON_A_JUMP
    yield state, verdict
