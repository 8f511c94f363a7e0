"""A map of two grammars in plain floats, for the many small jobs of an optimiser.

Lowering a model and calling NumPy cost far more than one short orbit. So a model hands over a
*sketch* of itself once, with its parameters left open. The sketch declines wherever a sign, a tie
or rounding could matter, and the kernels then do the work.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

from numeric.curves.curve import BLUR, FLOOR, TINY
from numeric.doubled import ROUNDING, rounded
from numeric.errors import LimitError
from numeric.programs import Program, partials

#: What an instruction does with its operands a, b, c and d. `DOT` is a·b + c·d.
DOT, OVER, ABS, IS_POSITIVE, EXP, LOG, SQRT, TANH, POW, CONSTANT, INPUT = range(11)
_FUNCTIONS = {"exp": EXP, "log": LOG, "sqrt": SQRT, "tanh": TANH, "pow": POW}
#: The places of 0 and 1, and of the shares x and 1 - x. The parameters come next.
ZERO, ONE, X, Y, PARAMETERS = range(5)
#: A longer tape would take more time to record than it saves.
_MOST = 6_000
#: The longest orbit that a sketch follows.
MAX_GENERATIONS = 200
#: A value whose error is over this many of its own roundings has lost too many digits.
_CANCELLED = 1e4


class Instruction(NamedTuple):
    """Operands are the places of earlier instructions."""

    does: int
    a: int = ZERO
    b: int = ZERO
    c: int = ZERO
    d: int = ZERO
    constant: float = 0.0


class Tape:
    """A tape records arithmetic on single floats once, as instructions that are run many times.

    Each method gives the place of its result. Nothing is recorded twice.
    """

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


class Margin(NamedTuple):
    """The places of a value that must be positive for the sketch to hold, and of its error."""

    value: int
    error: int
    may_vanish: bool
    #: Whether a breach shows that there is no model, so that the kernel need not be asked. A value
    #: that may vanish is in breach below zero, and any other at zero.
    is_vital: bool = False


@dataclass(frozen=True)
class Sketch:
    tape: Tape
    parameters: int
    #: The places of two values in the ratio of f to 1 - f.
    image: tuple[int, int]
    margins: Sequence[Margin]
    #: About how many times each chance is multiplied in.
    draws: int
    #: Whether the map jumps as a parameter moves a cut.
    has_jumps: bool = False
    #: For a formula as it was typed: the place of the error of f, and whether it is proved to be a
    #: map at these values. In any other sketch all terms are positive, so that nothing cancels.
    error: int = ZERO
    is_map: Callable[[Sequence[float]], bool] | None = None
    #: What is tried where this sketch declines.
    otherwise: Sketch | None = None

    @cached_property
    def _at(self) -> Callable[..., Any]:
        """From the parameters to the margins with their errors, and a function for one step."""
        ends = [place for margin in self.margins for place in margin[:2]]
        fixed, moving = self.tape.needed([*self.image, self.error, *ends])
        lines = [
            f"def at({', '.join(f'r{PARAMETERS + own}' for own in range(self.parameters))}):",
            *(f" {self.tape.in_python(place)}" for place in fixed),
            f" def step(r{X}, r{Y}):",
            *(f"  {self.tape.in_python(place)}" for place in moving),
            "  return r{}, r{}, r{}".format(*self.image, self.error),
            " return [{}], step".format(
                ", ".join("(r{}, r{}, {})".format(*m) for m in self.margins)
            ),
        ]
        scope = dict(vars(math))
        exec("\n".join(lines), scope)
        return scope["at"]  # type: ignore[no-any-return]

    def orbit(self, values: Sequence[float], x: float, generations: int) -> list[float] | None:
        """The orbit, or None if it is in any doubt."""
        found = self._orbit(values, x, generations)
        if found is None and self.otherwise:
            return self.otherwise.orbit(values, x, generations)
        return found

    def _orbit(self, values: Sequence[float], x: float, generations: int) -> list[float] | None:
        if not (0 < x < 1 and generations <= MAX_GENERATIONS and math.isfinite(sum(values))):
            return None
        try:
            margins, step = self._at(*values)
            worst = 1.0
            for value, error, may_vanish in margins:
                if error <= _CANCELLED * value and value > TINY:
                    worst = max(worst, error / value)
                elif value or error or not may_vanish:
                    return None
            if self.is_map is not None and not self.is_map(values):
                return None
            return _followed(step, x, generations, ROUNDING * (16 + self.draws * worst))
        except (ArithmeticError, ValueError):
            return None


def _followed(
    step: Callable[[float, float], tuple[float, float, float]],
    x: float,
    generations: int,
    accuracy: float,
) -> list[float] | None:
    """Beside each step goes one from as far off as the share may be, to see how doubt grows."""
    path, y, doubt = [x], 1 - x, 4 * ROUNDING * x
    for _ in range(generations):
        push = doubt if x < y else -doubt
        (f, g, error), (other_f, other_g, _) = step(x, y), step(x + push, y - push)
        x, y, other = f / (f + g), g / (f + g), other_f + other_g
        if x < y:
            doubt = abs(other_f / other - x) + accuracy * x + 4 * ROUNDING * error + FLOOR
        else:
            doubt = abs(other_g / other - y) + accuracy * y + 4 * ROUNDING * error + FLOOR
        if not (doubt <= BLUR / 10 * x + TINY and x >= 0 <= y):
            return None
        path.append(x)
    return path
