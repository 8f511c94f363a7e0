"""One part of a report, worked out within a time limit. What goes wrong stays in that part."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from analytic.algebra.apart import last_report
from analytic.document import Block, Document, Exact, Paragraph
from analytic.errors import InputError, LangdynError, LimitError, NotApplicable, Undecided
from analytic.export.tex import latex
from analytic.export.text import inline_text
from analytic.proofs.words import Word
from analytic.results.result import Result

#: The longest LaTeX of one result that a reader is shown: about three pages.
MAX_LENGTH = 9_000
_MOST_DIGITS = 32

Work = Callable[[], Result | Document]


class PartStatus(Word):
    DONE = "done"
    NOT_APPLICABLE = "not applicable"
    TOO_COSTLY = "too costly"
    TOO_LONG = "too long"
    UNDECIDED = "undecided"
    FAILED = "failed"


@dataclass(frozen=True)
class Part:
    name: str
    status: PartStatus
    blocks: Sequence[Block]


def worked_out(name: str, work: Work, seconds: float | None) -> Part:
    """The part that `work` gives, or one that says why there is none."""
    began = time.monotonic()
    part = last_report(partial(_attempt, name, work), seconds)
    if part is not None:
        return part
    if seconds is not None and time.monotonic() - began >= seconds:
        reason = f"it did not finish in {seconds:g} seconds. A larger timeout allows more."
    else:
        reason = "its process ended without an answer, perhaps for want of memory."
    return left_out(name, PartStatus.TOO_COSTLY, reason)


def left_out(name: str, status: PartStatus, reason: str) -> Part:
    return Part(name, status, [Paragraph(f"{name} ({status}): {reason}")])


def _attempt(name: str, work: Work) -> Iterator[Part]:
    try:
        found = work()
        outcome = found.exit_status if isinstance(found, Result) else 0
        if isinstance(found, Result):
            # A check that failed lists every failure.
            found = _readable(found.unabridged() if outcome == 1 else found.document())
        # Digits are computed as they are printed, so printing too must be timed.
        length = len(latex(found))
    except (LangdynError, MemoryError) as error:
        yield left_out(name, _status(error), str(error) or "it needs more memory than there is.")
    except Exception as error:
        fault = f"this is a fault in langdyn ({type(error).__name__}: {error}). Please report it."
        yield left_out(name, PartStatus.FAILED, fault)
    else:
        status = {0: PartStatus.DONE, 1: PartStatus.FAILED}.get(outcome, PartStatus.UNDECIDED)
        if length > MAX_LENGTH and status != PartStatus.FAILED:
            reason = f"it takes {length:,} characters of LaTeX. Its own command prints it in full."
            yield left_out(name, PartStatus.TOO_LONG, reason)
        else:
            yield Part(name, status, found.blocks)


def _readable(document: Document) -> Document:
    """The document without remarks that spell a number out as the root of a long polynomial."""

    def is_wall(block: Block) -> bool:
        if not (isinstance(block, Paragraph) and isinstance(block.text, tuple)):
            return False
        spelt = (inline_text(atom) for atom in block.text if isinstance(atom, Exact))
        return any(sum(map(str.isdigit, text)) > _MOST_DIGITS for text in spelt)

    return replace(document, blocks=[block for block in document.blocks if not is_wall(block)])


def _status(error: Exception) -> PartStatus:
    if isinstance(error, LimitError | MemoryError):
        return PartStatus.TOO_COSTLY
    if isinstance(error, NotApplicable | InputError):
        return PartStatus.NOT_APPLICABLE
    return PartStatus.UNDECIDED if isinstance(error, Undecided) else PartStatus.FAILED
