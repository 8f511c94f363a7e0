"""Answering a question for all values of the parameters, by trying finitely many of them.

Take the question "is 2a > b?" for a and b in [0, 1]. The line 2a = b cuts the square into pieces,
on each of which the answer is the same throughout. One sample from each piece, the line and the
edges included, therefore settles the question everywhere. Any finite set of polynomials cuts a box
into such pieces, called *cells*, on which each polynomial keeps its sign. `algebra.cells` finds a
sample of every cell. This is Collins's cylindrical algebraic decomposition.

Here the polynomials are not known in advance. A *program* is any Python function that learns about
the parameters only by asking a *probe* for the sign of an expression, or for a number of roots. The
probe answers exactly for its own sample, and notes the polynomials that it was asked about. The
program is run at a sample of each cell, the cells are cut again by the new polynomials, and so on.
When a whole pass brings no new polynomial, the program would get the same answers at every point of
a cell as at its sample. So it has in effect been run everywhere.

The corners, the edges and the inside of the box are treated apart, and each is called a *face*.

Some quantities are no polynomials, such as a**K where K is a symbol. Each is written in terms of a
*spare* variable, which may take any value in (0, 1). That adds points which belong to no model, and
loses none. What holds at all samples is then still proved, but a failure at one may be spurious.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from itertools import count, pairwise, product
from typing import TypeVar

from flint import fmpq_mpoly

from analytic.algebra.cells import samples
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import evident_sign
from analytic.algebra.cells_roots import Census, census, possible_censuses, shadow
from analytic.algebra.convert import height_bits, to_fmpq
from analytic.algebra.field_roots import field_roots, sign_at
from analytic.algebra.intervals import Range, along_range, finite_ends
from analytic.algebra.polynomials import coefficients, variables
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Number, Power, Symbol
from analytic.models.parse import expression
from analytic.models.polynomials import ring
from analytic.models.signs import Places
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.terms import Evaluator, Unknown, raised

#: `ROOT` is the variable of a polynomial whose roots are counted. `INFINITE` is the count where
#: every share is a root, and is greater than any number.
ROOT, INFINITE = Symbol("#root"), Symbol("#infinite")
#: The most spare variables that one run of a program may use.
_SPARES = 14
#: Past this exponent, or this length of a number, a power in K is bounded and not multiplied out.
EXPANDED, _EXACT_BITS = 500, 400_000
#: A polynomial is *long* if it passes this degree or this number of terms.
_SHORT = (4, 12)
_UNIT, _HALF = (Fraction(0), Fraction(1)), Fraction(1, 2)
_MIDDLE = Real(_HALF)
Row = TypeVar("Row")
#: The ends of a cell on a line. An infinite one is None, and a wall has the same object for both.
Ends = tuple[Real | None, Real | None]


def _inside(span: Range) -> Real:
    return _MIDDLE if span is _UNIT else Real(along_range(span, _HALF))


def whole_K(model: Description) -> int | None:
    """The model's K, unless it has none, or that is a symbol or infinite."""
    K = getattr(model.sole_learner, "K", None)
    return K if isinstance(K, int) else None


