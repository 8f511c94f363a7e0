"""Reports on communities and several variables, and what a referee sees in any report."""

import re

import pytest

import analytic as an
from analytic.document import Document, Grid
from analytic.export.text import to_text
from analytic.reports.definition import definition

BAYES = an.Bayes(prior="3/5", noise="1/20", K=3)
ADULTS = an.Population(
    {"children": an.Variational(alpha="1/2", beta="1/4"), "adults": an.Cue(p=1, threshold=1, K=2)},
    contact=[["9/10", "1/10"], ["9/10", "1/10"]],
    turnover="1/2",
)
NAMED = an.Map("x*(2 - x)", name="drift & co", grammars=["OV", "VO"])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (an.Population(BAYES, communities=50, network="ring"), "50 communities, and the grammars"),
        (an.Population(BAYES, turnover="1/4"), "replace a share turnover of the speakers"),
        (ADULTS, "The learners in the community adults. A learner hears K = 2 utterances"),
        (an.Nowak(n=3), "x1, x2, x3 of L1, L2 and L3, which sum to 1"),
        (an.Variational(), "inverse proportion"),
        (an.Map({"p": "a*q", "q": "p*q"}, a="1/2"), "f_q = p*q"),
        (NAMED, "speaks OV, and the rest VO"),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else str(value)[:25],
)
def test_definitions(model, words):
    assert words in to_text(Document(list(definition(model))))


def test_tables_have_captions_and_labels_of_their_own(pdflatex):
    short, long = (Grid(["n"], [[n] for n in range(rows)], "The counts.") for rows in (2, 80))
    source = an.latex(Document([short, long]))
    assert re.findall(r"\\caption\{The counts\.\}\\label\{(.*?)\}", source) == [
        "tab:counts",
        "tab:counts:2",
    ]
    pdflatex(source)


def test_a_note_is_in_the_users_symbols():
    source = an.latex(an.stability(an.Map("x + D*x*(1 - x)*(1 - 2*x)"), 0), symbols={"D": r"\eta"})
    assert re.search(r"Left out: \$\\eta < +-1\$", source) and "texttt" not in source


@pytest.mark.slow
def test_a_report_speaks_in_symbols_and_not_as_the_command_line(tmp_path):
    an.report(an.Bayes(prior="3/5", noise="1/20"), tmp_path / "r.md", symbols={"x": r"\xi"})
    body, _, command = (tmp_path / "r.md").read_text().partition("## Reproducing")
    assert "### Bifurcations in $b$" in body and r"f(\xi)" in body and "--symbol" in command
    assert "`" not in body and "Add " not in body


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "figures"),
    [
        (an.Population(BAYES, communities=2, mixing="1/20"), {"phase", "orbit"}),
        (ADULTS, {"phase", "orbit"}),
        (an.Nowak(n=3, a="1/2", q="19/20"), {"phase", "orbit", "shares"}),
        (an.Population(an.Cue(), communities=30, network="ring"), set()),
        (NAMED, {"map", "orbits"}),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else str(value)[:25],
)
def test_reports_are_whole_and_compile(model, figures, tmp_path, pdflatex):
    assert not an.report(model, tmp_path / "r.tex", timeout=120).shortfalls
    source = (tmp_path / "r.tex").read_text()
    assert set(re.findall(r"\\label\{fig:r-(\w+)\}", source)) == figures
    assert source.count(r"\begin{tabular}") == source.count(r"\label{tab:")
    pdflatex(source)
