"""`fit`: which values of a model's parameters would best have produced some dated counts."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaln

from numeric.errors import InputError, LimitError, NotApplicable
from numeric.family import checked
from numeric.fitting.counts import Counts
from numeric.fitting.estimates import Estimation
from numeric.fitting.likelihood import Fittable, row_deviances
from numeric.fitting.logistic import rate_test, regression
from numeric.fitting.quantities import as_share
from numeric.fitting.result import Fit, Rival

MAX_CONTEXTS, MAX_PARAMETERS, MAX_SIZES = 100, 8, 300


def fit(
    model: Any,
    data: Any,
    *,
    generation: float,
    by: str | None = None,
    only: str | Iterable[str] | None = None,
    years: str | Sequence[float] | None = None,
    compare: Any = (),
    time: str | None = None,
    count: str | None = None,
    total: str | None = None,
    K: Any = None,
) -> Fit:
    """Estimate the first share, and each parameter that has no value, by maximum likelihood.

    `data` is a file, a data frame or `Counts`, and `generation` is the years in a generation.
    `time`, `count` and `total` name columns. Each value of the column `by` is a context with a
    first share of its own, and `only` keeps some of them. `years` keeps a range of dates. `K` is a
    range such as "2..30", for every model that has no K. `compare` lists other models to rank.

    >>> from analytic import Variational
    >>> counts = Counts.of([1400, 1425, 1450], [20, 50, 80], 100)
    >>> round(fit(Variational(), counts, generation=25).estimates["alpha/beta"].value, 3)
    4.0
    """
    span = _number(generation)
    if not 0 < span < math.inf:
        raise InputError(f"generation={generation!r} is no length of time. Give years, such as 25.")
    others = compare if isinstance(compare, list | tuple) else [compare]
    entries = [(model, K), *(own if isinstance(own, tuple) else (own, K) for own in others)]
    models = [_by_size(*entry) for entry in entries]
    if K is not None and all(None in own for own in models):
        raise InputError(f"{model} has no K that is left open. Leave out K={K!r}, or its own K.")
    if not isinstance(data, Counts):
        data = model.read_counts(data, by=by, time=time, count=count, total=total)
    data = _selected(data, only, years)
    # Rows of one token each say nothing of the scatter until they are added up.
    rows = data.pooled if (data.totals == 1).all() else data
    own, *rivals = (Estimation(each, rows, span) for each in models)
    estimates, unidentified = own.estimates()
    names = [_title(*entry) for entry in entries]
    lines = [(n, e.unknowns, e.deviance) for n, e in zip(names, (own, *rivals), strict=True)]
    values = dict(zip(own.problem.names, own.values.tolist(), strict=True))
    return Fit(
        given=model,
        data=data,
        generation=span,
        origin=own.origin,
        estimates=estimates,
        starts=dict(zip(data.names, map(as_share, own.path[:, 0]), strict=True)),
        deviance=own.deviance,
        unknowns=own.unknowns,
        freedom=own.freedom,
        aic=own.deviance + 2 * own.unknowns + _saturated(rows),
        dispersion=own.dispersion,
        overdispersed=own.is_wide,
        unidentified=unidentified,
        constant_rate=rate_test(rows) if len(data.names) > 1 else None,
        _model=partial(own.problem.model.subs, **values),
        _comparison=partial(_ranked, rows, lines),
        _band=own.band,
    )


def _ranked(rows: Counts, lines: Sequence[tuple[str, int, float]]) -> tuple[Rival, ...]:
    """The names of models with their unknowns and deviances, and the logistic curve, by AIC."""
    odds, _, unknowns = regression(rows, is_shared=True)
    lines = [*lines, ("logistic", unknowns, max(float(row_deviances(rows, odds).sum()), 0.0))]
    aics = [deviance + 2 * unknowns + _saturated(rows) for _, unknowns, deviance in lines]
    ranked = [Rival(*line, aic, aic - min(aics)) for line, aic in zip(lines, aics, strict=True)]
    return tuple(sorted(ranked, key=lambda line: round(line.delta, 5)))


def _number(value: Any) -> float:
    """nan for what is no number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def _ends(name: str, value: Any, example: str) -> tuple[float, float]:
    if isinstance(value, range) and value.step == 1:
        value = value.start, value.stop - 1
    parts = value.split("..") if isinstance(value, str) else value
    ends = list(map(_number, parts if np.iterable(parts) else [parts]))
    if len(ends) != 2 or not ends[0] <= ends[1]:
        raise InputError(f"{name}={value!r} is not a range. Write it as in {name}='{example}'.")
    return ends[0], ends[1]


def _selected(data: Counts, only: Any, years: Any) -> Counts:
    if isinstance(only, str):
        only = [only] if only in data.names else [name.strip() for name in only.split(",")]
    names = None if only is None else list(map(str, only))
    data = data.kept(names, None if years is None else _ends("years", years, "1400..1574"))
    if not len(data.dates) or data.dates.min() == data.dates.max():
        left = ", ".join(f"{rows:,} for {reason}" for reason, rows in data.left_out.items())
        raise InputError(
            f"there are counts at {min(len(data.dates), 1)} of the two or more dates that a fit "
            f"needs{f' (rows left out: {left})' * bool(left)}. Use more dates."
        )
    if len(data.names) > MAX_CONTEXTS:
        raise LimitError(
            f"there are {len(data.names):,} contexts, past the limit of {MAX_CONTEXTS}. "
            "Group them, or choose some with only."
        )
    return data


def _by_size(model: Any, K: Any) -> dict[int | None, Fittable]:
    """The model at each K of the range at which it is one, or under None if it needs no K."""
    layout = checked(model).layout
    if len(layout.grammars) != 2 or layout.variables:
        reason = f"it needs the share of one of two grammars, and {model} has more to its state"
        raise NotApplicable("fit", reason, "a model of two grammars")
    if len(model.free) > MAX_PARAMETERS:
        raise LimitError(
            f"{model} has {len(model.free)} free parameters, past the limit of {MAX_PARAMETERS} "
            "for a fit. Give some of them values."
        )
    if not model.has_open_K:
        return {None: model}
    if K is None:
        raise InputError(
            f"{model} has no K. Give it one, or give the fit a range, as in K='2..30'."
        )
    low, high = _ends("K", K if math.isnan(_number(K)) else (K, K), "2..30")
    if high - low >= MAX_SIZES:
        raise LimitError(f"K={K!r} has over {MAX_SIZES} values, the limit. Use a narrower range.")
    if not (low >= 1 and low.is_integer() and high.is_integer()):
        raise InputError(f"K={K!r} is no range of whole numbers from 1 up. Use one like '2..30'.")
    models: dict[int | None, Fittable] = {}
    refusals = []
    for size in range(int(low), int(high) + 1):
        try:
            models[size] = model.subs(K=size)
        except InputError as error:
            refusals.append(error)
    if not models:
        raise refusals[0]
    return models


def _title(model: Any, K: Any) -> str:
    if not model.has_open_K or not math.isnan(_number(K)):
        return f"{model} K={K}" if model.has_open_K else str(model)
    return "{} K={:g}..{:g}".format(model, *_ends("K", K, "2..30"))


def _saturated(rows: Counts) -> float:
    """Minus twice the log-likelihood of a curve through every observed share."""
    ways = -np.log1p(rows.totals) - betaln(rows.counts + 1, rows.totals - rows.counts + 1)
    even = -2 * (ways - rows.totals * math.log(2))
    return float((even - row_deviances(rows, np.zeros(len(ways)))).sum())
