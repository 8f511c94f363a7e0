"""A description is read into a form, and one that no form fits is refused by every verb."""

from fractions import Fraction

import pytest

import analytic as an
import numeric as nm
from analytic.forms.form import AutomatonForm, CountForm, TallyForm, TwoStateForm, TypedForm
from analytic.forms.reading import form_of, written_form
from analytic.models.learners import Learner

TWO = [["a", "1 - a"], ["b", "1 - b"]]
THREE = [*TWO, [0, 1]]


class Oracle(Learner):
    """A kind of learner that langdyn knows nothing about."""

    def entries(self):
        return ()

    def check(self, model):
        pass


VERBS = {
    "formula": an.formula,
    "fixed_points": an.fixed_points,
    "symbolic fixed_points": lambda m: an.fixed_points(m.subs(a=None)),
    "orbit": lambda m: an.orbit(m, start(m), 2),
    "limit": lambda m: an.limit(m, start(m)),
    "limit_table": lambda m: an.limit_table(m, start(m), {"a": ["1/4", "1/2"]}),
    "cycles": lambda m: an.cycles(m, 2),
    "stability": lambda m: an.stability(m.subs(a=None), 0),
    "verify": lambda m: an.verify(m.subs(a=None), "f(0) >= 0"),
    "bifurcations": lambda m: an.bifurcations(m, "a"),
    "bifurcations in K": lambda m: an.bifurcations(m, "K", over="1..3"),
    "regimes": lambda m: an.regimes(m, "a", "b"),
    "crosscheck": an.crosscheck,
    "learner_chain": lambda m: an.learner_chain(m, start(m)),
    "transmission_chain": an.transmission_chain,
    "population_chain": lambda m: an.population_chain(m, 2),
    "report": an.report,
    "float step": lambda m: nm.step(m, start(m)),
    "float slope": lambda m: nm.slope(m, start(m)),
    "float orbit": lambda m: nm.orbit(m, start(m), 2),
    "float limit": lambda m: nm.limit(m, start(m)),
    "float fixed_points": nm.fixed_points,
    "sweep": lambda m: nm.sweep(m, {"a": [0.25, 0.5]}, start(m)),
    "basins": lambda m: nm.basins(m, start(m), vary={"a": [0.25, 0.5]}),
    "simulate": lambda m: nm.simulate(m, start(m), 2, size=10),
}
FOR_TWO_GRAMMARS = {"symbolic fixed_points", "cycles", "stability", "verify", "bifurcations"}
FOR_TWO_GRAMMARS |= {"regimes", "limit_table", "float slope", "population_chain"}


def start(model):
    return 0.5 if len(model.grammars) == 2 else [0.5, 0.25, 0.25]


@pytest.mark.parametrize(
    ("verb", "emissions"),
    [(verb, TWO) for verb in VERBS] + [(v, THREE) for v in VERBS if v not in FOR_TWO_GRAMMARS],
)
def test_every_verb_refuses_a_learner_that_has_no_form(verb, emissions):
    model = an.Model(emissions, Oracle(), a="1/3", b="3/4", K=2)
    with pytest.raises(an.InputError, match=r"Oracle.*Use an OnlineLearner, a TallyLearner"):
        VERBS[verb](model)


def test_each_description_has_its_form():
    counted = an.Model(TWO, an.CountLearner(an.Posterior([1, 0])), K=2)
    assert type(form_of(an.Map("x**2"))) is TypedForm
    assert type(form_of(an.TLA())) is TwoStateForm
    assert type(form_of(an.Batch())) is type(form_of(counted)) is TallyForm
    assert type(written_form(counted)) is type(form_of(an.Regularity())) is CountForm
    moves = [[[0, 1, 0], [0, 0, 1], [0, 0, 1]]] * 2
    memory = an.Model(TWO, an.OnlineLearner([1, 0, 0], moves, [0, 0, 1]))
    assert type(form_of(memory)) is AutomatonForm


def test_a_model_with_another_learner_keeps_all_else():
    model = an.Bayes(noise="1/10..1/5", prior="1/3", K=4, teachers=2)
    changed = model.with_learner(an.TallyLearner([1, -1], an.Step(4)))
    assert type(changed) is an.Bayes
    assert (changed.grammars, changed.K, changed.teachers) == (model.grammars, 4, 2)
    assert changed.free == {"noise": (Fraction(1, 10), Fraction(1, 5))}
    # Grammar 1 is now learnt only if all four utterances are its own, also after `subs`.
    assert an.orbit(changed.subs(noise="1/10"), 1, 1)[1] == Fraction(9, 10) ** 4
