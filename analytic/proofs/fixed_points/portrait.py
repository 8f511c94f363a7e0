"""The fixed points of a model with two grammars, whose parameters all have values."""

from flint import arb, fmpq, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket, isolate
from analytic.algebra.cells_roots import Census
from analytic.algebra.convert import to_fraction
from analytic.algebra.dyadic import HALF, ZERO
from analytic.algebra.real import Real
from analytic.algebra.sources import Coefficients, Root
from analytic.models.description import Description
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import classify, curve_portrait
from analytic.proofs.fixed_points.records import FixedPoint, Portrait, Stability
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.curves import check_work, curve_of
from analytic.systems.line.interval import Jump
from analytic.systems.line.tallied import TallyCurve


def portrait_of(model: Description, digits: int = 30) -> Portrait:
    """Every solution of f(x) = x in [0, 1], with its stability and basin."""
    digits = held_digits(model, digits)
    check_work(model, digits)
    if not model.needs_number_field:
        return curve_portrait(curve_of(model), digits)
    # Number fields are slow to load, and few models need them.
    from analytic.proofs.fixed_points.irrational import irrational_portrait

    return irrational_portrait(model, digits)


def rough_portrait(model: Description) -> Portrait:
    """The same portrait sooner, for a search: a fixed point that is a fraction may not say so."""
    check_work(model, 30)
    curve = None if model.needs_number_field else curve_of(model)
    return portrait_of(model) if (found := quick_portrait(curve)) is None else found


def quick_portrait(curve: Curve | Jump | None) -> Portrait | None:
    """The rough portrait of a tally or a polynomial that never falls, if it leaves no doubt."""
    if isinstance(curve, Quotient) and curve.known_direction == 1:
        return _of_simple_roots(curve.excess)
    if isinstance(curve, TallyCurve) and curve.direction == 1:
        crossings, unresolved = curve.bracketed(finds_fractions=False)
        if not unresolved and all(crossing.multiplicity for crossing in crossings):
            return Portrait(tuple(classify(crossings, True, curve)))
    return None


def census_from_ends(curve: Curve | Jump) -> Census | None:
    """How many fixed points and stable ones a map has, if it never falls and bends one way.

    Such a map has two fixed points at most. There is one inside just if it pushes a share away from
    both ends, which makes that point stable, or draws it towards both.
    """
    if not (isinstance(curve, Curve) and curve.bends_one_way and curve.direction == 1):
        return None
    with balls.precision(64):
        ends = [tuple(map(balls.sign, half.residual(arb(0)))) for half in (curve, curve.mirrored)]
    pushes = [slope if excess == 0 else excess for excess, slope in ends]
    if not all(pushes):
        return None
    fixed, is_inside = sum(excess == 0 for excess, _ in ends), pushes[0] == pushes[1]
    return Census(fixed + is_inside, pushes.count(-1) + (pushes == [1, 1]))


def _of_simple_roots(excess: fmpz_poly) -> Portrait | None:
    """A rising map is stable where f(x) - x falls. Nothing is factored, and no slope is found."""
    slope = excess.derivative()
    if excess.is_zero() or excess.gcd(slope).degree() > 0:
        return None

    def at(share: fmpq) -> list[tuple[Real, bool]]:
        return [] if excess(share) else [(Real(to_fraction(share)), slope(share) > 0)]

    halves = []
    for origin, way in ((0, 1), (1, -1)):
        seen, own = excess(fmpz_poly([origin, way])), at(fmpq(origin))
        seen = seen.right_shift(len(own))
        for root in isolate(seen, ZERO, HALF):
            if isinstance(root, Bracket):
                source = Root(Coefficients(seen), root, origin, way)
                own.append((Real(source=source), root.rising == (way > 0)))
            else:
                own += at(origin + way * root.exact)
        halves.append(own[::way])
    found = [*halves[0], *at(fmpq(1, 2)), *halves[1]]
    kinds = Stability.STABLE, Stability.UNSTABLE
    return Portrait(tuple(FixedPoint(x, 1, None, kinds[rises], None, None) for x, rises in found))
