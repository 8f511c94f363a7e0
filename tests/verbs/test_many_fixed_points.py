import pickle
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb, arb_mat

import analytic as an
import numeric as nm
from analytic.algebra.balls import precision
from analytic.guides.simplex import symmetric_point
from analytic.proofs.fixed_points.isolation import isolate
from analytic.proofs.fixed_points.spectrum import spectrum
from analytic.systems.charts import chart_of
from analytic.systems.rings import radius_bounds
from analytic.systems.simplex.building import map_of
from tests.many_grammar_cases import CASES, copying, counted, enumerated, noisy, plurality, smith
from tests.many_grammar_reference import SMITH

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
QUICK = [(1, 1), (1, 4), (1, 5)]


def smiths_cases():
    cases = [key for key in SMITH if key != (40, 10)]
    return [pytest.param(*key, marks=[] if key in QUICK else pytest.mark.slow) for key in cases]


def slow_if_taught(name):
    return pytest.param(name, marks=pytest.mark.slow if "teachers" in name else [])


def fractions(shares):
    return [share.bounds[0] for share in shares]


@pytest.mark.parametrize(("concentration", "K"), smiths_cases())
def test_smiths_points(concentration, K):
    symmetric, radius, _, vertex = SMITH[concentration, K]
    points = an.fixed_points(smith(concentration=concentration, K=K), digits=12)
    (central,) = (family[0] for family in points.families if len(family) == 1)
    assert float(central.shares["aaa"]) == pytest.approx(symmetric, abs=1e-11)
    assert float(central.spectral_radius) == pytest.approx(radius, abs=1e-10)
    assert central.stability == ("stable" if radius < 1 else "unstable")
    for regular in ("aaa", "bbb", "ccc"):
        stable = [float(point.shares[regular]) for point in points if point.stability == "stable"]
        assert max(stable) == pytest.approx(vertex, abs=1e-10)
    assert points.complete and not points.uncertified
    assert all(point.isolated for point in points)


@pytest.mark.parametrize(
    "name", [slow_if_taught(n) for n in CASES if n not in ("triggers, any change", "steep")]
)
def test_points_solve_the_enumerated_map_to_all_their_digits(name):
    model = CASES[name]()
    points = an.fixed_points(model, digits=45)
    assert points and points.exit_status == 0
    for point, *_ in points.families:
        shares = fractions(point.shares)
        assert min(shares) >= 0 and abs(sum(shares) - 1) < 1e-44
        assert (
            max(abs(a - b) for a, b in zip(enumerated(model, shares), shares, strict=True)) < 1e-43
        )


@pytest.mark.parametrize(
    "name",
    ["sampler", "table", "online", slow_if_taught("two teachers"), "one teacher without noise"],
)
def test_spectral_radii_are_those_of_differences_of_the_enumerated_map(name):
    model, tiny = CASES[name](), Fraction(1, 10**30)
    for point, *_ in an.fixed_points(model, digits=70).families:
        shares = fractions(point.shares)
        here, rows = enumerated(model, shares), []
        for g in range(len(shares) - 1):
            moved = [x + tiny * ((h == g) - (h == len(shares) - 1)) for h, x in enumerate(shares)]
            there = enumerated(model, moved)
            rows.append([int((a - b) / tiny**2) for a, b in zip(there[:-1], here, strict=False)])
        with mpmath.workdps(60):
            expected = max(map(abs, mpmath.eig(mpmath.matrix(rows), right=False))) / 10**30
            assert abs(point.spectral_radius.to_mpmath(30) - expected) < 1e-25
        low, high = point.spectral_bounds
        assert low <= point.spectral_radius <= high


@pytest.mark.slow
def test_the_symmetric_point_under_a_weak_prior():
    model = smith(concentration=40, K=10)
    found = spectrum(map_of(model), symmetric_point(model).state)
    assert float(found.radius) == pytest.approx(SMITH[40, 10][1], abs=1e-10)


