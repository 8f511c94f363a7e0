"""One learner's chain in floats, as a result that every format can print."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytic.document import Block, ModelName, Paragraph
from analytic.results.arrays import float_grid
from analytic.results.result import Result
from analytic.results.shares import abridged
from numeric.hypotheses import Hypotheses

#: The most states that a screen shows.
_READABLE = 40


@dataclass(frozen=True, repr=False)
class FloatChain(Result):
    chain: Hypotheses

    def records(self) -> list[dict[str, Any]]:
        columns = self.chain.columns()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def fields(self) -> dict[str, Any]:
        names = ("model", "states", "classes", "absorbing", "target", "local_maxima", "success")
        _, *found = self.chain.columns().items()
        return {name: getattr(self.chain, name) for name in names} | dict(found)

    def blocks(self, whole: bool) -> Iterator[Block]:
        chain, count, rows = self.chain, len(self.chain.classes), self.records()
        yield Paragraph(
            ("Learner chain of ", ModelName(chain.model), ", in floats, not certified.")
        )
        yield Paragraph(
            f"The learner ends in {'one set' if count == 1 else f'one of {count:,} sets'} of "
            f"grammars, which it never leaves. There are {len(chain.states):,} grammars in all."
        )
        if chain.local_maxima:
            yield Paragraph(
                f"Local maxima, from which {chain.target} is never reached: "
                f"{abridged(list(chain.local_maxima))}. From the first guess it is reached "
                f"with chance {chain.success:.10g}."
            )
        elif chain.target is not None:
            yield Paragraph(f"The target {chain.target} has no local maxima.")
        if is_cut := not whole and len(rows) > _READABLE:
            rows = sorted(rows, key=lambda row: -row["long_run"])[: _READABLE // 2]
        yield float_grid(
            rows, "The long run of the chain", {"absorption_times": "steps to absorption"}
        )
        if is_cut:
            yield Paragraph(
                f"These are the {len(rows)} likeliest in the long run. A file or a pipe gets all."
            )
