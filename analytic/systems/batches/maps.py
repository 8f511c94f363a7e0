"""Bounds on a map g, whose fixed points are zeros of g(z) - z or of its numerators.

The coordinates z of a state are its shares, without the last of each simplex.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.models.expression import Expr, Symbol, may_be_function, total
from analytic.models.polynomials import is_zero
from analytic.models.shared_parts import SharedParts
from analytic.models.states import runs
from analytic.systems.bounds import Bounds
from analytic.systems.rings import times
from analytic.systems.system import System


class MapBounds(Bounds):
    """A subclass gives `image` and `jacobian`."""

    simplices: tuple[int, ...]
    #: About how many microseconds the bounds on one box take. It only sets the budget.
    cost: float = 1

    @abstractmethod
    def image(self, boxes: Intervals) -> Intervals:
        """g throughout each box."""

    @abstractmethod
    def jacobian(self, boxes: Intervals) -> Intervals:
        """g' throughout each box, indexed by box, unknown and entry of g."""

    def is_identity(self) -> bool:
        """Whether algebra shows that every state is fixed."""
        return False

    def symmetries(self) -> Sequence[Any]:
        """Permutations of the shares that are proved to commute with g."""
        return ()

    @cached_property
    def places(self) -> list[int]:
        """Where in a state each coordinate is."""
        return [g for simplex in runs(self.simplices) for g in simplex[:-1]]

    @property
    def first(self) -> Intervals:
        return Intervals(np.zeros(len(self.places)), np.ones(len(self.places)))

    def shares(self, boxes: Intervals) -> Intervals:
        """All the shares of the states in each box."""
        own = boxes.reshaped(len(boxes), len(self.simplices), self.simplices[0] - 1)
        whole = Intervals.joined([own, 1.0 - own.sum()[..., None]], -1)
        return whole.reshaped(len(boxes), sum(self.simplices))

    def values(self, boxes: Intervals) -> Intervals:
        return self.image(boxes) - boxes

    def slopes(self, boxes: Intervals) -> Intervals:
        return self.jacobian(boxes) - np.eye(len(self.places))

    def contract(self, boxes: Intervals) -> Intervals:
        """A fixed point in a box is also in the box's image, and its shares sum to 1."""
        for _ in range(3):
            if not len(boxes):
                break
            boxes = boxes.meet(self.image(boxes))
            for run in runs([n - 1 for n in self.simplices]) if max(self.simplices) > 2 else ():
                own = slice(run[0], run[-1] + 1)
                least = Intervals.of(boxes.low[:, own])
                most = least + (1.0 - least.sum())[:, None]
                boxes.high[:, own] = np.fmin(boxes.high[:, own], most.high)
            boxes = boxes[~boxes.is_empty()]
        return boxes


class BallBounds(MapBounds):
    """The bounds of any system, from its own balls, one box at a time."""

    def __init__(self, system: System) -> None:
        self.simplices, self._system = system.simplices, system
        self.cost = system.work(64) * len(self.places) / 25

    def symmetries(self) -> Sequence[Any]:
        return self._system.symmetries()

    def _states(self, boxes: Intervals) -> Iterator[list[arb]]:
        for k in range(len(boxes)):
            z = boxes[k].balls()
            parts = ([z[i] for i in run] for run in runs([n - 1 for n in self.simplices]))
            yield [share for own in parts for share in (*own, 1 - sum(own, arb(0)))]

    def image(self, boxes: Intervals) -> Intervals:
        with precision(64):
            rows = list(map(self._system.step, self._states(boxes)))
        return Intervals.of(rows).reshaped(-1, sum(self.simplices))[:, self.places]

    def jacobian(self, boxes: Intervals) -> Intervals:
        system, size = self._system, sum(self.simplices)
        with precision(64):
            partials = (system.partials(times(x, system.signal)) for x in self._states(boxes))
            rows = [(system.signal * arb_mat(each)).entries() for each in partials]
        whole = Intervals.of(rows).reshaped(-1, size, size)[:, :, self.places]
        # As a coordinate rises, the last share of its simplex falls.
        lasts = [simplex[-1] for simplex in runs(self.simplices) for _ in simplex[:-1]]
        return whole[:, self.places] - whole[:, lasts]


