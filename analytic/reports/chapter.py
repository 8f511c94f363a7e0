"""What a derivation records, and how that is set out as a chapter: its parts are numbered, each
mention is linked, and each check leaves a mark."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from analytic.document import (
    Block,
    Equation,
    Figure,
    Grid,
    Heading,
    Inline,
    Label,
    Link,
    Paragraph,
    Raised,
    Strong,
    joined,
)
from analytic.errors import InputError, listing, quoted, suggestion
from analytic.export.text import inline_text
from analytic.reports.markup import Mention, marked


@dataclass(frozen=True)
class Check:
    """One piece of evidence for a step, with how far it reaches."""

    class Kind(StrEnum):
        IDENTITY = "identity"
        INDUCTION = "induction"
        DECISION = "decision"
        UP_TO = "up to n"
        EXACT = "exact"
        DIGITS = "digits"
        FLOATS = "floats"
        ARGUMENT = "argument"

    kind: Kind
    what: Inline
    #: The whole-number symbols that it ranges over, and their first and last value if bounded.
    over: tuple[str, ...] = ()
    first: int | None = None
    last: int | None = None
    #: The theorems for every K that a decision rests on.
    theorems: tuple[str, ...] = ()

    @property
    def method(self) -> str:
        """How it was made and how far it reaches, with mathematics between dollar signs."""
        over = listing([f"${name}$" for name in self.over] or [""])
        every = f", for every {over}" * bool(over)
        theorems = f", by the {listing(self.theorems)} theorem" if self.theorems else ""
        return {
            self.Kind.IDENTITY: f"Identity{every}",
            self.Kind.INDUCTION: f"Induction{every} from {self.first} on",
            self.Kind.DECISION: f"Decision{every}{theorems}{'s' * (len(self.theorems) > 1)}",
            self.Kind.UP_TO: f"Cases, for {over} from {self.first} to {self.last} only",
            self.Kind.EXACT: "Exact, at these values",
            self.Kind.DIGITS: "Certified digits",
            self.Kind.FLOATS: "Floats, not certified",
            self.Kind.ARGUMENT: "Argued in words, not checked by code",
        }[self.kind]

    @property
    def label(self) -> str:
        """Its kind in a word or two."""
        is_bounded = self.kind == self.Kind.UP_TO
        return f"{self.over[0]} up to {self.last}" if is_bounded else self.kind.value


@dataclass(frozen=True)
class Finding:
    """What became of one formula or claim of a source."""

    class Status(StrEnum):
        CONFIRMED = "confirmed"
        CORRECTED = "corrected"
        NOT_CHECKABLE = "not checkable"

    status: Status
    claim: Inline
    #: The correction with its counterexample, the reason it cannot be checked, or a remark.
    note: Inline = None
    #: The checks that it rests on.
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Numbered:
    """Something that the text can refer to by `name`. It gets its number when it is set out."""

    #: "Equation", "Table" or "Figure", or the word that opens a paragraph, such as "Theorem".
    kind: str
    block: Equation | Grid | Figure | Paragraph
    name: str = ""
    #: What a statement is called, in brackets after its number.
    title: str = ""
    #: For a correction, the checks whose marks it carries.
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Continued:
    """More of the paragraph before it, after the marks of the checks between them."""

    text: Inline
    gap: str = " "


@dataclass
class DerivationStep:
    title: str
    name: str = ""
    content: list[Paragraph | Continued | Grid | Numbered | Check] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        return [entry for entry in self.content if isinstance(entry, Check)]


Part = DerivationStep | Numbered | Check
#: Each of these is counted by itself. All kinds of statement share one count.
_COUNTED_APART = ("Equation", "Table", "Figure", "Correction", "Check")
#: How a display ends if its author has punctuated it.
_CLOSED = (".", ",", ";", r"\end{cases}")


class Chapter:
    """A derivation with its place in a work, and so with a number for each of its parts.

    One that stands alone has no `number` and no `page`. The first of `parts` is what opens it.
    """

    def __init__(
        self, parts: Sequence[DerivationStep], number: int | None = None, page: str = ""
    ) -> None:
        (self.opening, *self.steps), self.number, self.page = parts, number, page
        #: The chapters that its text may mention. With none, a name that it lacks stays as typed.
        self.work: Sequence[Chapter] = ()
        self._labels: dict[int, Label] = {}
        self.names: dict[str, Link] = {}
        prefix, counts = "" if number is None else f"{number}.", Counter[str]()
        for place, step in enumerate(parts):
            own = f"{prefix}{place}" if place else prefix[:-1]
            # The steps of the page that opens a work show no numbers.
            shown = "" if page and number is None else own
            self._label(step, Label(f"{'section' if place else 'chapter'}-{own}", shown))
            for entry in step.content:
                if isinstance(entry, Numbered) or _is_run(entry):
                    kind = entry.kind if isinstance(entry, Numbered) else "Check"
                    kind = kind if kind in _COUNTED_APART else "Statement"
                    counts[kind] += 1
                    own = f"{prefix}{counts[kind]}"
                    self._label(entry, Label(f"{kind.lower()}-{own}", own))

    def _label(self, part: object, label: Label) -> None:
        """Give a part its label and, if it has a name, the words by which it is mentioned."""
        self._labels[id(part)] = label
        if isinstance(part, DerivationStep) and part.name:
            words = f"Section {label.number}" if label.number else part.title
            self.names[part.name] = replace(self.link(part), text=words)
        elif isinstance(part, Numbered) and part.name:
            words = (
                f"({label.number})" if part.kind == "Equation" else f"{part.kind} {label.number}"
            )
            self.names[part.name] = replace(self.link(part), text=words)

    def heading(self, step: DerivationStep, level: int) -> Heading:
        return Heading(step.title, level, self._labels[id(step)])

    def link(self, part: Part) -> Link:
        """The part's bare number, as a link to it."""
        label = self._labels[id(part)]
        place = anchor(self._title(part)) if isinstance(part, DerivationStep) else label.name
        return Link(label.number, f"{self.page}#{place}", label.name)

    def _title(self, step: DerivationStep) -> str:
        return inline_text(self.heading(step, 1).numbered)

    def entry(self, step: DerivationStep) -> Link:
        """The step's number and title, as a link to it."""
        return replace(self.link(step), text=self._title(step))

    def resolved(self, text: Inline) -> Inline:
        """`text` with a link for each mention. A chapter's own names come before the others'."""
        if isinstance(text, tuple):
            return type(text)(self.resolved(atom) for atom in text)
        if not isinstance(text, Mention):
            return text
        links = [other.names[text.name] for other in self.work if text.name in other.names]
        if text.name in self.names or len(links) == 1 or not self.work:
            return self.names.get(text.name) or next(iter(links), text)
        known = [name for other in self.work for name in other.names]
        raise InputError(
            f"{self.opening.title} refers to {quoted(text.name)}, which "
            + (
                "names something in several chapters. Rename all but one."
                if links
                else f"names nothing. Give that name to a part. {suggestion(text.name, known)}"
            )
        )

    def contents(self) -> list[Block]:
        """All of it between its title and its table of checks."""
        return [*self.text(self.opening), *self.body()]

    def body(self, level: int = 2) -> Iterator[Block]:
        """Its steps, under headings of this level."""
        for step in self.steps:
            yield self.heading(step, level)
            yield from self.text(step)

    def text(self, step: DerivationStep) -> list[Block]:
        """The step's blocks. Marks go on the last paragraph, or on the correction they lead to."""
        blocks: list[Block] = []
        last: int | None = None

        def extend(text: Inline) -> None:
            assert last is not None
            old = blocks[last]
            assert isinstance(old, Paragraph) and isinstance(old.text, tuple)
            *before, end = old.text
            if isinstance(end, Raised) and isinstance(text, Raised):
                blocks[last] = Paragraph((*before, Raised([*end, ", ", *text])))
            else:
                blocks[last] = Paragraph((*old.text, text))

        confirmed = (f for f in step.findings if f.status == Finding.Status.CONFIRMED)
        confirming = {id(check) for finding in confirmed for check in finding.checks}
        waiting: list[Check] = []
        for entry in (*step.content, None):
            if isinstance(entry, Check):
                waiting += [entry] * _is_run(entry)
                continue
            carried = entry.checks if isinstance(entry, Numbered) else ()
            moved = set(map(id, carried)) - confirming
            if own := [check for check in waiting if id(check) not in moved]:
                if last is None:
                    last = len(blocks)
                    blocks.append(Paragraph((self.resolved(_sentence(own[0].what)),)))
                extend(Raised(self.marks(own)))
            waiting = []
            if isinstance(entry, Continued) and last == len(blocks) - 1:
                extend((entry.gap, self.resolved(entry.text)))
            elif entry is not None:
                blocks.append(self._block(entry))
                if isinstance(blocks[-1], Paragraph) and getattr(entry, "kind", "") != "Correction":
                    last = len(blocks) - 1
        return [_punctuated(*pair) for pair in itertools.zip_longest(blocks, blocks[1:])]

    def _block(self, entry: Paragraph | Continued | Grid | Numbered) -> Block:
        block = entry.block if isinstance(entry, Numbered) else entry
        label = self._labels[id(entry)] if isinstance(entry, Numbered) else None
        if isinstance(block, Paragraph | Continued):
            text: Inline = (block.text,)
            if isinstance(entry, Numbered) and label:
                marks = Raised(self.marks(entry.checks)) or None
                title = f" ({entry.title})" * bool(entry.title)
                text = (label, Strong(f"{entry.kind} {label.number}{title}."), " ", text, marks)
            return Paragraph(self.resolved(text))
        if isinstance(block, Equation):
            return replace(block, label=label)
        if isinstance(block, Grid):
            rows = (block.header, *block.rows)
            header, *cells = ([self.resolved(cell) for cell in row] for row in rows)
            block = replace(block, header=header, rows=cells)
        return replace(block, caption=self.resolved(block.caption), label=label)

    def marks(self, checks: Sequence[Check]) -> tuple[Inline, ...]:
        """A link to each check's row, with commas between."""
        links = [self.link(check) for check in checks if _is_run(check)]
        return joined(replace(link, text=f"C{link.text}") for link in links)

    def checks(self) -> Iterator[Block]:
        """The table that the chapter's marks lead to, if it has any."""
        rows: list[list[Inline]] = []
        for step in self.steps:
            for check in filter(_is_run, step.checks):
                label, what = self._labels[id(check)], _sentence(check.what)
                where = self.link(step)
                mark = (label, f"C{label.number}")
                rows.append([mark, where, self.resolved(what), marked(check.method)])
        if rows:
            number = self.number
            yield Grid(
                ["Mark", "Section", "What the code checks", "Method and reach"],
                rows,
                f"The checks of Chapter {number}." if number else "The checks.",
                Label(f"checks-{number or 0}", f"A.{number}" if number else "A"),
                (0.11, 0.11, 0.51, 0.27),
            )

    def closing(self) -> Iterator[Block]:
        """That table under a heading, where it ends a page or a derivation."""
        for table in self.checks():
            yield from (Heading("Checks", 2), table)


def anchor(heading: str) -> str:
    """The anchor that GitHub gives to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _is_run(entry: object) -> bool:
    return isinstance(entry, Check) and entry.kind != Check.Kind.ARGUMENT


def _sentence(phrase: Inline) -> Inline:
    """A check's phrase, with a capital and a full stop."""
    first, *rest = phrase if isinstance(phrase, tuple) and phrase else (phrase,)
    if type(first) is str:
        first = first[:1].upper() + first[1:]
    return (first, *rest, "" if inline_text(phrase).endswith(".") else ".")


def _punctuated(block: Block, after: Block | None) -> Block:
    """A display takes a comma if its sentence goes on, and else a full stop."""
    if not isinstance(block, Equation) or inline_text(block.right).endswith(_CLOSED):
        return block
    goes_on = isinstance(after, Paragraph) and inline_text(after.text).lstrip()[:1].islower()
    return replace(block, stop="," if goes_on or isinstance(after, Equation) else ".")
