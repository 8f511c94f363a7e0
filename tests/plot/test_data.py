"""The numbers behind the pictures, against closed forms and direct sums."""

import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from mpmath import asin, mpf, sin, sqrt, workdps
from scipy.special import betainc
from scipy.stats import binom

import analytic as an
import numeric as nm
from analytic.plot import data

D = an.Parameter("D", domain=(-2, 1))
CONFORMIST = an.Model(
    [[1, 0], [0, 1]], an.TallyLearner([1, 0], an.Table([0, (1 - D) / 3, (2 + D) / 3, 1])), K=3
)
#: f = 3(px)² - 2(px)³, with a fold at p = 8/9, x = 27/32.
CUE = an.Cue(threshold="2/3", K=3)
LOGISTIC = an.Map("r*x*(1 - x)")
#: Three grammars that are copied from the majority, so that the commonest one wins.
MAJORITY = an.Regularity(meanings=1, classes=3, concentration=1, noise="0.05", K=3, select="map")


def cue(p, x):
    return 3 * (p * x) ** 2 - 2 * (p * x) ** 3


@pytest.mark.slow
def test_data_needs_no_matplotlib():
    code = (
        "import sys, analytic as an; data = an.plot.data; model = an.Cue(p=1, threshold=0.6, K=3)\n"
        "for n in ('cobweb', 'orbits', 'basins', 'shares', 'chain'): getattr(data, n)(model)\n"
        "assert data.bifurcations(model, 'K=1..3').branches and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_the_staircase_runs_between_graph_and_diagonal():
    graph = pickle.loads(pickle.dumps(data.cobweb(CUE.subs(p="0.95"), "0.7", 6)))
    (curve,), (web,) = graph.pieces, graph.webs
    assert curve[:, 1] == pytest.approx(cue(0.95, curve[:, 0]))
    assert web[0].tolist() == [0.7, 0] and len(web) == 13
    assert web[1::2, 1] == pytest.approx(cue(0.95, web[1::2, 0]))
    assert (web[2::2, 0] == web[2::2, 1]).all()
    assert graph.fixed_points.stability == ("stable", "unstable", "stable")


def test_a_steep_map_is_resolved():
    (curve,) = data.cobweb(an.Cue(p="0.9", threshold="0.6", K=10**6)).pieces
    assert np.abs(np.diff(curve[:, 1])).max() < 0.005
    assert curve[:, 1] == pytest.approx(betainc(600_000, 400_001, 0.9 * curve[:, 0]), abs=1e-7)


def test_a_jump_has_two_pieces_and_a_value_of_its_own():
    graph = data.cobweb(an.Cue(p="0.9", threshold="0.6", K="inf"), "2/3", 2)
    assert [piece.tolist() for piece in graph.pieces] == [
        [[0, 0], [2 / 3, 0]],
        [[2 / 3, 1], [1, 1]],
    ]
    assert graph.orbits.values.ravel().tolist() == [2 / 3, 0.5, 0]


def test_an_orbit_stays_on_an_unstable_point():
    paths = data.orbits(LOGISTIC.subs(r="3.9"), 1 - Fraction(10, 39), 100)
    assert paths.values == pytest.approx(29 / 39) and not paths.rough


@pytest.mark.slow
def test_chaos_is_the_true_orbit_or_says_that_it_is_not():
    # At r = 4, sin²θ goes to sin²2θ.
    exact = data.orbits(LOGISTIC.subs(r=4), "1/5", 80)
    with workdps(60):
        expected = [float(sin(2**t * asin(sqrt(mpf(1) / 5))) ** 2) for t in range(81)]
    assert exact.values.ravel() == pytest.approx(expected, abs=1e-6) and not exact.rough
    assert data.orbits(LOGISTIC.subs(r=4), "1/5", 5000).rough


def test_orbits_follow_a_schedule_and_accept_results():
    model, plan = CUE.subs(p=1), {"p": [0.9, 0.5]}
    expected = [1, cue(0.9, 1), cue(0.5, cue(0.9, 1))]
    assert data.orbits(model, "L1", schedule=plan).values.ravel() == pytest.approx(expected)
    assert data.orbits(an.orbit(model, 1, schedule=plan)).values.ravel() == pytest.approx(expected)
    runs = nm.simulate(model, 0.5, 4, size=10, replicates=3, seed=1)
    assert (data.orbits(runs).values == runs.values.T).all()


@pytest.mark.parametrize("given", [(CUE, "p"), (CUE,), (an.bifurcations(CUE, "p"),)])
def test_branches_are_fixed_points_and_meet_at_the_fold(given):
    diagram = data.bifurcations(*given)
    zero, lower, upper = diagram.branches
    assert [b.stability for b in diagram.branches] == ["stable", "unstable", "stable"]
    assert not zero.share.any() and np.ptp(zero.parameter) > 0.999
    for branch in (lower, upper):
        assert (branch.parameter[0], branch.share[0]) == (8 / 9, 27 / 32)
        assert cue(branch.parameter, branch.share) == pytest.approx(branch.share, abs=1e-9)
        assert np.abs(np.diff(branch.share)).max() < 0.005
    assert (lower.share[-1], upper.share[-1]) == pytest.approx((0.5, 1), abs=1e-5)
    assert diagram.complete and not diagram.bands


def test_floats_alone_close_a_fold_and_claim_no_threshold():
    diagram = data.bifurcations(CUE, "p", exact=False)
    starts = [(b.parameter[0], b.share[0]) for b in diagram.branches if b.share[0]]
    assert starts == [pytest.approx((8 / 9, 27 / 32), abs=2e-3)] * 2
    assert not diagram.thresholds and not diagram.complete


def test_stability_changes_at_the_thresholds_of_the_logistic_map():
    diagram = data.bifurcations(LOGISTIC, "r=0..4")
    spans = {(b.stability, *b.parameter[[0, -1]].round(5)) for b in diagram.branches}
    assert spans == {("stable", 0, 3), ("unstable", 1, 4), ("unstable", 3, 4)}
    stable = diagram.branches[0]
    assert stable.share == pytest.approx(np.maximum(0, 1 - 1 / stable.parameter), abs=1e-7)
    r, x = diagram.wandering[np.abs(diagram.wandering[:, 0] - 3.2) < 0.1].T
    assert len(r) > 20 and r**2 * x**2 - r * (r + 1) * x + r + 1 == pytest.approx(0, abs=1e-3)


def test_a_steep_branch_is_whole_and_a_jumping_one_is_cut():
    (steep,) = data.bifurcations(an.TLA(a="1/2", K=60), "b").branches
    assert steep.share[[0, -1]] == pytest.approx([0, 1], abs=1e-6)
    stairs = data.bifurcations(an.Cue(p=1, K=5), "threshold=0.2..0.8").branches
    steps = [b for b in stairs if b.stability == "unstable"]
    ends = [b.parameter[[0, -1]].round(5).tolist() for b in steps]
    assert ends == [[0.2, 0.4], [0.4, 0.6], [0.6, 0.8]]
    for cues, step in enumerate(steps, 2):
        assert betainc(cues, 6 - cues, step.share) == pytest.approx(step.share)


def test_continua_and_jumps_of_the_map_are_shown():
    assert data.bifurcations(CONFORMIST, "D").bands == {"continuum": [(0, 0)]}
    everywhere = data.bifurcations(an.Map("s*x + (1 - s)*x", s="0..1"), "s").bands["continuum"]
    assert everywhere == [pytest.approx((0, 1), abs=1e-6)]
    branches = data.bifurcations(an.Cue(threshold="0.6", K="inf"), "p").branches
    (jump,) = (b for b in branches if b.stability == "jump of the map")
    assert jump.share == pytest.approx(0.6 / jump.parameter)


def test_a_stretch_with_no_model_is_marked():
    diagram = data.bifurcations(an.Map("3*s*x", s="0..1"), "s")
    assert diagram.bands["invalid"] == [pytest.approx((1 / 3, 1), abs=1e-5)]


def test_a_whole_parameter_gives_dots():
    diagram = data.bifurcations(an.Bayes(prior="0.6", noise="0.05"), "K=1..4")
    dots = {b.stability: b for b in diagram.branches}
    assert not any(b.joined for b in diagram.branches)
    assert dots["stable"].parameter.tolist() == [1, 2, 3, 3, 4, 4]
    assert dots["stable"].share[0] == pytest.approx(0.6)
    assert dots["unstable"].parameter.tolist() == [3, 4]
    assert [event.rational for event in diagram.thresholds] == [3]


@pytest.mark.slow
def test_regimes_part_where_the_formulas_say():
    # The fixed points are 0 and, for r + s > 1, one with the multiplier 2 - r - s.
    plane = data.regimes(an.Map("r*x*(1 - x) + s*x"), "r=0..3.5", "s=0..0.2")
    total = plane.x[:, None] + plane.y
    assert [regime[1:] for regime in plane.regimes] == [
        ("stable",),
        ("unstable", "stable"),
        ("unstable", "unstable"),
    ]
    assert (plane.labels == np.digitize(total, [1, 3])).all()
    assert plane.chart.complete and not plane.slivers


@pytest.mark.slow
def test_a_regime_too_thin_for_the_grid_is_still_shown():
    model = an.Map("x*(1 - x)*(1 + 1e-10 - (1 + b)*(a - 1/2)^2)", a="0..1", b="0..1")
    ((regime, (a, _)),) = data.regimes(model, "a", "b").slivers.items()
    assert regime == ("points", "unstable", "stable") and abs(a - 0.5) < 1e-5


def test_basins_part_at_the_unstable_point():
    line = data.basins(CUE.subs(p=1))
    assert (line.found.labels == (line.starts > 0.5)).all()
    plane = data.basins(CUE, "p=0.9..1")
    p = plane.found.axes["p"][:, None]
    low, high = ((3 + sign * np.sqrt(9 - 8 / p)) / (4 * p) for sign in (-1, 1))
    assert plane.found.values == pytest.approx(np.where(plane.starts > low, high, 0), abs=1e-9)


def test_like_grammars_share_the_triangle_equally():
    triangle = data.basins(MAJORITY)
    assert len(triangle.polygons) == 3
    for label, polygons in triangle.polygons.items():
        winner = triangle.attractors[label].argmax()
        assert all((p[:, winner] > p.max(axis=1) - 0.01).all() for p in polygons)
        doubled = sum(abs(p[:, 0] @ (np.roll(p[:, 1], 1) - np.roll(p[:, 1], -1))) for p in polygons)
        assert doubled == pytest.approx(1 / 3, abs=0.005)


def test_one_utterance_leads_to_the_prior():
    model = an.Regularity(meanings=2, classes=2, concentration=1, noise="0.05", K=1)
    prior = [1 / 3, 1 / 6, 1 / 6, 1 / 3]
    (point,) = an.fixed_points(model)
    for given in (model, an.limit(model, "ab"), point, point.shares):
        bars = data.shares(given)
        assert bars.shares == pytest.approx(prior) and bars.prior == pytest.approx(prior)
    assert data.shares(model, state="ab").shares.tolist() == [0, 1, 0, 0]


def test_a_matrix_tells_tiny_from_impossible():
    drift = data.chain(an.Map("x"), size=400)
    row = [math.comb(400, k) * 3 ** (400 - k) / 4**400 for k in range(401)]
    assert drift.chances[100] == pytest.approx(row, rel=1e-9)
    assert drift.possible[1].all() and drift.chances[1, -1] == 0
    assert drift.possible[0].sum() == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: data.cobweb(CUE), "needs a number for p"),
        (lambda: data.cobweb(MAJORITY), "does not apply"),
        (lambda: data.cobweb("cue"), "is not a model"),
        (lambda: data.orbits(CUE.subs(p=1), 2), "is not a share"),
        (lambda: data.orbits(CUE.subs(p=1), []), "is empty"),
        (lambda: data.bifurcations(CUE, "q"), "no parameter 'q'"),
        (lambda: data.bifurcations(CUE, "K=1..5"), "needs a number for p"),
        (lambda: data.bifurcations(CUE.subs(p=1), "K"), "no range of its own"),
        (lambda: data.bifurcations(CUE.subs(p=1), "K", over=[1, 2, "inf"]), "no place on an axis"),
        (lambda: data.bifurcations(MAJORITY, "concentration"), "no natural end"),
        (lambda: data.regimes(CUE, "p", "p"), "both axes"),
        (lambda: data.regimes(CUE, "p"), "two parameters"),
        (lambda: data.basins(MAJORITY, corners=["a", "b"]), "three grammars"),
        (lambda: data.shares(MAJORITY, "a", state="b"), "Leave it out"),
        (lambda: data.chain(an.TLA(K=2)), "the symbols a and b"),
        (lambda: data.chain(CUE.subs(p=1), "population"), "a value for size"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(an.InputError, match=words):
        call()


def test_branches_are_joined_where_the_sums_are_long():
    K = 500
    diagram = an.plot.data.bifurcations(an.Bayes(prior="3/5", K=K), "noise=0.4..0.5")
    assert sorted(b.stability for b in diagram.branches) == ["stable", "stable", "unstable"]
    k = np.arange(K + 1)
    for branch in diagram.branches:
        noise, x = branch.parameter[:, None], branch.share[:, None]
        odds = np.exp((K - 2 * k) * np.log((1 - noise) / noise)) * 2 / 3
        after = (binom.pmf(k, K, noise + (1 - 2 * noise) * x) / (1 + odds)).sum(1)
        assert after == pytest.approx(branch.share, abs=1e-8)
        assert np.abs(np.diff(branch.share)).max() < 0.02
