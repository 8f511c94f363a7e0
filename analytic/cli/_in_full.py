"""The result of `fixed-points --exact`, which spells each point out in every format."""

from dataclasses import dataclass
from typing import Any

from analytic.document import Document, Exact
from analytic.results.fixed_points import FixedPoints
from analytic.results.result import Result


@dataclass(frozen=True, repr=False)
class InFull(Result):
    points: FixedPoints

    def fields(self) -> dict[str, Any]:
        fields = self.points.fields()
        return fields | {"fixed_points": self._with_exact(fields["fixed_points"])}

    def records(self) -> list[dict[str, Any]]:
        return self._with_exact(self.points.records()) or self.points.records()

    def document(self) -> Document:
        return self.points.document(exact=True)

    @property
    def exit_status(self) -> int:
        return self.points.exit_status

    def _with_exact(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        pairs = zip(rows, self.points, strict=False)
        return [row | {"exact": Exact(point.value)} for row, point in pairs]
