"""`latex`, which writes a result, a model or a formula as LaTeX that pastes into a paper.

Sentences and tables are made to fit the page. A table that is too wide gets a smaller font, then
wraps its cells, and then is cut into several that repeat its first column. One that is too long is
cut into several that repeat its header.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import analytic.document as doc
from analytic.algebra.real import Real
from analytic.errors import InputError
from analytic.export.boxes import PAGE, Role, height, read, text_width
from analytic.export.columns import in_one_style, with_places
from analytic.export.escape import escaped, typewritten
from analytic.export.mathematics import display, math_latex, pieces
from analytic.export.notation import symbol_table
from analytic.export.text import inline_text
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.results.result import Result
from analytic.results.typed_text import in_words

_SECTIONS = ("section", "subsection", "subsubsection")
#: Headings are set larger and in bold, so less fits on a line.
_HEADING_ROOM = 150
#: Numbers and formulas are kept whole up to this width: 30 digits and a power of ten.
UNBROKEN = 215
#: Spaces cannot stretch enough to justify lines around anything wider.
_JUSTIFIABLE = 90
#: Each font size with its width relative to the normal one.
_SIZES = (("", 1.0), (r"\small", 0.93), (r"\footnotesize", 0.855), (r"\scriptsize", 0.8))
#: The space between columns: LaTeX's own, and ours in the two smallest sizes.
_GAP, _TIGHT_GAP = 12, 6
_ROOMY = 130
_LINES_PER_TABLE = 36


def latex(
    thing: Any,
    *,
    standalone: bool = False,
    symbols: Mapping[str, str] | None = None,
    places: int | None = None,
) -> str:
    r"""A result, a `Document`, a `Real`, a model's map or a SymPy object as LaTeX for pdflatex.

    The fragment starts with a comment that names the packages it needs, and fits the line of a
    plain article. `standalone` gives a whole document. `symbols` renames symbols. `places` rounds
    every number to so many decimal places.

    >>> from analytic import Batch
    >>> print(latex(Batch(a=1), symbols={"x": "q"}))
    % Needs \usepackage{amsmath}
    \[
      f(q) = \bigl(1 - (1 - b) (1 - q)\bigr)^{K}
    \]
    <BLANKLINE>
    \noindent Ranges: $0 \le b \le 1$; any whole $K \ge 1$.
    """
    document = _as_document(thing)
    if places is not None:
        document = with_places(document, places, is_held=bool(getattr(thing, "rounding", None)))
    table = symbol_table(document, symbols)
    body, before, labels = "", None, _Labels(document)
    is_essay = any(getattr(block, "label", None) for block in document.blocks)
    for block in document.blocks:
        # A display is part of the paragraph around it. An empty line would add space.
        joins = isinstance(block, doc.Equation) and isinstance(before, doc.Paragraph | doc.Equation)
        if is_essay and isinstance(block, doc.Paragraph):
            is_labelled = isinstance(next(doc.atoms(block.text), None), doc.Strong | doc.Label)
            joins = isinstance(before, doc.Equation) and not is_labelled
            text = r"\noindent " * (not joins) + run(block.text, table, UNBROKEN).latex
        else:
            text = _block(block, table, labels)
        body += ("\n" if joins else "\n\n") * bool(body) + text
        before = block
    kinds = {type(block) for block in document.blocks}
    needs = {doc.Grid: "booktabs", doc.Figure: "graphicx"}
    packages = ["amsmath", *(name for kind, name in needs.items() if kind in kinds)]
    if is_essay:
        body = f"\\begingroup\\sloppy\n{body}\n\\par\\endgroup"
        packages += ["longtable", "hyperref"]
    preamble = rf"\usepackage{{{','.join(packages)}}}"
    if not standalone:
        return f"% Needs {preamble}\n{body}"
    opening = [r"\documentclass{article}", preamble, r"\setlength{\parskip}{\medskipamount}"]
    return "\n".join([*opening, r"\begin{document}", body, r"\end{document}"])


def _as_document(thing: Any) -> doc.Document:
    if isinstance(thing, Description):
        from analytic.verbs.formula import formula

        thing = formula(thing)
    elif hasattr(thing, "estimates"):  # A fit of `numeric`, which is slow to import.
        from analytic.verbs.summary import summary

        thing = summary(thing)
    elif hasattr(thing, "to_xarray") and hasattr(thing, "layout"):  # Its labelled arrays.
        from analytic.results.arrays import FloatTable

        thing = FloatTable(thing)
    if isinstance(thing, doc.Document):
        return thing
    if isinstance(thing, Result):
        return thing.document()
    if isinstance(thing, Real | Fraction | int) and not isinstance(thing, bool):
        return doc.Document([doc.Equation(None, doc.Exact(Real.of(thing)))])
    if isinstance(thing, Expr | bool) or hasattr(thing, "free_symbols"):
        return doc.Document([doc.Equation(None, doc.Math(thing))])
    raise InputError(
        f"a {type(thing).__name__} has no LaTeX form. "
        "Give a result, a model, a Real or a SymPy expression."
    )


class _Labels:
    """Gives each table and figure of a document a label of its own.

    A result's labels hold its model as it is typed, so that several results can share a paper.
    """

    def __init__(self, document: doc.Document) -> None:
        opening = getattr(next(iter(document.blocks), None), "text", None)
        atoms = opening if isinstance(opening, tuple) else ()
        self._model = next((atom.text for atom in atoms if isinstance(atom, doc.ModelName)), "")
        self._used: Counter[str] = Counter()

    def new(self, kind: str, title: str) -> str:
        parts = (re.findall(r"[A-Za-z0-9]+(?:\.[0-9]+)?", text) for text in (title, self._model))
        key = ":".join([kind, *("-".join(words)[:60] for words in parts if words)])
        self._used[key] += 1
        return rf"\label{{{key}{f':{self._used[key]}' * (self._used[key] > 1)}}}"


def _block(block: doc.Block, table: Mapping[str, str], labels: _Labels) -> str:
    match block:
        case doc.Heading():
            return _heading(block, table)
        case doc.Contents():
            return r"\tableofcontents"
        case doc.Equation():
            return display(block, table)
        case doc.Grid(label=doc.Label() as label):
            caption = rf"{_caption(block.caption, table)}\label{{{label.name}}}"
            body = (
                _running(block, caption, table)
                if block.widths
                else _captioned(booktabs(block, table), caption)
            )
            return f"\\begingroup\\def\\thetable{{{label.number}}}\n{body}\n\\endgroup"
        case doc.Grid(caption=None):
            return booktabs(block, table)
        case doc.Grid():
            title = re.split("[,.:]", inline_text(block.caption).lower().removeprefix("the "))[0]
            caption = _caption(block.caption, table) + labels.new("tab", title)
            return _captioned(booktabs(block, table), caption, floats=not block.is_matrix)
        case doc.Figure():
            own = block.label
            size = (
                rf"width={0.75 if own else 0.85}\linewidth,height=0.45\textheight,keepaspectratio"
            )
            key = rf"\label{{{own.name}}}" if own else labels.new("fig", block.name)
            return "\n".join(
                [
                    r"\begin{figure}[htbp]" + (rf"\def\thefigure{{{own.number}}}" if own else ""),
                    r"  \centering",
                    rf"  \includegraphics[{size}]{{{block.name}}}",
                    f"  {_caption(block.caption, table)}{key}",
                    r"\end{figure}",
                ]
            )
    return paragraph(block.text, table)


def _heading(heading: doc.Heading, table: Mapping[str, str]) -> str:
    text, label = run(heading.text, table, _HEADING_ROOM).latex, heading.label
    if heading.level == 0:
        return rf"\begin{{center}}\LARGE\bfseries {text}\end{{center}}"
    command = _SECTIONS[min(heading.level, len(_SECTIONS)) - 1]
    if label is None:
        return rf"\{command}*{{\raggedright {text}}}"
    shown, listed = (
        form * bool(label.number) + text
        for form in (rf"{label.number}\quad ", rf"\protect\numberline{{{label.number}}}")
    )
    # An appendix has a letter for its number, and no float of the text may drift into it.
    return r"\clearpage" * label.number.isalpha() + (
        f"\\{command}*{{\\raggedright {shown}}}\\label{{{label.name}}}\n"
        rf"\addcontentsline{{toc}}{{{command}}}{{{listed}}}"
    )


def _running(grid: doc.Grid, caption: str, table: Mapping[str, str]) -> str:
    """A table of text that may break between any two rows."""
    shape = "".join(rf"p{{\dimexpr{share}\linewidth-2\tabcolsep}}" for share in grid.widths)
    header, *rows = (
        " & ".join(
            rf"\raggedright {run(cell, table, max(share * PAGE, _JUSTIFIABLE)).latex}"
            for cell, share in zip(row, grid.widths, strict=True)
        )
        + r" \tabularnewline"
        for row in (grid.header, *grid.rows)
    )
    head = rf"\toprule {header} \midrule"
    return "\n".join(
        [
            r"\small\setlength{\LTcapwidth}{\linewidth}\setlength{\tabcolsep}{4pt}",
            rf"\begin{{longtable}}{{{shape}}}",
            caption.removeprefix(r"\sloppy") + r" \tabularnewline",
            rf"{head} \endfirsthead {head} \endhead \bottomrule \endfoot",
            "\n\\addlinespace[2pt]\n".join(rows),
            r"\end{longtable}",
        ]
    )


def _caption(caption: doc.Inline, table: Mapping[str, str]) -> str:
    return rf"\sloppy\caption{{{run(caption, table, _HEADING_ROOM).latex}}}"


def _captioned(tables: str, caption: str, *, floats: bool = True) -> str:
    """One `tabular` floats. Several would not fit a float, and follow their caption in the text."""
    if floats and tables.count(r"\begin{tabular}") == 1:
        return f"\\begin{{table}}[htbp]\n{caption}\n{tables}\n\\end{{table}}"
    in_text = r"\expandafter\def\csname @captype\endcsname{table}"
    return f"\\begingroup{in_text}\n{caption}\\endgroup\\nopagebreak\n{tables}"


class Run(NamedTuple):
    """Text-mode LaTeX, with its width on one line and the width of its widest unbreakable part."""

    latex: str
    width: float
    widest: float
    height: float = 1


def run(inline: doc.Inline, table: Mapping[str, str], room: float) -> Run:
    """`inline`, with places to break at in any part that is wider than `room`."""
    latex, total, widest, lines, word = "", 0.0, 0.0, 1.0, 0.0
    for part in _parts(inline, table, room):
        is_break = part.latex in (" ", _BREAK.latex, _CUT.latex)
        if word and word + part.width > room + 10 and not is_break:
            latex, word = latex + _BREAK.latex, 0
        latex, total, lines = latex + part.latex, total + part.width, max(lines, part.height)
        word = 0 if is_break else word + part.width
        widest = max(widest, word)
    return Run(latex, total, widest, lines)


_BREAK = Run("\\allowbreak{}", 0, 0)
#: Inside a number or a word. The source gets a new line too, since TeX limits their length.
_CUT = Run("\\hspace{0pt}%\n", 0, 0)


def _parts(atom: doc.Inline, table: Mapping[str, str], room: float) -> Iterator[Run]:
    if isinstance(atom, doc.Emphasis):
        yield from (Run(r"\textit{", 0, 0), *_parts(tuple(atom), table, room), Run("}", 0, 0))
    elif isinstance(atom, doc.Raised):
        inside = run(tuple(atom), table, PAGE)
        yield Run(rf"\textsuperscript{{\normalfont\sffamily\,{inside.latex}}}", 0, 0)
    elif isinstance(atom, tuple):
        yield from (part for inner in atom for part in _parts(inner, table, room))
    elif isinstance(atom, doc.ModelName):
        yield from _parts(in_words(atom), table, room)
    elif isinstance(atom, doc.Label):
        yield Run(rf"\leavevmode\phantomsection\label{{{atom.name}}}", 0, 0)
    elif isinstance(atom, doc.EndOfProof):
        yield Run(r"\nobreak\hfill\penalty50\hbox{}\nobreak\hfill\quad\rule{1ex}{1ex}", 0, 0)
    elif isinstance(atom, doc.Link) and atom.label:
        text = escaped(atom.text)
        link = rf"\protect\hyperref[{atom.label}]{{\textup{{{text.replace(' ', '~', 1)}}}}}"
        yield Run(link, text_width(text), 0)
    elif isinstance(atom, doc.Strong):
        yield from _words(inline_text(atom), lambda word: rf"\textbf{{{escaped(word)}}}", room)
    elif atom is None or isinstance(atom, str | bool | doc.Verbatim | doc.Link):
        yield from _words(
            inline_text(atom), typewritten if isinstance(atom, doc.Verbatim) else escaped, room
        )
    else:
        yield from _formula(math_latex(atom, table), room)


def _words(text: str, typeset: Callable[[str], str], room: float) -> Iterator[Run]:
    for word in re.findall(r" +|[^ ]+", text):
        if word.isspace():
            yield Run(" ", 5.3 if typeset is typewritten else 3.6, 0)
            continue
        is_whole = text_width(typeset(word)) <= room
        size = len(word) if is_whole else 4 if word.isascii() else 1
        for start in range(0, len(word), size):
            latex = typeset(word[start : start + size])
            yield from [_CUT] * (start > 0)
            yield Run(latex, text_width(latex), 0)


def _formula(latex: str, room: float) -> Iterator[Run]:
    for place, piece in enumerate(pieces(read(latex), room)):
        inside = read(piece.latex)
        if piece.continues:
            yield _CUT
        elif place:
            yield _BREAK
        # An empty group keeps the space before a sign that now starts a formula.
        opens = place > 0 and inside[0].role in (Role.SIGN, Role.RELATION, Role.TIMES)
        after_comma = r"\," * piece.latex.endswith(",")
        # A long fraction is hard to read at the size of an index.
        style = r"\displaystyle " * (height(inside) > 1 and piece.width > _JUSTIFIABLE)
        yield Run(
            f"${style}{'{}' * opens}{piece.latex}{after_comma}$", piece.width, 0, height(inside)
        )


def paragraph(inline: doc.Inline, table: Mapping[str, str]) -> str:
    """A paragraph that TeX can break without an overfull line."""
    text = run(inline, table, UNBROKEN)
    if text.width <= PAGE - 20:
        return rf"\noindent {text.latex}"
    if text.widest > _JUSTIFIABLE:
        return f"\\begin{{flushleft}}\n{text.latex}\n\\end{{flushleft}}"
    return f"\\begin{{sloppypar}}\\noindent\n{text.latex}\n\\end{{sloppypar}}"


class _Column(NamedTuple):
    #: The header first.
    cells: list[Run]

    @property
    def width(self) -> float:
        return max(cell.width for cell in self.cells)

    @property
    def least(self) -> float:
        """The narrowest that it can be made, short of a ribbon of very many lines."""
        return max(*(cell.widest for cell in self.cells), min(self.width / 4, _ROOMY))


def booktabs(grid: doc.Grid, table: Mapping[str, str]) -> str:
    """One or more centred `tabular`s."""
    grid = in_one_style(grid)
    by_column = list(zip(grid.header, *grid.rows, strict=True))
    columns = [_Column([run(cell, table, UNBROKEN) for cell in cells]) for cells in by_column]
    # A formula in the last column stays whole if the other columns leave it the room.
    room = max(UNBROKEN, _spare([*(column.width for column in columns[:-1]), 0], _SIZES[-2][1]))
    if room > UNBROKEN < columns[-1].width:
        columns[-1] = _Column([run(cell, table, room) for cell in by_column[-1]])
    groups = list(_groups(columns))
    layouts = [_layout(group) for group in groups]
    heights = [_heights(group, widths) for group, (_, widths) in zip(groups, layouts, strict=True)]
    if any(lines[0] + max(lines) > _LINES_PER_TABLE for lines in heights):
        return _as_paragraphs(grid, table)
    return "\n".join(
        _tabular(group, *layout, rows)
        for group, layout, lines in zip(groups, layouts, heights, strict=True)
        for rows in _pages(lines)
    )


def _spare(widths: Sequence[float], scale: float) -> float:
    return (PAGE - _gap(scale) * (len(widths) - 1)) / scale - sum(widths)


def _gap(scale: float) -> int:
    return _GAP if scale > _SIZES[-2][1] else _TIGHT_GAP


def _groups(columns: list[_Column]) -> Iterator[list[_Column]]:
    """Columns that can stand side by side, each group led by the first column or a row number."""

    def fit(group: list[_Column]) -> bool:
        return _spare([column.least for column in group], _SIZES[-1][1]) >= 0

    key, *others = columns
    if not fit(columns) and not all(fit([key, column]) for column in others):
        numbers = [
            Run(str(n or ""), 5.0 * len(str(n)), 5.0 * len(str(n))) for n in range(len(key.cells))
        ]
        key, others = _Column(numbers), columns
    group = [key]
    for column in others:
        if not fit([*group, column]):
            yield group
            group = [key]
        group.append(column)
    yield group


def _layout(columns: list[_Column]) -> tuple[str, list[float | None]]:
    """The font size, and for each column that wraps its width in points of the normal size."""
    for size, scale in _SIZES:
        if _spare([column.width for column in columns], scale) >= 0:
            return size, [None] * len(columns)
    least = [column.least for column in columns]
    size, scale = _SIZES[-2] if _spare(least, _SIZES[-2][1]) >= 0 else _SIZES[-1]
    spare = _spare(least, scale)
    widths: list[float | None] = [None] * len(columns)
    # Columns that need little to stay whole get it first. The others share what is left.
    order = sorted(enumerate(columns), key=lambda pair: pair[1].width - pair[1].least)
    for place, (index, column) in enumerate(order):
        wanted, share = column.width - column.least, spare / (len(columns) - place)
        spare -= min(wanted, share)
        widths[index] = None if wanted <= share else column.least + share
    return size, widths


def _heights(columns: list[_Column], widths: list[float | None]) -> list[float]:
    """The most lines that each row can take."""

    def lines(cell: Run, width: float | None) -> float:
        if width is None or cell.width <= width:
            return cell.height
        return cell.height * math.ceil(cell.width / max(width - cell.widest, width / 2))

    rows = zip(*(column.cells for column in columns), strict=True)
    return [max(map(lines, row, widths)) for row in rows]


def _pages(heights: list[float]) -> Iterator[range]:
    first, used = 1, heights[0]
    for row in range(1, len(heights)):
        if used + heights[row] > _LINES_PER_TABLE:
            yield range(first, row)
            first, used = row, heights[0]
        used += heights[row]
    yield range(first, len(heights))


def _tabular(columns: list[_Column], size: str, widths: list[float | None], rows: range) -> str:
    scale = dict(_SIZES)[size]
    shape = "".join("l" if w is None else rf"p{{{w * scale / PAGE:.3f}\linewidth}}" for w in widths)
    heights = _heights(columns, widths)

    def line(row: int) -> str:
        cells = (
            r"\raggedright " * (width is not None) + column.cells[row].latex
            for column, width in zip(columns, widths, strict=True)
        )
        # A ragged last cell takes \\ for itself.
        end = r" \\" if widths[-1] is None else r" \tabularnewline"
        is_close = row in rows[:-1] and max(heights[row : row + 2]) > 1
        return "  " + " & ".join(cells) + end + r" \addlinespace[5pt]" * is_close

    return "\n".join(
        [
            rf"\begin{{center}}{size}"
            + rf"\setlength{{\tabcolsep}}{{{_TIGHT_GAP // 2}pt}}" * (_gap(scale) == _TIGHT_GAP),
            rf"\begin{{tabular}}{{@{{}}{shape}@{{}}}}",
            r"  \toprule",
            line(0),
            r"  \midrule",
            *map(line, rows),
            r"  \bottomrule",
            r"\end{tabular}",
            r"\end{center}",
        ]
    )


def _as_paragraphs(grid: doc.Grid, table: Mapping[str, str]) -> str:
    """The table as paragraphs, since no `tabular` can break a row that is higher than a page."""

    def labelled(row: Sequence[doc.Inline]) -> Iterator[str]:
        for label, cell in zip(grid.header, row, strict=True):
            yield paragraph((label, ": ", cell), table)

    return "\n\n\\bigskip\n".join("\n\n".join(labelled(row)) for row in grid.rows)
