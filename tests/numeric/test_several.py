"""Populations and typed maps of several variables in floats, against plain loops."""

import csv
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.cli._grids import read_grid
from analytic.cli.loading import Named
from numeric.several import communities

OK, CYCLE, UNRESOLVED = nm.Status.OK, nm.Status.CYCLE, nm.Status.UNRESOLVED
BAYES = an.Bayes(prior="3/5", noise="1/20", K=5)
EVEN = an.Bayes(prior="1/2", noise="1/20", K=5)
NOWAK = an.Nowak(n=3, a="1/5", q="19/20")
REGULARITY = an.Regularity(meanings=2, classes=2, K=3, concentration=1, noise="1/20")
CONTACT = [[0.7, 0.3, 0], [0.1, 0.5, 0.4], [0, 1, 0]]


def plain_step(learners, contact, turnover, fitness, state):
    """The definition, one community at a time, on full rows of shares."""
    taught = []
    for x in state:
        w = [1] * len(x) if fitness is None else fitness
        w = [sum(a * s for a, s in zip(row, x)) if np.ndim(row) else row for row in w]  # noqa: B905
        taught.append(np.multiply(x, w) / np.dot(x, w))
    after = []
    for learner, row, x in zip(learners, contact, state, strict=True):
        heard = sum(chance * shares for chance, shares in zip(row, taught, strict=True))
        new = nm.step(learner, heard if len(x) > 2 else min(heard[0], 1))
        after.append(
            (1 - turnover) * x + turnover * np.array(new if len(x) > 2 else [new, 1 - new])
        )
    return np.array(after)


CASES = [
    ([BAYES, EVEN, BAYES.subs(K=4, teachers=2)], 1, None),
    ([an.TLA(a=0.3, b=0.5, K=4), an.Cue(p=0.9, threshold=0.5, K=7), an.Map("x**2")], 0.25, [1, 3]),
    ([an.Cue(p=0.9, threshold=0.5, K="inf")] * 3, 0.5, [[1, 2], [0, 1]]),
    ([REGULARITY] * 3, 0.5, [1, 2, 3, 1]),
    ([NOWAK] * 3, 1, [[1, 2, 0], [1, 1, 1], [3, 0, 2]]),
]


def population(learners, turnover, fitness):
    given = dict(zip("abc", learners, strict=True))
    return an.Population(given, contact=CONTACT, turnover=turnover, fitness=fitness)


def seen(state):
    return state[..., 0] if state.shape[-1] == 2 else state


@pytest.mark.parametrize(("learners", "turnover", "fitness"), CASES)
def test_orbits_and_slopes_follow_the_definition(learners, turnover, fitness):
    model, size = population(learners, turnover, fitness), len(learners[0].grammars)
    path = [np.random.default_rng(size).dirichlet(np.ones(size), 3)]
    for _ in range(4):
        path.append(plain_step(learners, CONTACT, turnover, fitness, path[-1]))
    start = seen(path[0])
    assert nm.orbit(model, start, 4) == pytest.approx(seen(np.array(path)), abs=1e-13)
    assert nm.step(model, start) == pytest.approx(seen(path[1]), abs=1e-14)
    push = 1e-6 * (path[2] - path[0])
    up, down = (
        plain_step(learners, CONTACT, turnover, fitness, path[0] + s) for s in (push, -push)
    )
    found = np.tensordot(nm.slope(model, start), seen(push), start.ndim)
    assert found == pytest.approx(seen(up - down) / 2, abs=1e-13)


@pytest.mark.parametrize("case", [0, 3])
@pytest.mark.parametrize("agents", [True, False])
def test_finite_communities_have_the_map_as_their_mean(case, agents):
    learners, _, fitness = CASES[case]
    fitness, size = fitness or [[1, 4], [1, 2]], len(learners[0].grammars)
    model = population(learners, "1/3", fitness).subs(sizes=[20, 40, 100])
    start = (
        np.array(
            [[2, 8], [9, 1], [5, 5]] if size == 2 else [[1, 2, 3, 4], [7, 1, 1, 1], [0, 0, 5, 5]]
        )
        / 10
    )
    runs = nm.simulate(model, seen(start), 1, replicates=2000, seed=1, agents=agents)
    assert runs.sizes.tolist() == [20, 40, 100]
    expected = seen(plain_step(learners, CONTACT, 1 / 3, fitness, start))
    assert (
        abs(runs[:, 1].mean(axis=0) - expected) < 4.5 * runs[:, 1].std(axis=0) / 2000**0.5
    ).all()
    changed = np.abs(np.diff(runs.speakers, axis=1)).reshape(2000, 3, -1).max(axis=(0, 2))
    assert (changed <= [7, 14, 34]).all()


