"""Fixed points as floats: many at once from the float backend, or a few with certainty."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from analytic.errors import LimitError, Undecided
from analytic.models.description import Description
from analytic.plot.data.shown import Shown
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.results.fixed_points import FixedPoints
from numeric.protocols import Status
from numeric.solving import find_fixed_points

#: Enough digits for any picture.
DIGITS = 12
_CHUNK = 1_024
_KINDS: dict[int, str] = {Status.OK: "points", Status.INVALID: "invalid"}


class Sketch(NamedTuple):
    """The fixed points of one map, ascending."""

    shares: tuple[float, ...] = ()
    stability: tuple[str, ...] = ()
    #: "points", "continuum", "invalid" (no model) or "unresolved" (there may be more).
    kind: str = "points"

    @property
    def signature(self) -> tuple[str, ...]:
        return self.kind, *self.stability

    @property
    def is_doubtful(self) -> bool:
        return self.kind == "unresolved" or "undecided" in self.stability


def sketch_of(portrait: FixedPoints) -> Sketch:
    kind = "continuum" if portrait.continuum else "points" if portrait.complete else "unresolved"
    return Sketch(tuple(map(float, portrait)), tuple(p.stability.value for p in portrait), kind)


def certified_portrait(model: Description) -> FixedPoints | None:
    """The certified fixed points, or None if they are past a limit or undecided."""
    try:
        return FixedPoints.of(model, portrait_of(model, DIGITS))
    except (LimitError, Undecided):
        return None


def float_sketches(
    model: Description, shown: Shown | None = None, /, **arrays: NDArray[Any]
) -> Iterator[Sketch]:
    """A sketch for each row of the parameters' arrays, or a single one if there are none.

    With several variables it holds what is `shown` of the points, each value once.
    """
    for first in range(0, max(map(len, arrays.values()), default=1), _CHUNK):
        rows = slice(first, first + _CHUNK)
        found = find_fixed_points(model.lower(**{n: array[rows] for n, array in arrays.items()}))
        shares = found.states if shown is None else shown.of(found.states).round(7)
        points, stop = list(zip(shares[:, 0].tolist(), found.stability.tolist(), strict=True)), 0
        for status, continuum, count in zip(
            found.status.tolist(), found.continuum.tolist(), found.counts.tolist(), strict=True
        ):
            own, stop = points[stop : stop + count], stop + count
            own = own if shown is None else sorted(set(own))
            kind = "continuum" if continuum else _KINDS.get(status, "unresolved")
            yield Sketch(tuple(x for x, _ in own), tuple(word for _, word in own), kind)
