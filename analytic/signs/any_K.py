"""The maps of a tally learner and of an online learner with two states, where K is a symbol."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from analytic.algebra.ratio import Ratio
from analytic.forms.form import TallyForm
from analytic.forms.limit import SwitchChances
from analytic.models.expression import ONE, ZERO, Expr, Number, product, total
from analytic.models.parameter import K
from analytic.models.parse import expression
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Deferred, Shape, Smooth, bernstein
from analytic.signs.syntax import Unsettled
from analytic.signs.terms import Unknown

#: How far from the lowest or highest total the rule may still change, for a sum to be written out.
_DEPTH = 3

#: The chance of each utterance type, and how many utterances are drawn with them.
Group = tuple[tuple[Expr, ...], Expr]
#: A chance where the speaker has grammar 2, and where it has grammar 1.
Pair = tuple[Expr, Expr]


@dataclass(frozen=True)
class Tallying:
    """The sums over a tally's totals, for any number of utterances."""

    form: TallyForm

    def chance(self, probe: Probe, tally: Expr) -> Expr:
        return self.form.rule.chance(tally, probe.sign)

    def support(self, probe: Probe, emission: Sequence[Expr]) -> dict[int, Expr]:
        """The weights that can be heard, with their chances."""
        heard = {w: chance for w, chance in self.form.law(emission).items() if probe.sign(chance)}
        return heard if len(heard) > 1 else dict.fromkeys(heard, ONE)

    def wins(self, probe: Probe, groups: Sequence[Group]) -> Expr:
        """The chance of grammar 1 after these utterances.

        The sum over totals has few terms if the rule, which is monotone, is flat everywhere but
        next to the lowest total or next to the highest.
        """
        heard = [(self.support(probe, law), times) for law, times in groups if probe.sign(times)]
        low, high = (total(times * end(s) for s, times in heard) for end in (min, max))
        width = total(times * (max(s) - min(s)) for s, times in heard)
        if isinstance(width, Number) and width.value <= 2 * _DEPTH:
            shares = _near_end(heard, 1, int(width.value) + 1)
            # The rule need have no value at a total that cannot occur.
            met = [(k, s) for k, s in enumerate(shares) if s != ZERO and probe.value(s).top]
            return total(s * self.chance(probe, low + k) for k, s in met)
        if not self.form.rule.is_monotone:
            raise Unsettled("the sum over the learner's table has no closed form in K")
        for depth in range(_DEPTH + 1):
            for near, far, inward in ((low, high, 1), (high, low, -1)):
                flat = self.chance(probe, far)
                if flat in (ZERO, ONE) and self.chance(probe, near + inward * depth) == flat:
                    return flat + total(
                        share * (self.chance(probe, near + inward * k) - flat)
                        for k, share in enumerate(_near_end(heard, inward, depth))
                    )
        # Both outcomes can happen, or one of the cases above would have applied.
        return Unknown(tuple(groups))

    def at_any_K(self, probe: Probe, teachers: int | None) -> Shape:
        if teachers is None:
            return _Fresh(self)
        each, (first, second) = K / teachers, map(tuple, self.form.emissions)

        def chance(j: int) -> Expr:
            return self.wins(probe, [(first, each * j), (second, each * (teachers - j))])

        if self.form.rule.is_monotone:
            return Deferred(teachers, chance, _Fresh(self))
        return bernstein([chance(j) for j in range(teachers + 1)])


@dataclass(frozen=True)
class _Fresh(Shape):
    """Every utterance has its own teacher."""

    tallying: Tallying

    def _derivative(self, probe: Probe, share: Expr, order: int) -> Expr:
        """K(K - 1)...(K - order + 1) times the difference that `order` utterances make."""
        first, second = map(tuple, self.tallying.form.emissions)
        mixed = tuple(share * p + (1 - share) * q for p, q in zip(first, second, strict=True))
        terms = []
        for j in range(order + 1):
            groups = [(mixed, K - order), (first, expression(j)), (second, expression(order - j))]
            sign = (-1) ** (order - j)
            terms.append(sign * math.comb(order, j) * self.tallying.wins(probe, groups))
        return product(K - k for k in range(order)) * total(terms)

    def is_fixed(self, probe: Probe, share: Expr) -> bool:
        tallying = self.tallying
        if share not in (ZERO, ONE) or not tallying.form.rule.is_monotone:
            return super().is_fixed(probe, share)
        # An end is fixed if even the lowest and the highest total lead back to it.
        heard = tallying.support(probe, tallying.form.emissions[share == ZERO])
        chances = (tallying.chance(probe, K * extreme(heard)) for extreme in (min, max))
        return not any(probe.sign(chance - share) for chance in chances)

    def value(self, probe: Probe, share: Expr) -> Expr:
        return self._derivative(probe, share, 0)

    def slope(self, probe: Probe, share: Expr) -> Expr:
        return self._derivative(probe, share, 1)

    def bends(self, probe: Probe, share: Expr, flips: bool) -> Iterator[int]:
        for order in () if flips else range(2, _DEPTH + 2):
            if probe.sign(K - order) < 0:
                return
            yield probe.sign(self._derivative(probe, share, order))
        yield from super().bends(probe, share, flips)


