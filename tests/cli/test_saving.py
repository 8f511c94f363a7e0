"""A saved file has every row and every column, in UTF-8, or is refused before the work."""

import csv
import io
import os
import re
import stat
import subprocess
import sys
from dataclasses import fields
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.document import Document
from analytic.export.text import to_text
from analytic.reports.appendix import worked_out
from analytic.results.crosscheck import Comparison, CrossCheck

LANGDYN = [sys.executable, "-m", "analytic.cli"]
LONG = "sweep cue threshold=1 K=1 --vary p=0..1:2001 --start 1 --generations 1"
#: Written by release 0.1.0 from the cue learner whose map is 3(px)² - 2(px)³.
SAVED = Path(__file__).parent.parent / "numeric" / "saved"


def rows(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def saved(result):
    stream = io.StringIO()
    result.write_csv(stream)
    return rows(stream.getvalue())


@pytest.mark.parametrize(
    "name", ["a.csv", "a.TSV", "a.json", "a.txt", "a.md", "a.tex", "a", "a_0.5"]
)
def test_a_file_has_every_row(name, cli, tmp_path):
    assert cli(LONG, "-o", tmp_path / name) == (0, "", "")
    assert len(re.findall(r"\bok\b", (tmp_path / name).read_text())) in (2001, 2002)


def test_tsv_has_tabs(cli, tmp_path):
    cli(LONG, "-o", tmp_path / "a.tsv")
    found = rows((tmp_path / "a.tsv").read_text(), "\t")
    assert [float(row["value"]) for row in found] == pytest.approx(np.linspace(0, 1, 2001))
    cli("orbit cue threshold=1 K=1 p=1/2 --start 1 --generations 2 -o", tmp_path / "b.tsv")
    found = rows((tmp_path / "b.tsv").read_text(), "\t")
    assert [row["rational"] for row in found] == ["1", "1/2", "1/4"]


def test_the_shells_redirection_has_every_row(tmp_path):
    with (tmp_path / "a.txt").open("w") as file:
        subprocess.run([*LANGDYN, *LONG.split()], stdout=file, check=True)
    assert (tmp_path / "a.txt").read_text().count(" ok\n") == 2001


def test_a_saved_crosscheck_has_every_failure(cli, on_screen, tmp_path, monkeypatch):
    failed = [Comparison("step", f"x{n}", 0.0, 1.0, n + 1.0, 0.5) for n in range(11)]
    unseen = [Comparison("slope", f"y{n}", 0.0, None, 0.0, 0.5) for n in range(5)]
    found = CrossCheck(an.TLA(), (*failed, *unseen))
    monkeypatch.setattr(an, "crosscheck", lambda *model, **options: found)
    cli("crosscheck tla -o", tmp_path / "a.txt")
    in_report = to_text(Document(worked_out("check", lambda: found, None).blocks))
    for text in ((tmp_path / "a.txt").read_text(), cli("crosscheck tla").out, in_report):
        assert text.count("Failed: ") == 11 and "y0, y1, y2, y3, y4." in text
    short = on_screen("crosscheck tla").out
    assert short.count("Failed: ") == 8 and "worst of 11" in short and "y2 and 2 more" in short


def test_a_saved_chain_has_every_state(cli, on_screen, tmp_path):
    line = "chain cue threshold=1 K=1 p=1/2 --of population --size 110"
    assert "of the states" in on_screen(line).out
    cli(line, "-o", tmp_path / "a.txt")
    assert len(re.findall(r"(?m)^\d+ ", (tmp_path / "a.txt").read_text())) == 111


@pytest.mark.parametrize(
    "options",
    ["-o a.xlsx", "-o a.PDF", "-o a.csv.gz", "-o a.xlsx --format csv", "-o a.npz", "-o a.yaml"],
)
def test_an_ending_that_we_cannot_write_is_refused_first(options, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "End the name in .csv" in cli(f"fixed-points nonesuch {options}").refusal
    assert not list(tmp_path.iterdir())


def test_format_decides_for_an_unknown_ending(cli, tmp_path):
    assert cli("formula tla K=1 --format json -o", tmp_path / "a.yaml").status == 0
    assert (tmp_path / "a.yaml").read_text().startswith("{")
    assert "cannot hold json" in cli(LONG, "--format=json", "-o", tmp_path / "a.npz").refusal


def test_too_many_rows_are_refused_before_the_work(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(nm, "sweep", None)
    line = "sweep cue threshold=1 K=1 --vary p=0..1:2000 --start 0..1:600 -o"
    assert "1,200,000 rows" in cli(line, tmp_path / "a.txt").refusal


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("sweep {model} --vary {name}=0.25 --start 0", "status value"),
        ("sweep {model} --vary {name}=0.25", "stability multiplier complement"),
        ("sweep {model} --vary {name}=0.25 --start 0.25 --generations 1 --keep 2", "generation"),
        ("basins {model} --vary {name}=0.25 --start 0", "attractor generations"),
        ("limit {model} --vary {name}=0.25 --start 0", "status value rational"),
        ("orbit {model} --schedule {name}=0.25 --start 0.25", "generation value"),
    ],
)
def test_a_parameter_keeps_its_column(line, names, cli):
    def last(name, form):
        outcome = cli(line.format(model=f"map f=x/2+{name}/2", name=name), "--format", form)
        assert outcome.status == 0, outcome.err
        if form == "csv":
            return rows(outcome.out)[-1]
        return next(outcome.json[k] for k in ("rows", "limits", "orbit") if k in outcome.json)[-1]

    for form in ("csv", "json"):
        plain = last("c", form)
        assert Fraction(plain["c"]) == 0.25 == pytest.approx(float(plain["value"]))
        for name in names.split():
            assert last(name, form) == {
                f"parameter_{name}" if key == "c" else key: value for key, value in plain.items()
            }


def test_a_parameter_called_start_is_not_taken_for_the_starts(cli):
    assert "rename the parameter" in cli("sweep map f=x/2+start/2 --vary start=0,1").refusal
    with pytest.raises(nm.InputError, match="rename the parameter"):
        nm.sweep(an.Map("x/2 + start/2", start=0.5), {"start": [0, 1]})


def test_a_new_column_name_takes_no_other(tmp_path):
    model = an.Map("x/2 + value/4 + parameter_value/4")
    nm.sweep(model, {"value": [0.25], "parameter_value": [0.75]}, start=0).save(tmp_path / "a.npz")
    (row,) = saved(nm.load(tmp_path / "a.npz"))
    assert (row["parameter_parameter_value"], row["parameter_value"]) == ("0.25", "0.75")
    assert float(row["value"]) == pytest.approx(0.5)


def test_a_pipe_gets_utf8_in_any_locale(tmp_path):
    (tmp_path / "a.csv").write_text("grammar,sentence\nʃ,a\ns,b\nz,c\n", encoding="utf-8")
    model = ["triggers", f"languages={tmp_path / 'a.csv'}", "K=1"]
    for command in (["sweep", *model, "--start=s"], ["chain", *model, "--at=s"]):
        done = subprocess.run(
            [*LANGDYN, *command, "--format=csv"],
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            capture_output=True,
        )
        assert "ʃ" in done.stdout.decode("utf-8"), done.stderr


def test_saving_and_loading_name_the_cause(tmp_path):
    result = nm.load(SAVED / "limits.npz")
    with pytest.raises(nm.InputError, match="its folder does not exist"):
        result.save(tmp_path / "no" / "a.csv")
    with pytest.raises(nm.InputError, match="cannot open"):
        nm.load(tmp_path / "a.npz")


@pytest.mark.skipif(os.name != "posix", reason="these are POSIX access rights")
def test_a_file_has_the_usual_access_rights_or_keeps_its_own(tmp_path):
    result, ours, usual = nm.load(SAVED / "limits.npz"), tmp_path / "a.tsv", tmp_path / "b"
    usual.touch()
    result.save(ours)
    assert ours.stat().st_mode == usual.stat().st_mode
    ours.chmod(0o640)
    result.save(ours)
    assert stat.S_IMODE(ours.stat().st_mode) == 0o640
    assert ours.read_text().startswith("p\tstart\tvalue\tstatus\n")
    assert sorted(tmp_path.iterdir()) == [ours, usual]


@pytest.mark.parametrize(
    ("name", "values", "columns"),
    [
        ("limits", [0, 0, 0, 1], {"p": "0.5 0.5 1.0 1.0", "start": "0.25 0.75 0.25 0.75"}),
        ("orbits", [1 / 4, 5 / 32], {"generation": "0 1"}),
        ("fixed_points", [0, 1 / 2, 1], {"stability": "stable unstable stable"}),
        ("basins", [0, 1], {"attractor": "0 1", "generations": "0 0"}),
        ("simulation", [1, 1], {"replicate": "0 0", "generation": "0 1"}),
        ("collision", [1 / 4], {"parameter_status": "0.25", "status": "ok"}),
    ],
)
def test_npz_files_of_version_1_open_whole(name, values, columns):
    result = nm.load(SAVED / f"{name}.npz")
    found = saved(result)
    assert [float(row["value"]) for row in found] == pytest.approx(values)
    assert {column: " ".join(row[column] for row in found) for column in columns} == columns
    with np.load(SAVED / f"{name}.npz") as archive:
        assert archive["format_version"] == 1
        for field in (field.name for field in fields(result) if field.name in archive):
            np.testing.assert_array_equal(getattr(result, field), archive[field])
