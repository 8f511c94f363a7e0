"""`report`: a paper's appendix on one model.

Each part of it is worked out within a time limit, and what goes wrong stays in that part.
"""

import importlib
import re
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from os import PathLike
from typing import Any

from analytic.algebra.apart import checked_seconds, last_report
from analytic.document import Block, Document, Exact, Grid, Heading, Paragraph, Verbatim
from analytic.errors import InputError, LangdynError, LimitError, NotApplicable, Undecided
from analytic.export.notation import renamed
from analytic.export.tex import latex
from analytic.export.text import inline_text
from analytic.forms.reading import written_form
from analytic.models.catalogue import MODELS
from analytic.models.description import Description, NeedsNumbers, checked_model
from analytic.models.population import Population
from analytic.proofs.claims.exclusions import first_sentence
from analytic.proofs.words import Word
from analytic.reports.contents import Work, fit_section, sections
from analytic.reports.writer import checked_path, write
from analytic.results.result import ModelResult, Result
from analytic.results.typed_text import symbols_of, typeset
from analytic.size_limits import check_digits
from numeric.fitting.result import Fit

#: The longest LaTeX of one result that a reader is shown: about three pages.
MAX_LENGTH = 9_000
_MOST_DIGITS = 32
DIGITS, TIMEOUT = 12, 30
_LIBRARIES = ("python-flint", "sympy", "numpy", "scipy", "matplotlib")
#: Each part runs in a fork of this process, and would otherwise load these again.
_SHARED_MODULES = (
    "sympy",
    "analytic.plot.files",
    "analytic.plot.phase_plane",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "scipy.special",
)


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
    return _left_out(name, PartStatus.TOO_COSTLY, reason)


def _left_out(name: str, status: PartStatus, reason: str) -> Part:
    return Part(name, status, [Paragraph(f"{name} ({status}): {reason}")])


def _reason(error: Exception) -> str:
    """Why a part is missing, for the reader of a paper, who has no command line to correct."""
    if isinstance(error, NeedsNumbers):
        return "it needs a number for every parameter, and some are left as symbols here."
    if isinstance(error, NotApplicable):
        return f"{error.args[1]}."
    reason = first_sentence(error) or "it needs more memory than there is"
    return re.sub("has no natural end in .*", "was given no range to vary over", reason) + "."


def _attempt(name: str, work: Work) -> Iterator[Part]:
    try:
        found = work()
        outcome = found.exit_status if isinstance(found, Result) else 0
        if isinstance(found, Result):
            # A check that failed lists every failure.
            found = _readable(found.document(whole=outcome == 1))
        # Digits are computed as they are printed, so printing too must be timed.
        length = len(latex(found))
    except (LangdynError, MemoryError) as error:
        yield _left_out(name, _status(error), _reason(error))
    except Exception as error:
        fault = f"this is a fault in langdyn ({type(error).__name__}: {error}). Please report it."
        yield _left_out(name, PartStatus.FAILED, fault)
    else:
        status = {0: PartStatus.DONE, 1: PartStatus.FAILED}.get(outcome, PartStatus.UNDECIDED)
        if length > MAX_LENGTH and status != PartStatus.FAILED:
            reason = f"it takes {length:,} characters of LaTeX. Its own command prints it in full."
            yield _left_out(name, PartStatus.TOO_LONG, reason)
        else:
            yield Part(name, status, found.blocks)


def _readable(document: Document) -> Document:
    """The document without the model as it is typed, which the report has defined, and without
    remarks that spell a number out as the root of a long polynomial."""

    def is_wall(block: Block) -> bool:
        if not (isinstance(block, Paragraph) and isinstance(block.text, tuple)):
            return False
        spelt = (inline_text(atom) for atom in block.text if isinstance(atom, Exact))
        return any(sum(map(str.isdigit, text)) > _MOST_DIGITS for text in spelt)

    first, *rest = (block for block in document.blocks if not is_wall(block))
    match first:
        case Paragraph((Verbatim(), str(joint), *words)) if joint.startswith(": "):
            said = [word for word in (joint[2:], *words) if word != ""]
            if isinstance(said[0], str):
                said[0] = said[0][0].upper() + said[0][1:]
            first = Paragraph(tuple(said))
    return replace(document, blocks=[first, *rest])


