"""Bifurcation diagrams of several variables, against closed forms and certified points."""

from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure

import analytic as an
from analytic.plot import data

DIALECTS = an.Population(an.Bayes(prior="3/5", noise="1/20", K=5), communities="north,south")
SMITH = an.Regularity(meanings=2, classes=2, concentration="1/10", K=3)


def crossings(diagram, value):
    return sorted(
        (round(float(np.interp(value, b.parameter, b.share)), 4), b.stability)
        for b in diagram.branches
        if b.parameter[0] < value < b.parameter[-1]
    )


@pytest.mark.parametrize("exact", [pytest.param(True, marks=pytest.mark.slow), False])
@pytest.mark.parametrize(
    ("model", "name", "values", "show", "places"),
    [
        (DIALECTS, "mixing", ["0.06", "0.16", "0.9"], "south:h1", [3]),
        (an.Nowak(n=3, a="1/2"), "q=0.7..1", ["0.8", "0.95"], "L1", [0]),
        (SMITH, "noise=1/100..2/5", ["0.03", "0.3"], "H", [0, 3]),
    ],
    ids=["communities", "nowak", "smith"],
)
def test_each_certified_point_is_on_one_curve(model, name, values, show, places, exact):
    diagram = data.bifurcations(model, name, show=show, exact=exact)
    assert all(branch.joined for branch in diagram.branches)
    for value in map(Fraction, values):
        points = an.fixed_points(model.subs(**{diagram.axis.name: value}), digits=10)
        shares = ((sum(float(p.shares.values[g]) for g in places), p.stability) for p in points)
        wanted = sorted({(round(share, 6), str(word)) for share, word in shares})
        found = crossings(diagram, float(value))
        assert [word for _, word in found] == [word for _, word in wanted]
        assert [x for x, _ in found] == pytest.approx([x for x, _ in wanted], abs=3e-3)


def test_a_fold_is_marked_on_both_copies_and_the_curves_end_there():
    diagram = data.bifurcations(DIALECTS, "mixing=0..1/2")
    fold, (low, high) = diagram.thresholds[0], diagram.places[0]
    assert float(fold) == pytest.approx(0.126384709889)
    ends = sorted(b.share[-1] for b in diagram.branches if b.parameter[-1] == float(fold))
    assert ends == pytest.approx([low, low, high, high])
    ax = an.plot.bifurcations(diagram, ax=Figure().subplots())
    assert ax.get_ylabel() == "share of h0 in north"


def test_a_short_branch_between_two_searches_is_reached_round_its_fold():
    model = an.Population(an.Cue(p="9/10", threshold="3/5", K=10), communities=3)
    diagram = data.bifurcations(model, "mixing=0..1/2", exact=False)
    points = an.fixed_points(model.subs(mixing="0.357"), digits=10)
    wanted = sorted({round(float(point.shares.values[0]), 6) for point in points})
    assert [x for x, _ in crossings(diagram, 0.357)] == pytest.approx(wanted, abs=0.01)


def test_communities_that_hear_without_end_are_drawn():
    model = an.Population(an.Cue(p=1, threshold="3/5", K="inf"), communities=2)
    diagram = data.bifurcations(model, "mixing")
    assert crossings(diagram, 0.2) == [(0, "stable"), (1, "stable")]


def test_the_second_of_two_grammars_is_the_mirror_image():
    diagram = data.bifurcations(an.Cue(threshold="2/3", K=3), "p", show="L2")
    assert diagram.places == ((pytest.approx(5 / 32),),)
    assert set(diagram.branches[0].share) == {1}


def test_a_parameter_of_grammars_is_their_total_share():
    model = an.GibsonWexler()
    (dots,) = data.bifurcations(model, "K=1..2", show="parameter 3", exact=False).branches
    (point,) = an.fixed_points(model.subs(K=2), digits=10)
    shares = zip(model.grammars, point.shares.values, strict=True)
    assert dots.share[1] == pytest.approx(sum(float(x) for g, x in shares if "+V2" in g))


def test_an_unknown_name_is_refused():
    with pytest.raises(an.InputError, match=r"show='nort' names nothing.*north"):
        data.bifurcations(DIALECTS, "mixing", show="nort")