def test_size_is_divided_among_the_communities():
    model = an.Population(BAYES, communities=3, mixing=0.1)
    assert nm.simulate(model, 0.5, 1, size=10).sizes.tolist() == [4, 3, 3]
    assert nm.simulate(model.subs(sizes=[1, 1, 2]), 0.5, 1, size=8).sizes.tolist() == [2, 2, 4]
    for size, fault in ((2, "no speaker"), (None, "needs a size")):
        with pytest.raises(nm.InputError, match=fault):
            nm.simulate(model, 0.5, 1, size=size)
    with pytest.raises(nm.NotApplicable):
        nm.simulate(an.Population(NOWAK, turnover=0.5), "uniform", size=9, agents=True)


def test_without_mixing_the_fixed_points_are_the_product_of_the_single_lists():
    single = nm.fixed_points(BAYES).values
    found = nm.fixed_points(an.Population(BAYES, communities=4, mixing=0))
    assert found.values == pytest.approx(np.array([*itertools.product(single, repeat=4)]))
    assert found.ok and found.stable.sum() == 16


def test_one_community_has_one_variable():
    assert nm.orbit(an.Population(BAYES), 0.4).tolist() == nm.orbit(BAYES, 0.4).tolist()
    slow = an.Population(BAYES, turnover="1/1000000000")
    assert nm.fixed_points(slow).values == pytest.approx(nm.fixed_points(BAYES).values, rel=1e-12)
    assert nm.limit(slow, [0.4, 0.6]).values == pytest.approx(nm.limit(BAYES, [0.4, 0.6]).values)
    # Copying with these payoffs has its watershed where 3x = x + 2(1 - x).
    game = an.Population(an.Map("x"), fitness=[[3, 0], [1, 2]])
    assert nm.limit(game, [0.49, 0.5, 0.51]).values.tolist() == [0, 0.5, 1]


def test_learners_with_a_jump_rest_only_on_their_levels():
    cue = an.Cue(p=1, threshold=0.5, K="inf")
    for fitness in ([1, 2], [[1, 0], [0, 2]]):
        model = an.Population(cue, fitness=fitness, turnover=0.5)
        assert nm.fixed_points(model).values.tolist() == [0, 1]
        assert an.crosscheck(model).passed
    found = nm.fixed_points(an.Population(cue, communities=2), mixing=[0.2, 0.8])
    assert found.stable.sum(axis=1).tolist() == [4, 2]


def test_a_solution_just_outside_the_domain_is_no_fixed_point():
    # Each step adds 1e-14 to p, whose slope at 0 is 2.
    model = an.Map({"p": "1 - (1 - 1e-14)*(1 - p)**2", "q": "q/2"})
    assert nm.fixed_points(model).values == pytest.approx(np.array([[1, 0]]))


def test_an_end_that_goes_exactly_to_a_repelling_end_stays_there():
    model = an.Population(an.Map("12/5*x*(1 - x)"), communities=2, mixing=0.05)
    assert nm.limit(model, [1, 1]).values.tolist() == [0, 0]


def test_a_symmetric_start_keeps_its_symmetry_and_no_other_does():
    squares = {n: f"{n}**2/(a**2 + b**2 + c**2)" for n in "abc"}
    model = an.Map(squares, simplex=True)
    assert nm.limit(model, [0.4, 0.4, 0.2]).values.tolist() == [0.5, 0.5, 0]
    nearly = [Fraction(2, 5) + Fraction(1, 10**30), Fraction(2, 5) - Fraction(1, 10**30), "1/5"]
    assert nm.limit(model, nearly).values[0] != 0.5
    rivals = an.Map({"p": "p**2/(p**2 + w*q**2 + 1/9)", "q": "q**2/(p**2 + q**2 + 1/9)"})
    found = nm.limit(rivals, [0.5, 0.5], w=[Fraction(1), 1 + Fraction(1, 10**20)])
    assert found.status.tolist() == [OK, UNRESOLVED]
    assert found[0] == pytest.approx([1 / 3, 1 / 3])


