"""The forms that a description can have.

A *form* is a learner as the mathematics sees it, with the model's values put in. Two descriptions
that make the same choices have the same form, and so the same results at the same speed. A form
works out each fact when it is first asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from flint import arb, fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.errors import LimitError, listing
from analytic.forms.limit import NoLimit, SwitchChances, SwitchLimit, TallyLimit, require_free_of_K
from analytic.forms.machine import Arrows, Machine, all_arrows, counting, own_labels
from analytic.forms.moving_cut import MovingChoice, MovingCut
from analytic.forms.places import Tally
from analytic.forms.rules import Enclosed, Prior, Rule, StepRule, degree_in, greatest_sum
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.count_vectors import Counts
from analytic.models.description import Description, NeedsNumbers
from analytic.models.expression import ONE, ZERO, Expr, Number, Symbol, mapped, total
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero
from analytic.models.population import Population
from analytic.models.rules import Exponent, Step
from analytic.models.trigger_learner import TriggerMoves

Rows = Sequence[Sequence[Expr]]
#: The terms that each utterance updates in an expansion, the bits that the learner adds to each,
#: and what it adds to the degree in a symbol.
_Size = tuple[float, int, Callable[[str], int]]

#: The most entries that the matrices of an automaton may have together, if it is to be expanded.
MAX_MOVES = 200_000


class Beliefs(NamedTuple):
    """What a Bayesian learner believes. `likelihood[g][u]` is the chance that it takes grammar g
    to give to an utterance of type u."""

    prior: Sequence[Expr]
    likelihood: Rows
    #: The exponent on the posterior, or None for a learner that takes the likeliest grammar (MAP).
    exponent: Exponent | None


@dataclass(frozen=True, eq=False)
class Form:
    """What can be asked of any description. The answers here are those that claim nothing."""

    model: Description
    #: The values that are put into every expression.
    values: Mapping[str, Expr]

    def resolve(self, entry: Expr) -> Expr:
        return entry.substitute(self.values)

    def machine(self) -> Machine:
        """The form as states and arrows, from which its map is expanded. It needs a whole K."""
        raise NotImplementedError

    @property
    def switches(self) -> SwitchChances | None:
        """The chances of changing grammar, if the grammar is all that the learner remembers."""
        return None

    @property
    def beliefs(self) -> Beliefs | None:
        """The prior and the likelihood, if the learner was given as Bayes' rule over counts."""
        return None

    @property
    def counts(self) -> CountForm | None:
        """The learner, if it goes by how often it heard each type of utterance."""
        return None

    @property
    def fresh_counts(self) -> CountForm | None:
        """The same, if it also has a fresh teacher for each utterance."""
        return self.counts if self.counts and self.counts.teachers is None else None

    @property
    def prior_law(self) -> Prior | None:
        """The prior, if the learner goes by Bayes' rule."""
        return None

    @property
    def automaton(self) -> AutomatonForm | None:
        """The learner's states and moves, if it holds one hypothesis at a time."""
        return None

    @property
    def tally(self) -> TallyForm | None:
        """The learner's weights and rule, if it adds up what it hears."""
        return None

    @property
    def typed(self) -> Expr | None:
        """The map, if it was given as a formula in one variable."""
        return None

    def threshold(self) -> tuple[TallyForm, StepRule] | None:
        """The same learner as a tally with a step rule, and that rule, if it is one."""
        return None

    def limit(self) -> TallyLimit | SwitchLimit:
        """What the learner comes to at K = inf. Raises `NoLimit` if that is not known."""
        raise NoLimit(self.model, "its rule is neither a step nor logistic")

    def is_symmetric(self) -> bool:
        """True only if exchanging two grammars changes nothing, at all parameter values."""
        return False

    def always_learns(self, grammar: int) -> bool:
        """True only if K utterances of this grammar always lead to it, at all parameter values."""
        return False

    @property
    def moving_cut(self) -> MovingCut | None:
        """How the choices between two grammars jump with the parameters, if they do at this K."""
        return None

    def size_bound(self, at: Enclosed) -> arb:
        """A bound on |f| for complex x and parameters. It is finite only if f has no pole there."""
        return arb.nan()

    def expansion_work(self) -> float:
        """About how many bit operations it takes to expand f in x and the free parameters."""
        return 0

    def value_work(self) -> float:
        """The work of f at one value of the parameters, if it has to be expanded for each."""
        return 0


