"""The mathematics of a chain: labelled states, and what becomes of them in the long run.

A row of the matrix is the state that the chain is in, and a column the state that it moves to. A
recurrent class is a smallest set of states that is never left. The other states are transient.

A value is a `Fraction` where it is exact, a `Real` where the fraction would be enormous, and a
SymPy expression where the matrix has symbols. A value of 0 is always exact.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from analytic.algebra.convert import FieldsOnly
from analytic.errors import InputError, listing, quoted, suggestion
from analytic.models.expression import Number, Symbol
from analytic.models.parse import expression, shown, whole
from analytic.models.ranges import REAL, Domain
from analytic.proofs.chains import enclosed, exact, graph
from analytic.proofs.chains.kernels import Entries, Kernel, Stopped, fractions
from analytic.proofs.chains.spectrum import second_eigenvalue
from analytic.size_limits import check_count, check_digits

if TYPE_CHECKING:
    from analytic.proofs.chains.closed_power import ClosedPower
    from analytic.proofs.chains.formulas import Formulas

MAX_STEPS = 10**18

Table = tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Origin:
    """Where a chain comes from, and what must be said of it wherever it is printed."""

    title: str = "Markov chain"
    #: What a state and a step are.
    meaning: str = ""
    #: LaTeX for symbols.
    notation: tuple[tuple[str, str], ...] = ()
    #: The ranges of a model's free symbols.
    ranges: tuple[tuple[str, Domain], ...] = ()
    #: Whether the description may be no model in some part of them.
    is_partial: bool = False
    #: A condition on those symbols, without which the matrix is another one.
    given: Any = None
    #: What is to be said of rounded floats in the model's rule.
    rounding: str | None = None
    #: The chances of the states at the outset: a learner's first guess, or its prior if it has one.
    prior: tuple[Any, ...] = ()
    #: Whether detailed balance makes the prior stationary.
    is_sampler: bool = False
    #: In a learner's chain, the one state that speaks the grammar of the whole population.
    target: str | None = None
    #: The model that the title names.
    model: Any = None


@dataclass(frozen=True, init=False, repr=False)
class Chain(FieldsOnly):
    """Everything that is computed of a finite chain. `PrintedChain` adds the ways to print it."""

    states: tuple[str, ...]
    kernel: Kernel | Formulas
    digits: int
    origin: Origin
    #: The power that is shown beside the matrix, if any.
    steps: Any
    #: Whether the matrix is shown. By default that depends on its size and on the format.
    shows_matrix: bool | None

    @classmethod
    def of(cls, kernel: Any, states: Sequence[str], digits: int, origin: Origin) -> Self:
        """A chain around a kernel that is known to be stochastic."""
        chain = object.__new__(cls)
        vars(chain).update(states=tuple(states), kernel=kernel, digits=check_digits(digits))
        vars(chain).update(origin=origin, steps=None, shows_matrix=None)
        return chain

    def showing(self, *, power: Any = None, matrix: bool | None = None) -> Self:
        """The same chain, which is printed with this power, and with or without its matrix."""
        chain = object.__new__(type(self))
        steps = None if power is None else _read_steps(power, self.symbols)
        vars(chain).update(vars(self), steps=steps, shows_matrix=matrix)
        vars(chain).pop("summary", None)
        return chain

    def until(self, *states: Any) -> Self:
        """The chain that stops at these states. Its absorption is this one's first passage."""
        stops = tuple(sorted(set(map(self.index, states))))
        kernel = self.kernel
        stopped = Stopped(kernel, stops) if isinstance(kernel, Kernel) else kernel.stopped(stops)
        if stopped.support == kernel.support:
            return self
        title = f"{self.origin.title}, stopped at {listing(self.labels(stops))}"
        return self.of(stopped, self.states, self.digits, replace(self.origin, title=title))

    def index(self, state: Any) -> int:
        """The row of the state with this label."""
        if str(state) not in self.states:
            few = self.states if len(self.states) <= 300 else self.states[:3]
            raise InputError(f"there is no state {quoted(state)}. {suggestion(str(state), few)}")
        return self.states.index(str(state))

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The names of the symbols in the matrix."""
        rows = () if isinstance(self.kernel, Kernel) else self.kernel.rows
        return tuple(sorted({s.name for row in rows for e in row for s in e.free_symbols}))

    @property
    def holds_when(self) -> Any:
        """The condition on the symbols under which the classes, and all that follows from them,
        are as given. The matrix and its powers need only `origin.given`."""
        own = True if isinstance(self.kernel, Kernel) else self.kernel.condition
        return own if self.origin.given is None else self.origin.given & own

    @property
    def rounding(self) -> str | None:
        return self.origin.rounding

    @cached_property
    def matrix(self) -> Table:
        kernel = self.kernel
        if isinstance(kernel, Entries) or not isinstance(kernel, Kernel):
            return kernel.rows
        if kernel.exact is not None:
            return fractions(kernel.exact)
        return enclosed.MatrixPower(kernel, 1).matrix(self.digits)

    def power(self, steps: Any) -> Table:
        """The matrix for `steps` steps: a whole number, or a symbol that stands for any."""
        count, kernel = _read_steps(steps, self.symbols), self.kernel
        if not isinstance(count, int):
            return self.closed_power(count).everywhere()
        if not isinstance(kernel, Kernel):
            return kernel.power(count)
        if kernel.exact is not None and (found := exact.power(kernel.exact, count)) is not None:
            return fractions(found)
        return enclosed.MatrixPower(kernel, count).matrix(self.digits)

    def closed_power(self, steps: Any) -> ClosedPower:
        """A symbolic power, with its condition apart."""
        from analytic.formulas.writing import unrooted
        from analytic.proofs.chains.closed_power import of_formulas, of_numbers

        count, kernel = _read_steps(steps, self.symbols), self.kernel
        if isinstance(kernel, Kernel):
            return of_numbers(kernel.exact, count)
        found, ranges = of_formulas(kernel, count), dict(self.origin.ranges)
        rows = (tuple(unrooted(entry, ranges) for entry in row) for row in found.matrix)
        return found._replace(matrix=tuple(rows), condition=unrooted(found.condition, ranges))

    @cached_property
    def structure(self) -> graph.Classes:
        """The recurrent and the transient classes, as row numbers."""
        return graph.classify(self.kernel.support)

    @property
    def classes(self) -> tuple[tuple[str, ...], ...]:
        """The recurrent classes, in the order of their first states."""
        return tuple(map(self.labels, self.structure.recurrent))

    @property
    def class_names(self) -> tuple[str, ...]:
        """An absorbing state's own label, or `class 2` for the second class."""
        return tuple(c[0] if len(c) == 1 else f"class {n}" for n, c in enumerate(self.classes, 1))

    @property
    def transient(self) -> tuple[str, ...]:
        return self.labels(self.structure.transient_states)

    @property
    def absorbing(self) -> tuple[str, ...]:
        return tuple(members[0] for members in self.classes if len(members) == 1)

    def labels(self, rows: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.states[row] for row in rows)

    @cached_property
    def periods(self) -> tuple[int, ...]:
        """The period of each recurrent class."""
        return tuple(graph.period(self.kernel.support, c) for c in self.structure.recurrent)

    @property
    def period(self) -> int:
        """The least d for which the powers T^(d·m) converge."""
        return math.lcm(*self.periods)

    @cached_property
    def stationary(self) -> Table:
        """One distribution over all states for each recurrent class."""
        laws, zero = [], self._number(0)
        for members in self.structure.recurrent:
            law = dict(zip(members, self._law(members), strict=True))
            laws.append(tuple(law.get(state, zero) for state in range(len(self.states))))
        return tuple(laws)

    @property
    def shares(self) -> tuple[Any, ...]:
        """Each state's stationary chance within its own class, and 0 for a transient state."""
        homes = {i: place for place, c in enumerate(self.structure.recurrent) for i in c}
        return tuple(self.stationary[homes.get(i, 0)][i] for i in range(len(self.states)))

    def _law(self, members: graph.States) -> Sequence[Any]:
        kernel = self.kernel
        if len(members) == 1:
            return [self._number(1)]
        matrix = kernel.exact if isinstance(kernel, Kernel) else None
        if matrix is not None and (law := exact.stationary(matrix, members)) is not None:
            return law
        if len(members) == len(self.states) and self.origin.is_sampler:
            return self.origin.prior
        if isinstance(kernel, Kernel):
            return enclosed.Stationary(kernel, members).law(0, self.digits)
        return kernel.stationary(members)

    @cached_property
    def _absorption(self) -> exact.Absorption:
        kernel, classes = self.kernel, self.structure.recurrent
        transient = self.structure.transient_states
        if not transient:
            found = exact.Absorption([], [], [])
        elif isinstance(kernel, Kernel):
            matrix = kernel.exact
            short = None if matrix is None else exact.absorption(matrix, transient, classes)
            found = short or enclosed.absorption(kernel, transient, classes, self.digits)
        else:
            found = kernel.absorption(transient, classes)
        rows = dict(zip(transient, zip(*found, strict=True), strict=True))
        zero, one = self._number(0), self._number(1)
        for members in classes:
            chances = [one if other is members else zero for other in classes]
            times = [zero if other is members else None for other in classes]
            rows |= dict.fromkeys(members, (chances, zero, times))
        return exact.Absorption(*zip(*(rows[state] for state in sorted(rows)), strict=True))

    @property
    def absorption(self) -> Table:
        """For each state, the chance of ending in each recurrent class."""
        return tuple(map(tuple, self._absorption.chances))

    @property
    def absorption_times(self) -> tuple[Any, ...]:
        """For each state, the expected number of steps until a recurrent class is entered."""
        return tuple(self._absorption.times)

    @property
    def conditional_times(self) -> Table:
        """The absorption times, given the class that is entered. None where that cannot happen."""
        return tuple(map(tuple, self._absorption.conditional_times))

    @cached_property
    def second_eigenvalue(self) -> Any:
        """The eigenvalue of greatest modulus once one eigenvalue 1 is set aside.

        Among several it is the one of greatest real part. It is an `Eigenvalue`, an
        `EigenFormula` where the matrix has symbols, or None for a single state.
        """
        kernel = self.kernel
        if len(self.states) == 1:
            return None
        if isinstance(kernel, Kernel):
            found = second_eigenvalue(kernel, self.structure, self.period, self.digits)
            return found.refine(self.digits)
        import sympy

        from analytic.formulas.writing import unrooted
        from analytic.proofs.chains.formulas import EigenFormula

        if len(self.structure.recurrent) > 1:
            return EigenFormula(sympy.Integer(1))
        if self.period > 1:
            return EigenFormula(sympy.exp(2 * sympy.pi * sympy.I / self.period))
        return EigenFormula(unrooted(kernel.second_eigenvalue(), dict(self.origin.ranges)))

    def _number(self, value: int) -> Any:
        if isinstance(self.kernel, Kernel):
            return Fraction(value)
        import sympy

        return sympy.Integer(value)

    @property
    def domain(self) -> dict[str, Domain]:
        """The range of each free symbol. In a typed matrix, a symbol is any real number at which
        the entries are chances."""
        return dict.fromkeys(map(str, self.symbols), REAL) | dict(self.origin.ranges)


def _read_steps(steps: Any, taken: Collection[str]) -> Any:
    """A whole number, or a SymPy symbol."""
    value = expression(steps)
    if isinstance(value, Number):
        return check_count("power", whole(steps, "power", least=0), 0, MAX_STEPS)
    if not isinstance(value, Symbol) or value.name in taken:
        raise InputError(
            f"power={shown(steps)} is neither a whole number nor a new symbol. "
            f"Use one such as 10, or a letter{' that the matrix does not hold' if taken else ''}."
        )
    return steps if getattr(steps, "is_Symbol", False) else value.to_sympy()
