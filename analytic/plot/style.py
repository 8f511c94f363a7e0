"""The look and the lettering that the pictures share.

Every colour is doubled by a dash, a shape or a hatch. Only what is between our own dollar signs is
read as mathtext.
"""

import re
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from analytic.algebra.real import Real
from analytic.document import Document, Notation, Paragraph
from analytic.errors import InputError, quoted
from analytic.export.notation import symbol_latex, symbol_table
from analytic.models.description import Description

Look = dict[str, Any]

#: In inches: it fits the text block of an article at full size.
SIZE = (5.0, 4.2)

#: From the palette of Okabe and Ito, which is made for readers who are colour-blind.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9")
BLUE, VERMILION, GREEN = COLOURS[:3]
GREY = "0.45"
DASHES: tuple[Any, ...] = (
    "-",
    (0, (4, 2)),
    (0, (1, 1.4)),
    (0, (5, 1.5, 1, 1.5)),
    (0, (9, 2)),
    (0, (2, 2)),
    (0, (4, 1, 1, 1, 1, 1)),
    (0, (1, 3)),
    (0, (7, 1.5, 3, 1.5)),
)
#: Light enough for black lines to show on all of it, and darker at every step.
SHARES = LinearSegmentedColormap.from_list("limit", ["#FFFBE6", "#A9D8C4", "#3E8FC4"])
_ROOT_TICKS = (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)

LINES: dict[str, Look] = {
    "stable": {"color": BLUE, "linestyle": "-", "linewidth": 2, "solid_capstyle": "butt"},
    "unstable": {"color": VERMILION, "linestyle": DASHES[1], "linewidth": 1.5},
    "marginal": {"color": GREEN, "linestyle": DASHES[3], "linewidth": 1.5},
    "undecided": {"color": GREY, "linestyle": DASHES[5], "linewidth": 1.5},
    "jump of the map": {"color": "black", "linestyle": DASHES[2], "linewidth": 1.2},
}
#: Marks that no line joins.
MARKS: Look = {"linestyle": "none", "marker": "o", "color": "black"}
#: A broad stroke along a line of fixed points.
CONTINUUM: Look = {"color": GREEN, "solid_capstyle": "butt"}
_DOT = MARKS | {"markeredgewidth": 1.2, "clip_on": False}
DOTS: dict[str, Look] = {
    "stable": _DOT | {"color": BLUE},
    "unstable": _DOT | {"color": VERMILION, "markerfacecolor": "white"},
    "marginal": _DOT | {"color": GREEN, "fillstyle": "left", "markerfacecoloralt": "white"},
    "undecided": _DOT | {"color": GREY, "marker": "x"},
    "jump of the map": _DOT | {"color": "black", "marker": "_"},
}

_TINTS = ("#EAF3FA", "#F2C572", "#7DB9DE", "#E3B5CE", "#74C7AE", "#F6F0A0", "#E59A66")
_HATCHES = ("", "//", "..", "\\\\", "xx", "--", "||", "oo", "++")
#: The areas that hold no list of fixed points, with their words in a legend.
BLANKS: dict[str, tuple[str, Look]] = {
    "continuum": ("every share is fixed", {"facecolor": "#B5E0D3", "hatch": "|||"}),
    "invalid": ("no model", {"facecolor": "0.8", "hatch": ""}),
    "unresolved": ("not resolved", {"facecolor": "white", "hatch": "xxxx"}),
}
EDGE: Look = {"edgecolor": "0.35", "linewidth": 0}
#: In the default face an italic a can hardly be told from an alpha.
TEXT: dict[str, Any] = {"usetex": False, "parse_math": True, "math_fontfamily": "stix"}

#: The limits of an axis of shares.
MARGINS = (-0.03, 1.03)
NO_LIMIT = "no limit found"

_MEANINGS = {"K": "utterances"}


