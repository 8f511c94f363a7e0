"""Which questions a report asks of a model, section by section."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import analytic
from analytic.document import Block, Document, Equation, Figure, Inline, Notation, Paragraph
from analytic.errors import LangdynError, LimitError, NotApplicable, listing
from analytic.export.tex import latex
from analytic.models.description import Description
from analytic.models.model import Model, NamedModel
from analytic.models.population import Population
from analytic.models.typed_map import Map
from analytic.reports.definition import definition
from analytic.reports.markup import marked
from analytic.reports.writer import images
from analytic.results.result import Result, share_symbol, symbol
from numeric.fitting.result import Fit

Work = Callable[[], Result | Document]
#: The name of each part of a section, with the work that gives it.
Questions = Iterable[tuple[str, Work]]

#: An expanded map is written out up to this K, and up to this many characters of LaTeX.
_EXPANDED_K, _EXPANDED_LENGTH = 12, 600
_MANY_LENGTH = 3_000
#: K is varied from 1 to here, with two grammars and with more.
_LAST_K, _LAST_K_OF_MANY = 20, 8


def sections(model: Description, digits: int) -> dict[str, Questions]:
    is_line, changes = model.dimension == 1, {}
    if is_line or isinstance(model, Model) or _varied(model):
        changes["Bifurcations"] = _bifurcations(model, digits)
    formula = partial(_map_of_many if isinstance(model, Model) and not is_line else _map, model)
    ends = [0, 1] if is_line and _symbols(model) else []
    points = partial(analytic.fixed_points, model, digits=digits)
    stabilities = [(f"The stability of {x}", partial(_stability, model, x)) for x in ends]
    return {
        "Definition": [("The definition", lambda: _said(model, definition(model)))],
        "The map": [("The map", formula)],
        "Fixed points": [("The fixed points", points), *stabilities],
        **changes,
        "Figures": _figures(model),
        "Crosscheck": [("The crosscheck", partial(analytic.crosscheck, model))],
    }


def fit_section(fit: Fit, seconds: float | None) -> Questions:
    """The estimates and the picture of a fit."""
    # The searches for bifurcations must leave time for the rest of their part.
    share = seconds and seconds / (2 * len(fit.given.free) + 2)
    yield "The estimates", partial(analytic.summary, fit, timeout=share)
    caption = (
        f"The observed share of {fit.form} with 95% Wilson intervals, and the fitted "
        f"curve with its pointwise 95% band{', widened for overdispersion' * fit.overdispersed}."
    )
    yield _figure("fit", caption, analytic.plot.fit, fit)


def _said(model: Description, blocks: Iterable[Block]) -> Document:
    return Document(list(blocks), model.latex_names())


def _symbols(model: Description) -> list[str]:
    """The parameters that have no number, and K if it has none."""
    return sorted(model.ranges(), key=lambda name: name == "K")


def _prominent(model: Description) -> list[str]:
    """The parameters, but for a named model's refinements that were left at their defaults."""
    if isinstance(model, Population):
        prominent = {name for kind in model.kinds for name in _prominent(kind)}
        hidden = {"turnover", *(n for kind in model.kinds for n in kind.parameters)} - prominent
        return [name for name in model.parameters if name in model.settings or name not in hidden]
    return [
        name
        for name, parameter in model.parameters.items()
        if name in model.settings or parameter.default is None or not isinstance(model, NamedModel)
    ]


def _map(model: Description) -> Document:
    """The map in symbols where that can be had, and at the given values where that is short."""
    if type(model) is Map:
        lead = [Paragraph("At the values above it is")] * bool(model.values)
        return _said(model, [*lead, *_formula(model).blocks])
    valued = [name for name in _prominent(model) if name in model.values]
    try:
        general = _formula(model.freed(*(n for n in valued if not model.values[n].names)))
    except LangdynError:
        return _formula(model)  # A MAP learner, for one, may have a formula only at given values.
    if isinstance(model, Population) or model.dimension > 1:
        return general
    blocks = [Paragraph("The next generation's share is"), *general.blocks]
    K = model.K if isinstance(model, Model) else math.inf
    is_small = isinstance(K, int) and K <= _EXPANDED_K
    if valued and (is_small or K == math.inf):
        own = _formula(model, "expanded" if is_small else "closed")
        written = latex(own)
        if len(written) <= _EXPANDED_LENGTH and not re.search(r"\d{8}", written):
            blocks += [Paragraph("At the values above it is"), *own.blocks]
    return _said(model, blocks)


def _formula(model: Description, form: str = "closed") -> Document:
    document: Document = analytic.formula(model, form=form).document()
    return document


