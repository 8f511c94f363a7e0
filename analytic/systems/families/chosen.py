"""The map of a learner of many grammars, as a part of a formula that is never multiplied out.

It is F(q) = Σ_n K!/n!·q^n·b[n], where q has the chances of the draws of the learner's lesson, and
b[n] is that lesson's table. The chances lie in a flat, whose coordinates are z.

On a range of t, the table is a Taylor polynomial whose last coefficient is enclosed over the whole
range. By Lagrange's remainder, that holds for its derivatives in t as well. Where a coefficient has
no bound, as at an end at which a likelihood vanishes, there are still the table's own ranges.
"""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from analytic.algebra.balls import precision
from analytic.algebra.convert import FieldsOnly, to_fraction
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.multinomial_means import Expansions, Means, Order, Outcomes, powers_of
from analytic.forms.reading import written_form
from analytic.models.count_vectors import count_vectors
from analytic.models.expression import ONE, ZERO, Expr, Symbol, mapped, total
from analytic.models.model import Model
from analytic.models.polynomials import tidied
from analytic.systems.families.lessons import Around, Lesson, Varying, lesson_of, times
from analytic.systems.families.terms import BallKey, Opaque, hidden, shortened
from analytic.systems.simplex.building import structure_of
from analytic.systems.simplex.symmetry import renamings

#: The order of the last Taylor coefficient in t.
_LAST = 5
#: A box with no longer side is taken for a point.
_THIN = 1e-13
#: The most symmetries that are used, and the most floats that are kept in tables.
_MAX_SYMMETRIES, _MAX_KEPT = 1500, 20_000_000


def renamings_of(model: Model, most: int) -> list[tuple[list[int], list[int]]]:
    """Symmetries, each as the new name of each grammar and the old name of each type of draw.
    Unless more than `most` are given, they are a whole group."""
    structure, counts = structure_of(model), written_form(model).fresh_counts
    size, first = structure.grammars, structure.signal
    types = len(counts.emissions[0]) if counts else size
    moves = replace(structure, grammars=structure.sorts[-1]).symmetries()
    found = renamings(moves, range(structure.sorts[-1]), most).values()
    return [(p[:size], np.argsort(p[first : first + types]).tolist()) for p in found]


