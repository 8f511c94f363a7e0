"""Named models of many grammars, each as one formula for all of them, as its source writes it."""

from collections.abc import Iterator
from typing import cast

import sympy

from analytic.document import Block, Equation, Inline, Math, Notation, Paragraph
from analytic.forms.form import Beliefs
from analytic.forms.reading import form_of
from analytic.formulas.writing import Draft
from analytic.models.expression import mapped
from analytic.models.smith import Regularity
from analytic.models.variational import Nowak, Variational


def general_form(model: Nowak | Variational) -> Iterator[Block]:
    """The map, and then the weights or the penalties in it."""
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


def in_smiths_notation(model: Regularity) -> Iterator[Block]:
    """The sum over texts, and then the speech, the choice and the prior in it."""
    draft, exponent = Draft(model), cast(Beliefs, form_of(model).beliefs).exponent
    m, k = draft.symbol("m"), draft.symbol("k")
    yield Equation(Notation("f_h", "f_h"), _sum(model.teachers))
    runs: Inline = ()
    if model.teachers:
        runs = (", ", _letter("r"), f" over its {model.teachers} equal runs, one for each teacher")
    if model.teachers == 1:
        runs = ", all from one teacher"
    yield Paragraph((
        "where ", _letter("d"), " ranges over the texts of ", Notation("K", "<K>"), " utterances",
        runs, ", and ", _letter("g"), " over the grammars. An utterance ", _letter("u"),
        " is one of ", Math(m), " meanings, said in one of ", Math(k), " classes. Its chance ",
        Notation("P(u|g)", r"P(u \mid g)"), " is ", *_chances("noise", m, k),
        ". A learner gives each grammar the weight",
    ))  # fmt: skip
    is_true = model.resolve(model.parameters["noise"]) == model.resolve(
        model.parameters["assumed_noise"]
    )
    P = "P" if is_true else "Q"
    weight = Notation(f"P(h) * prod_(u in d) {P}(u|h)", rf"P(h) \prod_{{u \in d}} {P}(u \mid h)")
    yield Equation(Notation("w_h", "w_h"), weight)
    belief: Inline = "and "
    if not is_true:
        assumed = _chances("assumed_noise", m, k)
        belief = ("where ", Notation("Q(u|g)", r"Q(u \mid g)"), " is ", *assumed, ". Then ")
    power = "" if exponent == 1 else f" to the power {exponent}"
    how: Inline = ("in proportion to ", Notation("w_h", "w_h"), power)
    if exponent is None:
        how = "split evenly among the grammars of greatest weight"
    yield Paragraph((
        belief, Notation("P(h|d)", r"P(h \mid d)"), " is ", how, ". If ", _letter("h"),
        " gives class ", _letter("i"), " to ", _letter("n_i"), " meanings, its prior is",
    ))  # fmt: skip
    a = "concentration"
    yield Equation(
        Notation("P(h)", "P(h)"),
        Notation(
            f"gamma({k}*{a})/(gamma({a})**{k} * gamma({m} + {k}*{a})) * prod_i gamma(n_i + {a})",
            rf"\frac{{\Gamma(<{k}> <{a}>)}}{{\Gamma(<{a}>)^{{<{k}>}} \, "
            rf"\Gamma(<{m}> + <{k}> <{a}>)}} \prod_{{i=1}}^{{<{k}>}} \Gamma(n_i + <{a}>)",
        ),
    )
    values = {m: sympy.Integer(model.meanings), k: sympy.Integer(model.classes)}
    values |= {} if model.K is None else {sympy.Symbol("K"): sympy.Integer(model.K)}
    for name in (a, "noise", *["assumed_noise"] * (not is_true)):
        values[sympy.Symbol(name)] = draft.read(model.parameters[name])
    given = [Math(sympy.Eq(s, v, evaluate=False)) for s, v in values.items() if s != v]
    yield Paragraph(("Here ", *[word for each in given for word in (", ", each)][1:], "."))


def _letter(name: str) -> Notation:
    return Notation(name, name)


def _sum(teachers: int | None) -> Notation:
    text, latex = "prod_(u in d) sum_g x_g P(u|g)", r"\prod_{u \in d} \sum_g <x>_g P(u \mid g)"
    if teachers:
        part = "d" if teachers == 1 else "r"
        text = "prod_(r in d) " * (teachers > 1) + f"sum_g x_g prod_(u in {part}) P(u|g)"
        latex = r"\prod_{r \in d} " * (teachers > 1)
        latex += rf"\sum_g <x>_g \prod_{{u \in {part}}} P(u \mid g)"
    return Notation(f"sum_d P(h|d) * {text}", rf"\sum_d P(h \mid d) {latex}")


def _chances(name: str, m: sympy.Symbol, k: sympy.Symbol) -> tuple[Inline, ...]:
    noise = sympy.Symbol(name)
    right, wrong = Math((1 - noise) / m), Math(noise / (m * (k - 1)))
    return right, " if ", _letter("g"), " gives that meaning that class, and otherwise ", wrong
