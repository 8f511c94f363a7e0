"""`MarkovChain`, and what each of the three chains of a model says beyond any other chain."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Document, Inline
from analytic.errors import InputError, listing
from analytic.proofs.chains.graph import reachable
from analytic.results.chains import printing
from analytic.results.chains.chain import Additions, Chain, Origin
from analytic.results.chains.reading import read_chain
from analytic.results.result import Result

#: A larger population is listed on a page at about `_LANDMARKS` of its counts.
_LISTED_STATES, _LANDMARKS = 101, 20


class MarkovChain(Chain, Result):
    """A finite chain. Each property is computed when it is first read.

    >>> chain = MarkovChain([["1/2", "1/2"], ["1/4", "3/4"]], states=["VO", "OV"])
    >>> chain.stationary, chain.second_eigenvalue
    (((Fraction(1, 3), Fraction(2, 3)),), Eigenvalue(1/4))
    """

    def __init__(self, matrix: Any, states: Any = None, *, digits: int = 30) -> None:
        kernel, labels = read_chain(matrix, states)
        vars(self).update(vars(self.of(kernel, labels, digits, Origin())))

    @property
    def exit_status(self) -> int:
        return 3 if self.summary.is_undecided else 0

    def fields(self) -> dict[str, Any]:
        return printing.fields(self)

    def records(self) -> list[dict[str, Any]]:
        return printing.records(self)

    def document(self) -> Document:
        return printing.page(self)

    def unabridged(self) -> Document:
        return printing.page(self, whole=True)


class LearnerChain(MarkovChain):
    """One learner's hypotheses. Where all speak one grammar, that grammar is its target."""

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
        """The chance of reaching the target from the first guess, or None if it is not exact."""
        if any(isinstance(chance, Real) for chance in self.reaches_target):
            return None
        return sum(a * b for a, b in zip(self.origin.prior, self.reaches_target, strict=True))

    def _additions(self) -> Additions:
        if (target := self.origin.target) is None:
            return Additions({"target": None}, {}, [])
        remark: Inline = f"The target {target} has no local maxima."
        if maxima := self.local_maxima:
            remark = f"Local maxima, from which {target} is never reached: {listing(maxima)}."
            if self.success is not None:
                chance = (" From the first guess it is reached with chance ", self.success, ".")
                remark = (remark, *chance)
        fields = {"target": target, "local_maxima": maxima, "success": self.success}
        return Additions(fields, {"reaches_target": self.reaches_target}, [remark])


class TransmissionChain(MarkovChain):
    """A line of teachers, each of whom learned from the one before. A state is a grammar."""

    def _converges_to(self, prior: Sequence[Any]) -> bool | None:
        """Whether every start leads to the prior. None where that was not settled."""
        if len(self.classes) > 1 or self.period > 1:
            return False
        if self.origin.is_sampler and not self.transient:
            return True
        if self.symbols or not all(isinstance(chance, Fraction) for chance in prior):
            return None
        pairs = list(zip(self.stationary[0], prior, strict=True))
        if all(isinstance(found, Fraction) for found, _ in pairs):
            return all(found == chance for found, chance in pairs)
        differ = (not Real.of(a).ball(64).overlaps(Real.of(b).ball(64)) for a, b in pairs)
        return False if any(differ) else None

    def _additions(self) -> Additions:
        if not (prior := self.origin.prior):
            return super()._additions()
        converges = self._converges_to(prior)
        verb = "converges exactly" if converges else "does not converge"
        remarks: list[Inline] = [] if converges is None else [f"The chain {verb} to the prior."]
        return Additions({"converges_to_prior": converges}, {"prior": prior}, remarks)


class PopulationChain(MarkovChain):
    """A population of `size` speakers. State i has i speakers of the first grammar."""

    @property
    def size(self) -> int:
        return len(self.states) - 1

    @property
    def fixation(self) -> tuple[Any, ...]:
        """For each start, the chance that in the end all speak the first grammar, for good."""
        if self.states[-1] not in self.absorbing:
            return (self._number(0),) * len(self.states)
        return tuple(row[-1] for row in self.absorption)

    @property
    def fixation_time(self) -> tuple[Any, ...]:
        """The expected generations until fixation, given that it happens. None where it cannot."""
        if self.states[-1] not in self.absorbing:
            return (None,) * len(self.states)
        return tuple(row[-1] for row in self.conditional_times)

    def _additions(self) -> Additions:
        columns: dict[str, Any] = {"fixation": self.fixation, "fixation_time": self.fixation_time}
        fields, last = {"size": self.size, **columns}, self.states[-1]
        if last in self.absorbing:
            meaning = f"Fixation is ending at {last}. Its time is that of the runs that do."
            return Additions(fields, columns, [meaning])
        never = "Neither grammar is ever fixed: a population that has lost one can regain it."
        return Additions(fields, {}, [] if self.states[0] in self.absorbing else [never])

    def _landmarks(self) -> Sequence[int]:
        """Evenly spaced counts, those next to the ends, and every peak of the stationary law."""
        size = self.size
        if size < _LISTED_STATES:
            return range(size + 1)
        marks = {1, size - 1, *(size * step // _LANDMARKS for step in range(_LANDMARKS + 1))}
        for law in self.stationary:
            heights = [Real.of(chance).ball(32) for chance in (0, *law, 0)]
            marks |= {i for i in range(size + 1) if heights[i] < heights[i + 1] > heights[i + 2]}
        return sorted(marks)
