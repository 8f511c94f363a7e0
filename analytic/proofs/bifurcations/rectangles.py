"""Every bifurcation of a family that can be bounded on rectangles, however large K is.

Let g = f - x. A fold or a flip solves g = 0 and f' = ±1. The plane is cut until each rectangle is
*clear*: an equation has no zero in it, or Krawczyk's test allows one solution at most, and that
is a certified bifurcation. A *line* is a share that is fixed at every value. There only f' = 1
is to be solved, which is done apart, and Rolle's theorem clears the rectangles beside it:

- Beside a line, a double zero would be the second and third zero of g, so g'' would vanish.
- A line is *flat* if g'' = 0 all along it, as in the middle of a symmetric family. That would be a
  second zero of g'', so g''' would vanish.

Where a formula's g has several factors, a double zero is one of a single factor, or a zero of two.
The second kind is searched for apart.

At an end of the range, g may vanish for every x. It is then the distance from that end times a mean
of its derivative in t, and so is g'. Or a solution may lie exactly on the end, and it is the only
one while the Jacobian is regular.

Where the parameter moves f one way only, a rectangle with g'' ≠ 0 that holds a certified fold has
no other, since the extreme of g on it moves one way too. That settles folds which are too near an
end for floats.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial, reduce
from itertools import combinations, product
from operator import and_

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
from analytic.models.expression import Expr
from analytic.proofs.bifurcations.certified import (
    ON_LINES,
    CertifiedPoint,
    Guess,
    certify,
    power_below,
)
from analytic.proofs.bifurcations.findings import Findings, Kind
from analytic.systems.families.choosing import family_bounds
from analytic.systems.families.enclosures import (
    FAR,
    UNIT,
    FactorPair,
    FamilyBounds,
    FamilyJet,
    Plainly,
    Values,
    Varied,
    logistic,
    middles,
)
from analytic.systems.families.family import Family, derivative, vanishes
from analytic.systems.families.responses import Sliding

#: The limit on the rectangles of one search, and on their number times the terms of each.
MAX_RECTANGLES, MAX_TERMS = 200_000, 3e7
#: No side is cut that is shorter than this, or that lies further out than this position.
_FINEST, _FURTHEST = 2.0**-40, 2.0**19
_HALF = Fraction(1, 2)
_NOISE = Intervals(np.array(-1e-9), np.array(1e-9))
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
    lines, undamped = [c for c in family.lines if c <= last], enclosure.undamped()
    with np.errstate(all="ignore"), balls.precision(64):
        most = None if touches is None else enclosure.most_fixed_points()
        searches = [(ON_LINES[family.is_flat(c)], c, c) for c in lines]
        if most is not None and most < 3:
            searches = [search for search in searches if search[0] != Kind.PITCHFORK]
        elif not (most == 3 and family.is_symmetric):
            searches.append((Kind.FOLD, Fraction(0), last))
        searches.append((Kind.FLIP, Fraction(0), last))
        if touches is None:
            ends = (Fraction(end) for end in (0, 1) if end not in family.lines)
            searches += [(Kind.DEGENERATE, end, end) for end in ends]
        hunts = []
        for kind, *shares in searches:
            own = enclosure if kind == Kind.FLIP else undamped
            is_one_way = kind == Kind.FOLD and not family.is_symmetric and own.is_one_way()
            hunts.append(
                _Sweep(family, own, kind, shares, hints if is_one_way else None, is_one_way)
            )
        for pair in _pairs(family):
            own = FactorPair(*pair, enclosure.parameter)
            hunts.append(_Sweep(family, own, Kind.TRANSCRITICAL, [Fraction(0), last], factors=pair))
        doubts = [doubt for hunt in hunts for doubt in hunt.values(hunt.run(effort))]
        events = [event for hunt in hunts for point, _ in hunt.found for event in point.events()]
    return Findings(events, united([*doubts, *(Interval(value, value) for value in touches or ())]))


def _pairs(family: Family) -> list[tuple[Expr, Expr]]:
    """The factors that could cross, without those that are nothing but a line."""
    lines = (f for f in family.factors if f.is_linear)
    known = {f for f in lines if any(vanishes(f, x=c) for c in family.lines)}
    return list(combinations([f for f in family.factors if "x" in f.names and f not in known], 2))


def _around(share: Fraction) -> Intervals:
    return Intervals.of(float(share) if float(share) == share else share)


def _is_nonzero(values: Intervals) -> Mask:
    return (values.low > 0) | (values.high < 0)


@dataclass
class _Sweep:
    """The search for one kind. `degenerate` stands for a repelling point that touches an end,
    which is never certified. A rectangle has a column for x and one for the position."""

    family: Family
    enclosure: FamilyBounds
    kind: Kind
    #: The least share and the greatest.
    shares: Sequence[Fraction]
    hints: Hints | None = None
    is_one_way: bool = False
    #: The two whose common zeros are sought, if it is a search for those.
    factors: Sequence[Expr] = ()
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
        return int(self.kind in ON_LINES and not self.factors)

    def run(self, effort: float) -> Intervals:
        """Returns the positions that are left in doubt."""
        shares, is_line = (
            Intervals.stacked(list(map(_around, self.shares))),
            self.shares[0] == self.shares[1],
        )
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
            sides = (in_t | is_line).astype(np.intp)
            rows = np.arange(len(boxes))
            can_cut = is_long[rows, sides]
            stuck.append(boxes[~can_cut])
            halves = boxes[can_cut], boxes[can_cut]
            at = np.arange(can_cut.sum()), sides[can_cut]
            halves[0].high[at] = halves[1].low[at] = centres[rows, sides][can_cut]
            return [(Intervals.joined(halves), in_t)] if can_cut.any() else []

        cuts, low, high = [-FAR, -2.0, 0.0, 2.0, FAR], shares.low[0], shares.high[1]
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
        for rule in self._rules if not is_clear.all() else ():
            if (rows := np.flatnonzero(~is_clear)).size:
                is_clear[rows] = rule(boxes[rows])
        boxes, g, slope = boxes[~is_clear], g[~is_clear], slope[~is_clear]
        if not len(boxes) or self.shares[0] == self.shares[1]:
            return boxes, np.ones(len(boxes), bool)
        in_t = ~self.enclosure.is_long_in_x(boxes[:, 0], boxes[:, 1])
        if in_t.any():
            in_t[in_t.copy()] = self._is_long_in_t(boxes[in_t], g[in_t], slope[in_t])
        return boxes, in_t

    @cached_property
    def _rules(self) -> list[Callable[[Intervals], Mask]]:
        """The further ways in which rectangles of this family can be clear."""
        if self.factors:
            return [self._is_on_line]
        rules: list[Callable[[Intervals], Mask]] = []
        if self.kind == Kind.FOLD and _pairs(self.family):
            rules.append(self._is_crossing)
        # Floats show whether an end is worth an exact look.
        low, high = self.shares
        cuts = np.linspace(float(low), float(high), 1 if low == high else 5)
        x = Intervals.of(np.tile(cuts, 2))
        far = Intervals(np.repeat([-FAR, 700], len(cuts)), np.repeat([-700, FAR], len(cuts)))
        f, slope = self.enclosure.graph(x, far)
        is_critical = ~_is_nonzero(f - x + _NOISE) & ~self._is_regular(slope + _NOISE)
        is_critical &= f.width + slope.width < 1e-6
        for side in (0, 1):
            if self.family.formula is not None or is_critical.reshape(2, -1)[side].any():
                is_still = self.family.is_still(self.enclosure.parameter[1:][side])
                rules.append(partial(self._is_clear_to_end, side, is_still))
        return rules

    def _is_crossing(self, boxes: Intervals) -> Mask:
        """Whether no single factor has a double zero."""
        values, x = Values(self.enclosure.parameter, boxes[:, 1]), boxes[:, 0]
        each = (
            _is_nonzero(values.of(own, x)) | _is_nonzero(values.of(derivative(own, "x"), x))
            for own in self.family.factors
        )
        return reduce(and_, each)

    def _is_on_line(self, boxes: Intervals) -> Mask:
        """Whether one of the two factors vanishes only on a line, which has a search of its own."""
        values, x = Values(self.enclosure.parameter, boxes[:, 1]), boxes[:, 0]
        is_clear = np.zeros(len(boxes), bool)
        for own, line in product(self.factors, self.family.lines):
            if vanishes(own, x=line):
                slope = values.of(derivative(own, "x"), x.hull(_around(line)))
                is_clear |= _is_nonzero(slope)
        return is_clear

    @cached_property
    def _plain(self) -> FamilyBounds:
        """With the turnover, since the exact facts are about the whole map."""
        own = family_bounds(self.family.model, Plainly(*self.enclosure.parameter), None)
        assert own is not None
        return own

    def _is_clear_to_end(self, side: int, is_still: bool, boxes: Intervals) -> Mask:
        """Whether exact facts about the low or the high end of the range clear each rectangle."""
        end, is_clear = self.enclosure.parameter[1:][side], np.zeros(len(boxes), bool)
        rows = np.flatnonzero((boxes[:, 1] * (2.0 * side - 1)).low > (1 if is_still else 5))
        if not rows.size:
            return is_clear
        x = self._wider(boxes[rows])[:, 0]
        far = boxes[rows, 1].hull(Intervals.of((2.0 * side - 1) * FAR))
        jet = self._plain.jet(x, far)
        if is_still:
            is_moved = _is_nonzero(jet.t) & (not self._first)
            is_turned = _is_nonzero(jet.xt) & (self.kind == Kind.FOLD or bool(self._first))
            is_clear[rows] = is_moved | is_turned
            return is_clear
        is_clear[rows] = self._is_beside_line(x, far, jet.xx)
        turn, slope = (jet.x - 1.0) * jet.xt - jet.t * jet.xx, int(self._slope)
        is_line, is_touch = self.shares[0] == self.shares[1], self.kind == Kind.DEGENERATE
        for k in np.flatnonzero(_is_nonzero(jet.t if is_touch else jet.xt if is_line else turn)):
            share = self.shares[0] if is_line else Fraction(x.middle[k]).limit_denominator(64)
            if is_line or x.low[k] <= share <= x.high[k]:
                is_clear[rows[k]] |= self.family.is_fixed(share, end, None if is_touch else slope)
        return is_clear

    def _is_beside_line(self, x: Intervals, positions: Intervals, bend: Intervals) -> Mask:
        """Whether Rolle's theorem rules out a fold, in ranges of shares that hold a line."""
        is_clear = np.zeros(len(x), bool)
        for line, is_flat in self._lines:
            beside = ~is_clear & (x.low <= line.low) & (x.high >= line.high)
            if beside.any():
                own = (
                    self.enclosure.third(x[beside], positions[beside]) if is_flat else bend[beside]
                )
                is_clear[beside] = _is_nonzero(own)
        return is_clear

    @cached_property
    def _lines(self) -> list[tuple[Intervals, bool]]:
        lines = self.family.lines if self.kind == Kind.FOLD else ()
        return [(_around(c), self.family.is_flat(c)) for c in lines]

    def _wider(self, boxes: Intervals) -> Intervals:
        wider = Intervals(boxes.low - boxes.width / 8, boxes.high + boxes.width / 8)
        wider[:, 0] = wider[:, 0].meet(UNIT)
        return wider

    def _is_long_in_t(self, boxes: Intervals, g: Intervals, slope: Intervals) -> Mask:
        """Whether the position alone accounts for about half of what is uncertain."""
        own, own_slope = self.enclosure.graph(Intervals.of(boxes.middle[:, 0]), boxes[:, 1])
        part = own.width / g.width + own_slope.width / (slope.width + 1e-12 + g.width / 64)
        is_wider = logistic(boxes[:, 1]).width > boxes.width[:, 0]
        return np.where(np.isfinite(part), part > 0.8, is_wider)

    def _newton(self, boxes: Intervals) -> tuple[Intervals, Intervals, FamilyJet]:
        """Krawczyk's image of each rectangle, bounds on the equations in it, and their source."""
        centre, k = Intervals.of(boxes.middle), self._first
        centre = Intervals.joined([boxes[:, :k], centre[:, k:]], 1)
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
        k, wider = self._first, self._wider(boxes)
        image, values, jet = self._newton(wider)
        is_clear = _is_nonzero(values).any(-1) | boxes.meet(image).is_empty()
        if (rows := np.flatnonzero(~is_clear)).size:
            is_clear[rows] = self._is_beside_line(wider[rows, 0], boxes[rows, 1], jet.xx[rows])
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
        if self.hints is None or end in self.family.lines or len(self.asked) > 8:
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
        point = certify(self.family, self.kind, self._guess(*box.middle[0]), is_bent, self.factors)
        place = None if point is None else self._place(point)
        if point is None or place is None or not place[k:].is_inside(home[k:]):
            self.failures += 1
            return False
        # A crossing that may be on a line may have been listed with that line.
        if self.factors and any(place.low[0] <= c <= place.high[0] for c in self.family.lines):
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
        share = self.shares[0] if self._first else Fraction(x)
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

    def __post_init__(self) -> None:
        self._rules = []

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
        [Fraction(0), Fraction(1)],
        rule=rule,
        is_alone=is_alone,
        may_fold=may_fold,
    )
    runs: list[list[float]] = []
    with np.errstate(all="ignore"), balls.precision(64):
        left = screen.run(1)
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
