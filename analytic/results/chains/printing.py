"""A chain as the fields of its JSON object, as the rows of its CSV file, and as a document."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, rational_text
from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Grid,
    Heading,
    Inline,
    Math,
    Notation,
    Paragraph,
    are_short_fractions,
    atoms,
    said_in,
)
from analytic.errors import LangdynError, Undecided, listing
from analytic.proofs.chains.spectrum import Eigenvalue
from analytic.results.chains.chain import Chain
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import Result, named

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


class Additions(NamedTuple):
    """What one kind of chain adds: JSON fields, values for each state, and sentences."""

    fields: dict[str, Any]
    columns: dict[str, Sequence[Any]]
    remarks: list[Inline]


class Summary:
    """Everything that is printed of a chain, gathered once for every format.

    A part that is past a limit is None, and `omitted` says why. The others still stand.
    """

    def __init__(self, chain: "PrintedChain") -> None:
        self.omitted: dict[str, str] = {}
        self.is_undecided = False
        self._hint = " K has none: add one, as in K=10." * ("K" in chain.symbols)
        # What was asked for by name is refused as a whole, and before the slow parts.
        is_whole = isinstance(chain.steps, int)
        self.power = chain.power(chain.steps) if is_whole else None
        self.closed = None if is_whole or chain.steps is None else chain.closed_power(chain.steps)
        self.stationary = self._part("stationary", lambda: chain.stationary)
        self.absorption = self._part("absorption", lambda: chain.absorption)
        self.eigenvalue = self._part("second_eigenvalue", lambda: chain.second_eigenvalue)
        is_complete = not {"stationary", "absorption"} & self.omitted.keys()
        added = chain._additions() if is_complete else Additions({}, {}, [])
        self.fields, self.columns, self.remarks = added
        self.landmarks = chain._landmarks() if is_complete else range(len(chain.states))

    @property
    def everywhere(self) -> Any:
        """The power as one matrix, in which a closed form carries its condition."""
        return self.power if self.closed is None else self.closed.everywhere()

    def _part(self, name: str, compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except LangdynError as error:
            self.omitted[name] = str(error) + self._hint
            self.is_undecided |= isinstance(error, Undecided)
            return None


class PrintedChain(Chain, Result):
    @cached_property
    def summary(self) -> Summary:
        return Summary(self)

    @property
    def exit_status(self) -> int:
        return 3 if self.summary.is_undecided else 0

    # The chains of a model override these, to say more than any chain can.

    def _additions(self) -> Additions:
        return Additions({}, {}, [])

    def _landmarks(self) -> Sequence[int]:
        """The states that a shortened table lists."""
        return range(len(self.states))

    def fields(self) -> dict[str, Any]:
        summary, write = self.summary, _Writer(self.digits)
        has_times = summary.absorption is not None
        found = {
            "states": self.states,
            "matrix": None if self.shows_matrix is False else self.matrix,
            "stationary": summary.stationary,
            "classes": self.classes,
            "transient": self.transient,
            "absorbing": self.absorbing,
            "periods": self.periods,
            "period": self.period,
            "absorption": summary.absorption,
            "absorption_times": self.absorption_times if has_times else None,
            "conditional_times": self.conditional_times if has_times else None,
            **summary.fields,
            **summary.columns,
        }
        if self.steps is not None:
            found |= {"steps": str(self.steps), "power": summary.everywhere}
        written = {name: write(value) for name, value in found.items()}
        written |= {"exact": write.is_exact and not self.rounding, "digits": self.digits}
        written |= _eigenvalue(summary.eigenvalue, write)
        written["domain"] = domain_fields(self.domain)
        if self.holds_when is not True:
            written["holds_when"] = Math(self.holds_when)
        # Otherwise the `latex` of whichever formula comes first would pass for the chain's.
        return {**written, "omitted": summary.omitted, "latex": None}

    def records(self) -> list[dict[str, Any]]:
        """A row for each state. Its stationary share is that within its own class."""
        summary, states, write = self.summary, self.states, _Writer(self.digits)
        homes = {
            i: place for place, members in enumerate(self.structure.recurrent) for i in members
        }
        columns: dict[str, Sequence[Any]] = {}

        def spread(prefix: str, names: Sequence[object], rows: Sequence[Sequence[Any]]) -> None:
            for name, column in zip(names, zip(*rows, strict=True), strict=True):
                columns[f"{prefix} {name}"] = column

        if summary.stationary is not None:
            columns["stationary"] = self.shares
        columns |= summary.columns
        if summary.absorption is not None and self.transient:
            columns["absorption_time"] = self.absorption_times
            spread("ends in", self.class_names, summary.absorption)
            spread("time if it ends in", self.class_names, self.conditional_times)
        if len(states) <= _CSV_STATES if self.shows_matrix is None else self.shows_matrix:
            spread("to", states, self.matrix)
        if self.steps is not None:
            spread(f"in {self.steps} steps to", states, summary.everywhere)
        rows = [
            {"state": state, "class": homes[i] + 1 if i in homes else None}
            | {name: write(column[i]) for name, column in columns.items()}
            for i, state in enumerate(states)
        ]
        notes: dict[str, Any] = {"exact": write.is_exact and not self.rounding}
        if self.holds_when is not True:
            notes |= {"holds_when": Math(self.holds_when)}
        if self.holds_when is not True or summary.closed is not None:
            notes |= {"latex": None}
        return [row | notes for row in rows]

    def latex_names(self) -> dict[str, str]:
        return dict(self.origin.notation)

    def blocks(self, whole: bool) -> list[Block]:
        title, model = self.origin.title, self.origin.model
        before, _, after = title.partition(str(model))
        heading = Heading(title if model is None else (before, named(model), after))
        body = [*self._matrices(), *self._long_run(whole)]
        has_decimals = any(isinstance(atom, Real) for b in body for atom in atoms(said_in(b)))
        return [heading, *body, *self._notes(has_decimals)]

    def _cell(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._cell, value))
        if isinstance(value, Real | Fraction):
            number = Real.of(value).refine(self.digits)
            return number.rational if are_short_fractions([number]) else number
        return Math(value) if hasattr(value, "free_symbols") else value

    def _grid(self, rows: Sequence[Sequence[Any]], name: Inline) -> Grid:
        states, caption = self.states, ("The transition matrix ", name, ".")
        entries = [(i, j, entry) for i, row in enumerate(rows) for j, entry in enumerate(row)]
        if any(e.count_ops() > _SHORT_FORMULA for *_, e in entries if hasattr(e, "count_ops")):
            listed: list[list[Inline]] = [
                [states[i], states[j], Math(e)] for i, j, e in entries if e != 0
            ]
            return Grid(["from", "to", "chance"], listed, caption, is_matrix=True)
        lines = [[state, *map(self._cell, row)] for state, row in zip(states, rows, strict=True)]
        return Grid(["from", *states], lines, caption, is_matrix=True)

    def _matrices(self) -> Iterator[Block]:
        closed, size = self.summary.closed, len(self.states)
        meaning = f"{self.origin.meaning} ".lstrip()
        if size <= _MATRIX_STATES if self.shows_matrix is None else self.shows_matrix:
            yield Paragraph((meaning, "The matrix ", _T, ":"))
            yield self._grid(self.matrix, _T)
        else:
            yield Paragraph(f"{meaning}The matrix of the {size:,} states is left out here.")
        if closed is not None:
            import sympy

            name = Math(sympy.Symbol("T") ** self.steps)
            is_general = not getattr(closed.condition, "free_symbols", None)
            where = () if is_general else (", where ", Math(closed.condition))
            steps = (", for any whole ", Math(sympy.Ge(self.steps, 0, evaluate=False)))
            yield Paragraph((name, *steps, where, ":"))
            yield self._grid(closed.matrix, name)
            if closed.is_identity_elsewhere and not is_general:
                yield Paragraph(("Elsewhere nothing moves, and ", name, " is the identity."))
        elif self.summary.power is not None:
            power = Notation(f"T**{self.steps}", f"T^{{{self.steps}}}")
            yield Paragraph((power, ":"))
            yield self._grid(self.summary.power, power)

    def _long_run(self, whole: bool) -> Iterator[Block]:
        summary = self.summary
        yield Paragraph(self._of_classes())
        columns = self._columns()
        if columns:
            rows = [
                [self.states[i], *(self._cell(column[i]) for column in columns.values())]
                for i in (range(len(self.states)) if whole else summary.landmarks)
            ]
            yield Grid(["state", *columns], rows, "The long run of the chain.")
            if len(rows) < len(self.states):
                yield Paragraph(f"These are {len(rows)} of the states. CSV and JSON have them all.")
        yield from (Paragraph(self._cell(remark)) for remark in summary.remarks)
        if summary.eigenvalue is not None:
            yield Paragraph(
                ("The second eigenvalue is ", self._of_eigenvalue(summary.eigenvalue), ".")
            )

    def _of_classes(self) -> str:
        if len(self.classes) == 1 and not self.transient:
            kind = f"has period {self.period}" if self.period > 1 else "aperiodic"
            return f"The chain is irreducible and {kind}."
        sentences = [f"Absorbing: {_some(self.absorbing)}."] if self.absorbing else []
        for name, members, period in zip(self.class_names, self.classes, self.periods, strict=True):
            if len(members) > 1:
                cycling = f", with period {period}" if period > 1 else ""
                sentences.append(f"Recurrent {name}{cycling}: {_some(members)}.")
        if count := len(self.transient):
            others = "other state is" if count == 1 else f"other {count:,} states are"
            sentences.append(f"The {others} transient.")
        return " ".join(sentences)

    def _columns(self) -> dict[str, Sequence[Any]]:
        summary = self.summary
        columns: dict[str, Sequence[Any]] = {}
        if summary.stationary is not None and len(self.absorbing) < len(self.classes):
            columns["stationary" + " in its class" * (len(self.classes) > 1)] = self.shares
        columns |= {name.replace("_", " "): column for name, column in summary.columns.items()}
        if summary.absorption is not None and self.transient:
            is_told = bool({"reaches_target", "fixation"} & summary.columns.keys())
            if 1 < len(self.classes) <= _CLASS_COLUMNS and not is_told:
                ends = zip(self.class_names, zip(*summary.absorption, strict=True), strict=True)
                columns |= {f"ends in {name}": column for name, column in ends}
            columns["steps to absorption"] = self.absorption_times
        return columns

    def _of_eigenvalue(self, value: Any) -> Inline:
        if not isinstance(value, Eigenvalue):
            return Math(value.expression)
        real = self._cell(value.real)
        if value.imaginary is None:
            return (real, ", with no imaginary part that would show in these digits")
        if value.imaginary.rational == 0:
            return (real,)
        parts = (real, Notation(" + i*", r"{}+ i \cdot{}"), self._cell(value.imaginary))
        return (*parts, ", of modulus ", self._cell(value.modulus))

    def _notes(self, has_decimals: bool) -> Iterator[Block]:
        yield from stated_ranges(self.domain, self.origin.is_partial)
        if self.origin.given is not None:
            where = Math(self.origin.given)
            yield Paragraph(
                ("All this needs ", where, ": the learner's choices can jump at the ends.")
            )
        if self.symbols:
            given = getattr(self.kernel, "given", None)
            also = (", and ", Math(given)) if getattr(given, "free_symbols", None) else ()
            start = "The classes, and what follows from them, hold where every entry of "
            yield Paragraph((start, _T, " that is not 0 throughout is positive", *also, "."))
        if has_decimals and not self.rounding:
            yield Paragraph(
                f"Fractions are exact. Decimals are certified to {self.digits} significant digits."
            )
        for name, reason in self.summary.omitted.items():
            yield Paragraph(f"Left out ({name.replace('_', ' ')}): {reason}")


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


def _some(states: Sequence[str]) -> str:
    if len(states) <= _NAMED_STATES:
        return listing(states)
    return f"{', '.join(states[:3])} and {len(states) - 3:,} more"
