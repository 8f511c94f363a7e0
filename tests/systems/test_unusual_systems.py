"""What `System` allows, though no present model does it."""

from dataclasses import dataclass
from fractions import Fraction

from flint import arb, arb_mat, fmpq, fmpq_mat

from analytic.guides.orbits import adapted_basis, likely_periods
from analytic.proofs.orbits.limits import attractor
from analytic.systems.rings import radius_bounds
from analytic.systems.system import System, enclosure


@dataclass(frozen=True)
class Deaf(System):
    """All grammars sound alike, and learners choose the first with chance 1/3."""

    simplices = (2,)
    signal = fmpq_mat([[1], [1]])
    distributions = (1,)

    def image(self, heard):
        return [heard[0] * fmpq(1, 3), heard[0] * fmpq(2, 3)]

    def partials(self, heard):
        return [self.image([arb(1)])]


def test_a_constant_map_has_its_value_as_its_attractor():
    (point,) = attractor(Deaf(), (Fraction(1), Fraction(0)), likely_periods, adapted_basis)
    assert abs(float(enclosure(point, 64)[0]) - 1 / 3) < 1e-15


def test_a_jacobian_that_is_not_finite_decides_nothing():
    low, high = radius_bounds(arb_mat([[arb.nan(), 0], [0, 0]]), 10)
    assert not high < 1 and not low > 0
