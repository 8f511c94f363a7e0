"""Guesses the exact values of some numbers from their digits, by lattice reduction.

Algebraic numbers lie in a field Q(θ), where θ is almost any weighted sum of them. If m is the
minimal polynomial of θ, each is P(θ)/m'(θ) for a polynomial P that is about as long as m. The
coefficients of m, and then of each P, are a short whole-number relation between known numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from flint import arb, fmpq_poly, fmpz_mat, fmpz_poly

from analytic.algebra.balls import precision
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots

#: The highest degree and the bits of each attempt. The bits must exceed those of the whole of m.
_ATTEMPTS = ((2, 256), (6, 2_048), (12, 6_144), (24, 20_480))

#: θ, a numerator for each number, and their one denominator.
Guess = tuple[Real, list[fmpq_poly], fmpq_poly]


def guessed_values(numbers: Sequence[Real], can_afford: Callable[[int], bool]) -> Iterator[Guess]:
    """Guesses at numbers between 0 and 1, of ever higher degree while the bits are affordable."""
    keys = [number.ball(160).mid().str(40, radius=False) for number in numbers]
    distinct = dict(zip(keys, numbers, strict=True))
    for degree, bits in (attempt for attempt in _ATTEMPTS if can_afford(attempt[1])):
        with precision(bits + 64):
            values = [number.ball(bits + 32) for number in distinct.values()]
            weights = [k * k + k + 1 for k in range(len(values))]
            theta = sum((w * x for w, x in zip(weights, values, strict=True)), arb(0)) / sum(
                weights
            )
            powers = [theta**k for k in range(degree + 1)]
            factors = [f for f, _ in fmpz_poly(_relation(powers, bits)).factor()[1]]
            roots = [(root, f) for f in factors for root, _ in real_roots(f, 0, 1)]
            near = [(root, f) for root, f in roots if root.ball(128).overlaps(theta)]
            if not near:
                continue
            root, slope = near[0][0], near[0][1].derivative()
            basis = powers[: slope.degree() + 1]
            rows = [_relation([-x * slope(theta), *basis], bits) for x in values]
        if all(row and row[0] for row in rows):
            tops = {
                key: fmpq_poly(row[1:]) / row[0] for key, row in zip(distinct, rows, strict=True)
            }
            yield root, [tops[key] for key in keys], fmpq_poly(slope)


def _relation(values: Sequence[arb], bits: int) -> list[int]:
    """Whole weights under which the values sum to about 0. There are none unless they are clearly
    shorter than those that any values allow."""
    places, scale = range(len(values)), arb(2) ** bits / max(abs(x.mid()) for x in values)
    last: list[Any] = [(x * scale).mid().floor().unique_fmpz() for x in values]
    *weights, _ = (
        fmpz_mat([[*(int(i == j) for j in places), last[i]] for i in places]).lll().tolist()[0]
    )
    length = max(weight.bit_length() for weight in weights) * len(values)
    return list(map(int, weights)) if length < 0.9 * bits else []
