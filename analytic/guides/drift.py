"""Proposals for `proofs.orbits.drift`: the path of a slow orbit, and the norms along it.

Both come from collocation, whose legs grow longer as the orbit slows down.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from analytic.algebra import balls
from analytic.errors import LimitError
from analytic.models.states import State
from analytic.progress import report
from analytic.proofs.fixed_points.isolation import Located
from analytic.proofs.orbits.drift import Leg, bend, chebyshev, coefficients, defect, nodes, tends_to
from analytic.proofs.orbits.tracks import euclidean, visits
from analytic.systems.charts import Chart, chart_of
from analytic.systems.rings import Matrix
from analytic.systems.simplex.maps import SimplexMap, cells_from
from analytic.systems.system import Point, enclosure
from numeric.protocols import Floats
from numeric.simplex.dynamics import FloatMap

#: The work for the norms grows as the sixth power of the dimension.
MAX_DIMENSION = 15
#: Floats cannot see a slower drift than one that takes so many generations.
_SLOWEST = 1e13
_SHORTEST, _MAX_TRIES = 32, 200
#: How many generations are followed one by one, for the quick changes to die out.
_HEADS = (256, 2048)
_MAX_HEAD_WORK = 1e9
_BITS = 256


class _InFloats:
    """The map of a chart, at many points at once."""

    def __init__(self, chart: Chart, rule: FloatMap) -> None:
        self.chart, self._rule = chart, rule
        self._axes, self._origin = _floats(chart.axes), np.array(chart.origin, float)
        self._onward = _floats(chart.system.signal)[:, chart.pivots]

    def _heard(self, z: Floats) -> Floats:
        return np.asarray(np.maximum(z @ self._axes + self._origin, 0))

    def image(self, z: Floats) -> Floats:
        return self._rule.image(self._heard(z)) @ self._onward

    def slopes(self, z: Floats) -> Floats:
        return self._axes @ self._rule.partials(self._heard(z)) @ self._onward


def drifted(system: SimplexMap, rule: FloatMap, start: State, point: Located) -> list[Point]:
    """The fixed point, if the orbit is proved to tend to it. `rule` is the map in floats."""
    chart = chart_of(system, cells_from(system, start), 1)
    if chart.holds(point.cells) and 0 < chart.dimension <= MAX_DIMENSION:
        with (
            balls.precision(_BITS),
            warnings.catch_warnings(action="ignore"),
            suppress(np.linalg.LinAlgError, LimitError),
        ):
            end = chart.of_shares(enclosure(point.state, _BITS))
            for first, legs in proposals(chart, rule, start, end):
                if tends_to(chart, first, legs, end):
                    return [point.state]
    return []


def proposals(
    chart: Chart, rule: FloatMap, start: State, end: Sequence[arb]
) -> Iterator[tuple[list[arb], list[Leg]]]:
    """A later state of the orbit, in certified balls, with legs that may lead from it to `end`."""
    system, floats, slopes = chart.system, _InFloats(chart, rule), _floats(chart.jacobian(end))
    if not np.abs(np.linalg.eigvals(slopes)).max() < 1 - 1 / _SLOWEST:
        return
    last = _last_form(slopes)
    most = float(np.linalg.norm(last))
    near = 1 / (32 * float(bend(chart)) * most)
    for head in _HEADS:
        if head * system.work(head * system.spread.bit_length()) > _MAX_HEAD_WORK:
            return
        first = chart.of_shares(enclosure(visits(system, start, head)[-1], _BITS))
        tolerance = near / (1e3 * most)
        for is_last in (False, True):
            if not (paths := _paths(floats, first, end, near, tolerance)):
                break
            yield first, (legs := list(_with_forms(floats, paths, last))[::-1])
            # The orbit may have passed through a slower place than its limit.
            worst = max(np.linalg.norm(_floats(leg.forms), axis=1).max() for leg in legs)
            if is_last or not worst < _SLOWEST:
                return
            tolerance *= 1e-3 * min(1, most / worst) ** 2


class _Path(NamedTuple):
    steps: int
    values: arb_mat


def _paths(
    floats: _InFloats, first: Sequence[arb], end: Sequence[arb], near: float, tolerance: float
) -> list[_Path]:
    """Legs from `first` until the orbit is `near` the end, or none if that fails."""
    degree, steps, paths = 4 - int(math.log10(tolerance)), 256, []
    for _ in range(_MAX_TRIES):
        report("following the drift")
        values, miss = _collocated(floats, first, steps, degree, tolerance)
        if miss < tolerance:
            paths.append(_Path(steps, values))
            first = values.tolist()[-1]
            if euclidean([a - b for a, b in zip(first, end, strict=True)]) < near:
                return paths
        factor = (tolerance / (30 * miss + 1e-300)) ** (1.5 / degree)
        steps = int(steps * min(4, max(0.3, factor * (1.5 if miss < tolerance else 0.9))))
        if not _SHORTEST <= steps < 100 * _SLOWEST:
            break
    return []


def _collocated(
    floats: _InFloats, first: Sequence[arb], steps: int, degree: int, tolerance: float
) -> tuple[arb_mat, float]:
    """The path that obeys the map at all nodes but the first, and by how much it misses there."""
    from scipy.linalg import lu_factor, lu_solve

    size, change = len(first), _change(degree, steps)
    moves, start = _floats(change), np.array(first, float)
    unit, offsets = np.eye(size), np.zeros((degree + 1, size))
    values = arb_mat([list(first)] * (degree + 1)).mid()

    def calmed(miss: Floats, slopes: Floats) -> Floats:
        """A correction of the quick directions alone. Newton's method needs those right first."""
        system = (1 + steps**-0.5) * unit - slopes.transpose(0, 2, 1)
        return np.vstack([0 * start, np.linalg.solve(system[1:], miss[1:, :, None])[..., 0]])

    def rough() -> Floats:
        return np.asarray(floats.image(start + offsets) - start - offsets - moves @ offsets)

    def fine() -> Floats:
        images = arb_mat(list(map(floats.chart.image, values.tolist())))
        return _floats(images - values - change * values)

    def newton(miss: Floats) -> Floats:
        found = lu_solve(factors, miss[1:].ravel(), check_finite=False)
        return np.vstack([0 * start, found.reshape(degree, size)])

    before = math.inf
    for _ in range(12):
        slopes = floats.slopes(start + offsets)
        system = np.kron(moves[1:, 1:], unit).reshape(degree, size, degree, size)
        system[range(degree), :, range(degree)] += unit - slopes[1:].transpose(0, 2, 1)
        factors = lu_factor(system.reshape(degree * size, -1), check_finite=False)
        length = np.abs(move := newton(rough())).max()
        if not length < min(0.3, 2 * before):
            return values, math.inf
        if length < 1e-8 + 1e-14 * steps:
            break
        offsets, before = offsets + move, length
        for _ in range(3):
            offsets += calmed(rough(), floats.slopes(start + offsets))
    values = (values + arb_mat(offsets.tolist())).mid()
    for _ in range(12):
        if np.abs((miss := fine())[1:]).max() < max(tolerance, np.abs(miss[0]).max()) / 100:
            break
        values = (values + arb_mat(newton(miss).tolist())).mid()
        if steps > 1e7:
            values = (values + arb_mat(calmed(fine(), slopes).tolist())).mid()
    return values, float(np.nan_to_num(np.linalg.norm(miss, axis=1).max(), nan=math.inf))


