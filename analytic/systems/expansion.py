"""The map of any model with a whole K, as ratios of polynomials in the shares and the parameters.

The model's form is read as a `Machine`. Each utterance multiplies a vector over the machine's
states by a matrix, and each teacher mixes the results of the grammars by their shares.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.ratio import Ratio, lowest_terms
from analytic.errors import InputError, LimitError
from analytic.forms.machine import Arrows, Machine
from analytic.forms.reading import community_of, form_of, written_form
from analytic.models.description import Description
from analytic.models.expression import Expr, Symbol, distinct, divisors, mapped
from analytic.models.polynomials import quotient, ring

Row = list[fmpq_mpoly]

#: The most terms that the polynomials of one step of the expansion may hold together.
MAX_TERMS = 3_000_000
#: The most products of two terms that an expansion in the shares of many grammars may take.
MAX_PRODUCTS = 30_000_000


def rational_map(model: Description) -> Ratio:
    """The map of a model with two grammars, in lowest terms, in `ring(("x", *model.free))`."""
    if community := community_of(model):
        return community.composed(rational_map(community.learner.model))
    machine, names, x = form_of(model).machine(), ("x", *model.free), Symbol("x")
    entries = distinct(chain(machine.ends[0], machine.start, *machine.emissions, *machine.labels))
    for divisor in dict.fromkeys(d for entry in entries for d in divisors(entry)):
        if quotient(divisor, names)[0].is_zero():
            raise InputError(f"{model} divides by zero. Use values at which it is defined.")
    (f,) = Expansion(model, names, budget=None).run(machine, [x, 1 - x], machine.ends[:1])
    return Ratio.of(f.top, f.bottom)


def pulled_back(arrows: Arrows, weights: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    """The mean of `values` one utterance later, from each state. The labels have `weights`."""
    zero = 0 * weights[0]
    return [
        sum((weights[label] * values[to] for label, to in leaving if values[to]), zero)
        for leaving in arrows
    ]


class Expansion:
    """Polynomial arithmetic in `ring(names)`, which is refused once it passes the limits."""

    def __init__(
        self, model: Description, names: Sequence[str], budget: int | None = MAX_PRODUCTS
    ) -> None:
        self.model, self.names, self.budget = model, names, budget
        self.one = ring(names).constant(1)

    def at(self, shares: Sequence[Expr]) -> list[Ratio]:
        """The next share of each grammar. All have the same `bottom`, and nothing is cancelled."""
        machine = written_form(self.model).machine()
        return self.run(machine, shares, machine.ends)

    def run(
        self, machine: Machine, shares: Sequence[Expr], ends: Sequence[Sequence[Expr]]
    ) -> list[Ratio]:
        """The mean of each of `ends`. A single one is carried backwards to the start, so that the
        states grow fewer as the polynomials grow longer. For several, the start is carried on."""
        (weights,), per_teacher = self.cleared([shares])
        emissions, per_utterance = self.cleared(machine.emissions)
        labels, per_move = self.cleared(machine.labels)
        (start,), at_start = self.cleared([machine.start])
        lasts, at_end = self.cleared(ends)
        voices = [
            (w, self.mixed(line, labels)) for w, line in zip(weights, emissions, strict=False) if w
        ]
        if machine.each == 1:
            voices = [(self.one, self.mixed(*zip(*voices, strict=True)))]
        K, is_backward = machine.teachers * machine.each, len(ends) == 1
        vector, others = (lasts[0], [start]) if is_backward else (start, lasts)
        for teacher in range(machine.teachers):
            taught = [vector] * len(voices)
            for n in range(teacher * machine.each, (teacher + 1) * machine.each):
                arrows = machine.arrows(K - 1 - n) if is_backward else _reversed(machine.arrows(n))
                pairs = zip(voices, taught, strict=True)
                taught = [self.step(arrows, chances, own) for (_, chances), own in pairs]
            vector = self.mixed([w for w, _ in voices], taught) if machine.each > 1 else taught[0]
        below = [at_start, *[per_teacher] * machine.teachers, *[per_utterance * per_move] * K]
        bottom = self.product([*below, at_end])
        return [Ratio(self.dot(vector, other), bottom) for other in others]

    def cleared(self, rows: Sequence[Sequence[Expr]]) -> tuple[list[Row], fmpq_mpoly]:
        """The numerators of these entries over their least common denominator, and that."""
        known: dict[Expr, tuple[fmpq_mpoly, fmpq_mpoly]] = {}

        def note(entry: Expr) -> Expr:
            if entry not in known:
                top, bottom = quotient(entry, self.names)
                self.spend([100 * (len(top) + len(bottom))])
                known[entry] = lowest_terms(top, bottom)
            return entry

        entries, common = mapped(note, rows), self.one
        for _, bottom in known.values():
            (common,) = self.checked([self.product([common, bottom / common.gcd(bottom)])])
        scaled = [self.product([top, common / bottom]) for top, bottom in known.values()]
        tops = dict(zip(known, self.checked(scaled), strict=True))
        return [[tops[entry] for entry in line] for line in entries], common

    def step(self, arrows: Arrows, weights: Row, values: Row) -> Row:
        self.spend(len(weights[a]) * len(values[to]) + 10 for each in arrows for a, to in each)
        return self.checked(pulled_back(arrows, weights, values))

    def mixed(self, weights: Sequence[fmpq_mpoly], rows: Sequence[Row]) -> Row:
        return [self.dot(weights, column) for column in zip(*rows, strict=True)]

    def dot(self, left: Sequence[fmpq_mpoly], right: Sequence[fmpq_mpoly]) -> fmpq_mpoly:
        pairs = [(a, b) for a, b in zip(left, right, strict=True) if a and b]
        self.spend(len(a) * len(b) + 10 for a, b in pairs)
        return sum((a * b for a, b in pairs), 0 * self.one)

    def product(self, factors: Iterable[fmpq_mpoly]) -> fmpq_mpoly:
        return reduce(lambda a, b: self.dot([a], [b]), factors)

    def checked(self, values: Row) -> Row:
        if sum(map(len, values)) > MAX_TERMS:
            raise LimitError(
                f"{self.model} expands to more than {MAX_TERMS:,} terms, which is the limit. "
                "Use a smaller K, or give more parameters a value."
            )
        return values

    def spend(self, products: Iterable[int]) -> None:
        if self.budget is None:
            return
        self.budget -= sum(products)
        if self.budget <= 0:
            raise LimitError(
                f"{self.model}, with {len(self.model.grammars):,} grammars, is too large to expand "
                f"in symbols: the limit is {MAX_PRODUCTS:,} products of terms. Use a smaller K or "
                "fewer grammars, or give the parameters values."
            )


def _reversed(arrows: Arrows) -> Arrows:
    """The same arrows, listed by the state that they lead to."""
    arriving: dict[int, list[tuple[int, int]]] = {}
    for state, leaving in enumerate(arrows):
        for label, to in leaving:
            arriving.setdefault(to, []).append((label, state))
    return [arriving.get(to, []) for to in range(max(arriving) + 1)]
