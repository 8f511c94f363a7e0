"""Communities of polynomial learners, whose points are certified together."""

import itertools
import pickle
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import analytic as an
from analytic.algebra import float_intervals
from analytic.algebra.float_intervals import Intervals, polynomial_at
from analytic.proofs.fixed_points import polished as polishing
from analytic.proofs.fixed_points import search as searching
from analytic.systems.batches.choosing import bounds_of
from analytic.systems.batches.polynomial import PolynomialCommunityBounds
from analytic.systems.choosing import system_of

RISING = ["1/100 + 97/100*x**2*(3 - 2*x)", "1/70 + 24/25*x**3*(10 - 15*x + 6*x**2)"]
HUMPED = "1/50 + 9/10*x*(4*x - 3)**2"
CASES = [
    ([RISING[0]] * 3, 1),
    ([*RISING, RISING[0]], Fraction(2, 7)),
    ([RISING[1], HUMPED], 1),
    ([HUMPED, "9/10 - x**2/3", "1/3"], Fraction(1, 2)),
    (["1/10**25 + x**2*(3 - 2*x)*99/100"] * 2, 1),
]


def drawn(formulas, turnover=1):
    rng, size = random.Random(0), len(formulas)
    rows = [[Fraction(rng.randint(1, 9), 301) for _ in formulas] for _ in formulas]
    for j in range(size):
        rows[j][j] += 1 - sum(rows[j])
    learners = {f"c{j}": an.Map(formula) for j, formula in enumerate(formulas)}
    return an.Population(learners, contact=rows, turnover=turnover), rows


def assert_agrees_with_mpmath(formulas, turnover):
    model, rows = drawn(formulas, turnover)
    found = pickle.loads(pickle.dumps(an.fixed_points(model)))
    assert found.complete
    with mpmath.workdps(110):
        contact, new = mpmath.matrix(rows), mpmath.mpmathify(turnover)
        texts = (text.replace("/", "*one/") for text in formulas)
        curves = [eval(f"lambda x: {text}", {"one": mpmath.mpf(1)}) for text in texts]

        def step(*x):
            heard = contact * mpmath.matrix(x)
            return [new * (f(y) - own) for f, y, own in zip(curves, heard, x, strict=True)]

        for point in found:
            true = mpmath.findroot(step, list(map(float, point.shares[::2])))
            shares = [share for x in true for share in (x, 1 - x)]
            pairs = zip(point.shares, shares, strict=True)
            for bits, (share, x) in itertools.product((104, 200), pairs):
                ball = share.ball(bits)
                middle, radius = (
                    mpmath.ldexp(*map(int, p.man_exp())) for p in (ball.mid(), ball.rad())
                )
                assert abs(middle - x) <= radius + 1e-100 and radius < x * 2.0**-bits
            slopes = np.array((mpmath.jacobian(step, true) + mpmath.eye(len(rows))).tolist(), float)
            radius, (low, high) = max(abs(np.linalg.eigvals(slopes))), point.spectral_bounds
            assert low * (1 - 1e-14) <= radius <= high * (1 + 1e-14) and high < low * (1 + 1e-10)
            assert point.stability == ("stable" if radius < 1 else "unstable") and point.isolated
    return found


@pytest.mark.parametrize(("formulas", "turnover"), CASES)
def test_digits_and_stability(formulas, turnover):
    point = assert_agrees_with_mpmath(formulas, turnover)[0]
    assert point.spectral_bounds[0] < point.spectral_radius < point.spectral_bounds[1]


def test_every_plain_point_is_certified_in_the_batch():
    system = system_of(drawn(RISING * 2)[0])
    found = searching.search(bounds := bounds_of(system))
    points, _ = polishing.polished(system, bounds, found)
    assert len(points) == len(found.zeros) == 81
    assert all(point.bits > 120 and point.radius[0] > 0 for point in points.values())
    # A centre that is led to another home's zero is not taken for this one's.
    assert not polishing.polished(
        system, bounds, found._replace(zeros=found.zeros[::-1][:40], homes=found.homes[:40])
    )[0]


