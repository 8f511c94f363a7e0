"""`form_of`: the one place that looks at the kind of a model's learner."""

from __future__ import annotations

from collections.abc import Mapping

from analytic.errors import NotApplicable
from analytic.forms.count_as_tally import as_tally
from analytic.forms.form import AutomatonForm, CountForm, Form, TallyForm, TwoStateForm, TypedForm
from analytic.forms.rules import LogisticRule, Rule, StepRule, TableRule
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.rules import Logistic, Step
from analytic.models.trigger_learner import TriggerLearner
from analytic.models.typed_map import Map


def form_of(model: Description, values: Mapping[str, Expr] | None = None) -> Form:
    """The simplest form that makes the model's choices. A count learner of two grammars is a tally
    wherever it can be. `values` are put in instead of the model's own, if they are given."""
    form = written_form(model, values)
    if isinstance(form, CountForm) and (tally := as_tally(form)) is not None:
        return _tally(form.model, form.values, tally, form)
    return form


def written_form(model: Description, values: Mapping[str, Expr] | None = None) -> Form:
    """The form of the learner as it was described, so that a count learner stays one."""
    values = model.values if values is None else values
    if isinstance(model, Map):
        return TypedForm(model, values, model.f.substitute(values))
    if not isinstance(model, Model):
        raise NotApplicable(
            "the analysis",
            f"langdyn knows no map for the class {type(model).__name__}",
            "a Model or a Map",
        )
    learner = model.learner
    if isinstance(learner, TallyLearner):
        return _tally(model, values, learner)
    if isinstance(learner, CountLearner):
        posterior = learner.rule if isinstance(learner.rule, Posterior) else None
        return CountForm(model, values, learner, posterior)
    if isinstance(learner, OnlineLearner):
        has_two_states = len(model.grammars) == 2 and sorted(learner.speaks) == [0, 1]
        triggers = learner.moves if isinstance(learner, TriggerLearner) else None
        return (TwoStateForm if has_two_states else AutomatonForm)(model, values, learner, triggers)
    raise NotApplicable(
        "the analysis",
        f"langdyn does not know how a learner of the class {type(learner).__name__} chooses",
        "an OnlineLearner, a TallyLearner or a CountLearner",
    )


def _tally(
    model: Model,
    values: Mapping[str, Expr],
    learner: TallyLearner,
    counted: CountForm | None = None,
) -> TallyForm:
    def listed() -> dict[int, Expr]:
        K = model.finite_K()
        chances = (chance.substitute(values) for chance in learner.chances(K))
        return dict(zip(learner.totals(K), chances, strict=True))

    given = learner.rule
    rule: Rule
    if isinstance(given, Step):
        rule = StepRule(given.cut.substitute(values), given.tie.substitute(values))
    elif isinstance(given, Logistic):
        # Odds may be infinite, so their two sides are kept apart and not divided.
        favour, against, up, down = (
            side.substitute(values) for entry in given.entries() for side in entry.ratio()
        )
        rule = LogisticRule(favour, against, up, down, given.exponent)
    else:
        rule = TableRule(given.formula and given.formula.substitute(values), listed)
    return TallyForm(model, values, learner, rule, counted)
