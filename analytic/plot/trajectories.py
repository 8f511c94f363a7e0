"""The map with its cobweb, and orbits over time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from analytic.errors import listing
from analytic.models.expression import ONE
from analytic.models.population import Population
from analytic.plot import data, style
from analytic.plot.data.shown import is_one_simplex
from analytic.plot.style import MARGINS, Canvas, Names, plain
from analytic.systems.line.interval import Jump
from numeric.protocols import Floats

ROUGH = "rounding errors may show"
ORBIT: style.Look = {"color": "#9E3D78", "linewidth": 0.9, "marker": "^", "markersize": 6}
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
    graph, canvas = data.cobweb(model, start, generations), Canvas(ax, legend)
    ax, names, sketch = canvas.ax, Names(graph.model), graph.fixed_points
    curve: style.Look = {"color": "black", "linewidth": 1.7}
    canvas.stroke(curve, f"$f({names.x})$")
    ax.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, zorder=1)
    if sketch.kind == "continuum":
        band: style.Look = style.CONTINUUM | {"linewidth": 7, "alpha": 0.4}
        canvas.plot(([0, 1], [0, 1]), band, style.BLANKS["continuum"][0], zorder=1)
    for piece in graph.pieces:
        ax.plot(*piece.T, **curve, zorder=3)
    for jump in graph.jumps:
        _draw_jump(canvas, jump)
    for corners in graph.webs:
        canvas.plot(corners.T, ORBIT, "orbit", markevery=[0], zorder=2)
    for stability, dot in style.DOTS.items():
        if x := [x for x, s in zip(sketch.shares, sketch.stability, strict=True) if s == stability]:
            # A ring is the larger, so that it shows around a dot that is too close to tell apart.
            size, height = (6, 6) if stability == "stable" else (8, 5)
            canvas.plot((x, x), dot, stability, markersize=size, zorder=height)
    if not graph.certified or sketch.kind == "unresolved":
        canvas.remark("fixed points not certified")
    if graph.orbits is not None and graph.orbits.rough:
        canvas.remark(ROUGH)
    ax.set(xlim=MARGINS, ylim=MARGINS, aspect="equal")
    first = graph.model.grammars[0]
    canvas.label(names.share(first, "_t"), f"next generation, ${{{names.x}}}_{{t+1}}$")
    return canvas.finished()


def _draw_jump(canvas: Canvas, jump: Jump) -> None:
    """Mark the map's values at a jump with squares, since circles stand for fixed points."""
    square: style.Look = style.MARKS | {"marker": "s", "markersize": 4.5, "zorder": 4}
    hollow: style.Look = square | {"markerfacecolor": "white"}
    left, value, right = (None if y is None else float(y) for y in jump.heights)
    sides = [y for y in (left, right) if y is not None and y != value]
    canvas.plot(([float(jump.at)], np.array([value])), square, "value at the jump")
    canvas.plot(([float(jump.at)] * len(sides), sides), hollow, "one-sided limit")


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
    """Shares over time: of grammar 1 from each `start`, or from one start those of many
    grammars, of each community, or of each variable.

    `model` may also be a result of `orbit` or of `numeric.simulate`. `scale` is "linear" or "sqrt".
    """
    style.check_scale(scale)
    paths, canvas = data.orbits(model, start, generations, schedule=schedule), Canvas(ax, legend)
    if len(paths.communities) > _NAMED:
        _shade_communities(canvas, paths, scale)
    else:
        _draw_curves(canvas, paths, scale)
    style.whole_ticks(canvas.ax.xaxis)
    if paths.rough:
        canvas.remark(ROUGH)
    return canvas.finished()


def _draw_curves(canvas: Canvas, paths: data.Paths, scale: str) -> None:
    ax, names, top, words = canvas.ax, Names(paths.model), 1.0, "share of each grammar"
    if paths.communities:
        words = _draw_communities(canvas, paths, names) or words
    elif paths.model is not None and not is_one_simplex(paths.model):
        names, words = Names(paths.model, paths.grammars), "share"
        _draw_each(canvas, paths.values, [names.parameter(n) for n in paths.grammars])
    elif paths.values.ndim == 2:
        dots = {"marker": "o", "markersize": 2.5} if len(paths.values) <= _DOTTED + 1 else {}
        is_crowded = paths.values.shape[1] > 20
        thin = {"linewidth": 0.6, "alpha": 0.5} if is_crowded else {"linewidth": 1.1, **dots}
        ax.plot(paths.values, color=style.BLUE, **thin)
        words = names.share(paths.grammars[0], "_t")
    else:
        _draw_grammars(canvas, paths)
        top = min(1, np.ceil(10.5 * paths.values.max()) / 10)
    if scale == "sqrt":
        style.root_scale(ax)
        words += " (√ scale)"
    ax.set_ylim(-(0.03 ** (1 + (scale == "sqrt"))) * top, 1.03 * top)
    ax.margins(x=0.02)
    canvas.label(_time(paths), words)


