"""Finding the condition on the parameters under which a computation has a given outcome.

The computation, such as "is this share stable?", is a program for the sign oracle. It is run on
every cell of the parameters' ranges, which gives a table: each row holds an outcome, and the signs
of all the polynomials that the program ever asked about. The caller proposes a short formula in
those signs that fits the table. The formula is then compared with the program on every cell. A cell
on which they differ becomes a new row, and a formula is returned only when there is no such cell.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import sympy
from flint import fmpq_mpoly

from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.models.model import Model
from analytic.proofs.claims.exclusions import Exclusions
from analytic.proofs.claims.quantities import Quantities
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import Probe, faces
from analytic.signs.symbolic_maps import Shape
from analytic.signs.syntax import Undefined, Unsettled

Outcome = TypeVar("Outcome")
#: The sign of each quantity, or None where it is undefined.
Signs = tuple[int | None, ...]

#: The most samples on one face where K is a symbol. Checking a condition on more takes minutes.
MAX_CASES = 1_000
#: With K left out, this many values of it are cases of their own.
_SMALL = 3
#: So many cells on which a proposal is wrong are gathered before the next proposal.
_MISSES = 40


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


class Cases(Generic[Outcome]):
    """The outcomes of a program over all the parameters, and the condition for each outcome."""

    def __init__(
        self,
        family: Shapes,
        quantities: Quantities,
        program: Callable[[Probe, Shape], Outcome],
        propose: Proposer,
    ) -> None:
        model, self._propose = family.model, propose
        self._family, self._quantities, self._program = family, quantities, program
        sizes = _sizes(model)
        self._faces = [face for K in sizes for face in faces(model, model.free, K, coarse=True)]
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
        self._polynomials = list(found.values())
        self._terms = [quantities.term(polynomial) for polynomial in self._polynomials]
        self.rows = [(self._signs(probe), outcome) for probe, outcome in seen]

    def _run(self, probe: Probe) -> Outcome:
        return self._program(probe, self._family.shape(probe))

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
        costs = [2 + len(p) + int(p.total_degree()) / 2 for p in self._polynomials]
        while True:
            answers = ((signs, holds(outcome)) for signs, outcome in self.rows)
            table = [(signs, answer) for signs, answer in answers if answer is not None]
            formula = self._propose(table, costs)
            # A formula that asks for no sign is checked here alone, as the rows cover every cell.
            if any(formula.truth(dict(enumerate(signs))) != answer for signs, answer in table):
                raise Unsettled("the condition has no closed form")
            missed = list(islice(self._misses(formula, holds), _MISSES))
            if not missed:
                break
            self.rows += missed
        outer, inner = (sympy.And, sympy.Or)[:: 1 if formula.is_conjunction else -1]
        relation = self._quantities.relation
        groups = ([relation(self._polynomials[k], signs) for k, signs in g] for g in formula.groups)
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


def _sizes(model: Description) -> list[int | tuple[Fraction, None] | None]:
    if not isinstance(model, Model) or isinstance(model.K, float):
        return [None]
    if model.K is not None:
        return [model.K]
    small = [n * (model.teachers or 1) for n in range(1, _SMALL + 1)]
    return [*small, (Fraction(small[-1]), None)]
