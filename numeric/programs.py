"""Arithmetic on arrays that is accurate however much it cancels.

A program is a fraction, a name, or a tuple of "+", "*" or "^" and its operands. It is run in
floats with a bound on the error, and again in fractions wherever that bound is too wide. A float
means its shortest decimal there, so signs and zeros are exact.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.protocols import Floats, Ints, Mask

Program = Fraction | str | tuple[Any, ...]

#: The relative error of one rounding.
ROUNDING = 2.0**-53
_SMALLEST = 5e-324


def decimal(value: Any) -> Fraction:
    """The number that an entry of an array means."""
    return Fraction(repr(value)) if isinstance(value, float) else Fraction(value)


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
    """Exponents must not hold `name`."""
    if not isinstance(program, tuple) or name not in names(program):
        return Fraction(program == name)
    mark, *operands = program
    if mark == "^":
        base, exponent = operands
        lowered = ("^", base, ("+", exponent, Fraction(-1)))
        return ("*", exponent, lowered, derivative(base, name))
    terms = (
        ("*", derivative(operand, name), *(operands[:i] + operands[i + 1 :] if mark == "*" else ()))
        for i, operand in enumerate(operands)
        if name in names(operand)
    )
    return ("+", *terms)


def rounded(value: Fraction) -> float:
    """The nearest float of the same sign."""
    sign = (value > 0) - (value < 0)
    try:
        return float(value) or sign * _SMALLEST
    except OverflowError:
        return sign * math.inf


class Inputs:
    """Flat arrays of one length, of floats or fractions, on which programs run."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], size: int) -> None:
        self.arrays, self.size = dict(arrays), size
        self._floats = {name: np.asarray(array, float) for name, array in arrays.items()}

    def take(self, at: Ints, **more: NDArray[Any]) -> Inputs:
        """These rows, with further arrays."""
        taken = Inputs(more, len(at))
        taken.arrays |= {name: array[at] for name, array in self.arrays.items()}
        taken._floats |= {name: array[at] for name, array in self._floats.items()}
        return taken

    def run(self, program: Program, tolerance: float = 16 * ROUNDING) -> Floats:
        """The values to within a relative `tolerance`. They are nan where undefined."""
        if isinstance(program, Fraction):
            return np.broadcast_to(rounded(program), self.size)
        with np.errstate(all="ignore"):
            value, error = self._bounded(program)
            doubtful = ~(np.isfinite(value) & (error <= tolerance * np.abs(value)))
        values = np.array(np.broadcast_to(value, self.size))
        if doubtful.any():
            doubtful = np.broadcast_to(doubtful, self.size)
            values[doubtful] = self.decide(rounded, [program], doubtful)
        return values

    def decide(self, rule: Callable[..., Any], programs: Sequence[Program], where: Mask) -> Floats:
        """`rule` of the programs' exact values at the chosen rows, or nan where undefined."""
        used = sorted({name for program in programs for name in names(program)})
        columns = [self.arrays[name][where] for name in used]
        seen: dict[tuple[Any, ...], int] = {}
        keys = zip(*(column.tolist() for column in columns), strict=True)
        rows = [seen.setdefault(key, len(seen)) for key in keys]
        results = []
        for key in seen if used else [()]:
            values = dict(zip(used, map(decimal, key), strict=True))
            try:
                results.append(rule(*(run_exactly(program, values) for program in programs)))
            except ZeroDivisionError:
                results.append(math.nan)
        return np.array(results, float)[rows if used else np.zeros(where.sum(), int)]

    def _bounded(self, program: Program) -> tuple[Any, Any]:
        """The value in floats, and a first-order bound on its absolute error."""
        if not isinstance(program, tuple):
            leaf = self._floats[program] if isinstance(program, str) else rounded(program)
            return np.asarray(leaf), ROUNDING * np.abs(leaf)
        value, error = self._bounded(program[1])
        for other, slack in map(self._bounded, program[2:]):
            if program[0] == "+":
                value, error = value + other, error + slack
            elif program[0] == "*":
                lost = _SMALLEST * ((value != 0) & (other != 0))
                error = error * (np.abs(other) + slack) + slack * np.abs(value) + lost
                value = value * other
            else:
                spread = np.where(error == 0, 0, np.abs(other * error / value))
                lost, value = _SMALLEST * (value != 0), value**other
                error = np.abs(value) * np.expm1(spread) + lost
            error = error + ROUNDING * np.abs(value)
        return value, error
