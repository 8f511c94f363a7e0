"""Every derivation holds, a wrong step fails, and the committed pages are current."""

import functools
import inspect
import re
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import analytic as an
import derivations
from derivations.__main__ import main

PAGES = Path(__file__).parent.parent / "docs" / "derivations"
STALE = "docs/derivations is stale: run python -m derivations"


@functools.cache
def work():
    return derivations.collection()


def test_the_committed_pages_are_current():
    committed = {path.name: path.read_text(encoding="utf-8") for path in PAGES.glob("*.md")}
    assert work().pages() == committed, STALE


def test_every_link_leads_somewhere():
    pages = work().pages()
    links = {link for page in pages.values() for link in re.findall(r"\]\(([^)]+)\)", page)}
    figures = {link for link in links if link.endswith(".png")}
    assert figures == {path.name for path in PAGES.glob("*.png")}, STALE
    places = set()
    for name, page in pages.items():
        headings = re.findall(r"^#+ (.*)", page, re.MULTILINE)
        slugs = [re.sub(r"[.,:'=/]", "", heading).lower().replace(" ", "-") for heading in headings]
        anchors = [*slugs, *re.findall(r'<a id="([^"]+)">', page)]
        assert len(set(anchors)) == len(anchors)
        places |= {f"{name}#{anchor}" for anchor in anchors}
    assert links - figures <= places


def test_every_check_is_marked_and_every_table_and_figure_is_mentioned():
    for name, page in work().pages().items():
        text = page.partition("## Checks")[0].partition("## Index")[0]
        for anchor in re.findall(r'<a id="((?:check|table|figure)-[^"]+)">', page):
            assert f"({name}#{anchor})" in text
        assert len(re.findall(r"^\| ---", page, re.M)) == page.count("**Table ")


def test_markdown_leaves_the_mathematics_alone():
    for page in work().pages().values():
        assert "<em>" not in MarkdownIt().enable("table").render(page)


def test_code_checks_every_step():
    unchecked = [
        step.title
        for chapter in work().chapters.values()
        for step in chapter.steps
        if all(check.kind == "argument" for check in step.checks)
    ]
    assert unchecked == []


@pytest.mark.parametrize(
    ("chapter", "right", "wrong", "step"),
    [
        ("tla", "[[A, -A], [-B, B]]", "[[A, -A], [B, B]]", 2),
        ("tla", "b**K / 2, 1 - a**K / 2", "b**K / 2, a**K / 2", 4),
        ("tla", "stays**2 + sum", "stays + sum", 5),
        ("tla-dynamics", '"0 < a < 1 and', '"0 <= a <= 1 and 0 <= b <= 1 or', 1),
        ("tla-dynamics", "L = 1 - 1 / (2 * x)", "L = 1 - 1 / x", 3),
        ("tla-dynamics", "[(0, half), (1, 2)]", "[(0, 2), (1, half)]", 4),
        ("batch", "Fraction(n3, length) <=", "Fraction(n3, length) <", 1),
        ("batch", 'iff b > 1 - 1/K")', 'iff b >= 1 - 1/K")', 3),
        ("cue", "y ** (n - 1) * (1 - y)", "y**n * (1 - y)", 2),
        ("cue", "(n - 1 - (K - 1) * y)\n", "(n - (K - 1) * y)\n", 2),
        ("bayes", '(points[1].value, "0.446696")', '(points[1].value, "0.4465")', 3),
        ("bayes", '"0.99761", (', '"0.997", (', 4),
        ("bistability", "24 * u**2 - 12 * u + 1", "24 * u**2 - 12 * u + 2", 2),
        ("regularity", "sp.gamma(m + k * alpha)", "sp.gamma(m + alpha)", 1),
        ("contact", "W = x / (x + w * (1 - x))", "W = w * x / (w * x + 1 - x)", 1),
        ("contact", "- 21 * u + 4))", "- 20 * u + 4))", 3),
    ],
)
def test_a_step_made_wrong_fails(chapter, right, wrong, step):
    source = inspect.getsource(sys.modules[derivations.CHAPTERS[chapter].__module__])
    assert source.count(right) == 1
    altered = {}
    exec(source.replace(right, wrong), altered)
    with pytest.raises(an.CheckFailed, match=f", step {step}: "):
        altered["derive"]()


def test_a_wrong_toolkit_fails_too(monkeypatch):
    monkeypatch.setattr(an, "Cue", functools.partial(an.Cue, strict=True))
    with pytest.raises(an.CheckFailed, match="step 1: "):
        derivations.CHAPTERS["cue"]()


@pytest.mark.slow
def test_one_command_writes_the_paper_and_the_pages(tmp_path, pdflatex, monkeypatch):
    done = work()
    monkeypatch.setattr("derivations.__main__.collection", lambda: done)
    (tmp_path / "pages").mkdir()
    assert main(["-o", str(tmp_path / "all.tex"), "--pages", str(tmp_path / "pages")]) == 0
    assert {p.name for p in (tmp_path / "pages").iterdir()} == {p.name for p in PAGES.iterdir()}
    source = (tmp_path / "all.tex").read_text()
    assert not re.search(r"CRootOf|\d{18}", source)
    labels = re.findall(r"\\label\{([^}]+)\}", source)
    assert len(set(labels)) == len(labels)
    assert set(re.findall(r"\\hyperref\[([^]]+)\]", source)) <= set(labels)
    pdflatex(source)
