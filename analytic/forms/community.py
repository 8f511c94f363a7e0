"""The form of a population that has one community and two grammars, and so one variable.

Its map is (1 - τ)·x + τ·F(T(x)), where F is the learner's map, τ the turnover, and T(x) the share
of grammar 1 among teachers. With a payoff matrix A and r = x/(1 - x), the odds of T are
r·(A₁₁r + A₁₂)/(A₂₁r + A₂₂). A model has A₁₁, A₂₂ > 0 and no negative entry, so T fixes both ends
and rises strictly. A fact about F is passed on only where it is also one about the whole map.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from flint import arb, fmpq_mpoly

from analytic.algebra.ratio import Ratio
from analytic.forms.form import Form, PopulationForm
from analytic.forms.moving_cut import MovingCut, MovingTally
from analytic.forms.rules import Enclosed, degree_in
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Number, Symbol, call
from analytic.models.polynomials import is_zero, quotient

if TYPE_CHECKING:
    from analytic.algebra.cells_points import Point

_X = Symbol("x")
_Map = TypeVar("_Map", bound=Ratio)


@dataclass(frozen=True, eq=False)
class CommunityForm(PopulationForm):
    """A learner, with the fitness that comes before it and the turnover that comes after."""

    #: The learner's form. Its model has all the population's free parameters, in the same order.
    learner: Form

    @cached_property
    def is_neutral(self) -> bool:
        """True only if the two grammars are always equally fit, so that T(x) = x."""
        return not self.payoffs or all(is_zero(a - b) for a, b in zip(*self.payoffs, strict=True))

    @property
    def varies_only_in_turnover(self) -> bool:
        return not self.model.sole_learner.free and not any(e.names for e in chain(*self.payoffs))

    def _weights(self, share: Expr) -> list[Expr]:
        return [a if a == b else a * share + b * (1 - share) for a, b in self.payoffs]

    def heard(self, share: Expr) -> Expr:
        """T at a share."""
        if self.is_neutral or share in (ZERO, ONE):
            return share
        first, second = self._weights(share)
        return share * first / (share * first + (1 - share) * second)

    def share_heard_as(self, heard: Fraction) -> Expr:
        """The x at which T has this value. Its odds solve a quadratic equation."""
        if self.is_neutral or heard in (0, 1):
            return Number(heard)
        ((a, b), (c, d)), odds = self.payoffs, heard / (1 - heard)
        root = call("sqrt", (b - odds * c) ** 2 + 4 * odds * a * d) - (b - odds * c)
        return root / (root + 2 * a)

    def heard_slope(self, share: Expr) -> Expr:
        """T' at a share."""
        if self.is_neutral:
            return ONE
        ((a, b), (c, d)), (first, second) = self.payoffs, self._weights(share)
        rise = first * second + share * (1 - share) * (a * d - b * c)
        return rise / (share * first + (1 - share) * second) ** 2

    def steepest(self, values: Mapping[str, Fraction]) -> Fraction:
        """A bound on T' at these values. The mean fitness is at least A₁₁A₂₂/(A₁₁ + A₂₂)."""
        if self.is_neutral:
            return Fraction(1)
        a, b, c, d = (Fraction(e.evaluate(values, Fraction)) for e in chain(*self.payoffs))
        return 2 * (max(a, b, c, d) * (a + d) / (a * d)) ** 2

    def renewed(self, old: Expr, new: Expr) -> Expr:
        """The mean over the speakers who remain and those who are new."""
        return new if self.turnover == ONE else (1 - self.turnover) * old + self.turnover * new

    def composed(self, F: _Map, names: Sequence[str] | None = None) -> _Map:
        """The whole map from F, in the ring of these names: by default x and the free ones."""
        names = names or ("x", *self.model.free)
        if not self.is_neutral:
            F = F.after(Ratio.of(*quotient(self.heard(_X), names)))
        x, turnover = (Ratio.of(*quotient(entry, names)) for entry in (_X, self.turnover))
        return (F - x) * turnover + x

    def is_symmetric(self) -> bool:
        (a, b), (c, d) = self.payoffs or [[ONE, ONE]] * 2
        is_fair = self.is_neutral or (is_zero(a - d) and is_zero(b - c))
        return is_fair and self.learner.is_symmetric()

    def always_learns(self, grammar: int) -> bool:
        return self.learner.always_learns(grammar)

    @cached_property
    def moving_cut(self) -> MovingCut | None:
        cut = self.learner.moving_cut
        return cut and PopulationCut(cut.model, cut.deciding, {self.model.kinds[0]: cut}, self)

    def size_bound(self, at: Enclosed) -> arb:
        heard = {"x": self.heard(_X)}
        new = self.learner.size_bound(lambda entry: at(entry.substitute(heard)))
        return at((1 - self.turnover) * _X).abs_upper() + at(self.turnover).abs_upper() * new

    def expansion_work(self) -> float:
        """Composing with T costs about as much as expanding F does, for each term that it adds."""
        work, K = self.learner.expansion_work(), getattr(self.learner, "K", None)
        if isinstance(K, int) and not self.is_neutral:
            work *= 2 * self.heard(_X).ratio()[0].degree()
            for name in self.names:
                work *= K * degree_in(chain(*self.payoffs), name) + 1
        return work * (1 << len(self.turnover.names))

    def value_work(self) -> float:
        return self.learner.value_work()


@dataclass(frozen=True, eq=False)
class PopulationCut(MovingCut):
    """The moving cuts of a population's learners, which freeze to a population."""

    #: The cut of each learner that has one. Its model has all the population's free parameters.
    cuts: Mapping[Description, MovingCut]
    form: PopulationForm

    @cached_property
    def emitting(self) -> set[str]:
        others = (own.free for own in self.form.model.kinds if own not in self.cuts)
        return set(self.form.names).union(*others, *(cut.emitting for cut in self.cuts.values()))

    @property
    def tally(self) -> MovingTally | None:
        first, *others = self.cuts.values()
        return None if others else first.tally

    def borders(self) -> Iterator[fmpq_mpoly]:
        return (border for cut in self.cuts.values() for border in cut.borders())

    def choices(self, point: Point) -> Hashable:
        return tuple(cut.choices(point) for cut in self.cuts.values())

    def frozen(self, point: Point, tied: int | None = None) -> Description:
        return self.form.with_learners(
            {own: cut.frozen(point, tied) for own, cut in self.cuts.items()}
        )
