"""The map of a tally learner where K is a symbol, or infinite."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from analytic.forms.limit import cut_line
from analytic.models.expression import ONE, ZERO, Expr, Number, product, total
from analytic.models.learners import TallyLearner
from analytic.models.parameter import K
from analytic.models.parse import expression
from analytic.models.rules import Logistic, Step
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, bernstein, piecewise
from analytic.signs.syntax import Undefined, Unsettled
from analytic.signs.terms import Unknown

HALF = Number(Fraction(1, 2))
#: How far from the lowest or highest total the rule may still change, for a sum to be written out.
_DEPTH = 3

#: The chance of each utterance type, and how many utterances are drawn with them.
Group = tuple[tuple[Expr, ...], Expr]


@dataclass(frozen=True)
class Tallying:
    """A tally learner and the two emissions, with the values of parameters put in."""

    learner: TallyLearner
    first: tuple[Expr, ...]
    second: tuple[Expr, ...]
    #: The rule's cut and tie, its odds and ratio as two pairs, or its formula.
    entries: tuple[Expr, ...]

    def chance(self, probe: Probe, tally: Expr) -> Expr:
        """The chance of grammar 1 at a total. It is ZERO or ONE itself away from a cut."""
        rule = self.learner.rule
        if isinstance(rule, Step):
            return (self.entries[1], ONE, ZERO)[probe.sign(tally - self.entries[0])]
        if not isinstance(rule, Logistic):
            return self.entries[0].substitute({"total": tally})
        favour, against, up, down = self.entries
        if not probe.sign(favour) or not probe.sign(against):
            return ONE if probe.sign(favour) else ZERO
        odds = favour / against
        if probe.sign(up) and probe.sign(down):
            odds *= (up / down) ** tally
        elif side := probe.sign(tally):
            return ONE if (side > 0) == bool(probe.sign(up)) else ZERO
        if rule.exponent is None:
            return (HALF, ONE, ZERO)[probe.sign(odds - 1)]
        return odds**rule.exponent / (1 + odds**rule.exponent)

    def support(self, probe: Probe, law: Sequence[Expr]) -> dict[int, Expr]:
        """The weights that can be heard, with their chances."""
        weights = self.learner.weights
        chances = {
            weight: total(c for w, c in zip(weights, law, strict=True) if w == weight)
            for weight in sorted(set(weights))
        }
        heard = {weight: chance for weight, chance in chances.items() if probe.sign(chance)}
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
        if not isinstance(self.learner.rule, Step | Logistic):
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
        each = K / teachers
        return bernstein(
            [
                self.wins(probe, [(self.first, each * j), (self.second, each * (teachers - j))])
                for j in range(teachers + 1)
            ]
        )

    def in_the_limit(self, probe: Probe, teachers: int | None) -> Shape:
        """The total drifts away from the cut, or with no drift ends on either side with chance 1/2.
        Only a total that has no variance can stay on it."""
        pace, on_pace, outcomes = self._far_out(probe)
        laws = self.first, self.second
        first, second = (
            total(c * w for w, c in zip(self.learner.weights, law, strict=True)) - pace
            for law in laws
        )

        def chance(share: Expr) -> Expr:
            if side := probe.sign(share * first + (1 - share) * second):
                return outcomes[side]
            present = zip(laws, (share, 1 - share), strict=True)
            voices = [self.support(probe, law) for law, part in present if probe.sign(part)]
            kinds = max(map(len, voices)) if teachers else len(set().union(*voices))
            return on_pace if kinds == 1 else outcomes[0]

        if teachers:
            return bernstein([chance(expression(j) / teachers) for j in range(teachers + 1)])
        if rise := probe.sign(first - second):
            at = second / (second - first)
            is_inside = probe.sign(at) >= 0 >= probe.sign(at - 1)
            middle = chance(at) if is_inside else HALF
            return piecewise(probe, at, outcomes[-rise], middle, outcomes[rise])
        inside = chance(HALF)
        ends = [end for end in (ZERO, ONE) if probe.sign(chance(end) - inside)]
        if not ends:
            return bernstein([inside])
        return piecewise(probe, ends[0], inside, chance(ends[0]), inside)

    def _far_out(self, probe: Probe) -> tuple[Expr, Expr, Sequence[Expr]]:
        """The cut per utterance, the chance of a total that keeps pace with it, and the chance
        for each sign of the drift."""
        if isinstance(self.learner.rule, Step):
            cut, tie = self.entries
            if (line := cut_line(cut)) is None:
                raise Undefined("K=inf is not available, because the cut is not linear in K")
            offset, pace = line
            return pace, (tie, ZERO, ONE)[probe.sign(offset)], (HALF, ONE, ZERO)
        if not isinstance(self.learner.rule, Logistic):
            raise Undefined("K=inf is not available for a rule that is neither step nor logistic")
        favour, against, up, down = self.entries
        unmoved, rise = self.chance(probe, ZERO), probe.sign((up - down) * (up + down))
        if not rise or not probe.sign(favour * against):
            return ZERO, unmoved, [unmoved] * 3
        return ZERO, unmoved, (HALF, ONE, ZERO) if rise > 0 else (HALF, ZERO, ONE)


@dataclass(frozen=True)
class _Fresh(Shape):
    """Every utterance has its own teacher."""

    tallying: Tallying

    def _derivative(self, probe: Probe, share: Expr, order: int) -> Expr:
        """K(K - 1)...(K - order + 1) times the difference that `order` utterances make."""
        first, second = self.tallying.first, self.tallying.second
        mixed = tuple(share * p + (1 - share) * q for p, q in zip(first, second, strict=True))
        terms = []
        for j in range(order + 1):
            groups = [(mixed, K - order), (first, expression(j)), (second, expression(order - j))]
            sign = (-1) ** (order - j)
            terms.append(sign * math.comb(order, j) * self.tallying.wins(probe, groups))
        return product(K - k for k in range(order)) * total(terms)

    def is_fixed(self, probe: Probe, share: Expr) -> bool:
        tallying = self.tallying
        if share not in (ZERO, ONE) or not isinstance(tallying.learner.rule, Step | Logistic):
            return super().is_fixed(probe, share)
        # An end is fixed if even the lowest and the highest total lead back to it.
        heard = tallying.support(probe, tallying.first if share == ONE else tallying.second)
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
