"""From a model to the curve that serves it best. The choice rests on structure and size alone."""

import math
from dataclasses import replace
from operator import mul

from flint import fmpq_poly, fmpz_poly

from analytic.algebra.bernstein import from_bernstein
from analytic.algebra.convert import in_one_variable, to_fmpq, to_polynomial
from analytic.errors import InputError, LimitError, NotApplicable
from analytic.forms.form import AutomatonForm, CountForm, LearnerForm, TallyForm, TypedForm
from analytic.forms.limit import Lessons, Levels, Plateaus
from analytic.forms.machine import all_arrows
from analytic.forms.places import RealChances
from analytic.forms.reading import community_of, form_of, written_form
from analytic.models.description import Description
from analytic.models.expression import Expr, Symbol
from analytic.models.model import Model
from analytic.models.polynomials import is_zero, univariate
from analytic.models.population import Population
from analytic.size_limits import check_digits
from analytic.systems.expansion import pulled_back, rational_map
from analytic.systems.line.curve import AFFORDABLE, Curve, Quotient
from analytic.systems.line.fresh import FreshTally
from analytic.systems.line.interval import Jump
from analytic.systems.line.tallied import MAX_PLACES, MAX_PRODUCTS, MAX_TEACHERS, TaughtTally

#: The limit on terms summed × digits^1.5, over all evaluations that a verb needs.
MAX_WORK = 1e12
_EVALUATIONS_PER_PORTRAIT = 30
_MAX_DENOMINATOR = 16


def require_rational(model: Description) -> None:
    model.require_algebraic("the search for critical values")
    if not model.is_rational:
        raise InputError(
            f"{model} has an irrational value, and this needs rationals. Use decimals."
        )


def require_two_languages(model: Description, verb: str) -> None:
    if len(model.simplices) > 1 or (model.dimension > 1 and not isinstance(model, Model)):
        raise NotApplicable(
            verb,
            f"it needs one variable, and this {model.name} has {model.dimension:,}",
            "formula, fixed-points, orbit, limit, cycles, sweep or simulate",
        )
    if len(model.grammars) != 2:
        raise NotApplicable(
            verb,
            f"it needs two grammars, and {model.name} has {len(model.grammars)}",
            "formula, fixed-points, orbit, limit, cycles, bifurcations, chain or sweep",
        )


def curve_of(model: Description) -> Curve | Jump:
    """The map of a two-language model with rational values. Only K = inf can give a `Jump`."""
    curve = structured_curve(model)
    return (curve.exact or curve) if isinstance(curve, Curve) and curve.fits(curve.cheap) else curve


def trapping_curve(model: Description, curve: Curve | Jump) -> Curve | Jump:
    """The same map as `curve`, in a form whose slope has close bounds on a ball. A long ratio of
    polynomials has none, since the terms of its denominator cancel."""
    is_long = isinstance(curve, Quotient) and curve.bottom.degree() > _MAX_DENOMINATOR
    return structured_curve(model) if is_long else curve


def structured_curve(model: Description) -> Curve | Jump:
    """The map as `curve_of` gives it, but left unexpanded wherever the learner's form allows."""
    model.require_numbers()
    if community := community_of(model):
        from analytic.systems.line.renewed import renewed

        learner, turnover = structured_curve(model.sole_learner), model.number(community.turnover)
        teaching = typed_curve(community.heard(Symbol("x")))
        return renewed(learner, teaching, turnover, community.share_heard_as)
    form = form_of(model)
    if isinstance(form, TypedForm):
        return typed_curve(form.f)
    assert isinstance(form, LearnerForm)
    if form.K == math.inf:
        return limit_map(form.model)
    if isinstance(form, AutomatonForm):
        return _online_curve(form)
    if isinstance(form, TallyForm):
        return _tally_curve(form)
    model.require_algebraic("certified work on so many types of utterance")
    exact = rational_map(model)
    return Quotient.of(in_one_variable(exact.top), in_one_variable(exact.bottom))


def typed_curve(f: Expr) -> Curve:
    """The curve of a formula in x that takes [0, 1] into itself."""
    if f.is_algebraic():
        return Quotient.of(*univariate(f, "x"))
    from analytic.systems.line.formula import FormulaCurve

    return typed_curve(Symbol("x")) if is_zero(f - Symbol("x")) else FormulaCurve(f)


