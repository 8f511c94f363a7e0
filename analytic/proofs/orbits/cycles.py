"""Every cycle of one period of a map of [0, 1].

The points of period n are among the fixed points of the n-th iterate, which the map permutes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fraction
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.errors import LimitError, Undecided
from analytic.models.description import Description
from analytic.proofs.fixed_points.classify import classify, with_digits
from analytic.proofs.fixed_points.records import FixedPoint, Stability
from analytic.systems.line.composed import Composed
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump

#: Past this period, an iterate that shows more than this many fixed points is refused.
_LONG_PERIOD, _MAX_POINTS = 16, 600
#: Bounds on the degree and size of an iterate that is solved by algebra at once.
_EXPANDED = (64, 200_000)
#: The highest degree of an iterate that is expanded at all.
_MAX_DEGREE = 520


@dataclass(frozen=True)
class Cycle:
    """A periodic orbit, in the order in which it is visited from its least point."""

    points: tuple[Real, ...]
    #: The product of f' over the points. None at a jump, or where it could not be shown.
    multiplier: Real | None
    stability: Stability

    def _repr_markdown_(self) -> str:
        return f"Cycle ({self.stability}) of {', '.join(x._repr_latex_() for x in self.points)}."


class CycleSearch(NamedTuple):
    """The cycles that were found. `results.cycles.Cycles` explains the other two fields."""

    cycles: tuple[Cycle, ...] = ()
    continuum: bool = False
    unresolved: tuple[Interval, ...] = ()


def cycles_of(model: Description, period: int, digits: int) -> CycleSearch:
    """The cycles of a least period above 1, for a model with rational values."""
    curve = curve_of(model)
    if isinstance(curve, Jump):
        if curve.kept and curve.rises:
            return CycleSearch()
        return CycleSearch(tuple(_of_jump(curve, period, digits)))
    # A map that never falls has no cycles, and one that never rises has a square that never falls.
    if curve.direction == 1 or (curve.direction == -1 and period > 2):
        return CycleSearch()
    # Sharkovskii: without period 2^k, there are only the periods 2^j with j < k.
    for power in (2**k for k in range(1, (period - 1).bit_length())):
        shorter = _of_curve(model, curve, power, 1)
        if not shorter.cycles and not shorter.unresolved:
            return CycleSearch()
        if len(shorter.cycles) != 1:
            break
    return _of_curve(model, curve, period, digits)


def _of_curve(model: Description, curve: Curve, period: int, digits: int) -> CycleSearch:
    iterate = Composed((curve,) * period, _MAX_DEGREE)
    if period > _LONG_PERIOD and _is_crowded(iterate):
        raise LimitError(
            f"the iterate of {model} for period={period} has more than {_MAX_POINTS} fixed "
            "points, which is the limit. Use a shorter period."
        )
    exact = iterate.exact if iterate.fits(_EXPANDED) else None
    if exact is not None and exact.excess.is_zero():
        return CycleSearch(continuum=True)
    crossings, unresolved = (exact or iterate).crossings()
    points = classify(crossings, rising=False)
    is_doubtful = unresolved or any(point.stability == Stability.UNDECIDED for point in points)
    if is_doubtful and exact is None and iterate.exact is not None:
        crossings, unresolved = iterate.exact.crossings()
        points = classify(crossings, rising=False)
    points = [with_digits(point, digits) for point in points]
    return CycleSearch(tuple(_orbits(curve, points, period, unresolved)), False, unresolved)


def _is_crowded(iterate: Composed) -> bool:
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
    """The map of a period is linear on each of finitely many pieces, and draws it to one point."""
    slope = jump.kept**period
    starts = {offset / (1 - slope) for offset in _offsets(jump, period)}
    for start in sorted(starts):
        orbit: list[Fraction] = [start]
        while (image := jump.known_value(orbit[-1])) not in orbit and len(orbit) <= period:
            orbit.append(image)
        if image == start == min(orbit) and len(orbit) == period:
            points = tuple(Real(share).refine(digits) for share in orbit)
            if not all(map(jump.side, orbit)):
                yield Cycle(points, None, Stability.UNSTABLE)
            else:
                yield Cycle(points, Real(slope).refine(digits), Stability.STABLE)


def _offsets(jump: Jump, steps: int) -> set[Fraction]:
    """Every b for which so many steps take some x to kept^steps·x + b, and perhaps a few more."""
    with balls.precision(bits := 128 + steps * height_bits(jump.kept)):
        ball = Real.of(jump.at).ball(bits)
        below, above = (to_fraction(end.fmpq()) for end in (ball.lower(), ball.upper()))
    if isinstance(jump.at, Fraction):
        below = above = jump.at
    # Each piece has its b, and two shares between which its orbits have arrived.
    pieces = {(Fraction(0), Fraction(0), Fraction(1))}
    for _ in range(steps):
        pieces = {
            (jump.towards(level, b), jump.towards(level, start), jump.towards(level, stop))
            for b, low, high in pieces
            for is_met, level, start, stop in (
                (low < above, jump.left, low, min(high, above)),
                (low <= above and below <= high, jump.value, below, above),
                (below < high, jump.right, max(low, below), high),
            )
            if is_met and level is not None
        }
    return {b for b, _, _ in pieces}
