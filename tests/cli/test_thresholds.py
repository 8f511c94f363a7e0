import csv
import io

import pytest

CUE = "bifurcations cue threshold=2/3 K=3 --vary p"
COMMANDS = [
    CUE,
    "bifurcations bayes prior=1/2 K=3 --vary noise",
    "bifurcations bayes prior=0.6 noise=0.05 --vary K=1..4",
    "regimes batch K=3 --vary a,b",
    "regimes bayes K=8 --vary prior=0.4..0.6 --vary noise=0.1..0.4 --lines 1",
    "cycles map f=r*x*(1-x) r=3.2 --period 2",
    "cycles map f=r*x*(1-x) r=3.2 --period 2 --exact",
]


def test_bifurcations_in_json(cli):
    found = cli(f"{CUE} --format json").json
    (fold,) = found["bifurcations"]
    assert found["complete"] and [phase["count"] for phase in found["phases"]] == [1, 3]
    assert (fold["rational"], fold["kind"], float(fold["at"])) == ("8/9", "fold", 27 / 32)


def test_a_threshold_is_put_back(cli):
    found = cli("bifurcations cue threshold=3/5 K=10 --vary p --put-back 1 --format json").json
    assert [point["multiplicity"] for point in found["fixed_points"]] == [1, 2]


def test_a_whole_number_is_put_back(cli):
    command = "bifurcations bayes prior=0.6 noise=0.05 --vary K=1..10 --put-back 1 --format json"
    assert len(cli(command).json["fixed_points"]) == 3


def test_an_incomplete_list_exits_with_3(cli):
    run = cli("bifurcations map f=r*x*(1-x)+x^(3/2)/4 --vary r=1/2..2")
    assert run.status == 3 and "Undecided" in run.out and "not complete" in run.out


def test_a_cycle_is_spelt_out(cli):
    """The logistic 2-cycle is (r + 1 ± sqrt((r - 3)(r + 1)))/(2r)."""
    command = "cycles map f=3.2*x*(1-x) --period 2 --exact"
    expected = ["(21 - sqrt(21))/32", "(21 + sqrt(21))/32"]
    (cycle,) = cli(f"{command} --format json").json["cycles"]
    assert [point["exact"] for point in cycle["points"]] == expected
    rows = csv.DictReader(io.StringIO(cli(f"{command} --format csv").out))
    assert [row["exact"] for row in rows] == expected
    assert all(f" is {text}." in cli(command).out for text in expected)


def test_what_cannot_be_spelt_out_says_so(cli):
    assert cli("cycles map f=exp(-5*x) --period 2 --exact").out.count("no known equation") == 2
    assert "no known equation" in cli("fixed-points map f=exp(-x) --exact").out


def test_regimes_in_json(cli):
    found = cli("regimes tla K=inf --vary a --vary b --format json").json
    assert (found["method"], len(found["regions"])) == ("exact", 2)
    assert found["boundaries"][0]["expression"] in ("a - b", "-a + b", "b - a")


@pytest.mark.parametrize("command", COMMANDS)
def test_csv_has_rows(cli, command):
    run = cli(f"{command} --format csv")
    assert run.status == 0 and list(csv.DictReader(io.StringIO(run.out)))


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_latex_compiles(cli, pdflatex, command):
    source = cli(f"{command} --format latex --standalone").out
    assert "tabular" in source or "longtable" in source
    pdflatex(source)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{CUE} --put-back 2", "from 1 to 1"),
        (f"{CUE} --vary threshold", "regimes"),
        ("regimes batch K=3 --vary a", "two parameters"),
        ("cycles map f=x/2 --period 0", "period"),
    ],
)
def test_refusals(cli, command, message):
    assert message in cli(command).refusal