@dataclass(frozen=True, eq=False)
class Chooser(FieldsOnly):
    """A learner with the parameter `name`, whose draws have the chances origin + z·axes."""

    model: Model
    name: str
    origin: Sequence[fmpq]
    axes: Sequence[Sequence[fmpq]]
    #: The coordinates of the draws where all speak one grammar, for each grammar.
    corners: Sequence[Sequence[Expr]]

    @cached_property
    def lesson(self) -> Lesson:
        return lesson_of(self.model, self.name)

    @cached_property
    def means(self) -> Means:
        t = {self.name: float(sum(self.model.box.get(self.name, (0, 1))) / 2)}
        inner = np.mean(mapped(lambda entry: entry.evaluate(t, float), self.corners), 0)
        return Means(self.lesson.draws, self.origin, self.axes, inner)

    @cached_property
    def _symmetries(self) -> list[tuple[list[int], list[int]]]:
        return renamings_of(self.model, _MAX_SYMMETRIES)

    def written(self, order: Order, z: Sequence[Expr], value: Expr) -> list[Expr]:
        """A derivative in z and t of each grammar's chance, in symbols that show its identities.

        A derivative in z is a sum of partial derivatives in q."""
        known = vars(self).setdefault("_written", {})
        if (key := (order, tuple(z), value)) not in known:
            partials: dict[Order, fmpq] = {(0,) * len(self.origin): fmpq(1)}
            for axis in (a for a, n in zip(self.axes, order, strict=False) for _ in range(n)):
                earlier, partials = partials, {}
                for own, weight in earlier.items():
                    for u in (u for u, entry in enumerate(axis) if entry):
                        raised = (*own[:u], own[u] + 1, *own[u + 1 :])
                        partials[raised] = partials.get(raised, fmpq()) + weight * axis[u]
            q = [
                str(tidied(total(to_fraction(c) * x for c, x in zip(own, [*z, ONE], strict=True))))
                for own in zip(*self.axes, self.origin, strict=True)
            ]
            rows = [
                [to_fraction(weight) * part for part in self._partial(own, q, order[-1], value)]
                for own, weight in partials.items()
            ]
            known[key] = list(map(total, zip(*rows, strict=True)))
        return known[key]  # type: ignore[no-any-return]

    def _partial(self, order: Order, q: Sequence[str], in_t: int, value: Expr) -> list[Expr]:
        """A derivative in q and t. The grammars that a symmetry exchanges share their symbols, one
        that cannot be learnt here has 0, and all sum to that derivative of (Σq)^K."""
        draws, is_absent = self.lesson.draws, np.array(q) == "0"
        counts, classes, _ = draws.level(draws.K)
        is_met = (counts >= order).all(-1) & (counts == order)[:, is_absent].all(-1)
        live = np.flatnonzero(self.lesson.live[classes[is_met]].any(0)).tolist()
        places = [(new, [(q[u], order[u]) for u in old]) for new, old in self._symmetries]
        least = min(own for _, own in places)
        names = {g: min(new[g] for new, own in places if own == least) for g in live}
        symbols = {n: Symbol(f"F{id(self)}{n, least, in_t, value}") for n in names.values()}
        summed = total(k * symbols[n] for n, k in Counter(names.values()).items())
        rest = (math.perm(draws.K, sum(order)) * (not in_t) - summed) / max(len(live), 1)
        grammars = range(len(self.model.grammars))
        return [symbols[names[g]] + rest if g in names else ZERO for g in grammars]

    @cached_property
    def in_balls(self) -> Callable[[Order, Sequence[arb], arb], Any]:
        """From an order in z and t, and a point, to that derivative of each grammar's chance."""

        @lru_cache(maxsize=8)
        def chances(value: BallKey, length: int, bits: int) -> Any:
            return self.lesson.chances(Around(self.name, value.ball, arb(1), length, False))

        @lru_cache(maxsize=8)
        def means(point: tuple[BallKey, ...], bits: int) -> Any:
            return self.means.at([own.ball for own in point])

        @lru_cache(maxsize=256)
        def derivative(order: Order, point: tuple[BallKey, ...], value: BallKey, bits: int) -> Any:
            *in_z, in_t = order
            series = chances(value, max(in_t + 1, 1 + (not value.ball.is_exact())), bits)
            if in_t >= len(series):
                return series[0][0] * 0
            return means(point, bits)(tuple(in_z), series[in_t]) * math.factorial(in_t)

        return lambda order, z, t: derivative(order, tuple(map(BallKey, z)), BallKey(t), ctx.prec)


class _Tabulated(NamedTuple):
    """The table on a range of t. For each mean it has the Taylor coefficients, then the ranges."""

    table: Outcomes
    #: The greatest doubt in a last coefficient.
    error: float


