"""Deciding a claim in one free parameter from the list of the bifurcations along it.

The bifurcations cut the range into *phases*, on each of which the numbers of fixed points and of
stable ones are constant. The claim's own polynomials cut it into cells. Both cuts together leave
finitely many *pieces*, open intervals and single values, on each of which the claim has one truth.

At a bifurcation itself, each fixed point but the critical ones goes on into both neighbouring
phases, with the same stability. Every other point of those phases lies on an *arm*: a half-branch
that ends in a critical point. So the two phases together, less the arms, count the others twice.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise, product
from typing import NamedTuple

from analytic.algebra.cells_roots import Census
from analytic.algebra.intervals import Interval, ascending, finite_ends, open_interval
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import LangdynError, LimitError, Undecided
from analytic.forms.reading import form_of, learners_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Number
from analytic.models.model import Model
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.claims.exclusions import first_sentence
from analytic.proofs.claims.judge import Judge, PointOutcome, census_by_cells, shapes_of
from analytic.proofs.fixed_points.records import Stability
from analytic.signs.families import EXPANDED_K, Shapes
from analytic.signs.sign_oracle import Ends, Probe, Row, along_line, faces, whole_K
from analytic.signs.symbolic_maps import Shape
from analytic.signs.syntax import (
    ALWAYS,
    COUNT,
    Claim,
    Compound,
    StateTerm,
    Undefined,
    Unsettled,
    has_counts,
    names_in,
    shares_in,
)
from analytic.systems.families.family import MAX_EXPANSION


class Situation(NamedTuple):
    """All that a claim can learn from a list about the fixed points at one value."""

    census: Census
    #: The stability of some shares, or whole states, that are fixed at every value.
    lines: tuple[tuple[object, Stability], ...] = ()


class Threshold(NamedTuple):
    """A bifurcation. In several variables it stands for all its copies under a symmetry."""

    value: Real
    kind: Kind
    #: The share, if there is one variable and it is known to be rational.
    share: Fraction | None = None
    #: With several variables: how many points it stands for, and how many arms and stable arms
    #: may end in each. Both are empty where they are not proved.
    copies: int | None = None
    arms: Callable[[], Sequence[Census]] = tuple
    #: The value's polynomial, if it has one of modest degree.
    polynomial: Callable[[], Sequence[int] | None] = tuple


class PhaseList(NamedTuple):
    """The bifurcations in an open range. Nothing is known where no phase or gap says so."""

    events: Sequence[Threshold] = ()
    phases: Sequence[tuple[Interval, Situation]] = ()
    #: Where the description is no model, and where further bifurcations could be.
    excluded: Sequence[Interval] = ()
    unresolved: Sequence[Interval] = ()


class Segment(NamedTuple):
    """What is so on an open interval or at one value. The outcome is None if that is not known."""

    interval: Interval
    outcome: PointOutcome | None
    #: Why the piece is left out, where the claim is to blame.
    reason: str | None = None

    @property
    def is_point(self) -> bool:
        return self.interval.includes_low

    @property
    def sample(self) -> Real:
        low, high = self.interval.low, self.interval.high
        return low if self.is_point else Real(fraction_between(low, high))


#: The normal forms in one variable: the arms and the stable arms on one side, and on the other.
_FORMS = {
    Kind.FOLD: [((0, 0), (2, 1))],
    Kind.FLIP: [((1, 1), (1, 0))],
    Kind.TRANSCRITICAL: [((2, 1), (2, 1))],
    Kind.PITCHFORK: [((1, 1), (3, 2)), ((1, 0), (3, 1))],
}
#: Where branches meet at a fixed end of [0, 1], one arm of the second lies inside.
_AT_END = [((1, 1), (2, 1)), ((1, 0), (2, 1))]
#: Surveys the only free parameter of a model, between two values.
Surveyor = Callable[[Description, Fraction, Fraction], PhaseList]
#: An outcome, and the reason if the point is left out.
_Answer = tuple[PointOutcome | None, str | None]


def has_many_grammars(model: Description) -> bool:
    """Whether it is one learner with so many grammars that cells may be out of reach."""
    return isinstance(model, Model) and len(model.grammars) > 4


def pieces(
    model: Description, claim: Claim, assumption: Claim, surveyor: Surveyor
) -> Iterator[Segment]:
    """The ends of the range, and the pieces of that part of it where the assumption may hold."""
    line = _Line(model)
    first = next(iter(line.writings), None)
    cells = line.cells(lambda probe: _answer(probe, _Listed(None, first), ALWAYS, assumption))
    assumed = [ends for ends, (outcome, _) in cells if outcome != PointOutcome.NOT_ASSUMED]
    yield from (Segment(Interval(end, end), None) for end in line.ends if end is not None)
    if not assumed:
        return
    low, high = line.around(assumed[0], assumed[-1])
    survey = surveyor(model, low, high) if low < high else PhaseList()
    known = [*survey.excluded, *survey.unresolved, *(interval for interval, _ in survey.phases)]
    values = [*(e.value for e in survey.events), *(end for i in known for end in (i.low, i.high))]
    with_count = COUNT in names_in(both := Compound("and", (claim, assumption)))
    at_events = [(e.value, _at_event(survey, e.value, model, with_count)) for e in survey.events]
    situations = {None, *(s for _, s in survey.phases), *(s for _, own in at_events for s in own)}

    def possible(value: Real) -> Sequence[Situation]:
        if any(value in doubt for doubt in survey.unresolved):
            return []
        own = [situation for interval, situation in survey.phases if value in interval]
        return own or next((found for at, found in at_events if at == value), [])

    @cache
    def moves(share: Expr) -> bool:
        is_whole = bool(survey.phases) and not (survey.excluded or survey.unresolved)
        place = getattr(model.resolve(share), "value", None) if model.dimension == 1 else share
        is_followed = any(place in dict(own.lines) for _, own in survey.phases)
        return is_whole and not is_followed and _moves(model, share, low, high)

    def segments(shapes: Callable[[], Shapes] | None) -> Iterator[Segment]:
        maps = {situation: _Listed(situation, shapes, moves) for situation in situations}
        table = line.cells(lambda p: {s: _answer(p, maps[s], claim, assumption) for s in maps})
        walls = [a for (a, b), _ in table if a is b and a is not None and low < a < high]
        marks = ascending([Real(low), Real(high), *walls, *values])
        between = (open_interval(*pair) for pair in pairwise(marks))
        for span in [*between, *map(Interval, marks, marks)]:
            value = Segment(span, None).sample
            if value in line.ends:
                continue
            row = next(row for ends, row in table if _is_in_cell(value, *ends))
            if row[None][0] == PointOutcome.NOT_ASSUMED:
                yield Segment(span, PointOutcome.NOT_ASSUMED)
            elif any(value in gap for gap in survey.excluded):
                yield Segment(span, PointOutcome.LEFT_OUT)
            else:
                answers = {row[situation] for situation in possible(value)}
                yield Segment(span, *(answers.pop() if len(answers) == 1 else (None, None)))

    def is_open(piece: Segment) -> bool:
        """Whether the map itself may settle it. A single fraction can be put back instead."""
        is_fraction = piece.is_point and piece.sample.rational is not None
        return piece.outcome is None and not is_fraction and bool(possible(piece.sample))

    # The list alone is tried first, and then what it does not say is asked of the map.
    found, used = list(segments(None)), None
    for shapes in line.writings if shares_in(both) else ():
        if not any(map(is_open, found)) or any(p.outcome == PointOutcome.FAILS for p in found):
            break
        with suppress(Unsettled, LimitError, Undecided):
            found, used = list(segments(shapes)), shapes
    # Last come the irrational thresholds whose arms leave a doubt. Cells count there, but slowly.
    hard = [p for p in found if p.outcome is None and p.is_point and p.sample.rational is None]
    yield from (piece for piece in found if not any(piece is own for own in hard))
    for piece in hard:
        value, guesses = piece.sample, possible(piece.sample)
        events = (e for e in survey.events if e.value == value and e.kind != Kind.JUMP)
        is_unsure = model.dimension > 1 and has_counts(both) and len(guesses) != 1
        if is_unsure and any(event.polynomial() for event in events):
            with suppress(Unsettled, LangdynError):
                if census := census_by_cells(model, value):
                    situations.add(own := Situation(census, guesses[0].lines if guesses else ()))
                    at_events.insert(0, (value, [own]))
                    piece = next(p for p in segments(used) if p.is_point and p.sample == value)
        yield piece


def _moves(model: Description, share: Expr, low: Fraction, high: Fraction) -> bool:
    """True only if a share or a whole state is fixed nowhere between two values."""
    from analytic.proofs.claims.moving import is_never_fixed

    parts = share.parts if isinstance(share, StateTerm) else (share, 1 - share)
    state = [own.value for own in map(model.resolve, parts) if isinstance(own, Number)]
    if len(state) < len(parts) or min(state) < 0 or getattr(share, "is_next", False):
        return False
    with suppress(LangdynError):
        return is_never_fixed(model, state, low, high)
    return False


def _is_in_cell(value: Real, low: Real | None, high: Real | None) -> bool:
    if low is not None and low is high:
        return value == low
    return (low is None or low < value) and (high is None or value < high)


def _at_event(
    survey: PhaseList, value: Real, model: Description, with_count: bool
) -> list[Situation]:
    """Situations of which one holds at a bifurcation's value, or none if nothing is known."""
    before = [s for i, s in survey.phases if not i.includes_high and i.high == value]
    after = [s for i, s in survey.phases if not i.includes_low and i.low == value]
    events = [event for event in survey.events if event.value == value]
    kinds = {event.kind for event in events}
    if not before or not after or kinds & {Kind.JUMP, Kind.DEGENERATE}:
        return []
    first, second = sides = before[0], after[0]
    totals = _arms_on_line(events, *sides) if model.dimension == 1 else _arms_in_several(events)
    critical = sum(event.copies or 1 for event in events)
    fewest = min(s.census.roots for s in sides), min(s.census.falling for s in sides)
    possible = []
    for arms in totals:
        others, stable = ((a + b - c) / 2 for a, b, c in zip(first.census, second.census, arms))  # noqa: B905
        if all(n % 1 == 0 and 0 <= n <= most for n, most in zip((others, stable), fewest)):  # noqa: B905
            possible.append(Census(int(others) + critical, int(stable)))
    # The spectral radius is continuous. A calm critical point is stable along just one of each
    # two arms that make a smooth branch, and is unstable along both only where symmetry breaks.
    is_plain = bool(possible) and Kind.SYMMETRY_BREAKING not in kinds
    held = {(Stability.STABLE, Stability.UNSTABLE): Stability.MARGINAL}
    held |= {(Stability.STABLE,) * 2: Stability.STABLE} if possible else {}
    held |= {(Stability.UNSTABLE,) * 2: Stability.UNSTABLE} if is_plain else {}
    pairs = ((x, min(a, b), max(a, b)) for x, a in first.lines for y, b in second.lines if x == y)
    lines = tuple((x, held[a, b]) for x, a, b in pairs if (a, b) in held)
    if not possible and not with_count:
        # A stable point goes on to both sides.
        possible = [Census(0, left) for left in range(fewest[1] + 1)]
    return [Situation(census, lines) for census in possible]


