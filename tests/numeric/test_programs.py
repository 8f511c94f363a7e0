from fractions import Fraction

import numpy as np
import pytest

from numeric.doubled import Doubled
from numeric.programs import Inputs
from numeric.reading import meant


def test_arrays_are_read_as_their_entries_are_one_by_one():
    rng = np.random.default_rng(1)
    edges = np.concatenate([10.0 ** np.arange(-8, 17), 2.0 ** np.arange(-30, 30)])
    values = np.concatenate(
        [
            rng.random(2000) * 10.0 ** rng.integers(-8, 17, 2000),
            *(rng.random(200).round(digits) for digits in (1, 8, 15, 16)),
            *(np.nextafter(edges, end) for end in (0, np.inf)),
            edges,
            np.linspace(-3, 7, 1000),
            -np.arange(0, 1 << 18, 331) / (1 << 18),
        ]
    )
    with np.errstate(all="ignore"):
        read = Doubled.of_array(values)
    for value, high, low, error in zip(values.tolist(), *vars(read).values(), strict=True):
        assert abs(meant(value) - Fraction(high) - Fraction(low)) <= error, value
    assert np.median(read.error[2000:2800] / (values[2000:2800] + 1e-9)) < 1e-27


def test_cancelling_sums_keep_their_digits_and_their_zeros():
    a = np.array([0.1, 0.300000000000004, 1e-30, 0.5, 0.7])
    b = np.array(
        [
            Fraction(1, 10),
            Fraction(3, 10),
            Fraction(1, 3),
            Fraction(0),
            Fraction(7, 10) + Fraction(1, 10**40),
        ]
    )
    program = ("*", ("+", "a", ("*", Fraction(-1), "b")), ("^", "b", Fraction(-3)))
    values = Inputs({"a": a, "b": b}, 5).run(program)
    expected = [0, 4e-15 / 0.027, -9, np.nan, -1e-40 / 0.343]
    assert values == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True)
