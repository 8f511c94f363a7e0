"""What each of the three chains of a model has to say beyond any Markov chain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Inline
from analytic.errors import InputError, listing
from analytic.proofs.chains.graph import reachable
from analytic.results.chains.markov import MarkovChain, Origin

#: A larger population is listed on a page at about `_LANDMARKS` of its counts.
_LISTED_STATES, _LANDMARKS = 101, 20


@dataclass(frozen=True)
class Learning(Origin):
    first_guess: tuple[Any, ...] = ()
    #: The one state that speaks the grammar of the whole population, if there is such a state.
    target: str | None = None

    def fields(self, chain: MarkovChain) -> dict[str, Any]:
        if self.target is None:
            return {"target": None}
        assert isinstance(chain, LearnerChain)
        return {"target": self.target, "local_maxima": chain.local_maxima, "success": chain.success}

    def columns(self, chain: MarkovChain) -> dict[str, Sequence[Any]]:
        assert isinstance(chain, LearnerChain)
        return {} if self.target is None else {"reaches_target": chain.reaches_target}

    def remarks(self, chain: MarkovChain) -> list[Inline]:
        assert isinstance(chain, LearnerChain)
        if self.target is None:
            return []
        if not chain.local_maxima:
            return [f"The target {self.target} has no local maxima."]
        start = f"Local maxima, from which {self.target} is never reached: "
        text = f"{start}{listing(chain.local_maxima)}."
        if chain.success is None:
            return [text]
        return [(text, " From the first guess it is reached with chance ", chain.success, ".")]


class LearnerChain(MarkovChain):
    """One learner's hypotheses. Where all speak one grammar, that grammar is its target."""

    origin: Learning

    @property
    def target(self) -> str:
        if self.origin.target is None:
            raise InputError(
                "this chain has no target. Give at= the name of a grammar that one state speaks."
            )
        return self.origin.target

    @cached_property
    def local_maxima(self) -> tuple[str, ...]:
        """The states from which the target is never reached, absorbing or not."""
        target, reach = self.index(self.target), reachable(self.kernel.support)
        return self.labels([state for state, mask in enumerate(reach) if not mask >> target & 1])

    @cached_property
    def reaches_target(self) -> tuple[Any, ...]:
        """For each start, the chance of ever holding the target."""
        stopped = self.until(self.target)
        return tuple(row[stopped.classes.index((self.target,))] for row in stopped.absorption)

    @cached_property
    def success(self) -> Any:
        """The same from the first guess. None where the chances are not exact."""
        if any(isinstance(chance, Real) for chance in self.reaches_target):
            return None
        return sum(a * b for a, b in zip(self.origin.first_guess, self.reaches_target, strict=True))


@dataclass(frozen=True)
class Transmission(Origin):
    #: The learner's prior, if it has one, and whether detailed balance makes it stationary.
    prior: tuple[Any, ...] | None = None
    is_sampler: bool = False

    def law(self, chain: MarkovChain) -> Sequence[Any] | None:
        return self.prior if self.is_sampler else None

    def _converges(self, chain: MarkovChain) -> bool | None:
        """Whether every start leads to the prior. None where that was not settled."""
        assert self.prior is not None
        if len(chain.classes) > 1 or chain.period > 1:
            return False
        if self.is_sampler and not chain.transient:
            return True
        if chain.symbols or not all(isinstance(chance, Fraction) for chance in self.prior):
            return None
        pairs = list(zip(chain.stationary[0], self.prior, strict=True))
        if all(isinstance(found, Fraction) for found, _ in pairs):
            return all(found == chance for found, chance in pairs)
        differ = (not Real.of(a).ball(64).overlaps(Real.of(b).ball(64)) for a, b in pairs)
        return False if any(differ) else None

    def fields(self, chain: MarkovChain) -> dict[str, Any]:
        return {} if self.prior is None else {"converges_to_prior": self._converges(chain)}

    def columns(self, chain: MarkovChain) -> dict[str, Sequence[Any]]:
        return {} if self.prior is None else {"prior": self.prior}

    def remarks(self, chain: MarkovChain) -> list[Inline]:
        if self.prior is None or (converges := self._converges(chain)) is None:
            return []
        verb = "converges exactly" if converges else "does not converge"
        return [f"The chain {verb} to the prior."]


@dataclass(frozen=True)
class Population(Origin):
    def fields(self, chain: MarkovChain) -> dict[str, Any]:
        assert isinstance(chain, PopulationChain)
        return {
            "size": chain.size,
            "fixation": chain.fixation,
            "fixation_time": chain.fixation_time,
        }

    def columns(self, chain: MarkovChain) -> dict[str, Sequence[Any]]:
        assert isinstance(chain, PopulationChain)
        if chain.states[-1] not in chain.absorbing:
            return {}
        return {"fixation": chain.fixation, "fixation_time": chain.fixation_time}

    def remarks(self, chain: MarkovChain) -> list[Inline]:
        if chain.states[-1] in chain.absorbing:
            return [
                f"Fixation is ending at {chain.states[-1]}. Its time is that of the runs that do."
            ]
        if chain.states[0] in chain.absorbing:
            return []
        return ["Neither grammar is ever fixed: a population that has lost one can regain it."]

    def landmarks(self, chain: MarkovChain) -> Sequence[int]:
        """Evenly spaced counts, those next to the ends, and every peak of the stationary law."""
        size = len(chain.states) - 1
        if size < _LISTED_STATES:
            return range(size + 1)
        marks = {1, size - 1, *(size * step // _LANDMARKS for step in range(_LANDMARKS + 1))}
        for law in chain.stationary:
            heights = [Real.of(chance).ball(32) for chance in (0, *law, 0)]
            marks |= {i for i in range(size + 1) if heights[i] < heights[i + 1] > heights[i + 2]}
        return sorted(marks)


class PopulationChain(MarkovChain):
    """A population of `size` speakers. State i has i speakers of the first grammar."""

    @property
    def size(self) -> int:
        return len(self.states) - 1

    @property
    def fixation(self) -> tuple[Any, ...]:
        """For each start, the chance that in the end all speak the first grammar, for good."""
        if (fixed := (self.states[-1],)) not in self.classes:
            return (self._number(0),) * len(self.states)
        return tuple(row[self.classes.index(fixed)] for row in self.absorption)

    @property
    def fixation_time(self) -> tuple[Any, ...]:
        """The expected generations until then, given that it happens. None where it cannot."""
        if (fixed := (self.states[-1],)) not in self.classes:
            return (None,) * len(self.states)
        return tuple(row[self.classes.index(fixed)] for row in self.conditional_times)
