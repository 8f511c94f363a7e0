"""Arithmetic on arrays that is accurate however much it cancels.

A program is a fraction, a name, or a tuple of "+", "*" or "^" and its operands. An exponent is a
whole constant. It is run in pairs of floats with a bound on the error, and again in fractions
wherever that bound is too wide. A float is read as `reading` says, so signs and zeros are exact.

A tuple may also start with one of `FUNCTIONS`, of which "pow" takes any exponent. Such a program
is accurate to about 14 digits. Decimals of rising length then take the place of fractions, and a
value that 800 digits cannot tell from zero counts as zero.
"""

from __future__ import annotations

import decimal
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.doubled import ROUNDING, Doubled, rounded
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant

Program = Fraction | str | tuple[Any, ...]
FUNCTIONS = ("exp", "log", "sqrt", "tanh", "pow")

#: What a float may lose to underflow.
_LEAST = 5e-324
_DIGITS = (40, 80, 400, 800)
#: Decimals stay within this power of ten as they become fractions. Floats end far sooner.
_MAX_ORDER = 5_000


def names(program: Program) -> set[str]:
    if isinstance(program, tuple):
        return {name for operand in program[1:] for name in names(operand)}
    return {program} if isinstance(program, str) else set()


def has_functions(program: Program) -> bool:
    if not isinstance(program, tuple):
        return False
    return program[0] in FUNCTIONS or any(map(has_functions, program[1:]))


def run_plainly(
    program: Program, values: Mapping[str, Any], known: dict[int, Any] | None = None
) -> Any:
    """The values in plain floats, which is fast and has no guard against cancellation.

    `known` keeps the value of each part by its identity, for programs that share their parts.
    """
    if not isinstance(program, tuple):
        return values[program] if isinstance(program, str) else np.float64(rounded(program))
    if known and id(program) in known:
        return known[id(program)]
    mark, operands = program[0], [run_plainly(operand, values, known) for operand in program[1:]]
    if mark in ("^", "pow"):
        value = operands[0] ** operands[1]
    elif mark in FUNCTIONS:
        value = getattr(np, mark)(*operands)
    else:
        value = reduce(operator.add if mark == "+" else operator.mul, operands)
    return value if known is None else known.setdefault(id(program), value)


def run_with_error(program: Program, values: Mapping[str, Any]) -> tuple[Any, Any]:
    """`run_plainly`, with an estimate of its error that holds while that is small."""
    if not isinstance(program, tuple):
        value = run_plainly(program, values)
        return value, ROUNDING * abs(value)
    mark, (u, error), *others = program[0], *(run_with_error(p, values) for p in program[1:])
    if mark in ("+", "*"):
        for v, own in others:
            error = error + own if mark == "+" else error * abs(v) + own * abs(u)
            u = u + v if mark == "+" else u * v
            error = error + ROUNDING * abs(u) + _LEAST
        return u, error
    relative = error / np.maximum(abs(u), _LEAST)
    if mark in ("sqrt", "pow"):
        relative = np.where(relative < 0.5, relative, np.nan)
    if others:
        ((v, own),) = others
        value = u**v
        turn = 0 if mark == "^" else own * abs(np.log(np.maximum(abs(u), _LEAST)))
        error = abs(value) * (abs(v) * relative + turn)
        # A power that overflows would pass for exact once it is divided by.
        error = np.where(np.isfinite(u), error, np.nan)
    elif mark == "tanh":
        value, error = np.tanh(u), error * np.cosh(u) ** -2
    else:
        value = getattr(np, mark)(u)
        error = relative if mark == "log" else value * (error if mark == "exp" else relative)
    return value, error + 2 * ROUNDING * abs(value) + _LEAST


def run_exactly(program: Program, values: Mapping[str, Fraction]) -> Fraction:
    """The value, to 25 digits or more if it has functions. `ZeroDivisionError` if it has none."""
    if not has_functions(program):
        return _in_fractions(program, values)
    last = None
    for digits in _DIGITS:
        context = decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
        with decimal.localcontext(context) as own:
            try:
                value = _in_decimals(program, values)
            except ArithmeticError:
                if not own.flags[decimal.Inexact] or digits == _DIGITS[-1]:
                    raise ZeroDivisionError("the formula has no value here") from None
                continue
            is_exact = not own.flags[decimal.Inexact]
            if is_exact or (last and abs(value - last) <= abs(value).scaleb(-25)):
                order = value.adjusted()
                return Fraction(value.scaleb(max(-_MAX_ORDER, min(order, _MAX_ORDER)) - order))
            last = value
    return Fraction(0)


