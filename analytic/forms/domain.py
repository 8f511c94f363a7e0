"""Where a description is a model. Every exact verb, and `subs`, takes its answer from here.

A description is a model at a point if nothing in it divides by zero, each parameter is in its
domain, each chance is in [0, 1], odds are not negative, and Bayes' rule is defined on all data
that can be heard. A typed map must take all of [0, 1] into [0, 1]. That the chances of a
distribution sum to 1 is no matter of the point: it is required identically, as the model is read.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from analytic.errors import Undecided, quoted
from analytic.forms.conditions import (
    NO_CHANCE,
    Condition,
    EveryTotal,
    Explained,
    Odds,
    Shares,
    Untabulated,
    Within,
    at_large_K,
    definedness,
)
from analytic.forms.count_as_tally import Recounted
from analytic.forms.signs import Throughout
from analytic.models.count_learner import CountLearner, Posterior, distinct, mapped
from analytic.models.description import Description
from analytic.models.expression import ONE, Expr, Number
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.regularity import CONCENTRATION, Regularity
from analytic.models.rules import Logistic, Step
from analytic.models.trigger_learner import TriggerLearner
from analytic.models.typed_map import Map

_ASSUME_NOISE = (
    "Let it assume some noise (assumed_noise between 0 and 1), or give it one teacher without "
    "noise (teachers=1) and a prior between 0 and 1."
)


def conditions_of(model: Description) -> list[Condition]:
    """All that must hold at a point, in the order in which it is to be checked."""
    model = model.origin if isinstance(model, Recounted) else model
    given = [*model.values.values()]
    if isinstance(model, Regularity):
        given.append(1 / model.resolve(CONCENTRATION))  # Its prior is 0/0 at a concentration of 0.
    values = (_defined(model, value) for value in given)
    ranges = (Within(value, "a parameter", ends) for value, ends in model.constraints())
    return [
        *(condition for group in values for condition in group),
        *(condition for condition in ranges if not _has_infinite_K(model, condition.value)),
        *_of_entries(model),
    ]


def require_model(model: Description) -> None:
    """Refuse a description that is shown to be no model, whatever its symbols stand for.

    Where all its values are rational numbers, and K is given, this decides the matter.
    """
    signs = Throughout(model.free)
    for condition in _of_entries(model):
        with suppress(Undecided):
            condition.check(signs)


def may_fail_at_some_K(model: Description) -> bool:
    """Whether K is a symbol, and its value may decide if the description is a model."""
    if not isinstance(model, Model) or model.K is not None:
        return False
    signs, types = Throughout(model.free), len(model.emissions[0])
    try:
        for condition in conditions_of(model):
            if any("K" in term.names for term in condition.terms()):
                return True
            if isinstance(condition, Explained) and condition.unexplained_data(signs, types):
                return True
    except Undecided:
        return True
    return False


def _of_entries(model: Description) -> Iterator[Condition]:
    if isinstance(model, Map):
        yield Shares(model.resolve(model.f), f"f={quoted(model.settings['f'])}", model.variable)
        return
    assert isinstance(model, Model)
    learner = model.learner
    if isinstance(learner, TriggerLearner):
        return  # Its table was checked as it was read, and has no parameters.
    names = (f"an entry of the emission of {grammar}" for grammar in model.grammars)
    yield from _chances(model, zip(names, model.emissions, strict=True))
    if isinstance(learner, OnlineLearner):
        rows = (
            (f"an entry of moves[{kind}][{state}]", line)
            for kind, move in enumerate(learner.moves)
            for state, line in enumerate(move)
        )
        yield from _chances(model, [("an entry of first_guess", learner.first_guess), *rows])
    elif isinstance(learner, TallyLearner):
        yield from _of_tally(model, learner)
    elif isinstance(learner, CountLearner):
        yield from _of_counts(model, learner)


def _of_tally(model: Model, learner: TallyLearner) -> Iterator[Condition]:
    rule = learner.rule
    if isinstance(rule, Step):
        yield from _defined(model, model.resolve(rule.cut))
        yield from _chances(model, [("the chance on a tie", [rule.tie])])
    elif isinstance(rule, Logistic):
        # Odds may be infinite, so their two sides are kept apart and not divided.
        odds, ratio = ([model.resolve(side) for side in e.ratio()] for e in rule.entries())
        if any(_has_infinite_K(model, side) for side in (*odds, *ratio)):
            return
        for side in (*odds, *ratio):
            yield from definedness(side)
        yield from (Odds(odds[0], odds[1], "odds"), Odds(ratio[0], ratio[1], "ratio"))
        believed = [
            [ONE if not weight else up if weight > 0 else down for weight in learner.weights]
            for up, down in (ratio, ratio[::-1])
        ]
        yield from _explained(model, odds, believed, _ASSUME_NOISE)
    elif isinstance(model.K, int):
        table = zip(learner.totals(model.K), learner.chances(model.K), strict=True)
        rows = ((f"the rule's chance at the total {total}", [chance]) for total, chance in table)
        yield from _chances(model, rows, NO_CHANCE)
    elif model.K is None:
        formula = rule.formula
        yield Untabulated() if formula is None else EveryTotal(learner, model.resolve(formula))


def _of_counts(model: Model, learner: CountLearner) -> Iterator[Condition]:
    rule = learner.rule
    if isinstance(rule, Posterior):
        names = (f"an entry of the likelihood of {grammar}" for grammar in model.grammars)
        rows = zip(names, rule.likelihood or (), strict=False)
        yield from _chances(model, [("an entry of the prior", rule.prior), *rows])
        prior, *believed = mapped(model.resolve, [rule.prior, *rule.believed(model)])
        yield from _explained(model, prior, believed, "Let it assume some noise.")
    elif isinstance(model.K, int):
        table = rule.choices(model).items()
        lines = ((f"a chance of the rule at the counts {n}", line) for n, line in table)
        yield from _chances(model, lines)
    elif model.K is None:
        yield Untabulated()


def _explained(
    model: Model, prior: Sequence[Expr], believed: Sequence[Sequence[Expr]], remedy: str
) -> Iterator[Condition]:
    condition = Explained(model, prior, believed, mapped(model.resolve, model.emissions), remedy)
    if model.K != math.inf or not any("K" in term.names for term in condition.terms()):
        yield condition


def _chances(
    model: Model, rows: Iterable[tuple[str, Sequence[Expr]]], reason: str | None = None
) -> Iterator[Condition]:
    """The conditions for these entries to be chances. Each row comes with a name for an entry."""
    seen: set[Expr] = set()
    # A large description holds a few objects many times over. Keeping them keeps their ids apart.
    met: dict[int, Expr] = {}
    for what, line in rows:
        for entry in [entry for entry in distinct(line) if id(entry) not in met]:
            met[id(entry)] = entry
            value = model.resolve(entry)
            if isinstance(value, Number) and 0 <= value.value.numerator <= value.value.denominator:
                continue
            if value not in seen and not _has_infinite_K(model, value):
                seen.add(value)
                yield from definedness(value)
                yield Within(value, what, reason=reason)


def _defined(model: Description, value: Expr) -> Iterator[Condition]:
    for condition in definedness(value):
        if not _has_infinite_K(model, condition.power):
            yield condition
        elif "K" not in condition.power.exponent.names:
            yield at_large_K(condition)


def _has_infinite_K(model: Description, entry: Expr) -> bool:
    """Such an entry has no value of its own. Whether the model has a limit is another question."""
    return isinstance(model, Model) and model.K == math.inf and "K" in entry.names
