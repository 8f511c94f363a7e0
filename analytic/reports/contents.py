"""Which questions a report asks of a model, section by section."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import analytic
from analytic.document import Block, Document, Figure, Inline, Notation, Paragraph
from analytic.dynamics.portrait import SHARE
from analytic.errors import LangdynError, listing
from analytic.export.tex import latex
from analytic.models.description import Description, NeedsNumbers
from analytic.models.model import Model
from analytic.reports.definition import definition
from analytic.reports.parts import Work
from analytic.reports.pictures import Drawn

Questions = Iterator[tuple[str, Work]]

#: An expanded map is written out up to this K, and up to this many characters of LaTeX.
_EXPANDED_K, _EXPANDED_LENGTH = 12, 600
#: K is varied from 1 to here, with two grammars and with more.
_LAST_K, _LAST_K_OF_MANY = 20, 8


def sections(model: Description, digits: int) -> dict[str, Questions]:
    return {
        "Definition": iter([("The definition", partial(_definition, model))]),
        "The map": _maps(model),
        "Fixed points": _fixed_points(model, digits),
        "Bifurcations": _bifurcations(model, digits),
        "Figures": _figures(model),
        "Crosscheck": iter([("The crosscheck", partial(analytic.crosscheck, model))]),
    }


def _definition(model: Description) -> Document:
    return Document(list(definition(model)), model.latex_names())


def _symbols(model: Description) -> list[str]:
    """What has no number."""
    return [*model.free, *["K"] * (isinstance(model, Model) and model.K is None)]


def _maps(model: Description) -> Questions:
    yield "The map", partial(_map, model)


def _map(model: Description) -> Document:
    """With symbols for the parameters where it can be, and with their values where it is short."""
    valued = [
        name for name in model.parameters if name in model.settings and name not in model.free
    ]
    valued = [name for name in valued if not model.values[name].names]
    blocks: list[Block] = []
    if valued and isinstance(model, Model) and len(model.grammars) == 2:
        try:
            general = analytic.formula(model.freed(*valued))
        except LangdynError:
            pass  # A MAP learner, for one, has a formula only at given values.
        else:
            blocks += [Paragraph("The next generation's share is"), *general.document().blocks]
    if not blocks:
        return analytic.formula(model).document()  # type: ignore[no-any-return]
    assert isinstance(model, Model)
    is_small = isinstance(model.K, int) and model.K <= _EXPANDED_K
    own = analytic.formula(model, form="expanded" if is_small else "closed").document()
    if (is_small or model.K == float("inf")) and len(latex(own)) <= _EXPANDED_LENGTH:
        blocks += [Paragraph("At the values above it is"), *own.blocks]
    return Document(blocks, model.latex_names())


def _fixed_points(model: Description, digits: int) -> Questions:
    yield "The fixed points", partial(analytic.fixed_points, model, digits=digits)
    if _symbols(model) and len(model.grammars) == 2:
        for end in (0, 1):
            yield f"The stability of {end}", partial(analytic.stability, model, end)


def _varied(model: Description) -> list[str]:
    """Each parameter that can vary while all the others have numbers."""
    symbols = _symbols(model)
    names = [name for name in model.parameters if symbols in ([], [name])]
    return names if len(model.grammars) == 2 else []


def _range_of_K(model: Description) -> str | None:
    if not isinstance(model, Model) or model.free:
        return None
    last = _LAST_K if len(model.grammars) == 2 else _LAST_K_OF_MANY
    return f"K=1..{last * (model.teachers or 1) if len(model.grammars) == 2 else last}"


def _bifurcations(model: Description, digits: int) -> Questions:
    symbols = _symbols(model)
    for name in _varied(model):
        yield f"Bifurcations in {name}", partial(analytic.bifurcations, model, name, digits=digits)
    if sizes := _range_of_K(model):
        yield "Bifurcations in K", partial(analytic.bifurcations, model, sizes, digits=digits)
    if len(model.grammars) > 2:
        if model.parameters:
            name = next(iter(model.parameters))
            yield "Bifurcations in the parameters", partial(analytic.bifurcations, model, name)
    elif len(symbols) == 2 and "K" not in symbols:
        yield f"Regimes in {listing(symbols)}", partial(analytic.regimes, model, *symbols)
    elif len(symbols) > 1:
        yield "Bifurcations", partial(_too_many, symbols)


def _too_many(symbols: list[str]) -> Document:
    raise NeedsNumbers(f"{listing(symbols)} have no values. Give numbers to all but one of them.")


def _figures(model: Description) -> Questions:
    plot, symbols = analytic.plot, _symbols(model)

    def figure(
        name: str, caption: Inline, draw: Callable[..., Any], *more: Any
    ) -> tuple[str, Work]:
        return f"The figure {name}", partial(_figure, name, caption, partial(draw, model, *more))

    if len(model.grammars) > 2:
        first = model.grammars[0]
        yield figure("orbit", f"The shares over time, from {first} alone.", plot.orbits, first)
        yield figure("shares", f"The final shares, from {first} alone.", plot.shares, first)
        return
    if not symbols:
        yield figure("map", "The map, with its fixed points.", plot.cobweb)
        yield figure(
            "orbits", ("The share ", SHARE, " over time, from several starts."), plot.orbits
        )
    # A parameter that was left at its default has its table, and needs no picture.
    for name in (name for name in _varied(model) if name in model.settings or name in model.free):
        caption = ("The fixed points as ", Notation(name, f"<{name}>"), " varies.")
        yield figure(f"bifurcations-{name}", caption, plot.bifurcations, name)
    if symbols == ["K"]:
        yield figure(
            "bifurcations-K",
            "The fixed points by size of text.",
            plot.bifurcations,
            _range_of_K(model),
        )
    elif len(symbols) == 2 and "K" not in symbols:
        yield figure("regimes", "The regimes of the two free parameters.", plot.regimes, *symbols)
    elif len(symbols) > 1:
        yield "Figures", partial(_too_many, symbols)


def _figure(name: str, caption: Inline, draw: Callable[..., Any]) -> Document:
    return Document([Figure(name, Drawn.of(lambda ax: draw(ax=ax)), caption)])
