"""Proving or refuting a claim for all values of the free parameters.

At one value of K, the sign oracle cuts the ranges of the parameters into finitely many cells, on
each of which the claim is either true throughout or false throughout. The claim is proved if it is
true at one sample of every cell. A sample at which it is false is not yet believed: its numbers are
put into the model itself, and only if the claim fails there too is it a counterexample.

With one free parameter, a list of the bifurcations takes the place of the cells where those are
slow to find. It is the only route for several variables, and for a map that is not algebraic.

A claim about every K is first proved for small K, one at a time. After K = 1, 2, 4, 8 and so on the
prover attempts a *leap*: one proof for all larger K, in which K is a real variable of a closed form
of the map. That covers more points than there are models, so a failed leap refutes nothing.
"""

import math
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import chain, islice, product
from typing import NamedTuple, Protocol

from analytic.algebra.intervals import Range, united
from analytic.algebra.real import Real
from analytic.errors import InputError, LangdynError, LimitError, NoModel, Undecided, listing
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Number, Power, Product, Sum, Symbol
from analytic.models.rounding import rule_digits
from analytic.proofs.bifurcations.scaling import scaling_of
from analytic.proofs.claims.exclusions import (
    Exclusion,
    Exclusions,
    enclosing_words,
    first_sentence,
    whole_numbers,
)
from analytic.proofs.claims.judge import (
    Counter,
    Judge,
    PointOutcome,
    TurnsOnRounding,
    census_of,
    holds_at,
    shapes_of,
)
from analytic.proofs.claims.premises import Premises, Ranges, is_closed_short, keeps_states
from analytic.proofs.claims.surveyed import Segment, Surveyor, has_many_grammars, pieces
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.signs.families import EXPANDED_K, Shapes, TheoremsAlone
from analytic.signs.sign_oracle import Probe, faces, whole_K
from analytic.signs.syntax import (
    Claim,
    Compound,
    Property,
    SignTest,
    Undefined,
    Unsettled,
    atoms,
    calls_in,
    has_counts,
    shares_in,
)
from analytic.systems.families.family import MAX_EXPANSION

#: The utterances per teacher after which a leap is attempted.
_LEAPS = (1, 2, 4, 8, 16, 32)
#: Once one value of K takes so many seconds, larger ones are not checked for long.
_PATIENCE = 0.5
#: Past this `expansion_work`, counts come sooner from the bifurcations than from cells.
_QUICK_CELLS = 2e6
#: Up to these K, cells in two parameters are quick, are slow, and may still be within reach.
_PLANE_K = 3, 8, 30
#: A leap is given up after so many samples at which the claim only seemed to fail.
_MOST_LEADS = 20
#: The largest K, and the most comparisons, of a proof that is known to be brief.
_BRIEF_K, _BRIEF_TESTS = 100_000, 8

_CELLS = "exact signs on every cell of a cylindrical decomposition, boundaries included"
_LISTED = "the complete list of bifurcations, with the portraits between and at them"
_BOXED = "bounds on the map and its derivatives, on each part of a subdivided rectangle"
_EVALUATED = "certified evaluation, as nothing is free"

_NO_ROUTE = (
    "for such a model a proof needs a claim about counts and stability with one free parameter, "
    "or a closed box of models on which the map has bounds"
)
_NO_MODEL = PointOutcome.LEFT_OUT, None

#: A value for each free parameter, and for the share if the claim names it.
Values = Mapping[str, Fraction]


class Conclusion(NamedTuple):
    """What the prover has found. `holds` is None if the claim is neither proved nor refuted."""

    holds: bool | None
    method: str
    counterexample: Mapping[str, Real | int] | None = None
    excluded: tuple[Exclusion, ...] = ()
    left_over: tuple[str, ...] = ()
    #: Whether the prover is still at work, and a later conclusion will replace this one.
    is_interim: bool = False


