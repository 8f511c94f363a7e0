"""Proving that formulas in several variables keep their box or simplex, or finding where not.

The domain is a product of simplices, and is cut into *pieces* of the same shape. A point of a piece
is an average of its vertices. A polynomial is written as a homogeneous one in the weights of that
average, and if no coefficient is then negative, neither is the polynomial. That holds even where it
touches 0 on a face. A function such as exp(q) counts as one more variable, between its bounds.

Cutting never settles a polynomial that touches 0 inside a piece, so cells decide what is left.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import chain, combinations, islice, product
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.apart import last_report
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fmpq
from analytic.algebra.real import Real
from analytic.algebra.subdivide import subdivide
from analytic.errors import InputError, LimitError, NoModel
from analytic.models.conditions import ModelCondition
from analytic.models.constants import sign_of
from analytic.models.expression import ONE, Expr, Number, Symbol, divisors
from analytic.models.polynomials import quotient, rational_part, ring
from analytic.models.positivity import Margin, X, domain_margins, fault
from analytic.models.ranges import UNIT, Domain
from analytic.models.signs import Signs
from analytic.models.spans import Span, span

#: The values of the variables of one simplex. A variable of a box is a simplex by itself.
Vertex = tuple[Fraction, ...]
#: The vertices of each simplex.
Piece = tuple[tuple[Vertex, ...], ...]
#: The names of the variables of each simplex.
Parts = tuple[tuple[str, ...], ...]
Place = tuple[Fraction, ...]

#: The most cuts for a rational formula, and for one with functions.
_MAX_CUTS = 200, 1_500
_MAX_TERMS = 200_000
_MAX_SECONDS = 20
_NARROWEST = Fraction(1, 1 << 14)


class _Unproved(Exception):
    """Neither a proof nor a fault was found. Its argument is a place in doubt."""


@dataclass(frozen=True)
class KeepsStates(ModelCondition):
    """Each formula has a value in [0, 1] throughout the box or the simplex of the variables.

    It is judged once it has no other symbols. On a simplex, the formulas are known to sum to 1.
    """

    variables: tuple[str, ...]
    formulas: tuple[Expr, ...]
    simplex: bool

    def check(self, signs: Signs) -> None:
        names, parts = self.variables, self._parts
        domain = "the simplex" if self.simplex else "the box"

        def at(place: Place) -> str:
            values = zip(names, place, strict=True)
            return ", ".join(f"{name} = {_text(value)}" for name, value in values)

        for name, margin, failure in self._margins():
            try:
                place = None if margin.term.names - {*names} else _fault(margin, parts)
            except _Unproved as doubt:
                raise LimitError(
                    f"it could be neither proved nor ruled out that the formula for {name} "
                    f"{failure} near {at(doubt.args[0])}. Write it so that it plainly stays in "
                    "[0, 1], as a/(a + b) does where a and b are not negative."
                ) from None
            if place is not None:
                raise NoModel(
                    f"the formula for {name} {failure} at {at(place)}. Use formulas and values "
                    f"that give every share a value in [0, 1] throughout {domain}.",
                    f"the map is undefined in {domain}, or leaves it",
                )

    def poles(self, name: str) -> Iterator[fmpq_mpoly]:
        """The factors of the divisors that hold the only other symbol, and no variable."""
        for divisor in dict.fromkeys(own for f in self.formulas for own in divisors(f)):
            with suppress(InputError):
                factors = quotient(divisor, (*self.variables, name))[0].factor()[1]
                yield from (factor for factor, _ in factors if not any(factor.degrees()[:-1]))

    def holds_between(self, name: str, low: Fraction, high: Fraction) -> bool | Fraction:
        """Whether it is proved for every value of the only other symbol in an open range. Where
        it fails, the answer is a value at or very near which it does."""
        moved = {name: Number(low) + Number(high - low) * Symbol(name)}
        formulas = tuple(formula.substitute(moved) for formula in self.formulas)
        is_proved = True
        for _, margin, _ in replace(self, formulas=formulas)._margins(name):
            try:
                if place := _fault(margin, (*self._parts, (name,)), True):
                    return low + (high - low) * place[-1]
            except _Unproved:
                is_proved = False
        return is_proved

    def holds_on(self, box: Mapping[str, Domain]) -> bool:
        """True only if it holds for all values of the other symbols in a closed, bounded box."""
        moved = {name: low + (high - low) * Symbol(name) for name, (low, high) in box.items()}
        own = replace(self, formulas=tuple(f.substitute(moved) for f in self.formulas))
        parts = (*self._parts, *((name,) for name in box))
        with suppress(_Unproved):
            return not any(_fault(margin, parts) for _, margin, _ in own._margins(*box))
        return False

    @property
    def _parts(self) -> Parts:
        return (self.variables,) if self.simplex else tuple((name,) for name in self.variables)

    def _margins(self, *more: str) -> Iterator[tuple[str, Margin, str]]:
        named = list(zip(self.variables, self.formulas, strict=True))
        for name, formula in named:
            margins = domain_margins(formula, (*self.variables, *more))
            yield from ((name, margin, "is undefined") for margin in margins)
        for name, formula in named:
            yield name, Margin(formula, False), "is below 0"
            if not self.simplex:
                yield name, Margin(1 - formula, False), "is above 1"

    def terms(self) -> Iterable[Expr]:
        """No signs of terms in the parameters decide it."""
        return ()

    def is_evident(self, free: Mapping[str, Domain]) -> bool:
        return not any(formula.names & free.keys() for formula in self.formulas)


def is_plainly_kept(margin: Margin, box: Mapping[str, Domain]) -> bool:
    """True only if, with no cuts, a margin is seen to hold at every share x and throughout a
    closed, bounded box of its other symbols. It must have a value there."""
    moved = {name: low + (high - low) * Symbol(name) for name, (low, high) in box.items()}
    parts = tuple((name,) for name in ("x", *box))
    with precision(128):
        term = _Term(margin.term.substitute(moved), parts)
        return term.holds((_vertices(1),) * len(parts), margin.strict, 0)


@lru_cache(maxsize=256)
def _fault(margin: Margin, parts: Parts, is_open: bool = False) -> Place | None:
    """A place at which the margin fails, or None if it is proved to hold everywhere. If `is_open`,
    the last variable is never 0 or 1."""
    whole: Piece = tuple(_vertices(len(part)) for part in parts)
    origin, term = _centre(whole), _Term(margin.term, parts)
    if not margin.side and term.sign_at(origin) == -1:
        term = _Term(-margin.term, parts)
    if term.opaque and len(own := margin.term.names) == 1 and not is_open:
        # Each variable runs over [0, 1], and the proof for a lone one copes better with its zeros.
        alone = margin.term.substitute(dict.fromkeys(own, X))
        if fault(margin._replace(term=alone)) is None:
            return None
    failures: list[Place] = []

    def fails(place: Place) -> bool:
        if is_open and place[-1] in (0, 1):
            return False
        return term.sign_at(place) in ((-1, 0) if margin.strict else (-1,))

    def prune(piece: Piece) -> Piece | None:
        if failures or term.holds(piece, margin.strict) or (is_open and term.holds_inside(piece)):
            return None
        corners = (tuple(chain(*corner)) for corner in islice(product(*piece), 256))
        failures.extend(islice(filter(fails, [*corners, _centre(piece)]), 1))
        return None if failures else piece

    with precision(128):
        doubts = subdivide([whole], prune, _halves, budget=_MAX_CUTS[bool(term.opaque)])
    if failures:
        # A divisor that changes its sign fails where it is 0, between the two places.
        good, bad = origin, failures[0]
        for _ in range(40 * (not margin.side)):
            if term.sign_at(bad) == -1:
                middle = tuple((a + b) / 2 for a, b in zip(good, bad, strict=True))
                good, bad = (good, middle) if fails(middle) else (middle, bad)
        return bad
    if doubts and not term.opaque:
        found = last_report(lambda: [_by_cells(term.term, margin, parts, is_open)], _MAX_SECONDS)
        if found is not None:
            return found or None
    if doubts:
        raise _Unproved(_centre(doubts[0]))
    return None


def _text(value: Fraction) -> str:
    return str(value) if value.denominator <= 1 << 16 else Real(value).decimal(15)


def _vertices(size: int) -> tuple[Vertex, ...]:
    if size == 1:
        return (Fraction(0),), (Fraction(1),)
    return tuple(tuple(Fraction(g == h) for g in range(size)) for h in range(size))


def _centre(piece: Piece) -> Place:
    return tuple(Fraction(sum(x), len(own)) for own in piece for x in zip(*own, strict=True))


def _halves(piece: Piece) -> list[Piece]:
    """The two pieces on either side of the middle of the longest edge."""
    length, k, i, j = max(
        (sum((a - b) ** 2 for a, b in zip(own[i], own[j], strict=True)), k, i, j)
        for k, own in enumerate(piece)
        for i, j in combinations(range(len(own)), 2)
    )
    own = piece[k]
    middle = tuple((a + b) / 2 for a, b in zip(own[i], own[j], strict=True))
    halves = [(*piece[:k], (*own[:v], middle, *own[v + 1 :]), *piece[k + 1 :]) for v in (i, j)]
    return halves if length > _NARROWEST**2 else []


class _Term:
    """An expression in the variables. It must be continuous wherever it is asked about."""

    def __init__(self, term: Expr, parts: Parts) -> None:
        self.term, self.parts, self.names = term, parts, list(chain(*parts))
        self.opaque: dict[Expr, Expr] = {}
        self.plain = rational_part(term, self.opaque)
        self.sign_at, self._related = cache(self._sign_at), cache(lambda e: _Term(e, parts))

    def _sign_at(self, place: Place) -> int | None:
        with suppress(InputError):
            values = dict(zip(self.names, map(Number, place), strict=True))
            return sign_of(self.term.substitute(values))
        return None

    def holds(self, piece: Piece, strict: bool, order: int = 2) -> bool:
        """True only if the term is never negative on the piece and, if `strict`, never 0.

        A term that never falls as a variable of a box rises is least at that variable's low end.
        That argument uses derivatives up to this `order`.
        """
        if self._is_plain(piece, strict):
            return True
        if strict or not order or not self.opaque:
            return False
        for (name, *others), ends in zip(self.parts, piece, strict=True):
            if others or name not in self.term.names:
                continue
            with suppress(InputError):
                slope = self.term.derivative(name)
                # Only a finite slope is sure to be continuous.
                more = (order - 1) * span(slope, self._ranges(piece)).is_finite
                for rise, (end,) in ((slope, min(ends)), (-slope, max(ends))):
                    if self._related(rise).holds(piece, False, more):
                        face = self._related(self.term.substitute({name: Number(end)}))
                        return face.holds(piece, False, order)
        return False

    def holds_inside(self, piece: Piece) -> bool:
        """True only if the term is positive on the piece, but where its last variable is 0 or 1.

        If no coefficient of a factor is negative, those of the other end are enough for that."""
        inner = tuple(end for end in piece[-1] if end[0] not in (0, 1))
        if len(inner) != 1 or self.opaque or self._factors is None:
            return False
        wide, end = (
            [[list(map(to_fmpq, vertex)) for vertex in own] for own in (*piece[:-1], last)]
            for last in (piece[-1], inner)
        )
        side, factors = self._factors
        for factor, is_odd in factors:
            own = _sign_of_weights(factor, end, True) * bool(_sign_of_weights(factor, wide, False))
            side *= own ** (2 - is_odd)
        return side == 1

    def _ranges(self, piece: Piece) -> dict[str, Span]:
        columns = (column for own in piece for column in zip(*own, strict=True))
        return {name: Span.of(*ends) for name, ends in zip(self.names, columns, strict=True)}

    def _is_plain(self, piece: Piece, strict: bool) -> bool:
        """Whether bounds, or the signs of coefficients, show what `holds` asks."""
        bounds = span(self.term, ranges := self._ranges(piece))
        if bounds.low > 0 or (bounds.low >= 0 and not strict):
            return True
        spans = [ends for node in self.opaque if (ends := span(node, ranges).fractions())]
        if self._factors is None or len(spans) < len(self.opaque):
            return False
        simplices: list[Sequence[Sequence[Any]]] = [
            *([list(map(to_fmpq, vertex)) for vertex in own] for own in piece),
            *([[low], [high]] for low, high in spans),
        ]
        side, factors = self._factors
        for factor, is_odd in factors:
            if is_odd or strict:
                side *= _sign_of_weights(factor, simplices, strict) ** (2 - is_odd)
        return side == 1 or not (side or factors or strict)

    @cached_property
    def _factors(self) -> tuple[int, list[tuple[fmpq_mpoly, bool]]] | None:
        """The sign of the constant factor, and the other factors of the numerator and of the
        denominator, each with whether its power is odd. None if those would be too long."""
        with suppress(LimitError):
            side, found = 1, []
            for part in quotient(self.plain, [*self.names, *map(str, self.opaque.values())]):
                scale, factors = part.factor()
                side *= (scale > 0) - (scale < 0)
                found += [(factor, times % 2 == 1) for factor, times in factors]
            return side, found if side else []
        return None


def _sign_of_weights(
    polynomial: fmpq_mpoly, simplices: Sequence[Sequence[Sequence[Any]]], strict: bool
) -> int:
    """The sign that all coefficients have in the weights of the vertices, or else 0.

    If `strict`, the polynomial must also have it at each corner. Every point gives some corner a
    positive weight, so the polynomial then has no zero.
    """
    weights = iter(ring(f"w{n}" for n in range(sum(map(len, simplices)))).gens())
    terms = [(list(map(int, powers)), scale) for powers, scale in polynomial.terms()]
    values, totals, size, corners, used, start = list[Any](), list[Any](), 1, 1, 0, 0
    for vertices in simplices:
        own, run = list(islice(weights, len(vertices))), slice(start, start + len(vertices[0]))
        values += [
            sum(w * x for w, x in zip(own, xs, strict=True)) for xs in zip(*vertices, strict=True)
        ]
        totals.append(sum(own))
        degree, start = max(sum(powers[run]) for powers, _ in terms), run.stop
        for powers, _ in terms:
            powers.append(degree - sum(powers[run]))
        size *= math.comb(degree + len(own) - 1, degree)
        corners, used = corners * (len(own) if degree else 1), used + bool(degree)
    if size > _MAX_TERMS:
        return 0
    context = ring(f"v{n}" for n in range(start + len(simplices)))
    homogeneous = context.from_dict({tuple(powers): scale for powers, scale in terms})
    written = homogeneous.compose(*values, *totals)
    sides = {1 if scale > 0 else -1 for scale in written.coeffs()}
    if len(sides) > 1:
        return 0
    # A corner's term has one weight from each simplex that is used, and no term has fewer.
    if strict and sum(sum(map(bool, powers)) == used for powers in written.monoms()) < corners:
        return 0
    return sides.pop() if sides else 1


def _by_cells(term: Expr, margin: Margin, parts: Parts, is_open: bool) -> Place:
    """A place at which a rational margin fails, or no place, from a sample of every cell."""
    from analytic.algebra.cells import samples

    # A simplex is the image of a box: each share takes a part of what the earlier ones leave.
    names, shares = list(chain(*parts)), dict[str, Expr]()
    if len(parts[0]) > 1:
        left: Expr = ONE
        for name in parts[0][:-1]:
            shares[name], left = left * Symbol(name), left * (1 - Symbol(name))
        shares[names.pop(len(parts[0]) - 1)] = left
    top, bottom = quotient(term.substitute(shares), names)
    axes = range(len(names))
    # A negative value would show inside the box, but a zero may lie on a face alone.
    for face in product((None, 0, 1) if margin.strict else (None,), repeat=len(names)):
        if is_open and face[-1] is not None:
            continue
        held = {v: Real.of(end) for v, end in enumerate(face) if end is not None}
        own = [p.subs({v: face[v] or 0 for v in held}) if held else p for p in (top, bottom)]
        box = {v: UNIT for v in axes if v not in held}
        for point in samples([p for p in own if not p.is_constant()], box, held):
            if not margin.strict and not point.is_rational:
                continue
            side = point.sign(own[0]) * point.sign(own[1])
            if side == 0 if not margin.side else side < margin.strict:
                near = {n: _rounded(point.values[v]) for v, n in enumerate(names)}
                return tuple(
                    shares.get(n, Symbol(n)).evaluate(near, Fraction) for n in chain(*parts)
                )
    return ()


def _rounded(value: Real) -> Fraction:
    return Fraction(value.decimal(15)) if value.rational is None else value.rational
