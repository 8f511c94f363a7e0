"""`Bounds`: all that the search for zeros knows of n equations h(z) = 0 in n unknowns.

A *batch* of boxes is an `Intervals` with a row for each box and a column for each unknown. The
unknowns may be shares, what learners hear, or parameters. For fixed points, h(z) is g(z) - z.
"""

from abc import ABC, abstractmethod

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk_batch import krawczyk_images


class Bounds(ABC):
    """The search also asks about boxes that reach a little outside `first`.

    There h may be any continuously differentiable extension, or else `nan`. So a zero that is
    found may lie just outside the domain, and whoever asked must check that.
    """

    #: The most boxes that one call is given. It limits the memory that is used.
    batch: int = 4096
    #: So many boxes cost hardly more than one, and so the search starts with as many.
    few: int = 1
    #: If each equation hangs mostly on its own unknown, into how many slabs to cut each side first.
    slabs: int = 0
    #: Boxes in `first` that are known to hold every zero that is wanted, if there are such.
    cover: Intervals | None = None

    @property
    @abstractmethod
    def first(self) -> Intervals:
        """One box, as a vector, that holds every zero that is wanted."""

    @abstractmethod
    def values(self, boxes: Intervals) -> Intervals:
        """h throughout each box. A box may be a single point."""

    @abstractmethod
    def slopes(self, boxes: Intervals) -> Intervals:
        """h' throughout each box, indexed by box, unknown and equation."""

    def sharpen(self, boxes: Intervals, sizes: Floats) -> None:  # noqa: B027
        """Prepare for questions about these boxes, on the scale of one size for each."""

    def contract(self, boxes: Intervals) -> Intervals:
        """Smaller boxes that lose no wanted zero. Boxes may be left out, or come back empty."""
        values = self.values(boxes)
        return boxes[~((values.low > 0) | (values.high < 0)).any(-1)]

    def newton(self, boxes: Intervals) -> tuple[Intervals, Floats]:
        """For each box, one that holds all its zeros, and how much h changes along each side.

        An image in the interior of its box must prove that the box holds exactly one zero. The
        changes only choose the side to cut.
        """
        slopes = self.slopes(boxes)
        image = krawczyk_images(boxes, self.values(Intervals.of(boxes.middle)), slopes)
        return image, np.fmin(slopes.magnitude.max(-1), 1e3) * boxes.width
