"""The phase plane of a model that has two variables."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analytic.plot import data, style
from analytic.plot.data.shown import communities, is_one_simplex
from analytic.plot.diagrams import TRIANGLE, draw_area, frame_triangle, rounded_share
from analytic.plot.style import MARGINS, NO_LIMIT, Canvas, Names, plain
from analytic.plot.trajectories import ORBIT, ROUGH
from numeric.protocols import Floats

#: None is the colour of a fixed point.
_NULLCLINES = ("black", "#00795A", "#7A5200")
_BOLD: style.Look = {"linewidth": 1.3, "zorder": 3, "clip_on": False}
_REMARKS = {
    "incomplete": "there may be more fixed points",
    "unknown": "fixed points not certified, and not shown",
    "continuum": "a continuum of fixed points",
}
#: The length of an arrow, as a part of the side. It shows a direction, and not a speed.
_ARROW = 0.035


def phase(
    model: Any,
    start: Any = None,
    generations: int | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """All the states of two communities, two variables or three grammars, and where each goes.

    It shows the nullclines, on which one share does not change, the fixed points by stability, the
    basins, and an orbit from each `start`. `model` may also be a result of `fixed_points`.
    """
    plane, canvas = data.phase(model, start, generations), Canvas(ax, legend)
    ax, is_triangle = canvas.ax, is_one_simplex(plane.model)
    page = TRIANGLE if is_triangle else np.eye(2)
    symbols, labels = _lettering(plane)
    _draw_arrows(ax, plane.places @ page, plane.changes @ page)
    for index, (symbol, curves) in enumerate(zip(symbols, plane.nullclines, strict=True)):
        look: style.Look = {"color": _NULLCLINES[index], "linestyle": style.DASHES[index]}
        for curve in curves:
            canvas.plot((curve @ page).T, look, f"{symbol} does not change", **_BOLD)
    for paths in plane.orbits:
        canvas.plot((paths.values[:, 0] @ page).T, ORBIT, "orbit", markevery=[0], zorder=4)
        ax.plot(*(paths.values[1:, 0] @ page).T, ".", color=ORBIT["color"], markersize=3, zorder=4)
        if paths.rough:
            canvas.remark(ROUGH)
    for stability, dot in style.DOTS.items():
        if len(places := plane.fixed_points[[s == stability for s in plane.stability]]):
            is_stable = stability == "stable"
            canvas.plot((places @ page).T, dot, stability, markersize=7, zorder=5 + is_stable)
    _draw_basins(canvas, plane, page)
    if plane.status in _REMARKS:
        canvas.remark(_REMARKS[plane.status])
    if is_triangle:
        frame_triangle(ax, plane.model.grammars)
    else:
        ax.set(xlim=MARGINS, ylim=MARGINS, aspect="equal")
        canvas.label(*labels)
    return canvas.finished(drop=22 if is_triangle else None)


def _lettering(plane: data.PhasePlane) -> tuple[list[str], list[str]]:
    """The symbol of each share, and the labels of the axes."""
    model = plane.model
    if is_one_simplex(model):
        return list(map(plain, model.grammars)), []
    if places := communities(model):
        symbols = [f"${{{Names(model).x}}}_{n}$" for n in (1, 2)]
        where = map(style.community, places)
        first = plain(model.grammars[0])
        return symbols, [
            f"share of {first} in {w}, {s}" for w, s in zip(where, symbols, strict=True)
        ]
    names = Names(model, model.grammars)
    return list(map(names.symbol, model.grammars)), list(map(names.parameter, model.grammars))


def _draw_basins(canvas: Canvas, plane: data.PhasePlane, page: Floats) -> None:
    if not plane.polygons:
        canvas.remark("too many limits to shade their basins")
    order = sorted(plane.polygons, key=lambda n: [2] if n < 0 else plane.attractors[n].tolist())
    for index, label in enumerate(order):
        words, fill = NO_LIMIT, style.BLANKS["unresolved"][1]
        if label >= 0:
            place = ", ".join(map(rounded_share, plane.attractors[label].round(12)))
            period = plane.periods[label]
            words = f"→ ({place})" if period == 1 else f"{period}-cycle through ({place})"
            fill = style.area(index)
        # The hatch is faint, since curves are drawn over it.
        fill = fill | {"alpha": 0.45, "edgecolor": "0.6"}
        draw_area(canvas, [part @ page for part in plane.polygons[label]], fill, words)


def _draw_arrows(ax: Axes, places: Floats, changes: Floats) -> None:
    lengths = np.hypot(*changes.T)
    moves = lengths > 1e-12
    arrows = _ARROW * changes[moves] / lengths[moves, None]
    look: style.Look = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
    ax.quiver(*places[moves].T, *arrows.T, **look, color="0.4", width=0.003, headwidth=5, zorder=2)
