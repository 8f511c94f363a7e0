"""Fixed points of many grammars: floats find one of each kind, and balls certify it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.errors import LimitError
from analytic.guides.simplex import cells_near, dynamics_of
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.fixed_points.isolation import Isolated, isolate
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import Spectrum, known, spectrum
from analytic.results.shares import Shares, enclosure
from analytic.results.simplex_points import SimplexPoint, SimplexPoints
from analytic.size_limits import check_digits
from analytic.systems.rings import times
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.charts import Cells, chart_of
from numeric.protocols import Floats
from numeric.simplex.limits import follow
from numeric.simplex.search import APART, MAX_SHARES, Kind, copies_of, search

#: Limits on the multiplications, counted at 256 bits, for one kind of point and for all.
MAX_WORK_EACH = 2e9
MAX_WORK = 4e9
#: The longest fractions that are worth having in place of digits.
_MAX_EXACT_BITS = 10_000


class Located(NamedTuple):
    """A state that is proved to be fixed, and the cells on which it is constant."""

    state: State | Isolated
    cells: Cells

    def floats(self) -> Floats:
        return np.array([float(ball) for ball in enclosure(self.state, 64)])


def work_of(model: Model, digits: int) -> float:
    """Of certifying one point. Refuses what would take more than a few minutes."""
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


def locate(model: Model, guess: Floats, period: int = 1) -> Located | None:
    """A fixed point of `period` generations, looked for near `guess`."""
    cells = cells_near(model, guess, period)
    chart = chart_of(model, cells, period)
    # A simple fraction is tried first: it needs no test, so it may be a degenerate point.
    heard = chart.origin
    if chart.dimension:
        z = [float(value) for value in chart.of_shares([to_fmpq(Fraction(s)) for s in guess])]
        simple = [Fraction(value).limit_denominator(1000) for value in z]
        is_simple = np.abs(np.array(simple, float) - z).max() < 1e-7
        heard = chart.heard(list(map(to_fmpq, simple))) if is_simple else []
    if exact := _exactly(model, cells, period, heard):
        return exact
    point = isolate(model, cells, guess.tolist(), period)
    if point is None or not chart.dimension:
        return None if point is None else Located(point, cells)
    with precision(128):
        balls = chart.of_shares(point.balls(128))
        near = [to_fmpq(to_fraction(z.mid().fmpq()).limit_denominator(1 << 44)) for z in balls]
        is_rational = all(abs(a - b) < 1e-33 for a, b in zip(balls, near, strict=True))
    return _exactly(model, cells, period, chart.heard(near) if is_rational else []) or Located(
        point, cells
    )


def _exactly(model: Model, cells: Cells, period: int, heard: Sequence[object]) -> Located | None:
    rule = chart_of(model, cells, period).map
    chances = [to_fraction(chance) for chance in heard]  # type: ignore[arg-type]
    if not chances or min(chances) < 0 or not rule.is_short(chances, _MAX_EXACT_BITS):
        return None
    shares = rule.image(heard)
    is_fixed = times(shares, rule.signal) == list(heard)
    return Located(tuple(map(to_fraction, shares)), cells) if is_fixed else None


def symmetric_point(model: Model) -> Located | None:
    """The limit of equal shares, which has all the model's symmetries. Where that orbit does not
    settle, the fixed point that Newton's method reaches from them."""
    dynamics = dynamics_of(model)
    start = np.full((1, dynamics.map.size), 1 / dynamics.map.size)
    cells = dynamics.cells(start)
    fates = follow(dynamics, start, cells)
    if fates.periods[0] == 1:
        return locate(model, fates.states[0])
    (guess,) = dynamics.solved(dynamics.step(start, cells), cells)
    return None if np.isnan(guess[0]) else locate(model, guess)


def candidates(model: Model, stable_only: bool = False) -> list[Kind]:
    """What floats find. Those that seem stable come first, and then the most symmetric."""
    found = search(dynamics_of(model), saddles=not stable_only)
    kinds = [kind for kind in found if kind.spectral_radius < 1 + 1e-6 or not stable_only]
    return sorted(kinds, key=lambda kind: (kind.spectral_radius >= 1, len(kind.copies)))


def certified_points(model: Model, digits: int) -> SimplexPoints:
    """Each point is proved to exist and to be a state. Only for an affine map is the list
    proved to miss none."""
    allowed = max(2, int(MAX_WORK / work_of(model, digits)))
    if map_of(model).is_affine:
        return _of_affine(model, digits)
    symmetries, kinds = dynamics_of(model).structure.symmetries(), candidates(model)
    seen, failed = np.zeros((0, len(model.grammars))), len(kinds[allowed:])
    families = []
    for kind in kinds[:allowed]:
        if (point := locate(model, kind.shares)) is None:
            failed += 1
            continue
        # The balls are far narrower than APART, so the points listed are distinct.
        shares = point.floats()
        copies = copies_of(symmetries, shares, (MAX_SHARES - seen.size) // len(shares))
        if copies is not None and not (np.abs(seen - shares).max(axis=1) < APART / 100).any():
            seen = np.vstack([seen, shares[copies]])
            families.append((point, spectrum(model, point.state), copies.tolist()))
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
            found = spectrum(model, law)._replace(stability=Stability.STABLE, is_isolated=True)
        families.append((Located(law, ()), found, [list(range(size))]))
    missed = len(chain.classes) - len(families)
    # A continuum without points would say that every state is fixed.
    is_continuum = len(families) > 1
    return SimplexPoints(model, _listed(model, families, digits), not missed, is_continuum, missed)


Family = tuple[Located, Spectrum, list[list[int]]]


def _listed(model: Model, families: list[Family], digits: int) -> tuple[SimplexPoint, ...]:
    """In ascending order of their shares. Families are numbered from the most stable."""

    def points() -> Iterator[tuple[list[float], SimplexPoint]]:
        ranked = sorted(
            families, key=lambda f: (round(f[1].bounds[1], 8), (-f[0].floats()).tolist())
        )
        for number, (point, found, copies) in enumerate(ranked, 1):
            shares, floats = Shares.of(model, point.state, digits, point.cells), point.floats()
            for copy in copies:
                own = Shares(model, tuple(shares[g] for g in copy))
                yield floats[copy].tolist(), SimplexPoint.of(own, found, number)

    return tuple(point for _, point in sorted(points(), key=lambda pair: pair[0]))