def area(index: int) -> Look:
    """The fill of one of several kinds of region. The first 63 all differ."""
    return {"facecolor": _TINTS[index % len(_TINTS)], "hatch": _HATCHES[index % len(_HATCHES)]}


def line(index: int) -> Look:
    """The stroke of one of several kinds of curve. The first 9 differ in their dashes alone."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


class Canvas:
    """A pair of axes, with a legend that grows as things are drawn on them.

    Without `ax` they are those of a new pyplot figure, which a notebook and `pyplot.show` display.
    """

    def __init__(self, ax: Axes | None, has_legend: bool) -> None:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=SIZE, layout="compressed")[1]
        if not isinstance(ax, Axes):
            raise InputError(
                f"ax={quoted(ax)} is not one Matplotlib Axes. Give one, or leave it out."
            )
        self.ax, self.has_legend = ax, has_legend
        #: The symbol for each line of the legend.
        self.entries: dict[str, Artist] = {}

    def plot(self, xy: Any, look: Look, words: str, **only_here: Any) -> None:
        """Draw a curve or some marks, and name their look in the legend."""
        self.ax.plot(*xy, **look | only_here)
        self.stroke(look, words)

    def stroke(self, look: Look, words: str) -> None:
        self.entries[words] = Line2D([], [], **look)

    def remark(self, words: str) -> None:
        """Add a line that has no symbol to the legend."""
        self.stroke({"linestyle": "none"}, words)

    def swatch(self, fill: Look, words: str) -> None:
        look: Look = EDGE | {"linewidth": 0.5} | fill
        self.entries[words] = Patch(**look)

    def area(self, outlines: Iterable[Path], fill: Look, words: str, **only_here: Any) -> None:
        """Fill the inside of some outlines, and name the fill in the legend."""
        whole = Path.make_compound_path(*outlines)
        self.ax.add_artist(PathPatch(whole, **EDGE | fill | only_here))
        self.swatch(fill, words)

    def label(self, across: str, up: str) -> None:
        self.ax.set_xlabel(across, **TEXT)
        self.ax.set_ylabel(up, **TEXT)

    def colour_bar(self, shaded: ScalarMappable, words: str) -> Colorbar | None:
        """A scale beside the axes, and as tall as they are. It counts as a legend."""
        if not self.has_legend:
            return None
        bar = self.ax.figure.colorbar(shaded, cax=self.ax.inset_axes((1.04, 0, 0.04, 1)))
        bar.set_label(words, **TEXT)
        return bar

    def finished(self, drop: float | None = None) -> Axes:
        """The axes, with a legend that covers no data and leaves room for a title: `drop` points
        below them, by default just under the x label, in as many columns as fit."""
        ax, handles = self.ax, list(self.entries.values()) * self.has_legend
        if drop is None:
            sizes = points(mpl.rcParams["xtick.labelsize"]), points(mpl.rcParams["axes.labelsize"])
            drop = 12 + 1.2 * sum(sizes)
        shift = ScaledTranslation(0, -drop / 72, ax.figure.dpi_scale_trans)
        for rows in range(1, len(handles) + 1):
            legend = ax.legend(
                handles,
                # The words go in afterwards, since Matplotlib hides those that start with "_".
                ["-"] * len(handles),
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                bbox_transform=ax.transAxes + shift,
                ncols=-(-len(handles) // rows),
                frameon=False,
                fontsize="small",
                borderaxespad=0,
                columnspacing=1.3,
                handletextpad=0.5,
                handlelength=2.2,
                handleheight=1.1,
            )
            for text, words in zip(legend.get_texts(), self.entries, strict=True):
                text.set(text=words, **TEXT)
            if legend.get_window_extent().width <= extent(ax.xaxis) * ax.figure.dpi / 72:
                break
        return ax


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def check_scale(scale: str) -> None:
    if scale not in ("sqrt", "linear"):
        raise InputError(f"there is no scale {quoted(scale)}. Use sqrt or linear.")


def root_scale(ax: Axes) -> None:
    """Shares by their square roots, which shows the rare grammars too."""
    ax.set_yscale("function", functions=(_root, _square))
    root_ticks(ax, extent(ax.yaxis))


def root_ticks(ax: Axes, height: float) -> None:
    """Ticks that are about evenly spaced on such a scale, which is `height` points tall."""
    ticks = _ROOT_TICKS if height > 130 else (0, 0.05, 0.2, 0.5, 1)
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])


def _root(shares: Any) -> Any:
    return np.sign(shares) * np.sqrt(np.abs(shares))


def _square(roots: Any) -> Any:
    return roots * np.abs(roots)


def extent(side: Axis) -> float:
    """About how many points long this side of the axes is."""
    box, figure = side.axes.get_position(True), side.axes.figure
    size = np.array(box.size) * figure.bbox.size * 72 / figure.dpi
    return float(size[int(side is side.axes.yaxis)])


def points(size: Any) -> float:
    """A font size such as "small", in points."""
    return FontProperties(size=size).get_size_in_points()


def plain(text: object, longest: int | None = 24) -> str:
    r"""A user's name for something, on one line and with no mathtext in it.

    >>> print(plain("US$ 5_%"))
    US\$ 5_%
    """
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    if longest and len(line) > longest:
        line = f"{line[: longest - 9]}…{line[-8:]}"
    # A last backslash would escape a dollar of ours.
    return line.replace("$", r"\$") + " " * line.endswith("\\")


def community(name: str) -> str:
    """A community's name, or "community 2" if it has only a number."""
    return f"community {name}" if name.isdecimal() else plain(name)


