"""From a model with symbolic parameters to the shape of its map at a probe."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from analytic.claims.posteriors import UNEXPLAINED, Believing
from analytic.claims.probes import ROOT, Probe
from analytic.claims.shapes import Rational, Shape, Smooth, is_share
from analytic.claims.switches import Switches
from analytic.claims.syntax import Undefined, Unsettled
from analytic.claims.tallies import Tallying
from analytic.claims.terms import Applied
from analytic.maps.symbolic import JumpsWith, rational_map
from analytic.models.counting import CountLearner, Posterior, as_tally
from analytic.models.description import Description, margins
from analytic.models.expression import ONE, Expr, Number, Symbol, total
from analytic.models.learners import Learner, OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.rules import Logistic, Step, Table
from analytic.models.typed_map import Map

#: With more teachers than this, a form in K is no shorter than the expanded map.
_MOST_TEACHERS = 12


def _rule(model: Description) -> object:
    return getattr(getattr(model, "learner", None), "rule", None)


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
        self._expansions: dict[object, tuple[Smooth, list[Expr]]] = {}

    def shape(self, probe: Probe) -> Shape:
        """Raises `Undefined` where the description is no model."""
        model = self.model
        for value, (low, high) in model.constraints():
            if any(probe.sign(margin) < 0 for margin in margins(value, (low, high))):
                raise Undefined(f"{value} is outside [{low}, {high}]")
        if isinstance(model, Map):
            return self._typed(probe)
        assert isinstance(model, Model)
        for chance in self._chances:
            if not is_share(probe, chance):
                raise Undefined(f"the chance {chance} is outside [0, 1]")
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

    def _resolved(self, entries: Iterable[Expr]) -> tuple[Expr, ...]:
        """With the values put in, except that of K."""
        return tuple(entry.substitute(self._values) for entry in entries)

    @cached_property
    def _emissions(self) -> list[tuple[Expr, ...]]:
        assert isinstance(self.model, Model)
        return [self._resolved(line) for line in self.model.emissions]

    @cached_property
    def _chances(self) -> list[Expr]:
        """The entries that must be probabilities, and are not numbers."""
        assert isinstance(self.model, Model)
        learner, entries = self.model.learner, [*self._emissions[0], *self._emissions[1]]
        if self._posterior:
            entries += self._posterior.entries()
        elif isinstance(learner, OnlineLearner) or (
            isinstance(learner, CountLearner) and isinstance(self.K, int)
        ):
            entries += learner.entries()
        elif isinstance(learner, TallyLearner):
            if isinstance(learner.rule, Step):
                entries.append(learner.rule.tie)
            elif isinstance(learner.rule, Table) and isinstance(self.K, int):
                entries += learner.rule.chances(learner.totals(self.K), self.K)
        return [e for e in dict.fromkeys(self._resolved(entries)) if not isinstance(e, Number)]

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
        return Believing(self._resolved(rule.prior), believed, self._emissions, rule.exponent)

    def _learner_at(self, probe: Probe) -> Tallying | Switches | None:
        """None where the learner has no short form. Raises `Undefined` with its posterior."""
        assert isinstance(self.model, Model)
        learner = self._learner
        if self._believing:
            self._believing.check(probe, self.model.teachers, self.K != math.inf)
        if not isinstance(learner, Tallying) or not isinstance(learner.learner.rule, Logistic):
            return learner
        if not self._believing:
            self._check_posterior(probe, learner)
        elif not any(map(probe.sign, learner.entries[2:])):
            # The likelihoods that the weights were measured against are both zero here.
            is_silent = all(learner.support(probe, law).keys() == {0} for law in self._emissions)
            return replace(learner, entries=(*learner.entries[:2], ONE, ONE)) if is_silent else None
        return learner

    def _check_posterior(self, probe: Probe, tallying: Tallying) -> None:
        """It is undefined where data that can occur rule out both grammars."""
        assert isinstance(self.model, Model)
        signs = [probe.sign(entry) for entry in tallying.entries]
        prior, ratio = signs[:2], signs[2:]
        if any(a * b < 0 or a == b == 0 for a, b in (prior, ratio)):
            raise Undefined("the odds are negative or 0:0")
        if all(ratio):
            return
        first, second = (
            {(ratio if w > 0 else ratio[::-1]).index(0) for w in tallying.support(probe, law) if w}
            for law in self._emissions
        )
        together = [first, second] if self.model.teachers == 1 else [first | second]
        if self.K != math.inf and not probe.sign(Symbol("K") - 1):
            together = [{grammar} for grammar in first | second]
        if any(len({g for g in (0, 1) if not prior[g]} | out) == 2 for out in together):
            raise Undefined(UNEXPLAINED)

    def _expansion(self, key: object, model: Description) -> tuple[Smooth, list[Expr]]:
        """The map, and the polynomials in `ROOT` that it divides by."""
        if key not in self._expansions:
            exact = rational_map(model)
            shape = Smooth(
                Rational(exact.numerator, exact.denominator), tuple(map(Symbol, exact.names[1:]))
            )
            self._expansions[key] = shape, [shape.at(d, ROOT) for d in exact.divisors]
        return self._expansions[key]

    def _typed(self, probe: Probe) -> Smooth:
        shape, divisors = self._expansion(None, self.model)
        if any(0 in probe.signs_on_unit_interval(divisor) for divisor in divisors):
            raise Undefined("the map divides by zero in [0, 1]")
        top, bottom = (shape.at(p, ROOT) for p in (shape.function.top, shape.function.bottom))
        side = probe.sign(Applied(shape.function.bottom, (expression(0), *shape.arguments)))
        if any(-side in probe.signs_on_unit_interval(margin) for margin in (top, bottom - top)):
            raise Undefined("the map leaves [0, 1]")
        return shape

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
            shape, divisors = self._expansion(None, model)
            if not all(map(probe.sign, divisors)):
                raise Undefined("the model divides by zero")
            return shape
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
        return self._expansion(key, model)[0]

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
