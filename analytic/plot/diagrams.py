"""The pictures of where a model ends up: bifurcation diagrams, regime maps and basins."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from contourpy import FillType, contour_generator
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Side
from matplotlib.path import Path

from analytic.errors import listing
from analytic.plot import data, style
from analytic.plot.data.fates import NAMED
from analytic.plot.data.ranges import Axis
from analytic.plot.style import MARGINS, NO_LIMIT, TEXT, Canvas, Names, number, plain, stated
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.critical_values import Critical
from analytic.results.regimes import Regimes
from numeric.protocols import Floats, Mask, Status
from numeric.results import Basins

_MARKS = dict(zip(Kind, "DsP^*hX", strict=False))
#: With more thresholds of one kind than this, the legend counts them and gives no values.
_STATED = 6
TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def bifurcations(
    model: Any,
    parameter: Any = None,
    *,
    over: Any = None,
    show: Any = None,
    exact: bool = True,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """The fixed points along one parameter, stable ones solid and unstable ones dashed.

    `model` may also be a result of `bifurcations`. `over` is a range or a list of values. The
    exact thresholds are marked, unless `exact` is false or they are past a limit. `show` names the
    share that is drawn: a grammar, a type of grammars, "parameter 2", a community or a variable.
    """
    diagram = data.bifurcations(model, parameter, over=over, show=show, exact=exact)
    canvas, axis = Canvas(ax, legend), diagram.axis
    names = Names(diagram.model, [axis.name])
    _draw_branches(canvas, diagram)
    _draw_bands(canvas, diagram)
    if len(diagram.wandering):
        dust: style.Look = style.MARKS | {"markeredgewidth": 0, "color": "0.25"}
        fine = {"markersize": 1.1, "zorder": 1.5, "rasterized": len(diagram.wandering) > 2_000}
        canvas.plot(diagram.wandering.T, dust | {"markersize": 2}, "cycle or chaos", **fine)
    _draw_thresholds(canvas, diagram, names.symbol(axis.name))
    if exact and not diagram.complete and (diagram.thresholds or not axis.listed):
        words = "may have more thresholds" if diagram.thresholds else "thresholds not certified"
        canvas.remark(words)
    canvas.ax.set_ylim(MARGINS)
    _scale(canvas.ax.xaxis, axis)
    canvas.label(names.parameter(axis.name), _shown(diagram, names))
    return canvas.finished()


def _shown(diagram: data.Diagram, names: Names) -> str:
    shown, model = diagram.shown, diagram.model
    if shown.is_variable:
        return f"fixed value of {Names(model, [shown.name]).symbol(shown.name)}"
    if model.dimension == 1 and shown.members == (1, 0):
        return names.share(model.grammars[0], "^*", "fixed share")
    overall = "overall " * (len(shown.parts) > 1 and shown.community is None)
    where = "" if shown.community is None else f" in {style.community(shown.community)}"
    kind = "type " * (shown.name in getattr(model, "groups", ()))
    setting = " = 1" * (shown.name.startswith("parameter") and shown.name not in model.grammars)
    return f"{overall}share of {kind}{plain(shown.name)}{setting}{where}"


def _scale(side: Side, axis: Axis) -> None:
    """Fit one side of the picture to a parameter. Values that grow by factors get a log scale."""
    name, values = side.axis_name, np.array(axis.listed, float)  # type: ignore[attr-defined]
    if not axis.listed:
        side.axes.set(**{f"{name}lim": (float(axis.low), float(axis.high))})
    elif len(values) > 2 and values[0] > 0 and np.diff(values).max() > 20 * np.diff(values).min():
        side.axes.set(**{f"{name}scale": "log"})
    elif (values % 1 == 0).all():
        style.whole_ticks(side)


def _draw_branches(canvas: Canvas, diagram: data.Diagram, in_black: bool = False) -> None:
    size = float(np.clip(200 / (len(diagram.axis.listed) or 40), 2, 5.5))
    for stability in style.LINES:
        for branch in (b for b in diagram.branches if b.stability == stability):
            is_curve = branch.joined and len(branch.share) > 1
            look = style.LINES[stability] if is_curve else style.DOTS[stability]
            look = look | {"color": "black"} if in_black else look
            # A dashed branch may lie too close to a solid one to tell apart, so it goes on top.
            extra: dict[str, Any] = {"zorder": 2 if is_curve == (stability == "stable") else 2.2}
            if not is_curve:
                extra |= {"markersize": size + (stability != "stable"), "markeredgewidth": size / 5}
            is_mixed = not is_curve and any(b.joined for b in diagram.branches)
            words = stability + " at one value" * is_mixed
            canvas.plot((branch.parameter, branch.share), look, words, **extra)


def _draw_bands(canvas: Canvas, diagram: data.Diagram) -> None:
    for kind, bands in diagram.bands.items():
        words, fill = style.BLANKS[kind]
        for low, high in bands:
            if high - low > diagram.axis.width / 500:
                canvas.ax.fill_between([low, high], 0, 1, **fill, **style.EDGE, zorder=0.5)
                canvas.swatch(fill, words)
            elif kind == "continuum":
                bar: style.Look = style.CONTINUUM | {"linewidth": 4, "alpha": 0.6}
                canvas.plot(([low, low], [0, 1]), bar, words, zorder=1.8)
            elif kind == "unresolved" and diagram.axis.listed:
                canvas.ax.axvline(low, **style.LINES["undecided"])
                canvas.stroke(style.LINES["undecided"], words)


def _draw_thresholds(canvas: Canvas, diagram: data.Diagram, symbol: str) -> None:
    rule = {"color": style.GREY, "linewidth": 0.7, "linestyle": style.DASHES[2]}
    for kind in Kind:
        pairs = zip(diagram.thresholds, diagram.places, strict=True)
        placed = [(event, shares) for event, shares in pairs if event.kind == kind]
        events = [event for event, _ in placed]
        mark: style.Look = style.MARKS | {"marker": _MARKS.get(kind), "markersize": 5}
        for event, shares in placed:
            if not shares or len(diagram.thresholds) <= _STATED:
                canvas.ax.axvline(float(event), **rule, zorder=1)
            for share in shares:
                canvas.ax.plot(float(event), share, **mark, zorder=4, clip_on=False)
        for words in _statements("change" if diagram.axis.listed else kind.value, events, symbol):
            canvas.stroke(mark if any(shares for _, shares in placed) else rule, words)


def _statements(word: str, events: Sequence[Bifurcation], symbol: str) -> list[str]:
    if len(events) > _STATED:
        return [f"{word} ({len(events)} times)"]
    return [
        f"{symbol} {stated(event.value)}: {event.change}"
        if isinstance(event, Critical)
        else f"{word} at {symbol} {stated(event.value)}"
        for event in events
    ]


def regimes(
    model: Any,
    first: Any = None,
    second: Any = None,
    *,
    exact: bool = True,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """The plane of two parameters, shaded by the stabilities of the fixed points, from 0 to 1.

    `model` may also be a result of `regimes`. The exact boundaries and cusps are drawn too, unless
    `exact` is false or they are past a limit.
    """
    plane, canvas = data.regimes(model, first, second, exact=exact), Canvas(ax, legend)
    ax, names = canvas.ax, Names(plane.model, [axis.name for axis in plane.axes])
    x, y = _edges(plane.x, plane.axes[0]), _edges(plane.y, plane.axes[1])
    for index, (kind, *stabilities) in enumerate(plane.regimes):
        words, fill = style.BLANKS.get(kind) or (_portrait(stabilities), style.area(index))
        _fill(canvas, x, y, plane.labels == index, fill, words)
    for index, ((kind, *stabilities), place) in enumerate(plane.slivers.items()):
        words = style.BLANKS[kind][0] if kind in style.BLANKS else _portrait(stabilities)
        mark: style.Look = style.DOTS["unstable"] | {"marker": "osDv^"[index % 5], "markersize": 4}
        canvas.plot(place, mark, f"{words} (too thin to shade)", zorder=4)
    if plane.chart is not None:
        _draw_boundaries(canvas, plane.chart)
    for side, axis in zip((ax.xaxis, ax.yaxis), plane.axes, strict=True):
        _scale(side, axis)
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    canvas.label(*(names.parameter(axis.name) for axis in plane.axes))
    return canvas.finished()


def _draw_boundaries(canvas: Canvas, chart: Regimes) -> None:
    kinds = list(dict.fromkeys(boundary.kinds for boundary in chart.boundaries))
    for boundary in chart.boundaries if chart.complete else ():
        dashes = style.DASHES[kinds.index(boundary.kinds) % len(style.DASHES)]
        stroke: style.Look = {"color": "black", "linewidth": 1.7, "linestyle": dashes}
        for polyline in boundary.polylines:
            canvas.plot(np.transpose(polyline), stroke, listing(boundary.kinds))
    certified = () if chart.complete else chart.points
    for points, marker, size, words in (
        (certified, "o", 2.5, "certified boundary point"),
        (chart.cusps, "*", 10, "cusp"),
    ):
        if points:
            mark: style.Look = style.MARKS | {"marker": marker, "markersize": size}
            mark |= {"markeredgewidth": 0.5, "clip_on": False}
            canvas.plot(np.array([p.values for p in points], float).T, mark, words, zorder=4)


def _portrait(stabilities: list[str]) -> str:
    if len(stabilities) > 3:
        return f"{len(stabilities)} fixed points: {' '.join(s[0].upper() for s in stabilities)}"
    return ", ".join(stabilities) or "no fixed point"


def _edges(centres: Floats, axis: Axis) -> Floats:
    """The borders of the cells around these values."""
    middles = (centres[1:] + centres[:-1]) / 2
    if not axis.listed:
        return np.array([axis.low, *middles, axis.high], float)
    first, last = (middles[0], middles[-1]) if len(middles) else centres[0] + np.array([0.5, -0.5])
    low = 2 * centres[0] - first
    return np.array(
        [low if low * centres[0] >= 0 else centres[0] / 2, *middles, 2 * centres[-1] - last]
    )


def _fill(canvas: Canvas, x: Floats, y: Floats, inside: Mask, fill: style.Look, words: str) -> None:
    """The outline of the cells that are `inside`, as vectors. `x` and `y` are their borders."""
    for side, edges in enumerate((x, y)):
        # Fine cells stand for a smooth border, and wide ones for steps with square corners.
        if len(edges) > 400:
            places = np.array([edges[0], *(edges[2:-1] + edges[1:-2]) / 2, edges[-1]])
        else:
            inset = np.diff(edges) * 1e-3
            places = np.column_stack([edges[:-1] + inset, edges[1:] - inset]).ravel()
            inside = inside.repeat(2, axis=side)
        x, y = (x, places) if side else (places, y)
    outline = contour_generator(x, y, inside.T.astype(float), fill_type=FillType.OuterCode)
    parts = [Path(points, codes) for points, codes in zip(*outline.filled(0.5, 2), strict=True)]
    canvas.area(parts, fill, words, linewidth=0.7)


def basins(
    model: Any,
    vary: Any = None,
    *,
    over: Any = None,
    corners: Any = None,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Where each start ends up, and how long that takes.

    With `vary`, the plane of that parameter and the start is shaded by the limit. With many
    grammars, the starts are the mixtures of three `corners`.
    """
    picture, canvas = data.basins(model, vary, over=over, corners=corners), Canvas(ax, legend)
    if isinstance(picture, data.Triangle):
        _in_triangle(canvas, picture)
        return canvas.finished(drop=20)
    if isinstance(picture.found, Basins):
        _on_line(canvas, picture, picture.found)
    else:
        _along_parameter(canvas, picture)
    return canvas.finished()


