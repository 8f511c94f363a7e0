"""Deciding a claim at one point: a probe of the sign oracle, or numbers put into the model.

A rule that holds rounded floats is only close to the rule that was meant. Its map and slope are
then taken to lie anywhere within that rounding, so that the rounding never decides an answer.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain
from typing import Any, cast

from flint import arb

from analytic.algebra import balls
from analytic.algebra.cells_roots import Census
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, NoModel, Undecided
from analytic.forms.reading import community_of, learners_of
from analytic.models.description import Description
from analytic.models.expression import (
    ONE,
    ZERO,
    Algebraic,
    Expr,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
)
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.rounding import rule_digits
from analytic.models.states import State, runs
from analytic.proofs.fixed_points.classify import curve_portrait
from analytic.proofs.fixed_points.portrait import census_from_ends, quick_portrait
from analytic.proofs.fixed_points.records import Portrait, Stability
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import INFINITE, Face, Probe, whole_K
from analytic.signs.symbolic_maps import Shape, is_share
from analytic.signs.syntax import (
    COUNT,
    STABLE_COUNT,
    Atom,
    Claim,
    ClaimCall,
    SignTest,
    StateTerm,
    Undefined,
    Unsettled,
    calls_in,
    has_counts,
    names_in,
    truth,
)
from analytic.signs.terms import Unknown
from analytic.signs.theorems import DOMINANCE, Theorems, is_linear
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from analytic.systems.rings import times
from analytic.systems.system import System, enclosure

_BITS = 160
#: Anything smaller is only known to lie between 0 and this.
_TINY = Fraction(1, 1 << 20_000)
#: The longest fractions in a next state, and the most complex solutions that cells may have.
_EXACT_BITS, _MOST_SOLUTIONS = 1_000_000, 100


#: Lists the fixed points of a model with numbers.
Counter = Callable[[Description], Portrait]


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

    A part is settled by a theorem if one will do. Fixed points are otherwise counted with
    certified bounds where those settle the claim, and else exactly, as they always are if `exact`.
    """

    shape_at: Callable[[Probe], Shape]
    probe: Probe
    claim: Claim
    assumption: Claim
    exact: bool = False
    theorems_at: Callable[[Probe], Theorems | None] = lambda probe: None
    #: The theorems that hold at the probe, once some part has needed a model.
    _theorems: list[Theorems | None] = field(default_factory=list)
    _censuses: dict[bool, list[Census]] = field(default_factory=dict)

    def verdict(self) -> bool | None:
        """None where the assumption fails. Raises `Undefined` where the point is left out."""
        if not truth(self.assumption, self._atom):
            return None
        if self.theorems is None:
            self.shape  # noqa: B018  A claim about the parameters alone needs a model too.
        return truth(self.claim, self._atom)

    @property
    def theorems(self) -> Theorems | None:
        if not self._theorems:
            self._theorems.append(self.theorems_at(self.probe))
        return self._theorems[0]

    @property
    def cited(self) -> list[str]:
        """The names of the theorems on which the answers so far rest."""
        return [name for own in self._theorems if own for name in own.used]

    @cached_property
    def shape(self) -> Shape:
        return (self.theorems and self.theorems.straight()) or self.shape_at(self.probe)

    def censuses(self, exact: bool) -> list[Census]:
        if exact not in self._censuses:
            with_stable = STABLE_COUNT in names_in(self.claim) | names_in(self.assumption)
            self._censuses[exact] = list(self.shape.censuses(self.probe, with_stable, exact))
        return self._censuses[exact]

    def _atom(self, atom: Atom) -> bool:
        if not has_counts(atom):
            answer = self._by_rising(atom)
            return self._given(atom, Census(0, 0)) if answer is None else answer
        if self.theorems:
            name, possible = self.theorems.censuses()
            if (answer := self._agreed(atom, possible)) is not None:
                self.theorems.used.append(name)
                return answer
        censuses = self.censuses(self.exact)
        if len(censuses) == 1:
            return self._given(atom, censuses[0])
        answer = self._agreed(atom, censuses)
        return self._given(atom, self.censuses(True)[0]) if answer is None else answer

    def _agreed(self, atom: Atom, censuses: Sequence[Census]) -> bool | None:
        """The answer, if it is the same for each of these."""
        try:
            answers = {self._given(atom, census) for census in censuses}
        except (Undefined, Unsettled):
            return None
        return answers.pop() if len(answers) == 1 else None

    def _by_rising(self, atom: Atom) -> bool | None:
        """The answer to a comparison that is linear in one slope, if no slope >= 0 changes it."""
        calls = set(calls_in(atom))
        if not isinstance(atom, SignTest) or [call.function for call in calls] != ["df"]:
            return None
        (call,), probe = calls, self.probe
        if not (is_linear(atom.term, call) and self.theorems and is_share(probe, call.share)):
            return None
        ends = [probe.sign(_replaced(atom.term, call, slope)) for slope in (ZERO, INFINITE)]
        answers = {sign in atom.signs for sign in range(min(ends), max(ends) + 1)}
        if len(answers) > 1 or not self.theorems.rises():
            return None
        self.theorems.used.append(DOMINANCE)
        return answers.pop()

    def _is_known_fixed(self, share: Expr) -> bool:
        return self.theorems is not None and self.theorems.fixes(share)

    def _given(self, atom: Atom, census: Census) -> bool:
        term = self._written_out(atom.term, census)
        if isinstance(atom, SignTest):
            return self.probe.sign(term) in atom.signs
        if atom.name == "fixed" and self._is_known_fixed(term):
            return True
        return self.shape.has(self.probe, atom.name, term)

    def _written_out(self, term: Expr, census: Census) -> Expr:
        """The term with f, df, abs and the counts replaced by what they come to here."""
        parts = tuple(self._written_out(part, census) for part in term.parts)
        match term:
            case ClaimCall(function="abs"):
                return -parts[0] if self.probe.sign(parts[0]) < 0 else parts[0]
            case ClaimCall(function="f") if self._is_known_fixed(parts[0]):
                return parts[0]
            case ClaimCall():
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


