"""What a description comes to as K grows without bound."""

from __future__ import annotations

from itertools import islice

from analytic.models.expression import Expr
from analytic.models.parameter import K
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero


def cut_line(cut: Expr) -> tuple[Expr, Expr] | None:
    """The offset and the pace with cut = offset + pace·K, or None if the cut is not linear in K.

    >>> cut_line(K * (1 / K + 2))
    (1, 2)
    """
    top, bottom = cut.ratio()
    values = ({"K": expression(size)} for size in range(bottom.degree() + 2))
    usable = list(islice((at for at in values if not is_zero(bottom.substitute(at))), 2))
    if len(usable) < 2:
        return None
    first, second = (top.substitute(at) / bottom.substitute(at) for at in usable)
    pace = (second - first) / (usable[1]["K"] - usable[0]["K"])
    offset = first - pace * usable[0]["K"]
    return (offset, pace) if is_zero(cut - offset - pace * K) else None