class Face:
    """A corner, an open edge or the like of the parameters' box, and the questions asked on it.

    Each parameter is either `pinned` to a number or `open`, which means strictly inside its range.
    An open K runs over real numbers, among which are the whole ones that matter.

    Long polynomials are slow to cut by. A `coarse` face does not cut by them, and instead runs the
    program with each sign that they could have. Like a spare variable, that only adds cases.
    """

    def __init__(
        self,
        model: Description,
        pinned: Mapping[str, Fraction],
        open: Mapping[str, Range],
        coarse: bool = False,
    ) -> None:
        self.pinned, self.open, self.coarse = pinned, open, coarse
        self.definitions = {name: value for name, value in model.values.items() if name != "K"}
        self.teachers = model.step_of_K
        #: The first variables of `ring`. The spare variables follow them.
        self.names = (ROOT.name, INFINITE.name, *open)
        self.ring = ring(f"v{index}" for index in range(len(self.names) + _SPARES))
        self.box = dict(enumerate([*open.values(), *[_UNIT] * _SPARES], 2))
        #: The polynomials whose signs were asked for, and those whose roots were counted.
        self.asked: dict[str, fmpq_mpoly] = {}
        self.counted: dict[str, Sequence[fmpq_mpoly]] = {}
        self.compositions: dict[Hashable, tuple[fmpq_mpoly, Ratio]] = {}
        #: The values that are the same at every probe, with what they divide by.
        self.values: dict[Expr, tuple[Ratio, list[Ratio]]] = {}
        self._shadows: dict[str, list[fmpq_mpoly]] = {}
        self._factored: dict[str, tuple[int, list[tuple[str, fmpq_mpoly, int]]]] = {}

    def probes(self) -> Iterator[Probe]:
        """A probe for each cell, pass after pass, until a pass brings no new question.

        The caller must run the same program on each probe before it takes the next.
        """
        shadows = self._shadows
        for turn in count():
            questions = len(self.asked) + len(self.counted)
            # A number of roots can change only where a polynomial of its shadow changes sign.
            for key in self.counted.keys() - shadows.keys():
                shadows[key] = shadow(self.counted[key], 0, self.box)
            polynomials = [*self.asked.values(), *(p for k in self.counted for p in shadows[k])]
            used = {v for p in polynomials for v in variables(p)}
            idle = {v: _inside(span) for v, span in self.box.items() if v not in used}
            for point in samples(polynomials, {v: self.box[v] for v in sorted(used)}, idle):
                # Irrational samples are costly, and wait if another pass is needed anyway.
                if not point.is_rational and len(self.asked) + len(self.counted) > questions:
                    break
                # Run through every sequence of signs that long polynomials can be given.
                script: list[int] = []
                while True:
                    yield (probe := Probe(self, point, turn, script))
                    script = list(probe.guesses)
                    while script and script[-1] == 1:
                        script.pop()
                    if not script:
                        break
                    script[-1] += 1
            if len(self.asked) + len(self.counted) == questions:
                return

    def factored(self, polynomial: fmpq_mpoly) -> tuple[int, list[tuple[str, fmpq_mpoly, int]]]:
        """The joint sign of the factors that have one sign on the whole face, and then the other
        factors, each as its text, itself and its multiplicity."""
        key = str(polynomial)
        if key not in self._factored:
            content, factors = polynomial.factor()
            sign, rest = (content > 0) - (content < 0), []
            for factor, times in factors:
                if side := evident_sign(factor, self.box) or self._searched_sign(factor):
                    sign *= side**times
                else:
                    rest.append((str(factor), factor, times))
            self._factored[key] = sign, rest
        return self._factored[key]

    def is_long(self, factor: fmpq_mpoly) -> bool:
        is_large = factor.total_degree() > _SHORT[0] or len(factor) > _SHORT[1]
        return self.coarse and is_large and len(variables(factor)) > 1

    def _searched_sign(self, factor: fmpq_mpoly) -> int | None:
        """The sign of a long factor that has only one, where that is cheap to find out."""
        used = variables(factor)
        if not self.is_long(factor) or len(used) > 2 or factor.total_degree() > 3 * _SHORT[0]:
            return None
        signs = (point.sign(factor) for point in samples([factor], {v: self.box[v] for v in used}))
        first = next(signs)
        return first if all(sign == first for sign in signs) else None

    def branched(self) -> Face:
        """A copy, whose further questions are its own."""
        face = copy(self)
        face.asked, face.counted = dict(self.asked), dict(self.counted)
        return face

    def at_K(self, K: int, coarse: bool) -> Face:
        """The slice at one value of an open K, with no questions asked yet."""
        face = copy(self)
        face.pinned, face.coarse = {**self.pinned, "K": Fraction(K)}, self.coarse or coarse
        face.open = {name: span for name, span in self.open.items() if name != "K"}
        face.asked, face.counted, face.values, face._factored = {}, {}, {}, {}
        return face


def faces(
    model: Description, domain: Mapping[str, Range], K: int | Range | None, coarse: bool = False
) -> list[Face]:
    """The faces of a closed box, the corners first. K is a number, an open range or absent.

    An infinite end is no point of the box, and has no face.
    """
    found = []
    ends = ([end for end in finite_ends(span) if end is not None] for span in domain.values())
    for choice in product(*([*own, None] for own in ends)):
        pinned = {name: end for name, end in zip(domain, choice, strict=True) if end is not None}
        open: dict[str, Range] = {n: span for n, span in domain.items() if n not in pinned}
        if isinstance(K, int):
            pinned["K"] = Fraction(K)
        elif K is not None:
            open["K"] = K
        found.append(Face(model, pinned, open, coarse))
    return sorted(found, key=lambda face: len(face.open))


def along_line(last: Sequence[tuple[Probe, Row]]) -> list[tuple[Ends, Row]]:
    """The cells of a face with one open name, ascending, from a probe of each with its result."""
    ((name, span),) = last[0][0].face.open.items()
    line = sorted(((p.coordinates[name], row) for p, row in last), key=lambda pair: pair[0])
    start, end = (None if end is None else Real(end) for end in finite_ends(span))
    # Samples of open intervals have the odd places, and the walls between them the even ones.
    places = [start, *(value for value, _ in line), end]
    return [((places[k - k % 2], places[k + k % 2]), row) for k, (_, row) in enumerate(line, 1)]


