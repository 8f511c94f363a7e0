"""Corpus counts against calendar years, with the curve that was fitted to them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

from analytic.plot import data, style
from analytic.plot.style import MARGINS, Canvas

_MARKERS = "os^Dv<>PX*h"


def fit(found: Any, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """The observed shares with their 95% error bars, and the fitted curve with its 95% band.

    `found` is a result of `numeric.fit` or of `summary`. Each context has its own colour and mark.
    """
    picture, canvas = data.fit(found), Canvas(ax, legend)
    ax, count = canvas.ax, len(picture.series)
    is_alone, nudge = count == 1, np.ptp(picture.years) * min(0.007, 0.035 / count)
    for index, (name, own) in enumerate(picture.series.items()):
        line: style.Look = style.line(index) | {"linewidth": 1.5}
        dots = {"color": "black" if is_alone else line["color"], "markersize": 4}
        dots["marker"] = _MARKERS[index % len(_MARKERS)]
        band: style.Look = {"facecolor": line["color"], "linewidth": 0}
        band["alpha"] = 0.25 if is_alone else 0.14
        ax.fill_between(picture.years, own.curve.low, own.curve.high, **band, zorder=1)
        ax.plot(picture.years, own.curve.share, **line, zorder=2)
        reach = np.abs([own.seen.low - own.seen.share, own.seen.high - own.seen.share])
        look: style.Look = dots | {"linestyle": "none", "elinewidth": 0.7, "zorder": 3}
        ax.errorbar(own.dates + nudge * (index - (count - 1) / 2), own.seen.share, reach, **look)
        if is_alone:
            canvas.stroke(dots | {"linestyle": "none"}, "observed, 95% interval")
            canvas.stroke(line, f"fitted {style.plain(picture.model.name)}")
        else:
            canvas.stroke(line | dots, style.plain(name))
    grey: style.Look = {"facecolor": "0.85", "linewidth": 0}
    canvas.swatch(band if is_alone else grey, "widened " * picture.is_widened + "95% band")
    if not is_alone:
        canvas.remark("95% bars, nudged apart")
    if picture.width:
        canvas.remark(f"counts pooled by {picture.width:g} years")
    ax.set_ylim(MARGINS)
    style.whole_ticks(ax.xaxis)
    ax.xaxis.set_major_formatter(ScalarFormatter(useOffset=False))
    canvas.label("year", f"share of {style.plain(picture.grammar)}")
    return canvas.finished()
