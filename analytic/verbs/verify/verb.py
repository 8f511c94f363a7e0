"""`verify`: it checks the question, keeps the time limit, and has a finished proof tested."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, islice, product
from typing import Any, NamedTuple

from flint import fmpz_poly

from analytic.algebra.apart import TimeLeft, checked_seconds, last_report
from analytic.algebra.intervals import finite_ends
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.errors import InputError, LangdynError, LimitError, NoModel, NotApplicable, quoted
from analytic.forms.reading import learners_of
from analytic.guides.counterexamples import Domain, first_points, further_points
from analytic.models.description import Description, checked_model
from analytic.models.expression import Algebraic, Expr, Number, Power, Product, Sum, Symbol, total
from analytic.models.model import Model
from analytic.models.parse import commas, is_infinite, shown, whole
from analytic.models.polynomials import univariate
from analytic.models.ranges import REAL, UNIT, is_range, two_ends, whole_span
from analytic.models.signs import Throughout
from analytic.proofs.claims.exclusions import Exclusion, whole_numbers
from analytic.proofs.claims.prover import Conclusion, Prover
from analytic.results.verdict import Ruling, Verdict
from analytic.signs.syntax import (
    ALWAYS,
    Claim,
    ClaimCall,
    Compound,
    SignTest,
    StateReader,
    StateTerm,
    atoms,
    calls_in,
    names_in,
    parse_claim,
)
from analytic.verbs.verify.lists import points_of, survey_of
from analytic.verbs.verify.trials import Plan, run_trials

MAX_VALUES_OF_K = 10_000
MAX_FREE = 6
#: The share of the time that is kept back to search for a counterexample, and its most seconds.
_SEARCH_SHARE, _SEARCH_SECONDS = 0.1, 3.0
#: Trials of a proof begin for this share of the time that it took, or for these seconds if that is
#: longer. One that is still running is ended by the second pair.
_TRIALS_BEGIN, _TRIALS_END = (0.1, 0.1), (0.2, 2.0)
#: A proof that is known to be brief needs no process of its own, if it may take this long.
_BRIEF_SECONDS = 2.0
#: Each abs doubles the readings of a comparison.
_MOST_CALLS = 4


def verify(
    model: Description,
    claim: str,
    *,
    assume: str | None = None,
    K: Any = None,
    timeout: float | None = 60,
) -> Verdict:
    """Prove or refute a claim, for every value of whatever is free that satisfies `assume`.

    `K` may be a range such as "1..50" or `range(1, 51)`. If neither it nor the model gives a K, the
    claim is about every K. After `timeout` seconds the work stops, and the claim is undecided.

    >>> from analytic import Batch
    >>> verify(Batch(a=1), "stable(1) iff b > 1 - 1/K").verdict
    'proved'
    >>> verify(Batch(a=1, K=4), "stable(1) iff b >= 1 - 1/K").counterexample
    {'b': Real(3/4)}
    """
    seconds = checked_seconds(timeout)
    model, sizes = _values_of_K(checked_model(model), K)
    has_K = len(each := _each_K(model)) == 1 and math.inf not in each
    read = _of_one_variable if model.dimension == 1 else _of_several
    general, statement, assumption, ranges, hidden = read(model, claim, assume, ["K"] * has_K)
    _check_bounds(assumption, model, assume)
    if sizes:
        _check_sizes(assumption, model, sizes, assume)
    _check_exponents(model, Compound("and", (statement, assumption)))
    assumption, ranges = _in_rationals(assumption, ranges, hidden)
    plan, suspects = Plan(ranges, model.step_of_K), list(first_points(ranges))
    lists = points_of, partial(survey_of, claim=Compound("and", (statement, assumption)))
    prover = Prover(general, statement, assumption, ranges, sizes, suspects, plan, *lists)
    finding = _conclusion(prover, plan, seconds)
    point = finding.counterexample
    scope = None if sizes is None else whole_numbers(sizes) if sizes else "every K"
    domain = {name: ends for name, ends in ranges.items() if name not in hidden}
    if sizes is not None:
        domain["K"] = (Fraction(sizes[0]), Fraction(sizes[-1])) if sizes else model.ranges()["K"]
    return Verdict(
        model,
        claim,
        assume,
        scope,
        {True: Ruling.PROVED, False: Ruling.REFUTED, None: Ruling.UNDECIDED}[finding.holds],
        finding.method,
        None if point is None else {n: v for n, v in point.items() if n not in hidden},
        tuple(_without(hidden, exclusion) for exclusion in finding.excluded),
        finding.left_over,
        domain,
    )


def _without(hidden: Mapping[str, Real], exclusion: Exclusion) -> Exclusion:
    """In the user's own names, without the parameters that stand for irrational values."""
    where, reason = exclusion.where, exclusion.reason
    for name, value in hidden.items():
        setting, joint = rf"\b{name} = [^ ,]+", "(?: and |, )"
        where = re.sub(f"{joint}{setting}|{setting}{joint}?", "", where) or "every point"
        reason = re.sub(rf"\b{name}\b", value.text(6), reason)
    return Exclusion(where, reason)


