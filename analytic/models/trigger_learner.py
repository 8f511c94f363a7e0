"""The trigger learner on any table of grammars: the table, and the learner's moves.

The learner notices of a sentence only which grammars parse it. Sentences that the same grammars
parse are therefore one utterance type, and two grammars have at most three types.

A learner whose grammar i fails on a sentence proposes each of i's `neighbours` j with chance
1/`choices`. A greedy one keeps j only if j parses the sentence. For sentences with chances p,

    T[i, j] = (1/choices) Σ_u p[u] (1 - parses[i, u]) (parses[j, u] if greedy else 1),

and what is left of the row stays at i.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat

from analytic.algebra.convert import FieldsOnly, to_fmpq, to_fraction
from analytic.errors import InputError, quoted
from analytic.models.conditions import ModelCondition
from analytic.models.distributions import Matrix
from analytic.models.expression import ZERO, Expr, Number
from analytic.models.learners import OnlineLearner
from analytic.models.speech import Speech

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


@dataclass(frozen=True)
class TriggerMoves(FieldsOnly, Sequence[Matrix]):
    """The matrix of each utterance type, built only when it is asked for."""

    languages: Languages
    greedy: bool
    #: False also where the table has no parameters.
    single_value: bool

    @property
    def choices(self) -> int:
        """The number of equally likely proposals, those that lead to no grammar included."""
        settings = self.languages.settings
        return len(settings[0]) if self.single_value and settings else len(self.languages) - 1

    def neighbours(self, grammar: int) -> list[int]:
        """The grammars that can be proposed from this one."""
        settings = self.languages.settings
        if not (self.single_value and settings):
            return [other for other in range(len(self.languages)) if other != grammar]
        own = int(settings[grammar], 2)
        flipped = (self._by_setting.get(own ^ (1 << place)) for place in range(self.choices))
        return sorted(other for other in flipped if other is not None)

    def step(self, shares: Sequence[Fraction | int]) -> fmpq_mat:
        """The exact matrix for one utterance from a population with these shares."""
        heard = self.languages.mixture(shares)
        teachers = [g for g, share in enumerate(shares) if share]
        # The work grows with the digits of the weights, and a mixture's may be many more.
        apart = sum(max(self.languages.weights[g]).bit_length() + 4 for g in teachers)
        if len(teachers) == 1 or max(heard).bit_length() <= apart:
            return self._matrix(heard)
        parts = (self.step_from(g) * to_fmpq(shares[g]) for g in teachers)
        return sum(parts, next(parts))

    def step_from(self, teacher: int) -> fmpq_mat:
        """The exact matrix for one utterance of one grammar."""
        return self.step([int(grammar == teacher) for grammar in range(len(self.languages))])

    def _matrix(self, heard: Sequence[int]) -> fmpq_mat:
        size, whole = len(self.languages), sum(heard) * self.choices
        # A set of types is a bit mask. Its weight is found one binary digit of `heard` at a time.
        digits = range(max(heard).bit_length())
        planes = [int("".join(str(w >> d & 1) for w in reversed(heard)), 2) for d in digits]
        counts = fmpz_mat(size, size)
        for grammar, own in enumerate(self._masks):
            failing, left = [(d, p & ~own) for d, p in enumerate(planes) if p & ~own], whole
            for other in self.neighbours(grammar) if failing else ():
                kept = self._masks[other] if self.greedy else -1
                if count := sum((plane & kept).bit_count() << d for d, plane in failing):
                    counts[grammar, other] = count
                    left -= count
            counts[grammar, grammar] = left
        return fmpq_mat(counts) / whole

    @cached_property
    def _masks(self) -> list[int]:
        return [sum(1 << kind for kind in parsed) for parsed in self.languages.parsed]

    @cached_property
    def _by_setting(self) -> dict[int, int]:
        return {int(bits, 2): g for g, bits in enumerate(self.languages.settings or ())}

    def __len__(self) -> int:
        return self.languages.types

    def __getitem__(self, kind: Any) -> Any:
        if isinstance(kind, slice):
            return tuple(self[u] for u in range(len(self))[kind])
        heard = [0] * len(self)
        heard[kind] = 1
        return tuple(tuple(map(_chance, line)) for line in self._matrix(heard).tolist())


def _chance(value: fmpq) -> Expr:
    return Number(to_fraction(value)) if value else ZERO


class TriggerLearner(OnlineLearner):
    """An online learner whose states are a table's grammars, with a uniform first guess."""

    moves: TriggerMoves  # type: ignore[assignment]

    def __init__(self, languages: Languages, *, greedy: bool, single_value: bool) -> None:
        size = len(languages)
        vars(self).update(
            first_guess=(Number(Fraction(1, size)),) * size,
            moves=TriggerMoves(languages, greedy, single_value and languages.settings is not None),
            speaks=tuple(range(size)),
        )

    def entries(self) -> Iterable[Expr]:
        return ()

    def check(self, model: Speech) -> None:
        """Every row is a distribution by construction."""

    def conditions(self, model: Speech) -> Iterable[ModelCondition]:
        return ()
