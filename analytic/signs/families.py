"""From a model with symbolic parameters to the shape of its map at a probe."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from analytic.algebra.ratio import Ratio
from analytic.errors import NoModel, Undecided
from analytic.forms.rules import JumpsWith
from analytic.models.conditions import ModelCondition
from analytic.models.count_learner import CountLearner, Posterior, as_tally
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Symbol, total
from analytic.models.learners import Learner, OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.rules import Logistic, Table
from analytic.models.signs import Places
from analytic.models.typed_map import Map
from analytic.signs.posteriors import Believing
from analytic.signs.sign_oracle import ROOT, Probe
from analytic.signs.switches import Switches
from analytic.signs.symbolic_maps import Shape, Smooth
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.tallies import Tallying
from analytic.systems.expansion import rational_map

#: With more teachers than this, a form in K is no shorter than the expanded map.
_MOST_TEACHERS = 12


def _rule(model: Description) -> object:
    return getattr(getattr(model, "learner", None), "rule", None)


@dataclass(frozen=True)
class _AtProbe:
    """A probe as a source of signs."""

    probe: Probe

    def sign(self, term: Expr) -> int:
        return self.probe.sign(term)

    def places(self, term: Expr) -> Places:
        top, bottom = term.ratio()
        side = self.probe.sign(bottom.substitute({"x": ZERO}))
        signs = self.probe.signs_on_unit_interval(top.substitute({"x": ROOT}))
        return dict.fromkeys(side * sign for sign in signs)


class Family:
    """The maps of a model. With `closed`, a finite K is left unexpanded, as a symbolic one is."""

    def __init__(self, model: Description, closed: bool = False) -> None:
        rule = _rule(model)
        self._posterior = rule if isinstance(rule, Posterior) else None
        tally = as_tally(model) if isinstance(model, Model) else None
        # A posterior that is written as a table divides by zero at data that cannot occur.
        if tally and not (self._posterior and isinstance(_rule(tally), Table)):
            model = tally
        self.model = model
        self.K: int | float | None = getattr(model, "K", None)
        self.closed = isinstance(model, Model) and (closed or not isinstance(self.K, int))
        plain: dict[str, Expr] = {name: Symbol(name) for name in model.free}
        known = {n: v.substitute(plain) for n, v in model.values.items() if n != "K"}
        self._values = plain | known
        self._expansions: dict[object, Smooth] = {}

    def shape(self, probe: Probe) -> Shape:
        """Raises `Undefined` where the description is no model."""
        model = self.model
        if isinstance(model, Map):
            typed = self._expansion(None, model)
            self._require_model(probe)
            return typed
        assert isinstance(model, Model)
        self._require_model(probe)
        learner = self._learner_at(probe)
        if not self.closed:
            return self._expanded(probe, learner)
        if self.K == math.inf:
            if learner is None and self._believing:
                raise Unsettled("the limit of this posterior has no closed form")
            if learner is None or self._changes_with_K:
                raise Undefined("K=inf is not available for this learner")
            return learner.in_the_limit(probe, model.teachers)
        is_table = isinstance(_rule(model), Table)
        if learner is None or (model.teachers or 0) > _MOST_TEACHERS or (is_table and self.K):
            raise Unsettled("the map has no closed form in K")
        return learner.at_any_K(probe, model.teachers)

    def _require_model(self, probe: Probe) -> None:
        try:
            for condition in self._conditions:
                condition.check(_AtProbe(probe))
        except NoModel as error:
            raise Undefined(error.reason) from None
        except Undecided as error:
            raise Unsettled(str(error)) from None

    @cached_property
    def _conditions(self) -> list[ModelCondition]:
        return self.model.conditions()

    def _resolved(self, entries: Iterable[Expr]) -> tuple[Expr, ...]:
        """With the values put in, except that of K."""
        return tuple(entry.substitute(self._values) for entry in entries)

    @cached_property
    def _emissions(self) -> list[tuple[Expr, ...]]:
        assert isinstance(self.model, Model)
        return [self._resolved(line) for line in self.model.emissions]

    @cached_property
    def _changes_with_K(self) -> bool:
        cut = getattr(_rule(self.model), "cut", None)
        entries = self._resolved(entry for entry in self.model.entries() if entry is not cut)
        return any("K" in entry.names for entry in entries)

    @cached_property
    def _learner(self) -> Tallying | Switches | None:
        assert isinstance(self.model, Model)
        learner, (first, second) = self.model.learner, self._emissions
        if isinstance(learner, TallyLearner):
            entries = list(learner.entries())
            if isinstance(learner.rule, Logistic):
                entries = [part for entry in entries for part in entry.ratio()]
            return Tallying(learner, first, second, self._resolved(entries))
        if not isinstance(learner, OnlineLearner) or sorted(learner.speaks) != [0, 1]:
            return None
        one, two = learner.speaks.index(0), learner.speaks.index(1)

        def switching(start: int, end: int, emission: Sequence[Expr]) -> Expr:
            chances = self._resolved(move[start][end] for move in learner.moves)
            return total(a * b for a, b in zip(emission, chances, strict=True))

        return Switches(
            self._resolved(learner.first_guess)[one],
            (switching(one, two, second), switching(one, two, first)),
            (switching(two, one, second), switching(two, one, first)),
        )

    @cached_property
    def _believing(self) -> Believing | None:
        assert isinstance(self.model, Model)
        if (rule := self._posterior) is None:
            return None
        believed = [self._resolved(line) for line in rule.believed(self.model)]
        return Believing(self._resolved(rule.prior), believed, rule.exponent)

    def _learner_at(self, probe: Probe) -> Tallying | Switches | None:
        """None where the learner has no short form."""
        learner = self._learner
        if not isinstance(learner, Tallying) or not self._believing:
            return learner
        if not any(map(probe.sign, learner.entries[2:])):
            # The likelihoods that a posterior's weights were measured against are both zero here.
            is_silent = all(learner.support(probe, law).keys() == {0} for law in self._emissions)
            return replace(learner, entries=(*learner.entries[:2], ONE, ONE)) if is_silent else None
        return learner

    def _expansion(self, key: object, model: Description) -> Smooth:
        if key not in self._expansions:
            exact = rational_map(model)
            self._expansions[key] = Smooth(
                Ratio(exact.top, exact.bottom), tuple(map(Symbol, model.free))
            )
        return self._expansions[key]

    def _expanded(self, probe: Probe, learner: Tallying | Switches | None) -> Smooth:
        model = self.model
        assert isinstance(model, Model)
        if learner is None and self._believing:
            choices = self._believing.choices(probe, model.finite_K())
            return self._tabulated(
                ("counts", *choices.values()),
                lambda: CountLearner({counts: (c, 1 - c) for counts, c in choices.items()}),
            )
        if not isinstance(learner, Tallying) or not self._has_cases:
            return self._expansion(None, model)
        totals = learner.learner.totals(model.finite_K())
        chances = tuple(learner.chance(probe, expression(tally)) for tally in totals)
        return self._tabulated(chances, lambda: TallyLearner(learner.learner.weights, chances))

    def _tabulated(self, key: object, learner: Callable[[], Learner]) -> Smooth:
        """The map with the learner that this model's comes to on some cell."""
        model = self.model
        assert isinstance(model, Model)
        if key not in self._expansions:
            table = learner()
            entries = (*self._emissions[0], *self._emissions[1], *table.entries())
            used = {name for entry in entries for name in entry.names}
            settings: dict[str, Any] = {n: span for n, span in model.free.items() if n in used}
            settings |= {"name": model.name, "K": model.K, "teachers": model.teachers}
            model = Model(self._emissions, table, **settings)
        return self._expansion(key, model)

    @cached_property
    def _has_cases(self) -> bool:
        """Whether the chance at a total has different forms in different parts of the domain."""
        assert isinstance(self._learner, Tallying)
        if isinstance(self._learner.learner.rule, Logistic):
            return True
        try:
            self._expansion(None, self.model)
        except JumpsWith:
            return True
        return False