def _replaced(term: Expr, part: Expr, value: Expr) -> Expr:
    """A term that is linear in `part`, with the value in its place."""
    if isinstance(term, Sum | Product):
        return type(term)(tuple(_replaced(own, part, value) for own in term.parts))
    return value if term == part else term


class TurnsOnRounding(Unsettled):
    """The answer at a point is not the same for every rule that rounds to the given one."""


def holds_at(
    model: Description,
    values: Mapping[str, Fraction],
    claim: Claim,
    assumption: Claim,
    counter: Counter | None = None,
    is_thorough: bool = False,
) -> bool | None:
    """Whether the claim holds, or None if the assumption fails.

    The numbers are put into the model itself. That shares nothing with the symbolic forms of the
    map, and so checks their counterexamples. `values` has every free parameter, and the share if
    the claim names it. A model of several variables needs a `counter`. If that leaves a doubt,
    a check that `is_thorough` counts by cells, which is slow.
    """
    pinned = {**values, "K": Fraction(K)} if (K := whole_K(model)) else values
    digits = rule_digits(model)
    solved = _Rounded(model, values, digits) if digits else _Solved(model, values)
    if counter is not None and model.dimension > 1:
        solved = _OfSeveral(model, values, counter, is_thorough)
    try:
        for solved.expands in (False, True):
            answers: set[bool | str | None] = set()
            for probe in Face(model, pinned, {}).probes():
                try:
                    answers.add(Judge(solved.checked, probe, claim, assumption).verdict())
                except Undefined as reason:
                    answers.add(str(reason))
                except Unsettled:
                    answers |= {True, False}
            if len(answers) == 1:
                answer = answers.pop()
                if isinstance(answer, str):
                    raise Undefined(answer)
                return answer
    except (LimitError, Undecided) as error:
        raise Unsettled(str(error)) from None
    if isinstance(solved, _Rounded) and solved.was_close:
        raise TurnsOnRounding(
            f"the answer turns on a difference within the rounding of the rule, whose floats hold "
            f"{digits} digits. Give the rule in fractions"
        )
    raise Unsettled("certified bounds do not settle it, and exact values are too large")


