"""Dated counts from a corpus, as a fit takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.notebook import Tabular
from numeric.protocols import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Counts(Tabular):
    """At `dates[i]`, `counts[i]` of `totals[i]` tokens are of grammar 1.

    The date of a period is its middle, in years.

    >>> Counts.of([1400, 1425, 1450], [3, 10, 17], 20).totals.tolist()
    [20.0, 20.0, 20.0]
    """

    dates: Floats
    counts: Floats
    totals: Floats
    #: The context of each row, as an index into `names`.
    contexts: Ints
    #: The contexts, in the order in which they first occur. Without contexts there is one, "".
    names: tuple[str, ...] = ("",)
    #: How many rows were left out for each reason.
    left_out: Mapping[str, int] = field(default_factory=dict)
    #: The name of the form that is counted, if the user gave one in naming the column.
    form: str | None = None

    @classmethod
    def of(
        cls,
        dates: Any,
        counts: Any,
        totals: Any,
        contexts: Sequence[Any] | None = None,
        left_out: Mapping[str, int] | None = None,
    ) -> "Counts":
        """Counts from columns of one length. Rows without tokens are left out."""
        try:
            when, some, every = np.array(np.broadcast_arrays(dates, counts, totals), float)
            labels = [""] * len(when) if contexts is None else list(map(str, contexts))
            if when.shape != (len(labels),):
                raise ValueError
        except (TypeError, ValueError):
            raise InputError(
                "the dates, counts, totals and contexts do not line up. "
                "Give lists of one length, with numbers in the first three."
            ) from None
        is_count = (some >= 0) & (some <= every) & (some == some.round()) & (every == every.round())
        if len(wrong := np.flatnonzero(~(is_count & np.isfinite(when + every)))):
            row = wrong[0]
            raise InputError(
                f"row {row + 1} has {some[row]:g} of {every[row]:g} at the date {when[row]:g}. "
                "Give a date, a whole total, and a whole count from 0 to that total."
            )
        places = {name: place for place, name in enumerate(dict.fromkeys(labels))}
        own = np.array([places[label] for label in labels], int)
        whole = cls(when, some, every, own, tuple(places), dict(left_out or {}))
        return whole._where(every > 0, "no tokens")

    def columns(self) -> dict[str, Any]:
        contexts = {"context": np.array(self.names)[self.contexts]} if any(self.names) else {}
        return {**contexts, "year": self.dates, "count": self.counts, "total": self.totals}

    def kept(self, only: Sequence[str] | None, years: tuple[float, float] | None) -> "Counts":
        """The rows of these contexts whose date lies in this closed range."""
        kept = self
        if only is not None:
            for name in only:
                if name not in self.names:
                    known = ", ".join(self.names[:20])
                    remedy = f"Use some of {known}." if known else "Name their column with by."
                    raise InputError(f"the counts have no context {name!r}. {remedy}")
            wanted = [self.names.index(name) for name in only]
            kept = kept._where(np.isin(kept.contexts, wanted), "other contexts")
        if years is not None:
            kept = kept._where((years[0] <= kept.dates) & (kept.dates <= years[1]), "other years")
        return kept

    @cached_property
    def pooled(self) -> "Counts":
        """One row for each date of each context, in the order of contexts and then of dates."""
        dates, which = np.unique(self.dates, return_inverse=True)
        cells, rows = np.unique(self.contexts * len(dates) + which, return_inverse=True)
        counts, totals = (np.bincount(rows, c).astype(float) for c in (self.counts, self.totals))
        contexts, places = np.divmod(cells, len(dates))
        return Counts(dates[places], counts, totals, contexts, self.names, self.left_out, self.form)

    def _where(self, is_kept: Mask, reason: str) -> "Counts":
        if not (dropped := int(np.count_nonzero(~is_kept))):
            return self
        places, contexts = np.unique(self.contexts[is_kept], return_inverse=True)
        columns = self.dates[is_kept], self.counts[is_kept], self.totals[is_kept], contexts
        left_out = {**self.left_out, reason: self.left_out.get(reason, 0) + dropped}
        return Counts(*columns, tuple(self.names[place] for place in places), left_out, self.form)
