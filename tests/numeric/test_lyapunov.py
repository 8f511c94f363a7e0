"""`lyapunov`, against exponents that are known in closed form."""

import numpy as np
import pytest

import analytic as an
import numeric as nm

SHORT = {"generations": 200, "discard": 200}


def test_the_logistic_map():
    """The multipliers are 2 - r at the fixed point, and 4 + 2r - r² on the 2-cycle."""
    found = nm.lyapunov(an.Map("r*x*(1 - x)"), [[0.3], [0.61]], r=[2.5, 3.2, 4])
    assert found == pytest.approx(np.tile(np.log([0.5, 0.4, 2]), (2, 1)), abs=2e-3)


def test_a_slope_of_zero_counts_only_after_the_discarded_generations():
    assert nm.lyapunov(an.Map("2*x*(1 - x)"), 0.5, 5, discard=0) == -np.inf
    assert nm.lyapunov(an.Map("4*x*(1 - x)"), 0.5, 5, discard=3) == pytest.approx(np.log(4))


def test_jacobians_are_multiplied_in_the_order_of_the_generations():
    def step(x, y):
        return 3.55 * x * (1 - x) * (1 - y / 50), 0.1 + x * y / 2 + x * x / 3

    def jacobian(x, y):
        return np.array(
            [[3.55 * (1 - 2 * x) * (1 - y / 50), -0.071 * x * (1 - x)], [y / 2 + 2 * x / 3, x / 2]]
        )

    state = (0.3, 0.3)
    for _ in range(1000):
        state = step(*state)
    product = np.eye(2)
    for _ in range(4):  # Around a cycle of period 2, the order would not matter.
        product, state = jacobian(*state) @ product, step(*state)
    radius = abs(np.linalg.eigvals(product)).max()
    model = an.Map(["3.55*x*(1 - x)*(1 - y/50)", "0.1 + x*y/2 + x*x/3"], variables=["x", "y"])
    assert nm.lyapunov(model, [0.3, 0.3], 200) == pytest.approx(np.log(radius) / 4)


@pytest.mark.parametrize("communities", [1, 2])
def test_many_grammars(communities):
    """At Nowak's uniform state the slope is (nq - 1)/(n - 1) times 1 + (1 - a)/(1 + (n - 1)a)."""
    model = an.Nowak(n=3, a="1/2", q="0.6")
    if communities > 1:
        model = an.Population(model, communities=communities, mixing="0.2")
    assert nm.lyapunov(model, "L1", **SHORT) == pytest.approx(np.log(0.4 * 1.25))


def test_a_learner_of_many_grammars():
    model = an.Regularity(K=2, noise="0.1", concentration=1)
    (point,) = an.fixed_points(model)
    expected = np.log(float(point.spectral_radius))
    assert nm.lyapunov(model, "uniform", **SHORT) == pytest.approx(expected, abs=1e-3)


def test_no_generations_are_refused():
    with pytest.raises(nm.InputError, match="generations"):
        nm.lyapunov(an.Map("x/2"), 0.3, 0)
