"""The sparse route for a trigger learner's table, against the exact backend."""

import json
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.cli.app import run
from analytic.lowering import simplex
from numeric.simplex.triggers import TableMap

LEARNERS = [{"greedy": g, "single_value": s} for g, s in product([True, False], repeat=2)]


@pytest.fixture
def sparse(monkeypatch):
    monkeypatch.setattr(simplex, "_MOST_DENSE", 0)


def table(seed):
    """Six or all of eight settings, with sentences that some grammars parse but never say."""
    rng = random.Random(seed)
    return {
        (f"g{code}", f"{code:03b}"): {
            f"s{s}": rng.choice([0, 1, 2, 7]) if place else 1
            for place, s in enumerate(rng.sample(range(9), rng.choice([1, 3, 5, 9])))
        }
        for code in rng.sample(range(8), rng.choice([6, 8]))
    }


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(("seed", "K"), [(0, 1), (1, 5), (2, 40), (3, 2)])
def test_a_sparse_step_keeps_the_digits_of_tiny_shares(sparse, learner, seed, K):
    model = an.Triggers(table(seed), K=K, **learner)
    assert isinstance(model.lower().pieces[0].kernel.at(0).map, TableMap)
    size = len(model.grammars)
    for leader in range(size):
        start = [
            1 - F(1, 10**30) * (size - 1) if g == leader else F(1, 10**30) for g in range(size)
        ]
        rows = an.learner_chain(model, start).matrix
        expected = np.linalg.matrix_power(np.array(rows, float), K).mean(axis=0)
        found = nm.step(model, np.array(start, float))
        np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("learner", LEARNERS)
def test_what_can_be_learned_is_known_exactly(sparse, learner):
    model = an.Triggers(table(4), K=3, **learner)
    rule = model.lower().pieces[0].kernel.at(0).map
    for name, spoken in zip(model.grammars, np.eye(rule.size, dtype=bool), strict=True):
        rows = np.array(an.learner_chain(model, name).matrix, float)
        assert (rule.learnable(spoken) == np.linalg.matrix_power(rows, 3).any(axis=0)).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_sparse_limits_are_those_of_the_dense_route(monkeypatch, learner):
    model = an.Triggers(table(5), **learner)
    grid = {"K": [1, 4, 9]}, np.eye(len(model.grammars))[:2]
    expected = nm.sweep(model, *grid, workers=1)
    monkeypatch.setattr(simplex, "_MOST_DENSE", 0)
    found = nm.sweep(model, *grid, workers=1)
    assert found.counts() == {"ok": 6}
    np.testing.assert_allclose(found.values, expected.values, atol=1e-9)


def test_a_fixed_point_that_repels_is_no_sparse_limit(sparse):
    """The map is replaced by a linear one with known rates, which fixes equal shares."""
    dynamics = an.Triggers(table(5), K=4).lower().pieces[0].kernel.at(0)
    size = dynamics.map.size
    centre, cells = np.full((1, size), 1 / size), np.arange(size)[None]
    for rate, is_attracted in ((0.5, True), (1, False), (1.5, False), (-1.5, False)):
        rates = np.append(rate, np.linspace(0.1, 0.3, size - 2))
        basis = np.linalg.qr(np.column_stack([centre[0], np.eye(size)[:, 1:]]))[0][:, 1:]
        dynamics.map.image = lambda x, m=basis * rates @ basis.T: centre + (x - centre) @ m
        assert dynamics.map.attracted(centre, cells).tolist() == [is_attracted]
        assert not dynamics.map.attracted(centre + 1e-8 * basis[:, 1], cells).any()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(4))
def test_the_chain_in_floats_is_the_exact_one(learner, seed):
    model = an.Triggers(table(seed), **learner)
    first, second = model.grammars[:2]
    for at in (first, second, "uniform", {first: 1 - F(1, 10**40), second: F(1, 10**40)}):
        exact, found = an.learner_chain(model, at), nm.learner_chain(model, at)
        assert (found.classes, found.absorbing) == (exact.classes, exact.absorbing)
        for name in ("matrix", "absorption", "absorption_times"):
            expected = np.array(getattr(exact, name), float)
            np.testing.assert_allclose(getattr(found, name), expected, rtol=1e-12)
        masses = np.array(exact.absorption, float).mean(axis=0)
        expected = masses @ np.array(exact.stationary, float)
        np.testing.assert_allclose(found.long_run, expected, rtol=1e-12)
        if at in (first, second):
            assert found.local_maxima == exact.local_maxima
            assert found.success == pytest.approx(float(exact.success), rel=1e-12)
        else:
            assert found.target is found.success is None


def test_the_chain_in_floats_refuses_what_it_cannot_give():
    with pytest.raises(nm.InputError, match="exact chain"):
        nm.learner_chain(an.TLA(a=0.5, b=0.5), 0.5)
    model = an.Triggers({"a": ["x"], "b": ["y"], "mute": []})
    assert nm.learner_chain(model, "a").reaches_target.tolist() == [1, 1, 1]
    with pytest.raises(nm.InputError, match="no sentences"):
        nm.learner_chain(model, "mute")
    with pytest.raises(nm.LimitError, match="below 1e-140"):
        nm.learner_chain(model, {"a": 1 - F(1, 10**400), "b": F(1, 10**400)})


@pytest.mark.slow
def test_a_table_past_the_exact_limits_runs_in_floats(tmp_path, capsys):
    """Each of 11 parameters has a sentence for each value, so the learner sets them one by one."""
    path = tmp_path / "table.csv"
    rows = (f"g{g},{p}={g >> p & 1},{g:011b}\n" for g in range(2048) for p in range(11))
    path.write_text("grammar,sentence,parameters\n" + "".join(rows))
    model = an.Triggers(path, K=50)
    with pytest.raises(an.LimitError, match="chain --floats"):
        an.learner_chain(model, "g0")
    with pytest.raises(an.LimitError, match="float backend"):
        an.orbit(model, "g0")
    # One of the 121 pairs of a sentence and a flip sets a given wrong parameter right.
    wrong = nm.step(model, np.eye(2048)[0]) @ [g.bit_count() for g in range(2048)]
    assert wrong == pytest.approx(5.5 * (120 / 121) ** 50, rel=1e-12)
    assert not run(
        ["chain", "triggers", f"languages={path}", "--at", "g0", "--floats", "--format", "json"]
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["absorbing"], found["local_maxima"]) == (["g0"], [])
    slowest = sum(121 / count for count in range(1, 12))
    assert float(found["absorption_times"][-1]) == pytest.approx(slowest, rel=1e-12)
