import csv
import math
import pickle
import tracemalloc

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric import Status, results, sweeps
from tests.enumeration import brute_force
from tests.float_cases import CONFORMIST, tally

CUBIC = an.Cue(threshold="2/3", K=3)


def test_axes_come_in_the_order_given_and_then_the_starts():
    result = nm.sweep(an.TLA(b=0.5), {"K": range(1, 4), "a": [0.2, "1/3"]}, [0, 0.4], generations=2)
    assert result.shape == (3, 2, 2) and list(result.axes) == ["K", "a", "start"]
    model = an.TLA(a="1/3", b=0.5, K=3)
    assert result[2, 1, 1] == pytest.approx(float(brute_force(model, brute_force(model, "0.4"))))
    assert nm.sweep(CUBIC, {"p": [0.5, 1]}, start=1).values.tolist() == [0, 1]
    assert nm.sweep(CUBIC, {"p": [1], "start": [0, 1]}).values.tolist() == [[0, 1]]


@pytest.mark.parametrize("generations", [0, 1, 7, 12, 13])
def test_a_large_sweep_ends_where_its_orbits_do(generations):
    b, starts = np.linspace(0.2, 0.8, 600), np.linspace(0, 1, 251)
    result = nm.sweep(an.TLA(a=0.5, K=9), {"b": b}, starts, generations)
    few = nm.orbit(an.TLA(a=0.5, K=9), starts[::50], generations, b=b[::119, None])[-1]
    assert result[::119, ::50] == pytest.approx(few, rel=1e-12)


def test_the_last_generations_can_be_kept():
    result = nm.sweep(an.Map("r*x*(1 - x)"), {"r": [3.2]}, 0.3, 1000, keep=2)
    assert result.axes["generation"].tolist() == [999, 1000]
    cycle = [(4.2 + sign * math.sqrt(0.2 * 4.2)) / 6.4 for sign in (-1, 1)]
    assert sorted(result[0]) == pytest.approx(cycle)


def test_points_that_fail_are_marked_and_the_rest_go_on():
    result = nm.sweep(
        an.Bayes(prior=0.6, teachers=2), {"K": [2, 3], "noise": [0, 0.1, 2, np.nan]}, [1, 7]
    )
    expected = np.full((2, 4, 2), Status.INVALID)
    expected[0, 1, 0] = Status.OK
    assert (result.status == expected).all() and (np.isnan(result.values) != result.ok).all()
    logistic = nm.sweep(an.Map("r*x*(1 - x)"), {"r": [2, 3.2, 4, 4.1]}, 0.3)
    assert logistic.counts() == {"ok": 1, "cycle": 1, "unsettled": 1, "invalid": 1}


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({"q": [0.1]}, {"start": 1}, "no parameter 'q'"),
        ({"p": [2, 3]}, {}, "p=2.0 is outside"),
        ({"p": []}, {}, "flat list"),
        ({"p": 0.5}, {}, "flat list"),
        ({"K": [3]}, {}, "needs a number for p"),
        ("p", {}, "no mapping"),
        ({"p": [1]}, {"start": 2}, "share 2.0 is outside"),
        ({"p": [1]}, {"generations": 2}, "needs a start"),
        ({"p": [1]}, {"start": 1, "generations": -1}, "generations=-1"),
        ({"p": [1]}, {"workers": 0}, "workers=0"),
        ({"p": np.zeros(10**5), "threshold": np.zeros(10**5)}, {}, "past the limit"),
    ],
)
def test_a_sweep_that_makes_no_sense_is_refused(vary, options, message):
    with pytest.raises(nm.LangdynError, match=message):
        nm.sweep(CUBIC, vary, **options)


@pytest.mark.parametrize(
    ("model", "name", "low", "high"),
    [
        (an.Cue(threshold="3/5", K=10), "p", 0, 1),
        (an.Bayes(prior="1/2", K=3), "noise", 0.001, 0.499),
        (an.Bayes(prior="0.6", K=5), "noise", 0.001, 0.499),
        pytest.param(an.Batch(a=1, K=4), "b", 0.001, 0.999, marks=pytest.mark.slow),
        (CONFORMIST, "D", -1.99, 0.99),
    ],
    ids=str,
)
def test_branches_change_just_where_the_exact_bifurcations_are(model, name, low, high):
    grid = np.linspace(low, high, 400)
    portraits = nm.sweep(model, {name: grid}).stability
    changes = np.flatnonzero((portraits[1:] != portraits[:-1]).any(axis=1))
    exact = {float(found.value) for found in an.bifurcations(model, name, over=(low, high))}
    assert exact and changes.tolist() == [
        np.searchsorted(grid, value) - 1 for value in sorted(exact)
    ]


def test_limits_jump_at_the_exact_fold():
    model = an.Cue(threshold="3/5", K=50)
    (fold,) = an.bifurcations(model, "p")
    near = float(fold.value) + np.array([-1e-3, -1e-6, -1e-9, 1e-9, 1e-6])
    limits = nm.sweep(model, {"p": near}, start=1)
    assert limits[:3].tolist() == [0, 0, 0] and (limits[3:] > 0.9).all()


