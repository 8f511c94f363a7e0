"""What a learner of many grammars takes from each thing that it can hear, as a series in t.

The learner's map is the mean of a table over multinomial *draws*. For a count learner with fresh
teachers the draws are its utterances, and for any other they are its teachers. A *series* lists the
first Taylor coefficients of a whole array, in float intervals or in balls. Those left out are 0.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from operator import add, matmul, mul
from typing import Any

import numpy as np
from flint import arb, arb_series

from analytic.algebra.balls import power
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.multinomial_means import MAX_BITS, Draws
from analytic.algebra.real import working_ball
from analytic.algebra.taylor_forms import Ints, distinct_rows, levels_of
from analytic.errors import InputError
from analytic.forms.form import Beliefs, Rows
from analytic.forms.reading import written_form
from analytic.models.count_vectors import data_sets
from analytic.models.expression import (
    ONE,
    ZERO,
    Call,
    Expr,
    Number,
    call,
    expression,
    mapped,
    rebuilt,
    total,
)
from analytic.models.model import Model
from analytic.models.polynomials import as_expression, is_zero, quotient
from analytic.systems.families.enclosures import FAR, UNIT

Series = list[Any]
#: The most entries that are worked through for one coefficient of a lesson.
_MAX_WORK = 3_000_000


class Varying:
    """An array of expressions in t, of which each distinct one is evaluated once."""

    def __init__(self, rows: Rows) -> None:
        known: dict[Expr, int] = {}
        self.places = np.array(mapped(lambda entry: known.setdefault(entry, len(known)), rows))
        self.distinct = list(map(_without_tanh, known))

    @cached_property
    def live(self) -> Mask:
        """False only where an entry is 0 at every t."""
        return np.take([not is_zero(entry) for entry in self.distinct], self.places)


def _without_tanh(entry: Expr) -> Expr:
    """Arb's series have none."""
    entry = rebuilt(entry, _without_tanh)
    is_tanh = isinstance(entry, Call) and entry.function == "tanh"
    return 1 - 2 / (call("exp", 2 * entry.parts[0]) + 1) if is_tanh else entry


@dataclass(frozen=True)
class Around:
    """Series in τ of this length, where the parameter `name` is `value` + `step`·τ."""

    name: str
    value: arb
    step: arb
    length: int
    in_floats: bool

    def array(self, numbers: Any) -> Any:
        return Intervals.of(numbers) if self.in_floats else np.array(numbers, object)

    def _terms(self, entry: Expr, is_log: bool = False) -> list[arb]:
        """The series of an entry, or that of the logarithm of its size."""
        t = arb_series([self.value, self.step], prec=self.length)
        with suppress(ValueError, ZeroDivisionError):
            own = entry.evaluate({self.name: t}, lambda c: t * 0 + working_ball(c))
            own = (-own if own[0] < 0 else own).log() if is_log else own
            return [own[j] for j in range(self.length)]
        return [arb.nan()] * self.length

    def series(self, entries: Varying) -> Series:
        columns = list(zip(*map(self._terms, entries.distinct), strict=True))
        while len(columns) > 1 and all(map(arb.is_zero, columns[-1])):
            columns.pop()
        return [self.array(own)[entries.places] for own in columns]

    def is_positive(self, entry: Expr) -> bool:
        return self._terms(entry)[0] > 0

    def powers(self, entry: Expr, exponents: Ints) -> Series:
        """Whole powers of a linear entry."""
        start, slope, *_ = *self._terms(entry), arb(0)
        own, places = np.unique(exponents, return_inverse=True)
        rows = [
            [math.comb(n, j) * power(start, max(n - j, 0)) * slope**j for n in own.tolist()]
            for j in range(self.length)
        ]
        return [self.array(row)[places] for row in rows]

    def logarithms(self, entries: Sequence[Expr], factor: Expr) -> Series:
        """Multiples of log|entry|. In floats, -`FAR` stands for the logarithm of 0."""
        if not isinstance(factor, Number):
            logs = [factor * call("log", entry) for entry in entries]
            return [own[0] for own in self.series(Varying([logs]))]
        rows = [
            [term * to_ball(factor.value) for term in self._terms(own, True)] for own in entries
        ]
        series = list(map(self.array, zip(*rows, strict=True)))
        if self.in_floats:
            sizes = [self._terms(entry)[0] for entry in entries]
            low, high = (
                Intervals.of([end(size).log() * to_ball(factor.value) for size in sizes])
                for end in (arb.abs_lower, arb.abs_upper)
            )
            series[0] = Intervals(np.fmax(low.low, -FAR), high.high)
        return series


