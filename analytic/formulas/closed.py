"""The closed form of a map of two grammars. That of a tally at a finite K stands apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from analytic.algebra.real import Real
from analytic.document import Notation
from analytic.errors import LimitError
from analytic.forms.form import (
    AutomatonForm,
    LearnerForm,
    PopulationForm,
    TallyForm,
    TwoStateForm,
    TypedForm,
)
from analytic.forms.limit import (
    ALTERNATES,
    NoLimit,
    SignCases,
    Steady,
    SwitchChances,
    SwitchLimit,
    TallyLimit,
    Test,
)
from analytic.forms.reading import form_of
from analytic.formulas.many_grammars import step_matrices
from analytic.formulas.polynomial import expanded_form
from analytic.formulas.population import renewed, teaching
from analytic.formulas.tally import tally_form
from analytic.formulas.writing import (
    HALF,
    Draft,
    K,
    Written,
    X,
    as_written,
    collected,
    mixture,
    over_teachers,
    positive_power,
    power,
)
from analytic.models.description import Description
from analytic.models.expression import Expr, Symbol
from analytic.systems.line.curves import limit_map
from analytic.systems.line.interval import Jump

MAX_STATES = 40


def closed_form(model: Description) -> Any:
    """The map of a two-language model in SymPy, on plain symbols x, K and the parameters.

    It is right at the ends of every range, given 0^0 = 1. A two-state learner's quotient has a
    case of its own where it is 0/0, and so a wrong derivative there.

    >>> from analytic import Batch
    >>> closed_form(Batch(a=1, b="1/2"))
    (x/2 + 1/2)**K
    """
    return written_closed(model).expression


def written_closed(model: Description) -> Written:
    draft, form = Draft(model), form_of(model)
    if isinstance(form, TypedForm):
        return draft.written(as_written(model, form.f))
    if isinstance(form, PopulationForm):
        learned = closed_form(form.model.learners[0]).xreplace({X: teaching(form, X)})
        return draft.written(renewed(form, X, learned))
    assert isinstance(form, LearnerForm)
    if form.K == math.inf:
        if model.free or not model.is_rational:
            limit = form.limit()
            if isinstance(limit, TallyLimit):
                return draft.written(_of_tally(draft, limit))
            return draft.written(_of_switches(draft, limit))
        curve = limit_map(form.model)
        return draft.written(_jump(curve)) if isinstance(curve, Jump) else expanded_form(model)
    utterances = K if form.K is None else sympy.Integer(form.K)
    match form:
        case TallyForm():
            return tally_form(draft, form, utterances)
        case TwoStateForm():
            return _two_state_form(draft, form.switches, form.teachers, utterances)
        case AutomatonForm():
            return _matrix_power(draft, form, utterances)
    return expanded_form(model)


def _two_state_form(draft: Draft, chances: SwitchChances, teachers: int | None, K: Any) -> Written:
    """The map of a learner who remembers only its grammar.

    If an utterance makes it leave grammar 1 with chance A and enter it with chance B, then its
    distance from B/(A + B) is multiplied by 1 - A - B each time.
    """
    guess = draft.read(chances.guess)
    # The chances of a switch on an utterance of grammar 1, and on one of grammar 2.
    leave, enter = (list(map(draft.read, pair[::-1])) for pair in (chances.leave, chances.enter))
    if teachers:
        # A teacher's whole lesson acts like one utterance with these chances of a switch.
        each, rates = K / teachers, (leave[g] + enter[g] for g in (0, 1))
        sums = (_unless_zero(draft, r, (1 - positive_power(1 - r, each)) / r, each) for r in rates)
        lessons = [draft.named(f"S_{g}", series) for g, series in enumerate(sums, 1)]
        leave, enter = ([c * s for c, s in zip(cs, lessons, strict=True)] for cs in (leave, enter))
    A, B = draft.named("A", mixture(*leave)), draft.named("B", mixture(*enter))
    # Kept as factors, since SymPy would multiply the half into the bracket.
    pull = (HALF, A - B) if guess == HALF else (guess * A - (1 - guess) * B,)
    if (steps := teachers or K) in (1, 2):
        return draft.written(guess - sympy.Mul(*pull, 1 + (steps - 1) * (1 - A - B)))
    if teachers:
        j = draft.symbol("j")
        series = sympy.Sum(power(1 - A - B, j), (j, 0, teachers - 1))
        return draft.written(guess - sympy.Mul(*pull, series))
    closed = (B + sympy.Mul(*pull, positive_power(1 - A - B, K))) / (A + B)
    return draft.written(_unless_zero(draft, A + B, closed, guess))


def _unless_zero(draft: Draft, divisor: Any, quotient: Any, otherwise: Any) -> Any:
    """`quotient`, with a case of its own wherever the divisor, a chance, may be zero."""
    if divisor == 0:
        return otherwise
    if draft.extremes(divisor)[0] > 0:
        return quotient
    return sympy.Piecewise((otherwise, sympy.Eq(divisor, 0)), (quotient, True))


class MatMul(sympy.MatMul):  # type: ignore[misc]
    """A product of matrices that can be printed without being worked out.

    It keeps the name of SymPy's class, under which it is exported.
    """

    def could_extract_minus_sign(self) -> bool:
        # SymPy's own answer negates the product, and so seeks a Jordan form for each power of K.
        return False


def _matrix_power(draft: Draft, form: AutomatonForm, K: Any) -> Written:
    """First guess, times a power of the transition matrix, times the states that speak grammar 1.

    SymPy multiplies it out on `doit()`.
    """
    if len(set(form.speaks)) == 1:
        return draft.written(sympy.Integer(form.speaks[0] == 0))
    if len(form.speaks) > MAX_STATES:
        raise LimitError(
            f"a formula for a learner with {len(form.speaks)} states is past the limit of "
            f"{MAX_STATES} states. Use fixed-points or orbit."
        )
    steps, teachers = step_matrices(draft, form), form.teachers
    guess = sympy.ImmutableMatrix([[draft.read(chance) for chance in form.first_guess]])
    speaks = sympy.ImmutableMatrix([int(grammar == 0) for grammar in form.speaks])
    u, v = draft.symbol("u"), draft.symbol("v")
    if teachers:
        lessons = [sympy.MatPow(step, K / teachers) for step in steps]
        step = sympy.MatAdd(MatMul(X, lessons[0]), MatMul(1 - X, lessons[1]))
        names, each = [draft.symbol("T_1"), draft.symbol("T_2")], K / teachers
        typed, typeset = str(each), str(each).replace("K", "<K>")
        middle = Notation(
            f"(x*{names[0]}**({typed}) + (1 - x)*{names[1]}**({typed}))**{teachers}",
            rf"\bigl(<x> <{names[0]}>^{{{typeset}}} + (1 - <x>) <{names[1]}>^{{{typeset}}}\bigr)"
            f"^{{{teachers}}}",
        )
    else:
        step = sympy.ImmutableMatrix(*steps[0].shape, list(map(mixture, *steps)))
        names, steps = [draft.symbol("T")], [step]
        middle = Notation(f"{names[0]}**{K}", f"<{names[0]}>^{{{str(K).replace('K', '<K>')}}}")
    return Written(
        sympy.Trace(MatMul(guess, sympy.MatPow(step, teachers or K), speaks)),
        Notation(f"{u}*{middle.text}*{v}", f"<{u}> {middle.latex} <{v}>"),
        ((u, guess), *zip(names, steps, strict=True), (v, speaks)),
    )


def _jump(jump: Jump) -> Any:
    """A map at K = inf, with its true value at the jump."""
    at, value = Real.of(jump.at).to_sympy(), sympy.Rational(jump.value)
    sides = ((jump.left, at > X), (jump.right, at < X))
    cases = [(sympy.Rational(side), when.reversed) for side, when in sides if side is not None]
    new = sympy.Piecewise(*(case for case in cases if case[0] != value), (value, True))
    return sympy.Rational(jump.kept) * X + sympy.Rational(1 - jump.kept) * new


def _of_switches(draft: Draft, limit: SwitchLimit) -> Any:
    """A learner with two states at K = inf, with symbolic parameters."""
    may_alternate = any(draft.extremes(draft.read(rate))[1] >= 2 for rate in limit.rates)
    if may_alternate and _printed_test(draft, limit.is_even, {}) != sympy.true:
        raise NoLimit(limit.model, f"at some values {ALTERNATES}")
    guess, teachers = draft.read(limit.chances.guess), limit.teachers
    pairs: Sequence[Sequence[Expr | SignCases]] = limit.chances[:2]
    if teachers:
        pairs = limit.lessons()
    A, B = (
        draft.named(name, mixture(_printed(draft, at_1, {}), _printed(draft, at_0, {})))
        for name, (at_0, at_1) in zip("AB", pairs, strict=True)
    )
    if not teachers:
        enter, rate = Symbol("#enter"), Symbol("#rate")
        settled = limit.settled(enter, rate, limit.chances.guess)
        return _printed(draft, settled, {enter.name: B, rate.name: A + B})
    j = draft.symbol("j")
    lessons = sympy.Sum((1 - A - B) ** j, (j, 0, teachers - 1))
    return guess + ((1 - guess) * B - guess * A) * (lessons if teachers > 1 else 1)


def _of_tally(draft: Draft, limit: TallyLimit) -> Any:
    """A tally at K = inf, with symbolic parameters."""
    on_pace, drift, share = Symbol("#on_pace"), Symbol("#drift"), Symbol("#share")
    w = draft.named("w", _printed(draft, limit.rule.on_pace, {}))
    named = replace(limit, rule=replace(limit.rule, on_pace=SignCases([], on_pace)))

    def chance(part: Any) -> Any:
        first, second = ({w: draft.read(c) for w, c in law.items()} for law in limit.laws)
        mean = sum(weight * mixture(c, second[weight], part) for weight, c in first.items())
        d = draft.named("d", collected(mean - draft.read(limit.rule.pace)))
        names = {on_pace.name: w, drift.name: d, share.name: part}
        return _printed(draft, named.cases(share, drift), names)

    if not limit.teachers:
        return chance(X)
    j, weight = over_teachers(draft, limit.teachers)
    taught = draft.named(f"g_{j}", chance(j / limit.teachers))
    return sympy.Sum(weight * taught, (j, 0, limit.teachers))


def _printed(draft: Draft, value: Expr | SignCases, names: Mapping[str, Any]) -> Any:
    """In SymPy, with `names` for some symbols, and without the cases that cannot arise."""
    if isinstance(value, Expr):
        return draft.read(value).xreplace({sympy.Symbol(n): v for n, v in names.items()})
    cases = (
        (_printed(draft, own, names), sympy.Or(*(_printed_test(draft, t, names) for t in tests)))
        for own, tests in value.cases
    )
    return sympy.Piecewise(*cases, (_printed(draft, value.otherwise, names), True))


def _printed_test(draft: Draft, test: Test, names: Mapping[str, Any]) -> Any:
    def read(entry: Expr) -> Any:
        return _printed(draft, entry, names)

    if isinstance(test, Steady):
        first, second = (
            sympy.Add(*(sympy.Mul(*map(read, factors)) for factors in own)) for own in test.spreads
        )
        if not test.needs_drift:
            return _equal(draft, mixture(first, second, read(test.share)), 0)
        spread = mixture(sympy.factor(first), sympy.factor(second), read(test.share))
        return _equal(draft, spread, 0) & sympy.Eq(read(test.drift), 0)
    left, right = read(test.left), read(test.right)
    if not test.side:
        return _equal(draft, left, right)
    scale = sympy.Mul(*(_sign_if_known(draft, read(factor)) for factor in test.factors))
    return scale * left > scale * right if test.side > 0 else scale * left < scale * right


def _equal(draft: Draft, left: Any, right: Any) -> Any:
    low, high = draft.extremes(left - right)
    return sympy.false if low > 0 or high < 0 else sympy.Eq(left, right)


def _sign_if_known(draft: Draft, factor: Any) -> Any:
    """Where a factor is zero, an earlier case applies or the description is no model."""
    low, high = draft.extremes(factor)
    return 1 if low >= 0 else -1 if high <= 0 else factor
