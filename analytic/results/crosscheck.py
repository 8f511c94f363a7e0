"""One comparison between the backends, and the result that gathers them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from analytic.algebra.real import number_latex
from analytic.document import Block, Digits, Grid, Inline, Notation, Paragraph
from analytic.models.description import Description
from analytic.proofs.fixed_points.records import Stability
from analytic.results.result import ModelResult

AGENTS, POINT = "agents", "fixed point"
#: Floats promise nothing about smaller values.
SMALLEST = 1e-300
#: On a screen, the most failures that are listed, and the most places that floats cannot see.
_FAILURES, _PLACES = 8, 3


@dataclass(frozen=True)
class Comparison:
    """`floats` is None for what floats cannot see, which is neither agreement nor failure."""

    quantity: str
    where: str
    exact: float | str
    floats: float | str | None
    error: float
    tolerance: float

    @classmethod
    def of_stability(cls, where: str, exact: Stability, found: str) -> Self:
        seen = None if Stability.UNDECIDED in (exact, found) else str(found)
        return cls("stability", where, exact.value, seen, float(exact != found), 0)

    @property
    def failed(self) -> bool:
        return self.floats is not None and not self.error <= self.tolerance

    @property
    def severity(self) -> tuple[bool, float]:
        return self.failed, math.inf if math.isnan(self.error) else self.error

    def fields(self) -> dict[str, Any]:
        error = {"error": float(self.error), "tolerance": float(self.tolerance)}
        seen = {} if self.floats is None else {"floats": self.floats, **error}
        return {"quantity": self.quantity, "where": self.where, "exact": self.exact, **seen}


@dataclass(frozen=True, repr=False)
class CrossCheck(ModelResult):
    """It has `passed` if no comparison failed."""

    model: Description
    comparisons: tuple[Comparison, ...]
    #: How many real agents learned from each state, and the confidence of all their tests together.
    agents: int | None = None
    confidence: float | None = None
    seed: int | None = None

    @property
    def failures(self) -> tuple[Comparison, ...]:
        return tuple(c for c in self.comparisons if c.failed)

    @property
    def unresolved(self) -> tuple[Comparison, ...]:
        return tuple(c for c in self.comparisons if c.floats is None)

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def worst(self) -> Comparison | None:
        """The largest disagreement between the backends. A failure comes before any other."""
        return _worst([c for c in self.comparisons if c.quantity != AGENTS])

    @property
    def max_error(self) -> float:
        return self.worst.severity[1] if self.worst else 0.0

    @property
    def exit_status(self) -> int:
        return int(not self.passed)

    def __bool__(self) -> bool:
        return self.passed

    def _summary(self) -> Iterator[dict[str, Any]]:
        for quantity in dict.fromkeys(c.quantity for c in self.comparisons):
            own = [c for c in self.comparisons if c.quantity == quantity]
            unresolved, worst = sum(c.floats is None for c in own), _worst(own)
            yield {
                "quantity": quantity,
                "compared": len(own) - unresolved,
                "failed": sum(c.failed for c in own),
                "unresolved": unresolved,
                "max_error": worst and float(worst.error),
                "tolerance": worst and float(worst.tolerance),
                "where": worst and worst.where,
            }

    def records(self) -> list[dict[str, Any]]:
        return [row | {"passed": self.passed} for row in self._summary()]

    def fields(self) -> dict[str, Any]:
        agents = {"count": self.agents, "confidence": self.confidence, "seed": self.seed}
        return {
            "passed": self.passed,
            "max_error": float(self.max_error),
            "worst": self.worst and self.worst.fields(),
            "quantities": list(self._summary()),
            "failures": [c.fields() for c in self.failures],
            "unresolved": [c.fields() for c in self.unresolved],
            "agents": agents if self.agents else None,
        }

    def _place(self, where: str | None) -> Inline:
        name, _, value = (where or "").partition(" = ")
        if name != self.model.variable:
            return where
        return Notation(f"{name} = {value}", f"<{name}> = {number_latex(value)}")

    def blocks(self, whole: bool) -> Iterator[Block]:
        yield self.headline("the backends agree." if self.passed else "FAILED.")
        header = ("quantity", "compared", "failed", "unresolved", "worst error", "allowed", "where")
        rows: list[list[Inline]] = [
            [*(Digits(f"{v:.2g}") if isinstance(v, float) else v for v in row), self._place(where)]
            for *row, where in map(dict.values, self._summary())
        ]
        yield Grid(header, rows, "The crosscheck: floats against certified values.")
        if self.agents and self.confidence:
            yield Paragraph(
                f"{self.agents:,} real agents learned from each state, with seed {self.seed}. "
                f"The test is exact, at {100 * self.confidence:.10g}% confidence in all."
            )
        failures = sorted(self.failures, key=lambda c: c.severity, reverse=True)
        for c in failures if whole else failures[:_FAILURES]:
            yield Paragraph(f"Failed: {c.quantity} at {c.where} is {c.exact}, not {c.floats}.")
        if not whole and len(failures) > _FAILURES:
            yield Paragraph(f"These are the worst of {len(failures)}. A saved file has them all.")
        for quantity in dict.fromkeys(c.quantity for c in self.unresolved):
            places = [c.where for c in self.unresolved if c.quantity == quantity]
            shown = places if whole else places[:_PLACES]
            more = f" and {len(places) - len(shown)} more" * (len(shown) < len(places))
            yield Paragraph(f"Floats cannot see: {quantity} at {', '.join(shown)}{more}.")


def _worst(comparisons: list[Comparison]) -> Comparison | None:
    seen = (c for c in comparisons if c.floats is not None)
    return max(seen, key=lambda c: c.severity, default=None)