class Probe(Evaluator):
    """One sample point of a face, which tells a program the signs of expressions there."""

    def __init__(self, face: Face, point: Point, turn: int = 0, script: Sequence[int] = ()) -> None:
        self.face, self.point = face, point
        #: The pass that it belongs to. The last pass has a probe for every cell.
        self.turn = turn
        #: The signs that long polynomials were taken to have: those of `script`, and then -1.
        self.guesses: list[int] = []
        self._script = iter(script)
        self.ring, self.definitions = face.ring, face.definitions
        self.compositions = face.compositions
        #: Every expression whose sign was asked for, with the values that were known by then.
        self.questions: list[tuple[Expr, tuple[tuple[str, Fraction], ...]]] = []
        #: The open names that an answer has shown to have one value.
        self.known: dict[str, Fraction] = {}
        #: Whether questions refine the decomposition. If not, answers hold for this point alone.
        self.is_binding = True
        self._spares: dict[Hashable, Ratio] = {}
        #: What the expression in hand divides by, or None if its value depends on this probe.
        self._divisors: list[Ratio] | None = None
        self._bases: list[Ratio] = []
        self._powers: dict[Power, Ratio] = {}
        self._signs: dict[str, int] = {}

    @property
    def is_relaxed(self) -> bool:
        """Whether an answer rested on a spare variable or on a guessed sign."""
        return bool(self._spares or self.guesses)

    @property
    def is_abstract(self) -> bool:
        """Whether the answers may belong to no model, as they do at a fractional K."""
        return self.is_relaxed or "K" in self.face.open

    @property
    def factors(self) -> list[fmpq_mpoly]:
        """The polynomials of the decomposition whose signs the answers so far have rested on."""
        return [self.face.asked[name] for name in self._signs if name in self.face.asked]

    @property
    def coordinates(self) -> dict[str, Real]:
        inside = {name: self.point.values[i] for i, name in enumerate(self.face.open, 2)}
        return {name: Real(value) for name, value in self.face.pinned.items()} | inside

    def sign(self, term: Expr) -> int:
        """-1, 0 or 1. Raises `Undefined` if the expression divides by zero here."""
        if isinstance(term, Number):
            return (term.value > 0) - (term.value < 0)
        self.questions.append((term, tuple(self.known.items())))
        if term in self.face.values:
            value, divisors = self.face.values[term]
            if all(map(self._sign_of, divisors)):
                return self._sign_of(value)
        self._divisors = []
        value = self.value(term)
        if self._divisors is not None:
            self.face.values[term] = value, self._divisors
        self._divisors = None
        return self._sign_of(value)

    def places(self, term: Expr) -> Places:
        """The signs that a ratio of polynomials in x takes on [0, 1], where it has no pole."""
        top, bottom = term.ratio()
        side = self.sign(bottom.substitute({"x": ZERO}))
        value = self.value(top.substitute({"x": ROOT}))
        self.face.counted.setdefault(str(value.top), [value.top])
        line, side = self.point.fibre(value.top, 0), side * self._polynomial_sign(value.bottom)
        if line.is_zero():
            return {0: None}
        roots = [root for root, _ in field_roots(line, 0, 1)]
        shares = [Fraction(0), Fraction(1), *(fraction_between(*p) for p in pairwise(roots))]
        signs = {side * sign_at(line, Real(share)) for share in shares}
        return dict.fromkeys(signs | {0} if roots else signs)

    def censuses(self, excess: Expr, weight: Expr, exact: bool) -> list[Census]:
        """Count the roots in [0, 1] of `excess`, a polynomial in `ROOT`, and those among them at
        which its slope and `weight` have opposite signs.

        Unless `exact`, several candidates may be returned, of which one is right.
        """
        first, second = self.value(excess), self.value(weight)
        pair = first.top, second.top * self._polynomial_sign(first.bottom * second.bottom)
        self.face.counted.setdefault(f"{first.top}, {second.top}", [first.top, second.top])
        return [census(*pair, 0, self.point)] if exact else possible_censuses(*pair, 0, self.point)

    def leaf(self, term: Symbol | Unknown) -> Ratio:
        if isinstance(term, Unknown):
            self._divisors = None
            return self._spare(term)
        if term.name in self.face.pinned:
            return self.number(self.face.pinned[term.name])
        if term.name not in self.face.names:
            if term.name == "K":
                raise Undefined("K=inf is not available, because a value changes with K")
            raise Unsettled(f"the rule holds {term.name} at some K only")
        return Ratio.of(self.ring.gen(self.face.names.index(term.name)))

    def power(self, term: Power) -> Ratio:
        """A power with a known exponent is multiplied out. One in K takes a spare variable."""
        if term in self._powers:
            self._divisors = None
            return self._powers[term]
        base, exponent = self.value(term.base), self.value(term.exponent)
        whole = exponent.constant
        if whole is not None and whole.denominator != 1:
            # A root has a meaning, so the point may not be left out.
            raise Unsettled(f"the exponent {term.exponent} is not a whole number")
        most = EXPANDED if base.constant is None else _EXACT_BITS // height_bits(base.constant)
        is_plain = whole is not None and (abs(whole) <= most or "K" not in term.exponent.names)
        if whole is not None and is_plain and whole >= 0:
            return raised(base, int(whole))
        if is_plain and self._divisors is not None:
            self._divisors.append(base)
        if not is_plain:
            self._divisors = None
            pace, offset = self._linear_in_K(term.exponent)
        if self._sign_of(base) == 0:
            if (side := self._sign_of(exponent)) < 0:
                raise Undefined(f"{term.base} is 0, and is divided by")
            return self.number(int(side == 0))
        if whole is not None and is_plain:
            return raised(base, int(whole))
        start = int(self.face.open["K"][0]) // self.face.teachers if whole is None else 0
        value = raised(base, pace * start + offset) * raised(self._decay(base, start), pace)
        return self._powers.setdefault(term, value)

    def _linear_in_K(self, exponent: Expr) -> tuple[int, int]:
        """Whole numbers with exponent = pace·n + offset, where n = K/teachers."""
        teachers, K = self.face.teachers, Symbol("K")
        one = two = None
        with suppress(InputError):
            one, two = (
                self.value(exponent.substitute({"K": expression(n * teachers)})).constant
                for n in (1, 2)
            )
        if one is not None and two is not None and one.denominator == two.denominator == 1:
            pace, offset = int(two - one), int(2 * one - two)
            if self.value(exponent - K * pace / teachers).constant == offset:
                return pace, offset
        raise Unsettled(f"the exponent {exponent} is not a whole number that is linear in K")

    def _decay(self, base: Ratio, start: int) -> Ratio:
        """base**m in terms of spare variables, where m = K/teachers - start is at least 1.

        A negative base, or one above 1, is reduced to a base in (0, 1). Equal bases share a spare.
        """
        one = self.number(1)
        if self._sign_of(base) < 0:
            is_odd = self._sign_of(self._spare("parity") - self.number(Fraction(1, 2))) > 0
            return self._decay(base * self.number(-1), start) * self.number(-1 if is_odd else 1)
        if (side := self._sign_of(base - one)) >= 0:
            return one / self._decay(one / base, start) if side else one
        same = (i for i, known in enumerate(self._bases) if not self._sign_of(known - base))
        if (index := next(same, len(self._bases))) == len(self._bases):
            self._bases.append(base)
        m = self.value(Symbol("K") / self.face.teachers - start)
        # Bernoulli's inequality: 0 < base**m < 1/(1 + m·(1 - base)).
        return self._spare(index) / (one + m * (one - self._bases[index]))

    def _spare(self, key: Hashable) -> Ratio:
        if key not in self._spares:
            if len(self._spares) == _SPARES:
                raise Unsettled("too many quantities are not algebraic")
            self._spares[key] = Ratio.of(self.ring.gen(len(self.face.names) + len(self._spares)))
        return self._spares[key]

    def _sign_of(self, value: Ratio) -> int:
        side = self._polynomial_sign(value.top)
        return side and side * self._polynomial_sign(value.bottom)

    def _polynomial_sign(self, polynomial: fmpq_mpoly) -> int:
        if polynomial.degrees()[1] > 0:
            # The highest power of `INFINITE` outweighs the others.
            sides = map(self._polynomial_sign, coefficients(polynomial, 1)[::-1])
            return next((side for side in sides if side), 0)
        if polynomial.is_constant():
            return 0 if polynomial.is_zero() else 1 if polynomial.leading_coefficient() > 0 else -1
        sign, factors = self.face.factored(polynomial)
        for name, factor, times in factors:
            if name not in self._signs:
                self._signs[name] = self._factor_sign(name, factor)
            sign *= self._signs[name] ** times
        return sign

    def _factor_sign(self, name: str, factor: fmpq_mpoly) -> int:
        """The sign of an irreducible polynomial. This is where a question is noted."""
        known = {self.face.names.index(n): to_fmpq(value) for n, value in self.known.items()}
        if known.keys() & variables(factor):
            return self._polynomial_sign(factor.subs(known))  # type: ignore[arg-type]
        if self.face.is_long(factor) and self.is_binding:
            self.guesses.append(next(self._script, -1))
            return self.guesses[-1]
        if self.is_binding:
            self.face.asked.setdefault(name, factor)
        sign, (index, *others) = self.point.sign(factor), variables(factor)
        if not sign and not others and factor.total_degree() == 1 and index < len(self.face.names):
            value = self.point.values[index].rational
            if value is not None and self.face.names[index] != "K":
                self.known[self.face.names[index]] = value
        return sign
