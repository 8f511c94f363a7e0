"""What a derivation records: its steps, with their text, their checks and their findings."""

from dataclasses import dataclass, field
from enum import StrEnum

from analytic.document import Equation, Figure, Grid, Inline, Paragraph
from analytic.errors import listing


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