def times(first: Series, second: Series, length: int, by: Any = matmul) -> Series:
    """The first terms of the product of two series, by default of matrices."""
    return [
        reduce(add, (by(a, second[k - i]) for i, a in enumerate(first) if 0 <= k - i < len(second)))
        for k in range(min(length, len(first) + len(second) - 1))
    ]


class Lesson:
    """The chance of each grammar after each class of draws."""

    draws: Draws
    #: For each class and grammar, false only if the chance is 0 at every t.
    live: Mask

    def chances(self, around: Around) -> Series:
        raise NotImplementedError


class _Tabled(Lesson):
    """Any table."""

    def __init__(self, rows: Rows) -> None:
        self._table = Varying(rows)
        self.live = self._table.live

    def chances(self, around: Around) -> Series:
        return around.series(self._table)


class Believed(Lesson):
    """A posterior. Each grammar's weight is a product of powers of some *factors*. Weights are
    taken relative to the greatest, so that factors cancel where an entry vanishes at an end."""

    def __init__(
        self, beliefs: Beliefs, K: int, names: Sequence[str], ends: Sequence[Fraction] = ()
    ) -> None:
        """The `ends` are those of the range of the only parameter."""
        entries = Varying([beliefs.prior, *zip(*beliefs.likelihood, strict=True)])
        factored = [_factored(entry, names) for entry in entries.distinct]
        self._factors = list(dict.fromkeys(f for own in factored for f in own if f != ZERO))
        powers = np.array([[own.get(f, 0) for f in self._factors] for own in factored])
        (prior, *heard), (is_absent, *refutes) = powers[entries.places], ~entries.live
        keys = np.hstack([np.array([(own - own[0]).ravel() for own in heard]), refutes])
        self.draws = Draws(K, keys)
        self._exponent = ONE if beliefs.exponent is None else expression(beliefs.exponent)
        counts, _, examples = self.draws.level(K)
        self._powers = (prior + np.tensordot(counts[examples], heard, 1)).astype(float)
        self.live = ~(is_absent | (counts[examples] > 0) @ np.array(refutes))
        # Counts that refute every grammar cannot occur, so any choice will do for them.
        self.live[~self.live.any(-1)] = ~is_absent
        #: Under a whole exponent, the linear factors that vanish at an end, made positive.
        lines = (_signed(own, names[0], ends) for own in self._factors)
        is_whole = isinstance(beliefs.exponent, int)
        self._lines = {k: own for k, own in enumerate(lines) if own and is_whole}
        self._relative = lru_cache(16)(self._relative_to)

    def _relative_to(self, best: bytes) -> tuple[Floats, Ints]:
        """The distinct powers in a weight over that of the best grammar, and where each is."""
        own = self._powers[np.arange(len(self.live)), np.frombuffer(best, np.intp)]
        powers = (self._powers - own[:, None]).reshape(-1, len(self._factors))
        firsts, places = distinct_rows(powers.astype(np.intp))
        return powers[firsts], places

    def _weights(self, around: Around, fading: int | None) -> Series:
        """The series of the weights. A linear factor that may be 0 has no logarithm with a series,
        so one that is `fading` is raised to its whole powers, of which the best has the least."""
        others = [k for k in range(len(self._factors)) if k != fading]
        logs = around.logarithms([self._factors[k] for k in others], self._exponent)
        rough, is_fit = logs[0].high if around.in_floats else logs[0].astype(float), self.live
        if fading is not None:
            own = np.where(self.live, self._powers[..., fading], np.inf)
            is_fit = own == own.min(-1, keepdims=True)
        scores = self._powers[..., others] @ np.nan_to_num(rough).clip(-FAR, FAR)
        powers, places = self._relative(np.where(is_fit, scores, -np.inf).argmax(-1).tobytes())
        first = reduce(add, (logs[0][i : i + 1] * powers[:, k] for i, k in enumerate(others)))
        rises = [(powers[:, others] * j @ own[:, None])[:, 0] for j, own in enumerate(logs) if j]
        weights = [first.exp() if around.in_floats else np.exp(first)]
        for k in range(1, around.length):
            terms = map(mul, rises or [around.array(arb(0))], weights[::-1])
            weights.append(reduce(add, terms) / float(k))
        if fading is not None:
            raised = powers[:, fading].clip(0).astype(int) * int(str(self._exponent))
            weights = times(weights, around.powers(self._lines[fading], raised), around.length, mul)
        weights = [own[places.reshape(self.live.shape)] for own in weights]
        for own in weights:
            own[~self.live] = around.array(arb(0))
        return weights

    def chances(self, around: Around) -> Series:
        fading = next((k for k, own in self._lines.items() if not around.is_positive(own)), None)
        weights = self._weights(around, fading)
        sums = [own.sum(-1)[:, None] for own in weights]
        inverse = 1.0 / sums[0]
        is_positive = around.in_floats and fading is None
        chances = [_shares(weights[0]) if is_positive else weights[0] * inverse]
        for own in weights[1:]:
            chances.append((own - reduce(add, map(mul, sums[1:], chances[::-1]))) * inverse)
        return chances

    def ranges(
        self, log_size: Callable[[Expr], Intervals], exponent: Intervals | None
    ) -> Intervals:
        """The chances throughout a box of parameters, from bounds on log|factor| and on the
        exponent. A learner with none shares its choice evenly among the greatest weights."""
        logs = Intervals.joined(list(map(log_size, self._factors)))
        scores = np.where(self.live, self._powers @ np.nan_to_num(logs.high), -np.inf)
        powers, places = self._relative(scores.argmax(-1).tobytes())
        leads, places = (logs * powers).sum(), places.reshape(self.live.shape)
        if exponent is not None:
            weights = (leads * exponent).exp()[places]
            return _shares(weights.arranged(lambda ends: np.where(self.live, ends, 0.0)))
        is_tied = self.live & (np.count_nonzero(powers, -1) == 0)[places]
        is_open = self.live & ~(leads.high < 0)[places] & ~is_tied
        even = 1.0 / Intervals.of(is_tied.sum(-1, keepdims=True).astype(float))
        is_sure = is_tied & ~is_open.any(-1, keepdims=True)
        return Intervals(
            np.where(is_sure, even.low, 0.0), np.where(is_tied, even.high, 1.0 * is_open)
        )


