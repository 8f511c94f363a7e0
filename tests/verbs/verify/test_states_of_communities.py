"""Named states of communities whose learners have many grammars, against differences of floats."""

from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm

EQUAL = np.full(4, 0.25)


def smith(**settings):
    return an.Regularity(meanings=2, classes=2, noise="0.1", **settings)


def after(model, shares):
    return np.asarray(nm.orbit(model, shares.reshape(-1, 4).squeeze(), 1))[-1].ravel()


def is_stable_in_floats(model, shares):
    """None if the state is not fixed. Each change moves a little from the last grammar."""
    if abs(after(model, shares) - shares).max() > 1e-12:
        return None
    free, unit = [g for g in range(len(shares)) if g % 4 < 3], 1e-7 * np.eye(len(shares))
    rows = [after(model, shares + unit[g] - unit[g | 3]) - shares for g in free]
    return max(abs(np.linalg.eigvals(np.array(rows)[:, free] / 1e-7))) < 1


@pytest.mark.parametrize(
    ("K", "select", "settings", "kinds"),
    [
        (5, 1, {}, {True, False}),
        (2, "map", {}, {True}),
        (3, "map", {}, {False}),
        (4, 1, {"turnover": "1/2", "fitness": [5, 4, 4, 5]}, {True, False}),
        (2, 1, {"fitness": [2, 1, 1, 1]}, {None}),
    ],
)
def test_uniform_is_the_symmetric_state_of_each_community(K, select, settings, kinds):
    model = an.Population(smith(K=K, select=select), communities=2, mixing="0.1", **settings)
    model = model.subs(concentration="0.1..21")
    found, seen = an.stability(model, "uniform"), set()
    for value in map(Fraction, ("0.1", "0.7", "3", "20")):
        own, at = model.subs(concentration=value), {"concentration": value}
        seen.add(kind := is_stable_in_floats(own, np.tile(after(own.kinds[0], EQUAL), 2)))
        assert bool(found.fixed_when.subs(at)) == (kind is not None)
        assert kind is None or bool(found.condition.subs(at)) == kind
        claim = {None: "not fixed", True: "stable", False: "unstable"}[kind] + "(uniform)"
        assert an.verify(own, claim, timeout=None).verdict == "proved"
        near = f"{value} <= concentration <= {value} + 1/1000"
        assert an.verify(model, claim, assume=near, timeout=None).verdict == "proved"
    assert seen == kinds


def test_only_the_word_stands_for_the_symmetric_state():
    model = an.Population({"A": smith(K=2, concentration=1), "B": smith(K=3, concentration=2)})
    assert an.verify(model, "fixed(uniform) and fixed(uniform; uniform)").verdict == "proved"
    assert an.verify(model, "not fixed(uniform; 1/4, 1/4, 1/4, 1/4)").verdict == "proved"


def test_a_named_state_of_communities_whose_choices_jump():
    rows = [[1, 0, 0, "0"], [0, 1, 0, 0], [0, 0, "1/2", "1/2"]]
    believed = [["c", 0, "1 - c", 0], [0, 1, 0, 0], ["1/4", 0, "1/4", "1/2"]]
    learner = an.CountLearner(an.Posterior(["1/3"] * 3, believed, "map"))
    model = an.Population(an.Model(rows, learner, K=1), communities=2, mixing="1/5")
    # The first grammar's only utterance is put down to it just if c > 1/4.
    assert an.verify(model, "fixed(1, 0, 0) iff c > 1/4").verdict == "proved"
    assert an.verify(model, "fixed(1, 0, 0) iff c >= 1/4").counterexample == {"c": Fraction(1, 4)}
