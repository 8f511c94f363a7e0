"""The result of `formula`, and how its equations are laid out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Equation, Exact, Math, Notation, Paragraph, joined
from analytic.errors import NotApplicable
from analytic.forms.form import PopulationForm
from analytic.formulas.closed import written_closed
from analytic.formulas.many_grammars import closed_components, in_shares
from analytic.formulas.named_maps import general_form, in_smiths_notation
from analytic.formulas.polynomial import MAX_TERMS, bernstein_form, expanded_form
from analytic.formulas.population import (
    PopulationDraft,
    first_places,
    named,
    renewed,
    teaching,
    whose_learners,
)
from analytic.formulas.writing import Draft, X, as_written
from analytic.models.description import Description
from analytic.models.expression import Algebraic, distinct
from analytic.models.model import Model
from analytic.models.population import Population
from analytic.models.smith import Regularity
from analytic.models.typed_map import Map
from analytic.models.variational import Nowak, Variational
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import ModelResult, symbol

WRITERS = {"closed": written_closed, "expanded": expanded_form, "bernstein": bernstein_form}
#: With more grammars than this, the legend names only the first few and the last.
_NAMED_GRAMMARS = 32
#: With more grammars than this, Smith's sum is shown even where it could be multiplied out.
_POLYNOMIALS = 9
#: The most communities that each get a formula of their own in SymPy.
_SPELT_COMMUNITIES = 32


@dataclass(frozen=True, repr=False)
class Formula(ModelResult):
    """The map from one generation to the next, in SymPy and for a reader."""

    model: Description
    form: str
    #: The symbol for each share. Two grammars have one, which is the share of grammar 1.
    shares: tuple[Any, ...]
    #: The next value of each of `shares`. Empty for a sum that is too large to spell out.
    components: tuple[Any, ...]
    #: The equations and sentences that a reader is shown.
    lines: tuple[Block, ...]
    #: Those of the expanded or Bernstein form of a polynomial in one share, from index 0.
    coefficients: tuple[Any, ...] = ()
    #: The general sum with its tables of constants, where `lines` says the same in other terms.
    tabled: tuple[Block, ...] = field(default=(), kw_only=True)

    @property
    def expression(self) -> Any:
        """f(x) in SymPy, on plain symbols named as the share, K and the parameters are.

        With more than two grammars it is the column of `components`, or None without them.
        """
        if len(self.shares) == 1:
            return self.components[0]
        return sympy.ImmutableMatrix(self.components) if self.components else None

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy's own pickling would multiply out the brackets.
        return written_map, (self.model, self.form)

    def _sympy_(self) -> Any:
        return self.expression

    def _of_several(self) -> dict[str, Any]:
        return {
            "domain": domain_fields(self.model.ranges()),
            "form": self.form,
            "grammars": list(self.model.grammars),
            "shares": list(map(str, self.shares)),
            "expression": Math(self.expression) if self.components else None,
            "components": list(map(Math, self.components)) or None,
        }

    def fields(self) -> dict[str, Any]:
        if len(self.shares) == 1:
            domain = domain_fields(self.model.ranges())
            coefficients = [Math(c) for c in self.coefficients] or None
            return self.records()[0] | {"coefficients": coefficients, "domain": domain}
        fields = self._of_several()
        if self.components:
            return fields
        general, *others = (b for b in self.tabled or self.lines if isinstance(b, Equation))
        assert isinstance(general.right, Notation)
        return fields | {
            "symbols": [],
            "latex": general.right.latex.replace("<", "").replace(">", ""),
            "tables": {
                line.left.text: [list(map(Math, row)) for row in line.right.expression.tolist()]
                for line in others
                if isinstance(line.left, Notation) and isinstance(line.right, Math)
            },
        }

    def records(self) -> list[dict[str, Any]]:
        parts: Sequence[Math | None] = [*map(Math, self.components)] or [None] * len(self.shares)
        if len(self.shares) == 1:
            return [{"model": str(self.model), "form": self.form, "expression": parts[0]}]
        rows = zip(self.model.grammars, self.shares, parts, strict=True)
        return [{"grammar": name, "share": str(x), "expression": part} for name, x, part in rows]

    def blocks(self, whole: bool) -> list[Block]:
        return [*self.lines, *stated_ranges(self.model.ranges(), self.model.may_fail())]

    def latex_names(self) -> dict[str, str]:
        """The model's notation, and that of the numbered shares."""
        names = self.model.latex_names()
        if isinstance(self.model, Model) and len(self.shares) > 1:
            names |= {str(x): f"<x>_{{{g}}}" for g, x in enumerate(self.shares)}
        return names


