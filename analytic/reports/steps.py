"""What a derivation records: its steps, how each was checked, and what it found in a source."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from analytic.document import Block, Inline
from analytic.errors import LangdynError, listing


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