def _in_decimals(program: Program, values: Mapping[str, Fraction]) -> Decimal:
    if not isinstance(program, tuple) or not has_functions(program):
        exact = _in_fractions(program, values)
        return Decimal(exact.numerator) / exact.denominator
    mark, operands = program[0], [_in_decimals(operand, values) for operand in program[1:]]
    first = operands[0]
    if mark in ("+", "*"):
        return reduce(operator.add if mark == "+" else operator.mul, operands)
    if mark == "tanh":
        if first.adjusted() < -decimal.getcontext().prec // 2:
            return first - first**3 / 3
        # Past the precision, any size gives the same digits, and a long exponential is dear.
        is_far = abs(first) > 2 * decimal.getcontext().prec
        fall = Decimal("1e-9999") if is_far else (-2 * abs(first)).exp()
        return ((1 - fall) / (1 + fall)).copy_sign(first)
    if mark in ("^", "pow"):
        value = first ** operands[1] if operands[1] else Decimal(1)
    else:
        value = getattr(first, "ln" if mark == "log" else mark)()
    if not value.is_finite():
        raise ZeroDivisionError
    return value


def _in_fractions(program: Program, values: Mapping[str, Fraction]) -> Fraction:
    if not isinstance(program, tuple):
        return values[program] if isinstance(program, str) else program
    operands = [_in_fractions(operand, values) for operand in program[1:]]
    if program[0] == "^":
        return operands[0] ** int(operands[1])
    return Fraction(sum(operands) if program[0] == "+" else math.prod(operands))


def derivative(program: Program, name: str) -> Program:
    if not isinstance(program, tuple) or name not in names(program):
        return Fraction(program == name)
    slopes = zip(partials(program), program[1:], strict=False)
    return ("+", *(("*", s, derivative(u, name)) for s, u in slopes if name in names(u)))


def partials(program: tuple[Any, ...]) -> list[Program]:
    """The derivatives of an operation in each of its operands, other than a whole exponent."""
    mark, u, minus = program[0], program[1], Fraction(-1)
    if mark == "+":
        return [-minus] * (len(program) - 1)
    if mark == "*":
        return [("*", -minus, *program[1:i], *program[i + 1 :]) for i in range(1, len(program))]
    if mark == "^":
        return [("*", program[2], ("^", u, program[2] - 1)) if program[2] else Fraction(0)]
    if mark == "pow":
        lowered = ("pow", u, ("+", program[2], minus))
        return [("*", program[2], lowered), ("*", program, ("log", u))]
    slopes: dict[str, Program] = {
        "exp": program,
        "log": ("^", u, minus),
        "sqrt": ("*", Fraction(1, 2), ("^", program, minus)),
        "tanh": ("*", Fraction(4), ("^", ("+", ("exp", u), ("exp", ("*", minus, u))), 2 * minus)),
    }
    return [slopes[mark]]


def _applied(mark: str, u: Doubled, *more: Doubled) -> Doubled:
    """A function in floats, corrected for the low part of `u`. Its error is nan where in doubt."""
    if mark == "pow":
        (v,) = more
        value, logarithm = u.high**v.high, np.log(np.abs(u.high))
        near = np.maximum(np.abs(u.high) - u.error, 0)
        shift = v.high * u.low / u.high + logarithm * v.low
        reach = (np.abs(v.high) + v.error) * u.error / near + np.abs(logarithm) * v.error
        is_zero = (u.high == 0) & (u.error == 0) & (v.high > v.error)
        low = np.where(is_zero, 0, value * shift)
        error = np.abs(value) * (np.expm1(reach) + 2 * ROUNDING) + 1e-320
        error = np.where(is_zero, 0, np.where(u.high > 0, error, np.nan))
    else:
        function = getattr(np, mark)
        value, near = function(u.high), np.maximum(np.abs(u.high) - u.error, 0)
        if mark == "exp":
            slope, steepest = value, np.exp(u.high + u.error)
        elif mark == "tanh":
            slope, steepest = np.cosh(u.high) ** -2, np.cosh(near) ** -2
        else:
            slope, steepest = (1 / t if mark == "log" else t**-0.5 / 2 for t in (u.high, near))
        low = np.where(u.low == 0, 0, slope * u.low)
        error = np.where(u.error == 0, 0, steepest * u.error) + 2 * ROUNDING * np.abs(value)
        error = error + 1e-320 * (mark == "exp")
    return Doubled(value, 0.0, error) + Doubled(low, 0.0, 0.0)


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
            allowed = (64 if has_functions(program) else 1.5) * ROUNDING
            sure = np.isfinite(value.high) & (value.error <= allowed * np.abs(value.high))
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
        if program[0] in FUNCTIONS:
            return _applied(program[0], *map(self._doubled, program[1:]))
        combine = operator.add if program[0] == "+" else operator.mul
        return reduce(combine, map(self._doubled, program[1:]))