def _status(error: Exception) -> PartStatus:
    if isinstance(error, LimitError | MemoryError):
        return PartStatus.TOO_COSTLY
    if isinstance(error, NotApplicable | InputError):
        return PartStatus.NOT_APPLICABLE
    return PartStatus.UNDECIDED if isinstance(error, Undecided) else PartStatus.FAILED


@dataclass(frozen=True, repr=False)
class Report(ModelResult):
    """The parts of each section. One that could not be done is there too, with the reason."""

    model: Description
    sections: Mapping[str, tuple[Part, ...]]
    #: The words of the command that writes this report again.
    command: tuple[str, ...]
    versions: Mapping[str, str]

    @property
    def parts(self) -> list[Part]:
        return [part for parts in self.sections.values() for part in parts]

    @property
    def shortfalls(self) -> list[Part]:
        """The parts that apply to the model, and are missing, undecided or failed."""
        return [
            p for p in self.parts if p.status not in (PartStatus.DONE, PartStatus.NOT_APPLICABLE)
        ]

    @property
    def exit_status(self) -> int:
        return int(any(part.status == PartStatus.FAILED for part in self.parts))

    def fields(self) -> dict[str, Any]:
        return {
            "parts": {part.name: part.status.value for part in self.parts},
            "command": shlex.join(self.command),
            "versions": dict(self.versions),
        }

    def blocks(self, whole: bool) -> Iterator[Block]:
        names = symbols_of(self.model)
        blocks: list[Block] = [
            Heading(f"Report on {_title(self.model)}"),
            Paragraph(
                "Formulas are exact, and digits are certified to one unit in the last place. The "
                "curves of the figures and one side of the crosscheck are computed in floats."
            ),
        ]
        if "The fit" in self.sections:
            words = (
                "The fit is in floats too. The rest is about the model with its estimates put in."
            )
            blocks.append(Paragraph(words))
        if self.shortfalls:
            blocks.append(Paragraph("These parts fall short. Each says why in its own place."))
            rows = [[typeset(part.name, names), part.status] for part in self.shortfalls]
            blocks.append(Grid(["part", "status"], rows, "The parts that fall short."))
        for title, parts in self.sections.items():
            blocks.append(Heading(title, 2))
            for part in parts:
                # The section on bifurcations has already said why these have no figure.
                is_diagram = part.name.startswith("The figure bifurcations")
                if is_diagram and part.status == PartStatus.NOT_APPLICABLE:
                    continue
                # A part that is left out names itself.
                is_headed = len(part.blocks) > 1 and title == "Bifurcations"
                blocks += [Heading(typeset(part.name, names), 3)] * is_headed
                blocks += (_in_report(block, part, self.model) for block in part.blocks)
            blocks += [Paragraph("The model has nothing to vary.")] * (not parts)
        (own, number), *others = self.versions.items()
        libraries = ", ".join(f"{name} {number}" for name, number in others)
        blocks += [
            Heading("Reproducing this report", 2),
            Paragraph(f"It was written by {own} {number}, with {libraries}. The command is:"),
            Paragraph(Verbatim(shlex.join(self.command))),
        ]
        if "The fit" in self.sections and "--data" not in self.command:
            blocks.append(Paragraph("It gives all but the fit, which was made in Python."))
        if "FILE.py:NAME" in self.command:
            blocks.append(Paragraph("Put in the Python file and the name that define the model."))
        return _notes_once(blocks)

    def write(self, path: str | PathLike[str]) -> None:
        """Save it as .pdf, .tex or .md."""
        write(self.document(), path)


