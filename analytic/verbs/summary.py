"""The verb `summary`: what the exact side says of a model that was fitted to corpus counts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numeric
from analytic.algebra.apart import checked_seconds, last_report
from analytic.algebra.real import Real
from analytic.errors import InputError, LangdynError, quoted
from analytic.proofs.claims.exclusions import first_sentence
from analytic.results.critical_values import CriticalValues
from analytic.results.fits import FitSummary, Thresholds, Transit, interval_of
from analytic.verbs.bifurcations.verb import bifurcations
from analytic.verbs.fixed_points import fixed_points
from analytic.verbs.orbit import orbit

if TYPE_CHECKING:
    from numeric.fitting.counts import Counts
    from numeric.fitting.result import Fit

Found = TypeVar("Found")
TIMEOUT = 20


def summary(fit: Fit, *, timeout: float | None = TIMEOUT) -> FitSummary:
    """The result of `numeric.fit` for a reader, with what is certified of the fitted model.

    That is its fixed points, the years that its share takes from 1% to 99% (or back, if the counts
    fall), and whether a bifurcation lies in the interval of a parameter. The search along each
    parameter may take `timeout` seconds.
    """
    if not isinstance(fit, numeric.Fit):
        raise InputError(f"{quoted(fit)} is not a fit. Give the result of numeric.fit.")
    seconds = checked_seconds(timeout)
    late = Thresholds(None, reason="the search took too long. A larger timeout allows more.")
    thresholds = {
        name: last_report(partial(_thresholds, fit, name), seconds) or late
        for name in fit.estimates
        if name not in fit.unidentified and name.partition("/")[0] in (*fit.given.free, "K")
    }
    points = _attempted(partial(fixed_points, fit.model, digits=6))
    return FitSummary(fit.given, fit, points, _attempted(partial(_crossing, fit)), thresholds)


def _attempted(work: Callable[[], Found]) -> Found | str:
    try:
        return work()
    except LangdynError as error:
        return f"{first_sentence(error)}."


def _falls(data: Counts) -> bool:
    """Whether, within their contexts, the tokens of grammar 1 are earlier than the others."""
    trend = 0.0
    for context in range(len(data.names)):
        own = data.contexts == context
        dates, totals = data.dates[own], data.totals[own]
        trend += data.counts[own] @ (dates - dates @ totals / totals.sum())
    return bool(trend < 0)


def _crossing(fit: Fit) -> Transit:
    level = Fraction(1 if _falls(fit.data) else 99, 100)
    found = orbit(fit.model, 1 - level, until=level, digits=12)
    assert found.passage is not None
    if (generations := found.passage.generations) is None:
        return Transit(found.passage, None)
    before, after = (s if isinstance(s, Real) else s.overall[0] for s in found.values[-2:])
    first, goal, last = map(_log_odds, (before, Real(level), after))
    # A step that starts or ends at 0 or 1 has no straight line, and counts in full.
    part = (goal - first) / (last - first) if math.isfinite(last - first) else 1
    return Transit(found.passage, fit.generation * (generations - 1 + part))


def _log_odds(share: Real) -> float:
    if share.rational in (0, 1):
        return math.inf if share.rational else -math.inf
    return float(share.ball(64).log() - share.complement.ball(64).log())


def _thresholds(fit: Fit, name: str) -> Iterator[Thresholds]:
    """The bifurcations in an estimate's interval and then, if there are none, the nearest one.

    A ratio is varied through its numerator.
    """
    estimate, (top, _, bottom) = fit.estimates[name], name.partition("/")
    low, high = interval_of(estimate)
    scale = float(fit.model.number(fit.model.values[bottom])) if bottom else 1.0

    def along(*ends: Any) -> tuple[list[tuple[float, str]], bool]:
        found = bifurcations(fit.model, top, over=ends, digits=12)
        assert not isinstance(found, CriticalValues)  # Those are for many grammars.
        return [(float(point.value) / scale, point.kind.value) for point in found], found.complete

    if name == "K":
        search = _attempted(partial(along, int(low), int(high)))
        is_covered, least, most = True, -math.inf, math.inf
    else:
        least, most = fit.given.free[top]
        # The range of a search is open, and its ends are short decimals.
        margin = (high - low) / 50 + 1e-6 * max(abs(low), abs(high))
        ends = (
            max(least, _short((low - margin) * scale)),
            min(most, _short((high + margin) * scale)),
        )
        search = _attempted(partial(along, *ends))
        is_covered = not bottom or least <= low * scale <= high * scale <= most
    if isinstance(search, str):
        yield Thresholds(None, reason=search)
    elif inside := tuple(event for event in search[0] if low <= event[0] <= high):
        yield Thresholds(True, inside)
    elif not (search[1] and is_covered):
        yield Thresholds(None, reason="the search left a part of it undecided.")
    else:
        yield Thresholds(False)
        if math.isfinite(most - least):
            wider = _attempted(partial(along, least, most))
            if not isinstance(wider, str) and wider[0] and wider[1]:
                nearest = min(wider[0], key=lambda event: abs(event[0] - estimate.value))
                yield Thresholds(False, (nearest,))


def _short(value: float) -> Fraction | float:
    return Fraction(f"{value:.8g}") if math.isfinite(value) else value