def _map_of_many(model: Any) -> Document:
    """The formula, or where that would fill pages, the sum that it spells out."""
    with contextlib.suppress(LimitError):
        if len(latex(document := _formula(model))) <= _MANY_LENGTH:
            return document
    if model.K == math.inf:
        return _formula(model)
    heard = r"\prod_{u \in d} \sum_{h} <x>_h P(u \mid h)"
    runs = ""
    if model.teachers:
        heard = r"\prod_{r \in d} \sum_{h} <x>_h \prod_{u \in r} P(u \mid h)"
        runs = " and each teacher's run $r$ in it,"
    right = rf"\sum_{{d}} P(g \mid d) {heard}."
    lead = marked(
        f"""With the emissions $P(u \\mid h)$ and the learner's choice $P(g \\mid d)$, a sum over
        every text $d$,{runs} gives the next share of grammar $g$:"""
    )
    equation = Equation(Notation("f_g(x)", "f_g(<x>)"), Notation(right, right))
    return _said(model, [Paragraph(lead), equation])


def _stability(model: Description, end: int) -> Document:
    blocks = list(analytic.stability(model, end).document().blocks)
    if isinstance(blocks[0], Equation):
        lead = ("Where it is fixed, ", share_symbol(model), f" = {end} is stable exactly if")
        blocks.insert(0, Paragraph(lead))
    return _said(model, blocks)


def _varied(model: Description) -> list[str]:
    """Each parameter that can vary while all the others have numbers. With several variables that
    is dear, and is done only for one that was left free."""
    symbols = _symbols(model)
    is_cheap = model.dimension == 1 and not symbols
    return [name for name in model.parameters if is_cheap or symbols == [name]]


def _range_of_K(model: Model) -> str:
    return f"K=1..{_LAST_K * (model.teachers or 1) if model.dimension == 1 else _LAST_K_OF_MANY}"


def _bifurcations(model: Description, digits: int) -> Questions:
    along = partial(analytic.bifurcations, model, digits=digits)
    for name in _varied(model):
        yield f"Bifurcations in {name}", partial(along, name)
    if isinstance(model, Model) and not model.free:
        yield "Bifurcations in K", partial(along, _range_of_K(model))
    symbols = _symbols(model) if model.dimension == 1 else []
    if len(symbols) == 2 and "K" not in symbols:
        yield f"Regimes in {listing(symbols)}", partial(analytic.regimes, model, *symbols)
    elif len(symbols) > 1:
        yield "Bifurcations", partial(_too_many, symbols)


def _too_many(symbols: list[str]) -> Document:
    raise NotApplicable("it", f"{listing(symbols)} are all left as symbols", "numbers")


def _figures(model: Description) -> Questions:
    plot, symbols = analytic.plot, _symbols(model)
    if not symbols and model.dimension > 1:
        yield from _figures_of_several(model)
    elif not symbols:
        yield _figure("map", "The map, with its fixed points.", plot.cobweb, model)
        caption: Inline = ("The share ", share_symbol(model), " over time, from several starts.")
        yield _figure("orbits", caption, plot.orbits, model)
    for name in (name for name in _varied(model) if name in (*symbols, *_prominent(model))):
        caption = ("The fixed points as ", symbol(name), " varies.")
        yield _figure(f"bifurcations-{name}", caption, plot.bifurcations, model, name)
    if model.dimension > 1 and symbols != _varied(model):
        yield "Figures", partial(model.missing, symbols)
    elif isinstance(model, Model) and symbols == ["K"]:
        caption = "The fixed points by size of text."
        yield _figure("bifurcations-K", caption, plot.bifurcations, model, _range_of_K(model))
    elif len(symbols) == 2 and "K" not in symbols:
        caption = "The regimes of the two free parameters."
        yield _figure("regimes", caption, plot.regimes, model, *symbols)
    elif len(symbols) > 1:
        yield "Figures", partial(_too_many, symbols)


def _figures_of_several(model: Description) -> Questions:
    plot, (first, second, *_) = analytic.plot, model.grammars
    if model.dimension == 2:
        caption = "The phase plane. Arrows give the direction of a step, and each shade is a basin."
        yield _figure("phase", caption, plot.phase, model)
    if len(model.simplices) == 1:
        start = f"from {first} alone."
        yield _figure("orbit", f"The shares over time, {start}", plot.orbits, model, first)
        yield _figure("shares", f"The final shares, {start}", plot.shares, model, first)
    elif isinstance(model, Population):
        start = f"The first community starts with {first} alone, and every other with {second}."
        yield _figure("orbit", f"The shares over time. {start}", plot.orbits, model)
    else:
        yield _figure("orbit", "The shares over time, from one start.", plot.orbits, model)


def _figure(name: str, caption: Inline, draw: Callable[..., Any], *given: Any) -> tuple[str, Work]:
    def drawn() -> Document:
        pictures = images(lambda ax: draw(*given, ax=ax), is_square=name == "phase")
        return Document([Figure(name, pictures, caption)])

    return f"The figure {name}", drawn
