"""One learner's chain in floats, as a result that every format can print."""

from dataclasses import dataclass
from typing import Any

from analytic.document import Document, ModelName, Paragraph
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

    def document(self) -> Document:
        if len(rows := self.records()) <= _READABLE:
            return self._page(rows)
        rows = sorted(rows, key=lambda row: -row["long_run"])[: _READABLE // 2]
        note = f"These are the {len(rows)} likeliest in the long run. A file or a pipe gets all."
        return Document([*self._page(rows).blocks, Paragraph(note)])

    def unabridged(self) -> Document:
        return self._page(self.records())

    def _page(self, rows: list[dict[str, Any]]) -> Document:
        chain, count = self.chain, len(self.chain.classes)
        remarks = [
            f"The learner ends in {'one set' if count == 1 else f'one of {count:,} sets'} of "
            f"grammars, which it never leaves. There are {len(chain.states):,} grammars in all."
        ]
        if chain.local_maxima:
            remarks.append(
                f"Local maxima, from which {chain.target} is never reached: "
                f"{abridged(list(chain.local_maxima))}. From the first guess it is reached "
                f"with chance {chain.success:.10g}."
            )
        elif chain.target is not None:
            remarks.append(f"The target {chain.target} has no local maxima.")
        titles = {"absorption_times": "steps to absorption"}
        titled = [{titles.get(n, n): v for n, v in row.items()} for row in rows]
        title = ("Learner chain of ", ModelName(chain.model), ", in floats, not certified.")
        grid = float_grid(titled, "The long run of the chain")
        return Document([Paragraph(title), *map(Paragraph, remarks), grid])
