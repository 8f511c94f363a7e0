"""Fixed points of many grammars: floats find one of each kind, and balls certify it."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from analytic.errors import LimitError
from analytic.guides.simplex import candidates, locate
from analytic.models.model import Model
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.fixed_points.isolation import Located
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import Spectrum, known, spectrum
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint, SimplexPoints
from analytic.size_limits import check_digits
from analytic.systems.simplex.building import map_of
from analytic.systems.system import separated
from numeric.simplex.search import MAX_SHARES, copies_of

#: Limits on the multiplications, counted at 256 bits, for one kind of point and for all.
MAX_WORK_EACH = 2e9
MAX_WORK = 4e9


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
    """The fixed points that floats find, each proved to exist and to be a state.

    Only for an affine map is the list proved to miss none.
    """
    allowed = max(2, int(MAX_WORK / work_of(model, digits)))
    if map_of(model).is_affine:
        return _of_affine(model, digits)
    system, kinds = map_of(model), candidates(model)
    points = [point for kind in kinds[:allowed] if (point := locate(model, kind.shares))]
    symmetries, size, failed = system.symmetries(), system.size, len(kinds) - len(points)
    seen: set[bytes] = set()
    families = []
    for point, labels in zip(points, separated([point.state for point in points]), strict=True):
        # Floats suggest the renamings. One is listed only if balls tell it from all before it.
        copies = copies_of(symmetries, np.array(point.floats()), MAX_SHARES // size - len(seen))
        if copies is None:
            continue
        images = {
            row.tobytes(): copy
            for row, copy in zip(np.array(labels)[copies], copies.tolist(), strict=True)
        }
        if seen.isdisjoint(images):
            seen.update(images)
            families.append((point, spectrum(system, point.state), list(images.values())))
    return SimplexPoints(model, _listed(model, families, digits), uncertified=failed)


def _of_affine(model: Model, digits: int) -> SimplexPoints:
    chain, size = Affine(model), len(model.grammars)
    if len(chain.classes) == size:
        return SimplexPoints(model, (), complete=True, continuum=True)
    families, is_unique = [], len(chain.classes) == 1
    for law in filter(None, map(chain.stationary, chain.classes)):
        # A chain forgets its start exactly if it has one class, and that is not periodic.
        found = known(Fraction(1), is_unique)
        if is_unique and chain.period == 1:
            found = spectrum(chain.map, law)._replace(stability=Stability.STABLE, is_isolated=True)
        families.append((Located(law, ()), found, [list(range(size))]))
    missed = len(chain.classes) - len(families)
    # A continuum without points would say that every state is fixed.
    is_continuum = len(families) > 1
    return SimplexPoints(model, _listed(model, families, digits), not missed, is_continuum, missed)


Family = tuple[Located, Spectrum, list[list[int]]]


def _listed(model: Model, families: list[Family], digits: int) -> tuple[SimplexPoint, ...]:
    """The points in ascending order of their shares. Families are numbered from the most stable."""

    def points() -> Iterator[tuple[list[float], SimplexPoint]]:
        ranked = sorted(
            families, key=lambda f: (round(f[1].bounds[1], 8), [-share for share in f[0].floats()])
        )
        for number, (point, found, copies) in enumerate(ranked, 1):
            shares, floats = Shares.of(model, point.state, digits, point.cells), point.floats()
            for copy in copies:
                own = Shares(model, tuple(shares[g] for g in copy))
                yield [floats[g] for g in copy], SimplexPoint.of(own, found, number)

    return tuple(point for _, point in sorted(points(), key=lambda pair: pair[0]))
