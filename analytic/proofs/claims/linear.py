"""The map of several variables near one state, with the parameters left as symbols.

The state is moved by ε in some direction. The next state is then a ratio of polynomials in ε, whose
value and slope at ε = 0 give the map and one row of its Jacobian. Rows are found only when needed.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from operator import add

from flint import fmpq_mpoly

from analytic.algebra.polynomials import coefficients, irreducible_factors
from analytic.algebra.ratio import Ratio
from analytic.errors import InputError, LimitError
from analytic.forms.reading import written_form
from analytic.models.count_vectors import data_sets
from analytic.models.description import Description
from analytic.models.expression import Expr, Power, Symbol, divisors, mapped
from analytic.models.model import Model
from analytic.models.polynomials import as_expression, quotient, ring
from analytic.models.typed_map import Map
from analytic.signs.syntax import Unsettled
from analytic.signs.terms import Evaluator, Unknown, raised
from analytic.systems.expansion import Expansion, Row

Vector = Sequence[Ratio]
#: What a change in the shares does to the next shares, to first order.
Push = Callable[[Vector], Vector]
#: The first variable of every ring here. It is ε, and in a characteristic polynomial it is λ.
SMALL = Symbol("#small")
#: The most choices of a Bayesian learner, one for each grammar and each set of data.
_MAX_CHOICES = 50_000


class Ratios:
    """Ratios of polynomials in `SMALL` and in some other symbols."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = (SMALL.name, *names)
        self.zero, self.one = (Ratio.of(ring(self.names).constant(n)) for n in (0, 1))

    def of(self, term: Expr) -> Ratio:
        top, bottom = quotient(term, self.names)
        if bottom.is_zero():
            raise InputError(f"{term} divides by zero. Use values at which it is defined.")
        return Ratio.of(top, bottom)

    def term(self, value: Ratio) -> Expr:
        return as_expression(value.top, self.names) / as_expression(value.bottom, self.names)

    def dot(self, left: Vector, right: Vector) -> Ratio:
        return reduce(add, (a * b for a, b in zip(left, right, strict=True) if a and b), self.zero)

    def directions(self, simplices: Sequence[int]) -> Iterator[Vector]:
        """A basis of the changes of a state: one share gains what the last of its simplex loses."""
        start, size = 0, sum(simplices)
        for count in simplices:
            for place in range(start, start + count - 1):
                changed = {place: self.one, start + count - 1: self.zero - self.one}
                yield [changed.get(g, self.zero) for g in range(size)]
            start += count


class Local:
    """A map at `state`, which is given by what it does to shares that are expressions.

    `value` and `push` hold wherever none of `divisors` is zero.
    """

    def __init__(
        self,
        field: Ratios,
        simplices: Sequence[int],
        state: Vector,
        image: Callable[[Sequence[Expr]], Sequence[Ratio]],
    ) -> None:
        self._field, self._state, self._image = field, list(map(field.term, state)), image
        self._directions = list(field.directions(simplices))
        self._row = cache(self._slopes)
        after = image(self._state)
        bottoms = list({str(share.bottom): share.bottom for share in after}.values())
        if not all(bottoms):
            raise InputError("the map divides by zero at that state. Use another state.")
        self.value = [Ratio.of(share.top, share.bottom) for share in after]
        self.divisors = [as_expression(f, field.names) for f in irreducible_factors(bottoms)]

    def _slopes(self, index: int) -> Vector:
        pairs = zip(self._state, self._directions[index], strict=True)
        moved = [x + SMALL * self._field.term(change) if change else x for x, change in pairs]
        slopes = []
        for share in self._image(moved):
            top, bottom = ([*coefficients(p, 0), p * 0, p * 0] for p in (share.top, share.bottom))
            slopes.append(Ratio.of(top[1] * bottom[0] - top[0] * bottom[1], bottom[0] ** 2))
        return slopes

    def push(self, change: Vector) -> Vector:
        places = (next(g for g, entry in enumerate(d) if entry) for d in self._directions)
        used = {k: change[g] for k, g in enumerate(places) if change[g]}
        weights, rows = list(used.values()), list(map(self._row, used))
        return [self._field.dot(weights, [row[g] for row in rows]) for g in range(len(change))]