def _with_forms(floats: _InFloats, paths: Sequence[_Path], last: Floats) -> Iterator[Leg]:
    """The legs from the last to the first, with W(t) = I + J·W(t + 1)·Jᵀ."""
    from scipy.linalg import lu_factor, lu_solve

    size, degree = len(last), paths[0].values.nrows() // 2 + 3
    upper, at = np.triu_indices(size), chebyshev(nodes(degree), paths[0].values.nrows() - 1)
    known, unit = list(map(arb, last.ravel().tolist())), np.eye(size)

    def correction(misses: Floats) -> arb_mat:
        found = lu_solve(factors, misses[:, *upper].ravel(), check_finite=False)
        forms = np.zeros((degree + 1, size, size))
        forms[:-1, *upper] = forms[:-1, *upper[::-1]] = found.reshape(degree, -1)
        return arb_mat(forms.reshape(degree + 1, -1).tolist())

    for steps, values in reversed(paths):
        states, change = at * coefficients(values), _change(degree, steps)
        squares = _squares(slopes := floats.slopes(_floats(states)[:-1]))
        system = -np.einsum("jk,jab->jakb", _floats(change)[:-1, :-1], squares)
        system[range(degree), :, range(degree)] += np.eye(len(upper[0])) - squares
        factors = lu_factor(system.reshape(degree * len(upper[0]), -1), check_finite=False)
        forms, form = arb_mat([known] * (degree + 1)), np.array(known, float).reshape(size, size)
        forms += correction(unit + slopes @ form @ slopes.transpose(0, 2, 1) - form)
        # The rounding of floats adds up over the generations of a leg.
        if steps * np.abs(form).max() > 1e14:
            exact = list(map(floats.chart.jacobian, states.tolist()[:-1]))
            for _ in range(3):
                rows = zip(forms.tolist(), exact, (forms + change * forms).tolist(), strict=False)
                forms += correction(-np.array([_floats(defect(*each)) for each in rows]))
        known = forms.mid().tolist()[0]
        yield Leg(steps, values, forms)


def _last_form(slopes: Floats) -> Floats:
    """The W with W = I + J·W·Jᵀ."""
    upper, form = np.triu_indices(len(slopes)), np.zeros_like(slopes)
    (square,) = _squares(slopes[None])
    form[upper] = np.linalg.solve(np.eye(len(square)) - square, np.eye(len(slopes))[upper])
    return form + np.triu(form, 1).T


def _squares(slopes: Floats) -> Floats:
    """For each J, the matrix of W ↦ J·W·Jᵀ on the upper triangle of a symmetric W."""
    i, j = np.triu_indices(slopes.shape[1])
    first, second = slopes[:, i], slopes[:, j]
    return np.asarray(first[..., i] * second[..., j] + first[..., j] * second[..., i] * (i != j))


def _change(degree: int, steps: int) -> arb_mat:
    """From the values at the nodes to how much they change in one generation."""
    unit = arb_mat(degree + 1, degree + 1, 1)
    later = chebyshev([s + arb(2) / steps for s in nodes(degree)], degree)
    return (later * coefficients(unit) - unit).mid()


def _floats(matrix: Matrix) -> Floats:
    return np.array(matrix.tolist(), float)
