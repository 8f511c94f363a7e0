"""Closed forms for tally learners: sums over what can be heard, which depend on the rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sympy

from analytic.errors import LimitError
from analytic.forms.form import TallyForm
from analytic.forms.rules import LogisticRule, StepRule, TableRule
from analytic.formulas.writing import (
    HALF,
    Draft,
    Written,
    collected,
    mixture,
    over_teachers,
    positive_power,
    power,
    real_power,
)
from analytic.models.rules import Exponent

MAX_LISTED = 1_000
MAX_WEIGHTS = 12

#: The chance of each weight that an utterance can have, from the highest weight down.
Law = dict[int, Any]
#: How many utterances there were of each weight. A weight may occur twice.
Counts = list[tuple[int, Any]]


def _selected(favour: Any, against: Any, exponent: Exponent | None) -> Any:
    """The chance of grammar 1, given the two unnormalised posteriors."""
    if exponent is None:
        return sympy.Piecewise((1, favour > against), (HALF, sympy.Eq(favour, against)), (0, True))
    if favour == 0 or against == 0:
        return sympy.Integer(favour != 0)
    if not isinstance(exponent, int):
        favour, against = (real_power(side, exponent) for side in (favour, against))
        return favour / (favour + against)
    favour, against = (
        sympy.Mul(*(power(b, e * exponent) for b, e in side.as_powers_dict().items()))
        for side in (favour, against)
    )
    return favour / (favour + against)


def tally_form(draft: Draft, form: TallyForm, K: Any) -> Written:
    """The map. A reader sees each count run up to what the counts before it have left.

    SymPy evaluates an inner sum first, and is slow and unreliable if its limit is then a symbol.
    It also lifts cases out of an inner sum, index and all. So the expression is one flat sum in
    which every count runs to K, and the terms past the true limits are 0.
    """
    if len(set(form.weights)) > MAX_WEIGHTS:
        raise LimitError(
            f"a closed form for {len(set(form.weights))} different weights is past the limit of "
            f"{MAX_WEIGHTS}. Use the expanded form."
        )
    shown = draft.written(_Tally(draft, form, K, boxed=False).form())
    apart = Draft(form.model)
    boxed = apart.spelt_out(_Tally(apart, form, K, boxed=True).form())
    return replace(shown, expression=boxed)


class _Tally:
    """Writes the sum over what can be heard: as one flat sum for SymPy if `boxed`, and otherwise
    as nested sums for a reader."""

    def __init__(self, draft: Draft, form: TallyForm, K: Any, *, boxed: bool) -> None:
        self.draft, self.model, self.K, self.boxed = draft, form.model, K, boxed
        #: The symbol for an index of a sum, which is the same each time that it is asked for.
        self.index = cache(draft.symbol)
        self.tally, self.rule = form.threshold() or (form, form.rule)
        self.laws = [{w: draft.read(law[w]) for w in reversed(law)} for law in self.tally.laws]

    def form(self) -> Any:
        """The map. With teachers, it is an average over how many of them speak grammar 1."""
        first, second = self.laws
        teachers = self.model.teachers
        if teachers is None or first == second:
            return self.from_one_law({w: mixture(first[w], second[w]) for w in first}, "q")
        if teachers == 1:
            return mixture(self.from_one_law(first, None), self.from_one_law(second, None))
        j, chance = over_teachers(self.draft, teachers)
        each = self.K / teachers

        def second_lessons(before: Counts) -> Any:
            rest = each * (teachers - j)
            return self.summed(_heard(second), rest, "m", lambda after: self.chance(before + after))

        taught = self.summed(_heard(first), each * j, "k", second_lessons)
        if self.boxed:
            return _one_sum(chance, taught, sympy.true, [(j, 0, teachers)])
        return sympy.Sum(chance * self.draft.named(f"g_{j}", taught), (j, 0, teachers))

    def from_one_law(self, law: Law, name: str | None) -> Any:
        """The chance of grammar 1 after K independent utterances."""
        law = _heard(law)
        if len(law) == 2:
            (high, up), (low, down) = law.items()
            if isinstance(self.rule, StepRule) and up.is_Add and not down.is_Add:
                up = 1 - down
            elif name and sympy.count_ops(up) > 2:
                up = self.draft.named(name, up)
            law = {high: up, low: down if up == 1 - down else 1 - up}
            if isinstance(self.rule, StepRule):
                cut, tie = map(self.draft.read, self.rule.entries)
                return self.tail(law, (cut - self.K * low) / (high - low), tie)
            if isinstance(self.rule, TableRule) and self.rule.formula is None:
                ks, listed = range(self.model.finite_K() + 1), self.listed()
                # A chance such as D/3 + 2/3 gives its denominator to the binomial coefficient.
                chances = (listed[low * self.K + (high - low) * k].primitive() for k in ks)
                return sympy.Add(*(sympy.Mul(*c, self.term(law, k)) for k, c in enumerate(chances)))
        elif name and len(law) > 2 and self.K != 1:
            law = {w: self.draft.named(f"{name}_{i}", c) for i, (w, c) in enumerate(law.items(), 1)}
        return self.summed(law, self.K, "k", self.chance)

    def summed(self, law: Law, size: Any, letter: str, then: Callable[[Counts], Any]) -> Any:
        """The expectation of `then` over `size` utterances: a binomial or multinomial sum."""
        if size == 1:
            terms = (chance * then([(w, sympy.S.One)]) for w, chance in law.items())
            return collected(sympy.Add(*terms))
        last = 0 if 0 in law and len(law) > 2 else min(law)
        counts = [
            (weight, self.index(letter if len(law) == 2 else f"{letter}_{place}"))
            for place, weight in enumerate(law, 1)
            if weight != last
        ]
        left, term = size, sympy.S.One
        limits: list[Any] = []
        for weight, count in counts:
            term *= sympy.binomial(left, count) * law[weight] ** count
            limits.insert(0, (count, 0, self.K if self.boxed else left))
            left -= count
        value = then([*counts, (last, left)])
        if not counts or not self.draft.spelt_out(value).has(*(count for _, count in counts)):
            return value
        if self.boxed:
            is_cut_short = size != self.K or len(counts) > 1
            within = left >= 0 if is_cut_short else sympy.true
            return _one_sum(term * law[last] ** left, value, within, limits)
        if not isinstance(value, sympy.Sum):
            value = self.draft.named("w_k" if letter == "k" else "w_km", value)
        return sympy.Sum(term * law[last] ** left * value, *limits)

    def chance(self, counts: Counts) -> Any:
        """The chance of grammar 1 after these counts."""
        total, rule = sympy.expand(sum(weight * count for weight, count in counts)), self.rule
        if isinstance(rule, StepRule):
            cut, tie = map(self.draft.read, rule.entries)
            against = -sympy.Add(*(t for t in total.args if t.could_extract_minus_sign()))
            if cut == 0 and total.is_Add and total + against != 0:
                total, cut = total + against, against
            if tie in (0, 1):
                return sympy.Piecewise((1, total >= cut if tie else total > cut), (0, True))
            return sympy.Piecewise((1, total > cut), (tie, sympy.Eq(total, cut)), (0, True))
        if isinstance(rule, LogisticRule):
            return self.posterior(rule, counts)
        if isinstance(rule, TableRule) and rule.formula is not None:
            return self.draft.read(rule.formula).xreplace({sympy.Symbol("total"): total})
        *most, (_, last) = self.listed().items()
        return sympy.Piecewise(*((chance, sympy.Eq(total, t)) for t, chance in most), (last, True))

    def posterior(self, rule: LogisticRule, counts: Counts) -> Any:
        """The chance of grammar 1, written so that no exponent is negative."""
        # The prior's two weights and the two sides of the likelihood ratio, none of them negative.
        sides = map(self.draft.read, rule.entries)
        first, second, up, down = (-s if self.draft.extremes(s)[1] <= 0 else s for s in sides)
        (first, second), (up, down) = _in_lowest_terms(first, second), _in_lowest_terms(up, down)
        ups, downs = (
            sympy.expand(sum(max(side * weight, 0) * count for weight, count in counts))
            for side in (1, -1)
        )
        favour = first * power(up, ups) * power(down, downs)
        against = second * power(down, ups) * power(up, downs)
        chance = _selected(favour, against, rule.exponent)
        always_heard = all(
            self.draft.extremes(c + self.laws[1][w])[0] > 0 for w, c in self.laws[0].items()
        )
        is_defined = all(self.draft.extremes(side)[0] > 0 for side in (up, down))
        if rule.exponent is None or is_defined or (always_heard and self.model.teachers != 1):
            return chance
        # Data that both grammars rule out then have chance zero, which must not meet 0/0.
        return sympy.Piecewise((0, sympy.Eq(favour, 0)), (chance, True))

    def listed(self) -> dict[int, Any]:
        totals = self.tally.totals
        if len(totals) > MAX_LISTED:
            raise LimitError(
                f"a formula for a table of {len(totals):,} entries is past the limit of "
                f"{MAX_LISTED:,}. Give the rule as an expression in total and K."
            )
        return dict(zip(totals, map(self.draft.read, self.tally.chances()), strict=True))

    def term(self, law: Law, k: Any) -> Any:
        """The chance that exactly k utterances have the higher of two weights."""
        up, down = law.values()
        is_huge = sympy.S(k).is_Integer and self.K.is_Integer and self.K > MAX_LISTED
        ways = sympy.binomial(self.K, k, evaluate=not is_huge)
        return ways * power(up, k) * power(down, self.K - k)

    def tail(self, law: Law, needed: Any, tie: Any) -> Any:
        """The chance of more than `needed` high utterances, and `tie` times that of so many."""
        up, down = law.values()
        needed = sympy.factor_terms(sympy.expand(needed))
        if needed == self.K:
            return tie * positive_power(up, self.K)
        if needed == 0:
            return 1 - (1 - tie) * positive_power(down, self.K)
        is_whole = needed.xreplace({sympy.Symbol("K"): sympy.Dummy(integer=True)}).is_integer
        reaching, passing = (
            (needed, needed + 1) if is_whole else (sympy.ceiling(needed), sympy.floor(needed) + 1)
        )
        is_inside = self.within_range(needed)
        if self.K == 1 and is_inside and needed.free_symbols:
            ends = [(tie + (1 - tie) * up, 0), (tie * up, 1)]
            cases = [(value, sympy.Eq(needed, end)) for value, end in ends if value != up]
            return sympy.Piecewise(*cases, (up, True))
        k = self.index("k")

        def at_least(least: Any) -> Any:
            if least.is_Integer and least <= 1:
                return 1 - positive_power(down, self.K) if least == 1 else sympy.S.One
            if (least - self.K).is_Integer and least - self.K >= 0:
                return positive_power(up, self.K) if least == self.K else sympy.S.Zero
            if not is_inside:
                # SymPy reads a sum whose limits are the wrong way round as a negative one.
                least = sympy.Min(sympy.Max(least, 0), self.K + 1)
            return sympy.Sum(self.term(law, k), (k, least, self.K))

        if tie in (0, 1) or reaching == passing:
            return at_least(reaching if tie else passing)
        if is_whole and is_inside:
            return tie * self.term(law, needed) + at_least(passing)
        return tie * at_least(reaching) + (1 - tie) * at_least(passing)

    def within_range(self, count: Any) -> bool:
        """Whether `count` is known to lie from 0 to K, for every K and all parameters."""
        if self.K.is_Integer:
            low, high = self.draft.extremes(count)
            return bool(low >= 0 and high <= self.K)
        bounds = map(self.draft.extremes, (count.subs(self.K, 1), count.diff(self.K)))
        return all(low >= 0 and high <= 1 for low, high in bounds)


def _in_lowest_terms(first: Any, second: Any) -> tuple[Any, Any]:
    """The two sides of some odds, as whole numbers if they are positive numbers."""
    if first.is_Rational and second.is_Rational and first > 0 and second > 0:
        return (first / second).as_numer_denom()  # type: ignore[no-any-return]
    return first, second


def _one_sum(weight: Any, value: Any, within: Any, limits: Sequence[Any]) -> Any:
    """The sum of weight·value where `within` holds. A sum in `value` joins this one."""
    inner, value = (value.limits, value.function) if isinstance(value, sympy.Sum) else ((), value)
    return sympy.Sum(sympy.Piecewise((weight * value, within), (0, True)), *inner, *limits)


def _heard(law: Law) -> Law:
    return {weight: chance for weight, chance in law.items() if chance != 0}
