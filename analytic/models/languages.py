"""A finite set of grammars with their sentences, as plain whole numbers.

A trigger learner notices of a sentence only which grammars parse it. Sentences that the same
grammars parse are therefore one utterance type, and two grammars have at most three types.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from analytic.errors import InputError, LimitError, quoted
from analytic.models.expression import ZERO, Expr, Number

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: The most grammars × utterance types that a dense array may hold.
MAX_CELLS = 50_000_000


@dataclass(frozen=True, repr=False)
class Languages(Sequence[Sequence[Expr]]):
    """A table of grammars. As a sequence it is the emissions, with each row built on demand."""

    grammars: tuple[str, ...]
    #: Each grammar's bit string, where the table has parameters.
    settings: tuple[str, ...] | None
    #: How many utterance types there are.
    types: int
    #: The types that each grammar parses, ascending.
    parsed: tuple[tuple[int, ...], ...]
    #: How often it says each of those, in whole numbers. One that it never says has weight 0.
    weights: tuple[tuple[int, ...], ...]
    #: How many sentences the types stand for.
    sentences: int = field(compare=False)
    #: What the table is called in messages and commands. It is never opened again.
    label: str = field(compare=False)

    @classmethod
    def of(
        cls,
        grammars: Sequence[str],
        pairs: tuple[NDArray[Any], NDArray[Any]],
        weights: tuple[Sequence[Fraction | int], NDArray[Any]] | None = None,
        settings: Sequence[str] | None = None,
        label: str | None = None,
    ) -> Languages:
        """From rows that `language_rows` has checked.

        `pairs` are the numbers of each row's grammar and sentence. `weights` are some values, and
        the place of each row's weight among them. Without weights a repeated row counts once.
        """
        import numpy as np

        count, (speakers, said) = len(grammars), pairs
        if count < 2:
            raise InputError(
                f"{label or 'languages'} has {count} grammar{'' if count else 's'}, so there is "
                "nothing to choose between. List two or more."
            )
        # Each sentence's grammars, from the last to the first.
        keys = np.sort(said.astype(np.int64) << 16 | ~speakers.astype(np.uint16))
        keys = keys[_are_first(keys)]
        sentences, parsers = keys >> 16, (~keys).astype(">u2")
        starts, packed = np.flatnonzero(_are_first(sentences)), parsers.tobytes()
        sets = [packed[a:b] for a, b in pairwise([*(2 * starts).tolist(), len(packed)])]
        # Sorted, so that the order of a grammar's sentences leaves no trace.
        places = {each: place for place, each in enumerate(sorted(set(sets)))}
        type_of = np.zeros(said.max(initial=0) + 1, np.int64)
        type_of[sentences[starts]] = [places[each] for each in sets]
        if weights is None:
            cells = np.sort(parsers.astype(np.int64) << 32 | type_of[sentences])
        else:
            cells = speakers.astype(np.int64) << 32 | type_of[said]
            order = cells.argsort()
            cells, chosen = cells[order], weights[1][order]
            parts = np.array([value.as_integer_ratio() for value in weights[0]], object).T
        kinds, parsed, amounts = np.arange(len(places)).astype(object), [], []
        for start, stop in pairwise(cells.searchsorted(np.arange(count + 1) << 32).tolist()):
            firsts = np.flatnonzero(_are_first(own := cells[start:stop]))
            each = (
                np.ones(len(own), int) if weights is None else _whole(*parts[:, chosen[start:stop]])
            )
            totals = np.add.reduceat(each, firsts).tolist()
            common = math.gcd(*totals)
            parsed.append(tuple(kinds[own[firsts] & 0xFFFFFFFF].tolist()))
            amounts.append(tuple(totals if common == 1 else (t // common for t in totals)))
        return cls(
            grammars=tuple(grammars),
            settings=None if settings is None else tuple(settings),
            types=len(places),
            parsed=tuple(parsed),
            weights=tuple(amounts),
            sentences=len(sets),
            label=label or f"<{count} grammars>",
        )

    def mixture(self, shares: Sequence[Fraction | int]) -> list[int]:
        """Whole numbers in proportion to how often a population says each type."""
        parts = {g: Fraction(share, self._total(g)) for g, share in enumerate(shares) if share}
        scale = math.lcm(*(part.denominator for part in parts.values()))
        heard = [0] * self.types
        for grammar, part in parts.items():
            factor = int(part * scale)
            for kind, weight in zip(self.parsed[grammar], self.weights[grammar], strict=True):
                heard[kind] += factor * weight
        return heard

    def parse_table(self) -> NDArray[Any]:
        """Whether each grammar (row) parses each type (column)."""
        table = self._zeros(bool)
        for line, parsed in zip(table, self.parsed, strict=True):
            line[list(parsed)] = True
        return table

    def emission_table(self) -> NDArray[Any]:
        """The chance that each grammar (row) says each type (column), correctly rounded."""
        table = self._zeros(float)
        self.require_speech(range(len(self)))
        for grammar, line in enumerate(table):
            line[list(self.parsed[grammar])] = self.chances(grammar)
        return table

    def chances(self, grammar: int) -> list[float]:
        """The chance that a grammar says each type that it parses, correctly rounded."""
        total = sum(self.weights[grammar])
        return [weight / total for weight in self.weights[grammar]]

    def _total(self, grammar: int) -> int:
        """The whole weight of a grammar that is to speak."""
        self.require_speech([grammar])
        return sum(self.weights[grammar])

    def require_speech(self, grammars: Iterable[int]) -> None:
        """Refuse unless each of these grammars has something to say."""
        for grammar in (grammar for grammar in grammars if not self.weights[grammar]):
            raise InputError(
                f"the grammar {quoted(self.grammars[grammar])} has no sentences, so nobody can "
                "learn from its speakers, as in a population with K utterances. Give it a "
                "sentence, or ask for one learner's chain towards another grammar, without K."
            )

    def _zeros(self, kind: type) -> NDArray[Any]:
        import numpy as np

        if len(self) * self.types > MAX_CELLS:
            raise LimitError(
                f"{self} has {len(self):,} grammars × {self.types:,} types of sentence, past the "
                f"limit of {MAX_CELLS:,} for teachers, real agents, slopes and a search for fixed "
                "points. Use sweep with a start and without teachers, or a smaller table."
            )
        return np.zeros((len(self), self.types), dtype=kind)

    def __len__(self) -> int:
        return len(self.grammars)

    def __getitem__(self, grammar: Any) -> Any:
        if isinstance(grammar, slice):
            return tuple(self[g] for g in range(len(self))[grammar])
        weights, line = self.weights[grammar], [ZERO] * self.types
        total = self._total(grammar)
        chances = {weight: Number(Fraction(weight, total)) for weight in set(weights)}
        for kind, weight in zip(self.parsed[grammar], weights, strict=True):
            line[kind] = chances[weight]
        return tuple(line)

    def __str__(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return f"<{len(self)} grammars with {self.sentences} sentences>"


def _are_first(rising: NDArray[Any]) -> NDArray[Any]:
    """Where each value of a sorted array first occurs."""
    import numpy as np

    marks = np.ones(len(rising), bool)
    marks[1:] = rising[1:] != rising[:-1]
    return marks


def _whole(numerators: NDArray[Any], denominators: NDArray[Any]) -> Any:
    """Whole numbers in proportion to some fractions."""
    scale = math.lcm(*set(denominators.tolist()))
    return numerators if scale == 1 else numerators * (scale // denominators)