def _on_line(canvas: Canvas, picture: data.BasinMap, found: Basins) -> None:
    ax, names, x = canvas.ax, Names(picture.model), picture.starts
    half = (x[1] - x[0]) / 2
    keys = found.labels
    if len(found.attractors) > NAMED:
        keys = np.where(keys < 0, -1, np.where(np.abs(found.values - x) < 1e-9, -2, -3))
    for key, run in groupby(range(len(x)), keys.__getitem__):
        span = x[list(run)]
        if key < 0:
            words = (NO_LIMIT, style.BLANKS["continuum"][0], "many attractors")[-key - 1]
            fill = style.BLANKS["unresolved" if key == -1 else "continuum"][1]
        else:
            share, period, fill = found.attractors[key], found.periods[key], style.area(key)
            words = f"${names.x}$ → {rounded_share(share)}"
            words = words if period == 1 else f"{period}-cycle through {rounded_share(share)}"
        ax.axvspan(span[0] - half, span[-1] + half, **fill, **style.EDGE)
        canvas.swatch(fill, words)
    waits = np.where(found.generations < 0, np.nan, found.generations)
    ax.plot(x, waits, color="black", linewidth=1.4, drawstyle="steps-mid")
    if ((found.generations < 0) & (found.labels >= 0)).any():
        canvas.remark("no curve: too slow to count")
    ax.set(xlim=(0, 1), ylim=(0, 1.08 * max(1, found.generations.max())))
    style.whole_ticks(ax.yaxis)
    first = names.share(picture.model.grammars[0], "_0", "first share")
    canvas.label(first, f"generations until within $10^{{{np.log10(found.tolerance):.0f}}}$")


