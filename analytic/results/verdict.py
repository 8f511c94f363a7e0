"""The result of `verify`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from analytic.algebra.convert import rational_text
from analytic.algebra.real import Real
from analytic.document import Block, Exact, Inline, Math, Paragraph, joined
from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.models.ranges import Domain
from analytic.proofs.claims.exclusions import Exclusion
from analytic.proofs.words import Word
from analytic.results.domains import domain_fields, left_out, stated_ranges
from analytic.results.result import ModelResult, named, number_fields
from analytic.results.typed_text import symbols_of, typeset


class Ruling(Word):
    """What `verify` says of a claim."""

    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


@dataclass(frozen=True, repr=False)
class Verdict(ModelResult):
    """A claim that is proved on its whole domain, refuted at an exact point, or undecided.

    It is true, as a condition, only when the claim is proved.
    """

    model: Description
    claim: str
    assume: str | None
    #: The values of K, where the model leaves it open.
    K: str | None
    verdict: Ruling
    #: How the verdict was reached.
    method: str
    #: A `Real` for each free parameter and for the share, and a whole number for K.
    counterexample: Mapping[str, Real | int] | None = None
    excluded: tuple[Exclusion, ...] = ()
    #: What is undecided, and why.
    left_over: tuple[str, ...] = ()
    #: The range of each free parameter, of the share if it is named, and of K if it is open.
    domain: Mapping[str, Domain] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.verdict == Ruling.PROVED

    @property
    def exit_status(self) -> int:
        return {Ruling.PROVED: 0, Ruling.REFUTED: 1, Ruling.UNDECIDED: 3}[self.verdict]

    def fields(self) -> dict[str, Any]:
        point = self.counterexample
        return {
            "domain": domain_fields(self.domain),
            "claim": self.claim,
            "assume": self.assume,
            "K": self.K,
            "verdict": self.verdict.value,
            "method": self.method,
            "counterexample": point and {name: _exact(value) for name, value in point.items()},
            "excluded": list(map(asdict, self.excluded)),
            "left_over": list(self.left_over),
        }

    def blocks(self, whole: bool) -> list[Block]:
        names = {*symbols_of(self.model), *self.domain}
        scope: list[Inline] = [" for ", named(self.model)]
        if self.K is not None:
            scope.append(typeset(f", {self.K}", names))
        if self.assume is not None:
            scope += [", assuming ", typeset(self.assume, names)]
        claim = typeset(self.claim, names)
        blocks: list[Block] = [Paragraph((f"{self.verdict.value}: ", claim, *scope))]
        if self.counterexample:
            point = self.counterexample.items()
            parts = joined((Math(Symbol(name)), " = ", value) for name, value in point)
            blocks.append(Paragraph(("Counterexample: ", *parts)))
            for name, value in point:
                if isinstance(value, Real) and value.rational is None:
                    is_exact = _exact(value)["polynomial"] is not None
                    exact = Exact(value) if is_exact else "a bifurcation, certified to these digits"
                    blocks.append(Paragraph((Math(Symbol(name)), " is ", exact, ".")))
        blocks += stated_ranges({name: ends for name, ends in self.domain.items() if name != "K"})
        blocks.append(Paragraph(f"Method: {self.method}."))
        blocks += left_out(self.excluded, names)
        blocks += [Paragraph(typeset(f"Left over: {rest}.", names)) for rest in self.left_over]
        return blocks


def _exact(value: Real | int) -> Any:
    if isinstance(value, int):
        return value
    fields: dict[str, Any] = number_fields(value)
    if value.rational is None:
        fields["bounds"] = [rational_text(end) for end in value.bounds]
        try:
            fields["polynomial"] = [rational_text(c) for c in value.minimal_polynomial()]
        except LimitError:
            fields["polynomial"] = None
    return fields