def test_rational_points_stay_fractions():
    share = Fraction(1_234_567, 16_000_057)
    (point,) = an.fixed_points(drawn([f"x/2 + {share / 2}"] * 2)[0])
    assert point.rational == (share, 1 - share) * 2 and point.spectral_radius == Fraction(1, 2)


def plant(monkeypatch, owner, name, change):
    sound = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: change(sound(*arguments)))


@pytest.mark.parametrize(
    ("owner", "name", "change"),
    [
        (PolynomialCommunityBounds, "residuals", lambda own: own + 1e-41),
        (polishing, "krawczyk_images", lambda own: Intervals.of(own.middle)),
        (polishing, "_perron_bounds", lambda own: own * (1 + 1e-11)),
    ],
)
def test_planted_faults_are_caught(monkeypatch, owner, name, change):
    plant(monkeypatch, owner, name, change)
    with pytest.raises(AssertionError):
        assert_agrees_with_mpmath(*CASES[0])


def test_ratios_bound_no_radius_where_a_slope_is_negative():
    system = system_of(an.Population(an.Map("1/3 - x**2/4"), communities=2, mixing="1/10"))
    bounds = bounds_of(system)
    (point,) = polishing.polished(system, bounds, searching.search(bounds))[0].values()
    assert np.isnan(point.radius[0])


def assert_the_sieve_loses_nothing():
    for formulas, _ in CASES:
        bounds = bounds_of(system_of(drawn(formulas)[0]))
        sieved = searching.search(bounds)
        bounds.slabs = 0
        plain = searching.search(bounds)
        assert (len(sieved.zeros), len(sieved.unresolved)) == (len(plain.zeros), 0)


def test_the_sieve(monkeypatch):
    assert_the_sieve_loses_nothing()
    plant(monkeypatch, searching, "_sieved", lambda cover: cover[1:])
    with pytest.raises(AssertionError):
        assert_the_sieve_loses_nothing()


def test_overlapping_finds_every_pair(monkeypatch):
    monkeypatch.setattr(searching, "_PAIRS", 300)
    boxes = Intervals.around(np.random.default_rng(0).integers(9, size=(90, 3)) / 8, 0.07)
    pairs = itertools.combinations(range(90), 2)
    expected = [(i, j) for i, j in pairs if not boxes[i].meet(boxes[j]).is_empty()]
    assert sorted(zip(*searching.overlapping(boxes), strict=True)) == expected != []


def assert_roundings_are_paid_for():
    rng = random.Random(0)

    def number(scale):
        return Fraction(rng.randint(-999, 999), 997) * Fraction(2) ** scale

    for scale, size in itertools.product((0, 30, -350, -1070), (2, 4, 7)):
        terms, points = ([number(own) for _ in range(size)] for own in (-abs(scale), scale))
        floats = np.array(points, float)
        found = polynomial_at(list(map(float, terms)), floats)
        for x, low, high in zip(points, *found.ends, strict=True):
            assert float(low) <= sum(c * x**n for n, c in enumerate(terms[::-1])) <= float(high)
        weights = [[abs(number(-abs(scale)))] for _ in points]
        found = Intervals.of(floats).scaled(np.array(weights, float)[:, 0])
        for x, (w,), low, high in zip(floats, weights, *found.ends, strict=True):
            assert float(low) <= Fraction(x) * w <= float(high)
        found = Intervals(floats, floats + abs(floats)).weighted(np.array(weights, float))
        low, high = (
            sum(Fraction(x) * w for x, (w,) in zip(end, weights, strict=True))
            for end in (floats, floats + abs(floats))
        )
        assert found.low.item() <= low and high <= found.high.item()


def test_roundings_are_paid_for():
    assert_roundings_are_paid_for()


@pytest.mark.parametrize("name", ["rounding", "_slack"])
def test_unpaid_roundings_are_caught(monkeypatch, name):
    plant(monkeypatch, float_intervals, name, lambda own: own / 1000)
    with pytest.raises(AssertionError):
        assert_roundings_are_paid_for()