def rounded_share(value: float) -> str:
    """Three digits, and more where those would round to 1."""
    return f"1 − {number(1 - value, 2)}" if 0.9995 <= value < 1 else number(value, 3)


def _along_parameter(canvas: Canvas, picture: data.BasinMap) -> None:
    assert picture.diagram is not None
    ax, axis, found = canvas.ax, picture.diagram.axis, picture.found
    names, first = Names(picture.model, [axis.name]), picture.model.grammars[0]
    x, y = _edges(found.axes[axis.name], axis), np.linspace(0, 1, len(picture.starts) + 1)
    mesh = ax.pcolormesh(x, y, found.values.T, cmap=style.SHARES, vmin=0, vmax=1, rasterized=True)
    _draw_branches(canvas, picture.diagram, in_black=True)
    is_invalid = found.status == Status.INVALID
    for inside, (words, fill) in (
        (is_invalid, style.BLANKS["invalid"]),
        (~found.ok & ~is_invalid, (NO_LIMIT, style.BLANKS["unresolved"][1])),
    ):
        if inside.any():
            _fill(canvas, x, y, inside, fill, words)
    _scale(ax.xaxis, axis)
    ax.set(xlim=(x[0], x[-1]), ylim=MARGINS)
    canvas.label(names.parameter(axis.name), names.share(first, "_0", "first share"))
    canvas.colour_bar(mesh, names.share(first, r"_\infty", "final share"))


