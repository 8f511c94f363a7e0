"""What exact signs show of a whole box before it is subdivided.

Bounds cannot show that a point is a model, or that two things are equal, as they are in fixed(0).
"""

from collections.abc import Mapping
from contextlib import suppress

from analytic.algebra.intervals import End, Range
from analytic.errors import LangdynError
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Number, Symbol
from analytic.models.kept_states import KeepsStates
from analytic.proofs.claims.exclusions import Exclusions
from analytic.proofs.claims.judge import Judge, shapes_of
from analytic.signs.families import TheoremsAlone, require_model
from analytic.signs.sign_oracle import Probe, faces, whole_K
from analytic.signs.syntax import (
    ALWAYS,
    Atom,
    Claim,
    Compound,
    Property,
    SignTest,
    Undefined,
    Unsettled,
    atoms,
    calls_in,
    conjuncts,
    has_counts,
    names_in,
    shares_in,
    truth,
)
from analytic.systems.families.domain import holds_throughout
from analytic.systems.families.family import Family

Ranges = Mapping[str, tuple[End, End]]


def is_closed_short(model: Description, claim: Claim) -> bool:
    """Whether the closed form in K is short wherever the claim reads a map of one variable."""
    tally = form_of(model.sole_learner).tally
    if tally and not tally.teachers:
        return True
    shares = {model.resolve(share) for share in shares_in(claim)}
    return shares <= {ZERO, ONE} and not has_counts(claim)


def keeps_states(model: Description, box: Ranges) -> bool:
    """True only if typed formulas of several variables keep their domain throughout a closed box.
    The sign oracle does not check that."""
    typed = [own for own in model.conditions() if isinstance(own, KeepsStates)]
    return all(c.is_evident(box) or holds_throughout(c, box) for c in typed)


def _is_plain(claim: Claim) -> bool:
    """Whether it is defined everywhere, and asks nothing of the map."""
    if calls_in(claim) or has_counts(claim):
        return False
    return all(isinstance(atom, SignTest) and atom.term.is_total for atom in atoms(claim))


def _holds(plain: Claim, probe: Probe) -> bool:
    return truth(plain, lambda a: isinstance(a, SignTest) and probe.sign(a.term) in a.signs)


class Premises:
    """The box is closed, and the assumption fails outside it."""

    def __init__(self, model: Description, assumption: Claim, box: Ranges) -> None:
        self._model, self._box, self._K = model, box, whole_K(model)
        self._parts, self._conditions = list(conjuncts(assumption)), model.conditions()
        #: Signs cannot be had of functions. Bounds must then show that the closed box has models.
        self._bounded = [] if model.is_rational else self._conditions
        self._conditions = [] if self._bounded else self._conditions
        self._plain = Compound("and", tuple(filter(_is_plain, self._parts)))
        #: The theorems on which the answers of `known` rest.
        self.cited: set[str] = set()

    def _is_assumed(self, probe: Probe) -> bool:
        """False only if the assumption fails. Raises `Undefined` where it may hold of no model."""
        if is_assumed := _holds(self._plain, probe):
            require_model(probe, self._conditions)
        return is_assumed

    def left_out(self, domain: Mapping[str, Range], exclusions: Exclusions) -> Exclusions:
        """Adds the points that are no models. Raises `Unsettled` if any is inside the box."""
        sides = {name: self._box[name] for name in self._model.free}
        is_shown = all(holds_throughout(condition, sides) for condition in self._bounded)
        if not (is_shown and (self._bounded or keeps_states(self._model, sides))):
            raise Unsettled("the box could not be shown to hold only models")
        try:
            for probe in faces(self._model, self._box, self._K)[-1].probes():
                require_model(probe, self._conditions)
        except Undefined:
            raise Unsettled("the box holds points that are no models") from None
        for face in faces(self._model, domain, self._K):
            list(exclusions.watch(face, self._is_assumed))
        return exclusions

    def known(self, atom: Atom) -> bool | None:
        """The truth of the atom, if a theorem or a short closed form shows that it is the same at
        every model in the box that may be assumed."""
        model, answers, cited = self._model, set(), set()
        is_several = model.dimension > 1
        if is_several and has_counts(atom):
            return None
        if not model.is_rational and not _is_plain(atom):
            lines = map(Number, [] if is_several else Family(model, budget=-1).lines)
            return any(atom == Property(line, "fixed") for line in lines) or None
        is_short = is_several or is_closed_short(model, atom)
        family = shapes_of(model, closed=True) if is_short else TheoremsAlone(model)
        with suppress(Undefined, Unsettled, LangdynError):
            for face in faces(model, self._box, self._K)[::-1]:
                for probe in face.probes():
                    try:
                        if not self._is_assumed(probe):
                            continue
                    except Undefined:
                        continue
                    judge = Judge(family.shape, probe, atom, ALWAYS, False, family.theorems)
                    answers.add(_holds(atom, probe) if _is_plain(atom) else judge.verdict())
                    cited.update(judge.cited)
                    if len(answers) > 1:
                        return None
            self.cited |= cited
            return answers.pop() if answers else None
        return None

    def is_met(self) -> bool:
        """True only if the assumption holds somewhere. It may ask that x is fixed, as some x is."""
        fixed = Property(Symbol(self._model.variable), "fixed")
        others = Compound("and", tuple(part for part in self._parts if part != fixed))
        if not _is_plain(others) or (fixed in self._parts and fixed.term.names & names_in(others)):
            return False
        return any(map(self._is_assumed, faces(self._model, self._box, self._K)[-1].probes()))
