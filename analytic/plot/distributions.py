"""The shares of many grammars as bars, and a chain's matrix as shades."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.ticker import MaxNLocator

from analytic.plot import data, style
from analytic.plot.style import TEXT, Canvas, plain

#: Lighter from each to the next, so that the order of the types shows in grey.
_BARS = ("#08467A", "#D9822B", "#BFE0F2", "#009E73", "#F0E442", "#CC79A7")
_SHADES = LinearSegmentedColormap.from_list("chance", ["#E4EEF6", "#5AA2D0", "#062B52"])
#: The width of a letter and the least size of one, the first as a part of the font size.
_LETTER, _SMALLEST = 0.65, 5.5


def shares(
    model: Any,
    start: Any = None,
    generations: int | None = None,
    *,
    state: Any = None,
    scale: str = "sqrt",
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """A bar for each grammar, grouped by type, beside the learner's prior if it has one.

    The bars are the limit from `start`, the shares after `generations`, or `state` itself. `model`
    may also be a limit or a fixed point. `scale` is "sqrt", as in Smith's Figure 2, or "linear".
    """
    style.check_scale(scale)
    bars, canvas = data.shares(model, start, generations, state=state), Canvas(ax, legend)
    ax, count = canvas.ax, len(bars.shares)
    groups = {name: list(members) for name, members in bars.groups.items()}
    if rest := sorted(set(range(count)).difference(*groups.values())):
        groups["others" if groups else ""] = rest
    order = [g for members in groups.values() for g in members]
    places: list[float] = []
    for index, (name, members) in enumerate(groups.items()):
        at = len(places) + index * max(1, count / 40) + np.arange(len(members))
        places += at.tolist()
        fill: style.Look = {"facecolor": _BARS[index % len(_BARS)], "hatch": "////" * (index >= 3)}
        heights = bars.shares[members]
        if count <= 100:
            ax.bar(at, heights, 0.8, **fill, edgecolor="black", linewidth=0.4)
        else:
            edges = [*(at - 0.5), at[-1] + 0.5]
            ax.stairs(heights, edges, fill=True, **fill, edgecolor="black", linewidth=0.4)
        if name:
            canvas.swatch(fill, f"{plain(name)}: {heights.sum():.3g} in all")
    if bars.prior is not None:
        left = np.array(places) - 0.5
        is_covered = bars.shares[order] > 1.5 * bars.prior[order]
        halo = np.where(is_covered, bars.prior[order], np.nan)
        ax.hlines(halo, left + 0.15, left + 0.85, color="white", linewidth=2.6)
        ax.hlines(bars.prior[order], left, left + 1, color="black", linewidth=1.1)
        canvas.stroke({"color": "black", "linewidth": 1.1}, "prior")
    if scale == "sqrt":
        style.root_scale(ax)
    pad = max(0.9, count / 50)
    # The panels of a figure share the full scale, unless the bars would be lost in it.
    highest = max(bars.shares.max(), 0 if bars.prior is None else bars.prior.max())
    ax.set(
        xlim=(places[0] - pad, places[-1] + pad),
        ylim=(0, 0.05 if count > 100 and highest < 0.04 else 1),
    )
    names = [bars.model.grammars[g] for g in order]
    if (depth := _name_all(ax.xaxis, places, names)) is None:
        ax.set_xticks([])
    canvas.label("grammar", "share (√ scale)" if scale == "sqrt" else "share")
    return canvas.finished(drop=26 + (depth or -6))


def _name_all(
    side: Axis, places: Sequence[float], names: Sequence[str], extent: float | None = None
) -> float | None:
    """Put a name at every place, and return how many points deep they are. None if they do not
    fit."""
    room = (extent or style.extent(side)) / (places[-1] - places[0] + 1.8)
    size = min(style.points("small"), room / 1.1)
    if size < _SMALLEST:
        return None
    words = list(map(plain, names))
    length = _LETTER * size * max(map(len, words))
    is_turned = side is side.axes.xaxis and length > 0.9 * room
    side.set_ticks(places, words, fontsize=size, rotation=90 * is_turned, **TEXT)
    return length if is_turned else size


def chain(
    model: Any,
    of: str | None = None,
    *,
    at: Any = None,
    size: int | None = None,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """A chain's matrix, in which an impossible step is white. Small ones show their numbers.

    `model` is a `MarkovChain`, or a model. Its chain is then that of the "learner" who hears the
    population `at`, of "transmission", or of a "population" of `size`.
    """
    matrix, canvas = data.chain(model, of, at=at, size=size), Canvas(ax, legend)
    ax, count = canvas.ax, len(matrix.states)
    top = 1.0 if count <= 30 else matrix.chances.max()
    norm, chances = PowerNorm(0.5, 0, top), np.ma.masked_where(~matrix.possible, matrix.chances)
    shades = _SHADES.with_extremes(bad="white")
    image = ax.imshow(chances, cmap=shades, norm=norm, interpolation="none")
    longest = max(len(plain(name)) for name in matrix.states)
    extent = min(style.extent(ax.xaxis), style.extent(ax.yaxis)) * (1 - min(longest, 16) / 40)
    for side in (ax.xaxis, ax.yaxis):
        if _name_all(side, range(count), matrix.states, extent) is None:
            ticks = MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count - 1)
            few = [int(tick) for tick in ticks if 0 <= tick < count]
            turn = 90 * (side is ax.xaxis and longest > 4)
            side.set_ticks(few, [plain(matrix.states[i]) for i in few], rotation=turn, **TEXT)
    font = min(style.points("small"), extent / count / (5 * _LETTER))
    for i, j in np.argwhere(matrix.possible) if font >= _SMALLEST else ():
        chance = matrix.chances[i, j]
        ink = "white" if norm(chance) > 0.62 else "black"
        words = _rounded(chance, matrix.possible[i].sum() == 1)
        ax.text(j, i, words, ha="center", va="center", color=ink, fontsize=font, **TEXT)
    canvas.label("to", "from")
    if (bar := canvas.colour_bar(image, "chance (√ scale)")) and top == 1:
        style.root_ticks(bar.ax, extent)
    return ax


def _rounded(chance: float, is_certain: bool) -> str:
    """Two decimals, which never make a possible step look impossible or certain."""
    if is_certain:
        return "1"
    return "<.01" if chance < 0.005 else ">.99" if chance >= 0.995 else f"{chance:.2f}"[1:]