def _in_triangle(canvas: Canvas, picture: data.Triangle) -> None:
    grammars = picture.model.grammars
    if not picture.polygons:
        # Of a continuum of limits, it shows the grammar whose final share differs most.
        g = int(picture.attractors.std(axis=0).argmax())
        final = np.where(picture.labels < 0, np.nan, picture.attractors[picture.labels, g])
        x, y = (picture.starts @ TRIANGLE).T
        shades = final[picture.cells].mean(axis=1)
        mesh = canvas.ax.tripcolor(
            x, y, picture.cells, facecolors=shades, cmap=style.SHARES, rasterized=True
        )
        canvas.colour_bar(mesh, f"final share of {plain(grammars[g])}")
        if (picture.labels < 0).any():
            canvas.swatch({"facecolor": "white"}, NO_LIMIT)
    leaders = [*picture.attractors.round(7).argmax(axis=1).tolist(), len(grammars)]
    for index, label in enumerate(sorted(picture.polygons, key=leaders.__getitem__)):
        words, fill = NO_LIMIT, style.BLANKS["unresolved"][1]
        if label >= 0:
            g, period, fill = leaders[label], picture.periods[label], style.area(index)
            words = f"{plain(grammars[g])} → {rounded_share(picture.attractors[label, g])}"
            words = words if period == 1 else f"{period}-cycle"
            taken = sum(old.startswith(words) for old in canvas.entries)
            words += f" ({taken + 1})" * bool(taken)
        draw_area(canvas, [part @ TRIANGLE for part in picture.polygons[label]], fill, words)
    frame_triangle(canvas.ax, picture.corners)


def draw_area(canvas: Canvas, polygons: Sequence[Floats], fill: style.Look, words: str) -> None:
    closed = (Path(np.vstack([part, part[:1]]), closed=True) for part in polygons)
    canvas.area(closed, fill, words, snap=False)


def frame_triangle(ax: Axes, corners: Sequence[str]) -> None:
    """The outline of the mixtures of three grammars, with their names at the corners."""
    ax.plot(*TRIANGLE[[0, 1, 2, 0]].T, color="black", linewidth=1)
    for name, corner, rise in zip(corners, TRIANGLE, (-6, -6, 6), strict=True):
        where: style.Look = {"ha": "center", "va": "bottom" if rise > 0 else "top"}
        ax.annotate(plain(name), corner, (0, rise), textcoords="offset points", **where, **TEXT)
    ax.set(xlim=(-0.08, 1.08), ylim=(-0.01, 0.95), aspect="equal")
    ax.set_axis_off()
