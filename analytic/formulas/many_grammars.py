"""The map of more than two grammars.

Where it is short, it is multiplied out as one polynomial for each grammar. Otherwise it is written
for any K, as a sum over data sets or as a power of a matrix.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import Any, cast

import sympy

from analytic.document import Block, Equation, Math, Notation, Paragraph
from analytic.errors import LimitError, spelled
from analytic.forms.form import AutomatonForm, Beliefs, CountForm
from analytic.forms.reading import form_of
from analytic.formulas.polynomial import quotients, term
from analytic.formulas.writing import Draft, real_power
from analytic.models.count_vectors import data_sets, multinomial
from analytic.models.description import NeedsNumbers
from analytic.models.expression import Expr, Symbol, mapped
from analytic.models.model import Model
from analytic.models.polynomials import ring
from analytic.systems.expansion import Expansion

#: The most terms that the closed form is written out to. With symbols it is a quarter of this.
_READABLE_TERMS = 2_000
#: The most grammars × utterance types, and learner's states, for which entries are spelt out.
_MAX_ENTRIES = 400
_MAX_STATES = 12

#: Each grammar's next share in SymPy, if it is spelt out, and what a reader is shown.
Spelt = tuple[Sequence[Any], Sequence[Block]]


def closed_components(model: Model, shares: Sequence[Any]) -> Spelt:
    """The map as polynomials if they are short, and otherwise as a sum or a product of matrices."""
    form, most = form_of(model), _READABLE_TERMS // (4 if model.free else 1)
    draft, afresh = (Draft(model, taken=set(map(str, shares))) for _ in range(2))
    with suppress(LimitError, NeedsNumbers):
        if form.automaton:
            return in_shares(model, shares, most)
        if model.is_algebraic:
            return _in_utterances(cast(CountForm, form), draft, shares, most)
    if form.automaton:
        return _online_product(form.automaton, afresh, shares)
    is_small = len(shares) * len(model.emissions[0]) <= _MAX_ENTRIES
    parts = _counted(model, form.beliefs, afresh, shares) if is_small else ()
    return parts, list(_counted_blocks(model, form.beliefs, afresh, is_small))


def _in_utterances(form: CountForm, draft: Draft, shares: Sequence[Any], most: int) -> Spelt:
    """A count learner's polynomials, in the chances of the utterance types if those are fewer."""
    model, types = form.model, len(form.emissions[0])
    _check_terms(model, data_sets(model.finite_K(), types), most)
    if model.teachers or types >= len(shares):
        return in_shares(model, shares, most)
    heard = _utterance_chances(model, draft, shares)
    choices = form.choices()
    names = (*model.free, "_")
    rows = [Expansion(model, names).cleared([line]) for line in choices.values()]
    monomials = [multinomial(n) * term(1, heard, n) for n in choices]
    columns = zip(*(quotients(tops, bottom, names) for (tops,), bottom in rows), strict=True)
    parts = [sympy.Add(*(c * m for c, m in zip(line, monomials, strict=True))) for line in columns]
    where = [Equation(Math(q), Math(meaning)) for q, meaning in heard.items()]
    blocks = [*_equations(parts), Paragraph("where the utterance types have the chances"), *where]
    return [part.xreplace(heard) for part in parts], blocks


def in_shares(model: Model, shares: Sequence[Any], most: int) -> Spelt:
    """The polynomials in the shares, unless they have more than `most` terms.

    They are homogeneous, so their expanded form is also their Bernstein form on the simplex.
    """
    _check_terms(model, data_sets(model.teachers or model.finite_K(), len(shares)), most)
    own, others = tuple(map(str, shares)), (*model.free, "_")
    after = Expansion(model, own + others).at([Symbol(name) for name in own])

    def by_monomial(polynomial: Any) -> dict[tuple[int, ...], Any]:
        terms: dict[tuple[int, ...], dict[Any, Any]] = {}
        for powers, number in polynomial.terms():
            terms.setdefault(tuple(powers[: len(own)]), {})[tuple(powers[len(own) :])] = number
        return {powers: ring(others).from_dict(each) for powers, each in terms.items()}

    if sum(len(share.top) for share in after) > 20 * most:
        raise LimitError(
            f"{model} expands to more than {20 * most:,} terms, which is the limit. "
            "Give more parameters a value, or use the closed form."
        )
    (bottom,), parts = by_monomial(after[0].bottom).values(), []
    for terms in (by_monomial(share.top) for share in after):
        pairs = zip(quotients(list(terms.values()), bottom, others), terms, strict=True)
        parts.append(sympy.Add(*(term(c, shares, powers) for c, powers in pairs)))
    return parts, _equations(parts)


