"""Krawczyk's test, which proves that a box holds exactly one zero of n equations in n unknowns.

A *box* is a ball for each unknown. Let h be the equations, X a box with centre m, and Y any matrix.
Points are rows, which multiply a matrix from the left. Every zero of h in X lies in

    K(X) = m - h(m)·Y + (X - m)·(I - h'(X)·Y),

and if K(X) is in the interior of X, then X holds exactly one. The same formula then narrows X.
It is written once, in `Krawczyk`. A subclass gives it an arithmetic: balls here, and float
intervals in `krawczyk_batch.py`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.algebra.convert import FieldsOnly
from analytic.errors import Undecided

_MAX_NEWTON_STEPS = 24
_MAX_BITS = 8192

Matrix = TypeVar("Matrix")


class Equations(Protocol):
    """A function h whose zeros are wanted. Both methods work at the current precision."""

    def values(self, point: Sequence[arb]) -> Sequence[arb]:
        """Balls around h at an exact point."""

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        """Balls that hold h' throughout the box, with a row for each unknown."""


class Krawczyk(ABC, Generic[Matrix]):
    """K, for any box inside the one on which `slopes` holds h', with a row for each unknown."""

    def __init__(self, slopes: Matrix) -> None:
        unit = self.identity(slopes)
        #: Y, which is about the inverse of the middle of h'.
        self.inverse = self.rough_inverse(slopes, unit)
        #: I - h'(X)·Y.
        self.remainder: Matrix = unit - self.times(slopes, self.inverse)

    def move(self, offsets: Matrix, values: Matrix) -> Matrix:
        """K(X) - m, from the rows X - m and h(m)."""
        move: Matrix = self.times(offsets, self.remainder) - self.times(values, self.inverse)
        return move

    @abstractmethod
    def identity(self, like: Matrix) -> Any: ...

    @abstractmethod
    def rough_inverse(self, slopes: Matrix, unit: Any) -> Any: ...

    @abstractmethod
    def times(self, left: Matrix, right: Any) -> Any: ...


class BallKrawczyk(Krawczyk[arb_mat]):
    """K of one box, at the working precision."""

    def __init__(self, equations: Equations, box: Sequence[arb]) -> None:
        super().__init__(equations.slopes(box))
        self._equations = equations

    def identity(self, like: arb_mat) -> arb_mat:
        return arb_mat(like.nrows(), like.ncols(), 1)

    def rough_inverse(self, slopes: arb_mat, unit: arb_mat) -> arb_mat:
        # Plain elimination is quickest, and loses few bits on a small matrix.
        method: Literal["lu"] | None = "lu" if unit.nrows() <= 8 else None
        return slopes.mid().solve(unit, nonstop=True, algorithm=method).mid()

    def times(self, left: arb_mat, right: arb_mat) -> arb_mat:
        return left * right

    @classmethod
    def on(cls, equations: Equations, box: Sequence[arb]) -> BallKrawczyk | None:
        """The operator, or None if the middle of h' has no inverse."""
        operator = cls(equations, box)
        return operator if all(map(arb.is_finite, operator.inverse.entries())) else None

    def __call__(self, box: Sequence[arb]) -> list[arb]:
        """K(box). Its centre is where a step of Newton's method from the box's centre ends."""
        centre, offsets = [ball.mid() for ball in box], [arb(0, ball.rad()) for ball in box]
        move = self.move(arb_mat([offsets]), arb_mat([list(self._equations.values(centre))]))
        return list((arb_mat([centre]) + move).entries())


def passes(box: Sequence[arb], image: Sequence[arb]) -> bool:
    """Whether a box with this image under K is proved to hold exactly one zero.

    The image must lie in the middle quarter. That is more than the theorem asks, so that the box
    has room to spare and narrowing is sure to start.
    """
    middle = (arb(ball.mid(), ball.rad() / 4) for ball in box)
    return all(outer.contains_interior(ball) for outer, ball in zip(middle, image, strict=True))


@dataclass(eq=False)
class IsolatedZero(FieldsOnly):
    """The only zero of some equations in the box `home`. It pickles without the equations."""

    #: Exact numbers. Making a ball rounds its radius upwards, so `home` is made from these just as
    #: the tested box was, and is no larger.
    _centre: Sequence[arb]
    _radius: arb

    @property
    def home(self) -> list[arb]:
        """A box that passed the test. The zero is within a quarter of each radius of its centre."""
        return [arb(value, self._radius) for value in self._centre]

    @classmethod
    def near(
        cls, equations: Equations, guess: Sequence[arb], spare: int = 0, lost: int = 0
    ) -> IsolatedZero | None:
        """The zero to which Newton's method leads from `guess`, if a box about it passes the test.

        The steps only choose the boxes to test. They suit unknowns whose size is about 1.
        Equations whose slopes are tiny may use `spare` bits beyond the usual limit. Those whose
        terms cancel start with `lost` bits more.
        """
        centre, bits, radius = [ball.mid() for ball in guess], 128 + lost, arb(2) ** -44
        for _ in range(_MAX_NEWTON_STEPS):
            with precision(bits):
                box = [arb(value, radius) for value in centre]
                operator = BallKrawczyk.on(equations, box)
                after = operator(box) if operator else box
                if operator and passes(box, after):
                    zero = cls(centre, radius)
                    vars(zero).update(_box=after, _operator=operator)
                    return zero
                # Slopes whose bounds are very wide have a middle that means nothing.
                if any(ball.rad() > 256 * radius for ball in after):
                    box = [arb(value, arb(2) ** -bits) for value in centre]
                    after = own(box) if (own := BallKrawczyk.on(equations, box)) else after
                move = max(abs(a.mid() - b).upper() for a, b in zip(after, centre, strict=True))
                if not move < 2:
                    return None
                centre, least = [ball.mid() for ball in after], arb(2) ** (-bits // 2)
                radius = max((move * move.sqrt()).upper(), least)
            if move <= 16 * least and (bits := 2 * bits) > _MAX_BITS + spare + lost:
                break
        return None

    def narrowed(self, equations: Equations, bits: int) -> list[arb]:
        """A box around the zero whose radii are below 2^-bits."""
        box: list[arb] = vars(self).get("_box") or self.home
        operator, guard = vars(self).get("_operator"), 64
        while (have := correct_bits(box)) < bits:
            with precision(min(bits, 3 * have) + guard):
                operator = operator or BallKrawczyk.on(equations, box)
                after = operator(box) if operator else box
            gain = correct_bits(after) - have if all(map(arb.is_finite, after)) else 0
            if gain > 0:
                with precision(bits + guard):
                    box = [a.intersection(b) for a, b in zip(after, box, strict=True)]
            if gain < 4 and (guard := 2 * guard) > 4 * _MAX_BITS:
                raise Undecided(f"a solution could not be refined to {bits:,} bits.")
            # A new enclosure of h' doubles the gain, at the price of several steps.
            if gain < 4 or bits - have > 6 * gain:
                operator = None
        vars(self).update(_box=box, _operator=operator)
        return box


def correct_bits(box: Sequence[arb]) -> int:
    """The greatest n for which every radius is below 2^-n."""
    mantissa, exponent = max(map(arb.rad, box)).man_exp()
    return -int(mantissa.bit_length() + exponent) if mantissa else 1 << 40
