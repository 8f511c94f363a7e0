"""Referees, which answer in fractions and balls where the floats of two grammars cannot tell.

They use the model's form alone, so `crosscheck` still compares two separate routes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import count, islice
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mat, fmpq_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball, to_fmpq, to_fraction, to_polynomial
from analytic.errors import InputError, LimitError
from analytic.forms.form import AutomatonForm, Form
from analytic.forms.places import Odds, Tally
from analytic.forms.reading import form_of
from analytic.lowering.grid import ModelGrid
from analytic.models.constants import ball_of, fraction_of
from analytic.models.expression import Expr, Number, Symbol
from analytic.models.germs import slope_at_zero
from analytic.models.polynomials import is_zero, rationalised, tidied, univariate
from numeric.curves.curve import Leg
from numeric.curves.tally import Jump
from numeric.protocols import Floats, Ints

#: The longest sums that are multiplied out: to find one value, and to refute the identity.
_VALUE_PLACES, _IDENTITY_PLACES = 200, 2_000
#: The precisions at which an orbit is tried, and about how many microseconds it may take in all.
_BITS, _BUDGET = (128, 512, 2048, 8192), 2e6
#: Floats hold nothing below this. A power of two is exact at any precision.
_UNDERFLOW = arb(2) ** -1100

#: From x and 1 - x to f and 1 - f.
Step = Callable[[Any, Any], Sequence[Any]]


class _Numbers(NamedTuple):
    """Exact fractions, or balls at the working precision."""

    scalar: Any
    polynomial: Any
    matrix: Any


_FRACTIONS, _BALLS = _Numbers(fmpq, fmpq_poly, fmpq_mat), _Numbers(arb, arb_poly, arb_mat)


@dataclass(frozen=True, eq=False)
class _Referee(ABC):
    """A referee serves one curve, which knows the grid's `points[i]` as i."""

    grid: ModelGrid[Any]
    points: Ints

    @abstractmethod
    def step(self, at: int, numbers: _Numbers) -> Step: ...

    @abstractmethod
    def cost(self, at: int) -> float:
        """About how many microseconds a step takes at low precision. It may be infinite."""

    def image(self, at: int, share: Fraction) -> Fraction | None:
        K = getattr(self.grid.model, "K", 0)
        if self.cost(at) > 10 * _VALUE_PLACES or _VALUE_PLACES < K < math.inf:
            return None
        return to_fraction(self.step(at, _FRACTIONS)(to_fmpq(share), to_fmpq(1 - share))[0])

    def is_identity(self, at: int) -> bool:
        """A polynomial of degree n that fixes n + 1 shares fixes them all."""
        n = self.grid.model.teachers or self.grid.model.K
        shares = (Fraction(1, k + 2) for k in count())
        return n <= _VALUE_PLACES and all(self.image(at, x) == x for x in islice(shares, n + 1))

    def crossings(self, at: int) -> list[tuple[float, int, int]]:
        return []

    def follow(self, legs: Sequence[Leg], share: Fraction, generations: int) -> Floats | None:
        maps: list[tuple[Any, int]] = [(leg.curve.referee, leg.at) for leg in legs]
        if any(referee is None for referee, _ in maps):
            return None
        cost, budget = max(referee.cost(at) for referee, at in maps), _BUDGET
        for bits in _BITS:
            each = (40 + 2 * cost) * (1 + bits / 1024) ** 1.5
            if budget < each * len(maps):
                return None
            with precision(bits):
                steps = [referee.step(at, _BALLS) for referee, at in maps]
                path, is_whole = _enclosed(steps, share, generations, int(budget / each))
            if is_whole:
                return np.array(path)
            budget -= each * len(path)
        return None

    def _form(self, at: int) -> Any:
        return _form_at(self.grid, int(self.points[at]))


@lru_cache(maxsize=4)
def _form_at(grid: ModelGrid[Any], point: int) -> Form:
    """The form of the whole grid, with the values of one point put in."""
    given = {name: Number(value) for name, value in grid.inputs.exact(point).items()}
    values = {name: value.substitute(given) for name, value in grid.model.values.items()}
    return form_of(grid.model, values | given)