def test_points_on_the_faces_are_exact():
    """Plurality of three without noise: any set of grammars in equal shares."""
    points = an.fixed_points(counted(plurality, K=3))
    subsets = [bits for bits in product((0, 1), repeat=3) if any(bits)]
    assert [p.rational for p in points] == sorted(
        tuple(Fraction(b, sum(s)) for b in s) for s in subsets
    )
    radii = {sum(map(bool, p.rational)): p.spectral_radius.rational for p in points}
    assert radii == {1: 0, 2: Fraction(3, 2), 3: Fraction(4, 3)}


def test_points_next_to_the_faces_keep_their_small_shares():
    """At a near vertex, a rival wins when it is heard twice in three, or ties at 1:1:1."""
    noise = Fraction(1, 10**40)
    points = an.fixed_points(counted(plurality, noisy(noise), K=3))
    assert len(points) == 7 and all(share > 0 for point in points for share in point.shares)
    assert float(points[-1].shares[1]) == pytest.approx(5 * float(noise / 2) ** 2, rel=1e-12, abs=0)
    assert str(points[-1].shares[0]).startswith("1 - 2.5")


def test_a_root_outside_the_simplex_is_no_fixed_point():
    def rule(n):
        first = [Fraction(1, 10), Fraction(7, 10), Fraction(9, 10)][n[0]]
        return [first, (1 - first) / 2, (1 - first) / 2]

    model = counted(rule, K=2)  # x' - x = 1/10 + x/5 - 2x²/5, with roots 0.809 and -0.309.
    assert isolate(chart_of(map_of(model), (0, 1, 1)), [-0.309, 0.6545, 0.6545]) is None
    (point,) = an.fixed_points(model)
    assert float(point.shares[0]) == pytest.approx((1 + 5**0.5) / 4)


def test_one_teacher_gives_the_prior_and_nothing_else():
    model = smith(K=4, teachers=1, concentration="2/7")
    points = an.fixed_points(model)
    assert points.complete and not points.continuum
    assert [p.rational for p in points] == [tuple(map(model.number, model.learner.rule.prior))]


def test_continua():
    everything = an.fixed_points(counted(copying, K=3))
    assert (everything.continuum, everything.complete, len(everything)) == (True, True, 0)
    edge = an.fixed_points(counted(lambda n: [n[0] + n[2] / 2, n[1] + n[2] / 2, 0], K=1))
    assert edge.continuum and [p.rational for p in edge] == [(0, 1, 0), (1, 0, 0)]
    assert all(p.stability == "marginal" and not p.isolated for p in edge)


def test_a_rotation_is_marginal():
    (point,) = an.fixed_points(counted(lambda n: [n[2], n[0], n[1]], K=1))
    assert (point.rational, point.stability, point.isolated) == ((THIRD,) * 3, "marginal", True)


@pytest.mark.parametrize(
    ("rows", "radius"),
    [
        ([[3, 1, 0], [0, 3, 1], [0, 0, 3]], 3),
        ([[0, 2, 0], [0, 0, 2], [2, 0, 0]], 2),
        ([[3, -4], [4, 3]], 5),
        ([[5, 0], [0, -5]], 5),
        ([[0, 1], [0, 0]], 0),
    ],
)
def test_bounds_on_awkward_spectra(rows, radius):
    with precision(400):
        low, high = radius_bounds(arb_mat(rows) / 7, 80)
        assert not (low > arb(radius) / 7 or high < arb(radius) / 7) and high - low < 1e-20


def test_results_pickle_and_refine():
    points = an.fixed_points(CASES["table"]())
    copy = pickle.loads(pickle.dumps(points))
    assert copy.fields() == points.fields()
    shares = fractions(copy[0].shares.refine(300))
    assert abs(enumerated(points.model, shares)[0] - shares[0]) < Fraction(1, 10**298)