class FormulaBounds(MapBounds):
    """A formula for each variable, on a simplex or else on a box."""

    #: Symmetries that are known beforehand.
    known: Sequence[Any] = ()

    def __init__(self, variables: Sequence[str], formulas: Sequence[Expr], simplex: bool) -> None:
        self.simplices = (len(variables),) if simplex else (2,) * len(variables)
        self._variables, self._formulas, self._is_simplex = variables, formulas, simplex
        own = formulas[: len(self.places)]
        partials = [formula.derivative(name) for name in variables for formula in own]
        self._image, self._partials = SharedParts(own), SharedParts(partials)
        nodes = [node for entry in (*own, *partials) for node in entry.nodes()]
        self.cost = sum(5 if may_be_function(node) else 0.01 for node in nodes)
        self._numbers: dict[Any, Intervals] = {}

    def _number(self, value: Any) -> Intervals:
        if value not in self._numbers:
            self._numbers[value] = Intervals.of(value.ball(64) if hasattr(value, "ball") else value)
        return self._numbers[value]

    def _evaluated(self, entries: SharedParts, boxes: Intervals) -> Intervals:
        shares = self.shares(boxes) if self._is_simplex else boxes
        values = {name: shares[:, k] for k, name in enumerate(self._variables)}
        columns = entries.evaluate(values, self._number)
        return Intervals.stacked([boxes[:, 0], *columns])[:, 1:]

    def image(self, boxes: Intervals) -> Intervals:
        return self._evaluated(self._image, boxes)

    def jacobian(self, boxes: Intervals) -> Intervals:
        shape = len(boxes), len(self._variables), len(self.places)
        rows = self._evaluated(self._partials, boxes).arranged(lambda ends: ends.reshape(shape))
        return rows[:, :-1] - rows[:, -1:] if self._is_simplex else rows

    @cached_property
    def _equations(self) -> list[Expr]:
        """The numerators of g(z) - z, in z alone. They vanish at every fixed point, and intervals
        bound them far more tightly than quotients."""
        *others, last = self._variables
        whole = {last: 1 - total(map(Symbol, others))} if self._is_simplex else {}
        pairs = list(zip(self._formulas, self._variables, strict=True))[: len(self.places)]
        return [(formula - Symbol(name)).ratio()[0].substitute(whole) for formula, name in pairs]

    @cached_property
    def _sides(self) -> SharedParts:
        return SharedParts(self._equations)

    @cached_property
    def _rises(self) -> SharedParts:
        names = self._variables[: len(self.places)]
        return SharedParts(own.derivative(name) for name in names for own in self._equations)

    def values(self, boxes: Intervals) -> Intervals:
        return self._evaluated(self._sides, boxes)

    def slopes(self, boxes: Intervals) -> Intervals:
        shape = len(boxes), len(self.places), len(self.places)
        return self._evaluated(self._rises, boxes).arranged(lambda ends: ends.reshape(shape))

    def is_identity(self) -> bool:
        return all(map(is_zero, self._equations))

    def symmetries(self) -> Sequence[Any]:
        """Renamings of up to seven variables. Floats propose them, and algebra decides."""
        names, size = self._variables, len(self._variables)
        if self.known or size > 7:
            return self.known
        orders = np.array(list(permutations(range(size))))
        state = np.random.default_rng(0).dirichlet(np.ones(size))
        with np.errstate(all="ignore"):
            points = Intervals.of(state[orders][:, : len(self.places)])
            after = self._evaluated(SharedParts(self._formulas), points).middle
        is_likely = np.isclose(after, after[0][orders]).all(-1)
        # One for each first variable that moves, and each place that it moves to, generates all.
        found: dict[tuple[int, int], list[int]] = {}
        for order in orders[is_likely][1:].tolist():
            move = next((k, to) for k, to in enumerate(order) if k != to)
            renaming: dict[str, Expr] = {names[k]: Symbol(names[to]) for k, to in enumerate(order)}
            if move not in found and self._commutes(renaming, order):
                found[move] = order
        return [
            np.array(order if self._is_simplex else [2 * k + s for k in order for s in (0, 1)])
            for order in found.values()
        ]

    def _commutes(self, renaming: dict[str, Expr], order: Sequence[int]) -> bool:
        pairs = zip(self._formulas, order, strict=True)
        return all(is_zero(own.substitute(renaming) - self._formulas[to]) for own, to in pairs)


class RepeatedBounds(MapBounds):
    """The map of several generations, by the chain rule."""

    def __init__(self, once: MapBounds, times: int) -> None:
        self._once, self._times, self.cost = once, times, once.cost * times
        self.simplices = once.simplices

    def sharpen(self, boxes: Intervals, sizes: Floats) -> None:
        for _ in range(self._times):
            self._once.sharpen(boxes, sizes)
            boxes = self._once.image(boxes)

    def image(self, boxes: Intervals) -> Intervals:
        for _ in range(self._times):
            boxes = self._once.image(boxes)
        return boxes

    def contract(self, boxes: Intervals) -> Intervals:
        """The orbit of a state stays in the domain."""
        after = boxes
        for _ in range(self._times):
            after = self._once.image(after).meet(self.first)
        return super().contract(boxes.meet(after)[~boxes.meet(after).is_empty()])

    def jacobian(self, boxes: Intervals) -> Intervals:
        product = self._once.jacobian(boxes)
        for _ in range(self._times - 1):
            boxes = self._once.image(boxes)
            product = product @ self._once.jacobian(boxes)
        return product
