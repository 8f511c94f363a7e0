"""Several derivations as one work, with contents, tables of checks and an index of claims."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from analytic.document import (
    Block,
    Contents,
    Document,
    Grid,
    Heading,
    Inline,
    Label,
    Link,
    Paragraph,
    Strong,
)
from analytic.errors import InputError, quoted
from analytic.reports.chapter import Chapter, DerivationStep, Finding, anchor
from analytic.reports.derivation import Derivation
from analytic.reports.markup import marked
from analytic.reports.writer import markdown, write
from analytic.results.result import Result

_FRONT_PAGE = "README.md"
_INDEX = "Index of claims"


@dataclass(frozen=True, repr=False)
class Collection(Result):
    """Derivations as numbered chapters, each under the name of its Markdown page.

    `front` gives the title and the text before the contents, and its steps follow them unnumbered.
    The index is made from the steps' own findings.
    """

    front: Derivation
    chapters: Mapping[str, Derivation]

    def __post_init__(self) -> None:
        for name in self.chapters:
            if not re.fullmatch(r"[\w-]+", name) or f"{name}.md".lower() == _FRONT_PAGE.lower():
                raise InputError(f"{quoted(name)} cannot name a page. Use one word, such as 'tla'.")

    def _set_out(self) -> list[Chapter]:
        """The front, and then the chapters."""
        named = enumerate(self.chapters.items(), 1)
        work = [self.front.chapter(None, _FRONT_PAGE)]
        work += [derivation.chapter(number, f"{name}.md") for number, (name, derivation) in named]
        for chapter in work:
            chapter.work = work
        return work

    def _index(self, chapters: list[Chapter], level: int) -> Iterator[Block]:
        yield Heading(_INDEX, level, Label("index-of-claims", "B" * (level == 1)))
        counts = Counter(f.status for work in self.chapters.values() for f in work.findings)
        tally = ", ".join(f"{counts[status]} {status.value}" for status in Finding.Status)
        yield Paragraph(f"These are the claims that the chapters examine: {tally}.")
        for chapter, derivation in zip(chapters, self.chapters.values(), strict=True):
            steps = (*chapter.steps, chapter.opening)
            if rows := [_row(chapter, step, own) for step in steps for own in step.findings]:
                yield Grid(
                    ["Claim", "Finding", "Section", "Checks"],
                    rows,
                    marked(f"The claims of Chapter {chapter.number} ({derivation.source})."),
                    Label(f"claims-{chapter.number}", f"B.{chapter.number}"),
                    (0.37, 0.37, 0.11, 0.15),
                )

    def latex_names(self) -> dict[str, str]:
        """Where chapters write one symbol differently, the last one decides."""
        return {k: v for chapter in self.chapters.values() for k, v in chapter.notation.items()}

    def blocks(self, whole: bool) -> Iterator[Block]:
        front, *chapters = work = self._set_out()
        yield from _front(front, chapters, 1)
        for chapter in chapters:
            yield from (chapter.heading(chapter.opening, 1), *chapter.contents())
        yield Heading("Tables of checks", 1, Label("tables-of-checks", "A"))
        yield from (table for chapter in work for table in chapter.checks())
        yield from self._index(chapters, 1)

    def fields(self) -> dict[str, Any]:
        return {name: chapter.fields() for name, chapter in self.chapters.items()}

    def _pages(self) -> dict[str, Document]:
        """In Markdown each chapter's table of checks closes its own page."""
        front, *chapters = self._set_out()
        blocks = [*_front(front, chapters, 2), *front.closing(), *self._index(chapters, 2)]
        pages = {_FRONT_PAGE: Document(blocks, self.front.notation)}
        back = Paragraph(Link("Contents", f"{_FRONT_PAGE}#contents"))
        for chapter, derivation in zip(chapters, self.chapters.values(), strict=True):
            blocks = [chapter.heading(chapter.opening, 1), *chapter.contents(), *chapter.closing()]
            pages[chapter.page] = Document([*blocks, back], derivation.notation)
        return pages

    def pages(self) -> dict[str, str]:
        """The text of each Markdown page, by its file's name. No figure is drawn."""
        return {name: markdown(page, Path(name)) for name, page in self._pages().items()}

    def write_pages(self, folder: str | PathLike[str]) -> None:
        """Save a Markdown page for each chapter, with its figures, and the index as README.md."""
        for name, page in self._pages().items():
            write(page, Path(folder, name))

    def write(self, path: str | PathLike[str]) -> None:
        """Save the whole work as one .pdf or .tex file."""
        if Path(path).suffix.lower() == ".md":
            raise InputError("a collection has a Markdown page for each chapter. Use write_pages.")
        write(self.document(), path)


def _front(front: Chapter, chapters: list[Chapter], level: int) -> list[Block]:
    """The title, what opens the work, the contents, and the front's own steps."""
    entries = [(1, front.entry(step)) for step in front.steps]
    for chapter in chapters:
        entries.append((1, chapter.entry(chapter.opening)))
        entries += [(2, chapter.entry(step)) for step in chapter.steps]
    entries.append((1, Link(_INDEX, f"{_FRONT_PAGE}#{anchor(_INDEX)}")))
    title = Heading(front.opening.title, 0)
    return [title, *front.text(front.opening), Contents(entries), *front.body(level)]


def _row(chapter: Chapter, step: DerivationStep, finding: Finding) -> list[Inline]:
    word = f"{finding.status.value.capitalize()}."
    status = Strong(word) if finding.status == Finding.Status.CORRECTED else word
    verdict = (status, " ", finding.note) if finding.note else status
    where = chapter.link(step) if finding.checks else None
    texts = (chapter.resolved(text) for text in (finding.claim, verdict))
    return [*texts, where, chapter.marks(finding.checks)]
