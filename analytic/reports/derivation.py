"""`Derivation`: an argument whose steps are checked as they are written."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import sympy

from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Emphasis,
    EndOfProof,
    Equation,
    Figure,
    Grid,
    Heading,
    Paragraph,
    Strong,
)
from analytic.errors import InputError, LangdynError, quoted
from analytic.export.text import inline_text
from analytic.reports.chapter import Chapter, Check, Continued, DerivationStep, Finding, Numbered
from analytic.reports.identities import by_name, same, whole_symbols
from analytic.reports.markup import NAME, displayed, marked
from analytic.reports.writer import in_panels, write
from analytic.results.result import Result
from analytic.results.verdict import Verdict

#: A pair of things that are equal, or the outcome of a comparison.
Fact = tuple[Any, Any] | bool


class CheckFailed(LangdynError, AssertionError):
    """A step of a derivation does not hold, or could not be shown to."""


class Derivation(Result):
    """Prose, formulas and checks, in numbered steps. A check that fails raises `CheckFailed`.

    Text takes LaTeX between dollar signs. A check takes a phrase that says what it checks, and
    facts: pairs that must be equal, or comparisons that must be true. Each check leaves a small
    mark on the paragraph before it, which leads to a table that says how far it reaches. `[@name]`
    in a text refers to the step, statement, equation, table or figure of that name. `source`
    names the work whose claims `confirms` and `corrects` speak of.

    >>> s, m = sympy.symbols("s m")
    >>> d = Derivation("Geometric sums")
    >>> d.step("The closed form")
    >>> d.induction("the sum", (1 - s**m) / (1 - s), m, base=(0, 0), step=lambda sum: sum + s**m)
    >>> d.checks[0].method
    'Induction, for every $m$ from 0 on'
    """

    def __init__(
        self, title: str, *, source: str = "The source", notation: Mapping[str, str] | None = None
    ) -> None:
        self.title, self.source, self.notation = title, source, dict(notation or {})
        #: What comes before the first step.
        self.opening = DerivationStep(title)
        self.steps: list[DerivationStep] = []
        self._names: set[str] = set()

    @property
    def checks(self) -> list[Check]:
        return [check for step in self.steps for check in step.checks]

    @property
    def findings(self) -> list[Finding]:
        return [finding for step in (self.opening, *self.steps) for finding in step.findings]

    @property
    def _current(self) -> DerivationStep:
        return self.steps[-1] if self.steps else self.opening

    def step(self, title: str, *text: Any, name: str = "") -> None:
        """Begin the next step, perhaps with its first paragraph."""
        self.steps.append(DerivationStep(title, self._unused(name)))
        if text:
            self.say(*text)

    def say(self, *text: Any) -> None:
        """A paragraph of text, numbers and SymPy expressions."""
        self._current.content.append(Paragraph(marked(*text)))

    def go_on(self, *text: Any) -> None:
        """More of the last paragraph or statement, after the marks or the display since then."""
        content = self._current.content
        blocks = (getattr(entry, "block", entry) for entry in reversed(content))
        last = next((block.text for block in blocks if isinstance(block, Paragraph)), None)
        more = marked(*text)
        content.append(Continued(Emphasis([more]) if isinstance(last, Emphasis) else more))

    def theorem(self, *text: Any, name: str = "", kind: str = "Theorem", title: str = "") -> None:
        """A numbered statement. `kind` may be another word, such as "Lemma"."""
        statement = Paragraph(Emphasis([marked(*text)]))
        self._current.content.append(Numbered(kind, statement, self._unused(name), title))

    @contextmanager
    def proof(self, *text: Any) -> Iterator[None]:
        """Open a proof with this text. It holds what the `with` block adds, and ends with it."""
        self._add(Check(Check.Kind.ARGUMENT, marked(*text)))
        self._current.content.append(Paragraph((Strong("Proof."), " ", marked(*text))))
        yield
        self._current.content.append(Continued(EndOfProof(), gap=""))

    def equation(self, left: Any, right: Any, *, name: str = "") -> None:
        """Display `left = right`. Each side is LaTeX or SymPy, and `left` may be None."""
        self._number("Equation", Equation(displayed(left), displayed(right)), name)

    def table(
        self,
        header: Sequence[Any],
        rows: Iterable[Sequence[Any]],
        caption: str = "",
        *,
        name: str = "",
    ) -> None:
        """A table, which is numbered if it has a caption or a name."""
        cells = [[marked(cell) for cell in row] for row in (header, *rows)]
        if any(len(row) != len(header) for row in cells):
            raise InputError(f"a table has {len(header)} headings. Give each row as many cells.")
        if caption or name:
            self._number("Table", Grid(cells[0], cells[1:], marked(caption)), name)
        else:
            self._current.content.append(Grid(cells[0], cells[1:]))

    def figure(
        self, name: str, draw: Callable[[Any], Any], caption: str, panels: tuple[int, int] = (1, 1)
    ) -> None:
        """`draw` is given Matplotlib axes, or an array of them if there are several `panels`."""
        figure = Figure(name, partial(in_panels, draw, panels), marked(caption))
        self._names.add(name)
        self._current.content.append(Numbered("Figure", figure, name))

    def _number(self, kind: str, block: Equation | Grid | Paragraph, name: str) -> None:
        self._current.content.append(Numbered(kind, block, self._unused(name)))

    def _unused(self, name: str) -> str:
        if name and not re.fullmatch(NAME, name):
            raise InputError(f"{quoted(name)} is no name. Use letters, digits and hyphens.")
        if name and name in self._names:
            raise InputError(f"the name {quoted(name)} is taken in {self.title}. Choose another.")
        self._names.add(name)
        return name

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
        methods = [verdict.method or "" for verdict in verdicts]
        over = ("K",) if all("every K" in method for method in methods) else ()
        theorems = tuple(dict.fromkeys(re.findall(r"the ([\w-]+) theorem \(", " ".join(methods))))
        self._record(Check(Check.Kind.DECISION, marked(what), over, theorems=theorems), facts)

    def in_floats(self, what: str, *facts: Fact) -> None:
        """Comparisons of floats, which are evidence and no proof."""
        self._record(Check(Check.Kind.FLOATS, marked(what)), facts)

    def argument(self, *text: Any) -> None:
        """Reasoning that the reader must check, and that is printed as such."""
        self._add(Check(Check.Kind.ARGUMENT, marked(*text)))
        self.say("**Argued in words:** ", *text)

    def confirms(self, claim: str, remark: str = "") -> None:
        """The checks just made bear out a claim of the source."""
        self._find(Finding.Status.CONFIRMED, claim, remark)

    def corrects(self, claim: str, correction: str) -> None:
        """They refute it. `correction` gives the counterexample, and what is true."""
        self._find(Finding.Status.CORRECTED, claim, correction)
        finding = self._current.findings[-1]
        text = ("The source has: ", Emphasis([finding.claim, "."]), " ", finding.note)
        # It carries the marks of the last unbroken run of the checks that it rests on.
        content = self._current.content
        runs = itertools.groupby(content, lambda entry: any(entry is c for c in finding.checks))
        *_, last = ([e for e in run if isinstance(e, Check)] for is_own, run in runs if is_own)
        content.append(Numbered("Correction", Paragraph(text), checks=tuple(last)))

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

    def chapter(self, number: int | None = None, page: str = "") -> Chapter:
        """It as one part of a work, with the Markdown page that will hold it."""
        return Chapter([self.opening, *self.steps], number, page)

    def latex_names(self) -> Mapping[str, str]:
        return self.notation

    def blocks(self, whole: bool) -> list[Block]:
        """Unless it is wanted `whole`, a reference to another derivation stays as it was typed."""
        chapter = self.chapter()
        chapter.work = [chapter] * whole
        return [Heading(self.title), *chapter.contents(), *chapter.closing()]

    def fields(self) -> dict[str, Any]:
        steps = [
            {"title": step.title, "checks": [check.label for check in step.checks]}
            for step in self.steps
        ]
        return {"title": self.title, "steps": steps}

    def write(self, path: str | PathLike[str]) -> None:
        """Save it as .pdf, .tex or .md."""
        write(self.document(whole=True), path)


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
