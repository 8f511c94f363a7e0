"""Every bifurcation of a family that can be bounded on rectangles, however large K is.

Let g = f - x. A fold or a flip solves g = 0 and f' = ±1. The plane is cut until each rectangle is
*clear*: an equation has no zero in it, or Krawczyk's test allows one solution at most, and that
is a certified bifurcation. A *line* is a share that is fixed at every value. There only f' = 1
is to be solved, which is done apart, and Rolle's theorem clears the rectangles beside it:

- Beside a fixed end, a double zero would be the second and third zero of g, so g'' would vanish.
- Beside the middle of a symmetric family it would make five, with its mirror image. So g''' would
  vanish, between the two and hence, as it is even, on either side.

Where the parameter moves f one way only, a rectangle with g'' ≠ 0 that holds a certified fold has
no other, since the extreme of g on it moves one way too. That settles folds which are too near an
end for floats.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.intervals import Interval, united
from analytic.algebra.krawczyk_batch import krawczyk_images
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.algebra.subdivide import subdivide
from analytic.proofs.bifurcations.certified import CertifiedPoint, Guess, certify, power_below
from analytic.proofs.bifurcations.findings import Findings, Kind
from analytic.systems.families.enclosures import (
    FAR,
    UNIT,
    FamilyBounds,
    FamilyJet,
    Values,
    Varied,
    logistic,
    middles,
)
from analytic.systems.families.family import Family
from analytic.systems.families.responses import Sliding

#: The limit on the rectangles of one search, and on their number times the terms of each.
MAX_RECTANGLES, MAX_TERMS = 200_000, 3e7
#: No side is cut that is shorter than this, or that lies further out than this position.
_FINEST, _FURTHEST = 2.0**-40, 2.0**19
_HALF = Fraction(1, 2)
#: A guide is asked for folds once a rectangle this narrow is left at an end.
_NEAR_END = 2.0**-14
#: The share of the range to which a doubt is narrowed where more than a cut moves, and the
#: distance in position by which it may then be widened to have short ends.
_SCREENED, _PAD = 2.0**-13, 2.0**-16

#: Says where a fold seems to be, beside an end and near a value. A poor one only leaves doubt.
Hints = Callable[[Family, int, Fraction], Guess | None]


def by_rectangles(
    family: Family, enclosure: FamilyBounds, effort: float = 1, hints: Hints | None = None
) -> Findings:
    """Every bifurcation in the open range of the enclosure's parameter."""
    last, touches = _HALF if family.is_symmetric else Fraction(1), enclosure.touches()
    if enclosure.is_linear and touches is not None:
        return Findings([], [Interval(value, value) for value in touches])
    lines = [c for c in family.lines if c <= last and (c != _HALF or family.is_symmetric)]
    with np.errstate(all="ignore"), balls.precision(64):
        most = None if touches is None else enclosure.most_fixed_points()
        searches = [(Kind.PITCHFORK if c == _HALF else Kind.TRANSCRITICAL, c, c) for c in lines]
        if most is not None and most < 3:
            searches = [search for search in searches if search[0] != Kind.PITCHFORK]
        elif not (most == 3 and family.is_symmetric):
            searches.append((Kind.FOLD, Fraction(0), last))
        searches.append((Kind.FLIP, Fraction(0), last))
        if touches is None:
            ends = (Fraction(end) for end in (0, 1) if end not in family.lines)
            searches += [(Kind.DEGENERATE, end, end) for end in ends]
        events, doubts = [], [Interval(value, value) for value in touches or ()]
        for kind, low, high in searches:
            is_one_way = kind == Kind.FOLD and not family.is_symmetric and enclosure.is_one_way()
            hunt = _Sweep(family, enclosure, kind, lines, is_one_way, hints if is_one_way else None)
            doubts += hunt.values(hunt.run(float(low), float(high), effort))
            events += [event for point, _ in hunt.found for event in point.events()]
    return Findings(events, united(doubts))


def _is_nonzero(values: Intervals) -> Mask:
    return (values.low > 0) | (values.high < 0)


