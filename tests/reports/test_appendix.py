"""Reports on every kind of model."""

import math
import os
import pickle
import re
import shlex
import time
from fractions import Fraction

import pytest

import analytic as an
from analytic.cli.loading import load_model
from analytic.document import Document, Paragraph
from analytic.export.tex import latex
from analytic.export.text import to_text
from analytic.reports import appendix
from analytic.reports.appendix import worked_out
from analytic.reports.definition import definition

D = an.Parameter("D", domain=(-2, 1))
COPIED = [[1, 0], [0, 1]]
CONFORMIST = an.Model(
    COPIED,
    an.TallyLearner([1, 0], [0, (1 - D) / 3, (2 + D) / 3, 1]),
    K=3,
    name="50% $odd_{name}",
    grammars=["a&b", "#\\input"],
)
THREE = [["4/5", "1/10", "1/10"], ["1/10", "4/5", "1/10"], ["1/10", "1/10", "4/5"]]
POSTERIOR = an.Model(THREE, an.CountLearner(an.Posterior(["1/3"] * 3)), K=2)


def raising(error):
    def work():
        raise error

    return work


@pytest.mark.parametrize(
    ("work", "status", "words"),
    [
        (lambda: Document([Paragraph("all well")]), "done", "all well"),
        (lambda: time.sleep(60), "too costly", "did not finish in 2 seconds"),
        (lambda: os._exit(1), "too costly", "ended without an answer"),
        (raising(an.LimitError("too big.")), "too costly", "too big."),
        (raising(an.Undecided("too close.")), "undecided", "too close."),
        (raising(an.InputError("no number.")), "not applicable", "no number."),
        (raising(KeyError("oops")), "failed", "fault in langdyn"),
        (lambda: Document([Paragraph("word " * 5000)]), "too long", "its own command"),
    ],
)
def test_a_part_says_what_became_of_it(work, status, words):
    part = worked_out("It", work, 2 if "2 seconds" in words else 60)
    assert part.status == status
    assert words in to_text(Document(part.blocks)).lower()


def test_the_rest_is_written_when_a_part_fails(monkeypatch, tmp_path):
    def sections(model, digits):
        good = ("Good", lambda: an.fixed_points(model))
        return {"One": iter([("Bad", raising(KeyError("oops"))), good])}

    monkeypatch.setattr(appendix, "sections", sections)
    report = an.report(an.Cue(p=1, threshold="2/3", K=3), tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text()
    assert "| Bad | failed |" in text and "3 fixed points" in text
    assert report.exit_status == 1
    assert pickle.loads(pickle.dumps(report)).fields() == report.fields()


@pytest.mark.parametrize(
    "model",
    [
        an.Map("r*x*(1 - x)", r="0..4"),
        an.Cue(p=Fraction(9, 10), threshold=0.6, K=math.inf, strict=True),
        an.Bayes(noise="prior / 2", K=4, teachers=2, select="map"),
        an.GibsonWexler(K=3),
    ],
    ids=str,
)
def test_the_command_gives_the_model_again(model, monkeypatch):
    monkeypatch.setattr(appendix, "sections", lambda *_: {})
    words = shlex.split(an.report(model).fields()["command"])
    assert words[:2] == ["langdyn", "report"] and words[-2:] == ["-o", "report.pdf"]
    assert load_model(words[2], words[3:-2]) == model


def test_a_model_from_python_gets_no_false_command(monkeypatch):
    monkeypatch.setattr(appendix, "sections", lambda *_: {})
    assert "report FILE.py:NAME -o" in repr(an.report(CONFORMIST))
    assert "FILE.py:NAME" in repr(an.report(an.Model(COPIED, CONFORMIST.learner, name="tla")))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (an.TLA(K=4, teachers=2), "in equal runs from 2 speakers"),
        (an.Batch(K="inf", ties="1/2"), "weights 1, 0, -1"),
        (an.Bayes(select=2, teachers=1), "raised to the power 2"),
        (an.Regularity(concentration=1, select="map"), "L: 6 such as abc   1/60"),
        (an.GibsonWexler(greedy=False), "changes one parameter at random.\n"),
        (an.Map("x^2"), "given by the map below"),
        (an.Map("a*x^2", a="1/2"), "f(x) = a*x**2"),
        (CONFORMIST, "free, from -2 to 1"),
        (POSTERIOR, "the true emissions"),
        (an.Model(COPIED, an.TallyLearner([1, 0], "total/K")), "with chance total/K"),
        (an.Model(COPIED, an.TallyLearner([1, 0], lambda n: n % 2), K=99), "100 by 1 entries"),
        (an.Model(COPIED, an.CountLearner(lambda u, v: [u % 2, 1 - u % 2]), K=2), "(1, 1)  1   0"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_definitions(model, words):
    document = Document(list(definition(model)), model.latex_names())
    assert words in to_text(document)
    assert "\\input" not in latex(document)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "expected", "shortfalls"),
    [
        (an.TLA(), "f(\\alpha)", []),
        (an.Batch(K=2), "Regimes in $a$ and $b$", []),
        (an.Cue(p=0.9, threshold=0.6, K=10**6), "0.601852939972", ["Bifurcations in threshold"]),
        (an.Batch(a="1/3", b="1/2", K="inf"), "jumps at", []),
        (an.Map("r*x*(1 - x)", r="0..4"), "flip", []),
        (an.Regularity(concentration=1, noise=0.05, K=5), "0.281879108030", []),
        (an.GibsonWexler(K=2), "Reproducing", []),
        (POSTERIOR, "The backends agree", []),
        (CONFORMIST, "Bifurcations in $D$", []),
    ],
    ids=lambda value: str(value)[:25],
)
def test_any_model_gives_clean_latex(model, expected, shortfalls, tmp_path, pdflatex):
    report = an.report(model, tmp_path / "report.tex", timeout=120)
    source = (tmp_path / "report.tex").read_text()
    assert [part.name for part in report.shortfalls] == shortfalls
    assert expected in source
    assert not re.search(r"CRootOf|\d{16}", source)
    pdflatex(source)
