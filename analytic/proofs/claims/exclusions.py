"""Putting into words the points at which a model or a claim is undefined."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from functools import partial
from itertools import combinations, groupby
from typing import TypeVar

from flint import fmpq_mpoly

from analytic.algebra.cells import walls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import project
from analytic.algebra.intervals import Interval, Range, finite_ends
from analytic.algebra.polynomials import irreducible_factors, variables
from analytic.signs.sign_oracle import Face, Probe, along_line
from analytic.signs.syntax import Undefined, Unsettled

Answer = TypeVar("Answer")
#: For each name, its pieces: open ranges, and points as ranges with equal ends. A finite range of K
#: includes its ends.
_Region = dict[str, frozenset[Range]]
#: A probe of each cell of a face, with the reason if it is left out.
_Cells = list[tuple[Probe, str | None]]
#: Past this K, long polynomials are not examined just to describe what is left out.
_EXACT_K = 12


@dataclass(frozen=True)
class Exclusion:
    """Points that were left out, because the model or the claim is undefined there."""

    where: str
    reason: str


class Exclusions:
    """Gathers the points that a proof leaves out, and describes them in few words."""

    def __init__(self, domain: Mapping[str, Range], shows_K: bool) -> None:
        self._names = [*domain, *["K"] * shows_K]
        self._whole: dict[str, list[_Region]] = {}
        self._partial: dict[tuple[str, str], None] = {}
        #: Whether a part of an open range of K is named only by its reason.
        self.is_vague = False

    def watch(
        self, face: Face, program: Callable[[Probe], Answer]
    ) -> Iterator[tuple[Probe, Answer]]:
        """The outcome at each probe where it is defined. The other probes are noted at the end."""
        cells: _Cells = []
        yield from _visited(face, program, cells)
        reasons = dict.fromkeys(reason for _, reason in cells)
        for reason in filter(None, reasons):
            if len(reasons) == 1:
                self.add(face, reason)
            elif "K" in face.open:
                undefined = [probe for probe, why in cells if why == reason]
                self._add_whole_K(face, program, undefined, reason)
            else:
                self._add_parts(self._region(face), cells, reason, True)

    def _add_whole_K(
        self, face: Face, program: Callable[[Probe], object], probes: list[Probe], reason: str
    ) -> None:
        """What these probes leave out at whole values of K, although K is real on their face.

        They rest on the signs of a few polynomials. The projection of those cuts the range of K
        into runs, and the same signs occur at every K of a run. So its first K speaks for it.
        """
        if any(probe.is_relaxed for probe in probes):
            self.is_vague = True
            where = f"those points, if any, with {self._words(self._region(face))}"
            self._partial[where, reason] = None
            return
        factors = irreducible_factors(factor for probe in probes for factor in probe.factors)
        K = face.names.index("K")
        is_apart = all(variables(f) == [K] or K not in variables(f) for f in factors)
        for first, last in _runs_of_K(face, factors):
            cells: _Cells = []
            single = face.at_K(first, coarse=first > _EXACT_K)
            for _ in _visited(single, partial(_unless_unsettled, program), cells):
                pass
            run: Range = Fraction(first - face.teachers), None
            if last is not None:
                run = Fraction(first), Fraction(last)
            region = self._region(face) | {"K": frozenset([run])}
            if all(why == reason for _, why in cells):
                self._add_region(region, reason)
            elif any(why == reason for _, why in cells):
                self._add_parts(region, cells, reason, is_apart or first == last)

    def add(self, face: Face, reason: str) -> None:
        """A whole face. Those that differ in one name only are joined."""
        self._add_region(self._region(face), reason)

    def add_interval(self, K: int | None, span: Interval, reason: str) -> None:
        """A part of the range of the only parameter."""
        name, low, high = self._names[0], span.low.text(6), span.high.text(6)
        words = f"{name} = {low}" if span.includes_low else _between(low, "<", name, "<", high)
        self._partial[words if K is None else f"{words} and K = {K}", reason] = None

    def add_vague(self, reason: str) -> None:
        """Points that are known only by the reason."""
        self._partial["those points, if any", reason] = None

    def _add_region(self, region: _Region, reason: str) -> None:
        regions = self._whole.setdefault(reason, [])
        regions += [] if region in regions else [region]
        while pair := next((p for p in combinations(regions, 2) if _are_adjacent(*p)), None):
            regions[:] = [r for r in regions if r not in pair]
            regions.append({name: pair[0][name] | pair[1][name] for name in pair[0]})

    def listed(self) -> tuple[Exclusion, ...]:
        whole = ((self._words(r), reason) for reason, rs in self._whole.items() for r in rs)
        return tuple(Exclusion(*pair) for pair in (*whole, *self._partial))

    def _region(self, face: Face) -> _Region:
        pieces = {name: (value, value) for name, value in face.pinned.items()} | dict(face.open)
        return {name: frozenset([pieces[name]]) for name in self._names}

    def _add_parts(self, region: _Region, probes: _Cells, reason: str, is_same: bool) -> None:
        """Some cells of a face: on a line the intervals themselves, and otherwise one point.

        `is_same` says that the cells are alike at every K of the region.
        """
        face = probes[0][0].face
        if len(face.open) != 1 or not is_same or any(probe.is_abstract for probe, _ in probes):
            examples = (p for p, why in probes if why == reason and not p.is_abstract)
            if (example := next(examples, None)) is None:
                self._partial[f"those points, if any, with {self._words(region)}", reason] = None
                return
            values = (f"{name} = {example.coordinates[name].text(6)}" for name in self._names)
            self._partial[f"points such as {', '.join(values)}", reason] = None
            return
        (name,) = face.open
        others = self._words({n: piece for n, piece in region.items() if n != name})
        for why, run in groupby(along_line(probes), key=lambda cell: cell[1]):
            first, *_, last = [ends for ends, _ in run] * 2
            low, high = (None if end is None else end.text(6) for end in (first[0], last[1]))
            below, above = ("<=" if a is b is not None else "<" for a, b in (first, last))
            is_point = first[0] is not None and first[0] is last[1]
            words = f"{name} = {low}" if is_point else _between(low, below, name, above, high)
            if why == reason:
                where = words if others == "every point" else f"{others} and {words}"
                self._partial[where, reason] = None

    def _words(self, region: _Region) -> str:
        parts = []
        for name, pieces in region.items():
            points = sorted(low for low, high in pieces if low == high)
            spans = [(low, high) for low, high in pieces if low != high]
            if name == "K":
                runs = [(int(low), finite_ends((low, high))[1]) for low, high in pieces]
                beyond = min((low for low, high in runs if high is None), default=None)
                closed = sorted((low, int(high)) for low, high in runs if high is not None)
                parts.append(_runs_in_words(closed, beyond))
            elif not spans:
                parts.append(" or ".join(f"{name} = {point}" for point in points))
            elif any(end not in (None, *points) for end in finite_ends(spans[0])):
                below, above = ("<=" if end in points else "<" for end in spans[0])
                low, high = finite_ends(spans[0])
                parts.append(_between(low, below, name, above, high))
        bracketed = (f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
        return " and ".join(bracketed) or "every point"


def _visited(
    face: Face, program: Callable[[Probe], Answer], cells: _Cells
) -> Iterator[tuple[Probe, Answer]]:
    """The outcome at each probe where it is defined. `cells` ends up with the last pass."""
    for probe in face.probes():
        if cells and cells[0][0].turn != probe.turn:
            cells.clear()
        try:
            outcome = program(probe)
        except Undefined as reason:
            cells.append((probe, first_sentence(reason)))
        else:
            cells.append((probe, None))
            yield probe, outcome


def _unless_unsettled(program: Callable[[Probe], object], probe: Probe) -> None:
    with suppress(Unsettled):
        program(probe)


def _runs_of_K(face: Face, factors: list[fmpq_mpoly]) -> Iterator[tuple[int, int | None]]:
    """The first and last whole K in each cell of the projection of these factors onto K."""
    K, step = face.names.index("K"), face.teachers
    for variable in sorted({v for factor in factors for v in variables(factor)} - {K}):
        factors = project(factors, variable, face.box)
    first = int(face.open["K"][0]) + step
    for wall in walls(factors, K, Point(), face.open["K"]):
        below = math.floor(wall.value.bounds[0] / step) * step
        while wall.value > below + step:
            below += step
        below -= step * (wall.value == below)
        if first <= below:
            yield first, below
        first = below + step
        if wall.value == first:
            yield first, first
            first += step
    yield first, None


def _between(low: object, below: str, name: str, above: str, high: object) -> str:
    """An interval in words. An end of None is infinite."""
    if high is None:
        return f"{name} {below.replace('<', '>')} {low}"
    return f"{name} {above} {high}" if low is None else f"{low} {below} {name} {above} {high}"


def enclosing_words(name: str, span: Interval) -> str:
    """An interval in short numbers. A long end is rounded outwards to six significant digits."""
    ends = []
    for side, end in enumerate((span.low, span.high)):
        bound = end.refine(12).bounds[side]
        digits = Context(6, (ROUND_FLOOR, ROUND_CEILING)[side])
        rounded = digits.divide(bound.numerator, bound.denominator).normalize()
        is_short = end.rational is not None and end.rational.denominator <= 1000
        is_held = (span.includes_low, span.includes_high)[side]
        text = f"{rounded:f}" if -7 < rounded.adjusted() < 7 else f"{rounded:e}"
        ends.append((str(end.rational) if is_short else text, "<=" if is_held else "<"))
    (low, below), (high, above) = ends
    return f"{name} = {low}" if low == high else _between(low, below, name, above, high)


def _are_adjacent(first: _Region, second: _Region) -> bool:
    return sum(first[name] != second[name] for name in first) == 1


def first_sentence(error: Exception) -> str:
    """A message without its remedy."""
    return str(error).split(". ")[0].rstrip(".")


def whole_numbers(values: list[int], beyond: Fraction | int | None = None) -> str:
    """Values of K, and perhaps all that are larger than `beyond`.

    >>> whole_numbers([1, 2, 3, 7]), whole_numbers([2], 4), whole_numbers([1, 3, 4], 4)
    ('K = 1..3, 7', 'K = 2 or K > 4', 'K = 1 or K > 2')
    """
    return _runs_in_words([(value, value) for value in values], beyond)


def _runs_in_words(spans: list[tuple[int, int]], beyond: Fraction | int | None) -> str:
    runs: list[list[int]] = []
    for first, last in spans:
        if runs and runs[-1][1] == first - 1:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    if runs and runs[-1][1] == beyond:
        beyond = runs.pop()[0] - 1
    listed = ", ".join(str(low) if low == high else f"{low}..{high}" for low, high in runs)
    rest = [] if beyond is None else [f"K > {beyond}" if beyond else "any K"]
    return " or ".join([f"K = {listed}"] * bool(runs) + rest)
