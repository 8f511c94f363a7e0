"""Fixed points as floats: many at once from the float backend, or a few with certainty."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from analytic.errors import LimitError, NotApplicable, Undecided
from analytic.models.description import Description
from analytic.plot.data.layout import require_one_simplex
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


def require_two_grammars(model: Any, picture: str, instead: str) -> None:
    require_one_simplex(model, picture)
    if (count := len(model.grammars)) > 2:
        raise NotApplicable(
            picture, f"it needs two grammars, and {model.name} has {count}", instead
        )


def sketch_of(portrait: FixedPoints) -> Sketch:
    kind = "continuum" if portrait.continuum else "points" if portrait.complete else "unresolved"
    return Sketch(tuple(map(float, portrait)), tuple(p.stability.value for p in portrait), kind)


def certified_portrait(model: Description) -> FixedPoints | None:
    """The certified fixed points, or None if they are past a limit or undecided."""
    try:
        return FixedPoints.of(model, portrait_of(model, DIGITS))
    except (LimitError, Undecided):
        return None


def float_sketches(model: Description, **arrays: NDArray[Any]) -> Iterator[Sketch]:
    """A sketch for each row of the parameters' arrays, or a single one if there are none."""
    for first in range(0, max(map(len, arrays.values()), default=1), _CHUNK):
        rows = slice(first, first + _CHUNK)
        found = find_fixed_points(model.lower(**{n: array[rows] for n, array in arrays.items()}))
        shares = found.states[:, 0].tolist()
        points, stop = list(zip(shares, found.stability.tolist(), strict=True)), 0
        for status, continuum, count in zip(
            found.status.tolist(), found.continuum.tolist(), found.counts.tolist(), strict=True
        ):
            own, stop = points[stop : stop + count], stop + count
            yield float_sketch(own, status, continuum)


def float_sketch(points: Sequence[tuple[float, str]], status: int, is_continuum: bool) -> Sketch:
    """From the shares that floats found, each with its stability, and how their search ended."""
    kind = "continuum" if is_continuum else _KINDS.get(status, "unresolved")
    return Sketch(tuple(x for x, _ in points), tuple(word for _, word in points), kind)
