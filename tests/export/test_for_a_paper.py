"""Output that goes into a paper needs no editing by hand."""

from pathlib import Path

import pytest
import sympy as sp

import analytic as an
import numeric as nm
from analytic.export.printers import readable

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