def _enclosed(
    steps: Sequence[Step], share: Fraction, generations: int, most: int
) -> tuple[list[tuple[float, float]], bool]:
    """The states of an orbit, and whether it reached its end or came to rest within `most` steps.

    The orbit is held between two others. Balls alone would grow even where the map contracts.
    """
    path, ends = [(float(share), float(1 - share))], [(to_ball(share), to_ball(1 - share))] * 2
    before = None
    for generation in range(min(generations, most)):
        images = [steps[generation % len(steps)](x, y) for x, y in ends]
        f, g = (one.union(other) for one, other in zip(*images, strict=True))
        own = f if f.mid() < g.mid() else g
        if not (own.is_finite() and (own.rad() <= own.mid() * 2.0**-60 or own < _UNDERFLOW)):
            return path, False
        path.append((abs(float(f)), abs(float(g))))
        if len(steps) == 1 and before is not None and _rests(steps[0], before, (f, g)):
            return path, True
        before, sides = (f, g), (own.lower().max(arb(0)), own.upper())
        ends = [(side, 1 - side) if own is f else (1 - side, side) for side in sides]
    return path, len(path) > generations


def _rests(step: Step, before: Sequence[arb], after: Sequence[arb]) -> bool:
    """Whether the orbit is in an interval, too short for floats to see, that it cannot leave."""
    side = int(after[0].mid() > after[1].mid())
    own = after[side].mid()
    if before[side] < _UNDERFLOW and own < before[side].mid():
        ends = arb(0), before[side].upper()
    elif abs(own - before[side]) <= own * 2.0**-60:
        ends = (own * (1 - arb(2) ** -55)).mid(), (own * (1 + arb(2) ** -55)).mid()
    else:
        return False
    images = (step(*(end, 1 - end)[:: 1 - 2 * side])[side] for end in ends)
    return all(ends[0] <= image <= ends[1] for image in images)


class TallyReferee(_Referee):
    """This sums a tally learner's rule over the law of its total."""

    def cost(self, at: int) -> float:
        return 5.0 * len(self._form(at).totals) if self.grid.model.is_rational else math.inf

    def step(self, at: int, numbers: _Numbers) -> Step:
        tally = self._form(at).settled()
        n, rule, places = tally.teachers or tally.K, tally.rule, range(tally.last + 1)
        if isinstance(rule, Odds):
            prior, ratio = (numbers.scalar(to_fmpq(part)) for part in (rule.prior, rule.ratio))
            odds = [prior * ratio ** (rule.offset + rule.spacing * place) for place in places]
            chances = [(each / (1 + each), 1 / (1 + each)) for each in odds]
        else:
            chances = [(chance, 1 - chance) for chance in map(rule.chance, places)]
        return _mean(*_teacher_laws(tally, numbers), n, chances, numbers)

    def image(self, at: int, share: Fraction) -> Fraction | None:
        with suppress(InputError):  # Irrational emissions have no settled form.
            if 2 * share == 1 and not self.grid.model.needs_number_field:
                tally = self._form(at).settled()
                if tally.first == tally.second[::-1] and tally.rule.is_balanced(tally.last):
                    return share
        return super().image(at, share)

    def is_identity(self, at: int) -> bool:
        tally = self._form(at).settled() if self.grid.model.is_rational else None
        if tally is None or tally.last > _IDENTITY_PLACES:
            return False
        # The map is the identity if its chance is k/n whenever k of n teachers speak grammar 1.
        n, (first, second) = tally.teachers or tally.K, _teacher_laws(tally, _FRACTIONS)
        for k in range(n + 1):
            law = enumerate((first**k * second ** (n - k)).coeffs())
            if sum(c * tally.rule.chance(place) for place, c in law if c) != fmpq(k, n):
                return False
        return True


def _teacher_laws(tally: Tally, numbers: _Numbers) -> tuple[Any, Any]:
    """The law of what one teacher of each grammar adds to the tally, as a polynomial."""
    each = tally.K // (tally.teachers or tally.K)
    first, second = (numbers.polynomial(to_polynomial(law)) for law in (tally.first, tally.second))
    return first**each, second**each


def _mean(first: Any, second: Any, n: int, chances: Sequence[Any], numbers: _Numbers) -> Step:
    """The map that averages the pairs `chances` over the total of n teachers with these laws."""
    columns = list(zip(*chances, strict=True))

    def step(x: Any, y: Any) -> list[Any]:
        law = ((first * x + second * y) ** n).coeffs()
        return [sum(map(mul, law, column), numbers.scalar()) for column in columns]

    return step