def _tally_curve(form: TallyForm) -> Curve:
    tally = form.settled().reduced()
    if (chance := tally.constant) is not None:
        return Quotient.of(to_polynomial([chance]))
    if isinstance(tally.rule, RealChances) and len(set(tally.rule.values)) == 1:
        return typed_curve(tally.rule.values[0])
    if FreshTally.suits(tally) and (tally.teachers is None or tally.first == tally.second):
        return FreshTally(replace(tally, teachers=None))
    curve, teachers = TaughtTally(tally), tally.teachers or tally.K
    if teachers <= MAX_TEACHERS and tally.last <= min(MAX_PLACES, MAX_PRODUCTS // teachers):
        return curve
    return _expanded(curve, form.model)


def _expanded(curve: Curve, model: Description) -> Quotient:
    if curve.exact is None:
        raise too_large(model)
    return curve.exact


def check_work(
    model: Description, digits: int, evaluations: int = _EVALUATIONS_PER_PORTRAIT
) -> None:
    """Refuse, before it starts, work that would take more than a few minutes."""
    check_digits(digits)
    for learner in model.kinds if isinstance(model, Population) else ():
        check_work(learner, digits, evaluations)
    model = model.sole_learner
    if len(model.grammars) > 2 or not isinstance(model, Model) or not isinstance(K := model.K, int):
        return
    terms = min(K, 3 * (K * (digits + 30)) ** 0.5) * evaluations
    if model.teachers:
        terms = max(50 * K * model.teachers, model.teachers * evaluations)
    is_past = terms * (digits + 200) ** 1.5 > MAX_WORK
    if is_past and isinstance(written_form(model), TallyForm | CountForm):
        steps = f" and {evaluations:,} generations" * (evaluations != _EVALUATIONS_PER_PORTRAIT)
        raise LimitError(
            f"K={K} with digits={digits}{steps} is past the limit on certified work. "
            "Use a smaller value of either, or the float backend."
        )


def _online_curve(form: AutomatonForm) -> Curve:
    """One teacher's utterances are a power of a matrix of whole numbers, so K may be large."""
    # Loading this curve would slow every command for a tally.
    from analytic.systems.line.switching import Switching

    K, states = form.model.finite_K(), len(form.speaks)
    switching, number = None, form.model.number
    if (own := form.switches) is not None:
        leave, enter = ((number(at_0), number(at_1)) for at_0, at_1 in (own.leave, own.enter))
        switching = Switching(number(own.guess), leave, enter, K)
        if form.teachers is None:
            return switching
    degree, matrices = form.teachers or K, form.matrices
    scale = matrices[0].numer_denom()[1].lcm(matrices[1].numer_denom()[1])
    size = degree * (2 * degree + K * (scale - 1).bit_length())
    if degree > AFFORDABLE[0] or size > AFFORDABLE[1] or states**2 * degree * size > 1e11:
        raise too_large(form.model)
    blocks = (((matrix * scale).numer_denom()[0] ** (K // degree)).entries() for matrix in matrices)
    mixed = [fmpz_poly([second, first - second]) for first, second in zip(*blocks, strict=True)]
    values, arrows = [fmpz_poly([int(grammar == 0)]) for grammar in form.speaks], all_arrows(states)
    for _ in range(degree):
        values = pulled_back(arrows, mixed, values)
    guesses = (to_fmpq(number(guess)) for guess in form.first_guess)
    whole = sum(map(mul, map(fmpq_poly, values), guesses), fmpq_poly())
    # Whole blocks of utterances keep the order between two coupled learners, as single ones do.
    return Quotient.of(whole / scale**K, direction=switching.direction if switching else None)


def too_large(model: Description) -> LimitError:
    return LimitError(
        f"{model} is past the limit for certified results on a learner of this form. "
        "Use a smaller K, fewer teachers or shorter decimals, or the float backend."
    )


def limit_map(model: Model) -> Quotient | Jump:
    """The pointwise limit of the maps as K grows, with its true value at each jump."""
    from analytic.systems.line.switching import Switching

    limit, number = form_of(model).limit(), model.number
    if (model.teachers or 0) > MAX_TEACHERS:
        raise too_large(model)

    def sign(term: Expr) -> int:
        top = number(term).numerator
        return (top > 0) - (top < 0)

    match limit.shape(sign):
        case Levels(chances):
            return Quotient.of(from_bernstein([to_fmpq(number(chance)) for chance in chances]))
        case Plateaus() as plateaus:
            at, left, middle, right = map(number, plateaus)
            return Jump(at, left if at else None, middle, right if at < 1 else None)
        case Lessons(((a, b), (c, d), guess), steps):
            leave, enter = (number(a), number(b)), (number(c), number(d))
            curve = Switching(number(guess), leave, enter, steps or 1)
    if steps is None:
        return Quotient.of(curve.parts.B, curve.parts.total)
    return _expanded(curve, model)
