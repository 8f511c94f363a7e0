"""The number that a float means, in both backends.

A float within 8 units in its last place of a simple fraction means that fraction, so that 5/6 and
0.1 * 7 are what they were meant to be. Any other float means its shortest decimal. So does one
that is short enough to have been typed, however near a fraction it may be.

Nothing here loads NumPy. `doubled.simple_fractions` does the same search on whole arrays.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

UNITS = 8


class Width(NamedTuple):
    """What counts as simple and as short among the floats of one size."""

    bits: int
    #: The greatest numerator and denominator of a simple fraction. Two such fractions are much
    #: further apart than `UNITS`, and a float is seldom near one by chance.
    simple: int
    #: The most significant digits of a short decimal. A computed float can be trusted that far.
    digits: int


DOUBLE = Width(53, 10**6, 12)
_NARROW = {4: Width(24, 100, 5), 2: Width(11, 4, 3)}


def width_of(value: Any) -> Width:
    """The width of a float or of an array of them."""
    return _NARROW.get(getattr(value, "itemsize", 8), DOUBLE)


def meant(value: Any) -> Fraction:
    """The number that a finite float means. A whole number or a fraction means itself.

    >>> [str(meant(value)) for value in (5 / 6, 0.1 * 7, 1e-17, 0.500000000000004)]
    ['5/6', '7/10', '1/100000000000000000', '125000000000001/250000000000000']
    """
    return Fraction(value) if isinstance(value, int | Fraction) else read(value)[0]


def read(value: Any) -> tuple[Fraction, int | None]:
    """What a finite float means, and how many of its digits to trust if it looks rounded, which
    is to say that it is neither a short decimal nor a simple fraction."""
    width = width_of(value)
    text = repr(float(value)) if width is DOUBLE else str(value)
    if len(text.partition("e")[0].replace(".", "").strip("-0")) <= width.digits:
        return Fraction(text), None
    exact = Fraction(float(value))
    simple = exact.limit_denominator(width.simple // max(1, abs(int(exact))) + 1)
    reach = math.ldexp(UNITS, math.frexp(value)[1] - width.bits)
    is_simple = max(abs(simple.numerator), simple.denominator) <= width.simple
    if is_simple and abs(simple - exact) <= reach:
        return simple, None
    return Fraction(text), width.digits
