"""Results in a notebook, in pandas and in xarray, and sweeps of many grammars on a page."""

import sys

import numpy as np
import pytest

import analytic as an
import numeric as nm

SMITH = an.Regularity(concentration=1, noise="1/20")
SWEEP = "sweep regularity concentration=1 noise=0.05"


def test_parts_of_results_display():
    (point,) = an.fixed_points(an.Map("1/2 + x/4"))
    assert point._repr_markdown_() == "Fixed point $2/3$ (stable), with multiplier $1/4$."
    assert an.Real.of(2**-100).refine(3)._repr_latex_() == r"$7.89 \times 10^{-31}$"
    shares = an.orbit(SMITH.subs(K=1), "aaa", 0)[0]
    assert "| aaa | 1 |" in shares._repr_markdown_()
    point = an.fixed_points(an.Regularity(meanings=2, classes=2, concentration=1, noise=0.1, K=1))[
        0
    ]
    assert "| aa, bb | 1/3 |" in point._repr_markdown_()


def test_a_model_displays_and_its_names_stay_text():
    page = an.Map("a*x + b", b="1/5", a="0..1/2", grammars=["<i>", "$v"])._repr_html_()
    assert "<td>a</td><td>free</td>" in page
    assert "<td>b</td><td>1/5</td>" in page
    assert "&lt;i&gt;, <span>$</span>v" in page


def test_a_float_result_displays_its_first_rows():
    small, large = (nm.sweep(an.Map("a*x"), {"a": np.linspace(0, 1, n)}, 1, 1) for n in (3, 500))
    assert "<td>0.5</td>" in small._repr_html_()
    assert "part of the table" not in small._repr_html_()
    assert large._repr_html_().count("<tr>") == 21
    assert "part of the table" in large._repr_html_()


def test_a_data_frame_has_floats_and_keeps_fractions_and_names():
    orbit = an.orbit(an.Map("x**2"), "1/3", 2)
    frame = orbit.to_pandas()
    assert frame["value"].tolist() == [1 / 3, 1 / 9, 1 / 81]
    assert frame["rational"].tolist() == ["1/3", "1/9", "1/81"]
    assert orbit.to_pandas(floats=False)["value"][0] == "0." + "3" * 30
    chain = an.MarkovChain([["1/2", "1/2"], ["1/4", "3/4"]], states=["01", "10"]).to_pandas()
    assert chain["state"].tolist() == ["01", "10"]
    assert chain["stationary"].tolist() == [1 / 3, 2 / 3]


@pytest.mark.parametrize("a", [[0.5], [0.25, 0.5]])
def test_a_sweep_has_named_dimensions(a):
    swept = nm.sweep(an.Map("a*x + status/4"), {"a": a, "status": [0, 1]}, [0.2, 0.4, 1], 1)
    data = swept.to_xarray()
    assert data["value"].dims[:3] == ("a", "parameter_status", "start")
    assert data["value"].sel(a=0.5, parameter_status=1, start=0.4).item() == pytest.approx(0.45)
    frame = swept.to_pandas()
    assert np.allclose(frame["value"], frame["a"] * frame["start"] + frame["parameter_status"] / 4)


def test_fixed_points_grammars_and_communities_have_dimensions():
    points = nm.sweep(an.Cue(threshold="2/3", K=3), {"p": [0.5, 1]}).to_xarray()
    assert points["value"].dims == points["stability"].dims == ("p", "point")
    assert points["value"].sel(p=1).values.tolist() == pytest.approx([0, 0.5, 1])
    limits = nm.sweep(SMITH, {"K": [1, 2]}, np.eye(27)[:3]).to_xarray()
    assert limits["value"].dims == ("K", "start", "grammar")
    assert limits["value"].sel(K=1, grammar="aaa").values == pytest.approx([0.1] * 3)
    villages = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2)
    found = nm.sweep(villages, {"mixing": [0, 0.1]}, [[1, 0]]).to_xarray()
    assert found["value"].dims == ("mixing", "start", "community")
    assert found["value"].sel(mixing=0).values.tolist() == [[1, 0]]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(nm.InputError, match="pip install xarray"):
        nm.limit(an.Map("x/2"), 0.5).to_xarray()


def test_a_sweep_of_many_grammars_leads_with_the_answer(cli):
    lines = cli(f"{SWEEP} --vary K=1..2 --start aaa").out.splitlines()
    assert lines[2].split()[:4] == ["K", "start", "leading", "grammars"]
    assert lines[4].split()[:6] == ["1", "1", "aaa,", "bbb,", "ccc", "0.1"]
    assert "start_aaa" in cli(f"{SWEEP} --vary K=1 --start aaa --format csv").out


def test_a_family_is_listed_once(cli):
    line = f"{SWEEP} meanings=2 --vary K=10"
    rows = [row for row in cli(line).out.splitlines() if row.startswith("10 ")]
    total = len(cli(f"{line} --format csv").out.splitlines()) - 1
    assert len(rows) < total == sum(int(row.split()[-1]) for row in rows)
