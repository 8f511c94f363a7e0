"""Documents as files."""

import re

import pytest

import analytic as an
from analytic.document import Document, Figure, Heading, Notation, Paragraph
from analytic.reports.writer import write

DOCUMENT = Document(
    [Heading("100% & more"), Figure("line", lambda ax: ax.plot([0, 1]), "A line_with #marks")]
)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_figure_replaces_only_an_earlier_figure(tmp_path):
    (tmp_path / "paper-line.png").write_bytes(b"a photograph")
    (tmp_path / "paper-line-2.png").symlink_to(tmp_path / "nowhere")
    for _ in range(2):
        write(DOCUMENT, tmp_path / "paper.md")
        assert names(tmp_path) == [
            "paper-line-2.png",
            "paper-line-3.png",
            "paper-line.png",
            "paper.md",
        ]
    assert (tmp_path / "paper-line.png").read_bytes() == b"a photograph"
    assert (tmp_path / "paper-line-3.png").read_bytes().startswith(b"\x89PNG")
    assert "(paper-line-3.png)" in (tmp_path / "paper.md").read_text()


def test_tex_compiles_beside_its_figures_whatever_its_name(tmp_path, pdflatex):
    for name in ("my 100% {draft}.tex", "my 100% {draft}.tex", "my 100# {draft}.tex"):
        write(DOCUMENT, tmp_path / name)
    assert len(list(tmp_path.glob("*.pdf"))) == 2
    source = (tmp_path / name).read_text()
    assert re.search(r"includegraphics\[.*\]\{[\w-]+\}", source)
    assert pdflatex(source).stat().st_size > 1000


def test_a_pdf_leaves_nothing_else_behind(tmp_path, pdflatex):
    write(DOCUMENT, tmp_path / "paper.PDF")
    assert names(tmp_path) == ["paper.PDF"]
    assert (tmp_path / "paper.PDF").read_bytes().startswith(b"%PDF")


def test_latex_that_fails_keeps_the_old_file(tmp_path, pdflatex):
    (tmp_path / "paper.pdf").write_text("old")
    with pytest.raises(an.InputError, match="Undefined control sequence"):
        write(Document([Paragraph(Notation("", r"\nosuchthing"))]), tmp_path / "paper.pdf")
    assert (tmp_path / "paper.pdf").read_text() == "old"


def test_pdflatex_has_no_shell_escape(tmp_path, pdflatex):
    # The primitive is 0 if shell escape is off, and 2 if it is merely restricted.
    probe = Notation("", r"x\ifnum\pdfshellescape>0 \nosuchthing\fi")
    write(Document([Paragraph(probe)]), tmp_path / "paper.pdf")
    assert names(tmp_path) == ["paper.pdf"]
