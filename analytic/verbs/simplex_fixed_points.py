"""Fixed points of many grammars: a search finds one of each family, and balls certify it."""

from collections.abc import Iterable, Sequence
from itertools import islice

from analytic.errors import LimitError
from analytic.guides.effort import searched
from analytic.guides.several import seems_a_curve
from analytic.guides.simplex import candidates, is_among, locate, points_in
from analytic.models.model import Model
from analytic.proofs.fixed_points.families import Families, affine_families, families_of
from analytic.proofs.fixed_points.search import Found
from analytic.proofs.fixed_points.spectrum import Spectrum
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint, SimplexPoints, regions_of
from analytic.size_limits import check_digits
from analytic.systems.simplex.bounds import SimplexBounds
from analytic.systems.simplex.building import map_of

#: Limits on the multiplications, counted at 256 bits, for one kind of point and for all.
MAX_WORK_EACH = 2e9
MAX_WORK = 4e9

#: A point's shares, the same in floats, its spectrum, and the order of the shares in each copy.
Family = tuple[Shares, Sequence[float], Spectrum, Iterable[Sequence[int]]]


def work_of(model: Model, digits: int) -> float:
    """The multiplications that certify one point. More than a few minutes' worth is refused."""
    rule, bits = map_of(model), 7 * check_digits(digits)
    channels = rule.signal.ncols()
    scale = max(1, bits / 256) ** 1.2
    work = scale * (4 * (channels + 3) * rule.cost + bits * min(channels, rule.size) ** 3 / 4)
    if work > MAX_WORK_EACH * (5 if digits > 100 else 1):
        raise LimitError(
            f"{model} has {rule.size:,} grammars, and a point to {digits:,} digits takes "
            f"about {work:.0e} multiplications, which is past the limit. Use a smaller K, fewer "
            "grammars or digits, or the float backend."
        )
    return float(work)


def certified_points(model: Model, digits: int) -> SimplexPoints:
    """The fixed points, each proved to exist and to be a state.

    Where the search cannot prove that they are all, those that floats find are added.
    """
    allowed = max(2, int(MAX_WORK / work_of(model, digits)))
    if (rule := map_of(model)).is_affine:
        found, (result, missed) = None, affine_families(model)
    else:
        result, missed = _found(model, found := searched(rule), allowed)
    listed = listed_points(
        (Shares.of(model, point.state, digits, point.cells), point.floats(), verdict, orders)
        for point, verdict, orders in result.families
    )
    regions = () if result.unresolved is None else regions_of(result.unresolved)
    is_curve = bool(found and regions and seems_a_curve(SimplexBounds(rule), found.unresolved))
    return SimplexPoints(
        model, listed, result.complete, missed, regions, is_curve, continuum=result.continuum
    )


def _found(model: Model, found: Found | None, allowed: int) -> tuple[Families, int]:
    """About so many families at most, and how many more floats suggest."""
    rule = map_of(model)
    points = [] if found is None else list(islice(points_in(model, found), allowed))
    is_finished = found is not None and not len(found.unresolved)
    if is_finished and (result := families_of(rule, points, found)).complete:
        return result, 0
    kinds = [kind for kind in candidates(model) if not is_among(model, kind.shares, points)]
    guesses = kinds[: max(allowed - len(points), 2)]
    more = [point for kind in guesses if (point := locate(model, kind.shares))]
    result = families_of(rule, points + more, found)
    return result, 0 if result.complete else len(kinds) - len(more)


def listed_points(families: Iterable[Family]) -> tuple[SimplexPoint, ...]:
    """The points in ascending order of their shares. Families are numbered from the most stable."""

    def rank(family: Family) -> tuple[float, list[float]]:
        _, floats, verdict, _ = family
        return round(float(min(verdict.bounds[1], 1 << 99)), 8), [-share for share in floats]

    points = []
    for number, (shares, floats, verdict, orders) in enumerate(sorted(families, key=rank), 1):
        radius = None if verdict.radius is None else verdict.radius.refine(shares[0].digits)
        rest = verdict.stability, radius, verdict.bounds, verdict.is_isolated, number
        for order in orders:
            own = Shares(shares.model, tuple([shares.values[g] for g in order]))
            points.append(([floats[g] for g in order], SimplexPoint(own, *rest)))
    return tuple(point for _, point in sorted(points, key=lambda pair: pair[0]))