@dataclass(frozen=True, eq=False)
class Choices(FieldsOnly):
    """Some *means* over the grammar that is learnt. Each has a column of `weights`, in t."""

    learner: Chooser
    weights: Sequence[Sequence[Expr]]

    def of(self, z: Sequence[Expr]) -> list[Expr]:
        parts, order = (*z, Symbol(self.learner.name)), (0,) * (len(z) + 1)
        return [Chosen(self, k, order, parts) for k in range(len(self.weights[0]))]

    def leibniz(self, column: int, order: Order) -> list[tuple[Order, list[Expr]]]:
        """The derivatives of the grammars' chances that make up one of a mean, with weights."""
        found, weights = [], [line[column] for line in self.weights]
        for j in range(order[-1] + 1):
            found.append(
                ((*order[:-1], order[-1] - j), [math.comb(order[-1], j) * w for w in weights])
            )
            weights = [weight.derivative(self.learner.name) for weight in weights]
        return found

    @cached_property
    def _cell(self) -> Callable[[float, float], _Tabulated]:
        learner, weights = self.learner, Varying(self.weights)

        def series(value: arb, step: arb, length: int) -> list[Intervals]:
            around = Around(learner.name, value, step, length, True)
            own = times(learner.lesson.chances(around), around.series(weights), length)
            return own + [Intervals.of(np.zeros_like(own[0].low))] * (length - len(own))

        size = 3 * (_LAST + 2) * len(learner.lesson.live) * len(self.weights[0])

        @lru_cache(maxsize=_MAX_KEPT // size + 16)
        def cell(middle: float, radius: float) -> _Tabulated:
            with precision(80):
                whole = series(arb(middle, radius), arb(radius), _LAST + 1)
                columns = [*series(arb(middle), arb(radius), _LAST), whole[-1], whole[0]]
            table = Outcomes(Intervals.stacked(columns).reshaped(len(whole[0]), -1))
            return _Tabulated(table, whole[-1].width.max())

        return cell

    def _cells(self, t: Intervals, tolerance: Floats) -> Floats:
        """For each range, the middle and radius of a cell that holds it. Cells are shared, and so
        are narrowed only until their doubt is within the tolerance."""
        least = np.maximum(t.width / 2, t.magnitude * 2.0**-40 + 2.0**-400)
        low, high = self.learner.model.box.get(self.learner.name, (0, 1))
        step = np.exp2(np.ceil(np.log2(np.maximum(least, float(high - low) / 8))))
        cells, rows = np.empty((len(t), 2)), np.arange(len(t))
        while len(rows):
            first, last = np.floor(t.low / step), np.floor(t.high / step) + 1
            cells[rows] = (np.stack([last + first, last - first], 1) * step[:, None] / 2)[rows]
            rows = rows[step[rows] > 2 * least[rows]]
            own, places = np.unique(cells[rows], axis=0, return_inverse=True)
            errors = np.array([self._cell(*pair).error for pair in own.tolist()])
            rows, step = rows[~(errors[places.ravel()] <= tolerance[rows])], step / 2
        return cells

    @cached_property
    def _recent(self) -> deque[tuple[Intervals, _Forms, Callable[[Order], Intervals]]]:
        return deque(maxlen=6)

    def in_floats(self, boxes: Intervals) -> Callable[[Order], Intervals]:
        """From an order to that derivative of each mean, throughout some boxes of z and t."""
        forms = None
        for earlier, own, found in (k for k in reversed(self._recent) if len(k[0]) == len(boxes)):
            if all(
                a.tobytes() == b.tobytes() for a, b in zip(earlier.ends, boxes.ends, strict=True)
            ):
                return found
            # The middles of some boxes are asked for just after the boxes.
            is_inside = ((earlier.low <= boxes.low) & (boxes.high <= earlier.high)).all()
            is_inside &= np.isfinite(earlier.width).all()
            forms = forms or (own if is_inside and boxes.width.max() < _THIN else None)
        forms = forms or self._forms(boxes)
        self._recent.append((boxes, forms, forms.on(boxes)))
        return self._recent[-1][2]

    def _forms(self, boxes: Intervals) -> _Forms:
        is_known = np.isfinite(boxes.width).all(-1, keepdims=True)
        safe = boxes.arranged(lambda ends: np.where(is_known, ends, 0.25))
        z, t, means = safe[:, :-1], safe[:, -1], self.learner.means
        cells = self._cells(t, np.maximum(z.width.max(-1) ** 2 / 8, 1e-12))
        distinct, chosen = np.unique(cells, axis=0, return_inverse=True)
        tables = [self._cell(*pair).table for pair in distinct.tolist()]
        expansions = Expansions(means, means.centres(z), tables, chosen.ravel())
        return _Forms(expansions, cells, t.middle)


class _Forms:
    """Expansions in z, each on a cell of t that is given by its middle and its radius. Those of
    the Taylor coefficients are rewritten about one value of t in the cell."""

    def __init__(self, expansions: Expansions, cells: Floats, t: Floats) -> None:
        self._expansions, (self._middle, self._radius) = expansions, cells.T
        self._centre, j = (t - self._middle) / self._radius, np.arange(_LAST + 1)
        binomials = np.array([[float(math.comb(a, b)) for b in j] for a in j])
        shift = powers_of(Intervals.of(self._centre), _LAST)[:, np.maximum(j[:, None] - j, 0)]
        terms = expansions.terms.reshaped(len(t), -1, _LAST + 2)
        terms = Intervals.joined([terms[..., :-1] @ (shift * binomials), terms[..., -1:]], 2)
        self._terms = terms.reshaped(*expansions.terms.low.shape)

    def on(self, boxes: Intervals) -> Callable[[Order], Intervals]:
        is_known = np.isfinite(boxes.width[:, None]).all(-1, keepdims=True)
        tau, in_z = (boxes[:, -1] - self._middle) / self._radius, self._expansions.on(boxes[:, :-1])
        near, far = (
            powers_of(own, _LAST) for own in (tau - self._centre, Intervals.of(tau.magnitude))
        )
        usual, size = 1 if boxes.width.max() < _THIN else 2, boxes.low.shape[1] - 1

        @cache
        def coefficients(highest: int) -> tuple[list[Order], Intervals, Intervals]:
            """The orders in z up to the highest, with each column's derivative and its rest."""
            orders = [own for n in range(highest + 1) for own in count_vectors(n, size)]
            factors, rest = in_z(orders)
            shape = len(boxes), len(orders), -1, _LAST + 2
            return (
                orders,
                (factors @ self._terms).reshaped(*shape),
                Intervals(-rest, rest).reshaped(*shape),
            )

        @cache
        def derivatives(highest: int, b: int) -> dict[Order, Intervals]:
            orders, own, rest = coefficients(highest)
            falls = np.array([float(math.perm(n, b)) for n in range(b, _LAST + 1)])
            steps, reach = ((p[:, : len(falls)] * falls)[:, None, None] for p in (near, far))
            found = (own[..., b:-1] * steps + rest[..., b:-1] * reach).sum()
            if b:
                found = found / (Intervals.of(self._radius) ** b)[:, None, None]
            else:
                found = found.meet(own[..., -1] + rest[..., -1])
            found = found.arranged(lambda ends: np.where(is_known & (b <= _LAST), ends, np.nan))
            return {order: found[:, k] for k, order in enumerate(orders)}

        return lambda order: derivatives(max(sum(order[:-1]), usual), order[-1])[order[:-1]]


@dataclass(frozen=True, repr=False)
class Chosen(Opaque):
    """A derivative of one of the means, at some coordinates z and a value of t."""

    choices: Choices
    column: int
    order: Order
    point: tuple[Expr, ...]

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.point

    @property
    def cost(self) -> float:
        return self.choices.learner.means.size / 60

    def partial(self, place: int) -> Expr:
        return replace(self, order=tuple(n + (k == place) for k, n in enumerate(self.order)))

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return replace(self, point=tuple(shortened(own.substitute(values)) for own in self.point))

    def hidden(self) -> Expr:
        learner, (*z, t) = self.choices.learner, map(hidden, self.point)
        return total(
            weight.substitute({learner.name: t}) * own
            for order, weights in self.choices.leibniz(self.column, self.order)
            for weight, own in zip(weights, learner.written(order, z, t), strict=True)
            if weight != ZERO
        )

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        *z, t = point = [part.evaluate(values, number) for part in self.point]
        if not isinstance(t, arb):
            boxes = Intervals.stacked(point).reshaped(-1, len(point))
            return self.choices.in_floats(boxes)(self.order)[:, self.column]
        learner = self.choices.learner
        return sum(
            (
                weight.evaluate({learner.name: t}, number) * learner.in_balls(order, z, t)[g]
                for order, weights in self.choices.leibniz(self.column, self.order)
                for g, weight in enumerate(weights)
                if weight != ZERO
            ),
            arb(0),
        )
