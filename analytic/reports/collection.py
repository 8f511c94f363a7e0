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
from analytic.reports.derivation import Derivation
from analytic.reports.layout import Chapter, Layout, anchor
from analytic.reports.markup import marked
from analytic.reports.steps import DerivationStep, Finding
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

    def _parts(self) -> tuple[Layout, Chapter, list[Chapter]]:
        front = self.front.chapter(None, _FRONT_PAGE)._replace(has_numbered_steps=False)
        named = enumerate(self.chapters.items(), 1)
        chapters = [chapter.chapter(number, f"{name}.md") for number, (name, chapter) in named]
        return Layout([front, *chapters]), front, chapters

    def _front(self, layout: Layout, front: Chapter, chapters: list[Chapter]) -> Iterator[Block]:
        """The title, what opens the work, and the contents."""
        entries = [(1, layout.entry(front, step)) for step in front.steps]
        for chapter in chapters:
            entries.append((1, layout.entry(chapter, chapter.opening)))
            entries += [(2, layout.entry(chapter, step)) for step in chapter.steps]
        entries.append((1, Link(_INDEX, f"{_FRONT_PAGE}#{anchor(_INDEX)}")))
        yield Heading(front.title, 0)
        yield from layout.text(front, front.opening)
        yield Contents(entries)

    def _index(self, layout: Layout, chapters: list[Chapter], level: int) -> Iterator[Block]:
        works = list(zip(chapters, self.chapters.values(), strict=True))
        yield Heading(_INDEX, level, Label("index-of-claims", "B" * (level == 1)))
        counts = Counter(finding.status for _, work in works for finding in work.findings)
        tally = ", ".join(f"{counts[status]} {status.value}" for status in Finding.Status)
        yield Paragraph(f"These are the claims that the chapters examine: {tally}.")
        for chapter, derivation in works:
            rows = [
                _row(layout, chapter, step, finding)
                for step in (*chapter.steps, chapter.opening)
                for finding in step.findings
            ]
            if rows:
                yield Grid(
                    ["Claim", "Finding", "Section", "Checks"],
                    rows,
                    marked(f"The claims of Chapter {chapter.number} ({derivation.source})."),
                    Label(f"claims-{chapter.number}", f"B.{chapter.number}"),
                    (0.37, 0.37, 0.11, 0.15),
                )

    def document(self) -> Document:
        """The whole work. Where chapters write one symbol differently, the last one decides."""
        layout, front, chapters = self._parts()
        blocks = [*self._front(layout, front, chapters), *layout.steps(front, 1)]
        for chapter in chapters:
            blocks += [layout.heading(chapter, chapter.opening, 1), *layout.body(chapter)]
        blocks.append(Heading("Tables of checks", 1, Label("tables-of-checks", "A")))
        blocks += [table for chapter in (front, *chapters) for table in layout.checks(chapter)]
        notation = {k: v for chapter in self.chapters.values() for k, v in chapter.notation.items()}
        return Document([*blocks, *self._index(layout, chapters, 1)], notation)

    def fields(self) -> dict[str, Any]:
        return {name: chapter.fields() for name, chapter in self.chapters.items()}

    def _pages(self) -> dict[str, Document]:
        """In Markdown each chapter's table of checks closes its own page."""
        layout, front, chapters = self._parts()
        blocks = [*self._front(layout, front, chapters), *layout.steps(front, 2)]
        blocks += [*layout.closing(front), *self._index(layout, chapters, 2)]
        pages = {_FRONT_PAGE: Document(blocks, self.front.notation)}
        for chapter, derivation in zip(chapters, self.chapters.values(), strict=True):
            blocks = [layout.heading(chapter, chapter.opening, 1), *layout.body(chapter)]
            back = Paragraph(Link("Contents", f"{_FRONT_PAGE}#contents"))
            pages[chapter.page] = Document(
                [*blocks, *layout.closing(chapter), back], derivation.notation
            )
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


def _row(layout: Layout, chapter: Chapter, step: DerivationStep, finding: Finding) -> list[Inline]:
    word = f"{finding.status.value.capitalize()}."
    status = Strong(word) if finding.status == Finding.Status.CORRECTED else word
    verdict = (status, " ", finding.note) if finding.note else status
    where = layout.link(chapter, step) if finding.checks else None
    texts = (layout.resolved(chapter, text) for text in (finding.claim, verdict))
    return [*texts, where, layout.marks(chapter, finding.checks)]