class _Reused(Expansion, Evaluator):
    """Expands one learner at many states. Its table of choices, whose entries share most of their
    parts, is put over one denominator only once."""

    def __init__(self, model: Description, field: Ratios) -> None:
        super().__init__(model, field.names, budget=None)
        self.ring, self.definitions, self.compositions = ring(field.names), {}, {}
        form, size = written_form(model), 0
        if isinstance(model, Model) and form.prior_law is not None:
            size = len(model.grammars) * data_sets(model.finite_K(), len(model.emissions[0]))
        if size > _MAX_CHOICES:
            raise LimitError(
                f"{model} has {size:,} choices to work out in symbols, past the limit of "
                f"{_MAX_CHOICES:,}. Use a smaller K, or bifurcations along one parameter."
            )
        self._field, self._machine = field, form.machine()
        self._values: dict[int, tuple[Expr, Ratio]] = {}
        self._below: dict[str, fmpq_mpoly] = {}
        ends = mapped(self.value, self._machine.ends)
        different = {f"{v.top}/{v.bottom}": v for row in ends for v in row}
        terms = {key: field.term(value) for key, value in different.items()}
        self._ends = super().cleared([[terms[f"{v.top}/{v.bottom}"] for v in row] for row in ends])
        self.divisors = irreducible_factors(self._below.values())

    def value(self, term: Expr) -> Ratio:
        if id(term) not in self._values:
            self._values[id(term)] = term, super().value(term)
        return self._values[id(term)][1]

    def leaf(self, term: Symbol | Unknown) -> Ratio:
        return self._field.of(term)

    def power(self, term: Power) -> Ratio:
        base, exponent = self.value(term.base), self.model.number(term.exponent)
        if exponent.denominator != 1 or (exponent < 0 and not base):
            raise Unsettled("the learner's choices are no ratios of polynomials")
        if exponent < 0:
            self._below[str(base.top)] = base.top
        return raised(base, int(exponent))

    def cleared(self, rows: Sequence[Sequence[Expr]]) -> tuple[list[Row], fmpq_mpoly]:
        return self._ends if rows is self._machine.ends else super().cleared(rows)

    def checked(self, values: Row) -> Row:
        """Only the terms up to the first order in ε are wanted."""
        square = self.ring.gen(0) ** 2
        return super().checked([value % square for value in values])

    def dot(self, left: Sequence[fmpq_mpoly], right: Sequence[fmpq_mpoly]) -> fmpq_mpoly:
        """Equal choices are one object, and are multiplied once."""
        sums = dict.fromkeys(map(id, right), self.one * 0)
        for a, b in zip(left, right, strict=True):
            sums[id(b)] = sums[id(b)] + a
        return super().dot(list(sums.values()), list({id(b): b for b in right}.values()))

    def at(self, shares: Sequence[Expr]) -> list[Ratio]:
        return self.run(self._machine, shares, self._machine.ends)


def local(field: Ratios, model: Description, state: Vector) -> Local:
    """The map of a typed map, or of one population of learners at a whole K."""
    if not isinstance(model, Map):
        expansion = _Reused(model, field)
        found = Local(field, model.simplices, state, expansion.at)
        found.divisors += [as_expression(f, field.names) for f in expansion.divisors]
        return found
    formulas = list(map(model.resolve, model.formulas))

    def image(shares: Sequence[Expr]) -> list[Ratio]:
        after = [f.substitute(named(model, shares)) for f in formulas]
        after = after if model.simplex else [share for f in after for share in (f, 1 - f)]
        return [Ratio(*quotient(share, field.names)) for share in after]

    found = Local(field, model.simplices, state, image)
    values = named(model, list(map(field.term, state)))
    below = dict.fromkeys(d for formula in formulas for d in divisors(formula))
    found.divisors += [divisor.substitute(values) for divisor in below]
    return found


def named(model: Map, shares: Sequence[Expr]) -> dict[str, Expr]:
    return dict(zip(model.variables, shares if model.simplex else shares[::2], strict=True))


def characteristic_factors(
    field: Ratios, push: Push, directions: Iterator[Vector], seen: Push = list
) -> list[fmpq_mpoly]:
    """The irreducible factors of the characteristic polynomial of `push`, each once.

    A direction is pushed again and again, until it depends on all that came before. That relation
    is the characteristic polynomial of one block of a block triangular form (Krylov's method).
    `seen` is a linear map whose kernel `push` sends to zero. It drops only eigenvalues that are 0.
    """
    small = field.of(SMALL)
    # Each row is 1 at its pivot. Its last entry is the polynomial in `push` that made it.
    rows: list[tuple[int, list[Ratio]]] = []
    relations: dict[str, fmpq_mpoly] = {}
    for vector in directions:
        rows, power = [(pivot, [*row[:-1], field.zero]) for pivot, row in rows], field.one
        while True:
            rest = [*seen(vector), power]
            for pivot, row in rows:
                if scale := rest[pivot]:
                    rest = [a - scale * b if b else a for a, b in zip(rest, row, strict=True)]
            first = next(g for g, entry in enumerate(rest) if entry)
            if first == len(rest) - 1:
                relations[str(rest[-1].top)] = rest[-1].top
                break
            rows.append((first, [entry / rest[first] if entry else entry for entry in rest]))
            vector, power = push(vector), power * small
    return [f for f in irreducible_factors(relations.values()) if f.degrees()[0] > 0]


def margins(factor: fmpq_mpoly) -> list[Ratio]:
    """Ratios that are all positive exactly if every root λ has |λ| < 1. Each is defined where the
    factor's coefficients, divided by the first, are defined and the earlier ratios are positive.

    λ = (1 + w)/(1 - w) takes the left half-plane to the disc, and these are the first column of
    Routh's table in w. Up to degree 3 they are Jury's conditions.
    """
    row, w = coefficients(factor, 0), factor.context().gen(0)
    degree = len(row) - 1
    turned = sum((c * (1 + w) ** k * (1 - w) ** (degree - k) for k, c in enumerate(row)), w * 0)
    padded = [*coefficients(turned, 0), *[w * 0] * (degree + 1)][: degree + 1]
    falling = [Ratio.of(c, row[-1]) for c in reversed(padded)]
    upper, lower, found = falling[::2], falling[1::2], [falling[-1], falling[0]]
    for _ in range(degree - 1):
        found.append(lower[0])
        if not lower[0]:
            break
        later = zip(upper[1:], [*lower[1:], Ratio.of(w * 0)], strict=False)
        upper, lower = lower, [a - b * upper[0] / lower[0] for a, b in later]
    return found
