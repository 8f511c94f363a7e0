"""Deciding a claim in one free parameter from the list of the bifurcations along it.

The bifurcations cut the range into *phases*, on each of which the numbers of fixed points and of
stable ones are constant. The claim's own polynomials cut it into cells. Both cuts together leave
finitely many *pieces*, open intervals and single values, on each of which the claim has one truth.
At a bifurcation itself the numbers follow from its kind and from the phases on its two sides.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from analytic.algebra.cells_roots import Census
from analytic.algebra.intervals import Interval, ascending, finite_ends, open_interval
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.claims.exclusions import first_sentence
from analytic.proofs.claims.judge import Judge, PointOutcome
from analytic.proofs.fixed_points.records import Stability
from analytic.signs.families import EXPANDED_K, Shapes
from analytic.signs.sign_oracle import Ends, Probe, Row, along_line, faces, whole_K
from analytic.signs.symbolic_maps import Shape
from analytic.signs.syntax import ALWAYS, COUNT, Claim, Undefined, Unsettled, names_in


class Situation(NamedTuple):
    """All that a claim can learn from a list about the fixed points at one value."""

    census: Census
    #: The stability of each share that is fixed at every value of the parameter.
    lines: tuple[tuple[Fraction, Stability], ...] = ()


class Threshold(NamedTuple):
    """A bifurcation. In several variables it stands for all its copies under a symmetry."""

    value: Real
    kind: Kind
    #: The share, if there is one variable and it is known to be rational.
    share: Fraction | None = None
    #: For how many fixed points it stands, if there are several variables and that is proved.
    copies: int | None = None
    #: Where branches meet, the side (-1 or 1) on which the first can be stable. 0 if not known.
    calm_side: int = 0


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


#: How many branches enter the domain where they meet another.
_BRANCHES = {Kind.PITCHFORK: 2, Kind.TRANSCRITICAL: 1}
#: Surveys the only free parameter of a model, between two values.
Surveyor = Callable[[Description, Fraction, Fraction], PhaseList]
#: An outcome, and the reason if the point is left out.
_Answer = tuple[PointOutcome | None, str | None]


def pieces(
    model: Description, claim: Claim, assumption: Claim, surveyor: Surveyor
) -> Iterator[Segment]:
    """The ends of the range, and the pieces of that part of it where the assumption may hold."""
    line = _Line(model)
    cells = line.cells(lambda probe: line.answer(probe, None, ALWAYS, assumption))
    assumed = [ends for ends, (outcome, _) in cells if outcome != PointOutcome.NOT_ASSUMED]
    yield from (Segment(Interval(end, end), None) for end in line.ends if end is not None)
    if not assumed:
        return
    low, high = line.around(assumed[0], assumed[-1])
    survey = surveyor(model, low, high) if low < high else PhaseList()
    known = [*survey.excluded, *survey.unresolved, *(interval for interval, _ in survey.phases)]
    values = [*(e.value for e in survey.events), *(end for i in known for end in (i.low, i.high))]
    with_count = COUNT in names_in(claim) | names_in(assumption)
    at_events = [(e.value, _at_event(survey, e.value, model, with_count)) for e in survey.events]
    situations = {None, *(s for _, s in survey.phases), *(s for _, own in at_events for s in own)}
    table = line.cells(lambda p: {s: line.answer(p, s, claim, assumption) for s in situations})
    walls = [a for (a, b), _ in table if a is b and a is not None and low < a < high]
    marks = ascending([Real(low), Real(high), *walls, *values])

    def possible(value: Real) -> Sequence[Situation]:
        if any(value in doubt for doubt in survey.unresolved):
            return []
        own = [situation for interval, situation in survey.phases if value in interval]
        return own or next((found for at, found in at_events if at == value), [])

    for span in [*(open_interval(*pair) for pair in pairwise(marks)), *map(Interval, marks, marks)]:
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


def _is_in_cell(value: Real, low: Real | None, high: Real | None) -> bool:
    if low is not None and low is high:
        return value == low
    return (low is None or low < value) and (high is None or value < high)


def _at_event(
    survey: PhaseList, value: Real, model: Description, with_count: bool
) -> list[Situation]:
    """Situations of which one holds at a bifurcation's value, or none if nothing is known.

    Every fixed point but the critical ones goes on into both neighbouring phases, with the same
    stability. A critical point is marginal or unstable, and its kind says what it goes on into.
    """
    before = [s for i, s in survey.phases if not i.includes_high and i.high == value]
    after = [s for i, s in survey.phases if not i.includes_low and i.low == value]
    events = [event for event in survey.events if event.value == value]
    kinds = {event.kind for event in events}
    if not before or not after or kinds & {Kind.JUMP, Kind.DEGENERATE}:
        return []
    few, many = sorted([before[0], after[0]], key=lambda situation: situation.census.roots)
    (count, own), gained = few.census, many.census.roots - few.census.roots
    stable, critical = min(own, many.census.falling), {event.share for event in events}
    lines = tuple((x, Stability.MARGINAL if x in critical else kind) for x, kind in few.lines)
    held = [kind for x, kind in few.lines if x in critical]
    # The tests on `gained` also show that all the copies point the same way.
    copies = len(events) if model.dimension == 1 else (len(events) == 1) * (events[0].copies or 0)
    possible = [] if with_count else [Census(0, left) for left in range(stable + 1)]
    if kinds == {Kind.FOLD} and gained == 2 * copies > 0:
        possible = [Census(count + copies, stable)]
    elif kinds <= {Kind.FLIP, Kind.NEIMARK_SACKER}:
        change = abs(many.census.falling - own)
        if copies and not gained and (change == copies or (not change and len(events) == 1)):
            possible = [Census(count, stable)]
    elif kinds <= {Kind.PITCHFORK, Kind.TRANSCRITICAL} and model.dimension == 1:
        # One branch leaves an end, and two leave the middle.
        if len(held) == copies and gained == sum(1 if x in (0, 1) else 2 for x in critical):
            possible = [Census(count, own - held.count(Stability.STABLE))]
    elif model.dimension > 1 and 0 < gained == copies * _BRANCHES.get(events[0].kind, 0):
        # The point that branches is stable on the side where it is alone, or it is not. A
        # pitchfork changes the number of stable points just if no other direction repels.
        lost, calm = {0, copies}, events[0].calm_side
        if own < copies or calm == (1 if few is before[0] else -1):
            lost = {0}
        elif kinds == {Kind.PITCHFORK} and (calm or own == many.census.falling):
            lost = {many.census.falling - own}
        possible = [Census(count, own - some) for some in lost]
    return [Situation(census, lines) for census in possible]


class _Line:
    """The inside of the parameter's range, as one face of the sign oracle."""

    def __init__(self, model: Description) -> None:
        self._model, self._is_closed = model, (whole_K(model) or 0) > EXPANDED_K
        self._face = faces(model, model.free, whole_K(model))[-1]
        ((self._name, self._span),) = model.free.items()
        self.ends = [None if end is None else Real(end) for end in finite_ends(self._span)]
        self._shapes: Shapes | None = None

    def around(self, first: Ends, last: Ends) -> tuple[Fraction, Fraction]:
        """Fractions in the range around these cells, with room for a bifurcation on a wall."""
        low, high = first[0], last[1]
        if low is None or high is None:
            raise Unsettled(f"{self._name} needs a range with two ends")
        start, stop = low.refine(3).bounds[0], high.refine(3).bounds[1]
        room = (stop - start) / 100 or Fraction(1, 1000)
        start, stop = start - room * (low is first[1]), stop + room * (high is last[0])
        return Fraction(max(self._span[0], start)), Fraction(min(self._span[1], stop))

    def cells(self, program: Callable[[Probe], Row]) -> list[tuple[Ends, Row]]:
        """The two ends of each cell, in ascending order, with what the program gives on it."""
        runs = [(probe, program(probe)) for probe in self._face.probes()]
        if any(probe.is_relaxed for probe, _ in runs):
            raise Unsettled("a power in K is too large to multiply out")
        return along_line([run for run in runs if run[0].turn == runs[-1][0].turn])

    def answer(
        self, probe: Probe, situation: Situation | None, claim: Claim, assumption: Claim
    ) -> _Answer:
        shape = _Listed(situation, partial(self._shape, probe))
        try:
            return PointOutcome.of(Judge(lambda _: shape, probe, claim, assumption).verdict()), None
        except Undefined as reason:
            return PointOutcome.LEFT_OUT, first_sentence(reason)
        except Unsettled:
            return None, None

    def _shape(self, probe: Probe) -> Shape:
        if not self._model.is_algebraic:
            raise Unsettled("the map is not algebraic")
        self._shapes = self._shapes or Shapes(self._model, self._is_closed)
        return self._shapes.shape(probe)


@dataclass(frozen=True)
class _Listed(Shape):
    """The map in a situation. What that does not say is asked of the map's `own` shape."""

    situation: Situation | None
    own: Callable[[], Shape]

    def value(self, probe: Probe, share: Expr) -> Expr:
        return self.own().value(probe, share)

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        return self.own().slope(probe, share)

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        if self.situation is None:
            raise Unsettled("the fixed points are not known")
        lines: Iterable[tuple[Fraction | None, Stability]] = self.situation.lines
        kind = dict(lines).get(probe.value(share).constant)
        if kind is None or (name == "attracts" and kind == Stability.MARGINAL):
            return self.own().has(probe, name, share)
        return name in ("fixed", kind) or (name == "attracts" and kind == Stability.STABLE)

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        if self.situation is None:
            raise Unsettled("the fixed points are not known")
        return [self.situation.census]