class OnlineReferee(_Referee):
    """This takes the power of an online learner's matrix."""

    def cost(self, at: int) -> float:
        model = self.grid.model
        if not model.is_rational or model.K == math.inf:
            return math.inf
        return float(10 + len(self._form(at).speaks) ** 3 * math.log2(model.K) / 4)

    def step(self, at: int, numbers: _Numbers) -> Step:
        form: AutomatonForm = self._form(at)
        K = form.model.finite_K()
        n = form.teachers or K
        first, second = (numbers.matrix(matrix) ** (K // n) for matrix in form.matrices)
        chances = [to_fmpq(form.model.number(entry)) for entry in form.first_guess]
        guess = numbers.matrix(fmpq_mat([chances]))
        speaks = numbers.matrix([[int(own == g) for g in (0, 1)] for own in form.speaks])
        return lambda x, y: (guess * (first * x + second * y) ** n * speaks).entries()


@dataclass(frozen=True, eq=False)
class LevelReferee(_Referee):
    """For K=inf with a few teachers, whose grammars settle the chance of grammar 1."""

    jump: Jump

    def cost(self, at: int) -> float:
        return 5.0 * self.grid.model.teachers if self.grid.model.is_rational else math.inf

    def step(self, at: int, numbers: _Numbers) -> Step:
        n = self.grid.model.teachers
        levels = [to_fmpq(self.jump.image(at, Fraction(k, n))) for k in range(n + 1)]
        first, second = numbers.polynomial([0, 1]), numbers.polynomial([1])
        return _mean(first, second, n, [(level, 1 - level) for level in levels], numbers)


@dataclass(frozen=True, eq=False)
class FormulaReferee(_Referee):
    """This evaluates a typed formula, and isolates its fixed points."""

    #: f(x) and 1 - f(1 - x).
    halves: tuple[Expr, Expr]

    def cost(self, at: int) -> float:
        return 3.0 * sum(1 for _ in self.halves[0].nodes())

    def step(self, at: int, numbers: _Numbers) -> Step:
        parts = [(tidied(f), tidied(1 - f)) for f in self._halves(at)]

        def step(x: Any, y: Any) -> list[Any]:
            end = int(y < x)
            return [ball_of(part, x=y if end else x) for part in parts[end]][:: 1 - 2 * end]

        return step

    def image(self, at: int, share: Fraction) -> Fraction | None:
        with suppress(LimitError):
            return fraction_of(self._halves(at)[0].substitute({"x": Number(share)}))
        return None

    def is_identity(self, at: int) -> bool:
        return is_zero(self._halves(at)[0] - Symbol("x"))

    def crossings(self, at: int) -> list[tuple[float, int, int]]:
        """This is asked only of a ratio of polynomials."""
        top, bottom = univariate(rationalised(self._halves(at)[0]), "x")
        gap = (top - fmpq_poly([0, 1]) * bottom) * bottom(fmpq(1, 2))
        if gap.is_zero():
            return []
        # With u = (1 - x)/x, the shares inside (0, 1) are the positive u, in falling order.
        in_u = fmpq_poly(gap.coeffs()[::-1])(fmpq_poly([1, 1])).numer()
        sign = 1 if in_u.leading_coefficient() > 0 else -1
        with precision(80):
            every: list[Any] = in_u.complex_roots()
            roots = [(u.real, times) for u, times in every if u.imag.is_zero()]
            inside = sorted((-float(u.log()), times) for u, times in roots if u > 0)
        found = [] if gap(0) else [(-math.inf, 0, sign)]
        for t, times in inside:
            found.append((t, sign, sign := sign * (-1) ** times))
        return found if gap(1) else [*found, (math.inf, sign, 0)]

    def end_slope(self, at: int, end: int) -> float:
        """The slope at 0 or at 1, where its formula may read 0/0."""
        with precision(64):
            return float(slope_at_zero(tidied(self._halves(at)[end])))

    def _halves(self, at: int) -> list[Expr]:
        values = self.grid.inputs.exact(int(self.points[at]))
        return [f.substitute({n: Number(v) for n, v in values.items()}) for f in self.halves]
