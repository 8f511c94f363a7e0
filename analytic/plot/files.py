"""Saves a picture as a PDF, SVG or PNG file."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.errors import InputError, quoted
from analytic.plot.style import SIZE
from numeric.files import check_writable, whole_file

Drawing = Callable[[Axes], object] | Axes | Figure

#: Without dates, the same picture is the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
#: Journals refuse the default Type 3 fonts.
_SETTINGS: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "langdyn", "hatch.linewidth": 0.5}
_INCHES = (2, 30)


def save(
    drawing: Drawing,
    path: str | os.PathLike[str],
    *,
    size: tuple[float, float] | None = None,
) -> Path:
    """Write a picture as PDF, SVG or PNG, as the name of the file says, whole or not at all.

    `drawing` is an Axes, a Figure, or a function that draws on the Axes that it is given. Such a
    function gets a figure of `size` inches, which pyplot never sees.
    """
    target, kind = Path(path), format_of(path)
    check_writable(target)
    content = rendered(drawing, kind, size=size)
    with whole_file(target) as draft:
        draft.write_bytes(content)
    return target


def rendered(
    drawing: Drawing,
    kind: str,
    *,
    size: tuple[float, float] | None = None,
    dpi: int = 300,
    creator: str | None = None,
) -> bytes:
    """What `save` writes to a "pdf", "svg" or "png" file. `creator` goes into its metadata."""
    signature = {"Software" if kind == "png" else "Creator": creator} if creator else {}
    metadata, content = _METADATA[kind] | signature, io.BytesIO()
    with mpl.rc_context(_SETTINGS):
        figure = _figure(drawing, size)
        figure.savefig(content, format=kind, dpi=dpi, bbox_inches="tight", metadata=metadata)
    return content.getvalue()


def format_of(path: str | os.PathLike[str]) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"{quoted(path)} names no picture format. End it in .pdf, .svg or .png.")
    return kind


def _figure(drawing: Any, size: tuple[float, float] | None) -> Figure:
    if isinstance(drawing, Axes | Figure):
        if size is not None:
            raise InputError("this picture has a size already. Leave size out.")
        figure: Figure = drawing.figure.figure
        return figure
    if not callable(drawing):
        raise InputError(
            f"{quoted(drawing)} is not a picture. Give what a plot returns, or a function of ax."
        )
    low, high = _INCHES
    if size is not None and not (len(size) == 2 and all(low <= side <= high for side in size)):
        raise InputError(
            f"{quoted(size)} is not the size of a picture. "
            f"Give a width and a height from {low} to {high} inches."
        )
    figure = Figure(size or SIZE, layout="compressed")
    drawing(figure.add_subplot())
    return figure
