"""A tally learner's rule, which takes the total weight heard to the chance of grammar 1.

The rules here have the model's values put in. Where an answer turns on the sign of an expression,
the rule asks a `Sign`, so that one statement serves numbers and regions of parameters alike.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, reduce
from typing import NamedTuple

from flint import acb, arb

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fraction
from analytic.errors import LimitError, Undecided, quoted
from analytic.forms.limit import (
    HALF,
    Compared,
    NoLimit,
    RuleLimit,
    Sign,
    SignCases,
    cut_line,
    require_free_of_K,
)
from analytic.forms.moving_cut import MovingCut, MovingOdds, MovingStep
from analytic.forms.places import (
    Chances,
    Odds,
    RealOdds,
    Settled,
    posterior_step,
    step_cut,
    tabled,
)
from analytic.models.constants import ball_of, decided_sign, simplified
from analytic.models.expression import ONE, ZERO, Expr, Number, call
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero
from analytic.models.rules import Exponent
from analytic.size_limits import MAX_TABLE_ENTRIES

#: Gives the rational value of an expression, or refuses it.
Valued = Callable[[Expr], Fraction]
#: Encloses the values of an expression while its symbols run over regions of complex numbers.
Enclosed = Callable[[Expr], acb]


class Prior(NamedTuple):
    """A Bayesian learner's prior, and whether it is the stationary law of teacher and learner.

    A sampler whose likelihood is the true emission takes g to h with chance Σ_d P(d|g) P(h|d).
    Times prior[g] that is Σ_d P(d) P(g|d) P(h|d), which is symmetric in g and h. So the chain is
    reversible with respect to the prior, at every K.
    """

    chances: Sequence[Expr]
    is_stationary: bool


def selected(favour: Expr, against: Expr, exponent: Exponent | None, sign: Sign) -> Expr:
    """The chance of grammar 1, from two weights in proportion to the posterior.

    The learner raises both to `exponent`, or takes the greater if that is None. A weight that
    vanishes must be `ZERO` itself. If both do, the data cannot occur.
    """
    if exponent is None and ZERO not in (favour, against):
        return (HALF, ONE, ZERO)[sign(favour - against)]
    return _sampled(favour, against, exponent or 1)


def _sampled(favour: Expr, against: Expr, exponent: Exponent) -> Expr:
    if ZERO in (favour, against):
        return ZERO if favour == ZERO else ONE
    if isinstance(exponent, Fraction):
        return 1 / (1 + (against / favour) ** exponent)
    return favour**exponent / (favour**exponent + against**exponent)


def _are_constants(entries: Iterable[Expr]) -> bool:
    """Whether these have no symbols, and some of them hold a function or a real exponent."""
    others = [entry for entry in entries if not isinstance(entry, Number)]
    return not any(e.names for e in others) and not all(e.is_algebraic() for e in others)


def _listed(chances: Iterable[Expr]) -> Settled:
    return tabled(map(cache(simplified), chances))


def _rational_cut(cut: Expr) -> Fraction:
    """A fraction that is on the same side of every whole number as this constant."""
    with precision(256):
        near = int((ball_of(cut) + 0.5).mid().floor().fmpz())
    side = decided_sign(cut - near)
    if abs(near) < 1 << 200 and decided_sign(side * (near + side - cut)) < 0:
        raise Undecided(f"the cut {quoted(cut)} could not be located. Write it more simply.")
    return near + Fraction(side, 2)


def _real_step(totals: range, cut: Expr, tie: Expr) -> Settled:
    """A step rule whose cut and tie are any constants."""
    place, tie = _rational_cut(cut), simplified(tie)
    if isinstance(tie, Number):
        return step_cut(totals, place, tie.value)
    if place.denominator != 1:
        return step_cut(totals, place, Fraction(1))
    if len(totals) > MAX_TABLE_ENTRIES:
        raise LimitError(f"the chance {quoted(tie)} on a tie is irrational. Use a smaller K.")
    return _listed(tie if total == place else ONE if total > place else ZERO for total in totals)


def greatest_sum(rows: Iterable[Iterable[Expr]], at: Enclosed) -> arb:
    """A bound on the sum of the absolute values in any one row."""
    return reduce(arb.max, (sum((at(e).abs_upper() for e in row), arb(0)) for row in rows))


def degree_in(entries: Iterable[Expr], name: str) -> int:
    """The highest degree, above or below the line, of the entries in which this symbol occurs."""
    parts = (part for entry in entries if name in entry.names for part in entry.ratio())
    return max((part.degree() for part in parts), default=0)


class Rule(ABC):
    """What every rule can say about itself."""

    #: Whether the chance moves in one direction only as the total grows.
    is_monotone = True
    #: The power to which the learner raises its odds before it samples from them, if it does.
    exponent: Exponent | None = None

    @property
    @abstractmethod
    def entries(self) -> tuple[Expr, ...]:
        """Every expression in the rule."""

    @property
    def deciding(self) -> tuple[Expr, ...]:
        """The entries with which the chance at a total jumps. A smooth rule has none."""
        return ()

    @property
    def jumps_with(self) -> list[str]:
        """The symbols with which the chance at a total jumps."""
        return sorted({name for entry in self.deciding for name in entry.names})

    @abstractmethod
    def chance(self, total: Expr, sign: Sign) -> Expr:
        """The chance of grammar 1 at a total. It is `ZERO` or `ONE` itself away from a cut."""

    @abstractmethod
    def chances(self, totals: range, number: Valued) -> Sequence[Expr]:
        """The chance at each total, for a rule that jumps with no symbol."""

    @abstractmethod
    def settled(self, totals: range, number: Valued) -> tuple[Settled, bool]:
        """The rule on places, from rational entries, and whether the places run backwards."""

    def threshold(self) -> tuple[int, StepRule] | None:
        """A factor for the weights (1, -1 or 0), and a step rule that then chooses as this does."""
        return None

    def limit(self, model: Model) -> RuleLimit:
        """What the rule comes to at K = inf. A refusal names `model`."""
        raise NoLimit(model, "its rule is neither a step nor logistic")

    def is_symmetric(self, totals: range) -> bool:
        """True only if reversing these totals exchanges the grammars, at all parameter values."""
        return False

    @property
    def prior_and_evidence(self) -> tuple[tuple[Expr, Expr], ...]:
        """For a rule of odds: the two sides of its first odds, and those of their multiplier."""
        return ()

    def moving_cut(self, model: Model, learner: TallyLearner) -> MovingCut | None:
        """How the choices of a rule that `jumps_with` some symbols change with them."""
        return None

    @abstractmethod
    def size_bound(self, totals: range, at: Enclosed) -> arb:
        """A bound on the absolute value of the chance at every total, for complex parameters.

        The rule must jump with none of them. The bound is finite only if the chance has no pole.
        """

    def expanded_degree(self, name: str, K: int) -> int:
        """About how much the rule adds to the degree of the expanded map in this symbol."""
        return 0

    def prior(self, types: Iterable[tuple[int, Expr, Expr]]) -> Prior | None:
        """The prior, if this is Bayes' rule. Each type has a weight and its two true chances."""
        return None


