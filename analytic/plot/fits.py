"""Corpus counts against calendar years, with the curve that was fitted to them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

from analytic.plot import data, style

_MARKERS = "os^Dv<>PX*h"


def fit(found: Any, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """The observed shares with their 95% error bars, and the fitted curve with its 95% band.

    `found` is a result of `numeric.fit` or of `summary`. Each context has its own colour and mark.
    """
    picture, ax = data.fit(found), style.axes(ax)
    entries, count = [], len(picture.series)
    is_alone, nudge = count == 1, np.ptp(picture.years) * min(0.007, 0.035 / count)
    for index, (name, own) in enumerate(picture.series.items()):
        line: style.Look = style.line(index) | {"linewidth": 1.5}
        dots = {"color": "black" if is_alone else line["color"], "markersize": 4}
        dots["marker"] = _MARKERS[index % len(_MARKERS)]
        band: style.Look = {
            "facecolor": line["color"],
            "alpha": 0.25 if is_alone else 0.14,
            "linewidth": 0,
        }
        ax.fill_between(picture.years, own.curve.low, own.curve.high, **band, zorder=1)
        ax.plot(picture.years, own.curve.share, **line, zorder=2)
        reach = np.abs([own.seen.low - own.seen.share, own.seen.high - own.seen.share])
        look: style.Look = dots | {"linestyle": "none", "elinewidth": 0.7, "zorder": 3}
        ax.errorbar(own.dates + nudge * (index - (count - 1) / 2), own.seen.share, reach, **look)
        if is_alone:
            entries.append(style.stroke(dots | {"linestyle": "none"}, "observed, 95% interval"))
            entries.append(style.stroke(line, f"fitted {style.plain(picture.model.name)}"))
            entries.append(style.swatch(band, "widened " * picture.is_widened + "95% band"))
        else:
            entries.append(style.stroke(line | dots, style.plain(name)))
    if not is_alone:
        words = f"{'widened ' * picture.is_widened}95% band"
        entries.append(style.swatch({"facecolor": "0.85", "linewidth": 0}, words))
        entries.append(style.remark("95% bars, nudged apart"))
    if picture.width:
        entries.append(style.remark(f"counts pooled by {picture.width:g} years"))
    ax.set_ylim(-0.03, 1.03)
    style.whole_ticks(ax.xaxis)
    ax.xaxis.set_major_formatter(ScalarFormatter(useOffset=False))
    style.label(ax, "year", f"share of {style.plain(picture.grammar)}")
    style.add_legend(ax, entries if legend else ())
    return ax
