"""The figures of a document, as the bytes of image files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from analytic.document import Figure

#: In each image's metadata. It tells a figure that may be replaced from any other file.
SIGNATURE = "figure of a langdyn document"
_DOTS_PER_INCH = {"pdf": 300, "png": 120}
_INCHES = (5.2, 3.7)
_INCHES_PER_ROW = 1.0


@dataclass(frozen=True)
class Drawn:
    """A picture that is rendered already, in each format. It stands in for a `Figure`'s `draw`."""

    images: Mapping[str, bytes]

    @classmethod
    def of(cls, draw: Callable[[Any], Any]) -> Drawn:
        import matplotlib.figure

        canvas = matplotlib.figure.Figure(_INCHES, layout="constrained")
        draw(canvas.add_subplot())
        return cls({kind: _rendered(canvas, kind) for kind in _DOTS_PER_INCH})


def image(figure: Figure, kind: str) -> bytes:
    """The figure as "pdf" or "png"."""
    if isinstance(figure.draw, Drawn):
        return figure.draw.images[kind]
    return _rendered(figure.draw, kind, _INCHES)


def _rendered(drawing: Any, kind: str, size: tuple[float, float] | None = None) -> bytes:
    from analytic.plot.files import rendered

    return rendered(drawing, kind, size=size, dpi=_DOTS_PER_INCH[kind], creator=SIGNATURE)


def in_panels(draw: Callable[[Any], Any], panels: tuple[int, int], ax: Any) -> None:
    """Give `draw` a grid of axes in place of `ax`, unless there is one panel."""
    if panels == (1, 1):
        draw(ax)
        return
    canvas = ax.figure
    canvas.clear()
    canvas.set_figheight(max(2.6, _INCHES_PER_ROW * panels[0]))
    draw(canvas.subplots(*panels))
