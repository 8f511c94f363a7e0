"""A column has one style of number, and `places` fixes the decimal places."""

import json
from fractions import Fraction

import pytest

import analytic as an
from analytic.algebra.real import Real
from analytic.document import Document, Grid
from analytic.export.text import to_text

SQUARES = "orbit map f=x**2 --start 1/3 --generations 3"


def body(text):
    rows = text.partition("--\n")[2].partition("\n\n")[0].splitlines()
    return [[cell.strip() for cell in row.split("  ") if cell] for row in rows]


def test_short_fractions_stay_and_long_ones_turn_the_column_into_decimals(cli):
    assert [x for _, x in body(cli(SQUARES).out)] == ["1/3", "1/9", "1/81", "1/6561"]
    rounded = body(cli(f"{SQUARES} --digits 3").out)
    assert [x for _, x in rounded] == ["0.333", "0.111", "0.0123", "0.000152"]
    data = json.loads(cli(f"{SQUARES} --digits 3 --format json").out)
    assert data["orbit"][-1]["rational"] == "1/6561"


def test_a_distance_from_one_is_never_lost():
    rows = [[Real(x, None, 3)] for x in (Fraction(3, 5), 1 - Fraction(423, 10**7), Fraction(1))]
    captioned = to_text(Document([Grid(["share"], rows, "Shares.")]))
    assert "1 - share" in captioned
    assert body(captioned) == [["0.600", "0.400"], ["1.00", "4.23e-5"], ["1", "0"]]
    uncaptioned = body(to_text(Document([Grid(["share"], rows)])))
    assert uncaptioned == [["0.600", "0.400"], ["1.00", "4.23e-5"], ["1", "0"]]


def test_a_fixed_point_in_decimals_is_also_given_as_its_fraction():
    page = str(an.fixed_points(an.Bayes(prior="1/2", noise="1/20", K=3), digits=4))
    assert body(page)[1][0] == "0.5000"
    assert "exactly 1/2." in page


def test_places(cli):
    assert [x for _, x in body(cli(f"{SQUARES} --places 3").out)] == [
        "0.333", "0.111", "0.012", "0.000",
    ]  # fmt: skip
    golden = an.fixed_points(an.Map("1 - x**2"), digits=3)
    assert "$0.61803398874989484820$" in an.latex(golden, places=20)


@pytest.mark.parametrize("options", ["--places -1", "--places 2 --format csv"])
def test_places_that_cannot_be_given_are_refused(cli, options):
    outcome = cli(f"{SQUARES} {options}")
    assert outcome.status == 2
    assert "places" in outcome.err