def _time(paths: data.Paths) -> str:
    """Where generations overlap, a step is less than one."""
    is_overlapping = isinstance(paths.model, Population) and (
        paths.model.resolve(paths.model.turnover) != ONE
    )
    return f"{'step' if is_overlapping else 'generation'}, $t$"


def _draw_each(canvas: Canvas, values: Floats, labels: Sequence[str]) -> None:
    """A kind of curve for each entry of the last axis."""
    for index, words in enumerate(labels):
        look: style.Look = style.line(index) | {"linewidth": 1.6 if values.shape[1] == 1 else 0.9}
        canvas.plot([values[..., index]], look, words, marker="o" if len(values) == 1 else "")


def _leader(paths: data.Paths) -> tuple[str, Floats]:
    """The one grammar that is shown in each community: the first of two, or of many the one whose
    share differs most between places and times."""
    if paths.values.ndim == 3:
        return paths.grammars[0], paths.values
    g = int(paths.values.std(axis=(0, 1, 2)).round(9).argmax())
    return paths.grammars[g], paths.values[..., g]


def _draw_communities(canvas: Canvas, paths: data.Paths, names: Names) -> str | None:
    """The answer says whose share is drawn, unless every grammar's is."""
    places = [style.community(name) for name in paths.communities]
    if paths.values.ndim == 3 or len(paths.grammars) > len(style.COLOURS):
        grammar, values = _leader(paths)
        _draw_each(canvas, values, places)
        return names.share(grammar) if paths.values.ndim == 3 else f"share of {plain(grammar)}"
    # A colour stands for a grammar, and a dash for a community.
    for c, g in np.ndindex(paths.values.shape[2:]):
        canvas.ax.plot(paths.values[..., c, g], color=style.COLOURS[g], linestyle=style.DASHES[c])
    for colour, name in zip(style.COLOURS, paths.grammars, strict=False):
        canvas.swatch({"facecolor": colour}, plain(name))
    for dashes, place in zip(style.DASHES, places, strict=False):
        canvas.stroke({"color": "black", "linestyle": dashes}, place)
    return None


def _shade_communities(canvas: Canvas, paths: data.Paths, scale: str) -> None:
    """A row for each of many communities, shaded by one grammar's share."""
    ax, (grammar, values), count = canvas.ax, _leader(paths), len(paths.communities)
    extent = (-0.5, len(values) - 0.5, count + 0.5, 0.5)
    norm = PowerNorm(0.5 if scale == "sqrt" else 1, 0, 1)
    rows = values.mean(axis=1).T
    image = ax.imshow(rows, cmap=style.SHARES, norm=norm, aspect="auto", extent=extent)
    style.whole_ticks(ax.yaxis)
    is_numbered = paths.communities == tuple(map(str, range(1, count + 1)))
    has_room = style.extent(ax.yaxis) / count > style.points("x-small")
    if has_room:
        labels = list(map(plain, paths.communities))
        ax.set_yticks(range(1, count + 1), labels, fontsize="x-small", **style.TEXT)
    canvas.label(_time(paths), "community" + ", in order" * (not is_numbered and not has_room))
    runs = f", mean of {values.shape[1]} runs" * (values.shape[1] > 1)
    canvas.colour_bar(image, f"share of {plain(grammar)}{runs}")


def _draw_grammars(canvas: Canvas, paths: data.Paths) -> None:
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

    def name(members: list[int]) -> str:
        words = [plain(paths.grammars[g]) for g in members[:2]]
        text = listing(words if len(members) <= 2 else [words[0], f"{len(members) - 1} more"])
        return text + (f" ({plain(types[members[0]])})" if members[0] in types else "")

    firsts = [members[0] for members in ranked[:named]]
    _draw_each(canvas, paths.values[..., firsts], list(map(name, ranked[:named])))
    if rest := ranked[named:]:
        faint: style.Look = {"color": "0.7", "linewidth": 0.6}
        curves = np.hstack([curve(members) for members in rest])
        canvas.plot([curves], faint, f"{sum(map(len, rest))} others", zorder=1.9)