@dataclass(frozen=True)
class StepRule(Rule):
    """Grammar 1 above `cut`, grammar 2 below it, and grammar 1 with chance `tie` on it."""

    cut: Expr
    tie: Expr

    @property
    def entries(self) -> tuple[Expr, ...]:
        return self.cut, self.tie

    @property
    def deciding(self) -> tuple[Expr, ...]:
        return (self.cut,)

    def chance(self, total: Expr, sign: Sign) -> Expr:
        return (self.tie, ONE, ZERO)[sign(total - self.cut)]

    def chances(self, totals: range, number: Valued) -> Sequence[Expr]:
        cut = _rational_cut(self.cut) if _are_constants([self.cut]) else number(self.cut)
        return [self.tie if total == cut else ONE if total > cut else ZERO for total in totals]

    def settled(self, totals: range, number: Valued) -> tuple[Settled, bool]:
        if _are_constants(self.entries):
            return _real_step(totals, self.cut, self.tie), False
        return step_cut(totals, number(self.cut), number(self.tie)), False

    def threshold(self) -> tuple[int, StepRule]:
        return 1, self

    def limit(self, model: Model) -> RuleLimit:
        require_free_of_K(model, [self.tie])
        if (line := cut_line(self.cut)) is None:
            raise NoLimit(model, "its cut is not linear in K")
        offset, pace = line
        on_pace = SignCases(
            [(ONE, [Compared(offset, -1)]), (ZERO, [Compared(offset, 1)])], self.tie
        )
        return RuleLimit(pace, on_pace, [offset, self.tie, self.tie - 1])

    def is_symmetric(self, totals: range) -> bool:
        if not (isinstance(self.cut, Number) and isinstance(self.tie, Number)):
            return False
        return step_cut(totals, self.cut.value, self.tie.value).is_balanced(len(totals) - 1)

    def moving_cut(self, model: Model, learner: TallyLearner) -> MovingCut:
        return MovingStep(model, self.deciding, learner, self.tie)

    def size_bound(self, totals: range, at: Enclosed) -> arb:
        return greatest_sum([[ONE], [self.tie]], at)