class Observer(Protocol):
    """Is told of each part of the domain that is settled, and of its K."""

    def add_face(
        self, K: int | None, seen: Sequence[tuple[Probe, PointOutcome]], is_partial: bool
    ) -> None: ...

    def add_piece(self, K: int | None, piece: Segment) -> None: ...

    def add_box(self, K: int | None, box: Ranges) -> None: ...


class _Refuted(Exception):
    """Ends a proof at a counterexample. K is None if the model has its own."""

    def __init__(self, method: str, point: Mapping[str, Real], K: int | None) -> None:
        self.conclusion = Conclusion(False, method, {**point, **({} if K is None else {"K": K})})


def _is_short(term: Expr) -> bool:
    nodes = list(islice(term.nodes(), 4 * _BRIEF_TESTS))
    powers = (node for node in nodes if isinstance(node, Power))
    numbers = (node.value for node in nodes if isinstance(node, Number))
    return (
        len(nodes) < 4 * _BRIEF_TESTS
        and all(isinstance(node, Number | Symbol | Sum | Product | Power) for node in nodes)
        and all(isinstance(p.base, Symbol) and p.whole in range(-4, 5) for p in powers)
        and all(abs(number.numerator) + number.denominator < 1 << 64 for number in numbers)
    )


@dataclass
class Prover:
    """The proof of `claim` at every point of `domain` that satisfies `assumption`."""

    model: Description
    claim: Claim
    assumption: Claim
    domain: Ranges
    #: The values of K to cover. None means the model's own K, and an empty list every K.
    sizes: Sequence[int] | None
    #: Guesses at a counterexample, which are tried before each proof. No proof rests on them.
    suspects: Sequence[Values]
    observer: Observer
    #: The proved lists of fixed points and of bifurcations.
    counter: Counter
    surveyor: Surveyor
    #: Whether to give up where a theorem or the list of bifurcations does not settle the claim.
    is_brief: bool = False

    def __post_init__(self) -> None:
        #: The values of K that are proved, and what could not be settled, with the reason.
        self._done: list[int] = []
        self._left: list[str] = []
        #: Whether any model satisfies the assumption. Without one, a proof would be empty.
        self._has_point = False
        #: Why a point at the K in hand could not be decided, if the rule's rounding was the cause.
        self._rounding: TurnsOnRounding | None = None
        #: The theorems on which the proof so far rests.
        self._cited: set[str] = set()
        self._both = Compound("and", (self.claim, self.assumption))
        self._has_counts, self._is_line = has_counts(self._both), self.model.dimension == 1
        #: Whether the sign oracle can read all that the claim asks of the map.
        self._has_shapes = self.model.is_algebraic and (
            self._is_line or (self.model.is_rational and not self._has_counts)
        )
        #: The routes by which some K was settled.
        self._routes: set[str] = set()
        self._exclusions = Exclusions(self.domain, self.sizes is not None)
        self._teachers = self.model.step_of_K

    def prove(self) -> Iterator[Conclusion]:
        """Yield what is known after each step, so that a time limit loses nothing."""
        try:
            if self.sizes is None or self.sizes:
                for index, K in enumerate(self.sizes or [None]):
                    rest = list(self.sizes[index:]) if self.sizes else None
                    yield self._undecided(whole_numbers(rest) if rest else "the whole domain")
                    self._one(K)
                method = ", or ".join(sorted(self._routes)) if self.domain else _EVALUATED
                method += ", for each K" * bool(self.sizes)
            else:
                method = yield from self._every_K()
        except _Refuted as refutation:
            yield refutation.conclusion
            return
        if self._left:
            yield self._undecided()
        elif self._has_point:
            if self._cited:
                method = f"{listing(sorted(self._cited))}, with {method}"
            yield Conclusion(True, method, None, self._exclusions.listed())
        elif excluded := self._exclusions.listed():
            raise InputError(
                f"no point is left to test the claim on: {excluded[0].reason}. "
                "Use other values, or another claim."
            )
        else:
            raise InputError("the assumption holds at no point of the domain. Use a weaker one.")

    def briefly(self) -> "Prover | None":
        """A prover that is sure to end in a moment, if the question has one: the parameter only
        scales the share, or the learner has two states, and the claim is short."""
        model, tests = self.model, list(atoms(self._both))
        if not (self._is_line and 0 < (whole_K(model) or 0) <= _BRIEF_K and model.is_rational):
            return None
        if len(self.domain) != 1 or self.domain != model.free or len(tests) > _BRIEF_TESTS:
            return None
        if not all(isinstance(test, SignTest) for test in tests) or calls_in(self._both):
            return None
        terms = [*(test.term for test in tests), *map(model.resolve, model.entries())]
        terms += model.values.values()
        if not all(map(_is_short, terms)):
            return None
        is_switch = (online := form_of(model).automaton) and online.switches and not online.teachers
        return replace(self, is_brief=True) if is_switch or scaling_of(model, *model.free) else None

    def search(self, points: Iterable[tuple[int | None, Values]]) -> Iterator[Conclusion]:
        """Yield a refutation, if the claim fails at one of these guesses, each with its K."""
        try:
            for K, values in points:
                self._try(K, values)
        except _Refuted as refutation:
            yield refutation.conclusion

    def _undecided(self, *pending: str) -> Conclusion:
        method = "no proof and no counterexample was found"
        if self._done:
            method = f"it holds for {whole_numbers(self._done)}, and beyond that {method}"
        left = (*self._left, *pending)
        return Conclusion(None, method, None, self._exclusions.listed(), left, bool(pending))

    def _every_K(self) -> Generator[Conclusion, None, str]:
        """Cover every K, and return the method in words. What is not covered is left over."""
        reason, can_leap = "the map has no closed form in K", self._has_shapes
        for each in range(1, _LEAPS[-1] + 1):
            K, start = each * self._teachers, time.process_time()
            yield self._undecided(f"K >= {K}")
            self._one(K)
            is_slow = time.process_time() - start > _PATIENCE
            if can_leap and each in _LEAPS:
                yield self._undecided(f"K > {K}")
                try:
                    if self._decompose(shapes_of(self.model), None, (Fraction(K), None)):
                        return (
                            f"{_CELLS}, for {whole_numbers(self._done)} and then for "
                            f"{'' if self._cited else 'the closed form in '}every K > {K} at once"
                        )
                    reason = "bounds on the closed form in K do not settle it"
                except (Unsettled, LimitError, Undecided) as error:
                    # One theorem starts at K = 3.
                    reason, can_leap = first_sentence(error), K < 2
            if is_slow and (not can_leap or each >= _LEAPS[2]):
                break
        self._left.append(f"K > {K}: {reason}")
        return ""

    def _one(self, K: int | None) -> None:
        """Settle the claim at one K, which is the model's own if None."""
        try:
            model = self._at(K)
        except InputError as error:
            # A value such as b=2/K is no chance at K = 1. The closed form leaves such a K out
            # where the assumption lets it in.
            is_settled = False
            with suppress(Unsettled):
                is_settled = self._has_shapes and self._decompose(shapes_of(self.model), K)
            if not is_settled:
                if not isinstance(error, NoModel):
                    raise
                for face in faces(self.model, self.domain, K):
                    self._exclusions.add(face, error.reason)
            self._done += [] if K is None else [K]
            return
        except Unsettled as error:
            self._left.append(f"K = {K}: {error}")
            return
        self._rounding = None
        try:
            if not self.domain:
                self._evaluate(model, K)
            elif not self._without_cells(model, K):
                for values in self.suspects:
                    self._try(K, values)
                if not self._has_shapes:
                    raise Unsettled(_NO_ROUTE)
                if not self._decompose(shapes_of(model), K):
                    reason = "bounds on a power or a failed check leave it open"
                    raise self._rounding or Unsettled(reason)
        except (Unsettled, LimitError, Undecided) as error:
            where = "the whole domain" if K is None else f"K = {K}"
            self._left.append(f"{where}: {first_sentence(error)}")
        else:
            self._done += [] if K is None else [K]

    def _at(self, K: int | None) -> Description:
        model = self.model if K is None else self.model.subs(K=K)
        if names := model.free.keys() - self.domain.keys():
            raise Unsettled(f"the rule holds {min(names)} at some K only")
        return model

    def _evaluate(self, model: Description, K: int | None) -> None:
        """Settle the claim where nothing is free, so that there is only one point."""
        try:
            answer = holds_at(model, {}, self.claim, self.assumption, self.counter, True)
        except Undefined as reason:
            self._exclusions.add(faces(model, {}, whole_K(model))[0], first_sentence(reason))
            return
        if answer is False:
            raise _Refuted(_EVALUATED, {}, K)
        self._has_point |= bool(answer)

    def _without_cells(self, model: Description, K: int | None) -> bool:
        """Whether the claim is settled without multiplying the map out. Raises `Unsettled` if that
        fails, and cells are out of reach too."""
        if self.is_brief:
            route = self._by_theorems if form_of(model).automaton else self._along
            if form_of(model).expansion_work() < _QUICK_CELLS or not route(model, K):
                raise Unsettled("the brief route is not the best one")
            return True
        size = whole_K(model) or 0
        routes = [self._surveyed, self._unexpanded, self._boxed]
        if self._has_shapes and not is_closed_short(model, self._both):
            is_listed = len(self.domain) == 1 and not calls_in(self._both)
            routes = [self._by_theorems, self._boxed, self._unexpanded]
            routes.insert(0 if is_listed else 2, self._surveyed)
        failure = None
        for route in routes:
            try:
                if route(model, K):
                    return True
            except (Unsettled, LimitError, Undecided) as error:
                failure = failure or error
                if len(model.free) > 1 and size > _PLANE_K[2]:
                    break
        if failure is None:
            return False
        most = EXPANDED_K if self._has_counts else _PLANE_K[2]
        is_far = len(model.free) > 1 and size > most
        if is_far or not self._has_shapes or form_of(model).expansion_work() > MAX_EXPANSION:
            raise failure
        return False

    def _by_theorems(self, model: Description, K: int | None) -> bool:
        with suppress(Unsettled, LimitError):
            is_large = self._is_line and (whole_K(model) or 0) > _PLANE_K[0]
            return is_large and self._decompose(TheoremsAlone(model), K)
        return False

    def _surveyed(self, model: Description, K: int | None) -> bool:
        """Whether a theorem or the list of bifurcations settles the claim. Where cells are quick
        they are preferred."""
        if len(model.free) != 1 or len(self.domain) != 1 or rule_digits(model):
            return False
        if self._has_shapes and self._has_counts:
            if form_of(model).expansion_work() < _QUICK_CELLS:
                return False
            if self._by_theorems(model, K):
                return True
        elif self._has_shapes:
            has_property = any(isinstance(atom, Property) for atom in atoms(self._both))
            is_small = (whole_K(model) or 0) <= EXPANDED_K and not has_many_grammars(model)
            if is_small or not has_property:
                return False
            is_short = is_closed_short(model, self._both)
            if (self._unexpanded if is_short else self._by_theorems)(model, K):
                return True
        elif any(call.function != "abs" for call in calls_in(self._both)):
            return False
        try:
            return self._along(model, K)
        except InputError as error:
            if not self._has_shapes:
                raise
            raise Unsettled(str(error)) from None

    def _boxed(self, model: Description, K: int | None) -> bool:
        """Whether subdivision proves the claim, where cells would be slow or cannot be had."""
        size = whole_K(model) or 0
        is_small = self._has_shapes and size <= (
            _PLANE_K[0] if len(self.domain) > 1 else EXPANDED_K
        )
        if is_small or rule_digits(model) or not (self._has_counts or shares_in(self._both)):
            return False
        from analytic.proofs.claims.boxed import BoxSearch, box_of, inner_point

        box, is_brief = box_of(model, self.domain, self.assumption), False
        if self._has_shapes and size <= _PLANE_K[1]:
            # The corners of the whole domain are mostly tangencies, which only cells settle.
            box, is_brief = None if box == self.domain else box, size <= _PLANE_K[0] + 2
        if box is None:
            return False
        premises = Premises(model, self.assumption, box)
        try:
            search = BoxSearch(model, self.claim, self.assumption, box, premises.known)
            exclusions = premises.left_out(self.domain, deepcopy(self._exclusions))
        except Unsettled:
            return False
        corners = (dict(zip(box, ends, strict=True)) for ends in product(*box.values()))
        fails, is_met = partial(self._fails_by_bounds, model, K), 0
        # With many grammars and a large K, one sample can take longer than a brief search.
        is_costly = size > _PLANE_K[2] and len(model.grammars) > 2
        left = search.doubtful(fails, True) if is_costly else [box]
        if left:
            is_met = sum(self._try(K, point) for point in (inner_point(box), *corners))
            left = search.doubtful(fails, is_brief)
        for part in left[:: len(left) // 10 + 1]:
            self._try(K, inner_point(part))
        if left:
            near = left[len(left) // 2].items()
            if self._has_counts and len(model.free) == len(self.domain) > 1 and not is_brief:
                self._across(model, K, box, inner_point(dict(near)))
            where = ", ".join(f"{name} = {float(low):.3g}" for name, (low, _) in near)
            raise Unsettled(f"subdivision leaves parts of the domain open, as near {where}")
        if not (is_met or search.has_point or premises.is_met()):
            raise Unsettled("no point was found at which the assumption holds")
        self._has_point, self._exclusions = True, exclusions
        self._cited |= premises.cited
        self._routes.add(_BOXED)
        self.observer.add_box(K, box)
        return True

    def _fails_by_bounds(self, model: Description, K: int | None, values: Values) -> None:
        """Put back a point at which bounds show that the claim fails. They stand in for that where
        the model's own list of fixed points is not complete."""
        point = {name: Real(value) for name, value in values.items()}
        try:
            if holds_at(model, values, self.claim, self.assumption, self.counter) is False:
                raise _Refuted("putting sample points into the model", point, K)
        except Unsettled:
            if model.dimension > 1:
                raise _Refuted(_BOXED, point, K) from None
        except (Undefined, LangdynError):
            return

    def _across(self, model: Description, K: int | None, box: Ranges, point: Values) -> None:
        """Look for a counterexample on the lines through a point, where it may be a bifurcation."""
        for name in point:
            others = {other: value for other, value in point.items() if other != name}
            try:
                line = model.subs(**others, **{name: box[name]})
                for piece in pieces(line, self.claim, self.assumption, self.surveyor):
                    if piece.outcome == PointOutcome.FAILS:
                        self._put_back(line, K, piece)
            except (Unsettled, LangdynError):
                continue
            except _Refuted as found:
                values = {**point, **(found.conclusion.counterexample or {})}
                whole = {other: Real.of(values[other]) for other in point}
                raise _Refuted(found.conclusion.method, whole, K) from None

    def _along(self, model: Description, K: int | None) -> bool:
        """Settle the claim from the list of bifurcations, or raise `Unsettled`."""
        (name,), settled, doubts = model.free, [], []
        for piece in pieces(model, self.claim, self.assumption, self.surveyor):
            if piece.outcome in (None, PointOutcome.FAILS) or piece[1:] == _NO_MODEL:
                piece = self._put_back(model, K, piece)
            if piece.outcome is None:
                doubts.append(piece.interval)
            settled.append(piece)
        if doubts:
            words = [enclosing_words(name, doubt) for doubt in united(doubts)]
            raise Unsettled(f"the list of bifurcations does not settle {listing(words[:4])}")
        for piece in settled:
            self._has_point |= piece.outcome == PointOutcome.HOLDS
            if piece.outcome == PointOutcome.LEFT_OUT:
                self._exclusions.add_interval(K, piece.interval, piece.reason or "it is no model")
            self.observer.add_piece(K, piece)
        self._routes.add(_LISTED)
        return True

    def _put_back(self, model: Description, K: int | None, piece: Segment) -> Segment:
        """What the model itself says at the piece's sample. That settles a single value, and can
        refute the claim on an interval. At an irrational value the certificate stands in for it."""
        (name,), sample, is_open = model.free, piece.sample, piece.outcome is None
        if (value := sample.rational) is None:
            if piece.outcome == PointOutcome.FAILS:
                method = "the list of bifurcations, which certifies the portrait at this value"
                raise _Refuted(method, {name: sample}, K)
            return piece
        try:
            # Cells are slow to count with, and are kept for what the list does not settle.
            question = self.claim, self.assumption, self.counter, is_open or not piece.is_point
            answer = holds_at(model, {name: value}, *question)
        except Undefined as error:
            reason = first_sentence(error)
            try:
                model.subs(**{name: value})
            except NoModel as refusal:
                reason = refusal.reason
            if piece.outcome == PointOutcome.LEFT_OUT or (is_open and piece.is_point):
                return Segment(piece.interval, PointOutcome.LEFT_OUT, reason)
            return Segment(piece.interval, None)
        except Unsettled:
            if piece.outcome == PointOutcome.FAILS and piece.is_point:
                raise _Refuted(_LISTED, {name: sample}, K) from None
            return Segment(piece.interval, None)
        if answer is False:
            method = "the list of bifurcations, checked by putting the point back in"
            raise _Refuted(method, {name: sample}, K)
        if piece.outcome == PointOutcome.LEFT_OUT and answer is None:
            return piece
        return Segment(
            piece.interval, PointOutcome.of(answer) if is_open and piece.is_point else None
        )

    def _unexpanded(self, model: Description, K: int | None) -> bool:
        """Whether the closed form of the map proves the claim at a large K."""
        if (whole_K(model) or 0) <= EXPANDED_K or not self._has_shapes:
            return False
        with suppress(Unsettled, LimitError):
            return self._decompose(shapes_of(model, closed=True), K)
        return False

    def _decompose(self, family: Shapes, K: int | None, beyond: Range | None = None) -> bool:
        """Whether the claim holds on every cell, at one K or at all in a range `beyond`. False
        means that it seemed to fail somewhere, but that the model itself did not bear this out."""
        exclusions, leads = deepcopy(self._exclusions), 0
        met: list[Probe] = []
        cited: set[str] = set()
        seen: list[list[tuple[Probe, PointOutcome]]] = []

        def verdict(probe: Probe) -> bool | None:
            judge = Judge(family.shape, probe, self.claim, self.assumption, False, family.theorems)
            try:
                answer = judge.verdict()
            except Undefined:
                seen[-1].append((probe, PointOutcome.LEFT_OUT))
                raise
            except Unsettled:
                if probe.face.open or (self._is_line and not self.is_brief):
                    raise
                # A theorem or a formula often fails at a corner, which is a single model.
                values = {name: probe.face.pinned[name] for name in self.domain}
                return holds_at(self._at(K), values, self.claim, self.assumption, self.counter)
            seen[-1].append((probe, PointOutcome.of(answer)))
            cited.update(judge.cited)
            return answer

        for face in faces(family.model, self.domain, beyond or K or whole_K(family.model)):
            seen.append([])
            for probe, answer in exclusions.watch(face, verdict):
                if answer:
                    met.append(probe)
                elif answer is not None:
                    self._follow(family, probe, K)
                    if (leads := leads + 1) > (_MOST_LEADS if "K" in face.open else 0):
                        return False
            # Slices of the face are run too, to put what is left out into words.
            seen[-1] = [pair for pair in seen[-1] if pair[0].face is face]
        # Where each K is cheap, a few more of them may say exactly which are left out.
        is_early = not self.domain and beyond is not None and beyond[0] < _LEAPS[-1]
        if leads or (exclusions.is_vague and is_early):
            return False
        if rule_digits(family.model):
            # The cells are those of the rule as it was rounded, which must not decide any of them.
            for probe, _ in chain(*seen):
                for pair in self._near(probe, K):
                    self._try(*pair)
            if self._rounding:
                return False
        is_partial = not keeps_states(family.model, family.model.free)
        if met and not self._has_point:
            # An assumption such as 2*K == 5 holds at some samples, but for no model.
            near = (pair for probe in met for pair in self._near(probe, K))
            is_doubtful = is_partial or all(probe.is_abstract for probe in met)
            if is_doubtful and not any(self._try(*pair) for pair in near):
                return False
            self._has_point = True
        if is_partial:
            exclusions.add_vague("the map is undefined in its domain, or leaves it")
        self._exclusions = exclusions
        self._cited |= cited
        self._routes.add(_CELLS)
        for outcomes in filter(None, seen):
            self.observer.add_face(K, outcomes, is_partial)
        return True

    def _near(self, probe: Probe, K: int | None) -> list[tuple[int | None, dict[str, Fraction]]]:
        """The models nearest to a sample, whose K may be fractional. An irrational one has none."""
        point = probe.coordinates
        values = {name: v for name in self.domain if (v := point[name].rational) is not None}
        if len(values) < len(self.domain):
            return []
        if "K" not in probe.face.open:
            return [(K, values)]
        each = float(point["K"]) / self._teachers
        return [(n * self._teachers, values) for n in sorted({math.floor(each), math.ceil(each)})]

    def _follow(self, family: Shapes, probe: Probe, K: int | None) -> None:
        """Put a sample at which the claim fails back into the model."""
        method = "a cell of a cylindrical decomposition, checked by putting the point back in"
        for size, values in (near := self._near(probe, K)):
            self._try(size, values, method)
        point = {name: probe.coordinates[name] for name in self.domain}
        if near or probe.is_abstract:
            return
        if rule_digits(family.model):
            self._rounding = TurnsOnRounding(
                "it fails only at an irrational point that moves with the rounding of the rule"
            )
        elif self._fails_in_field(family, probe, point):
            raise _Refuted(method, point, K)

    def _fails_in_field(self, family: Shapes, probe: Probe, point: Mapping[str, Real]) -> bool:
        """Whether the claim fails at an irrational sample, in exact arithmetic with its numbers.

        A count of fixed points must also agree with the list of them that the model itself gives.
        """
        around = {name: point[name].refine(12).bounds for name in family.model.free}
        if not keeps_states(family.model, around):
            return False
        again = Probe(probe.face, probe.point)
        judge = Judge(family.shape, again, self.claim, self.assumption, exact=True)
        if judge.verdict() is not False:
            return False
        if self._has_counts:
            with suppress(LangdynError):
                model = family.model.subs(**{name: point[name] for name in family.model.free})
                return [census_of(portrait_of(model))] == judge.shape.censuses(again, True, True)
        return True

    def _try(
        self, K: int | None, values: Values, method: str = "putting sample points into the model"
    ) -> bool:
        """Whether the assumption and the claim are seen to hold. Raises if the claim fails."""
        try:
            answer = holds_at(self._at(K), values, self.claim, self.assumption, self.counter)
        except TurnsOnRounding as reason:
            self._rounding = reason
            return False
        except (Undefined, Unsettled, LangdynError):
            return False
        if answer is False:
            raise _Refuted(method, {name: Real(value) for name, value in values.items()}, K)
        return bool(answer)
