"""The `Sketch` of a learner of two grammars, or of a typed map of one share."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from typing import Any, cast

from flint import fmpq_mpoly

from analytic.errors import LangdynError
from analytic.forms.form import AutomatonForm, LearnerForm, TallyForm
from analytic.forms.limit import SwitchChances, TallyLimit
from analytic.forms.machine import Arrows
from analytic.forms.reading import form_of
from analytic.lowering.formula import bernstein_programs, is_map_on
from analytic.lowering.grid import DomainCheck, ModelGrid, checks, holds_at
from analytic.lowering.line import memories
from analytic.lowering.lower import shaping_names
from analytic.models.conditions import Within
from analytic.models.description import Description
from analytic.models.expression import Expr, Number, Symbol, call, divisors, total
from analytic.models.model import Model
from analytic.models.polynomials import quotient, rationalised
from numeric.line.sketch import ABS, EXP, IS_POSITIVE, ONE, OVER, ZERO, Margin, Sketch, Tape, X, Y
from numeric.programs import Program

#: The most totals of a tally, or states times utterances of another learner, that are sketched.
_MOST_PLACES = 400
#: The widths of the boxes of parameter values on which a formula is asked to be a map.
_WIDTHS = (16, 1, 1 / 4, 1 / 32)

Pair = tuple[int, int]


def sketch(family: Description, names: Sequence[str], settled: Mapping[str, int]) -> Sketch | None:
    """None unless the map is short, and has no other parameters once `settled` is put in."""
    if len(family.simplices) == 1 and len(family.grammars) == 2:
        with suppress(LangdynError):
            if not shaping_names(family) & set(names):
                settings = {**settled, **{name: name for name in names if name not in family.free}}
                model = family.subs(**settings) if settings else family
                is_same = model.grammars == family.grammars
                if is_same and model.free.keys() == set(names) and not model.has_open_K:
                    return _Sketcher(model, names).sketch()
    return None


class _Sketcher:
    """The numbers that its methods take and give are places on the tape."""

    def __init__(self, model: Description, names: Sequence[str]) -> None:
        self.model, self.names, self.tape = model, names, Tape(names)
        self.program = ModelGrid[Any](model, {}).program
        self.margins: dict[Margin, None] = {}

    def sketch(self) -> Sketch | None:
        form, tape, count = form_of(self.model), self.tape, len(self.names)
        for check in checks(self.model):
            if not check.holds_plainly:
                return None
            self.require(check)
        if form.typed is not None:
            return self.typed(form.typed)
        if not isinstance(self.model, Model):
            return None
        if not (found := self.learner(cast(LearnerForm, form))):
            return None
        draws = self.model.K if isinstance(self.model.K, int) else 2
        has_jumps = bool(form.moving_cut or (form.tally and math.inf == self.model.K))
        return Sketch(tape, count, found, [*self.margins], draws, has_jumps)

    def require(self, check: DomainCheck) -> None:
        """Margins within which a condition holds. Two of its terms may not vanish together."""
        terms, is_range = check.terms, isinstance(check.condition, Within)
        for term in terms:
            may_vanish = is_range or (
                len(terms) <= 8 and holds_at(check.condition, dict.fromkeys(terms, 1) | {term: 0})
            )
            is_vital = is_range or (len(terms) == 1 and not may_vanish)
            self.positive(term, may_vanish=may_vanish, is_vital=is_vital)
        for one, other in combinations(() if is_range or len(terms) > 8 else terms, 2):
            self.positive(one + other, may_vanish=False)

    def positive(
        self, entry: Expr | Program, *, may_vanish: bool = True, is_vital: bool = False
    ) -> int:
        """An entry, which becomes a margin."""
        program = self.program(entry) if isinstance(entry, Expr) else entry
        value = self.tape.value(program)
        if not (isinstance(program, Fraction) and program.numerator >= (not may_vanish)):
            self.margins[Margin(value, self.tape.error(program), may_vanish, is_vital)] = None
        return value

    def typed(self, f: Expr) -> Sketch:
        """A ratio of polynomials is a map if its Bernstein coefficients have one sign. Any other
        formula is evaluated as it was typed."""
        tape, count, names, program = self.tape, len(self.names), self.names, self.program(f)
        image, error = (tape.value(program), tape.value(self.program(1 - f))), tape.error(program)
        as_typed = Sketch(tape, count, image, [*self.margins], 0, False, error, _proved(f, names))
        if not f.is_algebraic(f.names):
            return as_typed
        top, bottom = quotient(f := rationalised(f), ["x", *names])
        degree = int(max(1, top.degrees()[0], bottom.degrees()[0]))
        if degree > _MOST_PLACES / 4:
            return as_typed

        def scaled(part: fmpq_mpoly, whole: fmpq_mpoly, degree: int, may_vanish: bool) -> list[int]:
            """The coefficients, over the value of `whole` at 0."""
            scale = ("^", bernstein_programs(names, whole, 0)[0], Fraction(-1))
            every = bernstein_programs(names, part, degree)
            # The first and the last that are not always zero give the signs beside 0 and 1.
            used = [k for k, own in enumerate(every) if own != 0]
            outer = used[:1] + used[-1:] if may_vanish else []
            return [
                self.positive(("*", own, scale), may_vanish=may_vanish, is_vital=k in outer)
                for k, own in enumerate(every)
            ]

        for divisor in (bottom, *(quotient(own, ["x", *names])[0] for own in divisors(f))):
            scaled(divisor, divisor, max(0, int(divisor.degrees()[0])), False)
        ends = zip(*(scaled(own, bottom, degree, True) for own in (top, bottom - top)), strict=True)
        image = self.bernstein(list(ends), X, Y)
        return Sketch(tape, count, image, [*self.margins], degree, otherwise=as_typed)

    def bernstein(self, ends: Sequence[Pair], move: int, stay: int) -> Pair:
        """Two sums of binomial terms by Horner's rule, scaled against underflow."""
        tape, degree = self.tape, len(ends) - 1
        sums, power = [ZERO, ZERO], tape.number(2.0**360)
        for k in range(degree, -1, -1):
            ways = (tape.times(tape.number(math.comb(degree, k)), end) for end in ends[k])
            sums = [
                tape.dot([(own, move), (way, power)]) for own, way in zip(sums, ways, strict=True)
            ]
            power = tape.times(power, stay)
        return sums[0], sums[1]

    def pair(self, chance: Expr) -> Pair:
        rest = 1 - chance.value if isinstance(chance, Number) else 1 - chance
        return self.positive(chance), self.positive(rest)

    def heard(self, chances: Sequence[Expr]) -> int:
        """The chance of an event on one utterance, from that on an utterance of each grammar."""
        return self.tape.dot(zip(map(self.positive, chances), (X, Y), strict=True))

    def learner(self, form: LearnerForm) -> Pair | None:
        is_long = not isinstance(form.K, int) or form.K > 4
        if form.automaton and form.switches and is_long and not form.teachers:
            return self.switching(form.automaton, form.switches)
        if not isinstance(form.K, int):
            return self.jump(form.tally.limit()) if form.tally else None
        if form.tally:
            return self.tally(form.tally) if len(form.tally.totals) <= _MOST_PLACES else None
        if form.automaton:
            size = len(form.automaton.speaks) * form.K
        else:
            size = math.comb(form.K + len(form.emissions[0]) - 1, form.K)
        if size > _MOST_PLACES:
            return None
        machine = form.machine()
        labels = [
            [total(map(Expr.__mul__, line, own)) for line in machine.emissions]
            for own in zip(*machine.labels, strict=True)
        ]
        ends = [(self.positive(f), self.positive(g)) for f, g in zip(*machine.ends, strict=True)]
        start = list(map(self.positive, machine.start))
        return self.listened(form, start, labels, machine.arrows, ends)

    def jump(self, limit: TallyLimit) -> Pair | None:
        """A step rule at K=inf goes by the sign of the drift. Near the jump this gives 0/0."""
        if limit.teachers or limit.rule.direction or "x" in self.names:
            return None
        tape, drift = self.tape, self.program(limit.drift(Symbol("x")))
        room = tape.error(drift), tape.number(-1e-13)
        sides = (tape.dot([(tape.value(drift), tape.number(side)), room]) for side in (1, -1))
        first, second = (tape.record(IS_POSITIVE, side) for side in sides)
        return first, second

    def switching(self, form: AutomatonForm, chances: SwitchChances) -> Pair:
        """The closed form that `Switching` gives, with the power found by doubling."""
        tape, up, down = self.tape, self.heard(chances.enter[::-1]), self.heard(chances.leave[::-1])
        if not isinstance(form.K, int):
            form.limit()
            for kept in memories(form):
                self.positive(1 + kept, may_vanish=False)
            for enter, leave in zip(chances.enter, chances.leave, strict=True):
                self.positive(enter + leave, may_vanish=False)
            return up, down
        memory, power, lower = self.heard(memories(form)), ONE, ZERO
        for bit in bin(form.K)[2:]:
            power, lower = tape.times(power, power), tape.dot([(lower, power), (lower, ONE)])
            if bit == "1":
                power, lower = tape.times(power, memory), tape.dot([(lower, memory), (ONE, ONE)])
        first, second = self.pair(chances.guess)
        return tape.dot([(first, power), (up, lower)]), tape.dot([(second, power), (down, lower)])

    def tally(self, form: TallyForm) -> Pair:
        steps, ends = sorted(set(form.steps)), self.rule(form)
        labels = list(zip(*(law.values() for law in form.laws), strict=True))
        if steps != [0, 1] or form.teachers:

            def arrows(heard: int) -> Arrows:
                places = range(heard * steps[-1] + 1)
                return [[(u, place + step) for u, step in enumerate(steps)] for place in places]

            return self.listened(form, [ONE], labels, arrows, ends)
        stay, move = map(self.heard, labels)
        return self.bernstein(ends, move, stay)

    def rule(self, form: TallyForm) -> list[Pair]:
        """The chance of each grammar at each total."""
        rule, tape = form.rule, self.tape
        if rule.jumps_with and (step := rule.threshold()):
            return [self.side(step[0] * own - step[1].cut) for own in form.totals]
        if not rule.prior_and_evidence or all(isinstance(e, Number) for e in rule.entries):
            return list(map(self.pair, form.chances()))
        for entry in rule.entries:
            self.positive(entry)
        bias, gain = (call("log", up / down) for up, down in rule.prior_and_evidence)
        if rule.exponent is None:
            return [self.side(bias + own * gain) for own in form.totals]

        def chance(odds_against: Expr) -> int:
            odds = tape.record(EXP, tape.value(self.program(odds_against)))
            return tape.record(OVER, ONE, tape.total([odds, ONE]))

        logits = (rule.exponent * (bias + own * gain) for own in form.totals)
        return [(chance(-own), chance(own)) for own in logits]

    def side(self, gap: Expr) -> Pair:
        """1 for grammar 1 if the gap is positive, and for grammar 2 if it is negative."""
        tape, program = self.tape, self.program(gap)
        size = tape.record(ABS, tape.value(program))
        self.margins[Margin(size, tape.error(program), False)] = None
        first, second = (tape.record(IS_POSITIVE, tape.value(self.program(g))) for g in (gap, -gap))
        return first, second

    def listened(
        self,
        form: LearnerForm,
        law: list[int],
        labels: Sequence[Sequence[Expr]],
        arrows: Callable[[int], Arrows],
        ends: Sequence[Pair],
    ) -> Pair:
        """The outcome of a machine that starts with this law. `labels[a][g]` is the chance that an
        utterance of grammar g takes an arrow with the label a."""
        tape, K = self.tape, form.model.finite_K()

        def after(law: list[int], chances: Sequence[int], utterances: range) -> list[int]:
            for heard in utterances:
                ways: dict[int, list[Pair]] = {}
                for chance, leaving in zip(law, arrows(heard), strict=True):
                    for label, state in leaving:
                        ways.setdefault(state, []).append((chance, chances[label]))
                law = [tape.dot(ways.get(state, ())) for state in range(max(ways) + 1)]
            return law

        if not form.teachers:
            law = after(law, list(map(self.heard, labels)), range(K))
        for first, last in pairwise(range(0, K + 1, K // form.teachers) if form.teachers else ()):
            each = ([*map(self.positive, own)] for own in zip(*labels, strict=True))
            one, other = (after(law, chances, range(first, last)) for chances in each)
            law = [tape.dot([(a, X), (b, Y)]) for a, b in zip(one, other, strict=True)]
        f, g = (tape.dot(zip(law, own, strict=True)) for own in zip(*ends, strict=True))
        return f, g


def _proved(f: Expr, names: Sequence[str]) -> Callable[[Sequence[float]], bool]:
    """Whether a box around these values is proved to give maps. Each box is asked about once."""

    @cache
    def holds(width: float, *corner: float) -> bool:
        ends = (
            (Fraction(own) * Fraction(width), Fraction(own + 1) * Fraction(width)) for own in corner
        )
        return is_map_on(f, dict(zip(names, ends, strict=True)))

    return lambda values: any(holds(w, *[value // w for value in values]) for w in _WIDTHS)
