"""The stability of a Bayesian learner's symmetric state, where its choices are too many to expand.

Suppose that renamings which keep the model take each utterance type to every other. The state that
sounds like equal shares is then fixed, and the Jacobian there, in what is heard, has one entry for
each class of pairs of types. Where its eigenvalues are linear in those entries, each is a sum over
data sets, in which those that differ only by a renaming give equal terms. The sums are left as they
are, since over one denominator they would have a degree in the thousands.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import chain, groupby
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly, fmpq_poly

from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.intervals import Range, finite_ends
from analytic.algebra.polynomials import coefficients
from analytic.algebra.ratio import Ratio, cleared
from analytic.algebra.subdivide import subdivide
from analytic.errors import LimitError
from analytic.forms.reading import written_form
from analytic.models.count_vectors import count_vectors, data_sets, multinomial
from analytic.models.description import Description
from analytic.models.expression import Symbol, mapped
from analytic.progress import counted
from analytic.proofs.claims.bounds import StableRange
from analytic.proofs.claims.linear import Ratios, Vector, characteristic_factors
from analytic.systems.simplex.symmetry import Ints, Relation, Structure, orbits

#: With fewer choices than this, for one symbol and for more, the sums are put over one denominator.
_LEAST_CHOICES = 15_000, 5_000
#: The most data sets, classes of them, and products of symbols in all the sums.
_MAX_DATA_SETS, _MAX_CLASSES, _MAX_TERMS = 200_000, 4_000, 500_000
#: The ends of a stretch are given to this many decimal places.
_PLACES = 9

#: The terms of a sum.
Eigenvalue = list[Ratio]


class SymmetricSums(NamedTuple):
    """The eigenvalues that are not always 0. `is_next` says that equal shares are not themselves
    the symmetric state, which they reach in one step."""

    field: Ratios
    eigenvalues: list[Eigenvalue]
    is_next: bool

    def condition(self) -> Any:
        symbols = list(map(sympy.Symbol, self.field.names))

        # SymPy would take minutes to put so many terms in its own order.
        times, plus = (partial(kind, evaluate=False) for kind in (sympy.Mul, sympy.Add))

        @cache
        def powers(exponents: tuple[int, ...]) -> list[Any]:
            return [symbol ** int(n) for symbol, n in zip(symbols, exponents, strict=True) if n]

        def written(polynomial: fmpq_mpoly) -> Any:
            return plus(*(times(int(c.p), *powers(e)) for e, c in polynomial.terms()))

        def fraction(term: Ratio) -> Any:
            scale = math.lcm(*(int(c.q) for c in chain(term.top.coeffs(), term.bottom.coeffs())))
            top, bottom = written(term.top * scale), written(term.bottom * scale)
            if bottom.is_Number:
                return top / bottom
            return times(top, sympy.Pow(bottom, -1, evaluate=False))

        sums = (plus(*map(fraction, terms)) for terms in self.eigenvalues)
        sizes = (sympy.Abs(own, evaluate=own.is_Number) for own in sums)
        return sympy.And(*(sympy.Lt(own, 1, evaluate=own.is_Number) for own in sizes))


def symmetric_sums(model: Description) -> SymmetricSums | None:
    """None unless the model has this symmetry, and is too large for the general route."""
    form, field = written_form(model).fresh_counts, Ratios(list(model.free))
    if form is None or form.beliefs is None or not isinstance(form.beliefs.exponent, int):
        return None
    K, size, types = form.model.finite_K(), len(form.emissions), len(form.emissions[0])
    if not _LEAST_CHOICES[len(model.free) > 1] / size < data_sets(K, types) <= _MAX_DATA_SETS:
        return None
    (prior,), believed, spoken = (
        mapped(field.of, rows)
        for rows in ([form.beliefs.prior], form.beliefs.likelihood, form.emissions)
    )
    renamings = _renamings(prior, believed, spoken)
    moves = [renaming[size:] - size for renaming in renamings]
    if orbits(moves, types).any() or (readers := _readers(moves, types)) is None:
        return None
    if len(data := _classes_of_data(moves, K, types)) > _MAX_CLASSES:
        return None
    # Whatever is common to all the weights of one data set drops out of the posterior.
    start, *columns = (
        [top**form.beliefs.exponent for top in cleared(line)[0]]
        for line in (prior, *zip(*believed, strict=True))
    )
    powers = [[[chance**n for chance in column] for n in range(K + 1)] for column in columns]
    speech, below = cleared(list(chain(*spoken)))
    alike = orbits(renamings, size + types)[:size] == 0
    sums: list[dict[str, Ratio]] = [{} for _ in readers]
    learned, length = [], 0
    for counts, times in counted("Summing over data sets", data):
        weights = start
        for own, n in zip(powers, counts, strict=True):
            weights = list(map(mul, weights, own[n])) if n else weights
        whole, chance = reduce(add, weights), fmpq(times * multinomial(counts), types**K)
        if whole.is_zero():
            return None
        heard = [reduce(add, map(mul, weights, speech[v::types])) for v in range(types)]
        for terms, reader in zip(sums, readers, strict=True):
            top = reduce(add, map(mul, heard, np.dot(counts, reader))) * chance * types
            term = Ratio.of(top, whole * below)
            key, length = str(term.bottom), length + len(term.top) + len(term.bottom)
            terms[key] = terms[key] + term if key in terms else term
        if length > _MAX_TERMS:
            raise LimitError(
                f"the condition for {model} has more than {_MAX_TERMS:,} terms, which is the "
                "limit. Use a smaller K, or give more parameters a value."
            )
        learned.append((reduce(add, (weights[g] for g in np.flatnonzero(alike))) * chance, whole))
    if not alike.all() and not _differs(learned, fmpq(int(alike.sum()), size)):
        return None
    eigenvalues = (list(filter(None, terms.values())) for terms in sums)
    return SymmetricSums(field, list(filter(None, eigenvalues)), not alike.all())


def _differs(terms: Sequence[tuple[fmpq_mpoly, fmpq_mpoly]], value: fmpq) -> bool:
    """True only if the sum of these fractions is not always this value."""
    point = [fmpq(3 + k, 1009) for k in range(terms[0][0].context().nvars())]
    values = [(top(*point), bottom(*point)) for top, bottom in terms]
    return all(bottom for _, bottom in values) and sum(a / b for a, b in values) != value


def _renamings(prior: Vector, *tables: Sequence[Vector]) -> list[Ints]:
    """Permutations of the grammars and then the types, which keep the prior and these tables."""
    size, types = len(prior), len(tables[0][0])

    def labels(entries: Vector) -> Ints:
        return np.unique([f"{e.top}/{e.bottom}" for e in entries], return_inverse=True)[1]

    pairs = np.indices((size, types)).reshape(2, -1) + np.array([[0], [size]])
    relations = [Relation(labels(list(chain(*table))), pairs) for table in tables]
    relations.append(Relation(labels(prior), np.arange(size)[None]))
    return Structure(size + types, size + types, (size,), relations, size).symmetries()


def _readers(moves: Sequence[Ints], types: int) -> list[Any] | None:
    """For each eigenvalue a matrix of weights on the Jacobian's entries, which the renamings keep.
    None unless every eigenvalue, on changes that sum to 0, is such a weighted sum."""
    least = orbits([(move[:, None] * types + move).ravel() for move in moves], types**2)
    _, classes, sizes = np.unique(least, return_inverse=True, return_counts=True)
    if len(sizes) > types:
        return None
    field, classes = Ratios([f"#{k}" for k in range(len(sizes))]), classes.reshape(types, types)
    columns = [[field.of(Symbol(f"#{k}")) for k in column] for column in classes.T]
    factors = characteristic_factors(
        field, lambda change: [field.dot(change, c) for c in columns], field.directions([types])
    )
    if any(factor.total_degree() != 1 for factor in factors):
        return None
    readers = []
    for factor in factors:
        lead, *others = (coefficients(factor.derivative(k), 0) for k in range(len(sizes) + 1))
        weights = [
            -own[0].leading_coefficient() / lead[0].leading_coefficient() / int(n)
            if own
            else fmpq()
            for own, n in zip(others, sizes, strict=True)
        ]
        readers.append(np.array(weights, object)[classes])
    return readers


def _classes_of_data(moves: Sequence[Ints], K: int, types: int) -> list[tuple[list[int], int]]:
    """One count vector of each class that the renamings exchange, and the size of that class."""
    vectors = list(count_vectors(K, types))
    place, table = {counts: k for k, counts in enumerate(vectors)}, np.array(vectors)
    moved = [np.array([place[tuple(own)] for own in table[:, move].tolist()]) for move in moves]
    firsts, sizes = np.unique(orbits(moved, len(table)), return_counts=True)
    return list(zip(table[firsts].tolist(), sizes.tolist(), strict=True))


def stretches(eigenvalues: Sequence[Eigenvalue], span: Range) -> list[StableRange]:
    """Ranges of the only symbol on which the state is proved to be stable, or not to be. The gaps
    between them are narrow where an eigenvalue crosses the unit circle."""
    low, high = finite_ends(span)
    if low is None:
        return []
    # The symbol is above(y)/below(y), where y = s/(1 - s) and s runs over [0, 1].
    above = fmpq_poly([to_fmpq(low), 1 if high is None else to_fmpq(high)])
    below = fmpq_poly([1, int(high is not None)])
    tables = [_in_odds(terms, above, below) for terms in eigenvalues]
    found: list[tuple[float, float, bool]] = []

    def prune(ends: Floats) -> Floats | None:
        s = Intervals(ends[:, 0], ends[:, 1])
        is_stable, is_not = np.ones(len(s), bool), np.zeros(len(s), bool)
        for tops, bottoms in tables:
            n = len(tops) - 1
            basis = Intervals.stacked([s**k * (1.0 - s) ** (n - k) for k in range(n + 1)])
            value = ((basis @ tops) / (basis @ bottoms)).sum()
            is_stable &= value.magnitude < 1
            is_not |= (value.low > 1) | (value.high < -1)
        found.extend((a, b, True) for a, b in ends[is_stable].tolist())
        found.extend((a, b, False) for a, b in ends[is_not].tolist())
        return None if (is_stable | is_not).all() else ends[~is_stable & ~is_not]

    def cut(ends: Floats) -> list[Floats]:
        halves = np.column_stack([ends[:, 0], *[ends.mean(1)] * 2, ends[:, 1]]).reshape(-1, 2)
        return [halves] if ends[0, 1] - ends[0, 0] > 2.0**-38 and len(ends) < 2_000 else []

    def value(s: float, rounded: Any) -> Fraction | None:
        if s in (0, 1):
            return high if s else low
        y = Fraction(s) / (1 - Fraction(s))
        exact = low + y if high is None else (low + high * y) / (1 + y)
        return Fraction(rounded(exact * 10**_PLACES), 10**_PLACES)

    with np.errstate(all="ignore"):
        subdivide([np.array([[0.0, 1.0]])], prune, cut)
    runs = ((value(a, math.ceil), value(b, math.floor), kind) for a, b, kind in _joined(found))
    return [
        StableRange(a, b, kind) for a, b, kind in runs if a is not None and (b is None or a < b)
    ]


def _in_odds(terms: Eigenvalue, above: fmpq_poly, below: fmpq_poly) -> list[Intervals]:
    """The coefficients in y of the numerators, and of the denominators, with a column for each."""
    pairs = [[in_one_variable(p).coeffs() for p in (term.top, term.bottom)] for term in terms]
    tables: list[list[list[fmpq]]] = [[], []]
    n = max(len(own) for pair in pairs for own in pair) - 1
    for pair in pairs:
        # With no upper end, a term's own degree is made up with powers of 1 + y.
        own = max(map(len, pair)) - 1
        basis = [
            above**k * below ** (own - k) * fmpq_poly([1, 1]) ** (n - own) for k in range(own + 1)
        ]
        for table, row in zip(tables, pair, strict=True):
            polynomial = reduce(add, map(mul, basis, row))
            table.append([polynomial[k] for k in range(n + 1)])
    return [Intervals.of(table).arranged(np.transpose) for table in tables]


def _joined(pieces: list[tuple[float, float, bool]]) -> Iterator[tuple[float, float, bool]]:
    for kind, group in groupby(sorted(pieces), key=lambda piece: piece[2]):
        (start, end, _), *others = group
        for low, high, _ in others:
            if low != end:
                yield start, end, kind
                start = low
            end = high
        yield start, end, kind
