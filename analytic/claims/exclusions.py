"""Putting into words the points at which a model or a claim is undefined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations, groupby
from typing import TypeVar

from analytic.algebra.cells_projection import Range, finite_ends
from analytic.algebra.real import Real
from analytic.claims.probes import Face, Probe
from analytic.claims.syntax import Undefined
from analytic.claims.verdict import Exclusion

Outcome = TypeVar("Outcome")
#: For each name, its pieces: open ranges, and points as ranges with equal ends.
_Region = dict[str, frozenset[Range]]


class Exclusions:
    def __init__(self, domain: Mapping[str, Range], shows_K: bool) -> None:
        self._names = [*domain, *["K"] * shows_K]
        self._whole: dict[str, list[_Region]] = {}
        self._partial: dict[tuple[str, str], None] = {}

    def watch(
        self, face: Face, program: Callable[[Probe], Outcome]
    ) -> Iterator[tuple[Probe, Outcome]]:
        """The outcome at each probe where it is defined. The other probes are noted at the end."""
        last_pass: list[tuple[Probe, str | None]] = []
        for probe in face.probes():
            if last_pass and last_pass[0][0].turn != probe.turn:
                last_pass = []
            try:
                outcome = program(probe)
            except Undefined as reason:
                last_pass.append((probe, first_sentence(reason)))
            else:
                last_pass.append((probe, None))
                yield probe, outcome
        reasons = dict.fromkeys(reason for _, reason in last_pass)
        for reason_text in filter(None, reasons):
            if len(reasons) == 1:
                self.add(face, reason_text)
            else:
                for where in self._parts(face, last_pass, reason_text):
                    self._partial[where, reason_text] = None

    def add(self, face: Face, reason: str) -> None:
        """A whole face. Those that differ in one name only are joined."""
        regions, region = self._whole.setdefault(reason, []), self._region(face)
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

    def _parts(
        self, face: Face, probes: list[tuple[Probe, str | None]], reason: str
    ) -> Iterator[str]:
        """On a line the intervals themselves, and otherwise one point of the part."""
        if len(face.open) > 1 or any(probe.is_abstract for probe, _ in probes):
            example = next(probe for probe, why in probes if why == reason).coordinates
            values = (f"{name} = {example[name].text(6)}" for name in self._names)
            yield f"points such as {', '.join(values)}"
            return
        ((name, span),) = face.open.items()
        line = sorted(((p.coordinates[name], why) for p, why in probes), key=lambda pair: pair[0])
        # Samples of open intervals have the odd places, and the walls between them the even ones.
        start, end = (None if end is None else Real(end) for end in finite_ends(span))
        ends = [start, *(value for value, _ in line), end]
        others = self._words({n: piece for n, piece in self._region(face).items() if n != name})
        for why, run in groupby(range(1, len(line) + 1), key=lambda k: line[k - 1][1]):
            first, *_, last = [*run] * 2
            sides = (ends[k] for k in (first - first % 2, last + last % 2))
            low, high = (None if side is None else side.text(6) for side in sides)
            below, above = ("<" if k % 2 else "<=" for k in (first, last))
            is_point = first == last and not first % 2
            words = f"{name} = {low}" if is_point else _between(low, below, name, above, high)
            if why == reason:
                yield words if others == "every point" else f"{others} and {words}"

    def _words(self, region: _Region) -> str:
        parts = []
        for name, pieces in region.items():
            points = sorted(low for low, high in pieces if low == high)
            spans = [(low, high) for low, high in pieces if low != high]
            if name == "K":
                beyond = Fraction(min(low for low, _ in spans)) if spans else None
                parts.append(whole_numbers([int(point) for point in points], beyond))
            elif not spans:
                parts.append(" or ".join(f"{name} = {point}" for point in points))
            elif any(end not in (None, *points) for end in finite_ends(spans[0])):
                below, above = ("<=" if end in points else "<" for end in spans[0])
                low, high = finite_ends(spans[0])
                parts.append(_between(low, below, name, above, high))
        bracketed = (f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
        return " and ".join(bracketed) or "every point"


def _between(low: object, below: str, name: str, above: str, high: object) -> str:
    """An interval in words. An end of None is infinite."""
    if high is None:
        return f"{name} {below.replace('<', '>')} {low}"
    return f"{name} {above} {high}" if low is None else f"{low} {below} {name} {above} {high}"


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
    runs: list[list[int]] = []
    for value in values:
        if runs and runs[-1][1] == value - 1:
            runs[-1][1] = value
        else:
            runs.append([value, value])
    if runs and runs[-1][1] == beyond:
        beyond = runs.pop()[0] - 1
    listed = ", ".join(str(low) if low == high else f"{low}..{high}" for low, high in runs)
    rest = [] if beyond is None else [f"K > {beyond}" if beyond else "any K"]
    return " or ".join([f"K = {listed}"] * bool(runs) + rest)
