"""Expressions without symbols, such as tanh(2): their digits, signs and exact values."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.real import Real, working_ball
from analytic.algebra.sources import Computed
from analytic.errors import InputError, LimitError, Undecided, quoted
from analytic.models.expression import Expr, Number
from analytic.models.polynomials import is_zero


def ball_of(entry: Expr, /, **values: arb) -> arb:
    """Its value at the working precision. It is not finite where a part may have no value."""
    return cast(arb, entry.evaluate(values, working_ball))


def exactly_at(entry: Expr, /, **values: Fraction) -> Expr | None:
    """`entry` with these values put in, unless it then plainly has none or is too long."""
    with suppress(InputError, LimitError):
        return entry.substitute({name: Number(value) for name, value in values.items()})
    return None


def sign_of(constant: Expr) -> int | None:
    """-1, 0 or 1, or None if neither balls nor algebra can tell."""
    if isinstance(constant, Number):
        return (constant.value > 0) - (constant.value < 0)
    for attempt, bits in enumerate(balls.rising(128, 1 << 15)):
        with balls.precision(bits):
            if (side := balls.sign(ball_of(constant))) is not None:
                return side
        with suppress(LimitError):
            if not attempt and is_zero(constant):
                return 0
    return None


def decided_sign(constant: Expr) -> int:
    if (side := sign_of(constant)) is None:
        raise Undecided(f"{quoted(constant)} could not be told from zero. Write it more simply.")
    return side


def simplified(constant: Expr) -> Expr:
    """The same as a `Number`, if it is proved to equal a short fraction."""
    if isinstance(constant, Number):
        return constant
    with balls.precision(256):
        ball = ball_of(constant)
        if not abs(ball) < 1e30:
            return constant
        middle = Fraction(0) if abs(ball) < 1e-30 else to_fraction(ball.mid().fmpq())
        guess = Number(middle.limit_denominator(1 << 90))
        if not ball.overlaps(to_ball(guess.value)):
            return constant
    with suppress(LimitError):
        return guess if ball.is_zero() or is_zero(constant - guess) else constant
    return constant


def fraction_of(constant: Expr) -> Fraction | None:
    """Its value, if that is known to be rational."""
    value = simplified(constant)
    return value.value if isinstance(value, Number) else None


@dataclass(frozen=True)
class _Constant(Computed):
    value: Expr

    def compute(self, complement: bool, working: int) -> arb:
        return ball_of(1 - self.value if complement else self.value)


def real_of(constant: Expr) -> Real:
    exact = fraction_of(constant)
    return Real.of(_Constant(constant) if exact is None else exact)
