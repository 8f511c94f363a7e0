"""The numbers of a picture of a fit."""

from typing import Any, NamedTuple

import numpy as np

from analytic.errors import InputError, quoted
from analytic.models.description import Description
from numeric.fitting.counts import Counts
from numeric.fitting.result import Band, Fit
from numeric.protocols import Floats

#: With more dates than this, neighbouring ones are pooled in the picture, though not in the fit.
_MOST_DATES = 60
_SAMPLES = 161
_Z = 1.959963984540054


class Series(NamedTuple):
    """One context: the shares `seen` at its `dates` with Wilson's intervals, and its curve."""

    dates: Floats
    seen: Band
    curve: Band


class FitPicture(NamedTuple):
    model: Description
    #: The name of the form or the grammar whose share is shown.
    grammar: str
    #: Where the curves are sampled.
    years: Floats
    series: dict[str, Series]
    is_widened: bool
    #: The years that are pooled in one point, or 0 if each date has its own.
    width: float


def fit(found: Any) -> FitPicture:
    """The observed and the fitted shares of a result of `numeric.fit` or of `summary`."""
    if isinstance(found, FitPicture):
        return found
    if not isinstance(found := getattr(found, "fit", found), Fit):
        raise InputError(f"{quoted(found)} is not a fit. Give the result of numeric.fit.")
    rows, last, width = found.data.pooled, found.data.dates.max(), 0.0
    if len(np.unique(rows.dates)) > _MOST_DATES:
        rough = (last - found.origin) / 25
        unit = 10.0 ** np.floor(np.log10(rough))
        width = float(next(unit * step for step in (1, 2, 2.5, 5, 10) if unit * step >= rough))
    years = np.linspace(found.origin, last, _SAMPLES)
    series = {
        name: Series(*_seen(rows, context, width), found.curve(years, name))
        for context, name in enumerate(rows.names)
    }
    return FitPicture(found.model, found.form, years, series, found.overdispersed, width)


def _seen(rows: Counts, context: int, width: float) -> tuple[Floats, Band]:
    own = rows.contexts == context
    dates, counts, totals = rows.dates[own], rows.counts[own], rows.totals[own]
    groups = np.unique(dates // width if width else dates, return_inverse=True)[1]
    weighted, some, every = (np.bincount(groups, c) for c in (dates * totals, counts, totals))
    middle = (some + _Z**2 / 2) / (every + _Z**2)
    reach = _Z * np.sqrt(some * (every - some) / every + _Z**2 / 4) / (every + _Z**2)
    return weighted / every, Band(some / every, middle - reach, middle + reach)
