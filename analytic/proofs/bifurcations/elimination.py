"""The bifurcations of a polynomial family in one parameter, by elimination.

At a bifurcation f = x, and f' is 1 (a *collision* of fixed points) or -1 (a *flip*). Eliminating x
from the two equations leaves a resultant, whose roots are the candidates for the parameter. Each is
confirmed by a gcd over its own number field, whose roots in [0, 1] are the places where something
happens.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial, reduce
from operator import mul

from flint import fmpq_mpoly

from analytic.algebra.apart import eliminated
from analytic.algebra.bernstein_rectangles import uncleared
from analytic.algebra.cells_projection import meetings
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.field_roots import field_roots, sign_at
from analytic.algebra.fields import Field, FieldPolynomial
from analytic.algebra.intervals import Interval, roots_in
from analytic.algebra.polynomials import irreducible_factors
from analytic.algebra.real import MAX_FACTORED_DEGREE, Real
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind
from analytic.systems.families.family import ExactFamily

#: Gives the exact sign of a polynomial at one point.
Sign = Callable[[fmpq_mpoly], int]

#: The limit on `elimination_work`: a few seconds.
MAX_ELIMINATION = 6e7
_FLIP_RECTANGLES = 30


def elimination_work(polynomial: fmpq_mpoly) -> float:
    """About how long the discriminant in x takes. Infinite where it could not be factored."""
    n, m = map(int, polynomial.degrees())
    if (2 * n - 2) * m > 2 * MAX_FACTORED_DEGREE:
        return math.inf
    scale = math.lcm(*(int(c.denominator) for c in polynomial.coeffs()))
    bits = max(int((c * scale).numerator.bit_length()) for c in polynomial.coeffs())
    return float(n**3 * m**2 * bits)


def by_elimination(family: ExactFamily, span: Interval) -> Findings:
    """Every bifurcation in the open range, throughout which the family is defined."""
    factors = irreducible_factors([family.branches])
    candidates = [(reduce(mul, curves), True, p) for curves, p in meetings(factors, 0)]
    if may_flip(family, span):
        candidates += [(factor, False, eliminated(factor, family.flip, 0)) for factor in factors]
    # One value may be named by several resultants. Their curves are examined together.
    named: dict[tuple[str, bool], tuple[fmpq_mpoly, fmpq_mpoly]] = {}
    for curve, collides, eliminant in candidates:
        for equation in irreducible_factors([eliminant]):
            _, before = named.get((str(equation), collides), (equation, curve))
            named[str(equation), collides] = equation, before * (curve / curve.gcd(before))
    events = [
        event
        for (_, collides), (equation, curve) in named.items()
        for event in _confirmed(family, curve, collides, equation, span)
    ]
    return Findings(with_line_events(family, span, events))


def may_flip(family: ExactFamily, span: Interval) -> bool:
    """False only if no fixed point in [0, 1] has f' = -1."""
    return bool(uncleared([family.flip], span, lambda r, ps: ps[0].is_nonzero(r), _FLIP_RECTANGLES))


def with_line_events(
    family: ExactFamily, span: Interval, events: list[Bifurcation]
) -> list[Bifurcation]:
    """Add what needs no elimination: continua, and all that happens at x = 0, 1/2 and 1."""
    content = in_one_variable(family.content)
    for share in family.lines:
        for polynomial, kind in (
            (family.distinct.derivative(0), _collision_kind),
            (family.flip, _flip_kind),
        ):
            equation = in_one_variable(polynomial.subs({0: to_fmpq(share)}))
            for value in roots_in(span, [equation]):
                sign = partial(_sign_on_line, share, value)
                events.append(
                    Bifurcation(value, kind(family, sign), Real(share), equation.degree())
                )
    for end in (Fraction(end) for end in (0, 1) if end not in family.lines):
        # A repelling point can touch an end from outside, and so be there at one value alone.
        equation = in_one_variable(family.distinct.subs({0: to_fmpq(end)}))
        slope = family.excess.derivative(0) * family.bottom
        for value in roots_in(span, [equation]):
            side = _sign_on_line(end, value, slope)
            # A point that is multiple at every value can pass an end without a collision.
            if side > 0 or (not side and _sign_on_line(end, value, family.distinct.derivative(0))):
                events.append(Bifurcation(value, Kind.DEGENERATE, Real(end), equation.degree()))
    continua = roots_in(span, [content])
    events = [event for event in events if not continua or event.value not in continua]
    return events + [Bifurcation(v, Kind.DEGENERATE, None, content.degree()) for v in continua]


def _sign_on_line(share: Fraction, value: Real, polynomial: fmpq_mpoly) -> int:
    return value.sign_of(in_one_variable(polynomial.subs({0: to_fmpq(share)})))


def _confirmed(
    family: ExactFamily, curve: fmpq_mpoly, collides: bool, equation: fmpq_mpoly, span: Interval
) -> Iterator[Bifurcation]:
    """The collisions or flips on `curve` at the roots of an irreducible equation."""
    second = curve.derivative(0) if collides else family.flip
    kind = _collision_kind if collides else _flip_kind
    common, minimal = None, in_one_variable(equation)
    if (family.content % equation).is_zero():
        return
    for value in roots_in(span, [minimal]):
        field = Field(value)
        if common is None:
            common = field.specialise(curve).common_divisor(field.specialise(second))
        for share, _ in field_roots(FieldPolynomial(field, common.coefficients), 0, 1):
            if share.rational not in family.lines:
                sign = partial(_sign_in_field, field, share)
                yield Bifurcation(value, kind(family, sign), share, minimal.degree())


def _sign_in_field(field: Field, share: Real, polynomial: fmpq_mpoly) -> int:
    return sign_at(field.specialise(polynomial), share)


def _collision_kind(family: ExactFamily, sign: Sign) -> Kind:
    """The kind of a point where f' = 1, along the second variable.

    G and f - x differ by a factor that is not zero, so they meet the same conditions.
    """
    G_x, G_t = family.excess.derivative(0), family.excess.derivative(1)
    G_xx, G_xt = G_x.derivative(0), G_x.derivative(1)
    if sign(G_t):
        return Kind.FOLD if sign(G_xx) else Kind.DEGENERATE
    if sign(G_xx):
        crosses = sign(G_xx * G_t.derivative(1) - G_xt * G_xt) < 0
        return Kind.TRANSCRITICAL if crosses else Kind.DEGENERATE
    return Kind.PITCHFORK if sign(G_xt) and sign(G_xx.derivative(0)) else Kind.DEGENERATE


def _flip_kind(family: ExactFamily, sign: Sign) -> Kind:
    """The kind of a point where f' = -1: the multiplier must cross it, and f∘f be cubic."""
    G, H = family.excess, family.flip
    speed = G.derivative(0) * H.derivative(1) - G.derivative(1) * H.derivative(0)
    return Kind.FLIP if sign(speed) and sign(family.flip_strength) else Kind.DEGENERATE