def _shares(weights: Intervals) -> Intervals:
    """Each weight over the sum of its row. That is least where the other weights are greatest."""
    low, high = map(Intervals.of, weights.ends)
    least, most = (a / (b.sum()[:, None] - b + a) for a, b in ((low, high), (high, low)))
    return Intervals(least.low, most.high).meet(UNIT)


def _signed(factor: Expr, name: str, ends: Sequence[Fraction]) -> Expr | None:
    """|factor| between two ends, if it is linear and vanishes at one of them."""
    values = [factor.substitute({name: Number(end)}) for end in ends if factor.is_linear]
    other = next((own for own in values if own != ZERO), None)
    if ZERO not in values or not isinstance(other, Number):
        return None
    return factor if other.value > 0 else -factor


def _factored(entry: Expr, names: Sequence[str]) -> dict[Expr, int]:
    """Factors with their powers, whose product has the size of the entry."""
    with suppress(InputError):
        (above, tops), (below, bottoms) = (own.factor() for own in quotient(entry, names))
        found: dict[Expr, int] = {Number(to_fraction(above / below)): 1, ONE: 0}
        for factor, exponent in (*tops, *((own, -n) for own, n in bottoms)):
            key = as_expression(factor, names)
            found[key] = found.get(key, 0) + int(exponent)
        return found
    return {ZERO if is_zero(entry) else entry: 1}