@dataclass(frozen=True, eq=False)
class TypedForm(Form):
    """A formula `f` in x, with no learner behind it."""

    f: Expr

    @property
    def typed(self) -> Expr:
        return self.f

    def machine(self) -> Machine:
        return Machine([[self.f], [1 - self.f]])

    def always_learns(self, grammar: int) -> bool:
        end = ZERO if grammar else ONE
        return is_zero(self.f.substitute({"x": end}) - end)

    def is_symmetric(self) -> bool:
        gap = self.f + self.f.substitute({"x": 1 - Symbol("x")}) - 1
        middle = {"x": Number(Fraction(1, 2))}
        if self.f.is_algebraic(self.f.names) or not is_zero(gap.substitute(middle)):
            return is_zero(gap)
        import sympy

        # Once sums in the exponents are split, the rest is a question about polynomials.
        return bool(sympy.cancel(sympy.expand(gap.to_sympy().rewrite(sympy.exp))) == 0)

    def size_bound(self, at: Enclosed) -> arb:
        return at(self.f).abs_upper()


@dataclass(frozen=True, eq=False)
class FormulasForm(Form):
    """Formulas in two or more independent variables, with no learner behind them."""

    variables: tuple[str, ...]
    formulas: tuple[Expr, ...]
    #: Whether the variables sum to 1. Otherwise each runs over [0, 1].
    simplex: bool


@dataclass(frozen=True, eq=False)
class PopulationForm(Form):
    """Communities that hear one another. Each of `model.learners` has a form of its own."""

    model: Population

    @cached_property
    def contact(self) -> Sequence[Sequence[tuple[int, Expr]]]:
        """For each community, the places of those that it hears, each with its chance."""
        rows = self.model.contact
        chances = mapped(self.resolve, [[chance for _, chance in row] for row in rows])
        return [
            [(k, chance) for (k, _), chance in zip(row, line, strict=True) if chance != ZERO]
            for row, line in zip(rows, chances, strict=True)
        ]

    @property
    def turnover(self) -> Expr:
        return self.resolve(self.model.turnover)

    @cached_property
    def payoffs(self) -> Rows:
        """A matrix whose product with a community's shares is the fitness of each grammar there.
        Its rows are constant if the fitness is, and it has no rows if none was given."""
        return mapped(self.resolve, self.model.payoffs)

    @cached_property
    def names(self) -> list[str]:
        """The symbols of the contact, the turnover and the fitness."""
        chances = (chance for row in self.contact for _, chance in row)
        entries = (*chances, self.turnover, *chain(*self.payoffs))
        return sorted({name for entry in entries for name in entry.names})

    def with_learners(self, others: Mapping[Description, Description]) -> Population:
        """The population with others in place of some of its learners. It loses the parameters
        that it no longer uses."""
        model = self.model
        learners = [others.get(own, own) for own in model.learners]
        settings: dict[str, Any] = {"turnover": self.turnover, "fitness": self.payoffs or None}
        settings |= {name: model.free[name] for name in self.names}
        if len(learners) == 1:
            return Population(learners[0], **settings)
        contact = [{model.names[k]: chance for k, chance in row} for row in self.contact]
        named = dict(zip(model.names, learners, strict=True))
        return Population(named, contact=contact, sizes=list(model.sizes), **settings)


