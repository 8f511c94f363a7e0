"""A chain as the fields of its JSON object, as the rows of its CSV file, and as a document."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, rational_text
from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Document,
    Grid,
    Heading,
    Inline,
    Math,
    Notation,
    Paragraph,
    are_short_fractions,
)
from analytic.errors import listing
from analytic.proofs.chains.spectrum import Eigenvalue
from analytic.results.chains.chain import Chain
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import named

#: Python reads fractions of at most 4,300 digits back. Longer ones are written as decimals.
_DATA_BITS = 14_000
#: A CSV file has a column for each state up to this many.
_CSV_STATES = 256
#: The most states of a matrix that is printed, and the most classes that get a column each.
_MATRIX_STATES, _CLASS_COLUMNS = 16, 6
#: A matrix with a formula of more operations is listed entry by entry.
_SHORT_FORMULA = 8
_NAMED_STATES = 12
_T = Notation("T", "T")


class _Writer:
    """Turns values into text, and notes whether any had to be rounded."""

    def __init__(self, digits: int) -> None:
        self.digits, self.bits, self.is_exact = digits, balls.bits_for(digits), True

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Real) and value.rational is not None:
            value = value.rational
        if isinstance(value, Fraction) and height_bits(value) <= _DATA_BITS:
            return rational_text(value)
        if isinstance(value, Real | Fraction):
            self.is_exact = False
            # FLINT's own printer, since a population's matrix has a million entries.
            return Real.of(value).ball(self.bits).mid().str(self.digits, radius=False)
        if isinstance(value, list | tuple):
            return list(map(self, value))
        return Math(value) if hasattr(value, "free_symbols") else value


def fields(chain: Chain) -> dict[str, Any]:
    summary, write = chain.summary, _Writer(chain.digits)
    has_times = summary.absorption is not None
    found = {
        "states": chain.states,
        "matrix": None if chain.shows_matrix is False else chain.matrix,
        "stationary": summary.stationary,
        "classes": chain.classes,
        "transient": chain.transient,
        "absorbing": chain.absorbing,
        "periods": chain.periods,
        "period": chain.period,
        "absorption": summary.absorption,
        "absorption_times": chain.absorption_times if has_times else None,
        "conditional_times": chain.conditional_times if has_times else None,
        **summary.fields,
        **summary.columns,
    }
    if chain.steps is not None:
        found |= {"steps": str(chain.steps), "power": _power(chain)}
    written = {name: write(value) for name, value in found.items()}
    written |= {"exact": write.is_exact and not chain.rounding, "digits": chain.digits}
    written |= _eigenvalue(summary.eigenvalue, write)
    written["domain"] = domain_fields(chain.domain)
    if chain.holds_when is not True:
        written["holds_when"] = Math(chain.holds_when)
    # Otherwise `latex` would be that of whichever formula comes first, and pass for the chain's.
    return {**written, "omitted": summary.omitted, "latex": None}


def _power(chain: Chain) -> Any:
    summary = chain.summary
    return summary.power if summary.closed is None else summary.closed.everywhere()


def _eigenvalue(value: Any, write: _Writer) -> dict[str, Any]:
    if not isinstance(value, Eigenvalue):
        return {"second_eigenvalue": value and Math(value.expression)}
    real, imaginary, modulus, gap = write(
        [value.real, value.imaginary, value.modulus, value.modulus.complement]
    )
    return {
        "second_eigenvalue": real if imaginary in ("0", None) else f"{real} + {imaginary}*I",
        "second_eigenvalue_parts": {"real": real, "imaginary": imaginary, "modulus": modulus},
        "spectral_gap": gap,
    }


def records(chain: Chain) -> list[dict[str, Any]]:
    """A row for each state. Its stationary share is that within its own class."""
    summary, states, write = chain.summary, chain.states, _Writer(chain.digits)
    homes = {i: place for place, members in enumerate(chain.structure.recurrent) for i in members}
    columns: dict[str, Sequence[Any]] = {}

    def spread(prefix: str, names: Sequence[object], rows: Sequence[Sequence[Any]]) -> None:
        for name, column in zip(names, zip(*rows, strict=True), strict=True):
            columns[f"{prefix} {name}"] = column

    if summary.stationary is not None:
        columns["stationary"] = chain.shares
    columns |= summary.columns
    if summary.absorption is not None and chain.transient:
        columns["absorption_time"] = chain.absorption_times
        spread("ends in", chain.class_names, summary.absorption)
        spread("time if it ends in", chain.class_names, chain.conditional_times)
    if len(states) <= _CSV_STATES if chain.shows_matrix is None else chain.shows_matrix:
        spread("to", states, chain.matrix)
    if chain.steps is not None:
        spread(f"in {chain.steps} steps to", states, _power(chain))
    rows = [
        {"state": state, "class": homes[i] + 1 if i in homes else None}
        | {name: write(column[i]) for name, column in columns.items()}
        for i, state in enumerate(states)
    ]
    notes: dict[str, Any] = {"exact": write.is_exact and not chain.rounding}
    if chain.holds_when is not True:
        notes |= {"holds_when": Math(chain.holds_when)}
    if chain.holds_when is not True or summary.closed is not None:
        notes |= {"latex": None}
    return [row | notes for row in rows]


def page(chain: Chain, *, whole: bool = False) -> Document:
    """A long table of states is cut to a few of them, unless it is wanted `whole`."""
    writer = _Page(chain)
    blocks = [*writer.matrices(), *writer.long_run(whole), *writer.notes()]
    origin = chain.origin
    before, _, after = origin.title.partition(str(origin.model))
    title: Inline = origin.title if origin.model is None else (before, named(origin.model), after)
    return Document([Heading(title), *blocks], dict(origin.notation))


class _Page:
    def __init__(self, chain: Chain) -> None:
        self.chain, self.summary, self.has_decimals = chain, chain.summary, False

    def cell(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.cell, value))
        if isinstance(value, Real | Fraction):
            number = Real.of(value).refine(self.chain.digits)
            if are_short_fractions([number]):
                return number.rational
            self.has_decimals = True
            return number
        return Math(value) if hasattr(value, "free_symbols") else value

    def grid(self, rows: Sequence[Sequence[Any]], name: Inline) -> Grid:
        states, caption = self.chain.states, ("The transition matrix ", name, ".")
        entries = [(i, j, entry) for i, row in enumerate(rows) for j, entry in enumerate(row)]
        if any(e.count_ops() > _SHORT_FORMULA for *_, e in entries if hasattr(e, "count_ops")):
            listed: list[list[Inline]] = [
                [states[i], states[j], Math(e)] for i, j, e in entries if e != 0
            ]
            return Grid(["from", "to", "chance"], listed, caption, is_matrix=True)
        lines = [[state, *map(self.cell, row)] for state, row in zip(states, rows, strict=True)]
        return Grid(["from", *states], lines, caption, is_matrix=True)

    def matrices(self) -> Iterator[Block]:
        chain, closed, size = self.chain, self.summary.closed, len(self.chain.states)
        meaning = f"{chain.origin.meaning} ".lstrip()
        if size <= _MATRIX_STATES if chain.shows_matrix is None else chain.shows_matrix:
            yield Paragraph((meaning, "The matrix ", _T, ":"))
            yield self.grid(chain.matrix, _T)
        else:
            yield Paragraph(f"{meaning}The matrix of the {size:,} states is left out here.")
        if closed is not None:
            import sympy

            name = Math(sympy.Symbol("T") ** chain.steps)
            is_general = not getattr(closed.condition, "free_symbols", None)
            where = () if is_general else (", where ", Math(closed.condition))
            steps = (", for any whole ", Math(sympy.Ge(chain.steps, 0, evaluate=False)))
            yield Paragraph((name, *steps, where, ":"))
            yield self.grid(closed.matrix, name)
            if closed.is_identity_elsewhere and not is_general:
                yield Paragraph(("Elsewhere nothing moves, and ", name, " is the identity."))
        elif self.summary.power is not None:
            power = Notation(f"T**{chain.steps}", f"T^{{{chain.steps}}}")
            yield Paragraph((power, ":"))
            yield self.grid(self.summary.power, power)

    def long_run(self, whole: bool) -> Iterator[Block]:
        chain, summary = self.chain, self.summary
        yield Paragraph(self.classes())
        columns = self.columns()
        if columns:
            rows = [
                [chain.states[i], *(self.cell(column[i]) for column in columns.values())]
                for i in (range(len(chain.states)) if whole else summary.landmarks)
            ]
            yield Grid(["state", *columns], rows, "The long run of the chain.")
            if len(rows) < len(chain.states):
                yield Paragraph(f"These are {len(rows)} of the states. CSV and JSON have them all.")
        yield from (Paragraph(self.cell(remark)) for remark in summary.remarks)
        if summary.eigenvalue is not None:
            yield Paragraph(("The second eigenvalue is ", self.eigenvalue(summary.eigenvalue), "."))

    def classes(self) -> str:
        chain = self.chain
        if len(chain.classes) == 1 and not chain.transient:
            kind = f"has period {chain.period}" if chain.period > 1 else "aperiodic"
            return f"The chain is irreducible and {kind}."
        sentences = [f"Absorbing: {_some(chain.absorbing)}."] if chain.absorbing else []
        for name, members, period in zip(
            chain.class_names, chain.classes, chain.periods, strict=True
        ):
            if len(members) > 1:
                cycling = f", with period {period}" if period > 1 else ""
                sentences.append(f"Recurrent {name}{cycling}: {_some(members)}.")
        if count := len(chain.transient):
            others = "other state is" if count == 1 else f"other {count:,} states are"
            sentences.append(f"The {others} transient.")
        return " ".join(sentences)

    def columns(self) -> dict[str, Sequence[Any]]:
        chain, summary = self.chain, self.summary
        columns: dict[str, Sequence[Any]] = {}
        if summary.stationary is not None and len(chain.absorbing) < len(chain.classes):
            columns["stationary" + " in its class" * (len(chain.classes) > 1)] = chain.shares
        columns |= {name.replace("_", " "): column for name, column in summary.columns.items()}
        if summary.absorption is not None and chain.transient:
            is_told = bool({"reaches_target", "fixation"} & summary.columns.keys())
            if 1 < len(chain.classes) <= _CLASS_COLUMNS and not is_told:
                ends = zip(chain.class_names, zip(*summary.absorption, strict=True), strict=True)
                columns |= {f"ends in {name}": column for name, column in ends}
            columns["steps to absorption"] = chain.absorption_times
        return columns

    def eigenvalue(self, value: Any) -> Inline:
        if not isinstance(value, Eigenvalue):
            return Math(value.expression)
        real = self.cell(value.real)
        if value.imaginary is None:
            return (real, ", with no imaginary part that would show in these digits")
        if value.imaginary.rational == 0:
            return (real,)
        parts = (real, Notation(" + i*", r"{}+ i \cdot{}"), self.cell(value.imaginary))
        return (*parts, ", of modulus ", self.cell(value.modulus))

    def notes(self) -> Iterator[Block]:
        chain = self.chain
        yield from stated_ranges(chain.domain, chain.origin.is_partial)
        if chain.origin.given is not None:
            where = Math(chain.origin.given)
            yield Paragraph(
                ("All this needs ", where, ": the learner's choices can jump at the ends.")
            )
        if chain.symbols:
            given = getattr(chain.kernel, "given", None)
            also = (", and ", Math(given)) if getattr(given, "free_symbols", None) else ()
            start = "The classes, and what follows from them, hold where every entry of "
            yield Paragraph((start, _T, " that is not 0 throughout is positive", *also, "."))
        if self.has_decimals and not chain.rounding:
            yield Paragraph(
                f"Fractions are exact. Decimals are certified to {chain.digits} significant digits."
            )
        for name, reason in self.summary.omitted.items():
            yield Paragraph(f"Left out ({name.replace('_', ' ')}): {reason}")


def _some(states: Sequence[str]) -> str:
    if len(states) <= _NAMED_STATES:
        return listing(states)
    return f"{', '.join(states[:3])} and {len(states) - 3:,} more"
