"""A model at a flat list of parameter points, with its expressions as arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import Expr, Number, Power, Sum, Symbol
from analytic.models.polynomials import rationalised
from numeric.programs import Inputs, Program
from numeric.protocols import Floats, Mask

Kind = TypeVar("Kind", bound=Description)


class ModelGrid(Generic[Kind]):
    """`arrays` give values to the model's free parameters. They are flat and of one length."""

    def __init__(self, model: Kind, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.model = model
        self.size = max(map(len, arrays.values()), default=1)
        self.inputs = Inputs(arrays, self.size)
        self._known: dict[Expr, Floats] = {}

    def program(self, entry: Expr) -> Program:
        return _program(self.model.resolve(entry))

    def floats(self, entry: Expr) -> Floats:
        """`entry` at each point, to a few roundings and with its exact sign. nan if undefined."""
        if entry not in self._known:
            self._known[entry] = self.inputs.run(self.program(entry))
        return self._known[entry]

    def signs(self, entry: Expr) -> Floats:
        return np.sign(self.floats(entry))

    def table(self, entries: Sequence[Any]) -> Floats:
        """Nested lists of expressions as one array, with the points along a first axis."""
        columns = [self.floats(e) if isinstance(e, Expr) else self.table(e) for e in entries]
        return np.stack(columns, axis=1)

    def pair(self, chance: Expr) -> Floats:
        """A chance and its complement, in two columns."""
        return self.table([chance, 1 - chance])

    def decide(self, rule: Callable[..., Any], entries: Sequence[Expr], where: Mask) -> Floats:
        """`rule` of the entries as fractions, once for each distinct case among `where`."""
        if not where.any():
            return np.zeros(0)
        return self.inputs.decide(rule, [self.program(entry) for entry in entries], where)

    def at(self, point: int) -> Kind:
        """The model at one point. It raises if there is none."""
        values = self.inputs.exact(point)
        return self.model.subs(**values) if values else self.model

    def refused(self, suspects: Mask) -> Mask:
        """Those of the suspect points at which the model's own exact check fails."""
        invalid = np.zeros(self.size, bool)
        for point in np.flatnonzero(suspects) if self.inputs.arrays else ():
            try:
                self.at(int(point))
            except InputError:
                invalid[point] = True
        return invalid


def _program(entry: Expr) -> Program:
    entry = rationalised(entry)
    if isinstance(entry, Number):
        return entry.value
    if isinstance(entry, Symbol):
        return entry.name
    mark = "+" if isinstance(entry, Sum) else "^" if isinstance(entry, Power) else "*"
    return (mark, *map(_program, entry.parts))
