"""What the shape of a learner shows about its map at every whole K, with no sum worked out.

Each theorem checks its premises by asking a probe for signs, so it holds on the probe's whole cell,
and an assumption such as a == b can supply a premise. docs/audit.md proves them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate

from analytic.algebra.cells_roots import Census
from analytic.forms.form import LearnerForm, TallyForm
from analytic.forms.limit import HALF
from analytic.models.expression import ZERO, Expr, Product, Sum, Symbol, total
from analytic.models.parameter import K
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, bernstein

ONE_PEAK = (
    "the one-peak theorem (a step or logistic rule on two weights has at most 3 fixed points)"
)
TRIGGER = "the trigger theorem (a learner that only errors move has one fixed point, a stable one)"
DOMINANCE = "the dominance theorem (the map rises if grammar 1's utterances favour it more)"
MIRROR = "the mirror theorem (a learner that treats both grammars alike fixes 1/2)"
PRIOR = "the prior theorem (a sampler with true beliefs and one teacher fixes its prior)"
MATCHING = "the matching theorem (a rule that is linear in the total gives a straight map)"

#: Between two stable fixed points there is always another fixed point.
_AT_MOST_THREE = [Census(n, stable) for n in (1, 2, 3) for stable in range((n + 1) // 2 + 1)]


def is_linear(term: Expr, part: Expr) -> bool:
    """Whether the term is written as u + v·part, where neither u nor v holds that part."""
    holding = [own for own in term.parts if part in own.nodes()]
    if term == part or not holding:
        return True
    is_plain = isinstance(term, Sum) or (isinstance(term, Product) and len(holding) == 1)
    return is_plain and all(is_linear(own, part) for own in holding)


@dataclass
class Theorems:
    """The theorems about a learner of two grammars, at a probe where it is a model with a finite K.

    They also hold under turnover, which keeps the fixed points and moves each slope towards 1.
    """

    form: LearnerForm
    probe: Probe
    #: The chance of grammar 1 as an expression in `total`, if that gives the whole map.
    formula: Expr | None
    #: The names of the theorems that have answered something.
    used: list[str] = field(default_factory=list)

    def _vanish(self, *terms: Expr) -> bool:
        return not any(map(self.probe.sign, terms))

    def straight(self) -> Shape | None:
        """The whole map, if the rule is linear: the mean chance is the chance at the mean total."""
        tally, formula = self.form.tally, self.formula
        if tally is None or formula is None or not is_linear(formula, Symbol("total")):
            return None
        self.used.append(MATCHING)
        means = (K * total(w * chance for w, chance in law.items()) for law in tally.laws[::-1])
        return bernstein([formula.substitute({"total": mean}) for mean in means])

    def censuses(self) -> tuple[str, Sequence[Census]]:
        """A theorem, and numbers of fixed points of which one pair is right. There may be none."""
        if self._is_triggered():
            return TRIGGER, [Census(1, 1)]
        return ONE_PEAK, _AT_MOST_THREE if self._has_one_peak() else []

    def _is_triggered(self) -> bool:
        if (chances := self.form.switches) is None:
            return False
        (leave, stray), (lapse, enter), guess = chances
        inside = (1 - leave, 1 - enter, guess, 1 - guess)
        return self._vanish(stray, lapse) and all(self.probe.sign(term) > 0 for term in inside)

    def _has_one_peak(self) -> bool:
        tally, teachers = self.form.tally, self.form.teachers
        if tally is None or teachers not in (None, tally.K) or not _is_s_shaped(tally):
            return False
        first, second = tally.laws
        heard = [w for w in first if len(first) <= 2 or not self._vanish(first[w], second[w])]
        if len(heard) > 2:
            return False
        # Only grammars that never sound alike can give the identity, and only at K = 1 or 2.
        contrast = first[heard[0]] - second[heard[0]]
        return self.probe.sign(K - 2) > 0 or self.probe.sign(contrast**2 - 1) < 0

    def rises(self) -> bool:
        """True only if f' >= 0 on all of [0, 1]."""
        sign, tally = self.probe.sign, self.form.tally
        if (chances := self.form.switches) is not None:
            leave, enter, _ = chances
            keeps = (1 - a - b for a, b in zip(leave, enter, strict=True))
            return all(sign(t) >= 0 for t in (leave[0] - leave[1], enter[1] - enter[0], *keeps))
        if tally is None or not _is_s_shaped(tally):
            return False
        odds = tally.rule.prior_and_evidence
        direction = sign(odds[1][0] ** 2 - odds[1][1] ** 2) if odds else 1
        first, second = tally.laws
        leads = accumulate(second[weight] - first[weight] for weight in first)
        return all(direction * sign(lead) >= 0 for lead in leads)

    def fixes(self, share: Expr) -> bool:
        """True only if this is a share, and is fixed."""
        if self.probe.value(share).constant == Fraction(1, 2) and self._is_mirrored():
            self.used.append(MIRROR)
            return True
        prior = self.form.prior_law if self.form.teachers == 1 else None
        if prior and prior.is_stationary:
            first, second = prior.chances
            if self._vanish(share * (first + second) - first):
                self.used.append(PRIOR)
                return True
        return False

    def _is_mirrored(self) -> bool:
        if (chances := self.form.switches) is not None:
            leave, enter, guess = chances
            return self._vanish(leave[0] - enter[1], leave[1] - enter[0], guess - HALF)
        if (tally := self.form.tally) is None or not _is_s_shaped(tally):
            return False
        (first, second), mirror = tally.laws, min(tally.weights) + max(tally.weights)
        weights = sorted({*first, *(mirror - w for w in first)})
        if not self._vanish(*(first.get(w, ZERO) - second.get(mirror - w, ZERO) for w in weights)):
            return False
        if isinstance(tally.K, int) and tally.rule.is_symmetric(tally.totals):
            return True
        if odds := tally.rule.prior_and_evidence:
            return not mirror and self._vanish(odds[0][0] - odds[0][1])
        cut, tie = tally.rule.entries
        return self._vanish(2 * cut - K * mirror, tie - HALF)


def _is_s_shaped(tally: TallyForm) -> bool:
    """Whether the rule is logistic or a step."""
    return bool(tally.rule.prior_and_evidence or tally.rule.threshold())
