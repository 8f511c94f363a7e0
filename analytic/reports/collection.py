"""Several derivations as one work, with an index of the claims that they examine."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from analytic.document import Block, Document, Grid, Heading, Inline, Link, Strong
from analytic.errors import InputError, quoted
from analytic.reports.derivation import Derivation, DerivationStep, Finding, step_number
from analytic.reports.markup import marked
from analytic.reports.writer import markdown, write
from analytic.results.result import Result

_FRONT_PAGE = "README.md"


@dataclass(frozen=True, repr=False)
class Collection(Result):
    """Derivations as numbered chapters, each under the name of its Markdown page.

    `front` opens the work. The index is made from the steps' own findings.
    """

    front: Derivation
    chapters: Mapping[str, Derivation]

    def __post_init__(self) -> None:
        for name in self.chapters:
            if not re.fullmatch(r"[\w-]+", name) or f"{name}.md".lower() == _FRONT_PAGE.lower():
                raise InputError(f"{quoted(name)} cannot name a page. Use one word, such as 'tla'.")

    def _numbered(self) -> Iterator[tuple[int, str, Derivation]]:
        return ((n, name, chapter) for n, (name, chapter) in enumerate(self.chapters.items(), 1))

    def _contents(self) -> Iterator[Block]:
        yield from self.front.blocks()
        rows: list[list[Inline]] = []
        for number, name, chapter in self._numbered():
            counts = Counter(finding.status for finding in chapter.findings)
            title = Link(f"{number} {chapter.title}", f"{name}.md")
            rows.append([title, len(chapter.steps), *(counts[s] for s in Finding.Status)])
        yield Grid(["chapter", "steps", *(status.value for status in Finding.Status)], rows)

    def _index(self, level: int) -> Iterator[Block]:
        yield Heading("Index of claims", level)
        for number, name, chapter in self._numbered():
            rows: list[list[Inline]] = []
            for place, step in enumerate(chapter.steps, 1):
                where = _reference(step_number(number, place), step, name)
                rows += [_row(finding, where) for finding in step.findings]
            rows += [_row(finding, None) for finding in chapter.opening.findings]
            if rows:
                yield Heading(marked(f"{chapter.title} ({chapter.source})"), level + 1)
                yield Grid(["claim", "finding", "step and checks"], rows)

    def document(self) -> Document:
        """The whole work. Where chapters write one symbol differently, the last one decides."""
        chapters = [block for n, _, chapter in self._numbered() for block in chapter.blocks(n)]
        notation = {k: v for chapter in self.chapters.values() for k, v in chapter.notation.items()}
        return Document([*self._contents(), *chapters, *self._index(1)], notation)

    def fields(self) -> dict[str, Any]:
        return {name: chapter.fields() for name, chapter in self.chapters.items()}

    def _pages(self) -> dict[str, Document]:
        return {_FRONT_PAGE: Document([*self._contents(), *self._index(2)])} | {
            f"{name}.md": Document(list(chapter.blocks(number)), chapter.notation)
            for number, name, chapter in self._numbered()
        }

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


def _reference(number: str, step: DerivationStep, page: str) -> Inline:
    # The anchor that GitHub gives to the step's heading.
    anchor = re.sub(r"[^\w -]", "", f"{number} {step.title}".lower()).replace(" ", "-")
    return Link(number, f"{page}.md#{anchor}")


def _row(finding: Finding, where: Inline) -> list[Inline]:
    word = f"{finding.status.value.capitalize()}."
    status = Strong(word) if finding.status == Finding.Status.CORRECTED else word
    verdict = (status, " ", finding.note) if finding.note else status
    kinds = ", ".join(dict.fromkeys(check.label for check in finding.checks))
    return [finding.claim, verdict, where and (where, f": {kinds}")]