def test_rounding_does_not_choose_a_side_of_a_watershed():
    model = an.Population(EVEN, communities=2, mixing=0.4)
    assert nm.limit(model, [0.5, 0.5]).values.tolist() == [0.5, 0.5]
    assert nm.limit(model, [0.3, 0.7]).status == UNRESOLVED
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, [0.3, 0.7], 200)


def test_a_share_that_rounds_to_one_comes_back():
    model = an.Map({"p": "p*(1 + 99*q)/(p*(1 + 99*q) + 2*(1 - p))", "q": "q*9/10"})
    odds, q, expected = Fraction(1), Fraction(1), []
    for _ in range(200):
        odds, q = odds * (1 + 99 * q) / 2, q * Fraction(9, 10)
        expected.append(float(odds / (1 + odds)))
    assert max(expected) == 1 and expected[-1] < 1e-3
    assert nm.orbit(model, [0.5, 1], 200)[1:, 0] == pytest.approx(expected, rel=1e-10)


def test_typed_maps_with_functions_and_schedules():
    model = an.Map({"p": "1/(1 + exp(-b*(q - 1/2)))", "q": "tanh(p)*sqrt(q)"})
    path = [(0.2, 0.9)]
    for b in (1, -3, 8):
        p, q = path[-1]
        path.append((1 / (1 + math.exp(-b * (q - 0.5))), math.tanh(p) * math.sqrt(q)))
    found = nm.orbit(model, "q=0.9,p=0.2", schedule={"b": [1, -3, 8]})
    assert found == pytest.approx(np.array(path), rel=1e-13)


def test_points_at_which_formulas_are_no_map_are_marked():
    model = an.Map({"p": "r*p*(1 - p)", "q": "(p + q)/2"})
    found = nm.sweep(model, {"r": [2.5, 3.2, 4.5]}, [0.3, 0.3])
    assert found.status.tolist() == [OK, CYCLE, nm.Status.INVALID]
    assert found[0] == pytest.approx([0.6, 0.6])
    cycle = nm.basins(model.subs(r=3.2), [[0.3, 0.3], [0.8, 0.1]])
    assert cycle.periods.tolist() == [2] and cycle.labels.tolist() == [0, 0]
    assert cycle.attractors[0, 0] == pytest.approx((4.2 - math.sqrt(0.2 * 4.2)) / 6.4)


def test_a_sweep_agrees_with_single_models():
    model = an.Population(an.Bayes(prior=0.6), communities=3, network="line")
    vary = {"K": [3, 4], "mixing": [0, 0.3, 2], "turnover": [0.5, 1], "noise": [0.05, 0.5]}
    found = nm.sweep(model, vary, [0.1, 0.5, 0.9], 3)
    assert (found.status[:, 2] == nm.Status.INVALID).all()
    for index in itertools.product(range(2), repeat=4):
        single = model.subs(**{name: vary[name][i] for name, i in zip(vary, index, strict=True)})
        assert found[index] == pytest.approx(nm.orbit(single, [0.1, 0.5, 0.9], 3)[-1], abs=1e-14)


