"""The closed form of a map. Those of tally learners and of K = inf are long, and stand apart."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy

from analytic.document import Block, Notation
from analytic.errors import LimitError
from analytic.forms.form import (
    AutomatonForm,
    CountForm,
    LearnerForm,
    PopulationForm,
    TallyForm,
    TwoStateForm,
    TypedForm,
)
from analytic.forms.limit import SwitchChances
from analytic.forms.reading import form_of
from analytic.formulas.infinite import infinite_form, jump_form
from analytic.formulas.many_grammars import (
    Spelt,
    counted_sum,
    in_shares,
    in_utterances,
    online_product,
    readable_terms,
)
from analytic.formulas.polynomial import expanded_form
from analytic.formulas.population import renewed, teaching
from analytic.formulas.regularity import sum_over_texts
from analytic.formulas.tally import tally_form
from analytic.formulas.writing import (
    HALF,
    Draft,
    K,
    Written,
    X,
    as_written,
    mixture,
    positive_power,
    power,
)
from analytic.models.description import Description, NeedsNumbers
from analytic.models.model import Model
from analytic.models.smith import Regularity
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
            return draft.written(infinite_form(draft, form.model))
        limit = limit_map(form.model)
        return draft.written(jump_form(limit)) if isinstance(limit, Jump) else expanded_form(model)
    utterances = K if form.K is None else sympy.Integer(form.K)
    match form:
        case TallyForm():
            return tally_form(draft, form, utterances)
        case TwoStateForm():
            return _two_state_form(draft, form.switches, form.teachers, utterances)
        case AutomatonForm():
            return _matrix_power(draft, form, utterances)
    return expanded_form(model)


def closed_components(model: Model, shares: Sequence[Any]) -> Spelt:
    """The map of more than two grammars: polynomials if they are short, and otherwise a sum."""
    form = form_of(model)
    draft, afresh = (Draft(model, taken=set(map(str, shares))) for _ in range(2))
    if isinstance(form, CountForm):
        with suppress(LimitError, NeedsNumbers):
            if model.is_algebraic:
                return in_utterances(form, draft, shares)
        return counted_sum(form, afresh, shares)
    assert isinstance(form, AutomatonForm)
    with suppress(LimitError, NeedsNumbers):
        return in_shares(model, shares, readable_terms(model))
    return online_product(form, draft, shares)


def in_smiths_notation(model: Regularity) -> list[Block]:
    """The same map for a reader, in the terms of the paper."""
    form = form_of(model)
    assert isinstance(form, CountForm)
    assert form.beliefs is not None
    return list(sum_over_texts(model, form.beliefs.exponent))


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


def _steps(draft: Draft, form: AutomatonForm) -> list[Any]:
    """The learner's transition matrix for one utterance of each grammar."""
    states = len(form.speaks)

    def entry(emission: Any, i: int, j: int) -> Any:
        terms = (draft.read(e * move[i][j]) for e, move in zip(emission, form.moves, strict=True))
        return sympy.Add(*terms)

    return [
        sympy.ImmutableMatrix([[entry(line, i, j) for j in range(states)] for i in range(states)])
        for line in form.emissions
    ]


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
    steps, teachers = _steps(draft, form), form.teachers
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
