"""Reads math-mode LaTeX as nested boxes, so that lines can be broken without running TeX.

A *box* is one symbol, number, bracket, fraction or array, with an estimate of its width that errs
upwards. Widths are in points, for Computer Modern at 10 pt.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum, auto

#: The article class has 345 pt at 10 pt, but at 11 pt its line holds only as much as this.
PAGE = 328.0
DIGIT = 5.0

_TOKEN = re.compile(r"\s*(\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S)", re.DOTALL)
_TEXT_TOKEN = re.compile(r"\\symbol\{\d+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_SCRIPT = 0.82


class Role(Enum):
    CONNECTIVE = auto()
    COMMA = auto()
    RELATION = auto()
    SIGN = auto()
    TIMES = auto()
    #: A sum sign, a function's name or a space: it belongs with what follows.
    PREFIX = auto()
    DIGITS = auto()
    SYMBOL = auto()
    TEXT = auto()
    GROUP = auto()
    BRACKETS = auto()
    FRACTION = auto()
    ROOT = auto()
    ARRAY = auto()


def _each(role: Role, width: float, tokens: str) -> dict[str, tuple[Role, float]]:
    return dict.fromkeys(tokens.split(), (role, width))


_SIMPLE = {
    **_each(Role.CONNECTIVE, 10, r"\quad"),
    **_each(Role.CONNECTIVE, 20, r"\qquad"),
    **_each(Role.CONNECTIVE, 12, r"\land \lor \wedge \vee"),
    **_each(Role.CONNECTIVE, 30, r"\iff \implies \Longrightarrow \Longleftrightarrow"),
    **_each(Role.COMMA, 4.5, ", ;"),
    **_each(Role.RELATION, 13.4, r"= < > : \le \leq \ge \geq \ne \neq \approx \in \sim \equiv"),
    **_each(Role.RELATION, 15.6, r"\to \mapsto \rightarrow \Rightarrow \Leftrightarrow"),
    **_each(Role.SIGN, 12.3, r"+ - \pm \mp \cup \cap \setminus"),
    **_each(Role.TIMES, 12.3, r"\times"),
    **_each(Role.TIMES, 7.3, r"\cdot /"),
    **_each(Role.PREFIX, 17, r"\sum \prod \int"),
    **_each(Role.PREFIX, 22, r"\log \ln \exp \min \max \lim \sin \cos \det \Pr"),
    **_each(Role.PREFIX, 3.4, r"\, \; \: \! ~"),
    **_each(Role.PREFIX, 0, r"\displaystyle \textstyle \limits \big \Big \bigg \Bigg"),
    **_each(Role.SYMBOL, 15, r"\dots \ldots \cdots"),
    **_each(Role.SYMBOL, 10.8, r"M W \infty"),
    **_each(Role.SYMBOL, 8.8, "m"),
    **_each(Role.SYMBOL, 7.5, "w"),
    **_each(Role.SYMBOL, 6.6, r"\alpha \beta \varepsilon \pi \tau \lambda \mu"),
    **_each(Role.SYMBOL, 4.5, "i l t c b . ' ! |"),
}
_WORDS = {r"\text", r"\textit", r"\textrm", r"\textbf", r"\texttt", r"\mbox", r"\operatorname"}
_OPENING = {"(", "[", r"\left", r"\bigl", r"\Bigl", r"\biggl", r"\Biggl"}
_CLOSING = {")", "]", r"\right", r"\bigr", r"\Bigr", r"\biggr", r"\Biggr"}
_ENDS = {"}", "&", r"\end", ""}


@dataclass
class Box:
    role: Role
    #: The whole source, with its scripts and the space before it.
    latex: str = ""
    width: float = 0
    #: The arguments, the contents of the brackets, or an array's cells in reading order.
    parts: list[list[Box]] = field(default_factory=list)
    #: The two brackets, the index of a root, or the name of an array's environment.
    marks: tuple[str, ...] = ()
    #: The number of cells in each row of an array.
    shape: list[int] = field(default_factory=list)
    scripts: str = ""
    scripts_width: float = 0
    #: The contents of the superscript, where that is the only script.
    exponent: list[Box] = field(default_factory=list)
    #: Lines of text that it is high.
    height: float = 1


def read(latex: str) -> list[Box]:
    """The boxes that `latex` sets side by side."""
    reader = _BoxReader(latex)
    boxes = reader.row()
    while reader.next:  # A closing mark with no partner is a symbol like any other.
        start = reader.position
        reader.take()
        boxes += [Box(Role.SYMBOL, latex[start : reader.position], 8), *reader.row()]
    return boxes


def width(boxes: list[Box]) -> float:
    return sum(box.width for box in boxes)


def height(boxes: list[Box]) -> float:
    return max((box.height for box in boxes), default=1)


def source(boxes: list[Box]) -> str:
    return "".join(box.latex for box in boxes).strip()


def text_width(latex: str) -> float:
    """The width of text-mode LaTeX, as `analytic.export.escape` writes it."""
    tokens = [t for t in _TEXT_TOKEN.findall(latex) if t not in ("{", "}", r"\ensuremath")]
    if tokens[:1] == [r"\texttt"]:
        return sum(10.5 if t[1:].isalpha() else 5.25 for t in tokens[1:])
    return sum(map(_letter_width, tokens))


def _letter_width(token: str) -> float:
    if len(token) > 1:
        return 12 if token[1:].isalpha() else 5
    for letters, size in (("iljf.,;:!'`[]", 3.1), (" -()tsrI", 4), ("cez", 4.5), ("MW", 10.3)):
        if token in letters:
            return size
    if token in "mw" or not (token.islower() or token.isdigit()):
        return 8.4 if token in "m%&#" else 7.8
    return 5 if token in "ago" or token.isdigit() else 5.6


class _BoxReader:
    def __init__(self, latex: str) -> None:
        self.latex, self.position = latex, 0
        self.in_script = False

    @property
    def next(self) -> str:
        match = _TOKEN.match(self.latex, self.position)
        return match[1] if match else ""

    def take(self) -> str:
        match = _TOKEN.match(self.latex, self.position)
        if match is None:
            return ""
        self.position = match.end()
        return match[1]

    def row(self) -> list[Box]:
        boxes = []
        while (token := self.next) not in _ENDS and token not in _CLOSING and token[:2] != r"\\":
            start = self.position
            box = self.nucleus()
            self.add_scripts(box)
            box.latex = self.latex[start : self.position]
            boxes.append(box)
        return boxes

    def argument(self) -> list[Box]:
        start = self.position
        box = self.nucleus()
        box.latex = self.latex[start : self.position]
        return box.parts[0] if box.role == Role.GROUP else [box]

    def raw_argument(self) -> str:
        if self.take() != "{":
            return ""
        start, depth = self.position, 1
        while depth and (token := self.take()):
            depth += (token == "{") - (token == "}")
        return self.latex[start : self.position - 1]

    def add_scripts(self, box: Box) -> None:
        start, scripts, outer = self.position, [], self.in_script
        self.in_script = True
        while self.next in ("^", "_"):
            scripts.append((self.take(), self.argument()))
        self.in_script = outer
        if not scripts:
            return
        widest = _SCRIPT * max(width(script) for _, script in scripts) + 0.5
        box.scripts, box.scripts_width = self.latex[start : self.position], widest
        if [mark for mark, _ in scripts] == ["^"]:
            box.exponent = scripts[0][1]
        box.width += widest
        box.height = max(box.height, 3 if box.role == Role.PREFIX else 1)

    def nucleus(self) -> Box:
        token = self.take()
        if token in _SIMPLE:
            role, size = _SIMPLE[token]
            is_spaced = role in (Role.SIGN, Role.RELATION)
            return Box(role, width=7.8 if is_spaced and self.in_script else size)
        if token[:1].isdigit():
            return Box(Role.DIGITS, width=DIGIT * len(token) - 2.2 * ("." in token))
        if token == "{":
            inside = self.row()
            while self.take() not in ("}", ""):
                inside += [Box(Role.SYMBOL, width=8), *self.row()]
            return Box(Role.GROUP, width=width(inside), parts=[inside], height=height(inside))
        if token in _OPENING:
            return self.brackets(token)
        if token in _WORDS:
            words = self.raw_argument()
            role = Role.CONNECTIVE if words.strip() in ("and", "or") else Role.TEXT
            return Box(role, width=1.05 * text_width(words) + 2, marks=(token, words))
        if token in (r"\frac", r"\dfrac", r"\tfrac", r"\binom"):
            parts = [self.argument(), self.argument()]
            role, margin = (Role.SYMBOL, 15) if token == r"\binom" else (Role.FRACTION, 2.4)
            size, lines = max(map(width, parts)) + margin, sum(map(height, parts))
            return Box(role, width=size, parts=parts, height=lines)
        if token == r"\sqrt":
            index = source(self.nucleus().parts[0]) if self.next == "[" else "2"
            inside = self.argument()
            size = width(inside) + 7 + 3 * len(index)
            return Box(Role.ROOT, width=size, parts=[inside], marks=(index,), height=height(inside))
        if token == r"\begin":
            return self.array()
        if token.startswith((r"\math", r"\hat", r"\bar", r"\tilde", r"\overline")):
            return Box(Role.SYMBOL, width=width(self.argument()) + 1)
        return Box(Role.SYMBOL, width=6 if token.islower() and len(token) == 1 else 9.3)

    def brackets(self, token: str) -> Box:
        opening = self.take() if token.startswith("\\") else token
        inside = self.row()
        closing = self.take() if self.next in _CLOSING else "."
        if closing[1:].isalpha():
            closing = self.take()
        margin = 7.8 if token == opening else 13 if height(inside) == 1 else 20
        return Box(
            Role.BRACKETS,
            width=width(inside) + margin,
            parts=[inside],
            marks=(opening, closing),
            height=height(inside),
        )

    def array(self) -> Box:
        name = self.raw_argument()
        if name == "array":
            self.raw_argument()
        rows = [[self.row()]]
        while (token := self.take()) not in (r"\end", ""):
            if token.startswith(r"\\"):
                rows.append([])
            rows[-1].append(self.row())
        self.raw_argument()
        columns = range(max(map(len, rows)))
        size = sum(max(width(row[i]) for row in rows if i < len(row)) + 10 for i in columns)
        return Box(
            Role.ARRAY,
            width=size + (0 if name in ("array", "aligned") else 18),
            parts=[cell for row in rows for cell in row],
            marks=(name,),
            shape=[len(row) for row in rows],
            height=sum(1.25 * max(map(height, row)) for row in rows),
        )