def test_a_sweep_over_the_number_of_communities_is_padded():
    model = an.Population(BAYES, communities=2, mixing=0.01)
    found = nm.sweep(model, {"turnover": [1, 0.5], "communities": [1, 2, 3]})
    assert found.stable.sum(axis=2).tolist() == [[2, 4, 8]] * 2
    assert np.isnan(found[0, :, 0]).tolist() == [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
    ends = nm.sweep(model, {"communities": [1, 3]}, [[0.1], [0.9]])
    assert list(ends.axes)[0] == "communities"  # noqa: RUF015
    assert ends[1, :, 2] == pytest.approx(nm.limit(BAYES, [0.1, 0.9]).values)
    with pytest.raises(nm.InputError, match="one start for all"):
        nm.sweep(model, {"communities": [2, 3]}, [0.1, 0.9])


def test_results_name_their_communities_in_every_file(tmp_path):
    model = an.Population(REGULARITY, communities=["north", "south"], mixing=0.1, sizes=[5, 7])
    runs = nm.simulate(model, {"north": "aa", "south": "bb"}, 1, seed=1)
    runs.save(tmp_path / "runs.csv")
    with (tmp_path / "runs.csv").open() as stream:
        first = next(csv.DictReader(stream))
    assert [name for name, cell in first.items() if cell == "1.0"] == [
        "value_north_aa",
        "value_south_bb",
    ]
    runs.save(tmp_path / "runs.npz")
    again = nm.load(tmp_path / "runs.npz")
    assert again.communities == ("north", "south")
    assert again.speakers.sum(axis=3).tolist() == [[[5, 7], [5, 7]]]
    nm.limit(BAYES, 0.5).save(tmp_path / "plain.npz")
    for name, version in (("runs", 2), ("plain", 1)):
        with np.load(tmp_path / f"{name}.npz") as saved:
            assert saved["format_version"] == version


def test_the_start_of_one_population_may_be_named_in_text():
    assert nm.orbit(BAYES, ["h1=0.25", {"h0": "1/5"}], 0).tolist() == [[0.75, 0.2]]
    assert nm.orbit(REGULARITY, "bb=0.8, ab=0.2", 0).tolist() == [[0, 0.2, 0, 0.8]]


def test_starts_of_the_wrong_shape_are_refused():
    model = an.Population(BAYES, communities=3, mixing=0.1)
    for start, fault in (([0.1, 0.2], "3 communities"), ([0, 2, 0], "outside"), ("h7", "h7")):
        with pytest.raises(nm.InputError, match=fault):
            nm.step(model, start)


def test_the_command_line_reads_grids_of_starts():
    settings = ["prior=0.6", "noise=0.05", "communities=2"]
    _, axes, starts = read_grid(Named("bayes", settings), ["K=3..4"], ["0..1:2,1/3", "h0;h1"])
    assert axes["K"].tolist() == [3, 4]
    assert starts.tolist() == [[0, Fraction(1, 3)], [1, Fraction(1, 3)], [1, 0]]
    model, _, start = read_grid(Named("bayes", settings[:2]), ["turnover=1"], ["h1=0.2"])
    assert isinstance(model, an.Population) and start == Fraction(4, 5)


@pytest.mark.parametrize("case", [0, pytest.param(3, marks=pytest.mark.slow)])
def test_crosscheck_agrees_and_notices_a_fault(case, monkeypatch):
    model = population(*CASES[case])
    assert an.crosscheck(model, agents=2000).passed
    monkeypatch.setattr(communities.Communities, "_heard", lambda self, at, taught: taught)
    assert "map" in {failure.quantity for failure in an.crosscheck(model).failures}


def ring_orbit(learner, start, mixing, turnover, generations):
    path = [start]
    for _ in range(generations):
        x = path[-1]
        heard = (1 - mixing) * x + mixing * (np.roll(x, 1) + np.roll(x, -1)) / 2
        path.append((1 - turnover) * x + turnover * nm.step(learner, heard.clip(0, 1)))
    return np.array(path)


def test_a_large_network_has_limits_with_evidence():
    model = an.Population(BAYES, communities=500, network="ring", mixing=0.1)
    start = np.random.default_rng(0).random(500)
    found = nm.limit(model, start)
    assert found.ok
    assert found.values == pytest.approx(ring_orbit(BAYES, start, 0.1, 1, 200)[-1], abs=1e-10)
    watershed = nm.fixed_points(BAYES)[1]
    assert nm.limit(model, watershed).status == UNRESOLVED
    with pytest.raises(nm.LimitError, match="fewer communities"):
        nm.fixed_points(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    "learner", [BAYES, an.TLA(a=0.3, b=0.5, K=9), an.Cue(p=1, threshold=0.4, K=60)]
)
def test_the_compiled_loop_follows_the_definition(learner, monkeypatch):
    monkeypatch.setattr(communities, "_WORTH_COMPILING", 0)
    pairs = [(str(n + 1), str(m + 1)) for n in range(203) for m in {n // 2, n // 3} - {n}]
    model = an.Population(learner, communities=203, network=pairs, mixing=0.3, turnover=0.75)
    contact = np.zeros((203, 203))
    for a, b in pairs:
        contact[int(a) - 1, int(b) - 1] = contact[int(b) - 1, int(a) - 1] = 1
    contact = 0.7 * np.eye(203) + 0.3 * contact / contact.sum(axis=1, keepdims=True)
    if learner is BAYES:  # Neighbours are then heard unequally, and no community hears itself.
        weights = (contact > 0) * (1 - np.eye(203, dtype=int)) * np.arange(1, 204)
        rows = [[Fraction(int(w), int(row.sum())) if w else 0 for w in row] for row in weights]
        model, contact = an.Population(learner, contact=rows, turnover=0.75), np.array(rows, float)
    path = [np.random.default_rng(0).random(203)]
    for _ in range(150):
        path.append(path[-1] / 4 + 0.75 * nm.step(learner, (contact @ path[-1]).clip(0, 1)))
    monkeypatch.delattr("numeric.simplex.kernel.traced")
    assert nm.orbit(model, path[0], 150) == pytest.approx(np.array(path), rel=1e-8, abs=1e-200)
    last = nm.sweep(model, {}, path[0], 7, keep=2).values
    assert last == pytest.approx(np.array(path[6:8]), rel=1e-8, abs=1e-200)


@pytest.mark.slow
@pytest.mark.parametrize("fitness", [[1, 1.25], [[2, 0], [1, 3]]])
def test_the_compiled_loop_weighs_teachers(fitness, monkeypatch):
    monkeypatch.setattr(communities, "_WORTH_COMPILING", 0)
    model = an.Population(BAYES, communities=101, network="ring", mixing=0.1, fitness=fitness)
    path = [np.random.default_rng(0).random(101)]
    for _ in range(60):
        shares = np.stack([path[-1], 1 - path[-1]])
        weighted = shares * (fitness @ shares if np.ndim(fitness) == 2 else np.c_[fitness])
        taught = weighted[0] / weighted.sum(axis=0)
        path.append(nm.step(BAYES, 0.9 * taught + (np.roll(taught, 1) + np.roll(taught, -1)) / 20))
    with monkeypatch.context() as patch:
        patch.delattr("numeric.simplex.kernel.traced")
        assert nm.orbit(model, path[0], 60) == pytest.approx(np.array(path), rel=1e-8)
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, nm.fixed_points(an.Population(BAYES, fitness=fitness))[1], 200)


@pytest.mark.slow
def test_errors_spread_by_neighbours_alone(monkeypatch):
    """No community hears itself, so that each error comes from the others."""
    monkeypatch.setattr(communities, "_WORTH_COMPILING", 0)
    model = an.Population(BAYES, communities=300, network="ring", mixing=1)
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, nm.fixed_points(BAYES)[1], 200)


@pytest.mark.parametrize("weight", [1.25, 1.3])
def test_doubt_is_seen_among_many_communities_that_stay_alike(weight):
    """The start is the float next to a repelling point, which the true orbit leaves."""
    start = nm.fixed_points(an.Population(BAYES, fitness=[1, weight]))[1]
    model = an.Population(BAYES, communities=101, network="ring", mixing=0.1, fitness=[1, weight])
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, start, 200)


