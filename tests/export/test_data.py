import csv
import io
import json
from dataclasses import dataclass
from fractions import Fraction

import pytest
import sympy
from markdown_it import MarkdownIt

import analytic as an
from analytic.document import Document, Grid, Link, Math, Paragraph, Verbatim
from analytic.export.data import to_csv, to_json
from analytic.export.markdown import to_markdown
from analytic.export.text import to_text
from analytic.results.result import Result

x, a, b = sympy.symbols("x a b")


@dataclass(frozen=True, repr=False)
class Rows(Result):
    rows: list

    def fields(self):
        return self.rows[0]

    def records(self):
        return self.rows

    def blocks(self, whole):
        return []


def read_back(result):
    fields = json.loads(to_json(result))
    return sympy.sympify(fields["expression"], {n: sympy.Symbol(n) for n in fields["symbols"]})


@pytest.mark.parametrize(
    "expression",
    [
        sum(s / (2 + s**2) for s in sympy.symbols("beta N E I S lambda Symbol Integer µ None")),
        sympy.Rational(7**6000, 3**11000) * x - 5**7000,
        sympy.Add(*(k * x**k for k in range(400))),
        -a / (b * x**2) + (-a) ** x - 1 / sympy.sqrt(1 - a) + sympy.Rational(2, 3) ** b / x,
        (a > 1 - 1 / b) & sympy.Ne(a, 1) | sympy.Eq(b, 0),
        sympy.Piecewise((a, a > b), (1 - b, True)) * x,
        sympy.ImmutableMatrix([[a, 1 - a], [0, 1]]),
    ],
    ids=["names", "huge", "long", "signs", "condition", "cases", "matrix"],
)
def test_sympy_reads_an_expression_back(expression):
    assert read_back(Rows([{"expression": Math(expression)}])) == expression


def test_sympy_reads_a_matrix_power_back():
    moves = [[[0, 1, 0], [0, 0, 1], [0, 0, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]]
    needs_two = an.Model([[1, 0], [0, 1]], an.OnlineLearner([1, 0, 0], moves, [1, 1, 0]))
    assert sympy.expand(read_back(an.formula(needs_two)).subs("K", 2).doit()) == x**2


def test_only_counts_are_json_numbers():
    fields = json.loads(to_json(Rows([{"n": 3, "f": 0.1, "r": Fraction(1, 3), "big": 10**5000}])))
    assert fields == {"n": 3, "f": "0.1", "r": "1/3", "big": "1" + "0" * 5000}


def test_csv_flattens_fields_and_holds_no_spreadsheet_formula():
    rows = [{"name": "=1+1", "basin": None}, {"name": "-1/2", "basin": {"low": "0", "in": True}}]
    assert list(csv.reader(io.StringIO(to_csv(Rows(rows))))) == [
        ["name", "basin.low", "basin.in"],
        ["'=1+1", "", ""],
        ["-1/2", "0", "true"],
    ]


def test_a_table_wider_than_the_terminal_keeps_every_digit():
    document = Document([Grid(["x", "y"], [[10**30, 10**30 + 1]])])
    assert to_text(document, width=40) == f"x  {10**30}\ny  {10**30 + 1}"


def test_users_text_stays_text_in_markdown():
    text = "1. *a* _b_ [c](d) `e` | # f"
    source = to_markdown(Document([Paragraph(text), Grid([text], [[Verbatim("a|`b")]])]))
    html = MarkdownIt().enable("table").render(source)
    assert f"<p>{text}</p>" in html and f"<th>{text}</th>" in html and "<code>a|`b</code>" in html


def test_a_link_is_one_only_in_markdown():
    document = Document([Paragraph(Link("a_b", "my page.md#top"))])
    assert to_markdown(document) == r"[a\_b](my%20page.md#top)"
    assert to_text(document) == "a_b" and an.latex(document).endswith(r"a\_b")


def test_notebooks_get_mathematics():
    assert (
        an.formula(an.Cue(threshold=1))._repr_markdown_() == "$$\nf(\\alpha) = (p \\alpha)^{K}\n$$"
        "\n\nRanges: $0 \\le p \\le 1$; any whole $K \\ge 1$."
    )
