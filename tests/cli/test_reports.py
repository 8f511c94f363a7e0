"""`langdyn report`."""

import re
import shlex

import pytest

import analytic.reports.appendix

MINE = """
import analytic as an
D = an.Parameter("D", domain=(-2, 1))
mine = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, (1 - D) / 3, (2 + D) / 3, 1]), K=3)
"""


def test_smiths_figure_1(cli, tmp_path, pdflatex):
    outcome = cli("report bayes prior=0.6 noise=0.05 K=3 --timeout 200 -o", tmp_path / "bayes.tex")
    assert outcome == (0, "", "")
    source = (tmp_path / "bayes.tex").read_text()
    assert re.findall(r"\\subsection\*\{\\raggedright (.*)\}", source) == [
        "Definition",
        "The map",
        "Fixed points",
        "Bifurcations",
        "Figures",
        "Crosscheck",
        "Reproducing this report",
    ]
    # The watershed, the folds in the prior, and the fold in the noise.
    for digits in ("0.446696", "0.20923895051", "0.79076104949", "0.08488009"):
        assert digits in source
    assert "The backends agree" in source and "langdyn 0." in source
    assert len(list(tmp_path.glob("bayes-*.pdf"))) == source.count("includegraphics") == 4
    assert not re.search(r"CRootOf|(?<![\d.])\d{8}", source)
    pdflatex(source)


@pytest.mark.slow
def test_the_printed_command_writes_the_same_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's mine.py").write_text(MINE)
    assert cli("report", "it's mine.py:mine", "D=-1..1", "--digits=5", "-o", "a b.md").status == 0
    before = {path.name: path.read_bytes() for path in tmp_path.glob("a*")}
    command = re.search(r"^`langdyn (.*)`$", before["a b.md"].decode(), re.MULTILINE)[1]
    assert shlex.split(command)[1:3] == ["it's mine.py:mine", "D=-1..1"]
    (tmp_path / "a b.md").unlink()
    assert cli(command).status == 0
    assert {path.name: path.read_bytes() for path in tmp_path.glob("a*")} == before
    assert len(before) == 2


def test_parts_that_run_out_of_time_say_so(cli, tmp_path):
    outcome = cli("report tla a=1/3 b=1/2 K=4 --timeout 1e-6 -o", tmp_path / "r.md")
    assert outcome.status == 0 and "The fixed points: too costly." in outcome.err
    text = (tmp_path / "r.md").read_text()
    assert "did not finish" in text and "--timeout 1e-06" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o r.pdf", "apt install texlive-latex-base"),
        ("-o r.docx", ".pdf, .tex or .md"),
        ("-o missing/r.md", "folder does not exist"),
        ("-o r.md --timeout 0", "timeout=0"),
        ("-o r.md --digits 0", "digits=0"),
        ("q=1 -o r.md", "no parameter 'q'"),
    ],
)
def test_refusals_come_before_any_work(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(analytic.reports.appendix, "sections", None)
    assert message in cli(f"report tla {words}").refusal
    assert not list(tmp_path.iterdir())
