"""Finding the orbits that rounding or underflow has led astray, and following them again.

An orbit is blurred once two others, which are pushed to either side of it by the error of each
step, have come apart. It is then followed in the model's own arithmetic, where that is affordable.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.iteration import Stepper
from numeric.kernels.curve import Curve, Leg
from numeric.kernels.jumps import Jump
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant
from numeric.shares import is_named, read_states

#: Exact fractions are kept for so many generations, and up to this denominator.
_EXACT_STEPS, _EXACT_SIZE = 8, 10**20
#: A slow start is harmless unless the orbit could stretch its error by this factor.
_HARMLESS = 1e3


class Starts:
    """The exact shares behind the states of two grammars that were read from `value`."""

    def __init__(self, value: Any, grammars: Sequence[str]) -> None:
        #: The states that are not what their floats mean. None stands for an irrational share, and
        #: for a state to which several shares round.
        self.finer: dict[tuple[float, ...], Fraction | None] = {}
        if len(grammars) != 2 or value is None or np.asarray(value).dtype.kind in "fiu":
            return
        states = read_states(value, grammars).reshape(-1, 2).tolist()
        shares: dict[tuple[float, ...], Fraction | None] = {}
        items = np.asarray(value, object).ravel().tolist()
        for item, state in zip(items, map(tuple, states), strict=True):
            if 0 <= state[0] <= 1:
                share = _share(item, state[0], grammars)
                shares[state] = share if shares.get(state, share) == share else None
        self.finer = {state: share for state, share in shares.items() if share != meant(state[0])}

    def share(self, state: Floats) -> Fraction | None:
        return self.finer.get(tuple(state.tolist()), meant(state[0]))

    def are_rounded(self, states: Floats) -> Mask:
        if not self.finer:
            return np.zeros(len(states), bool)
        return np.isin(states @ [1, 1j], [complex(*state) for state in self.finer])

    def on_fixed_end(self, curve: Curve, at: Ints, states: Floats) -> Mask:
        """Which orbits start at 0 or 1, and stay exactly there."""
        stays, whole = np.zeros(len(at), bool), ~self.are_rounded(states)
        for end in (0, 1):
            if (there := whole & (states[:, end] == 0)).any():
                stays[there] = ~curve.leaks(at[there], end)
        return stays


def _share(item: Any, x: float, grammars: Sequence[str]) -> Fraction | None:
    """What one start means, if x is the float that was read from it."""
    if isinstance(item, Mapping):
        one, other = (_fraction(item.get(name, 0)) for name in grammars)
        return None if one is None or other is None else one / (one + other or 1)
    return meant(x) if is_named(item, grammars) else _fraction(item)


def _fraction(item: Any) -> Fraction | None:
    if isinstance(item, float | np.floating):
        return meant(item)
    if hasattr(item, "rational"):
        return None if item.rational is None else Fraction(item.rational)
    # Fraction would write out a huge exponent in full.
    is_huge = len(str(item).lower().partition("e")[2].lstrip("+-0")) > 5
    try:
        return None if is_huge else Fraction(str(item))
    except ValueError:
        return None


def exact_cycle(leg: Leg, share: Fraction | None) -> tuple[list[Fraction], int]:
    """The beginning of an orbit in fractions, and the period with which it then repeats, or 0."""
    path: list[Fraction] = []
    while share is not None and len(path) < _EXACT_STEPS:
        if share in path:
            return path, len(path) - path.index(share)
        path.append(share)
        if share.denominator > _EXACT_SIZE and not isinstance(leg.curve, Jump):
            break
        share = leg.curve.image(leg.at, share)
    return path, 0


def followed(legs: Sequence[Leg], share: Fraction | None, generations: Ints) -> Floats | None:
    """The true states in these ascending generations, or None if they are out of reach.

    There is one leg for each generation, or one for them all.
    """
    if share is None:
        return None
    path, period = exact_cycle(legs[0], share) if len(legs) == 1 else ([], 0)
    if period or len(path) > generations[-1]:
        first, states = len(path) - period, np.array([(x, 1 - x) for x in path], float)
        repeated = first + (generations - first) % max(period, 1)
        return np.asarray(states[np.where(generations < first, generations, repeated)])
    referee = legs[0].curve.referee
    found = None if referee is None else referee.follow(legs, share, int(generations[-1]))
    return None if found is None else found[np.minimum(generations, len(found) - 1)]


def astray(
    stepper: Stepper, at: Ints, states: Floats, generations: int, starts: Starts, slow: Mask
) -> Ints:
    """The first generation in which each orbit from `states` cannot be trusted, or else 0.

    An orbit of a rising map never lands beside a point that repels it. So it can go astray only if
    it starts beside one, and then its first step is `slow`.
    """
    curve = stepper.kernel
    assert isinstance(curve, Curve)
    if isinstance(curve, Jump) or not generations:
        return np.asarray(starts.are_rounded(states) & (generations > 0), int)
    suspects = ~curve.rising[at] if not curve.rising.all() else np.zeros(len(at), bool)
    if len(rows := np.flatnonzero(slow & ~suspects)):
        stretch = _stretch(stepper, at[rows], states[rows])
        suspects[rows] = ~(stretch <= _HARMLESS ** (1 / generations))
    if len(rows := np.flatnonzero(suspects & slow)):
        suspects[rows] = ~starts.on_fixed_end(curve, at[rows], states[rows])
    doubted = np.zeros(len(at), int)
    if len(rows := np.flatnonzero(suspects)):
        doubted[rows] = stepper.blurs(at[rows], states[rows], generations)
    return doubted


def _stretch(stepper: Stepper, at: Ints, states: Floats) -> Floats:
    """The slope beside states that hardly move, from one more step."""
    rows, smaller = np.arange(len(at)), states.argmin(axis=1)
    push, beside = 1e-3 * states[rows, smaller] + 1e-280, np.array(states)
    beside[rows, smaller] += push
    beside[rows, 1 - smaller] -= push
    return np.asarray((stepper.advance(at, beside, 1) - states)[rows, smaller] / push)