@dataclass(frozen=True, repr=False)
class PopulationFormula(Formula):
    """The map of a population, in terms of its learners' maps.

    With two grammars, `shares` has the first grammar's in each community. `components` holds each
    learner's map as an undefined function, unless there is only one community.
    """

    model: Population
    #: The map of each different learner, by the name that it has in the formula.
    learners: Mapping[str, Formula] = field(default_factory=dict)

    @property
    def expression(self) -> Any:
        return super().expression if self.components else None

    def fields(self) -> dict[str, Any]:
        model, form = self.model, PopulationForm(self.model, self.model.values)
        step = next(block for block in self.lines if isinstance(block, Equation)).right
        assert isinstance(step, Notation)
        names = {id(kind): name for name, kind in zip(self.learners, model.kinds, strict=True)}
        chances = {c: str(c) for c in distinct(c for row in form.contact for _, c in row)}
        communities = [
            {
                "name": name,
                "learner": names[id(learner)],
                "contact": {model.names[k]: chances[chance] for k, chance in row},
            }
            for name, learner, row in zip(model.names, model.learners, form.contact, strict=True)
        ]
        return self._of_several() | {
            "step": step.text,
            "turnover": str(form.turnover),
            "payoffs": [list(map(str, row)) for row in form.payoffs] or None,
            "communities": communities,
            "learners": {name: formula.data() for name, formula in self.learners.items()},
        }

    def records(self) -> list[dict[str, Any]]:
        """The next share of each community, and then the map of each learner."""
        shown = ((b.left, b.right) for b in self.lines if isinstance(b, Equation))
        if not self.components:
            return [{"name": left, "expression": right} for left, right in shown]
        rows = [(f"next {x}", part) for x, part in zip(self.shares, self.components, strict=True)]
        rows += [(name, formula.expression) for name, formula in self.learners.items()]
        return [{"name": name, "expression": Math(part)} for name, part in rows]

    def latex_names(self) -> dict[str, str]:
        names = {
            n: latex for each in self.learners.values() for n, latex in each.latex_names().items()
        }
        if len(self.shares) > 1:
            letter = self.model.variable
            names |= {str(x): f"<{letter}>_{{{j}}}" for j, x in enumerate(self.shares, 1)}
        return names | self.model.latex_names()


def written_map(model: Description, form: str) -> Formula:
    # One community of two grammars can be multiplied out as a whole.
    if isinstance(model, Population) and (form == "closed" or model.dimension > 1):
        return _of_population(model, form)
    if model.dimension == 1:
        return _in_one_share(model, form)
    if isinstance(model, Map):
        return _in_variables(model, form)
    assert isinstance(model, Model)
    return _in_many_shares(model, form)


def _of_population(model: Population, form: str) -> Formula:
    shape = PopulationForm(model, model.values)
    draft = PopulationDraft(shape)
    blocks, learners = list(draft.blocks()), {}
    # A learner's abbreviations must keep clear of the population's letters.
    reserved = {name: name for name in (draft.F, draft.C, draft.W, *model.parameters)}
    for place, kind in first_places(model):
        own = written_map(kind.with_notation(reserved | model.latex_names()), form)
        name = draft.of_community(draft.F, str(place + 1))
        learners[name.text] = replace(own, model=kind)
        whose = whose_learners(model, kind)
        blocks.append(Paragraph(f"The {whose} turn the shares that they hear into"))
        blocks += (_called(name, block) for block in own.lines)
    shares, parts = tuple[Any, ...](), list[Any]()
    if model.dimension == 1:
        shares, (alone,) = (sympy.Symbol(model.variable),), learners.values()
        heard = alone.expression.xreplace({shares[0]: teaching(shape, shares[0])})
        parts = [renewed(shape, shares[0], heard)]
    elif draft.is_pair and len(model.names) <= _SPELT_COMMUNITIES:
        shares = tuple(draft.draft.symbol(f"{draft.x}_{j + 1}") for j in range(len(model.names)))
        parts = draft.components(shares)
    return PopulationFormula(model, form, shares, tuple(parts), tuple(blocks), (), learners)


