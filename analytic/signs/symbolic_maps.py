"""The map of a model whose parameters are symbols.

Such a map may be smooth for some values of the parameters and jump for others. On one cell of the
sign oracle it has a single *shape*, which answers questions about it by asking a probe for signs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import mul

from flint import fmpq_mpoly

from analytic.algebra.bernstein import bernstein_basis
from analytic.algebra.cells_roots import Census
from analytic.algebra.ratio import Ratio
from analytic.models.expression import ONE, ZERO, Expr, Symbol
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import ROOT, Probe
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.terms import Applied


class Shape(ABC):
    """The map f on one cell of the parameters. Shares that are passed in lie in [0, 1]."""

    @abstractmethod
    def value(self, probe: Probe, share: Expr) -> Expr: ...

    @abstractmethod
    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        """The derivative f' at the share, or None if the map jumps there."""

    def is_fixed(self, probe: Probe, share: Expr) -> bool:
        return not probe.sign(self.value(probe, share) - share)

    def bends(self, probe: Probe, share: Expr, flips: bool) -> Iterable[int]:
        """The signs of the derivatives of f(x) - x from the second on, at a fixed point where
        f' = 1. Where f' = -1, which is `flips`, those of f(f(x)) - x. Any others are zero."""
        raise Unsettled("the higher derivatives have no closed form in K")

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        """The number of fixed points, and of stable ones if `with_stable`. Unless `exact`, there
        may be several candidates, of which one is right."""
        raise Unsettled("the number of fixed points has no closed form in K")

    def equations(self, probe: Probe) -> list[Expr]:
        """Polynomials in x whose roots in [0, 1] are the fixed points."""
        raise Unsettled("the degree of the map is K")

    def learning(self, share: Expr) -> tuple["Shape", Expr]:
        """The learner's own map, and what it hears at `share`, which is fixed if it gives that."""
        return self, share

    def call(self, probe: Probe, function: str, share: Expr) -> Expr:
        """The value of "f" or "df" at a share that a claim names, and that may be no share."""
        if not is_share(probe, share):
            raise Undefined(f"{function} is asked for outside [0, 1]")
        result = (self.value if function == "f" else self.slope)(probe, share)
        if result is None:
            raise Undefined("df is asked for at a jump")
        return result

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        """Whether `share` is fixed, stable, unstable or marginal, or attracts."""
        if not is_share(probe, share) or not self.is_fixed(probe, share):
            return False
        if name == "fixed":
            return True
        slope = self.slope(probe, share)
        if slope is None:
            return name == "unstable"
        size = probe.sign(slope - 1)
        flips = size < 0
        if flips:
            size = -probe.sign(slope + 1)
        if name != "attracts":
            return name == ("marginal", "unstable", "stable")[size]
        if size:
            return size < 0
        # At |f'| = 1, the first higher derivative that is not zero decides each side.
        for order, side in enumerate(self.bends(probe, share, flips), 2):
            if side:
                from_right, from_left = side < 0, side * (-1) ** order > 0
                return (from_right or not probe.sign(share - 1)) and (
                    from_left or not probe.sign(share)
                )
        return False


def is_share(probe: Probe, term: Expr) -> bool:
    return probe.sign(term) >= 0 and probe.sign(term - 1) <= 0


@dataclass(frozen=True)
class Smooth(Shape):
    """A rational function of x with no pole in [0, 1]. `arguments` gives its other variables."""

    function: Ratio
    arguments: tuple[Expr, ...]

    def at(self, polynomial: fmpq_mpoly, share: Expr) -> Expr:
        return Applied(polynomial, (share, *self.arguments))

    def value(self, probe: Probe, share: Expr) -> Expr:
        return self.at(self.function.top, share) / self.at(self.function.bottom, share)

    def slope(self, probe: Probe, share: Expr) -> Expr:
        return self.at(self.function.rise, share) / self.at(self.function.bottom, share) ** 2

    def bends(self, probe: Probe, share: Expr, flips: bool) -> Iterator[int]:
        # Only the first sign that is not zero is used, and for that the numerator will do.
        function = self.function.twice if flips else self.function
        side = probe.sign(self.at(function.bottom, share))
        derivative = function.excess.derivative(0)
        while derivative.degrees()[0] > 0:
            derivative = derivative.derivative(0)
            yield side * probe.sign(self.at(derivative, share))

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        weight = self.at(self.function.flip, ROOT) if with_stable else ZERO
        return probe.censuses(self.at(self.function.excess, ROOT), weight, exact)

    def equations(self, probe: Probe) -> list[Expr]:
        return [self.at(self.function.excess, Symbol("x"))]


def bernstein(chances: Sequence[Expr]) -> Smooth:
    """The map of a learner who takes grammar 1 with chances[j] if j of its teachers speak it."""
    return Smooth(_bernstein(len(chances) - 1), tuple(chances))


class Deferred(Smooth):
    """A `bernstein` map whose chances are found only when they are needed.

    Finding them may ask for many signs. `ends` is another map with the same values at 0 and 1,
    which can tell with far fewer whether those are fixed.
    """

    def __init__(self, degree: int, chance: Callable[[int], Expr], ends: Shape) -> None:
        vars(self).update(function=_bernstein(degree))
        self._degree, self._chance, self._ends = degree, chance, ends

    @cached_property
    def arguments(self) -> tuple[Expr, ...]:
        return tuple(map(self._chance, range(self._degree + 1)))

    def is_fixed(self, probe: Probe, share: Expr) -> bool:
        if share in (ZERO, ONE):
            return self._ends.is_fixed(probe, share)
        return super().is_fixed(probe, share)


@cache
def _bernstein(degree: int) -> Ratio:
    x, *chances = ring(f"v{index}" for index in range(degree + 2)).gens()
    terms = map(mul, chances, bernstein_basis(degree, x))
    return Ratio(sum(terms, x * 0), x**0)


@dataclass(frozen=True)
class Stepped(Shape):
    """`left` before `at`, `middle` there and `right` after it, and not constant on [0, 1]."""

    at: Expr
    left: Expr
    middle: Expr
    right: Expr

    def value(self, probe: Probe, share: Expr) -> Expr:
        return (self.middle, self.right, self.left)[probe.sign(share - self.at)]

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        return ZERO if probe.sign(share - self.at) else None

    def fixed_shares(self, probe: Probe) -> dict[int, Expr]:
        """The fixed points, under the keys -1, 0 and 1 for before, at and after the jump."""
        pieces = {-1: self.left, 0: self.middle, 1: self.right}
        return {side: share for side, share in pieces.items() if self.side(probe, share) == side}

    def side(self, probe: Probe, share: Expr) -> int:
        return probe.sign(share - self.at)

    def equations(self, probe: Probe) -> list[Expr]:
        return [Symbol("x") - share for share in self.fixed_shares(probe).values()]

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        sides = self.fixed_shares(probe)
        return [Census(len(sides), len(sides.keys() - {0}))]
