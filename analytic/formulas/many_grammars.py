"""The map of more than two grammars multiplied out, as one polynomial for each grammar."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from analytic.document import Block, Equation, Math, Notation, Paragraph
from analytic.errors import LimitError, spelled
from analytic.forms.form import CountForm
from analytic.formulas.polynomial import quotients
from analytic.formulas.sums import Summed, utterance_chances
from analytic.formulas.writing import Draft
from analytic.models.count_vectors import data_sets, multinomial
from analytic.models.expression import Symbol
from analytic.models.model import Model
from analytic.models.polynomials import ring
from analytic.systems.expansion import Expansion

#: The most terms that the closed form is written out to. With symbols it is a quarter of this.
_READABLE_TERMS = 2_000


def readable_terms(model: Model) -> int:
    return _READABLE_TERMS // (4 if model.free else 1)


def in_utterances(form: CountForm, draft: Draft, shares: Sequence[Any]) -> Summed:
    """A count learner's polynomials, in the chances of the utterance types if those are fewer."""
    model, types, most = form.model, len(form.emissions[0]), readable_terms(form.model)
    _check_terms(model, data_sets(model.finite_K(), types), most)
    if model.teachers or types >= len(shares):
        return in_shares(model, shares, most)
    heard = utterance_chances(model, draft, shares)
    choices = form.choices()
    names = (*model.free, "_")
    rows = [Expansion(model, names).cleared([line]) for line in choices.values()]
    monomials = [
        multinomial(n) * sympy.Mul(*(q**count for q, count in zip(heard, n, strict=True)))
        for n in choices
    ]
    columns = zip(*(quotients(tops, bottom, names) for (tops,), bottom in rows), strict=True)
    parts = [sympy.Add(*(c * m for c, m in zip(line, monomials, strict=True))) for line in columns]
    where = [Equation(Math(q), Math(meaning)) for q, meaning in heard.items()]
    blocks: list[Block] = [
        *_equations(parts),
        Paragraph("where the utterance types have the chances"),
        *where,
    ]
    return Summed([part.xreplace(heard) for part in parts], blocks)


def in_shares(model: Model, shares: Sequence[Any], most: int) -> Summed:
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
        parts.append(
            sympy.Add(
                *(
                    sympy.Mul(c, *(x ** int(n) for x, n in zip(shares, powers, strict=True) if n))
                    for c, powers in pairs
                )
            )
        )
    return Summed(parts, list(_equations(parts)))


def _check_terms(model: Model, each: int, most: int) -> None:
    if each * len(model.grammars) > most:
        raise LimitError(
            f"{model} expands to {len(model.grammars):,} polynomials of up to {spelled(each)} "
            f"terms, past the limit of {most:,} in all. Use the closed form, a smaller K or fewer "
            "grammars."
        )


def _equations(parts: Sequence[Any]) -> Iterator[Equation]:
    for g, part in enumerate(parts):
        yield Equation(Notation(f"f_{g}", f"f_{{{g}}}"), Math(part))