def _proving(prover: Prover, plan: Plan, seconds: float | None) -> Iterator[Conclusion | TimeLeft]:
    """The proof, which fills the plan, and then the trials, which raise if it is false."""
    start, finding = time.monotonic(), None
    for finding in prover.prove():
        yield finding
    if finding and finding.holds:
        taken = time.monotonic() - start
        begin, end = (max(share * taken, least) for share, least in (_TRIALS_BEGIN, _TRIALS_END))
        yield TimeLeft(min(end, (seconds or math.inf) - taken))
        run_trials(prover.model, prover.claim, prover.assumption, plan.trials(), begin)


def _conclusion(prover: Prover, plan: Plan, seconds: float | None) -> Conclusion:
    """Prove and test within the time. Search for a counterexample if nothing was settled."""
    start = time.monotonic()
    kept = _SEARCH_SECONDS if seconds is None else min(_SEARCH_SHARE * seconds, _SEARCH_SECONDS)
    allowed = None if seconds is None else seconds - kept
    nothing = Conclusion(None, "nothing was settled", None, (), ("the whole domain",), True)
    if allowed is not None and allowed > _BRIEF_SECONDS and (brief := prover.briefly()):
        finding = last_report(partial(_proving, brief, plan, None), None)
        if finding and finding.holds is not None:
            return finding
    finding = last_report(partial(_proving, prover, plan, seconds), allowed) or nothing
    if finding.holds is not None:
        return finding
    if finding.is_interim:
        why = "the work ran out of memory"
        if allowed is not None and time.monotonic() - start >= allowed:
            why = f"the time limit of {seconds:g} s ran out"
        *earlier, pending = finding.left_over
        finding = finding._replace(left_over=(*earlier, f"{pending}: {why}"))
    guesses = partial(further_points, prover.domain, prover.sizes, plan.teachers)
    return last_report(lambda: prover.search(guesses()), kept) or finding


class _Question(NamedTuple):
    """What is asked, of a model in which parameters stand for the `irrational` values."""

    model: Description
    claim: Claim
    assumption: Claim
    domain: Domain
    irrational: Mapping[str, Real] = {}


def _of_one_variable(model: Description, claim: str, assume: str | None, K: list[str]) -> _Question:
    """Such a claim may name the share, and read the map."""
    both = _parsed(claim, assume, [*model.parameters, model.variable, *K])
    irrational: dict[str, Real] = {}
    if model.needs_number_field and not _is_irrational_by_K(model):
        from analytic.proofs.fixed_points.irrational import lifted

        model, irrational = lifted(model)
    share = {model.variable: UNIT} if model.variable in names_in(both) else {}
    return _Question(model, both.parts[0], both.parts[1], {**model.free, **share}, irrational)


def _of_several(model: Description, claim: str, assume: str | None, K: list[str]) -> _Question:
    """Such a claim may name whole states, and cannot read the map."""
    both = _parsed(claim, assume, [*model.parameters, *K], partial(_state, model))
    if words := {call.function for call in calls_in(both)} - {"abs"}:
        raise NotApplicable(
            f"{min(words)}(...) in a claim",
            f"it needs one variable, and this {model.name} has {model.dimension:,}",
            "count, stable_count, or a state as in stable(uniform)",
        )
    return _Question(model, both.parts[0], both.parts[1], model.free)