def _near_end(heard: Sequence[tuple[dict[int, Expr], Expr]], inward: int, terms: int) -> list[Expr]:
    """The chances that the total is 0, 1, ... terms - 1 above its least value, or below its
    greatest if `inward` is -1: the first coefficients of a product of binomial series."""

    def times(left: Sequence[Expr], right: Sequence[Expr]) -> list[Expr]:
        return [total(left[i] * right[k - i] for i in range(k + 1)) for k in range(terms)]

    unit: list[Expr] = [ZERO if k else ONE for k in range(terms)]
    series = unit
    for support, count in heard:
        edge = min(support) if inward > 0 else max(support)
        step = [support.get(edge + inward * k, ZERO) if k else ZERO for k in range(terms)]
        moved, ways, sums = unit, expression(1), [expression(0)] * terms
        for others in range(terms):
            if ways != ZERO:
                stay = ways * support[edge] ** (count - others)
                sums = [s if m == ZERO else s + stay * m for s, m in zip(sums, moved, strict=True)]
            moved, ways = times(moved, step), ways * (count - others) / (others + 1)
        series = times(series, sums)
    return series


@dataclass(frozen=True)
class Switches(Shape):
    """A learner that starts with grammar 1 with chance `guess`, and on each utterance leaves it
    with chance A or enters it with chance B. Then f = L + (guess - L)(1 - A - B)^K, where
    L = B/(A + B). As a `Shape` it has a fresh teacher for each utterance."""

    guess: Expr
    leave: Pair
    enter: Pair

    def _at(self, share: Expr) -> Pair:
        """B and A + B."""
        leave, enter = ((1 - share) * two + share * one for two, one in (self.leave, self.enter))
        return enter, leave + enter

    def value(self, probe: Probe, share: Expr) -> Expr:
        enter, moves = self._at(share)
        if not probe.sign(moves):
            return self.guess
        return enter / moves + (self.guess - enter / moves) * (1 - moves) ** K

    def slope(self, probe: Probe, share: Expr) -> Expr:
        enter, moves = self._at(share)
        more_enter, more_moves = (b - a for a, b in zip(self._at(ZERO), self._at(ONE), strict=True))
        if not probe.sign(moves):
            return K * (more_enter - self.guess * more_moves)
        settling = (more_enter * moves - enter * more_moves) / moves**2 * (1 - (1 - moves) ** K)
        return settling - (self.guess - enter / moves) * K * (1 - moves) ** (K - 1) * more_moves

    def at_any_K(self, probe: Probe, teachers: int | None) -> Shape:
        """One teacher's utterances act as a single one, with larger chances of switching."""
        if teachers is None:
            return self
        scales = [
            (1 - (1 - moves) ** (K / teachers)) / moves if probe.sign(moves) else ZERO
            for moves in (self._at(ZERO)[1], self._at(ONE)[1])
        ]
        leave, enter = ((a * scales[0], b * scales[1]) for a, b in (self.leave, self.enter))
        return after_lessons(SwitchChances(leave, enter, self.guess), teachers)


def after_lessons(chances: SwitchChances, steps: int | None) -> Smooth:
    """The map after so many steps with these chances, or after endless ones."""
    leave, enter, guess = chances
    if steps is None:
        return Smooth(_settled(), (*leave, *enter))
    return Smooth(_after(steps), (*leave, *enter, guess))


@cache
def _settled() -> Ratio:
    x, a0, a1, b0, b1 = ring(["x", "a0", "a1", "b0", "b1"]).gens()
    return Ratio((1 - x) * b0 + x * b1, (1 - x) * (a0 + b0) + x * (a1 + b1))


@cache
def _after(steps: int) -> Ratio:
    x, a0, a1, b0, b1, chance = ring(["x", "a0", "a1", "b0", "b1", "guess"]).gens()
    for _ in range(steps):
        chance = chance * (1 - (1 - x) * a0 - x * a1) + (1 - chance) * ((1 - x) * b0 + x * b1)
    return Ratio(chance, x**0)