def _check_terms(model: Model, each: int, most: int) -> None:
    if each * len(model.grammars) > most:
        raise LimitError(
            f"{model} expands to {len(model.grammars):,} polynomials of up to {spelled(each)} "
            f"terms, past the limit of {most:,} in all. Use the closed form, a smaller K or fewer "
            "grammars."
        )


def _equations(parts: Sequence[Any]) -> list[Block]:
    return [Equation(Notation(f"f_{g}", f"f_{{{g}}}"), Math(part)) for g, part in enumerate(parts)]


def _utterance_chances(model: Model, draft: Draft, shares: Sequence[Any]) -> dict[Any, Any]:
    """A symbol for the chance of each utterance type, and that chance."""
    chances = {}
    for u, column in enumerate(zip(*mapped(draft.read, model.emissions), strict=True)):
        speakers: dict[Any, list[Any]] = {}
        for chance, share in zip(column, shares, strict=True):
            speakers.setdefault(chance, []).append(share)
        terms = (chance * sympy.Add(*own) for chance, own in speakers.items())
        chances[draft.symbol(f"q_{u}")] = sympy.Add(*terms)
    return chances


def _counted(
    model: Model, rule: Beliefs | None, draft: Draft, shares: Sequence[Any]
) -> Sequence[Any]:
    """Each grammar's sum over the counts in SymPy, or nothing if the choice has no formula."""
    if rule is None or rule.exponent is None:
        return ()
    K = sympy.Symbol("K") if model.K is None else sympy.Integer(model.K)
    free = [draft.symbol(f"n_{u}") for u in range(len(model.emissions[0]) - 1)]
    # SymPy cannot do a sum whose range hangs on another index, so each runs to K. The terms with
    # a negative rest vanish by its factorial.
    rest = K - sympy.Add(*free)
    counts = [*free, sympy.Abs(rest)]
    if model.teachers is None:
        heard = _utterance_chances(model, draft, shares).values()
        ways = sympy.factorial(K) * _monomial(list(heard), counts)
    else:
        marks = [draft.symbol(f"t_{u}") for u in range(len(counts))]
        spoken = sympy.Matrix(mapped(draft.read, model.emissions)) * sympy.Matrix(marks)
        each = sympy.Add(
            *(x * own ** (K / model.teachers) for x, own in zip(shares, spoken, strict=True))
        )
        ways = sympy.Derivative(each**model.teachers, *zip(marks, counts, strict=True))
    prior, *believed = mapped(draft.read, [rule.prior, *rule.likelihood])
    # Data that no grammar explains have no chance, but would read 0/0.
    if all(0 in (weight, *line) for weight, line in zip(prior, believed, strict=True)):
        return ()
    odds = [weight * _monomial(line, counts) for weight, line in zip(prior, believed, strict=True)]
    s = draft.read(rule.exponent) if isinstance(rule.exponent, Expr) else rule.exponent
    odds = [real_power(own, s) if isinstance(s, Fraction) else own**s for own in odds]
    common = ways / sympy.Mul(*map(sympy.factorial, [*free, rest])) / sympy.Add(*odds)
    ranges = [(n, 0, K) for n in free]
    return [sympy.Sum(common * own, *ranges) if ranges else common * own for own in odds]


def _monomial(bases: Sequence[Any], counts: Sequence[Any]) -> Any:
    exponents: dict[Any, Any] = {}
    for base, count in zip(bases, counts, strict=True):
        exponents[base] = exponents.get(base, 0) + count
    return sympy.Mul(*(base**exponent for base, exponent in exponents.items()))


