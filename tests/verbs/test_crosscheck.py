import pickle

import pytest

import analytic as an
from numeric.agents import TallyAgents
from numeric.curves import binomial
from numeric.curves.online import Switching
from numeric.line import kernel, roots
from tests.float_cases import CONFORMIST, SHAPES

CUE = an.Cue(p="0.9", threshold="0.6", K=10)


@pytest.mark.parametrize("model", SHAPES, ids=str)
def test_the_backends_and_real_agents_agree_on_every_shape(model):
    for teachers in (None, 2):
        check = an.crosscheck(model.subs(teachers=teachers), agents=4000, confidence=0.99999)
        assert check.passed, check
        assert check.max_error < 1e-12


@pytest.mark.parametrize(
    ("model", "is_all_visible"),
    [
        (an.Cue(p="8/9", threshold="2/3", K=3), False),
        (an.Cue(p="8/9 + 1e-40", threshold="2/3", K=3), False),
        (an.Cue(p="8/9 - 1e-40", threshold="2/3", K=3), False),
        (an.Map("x - (x - 1/2)**3"), False),
        (an.Map("x - (x - 1/2)*((x - 1/2)**2 - 1e-40)"), False),
        (an.Batch(a=1, b="3/4", K=4), False),
        (an.Batch(a=1, b="3/4 + 1e-20", K=4), False),
        (an.Bayes(prior=0.6, noise=0.05, K=2000), False),
        (an.Bayes(prior=0.6, noise=0.05, K=2000, teachers=1), False),
        (an.Cue(p=0.9, threshold=0.6, K=10**6), False),
        (an.TLA(a=0.3, b=0.5, K=10**6), False),
        (an.TLA(a=0.5, b=0.5, K=60), True),
        (an.TLA(a=0, b=0, K=3), True),
        (CONFORMIST.subs(D=0), True),
        (an.Cue(p=0.8, threshold=0.4, K="inf"), True),
        (an.TLA(a=1, b=0.5, K="inf"), True),
        (an.Map("4*x*(1 - x)"), True),
    ],
    ids=str,
)
def test_edge_cases_are_no_failures(model, is_all_visible):
    check = an.crosscheck(model)
    assert check.passed, check
    assert (not check.unresolved) == is_all_visible


def test_a_kernel_that_is_off_in_the_ninth_digit_fails(monkeypatch):
    tail = binomial.tail
    monkeypatch.setattr(binomial, "tail", lambda *a, **k: tail(*a, **k) * (1 + 1e-9))
    check = an.crosscheck(CUE)
    assert not check.passed and check.exit_status == 1
    assert check.worst.failed and "map" in {failure.quantity for failure in check.failures}
    assert "FAILED" in repr(check)


def test_a_wrong_slope_fails_as_slope_and_stability(monkeypatch):
    slope = Switching.slope
    monkeypatch.setattr(Switching, "slope", lambda *a: 3 * slope(*a))
    failures = an.crosscheck(an.TLA(a=0.3, b=0.5, K=4)).failures
    assert {failure.quantity for failure in failures} == {"slope", "stability"}


def test_a_missed_fixed_point_fails(monkeypatch):
    monkeypatch.setattr(kernel, "find_roots", lambda *a: roots.find_roots(*a).take([0, 2]))
    (failure,) = an.crosscheck(CUE).failures
    assert (failure.quantity, failure.floats) == ("fixed point", "absent")


def test_agents_catch_a_learner_that_differs_from_the_map(monkeypatch):
    learn = TallyAgents.learn
    monkeypatch.setattr(TallyAgents, "learn", lambda s, p, heard, rng: learn(s, p, heard[1:], rng))
    assert an.crosscheck(CUE).passed
    assert {failure.quantity for failure in an.crosscheck(CUE, agents=2000).failures} == {"agents"}


def test_refusals_and_pickling():
    with pytest.raises(an.NotApplicable, match="need a learner"):
        an.crosscheck(an.Map("x/2"), agents=10)
    with pytest.raises(an.InputError, match="needs a number for p"):
        an.crosscheck(CUE.subs(p=None))
    with pytest.raises(an.InputError, match="agents=0"):
        an.crosscheck(CUE, agents=0)
    with pytest.raises(an.LimitError):
        an.crosscheck(CUE, agents=10**12)
    check = an.crosscheck(CUE)
    assert pickle.loads(pickle.dumps(check)).fields() == check.fields()
