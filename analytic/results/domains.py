"""The ranges on which a symbolic answer holds, for a reader and for JSON."""

from collections.abc import Collection, Iterable, Mapping

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import End, finite_ends
from analytic.document import Inline, Notation, Paragraph, joined
from analytic.models.ranges import Domain, is_bounded
from analytic.proofs.claims.exclusions import Exclusion
from analytic.results.typed_text import typeset


def domain_fields(ranges: Mapping[str, Domain]) -> dict[str, dict[str, str]]:
    """The JSON field `domain`: the two ends of each symbol's range."""
    return {name: {"low": _end(low), "high": _end(high)} for name, (low, high) in ranges.items()}


def stated_ranges(ranges: Mapping[str, Domain], is_partial: bool = False) -> list[Paragraph]:
    """One sentence that gives every range, or none if no symbol is free.

    `is_partial` says that the description may be no model in some part of them.
    """
    if not ranges:
        return []
    parts = joined((_range(name, ends) for name, ends in ranges.items()), "; ")
    is_open = is_partial or not all(
        is_bounded(ends) for name, ends in ranges.items() if name != "K"
    )
    opening = "Range" + "s" * (len(ranges) > 1) + ", as far as the model is defined" * is_open
    return [Paragraph((f"{opening}: ", *parts, "."))]


def left_out(excluded: Iterable[Exclusion], names: Collection[str]) -> list[Paragraph]:
    """A sentence for each reason why the answer says nothing about some parts of the ranges."""
    places: dict[str, list[str]] = {}
    for exclusion in excluded:
        places.setdefault(exclusion.reason, []).append(exclusion.where)
    sentences = (f"Left out: {', or '.join(at)}, where {why}." for why, at in places.items())
    return [Paragraph(typeset(sentence, names)) for sentence in sentences]


def _range(name: str, ends: Domain) -> Inline:
    low, high = (None if end is None else rational_text(end) for end in finite_ends(ends))
    own = f"<{name}>"
    if name == "K" and high is None:
        # The least K is the number of teachers, which divides every other.
        if ends[0] > 1:
            return "any ", Notation(name, own), f" that is a multiple of {low}"
        return "any whole ", Notation("K >= 1", r"<K> \ge 1")
    if low is None and high is None:
        return "any real ", Notation(name, own)
    if high is None:
        return Notation(f"{name} >= {low}", rf"{own} \ge {low}")
    if low is None:
        return Notation(f"{name} <= {high}", rf"{own} \le {high}")
    return Notation(f"{low} <= {name} <= {high}", rf"{low} \le {own} \le {high}")


def _end(end: End) -> str:
    return str(end) if isinstance(end, float) else rational_text(end)
