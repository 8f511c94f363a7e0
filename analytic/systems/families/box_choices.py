"""Bounds on a learner of many grammars that counts what it hears from fresh teachers, on boxes.

Its chance of each grammar is the mean of a table over multinomial counts. On a box of parameters
each entry of the table has a range, and `multinomial_means.py` bounds the mean of any table within
those ranges. So the bounds hold even where a choice jumps with a parameter.

The chances of the utterance types lie in a flat, whose coordinates are z. If shares x are heard as
z = H(x), and z teaches the shares G(z), then z ↦ H(G(z)) has the fixed points of the model, through
x = G(z), with the same eigenvalues apart from 0. Those are off the border wherever there is noise.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.multinomial_means import Draws, Expansions, Means, Outcomes
from analytic.errors import LangdynError
from analytic.forms.form import CountForm
from analytic.models.expression import expression
from analytic.systems.families.box_values import Expressions, InBox, all_shares
from analytic.systems.families.chosen import renamings_of
from analytic.systems.families.enclosures import UNIT
from analytic.systems.families.lessons import Believed, is_affordable
from analytic.systems.families.several import span_of

#: The most coordinates and symmetries, and about how many floats are kept in tables.
_MAX_COORDINATES, _MAX_SYMMETRIES, _MAX_KEPT = 4, 120, 40_000_000
#: The most count vectors of all totals. It allows K = 100 on four utterance types.
_MAX_WORK = 5_000_000


class BoxChoices:
    """`corners` has the coordinates of what each grammar emits."""

    def __init__(self, form: CountForm) -> None:
        self.flat, self._form = span_of(form.emissions), form
        self.corners = [[line[u] for u in self.flat.pivots] for line in form.emissions]
        self._known: Means | None = None
        self._corners = Expressions(chain(*self.corners))
        #: The chances of the utterance types are (z, 1) times this.
        self.chances = Intervals.of([*self.flat.axes, self.flat.origin])

    @classmethod
    def of(cls, form: CountForm) -> "BoxChoices | None":
        """The bounds, unless the learner is too large."""
        try:
            if not is_affordable(form.model, _MAX_WORK):
                return None
            own = cls(form)
            return own if 0 < len(own.flat.axes) <= _MAX_COORDINATES and own._lesson else None
        except LangdynError:  # It has no whole K, or its rule cannot be tabled with symbols.
            return None

    @cached_property
    def _lesson(self) -> tuple[Draws, Callable[[InBox], Intervals]]:
        """The classes of counts, and from one box to the ranges of the table."""
        form, K = self._form, self._form.model.finite_K()
        if beliefs := form.beliefs:
            lesson = Believed(beliefs, K, sorted(form.model.free) or ["#"])
            power = None if beliefs.exponent is None else expression(beliefs.exponent)
            return lesson.draws, lambda box: lesson.ranges(
                box.log_size, None if power is None else box.of(power)
            )
        draws, table = Draws(K, np.eye(len(form.emissions[0]), dtype=int)), form.choices()
        counts, _, examples = draws.level(K)
        entries = Expressions(chain(*(table[tuple(n)] for n in counts[examples].tolist())))
        return draws, lambda box: entries(box).meet(UNIT).reshaped(len(examples), -1)

    @cached_property
    def _table(self) -> Callable[[tuple[str, ...], bytes], Outcomes]:
        draws, ranges = self._lesson
        size = 3 * len(draws.level(draws.K).examples) * len(self.corners)

        @lru_cache(maxsize=_MAX_KEPT // size + 4)
        def table(names: tuple[str, ...], ends: bytes) -> Outcomes:
            return Outcomes(ranges(InBox(names, Intervals(*np.frombuffer(ends).reshape(2, 1, -1)))))

        return table

    @property
    def symmetries(self) -> list[list[int]]:
        """Renamings of the utterance types that keep the model. They are a whole group."""
        found = renamings_of(self._form.model, _MAX_SYMMETRIES)
        return [own for _, own in found] if len(found) <= _MAX_SYMMETRIES else []

    def _means(self, values: InBox) -> Means:
        if self._known is None:
            inner = self.spoken(values).middle.mean((0, 1))
            self._known = Means(self._lesson[0], self.flat.origin, self.flat.axes, inner)
        return self._known

    def spoken(self, values: InBox) -> Intervals:
        """The `corners`, by box, grammar and coordinate."""
        return self._corners(values).meet(UNIT).reshaped(len(values.t), len(self.corners), -1)

    def _centres(self, z: Intervals, values: InBox) -> Floats:
        """Points of a grid, so that boxes share their expansions. Its step is a part of a standard
        deviation, and falls with the boxes of parameters."""
        means = self._means(values)
        least = (z.middle @ means.rough_axes + means.origin.middle)[:, means.moving].min(-1)
        deviation = np.sqrt(np.maximum(least, 1e-4) / means.draws.K)
        finest = deviation * np.minimum(values.positions.width.max(-1) ** 0.2, 1) / 4
        longest = np.maximum(z.width.max(-1) / 4, finest) + 2.0**-30
        step = np.exp2(np.floor(np.log2(longest)))[:, None]
        first = np.floor(z.middle / step) * step
        return means.centres(Intervals(first, first + step))

    def learned(self, z: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        """G, and its derivatives by box, coordinate and grammar."""
        names, size = list(self._form.model.free), len(self.flat.axes)
        own = Intervals.stacked([values.ranges[n] for n in names] or [values.t * 0.0])
        distinct, chosen = np.unique(np.hstack(own.ends), axis=0, return_inverse=True)
        tables = [self._table(tuple(names or "#"), ends.tobytes()) for ends in distinct]
        is_known = np.asarray(np.isfinite(z.width).all(-1, keepdims=True))
        z = z.arranged(lambda ends: np.where(is_known, ends, 0.25))
        means = self._means(values)
        expansions = Expansions(means, self._centres(z, values), tables, chosen.ravel(), True)
        orders: Any = map(tuple, np.eye(size + 1, size, -1, int).tolist())
        factors, rest = expansions.on(z)(list(orders))
        found = factors @ expansions.terms + Intervals(-rest, rest)
        found = found.arranged(lambda ends: np.where(is_known[..., None], ends, np.nan))
        return found[:, 0].meet(UNIT), found[:, 1:]

    def in_heard(self, z: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        """H(G(z)) and its derivatives. Those of G sum to 0, so any row can be taken out of H."""
        (shares, slopes), spoken = self.learned(z, values), self.spoken(values)
        common = _median(spoken)
        moves = ((spoken - common)[:, None] * slopes[..., None]).sum(2)
        return _heard(shares, spoken), moves

    def in_shares(self, states: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        """G(H(x)) and its derivatives, with the last share left out."""
        spoken = self.spoken(values)
        shares = all_shares(states).meet(UNIT)
        after, slopes = self.learned(_heard(shares, spoken), values)
        return after[:, :-1], (spoken[:, :-1] - spoken[:, -1:]) @ slopes[..., :-1]


def _median(spoken: Intervals) -> Floats:
    return np.asarray(np.median(spoken.middle, 1, keepdims=True))


def _heard(shares: Intervals, spoken: Intervals) -> Intervals:
    """The shares sum to 1, so any row can be taken out of what the grammars emit. Each coordinate
    is bounded with that of the median, and with that of the greatest share."""
    greatest = spoken.middle[np.arange(len(shares)), np.nan_to_num(shares.middle).argmax(-1)]
    one, other = (
        ((spoken - common) * shares[..., None]).sum(1) + common[:, 0]
        for common in (_median(spoken), greatest[:, None])
    )
    return one.meet(other)
