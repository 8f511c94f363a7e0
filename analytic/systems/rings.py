"""Vectors and matrices of fractions or of balls, so that a map is written once for both."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, mul, truediv
from typing import Any, Generic, TypeVar

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from analytic.algebra.balls import precision

#: An `fmpq` or an `arb`, and a matrix of them.
Scalar = Any
Matrix = Any
Vector = Sequence[Scalar]
Built = TypeVar("Built")


def matrix_like(example: Scalar, rows: Any) -> Matrix:
    return (arb_mat if isinstance(example, arb) else fmpq_mat)(rows)


def times(vector: Vector, matrix: Matrix) -> list[Scalar]:
    """A row vector times a matrix."""
    return list((matrix_like(vector[0], [list(vector)]) * matrix).entries())


def among_teachers(payoffs: Sequence[Vector], shares: Vector) -> list[Scalar]:
    """Each share times its fitness, payoffs·shares, over the sum of those. Any ring will do."""
    pairs = zip(shares, payoffs, strict=True)
    weights = [share * reduce(add, map(mul, row, shares)) for share, row in pairs]
    whole = reduce(add, weights)
    return [weight / whole for weight in weights]


def identity(size: int) -> fmpq_mat:
    unit = fmpq_mat(size, size)
    for i in range(size):
        unit[i, i] = 1
    return unit


def is_zero(value: Scalar) -> bool:
    """Whether it is exactly 0. A ball that only contains 0 is not."""
    return bool(value == 0)


class PerRing(Generic[Built]):
    """A table that is built for fractions, or for a precision, when it is first needed there.

    `build` takes the number 1 of the ring.
    """

    def __init__(self, build: Callable[[Scalar], Built]) -> None:
        self._build = build
        self._built: dict[int, Built] = {}

    def __call__(self, example: Scalar) -> Built:
        bits = 1 << (ctx.prec - 1).bit_length() if isinstance(example, arb) else 0
        if bits not in self._built:
            with precision(bits or ctx.prec):
                self._built[bits] = self._build(arb(1) if bits else fmpq(1))
        return self._built[bits]


def radius_bounds(matrix: arb_mat, squarings: int) -> tuple[arb, arb]:
    """Exact numbers below and above the spectral radius ρ, for every matrix in the ball.

    For a d by d matrix A and any n,  |trace A^n| / d  <=  ρ^n  <=  ‖A^n‖.  Each squaring of A gives
    both bounds one more bit, and no eigenvalue has to be told from another.
    """
    if (ends := _perron_bounds(matrix, squarings)) is not None:
        return ends
    size, done, exponent = matrix.nrows(), 0, 0  # matrix · 2^exponent is A^(2^done).
    while done < squarings and (norm := _norm(matrix)).is_finite() and not norm.is_zero():
        mantissa, place = norm.man_exp()
        shift = int(place + mantissa.bit_length())
        scaled = matrix * arb((1, -shift))
        squared = scaled * scaled
        if not _norm(squared - squared.mid()) * (size << 8) <= _norm(squared):
            break
        matrix, exponent, done = squared, 2 * (exponent + shift), done + 1

    def root(value: arb, times: int) -> arb:
        if value.is_zero():
            return value
        return ((value.log() / times + exponent * arb.const_log2()) / (1 << done)).exp()

    # Eigenvalues of one modulus may cancel in a trace, but not in d traces in a row.
    low, high, power = arb(0), root(_norm(matrix), 1).upper(), matrix
    for times_ in range(1, size + 1):
        trace = power.trace().abs_lower()
        low = max(low, root(trace / size, times_).lower())
        if trace * (size << 4) > _norm(power):
            break
        power *= matrix
    return low, high


def ratio_bounds(image: arb_mat, vector: arb_mat) -> tuple[arb, arb] | None:
    """Exact numbers around the spectral radius of a matrix A with no negative entry, from a vector
    v and its image A·v. If v is positive, the radius lies between the least and the greatest ratio
    of their entries (Collatz and Wielandt). Otherwise the answer is None."""
    ratios = list(map(truediv, image.entries(), vector.entries()))
    if not (all(entry > 0 for entry in vector.entries()) and all(map(arb.is_finite, ratios))):
        return None
    return min(map(arb.lower, ratios)), max(map(arb.upper, ratios))


def _perron_bounds(matrix: arb_mat, bits: int) -> tuple[arb, arb] | None:
    """Bounds that agree to so many bits, which are quick to find if no entry is negative.

    Then those of `ratio_bounds` close in as the vector nears the row sums of a high power.
    """
    entries = matrix.entries()
    if not (all(map(arb.is_finite, entries)) and all(map(arb().__le__, entries))):
        return None
    ones, power = arb_mat([[1]] * matrix.nrows()), matrix.mid()
    for squarings in (8, 4, 4, 4, 5):
        for _ in range(squarings):
            power *= power
        vector = (power * ones).mid()
        if (ends := ratio_bounds(matrix * vector, vector)) is None:
            return None
        low, high = ends
        if high - low < low * arb((1, 12 - bits)):
            return low, high
    return None


def _norm(matrix: arb_mat) -> arb:
    """An exact upper bound on the sum of the entries' sizes."""
    return sum(map(abs, matrix.entries()), arb(0)).upper()
