"""Arithmetic on single floats, recorded once as a list of instructions and then run many times."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from numeric.doubled import rounded
from numeric.errors import LimitError
from numeric.programs import Program, partials

#: What an instruction does with its operands a, b, c and d. `DOT` is a·b + c·d.
DOT, OVER, ABS, IS_POSITIVE, EXP, LOG, SQRT, TANH, POW, CONSTANT, INPUT = range(11)
_FUNCTIONS = {"exp": EXP, "log": LOG, "sqrt": SQRT, "tanh": TANH, "pow": POW}
#: The places of 0 and 1, and of the shares x and 1 - x. The parameters come next.
ZERO, ONE, X, Y, PARAMETERS = range(5)
#: A longer tape would take more time to record than it saves.
_MOST = 6_000


class Instruction(NamedTuple):
    """Operands are the places of earlier instructions."""

    does: int
    a: int = ZERO
    b: int = ZERO
    c: int = ZERO
    d: int = ZERO
    constant: float = 0.0


class Tape:
    """Each method gives the place of its result. Nothing is recorded twice."""

    def __init__(self, names: Sequence[str]) -> None:
        self.instructions = [Instruction(CONSTANT), Instruction(CONSTANT, constant=1.0)]
        self.instructions += [Instruction(INPUT)] * (2 + len(names))
        self._places = {own: place for place, own in enumerate(self.instructions[:X])}
        self._names = {"x": X} | {name: place for place, name in enumerate(names, PARAMETERS)}

    def record(
        self, does: int, a: int, b: int = ZERO, c: int = ZERO, d: int = ZERO, constant: float = 0.0
    ) -> int:
        own = Instruction(does, a, b, c, d, constant)
        if own not in self._places:
            if len(self.instructions) > _MOST:
                raise LimitError("this map is too long to record. Use its kernel.")
            self._places[own] = len(self.instructions)
            self.instructions.append(own)
        return self._places[own]

    def number(self, value: float) -> int:
        return self.record(CONSTANT, ZERO, constant=float(value))

    def times(self, a: int, b: int) -> int:
        return self.dot([(a, b)])

    def total(self, terms: Iterable[int]) -> int:
        return self.dot((term, ONE) for term in terms)

    def dot(self, pairs: Iterable[tuple[int, int]]) -> int:
        """The sum of the products of these pairs."""
        terms = [(max(pair), min(pair)) for pair in pairs if ZERO not in pair] or [(ZERO, ONE)]
        a, b = reduce(lambda sum_, term: (self.record(DOT, *sum_, *term), ONE), terms)
        return a if b == ONE else self.record(DOT, a, b)

    def power(self, base: int, count: int) -> int:
        if count < 0:
            return self.record(OVER, ONE, self.power(base, -count))
        if count < 2:
            return base if count else ONE
        half = self.power(base, count // 2)
        return self.times(self.times(half, half), base if count % 2 else ONE)

    def value(self, program: Program) -> int:
        if isinstance(program, str):
            return self._names[program]
        if not isinstance(program, tuple):
            return self.number(rounded(program))
        mark, *operands = program
        if mark == "^":
            return self.power(self.value(operands[0]), int(operands[1]))
        places = list(map(self.value, operands))
        if mark in _FUNCTIONS:
            return self.record(_FUNCTIONS[mark], *places)
        return self.total(places) if mark == "+" else reduce(self.times, places)

    def error(self, program: Program) -> int:
        """About how far rounding may move the value, in units of the rounding of 1."""
        size = self.record(ABS, self.value(program))
        if not isinstance(program, tuple):
            return size
        errors = list(map(self.error, program[1:]))
        if program[0] == "+":
            return self.total([size, *errors])
        slopes = (self.record(ABS, self.value(slope)) for slope in partials(program))
        return self.dot([(size, ONE), *zip(slopes, errors, strict=False)])

    def needed(self, results: Iterable[int]) -> tuple[list[int], list[int]]:
        """The instructions that these rest on: those that need no share, and then the others."""
        used, moving = set(results), {X, Y}
        for place in reversed(range(len(self.instructions))):
            if place in used:
                used.update(self.instructions[place][1:5])
        places = [place for place in sorted(used) if self.instructions[place].does != INPUT]
        for place in places:
            if not moving.isdisjoint(self.instructions[place][1:5]):
                moving.add(place)
        return [p for p in places if p not in moving], [p for p in places if p in moving]

    def in_python(self, place: int) -> str:
        """An instruction as a statement. It holds only numbers, and nothing that a user typed."""
        does, a, b, c, d, constant = self.instructions[place]
        if does == DOT:
            products = (f"r{u}" + f" * r{v}" * (v != ONE) for u, v in ((a, b), (c, d)) if u != ZERO)
            return f"r{place} = {' + '.join(products)}"
        calls = {own: f"{name}(r{a})" for name, own in _FUNCTIONS.items()}
        calls |= {OVER: f"r{a} / r{b}", ABS: f"abs(r{a})", IS_POSITIVE: f"1.0 * (r{a} > 0)"}
        calls |= {POW: f"pow(r{a}, r{b})", CONSTANT: repr(constant)}
        return f"r{place} = {calls[does]}"
