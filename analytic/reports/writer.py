"""Writes a document as a .pdf, .tex or .md file, with its figures."""

import hashlib
import itertools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from analytic.document import Contents, Document, Figure
from analytic.errors import InputError, LimitError, quoted
from analytic.export.markdown import to_markdown
from analytic.export.tex import latex
from numeric.files import check_writable, whole_file

_PDFLATEX_SECONDS = 300
#: Only packages that every installation of LaTeX has. The page is A4, with a text of 410 points.
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage{amsmath,booktabs,graphicx}
\addtolength{\textwidth}{65pt}
\addtolength{\oddsidemargin}{-32.5pt}
\addtolength{\textheight}{80pt}
\addtolength{\topmargin}{-45pt}
\setlength{\parskip}{\medskipamount}
\renewcommand{\arraystretch}{1.15}
\clubpenalty=10000
\widowpenalty=10000
\emergencystretch=3em
\raggedbottom
"""
_IN_PLACE = r"""% A figure or a table stays where it is mentioned, and two figures fit on a page.
\makeatletter
\renewenvironment{figure}[1][]
  {\par\medskip\noindent\begin{minipage}{\linewidth}\def\@captype{figure}\textheight=0.8\textheight}
  {\end{minipage}\par\medskip}
\renewenvironment{table}[1][]
  {\par\noindent\begin{minipage}{\linewidth}\def\@captype{table}}
  {\end{minipage}\par\medskip}
\makeatother
"""
#: For a derivation, whose text refers to its tables and figures by number, so that they may float.
_NUMBERED = r"""\usepackage{longtable,color}
\definecolor{link}{rgb}{0.05,0.2,0.55}
\usepackage[colorlinks,allcolors=link,linktocpage]{hyperref}
\setlength{\parindent}{0pt}
\binoppenalty=9000
\relpenalty=3000
\renewcommand{\topfraction}{0.9}
\renewcommand{\bottomfraction}{0.7}
\renewcommand{\textfraction}{0.08}
\renewcommand{\floatpagefraction}{0.8}
"""
_FRONT = r"""% The title and the contents have a page each.
\AtBeginDocument{\thispagestyle{empty}\vspace*{0.25\textheight}}
\let\plaincontents\tableofcontents
\renewcommand{\tableofcontents}
  {\clearpage{\setlength{\parskip}{0pt}\linespread{0.95}\small\plaincontents}\clearpage}
% A table or a figure that still waits for room is set before the next chapter begins.
\makeatletter
\let\plainsection\section
\renewcommand{\section}{\par\ifx\@deferlist\@empty\else\clearpage\fi\plainsection}
\makeatother
"""
#: LaTeX learns page numbers in one run and prints them in the next, which may move them.
_MOST_RUNS = 4
#: In each image's metadata. It tells a figure that may be replaced from any other file.
_SIGNATURE = "figure of a langdyn document"
_DOTS_PER_INCH = {"pdf": 300, "png": 120}
_INCHES = (5.2, 3.7)
#: For a square plot with a long legend under it.
_SQUARE = (5.2, 5.0)
_INCHES_PER_ROW = 1.0


def checked_path(path: str | PathLike[str]) -> Path:
    """Refuse a file that cannot be written, so that no work is wasted on it."""
    target = Path(path)
    if target.suffix.lower() not in (".pdf", ".tex", ".md"):
        raise InputError(
            f"{quoted(target)} names no kind of document. End it in .pdf, .tex or .md."
        )
    check_writable(target)
    if target.suffix.lower() == ".pdf" and shutil.which("pdflatex") is None:
        raise InputError(
            "a PDF needs pdflatex, which was not found. Install TeX Live (on Debian or Ubuntu: apt "
            "install texlive-latex-base texlive-latex-recommended), or write a .tex or .md file."
        )
    return target


def write(document: Document, path: str | PathLike[str]) -> None:
    """Save `document`. The figures of a .tex or .md file go beside it, under names of their own."""
    target = checked_path(path)
    if target.suffix.lower() == ".pdf":
        files = {target: _compiled(document)}
    else:
        is_tex = target.suffix.lower() == ".tex"
        suffix = "pdf" if is_tex else "png"
        named = _named(document, target, suffix)
        files = {
            target.with_name(f"{block.name}.{suffix}"): _image(block, suffix)
            for block in named.blocks
            if isinstance(block, Figure)
        }
        text = _standalone(named) if is_tex else markdown(document, target)
        files[target] = text.encode(errors="backslashreplace")
    for file, content in files.items():
        with whole_file(file) as draft:
            draft.write_bytes(content)


def markdown(document: Document, path: Path) -> str:
    """The text of the Markdown file at `path`."""
    return to_markdown(_named(document, path, "png")) + "\n"


def _standalone(document: Document) -> str:
    packages, _, body = latex(document).partition("\n")
    style = _NUMBERED if "hyperref" in packages else _IN_PLACE
    style += _FRONT * any(isinstance(block, Contents) for block in document.blocks)
    return f"{_PREAMBLE}{style}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def _named(document: Document, path: Path, suffix: str) -> Document:
    """`document` with each figure named for its file, which is new or holds an earlier figure."""
    taken: set[str] = set()
    blocks = list(document.blocks)
    for place, block in enumerate(blocks):
        if isinstance(block, Figure):
            stem = f"{_plain(path.stem)}-{_plain(block.name)}"
            names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
            name = next(
                name
                for name in names
                if name.lower() not in taken and _is_free(path.with_name(f"{name}.{suffix}"))
            )
            taken.add(name.lower())
            blocks[place] = replace(block, name=name)
    return replace(document, blocks=blocks)


def _plain(name: str) -> str:
    """A name that LaTeX and a link take as it is. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60]
    if plain == name:
        return name
    return f"{plain}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}".lstrip("-")


