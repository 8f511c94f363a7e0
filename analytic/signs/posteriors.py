"""Bayes' rule over counts of utterances, where symbolic chances may be zero."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from analytic.errors import LimitError
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.expression import ONE, ZERO, Expr, product
from analytic.signs.sign_oracle import Probe
from analytic.signs.tallies import HALF
from analytic.size_limits import MAX_TABLE_ENTRIES


@dataclass(frozen=True)
class Believing:
    """A `Posterior`, with the values of parameters put in.

    A formula for the posterior is 0/0 wherever some data have no chance under either grammar. The
    learner is undefined there only if it can hear those data.
    """

    prior: Sequence[Expr]
    believed: Sequence[Sequence[Expr]]
    exponent: int | None

    def choices(self, probe: Probe, size: int) -> dict[Counts, Expr]:
        """The chance of grammar 1 after each count vector of `size` utterances."""
        types = len(self.believed[0])
        if 2 * data_sets(size, types) > MAX_TABLE_ENTRIES:
            raise LimitError(
                f"K={size} needs a table of more than {MAX_TABLE_ENTRIES:,} entries, which is the "
                "limit. Use a smaller K."
            )
        return {counts: self._chance(probe, counts) for counts in count_vectors(size, types)}

    def _chance(self, probe: Probe, counts: Counts) -> Expr:
        weights = []
        for weight, line in zip(self.prior, self.believed, strict=True):
            factors = [(weight, 1), *((c, n) for c, n in zip(line, counts, strict=True) if n)]
            is_possible = all(probe.sign(chance) for chance, _ in factors)
            weights.append(product(chance**n for chance, n in factors) if is_possible else ZERO)
        favour, against = weights
        if ZERO in weights:
            return ZERO if favour == ZERO else ONE
        if self.exponent is None:
            return (HALF, ONE, ZERO)[probe.sign(favour - against)]
        return favour**self.exponent / (favour**self.exponent + against**self.exponent)