def test_a_rule_that_is_a_function_is_tabulated_for_each_K():
    model = tally([[1, 0], [0, 1]], [1, 0], lambda total, K: int(total == K))
    assert nm.sweep(model, {"K": [1, 2, 3]}, 0.5, 1).values == pytest.approx([0.5, 0.25, 0.125])


@pytest.mark.slow
def test_chunks_do_not_change_the_result_and_bound_the_memory(monkeypatch):
    vary, starts = {"p": np.linspace(0.8, 1, 150)}, np.linspace(0, 1, 1500)
    whole = nm.sweep(CUBIC, vary, starts, 3)
    monkeypatch.setattr(sweeps, "_CHUNK_ROWS", 3000)
    tracemalloc.start()
    cut = nm.sweep(CUBIC, vary, starts, 3, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.allclose(cut, whole, rtol=1e-12, atol=0)
    assert peak < 2 * whole.values.nbytes


def test_basins_are_split_by_the_unstable_point():
    model, starts = an.Bayes(prior=0.6, noise=0.05, K=3), np.linspace(0, 1, 41)
    low, watershed, high = map(float, an.fixed_points(model))
    found = nm.basins(model, starts, tolerance=1e-4)
    assert found.attractors == pytest.approx([low, high])
    assert found.labels.tolist() == (starts > watershed).tolist()
    path = [float(x) for x in an.orbit(model, 0.45, 60)]
    assert found.generations[18] == next(t for t, x in enumerate(path) if abs(x - high) <= 1e-4)
    assert nm.basins(model, 0.45, max_generations=5).generations == -1


def test_basins_of_cycles_and_over_a_grid():
    found = nm.basins(an.Map("r*x*(1 - x)"), [0.2, 0.7], vary={"r": [2, 3.2, 3.5, 4]})
    assert found.periods.tolist() == [1, 2, 4]
    assert found.labels.tolist() == [[0, 0], [1, 1], [2, 2], [-1, -1]]
    assert found.attractors[1] == pytest.approx((4.2 - math.sqrt(0.2 * 4.2)) / 6.4)


@pytest.fixture(
    params=[
        lambda: nm.sweep(CUBIC, {"p": [0.5, 1, 2], "K": [3, "inf"]}, [0.2, 1]),
        lambda: nm.sweep(CUBIC, {"p": [0.5, 1, 2]}),
        lambda: nm.sweep(CUBIC, {"p": [1]}, 0.4, 5, keep=2),
        lambda: nm.basins(CUBIC.subs(p=1), [0.2, 0.9]),
        lambda: nm.simulate(CUBIC.subs(p=1), 0.5, 3, size=10, replicates=2),
        lambda: nm.limit(CUBIC, 0.9, p="19/20"),
        lambda: nm.fixed_points(an.Map("x")),
    ]
)
def result(request):
    return request.param()


def test_results_survive_npz_and_pickle(result, tmp_path):
    result.save(tmp_path / "result.npz")
    for copy in (nm.load(tmp_path / "result.npz"), pickle.loads(pickle.dumps(result))):
        assert type(copy) is type(result)
        np.testing.assert_equal(vars(copy), vars(result))
    result.save(tmp_path / "result.csv")
    assert len((tmp_path / "result.csv").read_text().splitlines()) > 1


def test_csv_is_tidy(tmp_path):
    nm.sweep(CUBIC, {"p": [0.5, 1, 2]}).save(tmp_path / "branches.csv")
    rows = list(csv.DictReader((tmp_path / "branches.csv").read_text().splitlines()))
    assert [(row["p"], row["value"], row["stability"], row["status"]) for row in rows] == [
        ("0.5", "0.0", "stable", "ok"),
        ("1.0", "0.0", "stable", "ok"),
        ("1.0", "0.5", "unstable", "ok"),
        ("1.0", "1.0", "stable", "ok"),
        ("2.0", "", "", "invalid"),
    ]


def test_a_file_appears_whole_or_not_at_all(tmp_path, monkeypatch):
    result, path = nm.sweep(CUBIC, {"p": [1]}, 1), tmp_path / "result.csv"
    path.write_text("before")
    monkeypatch.setattr(results, "cells", lambda column: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "before"


def test_other_files_are_refused(tmp_path):
    result = nm.sweep(CUBIC, {"p": [1]}, 1)
    with pytest.raises(nm.InputError, match="no known format"):
        result.save(tmp_path / "result.xlsx")
    np.savez(tmp_path / "other.npz", values=[1])
    with pytest.raises(nm.InputError, match="no saved result"):
        nm.load(tmp_path / "other.npz")
    result.save(tmp_path / "now.npz")
    with np.load(tmp_path / "now.npz") as saved:
        np.savez(tmp_path / "newer.npz", **{**saved, "format_version": 99})
    with pytest.raises(nm.InputError, match="too new"):
        nm.load(tmp_path / "newer.npz")
