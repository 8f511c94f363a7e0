"""Expressions that are evaluated together have the values that each has alone."""

from fractions import Fraction

from flint import arb

from analytic.models.parse import expression
from analytic.models.shared_parts import SharedParts


def test_a_part_that_recurs_is_computed_once():
    texts = ["p/(p + 2*q)^2", "q/(p + 2*q)^2", "p", "3", "(p + 2*q)*(p - q)", "p"]
    asked = []

    def number(value):
        asked.append(value)
        return value

    together = SharedParts(map(expression, texts))
    values = together.evaluate({"p": Fraction(1), "q": Fraction(3)}, number)
    assert values == [Fraction(1, 49), Fraction(3, 49), 1, 3, -14, 1]
    assert asked.count(2) == 1


def test_functions_see_the_symbols():
    entries = list(map(expression, ["exp(p + q)*(p + q)", "(p + q)^p"]))
    first, second = SharedParts(entries).evaluate({"p": arb(2), "q": arb(1)}, arb)
    assert first.overlaps(3 * arb(3).exp()) and second.overlaps(arb(9))
