"""Bounds on an online learner of many grammars, on boxes of states and parameters.

Its map is the first guess times a power of the matrix for one teacher, which is linear in the
shares. That is raised by squaring, as `automata.py` does for two grammars.
"""

from collections.abc import Callable
from itertools import chain
from operator import mul

import numpy as np

from analytic.algebra.float_intervals import Intervals, Mask
from analytic.forms.form import AutomatonForm
from analytic.models.expression import total
from analytic.systems.families.automata import MAX_STATES, matrix_power, matrix_product
from analytic.systems.families.box_values import Expressions, InBox, all_shares
from analytic.systems.families.enclosures import UNIT
from analytic.systems.families.summed import mixture


class BoxOnline:
    """A `Step`."""

    def __init__(self, form: AutomatonForm) -> None:
        K, grammars = form.model.finite_K(), len(form.emissions)
        self._teachers, self._shape = form.teachers or K, (grammars, *[len(form.speaks)] * 2)
        self._block, entries = K // self._teachers, list(zip(*(chain(*m) for m in form.moves)))  # noqa: B905
        self._voices = Expressions(
            total(map(mul, line, own)) for line in form.emissions for own in entries
        )
        self._guess, self._speaks = Expressions(form.first_guess), np.array(form.speaks)
        #: The map, and then its derivative in each share but the last.
        self._orders = list(map(tuple, np.eye(grammars, grammars - 1, -1, int).tolist()))

    @classmethod
    def of(cls, form: AutomatonForm) -> "BoxOnline | None":
        """The bounds, if the learner has a whole K and is not too large."""
        return cls(form) if isinstance(form.K, int) and len(form.speaks) <= MAX_STATES else None

    def __call__(self, states: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        (value, *slopes), orders, (count, *shape) = self._orders, self._orders, self._shape
        each = {value: self._voices(values).meet(UNIT).reshaped(-1, *shape)}
        block = matrix_power(each, self._block, orders)[value].reshaped(-1, count, *shape)
        shares = all_shares(states).meet(UNIT)
        voices = [block[:, g].arranged(np.transpose) for g in range(count)]
        mixed = mixture([shares[:, g] for g in range(count)], voices).arranged(np.transpose)
        mixed = mixed.meet((block * shares[..., None, None]).sum(1)).meet(UNIT)
        matrix = {value: mixed} | {own: block[:, g] - block[:, -1] for g, own in enumerate(slopes)}
        power = matrix_power(matrix, self._teachers, orders)
        last = matrix_product({value: self._guess(values).meet(UNIT)[:, None]}, power, orders)
        ends = Intervals.stacked([last[own][:, 0] for own in orders], 1)
        found = Intervals.stacked([ends[..., self._speaks == g].sum() for g in range(count - 1)])
        return found[:, 0], found[:, 1:]


def keeps_guesses(form: AutomatonForm) -> Callable[[InBox], Mask]:
    """From boxes of parameters, to whether each grammar is shown to keep some share whatever is
    heard. It does if a learner may start in a state of it, and may stay there under any teacher."""
    states, speaks = range(len(form.speaks)), np.array(form.speaks)
    stays = [[move[s][s] for move in form.moves] for s in states]
    rows = [form.first_guess, *([total(map(mul, e, own)) for own in stays] for e in form.emissions)]
    chances, members = Expressions(chain(*rows)), speaks[:, None] == np.arange(len(form.emissions))

    def is_kept(values: InBox) -> Mask:
        is_safe = (chances(values).low > 0).reshape(len(values.t), len(rows), -1).all(1)
        return np.asarray((is_safe @ members).all(-1))

    return is_kept
