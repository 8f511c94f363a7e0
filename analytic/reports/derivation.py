"""`Derivation`: an argument whose steps are checked as they are written, and what it records."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import sympy

from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Document,
    Equation,
    Figure,
    Grid,
    Heading,
    Inline,
    Paragraph,
    Strong,
)
from analytic.errors import InputError, LangdynError, listing, quoted
from analytic.export.text import inline_text
from analytic.reports.identities import by_name, same, whole_symbols
from analytic.reports.markup import displayed, marked
from analytic.reports.writer import in_panels, write
from analytic.results.result import Result
from analytic.results.verdict import Verdict

#: A pair of things that are equal, or the outcome of a comparison.
Fact = tuple[Any, Any] | bool


class CheckFailed(LangdynError, AssertionError):
    """A step of a derivation does not hold, or could not be shown to."""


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

    @property
    def method(self) -> str:
        """The words that open its paragraph, with mathematics between dollar signs."""
        over = listing([f"${name}$" for name in self.over] or [""])
        return {
            self.Kind.IDENTITY: "Checked as an identity" + f", for every {over}" * bool(over),
            self.Kind.INDUCTION: f"Checked by induction, for every {over} from {self.first} on",
            self.Kind.DECISION: "Checked by a decision procedure, on the whole domain",
            self.Kind.UP_TO: f"Checked for {over} from {self.first} to {self.last} only",
            self.Kind.EXACT: "Checked exactly, at the stated values",
            self.Kind.DIGITS: "Checked to certified digits",
            self.Kind.FLOATS: "Checked in floats, not certified",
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


@dataclass
class DerivationStep:
    title: str
    content: list[Block | Check] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        return [entry for entry in self.content if isinstance(entry, Check)]


class Derivation(Result):
    """Prose, formulas and checks, in numbered steps. A check that fails raises `CheckFailed`.

    Text takes LaTeX between dollar signs. A check takes a phrase that says what it checks, and
    facts: pairs that must be equal, or comparisons that must be true. Each check prints how far
    it reaches. `source` names the work whose claims `confirms` and `corrects` speak of.

    >>> s, m = sympy.symbols("s m")
    >>> d = Derivation("Geometric sums")
    >>> d.step("The closed form")
    >>> d.induction("the sum", (1 - s**m) / (1 - s), m, base=(0, 0), step=lambda sum: sum + s**m)
    >>> d.checks[0].method
    'Checked by induction, for every $m$ from 0 on'
    """

    def __init__(
        self, title: str, *, source: str = "The source", notation: Mapping[str, str] | None = None
    ) -> None:
        self.title, self.source, self.notation = title, source, dict(notation or {})
        #: What comes before the first step.
        self.opening = DerivationStep(title)
        self.steps: list[DerivationStep] = []

    @property
    def checks(self) -> list[Check]:
        return [check for step in self.steps for check in step.checks]

    @property
    def findings(self) -> list[Finding]:
        return [finding for step in (self.opening, *self.steps) for finding in step.findings]

    @property
    def _current(self) -> DerivationStep:
        return self.steps[-1] if self.steps else self.opening

    def step(self, title: str, *text: Any) -> None:
        """Begin the next step, perhaps with its first paragraph."""
        self.steps.append(DerivationStep(title))
        if text:
            self.say(*text)

    def say(self, *text: Any) -> None:
        """A paragraph of text, numbers and SymPy expressions."""
        self._current.content.append(Paragraph(marked(*text)))

    def equation(self, left: Any, right: Any) -> None:
        """Display `left = right`. Each side is LaTeX or SymPy, and `left` may be None."""
        self._current.content.append(Equation(displayed(left), displayed(right)))

    def table(self, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
        cells = [[marked(cell) for cell in row] for row in (header, *rows)]
        if any(len(row) != len(header) for row in cells):
            raise InputError(f"a table has {len(header)} headings. Give each row as many cells.")
        self._current.content.append(Grid(cells[0], cells[1:]))

    def figure(
        self, name: str, draw: Callable[[Any], Any], caption: str, panels: tuple[int, int] = (1, 1)
    ) -> None:
        """`draw` is given Matplotlib axes, or an array of them if there are several `panels`."""
        self._current.content.append(
            Figure(name, partial(in_panels, draw, panels), marked(caption))
        )

    def identity(self, what: str, *pairs: tuple[Any, Any]) -> None:
        """Each pair is equal for all values of its symbols at which both sides are defined."""
        if not all(isinstance(pair, tuple) for pair in pairs):
            raise InputError(
                f"the identity {quoted(what)} needs pairs. Give each as (left, right)."
            )
        over = tuple(sorted(whole_symbols(pairs)))
        self._record(Check(Check.Kind.IDENTITY, marked(what), over), pairs)

    def induction(
        self,
        what: str,
        formula: Any,
        index: Any,
        *,
        base: tuple[int, Any],
        step: Callable[[Any], Any],
    ) -> None:
        """`formula` is `base[1]` at `index = base[0]`, and `step` takes it to the next index."""
        first, value = base
        formula, index = by_name(formula), by_name(index)
        facts = [
            (formula.subs(index, first), value),
            (formula.subs(index, index + 1), step(formula)),
        ]
        self._record(Check(Check.Kind.INDUCTION, marked(what), (index.name,), first), facts)

    def up_to(
        self,
        last: int,
        what: str,
        facts: Callable[[int], Iterable[Fact]],
        *,
        first: int = 1,
        name: str = "K",
    ) -> None:
        """The facts hold for each K from `first` to `last`. Nothing is claimed of any other K."""
        check = Check(Check.Kind.UP_TO, marked(what), (name,), first, last)
        if last < first:
            raise InputError(f"there is no {name} from {first} to {last}. Use a larger last value.")
        for value in range(first, last + 1):
            self._require(check, facts(value), f" at {name} = {value}")
        self._current.content.append(check)

    def exactly(self, what: str, *facts: Fact) -> None:
        """Facts at particular values, from exact or ball arithmetic."""
        self._record(Check(Check.Kind.EXACT, marked(what)), facts)

    def digits(self, what: str, *pairs: tuple[Real, str]) -> None:
        """Each certified number rounds to the decimal that is given with it."""
        facts = [rounds_to(number, text) or (number, text) for number, text in pairs]
        self._record(Check(Check.Kind.DIGITS, marked(what)), facts)

    def decided(self, what: str, *verdicts: Verdict) -> None:
        """Each of these answers of `verify` is `proved`."""
        facts = [(verdict.verdict, "proved") for verdict in verdicts]
        self._record(Check(Check.Kind.DECISION, marked(what)), facts)

    def in_floats(self, what: str, *facts: Fact) -> None:
        """Comparisons of floats, which are evidence and no proof."""
        self._record(Check(Check.Kind.FLOATS, marked(what)), facts)

    def argument(self, *text: Any) -> None:
        """Reasoning that the reader must check, and that is printed as such."""
        self._add(Check(Check.Kind.ARGUMENT, marked(*text)))

    def confirms(self, claim: str, remark: str = "") -> None:
        """The checks just made bear out a claim of the source."""
        self._find(Finding.Status.CONFIRMED, claim, remark)

    def corrects(self, claim: str, correction: str) -> None:
        """They refute it. `correction` gives the counterexample, and what is true."""
        self._find(Finding.Status.CORRECTED, claim, correction)

    def cannot_check(self, claim: str, reason: str) -> None:
        """No computation bears on this claim."""
        finding = Finding(Finding.Status.NOT_CHECKABLE, marked(claim), marked(reason))
        self.opening.findings.append(finding)

    def _find(self, status: Finding.Status, claim: str, note: str) -> None:
        """A finding rests on the checks since the step's last one, or else on the same checks."""
        step = self._current
        used = {id(check) for finding in step.findings for check in finding.checks}
        checks = tuple(check for check in step.checks if id(check) not in used)
        if not checks and step.findings:
            checks = step.findings[-1].checks
        if all(check.kind == Check.Kind.ARGUMENT for check in checks):
            raise InputError(
                f"no code has checked the claim {quoted(claim)}. "
                "Add a check to its step first, or use cannot_check."
            )
        step.findings.append(Finding(status, marked(claim), marked(note), checks))

    def _record(self, check: Check, facts: Iterable[Fact]) -> None:
        self._require(check, facts)
        self._add(check)

    def _add(self, check: Check) -> None:
        if not self.steps:
            raise InputError("a check belongs to a step. Begin one with step(title).")
        self._current.content.append(check)

    def _require(self, check: Check, facts: Iterable[Fact], where: str = "") -> None:
        place = f"{self.title}, step {len(self.steps)}: {inline_text(check.what)}"
        listed = list(facts)
        if not listed:
            raise InputError(f"{place}: there is nothing to check{where}. Give a fact.")
        for number, fact in enumerate(listed, 1):
            if isinstance(fact, tuple) and len(fact) == 2:
                failure = None if same(*fact) else f"{quoted(fact[0])} is not {quoted(fact[1])}"
            elif isinstance(fact, bool | np.bool_ | sympy.logic.boolalg.BooleanAtom):
                failure = None if fact else "it is false"
            else:
                raise InputError(
                    f"{place}: {quoted(fact)} is no fact. Give a pair, or a decided comparison."
                )
            if failure:
                raise CheckFailed(f"{place}: fact {number} fails{where}: {failure}.")

    def blocks(self, chapter: int | None = None) -> Iterator[Block]:
        """The title and the steps, numbered within `chapter` if there is one."""
        yield Heading(self.title if chapter is None else f"{chapter} {self.title}")
        yield from self._body(self.opening)
        for number, step in enumerate(self.steps, 1):
            yield Heading(f"{step_number(chapter, number)} {step.title}", 2)
            yield from self._body(step)

    def _body(self, step: DerivationStep) -> Iterator[Block]:
        for entry in step.content:
            if isinstance(entry, Check):
                stop = "" if inline_text(entry.what).endswith(".") else "."
                verb, _, rest = entry.method.partition(" ")
                yield Paragraph((Strong(verb), marked(f" {rest}: "), entry.what, stop))
            else:
                yield entry
        for finding in step.findings:
            if finding.status == Finding.Status.CORRECTED:
                printed = (Strong("The source has:"), " ", finding.claim, ". ")
                yield Paragraph((printed, Strong("Correction:"), " ", finding.note))

    def document(self) -> Document:
        return Document(list(self.blocks()), self.notation)

    def fields(self) -> dict[str, Any]:
        steps = [
            {"title": step.title, "checks": [check.label for check in step.checks]}
            for step in self.steps
        ]
        return {"title": self.title, "steps": steps}

    def write(self, path: str | PathLike[str]) -> None:
        """Save it as .pdf, .tex or .md."""
        write(self.document(), path)


def step_number(chapter: int | None, number: int) -> str:
    return str(number) if chapter is None else f"{chapter}.{number}"


def rounds_to(number: Real, text: str) -> bool:
    """Whether `number` is within half a unit in the last place of the decimal `text`."""
    if not isinstance(number, Real) or not re.fullmatch(r"-?\d+(\.\d+)?(e-?\d{1,4})?", str(text)):
        raise InputError(
            f"{quoted((number, text))} is no certified number with its digits. "
            "Give a pair such as (point.value, '0.4467')."
        )
    decimal = Decimal(str(text))
    half = Fraction(10) ** int(decimal.as_tuple().exponent) / 2
    return Fraction(decimal) - half <= number <= Fraction(decimal) + half