def census_of(points: Portrait) -> Census:
    kinds = [point.stability for point in points]
    if not points.complete or Stability.UNDECIDED in kinds:
        raise Undecided("the fixed points could not all be certified")
    return Census(math.inf if points.continuum else len(points), kinds.count(Stability.STABLE))


class _Solved(Shape):
    """The map of a model with numbers. Unless it `expands`, a long polynomial is only enclosed."""

    def __init__(self, model: Description, values: Mapping[str, Fraction]) -> None:
        self._model, self._values, self.expands = model, values, False

    def checked(self, probe: Probe) -> Shape:
        try:
            self._curve  # noqa: B018
        except InputError as error:
            nodes = (node for entry in self._model.entries() for node in entry.nodes())
            if any(isinstance(node, Algebraic) for node in nodes):
                # The model has a meaning, so the point may not be left out.
                raise Unsettled("an entry of the model is irrational") from None
            raise Undefined(str(error)) from None
        return self

    @cached_property
    def _numbered(self) -> Description:
        return self._model.subs(**{name: self._values[name] for name in self._model.free})

    @cached_property
    def _curve(self) -> Curve | Jump:
        return curve_of(self._numbered)

    @cached_property
    def _points(self) -> Portrait:
        return curve_portrait(self._curve)

    def _exact(self, curve: Curve) -> Quotient | None:
        is_wanted = self.expands or isinstance(curve, Quotient) or curve.fits(curve.cheap)
        return curve.exact if is_wanted else None

    def value(self, probe: Probe, share: Expr) -> Expr:
        curve, x = self._curve, _number(probe, share)
        known = curve.known_value(x)
        if known is not None:
            return Number(known)
        assert isinstance(curve, Curve)
        if exact := self._exact(curve):
            return Number(exact.known_value(x))
        jet = curve.enclose(x, _BITS)
        if jet.value > 0.5:
            return 1 - _enclosed(jet.rest, ("f", x))
        return _enclosed(jet.value, ("f", x))

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        curve, x = self._curve, _number(probe, share)
        if isinstance(curve, Jump):
            return Number(curve.kept) if curve.side(x) else None
        if exact := self._exact(curve):
            return expression(exact.slope_at(Real(x)))
        return _enclosed(curve.enclose(x, _BITS).slope, ("df", x))

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        curve, x = self._curve, _number(probe, share)
        if not 0 <= x <= 1:
            return False
        is_fixed = curve.known_value(x) == x if isinstance(curve, Jump) else curve.is_fixed(x)
        if is_fixed is None:
            raise Unsettled("it could not be shown whether a share is fixed")
        if not is_fixed or name == "fixed":
            return is_fixed
        if isinstance(curve, Curve) and not isinstance(curve, Quotient):
            # The slope at one point costs far less than a list of all the fixed points.
            with balls.precision(_BITS):
                side = balls.sign(abs(curve.jet(Real(x), _BITS).slope) - 1)
            if side:
                return name in (("stable", "attracts") if side < 0 else ("unstable",))
        if self._points.continuum:
            return name == "marginal"
        for point in self._points:
            if point.value != x or point.stability == Stability.UNDECIDED:
                continue
            if name != "attracts":
                return name == point.stability
            if point.attracts_from is not None:
                return len(point.attracts_from) == (x > 0) + (x < 1)
        raise Unsettled("the stability of a fixed point could not be certified")

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        curve = self._curve
        return [census_from_ends(curve) or census_of(quick_portrait(curve) or self._points)]


