"""A *family* is a fixed point of many grammars with all its images under the model's symmetries.

Shares are told apart by labels: different labels prove different shares. The list of families is
complete if each zero that the search isolated is a listed point or is no state. For suppose that
all states with the labels of a listed point p lie where the search allows only one zero. Then a
symmetry that keeps those labels keeps p, so p has one image for each order of its labels.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from analytic.algebra import balls
from analytic.algebra.float_intervals import Intervals
from analytic.models.model import Model
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.fixed_points.isolation import Located
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.search import Found
from analytic.proofs.fixed_points.several import joined_regions
from analytic.proofs.fixed_points.spectrum import Spectrum, known, spectrum
from analytic.systems.charts import chart_of
from analytic.systems.simplex.bounds import places_of
from analytic.systems.simplex.maps import SimplexMap
from analytic.systems.simplex.symmetry import Ints, renamings
from analytic.systems.system import enclosure, separated

#: The most shares in all the points of a list.
MAX_SHARES = 400_000
#: With more symmetries than this, no part of the domain is named as the one in doubt.
_MAX_MOVES = 1_000


class Renamed(NamedTuple):
    point: Located
    spectrum: Spectrum
    #: For each member, the grammar whose share in `point` each grammar has.
    copies: list[list[int]]


class Families(NamedTuple):
    families: list[Renamed]
    complete: bool
    #: Whether every mixture of the points is fixed or, if there are none, every state.
    continuum: bool = False
    #: If given, boxes of shares that hold every other fixed point.
    unresolved: Intervals | None = None


def families_of(rule: SimplexMap, points: Sequence[Located], found: Found | None) -> Families:
    """The families of these points, each once. `found` is from a search of `SimplexBounds`."""
    labels = separated([point.state for point in points])
    seen: dict[tuple[int, ...], int] = {}
    families: list[Renamed] = []
    room = MAX_SHARES // rule.size
    for point, own in zip(points, labels, strict=True):
        images = renamings(rule.symmetries(), own, room - len(seen))
        if len(seen) + len(images) <= room and seen.keys().isdisjoint(images):
            seen |= dict.fromkeys(images, len(families))
            families.append(Renamed(point, spectrum(rule, point.state), list(images.values())))
    if found is None:
        return Families(families, False)
    is_open, is_met = np.ones(len(found.zeros), bool), np.zeros(len(seen), bool)
    if seen:
        spans = _spans(points, np.array(labels))[np.array(list(seen))]
        listed = spans @ Intervals.of(places_of(rule).tolist())
        for i in range(len(is_open)):
            is_met |= (is_here := listed.is_inside(found.homes[i]))
            is_open[i] = not (is_here.any() or _is_no_state(rule, found.zeros[i]))
    doubts = Intervals.joined([found.unresolved, found.zeros[is_open]])
    if len(doubts):
        return Families(families, False, unresolved=_regions(rule, doubts))
    # There is a fixed point (Brouwer), and the search must have met every family.
    met = {family for family, is_own in zip(seen.values(), is_met, strict=True) if is_own}
    return Families(families, 0 < len(met) == len(families))


def _regions(rule: SimplexMap, doubts: Intervals) -> Intervals:
    """Ranges of the shares that hold each fixed point in these boxes, and all its renamings."""
    boxes, chart = joined_regions(doubts), chart_of(rule)
    with balls.precision(64):
        rows = [rule.image(chart.heard(boxes[k].balls())) for k in range(len(boxes))]
    shares = Intervals.of(rows).meet(Intervals(np.zeros(1), np.ones(1)))
    shares = shares[~shares.is_empty()]
    moves = list(renamings(rule.symmetries(), range(rule.size), _MAX_MOVES).values())
    if len(moves) > _MAX_MOVES or not len(shares):
        return Intervals(np.zeros((1, rule.size)), np.ones((1, rule.size)))
    return joined_regions(Intervals.joined([shares[:, move] for move in moves]))


def _spans(points: Sequence[Located], labels: Ints) -> Intervals:
    """For each label, an interval that holds every share that has it."""
    with balls.precision(128):
        shares = Intervals.of([enclosure(point.state, 128) for point in points])
    low, high = np.full(labels.max() + 1, np.inf), np.full(labels.max() + 1, -np.inf)
    np.minimum.at(low, labels, shares.low)
    np.maximum.at(high, labels, shares.high)
    return Intervals(low, high)


def _is_no_state(rule: SimplexMap, zero: Intervals) -> bool:
    """Whether a fixed point in this box must have a negative share, or give a negative chance."""
    with balls.precision(128):
        heard = chart_of(rule).heard(zero.balls())
        return any(value < 0 for value in (*heard, *rule.image(heard)))


def affine_families(model: Model) -> tuple[Families, int]:
    """The stationary law of each class of an affine map, and how many could not be certified."""
    chain, size = Affine(model), len(model.grammars)
    if len(chain.classes) == size:
        return Families([], complete=True, continuum=True), 0
    families, is_unique = [], len(chain.classes) == 1
    for law in filter(None, map(chain.stationary, chain.classes)):
        # A chain forgets its start exactly if it has one class, and that is not periodic.
        found = known(Fraction(1), is_unique)
        if is_unique and chain.period == 1:
            found = spectrum(chain.map, law)._replace(stability=Stability.STABLE, is_isolated=True)
        families.append(Renamed(Located(law, ()), found, [list(range(size))]))
    missed = len(chain.classes) - len(families)
    # A continuum without points would say that every state is fixed.
    return Families(families, not missed, len(families) > 1), missed