def _arms_in_several(events: Sequence[Threshold]) -> set[Census]:
    """The arms that all these may have together, if they are known."""
    totals = {Census(0, 0)}
    for event in events:
        if not (copies := event.copies):
            return set()
        totals = {
            Census(total.roots + copies * own.roots, total.falling + copies * own.falling)
            for total, own in product(totals, event.arms())
        }
    return totals


def _arms_on_line(events: Sequence[Threshold], before: Situation, after: Situation) -> set[Census]:
    """The same in one variable, for each way of turning the normal forms that fits both sides."""
    lines, choices = (dict(before.lines), dict(after.lines)), []
    for event in events:
        forms, share = _FORMS.get(event.kind, []), event.share
        if share in (0, 1):
            forms = _AT_END if share in lines[0] and event.kind != Kind.FOLD else []
        ways = [way for form in forms for way in (form, (form[1], form[0]))]
        if share in lines[0].keys() & lines[1].keys():
            # A point that is alone on one side is the share that is always fixed.
            wrong = [(1, int(own[share] != Stability.STABLE)) for own in lines]
            ways = [way for way in ways if way[0] != wrong[0] and way[1] != wrong[1]]
        choices.append(ways)
    found = set()
    for turned in product(*choices):
        left, right = ([sum(way[side][k] for way in turned) for k in (0, 1)] for side in (0, 1))
        if all(before.census[k] - left[k] == after.census[k] - right[k] for k in (0, 1)):
            found.add(Census(left[0] + right[0], left[1] + right[1]))
    return found


