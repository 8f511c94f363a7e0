"""Numbers and formulas as LaTeX for math mode: on one line, or broken to fit the page.

A *joint* is a place where a line may break. A word such as "and" is tried first, then a comma, a
relation and a plus or minus sign. Only then is a product, a bracket or a fraction opened up.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from analytic.algebra.real import number_latex
from analytic.document import Atom, Equation, Exact, Math, Notation
from analytic.export.algebraic import in_full
from analytic.export.boxes import DIGIT, PAGE, Box, Role, height, read, source, width
from analytic.export.notation import with_symbols
from analytic.export.text import inline_text
from analytic.models.expression import Expr

#: A longer left side gets no column of its own.
_WIDEST_LEFT = 70
#: An indent, a sign at the start of a line, and a mark at its end.
_MARGIN = 20
#: TeX holds a whole environment in memory.
_LINES_PER_ENVIRONMENT = 200
#: The most lines of text that a piece may be high, well inside a page.
TALLEST = 36
_JOINTS = (Role.CONNECTIVE, Role.COMMA, Role.RELATION, Role.SIGN)
_NARROWEST = 30
_TIMES, _CONTINUED = r"\times ", r"\backslash"


def math_latex(atom: Atom, table: Mapping[str, str]) -> str:
    """A number, an interval or a formula, on one line. `table` gives the symbols."""
    match atom:
        case Notation():
            return with_symbols(atom.latex, table)
        case Exact():
            return in_full(atom.number).latex
        case Math():
            from sympy.core.parameters import distribute

            from analytic.export.printers import sympy_latex

            if not isinstance(atom.expression, Expr):
                return sympy_latex(atom.expression, table)
            with distribute(False):
                return sympy_latex(atom.expression.to_sympy(), table)
    return number_latex(inline_text(atom))


def display(equation: Equation, table: Mapping[str, str]) -> str:
    """The equation as a display that may cross pages."""
    rows = _rows(equation, table)
    rows[-1] += equation.stop
    if equation.label:
        rows[-1] += rf" \tag{{{equation.label.number}}}\label{{{equation.label.name}}}"
    if len(rows) == 1:
        return f"\\[\n  {rows[0]}\n\\]"
    starts = range(0, len(rows), _LINES_PER_ENVIRONMENT)
    environments = "\n".join(
        _environment("align*", rows[start : start + _LINES_PER_ENVIRONMENT]) for start in starts
    )
    if len(rows) <= 4:
        return environments
    return f"\\begingroup\\allowdisplaybreaks\n{environments}\n\\endgroup"


def aligned(equation: Equation, table: Mapping[str, str]) -> str:
    """The equation, broken into lines as by `display`, for use inside math mode."""
    rows = _rows(equation, table)
    rows[-1] += equation.stop
    body = rows[0] if len(rows) == 1 else _environment("aligned", rows)
    return rf"{body} \qquad \text{{({equation.label.number})}}" if equation.label else body


def _environment(name: str, rows: list[str]) -> str:
    body = " \\\\\n  ".join(rows)
    return f"\\begin{{{name}}}\n  {body}\n\\end{{{name}}}"


def _rows(equation: Equation, table: Mapping[str, str]) -> list[str]:
    left, right = math_latex(equation.left, table), math_latex(equation.right, table)
    whole = f"{left} = {right}" if left else right
    head, boxes = read(f"{left} =") if left else [], read(right)
    if width(head) + width(boxes) <= PAGE and height(boxes) <= TALLEST:
        return [whole]
    if width(head) > _WIDEST_LEFT:
        left, head, boxes = "", [], read(whole)
    room = PAGE - width(head) - _MARGIN
    first, *rest = lines(pieces(boxes, room - 13), room)
    if not rest:
        return [f"{left} = {first}" if left else first]
    return [f"{left} ={{}} & {first}" if left else f"& {first}", *(f"& {row}" for row in rest)]


@dataclass(frozen=True)
class Piece:
    latex: str
    width: float
    #: What goes before this piece if it starts a line.
    lead: str = ""
    #: Whether it carries on the digits of the piece before it.
    continues: bool = False
    starts_line: bool = False


def pieces(boxes: list[Box], room: float) -> list[Piece]:
    """Pieces no wider than `room` which, side by side, mean what `boxes` mean."""
    room = max(room, _NARROWEST)
    if not boxes or (width(boxes) <= room and height(boxes) <= TALLEST):
        return [Piece(source(boxes), width(boxes))]
    for joint in _JOINTS:
        if len(parts := _split(boxes, joint)) > 1:
            return [piece for part in parts for piece in pieces(part, room)]
    return _factors(boxes, room)


def lines(cut: list[Piece], room: float) -> list[str]:
    """The pieces, filled into lines."""
    filled, used = [cut[0].latex], cut[0].width
    for piece in cut[1:]:
        if used + piece.width <= room and not piece.starts_line:
            filled[-1] += piece.latex if piece.continues else f" {piece.latex}"
            used += piece.width
        else:
            filled[-1] += _CONTINUED * piece.continues
            filled.append(piece.lead + piece.latex)
            used = piece.width + 12.3 * bool(piece.lead)
    return filled


def _split(boxes: list[Box], joint: Role) -> list[list[Box]]:
    """The boxes, cut at one kind of joint: after a comma, and before any other."""
    parts: list[list[Box]] = [[boxes[0]]]
    for before, box in itertools.pairwise(boxes):
        if joint == Role.COMMA:
            breaks = before.role == joint
        else:
            is_word = joint == Role.CONNECTIVE and _is_phrase(box)
            breaks = (box.role == joint or is_word) and not _leads(before)
        parts += [[]] * breaks
        parts[-1].append(box)
    return parts


def _is_phrase(box: Box) -> bool:
    return box.role == Role.TEXT and box.marks[1] != box.marks[1].strip()


def _leads(box: Box) -> bool:
    """Whether `box` belongs on the line of what follows it."""
    leading = (Role.CONNECTIVE, Role.RELATION, Role.SIGN, Role.TIMES, Role.PREFIX)
    return box.role in leading or _is_phrase(box)


def _factors(boxes: list[Box], room: float) -> list[Piece]:
    cut: list[Piece] = []
    waiting: list[Box] = []
    for place, box in enumerate(boxes, 1):
        if box.role == Role.COMMA and cut:
            cut[-1] = _enclosed("", [cut[-1]], source([box]), box.width)[0]
        elif _leads(box) and place < len(boxes) and width([*waiting, box]) < room / 2:
            waiting.append(box)
        else:
            is_last = all(later.role == Role.COMMA for later in boxes[place : place + 2])
            is_alone = is_last and all(b.role != Role.TIMES for b in waiting)
            first, *rest = _opened(box, room - width(waiting), is_alone)
            # Without a space before it, a bracket holds the argument of a function.
            is_factor = box.latex[0].isspace() or box.role != Role.BRACKETS
            follows_factor = cut and not _leads(boxes[place - len(waiting) - 2])
            needs_times = (
                is_factor and follows_factor and all(b.role == Role.PREFIX for b in waiting)
            )
            first = replace(
                first,
                latex=f"{source(waiting)} {first.latex}".strip(),
                width=width(waiting) + first.width,
                lead=_TIMES if needs_times else "",
            )
            cut += [first, *rest]
            waiting = []
    return cut


def _opened(box: Box, room: float, is_alone: bool) -> list[Piece]:
    """One box, rewritten if it is too large so that lines can break inside it."""
    if box.width <= room and box.height <= TALLEST:
        return [Piece(box.latex.strip(), box.width)]
    if box.exponent and box.scripts_width > room / 2:
        base = read(box.latex.removesuffix(box.scripts))
        raised = _enclosed(
            r"\mathbin{\hat{\ }} \bigl(", pieces(box.exponent, room - 20), r"\bigr)", 15
        )
        return [*pieces(base, room), *raised]
    room -= box.scripts_width
    cut = _inside(box, room, is_alone and not box.scripts)
    return _enclosed("", cut, box.scripts, box.scripts_width)


def _inside(box: Box, room: float, is_alone: bool) -> list[Piece]:
    bare = box.latex.removesuffix(box.scripts).strip()
    match box.role:
        case Role.DIGITS:
            starts = range(0, len(bare), 5)
            return [Piece(bare[i : i + 5], DIGIT * 5, continues=i > 0) for i in starts]
        case Role.BRACKETS if [inner.role for inner in box.parts[0]] == [Role.ARRAY]:
            return _entries(box.parts[0][0], room)
        case Role.BRACKETS:
            return _bracketed(box.parts[0], room, *box.marks)
        case Role.GROUP:
            return pieces(box.parts[0], room)
        case Role.ROOT:
            return _enclosed("", _bracketed(box.parts[0], room - 20), f"^{{1/{box.marks[0]}}}", 20)
        case Role.FRACTION:
            top, bottom = (
                pieces(part, room - 20) if _is_one_number(part) else _bracketed(part, room - 20)
                for part in box.parts
            )
            quotient = [*top, *_enclosed(r"\big/ ", bottom, "", 7)]
            return quotient if is_alone else _enclosed(r"\bigl[", quotient, r"\bigr]", 5)
        case Role.ARRAY:
            return _cases(box, room) if box.marks[0] == "cases" else _entries(box, room)
        case Role.TEXT:
            return list(_words(box))
    return [Piece(bare, box.width - box.scripts_width)]


def _is_one_number(boxes: list[Box]) -> bool:
    return [box.role for box in boxes] == [Role.DIGITS]


def _bracketed(
    boxes: list[Box], room: float, opening: str = "(", closing: str = ")"
) -> list[Piece]:
    size = "big" if height(boxes) == 1 else "bigg"
    return _enclosed(f"\\{size}l{opening} ", pieces(boxes, room - 8), f" \\{size}r{closing}", 8)


def _enclosed(before: str, cut: list[Piece], after: str, extra: float) -> list[Piece]:
    """`cut` between two marks, each of width `extra`."""
    cut = list(cut)
    cut[0] = replace(cut[0], latex=before + cut[0].latex, width=cut[0].width + extra * bool(before))
    cut[-1] = replace(
        cut[-1], latex=cut[-1].latex + after, width=cut[-1].width + extra * bool(after)
    )
    return cut


def _words(box: Box) -> Iterator[Piece]:
    command, text = box.marks
    for place, word in enumerate(text.split(" ")):
        latex = f"{command}{{{' ' * (place > 0)}{word}}}"
        yield Piece(latex, width(read(latex)))


def _cells(array: Box) -> Iterator[list[list[Box]]]:
    cells = iter(array.parts)
    return ([[b for b in next(cells) if b.width] for _ in range(count)] for count in array.shape)


def _cases(array: Box, room: float) -> list[Piece]:
    """Each case on lines of its own: under one brace if they fit a page, or else as a list."""
    inner = room - 50
    rows = [pieces(read(r" \quad ".join(map(source, row))), inner - 13) for row in _cells(array)]
    body = r" \\[2ex] ".join(
        r"\displaystyle " + r" \\ \displaystyle\quad {} ".join(lines(row, inner)) for row in rows
    )
    latex = rf"\begin{{cases}} {body} \end{{cases}}"
    (braced,) = read(latex)
    if braced.height <= TALLEST and braced.width <= room:
        return [Piece(latex, braced.width)]
    listed = []
    for place, (first, *rest) in enumerate(rows, 1):
        row = [replace(first, starts_line=True), *rest]
        listed += _enclosed("", row, ";" * (place < len(rows)), 5)
    return _enclosed(r"\bigl\lbrace ", listed, r" \bigr\rbrace", 6)


def _entries(array: Box, room: float) -> list[Piece]:
    """A matrix that fits no page, as the list of its entries that are not zero."""
    size = rf"\text{{the }} {len(array.shape)} \times {array.shape[0]}"
    cut = pieces(read(rf"{size} \text{{ matrix with entries }}"), room)
    for i, row in enumerate(_cells(array), 1):
        entries = (
            rf"m_{{{i},{j}}} = {source(e)}," for j, e in enumerate(row, 1) if source(e) != "0"
        )
        in_row = [piece for entry in entries for piece in pieces(read(entry), room - 10)]
        cut += [
            replace(piece, starts_line=not n, width=piece.width + 2)
            for n, piece in enumerate(in_row)
        ]
    if any(source(cell) == "0" for cell in array.parts):
        return [*cut, *pieces(read(r"\text{ and zeros elsewhere}"), room)]
    return [*cut[:-1], replace(cut[-1], latex=cut[-1].latex.removesuffix(","))]
