"""The two backends side by side, for more than two grammars."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

import numeric
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.states import State
from analytic.results.crosscheck import POINT, SMALLEST, Comparison
from analytic.results.simplex_points import SimplexPoint
from analytic.systems.simplex.building import map_of, with_learner
from analytic.verbs.simplex_fixed_points import certified_points, work_of
from numeric.protocols import Floats

_DIGITS = 20


def side_by_side(model: Description) -> tuple[Any, Floats, Iterator[Comparison]]:
    """States for agents to learn from, the map at those, and the comparisons, made on demand."""
    size = len(model.grammars)
    states = np.vstack([np.eye(size)[0], np.random.default_rng(0).dirichlet(np.ones(size), 2)])
    return states, numeric.step(model, states), _comparisons(with_learner(model))


def _comparisons(model: Model) -> Iterator[Comparison]:
    """The map at several states and, where they can be certified, the fixed points."""
    tolerance = 1e-11 * max(1, model.finite_K() / 1000)
    for where, shares in _states(model):
        with precision(128):
            exact = np.array(list(map(float, map_of(model).step(list(map(to_ball, shares))))))
        found = numeric.step(model, np.array(shares, float))
        yield _worst("map", where, exact, found, np.maximum(exact, SMALLEST / tolerance), tolerance)
    try:
        work_of(model, _DIGITS)
    except LimitError:
        yield Comparison(POINT, "any state", "too large to certify", None, 0, 0)
        return
    floats = numeric.fixed_points(model)
    states = floats.values.reshape(-1, len(model.grammars))
    for family in certified_points(model, _DIGITS).families:
        point = family[-1]
        where = f"family {point.family}"
        exact = np.array(list(map(float, point.shares)))
        gaps = np.abs(states - exact).max(axis=1)
        radius = float(point.spectral_bounds[1])
        # An error in f moves a fixed point by up to about 1/|1 - eigenvalue| times as much.
        allowed = 100 * tolerance / min(max(abs(radius - 1), 1e-9), 1)
        if abs(radius - 1) < 1e-6 and not (gaps < 1e-9).any():
            yield Comparison(POINT, where, float(exact.max()), None, 0, allowed)
        elif not len(gaps):
            yield Comparison(POINT, where, float(exact.max()), "absent", math.inf, 0)
        else:
            nearest = int(gaps.argmin())
            yield _worst(POINT, where, exact, states[nearest], np.ones(len(exact)), allowed)
            yield from _spectra(
                point, where, floats.multipliers[nearest], floats.stability[nearest]
            )


def _states(model: Model) -> Iterator[tuple[str, State]]:
    size, rng = len(model.grammars), np.random.default_rng(0)
    weights = {
        "equal shares": [1] * size,
        f"only {model.grammars[0]}": [1] + [0] * (size - 1),
        f"only {model.grammars[-1]}": [0] * (size - 1) + [1],
        f"nearly only {model.grammars[1]}": [1, 10**12] + [1] * (size - 2),
        **{f"random state {n}": (rng.integers(1, 100, size) ** n).tolist() for n in (1, 2, 3)},
    }
    for name, line in weights.items():
        yield name, tuple(Fraction(weight, sum(line)) for weight in line)


def _worst(
    quantity: str, where: str, exact: Floats, found: Floats, scale: Floats, tolerance: float
) -> Comparison:
    errors = np.abs(found - exact) / scale
    g = int(errors.argmax())
    return Comparison(
        quantity, where, float(exact[g]), float(found[g]), float(errors[g]), tolerance
    )


def _spectra(point: SimplexPoint, where: str, radius: float, word: str) -> Iterator[Comparison]:
    exact = float(point.spectral_bounds[1])
    # A repeated eigenvalue with too few eigenvectors moves by a root of the rounding error.
    error, allowed = abs(float(radius) - exact) / max(exact, 1), 1e-6
    seen = None if error > allowed and max(exact, radius) < 0.05 else float(radius)
    yield Comparison("spectral radius", where, exact, seen, error, allowed)
    yield Comparison.of_stability(where, point.stability, word)
