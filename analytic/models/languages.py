"""A finite set of grammars with their sentences, as plain whole numbers.

A trigger learner notices of a sentence only which grammars parse it. Sentences that the same
grammars parse are therefore one utterance type, and two grammars have at most three types.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, LimitError, quoted
from analytic.models.expression import ZERO, Expr, Number

#: The most grammars × utterance types that a dense array may hold.
MAX_CELLS = 50_000_000
#: Some whole numbers for each grammar.
Numbers = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, repr=False)
class Languages(Sequence[Sequence[Expr]]):
    """A table of grammars. As a sequence it is the emissions, with each row built on demand."""

    grammars: tuple[str, ...]
    #: Each grammar's bit string, where the table has parameters.
    settings: tuple[str, ...] | None
    #: How many utterance types there are.
    types: int
    #: The types that each grammar parses, ascending.
    parsed: Numbers
    #: How often it says each of those, in whole numbers. One that it never says has weight 0.
    weights: Numbers
    #: How many sentences the types stand for.
    sentences: int = field(compare=False)
    #: What the table is called in messages and commands. It is never opened again.
    label: str = field(compare=False)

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

    def parse_table(self) -> Any:
        """Whether each grammar (row) parses each type (column)."""
        table = self._zeros(bool)
        for line, parsed in zip(table, self.parsed, strict=True):
            line[list(parsed)] = True
        return table

    def emission_table(self) -> Any:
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

    def _zeros(self, kind: type) -> Any:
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
