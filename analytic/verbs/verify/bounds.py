"""Refusing an assumption that reaches past the range of a symbol.

A claim is only ever tested inside the ranges. So "proved, assuming r < 4" would mislead if r
stopped at 1.
"""

from collections.abc import Iterator
from itertools import product

from analytic.algebra.intervals import finite_ends
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.errors import InputError, LangdynError, quoted
from analytic.models.description import Description
from analytic.models.expression import Expr, Power, Sum, total
from analytic.models.expression import product as multiplied
from analytic.models.polynomials import univariate
from analytic.models.ranges import REAL
from analytic.signs.syntax import Call, Claim, SignTest, atoms

#: Each abs doubles the readings of a comparison.
_MOST_CALLS = 4


def check_bounds(assumption: Claim, model: Description, typed: str | None) -> None:
    """Refuse a comparison in one symbol whose two sides meet only outside that symbol's range."""
    for term in (atom.term for atom in atoms(assumption) if isinstance(atom, SignTest)):
        values = {name: value for name, value in model.values.items() if not value.names}
        calls = [node for node in term.nodes() if isinstance(node, Call)]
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


def _zeros(term: Expr, name: str, values: dict[str, Expr]) -> list[Real]:
    try:
        top, _ = univariate(term.substitute(values), name)
    except LangdynError:  # It is no ratio of polynomials, or too long a one to name a bound.
        return []
    return [] if top.is_zero() else [root for root, _ in real_roots(top)]


def _readings(term: Expr) -> Iterator[Expr]:
    """The term with each abs(u) read as u, and as -u."""
    for parts in product(*map(_readings, term.parts)):
        if isinstance(term, Call):
            yield from (parts[0], -parts[0])
        elif isinstance(term, Power):
            yield Power(*parts)
        else:
            yield (total if isinstance(term, Sum) else multiplied)(parts) if parts else term
