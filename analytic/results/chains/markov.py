"""`MarkovChain`, how it reads a typed matrix, and what each of a model's three chains adds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flint import fmpq_mat

from analytic.algebra.real import Real
from analytic.document import Inline
from analytic.errors import InputError, LimitError, listing, quoted
from analytic.models.distributions import matrix as read_matrix
from analytic.models.expression import Expr, Number, total
from analytic.models.parse import shown
from analytic.models.polynomials import is_zero
from analytic.proofs.chains.graph import reachable
from analytic.proofs.chains.kernels import Entries, check_states
from analytic.results.chains.chain import Origin
from analytic.results.chains.printing import Additions, PrintedChain
from numeric.reading import DOUBLE, width_of

if TYPE_CHECKING:
    from analytic.proofs.chains.formulas import Formulas

#: A larger population is listed on a page at about `_LANDMARKS` of its counts.
_LISTED_STATES, _LANDMARKS = 101, 20
MAX_SYMBOLIC_STATES = 64


class MarkovChain(PrintedChain):
    """A finite chain. Each property is computed when it is first read.

    >>> chain = MarkovChain([["1/2", "1/2"], ["1/4", "3/4"]], states=["VO", "OV"])
    >>> chain.stationary, chain.second_eigenvalue
    (((Fraction(1, 3), Fraction(2, 3)),), Eigenvalue(1/4))
    """

    def __init__(self, matrix: Any, states: Any = None, *, digits: int = 30) -> None:
        kernel, labels = _read_chain(matrix, states)
        vars(self).update(vars(self.of(kernel, labels, digits, Origin())))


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


def _read_chain(given: Any, states: Any) -> tuple[Entries | Formulas, tuple[str, ...]]:
    """Refuses a matrix whose rows are not probability distributions."""
    listed = given.tolist() if hasattr(given, "tolist") else given
    if getattr(given, "ndim", 0) == 2 and width_of(given) is not DOUBLE:
        # A list of Python's floats would forget how few digits these hold.
        listed = [list(map(given.dtype.type, row)) for row in listed]
    if isinstance(listed, Collection) and not isinstance(listed, str):
        check_states(len(listed), "the chain", "Merge some states.")
    if (kernel := _of_fractions(listed)) is not None:
        return kernel, _labels(states, len(kernel.rows))
    rows = read_matrix(listed, "the matrix")
    if len(rows) != len(rows[0]):
        raise InputError(
            f"the matrix is {len(rows)} by {len(rows[0])}. Give a row and a column for each state."
        )
    labels = _labels(states, len(rows))
    for label, row in zip(labels, rows, strict=True):
        _check_row(label, row)
    return kernel_of(rows), labels


def _of_fractions(rows: Any) -> Entries | None:
    """A valid matrix of fractions needs no parsing. Any other takes the general way."""
    if not isinstance(rows, list | tuple) or not rows:
        return None
    for row in rows:
        is_square = isinstance(row, list | tuple) and len(row) == len(rows)
        if not is_square or not set(map(type, row)) <= {Fraction, int}:
            return None
    kernel = Entries(tuple(tuple(Fraction(e) if type(e) is int else e for e in r) for r in rows))
    assert kernel.exact is not None
    ones = fmpq_mat([[1]] * len(rows))
    is_signed = any(entry.numerator < 0 for row in rows for entry in row)
    return kernel if not is_signed and kernel.exact * ones == ones else None


def kernel_of(rows: Sequence[Sequence[Expr]], shares: Sequence[Expr] = ()) -> Entries | Formulas:
    """The kernel of a matrix of expressions, which is stochastic where `shares` sum to 1."""
    numbers = [[e.value for e in row if isinstance(e, Number)] for row in rows]
    if all(len(row) == len(rows) for row in numbers):
        return Entries(tuple(map(tuple, numbers)))
    check_symbolic_states(len(rows), "Give the symbols values.")
    from analytic.proofs.chains.formulas import written

    return written(
        [[entry.to_sympy() for entry in row] for row in rows], [s.to_sympy() for s in shares]
    )


def check_symbolic_states(count: int, remedy: str) -> None:
    if count > MAX_SYMBOLIC_STATES:
        raise LimitError(
            f"the chain has {count:,} states, and the limit with symbols is "
            f"{MAX_SYMBOLIC_STATES}. {remedy}"
        )


def _labels(states: Any, size: int) -> tuple[str, ...]:
    if states is None:
        return tuple(map(str, range(size)))
    is_list = isinstance(states, Iterable) and not isinstance(states, str)
    labels = tuple(map(str, states)) if is_list else ()
    if not len(labels) == len(set(labels)) == size:
        raise InputError(
            f"states={quoted(states)} does not name {size} states. Give each row a name of its own."
        )
    return labels


def _check_row(label: str, row: Sequence[Expr]) -> None:
    for entry in row:
        if not entry.names and not isinstance(entry, Number):
            raise InputError(f"{entry} in row {quoted(label)} is irrational. Use a decimal.")
        if isinstance(entry, Number) and not 0 <= entry.value <= 1:
            raise InputError(
                f"row {quoted(label)} has the entry {shown(entry)}. Use chances from 0 to 1."
            )
    known = sum((entry.value for entry in row if isinstance(entry, Number)), Fraction(0))
    summed = total([Number(known), *(entry for entry in row if not isinstance(entry, Number))])
    if known > 1 or not is_zero(summed - 1):
        raise InputError(
            f"row {quoted(label)} sums to {shown(known if known > 1 else summed)}, not 1. A row is "
            "the state that is left. Write thirds and the like as fractions, such as '1/3'."
        )
