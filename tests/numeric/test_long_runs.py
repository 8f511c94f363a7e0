"""Large networks in which many consecutive communities hear consecutive ones."""

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric.several.communities import Communities

COUNT = 900
LINE = [(j, j + 1) for j in range(COUNT - 1)]
STAR = [(0, j) for j in range(1, COUNT)]
NETWORKS = {
    "ring": [*LINE, (0, COUNT - 1)],
    "lattice": [(j, k) for j, k in LINE if k % 100] + [(j, j + 100) for j in range(COUNT - 100)],
    "two halves": [(j, j + 450) for j in range(450)],
    "runs that overlap": STAR + [(j, j + 200) for j in range(100, 400)],
    "no run": STAR,
}


@pytest.mark.parametrize("name", NETWORKS)
def test_the_compiled_orbit_follows_a_dense_matrix(name, monkeypatch):
    pairs, links = np.array(NETWORKS[name]), np.zeros((COUNT, COUNT))
    links[pairs[:, 0], pairs[:, 1]] = links[pairs[:, 1], pairs[:, 0]] = 1
    contact = 0.9 * np.eye(COUNT) + 0.1 * links / links.sum(axis=1, keepdims=True)
    learner = an.Cue(p="9/10", threshold="2/3", K=3)
    model = an.Population(learner, communities=COUNT, network=pairs + 1, mixing=0.1, turnover=0.02)
    monkeypatch.setattr(Communities, "step", None)
    path = nm.orbit(model, np.random.default_rng(0).random(COUNT), 230)
    heard = 0.9 * path[:-1] @ contact.T
    expected = 0.98 * path[:-1] + 0.02 * heard**2 * (3 - 2 * heard)
    assert np.allclose(path[1:], expected, rtol=1e-13, atol=0)
