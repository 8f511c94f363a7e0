"""The numbers behind a phase plane: all the states of a model that has two variables.

They fill a square, or with three grammars a triangle. The *nullcline* of a share is the curve on
which a generation leaves that share as it is. Fixed points lie where the nullclines all meet.
"""

import contextlib
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from contourpy import LineType, contour_generator

import analytic
import numeric
from analytic.errors import InputError, LimitError, NotApplicable, Undecided
from analytic.models.description import Description, checked_model
from analytic.plot.data.fates import Shading, cells_a_side, lattice, shading
from analytic.plot.data.paths import Paths, orbits
from analytic.plot.data.portraits import DIGITS
from analytic.plot.data.shown import in_floats, is_one_simplex
from analytic.results.simplex_points import SimplexPoints
from numeric.protocols import Floats

#: The samples of the nullclines in a cell of the basins' lattice, and the arrows along a side.
_FINER, _ARROWS = 6, 13
#: A change that is smaller than this is rounding.
_STILL = 1e-13
#: A change of sign is a jump of the map, and no nullcline, if halving a cell this often still
#: leaves a step of this size.
_HALVINGS, _JUMP = 30, 1e-4


@dataclass(frozen=True, eq=False)
class PhasePlane(Shading):
    """A *place* is a row of the two variables, or with three grammars of the three shares."""

    model: Description
    #: For each entry of a place, the curves on which it does not change, as rows of places.
    nullclines: tuple[list[Floats], ...]
    #: Places on a coarse grid, and the change that one generation makes at each.
    places: Floats
    changes: Floats
    fixed_points: Floats
    stability: tuple[str, ...]
    #: "complete", "incomplete" (certified, but there may be more), "continuum" or "unknown".
    status: str
    orbits: tuple[Paths, ...]


def phase(model: Any, start: Any = None, generations: int | None = None) -> PhasePlane:
    """The phase plane of a model, or of the model in a result of `fixed_points`.

    `start` is one state, or a list of them, from which orbits are drawn.

    >>> from analytic import Map
    >>> phase(Map({"p": "p/2", "q": "(1 + q)/2"})).attractors.round(6).tolist()
    [[0.0, 1.0]]
    """
    if isinstance(model, PhasePlane):
        return model
    found: Any = model if isinstance(model, SimplexPoints) else None
    model = checked_model(model if found is None else found.model)
    if model.dimension != 2:
        instead = "the picture " + ("cobweb" if model.dimension == 1 else "orbits")
        reason = f"it needs two variables, and this {model.name} has {model.dimension:,}"
        raise NotApplicable("a phase plane", reason, instead)
    model.require_numbers()
    if start is None and generations is not None:
        raise InputError("generations is the length of an orbit, and there is none. Give a start.")
    paths = tuple(orbits(model, each, generations) for each in _listed(start))
    if found is None:
        with contextlib.suppress(LimitError, Undecided):
            found = analytic.fixed_points(model, digits=DIGITS)
    status = "unknown"
    if found is not None:
        status = "continuum" if found.continuum else "complete" if found.complete else "incomplete"
    points = np.array([point.shares.values for point in found or ()], float)
    places = _arrow_places(model)
    return PhasePlane(
        model=model,
        nullclines=_nullclines(model),
        places=places,
        changes=_changes(model, places),
        fixed_points=in_floats(model, points.reshape(-1, sum(model.simplices))),
        stability=tuple(point.stability.value for point in found or ()),
        status=status,
        orbits=paths,
        **vars(shading(model, np.eye(3) if is_one_simplex(model) else None)),
    )


def _listed(start: Any) -> list[Any]:
    """A list holds several starts if each of its items is a whole state."""
    if start is None:
        return []

    def is_state(item: Any) -> bool:
        return any(mark in item for mark in ",=") if isinstance(item, str) else np.iterable(item)

    return list(start) if isinstance(start, list | tuple) and all(map(is_state, start)) else [start]


def _place(model: Description, square: Floats) -> Floats:
    """The place for each point of the unit square, whose top edge is a triangle's last corner."""
    if not is_one_simplex(model):
        return square
    across, up = square[..., 0], square[..., 1]
    return np.stack([(1 - across) * (1 - up), across * (1 - up), up], axis=-1)


def _changes(model: Description, places: Floats) -> Floats:
    after = numeric.step(model, places.reshape(-1, places.shape[-1]))
    return np.asarray(np.reshape(after, places.shape) - places)


def _arrow_places(model: Description) -> Floats:
    if is_one_simplex(model):
        corners, cells = lattice(_ARROWS)
        is_upright = corners[cells[:, 0], 2] > corners[cells[:, 1], 2]
        return np.asarray(corners[cells[is_upright]].mean(axis=1))
    return np.array(list(product((np.arange(_ARROWS) + 0.5) / _ARROWS, repeat=2)))


def _nullclines(model: Description) -> tuple[list[Floats], ...]:
    # Nullclines hug the edges, so the samples crowd there.
    side = (1 - np.cos(np.linspace(0, np.pi, _FINER * cells_a_side(model) + 1))) / 2
    square = np.stack(np.meshgrid(side, side), axis=-1)
    places = _place(model, square)
    changes = _changes(model, places)
    found = []
    for index in range(places.shape[-1]):
        change, curves = changes[..., index], []
        is_still = np.abs(change) < _STILL
        if not is_still.all():
            # An edge that is a nullcline shows no change of sign.
            for edge in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
                if is_still[edge].all() and np.ptp(places[edge], axis=0).any():
                    curves.append(places[edge][[0, -1]])
            inner = side[1:-1], side[1:-1], np.where(is_still, 0, change)[1:-1, 1:-1]
            lines: Any = contour_generator(*inner, line_type=LineType.Separate).lines(0)
            curves += [_without_jumps(model, line, index, np.diff(side).max()) for line in lines]
        found.append(curves)
    return tuple(found)


def _without_jumps(model: Description, line: Floats, index: int, cell: float) -> Floats:
    """The places along a line of the square, with nan where the map jumps across zero."""

    def change(square: Floats) -> Floats:
        return _changes(model, _place(model, square))[:, index]

    # A vertex lies on an edge of a cell, so the sign changes within a cell of it along one axis.
    least = np.abs(change(line))
    for reach in np.eye(2) * cell:
        if (least < _JUMP).all():
            break
        low, high = np.clip(line - reach, 0, 1), np.clip(line + reach, 0, 1)
        is_positive = change(low) > 0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            value = change(middle)
            is_low = ((value > 0) == is_positive)[:, None]
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        least = np.minimum(least, np.abs(value))
    return np.where((least < _JUMP)[:, None], _place(model, line), np.nan)