def _notes_once(blocks: Iterable[Block]) -> Iterator[Block]:
    """Ranges are stated again only when they change, and what is left out once in a section."""
    ranges, left_out = "", set[str]()
    for block in blocks:
        text = inline_text(block.text) if isinstance(block, Paragraph) else ""
        if isinstance(block, Heading):
            left_out.clear()
        if text.startswith(("Range:", "Range,", "Ranges:", "Ranges,")):
            if text == ranges:
                continue
            ranges = text
        elif text.startswith("Left out: ") or "(not applicable): " in text:
            if (reason := text.partition(": ")[2]) in left_out:
                continue
            left_out.add(reason)
        yield block


def _title(model: Description) -> str:
    if isinstance(model, Population):
        learner = f" under {_title(model.kinds[0])}" * (len(model.kinds) == 1)
        return f"{len(model.names):,} communit{'ies' if model.names[1:] else 'y'}{learner}"
    name = getattr(model, "title", None) or model.name
    return "a map" if name == "map" else f"the model {name}"


def _in_report(block: Block, part: Part, model: Description) -> Block:
    """A table gets a caption, and the reason for a missing part gets the model's symbols."""
    names = symbols_of(model)
    match block:
        case Grid(caption=None):
            return replace(block, caption=typeset(f"{part.name}.", names))
        case Paragraph(str(text)) if text.startswith(f"{part.name} ({part.status})"):
            return Paragraph(typeset(text.replace(f" {model} ", " the model "), names))
    return block


def report(
    model: Description | Fit,
    path: str | PathLike[str] | None = None,
    *,
    digits: int = DIGITS,
    timeout: float | None = TIMEOUT,
    symbols: Mapping[str, str] | None = None,
    typed: Sequence[str] | None = None,
    progress: Callable[[str], object] | None = None,
) -> Report:
    """A model's definition, map, fixed points, bifurcations, figures and crosscheck.

    It is saved if `path` names a .pdf, .tex or .md file. Each part has `timeout` seconds, and one
    that is too costly or undecided says so. `typed` is how the command line names the model, as
    in `["mine.py:conformist", "D=1/2"]`. `progress` is called with each part's name as it begins.
    `symbols` gives other LaTeX for some symbols, in the text and in the figures.

    Given the result of `numeric.fit`, it is a report on the fitted model, and opens with the fit.
    """
    fit, model = (model, model.model) if isinstance(model, Fit) else (None, model)
    assert not isinstance(model, Fit)
    written_form(checked_model(model))  # No part could be given for a learner that has no form.
    check_digits(digits)
    model = renamed(model, symbols)
    seconds = checked_seconds(timeout)
    target = None if path is None else checked_path(path)
    for module in _SHARED_MODULES:
        importlib.import_module(module)
    found: dict[str, tuple[Part, ...]] = {}
    opening = {} if fit is None else {"The fit": fit_section(fit, seconds)}
    for title, questions in (opening | sections(model, digits)).items():
        found[title] = ()
        for name, work in questions:
            if progress is not None:
                progress(name)
            found[title] += (worked_out(name, work, seconds),)
    command = ["langdyn", "report", *(typed or _typed(model))]
    command += ["--digits", str(digits)] * (digits != DIGITS)
    command += ["--timeout", f"{seconds or float('inf'):g}"] * (seconds != TIMEOUT)
    command += [w for n, latex in (symbols or {}).items() for w in ("--symbol", f"{n}={latex}")]
    # The folder is the author's own business, and does not belong in a paper.
    command += ["-o", "report.pdf" if target is None else target.name]
    versions = {name: version(name) for name in ("langdyn", *_LIBRARIES)}
    result = Report(model, found, tuple(command), versions)
    if target is not None:
        result.write(target)
    return result


def _typed(model: Description) -> list[str]:
    """Its name and settings, where those alone give the model again."""
    if MODELS.get(model.name) is type(model):
        words = model.words()
        try:
            if type(model)(**dict(word.split("=", 1) for word in words)) == model:
                return [model.name, *words]
        except LangdynError:
            pass  # A setting such as a table of languages has no typed form.
    return ["FILE.py:NAME"]