class _Line:
    """The inside of the parameter's range, as one face of the sign oracle."""

    def __init__(self, model: Description) -> None:
        self._model = model
        ((self._name, self._span),) = model.free.items()
        self.ends = [None if end is None else Real(end) for end in finite_ends(self._span)]
        learners = learners_of(model)
        is_large = any((whole_K(own) or 0) > EXPANDED_K for own in learners)
        is_short = not is_large or all(
            form_of(own).expansion_work() <= MAX_EXPANSION for own in learners
        )
        ways = [True] * is_large + [False] * is_short if model.is_algebraic else []
        #: The ways to write the map, the quickest first: in closed form, and multiplied out.
        self.writings = [cache(partial(shapes_of, model, closed)) for closed in ways]

    def around(self, first: Ends, last: Ends) -> tuple[Fraction, Fraction]:
        """Fractions in the range around these cells, with room for a bifurcation on a wall."""
        low, high = first[0], last[1]
        if low is None or high is None:
            raise Unsettled(f"{self._name} needs a range with two ends")
        start, stop = low.refine(3).bounds[0], high.refine(3).bounds[1]
        room = (stop - start) / 100 if low is not high else (abs(start) or Fraction(1)) / 100

        def beyond(end: Real, is_held: bool, way: int) -> Fraction:
            if end.rational is not None and not is_held:
                return end.rational
            near, far = (Real((start, stop)[way > 0] + way * room * k / 2) for k in (1, 2))
            return fraction_between(*sorted([near, far]))

        start, stop = beyond(low, low is first[1], -1), beyond(high, high is last[0], 1)
        return Fraction(max(self._span[0], start)), Fraction(min(self._span[1], stop))

    def cells(self, program: Callable[[Probe], Row]) -> list[tuple[Ends, Row]]:
        """The two ends of each cell, in ascending order, with what the program gives on it."""
        # A face keeps its questions, so each program gets a new one.
        runs, model = [], self._model
        for probe in faces(model, model.free, whole_K(model))[-1].probes():
            runs.append((probe, program(probe)))
            if probe.is_relaxed:
                raise Unsettled("a power in K is too large to multiply out")
        return along_line([run for run in runs if run[0].turn == runs[-1][0].turn])


