"""The `Sketch` of a learner of two grammars whose chances are linear in its parameters."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from analytic.errors import LangdynError
from analytic.lowering.grid import ModelGrid, checks
from analytic.lowering.line import sketched
from analytic.lowering.lower import shaping_names
from analytic.models.description import Description
from analytic.models.expression import Call, Expr, Power
from analytic.models.model import Model
from numeric.curves.polynomial import are_rising
from numeric.line.sketch import MAX_K, Sketch


def sketch(family: Description, names: Sequence[str]) -> Sketch | None:
    """None unless these parameters are all that the model lacks, and it is of the simple kind."""
    if isinstance(family, Model) and not shaping_names(family) & set(names):
        with suppress(LangdynError):
            return _sketch(family.subs(**{name: name for name in names}), names)
    return None


def _sketch(model: Model, names: Sequence[str]) -> Sketch | None:
    K = model.K
    is_small = isinstance(K, int) and K <= MAX_K and len(model.grammars) == 2
    if not is_small or model.teachers or not model.is_rational or model.free.keys() != set(names):
        return None
    assert isinstance(K, int)
    found = sketched(ModelGrid(model, dict.fromkeys(names, np.zeros(1))))
    if found is None or not all(check.holds_plainly for check in checks(model)):
        return None
    chances, table = found
    margins = dict.fromkeys(term for check in checks(model) for term in check.terms)
    entries = [model.resolve(entry) for entry in (*chances, *margins)]
    for entry in entries:
        if any(isinstance(node, Power | Call) for node in entry.nodes()) or entry.degree() > 1:
            return None
    rows = [_factors(entry, names) for entry in entries]
    if any(row[0] < 0 and not any(row[1:]) for row in rows):
        return None
    rows[len(chances) :] = dict.fromkeys(
        row for row in rows[len(chances) :] if row not in rows[: len(chances)]
    )
    if table is None:
        return Sketch(rows, K)
    ways = [math.comb(K, k) for k in range(K + 1)]
    terms = [(f * n, g * n) for f, g, n in zip(*table.tolist(), ways, strict=True)]
    return Sketch(rows, K, terms[::-1]) if are_rising(table[None])[0] else None


def _factors(entry: Expr, names: Sequence[str]) -> tuple[float, ...]:
    """The constant of a linear expression, and its factor for each name."""
    zero = dict.fromkeys(names, Fraction(0))
    constant = entry.evaluate(zero, Fraction)
    factors = (entry.evaluate(zero | {name: Fraction(1)}, Fraction) - constant for name in names)
    return float(constant), *map(float, factors)
