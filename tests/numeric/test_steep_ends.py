"""Orbits that start at an end where the map is infinitely steep."""

import pytest

import analytic as an
import numeric as nm


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("f", "end"), [("sqrt(x)", 0), ("1 - sqrt(1 - x)", 1)])
def test_a_fixed_end_keeps_its_orbit_and_repels_the_rest(f, end):
    found = nm.limit(an.Map(f), start=[end, 0.3])
    assert found.values.tolist() == [end, 1 - end] and (found.status == nm.Status.OK).all()
