"""Claims on a rectangle about many grammars and communities, at a large K."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.krawczyk_batch import are_regular, stabilities
from analytic.algebra.taylor_forms import distinct_rows
from analytic.models.parse import expression
from analytic.proofs.claims.boxed import BoxSearch, box_of
from analytic.proofs.claims.boxed_states import Isolating
from analytic.proofs.claims.premises import Premises
from analytic.signs.syntax import parse_claim
from analytic.systems.choosing import system_of
from analytic.systems.families.box_values import InBox
from analytic.systems.families.boxes import is_fixed_by_symmetry, space_of, step_of

slow = pytest.mark.slow
A, B = an.Parameter("a"), an.Parameter("b")
SMITH = "0.05 <= noise <= 0.1 and 0.5 <= concentration <= 2"


def smith(K, **settings):
    return an.Regularity(meanings=2, classes=2, K=K, **settings)


def believer(n, K, select="sample"):
    """Each of n grammars errs with the chance a, and the first has the prior b."""
    speech = [[1 - A if u == g else A / (n - 1) for u in range(n)] for g in range(n)]
    prior = [B, *[(1 - B) / (n - 1)] * (n - 1)]
    return an.Model(speech, an.CountLearner(an.Posterior(prior, select=select)), K=K)


def switcher(K, **settings):
    """Three grammars, each with a sentence of its own that sends the others to a random guess."""
    speech = [[1 - A, 0, 0, A], [0, 1 - B, 0, B], [0, 0, "1/2", "1/2"]]
    stay = [[int(i == j) for j in range(3)] for i in range(3)]
    leave = [[0 if i == j else "1/2" for j in range(3)] for i in range(3)]
    moves = [[stay[i] if i == u else leave[i] for i in range(3)] for u in range(3)]
    return an.Model(speech, an.OnlineLearner(["1/3"] * 3, [*moves, stay]), K=K, **settings)


def plurality(counts):
    wins = [n == max(counts) for n in counts]
    return [Fraction(win, sum(wins)) for win in wins]


def census(model, values):
    points = an.fixed_points(model.subs(**values), digits=3)
    assert points.complete
    return len(points), sum(own.stability == "stable" for own in points)


def searched(model, claim, assume, is_brief=False):
    """The box and what the search alone leaves of it, with no sample put into the model."""
    claim, assumption = (parse_claim(text, list(model.free)) for text in (claim, assume))
    box = box_of(model, model.free, assumption)
    search = BoxSearch(model, claim, assumption, box, Premises(model, assumption, box).known)
    return box, search.doubtful(lambda point: None, is_brief)


@pytest.mark.parametrize(
    "model",
    [
        smith(12),
        smith(9, select=2),
        smith(7, select="map"),
        believer(3, 14),
        believer(3, 8, "map"),
        believer(4, 7),
        an.Model(believer(3, 1).emissions, an.CountLearner(plurality), K=7),
        switcher(13),
        switcher(12, teachers=3),
    ],
    ids=str,
)
def test_bounds_hold_the_exact_map_and_its_slopes(model):
    draw, names, size = random.Random(5), list(model.free), model.dimension
    step, tiny = step_of(model), Fraction(1, 10**30)

    def exact(system, z):
        return np.array(system.in_fractions([*z, 1 - sum(z)])[:-1])

    for width, _ in product((0.05, 0.01, 1e-7), range(2)):
        lows = np.array([[draw.uniform(0.01, 0.26) for _ in range(size + len(names))]])
        box = Intervals(lows, lows + width)
        with np.errstate(all="ignore"):
            image, slopes = step(box[:, :size], InBox(names, box[:, size:]))
        point = [round(Fraction(v + width * draw.choice([0.02, 0.98])), 10) for v in lows[0]]
        system = system_of(model.subs(**dict(zip(names, point[size:], strict=True))))
        z, value = point[:size], exact(system, point[:size])
        moved = [exact(system, [x + tiny * (j == k) for j, x in enumerate(z)]) for k in range(size)]
        for true, found in ((value, image[0]), ((moved - value) / tiny, slopes[0])):
            assert ((true.astype(float) >= found.low) & (true.astype(float) <= found.high)).all()
            assert width > 1e-6 or (found.width < 1e-3).all()


def test_a_choice_that_jumps_inside_the_box_is_bounded_on_both_sides():
    model, state = believer(3, 6, "map"), [Fraction(2, 5), Fraction(2, 5), Fraction(1, 5)]
    values = InBox(["a", "b"], Intervals(np.array([[0.2, 0.33]]), np.array([[0.2, 0.34]])))
    with np.errstate(all="ignore"):
        image = step_of(model)(Intervals.of([state[:2]]), values)[0][0, 0]
    priors = "0.331", "1/3", "0.339"
    shares = [system_of(model.subs(a="1/5", b=b)).in_fractions(state)[0] for b in priors]
    assert image.low <= shares[0] < shares[1] < shares[2] <= image.high


def test_what_is_heard_has_the_fixed_points_and_eigenvalues_of_the_model():
    model, values = smith(6), {"concentration": 1.0, "noise": 0.0625}
    space, box = space_of(model), InBox(list(values), Intervals.of(np.array([[*values.values()]])))
    for point in an.fixed_points(model.subs(**values), digits=12):
        shares = [an.Parameter(f"s{g}") for g in range(4)]
        known = {**values, **{f"s{g}": float(own) for g, own in enumerate(point.shares)}}
        z = np.array([[own.evaluate(known, float) for own in space.place(shares)]])
        image, slopes = space.step(Intervals.of(z), box)
        assert np.allclose(image.middle, z, atol=1e-9)
        radius = np.abs(np.linalg.eigvals(slopes.middle)).max()
        assert radius == pytest.approx(float(point.spectral_radius), abs=1e-7)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_what_is_shown_of_a_box_of_matrices_holds_of_those_in_it(size):
    draw = np.random.default_rng(size)
    middles = draw.normal(size=(3000, size, size)) * draw.uniform(0.2, 1.2, (3000, 1, 1))
    radii = draw.uniform(size=middles.shape) * draw.choice([1e-6, 0.05, 0.3], (3000, 1, 1))
    matrices = Intervals(middles - radii, middles + radii)
    with np.errstate(all="ignore"):
        (is_stable, is_unstable), is_regular = stabilities(matrices), are_regular(matrices)
    assert min(is_stable.sum(), is_unstable.sum(), is_regular.sum()) > 150
    for _ in range(8):
        own = middles + radii * draw.choice([-1, 1], middles.shape)
        radius = np.abs(np.linalg.eigvals(own)).max(-1)
        assert (radius[is_stable] < 1).all() and (radius[is_unstable] > 1).all()
        assert (np.linalg.det(own) * np.linalg.det(middles) > 0)[is_regular].all()


@pytest.mark.parametrize("largest", [3, 10**9])
def test_distinct_rows_are_those_of_numpy(largest):
    rows = np.random.default_rng(1).integers(-largest, largest, (40, 5))[np.arange(90) % 37]
    _, firsts, places = np.unique(rows, True, True, axis=0)
    assert all(map(np.array_equal, distinct_rows(rows), (firsts, places.ravel())))


def _case(model, assume, *marks):
    return pytest.param(model, assume, marks=marks, id=f"{model}: {assume}")


@pytest.mark.parametrize(
    ("model", "assume"),
    [
        _case(smith(10, select=2), SMITH, slow),
        _case(smith(10, select="map"), SMITH),
        _case(smith(40), SMITH, slow),
        _case(believer(3, 40), "0.1 <= a <= 0.2 and 0.3 <= b <= 0.5"),
        _case(believer(4, 10), "0.1 <= a <= 0.2 and 0.3 <= b <= 0.5", slow),
        _case(switcher(10), "0.4 <= a <= 0.6 and 0.4 <= b <= 0.6"),
        _case(
            an.Population(an.Batch(K=100, a="0.3"), communities=3),
            "0.2 <= b <= 0.4 and 0.01 <= mixing <= 0.05",
            slow,
        ),
        # Just outside the domain, an eigenvalue passes 1.
        _case(
            an.Population(an.TLA(K=60), communities=2, mixing="0.1"),
            "0.12 <= a <= 0.22 and 0.35 <= b <= 0.36",
        ),
        # A repelling zero of f - x lies just outside the domain, at either end.
        *(
            _case(an.Population(an.TLA(K=100), communities=2, mixing="0.05"), assume)
            for assume in (
                "0.1 <= a <= 0.3 and 0.5 <= b <= 0.7",
                "0.5 <= a <= 0.7 and 0.1 <= b <= 0.3",
            )
        ),
    ],
)
def test_the_counts_at_the_corners_are_proved_throughout(model, assume):
    box = box_of(model, model.free, parse_claim(assume, list(model.free)))
    corners = (dict(zip(box, ends, strict=True)) for ends in product(*box.values()))
    ((count, stable),) = {census(model, values) for values in corners}
    assert not searched(model, f"count == {count} and stable_count == {stable}", assume)[1]
    assert searched(model, f"count != {count} or stable_count != {stable}", assume, True)[1]


def test_a_stable_state_that_is_nearer_to_a_corner_than_floats_tell_is_counted():
    assume = "0.1 <= a <= 0.2 and 0.8 <= b <= 0.9"
    assert not searched(switcher(100), "count == 1 and stable_count == 1", assume)[1]


@slow
@pytest.mark.parametrize(
    ("model", "claim", "others", "name", "ends"),
    [
        # The last two ends are on either side of a threshold that `bifurcations` certifies.
        (smith(10), "count == 9", "0.5 <= concentration <= 0.6", "noise", "0.09 0.104 0.1091"),
        (smith(10), "stable_count == 2", "1.9 <= concentration <= 2", "noise", "0.17 0.195 0.2047"),
        (believer(3, 10), "count == 7", "0.45 <= b <= 0.5", "a", "0.2 0.25 0.2535"),
        (believer(3, 10), "stable_count == 3", "0.45 <= b <= 0.5", "a", "0.24 0.31 0.3223"),
        (
            an.Population(an.Bayes(K=40, prior="0.6"), communities=2),
            "count == 9",
            "0.15 <= noise <= 0.2",
            "mixing",
            "0.1 0.255 0.25603",
        ),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_a_rectangle_is_proved_only_short_of_a_threshold(model, claim, others, name, ends):
    first, short, past = ends.split()
    assert not searched(model, claim, f"{others} and {first} <= {name} <= {short}")[1]
    box, left = searched(model, claim, f"{others} and {short} <= {name} <= {past}", True)
    corners = [dict(zip(box, own, strict=True)) for own in product(*box.values())]
    wanted = int(claim.split()[-1])
    failures = [own for own in corners if census(model, own)["stable" in claim] != wanted]
    assert failures
    for values in failures:
        assert any(all(a <= values[n] <= b for n, (a, b) in own.items()) for own in left)


@slow
def test_an_unstable_fixed_point_that_touches_the_domain_changes_the_count():
    """(1, 0) is always fixed, and (0, 0) only where a is 0. The slope there is 3/2."""
    model = an.Map({"x": "x + (1 - x)*(x/2 + a**2)", "y": "b*y"}, a="-1/2..1/2", b="0..1/2")
    for claim in ("count == 1", "count <= 1"):
        assert searched(model, claim, "-0.1 <= a <= 0.3 and 0.1 <= b <= 0.2", True)[1]
    assert not searched(model, "stable_count == 1", "-0.1 <= a <= 0.3 and 0.1 <= b <= 0.2")[1]
    assert not searched(model, "count == 1", "0.1 <= a <= 0.3 and 0.1 <= b <= 0.2")[1]


def test_an_unstable_corner_is_there_at_most_once():
    model = an.Map({"x": "x + a*x*(1 - x)", "y": "b*y"}, a="0..1", b="0..1")
    assume = "0.4 <= a <= 0.6 and 0.1 <= b <= 0.2"
    assert not searched(model, "count <= 2 and stable_count == 1", assume)[1]
    assert searched(model, "count == 1", assume, True)[1]


def test_a_side_that_is_thinner_than_floats_is_counted_where_it_holds_models(monkeypatch):
    """No float lies between the ends of a."""
    places, examine = [], Isolating.examine

    def watched(self, values, cells):
        places.append(values.ranges["a"])
        return examine(self, values, cells)

    monkeypatch.setattr(Isolating, "examine", watched)
    model = an.Map({"x": "(a + x)/4", "y": "b*y"}, a="0..1", b="0..1")
    assert not searched(model, "count == 1", "0.1 <= a <= 0.1 + 1e-25 and 0.1 <= b <= 0.2")[1]
    assert places
    assert all(own.low.item() < Fraction(1, 10) < own.high.item() for own in places)


@pytest.mark.parametrize(
    "formulas",
    [
        {"x": "1/2 + (x - 1/2)*(1/2 + RISE*x*(1 - x))", "y": "y/2"},
        {"x": "1/2 - (x - 1/2)*(1/2 + RISE*x*(1 - x))", "y": "y/2"},
        {"x": "1/2 - (y - 1/2)*(1/2 + RISE*y*(1 - y))", "y": "x"},
    ],
    ids=["pitchfork", "flip", "Neimark-Sacker"],
)
def test_a_tiny_island_of_instability_is_found(formulas):
    """The middle is unstable where RISE > 2, which is within 10^-6/√5 of one point."""
    rise = "2.4/(1 + 10^12*((a - 0.1371)^2 + (b - 0.1713)^2))"
    model = an.Map({n: f.replace("RISE", rise) for n, f in formulas.items()}, a="0..1", b="0..1")
    assume = "0.1 <= a <= 0.2 and 0.1 <= b <= 0.2"
    found = an.verify(model, "stable_count == 1", assume=assume, timeout=None).counterexample
    a, b = found["a"].rational - Fraction("0.1371"), found["b"].rational - Fraction("0.1713")
    assert 5 * 10**12 * (a * a + b * b) <= 1


def test_a_narrow_bump_hides_no_fixed_points():
    """f(x)/x is 1/2 away from the bump, and above 1 at its top. So there are three."""
    bump = "x/2 + x*(1 - x)*(1 + a)*exp(-10^10*(x - 0.3171)^2)"
    model = an.Map({"x": bump, "y": "b*y"}, a="0..1/2", b="0..1")
    assume = "0.1 <= a <= 0.2 and 0.1 <= b <= 0.2"
    assert an.verify(model, "count == 3", assume=assume, timeout=None).verdict == "proved"
    assert an.verify(model, "count == 1", assume=assume, timeout=None).verdict == "refuted"


def test_a_claim_may_join_counts_and_parameters():
    claim = "count == 9 and (noise < 0.08 or concentration*noise > 0.035)"
    assert not searched(smith(12, select="map"), claim, SMITH)[1]


@pytest.mark.parametrize(
    ("K", "claim", "assume", "verdict"),
    [
        (14, "unstable(uniform)", SMITH, "proved"),
        (10, "stable(uniform)", "0.235 <= noise <= 0.3 and 0.5 <= concentration <= 2", "proved"),
        # The symmetric state turns stable at 0.2319998 where the concentration is 1/2.
        (10, "stable(uniform)", "0.2319 <= noise <= 0.3 and 0.5 <= concentration <= 2", "refuted"),
    ],
)
def test_the_symmetric_state(K, claim, assume, verdict):
    assert an.verify(smith(K), claim, assume=assume, timeout=None).verdict == verdict


@slow
def test_bounds_refute_a_count_where_the_list_of_fixed_points_is_not_complete():
    """At so large a K each set of the four grammars has a fixed point at which they tie: 15."""
    model, assume = believer(4, 40), "0.1 <= a <= 0.12 and 0.3 <= b <= 0.35"
    assert an.verify(model, "count == 16", assume=assume, timeout=None).verdict == "refuted"


@pytest.mark.parametrize(("prior", "is_fixed"), [("1/2", True), ("0.501", False)])
def test_equal_shares_are_fixed_only_by_a_symmetry(prior, is_fixed):
    model, halves = (
        an.Population(an.Bayes(K=30, prior=prior), communities=2),
        [expression("1/2")] * 4,
    )
    assert is_fixed_by_symmetry(model, halves, False) == is_fixed
    fitter = an.Population(an.Bayes(K=30, prior=prior), communities=2, fitness=[1, 2])
    assert not is_fixed_by_symmetry(fitter, halves, False)
    quarters = [expression("1/4")] * 4
    assert not is_fixed_by_symmetry(smith(5), quarters, False)
    assert not is_fixed_by_symmetry(believer(4, 5), quarters, True)


def test_the_even_state_of_communities_at_a_large_K():
    model = an.Population(an.Bayes(K=100, prior="1/2"), communities=3)
    assume = "0.05 <= noise <= 0.1 and 0.01 <= mixing <= 0.05"
    assert an.verify(model, "unstable(uniform)", assume=assume, timeout=None)
