"""The map with its cobweb, and orbits over time."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analytic.errors import listing
from analytic.plot import data, style
from analytic.plot.style import Names, plain
from analytic.systems.line.interval import Jump
from numeric.protocols import Floats

_MARGINS = (-0.03, 1.03)
_ROUGH = style.remark("rounding errors may show")
#: The most curves that are named one by one, and the most generations that get a dot each.
_NAMED, _DOTTED = 8, 40


def cobweb(
    model: Any,
    start: Any = None,
    generations: int | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """The graph of the map with its fixed points, and the staircase from each `start`.

    `model` may also be a result of `fixed_points` or `orbit`.
    """
    graph, ax = data.cobweb(model, start, generations), style.axes(ax)
    names, sketch = Names(graph.model), graph.fixed_points
    curve: style.Look = {"color": "black", "linewidth": 1.7}
    entries = [style.stroke(curve, f"$f({names.x})$")]
    ax.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, zorder=1)
    if sketch.kind == "continuum":
        band: style.Look = style.CONTINUUM | {"linewidth": 7, "alpha": 0.4}
        ax.plot([0, 1], [0, 1], **band, zorder=1)
        entries.append(style.stroke(band, style.BLANKS["continuum"][0]))
    for piece in graph.pieces:
        ax.plot(*piece.T, **curve, zorder=3)
    for jump in graph.jumps:
        entries += _draw_jump(ax, jump)
    for corners in graph.webs:
        web: style.Look = {"color": "#9E3D78", "linewidth": 0.9, "marker": "^", "markersize": 6}
        ax.plot(*corners.T, **web, markevery=[0], zorder=2)
        entries.append(style.stroke(web, "orbit"))
    for stability, dot in style.DOTS.items():
        if x := [x for x, s in zip(sketch.shares, sketch.stability, strict=True) if s == stability]:
            # A ring is the larger, so that it shows around a dot that is too close to tell apart.
            is_stable = stability == "stable"
            ax.plot(x, x, **dot, markersize=6 if is_stable else 8, zorder=5 + is_stable)
            entries.append(style.stroke(dot, stability))
    if not graph.certified or sketch.kind == "unresolved":
        entries.append(style.remark("fixed points not certified"))
    if graph.orbits is not None and graph.orbits.rough:
        entries.append(_ROUGH)
    ax.set(xlim=_MARGINS, ylim=_MARGINS, aspect="equal")
    first = graph.model.grammars[0]
    style.label(ax, names.share(first, "_t"), f"next generation, ${{{names.x}}}_{{t+1}}$")
    style.add_legend(ax, entries if legend else ())
    return ax


def _draw_jump(ax: Axes, jump: Jump) -> list[style.Entry]:
    """Mark the map's values at a jump with squares, since circles stand for fixed points."""
    square: style.Look = style.MARKS | {"marker": "s", "markersize": 4.5, "zorder": 4}
    hollow: style.Look = square | {"markerfacecolor": "white"}
    left, value, right = (None if y is None else float(y) for y in jump.heights)
    sides = [y for y in (left, right) if y is not None and y != value]
    ax.plot([float(jump.at)] * len(sides), sides, **hollow)
    ax.plot([float(jump.at)], np.array([value]), **square)
    return [style.stroke(square, "value at the jump"), style.stroke(hollow, "one-sided limit")]


def orbits(
    model: Any,
    start: Any = None,
    generations: int | None = None,
    *,
    schedule: Mapping[str, Iterable[Any]] | None = None,
    scale: str = "linear",
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Shares over time: of grammar 1 from each `start`, or of many grammars from one.

    `model` may also be a result of `orbit` or of `numeric.simulate`. `scale` is "linear" or "sqrt".
    """
    style.check_scale(scale)
    paths, ax = data.orbits(model, start, generations, schedule=schedule), style.axes(ax)
    names = Names(paths.model)
    top = 1.0
    if len(paths.grammars) == 2:
        dots = {"marker": "o", "markersize": 2.5} if len(paths.values) <= _DOTTED + 1 else {}
        is_crowded = paths.values.shape[1] > 20
        thin = {"linewidth": 0.6, "alpha": 0.5} if is_crowded else {"linewidth": 1.1, **dots}
        ax.plot(paths.values, color=style.BLUE, **thin)
        entries, words = [], names.share(paths.grammars[0], "_t")
    else:
        entries, words = _draw_grammars(ax, paths), "share of each grammar"
        top = min(1, np.ceil(10.5 * paths.values.max()) / 10)
    if scale == "sqrt":
        style.root_scale(ax)
        words += " (√ scale)"
    ax.set_ylim(-(0.03 ** (1 + (scale == "sqrt"))) * top, 1.03 * top)
    ax.margins(x=0.02)
    style.whole_ticks(ax.xaxis)
    style.label(ax, "generation, $t$", words)
    style.add_legend(ax, entries + [_ROUGH] * paths.rough if legend else ())
    return ax


def _draw_grammars(ax: Axes, paths: data.Paths) -> list[style.Entry]:
    """Grammars of one type whose curves coincide share a curve. The commonest are named."""
    groups = getattr(paths.model, "groups", {})
    types = {g: name for name, members in groups.items() for g in members}
    alike: dict[tuple[str, bytes], list[int]] = {}
    for g in range(len(paths.grammars)):
        alike.setdefault((types.get(g, ""), paths.values[..., g].round(7).tobytes()), []).append(g)

    def curve(members: list[int]) -> Floats:
        return paths.values[..., members[0]]

    ranked = sorted(alike.values(), key=lambda m: (-curve(m)[-1].mean(), -curve(m).max()))
    named = len(ranked) if len(ranked) <= _NAMED + 1 else _NAMED
    if named < len(ranked):
        leaders = sorted(ranked, key=lambda members: -curve(members).max())[:named]
        ranked.sort(key=lambda members: members not in leaders)
    entries = []
    for index, members in enumerate(ranked[:named]):
        stroke: style.Look = style.line(index) | {
            "linewidth": 1.6 if paths.values.shape[1] == 1 else 0.9
        }
        marks: style.Look = {"marker": "o"} if len(paths.values) == 1 else {}
        ax.plot(curve(members), **stroke, **marks, zorder=3)
        words = [plain(paths.grammars[g]) for g in members[:3]]
        text = listing(words if len(members) <= 2 else [words[0], f"{len(members) - 1} more"])
        kind = f" ({plain(types[members[0]])})" if members[0] in types else ""
        entries.append(style.stroke(stroke, text + kind))
    if rest := ranked[named:]:
        faint: style.Look = {"color": "0.7", "linewidth": 0.6}
        ax.plot(np.hstack([curve(members) for members in rest]), **faint)
        entries.append(style.stroke(faint, f"{sum(map(len, rest))} others"))
    return entries