class _OfSeveral(_Solved):
    """A map of several variables, of which a claim asks for the counts and about whole states."""

    def __init__(
        self, model: Description, values: Mapping[str, Fraction], counter: Counter, thorough: bool
    ) -> None:
        super().__init__(model, values)
        self._counter, self._is_thorough = counter, thorough

    def checked(self, probe: Probe) -> Shape:
        try:
            self._numbered  # noqa: B018
        except NoModel as error:
            raise Undefined(error.reason) from None
        return self

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        if rule_digits(self._model):
            raise Undecided("the rule holds rounded floats. Give it in fractions")
        try:
            return [census_of(self._points)]
        except Undecided:
            if exact or (self.expands and self._is_thorough):
                return [self._exact_census]
        # Next to a degenerate point there may be more than were listed.
        stable = sum(point.stability == Stability.STABLE for point in self._points)
        counts = [*_at_least(len(self._points), COUNT), math.inf]
        return [Census(n, some) for n in counts for some in _at_least(stable, STABLE_COUNT)]

    @cached_property
    def _points(self) -> Portrait:
        return self._counter(self._numbered)

    @cached_property
    def _exact_census(self) -> Census:
        if self._is_thorough and (found := census_by_cells(self._numbered)):
            return found
        raise Undecided("the fixed points could not all be certified")

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        from analytic.proofs.fixed_points.spectrum import spectrum
        from analytic.systems.choosing import system_of

        assert isinstance(share, StateTerm)
        if rule_digits(self._model):
            raise Undecided("the rule holds rounded floats. Give it in fractions")
        state = tuple(_number(probe, part) for part in share.parts)
        system = system_of(self._numbered)
        # The Jacobian depends only on what is heard, so the next state need not be computed.
        is_known = share.is_next and _is_heard_forever(system, state)
        if not is_known:
            if (after := _advanced(self._numbered, state, share.advanced)) is None:
                return False
            # A lone population that hears the same again learns the same again.
            state, is_known = after, share.is_next and isinstance(self._model, Model)
        if min(state) < 0 or not (is_known or self._fixes(system, state)):
            return False
        kind = None if name == "fixed" else spectrum(system, state).stability
        if kind == Stability.UNDECIDED:
            kind = self._listed(state) or kind
        if kind == Stability.UNDECIDED or (name, kind) == ("attracts", Stability.MARGINAL):
            raise Unsettled("the stability of a fixed point could not be certified")
        return name in ("fixed", kind) or (name, kind) == ("attracts", Stability.STABLE)

    def _fixes(self, system: System, state: State) -> bool:
        if (after := system.exactly(state, _EXACT_BITS)) is not None:
            return after == state
        with balls.precision(_BITS):
            shares = enclosure(state, _BITS)
            signs = {balls.sign(a - b) for a, b in zip(system.step(shares), shares, strict=True)}
        if signs & {-1, 1} or signs == {0}:
            return signs == {0}
        if self._listed(state) is None:
            raise Unsettled("it could not be shown whether a state is fixed")
        return True

    def _listed(self, state: State) -> Stability | None:
        return next((p.stability for p in self._points if place_of(p) == state), None)


def census_by_cells(model: Description, value: Real | None = None) -> Census | None:
    """The `exact_census` of a model of several variables, if its degree is low enough."""
    from analytic.proofs.claims.stability import exact_census

    with suppress(Undefined, InputError):
        near = model if value is None else model.subs(**dict.fromkeys(model.free, value.bounds[0]))
        degrees = (_degree(own) ** model.dimension for own in learners_of(near))
        if model.is_rational and max(degrees) <= _MOST_SOLUTIONS:
            return exact_census(model, value)
    return None


def place_of(point: Any) -> Fraction | State | None:
    """The share of a listed fixed point, or all its shares, if they are known to be fractions."""
    return cast(Fraction | State | None, getattr(point, "shares", point).rational)


def _degree(learner: Description) -> int:
    """About that of the map. It is often 1 at an end of a range, whatever K is."""
    if learner.dimension == 1 and isinstance(curve := curve_of(learner), Curve):
        return curve.size[0]
    return whole_K(learner) or 1


def _is_heard_forever(system: System, state: State) -> bool:
    """True only if the next state is not to be had in fractions, but symmetry shows that it sounds
    just like this one."""
    from analytic.systems.charts import chart_of
    from analytic.systems.simplex.maps import SimplexMap, cells_from

    if system.is_short(state, _EXACT_BITS) or not isinstance(system, SimplexMap):
        return False
    chart = chart_of(system, cells_from(system, state))
    return not chart.dimension and chart.origin == times(list(map(to_fmpq, state)), system.signal)


