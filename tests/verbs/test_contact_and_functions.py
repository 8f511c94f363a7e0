"""Networks as arrays, the causes that a search gives for its doubt, and ranges with functions."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.verbs import several_fixed_points
from numeric.several import communities

BAYES = an.Bayes(prior=0.6, noise=0.05, K=5)


def test_an_edge_list_means_the_same_in_every_form():
    pairs, text = [(7, 3), (3, 10), (10, 7), (3, 7), (10, 2)], "7,3;3,10;10,7;3,7;10,2"
    named = [(str(a), str(b)) for a, b in pairs]
    tenths = [[4, 0, 0, 6], [0, 4, 3, 3], [0, 3, 4, 3], [2, 2, 2, 4]]
    arrays = np.array(pairs), np.array(named)
    for form in (pairs, named, *arrays, tuple(pairs), text, [("from", "to"), *named]):
        model = pickle.loads(pickle.dumps(an.Population(BAYES, network=form, mixing="3/5")))
        assert model.names == ("2", "3", "7", "10")
        assert [{k: 10 * model.number(c) for k, c in row} for row in model.contact] == [
            {k: n for k, n in enumerate(row) if n} for row in tenths
        ]
        assert text in str(model) and model == an.Population(BAYES, network=text, mixing="3/5")


def test_an_array_of_links_is_copied_and_checked():
    pairs = np.array([[1, 2], [2, 3]])
    model = an.Population(BAYES, network=pairs)
    pairs[1] = 2
    assert "1,2;2,3" in str(model.subs(mixing=0.1))
    with pytest.raises(an.InputError, match="linked to itself"):
        an.Population(BAYES, network=pairs)


@pytest.mark.slow
@pytest.mark.parametrize(("K", "generations"), [(5, 12), (7, 150), (8, 12), (30, 150)])
def test_a_lattice_with_stray_links_follows_the_definition(K, generations, monkeypatch):
    """It has long runs of links, links in none, and more communities than one block."""
    monkeypatch.setattr(communities, "_WORTH_COMPILING", 0)
    rng, count, learner = np.random.default_rng(K), 1400, BAYES.subs(K=K)
    pairs = [(j, j + 1) for j in range(count) if (j + 1) % 70]
    pairs += [(j, j + 70) for j in range(count - 70)]
    pairs += [(a, b) for a, b in rng.integers(count, size=(90, 2)).tolist() if a != b]
    near = np.zeros((count, count))
    near[tuple(np.transpose(pairs))] = 1
    near = np.maximum(near, near.T)
    contact = 0.8 * np.eye(count) + 0.2 * near / near.sum(axis=1, keepdims=True)
    path = [rng.random(count)]
    for _ in range(generations):
        path.append(path[-1] / 2 + nm.step(learner, contact @ path[-1]) / 2)
    model = an.Population(learner, network=np.array(pairs), mixing=0.2, turnover=0.5)
    monkeypatch.delattr("numeric.simplex.kernel.traced")
    assert np.allclose(nm.orbit(model, path[0], generations), path, rtol=1e-8, atol=0)
    both = nm.orbit(model, np.array(path[:2]), 5)
    assert np.allclose(both, np.stack([path[:6], path[1:7]], 1), rtol=1e-8, atol=0)
    assert np.allclose(nm.sweep(model, {}, path[0], 9, keep=2).values, path[8:10], 1e-8, 0)


@pytest.mark.parametrize(
    ("f", "is_curve", "words"),
    [
        ("y, x", True, "seem to form a whole curve"),
        ("(x + y^2)/2, (y + y*x)/(1 + y^2)", True, "not proved"),
        ("x - (x^2 - 1/2)^3/4, y/2 + x/5", False, "one degenerate solution"),
        ("x - (x - 1/3)^7, y/2 + 1/5", False, "Undecided"),
    ],
)
def test_a_curve_is_told_from_a_degenerate_point(f, is_curve, words, monkeypatch):
    monkeypatch.setattr(several_fixed_points, "_EFFORT", 1e5)
    found = an.fixed_points(an.Map(f, variables="x,y"))
    assert not found.complete and not found.continuum and words in " ".join(str(found).split())
    assert found.seems_a_curve is found.fields()["seems_a_curve"] is is_curve


def test_an_irrational_ratio_leaves_the_noise_free():
    rule = an.TallyLearner([1, -1], an.Logistic(1, "exp(1)"))
    model = an.Model([["1 - e", "e"], ["e", "1 - e"]], rule, K=5, e=(0, "1/2"))
    # At 1/2 the slope is K·(1 - 2e) times the mean rise of the rule over K - 1 fair utterances.
    rise = np.diff(1 / (1 + np.exp(5 - 2 * np.arange(6)))) @ [1, 4, 6, 4, 1] / 16
    (pitchfork,) = found = an.bifurcations(model, "e")
    assert found.complete and float(pitchfork.value) == pytest.approx((1 - 1 / (5 * rise)) / 2)


def test_a_map_may_just_reach_1_at_the_end_of_a_range():
    found = an.bifurcations(an.Map("sqrt(r)*x*(1 - x)", r=(0, 16)), "r")
    assert found.complete and [float(each.value) for each in found] == pytest.approx([1, 9])
    for f, top in (("sqrt(r)", 16 + Fraction(1, 10**9)), ("(4001/1000 - (sqrt(r) - 7/5)^2)", 4)):
        with pytest.raises(an.InputError, match="model on the whole range"):
            an.bifurcations(an.Map(f"{f}*x*(1 - x)", r=(0, top)), "r")


def test_irrational_emissions_are_named_as_the_cause():
    rows = [["1 - exp(-b)", "exp(-b)"], ["exp(-b)", "1 - exp(-b)"]]
    model = an.Model(rows, an.TallyLearner([1, -1], an.Step(0, 0.5)), K=5, b=3)
    with pytest.raises(an.InputError, match=r"exp\(-b\), and certified results need rational"):
        an.fixed_points(model)
