"""Deciding whether a claim is true at one probe of the sign oracle."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from analytic.algebra.cells_roots import Census
from analytic.models.expression import Expr, Power, Product, Sum, Symbol
from analytic.models.parse import expression
from analytic.signs.sign_oracle import INFINITE, Probe
from analytic.signs.symbolic_maps import Shape
from analytic.signs.syntax import (
    COUNT,
    STABLE_COUNT,
    Atom,
    Call,
    Claim,
    SignTest,
    Undefined,
    Unsettled,
    names_in,
    truth,
)


class PointOutcome(Enum):
    """What is so at one point of the domain."""

    HOLDS = "the claim holds"
    FAILS = "the claim fails"
    NOT_ASSUMED = "the assumption fails"
    LEFT_OUT = "the model or the claim is undefined"

    @classmethod
    def of(cls, answer: bool | None) -> "PointOutcome":
        return {True: cls.HOLDS, False: cls.FAILS, None: cls.NOT_ASSUMED}[answer]


@dataclass
class Judge:
    """Reduces each part of a claim to signs, for the map that `shape_at` gives at the probe.

    Fixed points are counted with certified bounds where those settle the claim, and otherwise in
    exact arithmetic. With `exact` they are always counted exactly.
    """

    shape_at: Callable[[Probe], Shape]
    probe: Probe
    claim: Claim
    assumption: Claim
    exact: bool = False
    _censuses: dict[bool, list[Census]] = field(default_factory=dict)

    def verdict(self) -> bool | None:
        """None where the assumption fails. Raises `Undefined` where the point is left out."""
        if not truth(self.assumption, self._atom):
            return None
        self.shape  # noqa: B018  A claim about the parameters alone needs a model too.
        return truth(self.claim, self._atom)

    @cached_property
    def shape(self) -> Shape:
        return self.shape_at(self.probe)

    def censuses(self, exact: bool) -> list[Census]:
        if exact not in self._censuses:
            with_stable = STABLE_COUNT in names_in(self.claim) | names_in(self.assumption)
            self._censuses[exact] = list(self.shape.censuses(self.probe, with_stable, exact))
        return self._censuses[exact]

    def _atom(self, atom: Atom) -> bool:
        if not atom.term.names & {COUNT, STABLE_COUNT}:
            return self._given(atom, Census(0, 0))
        censuses = self.censuses(self.exact)
        if len(censuses) == 1:
            return self._given(atom, censuses[0])
        try:
            answers = {self._given(atom, census) for census in censuses}
        except (Undefined, Unsettled):
            answers = set()
        return answers.pop() if len(answers) == 1 else self._given(atom, self.censuses(True)[0])

    def _given(self, atom: Atom, census: Census) -> bool:
        term = self._written_out(atom.term, census)
        if isinstance(atom, SignTest):
            return self.probe.sign(term) in atom.signs
        return self.shape.has(self.probe, atom.name, term)

    def _written_out(self, term: Expr, census: Census) -> Expr:
        """The term with f, df, abs and the counts replaced by what they come to here."""
        parts = tuple(self._written_out(part, census) for part in term.parts)
        match term:
            case Call(function="abs"):
                return -parts[0] if self.probe.sign(parts[0]) < 0 else parts[0]
            case Call():
                return self.shape.call(self.probe, term.function, parts[0])
            case Sum() | Product():
                return type(term)(parts)
            case Power():
                return Power(*parts)
            case Symbol() if term.name == COUNT:
                return INFINITE if census.roots == math.inf else expression(census.roots)
            case Symbol() if term.name == STABLE_COUNT:
                return expression(census.falling)
        return term
