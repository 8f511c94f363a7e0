"""The trigger learner on any table of grammars: a parse table and a proposal matrix.

A learner whose grammar i fails on a sentence proposes each of i's `neighbours` j with chance
1/`choices`. A greedy one keeps j only if j parses the sentence. For sentences with chances p,

    T[i, j] = (1/choices) Σ_u p[u] (1 - parses[i, u]) (parses[j, u] if greedy else 1),

and what is left of the row stays at i.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat

from analytic.algebra.convert import FieldsOnly, to_fmpq, to_fraction
from analytic.models.conditions import ModelCondition
from analytic.models.distributions import Matrix
from analytic.models.expression import ZERO, Expr, Number
from analytic.models.languages import Languages
from analytic.models.learners import OnlineLearner
from analytic.models.speech import Speech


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

    def proposal_matrix(self) -> Any:
        """The chance of proposing j from i, in floats. A flip that finds no grammar proposes i."""
        import numpy as np

        table = np.zeros((len(self.languages),) * 2)
        for grammar, line in enumerate(table):
            neighbours = self.neighbours(grammar)
            line[neighbours] = 1 / self.choices
            line[grammar] = (self.choices - len(neighbours)) / self.choices
        return table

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
