"""`cycles`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any

from analytic.algebra import balls
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Document, Grid, Inline, Paragraph, Verbatim
from analytic.errors import LimitError, Undecided
from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import classify, with_digits
from analytic.proofs.fixed_points.records import FixedPoint, Stability
from analytic.results.fixed_points import share_symbol
from analytic.results.result import Search, brief, interval_fields, number_fields
from analytic.size_limits import check_count
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import check_work, curve_of, require_two_languages
from analytic.systems.line.interval import Jump
from analytic.systems.line.iterate import Iterate
from analytic.verbs.bifurcations.varied import require_rational
from analytic.verbs.fixed_points import fixed_points

MAX_PERIOD = 64
#: Past this period, an iterate that shows more than this many fixed points is refused.
_LONG_PERIOD, _MAX_POINTS = 16, 600
#: Bounds on the degree and size of an iterate that is solved by algebra at once.
_EXPANDED = (64, 200_000)


@dataclass(frozen=True)
class Cycle:
    """A periodic orbit, in the order in which it is visited from its least point."""

    points: tuple[Real, ...]
    #: The product of f' over the points. None at a jump, or where it could not be shown.
    multiplier: Real | None
    stability: Stability

    def fields(self) -> dict[str, Any]:
        return {
            "points": [number_fields(point) for point in self.points],
            "multiplier": None if self.multiplier is None else self.multiplier.decimal(),
            "stability": self.stability.value,
        }


@dataclass(frozen=True, repr=False)
class Cycles(Search[Cycle]):
    """Cycles of one least period. If `complete`, it is proved that there are no others.

    If `continuum`, all points have this period, but for a fixed point, and none is listed.
    """

    model: Description
    period: int
    cycles: tuple[Cycle, ...] = ()
    continuum: bool = False
    #: Any further cycle has a point in one of these.
    unresolved: tuple[Interval, ...] = ()

    @property
    def items(self) -> Sequence[Cycle]:
        return self.cycles

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and all(c.stability != Stability.UNDECIDED for c in self) else 3

    def _status(self) -> dict[str, Any]:
        return {"period": self.period, "complete": self.complete, "continuum": self.continuum}

    def fields(self) -> dict[str, Any]:
        return (
            {"model": str(self.model)}
            | self._status()
            | {
                "unresolved": [interval_fields(interval) for interval in self.unresolved],
                "cycles": [cycle.fields() for cycle in self],
            }
        )

    def records(self) -> list[dict[str, Any]]:
        rows = [
            {"cycle": number, **point, **{k: v for k, v in fields.items() if k != "points"}}
            for number, fields in enumerate((cycle.fields() for cycle in self), 1)
            for point in fields["points"]
        ]
        empty = dict.fromkeys(("cycle", *number_fields(None), "multiplier", "stability"))
        return [row | self._status() for row in rows or [empty]]

    def document(self) -> Document:
        count = "a continuum of" if self.continuum else len(self) or "no"
        status = "certified and complete" if self.complete else "not complete"
        headline = f": {count} cycle{'' if count == 1 else 's'} of period {self.period}, {status}."
        blocks: list[Block] = [Paragraph((Verbatim(str(self.model)), headline))]
        rows: list[list[Inline]] = []
        for number, cycle in enumerate(self, 1):
            rows.append([number, cycle.points[0], cycle.multiplier, cycle.stability.value])
            rows += [[None, point, None, None] for point in cycle.points[1:]]
        if rows:
            blocks.append(
                Grid(("cycle", share_symbol(self.model), "multiplier", "stability"), rows)
            )
        for doubt in self.unresolved:
            span = Interval(brief(doubt.low), brief(doubt.high))
            blocks.append(Paragraph(("Undecided: further cycles may pass through ", span, ".")))
        return Document(blocks, self.model.latex_names())


def cycles(model: Description, period: int, *, digits: int = 30) -> Cycles:
    """Every cycle in [0, 1] whose least period is `period`, with its multiplier.

    >>> from analytic import Map
    >>> (cycle,) = cycles(Map("7/2*x*(1 - x)"), 2)
    >>> cycle.points, cycle.multiplier, cycle.stability
    ((Real(3/7), Real(6/7)), Real(-5/4), 'unstable')
    """
    digits = held_digits(checked_model(model), digits)
    require_two_languages(model, "cycles")
    period = check_count("period", period, 1, MAX_PERIOD)
    check_work(model, digits)
    model.require_numbers()
    if period == 1:
        fixed = fixed_points(model, digits=digits)
        found = tuple(Cycle((p.value,), p.multiplier, p.stability) for p in fixed)
        return Cycles(model, 1, found, fixed.continuum, fixed.unresolved)
    require_rational(model)
    curve = curve_of(model)
    if isinstance(curve, Jump):
        return Cycles(model, period, tuple(_of_jump(curve, period, digits)))
    # A map that never falls has no cycles, and one that never rises has a square that never falls.
    if curve.direction == 1 or (curve.direction == -1 and period > 2):
        return Cycles(model, period)
    # Sharkovskii: without period 2^k, there are only the periods 2^j with j < k.
    for power in (2**k for k in range(1, (period - 1).bit_length())):
        shorter = _of_curve(model, curve, power, 1)
        if not shorter and shorter.complete:
            return Cycles(model, period)
        if len(shorter) != 1:
            break
    return _of_curve(model, curve, period, digits)


def _of_curve(model: Description, curve: Curve, period: int, digits: int) -> Cycles:
    iterate = Iterate(curve, period)
    if period > _LONG_PERIOD and _is_crowded(iterate):
        raise LimitError(
            f"the iterate of {model} for period={period} has more than {_MAX_POINTS} fixed "
            "points, which is the limit. Use a shorter period."
        )
    exact = iterate.exact if iterate.fits(_EXPANDED) else None
    if exact is not None and exact.excess.is_zero():
        return Cycles(model, period, continuum=True)
    crossings, unresolved = (exact or iterate).crossings()
    points = classify(crossings, rising=False)
    is_doubtful = unresolved or any(point.stability == Stability.UNDECIDED for point in points)
    if is_doubtful and exact is None and iterate.exact is not None:
        crossings, unresolved = iterate.exact.crossings()
        points = classify(crossings, rising=False)
    points = [with_digits(point, digits) for point in points]
    return Cycles(
        model, period, tuple(_orbits(curve, points, period, unresolved)), False, unresolved
    )


def _is_crowded(iterate: Iterate) -> bool:
    """Whether a grid shows more fixed points than the subdivision could isolate."""
    sides = (iterate.side_at(Dyadic(2 * k + 1, -13)) for k in range(1 << 12))
    changes = (a for a, b in pairwise(filter(None, sides)) if a != b)
    return any(islice(changes, _MAX_POINTS, None))


def _orbits(
    curve: Curve, points: Sequence[FixedPoint], period: int, unresolved: Sequence[Interval]
) -> Iterator[Cycle]:
    """The map permutes the fixed points of its iterate."""
    images = _images(curve, [point.value for point in points], unresolved)
    for first, point in enumerate(points):
        orbit = [first]
        while (following := images.get(orbit[-1], -1)) > first and len(orbit) <= period:
            orbit.append(following)
        if following == first and len(orbit) == period:
            yield Cycle(tuple(points[k].value for k in orbit), point.multiplier, point.stability)


def _images(curve: Curve, values: list[Real], unresolved: Sequence[Interval]) -> dict[int, int]:
    """The index of each value's image, where that is the only place left that it can be."""
    images: dict[int, int] = {}
    for bits in balls.rising(64, 1 << 13):
        with balls.precision(bits):
            places = [(value.ball(bits), value.complement.ball(bits)) for value in values]
            doubts = [(doubt.low.ball(bits), doubt.high.ball(bits)) for doubt in unresolved]
        is_done = True
        for index in (index for index in range(len(values)) if index not in images):
            value, rest, _ = curve.jet(values[index], bits)
            near = [k for k, (a, b) in enumerate(places) if a.overlaps(value) and b.overlaps(rest)]
            if len(near) == 1 and all(value < low or value > high for low, high in doubts):
                images[index] = near[0]
            elif near:
                is_done = False
        if is_done:
            return images
    if not unresolved:
        raise Undecided("the points of a cycle are too close together to be put in order.")
    return images


def _of_jump(jump: Jump, period: int, digits: int) -> Iterator[Cycle]:
    """Every point of a cycle is one of the three values that the map takes."""
    for start in sorted({v for v in (jump.left, jump.value, jump.right) if v is not None}):
        orbit: list[Fraction] = [start]
        while (image := jump.known_value(orbit[-1])) not in orbit:
            orbit.append(image)
        if image == start == min(orbit) and len(orbit) == period:
            points = tuple(Real(share).refine(digits) for share in orbit)
            if jump.at in orbit:
                yield Cycle(points, None, Stability.UNSTABLE)
            else:
                yield Cycle(points, Real.of(0), Stability.STABLE)
