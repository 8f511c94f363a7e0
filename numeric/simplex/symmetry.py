"""Symmetries are renamings of the grammars that leave a model as it is. The caller finds them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from numeric.protocols import Floats, Ints


class Structure(Protocol):
    """`marks` give each entry of what a learner hears a number, which a symmetry must keep."""

    def symmetries(self, marks: Sequence[int] | Ints = ()) -> list[Ints]:
        """Permutations of the grammars that generate the symmetries."""

    def cells(self, marks: Sequence[int] | Ints) -> Ints:
        """For each grammar, the first that a symmetry exchanges it with."""


def alike(values: Floats, tolerance: float) -> Ints:
    """Marks that are equal where the values agree to a relative tolerance."""
    order = np.argsort(values)
    rising, marks = values[order], np.zeros(len(values), int)
    marks[order[1:]] = np.cumsum(np.diff(rising) > tolerance * rising[1:])
    _, first, inverse = np.unique(marks, return_index=True, return_inverse=True)
    return first[inverse]