def _called(name: Notation, block: Block) -> Block:
    """An equation of a learner's map f, with another name for f."""
    match block:
        case Equation(Notation(text, latex), right) if re.match(r"f($|[(_])", text):
            return Equation(Notation(name.text + text[1:], name.latex + latex[1:]), right)
    return block


def _in_variables(model: Map, form: str) -> Formula:
    """Typed formulas in several variables."""
    if form != "closed":
        raise NotApplicable(
            f"form={form}", "a map in several variables is written as it was given", "form=closed"
        )
    parts = [as_written(model, formula) for formula in model.formulas]
    names = [symbol(name) for name in model.variables]
    blocks: list[Block] = [
        Equation(Notation(f"f_{name.text}", f"f_{{{name.latex}}}"), Math(part))
        for name, part in zip(names, parts, strict=True)
    ]
    if isinstance(model, Nowak | Variational):
        blocks = list(general_form(model))
    where = "are at least 0 and sum to 1" if model.simplex else "each lie in [0, 1]"
    if model.simplex and model.grammars != model.variables:
        where = f"are the shares of {named(model.grammars)}"
    blocks.append(
        Paragraph(("This gives the next values of ", *joined(names), f", which {where}."))
    )
    shares = tuple(map(sympy.Symbol, model.variables))
    return Formula(model, form, shares, tuple(parts), tuple(blocks))


def _in_many_shares(model: Model, form: str) -> Formula:
    draft, names = Draft(model), model.grammars
    shares = tuple(draft.symbol(f"x_{g}") for g in range(len(names)))
    if form == "closed":
        parts, blocks = closed_components(model, shares)
    else:
        parts, blocks = in_shares(model, shares, MAX_TERMS)
    listed = names if len(names) <= _NAMED_GRAMMARS else (*names[:3], "...", names[-1])
    legend = Paragraph(f"The grammars, counted from 0, are {', '.join(listed)}.")
    is_sum = isinstance(blocks[0], Equation) and isinstance(blocks[0].right, Notation)
    if isinstance(model, Regularity) and form == "closed" and (is_sum or len(names) > _POLYNOMIALS):
        shown = (*in_smiths_notation(model), legend)
        return Formula(model, form, shares, tuple(parts), shown, tabled=tuple(blocks))
    return Formula(model, form, shares, tuple(parts), (*blocks, legend))


def _in_one_share(model: Description, form: str) -> Formula:
    # An irrational value keeps its name while the formula is made, and is given below it.
    irrational = {
        name: value.value
        for name, value in model.values.items()
        if isinstance(value, Algebraic) and not isinstance(model.settings.get(name, ""), str)
    }
    written = WRITERS[form](model.freed(*irrational) if irrational else model)
    values = {sympy.Symbol(name): number.to_sympy() for name, number in irrational.items()}
    expression, *coefficients = (
        part.xreplace(values) if values else part
        for part in (written.expression, *written.coefficients)
    )
    share, shown = sympy.Symbol(model.variable), written.shown
    if share != X:
        with distribute(False):
            expression = expression.xreplace({X: share})
            shown = shown if isinstance(shown, Notation) else shown.xreplace({X: share})
    left = Notation(f"f({share})", f"f(<{share}>)")
    blocks: list[Block] = [Equation(left, shown if isinstance(shown, Notation) else Math(shown))]
    where = [Equation(Math(letter), Math(meaning)) for letter, meaning in written.where]
    where += [Equation(Math(letter), Exact(irrational[letter.name])) for letter in values]
    blocks += [Paragraph("where"), *where] if where else []
    return Formula(model, form, (share,), (expression,), tuple(blocks), tuple(coefficients))
