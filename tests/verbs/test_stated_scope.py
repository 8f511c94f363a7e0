"""An answer says where it holds, and a question that reaches further is refused."""

import math

import pytest

import analytic as an
from analytic.verbs import conditions

t = an.Parameter("t")
PARTIAL = "as far as the model is defined"
NOISY = [["9/10", "1/20", "1/20"], ["1/20", "9/10", "1/20"], ["1/20", "1/20", "9/10"]]


@pytest.mark.parametrize("assume", ["K < 20", "K <= 7", "K >= 2", "2*K < 41 and K > 3", "K > 0"])
def test_a_bound_beyond_the_values_of_K_is_refused(assume):
    with pytest.raises(an.InputError, match="for K, which runs only from 3 to 6"):
        an.verify(an.Batch(a=1, b="9/10"), "stable(1)", assume=assume, K="3..6")


@pytest.mark.parametrize("assume", ["K < 7", "K <= 6", "not K >= 7", "K > 2", "K != 4"])
def test_a_bound_that_stops_with_the_values_of_K_is_taken(assume):
    # The slope at 1 is K*(1 - b).
    verdict = an.verify(an.Batch(a=1, b="9/10"), "stable(1)", assume=assume, K="3..6")
    assert verdict.verdict == "proved"


def test_a_condition_for_every_K_has_a_short_time_limit(monkeypatch):
    allowed = []
    monkeypatch.setattr(conditions, "last_report", lambda _, seconds: allowed.append(seconds))
    with pytest.raises(an.LimitError, match="Give K a value"):
        an.stability(an.Batch(a=1), 1)
    assert allowed == [10]


def test_a_sampler_with_a_certain_prior_at_infinite_K():
    # It always takes grammar 1, so f = 1.
    rule = an.Posterior([1, 0], [["1 - t/2", "t/2"], ["t", "1 - t"]], select="sample")
    model = an.Model([["3/5", "2/5"], ["t/(1 + t)", "1/(1 + t)"]], an.CountLearner(rule))
    model = model.subs(K=math.inf, teachers=2, t="1/4..3/4")
    assert an.verify(model, "stable(1)").verdict == "proved"


@pytest.mark.parametrize("verb", [an.formula, an.transmission_chain])
@pytest.mark.parametrize(("span", "is_partial"), [("0..1", True), ("1/5..1/4", False)])
def test_a_range_with_no_model_in_part_of_it(verb, span, is_partial):
    # The last entry of the prior is negative for t > 1/2.
    learner = an.CountLearner(an.Posterior([t, t, 1 - 2 * t], select="sample"))
    assert (PARTIAL in str(verb(an.Model(NOISY, learner, K=1, t=span)))) == is_partial
    assert PARTIAL not in str(verb(an.TLA(K=2)))


def test_a_symbolic_power_states_its_range():
    chain = an.MarkovChain([["9/10", "1/10"], ["1/2", "1/2"]])
    assert "T**m, for any whole m >= 0" in str(chain.showing(power="m"))
