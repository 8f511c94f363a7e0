import csv
import io
from fractions import Fraction as F

import pytest
import sympy


def read_back(text, answer):
    return sympy.sympify(text, {name: sympy.Symbol(name) for name in answer["symbols"]})


def test_one_learner_and_its_target(cli):
    answer = cli("chain gibson-wexler --of learner --at SVO-V2 --format json").json
    assert answer["matrix"][0] == ["1/2", "1/6", "0", "0", "1/3", "0", "0", "0"]
    assert answer["exact"] is True
    assert answer["reaches_target"] == ["2/3", "0", "2/5", "0", "1", "1", "1", "1"]
    assert [law.index("1") for law in answer["stationary"]] == [1, 4]
    assert answer["local_maxima"] == ["VOS+V2", "OVS+V2"]


def test_a_symbolic_power_reads_back(cli):
    answer = cli("chain tla --of learner --power m --format json").json
    T, power = (sympy.Matrix(read_back(answer[key], answer)) for key in ("matrix", "power"))
    for point in ({"a": F(1, 3), "b": F(1, 2), "x": F(1, 7)}, {"a": 1, "b": 1, "x": F(1, 7)}):
        assert power.subs(point).subs("m", 3) == T.subs(point) ** 3
        assert bool(read_back(answer["holds_when"], answer).subs(point)) == (point["a"] != 1)


def test_digits_are_labelled(cli):
    line = "chain bayes prior=0.6 noise=0.05 K=3 --size 60 --digits 12"
    answer = cli(f"{line} --format json").json
    assert (answer["exact"], answer["digits"], len(answer["matrix"])) == (False, 12, 61)
    assert sum(map(F, answer["stationary"][0])) == pytest.approx(1, abs=1e-11)
    assert "certified to 12 significant digits" in cli(line).out


def test_a_large_population_stays_readable(cli, on_screen):
    line = "chain cue p=1 threshold=0.6 K=5 --size 260"
    assert len(on_screen(line).out.splitlines()) < 50
    rows = list(csv.DictReader(io.StringIO(cli(f"{line} --format csv").out)))
    assert len(rows) == 261 and len(rows[0]) < 15 and float(rows[130]["fixation"]) == 0.5


def test_first_passage(cli):
    answer = cli("chain map f=1/2 --size 2 --until 0 --until 2 --no-matrix --format json").json
    assert (answer["absorption_times"], answer["matrix"]) == (["0", "2", "0"], None)


def test_a_part_past_its_limit_is_left_out_with_the_reason(cli):
    answer = cli("chain map f=1/10+3*x*(1-x) --size 110 --no-matrix --format json").json
    assert answer["second_eigenvalue"] is None and len(answer["stationary"][0]) == 111
    assert "111 recurrent states" in answer["omitted"]["second_eigenvalue"]


def test_names_stay_text(cli, tmp_path, pdflatex):
    names = ["=1+1", r"\bad{_x}&50%", "#2 $é^~"]
    table = tmp_path / "my_50%.tsv"
    rows = "".join(f"{name}\t{s}\n" for n, name in enumerate(names) for s in (n, "all"))
    table.write_text("grammar\tsentence\n" + rows, encoding="utf-8")
    line = ("chain triggers --at uniform", f"languages={table}", "--format")
    assert cli(*line, "json").json["states"] == names
    cells = list(csv.reader(io.StringIO(cli(*line, "csv").out)))
    assert [row[0] for row in cells[1:]] == ["'=1+1", *names[1:]]
    assert not any(cell.startswith("=") for row in cells for cell in row)
    source = cli(*line, "latex").out
    assert r"\bad" not in source and pdflatex(source).exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "tla --of learner --power m",
        "bayes K=2",
        "gibson-wexler K=128",
        "gibson-wexler --at SVO-V2 --power m",
        "gibson-wexler --of learner",
        "cue p=0.9 threshold=0.6 K=5 --size 150",
    ],
)
def test_latex_compiles(cli, pdflatex, line):
    assert pdflatex(cli(f"chain {line} --format latex").out).exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tla --of population", "Add one, as in --size 100"),
        ("tla --of learner --size 3", "--size is for --of population"),
        ("tla K=2 --size 0", "size=0 is too small"),
        ("tla K=2 --size 100000", "100,001 states"),
        ("tla --of learner --power a", "nor a new symbol"),
        ("tla K=2 --until L3", "no state 'L3'"),
        ("batch --of learner", "no online learner"),
        ("gibson-wexler --at SVO", "one grammar's name"),
        ("triggers languages=absent.csv", "cannot open"),
    ],
)
def test_refusals(cli, line, message):
    assert message in cli(f"chain {line}").refusal
