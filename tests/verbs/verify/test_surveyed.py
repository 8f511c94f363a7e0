"""Claims that are read off a list of bifurcations."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import fsolve
from scipy.special import expit
from scipy.stats import binom

import analytic as an
from analytic.proofs.claims import prover, surveyed
from analytic.verbs.verify.trials import FalseProof

HALF = "0 < noise < 1/2"
#: With f = 3x² - 2x³ in each, the dialects turn unstable at mixing 1/8, and merge at 1/6.
DIALECTS = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2)
#: The middle is stable for r < 1, and sends out two stable points for r > 1.
FORK = an.Map({"p": "1/2 + r*(p - 1/2) - 2*(p - 1/2)**3", "q": "1/4 + q/2"}, r="1/2..5/4")


def verify(model, claim, assume=None, **options):
    return an.verify(model, claim, assume=assume, timeout=None, **options)


@pytest.mark.parametrize("K", [20, 1000])
def test_a_certified_fold_is_a_counterexample(K):
    result = an.verify(an.Bayes(prior=0.6, K=K), "count != 2", assume=HALF)
    noise = float(result.counterexample["noise"])

    def excess(x):
        k = np.arange(K + 1)
        rule = expit(math.log(1.5) + (2 * k - K) * math.log(1 / noise - 1))
        return binom.pmf(k, K, noise + (1 - 2 * noise) * x) @ rule - x

    (x,) = fsolve(lambda x: excess(x + 1e-5) - excess(x - 1e-5), 0.2)
    assert abs(excess(x)) < 1e-9
    fields = result.fields()["counterexample"]["noise"]
    assert fields["polynomial"] is None and len(fields["bounds"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        an.Cue(K=5, threshold="3/5"),
        an.Cue(K=4, threshold="1/4"),
        an.Cue(K=3, p="9/10"),
        an.Batch(K=3, a="1/2", ties="1/2"),
        an.Batch(K=4, a=1),
        an.Bayes(K=3, prior="1/2"),
        an.Bayes(K=3, prior="1/2", assumed_noise="9/10", select="map"),
    ],
    ids=str,
)
def test_the_list_agrees_with_the_cells(monkeypatch, model):
    pairs = [(n, s) for n in (1, 2, 3) for s in range(min(n, 2) + 1)]
    (name,) = model.free
    claims = [f"not (count == {n} and stable_count == {s})" for n, s in pairs]
    claims += ["count > 0 and not marginal(1)", f"count < 3 or {name}**2 > 1/2"]
    verdicts = {}
    for limit in (math.inf, -1):
        monkeypatch.setattr(prover, "_QUICK_CELLS", limit)
        verdicts[limit] = [verify(model, claim, f"0 < {name} < 1") for claim in claims]
    assert [r.verdict for r in verdicts[-1]] == [r.verdict for r in verdicts[math.inf]]
    assert any("bifurcations" in r.method for r in verdicts[-1])


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        (an.Bayes(prior=0.6, K=20), "count == 3", "0 < noise <= 0.3"),
        (an.Bayes(prior=0.5, K=50), "stable(1/2) implies count == 1", HALF),
        (an.Batch(a=0.5, K=30), "count <= 3", None),
        (an.Map("1/(1 + exp(-r*(x - 1/2)))", r="0..8"), "count == 1 iff r <= 4", None),
        (DIALECTS, "stable_count == 2", "1/8 <= mixing < 0.4"),
        (FORK, "stable_count == 0 iff r == 1", None),
        (DIALECTS.subs(mixing="1/20"), "count == 9 and stable_count == 4", None),
        (
            DIALECTS,
            "(count == 9 iff 8*mixing < 1) and (count > 3 iff 6*mixing < 1)",
            "mixing < 0.4",
        ),
    ],
)
def test_proved(model, claim, assume):
    assert verify(model, claim, assume).verdict == "proved"


@pytest.mark.parametrize(
    ("model", "claim", "assume", "value"),
    [
        (an.Cue(threshold=0.01, K=100), "not marginal(0) or count > 1", None, Fraction(1, 100)),
        (an.Cue(threshold=1, K=40), "count == 1", None, 1),
        (DIALECTS, "count == 9", "0 < mixing <= 1/8", Fraction(1, 8)),
    ],
)
def test_a_single_value_is_not_passed_over(model, claim, assume, value):
    point = verify(model, claim, assume).counterexample
    assert list(point.values()) == [value]


def test_ends_that_are_no_model_are_left_out():
    result = verify(an.Bayes(prior=0.6, K=20), "count == 2 implies stable_count == 1")
    assert result and [gap.where for gap in result.excluded] == ["noise = 0", "noise = 1"]


def test_several_variables_have_no_slope():
    with pytest.raises(an.InputError, match=r"df\(\.\.\.\).*one variable"):
        verify(DIALECTS, "df(1) < 1")
    two_free = an.Population(an.Cue(threshold="2/3", K=3), communities=2)
    assert an.verify(two_free, "count < 99", timeout=2).verdict == "undecided"


def test_a_bifurcation_that_was_missed_is_caught_by_the_trials(monkeypatch):
    pieces = surveyed.pieces

    def careless(model, claim, assumption, surveyor):
        def first_phase_alone(model, low, high):
            whole = surveyed.open_interval(low, high)
            return surveyed.PhaseList((), [(whole, surveyor(model, low, high).phases[0][1])])

        return pieces(model, claim, assumption, first_phase_alone)

    monkeypatch.setattr(prover, "pieces", careless)
    with pytest.raises(FalseProof, match="the claim fails"):
        verify(an.Bayes(prior=0.6, K=20), "count == 3", HALF)


def falling_majority(touch):
    """The slope at 1/2 is touch²/2 - 1, as a majority of 11 multiplies a contrast by 693/256."""
    gap = f"(128/693*(1 - ({touch})**2/2))"
    rows = [[f"1/2 - {gap}", f"1/2 + {gap}"], [f"1/2 + {gap}", f"1/2 - {gap}"]]
    return an.Model(rows, an.TallyLearner([1, -1], an.Step(0, "1/2")), K=11, t="0..1")


def rarely_misheard(touch):
    """The share 0 repels, and is fixed only where `touch` is 0."""
    rows = [["1/2", "1/2"], [f"({touch})**2/100", f"1 - ({touch})**2/100"]]
    return an.Model(rows, an.TallyLearner([1, 0], an.Step(0, 0)), K=60, t="0..1")


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (falling_majority("t - 1/3"), "stable_count == 1"),
        (rarely_misheard("t - 1/3"), "count == 1"),
        (an.Map("1/2 - (x - 1/2)*exp(-(t - 1/3)**2)", t="0..1"), "stable_count == 1"),
        (an.Map({"p": "(t - 1/3)**2/4 + 8/5*p*(1 - p)", "q": "1/4 + q/2"}, t="0..1"), "count == 1"),
    ],
)
def test_a_value_between_two_equal_phases_is_not_passed_over(model, claim):
    assert verify(model, claim).counterexample == {"t": Fraction(1, 3)}


def test_a_list_that_is_not_complete_gives_a_least_count():
    # Besides (1, 0), only (1/2, 0) is ever fixed, and only at a = 1/2.
    f = "x + ((a - 1/2)**2 + (x - 1/2)**2)*(1 - x)/2"
    model = an.Map([f, "y/2"], variables="x,y", a=(0.25, 0.75))
    assert an.verify(model, "count == 1").counterexample == {"a": Fraction(1, 2)}
    at_half = [an.verify(model.subs(a="1/2"), c).verdict for c in ("count >= 2", "count >= 3")]
    assert at_half[0] == "proved" != at_half[1]
