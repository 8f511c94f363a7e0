"""Proving a claim about counts on a closed rectangle of two parameters, by subdivision.

Let g = f - x. For each part of the rectangle, [0, 1] is cut into *spans*. A run of spans
on which the derivative of order k of g is never zero holds at most k fixed points, by Rolle's
theorem. Each change in the sign of g shows at least one. A part is settled if the claim holds for
all the counts between those bounds, so a border across which its truth changes is left undecided.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from analytic.algebra.convert import to_fraction
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.intervals import finite_ends
from analytic.algebra.subdivide import subdivide
from analytic.errors import InputError
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Number
from analytic.models.polynomials import univariate
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import faces
from analytic.signs.syntax import (
    COUNT,
    STABLE_COUNT,
    Atom,
    Claim,
    ClaimCall,
    Compound,
    SignTest,
    Undefined,
    Unsettled,
    atoms,
    truth,
)
from analytic.systems.families.enclosures import Values, Varied, constant
from analytic.systems.families.tallies import TallyFamily, tally_enclosure

Sides = Mapping[str, tuple[Fraction, Fraction]]
#: The limit on the spans that are bounded, and the shortest span that is cut.
_MAX_SPANS, _FINEST = 60_000, 2.0**-9


class _Patch(NamedTuple):
    """A part of the rectangle. Each span has its two ends, and the sign of g on it or else 0."""

    sides: Sides
    spans: Sequence[tuple[float, float, int]]


class _InBox(Values):
    """Several parameters, each on a batch of ranges. No derivative in them can be had."""

    def __init__(self, ranges: Mapping[str, Intervals]) -> None:
        self._ranges, self.t = ranges, next(iter(ranges.values()))

    @cached_property
    def centre(self) -> Values:
        return _InBox({name: Intervals.of(own.middle) for name, own in self._ranges.items()})

    def of(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        value: Intervals = entry.evaluate({"x": x, **self._ranges}, constant)
        return value.arranged(lambda ends: np.broadcast_to(ends, self.t.low.shape))

    def tight(self, entry: Expr, x: Intervals) -> Intervals:
        return self.of(entry, x)

    def logarithm(self, entry: Expr) -> tuple[Intervals, Intervals]:
        return self.of(entry).log(), self.t * np.nan


def rectangle_of(model: Description, claim: Claim, assumption: Claim) -> Sides | None:
    """A closed rectangle of models outside which the assumption fails, if this route applies."""
    form, sides = form_of(model).tally, {n: finite_ends(span) for n, span in model.free.items()}
    for atom in atoms(Compound("and", (claim, assumption))):
        has_call = any(isinstance(node, ClaimCall) for node in atom.term.nodes())
        if not isinstance(atom, SignTest) or has_call or not model.resolve(atom.term).is_total:
            return None
    box = {n: (a, b) for n, (a, b) in sides.items() if a is not None and b is not None}
    if form is None or form.teachers or not isinstance(form.K, int) or len(box) < len(sides):
        return None
    for part, name in product(_conjuncts(assumption), sides):
        if isinstance(part, SignTest) and part.term.names == {name}:
            with suppress(InputError):
                top, bottom = univariate(part.term, name)
                if top.degree() == 1 and not bottom.degree():
                    root, way = to_fraction(-top[0] / top[1]), 1 if top[1] * bottom[0] > 0 else -1
                    low, high = box[name]
                    low = low if -way in part.signs else max(low, root)
                    box[name] = low, high if way in part.signs else min(high, root)
    if any(low >= high for low, high in box.values()) or _bounds(model) is None:
        return None
    shapes = Shapes(model, closed=True)
    try:
        for face in faces(model, box, form.K):
            for probe in face.probes():
                shapes.theorems(probe)
    except Undefined:
        return None
    return box


def _conjuncts(claim: Claim) -> Iterator[Claim]:
    if isinstance(claim, Compound) and claim.connective == "and":
        yield from (own for part in claim.parts for own in _conjuncts(part))
    else:
        yield claim


def _bounds(model: Description) -> TallyFamily | None:
    tally = form_of(model).tally
    # The bounds are asked with values of our own, so the varied parameter is never read.
    return None if tally is None else tally_enclosure(tally, Varied("", Fraction(0), Fraction(1)))


def _signs(values: Intervals) -> Floats:
    return np.asarray(1.0 * (values.low > 0) - (values.high < 0))


def _ranges(boxes: Sequence[Sides]) -> dict[str, Intervals]:
    def ends(name: str, side: int) -> Intervals:
        return Intervals.stacked([constant(box[name][side]) for box in boxes])

    return {name: ends(name, 0).hull(ends(name, 1)) for name in boxes[0]}


def doubtful_parts(model: Description, claim: Claim, assumption: Claim, box: Sides) -> list[Sides]:
    """The parts of the rectangle on which the claim could not be proved."""
    family, form = _bounds(model), form_of(model)
    assert family is not None
    lines = form.always_learns(1), form.always_learns(0)
    wanted = Compound("or", (Compound("not", (assumption,)), claim))

    def holds(sides: Sides, count: int, stable: int) -> bool:
        known = {COUNT: count, STABLE_COUNT: stable, "K": family.n}

        def of_atom(atom: Atom) -> bool:
            assert isinstance(atom, SignTest)
            term = model.resolve(atom.term)
            term = term.substitute({name: Number(Fraction(n)) for name, n in known.items()})
            if isinstance(term, Number):
                return (term.value > 0) - (term.value < 0) in atom.signs
            if side := int(_signs(_InBox(_ranges([sides])).of(term))[0]):
                return side in atom.signs
            raise Unsettled("the sign changes")

        try:
            return truth(wanted, of_atom)
        except Unsettled:
            return False

    def prune(patches: list[_Patch]) -> list[_Patch] | None:
        rows = [(p.sides, low, high) for p in patches for low, high, side in p.spans if not side]
        found: list[list[float]] = []
        for start in range(0, len(rows), 200):
            boxes, lows, highs = zip(*rows[start : start + 200], strict=True)
            x = Intervals(np.array(lows), np.array(highs))
            f, slope, *higher = family.derivatives(x, _InBox(_ranges(boxes)))
            orders = map(_signs, (f - x, slope - 1.0, *higher, slope + 1.0))
            found += np.stack(list(orders), -1).tolist()
        answers, left = iter(found), []
        for sides, spans in patches:
            signs = [[side, 0, 0, 0, 0] if side else next(answers) for _, _, side in spans]
            if (counts := _counts(signs, lines)) is None or not all(
                holds(sides, *c) for c in counts
            ):
                pairs = zip(spans, signs, strict=True)
                left.append(_Patch(sides, [(a, b, int(own[0])) for (a, b, _), own in pairs]))
        return left or None

    def cut(patches: list[_Patch]) -> list[list[_Patch]]:
        return [[part for patch in patches for part in _parts(patch)]]

    def size(patches: list[_Patch]) -> int:
        return 8 * sum(not side for patch in patches for _, _, side in patch.spans)

    first = _Patch(box, [(k / 16, (k + 1) / 16, 0) for k in range(16)])
    with np.errstate(all="ignore"):
        left = subdivide([[first]], prune, cut, budget=_MAX_SPANS, size=size)
    return [patch.sides for patches in left for patch in patches]


def _parts(patch: _Patch) -> Iterator[_Patch]:
    """A patch is halved along each side, and its spans until they are shorter than those."""
    longest = max(_FINEST, min(float(high - low) for low, high in patch.sides.values()) / 4)
    spans = [
        (a, b, side)
        for low, high, side in patch.spans
        for a, b in pairwise([low, *[(low + high) / 2] * (not side and high - low > longest), high])
    ]
    halves = (pairwise([low, (low + high) / 2, high]) for low, high in patch.sides.values())
    return (_Patch(dict(zip(patch.sides, own, strict=True)), spans) for own in product(*halves))


def _counts(
    signs: Sequence[Sequence[float]], lines: Sequence[bool]
) -> list[tuple[int, int]] | None:
    """The possible numbers of fixed points and of stable ones. Each span has the signs of g, of its
    first three derivatives and of f' + 1. `lines` says whether 0 and 1 are always fixed."""
    runs = [(side, list(run)) for side, run in groupby(signs, key=lambda own: own[0])]
    # As g(0) >= 0 >= g(1), the ends count as a positive span and a negative one.
    flanks = [1, *(side for side, _ in runs), -1]
    least = most = stable = unknown = 0
    for place, (side, run) in enumerate(runs):
        if side:
            continue
        fewest = [0.0]
        for stop in range(1, len(run) + 1):
            fewest.append(np.inf)
            for order in (1, 2, 3):
                start = stop
                while start and run[start - 1][order]:
                    start -= 1
                if start < stop:
                    fewest[stop] = min(fewest[stop], fewest[start] + order)
        if fewest[-1] == np.inf:
            return None
        before, after, own = flanks[place], flanks[place + 2], int(fewest[-1])
        has_line = (place == 0 and lines[0]) or (place == len(runs) - 1 and lines[1])
        least, most = least + (before != after or has_line), most + own
        if before > after and all(span[1] < 0 < span[4] for span in run):
            stable += 1
        elif not all(span[1] > 0 for span in run):
            unknown += own
    return [
        (count, some)
        for count in range(least, most + 1)
        for some in range(stable, min(stable + unknown, (count + 1) // 2) + 1)
    ] or None
