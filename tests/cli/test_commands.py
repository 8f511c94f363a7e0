import csv
import io
import os
import signal
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy

from analytic.cli.app import commands
from numeric.files import whole_file

BAYES = "bayes prior=0.6 noise=0.05 K=3"
LINES = [
    "models",
    "models bayes",
    "formula tla",
    f"fixed-points {BAYES}",
    f"fixed-points {BAYES} --exact",
    f"orbit {BAYES} --start 1/2",
    f"limit {BAYES} --start 1/2",
]
LANGDYN = [sys.executable, "-m", "analytic.cli"]
MODEL_FILE = """import analytic as an
print("loading")
D = an.Parameter("D", domain=(-2, 1))
rule = an.Table([0, (1 - D) / 3, (2 + D) / 3, 1])
conformist = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule), K=3)
"""


@pytest.mark.parametrize("line", LINES)
def test_table_json_and_csv(line, cli):
    table, data, sheet = (cli(line, "--format", form) for form in ("table", "json", "csv"))
    assert (table.status, data.status, sheet.status) == (0, 0, 0)
    assert table.out.isascii() and table.out == cli(line).out
    assert isinstance(data.json, dict)
    header, *rows = csv.reader(io.StringIO(sheet.out))
    assert rows and {len(row) for row in rows} == {len(header)}


def test_latex_of_every_command_compiles(cli, pdflatex):
    outcomes = [cli(line, "--format", "latex") for line in LINES]
    assert not any(outcome.status for outcome in outcomes)
    pdflatex("\n".join(outcome.out for outcome in outcomes))


@pytest.mark.parametrize("name", commands())
def test_help_has_an_example(name, cli):
    assert f" langdyn {name}" in cli(f"{name} --help").out.partition("Example")[2]


def test_formula_as_json(cli):
    fields = cli(r"formula batch a=1 --format json --symbol 'x=\xi'").json
    x, b, K = sympy.symbols("x b K")
    assert fields["symbols"] == ["K", "b", "x"] and r"\xi" in fields["latex"]
    assert sympy.sympify(fields["expression"]) == (1 - (1 - x) * (1 - b)) ** K


def test_schedule_holds_and_ramps(cli):
    out = cli("orbit map f=r*x --start 1 --schedule r=1/2@2,1..1/3:3").out
    shares = [Fraction(line.split()[-1]) for line in out.splitlines()[-6:]]
    assert shares == [Fraction(1, n) for n in (1, 2, 4, 4, 6, 18)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fixed-points tla a=1.5 b=0 K=2", "a=1.5 is outside [0, 1]"),
        ("fixed-points tla a=0 b=0 K=0", "K=0"),
        ("fixed-points tla a=0 b=0 K=2.5", "K=2.5"),
        ("fixed-points bays", "Did you mean bayes?"),
        ("fixed-pionts tla", "Did you mean fixed-points?"),
        ("formula bayes nois=0.1", "Did you mean noise?"),
        ("formula tla a=0,5", "decimals take a point"),
        ("limit tla a=q b=0 K=2 --start 0", "a=q is a symbol"),
        ("formula tla K=10 teachers=4", "does not divide"),
        ("fixed-points bayes prior=0.6 noise=0 K=3", "undefined"),
        ("fixed-points map f=2*x", "leaves [0, 1]"),
        ("fixed-points map f=1/x", "pole"),
        ("formula tla a=9**9**9", "limit"),
        ("""formula tla 'a=__import__("os")'""", "not a function"),
        ("formula tla a=0 a=1", "twice"),
        ("formula tla a = 1", "name=value"),
        ("formula tla self=1", "no parameter"),
        ("formula a=1", "model comes first"),
        ("formula", "MODEL"),
        ("formula tla --format yaml", "yaml"),
        ("formula tla --format json --standalone", "--standalone"),
        ("formula tla -o no/such/folder.txt", "does not exist"),
        ("formula absent.py:model", "no file"),
        (f"fixed-points {BAYES} --digits 0", "digits=0"),
        (f"fixed-points {BAYES} --digits many", "many"),
        (f"limit {BAYES}", "--start"),
        ("orbit map f=r*x --start 1 --schedule r=1..0", "ramp"),
        ("orbit map f=r*x --start 1 --schedule r=1@99999999999", "limit"),
    ],
)
def test_bad_input_gets_one_line(line, message, cli):
    assert message in cli(line).refusal


def test_model_from_a_file(cli, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(MODEL_FILE)
    points = cli("fixed-points", f"{path}:conformist", "D=1/2", "--format=json").json
    assert [point["rational"] for point in points["fixed_points"]] == ["0", "1/2", "1"]
    assert "Did you mean conformist?" in cli("formula", f"{path}:conform").err
    assert "[-2, 1]" in cli("models", path).out
    path.write_text("\nmodel = 1 / 0")
    assert "line 2: ZeroDivisionError" in cli("formula", f"{path}:model").refusal


def test_output_file_takes_its_format_from_its_name(cli, tmp_path):
    assert cli(f"fixed-points {BAYES} -o", tmp_path / "out.json") == (0, "", "")
    assert (tmp_path / "out.json").read_text() == cli(f"fixed-points {BAYES} --format json").out


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half")
        signal.raise_signal(signal.SIGINT)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_ctrl_c_stops_a_call_into_flint(tmp_path):
    path = tmp_path / "slow.py"
    path.write_text("import flint\nn = flint.fmpz(2)**1277 - 1\nprint(flush=True)\nn.factor()")
    with subprocess.Popen([*LANGDYN, "formula", path], stderr=subprocess.PIPE) as process:
        try:
            process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*LANGDYN, "models"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("--help", set()),
        *((f"fixed-points {BAYES} --format {f}", {"flint"}) for f in ("table", "csv")),
    ],
)
def test_heavy_libraries_stay_unloaded(line, allowed):
    command = [sys.executable, "-X", "importtime", *LANGDYN[1:], *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    heavy = {"flint", "sympy", "mpmath", "numpy", "scipy", "numba", "z3", "matplotlib"}
    assert loaded & heavy == allowed
