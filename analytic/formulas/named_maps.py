"""The maps of `Nowak` and `Variational` with many grammars, as one formula for every grammar."""

from collections.abc import Iterator

import sympy

from analytic.document import Block, Equation, Math, Notation, Paragraph
from analytic.formulas.writing import Draft
from analytic.models.expression import mapped
from analytic.models.variational import Nowak, Variational


def general_form(model: Nowak | Variational) -> Iterator[Block]:
    draft = Draft(model)
    letters = {letter: draft.symbol(letter).name for letter in "ijkwcA"}

    def written(text: str, latex: str | None = None) -> Notation:
        """A letter after @ is one of ours, which gives way to a parameter of that name."""
        latex = latex or text
        for letter, name in letters.items():
            text, latex = text.replace(f"@{letter}", name), latex.replace(f"@{letter}", f"<{name}>")
        return Notation(text, latex)

    left = written("f_@i")
    if isinstance(model, Nowak):
        others = len(model.grammars) - 1
        text = f"(q*@w_@i + (1 - q)/{others}*sum_(@j != @i) @w_@j)/(sum_@j @w_@j)"
        top = rf"<q> @w_@i + \frac{{1 - <q>}}{{{others}}} \sum_{{@j \ne @i}} @w_@j"
        yield Equation(left, written(text, rf"\frac{{{top}}}{{\sum_@j @w_@j}}"))
        yield Paragraph("where each share is weighted by its fitness:")
        weight = written("x_@i*(a + (1 - a)*x_@i)", r"<x>_@i \bigl(<a> + (1 - <a>) <x>_@i\bigr)")
        yield Equation(written("@w_@i"), weight)
        for name in (name for name in "aq" if name in model.values):
            yield Equation(Math(model.parameters[name]), Math(model.values[name]))
        return
    text = "prod_(@j != @i) @c_@j/(sum_@k prod_(@j != @k) @c_@j)"
    latex = r"\frac{\prod_{@j \ne @i} @c_@j}{\sum_@k \prod_{@j \ne @k} @c_@j}"
    yield Equation(left, written(text, latex))
    yield Paragraph("where the chance that a grammar fails on a sentence is")
    yield Equation(written("@c_@i"), written("sum_@j @A[@i,@j]*x_@j", r"\sum_@j @A_{@i@j} <x>_@j"))
    yield Equation(written("@A"), Math(sympy.ImmutableMatrix(mapped(draft.read, model.penalties))))
