"""`orbit` with `until`, against closed forms and plain loops."""

import math
from fractions import Fraction

import pytest

import analytic as an


def passage(model, start, until, **options):
    found = an.orbit(model, start, until=until, **options).passage
    return found.generations if found.status == "arrives" else str(found.status)


@pytest.mark.parametrize("alpha", ["0.3", "0.11", "0.101"])
def test_the_variational_learner_multiplies_the_odds(alpha):
    model = an.Variational(alpha=alpha, beta="0.1")
    expected = math.ceil(2 * math.log(99) / math.log(float(alpha) * 10))
    orbit = an.orbit(model, 0.01, until=0.99)
    assert orbit.passage.generations == expected == len(orbit) - 1
    assert orbit[-2] < 0.99 <= orbit[-1]
    assert passage(model, 0.01, "L2=0.01") == expected


HALVING, LOGISTIC = an.Map("x/2"), an.Map("r*x*(1 - x)")
PLANE = an.Map({"p": "(p + q)/4", "q": "(q + 1/2)/2"})
TOWNS = an.Population(an.Map("(1 + 2*x)/4"), communities=2, mixing="1/10", sizes=[3, 1])


@pytest.mark.parametrize(
    ("model", "start", "until", "expected"),
    [
        (HALVING, 1, "1/8", 3),
        (HALVING, "1/8", "1/8", 0),
        (HALVING, "1/2", "3/4", "never"),
        (HALVING, 1, 0, "never"),  # The limit itself is not reached.
        (an.Map("0*x + 1/3"), 1, "1/3", 1),
        (an.Map("1 - x"), "1/4", "0.9", "never"),
        (an.Map("tanh(x)/2"), "1/2", "0.6", "never"),
        (an.Cue(p=0.75, threshold=0.6, K=10), 0.01, 0.99, "never"),
        (an.Cue(p=0.9, threshold=0.6, K="inf"), 0.5, 0, 1),
        # At r = 3.2 the orbit tends to the cycle 0.51304, 0.79946, by way of 0.8 from 1/2.
        (LOGISTIC.subs(r="3.2"), "0.52", "0.7999", "never"),
        (LOGISTIC.subs(r="3.2"), "1/2", "0.7999", 1),
        (LOGISTIC.subs(r="2.5"), "0.1", "0.61", 3),
        (LOGISTIC.subs(r="2.5"), "0.1", "0.62", "never"),
        # q is 1/2 - 2^-(t + 1), and p tends to 1/6 from below.
        (PLANE, "0,0", "q=15/32", 4),
        (PLANE, "0,0", "0.17", "never"),
        # The mean is 1/2 throughout, and the gap between the towns shrinks by 0.4.
        (TOWNS, "1;0", "0.51", 4),
        (TOWNS, "1;0", "0.49", "never"),
        (TOWNS, "1;0", {"L2": "0.49"}, 4),
    ],
)
def test_arrivals(model, start, until, expected):
    assert passage(model, start, until) == expected


def test_a_long_wait_by_a_ghost_is_not_taken_for_never():
    x, count = 0.1, 0
    while x < 0.6:
        x, count = x + ((x - 0.5) ** 2 + 1e-5) * (1 - x), count + 1
    assert count > 1000
    assert passage(an.Map("x + ((x - 1/2)^2 + 0.00001)*(1 - x)"), 0.1, 0.6) == count


def test_a_set_number_of_generations_is_the_most_to_wait():
    assert passage(HALVING, 1, "1/8", generations=2) == "undecided"
    assert passage(an.Map("r*x"), 1, "1/8", schedule={"r": [1] * 30}) == "undecided"
    assert passage(an.Map("r*x"), 1, "1/8", schedule={"r": [1, Fraction(1, 8), 1]}) == 2


def test_the_command(cli):
    outcome = cli("orbit map f=x/2 --start 1 --until 1/8 --format json")
    assert outcome.json["until"]["generations"] == 3
    assert "never reaches" in cli("orbit map f=x/2 --start 1/2 --until 1").out
    assert cli("orbit map f=x/2 --start 1 --until 1/8 --generations 1").status == 3
    assert "no share of the model" in cli("orbit map f=x/2 --start 1 --until y=1").err
