"""Finding the condition on the parameters under which a computation has a given outcome.

The computation, such as "is this share stable?", is a program for the sign oracle. It is run on
every cell of the parameters' ranges, which gives a table: each row holds an outcome, and the signs
of all the polynomials that the program ever asked about. The caller proposes a short formula in
those signs that fits the table. The formula is then compared with the program on every cell. A cell
on which they differ becomes a new row, and a formula is returned only when there is no such cell.
The polynomials are called *quantities*, and their signs are at last written as SymPy relations.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import sympy
from flint import fmpq_mpoly

from analytic.algebra.cells_projection import evident_sign
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.intervals import along_range
from analytic.algebra.polynomials import coefficients, irreducible_factors, variables
from analytic.algebra.ratio import Ratio
from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Power, Symbol
from analytic.models.polynomials import ring
from analytic.proofs.claims.exclusions import Exclusions
from analytic.signs.sign_oracle import EXPANDED, Probe, faces, whole_K
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.terms import Applied, Evaluator, Unknown, raised

Outcome = TypeVar("Outcome")
#: The sign of each quantity, or None where it is undefined.
Signs = tuple[int | None, ...]

#: The most samples on one face where K is a symbol. Checking a condition on more takes minutes.
MAX_CASES = 1_000
#: With K left out, this many values of it are cases of their own.
_SMALL = 3
#: So many cells on which a proposal is wrong are gathered before the next proposal.
_MISSES = 40
#: The most opaque quantities that one condition may have.
_OPAQUE = 60
#: In the order in which a person prefers them, where they come to the same.
RELATIONS = {(0,): "==", (1,): ">", (-1,): "<", (0, 1): ">=", (-1, 0): "<=", (-1, 1): "!="}


class SignFormula(NamedTuple):
    """An `or` of `and`s, or if `is_conjunction` an `and` of `or`s.

    Each member of a group is the number of a quantity, and the signs that it is allowed.
    """

    groups: list[list[tuple[int, tuple[int, ...]]]]
    is_conjunction: bool

    def truth(self, signs: Mapping[int, int | None]) -> bool | None:
        """None where it depends on a quantity that is undefined."""
        outer, inner = (all, any) if self.is_conjunction else (any, all)
        low, high = (
            outer(
                inner(assumed if signs[k] is None else signs[k] in allowed for k, allowed in group)
                for group in self.groups
            )
            for assumed in (False, True)
        )
        return low if low == high else None


#: Proposes a formula that agrees with some rows, given how long each quantity is to write.
Proposer = Callable[[Iterable[tuple[Signs, bool]], Sequence[float]], SignFormula]


class Quantities(Evaluator):
    """Polynomials in x, the free parameters and K.

    Whatever is no polynomial in those, such as a**K, is *opaque*: it gets a variable of its own,
    and is put back when the condition is written down.
    """

    def __init__(self, model: Description) -> None:
        self._K = {"K": Fraction(K)} if (K := whole_K(model)) else {}
        self._free = model.free
        self._names = ("x", *model.free, "K")
        self.ring = ring(f"v{index}" for index in range(len(self._names) + _OPAQUE))
        self.definitions = {name: value for name, value in model.values.items() if name != "K"}
        self.compositions = {}
        self._pinned: Mapping[str, Fraction] = {}
        #: Whether the term in hand only suggests quantities, whose signs a probe then decides.
        self._is_hint = False
        self._opaque: dict[Hashable, Expr] = {}

    def ratio(self, term: Expr, pinned: Mapping[str, Fraction] | None = None) -> Ratio:
        self._pinned, self._is_hint = {**self._K, **(pinned or {})}, pinned is not None
        return self.value(term)

    def factors(self, term: Expr, pinned: Mapping[str, Fraction]) -> list[fmpq_mpoly]:
        """The factors of the term's numerator and denominator that have a closed form."""
        value = self.ratio(term, pinned)
        return [f for f in irreducible_factors([value.top, value.bottom]) if self.is_known(f)]

    def index(self, name: str) -> int:
        """Which variable a parameter is."""
        return self._names.index(name)

    def is_known(self, polynomial: fmpq_mpoly) -> bool:
        return not any(isinstance(node, Unknown) for node in self.term(polynomial).nodes())

    def term(self, polynomial: fmpq_mpoly) -> Applied:
        unused = [ZERO] * (_OPAQUE - len(self._opaque))
        return Applied(polynomial, (*map(Symbol, self._names), *self._opaque.values(), *unused))

    def leaf(self, term: Symbol | Unknown) -> Ratio:
        if isinstance(term, Unknown):
            return self._variable(term, term)
        if term.name in self._pinned:
            return self.number(self._pinned[term.name])
        return Ratio.of(self.ring.gen(self._names.index(term.name)))

    def power(self, term: Power) -> Ratio:
        base, exponent = self.value(term.base), self.value(term.exponent)
        whole = exponent.constant
        if whole is not None and (abs(whole) <= EXPANDED or "K" not in term.exponent.names):
            return raised(base, int(whole))
        # A power of 0 need not be 0: where K = 1, 0**(K - 1) is 1.
        is_positive = all(c > 0 for c in exponent.top.coeffs())
        if base.constant == 1 or (base.constant == 0 and (is_positive or self._is_hint)):
            return base
        plain = self.term(base.top) / self.term(base.bottom)
        key = f"{base.top}/{base.bottom}", f"{exponent.top}"
        return self._variable(key, Power(plain, term.exponent))

    def _variable(self, key: Hashable, meaning: Expr) -> Ratio:
        if key not in self._opaque and len(self._opaque) == _OPAQUE:
            raise Unsettled("too many quantities are not algebraic")
        self._opaque.setdefault(key, meaning)
        return Ratio.of(self.ring.gen(len(self._names) + list(self._opaque).index(key)))

    def expanded(self, polynomial: fmpq_mpoly) -> Any:
        """The polynomial in SymPy, multiplied out."""
        known = {sympy.Symbol(name): sympy.Integer(K) for name, K in self._K.items()}
        return sympy.powsimp(self.term(polynomial).to_sympy().xreplace(known), combine="exp")

    def factored(self, polynomial: fmpq_mpoly) -> tuple[Any, list[Any]]:
        """A number and factors, each of which is positive in the middle of the domain."""
        content, factors = polynomial.factor()
        middle = [
            along_range(span, Fraction(4 if span[0] == -math.inf else 3, 7))
            for span in self._free.values()
        ]
        point = [Fraction(1, 2), *middle, Fraction(8), *[Fraction(1, 2)] * _OPAQUE]
        parts = []
        for factor, times in factors:
            side = -1 if factor(*map(to_fmpq, point)) < 0 else 1
            content *= side**times
            parts.append(self.expanded(factor * side) ** times)
        return sympy.Rational(to_fraction(content)), parts

    def product(self, polynomial: fmpq_mpoly) -> Any:
        """The polynomial in SymPy, as a product of its factors."""
        content, parts = self.factored(polynomial)
        if content < 0 and (sums := [k for k, part in enumerate(parts) if part.is_Add]):
            content, parts[sums[-1]] = -content, -parts[sums[-1]]
        return sympy.Mul(content, *parts)

    def quotient(self, top: fmpq_mpoly, bottom: fmpq_mpoly, upright: bool = False) -> Any:
        """The ratio in SymPy, in lowest terms and with whole coefficients. If `upright`, what is
        below is positive in the middle of the domain."""
        lowest = Ratio.of(top, bottom)
        scale = _denominator(lowest.top, lowest.bottom)
        scale *= -1 if upright and self.factored(lowest.bottom)[0] < 0 else 1
        return self.product(lowest.top * scale) / self.product(lowest.bottom * scale)

    def square_root(self, polynomial: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """u and v such that the root is u·√v, with as much in u as has one sign on the domain."""
        content, factors = polynomial.factor()
        box = dict(enumerate(self._free.values(), 1))
        number = sympy.sqrt(abs(sympy.Rational(to_fraction(content)))).as_coeff_Mul()[0]
        outside = self.ring.constant(to_fmpq(Fraction(number.p, number.q)))
        for factor, times in factors:
            if times > 1 and set(variables(factor)) <= box.keys():
                outside *= (factor * (evident_sign(factor, box) or 0) or factor**0) ** (times // 2)
        return outside, polynomial / outside**2

    def surd(self, row: Sequence[fmpq_mpoly], plain: fmpq_mpoly, branch: int) -> tuple[Any, Any]:
        """-B + branch·√(B² - 4AC) and `plain`, with no common factor and no leading minus sign."""
        C, B, A = row
        outside, inside = self.square_root(B * B - 4 * A * C)
        common = plain.gcd(B).gcd(outside)
        common *= abs((outside / common).leading_coefficient())
        common /= _denominator(*(part / common for part in (plain, B, outside)))
        common *= 1 if self.factored(plain / common)[0] > 0 else -1
        root = self.product(outside * branch / common) * sympy.sqrt(self.product(inside))
        return self.product(-B / common) + root, self.product(plain / common)

    def relation(self, polynomial: fmpq_mpoly, signs: tuple[int, ...]) -> Any:
        """The SymPy relation which says that `polynomial` has one of `signs`."""
        left, right, side = self._sides(polynomial)
        mark = RELATIONS[tuple(sorted(sign * side for sign in signs))]
        return sympy.Rel(left, right, mark, evaluate=False)

    def _sides(self, polynomial: fmpq_mpoly) -> tuple[Any, Any, int]:
        """Left, right, and the sign by which left - right differs from the polynomial's."""
        K, used = len(self._names) - 1, variables(polynomial)
        if len(used) > 1 and all(c > 0 and any(powers) for powers, c in polynomial.terms()):
            return self.expanded(polynomial), sympy.S.Zero, 1
        for index in used if used[-1] <= K and len(polynomial) <= 4 else ():
            rest, *slope = coefficients(polynomial, index)
            # A multiple of a power of K is never zero, so one may divide by it.
            if len(slope) == len(slope[0]) == 1 and set(variables(slope[0])) <= {K}:
                bound = sympy.expand(-self.expanded(rest) / self.expanded(slope[0]))
                side = 1 if slope[0].leading_coefficient() > 0 else -1
                return sympy.Symbol(self._names[index]), bound, side
        constant = polynomial[(0,) * self.ring.nvars()]
        content, parts = self.factored(polynomial - constant)
        if constant and (len(polynomial) == 2 or len(parts) > 1):
            side = 1 if content > 0 else -1
            right = sympy.Rational(to_fraction(-constant * side))
            return sympy.powsimp(sympy.Mul(abs(content), *parts), combine="exp"), right, side
        above = self.ring.from_dict({powers: c for powers, c in polynomial.terms() if c > 0})
        if len(above) == 1 and above.is_constant():
            return self.expanded(above - polynomial), self.expanded(above), -1
        return self.expanded(above), self.expanded(above - polynomial), 1


class Cases(Generic[Outcome]):
    """The outcomes of a program over all the parameters, and the condition for each outcome."""

    def __init__(
        self,
        model: Description,
        quantities: Quantities,
        program: Callable[[Probe], Outcome],
        propose: Proposer,
    ) -> None:
        self._quantities, self._run, self._propose = quantities, program, propose
        sizes = _sizes(model)
        # Several eigenvalues give signs that imply one another, which only exact cells can show.
        coarse = model.dimension == 1 or len(model.free) > 2 or len(sizes) > 1
        self._faces = [face for K in sizes for face in faces(model, model.free, K, coarse)]
        exclusions = Exclusions(model.free, len(sizes) > 1)
        found: dict[str, fmpq_mpoly] = {}
        seen: list[tuple[Probe, Outcome]] = []
        for face in self._faces:
            most = MAX_CASES if "K" in face.open else None
            visits = list(islice(exclusions.watch(face, self._run), most))
            if len(visits) == most:
                raise Unsettled(f"every K at once gives more than {MAX_CASES:,} cases")
            seen += [visit for visit in visits if visit[0].turn == visits[-1][0].turn]
            pinned = [*face.pinned.items(), *(pair for p, _ in visits for pair in p.known.items())]
            ends = [Symbol(name) - value for name, value in dict.fromkeys(pinned)]
            parts = [f for term in ends for f in quantities.factors(term, {})]
            for term, known in dict.fromkeys(q for probe, _ in visits for q in probe.questions):
                parts += quantities.factors(term, {**face.pinned, **dict(known)})
            found |= {str(factor): factor for factor in parts}
        self.excluded = exclusions.listed()
        if not seen:
            raise InputError(
                f"{model} is undefined everywhere: {self.excluded[0].reason}. Use other values."
            )
        self.polynomials = list(found.values())
        self._terms = [quantities.term(polynomial) for polynomial in self.polynomials]
        self.rows = [(self._signs(probe), outcome) for probe, outcome in seen]

    def _sign(self, probe: Probe, quantity: int) -> int | None:
        try:
            return probe.sign(self._terms[quantity])
        except (Undefined, Unsettled):
            return None

    def _signs(self, probe: Probe) -> Signs:
        probe.is_binding = False
        return tuple(self._sign(probe, quantity) for quantity in range(len(self._terms)))

    def condition(self, holds: Callable[[Outcome], bool | None]) -> Any:
        """A SymPy condition that is true exactly where `holds` is true of the program's outcome.

        Where `holds` gives None, the condition may be either.
        """
        return self.written(self.formula(holds))

    def formula(self, holds: Callable[[Outcome], bool | None]) -> SignFormula:
        """The same condition, in the signs of `polynomials`."""
        costs = [2 + len(p) + int(p.total_degree()) / 2 for p in self.polynomials]
        while True:
            answers = ((signs, holds(outcome)) for signs, outcome in self.rows)
            table = [(signs, answer) for signs, answer in answers if answer is not None]
            formula = self._propose(table, costs)
            # A formula that asks for no sign is checked here alone, as the rows cover every cell.
            if any(formula.truth(dict(enumerate(signs))) != answer for signs, answer in table):
                raise Unsettled("the condition has no closed form")
            missed = list(islice(self._misses(formula, holds), _MISSES))
            if not missed:
                return formula
            self.rows += missed

    def written(
        self,
        formula: SignFormula,
        relation: Callable[[fmpq_mpoly, tuple[int, ...]], Any] | None = None,
    ) -> Any:
        outer, inner = (sympy.And, sympy.Or)[:: 1 if formula.is_conjunction else -1]
        relation = relation or self._quantities.relation
        groups = ([relation(self.polynomials[k], signs) for k, signs in g] for g in formula.groups)
        return outer(*(inner(*group) for group in groups))

    def _misses(
        self, formula: SignFormula, holds: Callable[[Outcome], bool | None]
    ) -> Iterator[tuple[Signs, Outcome]]:
        """The cells on which the formula is wrong. That there are none proves it."""
        used = sorted({k for group in formula.groups for k, _ in group})
        for face in self._faces if used else ():
            for probe in face.branched().probes():
                try:
                    outcome = self._run(probe)
                except Undefined:
                    continue
                if (truth := holds(outcome)) is not None:
                    signs = {quantity: self._sign(probe, quantity) for quantity in used}
                    if formula.truth(signs) != truth:
                        row = enumerate(self._signs(probe))
                        yield tuple(signs.get(k, sign) for k, sign in row), outcome


def _denominator(*polynomials: fmpq_mpoly) -> int:
    return math.lcm(*(int(c.denominator) for p in polynomials for c in p.coeffs()))


def _sizes(model: Description) -> list[int | tuple[Fraction, None] | None]:
    if not model.has_open_K:
        return [whole_K(model)]
    small = [n * model.step_of_K for n in range(1, _SMALL + 1)]
    return [*small, (Fraction(small[-1]), None)]
