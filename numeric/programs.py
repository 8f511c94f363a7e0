"""Arithmetic on arrays that is accurate however much it cancels.

A program is a fraction, a name, or a tuple of "+", "*" or "^" and its operands. An exponent is a
whole constant. It is run in pairs of floats with a bound on the error, and again in fractions
wherever that bound is too wide. A float is read as `reading` says, so signs and zeros are exact.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.doubled import ROUNDING, Doubled, rounded
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant

Program = Fraction | str | tuple[Any, ...]


def names(program: Program) -> set[str]:
    if isinstance(program, tuple):
        return {name for operand in program[1:] for name in names(operand)}
    return {program} if isinstance(program, str) else set()


def run_exactly(program: Program, values: Mapping[str, Fraction]) -> Fraction:
    if not isinstance(program, tuple):
        return values[program] if isinstance(program, str) else program
    operands = [run_exactly(operand, values) for operand in program[1:]]
    if program[0] == "^":
        return operands[0] ** int(operands[1])
    return Fraction(sum(operands) if program[0] == "+" else math.prod(operands))


def derivative(program: Program, name: str) -> Program:
    if not isinstance(program, tuple) or name not in names(program):
        return Fraction(program == name)
    mark, *operands = program
    if mark == "^":
        base, exponent = operands
        lowered = ("^", base, exponent - 1)
        return ("*", exponent, lowered, derivative(base, name))
    terms = (
        ("*", derivative(operand, name), *(operands[:i] + operands[i + 1 :] if mark == "*" else ()))
        for i, operand in enumerate(operands)
        if name in names(operand)
    )
    return ("+", *terms)


class Inputs:
    """Flat arrays of one length, of floats or fractions, on which programs run."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], size: int) -> None:
        self.arrays, self.size = dict(arrays), size
        self._read: dict[str, Doubled] = {}

    def take(self, at: Ints, **more: NDArray[Any]) -> Inputs:
        """These rows, with further arrays."""
        return Inputs({name: array[at] for name, array in self.arrays.items()} | more, len(at))

    def exact(self, row: int) -> dict[str, Fraction]:
        """The numbers that one row means."""
        return {name: meant(array.item(row)) for name, array in self.arrays.items()}

    def run(self, program: Program) -> Floats:
        """The values, to within two roundings. They are nan where undefined."""
        if isinstance(program, Fraction):
            return np.broadcast_to(rounded(program), self.size)
        with np.errstate(all="ignore"):
            value = self._doubled(program)
            sure = np.isfinite(value.high) & (value.error <= 1.5 * ROUNDING * np.abs(value.high))
        values = np.array(np.broadcast_to(value.high, self.size))
        if not sure.all():
            doubtful = np.broadcast_to(~sure, self.size)
            values[doubtful] = self.decide(rounded, [program], doubtful)
        return values

    def spread(self, program: Program, name: str, centres: Floats, radii: Floats) -> Floats:
        """A bound on how far the values move while `name` stays within `radii` of `centres`."""
        ranged = Inputs(self.arrays, self.size)
        ranged._read[name] = Doubled(centres, np.zeros(self.size), radii)
        with np.errstate(all="ignore"):
            bound = np.broadcast_to(ranged._doubled(program).error, self.size)
        return np.where(np.isnan(bound), np.inf, bound)

    def decide(self, rule: Callable[..., Any], programs: Sequence[Program], where: Mask) -> Floats:
        """`rule` of the programs' exact values at the chosen rows, or nan where undefined."""
        used = sorted({name for program in programs for name in names(program)})
        columns = [self.arrays[name][where] for name in used]
        seen: dict[tuple[Any, ...], int] = {}
        keys = zip(*(column.tolist() for column in columns), strict=True)
        rows = [seen.setdefault(key, len(seen)) for key in keys]
        results = []
        for key in seen if used else [()]:
            values = dict(zip(used, map(meant, key), strict=True))
            try:
                results.append(rule(*(run_exactly(program, values) for program in programs)))
            except ZeroDivisionError:
                results.append(math.nan)
        return np.array(results, float)[rows if used else np.zeros(where.sum(), int)]

    def _doubled(self, program: Program) -> Doubled:
        if isinstance(program, Fraction):
            return Doubled.of_fraction(program)
        if isinstance(program, str):
            if program not in self._read:
                self._read[program] = Doubled.of_array(self.arrays[program])
            return self._read[program]
        if program[0] == "^":
            return self._doubled(program[1]) ** int(program[2])
        combine = operator.add if program[0] == "+" else operator.mul
        return reduce(combine, map(self._doubled, program[1:]))
