"""The numbers of fixed points and of stable ones in several variables, on a box of parameters.

J is the Jacobian, and a matrix is *regular* if it has an inverse. A cell is a box of states.
`Isolating` encloses each fixed point by itself, for all the parameters at once. `Following` needs
far less: it shows that the numbers cannot change in the box, and isolates at a single point of it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from analytic.algebra.cells_roots import Census
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.krawczyk_batch import BatchKrawczyk, are_regular, krawczyk_images, stabilities
from analytic.algebra.subdivide import subdivide
from analytic.algebra.taylor_forms import narrowed
from analytic.proofs.claims.boxed_counts import Counting, Owners, Possible, by_owner, owners_of
from analytic.proofs.fixed_points.search import overlapping
from analytic.proofs.fixed_points.several import hulls_by
from analytic.systems.families.box_values import InBox, are_thin, in_batches
from analytic.systems.families.boxes import StateSpace
from analytic.systems.families.enclosures import UNIT

#: The parts of its width by which a box is widened, in turn, to show that it holds a fixed point.
_MARGINS = 0.25, 1.0, 4.0
#: A cell's row has its low ends, its high ends and a mark for each side that is worth cutting. Then
#: come its stage, how often only the border has kept it from being cleared, and its `_facts`.
_STAGE, _WAITS, _FACTS = -6, -5, slice(-4, None)
#: The stages. The first two are those of cells that are still examined, or *live*.
_FOLLOWED, _ISOLATED, _CLEARED, _SETTLED = range(4)
#: The shortest side that is cut, the most waits, and the cells that are spent at a single point.
_THINNEST, _MOST_WAITS, _AT_A_POINT = 2.0**-32, 5, 30_000
#: A share below this is taken to be at the border, where the map may repel.
_SMALL = 2.0**-4
#: Cells are copied after so many rounds, or once they are so short.
_ROUNDS, _SHRUNK = 8, 2.0**-9
#: A cell is cut while it makes its slopes so many times wider than the parameters alone do, or
#: moves the map so many times further. That waits until one live cell in so many needs it.
_BENT, _STEEP, _FEW = 2, 4, 4


def _is_live(cells: Floats) -> Mask:
    return np.asarray(cells[:, _STAGE] < _CLEARED)


def _rows(boxes: Intervals, stage: int) -> Floats:
    rows = np.pad(np.hstack(boxes.ends), ((0, 0), (0, boxes.low.shape[1] - _STAGE)))
    rows[:, _STAGE] = stage
    return rows


def _own(values: InBox, owners: Owners) -> InBox:
    return InBox(values.names, values.positions[owners])


class Isolating(Counting):
    """Cells that touch are gathered in one box. It holds at most one fixed point if every matrix
    within the bounds on J - I is regular. Take a somewhat wider box that meets no other. The map
    may keep some shares within their sides. If for all values of those the other shares pass
    Krawczyk's test, the box holds at least one, by Brouwer's theorem. A box that reaches out of the
    domain counts only if all its shares are kept, or if it traps an orbit.

    A box with just one fixed point, of a known stability, becomes a *settled* cell. That is true
    of it in every part of the box of parameters, so it is not examined again.
    """

    def __init__(self, space: StateSpace) -> None:
        self._space, self._count = space, len(space.walls) - 1
        self._unit = np.eye(self._count)
        self.first = _rows(Intervals(*np.repeat([[[0.0]], [[1.0]]], self._count, 2)), _ISOLATED)

    def size(self, cells: Floats) -> int:
        return int(_is_live(cells).sum())

    def _boxes(self, cells: Floats) -> Intervals:
        return Intervals(cells[:, : self._count], cells[:, self._count : 2 * self._count])

    def _clearances(self, boxes: Intervals) -> Intervals:
        return boxes @ self._space.walls[:-1] + self._space.walls[-1]

    def _fits(self, boxes: Intervals) -> Mask:
        return np.asarray((self._clearances(boxes).low >= 0).all(-1))

    def _centres(self, boxes: Intervals) -> Intervals:
        """The middle of each box if that is a state, and else the low corner, which may be one."""
        is_state = self._fits(Intervals.of(boxes.middle))[:, None]
        return Intervals.of(np.where(is_state, boxes.middle, boxes.low))

    def _step(self, boxes: Intervals, values: InBox, owners: Owners) -> list[Intervals]:
        if not len(boxes):
            return [boxes, boxes[:, None] + self._unit]
        return in_batches(self._space.step, boxes, _own(values, owners))

    def _narrowed(
        self, cells: Floats, values: InBox, owners: Owners
    ) -> tuple[Floats, Owners, Intervals]:
        """The parts of the cells that may hold a fixed point, their owners, and bounds on J there.

        The parameters *blur* the map and its slopes at a point. A cell is marked for cutting while
        its own size adds much more doubt than that."""
        reach, least = self._space.reach(values)
        given, walls = self._boxes(cells).meet(reach[owners]), self._space.walls
        if walls.low.size:
            room = Intervals(least, least + np.inf)[owners] - walls[-1]
            given = narrowed(given, walls[:-1].arranged(np.transpose), room)
        kept = np.flatnonzero(~given.is_empty())
        image, slopes = self._step(given[kept], values, owners[kept])
        boxes = given[kept].meet(image)
        is_left = ~(boxes.is_empty() | (self._clearances(boxes).high < least[owners[kept]]).any(-1))
        boxes, slopes, kept = boxes[is_left], slopes[is_left], kept[is_left]
        centre, rises = self._centres(boxes), slopes - self._unit
        after, own = self._step(centre, values, owners[kept])
        misses, offsets = (after - centre)[:, None], (boxes - centre)[:, None]
        misses[~self._fits(centre)] = Intervals.of(np.nan)
        gaps = (misses + offsets @ rises)[:, 0]
        boxes = boxes.meet(BatchKrawczyk(rises).move(offsets, misses)[:, 0] + centre)
        is_left = ~(boxes.is_empty() | ((gaps.low > 0) | (gaps.high < 0)).any(-1))
        is_edge = ((boxes.high < _SMALL) | (boxes.low > 1 - _SMALL)).any(-1)
        is_edge |= (self._clearances(boxes).high < _SMALL).any(-1)
        is_edge &= self._space.is_inner(values)[owners[kept]]
        if len(some := np.flatnonzero(is_left & is_edge)):
            is_left[some] = ~self._is_repelled(boxes[some], values, owners[kept][some])
        sides, longest = boxes.width, boxes.width.max(-1, keepdims=True)
        moves = np.nan_to_num(rises.magnitude, nan=1e99).clip(max=1e99) * sides[..., None]
        is_tight = slopes.width.sum((1, 2)) <= _BENT * own.width.sum((1, 2))
        is_tight &= moves.sum((1, 2)) <= _STEEP * after.width.sum(-1)
        is_tight |= moves.sum((1, 2)) * _STEEP <= after.width.sum(-1)
        gains = moves.sum(-1) * (sides * 8 >= longest) * (longest > _THINNEST)
        marks = ~is_tight[:, None] & (gains * 2 > gains.max(-1, keepdims=True))
        rows = np.hstack([*boxes.ends, marks, cells[kept, _STAGE:]])
        return rows[is_left], owners[kept][is_left], slopes[is_left]

    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        rows, owners = np.concatenate(cells), owners_of(cells)
        is_live = _is_live(rows)
        settled, keepers = rows[~is_live], owners[~is_live]
        rows, owners, _ = self._narrowed(rows[is_live], values, owners[is_live])
        hulls, holders, places = _gathered(self._boxes(rows), owners)
        found = _rows(hulls, _SETTLED)
        found[:, _FACTS] = facts = self._facts(
            hulls, holders, values, self._boxes(settled), keepers
        )
        is_done = np.asarray(facts[:, :2].all(-1) & facts[:, 2:].any(-1))
        rows = np.concatenate([settled, found[is_done], rows[~is_done[places]]])
        owners = np.concatenate([keepers, holders[is_done], owners[~is_done[places]]])
        facts, holders = np.concatenate([settled[:, _FACTS], facts]), np.append(keepers, holders)
        possible = map(_censuses, by_owner(facts, holders, len(cells)))
        return list(zip(possible, by_owner(rows, owners, len(cells)), strict=True))

    def _is_repelled(self, boxes: Intervals, values: InBox, owners: Owners) -> Mask:
        """Whether each box is shown to hold no fixed point, where no next share is ever 0.

        Weigh some small shares, and move them to the greatest of their simplex. There a step adds
        to their weighted sum. If the gain grows with each of them on the way back, it never
        vanishes. This needs no digits of a next share, which may be 10^-50 or 1 - 10^-50."""
        sizes = np.array(self._space.simplices)
        groups, is_first = np.repeat(np.arange(len(sizes)), sizes), np.ones(sizes.sum(), bool)
        is_first[sizes.cumsum() - 1], is_mate = False, groups[:, None] == groups
        # All the shares are z·spread, with 1 added to the last of each simplex.
        spread = (np.eye(len(groups)) - (is_mate & ~is_first))[is_first]
        shares = boxes @ spread + 1.0 * ~is_first
        greatest = np.where(is_mate, shares.middle[:, None], -1).argmax(-1)
        moves = (np.eye(len(groups)) - np.eye(len(groups))[greatest])[..., is_first]
        is_small = (shares.high < _SMALL) & (greatest != np.arange(len(groups)))

        def gains(slopes: Intervals, is_own: Mask) -> Intervals:
            own: Intervals = (moves @ (slopes - self._unit)) @ spread
            return own.arranged(lambda ends: np.where(is_own[:, None] & is_own[..., None], ends, 0))

        # The weights are about the leading eigenvector. Any that are positive would be sound.
        rough = gains(self._step(boxes, values, owners)[1], is_small).middle
        power = np.nan_to_num(rough + np.eye(len(groups)) * is_small[:, None]).clip(0, 1e9)
        for _ in range(8):
            power = power @ power
            power /= power.max((1, 2), keepdims=True) + 1e-99
        weights = power.sum(-1)
        is_own = is_small & (weights > 1e-3)
        taken = Intervals(shares.low * 0, np.where(is_own, shares.high, 0).clip(0))
        paths = (boxes - (taken[:, None] @ moves)[:, 0]).meet(UNIT)
        rises = gains(self._step(paths, values, owners)[1], is_own) @ weights[..., None]
        return np.asarray(((rises.low[..., 0] > 0) | ~is_own).all(-1) & is_own.any(-1))

    def _facts(
        self, hulls: Intervals, owners: Owners, values: InBox, settled: Intervals, keepers: Owners
    ) -> Floats:
        """Whether each is proved to hold at most one, at least one, and only stable or unstable
        fixed points."""
        slopes = self._step(hulls, values, owners)[1]
        is_stable, is_unstable = stabilities_in(self._space, slopes, _own(values, owners))
        is_single, exists = are_regular(slopes - self._unit) | is_stable, np.zeros(len(hulls), bool)
        others, holders = Intervals.joined([hulls, settled]), np.append(owners, keepers)
        starts = self._centres(hulls)
        for part in _MARGINS:
            if len(rows := np.flatnonzero(is_single & ~exists)):
                sides = hulls.width[rows]
                margin = (sides + sides.max(-1, keepdims=True) / 4) * part + 2.0**-30
                wider = (hulls[rows] + Intervals(-margin, margin)).meet(UNIT)
                exists[rows] = self._holds_one(wider, starts[rows], values, owners[rows])
                both = Intervals.joined([wider, others]), np.append(owners[rows], holders)
                one, other = _touching(*both)
                one, other = rows[one[one < len(rows)]], other[one < len(rows)] - len(rows)
                exists[one[(other >= 0) & (other != one)]] = False
        return np.array([is_single, exists, is_stable, is_unstable], float).T

    def _holds_one(
        self, boxes: Intervals, starts: Intervals, values: InBox, owners: Owners
    ) -> Mask:
        """Whether each box is shown to hold a fixed point."""
        image, slopes = self._step(boxes, values, owners)
        image = image.meet(UNIT)
        is_kept = (image.low >= boxes.low) & (image.high <= boxes.high)
        centre = Intervals(*(np.where(is_kept, end, boxes.middle) for end in image.ends))
        misses = self._step(centre, values, owners)[0] - centre
        is_apart = is_kept[:, None] | is_kept[:, :, None]
        exists = krawczyk_images(
            boxes,
            misses.arranged(lambda ends: np.where(is_kept, 0, ends)),
            (slopes - self._unit).arranged(lambda ends: np.where(is_apart, self._unit, ends)),
        ).is_inside(boxes)
        exists &= self._fits(boxes) | (is_kept.all(-1) & self._fits(Intervals.of(boxes.low)))
        rows = np.flatnonzero(~exists)
        exists[rows] = self._traps(boxes[rows], slopes[rows], starts[rows], values, owners[rows])
        return exists

    def _traps(
        self, boxes: Intervals, slopes: Intervals, start: Intervals, values: InBox, owners: Owners
    ) -> Mask:
        """Whether an orbit is shown to converge in each box. Each move is the last one times a
        matrix within the slopes. `total` bounds the sum of the norms of the first 2^k powers."""
        first = (self._step(start, values, owners)[0] - start).magnitude.max(-1)
        total, least = Intervals.of(first), np.full(len(boxes), np.inf)
        for _ in range(8):
            norm = Intervals.of(Intervals.of(slopes.magnitude).sum(-2).high.max(-1))
            least = np.fmin(least, np.where(norm.high < 1, (total / (1.0 - norm)).high, np.inf))
            total, slopes = total * (norm + 1.0), slopes @ slopes
        reach = Intervals.around(start.low, least[:, None]).meet(UNIT)
        is_inside = ((reach.low >= boxes.low) & (reach.high <= boxes.high)).all(-1)
        return np.asarray(is_inside & np.isfinite(least) & self._fits(start))

    def finer(self, cells: Floats, side: float) -> Floats:
        """Nothing is cut unless many cells are worth it."""
        n, is_live = self._count, _is_live(cells)
        done, cells = cells[~is_live], cells[is_live]
        is_worth = cells[:, 2 * n : 3 * n].any(-1).sum() * _FEW >= len(cells)
        for k in range(n * is_worth):
            is_long = cells[:, 2 * n + k] > 0
            lower, upper = cells[is_long], cells[is_long]
            lower[:, n + k] = upper[:, k] = self._boxes(upper).middle[:, k]
            cells = np.concatenate([cells[~is_long], lower, upper])
        return np.concatenate([done, cells])

    def blurs(self, values: InBox, cells: Sequence[Floats]) -> Floats:
        live = (own[_is_live(own)] for own in cells)
        some = [own[:: len(own) // 4 + 1] for own in live]
        points, owners = Intervals.of(self._boxes(np.concatenate(some)).middle), owners_of(some)
        return blurs_at(lambda own: self._step(points, own, owners)[0], values, owners)


class Following(Isolating):
    """Take the maps at two points of a box of parameters, and all their weighted means. Those keep
    the domain, and obey the same bounds, even if the model jumps. Follow the fixed points from one
    map to the other. A cell is *cleared* if none can appear, vanish or change its stability in it.

    - The stable ones stay as many if each fixed point is either stable or unstable. A stable one
      cannot leave the domain, since it attracts states in it.
    - All stay as many if J - I is regular at each, by the implicit function theorem, and if none
      leaves the domain. None does if the block of J for the coordinates that are at a border is
      stable: whatever the others are, those have a fixed point of their own in the domain.

    So once all its cells are cleared, a box has the numbers of any point of it, or of any such box
    that it touches. Where only the border is in the way, its fixed points are isolated instead.
    """

    def __init__(self, space: StateSpace, is_asked: tuple[bool, bool]) -> None:
        """`is_asked` says which of the two numbers of a census matter. The other may be wrong."""
        super().__init__(space)
        self.first[:, _STAGE], self._is_asked = _FOLLOWED, is_asked
        self._moves = Intervals.stacked(
            [*space.symmetries, Intervals.of(np.eye(self._count + 1, self._count))], 0
        )
        #: The boxes of parameters whose numbers are known, and those numbers.
        self._done: Intervals | None = None
        self._known: list[Census] = []

    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        is_isolated = np.array([np.isin(c[:, _STAGE], (_ISOLATED, _SETTLED)).any() for c in cells])
        found: dict[int, tuple[Possible, Floats]] = {}
        for route, is_own in ((super().examine, is_isolated), (self._followed, ~is_isolated)):
            if len(rows := np.flatnonzero(is_own)):
                answers = route(_own(values, rows), [cells[row] for row in rows.tolist()])
                found.update(zip(rows.tolist(), answers, strict=True))
        return [found[row] for row in range(len(cells))]

    def _followed(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        rows, owners = np.concatenate(cells), owners_of(cells)
        is_left = ~self._is_copy(self._boxes(rows))
        rows, owners = rows[is_left], owners[is_left]
        is_live = _is_live(rows)
        live, holders, slopes = self._narrowed(rows[is_live], values, owners[is_live])
        is_stable, is_unstable = stabilities_in(self._space, slopes, _own(values, holders))
        is_simple = is_stable | is_unstable | (not self._is_asked[1])
        is_held = is_stable | (not self._is_asked[0])
        is_simple &= is_held | are_regular(slopes - self._unit)
        is_held |= self._space.is_inner(values)[holders] | self._is_held(self._boxes(live), slopes)
        live[is_simple & is_held, _STAGE] = _CLEARED
        live[:, _WAITS] += is_simple
        rows, owners = np.concatenate([rows[~is_live], live]), np.append(owners[~is_live], holders)
        found = []
        for row, own in enumerate(by_owner(rows, owners, len(cells))):
            waits = own[_is_live(own), _WAITS]
            possible = [] if len(waits) else self._census(values.names, values.positions[row], own)
            if not possible and (waits >= _MOST_WAITS).all():
                own = self._with_copies(own)
            found.append((possible, own))
        return found

    def _is_copy(self, boxes: Intervals) -> Mask:
        """Whether a symmetry takes every state of a box to one with a smaller weighted sum. Each
        state has a copy of which that is not so, and copies are alike in all that matters here."""
        weights = np.array([[3.0**-k] for k in range(self._count)])
        gains = ((self._moves - self._moves[-1]) @ weights)[..., 0].arranged(np.transpose)
        return np.asarray(((boxes @ gains[:-1] + gains[-1]).high < 0).any(-1))

    def _with_copies(self, cells: Floats) -> Floats:
        """Cells that hold all the fixed points, which are to be isolated."""
        boxes, moves = self._boxes(cells), self._moves[:-1]
        if len(moves):
            boxes = (boxes @ moves[:, :-1] + moves[:, -1:]).reshaped(-1, self._count).meet(UNIT)
        return _rows(boxes, _ISOLATED)

    def _is_held(self, boxes: Intervals, slopes: Intervals) -> Mask:
        """Whether no fixed point can leave the domain. At a wall are all the coordinates in it."""
        is_near = ~(self._clearances(boxes).low > 0)
        is_edge = ~((boxes.low > 0) & (boxes.high < 1))
        is_edge |= is_near @ (self._space.walls[:-1].magnitude.T > 0)
        is_own = is_edge[:, None] & is_edge[:, :, None]
        return stabilities(slopes.arranged(lambda ends: np.where(is_own, ends, 0)))[0]

    def _census(self, names: Sequence[str], box: Intervals, cells: Floats) -> Possible:
        """The numbers in a box whose cells are all cleared, if they can be found."""
        done = box[None][:0] if self._done is None else self._done
        met = np.flatnonzero(~done.meet(box).is_empty())
        found = [self._known[met[0]]] if len(met) else self._at_point(names, box, cells)
        if found:
            self._done = Intervals.joined([done, box[None]])
            self._known += found
        return found

    def _at_point(self, names: Sequence[str], box: Intervals, cells: Floats) -> Possible:
        inner = box.low + 0.4921 * box.width
        point = InBox(names, Intervals(*np.where(are_thin(box), box.ends, inner))[None])
        found: Possible = []

        def prune(own: Floats) -> Floats | None:
            ((possible, own),) = Isolating.examine(self, point, [own])
            if len({tuple(np.multiply(census, self._is_asked)) for census in possible}) != 1:
                return own
            found.append(possible[0])
            return None

        def cut(own: Floats) -> list[Floats]:
            return [finer] if len(finer := self.finer(own, 0)) > len(own) else []

        # Copies cost little once the cells have shrunk.
        cells = _rows(self._boxes(cells), _ISOLATED)
        for _ in range(_ROUNDS * (len(self._moves) > 2)):
            cells = self._narrowed(cells, point, np.zeros(len(cells), np.intp))[0]
            if len(cells) > _AT_A_POINT / 10 or (self._boxes(cells).width < _SHRUNK).all():
                break
            cells = self.finer(cells, 0)
        first = self._with_copies(cells)
        subdivide([first], prune, cut, budget=_AT_A_POINT, size=lambda own: len(own) + 500)
        return found


def blurs_at(bounds: Callable[[InBox], Intervals], values: InBox, owners: Owners) -> Floats:
    """For each box and side, how wide the rows of some bounds are if no other side has a width."""
    found, whole = np.zeros(values.positions.low.shape), values.positions
    for k, is_own in enumerate(np.eye(len(values.names), dtype=bool)):
        own = Intervals(*(np.where(is_own, ends, whole.middle) for ends in whole.ends))
        np.add.at(found[:, k], owners, bounds(InBox(values.names, own)).width.sum(-1))
    return found


def stabilities_in(space: StateSpace, slopes: Intervals, values: InBox) -> tuple[Mask, Mask]:
    """Whether a fixed point at which the step has these slopes is shown to be stable, and whether
    to be unstable."""
    unit = np.eye(slopes.low.shape[-1])
    return stabilities((slopes - unit) * values.of(space.turnover)[:, None, None] + unit)


def _touching(boxes: Intervals, owners: Owners) -> tuple[Owners, Owners]:
    return overlapping(Intervals.joined([boxes, Intervals.of(100.0 * owners[:, None])], 1))


def _gathered(boxes: Intervals, owners: Owners) -> tuple[Intervals, Owners, Owners]:
    """Boxes that cover these and are well apart, their owners, and where each of these went."""
    places = np.arange(len(boxes))
    while True:
        margin = boxes.width.max(-1, keepdims=True) / 4
        one, other = _touching(Intervals(boxes.low - margin, boxes.high + margin), owners)
        if not len(one):
            return boxes, owners, places
        labels = np.arange(len(boxes))
        np.minimum.at(labels, other, one)
        while (labels != labels[labels]).any():
            labels = labels[labels]
        firsts, numbers = np.unique(labels, return_inverse=True)
        boxes, owners, places = hulls_by(boxes, labels), owners[firsts], numbers[places]


def _censuses(facts: Floats) -> Possible:
    is_single, exists, is_stable, is_unstable = facts.T > 0
    stable = range((exists & is_stable).sum(), (~is_unstable).sum() + 1)
    counts = range(exists.sum(), len(facts) + 1) if is_single.all() else ()
    return [Census(count, some) for count in counts for some in stable if some <= count]