@dataclass(frozen=True, eq=False)
class LearnerForm(Form):
    """A learner who hears K utterances."""

    model: Model

    @property
    def K(self) -> int | float | None:
        """A whole number, `math.inf`, or None while it is a symbol."""
        return self.model.K

    @property
    def teachers(self) -> int | None:
        """None where every utterance has a fresh teacher."""
        return self.model.teachers

    @cached_property
    def emissions(self) -> Rows:
        """`emissions[g][u]` is the chance that grammar g emits an utterance of type u."""
        return mapped(self.resolve, self.model.emissions)

    def _listening(self, ends: Rows, arrows: Callable[[int], Arrows]) -> Machine:
        """A machine with one first state, in which the type of an utterance decides the arrow."""
        K, labels = self.model.finite_K(), own_labels(len(self.emissions[0]))
        teachers = self.teachers or K
        return Machine(ends, [ONE], teachers, K // teachers, self.emissions, labels, arrows)

    def _data_bound(self, at: Enclosed) -> arb:
        """A bound on the absolute chances of all sequences of K utterances, added together."""
        K, x = self.model.finite_K(), Symbol("x")
        shares = greatest_sum([[x, 1 - x]], at) ** (self.teachers or K)
        return shares * greatest_sum(self.emissions, at) ** K

    def expansion_work(self) -> float:
        if not isinstance(K := self.K, int):
            return 0
        states, bits, degree = self._expanded_size(K)
        terms = (self.teachers or K) + 1
        for name in self.model.free:
            terms *= K * degree_in(chain(*self.emissions), name) + degree(name) + 1
        return float(K * states * terms * (4 * K + bits + 500))

    def _expanded_size(self, K: int) -> _Size:
        return 2, 0, lambda name: 0


@dataclass(frozen=True, eq=False)
class TallyForm(LearnerForm):
    """A learner of two grammars that adds up a weight for each utterance, and applies `rule`."""

    #: The tally as it is described, without the values.
    learner: TallyLearner
    rule: Rule
    #: The count learner that this tally restates, if it does.
    counted: CountForm | None = None

    @property
    def tally(self) -> TallyForm:
        return self

    @property
    def weights(self) -> tuple[int, ...]:
        return self.learner.weights

    @property
    def steps(self) -> tuple[int, ...]:
        """How many places along `totals` each utterance type moves the tally."""
        return self.learner.steps

    @property
    def totals(self) -> range:
        """The evenly spaced totals among which K utterances must have theirs, ascending."""
        return self.learner.totals(self.model.finite_K())

    @property
    def beliefs(self) -> Beliefs | None:
        return self.counted.beliefs if self.counted else None

    @property
    def prior_law(self) -> Prior | None:
        if self.counted:
            return self.counted.prior_law
        return self.rule.prior(zip(self.weights, *self.emissions, strict=True))

    def law(self, emission: Sequence[Expr]) -> dict[int, Expr]:
        """The chance of each weight, from the lowest, if the types have these chances."""
        pairs = list(zip(self.weights, emission, strict=True))
        return {own: total(c for w, c in pairs if w == own) for own in sorted(set(self.weights))}

    @cached_property
    def laws(self) -> list[dict[int, Expr]]:
        """The `law` of one utterance from each grammar."""
        return list(map(self.law, self.emissions))

    def chances(self) -> Sequence[Expr]:
        """The chance of grammar 1 at each of `totals`. The cut must not move with a symbol."""
        totals = self.totals
        if self.rule.jumps_with:
            names = listing(self.rule.jumps_with)
            raise NeedsNumbers(
                f"the map jumps with {names}, so it is no polynomial in them. Give {names} a value."
            )
        return self.rule.chances(totals, self.model.number)

    def machine(self) -> Machine:
        chances, steps = self.chances(), self.steps

        def arrows(heard: int) -> Arrows:
            places = range(heard * max(steps) + 1)
            return [[(u, place + step) for u, step in enumerate(steps)] for place in places]

        return self._listening([chances, [1 - chance for chance in chances]], arrows)

    def settled(self) -> Tally:
        """The tally in exact numbers. It needs a whole K and rational values."""
        K, number = self.model.finite_K(), self.model.number
        moves = [[Fraction(0)] * (max(self.steps) + 1) for _ in self.emissions]
        for line, emission in zip(moves, self.emissions, strict=True):
            for step, chance in zip(self.steps, emission, strict=True):
                line[step] += number(chance)
        rule, backwards = self.rule.settled(self.totals, number)
        first, second = (tuple(line[::-1] if backwards else line) for line in moves)
        return Tally(first, second, K, self.teachers, rule)

    def threshold(self) -> tuple[TallyForm, StepRule] | None:
        if (found := self.rule.threshold()) is None:
            return None
        side, rule = found
        learner = TallyLearner([side * w for w in self.weights], Step(rule.cut, rule.tie))
        return TallyForm(self.model, self.values, learner, rule, self.counted), rule

    def limit(self) -> TallyLimit:
        require_free_of_K(self.model, chain(*self.emissions))
        return TallyLimit(self.rule.limit(self.model), self.laws, self.teachers)

    def is_symmetric(self) -> bool:
        (first, second), mirror = self.laws, min(self.weights) + max(self.weights)
        weights = {*self.weights, *(mirror - w for w in self.weights)}
        gaps = (first.get(w, ZERO) - second.get(mirror - w, ZERO) for w in weights)
        return all(map(is_zero, gaps)) and self.rule.is_symmetric(self.totals)

    def always_learns(self, grammar: int) -> bool:
        if (found := self.threshold()) is None or not isinstance(cut := found[1].cut, Number):
            return False
        side, law = 1 - 2 * grammar, found[0].laws[grammar]
        worst = min(side * weight for weight, chance in law.items() if not is_zero(chance))
        margin = worst * self.model.finite_K() - side * cut.value
        return margin > 0 or (margin == 0 and is_zero(found[1].tie - (1 - grammar)))

    @cached_property
    def moving_cut(self) -> MovingCut | None:
        moves = isinstance(self.K, int) and self.rule.jumps_with
        return self.rule.moving_cut(self.model, self.learner) if moves else None

    def size_bound(self, at: Enclosed) -> arb:
        return self._data_bound(at) * self.rule.size_bound(self.totals, at)

    def _expanded_size(self, K: int) -> _Size:
        bits = int(self.rule.exponent or 0) * K * K
        return K * max(self.steps) / 2 + 1, bits, partial(self.rule.expanded_degree, K=K)


@dataclass(frozen=True, eq=False)
class AutomatonForm(LearnerForm):
    """A learner that holds one state at a time, and may change it after each utterance."""

    #: The automaton as it is described, without the values.
    learner: OnlineLearner
    #: A trigger learner's parse table. It has no parameters, and is far quicker than `moves`.
    triggers: TriggerMoves | None

    @property
    def automaton(self) -> AutomatonForm:
        return self

    @property
    def speaks(self) -> tuple[int, ...]:
        """The grammar, counted from 0, that each state settles on."""
        return self.learner.speaks

    @cached_property
    def first_guess(self) -> Sequence[Expr]:
        """The chance of starting in each state."""
        return mapped(self.resolve, [self.learner.first_guess])[0]

    @cached_property
    def moves(self) -> Sequence[Rows]:
        """`moves[u][i][j]` is the chance of going from state i to j on an utterance of type u."""
        if self.triggers is not None:
            return self.triggers
        return [mapped(self.resolve, move) for move in self.learner.moves]

    @cached_property
    def matrices(self) -> list[fmpq_mat]:
        """The exact matrix for one utterance from each grammar. It needs rational values."""
        if self.triggers is not None:
            return list(map(self.triggers.step_from, range(len(self.model.grammars))))

        def exact(rows: Rows) -> fmpq_mat:
            return fmpq_mat(mapped(lambda entry: to_fmpq(self.model.number(entry)), rows))

        size, flat = len(self.speaks), [list(chain(*move)) for move in self.moves]
        mixed = exact(self.emissions) * exact(flat)
        return [fmpq_mat(size, size, line) for line in mixed.tolist()]

    def machine(self) -> Machine:
        states, grammars = len(self.speaks), range(len(self.model.grammars))
        if len(self.learner.moves) * states**2 > MAX_MOVES:
            raise LimitError(
                f"{self.model}, with {states:,} states, is too large to expand in symbols: the "
                f"limit is {MAX_MOVES:,} chances of a move. Use fewer grammars or states."
            )
        ends = [[ONE if own == g else ZERO for own in self.speaks] for g in grammars]
        labels, arrows = [list(chain(*move)) for move in self.moves], all_arrows(states)
        machine = self._listening(ends, lambda _: arrows)
        return machine._replace(start=self.first_guess, labels=labels)

    def limit(self) -> SwitchLimit:
        if self.switches is None:
            raise NoLimit(self.model, "the learner has more states than grammars")
        require_free_of_K(self.model, chain(self.first_guess, *self.emissions, *chain(*self.moves)))
        return SwitchLimit(self.model, self.switches, self.teachers)

    def always_learns(self, grammar: int) -> bool:
        def possible(chances: Iterable[Expr]) -> set[int]:
            return {k for k, chance in enumerate(chances) if not is_zero(chance)}

        moves = [self.moves[heard] for heard in possible(self.emissions[grammar])]
        after = [{k for move in moves for k in possible(move[s])} for s in range(len(self.speaks))]
        states = possible(self.first_guess)
        for _ in range(self.model.finite_K()):
            before, states = states, {k for state in states for k in after[state]}
            if states == before:
                break
        return all(self.speaks[state] == grammar for state in states)

    def size_bound(self, at: Enclosed) -> arb:
        moved = greatest_sum(chain(*self.moves), at) ** self.model.finite_K()
        return self._data_bound(at) * greatest_sum([self.first_guess], at) * moved

    def value_work(self) -> float:
        K, states = self.model.finite_K(), len(self.speaks)
        return (states * (self.teachers or K)) ** 2 * K if states > 2 or self.teachers else 0

    def _expanded_size(self, K: int) -> _Size:
        entries = list(chain(self.first_guess, *chain(*self.moves)))
        return len(self.speaks) ** 2, 0, lambda name: K * degree_in(entries, name)


class TwoStateForm(AutomatonForm):
    """An automaton that has one state for each of two grammars."""

    @cached_property
    def switches(self) -> SwitchChances:
        one, two = self.speaks.index(0), self.speaks.index(1)

        def chance(start: int, end: int, grammar: int) -> Expr:
            moves = (move[start][end] for move in self.moves)
            pairs = zip(self.emissions[grammar], moves, strict=True)
            return total(heard if m == ONE else heard * m for heard, m in pairs if m != ZERO)

        leave, enter = ((chance(*way, 1), chance(*way, 0)) for way in ((one, two), (two, one)))
        return SwitchChances(leave, enter, self.first_guess[one])


@dataclass(frozen=True, eq=False)
class CountForm(LearnerForm):
    """A learner whose choice depends on how often it heard each utterance type."""

    #: The learner as it is described, without the values.
    learner: CountLearner
    #: Its rule without the values, if that is Bayes' rule.
    posterior: Posterior | None

    @property
    def counts(self) -> CountForm:
        return self

    @cached_property
    def beliefs(self) -> Beliefs | None:
        if (rule := self.posterior) is None:
            return None
        prior, *likelihood = mapped(self.resolve, [rule.prior, *rule.believed(self.model)])
        return Beliefs(prior, likelihood, rule.exponent_in(self.model))

    @cached_property
    def moving_cut(self) -> MovingCut | None:
        if not isinstance(self.K, int) or self.beliefs is None or self.beliefs.exponent is not None:
            return None
        prior, likelihood, _ = self.beliefs
        cut = MovingChoice(self.model, [*prior, *chain(*zip(*likelihood, strict=True))])
        return cut if cut.names else None

    @property
    def prior_law(self) -> Prior | None:
        if (beliefs := self.beliefs) is None:
            return None
        entries = zip(chain(*self.emissions), chain(*beliefs.likelihood), strict=True)
        # A large table holds a few entries many times over.
        pairs = {(id(true), id(held)): (true, held) for true, held in entries}.values()
        return Prior(beliefs.prior, beliefs.exponent == 1 and all(is_zero(a - b) for a, b in pairs))

    def machine(self) -> Machine:
        ends = list(zip(*self.choices().values(), strict=True))
        return self._listening(ends, partial(counting, len(self.emissions[0])))

    def choices(self) -> dict[Counts, Sequence[Expr]]:
        """For each count vector, the chance of each grammar. It needs a whole K."""
        return self.learner.choices(self.model)
