"""`crosscheck`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import numeric
from analytic.algebra.balls import decimal
from analytic.errors import InputError
from analytic.models.description import Description, checked_model
from analytic.models.polynomials import rationalised
from analytic.results.crosscheck import Comparison, CrossCheck
from analytic.results.fixed_points import FixedPoints
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from analytic.verbs.crosscheck.agents import compare_agents
from analytic.verbs.crosscheck.points import SMALLEST, compare_fixed_points
from analytic.verbs.fixed_points import fixed_points
from numeric.reading import meant
from numeric.shares import read_count

_SHARES = (
    0,
    1e-100,
    1e-12,
    1e-3,
    *(k / 10 for k in range(1, 10)),
    0.123456789012345,
    0.999,
    0.999999999,
    1,
)
#: In units of 1/sqrt(K) from where f is steepest: from its middle far into both tails.
_OFFSETS = (-15, -5, -1, -0.25, 0, 0.25, 1, 5, 15)


def crosscheck(
    model: Description,
    *,
    agents: int | None = None,
    confidence: float = 0.999,
    seed: int = 0,
    workers: int | None = None,
) -> CrossCheck:
    """Compare the float backend with the exact one: values, slopes, fixed points and stability.

    With `agents`, so many real learners are a third check on the map. A correct map then fails
    with a chance of at most 1 - `confidence`.

    >>> from analytic import Bayes
    >>> check = crosscheck(Bayes(prior=0.6, noise=0.05, K=3))
    >>> check.passed, check.max_error < 1e-13
    (True, True)
    """
    checked_model(model).require_numbers()
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise InputError(f"confidence={confidence} is not between 0 and 1. Use one such as 0.999.")
    count = None if agents is None else read_count("agents", agents, 1, 10**12)
    if len(model.grammars) > 2:
        from analytic.verbs.crosscheck.many_grammars import crosscheck_simplex

        size = len(model.grammars)
        states: Any = np.vstack(
            [np.eye(size)[0], np.random.default_rng(0).dirichlet(np.ones(size), 2)]
        )
        chances = numeric.step(model, states)
        by_agents = compare_agents(model, states, chances, count, confidence, seed, workers)
        comparisons = list(crosscheck_simplex(model))
    else:
        curve, tolerance = _curve(model), _tolerance(model)
        steep = _steep_shares(model)
        states = sorted({0, 0.25, 0.5, 0.75, 1, *steep[3:6]})
        chances = np.array([_enclosed(curve, share)[0] for share in states], float)
        by_agents = compare_agents(model, states, chances, count, confidence, seed, workers)
        exact = fixed_points(model, digits=20)
        shares = sorted({*_SHARES, *steep, *_landmarks(exact)})
        comparisons = [
            *_compare_map(model, curve, shares, tolerance),
            *compare_fixed_points(exact, numeric.fixed_points(model), tolerance),
        ]
    if count is None:
        return CrossCheck(model, tuple(comparisons))
    return CrossCheck(model, (*comparisons, *by_agents), count, confidence, seed)


def _curve(model: Description) -> Curve | Jump:
    if model.is_rational:
        return curve_of(model)
    values = {n: rationalised(v) for n, v in model.values.items() if n in model.parameters}
    return curve_of(model.subs(**values))


def _size(model: Description) -> int:
    K = getattr(model, "K", 1)
    return K if isinstance(K, int) else 1


def _tolerance(model: Description) -> float:
    """The relative error that the float backend promises."""
    return 1e-11 if _size(model) <= 10**4 else 1e-9 if _size(model) <= 10**6 else 1e-7


def _steep_shares(model: Description) -> list[float]:
    """Shares around the one at which f is halfway between its ends."""
    low, high = 0.0, 1.0
    middle = numeric.step(model, [low, high]).mean()
    for _ in range(4):
        shares = np.linspace(low, high, 17)
        above = numeric.step(model, shares) > middle
        cell = int((above[1:] != above[0]).argmax())
        low, high = shares[cell : cell + 2].tolist()
    unit = min(0.03, _size(model) ** -0.5)
    return [min(max(round(low + unit * offset, 12), 0), 1) for offset in _OFFSETS]


def _landmarks(exact: FixedPoints) -> list[float]:
    jumps = [float(jump.at) for jump in exact.jumps]
    beside = [math.nextafter(jump, end) for jump in jumps for end in (0, 1)]
    return [*(float(point) for point in exact.points[:20]), *jumps, *beside]


def _enclosed(curve: Curve | Jump, share: float) -> tuple[Any, Any]:
    """f and f' at the number that `share` means. There is no f' on a jump."""
    x = meant(share)
    if isinstance(curve, Jump):
        return curve.known_value(x), None if x == curve.at else 0
    jet = curve.enclose(x, 64)
    return jet.value, jet.slope


def _compare_map(
    model: Description, curve: Curve | Jump, shares: list[float], tolerance: float
) -> Iterator[Comparison]:
    values, slopes = (verb(model, shares).tolist() for verb in (numeric.step, numeric.slope))
    for share, value, slope in zip(shares, values, slopes, strict=True):
        where, (f, df) = f"{model.variable} = {share:.15g}", _enclosed(curve, share)
        if float(f) >= SMALLEST or not 0 <= value < 2 * SMALLEST or not f > 0:
            error = abs(value - float(f)) / max(float(f), SMALLEST)
            yield Comparison("map", where, float(f), value, error, tolerance)
        else:
            yield Comparison("map", where, decimal(f, 3), None, 0, tolerance)
        if df is not None:
            error = abs(slope - float(df)) / max(abs(float(df)), 1)
            yield Comparison("slope", where, float(df), slope, error, 100 * tolerance)
