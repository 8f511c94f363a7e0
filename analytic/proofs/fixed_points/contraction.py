"""The only fixed point of communities whose learners' maps are lines that contract.

It solves linear equations, in fractions. That succeeds where a slope is too near 1 for floats.
The greatest sum of sizes in a row of the Jacobian bounds its spectral radius. If the Jacobian has
no negative entry and all those sums are equal, that sum is the radius.
"""

from flint import fmpq, fmpq_mat

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.models.states import State
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import Spectrum, known, spectrum
from analytic.systems.population import PopulationSystem
from analytic.systems.rings import identity
from analytic.systems.system import System

#: If every slope is smaller, the search in floats serves, and needs no long fractions.
_STEEP = fmpq(9999, 10_000)
#: The most bits in a slope, times the square of the number of communities.
_MAX_BITS = 4_000_000


def contracted_points(system: System) -> list[tuple[State, Spectrum]] | None:
    """The fixed point with its stability, or None if the system is not of this kind."""
    if not isinstance(system, PopulationSystem) or not (lines := system.contracting_lines):
        return None
    (starts, slopes), size = zip(*lines, strict=True), len(lines)
    steepest = max(map(abs, slopes))
    if steepest < _STEEP or max(own.height_bits() for own in slopes) * size**2 > _MAX_BITS:
        return None
    matrix = fmpq_mat(identity(size))
    for j, row in enumerate(system.contact):
        for k, chance in row:
            matrix[j, k] -= slopes[j] * to_fmpq(chance)
    firsts = matrix.solve(fmpq_mat(size, 1, starts)).entries()
    state = tuple(to_fraction(share) for x in firsts for share in (x, 1 - x))
    most = 1 - system.turnover * (1 - to_fraction(steepest))
    if min(slopes) == steepest:
        return [(state, known(most, True))]
    verdict = spectrum(system, state)
    if verdict.stability != Stability.STABLE:
        verdict = Spectrum(Stability.STABLE, None, (verdict.bounds[0], most), True)
    return [(state, verdict)]
