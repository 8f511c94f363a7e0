"""What a fit says: estimates with their intervals, measures of fit, and the fitted curve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from numeric.errors import InputError, optional
from numeric.fitting.counts import Counts
from numeric.notebook import html_table
from numeric.protocols import Floats


class Estimate(NamedTuple):
    """The most likely value, and its 95% profile-likelihood interval. An end may be infinite."""

    value: float
    low: float
    high: float
    #: Whether the value is at an end of its range, or of the values at which there is a model.
    at_boundary: bool = False
    #: The interval widened for overdispersion, or None unless the counts are overdispersed.
    wide_low: float | None = None
    wide_high: float | None = None


class Rival(NamedTuple):
    """One line of a comparison. `unknowns` counts what the data identify, with the first shares."""

    name: str
    unknowns: int
    deviance: float
    aic: float
    #: The AIC above that of the best line.
    delta: float


class RateTest(NamedTuple):
    """Kroch's test of one logistic slope for all contexts against a slope for each.

    Slopes are in log-odds per century. A small `p_value` speaks against a constant rate.
    """

    shared: float
    separate: Mapping[str, float]
    shared_deviance: float
    separate_deviance: float
    #: The difference of the two deviances, and its degrees of freedom.
    statistic: float
    freedom: int
    p_value: float
    #: From the F test, which allows for overdispersion. None unless there is some.
    wide_p_value: float | None


class Band(NamedTuple):
    """The fitted share of grammar 1 at some dates, and a 95% interval at each."""

    share: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model that was fitted to counts."""

    #: The model as it was given.
    given: Any
    #: The rows that were fitted. `data.left_out` counts the others.
    data: Counts
    #: The years in a generation, and the date of generation 0.
    generation: float
    origin: float
    #: The parameters, then any identified ratio such as "alpha/beta", then the first share. That
    #: is "start", or with contexts "start[NAME]" for each.
    estimates: Mapping[str, Estimate]
    #: The first share of each context of `data.names`.
    starts: Mapping[str, float]
    deviance: float
    #: How many unknowns the data identify, and how many more rows there are than that.
    unknowns: int
    freedom: int
    aic: float
    #: Pearson's statistic for each degree of freedom. It is near 1 for binomial counts.
    dispersion: float
    #: Whether the counts scatter significantly more than binomial ones. Intervals are then widened.
    overdispersed: bool
    #: The parameters that can change, alone or together, with no change to the fitted curve.
    unidentified: tuple[str, ...]
    #: None unless there are several contexts.
    constant_rate: RateTest | None
    #: These are worked out when they are asked for.
    _model: Callable[[], Any] = field(repr=False)
    _comparison: Callable[[], tuple[Rival, ...]] = field(repr=False)
    _band: Callable[[Floats, int], Band] = field(repr=False)

    @cached_property
    def model(self) -> Any:
        """The model with the estimates put in, ready for every verb."""
        return self._model()

    @cached_property
    def comparison(self) -> tuple[Rival, ...]:
        """This model, the logistic curve and the models of `compare`, the best AIC first."""
        return self._comparison()

    @property
    def form(self) -> str:
        """The name of what is counted: the user's own if there is one, or else grammar 1's."""
        return self.data.form or str(self.given.grammars[0])

    def to_pandas(self) -> Any:
        """The estimates as a pandas `DataFrame`, with a row for each unknown."""
        return optional("pandas").DataFrame(
            {"unknown": name, **own._asdict(), "identified": name not in self.unidentified}
            for name, own in self.estimates.items()
        )

    def _repr_html_(self) -> str:
        opening, *lines, closing = repr(self).splitlines()
        rows = zip(self.estimates, lines, strict=False)
        cells = [(name, line.removeprefix(f"  {name}").strip()) for name, line in rows]
        return html_table(opening, ["unknown", "estimate"], cells) + html_table(closing, [], [])

    def __repr__(self) -> str:
        left_out, width = sum(self.data.left_out.values()), max(map(len, self.estimates))
        lines = [f"Fit of {self.given} to {len(self.data.dates):,} rows ({left_out:,} left out):"]
        for name, own in self.estimates.items():
            words = f"{own.value:.5g}, 95% from {own.low:.5g} to {own.high:.5g}"
            if own.wide_low is not None:
                words += f", widened from {own.wide_low:.5g} to {own.wide_high:.5g}"
            words += " (at a boundary)" * bool(own.at_boundary)
            lines.append(
                f"  {name:{width}}  {'not identified' if name in self.unidentified else words}"
            )
        lines.append(
            f"Deviance {self.deviance:.2f} on {self.freedom:,} degrees of freedom, AIC "
            f"{self.aic:.2f}, dispersion {self.dispersion:.3g}. analytic.summary(fit) says more."
        )
        return "\n".join(lines)

    def curve(self, dates: Any, context: str | None = None) -> Band:
        """The fitted share at these dates, from `origin` on, with its band.

        The band is widened if the counts are overdispersed.
        """
        names, when = self.data.names, np.asarray(dates, float)
        if context not in names and (context is not None or len(names) > 1):
            raise InputError(f"context={context!r} names no curve. Use one of {', '.join(names)}.")
        if not (np.isfinite(when) & (when >= self.origin)).all():
            raise InputError(f"the curve begins in {self.origin:g}. Use dates from then on.")
        band = self._band(when.ravel(), names.index(context) if context else 0)
        return Band(*(column.reshape(when.shape) for column in band))
