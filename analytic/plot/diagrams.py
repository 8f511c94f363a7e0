"""The bifurcation diagram."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Side

from analytic.plot import data, style
from analytic.plot.data.ranges import Axis
from analytic.plot.labels import Names, stated
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.critical_values import Critical

_MARKS = dict(zip(Kind, "DsP^X", strict=False))
#: With more thresholds than this, the legend counts them and gives no values.
_STATED = 6


def bifurcations(
    model: Any,
    parameter: Any = None,
    *,
    over: Any = None,
    exact: bool = True,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """The fixed points along one parameter, stable ones solid and unstable ones dashed.

    `model` may also be a result of `bifurcations`. `over` is a range or a list of values. The
    exact thresholds are marked, unless `exact` is false or they are past a limit.
    """
    diagram = data.bifurcations(model, parameter, over=over, exact=exact)
    ax, axis = style.axes(ax), diagram.axis
    names = Names(diagram.model, [axis.name])
    entries = draw_branches(ax, diagram) + _draw_bands(ax, diagram)
    if len(diagram.wandering):
        dust: style.Look = style.MARKS | {"markeredgewidth": 0, "color": "0.25"}
        is_many = len(diagram.wandering) > 2_000
        ax.plot(*diagram.wandering.T, **dust, markersize=1.1, zorder=1.5, rasterized=is_many)
        entries.append(style.stroke(dust | {"markersize": 2}, "cycle or chaos"))
    entries += _draw_thresholds(ax, diagram, names.symbol(axis.name))
    is_line = len(diagram.model.grammars) == 2
    if exact and is_line and not diagram.complete and (diagram.thresholds or not axis.listed):
        words = "may have more thresholds" if diagram.thresholds else "thresholds not certified"
        entries.append(style.remark(words))
    ax.set_ylim(-0.03, 1.03)
    scale(ax.xaxis, axis)
    share = names.share(diagram.model.grammars[0], "^*", "fixed share")
    style.label(ax, names.parameter(axis.name), share if is_line else "share of commonest grammar")
    style.add_legend(ax, entries if legend else ())
    return ax


def scale(side: Side, axis: Axis) -> None:
    """Fit one side of the picture to a parameter. Values that grow by factors get a log scale."""
    name, values = side.axis_name, np.array(axis.listed, float)  # type: ignore[attr-defined]
    if not axis.listed:
        side.axes.set(**{f"{name}lim": (float(axis.low), float(axis.high))})
    elif len(values) > 2 and values[0] > 0 and np.diff(values).max() > 20 * np.diff(values).min():
        side.axes.set(**{f"{name}scale": "log"})
    elif (values % 1 == 0).all():
        style.whole_ticks(side)


def draw_branches(ax: Axes, diagram: data.Diagram, in_black: bool = False) -> list[style.Entry]:
    entries = []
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
            ax.plot(branch.parameter, branch.share, **look | extra)
            is_mixed = not is_curve and any(b.joined for b in diagram.branches)
            entries.append(style.stroke(look, stability + " at one value" * is_mixed))
    return entries


def _draw_bands(ax: Axes, diagram: data.Diagram) -> list[style.Entry]:
    entries = []
    for kind, bands in diagram.bands.items():
        words, fill = style.BLANKS[kind]
        for low, high in bands:
            if high - low > diagram.axis.width / 500:
                ax.fill_between([low, high], 0, 1, **fill, **style.EDGE, zorder=0.5)
                entries.append(style.swatch(fill, words))
            elif kind == "continuum":
                bar: style.Look = style.CONTINUUM | {"linewidth": 4, "alpha": 0.6}
                ax.plot([low, low], [0, 1], **bar, zorder=1.8)
                entries.append(style.stroke(bar, words))
            elif kind == "unresolved" and diagram.axis.listed:
                ax.axvline(low, **style.LINES["undecided"])
                entries.append(style.stroke(style.LINES["undecided"], words))
    return entries


def _draw_thresholds(ax: Axes, diagram: data.Diagram, symbol: str) -> list[style.Entry]:
    entries = []
    rule = {"color": style.GREY, "linewidth": 0.7, "linestyle": style.DASHES[2]}
    for kind in Kind:
        events = [event for event in diagram.thresholds if event.kind == kind]
        mark: style.Look = style.MARKS | {"marker": _MARKS.get(kind), "markersize": 5}
        for event in events:
            if event.at is None or len(diagram.thresholds) <= _STATED:
                ax.axvline(float(event), **rule, zorder=1)
            if event.at is not None:
                ax.plot(float(event), float(event.at), **mark, zorder=4, clip_on=False)
        if events:
            look = rule if all(event.at is None for event in events) else mark
            word = "change" if diagram.axis.listed else kind.value
            entries += [style.stroke(look, words) for words in _statements(word, events, symbol)]
    return entries


def _statements(word: str, events: Sequence[Bifurcation], symbol: str) -> list[str]:
    if len(events) > _STATED // 2 + 1:
        return [f"{word} ({len(events)} times)"]
    return [
        f"{symbol} {stated(event.value)}: {event.change}"
        if isinstance(event, Critical)
        else f"{word} at {symbol} {stated(event.value)}"
        for event in events
    ]
