"""Sets derivations out: numbers their parts, links each mention, and marks each check."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from analytic.document import (
    Block,
    Equation,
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
from analytic.errors import InputError, quoted, suggestion
from analytic.export.text import inline_text
from analytic.reports.markup import Mention, marked
from analytic.reports.steps import Check, Continued, DerivationStep, Finding, Numbered

Part = DerivationStep | Numbered | Check
#: Each of these is counted by itself. All kinds of statement share one count.
_COUNTED_APART = ("Equation", "Table", "Figure", "Correction", "Check")
#: How a display ends if its author has punctuated it.
_CLOSED = (".", ",", ";", r"\end{cases}")


class Chapter(NamedTuple):
    """A derivation, with its place in a work. One that stands alone has no number and no page."""

    title: str
    opening: DerivationStep
    steps: Sequence[DerivationStep]
    number: int | None
    page: str
    has_numbered_steps: bool = True

    def named(self) -> Iterator[DerivationStep | Numbered]:
        for step in (self.opening, *self.steps):
            yield step
            yield from (entry for entry in step.content if isinstance(entry, Numbered))


class Layout:
    """The numbers of all the parts of some chapters, and the blocks that show them."""

    def __init__(self, chapters: Sequence[Chapter], *, is_strict: bool = True) -> None:
        self._is_strict = is_strict
        self._labels: dict[tuple[str, int], Label] = {}
        self._names: dict[str, dict[str, Link]] = {}
        for chapter in chapters:
            self._count(chapter)
            self._names[chapter.page] = {
                part.name: self._mention(chapter, part) for part in chapter.named() if part.name
            }

    def _count(self, chapter: Chapter) -> None:
        prefix = "" if chapter.number is None else f"{chapter.number}."
        counts: Counter[str] = Counter()
        for place, step in enumerate((chapter.opening, *chapter.steps)):
            number = f"{prefix}{place}" if place else prefix[:-1]
            name = f"{'section' if place else 'chapter'}-{number}"
            self._labels[chapter.page, id(step)] = Label(name, number * chapter.has_numbered_steps)
            for entry in step.content:
                if isinstance(entry, Numbered) or _is_run(entry):
                    kind = entry.kind if isinstance(entry, Numbered) else "Check"
                    kind = kind if kind in _COUNTED_APART else "Statement"
                    counts[kind] += 1
                    number = f"{prefix}{counts[kind]}"
                    self._labels[chapter.page, id(entry)] = Label(
                        f"{kind.lower()}-{number}", number
                    )

    def _label(self, chapter: Chapter, part: Part) -> Label:
        return self._labels[chapter.page, id(part)]

    def heading(self, chapter: Chapter, step: DerivationStep, level: int) -> Heading:
        return Heading(step.title, level, self._label(chapter, step))

    def link(self, chapter: Chapter, part: Part) -> Link:
        """The part's bare number, as a link to it."""
        label = self._label(chapter, part)
        is_step = isinstance(part, DerivationStep)
        place = anchor(self._title(chapter, part)) if is_step else label.name
        return Link(label.number, f"{chapter.page}#{place}", label.name)

    def _title(self, chapter: Chapter, step: Part) -> str:
        assert isinstance(step, DerivationStep)
        return inline_text(self.heading(chapter, step, 1).numbered)

    def entry(self, chapter: Chapter, step: DerivationStep) -> Link:
        """The step's number and title, as a link to it."""
        return replace(self.link(chapter, step), text=self._title(chapter, step))

    def _mention(self, chapter: Chapter, part: DerivationStep | Numbered) -> Link:
        link = self.link(chapter, part)
        if isinstance(part, DerivationStep):
            text = f"Section {link.text}" if link.text else part.title
        else:
            text = f"({link.text})" if part.kind == "Equation" else f"{part.kind} {link.text}"
        return replace(link, text=text)

    def resolved(self, chapter: Chapter, text: Inline) -> Inline:
        """`text` with a link for each mention. A chapter's own names come before the others'."""
        if isinstance(text, tuple):
            return type(text)(self.resolved(chapter, atom) for atom in text)
        if not isinstance(text, Mention):
            return text
        if own := self._names[chapter.page].get(text.name):
            return own
        links = [names[text.name] for names in self._names.values() if text.name in names]
        if len(links) == 1 or not self._is_strict:
            return links[0] if links else text
        known = [name for names in self._names.values() for name in names]
        raise InputError(
            f"{chapter.title} refers to {quoted(text.name)}, which "
            + (
                "names something in several chapters. Rename all but one."
                if links
                else f"names nothing. Give that name to a part. {suggestion(text.name, known)}"
            )
        )

    def body(self, chapter: Chapter) -> Iterator[Block]:
        """All of the chapter between its title and its table of checks."""
        yield from self.text(chapter, chapter.opening)
        yield from self.steps(chapter, 2)

    def steps(self, chapter: Chapter, level: int) -> Iterator[Block]:
        for step in chapter.steps:
            yield self.heading(chapter, step, level)
            yield from self.text(chapter, step)

    def text(self, chapter: Chapter, step: DerivationStep) -> list[Block]:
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
                    blocks.append(Paragraph((self.resolved(chapter, _sentence(own[0].what)),)))
                extend(Raised(self.marks(chapter, own)))
            waiting = []
            if isinstance(entry, Continued) and last == len(blocks) - 1:
                extend((entry.gap, self.resolved(chapter, entry.text)))
            elif entry is not None:
                blocks.append(self._block(chapter, entry))
                if isinstance(blocks[-1], Paragraph) and getattr(entry, "kind", "") != "Correction":
                    last = len(blocks) - 1
        return [_punctuated(*pair) for pair in itertools.zip_longest(blocks, blocks[1:])]

    def _block(self, chapter: Chapter, entry: Paragraph | Continued | Grid | Numbered) -> Block:
        block = entry.block if isinstance(entry, Numbered) else entry
        label = self._label(chapter, entry) if isinstance(entry, Numbered) else None
        if isinstance(block, Paragraph | Continued):
            text: Inline = (block.text,)
            if isinstance(entry, Numbered) and label:
                marks = Raised(self.marks(chapter, entry.checks)) or None
                title = f" ({entry.title})" * bool(entry.title)
                text = (label, Strong(f"{entry.kind} {label.number}{title}."), " ", text, marks)
            return Paragraph(self.resolved(chapter, text))
        if isinstance(block, Equation):
            return replace(block, label=label)
        if isinstance(block, Grid):
            rows = (block.header, *block.rows)
            header, *cells = ([self.resolved(chapter, cell) for cell in row] for row in rows)
            block = replace(block, header=header, rows=cells)
        return replace(block, caption=self.resolved(chapter, block.caption), label=label)

    def marks(self, chapter: Chapter, checks: Sequence[Check]) -> tuple[Inline, ...]:
        """A link to each check's row, with commas between."""
        links = [self.link(chapter, check) for check in checks if _is_run(check)]
        return joined(replace(link, text=f"C{link.text}") for link in links)

    def checks(self, chapter: Chapter) -> Iterator[Block]:
        """The table that the chapter's marks lead to, if it has any."""
        rows: list[list[Inline]] = []
        for step in chapter.steps:
            for check in filter(_is_run, step.checks):
                label, what = self._label(chapter, check), _sentence(check.what)
                where = self.link(chapter, step)
                mark = (label, f"C{label.number}")
                rows.append([mark, where, self.resolved(chapter, what), marked(check.method)])
        if rows:
            number = chapter.number
            yield Grid(
                ["Mark", "Section", "What the code checks", "Method and reach"],
                rows,
                f"The checks of Chapter {number}." if number else "The checks.",
                Label(f"checks-{number or 0}", f"A.{number}" if number else "A"),
                (0.11, 0.11, 0.51, 0.27),
            )

    def closing(self, chapter: Chapter) -> Iterator[Block]:
        """That table under a heading, where it ends a page or a derivation."""
        for table in self.checks(chapter):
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