def _counted_blocks(
    model: Model, rule: Beliefs | None, draft: Draft, is_small: bool
) -> Iterator[Block]:
    if model.teachers is None:
        text = "K!/prod_u n_u! * prod_u (sum_g x_g E[g,u])^n_u"
        latex = r"\frac{<K>!}{\prod_u n_u!} \prod_u \Bigl(\sum_g <x>_g E_{gu}\Bigr)^{n_u}"
    else:
        text = f"[t^n] (sum_g x_g (sum_u E[g,u] t_u)^(K/{model.teachers}))^{model.teachers}"
        block = rf"\Bigl(\sum_u E_{{gu}} t_u\Bigr)^{{<K>/{model.teachers}}}"
        latex = rf"[t^n] \biggl(\sum_g <x>_g {block}\biggr)^{{{model.teachers}}}"
    yield Equation(
        Notation("f_h", "f_h"),
        Notation(f"sum_(|n| = K) P(h|n) * {text}", rf"\sum_{{|n| = <K>}} P(h \mid n) \, {latex}"),
    )
    extraction = ", [t^n] takes a coefficient" if model.teachers else ""
    yield Paragraph(
        f"where n counts the utterances of each type{extraction}, and E is the emissions."
    )
    tables: dict[str, Any] = {"E": model.emissions}
    if rule is None:
        yield Paragraph("P(h|n) is the learner's table.")
    else:
        tables |= {"prior": [[weight] for weight in rule.prior], "L": rule.likelihood}
        weight = Notation("prior_h * prod_u L[h,u]^n_u", r"\mathrm{prior}_h \prod_u L_{hu}^{n_u}")
        yield Equation(Notation("w_h", "w_h"), weight)
        power = "" if rule.exponent == 1 else f" to the power {rule.exponent}"
        how = f"in proportion to w{power}" if rule.exponent else "split evenly among the largest w"
        yield Paragraph(f"is the weight of grammar h under the likelihood L, and P(h|n) is {how}.")
    for name, rows in tables.items() if is_small else ():
        table = sympy.ImmutableMatrix(mapped(draft.read, rows))
        latex = name if len(name) == 1 else rf"\mathrm{{{name}}}"
        yield Equation(Notation(name, latex), Math(table))


def step_matrices(draft: Draft, form: AutomatonForm) -> list[Any]:
    """The learner's transition matrix for one utterance of each grammar."""
    states, moves = len(form.speaks), mapped(draft.read, [list(chain(*m)) for m in form.moves])
    flat = sympy.Matrix(mapped(draft.read, form.emissions)) * sympy.Matrix(moves)
    return [sympy.ImmutableMatrix(states, states, line) for line in flat.tolist()]


def _online_product(form: AutomatonForm, draft: Draft, shares: Sequence[Any]) -> Spelt:
    """The map of an online learner, as a product of matrices."""
    c = form.teachers
    text, latex = ("T_g)^K", r"T_g\Bigr)^{<K>}")
    if c is not None:
        text, latex = f"T_g^(K/{c}))^{c}", rf"T_g^{{<K>/{c}}}\Bigr)^{{{c}}}"
    general = Notation(f"v * (sum_g x_g {text} * S", rf"v \Bigl(\sum_g <x>_g {latex} S")
    blocks: list[Block] = [
        Equation(Notation("f", "f"), general),
        Paragraph(
            "where v is the first guess, T_g is the learner's matrix for one utterance of grammar "
            "g, and S takes each state to the grammar that it speaks."
        ),
    ]
    states = len(form.speaks)
    if states > _MAX_STATES or len(shares) * len(form.moves) > 10 * _MAX_ENTRIES:
        return (), blocks
    steps = step_matrices(draft, form)
    guess = sympy.ImmutableMatrix(mapped(draft.read, [form.first_guess]))
    speaks = sympy.ImmutableMatrix(states, len(shares), lambda i, g: int(form.speaks[i] == g))
    names = [("v", "v"), *((f"T_{g}", f"T_{{{g}}}") for g in range(len(steps))), ("S", "S")]
    tables = zip(names, (guess, *steps, speaks), strict=True)
    return (), [*blocks, *(Equation(Notation(*name), Math(table)) for name, table in tables)]