def test_groups_add_up_the_shares():
    point = an.fixed_points(smith(2, 2, K=6))[-1]
    shares = list(map(float, point.shares))
    assert float(point.groups["H"]) == pytest.approx(shares[0] + shares[3], rel=1e-15)
    mine = point.shares.grouped({"starts with a": ["aa", 1], "all": range(4)})
    assert float(mine["starts with a"]) == pytest.approx(sum(shares[:2])) and mine["all"] == 1


def test_floats_find_the_same_points():
    model = smith(2, 2, K=6)
    exact = np.array([list(map(float, point.shares)) for point in an.fixed_points(model)])
    assert nm.fixed_points(model).values == pytest.approx(exact, abs=1e-12)


@pytest.mark.parametrize("name", ["sampler", "map", "table", "online", "triggers"])
def test_crosscheck_passes(name):
    check = an.crosscheck(CASES[name]())
    assert check.passed and not check.unresolved and check.max_error < 1e-9


def test_crosscheck_fails_when_a_backend_is_wrong(monkeypatch):
    from numeric.simplex.dynamics import FloatMap

    step = FloatMap.step
    monkeypatch.setattr(FloatMap, "step", lambda self, x: step(self, x ** (1 + 1e-7)))
    assert {c.quantity for c in an.crosscheck(CASES["table"]()).failures} >= {"map"}


@pytest.mark.parametrize(
    ("concentration", "last", "loses", "other"),
    [(1, 6, 6, 5), pytest.param(40, 7, 7, 7, marks=pytest.mark.slow)],
)
def test_smiths_critical_number_of_utterances(concentration, last, loses, other):
    found = an.bifurcations(smith(concentration=concentration), "K", over=(4, last))
    assert (found.loses_stability, found.first_other_stable) == (loses, other)
    assert not found.complete and [event.rational for event in found] == [other, loses]


def test_the_symmetric_state_is_found_under_a_partial_symmetry():
    model = counted(an.Posterior(["1/2", "1/4", "1/4"]), noisy("1/5"), K=2)
    for K, central, _ in an.bifurcations(model, "K", over=(3, 7)).stages:
        shares = fractions(central.shares)
        assert shares[1] == shares[2]
        if K < 6:
            assert abs(enumerated(model.subs(K=K), shares)[0] - shares[0]) < 1e-28


@pytest.mark.slow
def test_commands(cli, pdflatex):
    model = "regularity meanings=2 classes=2 concentration=1 noise=0.05"
    listed = cli(f"fixed-points {model} K=1 --format json --digits 5")
    assert (listed.status, listed.json["complete"]) == (0, True)
    (point,) = listed.json["fixed_points"]
    assert point["shares"] == ["0.33333", "0.16667", "0.16667", "0.33333"]
    assert point["groups"] == {"H": "0.66667", "L": "0.33333"}
    table = cli(f"fixed-points {model} K=6 --format csv").out.splitlines()
    assert len(table) == 6 and table[0].startswith("share_aa,share_ab,share_ba,share_bb,group_H")
    lines = ["fixed-points K=6", "orbit K=2 --start ab", "limit K=6 --start aa", "formula K=1"]
    lines += ["formula K=50 teachers=2", "bifurcations --vary K=1..5"]
    pdflatex(
        "\n".join(
            cli(f"{verb} {model} {rest} --format latex").out
            for verb, _, rest in (line.partition(" ") for line in lines)
        )
    )
    assert (
        "smaller K"
        in cli(
            "fixed-points regularity meanings=4 classes=4 concentration=1 noise=0.05 K=12"
        ).refusal
    )


def test_copying_one_utterance_fixes_every_state_with_any_teachers():
    points = an.fixed_points(counted(copying, K=4, teachers=2))
    assert points.complete and points.continuum and not len(points)


def test_laws_that_are_not_certified_do_not_make_every_state_fixed(monkeypatch):
    monkeypatch.setattr("analytic.proofs.fixed_points.affine.Affine.stationary", lambda *_: None)
    points = an.fixed_points(counted(copying, [[1, 0, 0], [0, 1, 0], [HALF, HALF, 0]], K=1))
    assert not points.continuum and not points.complete and points.exit_status == 3