class _Taught(Lesson):
    """A learner that has so many teachers of each grammar, in any order. Its *values* are the
    chances of each grammar in the end, from each state. They are carried back to its start."""

    def __init__(self, model: Model, start: Rows, voices: Rows, ends: Lesson) -> None:
        self._K, self._ends = model.finite_K(), ends
        self._start, self._voices = Varying(start), Varying(voices)
        self.draws = Draws(model.teachers or self._K, np.eye(len(model.grammars), dtype=int))
        a, b, c = ([own.live.astype(float)] for own in (self._start, self._voices, ends))
        self.live = self._carried(np.arange(self.draws.K + 1.0), a, b, c, 1)[0] != 0

    def chances(self, around: Around) -> Series:
        teachers = self.draws.K
        parts = around.series(self._start), around.series(self._voices), self._ends.chances(around)
        counts = around.array(list(map(arb, range(teachers + 1))))
        orders = around.array(arb.fac_ui(teachers))
        return [own / orders for own in self._carried(counts, *parts, around.length)]

    def _carried(
        self, counts: Any, start: Series, voices: Series, ends: Series, length: int
    ) -> Series:
        """The sum over all orders of the teachers, in the ring of `counts`, which has 0, 1, 2, ...
        Values are indexed by the counts of the later teachers, the state and the grammar."""
        teachers, each, values = self.draws.K, self._K // self.draws.K, [own[None] for own in ends]
        for later, level in enumerate(levels_of(teachers, self.draws.types)[1:]):
            taught, grammars = [own[None] for own in values], np.arange(self.draws.types)[:, None]
            for n in range(later * each, (later + 1) * each):
                taught = self._before(taught, voices, self._K - 1 - n, length)
            sources = np.zeros(level.counts.T.shape, int)
            sources[grammars, level.raised.T] = np.arange(len(level.raised))
            ways = counts[level.counts.T[..., None, None]]
            values = [(own[grammars, sources] * ways).sum(0) for own in taught]
        examples = self.draws.level(teachers).examples
        return [own[examples, 0] for own in times(start, values, length)]

    def _before(self, values: Series, voices: Series, heard: int, length: int) -> Series:
        """The values one utterance earlier, when so many have been heard. Their first index is the
        grammar of the teacher who speaks."""
        spread = [own[:, :, self._ends.draws.following(heard)] for own in values]
        lines = [own[:, None, None, None] for own in voices]
        return [own[..., 0, :] for own in times(lines, spread, length)]


class _Online(_Taught):
    """An online learner. The voice of a grammar is its matrix of moves."""

    def _before(self, values: Series, voices: Series, heard: int, length: int) -> Series:
        rows = np.arange(self.draws.types * len(self._ends.live)).reshape(self.draws.types, 1, -1)
        return times([own[rows] for own in voices], values, length)


def is_affordable(model: Model, most: int = _MAX_WORK) -> bool:
    """Whether the lesson of a learner of many grammars is small enough to be worked out often."""
    form, K, size = written_form(model), model.finite_K(), len(model.grammars)
    types, teachers = len(model.emissions[0]), model.teachers or K
    if automaton := form.automaton:
        work = data_sets(teachers, size + 1) * size**2 * len(automaton.speaks) * K // teachers
        return work <= most and teachers * math.log2(size) <= MAX_BITS
    work = data_sets(K, types + 1) * (
        size * data_sets(teachers // 2, size) if model.teachers else 1
    )
    is_small = max(work, data_sets(K, types) * size) <= most
    return is_small and K * math.log2(max(types, size if model.teachers else 2)) <= MAX_BITS


def lesson_of(model: Model, name: str) -> Lesson:
    """The lesson of a learner whose choices do not jump with the parameter of this name."""
    form: Any = written_form(model)
    if form.automaton:
        grammars, moves = range(len(model.grammars)), list(form.moves)
        ends = _Tabled([[ONE if g == own else ZERO for g in grammars] for own in form.speaks])
        voices = [
            [total(map(mul, line, chances)) for chances in zip(*rows, strict=True)]
            for line in form.emissions
            for rows in zip(*moves, strict=True)
        ]
        return _Online(model, [form.first_guess], voices, ends)
    if form.beliefs and form.beliefs.exponent is not None:
        counted: Lesson = Believed(form.beliefs, form.K, [name], model.box.get(name, ()))
    else:
        draws, table = Draws(form.K, np.eye(len(form.emissions[0]), dtype=int)), form.choices()
        counts, _, examples = draws.level(form.K)
        counted = _Tabled([table[tuple(n)] for n in counts[examples].tolist()])
        counted.draws = draws
    return _Taught(model, [[ONE]], form.emissions, counted) if form.teachers else counted
