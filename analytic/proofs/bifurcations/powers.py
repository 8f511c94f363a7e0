"""Typed maps that raise the odds to a power: f/(1 - f) = c·(x/(1 - x))^a, with a > 0 and c > 0.

Their slope at an end is 0 or infinite, so no bounds on rectangles hold there. But in log-odds the
map is a straight line of slope a. Unless a = 1, it has one fixed point inside, with the multiplier
a, and both ends attract if a > 1 and repel if a < 1. So it bifurcates just where a = 1.
"""

from analytic.algebra.intervals import Interval, roots_in
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.models.expression import ONE, Expr, Power, Symbol, rebuilt
from analytic.models.polynomials import is_zero, univariate
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind

_X, _FIRST, _SECOND = Symbol("x"), Symbol("#first"), Symbol("#second")


def by_powers(f: Expr, name: str, span: Interval) -> Findings | None:
    """Every bifurcation in an open range of the parameter, or None if the map is not such."""
    powers = (n for n in f.nodes() if isinstance(n, Power) and n.base == _X and n.whole is None)
    if (a := next((power.exponent for power in powers), None)) is None:
        return None

    def named(part: Expr) -> Expr:
        base = part.base if isinstance(part, Power) and part.exponent == a else ONE
        if base == _X or is_zero(base + _X - 1):
            return _FIRST if base == _X else _SECOND
        return rebuilt(part, named)

    plain = named(f)
    if "x" in plain.names | a.names or not all(e.is_algebraic(e.names) for e in (a, plain)):
        return None
    top, bottom = plain.ratio()
    favour, against = (
        side.substitute({_FIRST.name: ONE, _SECOND.name: ONE}) for side in (top, bottom - top)
    )
    sides = [part for e in (a, favour, against) for part in univariate(e, name)]
    if any(side.is_zero() for side in sides) or roots_in(span, sides):
        return None
    if not is_zero(top * against * _SECOND - (bottom - top) * favour * _FIRST):
        return None
    inside, gap = Real(fraction_between(span.low, span.high)), univariate(a - 1, name)[0]
    if gap.is_zero() or inside.sign_of(sides[0] * sides[1]) < 0:
        return None
    lead, ends = univariate(favour - against, name)[0], [Real.of(0), Real.of(1)]
    return Findings(
        [
            Bifurcation(value, Kind.DEGENERATE, at, gap.degree())
            for value in roots_in(span, [gap])
            for at in (ends if not lead.is_zero() and value.sign_of(lead) else [None])
        ]
    )