def _is_free(file: Path) -> bool:
    try:
        is_plain = file.is_file() and not file.is_symlink()
        return _SIGNATURE.encode() in file.read_bytes() if is_plain else not file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _compiled(document: Document) -> bytes:
    with tempfile.TemporaryDirectory(prefix="langdyn-") as folder:
        source = Path(folder, "document.tex")
        write(document, source)
        has_links = r"{hyperref}" in source.read_text(encoding="utf-8")
        places = None
        for _ in range(_MOST_RUNS if has_links else 1):
            _pdflatex(source)
            before, places = places, source.with_suffix(".aux").read_bytes()
            if places == before:
                break
        return source.with_suffix(".pdf").read_bytes()


def _pdflatex(source: Path) -> None:
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    try:
        done = subprocess.run(
            ["pdflatex", *options, source.name],
            cwd=source.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PDFLATEX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"pdflatex did not finish in {_PDFLATEX_SECONDS} seconds. Write a .tex file."
        ) from None
    if done.returncode:
        complaint = re.search(r"^! (.*?)\.?$", done.stdout, re.MULTILINE)
        raise InputError(
            f"pdflatex stopped: {complaint[1] if complaint else 'it gave no reason'}. It needs "
            "the packages amsmath, booktabs and graphicx, and for a derivation longtable and "
            "hyperref. Write a .tex file to see the source."
        )


def images(draw: Callable[[Any], Any], is_square: bool = False) -> dict[str, bytes]:
    """A picture rendered in each format. It can stand in for a `Figure`'s `draw`."""
    import matplotlib.figure

    canvas = matplotlib.figure.Figure(_SQUARE if is_square else _INCHES, layout="constrained")
    draw(canvas.add_subplot())
    return {kind: _rendered(canvas, kind) for kind in _DOTS_PER_INCH}


def _image(figure: Figure, kind: str) -> bytes:
    """The figure as "pdf" or "png"."""
    drawing = figure.draw
    return drawing[kind] if isinstance(drawing, dict) else _rendered(drawing, kind, _INCHES)


def _rendered(drawing: Any, kind: str, size: tuple[float, float] | None = None) -> bytes:
    from analytic.plot.files import rendered

    return rendered(drawing, kind, size=size, dpi=_DOTS_PER_INCH[kind], creator=_SIGNATURE)


def in_panels(draw: Callable[[Any], Any], panels: tuple[int, int], ax: Any) -> None:
    """Give `draw` a grid of axes in place of `ax`, unless there is one panel."""
    if panels == (1, 1):
        draw(ax)
        return
    canvas = ax.figure
    canvas.clear()
    canvas.set_figheight(max(2.6, _INCHES_PER_ROW * panels[0]))
    draw(canvas.subplots(*panels))
