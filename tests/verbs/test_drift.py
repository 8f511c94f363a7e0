"""Limits of orbits that drift too slowly to be followed generation by generation."""

from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
from flint import arb, arb_mat

import analytic as an
import numeric as nm
from analytic.algebra import balls
from analytic.guides.drift import proposals
from analytic.guides.simplex import dynamics_of
from analytic.models.states import state
from analytic.proofs.orbits import drift
from analytic.systems.charts import chart_of
from analytic.systems.simplex.building import map_of


def waverer(scale):
    """A learner copies one of three teachers. With a chance of about `scale` it takes the
    majority instead, or one of the three grammars at random. So the fixed points, and which of
    them attract, do not depend on the scale, and the drift takes about 1/scale generations."""

    def choice(counts):
        top = [F(n == max(counts), counts.count(max(counts))) for n in counts]
        return [
            (1 - scale) * F(n, 3) + scale * (F(19, 20) * m + F(1, 60))
            for n, m in zip(counts, top, strict=True)
        ]

    return an.Model(np.eye(3, dtype=int).tolist(), an.CountLearner(choice), K=3)


@pytest.mark.parametrize(
    "start",
    [("0.4", "0.35", "0.25"), pytest.param(("0.3", "0.349", "0.351"), marks=pytest.mark.slow)],
)
def test_a_slow_drift_ends_where_a_quick_one_does(start):
    """The grammar that leads keeps its lead."""
    found = an.limit(waverer(F(1, 10**7)), start)
    quick = nm.orbit(waverer(F(1)), list(map(float, start)), 500)[-1]
    assert found.status == "converged" and quick.argmax() == start.index(max(start))
    assert list(map(float, found.shares)) == pytest.approx(quick, abs=1e-12)


def test_word_orders_settle_where_many_float_generations_do():
    model = an.GibsonWexler(K=48)
    end = nm.orbit(model, np.eye(8)[4], 12_000)[-1]
    assert list(map(float, an.limit(model, "SVO-V2").shares)) == pytest.approx(end, abs=1e-11)


@pytest.mark.slow
@pytest.mark.parametrize(("K", "start"), [(80, "OVS+V2"), (128, "uniform")])
def test_word_orders_drift_for_millions_of_generations(K, start):
    model = an.GibsonWexler(K=K)
    (point,) = an.fixed_points(model)
    assert list(map(str, an.limit(model, start).shares)) == list(map(str, point.shares))


@cache
def proposed():
    model, start = waverer(F(1, 1000)), ("0.4", "0.35", "0.25")
    chart = chart_of(map_of(model))
    with balls.precision(256):
        end = chart.of_shares([x.ball(256) for x in an.limit(waverer(F(1)), start).shares])
        found = proposals(chart, dynamics_of(model).map, state(model, start), end)
        first, legs = next(each for each in found if drift.tends_to(chart, *each, end))
    return chart, first, legs, end


def changed(matrix, row, amount):
    rows = matrix.tolist()
    rows[row][0] += amount
    return arb_mat(rows)


FAULTS = {
    "a bump in the path": lambda leg: [leg._replace(path=changed(leg.path, 5, 1e-6))],
    "a bump in the norm": lambda leg: [leg._replace(forms=changed(leg.forms, 5, 1e3))],
    "no number": lambda leg: [leg._replace(path=changed(leg.path, 5, arb.nan()))],
    "one generation more": lambda leg: [leg._replace(steps=leg.steps + 1)],
    "a missing leg": lambda leg: [],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_leg_proves_nothing(fault):
    chart, first, legs, end = proposed()
    with balls.precision(256):
        assert not drift.tends_to(chart, first, [legs[0], *FAULTS[fault](legs[1]), *legs[2:]], end)


def test_a_proposal_serves_only_its_own_start_and_end():
    chart, first, legs, end = proposed()
    with balls.precision(256):
        assert not drift.tends_to(chart, [first[0] + 1e-3, first[1]], legs, end)
        assert not drift.tends_to(chart, first, legs, [end[1], end[0]])
        assert not drift.tends_to(chart, first, legs[:2], end)


def test_an_orbit_that_rests_beside_a_saddle_is_not_taken_to_end_there():
    """W = I + J·W·Jᵀ has a solution there too, but not a positive one."""
    chart = proposed()[0]
    with balls.precision(256):
        centre = [arb(1) / 3] * 2
        form = 1 / (1 - chart.jacobian(centre)[0, 0] ** 2)
        leg = drift.Leg(100, arb_mat([centre] * 9), arb_mat([[form, 0, 0, form]] * 9))
        assert form < 0 and not drift.tends_to(chart, [centre[0] + 1e-40, centre[1]], [leg], centre)


def test_the_bounds_hold_between_the_nodes():
    """Two nodes see little of a leg, so the bounds rest on the ellipse."""
    chart, _, legs, _ = proposed()
    with balls.precision(256):
        path = drift.coefficients(changed(legs[1].path, 5, 1e-3))
        forms = drift.coefficients(legs[1].forms)
        miss = drift._residuals(chart, legs[1].steps, path, forms, 1)[0]
        here = drift.nodes(path.nrows() - 1)[4]
        places = [here, here + arb(2) / legs[1].steps]
        now, then = (drift.chebyshev(places, path.nrows() - 1) * path).tolist()
        assert 1e-9 < abs(chart.image(now)[0] - then[0]) < miss