@dataclass
class _Sweep:
    """The search for one kind. `degenerate` stands for a repelling point that touches an end,
    which is never certified. A rectangle has a column for x and one for the position."""

    family: Family
    enclosure: FamilyBounds
    kind: Kind
    lines: list[Fraction]
    is_one_way: bool
    hints: Hints | None
    #: The certified points, each with a tiny rectangle around it.
    found: list[tuple[CertifiedPoint, Intervals]] = field(default_factory=list)
    asked: list[tuple[int, float]] = field(default_factory=list)
    failures: int = 0

    @property
    def _slope(self) -> float:
        return -1.0 if self.kind == Kind.FLIP else 1.0

    @property
    def _first(self) -> int:
        """The first unknown and equation that count. On a line, x and g do not."""
        return int(self.kind in (Kind.TRANSCRITICAL, Kind.PITCHFORK))

    def run(self, low: float, high: float, effort: float) -> Intervals:
        """Search the shares from `low` to `high`. Returns the positions that are left in doubt."""
        step, stuck = max(32, 40_000 // self.enclosure.terms), []

        def prune(piece: tuple[Intervals, Mask]) -> tuple[Intervals, Mask] | None:
            boxes = piece[0][np.argsort(piece[0].width[:, 0], kind="stable")]
            parts = [self._examine(boxes[k : k + step]) for k in range(0, len(boxes), step)]
            left = Intervals.joined([part[0] for part in parts])
            return (left, np.concatenate([part[1] for part in parts])) if len(left) else None

        def cut(piece: tuple[Intervals, Mask]) -> list[tuple[Intervals, Mask]]:
            boxes, in_t = piece
            centres = _centres(boxes)
            is_long = (boxes.width > _FINEST * np.maximum(np.abs(centres), 1)) & (
                np.abs(centres) < _FURTHEST
            )
            is_long[:, 1] &= self._is_coarse(boxes[:, 1])
            sides = (in_t | (low == high)).astype(np.intp)
            rows = np.arange(len(boxes))
            can_cut = is_long[rows, sides]
            stuck.append(boxes[~can_cut])
            halves = boxes[can_cut], boxes[can_cut]
            at = np.arange(can_cut.sum()), sides[can_cut]
            halves[0].high[at] = halves[1].low[at] = centres[rows, sides][can_cut]
            return [(Intervals.joined(halves), in_t)] if can_cut.any() else []

        cuts = [-FAR, -2.0, 0.0, 2.0, FAR]
        first = Intervals(
            np.array([[low, t] for t in cuts[:-1]]), np.array([[high, t] for t in cuts[1:]])
        )
        budget = effort * min(
            MAX_RECTANGLES, MAX_TERMS / self.enclosure.terms / self.enclosure.rounds
        )
        left = subdivide(
            [(first, np.zeros(0, bool))],
            prune,
            cut,
            budget=max(budget, 2_000),
            size=lambda piece: 2 * len(piece[0]),
            stage="Examining rectangles",
        )
        return Intervals.joined([first[:0], *stuck, *(p[0] for p in left)])[:, 1]

    def _is_coarse(self, positions: Intervals) -> Mask:
        """Whether it is worth cutting each range of positions."""
        return np.ones(len(positions), bool)

    def _is_regular(self, slope: Intervals) -> Mask:
        """Whether no fixed point with such a slope is of the kind that is sought."""
        return slope.high < 1 if self.kind == Kind.DEGENERATE else _is_nonzero(slope - self._slope)

    def _examine(self, boxes: Intervals) -> tuple[Intervals, Mask]:
        """The rectangles that are not clear, and whether each is better cut in the position."""
        f, slope = self.enclosure.graph(boxes[:, 0], boxes[:, 1])
        g = f - boxes[:, 0]
        is_clear = self._is_regular(slope)
        if not self._first:
            is_clear |= _is_nonzero(g)
        is_small = ~is_clear & (slope.width < 1) & (boxes.width[:, 1] < FAR / 2)
        if is_small.any() and self.kind != Kind.DEGENERATE:
            is_clear[is_small] = self._is_settled(boxes[is_small])
        boxes, g, slope = boxes[~is_clear], g[~is_clear], slope[~is_clear]
        if not len(boxes) or not boxes.width[:, 0].any():
            return boxes, np.ones(len(boxes), bool)
        in_t = ~self.enclosure.is_long_in_x(boxes[:, 0], boxes[:, 1])
        if in_t.any():
            in_t[in_t.copy()] = self._is_long_in_t(boxes[in_t], g[in_t], slope[in_t])
        return boxes, in_t

    def _is_long_in_t(self, boxes: Intervals, g: Intervals, slope: Intervals) -> Mask:
        """Whether the position alone accounts for about half of what is uncertain."""
        own, own_slope = self.enclosure.graph(Intervals.of(boxes.middle[:, 0]), boxes[:, 1])
        part = own.width / g.width + own_slope.width / (slope.width + 1e-12 + g.width / 64)
        is_wider = logistic(boxes[:, 1]).width > boxes.width[:, 0]
        return np.where(np.isfinite(part), part > 0.8, is_wider)

    def _newton(self, boxes: Intervals) -> tuple[Intervals, Intervals, FamilyJet]:
        """Krawczyk's image of each rectangle, bounds on the equations in it, and their source."""
        centre, k = Intervals.of(boxes.middle), self._first
        jet = self.enclosure.jet(boxes[:, 0], boxes[:, 1])
        f, slope = self.enclosure.graph(centre[:, 0], centre[:, 1])
        values = Intervals.stacked([f - centre[:, 0], slope - self._slope])[:, k:]
        rows = Intervals.stacked([jet.x - 1.0, jet.xx]), Intervals.stacked([jet.t, jet.xt])
        slopes, unknowns = Intervals.stacked(rows, 1)[:, k:, k:], boxes[:, k:]
        spread = ((unknowns - centre[:, k:])[:, :, None] * slopes).sum(1)
        image = Intervals.joined([boxes[:, :k], krawczyk_images(unknowns, values, slopes)], 1)
        return image, values + spread, jet

    def _is_settled(self, boxes: Intervals) -> Mask:
        """Whether second derivatives show each rectangle to be clear."""
        k, margin = self._first, boxes.width / 8
        wider = Intervals(boxes.low - margin, boxes.high + margin)
        wider[:, 0] = wider[:, 0].meet(UNIT)
        image, values, jet = self._newton(wider)
        is_clear = _is_nonzero(values).any(-1) | boxes.meet(image).is_empty()
        for line in map(float, self.lines) if self.kind == Kind.FOLD else ():
            beside = ~is_clear & (wider.low[:, 0] <= line) & (wider.high[:, 0] >= line)
            if line != 0.5:
                is_clear |= beside & _is_nonzero(jet.xx)
            elif beside.any():
                third = self.enclosure.third(wider[beside, 0], boxes[beside, 1])
                is_clear[beside] = _is_nonzero(third)
        is_at_end = ~is_clear & (np.minimum(boxes.high[:, 0], 1 - boxes.low[:, 0]) < _NEAR_END)
        for x, position in boxes.middle[is_at_end].tolist():
            self._ask(round(x), position)
        for _, place in self.found if self.is_one_way else ():
            is_near = (np.abs(boxes.middle - place.middle) < 8 * boxes.width + 1e-3).all(-1)
            if (rows := np.flatnonzero(~is_clear & is_near)).size:
                both = boxes[rows].hull(place)
                is_clear[rows] = _is_nonzero(
                    self.enclosure.jet(both[:, 0].meet(UNIT), both[:, 1]).xx
                )
        for row in np.flatnonzero(~is_clear & image[:, k:].is_inside(wider[:, k:])):
            is_clear[row] = self._is_listed(wider[row], image[row])
        return is_clear

    def _ask(self, end: int, position: float) -> None:
        """Ask once for a fold beside this end, near this position."""
        if self.hints is None or end in self.lines or len(self.asked) > 8:
            return
        if any(end == own and abs(position - other) < 0.05 for own, other in self.asked):
            return
        self.asked.append((end, position))
        guess = self.hints(self.family, end, self._guess(end, position).centre[1])
        if point := certify(self.family, self.kind, guess):
            place = self._place(point)
            is_new = all(place.meet(other).is_empty() for _, other in self.found)
            if is_new and np.isfinite(place.width).all():
                self.found.append((point, place))

    def _is_listed(self, home: Intervals, image: Intervals) -> bool:
        """Whether the one solution in `home`, which is in `image`, is a certified bifurcation."""
        k = self._first
        if any(place[k:].is_inside(home[k:]) for _, place in self.found):
            return True
        if self.failures > 3 or any(not place.meet(home).is_empty() for _, place in self.found):
            return False
        box = image[None]
        for _ in range(40):
            before, box = box, box.meet(self._newton(box)[0])
            if not (box.width < 0.9 * before.width).any():
                break
        is_bent = self.enclosure.touches() == [] and self.enclosure.most_fixed_points() == 2
        point = certify(self.family, self.kind, self._guess(*box.middle[0]), is_bent)
        place = None if point is None else self._place(point)
        if point is None or place is None or not place[k:].is_inside(home[k:]):
            self.failures += 1
            return False
        # In a symmetric family, a point past the middle is listed with its mirror image.
        if self.family.is_symmetric and place.low[0] > 0.5:
            return False
        self.found.append((point, place))
        return True

    def _guess(self, x: float, position: float) -> Guess:
        _, low, high = self.enclosure.parameter
        with balls.precision(64):
            room = to_fraction((1 / (1 + arb(abs(position)).exp())).mid().fmpq()) * (high - low)
        share = Fraction(x)
        scale = power_below((min(share, 1 - share) or _HALF) / 2), power_below(room / 2)
        return Guess((share, low + room if position < 0 else high - room), scale)

    def _place(self, point: CertifiedPoint) -> Intervals:
        _, low, high = self.enclosure.parameter
        (x, x_error), (t, t_error) = (point.enclosure(axis, 64) for axis in (0, 1))
        with balls.precision(80):
            x_blur, blur = (to_ball(error) * arb(0, 1) for error in (x_error, t_error))
            odds = (to_ball(t - low) + blur) / (to_ball(high - t) + blur)
            return Intervals.of([to_ball(x) + x_blur, odds.log()])

    def values(self, positions: Intervals) -> list[Interval]:
        """A few intervals of the parameter, with short ends, that cover these positions."""
        if not len(positions):
            return []
        _, low, high = self.enclosure.parameter
        shares = logistic(positions[np.argsort(positions.low)])
        starts, stops = (
            np.floor(shares.low * 2**32),
            np.maximum.accumulate(np.ceil(shares.high * 2**32)),
        )
        gaps = np.flatnonzero(starts[1:] > stops[:-1])
        gaps = np.sort(gaps[np.argsort(stops[gaps] - starts[gaps + 1])[:8]])
        runs = zip(starts[np.r_[0, gaps + 1]], stops[np.r_[gaps, -1]], strict=True)
        ends = ([low + (high - low) * Fraction(int(end), 2**32) for end in run] for run in runs)
        return [Interval(Real(a), Real(b), a > low, b < high) for a, b in ends]


@dataclass
class _Screen(_Sweep):
    """The search for any fixed point with a slope of 1 or -1, while a cut slides."""

    rule: Sliding = field(kw_only=True)
    #: Whether the parameter moves nothing but the cut.
    is_alone: bool = field(kw_only=True)
    #: False only if no fixed point has a slope of 1.
    may_fold: bool = field(kw_only=True)

    def _is_regular(self, slope: Intervals) -> Mask:
        return (_is_nonzero(slope - 1.0) | (not self.may_fold)) & _is_nonzero(slope + 1.0)

    def _is_coarse(self, positions: Intervals) -> Mask:
        values = Values(self.enclosure.parameter, positions)
        return ~(self.rule.travel(values) < 1) | (values.share.width > _SCREENED) & (
            not self.is_alone
        )


def doubtful_ranges(
    family: Family, enclosure: FamilyBounds, rule: Sliding, is_alone: bool, may_fold: bool
) -> list[tuple[Fraction, Fraction, list[int]]]:
    """Open ranges, ascending and apart, outside which no fixed point has a slope of 1 or -1 as the
    cut slides. Each comes with the totals that the cut may pass in it."""
    screen = _Screen(
        family,
        enclosure,
        Kind.DEGENERATE,
        [],
        False,
        None,
        rule=rule,
        is_alone=is_alone,
        may_fold=may_fold,
    )
    runs: list[list[float]] = []
    with np.errstate(all="ignore"), balls.precision(64):
        left = screen.run(0, 1, 1)
        for start, stop in sorted(zip(*(end.tolist() for end in left.ends), strict=True)):
            if runs and start <= runs[-1][1] + 4 * _PAD:
                runs[-1][1] = max(runs[-1][1], stop)
            else:
                runs.append([start, stop])
        return [
            (
                _value_beside(enclosure.parameter, start, -1),
                _value_beside(enclosure.parameter, stop, 1),
                rule.passed(Values(enclosure.parameter, wider)),
            )
            for start, stop in runs
            for wider in [Intervals(np.array([start - 2 * _PAD]), np.array([stop + 2 * _PAD]))]
        ]


def _value_beside(parameter: Varied, position: float, side: int) -> Fraction:
    """A short value of the parameter whose position is within `_PAD` of this one, on this side."""
    _, low, high = parameter
    if abs(position) >= FAR:
        return high if position > 0 else low
    with balls.precision(128):
        sign = 1 if position > 0 else -1
        ends = ((sign * (arb(position) + side * _PAD * part)).exp() for part in (0.25, 0.75))
        rooms = sorted(Real(to_fraction((1 / (1 + end)).mid().fmpq())) for end in ends)
    room = fraction_between(*rooms) * (high - low)
    return high - room if position > 0 else low + room


def _centres(boxes: Intervals) -> Floats:
    return np.stack([boxes.middle[:, 0], middles(boxes[:, 1])], -1)