def _state(model: Description, text: str) -> StateTerm:
    # This loads SymPy, which a claim that names no state does not wait for.
    from analytic.verbs.conditions import named_state

    return named_state(model, text, "state")


def _parsed(
    claim: str, assume: str | None, names: Sequence[str], state: StateReader | None = None
) -> Compound:
    """The claim and the assumption, as the two parts of one."""
    read = partial(parse_claim, names=names, state=state)
    return Compound("and", (read(claim), ALWAYS if assume is None else read(assume)))


def _in_rationals(
    assumption: Claim, ranges: Domain, irrational: Mapping[str, Real]
) -> tuple[Claim, Domain]:
    """The assumption and the ranges for the prover, which reads only rational numbers.

    The parameter that stands for an irrational value is assumed to solve that value's equation.
    """
    domain = dict(ranges)
    for name, value in irrational.items():
        coefficients = list(value.minimal_polynomial())
        equation = total(c * Symbol(name) ** k for k, c in enumerate(coefficients))
        # The range may hold other roots of the equation too.
        low, high = (Fraction(end) for end in domain[name])
        roots = (root for root, _ in real_roots(fmpz_poly(coefficients), low, high))
        start, end = next(root for root in roots if root == value).refine(3).bounds
        domain[name] = max(low, start), min(high, end)
        assumption = Compound("and", (SignTest(equation, (0,)), assumption))
    if len(domain) > MAX_FREE:
        raise LimitError(
            f"{len(domain)} quantities are free, and the limit is {MAX_FREE}. Give some a value."
        )
    return assumption, domain


def _is_irrational_by_K(model: Description) -> bool:
    """Whether a Python function gives irrational chances, which are others at each open K."""
    model = model.sole_learner
    if not isinstance(model, Model) or model.K is not None:
        return False
    nodes = (node for entry in model.learner.entries() for node in entry.nodes())
    return model.learner.has_function and any(isinstance(node, Algebraic) for node in nodes)


def _each_K(model: Description) -> set[float | None]:
    """The learners' values, with None for a symbol. A claim can name K only if they agree."""
    return {learner.K for learner in learners_of(model) if isinstance(learner, Model)}


def _values_of_K(model: Description, K: Any) -> tuple[Description, list[int] | None]:
    """The model, and the values to check if its K is open. No values mean every K."""
    if K is None:
        return model, [] if model.has_open_K else None
    if not _each_K(model):
        raise InputError(f"{model.name} has no K. Leave it out.")
    is_list = isinstance(K, str) and ("," in K or is_range(K))
    values: Any = chain(*map(_run, commas(K, "K"))) if is_list else K
    if isinstance(values, str) or not isinstance(values, Iterable):
        return _values_of_K(model.subs(K=K), None)
    listed = list(islice(values, MAX_VALUES_OF_K + 1))
    if len(listed) > MAX_VALUES_OF_K:
        raise LimitError(
            f"K={shown(K)} is past the limit of {MAX_VALUES_OF_K:,} values. "
            "Use fewer, or leave K out to ask about every K."
        )
    model = model.subs(K=None)
    teachers = model.step_of_K
    sizes = sorted({n for v in listed if (n := whole(v, "K")) % teachers == 0})
    if not sizes:
        multiple = f" that is a multiple of teachers={teachers}" if listed else ""
        raise InputError(f"K={shown(K)} holds no value{multiple}. Use a wider range.")
    # A rule that is a Python function shows its parameters only once it is tabulated.
    for size in reversed(sizes):
        with suppress(NoModel):
            return model.subs(K=size).subs(K=None), sizes
    return model, sizes


def _run(text: str) -> range:
    """The values that "7" or "1..50" stands for."""
    if any(map(is_infinite, two_ends(text) or [text])):
        raise InputError(
            "inf cannot be part of a range of K. Leave K out to ask about every whole K, "
            "or use K=inf alone for the limit."
        )
    low, high = whole_span(text, "K") if is_range(text) else [whole(text, "K")] * 2
    return range(low, high + 1)