def number(value: Real | float, digits: int = 4) -> str:
    """A short fraction or a rounded decimal."""
    if isinstance(value, Real) and value.rational is not None and value.rational.denominator < 1000:
        return value.text().replace("-", "−")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"×$10^{\1\2}$", f"{float(value):.{digits}g}")
    return re.sub("^-", "−", text)


def stated(value: Real) -> str:
    """`= 8/9` or `≈ 0.8123`."""
    digits = 4
    while digits < 10 and float(f"{float(value):.{digits}g}") == 1:
        digits += 1
    text = number(value, digits)
    return ("= " if text.replace("−", "-") == value.text() else "≈ ") + text


class Names:
    """A model's symbols in its source's notation, such that no two of those in use look alike."""

    def __init__(self, model: Description | None, used: Iterable[str] = ()) -> None:
        self.model = model
        share = "x" if model is None else model.variable
        mentions = tuple(Notation(name, f"<{name}>") for name in (share, *used))
        notation = {} if model is None else model.latex_names()
        self._table = symbol_table(Document([Paragraph(mentions)], notation))
        self.x = self.latex(share) or r"\mathit{{{}}}".format(share.replace("_", r"\_"))

    def latex(self, name: str) -> str | None:
        """The symbol's LaTeX, or None if it is a word or is more than mathtext knows."""
        latex = symbol_latex(name, self._table)
        try:
            MathTextParser("path").parse(f"${latex}$")
        except ValueError:
            return None
        return None if latex.startswith(r"\textit") else latex

    def symbol(self, name: str) -> str:
        latex = self.latex(name)
        return plain(name) if latex is None else f"${latex}$"

    def parameter(self, name: str) -> str:
        """An axis label: the symbol, after the name where that says more."""
        symbol, word = self.symbol(name), _MEANINGS.get(name, name)
        is_plain = self.latex(name) in (None, symbol_latex(name, {}), f"\\{name}")
        if len(word) == 1 or (is_plain and name not in _MEANINGS):
            return symbol
        return f"{plain(word.replace('_', ' '))}, {symbol}"

    def share(self, grammar: str, suffix: str = "", words: str = "share") -> str:
        """An axis label for the share of the first of two grammars."""
        symbol = f"{{{self.x}}}{suffix}"
        return f"{words} of {plain(grammar)}, ${symbol}$"
