"""A map of two grammars in plain floats, for the many small jobs of an optimiser.

Lowering a model and calling NumPy cost far more than one short orbit. So a model hands over a
*sketch* of itself once, with its parameters left open. The sketch declines wherever a sign, a tie
or rounding could matter, and the kernels then do the work.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from numeric.curves.curve import BLUR, FLOOR, TINY
from numeric.doubled import ROUNDING
from numeric.line.tape import PARAMETERS, ZERO, Tape, X, Y

#: The longest orbit that a sketch follows.
MAX_GENERATIONS = 200
#: A value whose error is over this many of its own roundings has lost too many digits.
_CANCELLED = 1e4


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
    otherwise: "Sketch | None" = None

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