def sounding_alike(model: Description, state: State) -> State | None:
    """The next state of a model with numbers, if learners hear it just as they hear this one."""
    from analytic.systems.choosing import system_of

    system = system_of(model)
    if (after := system.exactly(state, _EXACT_BITS)) is None:
        with balls.precision(_BITS):
            shares = enclosure(state, _BITS)
            change = [a - b for a, b in zip(system.step(shares), shares, strict=True)]
            if any(map(balls.sign, times(change, system.signal))):
                return None
        raise Unsettled("the next state is irrational, or too long in fractions")
    first, second = (times(list(map(to_fmpq, own)), system.signal) for own in (state, after))
    return after if first == second else None


def _advanced(model: Description, state: State, communities: Sequence[int]) -> State | None:
    """The state in which these communities have what their own learners make of their shares, if
    each of them hears that as the same."""
    parts = [state[run.start : run.stop] for run in runs(model.simplices)]
    learners, following = getattr(model, "learners", [model]), cache(sounding_alike)
    for j in communities:
        if (after := following(learners[j], parts[j])) is None:
            return None
        parts[j] = after
    return tuple(chain(*parts))


def shapes_of(model: Description, closed: bool = False) -> Shapes:
    """The maps of a model with symbols, in any number of variables."""
    if model.dimension == 1:
        return Shapes(model, closed)
    from analytic.proofs.claims.stability import StateShapes

    return StateShapes(model, closed)


def _at_least(least: int, key: str) -> list[Any]:
    """Terms that between them take every whole value from `least` on."""
    return [least, least + 1, least + 1 / Unknown(key)]


class _Rounded(_Solved):
    """The maps of all the rules that agree with the model's to so many significant digits."""

    def __init__(self, model: Description, values: Mapping[str, Fraction], digits: int) -> None:
        super().__init__(model, values)
        self._error = Fraction(1, 10**digits)
        # A slope is K times a difference of two mean chances.
        self._slope_error = 2 * self._error * (whole_K(model) or 1)
        if community := community_of(model):
            with suppress(ZeroDivisionError):  # Such a point is no model, and is left out.
                self._slope_error *= community.steepest(values)
        #: Whether the rounding has entered any answer.
        self.was_close = False

    def value(self, probe: Probe, share: Expr) -> Expr:
        # The map is a mean of the rule's chances. Those of 0 and 1 are taken to be meant.
        if (value := super().value(probe, share)) in (ZERO, ONE):
            return value
        low, high = value * (1 - self._error), value * (1 + self._error)
        return self._between(low, high if probe.sign(high - 1) < 0 else ONE, "f", probe, share)

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        if (slope := super().slope(probe, share)) is None or slope == ZERO:
            return slope
        low, high = slope - self._slope_error, slope + self._slope_error
        return self._between(low, high, "df", probe, share)

    def _between(self, low: Expr, high: Expr, name: str, probe: Probe, share: Expr) -> Expr:
        self.was_close = True
        return low + (high - low) * Unknown(("rounded", name, _number(probe, share)))

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        return Shape.has(self, probe, name, share)

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        # Fixed points that are about to merge move by the square root of a change in the map.
        slopes = (point.multiplier for point in self._points if point.multiplier is not None)
        sizes = (abs(float(slope)) if with_stable else float(slope) for slope in slopes)
        if self._points.continuum or any((size - 1) ** 2 < self._slope_error for size in sizes):
            self.was_close = True
            raise Unsettled("a fixed point is marginal to within the rounding")
        return super().censuses(probe, with_stable, exact)


def _number(probe: Probe, share: Expr) -> Fraction:
    if (value := probe.value(share).constant) is None:
        raise Unsettled("a share is only known to lie between bounds")
    return value


def _enclosed(ball: arb, key: object) -> Expr:
    """An expression that runs over an open interval around the ball."""
    if not ball.is_finite():
        raise Unsettled("the map has no finite slope at a share")
    with balls.precision(_BITS):
        if ball.is_zero():
            return ZERO
        if abs(ball) < arb(2) ** -20_001:
            low, high = 0 if ball > 0 else -_TINY, 0 if ball < 0 else _TINY
        else:
            wider = ball + ball.abs_upper() * arb(0, 2.0 ** (8 - _BITS))
            low, high = to_fraction(wider.lower().fmpq()), to_fraction(wider.upper().fmpq())
    return low + (high - low) * Unknown(key)