@pytest.mark.slow
def test_the_compiled_loop_gives_up_where_rounding_decides(monkeypatch):
    monkeypatch.setattr(communities, "_WORTH_COMPILING", 0)
    model = an.Population(BAYES, communities=300, network="ring", mixing=0.1)
    with pytest.warns(RuntimeWarning, match="rounding"):
        nm.orbit(model, nm.fixed_points(BAYES)[1], 200)


def test_communities_of_an_online_learner_at_infinite_K():
    """The learner multiplies the odds by 0.7/0.5, and a fitness of 1 against 2 halves them."""
    learner = an.TLA(a=0.3, b=0.5, K="inf")
    pair = an.Population(learner, communities=2, mixing=0.1)
    assert nm.fixed_points(pair).multipliers == pytest.approx([1.4, 1 / 1.4])
    assert nm.limit(pair, [0.3, 0]).values == pytest.approx([1, 1])
    found = nm.fixed_points(an.Population(learner, communities=1, fitness=[1, 2]))
    assert found.status == OK and found.multipliers == pytest.approx([0.7, 1 / 0.7])


@pytest.mark.filterwarnings("error")
def test_an_infinite_slope_in_a_community_is_undecided_and_gives_no_warning():
    found = nm.fixed_points(an.Population(an.Map("sqrt(x)"), communities=2, mixing=0.1))
    assert found.stability.tolist() == ["undecided", "stable"]
