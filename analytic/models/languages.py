"""A finite set of grammars with their sentences, as plain whole numbers.

A trigger learner notices of a sentence only which grammars parse it. Sentences that the same
grammars parse are therefore one utterance type, and two grammars have at most three types.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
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
        sentences: Mapping[str, Mapping[str, Fraction | int]],
        settings: Mapping[str, str] | None = None,
        label: str | None = None,
    ) -> Languages:
        """From the weight of each sentence in each grammar, as `language_rows` has checked them."""
        count = len(sentences)
        if count < 2:
            raise InputError(
                f"{label or 'languages'} has {count} grammar{'' if count else 's'}, so there is "
                "nothing to choose between. List two or more."
            )
        parsers: dict[str, int] = {}
        for index, language in enumerate(sentences.values()):
            bit = 1 << index
            for sentence in language:
                parsers[sentence] = parsers.get(sentence, 0) | bit
        # Sorted, so that the order of a grammar's sentences leaves no trace.
        places = {mask: place for place, mask in enumerate(sorted(set(parsers.values())))}
        type_of = {sentence: places[mask] for sentence, mask in parsers.items()}
        rows = [_by_type(language, type_of) for language in sentences.values()]
        return cls(
            grammars=tuple(sentences),
            settings=None if settings is None else tuple(settings[name] for name in sentences),
            types=len(places),
            parsed=tuple(parsed for parsed, _ in rows),
            weights=tuple(weights for _, weights in rows),
            sentences=len(parsers),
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
        for grammar, line in enumerate(table):
            total = self._total(grammar)
            line[list(self.parsed[grammar])] = [weight / total for weight in self.weights[grammar]]
        return table

    def _total(self, grammar: int) -> int:
        """The whole weight of a grammar that is to speak."""
        if not self.weights[grammar]:
            raise InputError(
                f"the grammar {quoted(self.grammars[grammar])} has no sentences, so nobody can "
                "learn from its speakers, as in a population with K utterances. Give it a "
                "sentence, or ask for one learner's chain towards another grammar, without K."
            )
        return sum(self.weights[grammar])

    def _zeros(self, kind: type) -> NDArray[Any]:
        import numpy as np

        if len(self) * self.types > MAX_CELLS:
            raise LimitError(
                f"{self} has {len(self):,} grammars × {self.types:,} types of sentence, past the "
                f"limit of {MAX_CELLS:,} in all. Use fewer grammars or fewer sentences."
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


def _by_type(
    language: Mapping[str, Fraction | int], type_of: Mapping[str, int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The types that a grammar parses, and their weights in lowest whole terms."""
    scale = math.lcm(*{weight.denominator for weight in language.values()})
    totals: dict[int, int] = {}
    for sentence, weight in language.items():
        kind = type_of[sentence]
        totals[kind] = totals.get(kind, 0) + weight.numerator * (scale // weight.denominator)
    common = math.gcd(*totals.values())
    parsed = tuple(sorted(totals))
    return parsed, tuple(totals[kind] // common for kind in parsed)
