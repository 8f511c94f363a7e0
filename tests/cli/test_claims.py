import pytest
import sympy


def test_exit_statuses(cli):
    def status(K, claim):
        return cli(f"verify batch a=1 {K} --timeout 5 --claim", claim).status

    assert status("K=2..4", "attracts(1) iff b >= 1 - 1/K") == 0
    assert status("", "stable(1) iff b >= 1 - 1/K") == 1
    assert status("b=1/2", "count <= 2") == 3


def test_the_verdict_as_json(cli):
    found = cli("verify cue K=3 threshold=2/3 --claim 'count != 2' --format json").json
    assert (found["verdict"], found["excluded"]) == ("refuted", [])
    assert found["counterexample"]["p"]["rational"] == "8/9" and found["method"]


def test_every_assumption_counts(cli):
    assert cli("verify tla K=2 --assume 'a > 0' --assume 'b > 0' --claim 'a*b > 0'").status == 0


def test_a_condition_reads_back(cli):
    found = cli("stability tla K=inf --at 0 --format json").json
    names = {name: sympy.Symbol(name) for name in found["symbols"]}
    assert sympy.sympify(found["condition"], names) == (names["a"] > names["b"])
    assert sympy.sympify(found["fixed_when"], names) == (names["b"] < 1)


def test_a_model_from_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import analytic as an\n"
        "class Mine(an.Model): pass\n"
        "rule = an.TallyLearner([1, 0], lambda total, K: int(total == K))\n"
        "mine = Mine([['p', '1 - p'], [0, 1]], rule)\n"
    )
    assert cli(f"verify {tmp_path}/mine.py:mine K=2..3 --claim 'stable(0)'").status == 0


def test_refusals(cli):
    assert "character 8" in cli("verify tla K=2 --claim 'count =! 2'").refusal
    assert "has 8 grammars" in cli("stability gibson-wexler K=2 --at 0").refusal


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "verify cue K=10 threshold=3/5 --claim 'stable_count >= 0 and count != 2'",
        "stability cue K=4 --at 0",
        "fixed-points bayes K=2",
    ],
)
def test_latex_compiles(cli, pdflatex, line):
    assert pdflatex(cli(f"{line} --format latex").out).exists()


@pytest.mark.slow
def test_a_certificate_stands_in_for_putting_a_value_back(cli):
    command = "bifurcations bayes prior=0.6 K=1000 --vary noise --format json"
    whole, part = cli(command).json, cli(f"{command} --put-back 1").json
    assert len(whole["bifurcations"]) > 1 and part["bifurcations"] == whole["bifurcations"][:1]
    assert part["phases"] == whole["phases"][:2]
