"""Families that lie at the edge of what a bound or a shortcut assumes."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import analytic as an
from analytic.forms.reading import form_of
from analytic.systems.families.family import Family
from analytic.systems.line.tallied import TaughtTally


@pytest.mark.parametrize("f", ["sqrt((x - 1/2)**2 + r/10**6)", "sqrt(sqrt((x - 1/2)**2*r))"])
def test_cauchys_estimate_is_not_used_across_a_branch_point(f):
    family, reach = Family(an.Map(f, r=("1/2", 2))), (Fraction(1, 64), Fraction(1, 8))
    assert not family.bound(Fraction(1, 2), Fraction(1), reach).is_finite()
    assert family.bound(Fraction(1, 4), Fraction(1), reach) < 2


def test_a_typed_map_needs_only_real_derivatives():
    # At 0 the slope is r and the second derivative is -2r, though the map is not analytic there.
    found = an.bifurcations(an.Map("r*x*(1 - x) + x**(5/2)/4"), "r=1/2..2")
    assert found.complete and [(e.kind, e.rational) for e in found] == [("transcritical", 1)]
    # Here the second derivative is infinite. At the fold, u = √x solves u² - 8u + 1 = 0.
    (fold,) = found = an.bifurcations(an.Map("r*x*(1 - x) + x**(3/2)/4"), "r=1/2..2")
    assert not found.complete and float(fold.at) == pytest.approx((4 - 15**0.5) ** 2, rel=1e-12)


def test_a_parameter_in_an_exponent_keeps_the_symmetry():
    f = "1/10 + 4/5*x**r/(x**r + (1 - x)**r)"
    assert form_of(an.Map(f, r=(1, 3))).is_symmetric()
    assert not form_of(an.Map(f.replace("(1 - x)**r", "(1 - x)**r*(x + 1/2)"))).is_symmetric()


def test_regimes_keeps_the_portraits_of_a_line_that_was_only_scanned():
    a, b = an.Parameter("a"), an.Parameter("b")
    learner = an.TallyLearner([1, 0, -1], an.Logistic(2, 3))
    found = an.regimes(an.Model([[1 - a, a, 0], [0, b, 1 - b]], learner, K=60), "a", "b", lines=1)
    assert not found.complete and [len(region.portrait) for region in found] == [3, 1]


@pytest.mark.parametrize("chances", [("2/3", 0), (1, "1/5"), (0, "1/2"), ("1/4", 1), (1, 0)])
def test_teachers_of_whom_one_kind_never_varies(chances):
    p, q = map(Fraction, chances)
    learner = an.TallyLearner([1, 0], an.Step(5, "1/3"))
    model = an.Model([[p, 1 - p], [q, 1 - q]], learner, K=12, teachers=3)
    values, rests = TaughtTally(form_of(model).settled())._sums()
    for j in range(4):
        true = sum(
            binom.pmf(i, 4 * j, float(p))
            * binom.pmf(k, 12 - 4 * j, float(q))
            / (3 - 2 * (i + k > 5))
            for i in range(13)
            for k in range(max(5 - i, 0), 13)
        )
        assert (float(values[j]), float(rests[j])) == pytest.approx((true, 1 - true), abs=1e-12)


def crossings(chances, noise):
    """The number of fixed points of a learner of two utterance types, on a fine grid."""
    x, K = np.linspace(0, 1, 4001), len(chances) - 1
    f = binom.pmf(np.arange(K + 1), K, noise + (1 - 2 * noise) * x[:, None]) @ chances
    return np.diff(np.r_[True, (f > x)[1:-1], False]).sum()


@pytest.mark.slow
def test_a_narrow_range_passes_few_of_a_map_learners_jumps():
    found = an.bifurcations(an.Bayes(prior="3/5", K=70, select="map"), "noise=0.39..0.455")
    assert found.complete and len(found.phases) > 1
    for noise in np.linspace(0.391, 0.454, 30):
        lead = np.log(1.5) + np.arange(-70, 71, 2) * np.log(1 / noise - 1)
        (phase,) = (phase for phase in found.phases if Fraction(noise) in phase.interval)
        assert len(phase.portrait) == crossings(1.0 * (lead > 0), noise), noise


def test_only_the_totalswithin_reach_have_borders():
    # The cut is at -log(3/2)/log(1/noise - 1), which runs from -2.02 to -5.07.
    cut = form_of(an.Bayes(prior="3/5", K=1000, select="map").subs(noise=("0.45", "0.48")))
    assert cut.moving_cut.within_reach() == [-4]


def test_select_varies_continuously():
    found = an.bifurcations(an.Bayes(prior="3/5", noise="1/5", K=7), "select")
    (fold,), odds = found, 1.5 * 4.0 ** np.arange(-7, 8, 2)
    assert found.complete and "for select in (0, 1000)" in str(found)
    for step, phase in zip((-1e-4, 1e-4), found.phases, strict=True):
        assert len(phase.portrait) == crossings(1 / (1 + odds ** -(float(fold) + step)), 0.2)
    assert [len(phase.portrait) for phase in found.phases] == [1, 3]


def test_select_makes_no_difference_to_a_learner_who_is_sure():
    found = an.bifurcations(an.Bayes(prior=0, noise="1/5", K=7), "select=1/2..3")
    assert found.complete and [[p.value for p in own.portrait] for own in found.phases] == [[0]]


def test_the_exponent_on_the_posterior_as_a_parameter():
    learner = an.TallyLearner([1, -1], an.Logistic("(3/2)^s", "4^s"))
    model = an.Model([["4/5", "1/5"], ["1/5", "4/5"]], learner, K=9)
    (fold,) = found = an.bifurcations(model, "s=1/10..2")
    assert found.complete and fold.kind == "fold"
    lead = np.log(1.5) + np.arange(-9, 10, 2) * np.log(4)
    near = (1 / (1 + np.exp(-(float(fold) + gap) * lead)) for gap in (-1e-3, 1e-3))
    assert [crossings(chances, 0.2) for chances in near] == [1, 3]


@pytest.mark.slow
def test_a_fold_hundreds_of_digits_from_an_end():
    # 1 turns stable where 3·P(two teachers give too few cues) = 1.
    (fold,) = found = an.bifurcations(an.Cue(threshold="3/5", K=9999, teachers=3), "p")
    assert found.complete and binom.cdf(5999, 6666, float(fold)) == pytest.approx(1 / 3, abs=1e-9)
