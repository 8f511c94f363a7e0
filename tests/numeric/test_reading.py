"""One rule reads every float, alone or in an array."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from numeric.doubled import as_meant
from numeric.reading import meant


def nudged(value, units):
    for _ in range(abs(units)):
        value = np.nextafter(value, type(value)(math.copysign(math.inf, units)))
    return value


@pytest.mark.parametrize(("kind", "most"), [(np.float64, 10**6), (np.float32, 100)])
def test_a_float_near_a_simple_fraction_is_that_fraction(kind, most):
    rng = random.Random(1)
    sizes = [round(most ** rng.random()) for _ in range(4000)] + [most, 1, most - 1, most, 1, most]
    wanted = [
        Fraction(rng.choice([-p, p]), q) for p, q in zip(sizes[::2], sizes[1::2], strict=True)
    ]
    values = np.array([nudged(kind(w), rng.randint(-3, 3)) for w in wanted])
    digits = 12 if kind is np.float64 else 5
    for value, fraction, wide in zip(values, wanted, as_meant(values), strict=True):
        is_short = kind(f"{value:.{digits - 1}e}") == value
        assert meant(value) == meant(wide) == (Fraction(str(value)) if is_short else fraction)
        assert wide == float(meant(value))


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
def test_an_array_means_what_its_entries_mean(kind):
    rng = np.random.default_rng(2)
    values = (rng.normal(size=3000) * 10.0 ** rng.integers(-7, 4, 3000)).astype(kind)
    edges = [nudged(kind(x), units) for x in (1, 1 / 3, 2.5, 6 / 7) for units in range(-18, 19)]
    values = np.concatenate([values, edges])
    assert as_meant(values).tolist() == [float(meant(value)) for value in values]


@pytest.mark.parametrize(
    "text", ["1e-17", "0.999999999999999", "0.500000000000004", "0.7071067811865476", "1e300"]
)
def test_any_other_float_is_its_shortest_decimal(text):
    assert meant(float(text)) == Fraction(text)


def test_a_decimal_of_twelve_digits_is_never_taken_for_a_fraction():
    # This one is a rounding of the fraction too.
    fraction = next(
        f
        for q in range(999_001, 10**6)
        if (f := Fraction(123_457, q))
        and float(f"{float(f):.11e}") == pytest.approx(float(f), rel=1e-15, abs=0)
    )
    text = f"{float(fraction):.11e}"
    assert meant(float(text)) == Fraction(text) != fraction
