"""Maps of [0, 1] as systems. The state at x is (x, 1 - x).

So entry 0 is the distance from the end 0, and entry 1 is the distance from the end 1.
"""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, ctx

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_ball, to_polynomial
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.models.states import State
from analytic.systems.rings import Vector
from analytic.systems.system import Enclosed, Given, Point, ShareOf, System


def point_at(x: Real) -> Point:
    return Given((x, x.complement)) if x.rational is None else (x.rational, 1 - x.rational)


def share_at(point: Point, digits: int = 30) -> Real:
    """The x of a state, to be shown with so many digits."""
    if isinstance(point, Given):
        return point.shares[0].refine(digits)
    if not isinstance(point, Enclosed):
        return Real(point[0], None, digits)
    value, rest = point.balls(64)
    if value.is_zero() or rest.is_zero():
        return Real(Fraction(rest.is_zero()), None, digits)
    return Real(None, ShareOf(point, 0, range(2)), digits)


class IntervalMap(System):
    """A system with one variable. Its steps keep a ball as narrow as the map's slope allows."""

    simplices = (2,)
    spread = 1
    exact_bits = (100_000, 2_000_000)

    @abstractmethod
    def advance(self, shares: Vector) -> tuple[list[arb], arb]:
        """The next state, and the map's slope throughout this one."""

    def image(self, heard: Vector) -> list[arb]:
        return self.advance(heard)[0]

    def step(self, shares: Vector) -> list[arb]:
        return self.advance(shares)[0]

    def partials(self, heard: Vector) -> list[list[arb]]:
        slope = self.advance(heard)[1]
        return [[slope, -slope], [arb(0), arb(0)]]

    @abstractmethod
    def exact_value(self, x: Real, most: int) -> Fraction | None:
        """f(x), where it is known to be a fraction of about `most` bits or fewer."""

    def exactly(self, point: Point, most: int) -> State | None:
        value = self.exact_value(share_at(point), most)
        return None if value is None else (value, 1 - value)

    def work(self, bits: int) -> float:
        """Nothing is counted here, since `check_work` has refused a costly map beforehand."""
        return 0


@dataclass(frozen=True)
class Jump(IntervalMap):
    """A map whose learners have the share `left` before `at`, `value` there, and `right` after it.

    At an end of [0, 1], the side that does not exist is None. The share `kept` of the speakers
    remains, so that each of the three *levels* gives the map kept·x + (1 - kept)·level.
    """

    #: A `Real` only where it is irrational.
    at: Fraction | Real
    left: Fraction | None
    value: Fraction
    right: Fraction | None
    kept: Fraction = Fraction(0)

    def side(self, x: Fraction | Real) -> int:
        """-1, 0 or 1 for a share before the jump, on it or after it."""
        return Real.of(x).compare(self.at)

    def level(self, side: int) -> Fraction:
        level = (self.value, self.right, self.left)[side]
        assert level is not None
        return level

    def towards(self, level: Fraction, x: Fraction) -> Fraction:
        """The map of this level at x."""
        return level + self.kept * (x - level)

    @property
    def rises(self) -> bool:
        """Whether the map never falls inside (0, 1), which a jump at an end leaves aside."""
        return self.left is None or self.right is None or self.left <= self.value <= self.right

    @property
    def heights(self) -> tuple[Real | None, ...]:
        """The map just before the jump, on it, and just after it."""
        lines = (
            None if level is None else to_polynomial([(1 - self.kept) * level, self.kept])
            for level in (self.left, self.value, self.right)
        )
        at = Real.of(self.at)
        return tuple(None if p is None else image(at, p).refine(at.digits) for p in lines)

    def known_value(self, x: Fraction) -> Fraction:
        return self.towards(self.level(self.side(x)), x)

    def exact_value(self, x: Real, most: int) -> Fraction | None:
        if not self.kept:
            return self.level(self.side(x))
        is_short = x.rational is not None and height_bits(x.rational) <= most
        return self.known_value(x.rational) if x.rational is not None and is_short else None

    def advance(self, shares: Vector) -> tuple[list[arb], arb]:
        side = balls.sign(
            -shares[1] if self.at == 1 else shares[0] - Real.of(self.at).ball(ctx.prec)
        )
        level = None if side is None else (self.value, self.right, self.left)[side]
        if level is None:
            return [arb.nan()] * 2, arb.nan()
        after = [to_ball((1 - self.kept) * part) for part in (level, 1 - level)]
        kept = to_ball(self.kept)
        after = [new + kept * old for new, old in zip(after, shares, strict=True)]
        return after, kept if side else arb.nan()
