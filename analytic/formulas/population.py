"""The map of a population, written with its learners' maps F and its contact matrix C."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Equation, Inline, Math, Notation, Paragraph
from analytic.errors import listing
from analytic.forms.form import PopulationForm
from analytic.formulas.writing import Draft, mixture
from analytic.models.description import Description
from analytic.models.population import Population

#: The most communities whose matrix is shown: if it has a rule, and if it has none.
_RULED, _UNRULED = 4, 12
#: The most communities, or links, that a sentence names.
_NAMED = 12
_NEIGHBOURS = {
    "complete": "Every two communities are neighbours.",
    "ring": "The communities stand in a ring, in which the last is next to the first.",
    "line": "The communities stand in a line, whose ends have one neighbour each.",
}


def teaching(form: PopulationForm, share: Any) -> Any:
    """The chance that a teacher speaks the first of two grammars, where `share` of speakers do."""
    if not form.payoffs:
        return share
    first, second = (mixture(a.to_sympy(), b.to_sympy(), share) for a, b in form.payoffs)
    with distribute(False):
        return first * share / (first * share + second * (1 - share))


def renewed(form: PopulationForm, share: Any, learned: Any) -> Any:
    """The next share, once the turnover has replaced some speakers by learners."""
    turnover = form.turnover.to_sympy()
    return (1 - turnover) * share + turnover * learned


def named(names: Sequence[str], count: int = _NAMED) -> str:
    """The names in a sentence, or the first few and the last."""
    return listing(names) if len(names) <= count else f"{', '.join(names[:3])}, ..., {names[-1]}"


def network_in_words(model: Population) -> str:
    """Who is whose neighbour, in a population that has a network and no matrix of its own."""
    if words := _NEIGHBOURS.get(str(model.settings.get("network", "complete"))):
        return words
    rows, names = enumerate(model.contact), model.names
    links = [f"({names[j]}, {names[k]})" for j, row in rows for k, _ in row if j < k]
    if len(links) <= _NAMED:
        return f"The pairs of neighbours are {listing(links)}."
    return f"The network is the one that was given, with {len(links):,} pairs of neighbours."


def whose_learners(model: Population, kind: Description) -> str:
    """The word "learners", with the communities of this kind if there are other kinds."""
    names = [n for n, learner in zip(model.names, model.learners, strict=True) if learner is kind]
    if len(names) == len(model.names):
        return "learners"
    return f"learners in the communit{'ies' if names[1:] else 'y'} {named(names)}"


class PopulationDraft:
    """The equations of a population, in letters that none of its parameters has."""

    def __init__(self, form: PopulationForm) -> None:
        self.form, self.model, self.draft = form, form.model, Draft(form.model)
        self.F, self.C, self.W, self.i, self.j = (self.draft.symbol(c).name for c in "FCWij")
        self.is_pair = len(self.model.grammars) == 2
        self.is_lone = len(self.model.names) == 1
        #: The letter for a community's shares, whatever a learner of many variables calls them.
        self.x = self.model.variable if self.is_pair else "x"

    def of_community(self, letter: str, index: str) -> Notation:
        """With many grammars a community's number goes above, since a grammar's goes below."""
        if self.is_lone or (letter == self.F and len(self.model.kinds) == 1):
            return _letter(letter)
        below, own = index if index.isdigit() else f"<{index}>", f"<{letter}>"
        if self.is_pair:
            return Notation(f"{letter}_{index}", f"{own}_{{{below}}}")
        return Notation(f"{letter}[{index}]", f"{own}^{{({below})}}")

    def components(self, shares: Sequence[Any]) -> list[Any]:
        """With two grammars, each community's next share. Its F is an undefined function."""
        places = {id(kind): model_place for model_place, kind in first_places(self.model)}
        parts = []
        for share, row, kind in zip(shares, self.form.contact, self.model.learners, strict=True):
            heard = sympy.Add(*(c.to_sympy() * teaching(self.form, shares[k]) for k, c in row))
            F = sympy.Function(self.of_community(self.F, str(places[id(kind)] + 1)).text)
            parts.append(renewed(self.form, share, F(heard)))
        return parts

    def blocks(self) -> Iterator[Block]:
        """All but the learners' own formulas."""
        yield Paragraph(self._opening())
        yield self._step()
        if self._turns_over and (value := self.form.turnover).names != {"turnover"}:
            yield Paragraph(("with ", _letter("turnover"), " = ", Math(value), "."))
        if not self.is_lone:
            yield from self._contact()
        if self.form.payoffs:
            yield from self._fitness()

    @property
    def _turns_over(self) -> bool:
        return bool(self.form.turnover.to_sympy() != 1)

    def _opening(self) -> Inline:
        model, x = self.model, self.of_community(self.x, self.i)
        holds = f"the share of {model.grammars[0]}" if self.is_pair else "the list of the shares"
        if self.is_lone:
            return ("With ", x, f" {holds}, one step gives")
        count = len(model.names)
        is_numbered = model.names == tuple(str(n + 1) for n in range(count))
        which = f"There are {count:,} communities."
        if not is_numbered:
            which = f"The {count:,} communities, counted from 1, are {named(model.names)}."
        return (which, " With ", x, f" {holds} in community ", _letter(self.i), ", one step gives")

    def _step(self) -> Equation:
        C, W, i, j = self.C, self.W, self.i, self.j
        own, other, F = (
            self.of_community(*pair) for pair in ((self.x, i), (self.x, j), (self.F, i))
        )
        text, latex = other.text, other.latex
        if self.form.payoffs:
            text, latex = f"{W}({text})", f"<{W}>({latex})"
        if self.is_lone:
            text, latex = f"{F.text}({text})", f"{F.latex}({latex})"
        else:
            text = f"{F.text}(sum_{j} {C}[{i},{j}]*{text})"
            latex = rf"{F.latex}\Bigl(\sum_{{<{j}>}} <{C}>_{{<{i}><{j}>}} {latex}\Bigr)"
        if self._turns_over:
            text = f"(1 - turnover)*{own.text} + turnover*{text}"
            latex = f"(1 - <turnover>) {own.latex} + <turnover> {latex}"
        f = self.of_community("f", i)
        left = Notation(f"{f.text}({self.x})", f"{f.latex.replace('<f>', 'f')}(<{self.x}>)")
        return Equation(left, Notation(text, latex))

    def _contact(self) -> Iterator[Block]:
        model, count, C, i, j = self.model, len(self.model.names), self.C, self.i, self.j
        entry = Notation(f"{C}[{i},{j}]", f"<{C}>_{{<{i}><{j}>}}")
        meaning = (entry, " is the chance that a learner of community ", _letter(i))
        opening = ("Here ", *meaning, " hears a speaker of community ", _letter(j))
        has_rule = "contact" not in model.settings
        if count <= (_RULED if has_rule else _UNRULED):
            cells = {
                (a, b): c.to_sympy() for a, row in enumerate(self.form.contact) for b, c in row
            }
            yield Paragraph((*opening, ":"))
            matrix = sympy.ImmutableMatrix(count, count, lambda a, b: cells.get((a, b), 0))
            yield Equation(_letter(C), Math(matrix))
        elif not has_rule:
            size = f"{sum(map(len, self.form.contact)):,} entries that are not 0"
            yield Paragraph((*opening, f". The matrix is the one that was given, with {size}."))
        else:
            d = self.draft.symbol("d").name
            degree = Notation(f"{d}_{i}", f"<{d}>_{{<{i}>}}")
            stays = Notation(f"{C}[{i},{i}] = 1 - mixing", f"<{C}>_{{<{i}><{i}>}} = 1 - <mixing>")
            mixes = Notation(
                f"{entry.text} = mixing/{degree.text}", f"{entry.latex} = <mixing>/{degree.latex}"
            )
            rule = (". A community hears itself with ", stays, ", each of its ", degree)
            rest = (" neighbours with ", mixes, f", and no other. {network_in_words(model)}")
            value = model.values.get("mixing")
            given = (
                ()
                if value is None
                else (" In this population ", _letter("mixing"), " = ", Math(value), ".")
            )
            yield Paragraph((*opening, *rule, *rest, *given))

    def _fitness(self) -> Iterator[Block]:
        W, x = self.W, self.x
        yield Paragraph("Teachers are drawn in proportion to their fitness, which gives the share")
        if self.is_pair:
            share = teaching(self.form, sympy.Symbol(x))
            yield Equation(Notation(f"{W}({x})", f"<{W}>(<{x}>)"), Math(share))
            return
        w, A, g, h = (self.draft.symbol(name).name for name in ("phi", "Phi", "g", "h"))
        top, bottom = (f"<{w}>_{{<{n}>}} <x>_{{<{n}>}}" for n in (g, h))
        yield Equation(
            Notation(f"{W}(x)_{g}", f"<{W}>(<x>)_{{<{g}>}}"),
            Notation(
                f"{w}_{g}*x_{g}/(sum_{h} {w}_{h}*x_{h})",
                rf"\frac{{{top}}}{{\sum_{{<{h}>}} {bottom}}}",
            ),
        )
        rows = [[weight.to_sympy() for weight in row] for row in self.form.payoffs]
        opening = ("to grammar ", _letter(g), ", where the list of the fitnesses is")
        if all(len(set(row)) == 1 for row in rows):
            yield Paragraph(opening)
            yield Equation(_letter(w), Math(sympy.ImmutableMatrix([[row[0] for row in rows]])))
        else:
            yield Paragraph(
                (*opening, " ", Notation(f"{w} = {A}*x", f"<{w}> = <{A}> <x>"), ", with")
            )
            yield Equation(_letter(A), Math(sympy.ImmutableMatrix(rows)))


def first_places(model: Population) -> list[tuple[int, Description]]:
    """Each different learner, after the place of the first community that has it."""
    ids = list(map(id, model.learners))
    return [(ids.index(id(kind)), kind) for kind in model.kinds]


def _letter(name: str) -> Notation:
    return Notation(name, f"<{name}>")
