"""Output that goes into a paper needs no editing by hand."""

import re
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import analytic as an
import numeric as nm
from analytic.algebra.intervals import Interval
from analytic.document import Document, Grid
from analytic.export.printers import readable
from analytic.export.text import to_text

a, b, p, x = sp.symbols("a b p x")


def test_a_headline_is_set_in_the_users_symbols():
    source = an.latex(an.fixed_points(an.Cue(p=1, threshold="2/3", K=3)), symbols={"p": r"\rho"})
    assert r"cue (" in source and r"$\rho = 1$" in source and "texttt" not in source
    shown = an.fixed_points(an.Map("x**2"))._repr_markdown_()
    assert shown.startswith(r"map ($x \mapsto$ $x^{2}$)")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (a + b**-2, "a + 1/b**2"),
        (sp.sqrt(a * (1 - b) ** 2), "sqrt(a)*Abs(1 - b)"),
        (1 / sp.sqrt(a * b**4), "1/(sqrt(a)*b**2)"),
    ],
)
def test_powers_are_written_as_a_person_would(value, text):
    assert readable(value) == text
    at = {a: 3, b: 5}
    assert sp.sympify(text).subs(at) == value.subs(at)


@pytest.mark.parametrize(
    ("strict", "chances"), [(False, [1, p * x, p * x]), (True, [p * x, p * x, 0])]
)
def test_one_utterance_needs_no_sum(strict, chances):
    found = an.formula(an.Cue(K=1, strict=strict)).expression
    assert not found.has(sp.Sum)
    assert [found.subs("threshold", t) for t in (0, sp.S.Half, 1)] == chances


def test_a_fit_shows_and_converts_in_a_notebook():
    pytest.importorskip("pandas")
    counts = Path(__file__).parents[2] / "examples" / "verb-second.csv"
    fit = nm.fit(an.Variational(beta="1/10"), counts, generation=25)
    assert "<td>alpha</td>" in fit._repr_html_()
    assert fit.to_pandas().set_index("unknown")["low"]["alpha"] == fit.estimates["alpha"].low


def test_two_bounds_on_a_symbol_are_joined():
    assert readable((a > 0) & (a <= b) & (b < 1)) == "0 < a <= b and b < 1"
    assert readable((a > 1) | (a < 0)).count(" or ") == 1


def test_two_passing_states_give_one_second_eigenvalue():
    chain = an.population_chain(an.Cue(K=2, threshold="1/2"), size=2)
    value = chain.second_eigenvalue.expression
    assert not value.has(sp.Piecewise)
    for at in (sp.Rational(1, 10), sp.Rational(9, 10)):
        matrix = np.array(sp.Matrix(chain.matrix).subs(p, at), float)
        assert float(value.subs(p, at)) == pytest.approx(sorted(abs(np.linalg.eigvals(matrix)))[1])


def test_a_list_in_a_cell_has_the_style_of_its_column():
    low, high = (an.Real.of(text).refine(3) for text in ("0.1234", "0.99996"))
    grid = Grid(["points"], [[(low, ", ", high)], [Interval(low, high)]])
    cells = [re.split(" {2,}", line) for line in to_text(Document([grid])).splitlines()[2:]]
    assert cells == [["0.123, 1.00", "4.00e-5"], ["[0.123, 1.00]"]]


def test_float_tables_have_words_and_symbols_for_headings(cli):
    pair = "sweep cue p=1 threshold=2/3 K=3 communities=2 --vary mixing=0.3 --format latex"
    assert "$m$ & 1:L1 & 2:L1 & spectral radius &" in cli(pair).out
    lines = cli("sweep gibson-wexler --vary K=2").out.splitlines()
    assert lines[2].split()[:3] == ["K", "leading", "grammars"]


def test_points_without_copies_have_no_families():
    assert "famil" not in an.latex(an.fixed_points(an.GibsonWexler(K=2)))
    assert "family" in an.latex(an.fixed_points(an.Nowak(n=3, a="1/2", q="19/20")))


@pytest.mark.slow
def test_a_report_gives_its_reasons_once_and_without_the_typed_model():
    text = repr(an.report(an.Map("x*exp(a*(x - 1))", a="1/2..1"), timeout=None))
    assert text.count("it needs polynomials, and the model has") == 1


def test_cases_inside_a_formula_are_in_words():
    cases = sp.Piecewise((1, a > b), (p, sp.Eq(a, b)), (0, True))
    assert readable(x * cases) == "x*(1 if a > b; p if a = b; 0 otherwise)"
