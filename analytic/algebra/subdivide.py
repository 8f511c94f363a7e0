"""The one loop that cuts a region into pieces until each piece is settled.

The loop knows nothing of what a piece is. It may be an interval, a box, or a whole batch of boxes
in one array. The loop loses no piece: each is settled, replaced by its parts, or handed back.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from analytic.progress import report

Piece = TypeVar("Piece")


def subdivide(
    pieces: Sequence[Piece],
    prune: Callable[[Piece], Piece | None],
    cut: Callable[[Piece], Sequence[Piece]],
    *,
    budget: float = math.inf,
    size: Callable[[Piece], float] = lambda piece: 1,
    stage: str | None = None,
) -> list[Piece]:
    """Settle the pieces, and return what could not be settled. An empty list is a full proof.

    `prune` examines a piece and notes for itself what it finds there. It returns the part that is
    still in doubt, or None if nothing is. `cut` gives parts that cover such a piece, or no parts
    if it is too small to cut. Parts are taken in the order given, each with its own parts before
    the next, so an interval is settled from left to right.

    Cutting a piece spends its `size`, such as the number of boxes in a batch. Once the `budget`
    is spent, the pieces that wait are still pruned, but none is cut. With a `stage`, the amount
    that was spent is reported under that name.

    >>> def prune(ends):
    ...     return ends if ends[0] ** 2 <= 2 <= ends[1] ** 2 else None
    >>> def cut(ends):
    ...     return [(ends[0], sum(ends) / 2), (sum(ends) / 2, ends[1])]
    >>> subdivide([(0, 2)], prune, cut, budget=4)
    [(1.375, 1.5)]
    """
    pending, unsettled, spent = list(reversed(pieces)), [], 0.0
    while pending:
        piece = prune(pending.pop())
        if piece is None:
            continue
        spent += size(piece)
        if stage is not None:
            report(stage, spent)
        parts = cut(piece) if spent <= budget else ()
        if len(parts):
            pending += reversed(parts)
        else:
            unsettled.append(piece)
    if stage is not None:
        report("")
    return unsettled
