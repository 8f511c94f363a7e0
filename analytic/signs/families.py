"""From a model with symbolic parameters to the shape of its map at a probe."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from analytic.algebra.ratio import Ratio
from analytic.errors import LimitError, NoModel, Undecided
from analytic.forms.form import Beliefs, CountForm, LearnerForm, TallyForm
from analytic.forms.limit import ALTERNATES, Levels, NoLimit, Plateaus, SwitchLimit, TallyLimit
from analytic.forms.reading import community_of, form_of, written_form
from analytic.forms.rules import LogisticRule, TableRule, selected
from analytic.models.conditions import ModelCondition
from analytic.models.count_learner import CountLearner
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Symbol, product
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.signs.any_K import Switches, Tallying, after_lessons
from analytic.signs.community import Community
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth, Stepped, bernstein
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.theorems import Theorems
from analytic.size_limits import MAX_TABLE_ENTRIES
from analytic.systems.expansion import rational_map

#: With more teachers than this, a form in K is no shorter than the expanded map.
_MOST_TEACHERS = 12
#: Past this K, the closed form of the map is tried before the map is multiplied out.
EXPANDED_K = 12


class Shapes:
    """The maps of a model. With `closed`, a finite K is left unexpanded, as a symbolic one is."""

    K: int | float | None
    closed: bool
    #: The last probe that was found to be a model.
    _passed: Probe | None = None
    #: The last probe whose shape was asked for, and that shape.
    _last: tuple[Probe, Shape] | None = None

    def __init__(self, model: Description, closed: bool = False) -> None:
        self.model = model
        self._community = community_of(model)
        if self._community is not None:
            self._learner = Shapes(model.sole_learner, closed)
            self._composed: dict[int, tuple[Ratio, Ratio]] = {}
            self.K, self.closed = self._learner.K, self._learner.closed
            return
        self.K = model.K if isinstance(model, Model) else None
        self.closed = isinstance(model, Model) and (closed or not isinstance(self.K, int))
        plain: dict[str, Expr] = {name: Symbol(name) for name in model.free}
        known = {n: v.substitute(plain) for n, v in model.values.items() if n != "K"}
        form = form_of(model, plain | known)
        # A posterior that is written as a table divides by zero at data that cannot occur.
        if isinstance(form, TallyForm) and form.beliefs and not form.rule.is_monotone:
            form = written_form(model, plain | known)
        #: It has every value put in, except that of K.
        self._form = form
        self._limits: dict[LearnerForm, TallyLimit | SwitchLimit] = {}
        self._expansions: dict[object, Smooth] = {}

    def shape(self, probe: Probe) -> Shape:
        """Raises `Undefined` where the description is no model."""
        if self._last is None or self._last[0] is not probe:
            self._last = probe, self._shape(probe)
        return self._last[1]

    def _shape(self, probe: Probe) -> Shape:
        if self._community is not None:
            self._require_model(probe)
            return Community(self._learner.shape(probe), self._community, self._composed)
        if not isinstance(self._form, LearnerForm):
            typed = self._expansion(None, lambda: self.model)
            self._require_model(probe)
            return typed
        self._require_model(probe)
        form = self._form_at(probe, self._form)
        if not self.closed:
            return self._expanded(probe, form)
        if math.inf == self.K:
            return self._in_the_limit(probe, form)
        if (form.teachers or 0) <= _MOST_TEACHERS:
            if isinstance(form, TallyForm) and (form.rule.is_monotone or not self.K):
                return Tallying(form).at_any_K(probe, form.teachers)
            if (chances := form.switches) is not None:
                return Switches(chances.guess, *chances[:2]).at_any_K(probe, form.teachers)
        raise Unsettled("the map has no closed form in K")

    def theorems(self, probe: Probe) -> Theorems | None:
        """None if the map is not that of a learner with a finite K, or if fitness bends it.
        Otherwise it raises `Undefined` where the description is no model."""
        if self._community is not None:
            if not self._community.is_neutral:
                return None
            self._require_model(probe)
            own = self._learner.theorems(probe)
            return own and replace(own, formula=None)
        if not isinstance(self._form, LearnerForm) or math.inf == self.K:
            return None
        self._require_model(probe)
        form = self._form_at(probe, self._form)
        rule = form.tally and form.tally.rule
        return Theorems(form, probe, rule.formula if isinstance(rule, TableRule) else None)

    def _require_model(self, probe: Probe) -> None:
        if probe is not self._passed:
            require_model(probe, self._conditions)
            self._passed = probe

    @cached_property
    def _conditions(self) -> list[ModelCondition]:
        return self.model.conditions()

    @staticmethod
    def _form_at(probe: Probe, form: LearnerForm) -> LearnerForm:
        """The likelihoods against which a posterior's weights were measured may both be zero at
        the probe. The tally then stands only if nothing that is heard has a weight."""
        if not (isinstance(form, TallyForm) and form.counted):
            return form
        rule = form.rule
        if not isinstance(rule, LogisticRule) or probe.sign(rule.up) or probe.sign(rule.down):
            return form
        if all(Tallying(form).support(probe, line).keys() == {0} for line in form.emissions):
            return replace(form, rule=replace(rule, up=ONE, down=ONE))
        return form.counted

    def _in_the_limit(self, probe: Probe, form: LearnerForm) -> Shape:
        if isinstance(form, CountForm) and form.beliefs:
            raise Unsettled("the limit of this posterior has no closed form")
        try:
            if form not in self._limits:
                self._limits[form] = form.limit()
            shape = self._limits[form].shape(probe.sign)
        except NoLimit as error:
            why = "" if error.reason == ALTERNATES else "K=inf is not available, because "
            raise Undefined(why + error.reason) from None
        if isinstance(shape, Levels):
            return bernstein(shape.chances)
        return Stepped(*shape) if isinstance(shape, Plateaus) else after_lessons(*shape)

    def _expansion(self, key: object, model: Callable[[], Description]) -> Smooth:
        """The expanded map of this model, which is built once for each key."""
        if key not in self._expansions:
            exact = rational_map(own := model())
            free = tuple(map(Symbol, own.free))
            self._expansions[key] = Smooth(Ratio(exact.top, exact.bottom), free)
        return self._expansions[key]

    def _expanded(self, probe: Probe, form: LearnerForm) -> Smooth:
        """Where the choices have cases, the learner is replaced by the table of its choices."""
        model = form.model
        if isinstance(form, CountForm) and form.beliefs:
            choices = _choices(probe, form.beliefs, model.finite_K())
            table = {counts: (chance, 1 - chance) for counts, chance in choices.items()}
            key = ("counts", *choices.values())
            return self._expansion(key, lambda: model.with_learner(CountLearner(table)))
        if isinstance(form, TallyForm) and self._has_cases:
            chances = tuple(form.rule.chance(expression(t), probe.sign) for t in form.totals)
            learner = partial(TallyLearner, form.weights, chances)
            return self._expansion(chances, lambda: model.with_learner(learner()))
        return self._expansion(None, lambda: model)

    @cached_property
    def _has_cases(self) -> bool:
        """Whether the chance at a total has different forms in different parts of the domain."""
        form = form_of(self.model)
        assert isinstance(form, TallyForm)
        return isinstance(form.rule, LogisticRule) or bool(form.rule.jumps_with)


class TheoremsAlone(Shapes):
    """The maps of a model, of which nothing may be asked that no theorem answers."""

    def shape(self, probe: Probe) -> Shape:
        raise Unsettled("no theorem settles it")


def require_model(probe: Probe, conditions: list[ModelCondition]) -> None:
    """Raises `Undefined` where one of a description's conditions fails."""
    try:
        for condition in conditions:
            condition.check(probe)
    except NoModel as error:
        raise Undefined(error.reason) from None
    except Undecided as error:
        raise Unsettled(str(error)) from None


def _choices(probe: Probe, beliefs: Beliefs, size: int) -> dict[Counts, Expr]:
    """The chance of grammar 1 after each count vector of `size` utterances.

    A formula for the posterior is 0/0 wherever some data have no chance under either grammar. The
    learner is undefined there only if it can hear those data.
    """
    types = len(beliefs.likelihood[0])
    if 2 * data_sets(size, types) > MAX_TABLE_ENTRIES:
        raise LimitError(
            f"K={size} needs a table of more than {MAX_TABLE_ENTRIES:,} entries, which is the "
            "limit. Use a smaller K."
        )

    def weight(grammar: int, counts: Counts) -> Expr:
        heard = zip(beliefs.likelihood[grammar], counts, strict=True)
        factors = [(beliefs.prior[grammar], 1), *((chance, n) for chance, n in heard if n)]
        is_possible = all(probe.sign(chance) for chance, _ in factors)
        return product(chance**n for chance, n in factors) if is_possible else ZERO

    return {
        counts: selected(weight(0, counts), weight(1, counts), beliefs.exponent, probe.sign)
        for counts in count_vectors(size, types)
    }