@dataclass(frozen=True)
class LogisticRule(Rule):
    """The odds on grammar 1 start at `favour`:`against`, and each unit of the total multiplies
    them by `up`:`down`. Any of the four may be zero, and both of a pair may be negative."""

    favour: Expr
    against: Expr
    up: Expr
    down: Expr
    #: The exponent on the odds, or None for a learner that takes the likelier grammar (MAP).
    exponent: Exponent | None

    @property
    def entries(self) -> tuple[Expr, ...]:
        return self.favour, self.against, self.up, self.down

    @property
    def deciding(self) -> tuple[Expr, ...]:
        return self.entries if self.exponent is None else ()

    def _evidence(self, total: int) -> tuple[Expr, Expr]:
        """The two sides of the factor by which this total multiplies the odds."""
        up, down = (self.up, self.down) if total >= 0 else (self.down, self.up)
        return up ** abs(total), down ** abs(total)

    def chance(self, total: Expr, sign: Sign) -> Expr:
        if not sign(self.favour) or not sign(self.against):
            return ONE if sign(self.favour) else ZERO
        odds = self.favour / self.against
        if sign(self.up) and sign(self.down):
            odds *= (self.up / self.down) ** total
        elif side := sign(total):
            return ONE if (side > 0) == bool(sign(self.up)) else ZERO
        return selected(odds, ONE, self.exponent, sign)

    def chances(self, totals: range, number: Valued) -> Sequence[Expr]:
        if self.exponent is not None:
            sides = ((self.favour * a, self.against * b) for a, b in map(self._evidence, totals))
            return [_sampled(*odds, self.exponent) for odds in sides]
        rule, backwards = self.settled(totals, number)
        chances = [Number(to_fraction(rule.chance(place))) for place in range(len(totals))]
        return chances[::-1] if backwards else chances

    def settled(self, totals: range, number: Valued) -> tuple[Settled, bool]:
        if isinstance(self.exponent, Fraction) or _are_constants(self.entries):
            return self._real(totals)
        favour, against, up, down = sides = [abs(number(entry)) for entry in self.entries]
        step = posterior_step(sides, self.exponent)
        if step and not step[0]:
            return Chances((step[2],)), False
        if backwards := up < down:
            up, down, totals = down, up, range(-totals[-1], 1 - totals.start, totals.step)
        if step:
            return step_cut(totals, *step[1:]), backwards
        power = self.exponent or 1
        odds = (favour / against) ** power
        return Odds(odds, up / down, power * totals.start, power * totals.step), backwards

    def _real(self, totals: range) -> tuple[Settled, bool]:
        """`settled`, where the entries may be any constants and the exponent need not be whole."""
        sizes = (ZERO if (side := decided_sign(e)) == 0 else side * e for e in self.entries)
        favour, against, up, down = sizes
        unmoved, side = (
            selected(favour, against, self.exponent, decided_sign),
            decided_sign(up - down),
        )
        if not side or ZERO in (favour, against):
            return _listed([unmoved]), False
        if backwards := side < 0:
            up, down, totals = down, up, range(-totals[-1], 1 - totals.start, totals.step)
        if down == ZERO:
            return _real_step(totals, ZERO, unmoved), backwards
        bias, gain = (call("log", a) - call("log", b) for a, b in ((favour, against), (up, down)))
        if (power := self.exponent) is None:
            return _real_step(totals, -bias / gain, HALF), backwards
        return RealOdds(power * (bias + totals.start * gain), power * totals.step * gain), backwards

    def threshold(self) -> tuple[int, StepRule] | None:
        if isinstance(self.exponent, Fraction):
            return None
        sides = [entry.value for entry in self.entries if isinstance(entry, Number)]
        step = posterior_step(sides, self.exponent) if len(sides) == 4 else None
        return step and (step[0], StepRule(Number(step[1]), Number(step[2])))

    def limit(self, model: Model) -> RuleLimit:
        require_free_of_K(model, self.entries)
        favour, against, up, down = self.entries
        if self.exponent is None:
            ahead = Compared(favour, 1, against, (favour + against,))
            on_pace = SignCases([(ONE, [ahead]), (HALF, [Compared(favour, 0, against)])], ZERO)
        else:
            on_pace = SignCases([], _sampled(favour, against, self.exponent))
        return RuleLimit(
            ZERO,
            on_pace,
            borders=[favour, against, favour - against, up, down, up - down],
            direction=(up - down, up + down),
            ignores_data=[Compared(favour * against, 0), Compared(up - down, 0)],
            is_undefined=[Compared(up + down, 0)],
        )

    def is_symmetric(self, totals: range) -> bool:
        return totals[0] == -totals[-1] and is_zero(self.favour - self.against)

    @property
    def prior_and_evidence(self) -> tuple[tuple[Expr, Expr], ...]:
        return (self.favour, self.against), (self.up, self.down)

    def moving_cut(self, model: Model, learner: TallyLearner) -> MovingCut:
        return MovingOdds(model, self.deciding, learner)

    def size_bound(self, totals: range, at: Enclosed) -> arb:
        # Odds z in the right half-plane have |z/(1 + z)| <= 1.
        odds, ratio = (
            (at(top) / at(bottom)).arg().abs_upper() if top.names | bottom.names else 0
            for top, bottom in self.prior_and_evidence
        )
        turn = math.ceil(self.exponent or 1) * (odds + ratio * max(-totals[0], totals[-1]))
        return arb(1) if turn < 1.5 else arb.nan()

    def expanded_degree(self, name: str, K: int) -> int:
        odds, ratio = (degree_in(pair, name) for pair in self.prior_and_evidence)
        return int(self.exponent or 0) * K * (2 * odds + K * ratio) // 2

    def prior(self, types: Iterable[tuple[int, Expr, Expr]]) -> Prior:
        def is_true(weight: int, first: Expr, second: Expr) -> bool:
            up, down = self._evidence(weight)
            return is_zero(first * down - second * up)

        chances = [side / (self.favour + self.against) for side in (self.favour, self.against)]
        return Prior(chances, self.exponent == 1 and all(is_true(*kind) for kind in types))


