"""Ball arithmetic: its working precision, the signs that it shows, and decimals.

A *ball* is a midpoint with a radius, and is guaranteed to hold the true value of a calculation.
"""

import threading
from collections.abc import Callable, Iterator

from flint import arb, ctx, fmpz

from analytic.errors import Undecided

#: How far a precision loop may go beyond the bits that were asked for.
MAX_EXTRA_BITS = 1 << 17

#: Held by the one thread that may rely on the precision.
LOCK = threading.RLock()


class precision:
    """Work at `bits` inside a `with` block. FLINT's precision is global, so threads take turns."""

    __slots__ = ("_before", "_bits")

    def __init__(self, bits: int) -> None:
        self._bits = bits

    def __enter__(self) -> None:
        LOCK.acquire()
        self._before, ctx.prec = ctx.prec, self._bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self._before
        LOCK.release()


def rising(bits: int, extra: int = MAX_EXTRA_BITS) -> Iterator[int]:
    """Precisions to try in turn for a result of `bits` bits."""
    guard = 32
    while guard <= max(extra, bits):
        yield bits + guard
        guard *= 4


def bits_for(digits: int) -> int:
    """Relative accuracy that leaves a decimal of `digits` digits within one unit."""
    return digits * 3322 // 1000 + 16


def sign(ball: arb) -> int | None:
    """1, -1, 0 for an exact zero, or None where the ball does not tell."""
    if ball > 0:
        return 1
    if ball < 0:
        return -1
    return 0 if ball.is_zero() else None


def power(ball: arb, exponent: int) -> arb:
    """A whole power, also of a ball around 0, for which FLINT's own gives nan."""
    if sign(ball) is None and exponent:
        return ball.abs_upper() ** exponent * arb(0, 1)
    return ball**exponent if exponent else arb(1)


def is_accurate(ball: arb, bits: int) -> bool:
    """Whether the relative error is under 2^-bits. An exact zero is accurate."""
    return ball.is_finite() and ball.rel_accuracy_bits() >= bits


def accurately(compute: Callable[[int], arb], bits: int, extra: int = MAX_EXTRA_BITS) -> arb:
    """`compute(working_bits)`, at a precision that makes it accurate to `bits`."""
    for working in rising(bits, extra):
        with precision(working):
            ball = compute(working)
        if is_accurate(ball, bits):
            return ball
    raise Undecided(f"a value could not be told from zero at {working:,} bits of precision.")


def decimal(ball: arb, digits: int) -> str:
    """The midpoint, rounded to `digits` significant digits.

    >>> decimal(arb(1) / 3, 5), decimal(arb(2) ** -100, 3), decimal(arb(0), 5)
    ('0.33333', '7.89e-31', '0')
    """
    mantissa, exponent = ball.mid().man_exp()
    if mantissa == 0:
        return "0"
    with precision(bits_for(digits) + 2 * exponent.bit_length() + 64):
        size = arb((abs(mantissa), exponent))
        order = _floor(size.log_base(10))
        while True:
            shown = str(_floor(size * arb(10) ** (digits - 1 - order) + 0.5))
            if len(shown) == digits:
                break
            order += len(shown) - digits
    minus = "-" if mantissa < 0 else ""
    if -5 < order < 0:
        return f"{minus}0.{'0' * int(-order - 1)}{shown}"
    point, suffix = (int(order) + 1, "") if 0 <= order < digits else (1, f"e{order}")
    return minus + f"{shown[:point]}.{shown[point:]}".rstrip(".") + suffix


def _floor(ball: arb) -> fmpz:
    return ball.mid().floor().fmpz()
