"""The one expansion, carried forwards, against enumeration."""

import random
from fractions import Fraction

import pytest

from analytic.algebra.convert import to_fmpq
from analytic.models.expression import Symbol
from analytic.systems.expansion import Expansion
from tests.enumeration import brute_force
from tests.random_models import random_model


@pytest.mark.parametrize("seed", range(80))
def test_every_form_gives_the_shares_of_both_grammars(seed):
    model, x = random_model(random.Random(seed), range(1, 5)), Fraction(3, 7)
    after = Expansion(model, ("u", "v")).at([Symbol("u"), Symbol("v")])
    point, expected = (to_fmpq(x), to_fmpq(1 - x)), to_fmpq(brute_force(model, x))
    assert [f.top(*point) / f.bottom(*point) for f in after] == [expected, 1 - expected]