@dataclass(frozen=True)
class TableRule(Rule):
    """Any chances. The entries are read only when they are asked for, as there may be many."""

    #: The chance as an expression in `total`, if it was given as one.
    formula: Expr | None
    #: Gives the chance at each total, from the lowest to the highest. It needs a whole K.
    read: Callable[[], dict[int, Expr]]
    is_monotone = False

    @cached_property
    def listed(self) -> dict[int, Expr]:
        return self.read()

    @property
    def entries(self) -> tuple[Expr, ...]:
        return tuple(self.listed.values()) if self.formula is None else (self.formula,)

    def chance(self, total: Expr, sign: Sign) -> Expr:
        if self.formula is not None:
            return self.formula.substitute({"total": total})
        assert isinstance(total, Number)
        return self.listed[int(total.value)]

    def chances(self, totals: range, number: Valued) -> Sequence[Expr]:
        return [self.listed[total] for total in totals]

    def settled(self, totals: range, number: Valued) -> tuple[Settled, bool]:
        if _are_constants(chances := self.chances(totals, number)):
            return _listed(chances), False
        return Chances(tuple(map(number, chances))), False

    def size_bound(self, totals: range, at: Enclosed) -> arb:
        return greatest_sum(([chance] for chance in (ONE, *self.listed.values())), at)

    def expanded_degree(self, name: str, K: int) -> int:
        return degree_in(self.entries, name)
