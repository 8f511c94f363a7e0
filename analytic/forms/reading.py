"""`form_of`: the one place that looks at the kind of a model's learner."""

import copy
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import mul
from typing import cast

from analytic.errors import NotApplicable
from analytic.forms.community import CommunityForm, PopulationCut
from analytic.forms.form import (
    AutomatonForm,
    Beliefs,
    CountForm,
    Form,
    FormulasForm,
    PopulationForm,
    TallyForm,
    TwoStateForm,
    TypedForm,
)
from analytic.forms.moving_cut import MovingCut
from analytic.forms.rules import LogisticRule, Rule, StepRule, TableRule
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Number, Power, Product, call, mapped
from analytic.models.learners import MAX_WEIGHT, OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero
from analytic.models.population import Population
from analytic.models.rules import Logistic, Step, Table
from analytic.models.trigger_learner import TriggerLearner
from analytic.models.typed_map import Map

#: The powers of one likelihood ratio that are looked for among the others.
_POWERS = sorted(range(-8, 9), key=abs)


def form_of(model: Description, values: Mapping[str, Expr] | None = None) -> Form:
    """The simplest form that makes the model's choices. A count learner of two grammars is a tally
    wherever it can be. `values` are put in instead of the model's own, if they are given."""
    form = written_form(model, values)
    if not isinstance(form, CountForm) or len(model.grammars) != 2:
        return form
    rule = form.posterior
    tally = (rule and _logistic(form, rule)) or _positional(form)
    return _tally(form.model, form.values, tally, form) if tally else form


def community_of(model: Description) -> CommunityForm | None:
    """The form of a population that has one variable. None for any other description."""
    is_community = model.dimension == 1 and model.sole_learner is not model
    return cast(CommunityForm, written_form(model)) if is_community else None


def learners_of(model: Description) -> Sequence[Description]:
    """Each different learner of a population. Any other description is its own."""
    return model.kinds if isinstance(model, Population) else [model]


def moving_cut_of(model: Description) -> MovingCut | None:
    """How the choices jump with the only free parameter, in any number of communities."""
    form = form_of(model)
    if not isinstance(form, PopulationForm) or isinstance(form, CommunityForm):
        return form.moving_cut
    cuts = {own: cut for own in form.model.kinds if (cut := form_of(own).moving_cut)}
    deciding = [entry for cut in cuts.values() for entry in cut.deciding]
    return PopulationCut(next(iter(cuts.values())).model, deciding, cuts, form) if cuts else None


def written_form(model: Description, values: Mapping[str, Expr] | None = None) -> Form:
    """The form of the learner as it was described, so that a count learner stays one."""
    values = model.values if values is None else values
    if isinstance(model, Population) and model.dimension == 1:
        own = copy.copy(model.sole_learner)
        own._set(free=model.free)
        return CommunityForm(model, values, form_of(own, {**own.values, **values}))
    if isinstance(model, Population):
        return PopulationForm(model, values)
    if isinstance(model, Map) and model.dimension > 1:
        formulas = tuple(formula.substitute(values) for formula in model.formulas)
        return FormulasForm(model, values, model.variables, formulas, model.simplex)
    if isinstance(model, Map):
        return TypedForm(model, values, model.f.substitute(values))
    if not isinstance(model, Model):
        raise NotApplicable(
            "the analysis",
            f"langdyn knows no map for the class {type(model).__name__}",
            "a Model, a Map or a Population",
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


def _logistic(form: CountForm, rule: Posterior) -> TallyLearner | None:
    """The tally of a posterior whose likelihood ratios are all whole powers of one of them."""
    model, exponent = form.model, cast(Beliefs, form.beliefs).exponent
    columns = list(zip(*rule.believed(model), strict=True))
    values = mapped(model.resolve, columns)
    for column, base in zip(columns, values, strict=True):
        weights = [_logarithm(value, base) for value in values]
        if None not in weights and base != [ZERO, ZERO]:
            if isinstance(exponent, Expr):
                sides = mapped(form.resolve, [rule.prior, column if any(weights) else (ONE, ONE)])
                return raised_tally(cast(list[int], weights), sides, exponent)
            ratio = _odds(*column) if any(weights) else ONE
            return TallyLearner(weights, Logistic(_odds(*rule.prior), ratio, exponent or "map"))
    # A prior that rules out one grammar leaves nothing for the data to change.
    if ZERO not in map(model.resolve, rule.prior):
        return None
    return TallyLearner([0] * len(model.emissions[0]), Step(0, model.resolve(rule.prior[0])))


def raised_tally(
    weights: Sequence[int], sides: Sequence[Sequence[Expr]], power: Expr
) -> TallyLearner | None:
    """The logistic tally whose odds and ratio have these sides, and are raised to a positive power.
    None unless the sides are numbers. Odds of 0 or infinity stay as they are."""
    raised = []
    for top, bottom in sides:
        if not (isinstance(top, Number) and isinstance(bottom, Number)):
            return None
        if top == bottom or ZERO in (top, bottom):
            raised.append(ONE if top == bottom != ZERO else _odds(top, bottom))
        else:
            raised.append(call("exp", power * call("log", Number(top.value / bottom.value))))
    return TallyLearner(weights, Logistic(*raised))


def _odds(first: Expr, second: Expr) -> Expr:
    """first : second, left undivided because `second` may be 0."""
    return Product((first, Power(second, -ONE)))


def _logarithm(ratio: Sequence[Expr], base: Sequence[Expr]) -> int | None:
    for power in _POWERS:
        up, down = base if power >= 0 else base[::-1]
        if is_zero(ratio[0] * down ** abs(power) - ratio[1] * up ** abs(power)):
            return power
    return None


def _positional(form: CountForm) -> TallyLearner | None:
    """A table on the total that has the counts as its digits in base K + 1."""
    model, K, types = form.model, form.K, len(form.model.emissions[0])
    if not isinstance(K, int) or (K + 1) ** (types - 2) > MAX_WEIGHT:
        return None
    if (rule := form.posterior) is not None and rule.exponent is None:
        entries = map(model.resolve, chain(rule.prior, *rule.believed(model)))
        if not all(isinstance(entry, Number) for entry in entries):
            return None
    weights = [*((K + 1) ** place for place in range(types - 1)), 0]
    chances = {sum(map(mul, weights, n)): line[0] for n, line in form.choices().items()}
    totals = range(K * max(weights) + 1)
    return TallyLearner(weights, Table([chances.get(total, ZERO) for total in totals]))