def _answer(probe: Probe, shape: Shape, claim: Claim, assumption: Claim) -> _Answer:
    try:
        return PointOutcome.of(Judge(lambda _: shape, probe, claim, assumption).verdict()), None
    except Undefined as reason:
        return PointOutcome.LEFT_OUT, first_sentence(reason)
    except Unsettled:
        return None, None


@dataclass(frozen=True)
class _Listed(Shape):
    """The map in a situation. What that does not say is asked of its own `shapes`, if any."""

    situation: Situation | None
    shapes: Callable[[], Shapes] | None
    #: True only of a share or a state that is never fixed.
    moves: Callable[[Expr], bool] = lambda share: False

    def _own(self, probe: Probe) -> Shape:
        if self.shapes is None:
            raise Unsettled("the list does not say")
        return self.shapes().shape(probe)

    def value(self, probe: Probe, share: Expr) -> Expr:
        return self._own(probe).value(probe, share)

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        return self._own(probe).slope(probe, share)

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        if self.situation is None:
            raise Unsettled("the fixed points are not known")
        place = share if isinstance(share, StateTerm) else probe.value(share).constant
        kind = dict(self.situation.lines).get(place)
        if kind is None and self.moves(share):
            return False
        if kind is None or (name == "attracts" and kind == Stability.MARGINAL):
            return self._own(probe).has(probe, name, share)
        return name in ("fixed", kind) or (name == "attracts" and kind == Stability.STABLE)

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        if self.situation is None:
            raise Unsettled("the fixed points are not known")
        return [self.situation.census]
