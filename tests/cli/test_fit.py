"""The command `fit`, its summary, its picture and its report."""

import csv
import io
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import analytic as an
import numeric as nm

LOSS = Path(__file__).parents[2] / "examples" / "verb-second.csv"
#: The odds are multiplied by 4 in each generation.
FOURFOLD = {"year": [1400, 1425, 1450], "count": [20, 50, 80], "total": [100] * 3}


@pytest.fixture
def file(tmp_path):
    rows = [
        f"{name},{year},{count},100"
        for name, counts in (("a_$1", (20, 50, 80)), ("b&c", (50, 80, "NA")))
        for year, count in zip(FOURFOLD["year"], counts, strict=True)
    ]
    (path := tmp_path / "counts.csv").write_text("\n".join(["context,year,count,total", *rows]))
    return path


def test_the_fields_of_a_fit_that_is_exact(cli, file):
    line = "fit variational beta=0.1 --generation 25 --by context --data"
    fields = cli(line, file, "--format", "json", "--compare", "logistic, map f=r*x").json
    alpha = fields["estimates"]["alpha"]
    assert float(alpha["low"]) < float(alpha["value"]) == pytest.approx(0.4, abs=1e-4)
    assert alpha["at_boundary"] is False and fields["unidentified"] == []
    assert float(fields["deviance"]) == pytest.approx(0, abs=1e-5)
    assert fields["left_out"] == {"no count": 1} and len(fields["comparison"]) == 3
    years = 25 * 2 * math.log(99) / math.log(4)
    assert float(fields["passage"]["years"]) == pytest.approx(years, rel=1e-3)
    assert fields["passage"]["generations"] == 7
    assert fields["bifurcations"]["alpha"]["inside"] is False
    assert float(fields["bifurcations"]["alpha"]["found"][0]["value"]) == pytest.approx(0.1)
    rows = csv.DictReader(io.StringIO(cli(line, file, "--format", "csv").out))
    assert [row["name"] for row in rows] == ["alpha", "start[a_$1]", "start[b&c]"]


def test_a_threshold_inside_the_interval_of_a_ratio():
    """Counts that hardly move cannot exclude alpha = beta, where the two ends trade stability."""
    fit = nm.fit(an.Variational(), FOURFOLD | {"count": [51, 50, 48]}, generation=25)
    summary = an.summary(fit, timeout=None)
    assert list(summary.thresholds) == ["alpha/beta"]
    assert summary.thresholds["alpha/beta"].inside
    assert summary.thresholds["alpha/beta"].found[0][0] == pytest.approx(1)
    assert "From 99%" in repr(summary) and "not identified" in repr(fit)


def test_a_range_of_K(cli):
    outcome = cli("fit cue threshold=0.6 p=0.77 K=9..11 --generation 25 --data", LOSS)
    assert outcome.status == 0 and "\nK        10 " in outcome.out


def test_the_picture_has_wilsons_intervals_and_the_curve():
    fit = nm.fit(an.Variational(beta=0.1), FOURFOLD, generation=25)
    picture = an.plot.data.fit(fit)
    (series,) = picture.series.values()
    wilson = [binomtest(k, 100).proportion_ci(method="wilson") for k in FOURFOLD["count"]]
    assert np.allclose(np.transpose([series.seen.low, series.seen.high]), wilson)
    assert np.allclose(series.curve.share, 1 / (1 + 4 ** ((1425 - picture.years) / 25)), atol=1e-4)


def test_many_dates_are_pooled_in_the_picture():
    years = np.repeat(np.arange(1400, 1600), 2)
    fit = nm.fit(an.Variational(beta=0.1), {"year": years, "count": [0, 1] * 200}, generation=25)
    (series,) = an.plot.data.fit(fit).series.values()
    assert series.dates.tolist() == [1404.5 + 10 * n for n in range(20)]
    assert (series.seen.share == 0.5).all()


@pytest.mark.slow
def test_the_table_the_figure_and_the_report(cli, file, tmp_path, pdflatex):
    options = ["variational", "beta=0.1", "--generation", "25", "--by", "context", "--data", file]
    pdflatex(cli("fit --format latex", *options).out)
    assert cli("plot -o", tmp_path / "fit.svg", *options).status == 0
    assert "b&amp;c" in (tmp_path / "fit.svg").read_text()
    assert cli("report -o", tmp_path / "paper.md", *options).status == 0
    text = (tmp_path / "paper.md").read_text()
    assert "Wilson" in text and "95% interval" in text and "--data counts.csv" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit variational --generation 25", "Add --data"),
        ("fit variational --data counts.csv", "Add --generation"),
        ("fit variational --data none.csv --generation 25", "cannot open"),
        ("fit variational --data x.csv --generation 25 --compare tal", "Did you mean tla"),
        ("plot cue --kind cobweb --data x.csv -o x.pdf", "--data is for --kind fit"),
        ("report variational --by context", "Add --data"),
    ],
)
def test_refusals(cli, line, message):
    assert message in cli(line).refusal


@pytest.mark.parametrize(
    ("count", "label"), [(None, "L1"), ("do support", "do support"), ("form=do", "do")]
)
def test_the_figure_names_the_form_that_is_counted(count, label):
    table = {"year": [1400, 1450, 1500], "total": [20] * 3, count or "count": [2, 9, 17]}
    if count == "form=do":
        table = {"year": [1400] * 3 + [1450] * 3, "form": ["V", "V", "do", "V", "do", "do"]}
    fit = nm.fit(an.Variational(beta=0.1), table, generation=25, count=count, years="1400..1500")
    assert an.plot.fit(fit).get_ylabel() == f"share of {label}"
