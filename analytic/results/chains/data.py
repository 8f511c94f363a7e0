"""A chain as the fields of its JSON object and the rows of its CSV file."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, rational_text
from analytic.algebra.real import Real
from analytic.document import Math
from analytic.proofs.chains.eigenvalues import Eigenvalue
from analytic.results.chains.chain import Chain
from analytic.results.domains import domain_fields

#: Python reads fractions of at most 4,300 digits back. Longer ones are written as decimals.
_FRACTION_BITS = 14_000
#: A CSV file has a column for each state up to this many.
_CSV_STATES = 256


class _Writer:
    """Turns values into text, and notes whether any had to be rounded."""

    def __init__(self, digits: int) -> None:
        self.digits, self.bits, self.is_exact = digits, balls.bits_for(digits), True

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Real) and value.rational is not None:
            value = value.rational
        if isinstance(value, Fraction) and height_bits(value) <= _FRACTION_BITS:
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