def _check_exponents(model: Description, claim: Claim) -> None:
    for node in (node for atom in atoms(claim) for node in atom.term.nodes()):
        if isinstance(node, Power):
            names = {n for name in node.exponent.names for n in model.resolve(Symbol(name)).names}
            if names & {*model.free, model.variable}:
                raise InputError(
                    f"the exponent {quoted(node.exponent)} is not a whole number. "
                    "Use one such as 2 or K - 1."
                )


def _check_bounds(assumption: Claim, model: Description, typed: str | None) -> None:
    """Refuse a comparison in one symbol whose two sides meet only outside that symbol's range.

    A claim is only ever tested inside the ranges. So "proved, assuming r < 4" would mislead if r
    stopped at 1.
    """
    for term in (atom.term for atom in atoms(assumption) if isinstance(atom, SignTest)):
        values = {name: value for name, value in model.values.items() if not value.names}
        calls = calls_in(term)
        names = term.names if len(term.names) == 1 else term.names - values.keys()
        if len(names) != 1 or len(calls) > _MOST_CALLS or any(c.function != "abs" for c in calls):
            continue
        (name,) = names
        ends = model.declared_range(name)
        if ends == REAL:
            continue
        values.pop(name, None)
        low, high = finite_ends(ends)
        bounds = [bound for plain in _readings(term) for bound in _zeros(plain, name, values)]
        outside = [
            b for b in bounds if (low is not None and b < low) or (high is not None and b > high)
        ]
        if bounds and len(outside) == len(bounds):
            raise InputError(
                f"the assumption {quoted(typed)} names the bound {max(outside).text(6)} for "
                f"{name}, which runs only from {ends[0]} to {ends[1]}. Use a bound in that range"
                + (", or a wider range." if name in model.settings and name in model.free else ".")
            )


def _check_sizes(
    assumption: Claim, model: Description, sizes: Sequence[int], typed: str | None
) -> None:
    """Refuse a bound on K that lies beyond the ascending `sizes`, which alone are checked."""
    step = model.step_of_K
    for atom in (atom for atom in atoms(assumption) if isinstance(atom, SignTest)):
        term = model.resolve(atom.term)
        if term.names != {"K"} or calls_in(term):
            continue
        for end, beyond in ((sizes[-1], sizes[-1] + step), (sizes[0], sizes[0] - step)):
            bounds = _zeros(term, "K", {})
            if beyond < 1 or not bounds:
                continue
            # K < 6 stops where K = 1..5 does, and K <= 6 goes on.
            if all(b >= beyond if beyond > end else b <= beyond for b in bounds) and (
                _holds_at(term, atom.signs, end) == _holds_at(term, atom.signs, beyond)
            ):
                raise InputError(
                    f"the assumption {quoted(typed)} names the bound {max(bounds).text(6)} for K, "
                    f"which runs only from {sizes[0]} to {sizes[-1]}. Use a bound in that range, "
                    "or a wider range."
                )


def _holds_at(term: Expr, signs: Sequence[int], K: int) -> bool | None:
    try:
        return Throughout({}).sign(term.substitute({"K": Number(Fraction(K))})) in signs
    except LangdynError:  # It divides by zero there.
        return None


def _zeros(term: Expr, name: str, values: dict[str, Expr]) -> list[Real]:
    try:
        top, _ = univariate(term.substitute(values), name)
    except LangdynError:  # It is no ratio of polynomials, or too long a one to name a bound.
        return []
    return [] if top.is_zero() else [root for root, _ in real_roots(top)]


def _readings(term: Expr) -> Iterator[Expr]:
    """The term with each abs(u) read as u, and as -u."""
    for parts in product(*map(_readings, term.parts)):
        if isinstance(term, ClaimCall):
            yield from (parts[0], -parts[0])
        elif isinstance(term, Sum | Product):
            yield type(term)(parts)
        else:
            yield Power(*parts) if parts else term
