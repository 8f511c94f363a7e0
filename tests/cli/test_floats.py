import csv

import pytest

import numeric as nm
from numeric.curves import binomial

CUBIC = "cue threshold=2/3 K=3"
LINES = [
    f"crosscheck {CUBIC} p=0.9 --agents 500",
    f"sweep {CUBIC} --vary p=0.5..1:3",
    f"sweep {CUBIC} --vary p=0.5..1:3 --start 0.2,1",
    f"basins {CUBIC} p=1 --start 0..1:5",
    f"simulate {CUBIC} p=1 --size 10 --start 1/2 --generations 3 --seed 1 --agents",
]


def rows(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.DictReader(outcome.out.splitlines()))


@pytest.mark.parametrize("line", LINES)
def test_every_format(cli, line):
    assert cli(line).out.startswith("cue threshold=2/3 K=3")
    assert cli(f"{line} --format json").json["model"].startswith(CUBIC)
    assert len(rows(cli(f"{line} --format csv"))) > 1
    assert r"\toprule" in cli(f"{line} --format latex").out


@pytest.mark.slow
def test_the_latex_compiles(cli, pdflatex):
    many = "sweep regularity meanings=2 classes=3 concentration=1 noise=0.05 K=2 --start uniform"
    for line in (*LINES, many):
        assert pdflatex(cli(f"{line} --standalone").out).exists()


def test_crosscheck_exits_with_1_when_a_kernel_is_wrong(cli, monkeypatch):
    line = f"crosscheck {CUBIC} p=0.9 --format json"
    good = cli(line)
    assert (good.status, good.json["passed"], good.json["unresolved"]) == (0, True, [])
    assert float(good.json["max_error"]) < 1e-12
    tail = binomial.tail
    monkeypatch.setattr(binomial, "tail", lambda k, *rest: tail(k + 1, *rest))
    bad = cli(line)
    assert (bad.status, bad.json["passed"]) == (1, False) and bad.json["worst"]["where"]


def test_a_grid_is_exact(cli):
    line = "sweep cue p=1 K=3 strict=true --vary threshold=0..1:4 --start 1/2 --generations 1"
    values = [float(row["value"]) for row in rows(cli(f"{line} --format csv"))]
    assert values == pytest.approx([7 / 8, 1 / 2, 1 / 8, 0])


def test_options_can_be_varied(cli):
    line = "sweep bayes prior=0.6 noise=0.1 --vary K=1..2,inf --vary select=map,2 --start h0"
    found = rows(cli(f"{line} --format csv"))
    assert [(row["K"], row["select"]) for row in found[::3]] == [("1.0", "map"), ("2.0", "2")]
    assert {row["status"] for row in found} == {"ok"}


def test_files(cli, tmp_path):
    for name in ("out.npz", "out.csv"):
        assert cli(LINES[2], "-o", tmp_path / name) == (0, "", "")
    assert nm.load(tmp_path / "out.npz")[2].tolist() == [0, 1]
    assert (tmp_path / "out.csv").read_text().splitlines()[-1] == "1.0,1.0,1.0,ok"
    assert "does not exist" in cli(LINES[2], "-o", tmp_path / "no" / "out.npz").refusal


def test_a_long_table_is_cut_on_a_screen_only(cli, on_screen):
    line = f"sweep {CUBIC} --vary p=0..1:2001 --start 1 --generations 1"
    assert "first 20 rows" in on_screen(line).out
    assert cli(line).out.count(" ok\n") == 2001


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"sweep {CUBIC} --vary p=0..1", "low..high:count"),
        (f"sweep {CUBIC} --vary p", "name=value"),
        (f"sweep {CUBIC} --vary p=0..1:0", "not a whole number"),
        (f"sweep {CUBIC} --vary p=0..1:1e12", "past the limit"),
        (f"sweep {CUBIC} --vary pp=0..1:3", "Did you mean p?"),
        (f"sweep {CUBIC} --vary p=x", "not a rational"),
        (f"sweep {CUBIC} p=1 --vary p=0..1:3", "varied too"),
        (f"sweep {CUBIC} --vary p=0..1:3 --start 0,5", "start=5 is not a share"),
        (f"sweep {CUBIC} --vary p=0..1:3 --generations 5", "needs a start"),
        (f"basins {CUBIC}", "needs a number for p"),
        (f"basins {CUBIC} p=1 --tolerance 0", "tolerance=0"),
        (f"simulate {CUBIC} p=1 --size 0 --start 1", "size=0"),
        (f"crosscheck {CUBIC} p=1 --agents 5 --confidence 95", "confidence=95"),
    ],
)
def test_bad_input(cli, line, message):
    assert message in cli(line).refusal
