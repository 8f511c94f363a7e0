"""The result of `summary`: a fit to corpus counts, and what the exact side says of its model."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from analytic.document import Block, Grid, Inline, ModelName, Notation, Paragraph, joined
from analytic.errors import listing
from analytic.models.description import Description
from analytic.results.fixed_points import FixedPoints
from analytic.results.orbits import Arrival, Passage
from analytic.results.result import ModelResult, Result, brief, counted, symbol

if TYPE_CHECKING:
    from numeric.fitting.result import Estimate, Fit, RateTest


class Transit(NamedTuple):
    """The fitted model's way from a share of 1% to 99%, or back if the counts fall."""

    passage: Passage
    #: The time that it takes, with the curve straight in log-odds between generations.
    years: float | None


class Thresholds(NamedTuple):
    """The bifurcations along one estimate, while the others stay as they were fitted."""

    #: Whether one lies in the interval that `interval_of` gives, or None if that is not known.
    inside: bool | None
    #: The value and the kind of each one in the interval, or else of the nearest that was found.
    found: tuple[tuple[float, str], ...] = ()
    #: Why `inside` is unknown.
    reason: str | None = None


def interval_of(estimate: Estimate) -> tuple[float, float]:
    """The interval to go by, which is the widened one where there is that."""
    if estimate.wide_low is None or estimate.wide_high is None:
        return estimate.low, estimate.high
    return estimate.wide_low, estimate.wide_high


@dataclass(frozen=True, repr=False)
class FitSummary(ModelResult):
    """A fit, with its model's fixed points, the time that the change takes, and its thresholds."""

    #: The model as it was given to the fit.
    model: Description
    fit: Fit
    #: Each of these two is the reason in words where it could not be had.
    fixed_points: Result | str
    crossing: Transit | str
    thresholds: dict[str, Thresholds]

    def _measures(self) -> dict[str, Any]:
        fit = self.fit
        return {
            "generation": fit.generation,
            "origin": fit.origin,
            "rows": len(fit.data.dates),
            "tokens": int(fit.data.totals.sum()),
            "left_out": dict(fit.data.left_out),
            "deviance": fit.deviance,
            "freedom": fit.freedom,
            "aic": fit.aic,
            "dispersion": None if math.isnan(fit.dispersion) else fit.dispersion,
            "overdispersed": fit.overdispersed,
        }

    def fields(self) -> dict[str, Any]:
        fit, points, crossing = self.fit, self.fixed_points, self.crossing
        passage: dict[str, Any] = {"status": "undecided", "reason": crossing}
        if not isinstance(crossing, str):
            own = crossing.passage
            passage = {"status": own.status.value, "from": float(1 - own.level)}
            passage |= {"to": float(own.level), "generations": own.generations}
            passage |= {"years": crossing.years}
        return {
            "fitted_model": str(fit.model),
            "estimates": {name: each._asdict() for name, each in fit.estimates.items()},
            **self._measures(),
            "unidentified": fit.unidentified,
            "comparison": [rival._asdict() for rival in fit.comparison],
            "constant_rate": fit.constant_rate and fit.constant_rate._asdict(),
            "fixed_points": {"reason": points} if isinstance(points, str) else points.data(),
            "passage": passage,
            "bifurcations": {
                name: own._asdict() | {"found": [{"value": v, "kind": k} for v, k in own.found]}
                for name, own in self.thresholds.items()
            },
        }

    def records(self) -> list[dict[str, Any]]:
        shared = self._measures() | {"left_out": sum(self.fit.data.left_out.values())}
        return [
            {"name": name, **each._asdict(), "unidentified": name in self.fit.unidentified} | shared
            for name, each in self.fit.estimates.items()
        ]

    def blocks(self, whole: bool) -> Iterator[Block]:
        fit, data = self.fit, self.fit.data
        contexts = f" in {len(data.names):,} contexts" * (len(data.names) > 1)
        gone = [f"{rows:,} ({reason})" for reason, rows in data.left_out.items()]
        yield self.headline(
            f"fitted to {int(data.totals.sum()):,} tokens{contexts}, in {len(data.dates):,} rows "
            f"from {fit.origin:g} to {data.dates.max():g}, at {fit.generation:g} years a "
            "generation." + (f" Rows left out: {listing(gone)}." if gone else "")
        )
        yield from self._estimates()
        yield from self._comparison()
        if fit.constant_rate is not None:
            yield from _constant_rate(fit.constant_rate)
        yield from self._dynamics()

    def _estimates(self) -> Iterator[Block]:
        fit, rows = self.fit, list[list[Inline]]()
        for name, own in fit.estimates.items():
            digits, is_known = _digits(name, own), name not in fit.unidentified
            notes = ["at a boundary"] * bool(own.at_boundary and is_known)
            notes += ["not identified"] * (not is_known)
            wide = [_span(*interval_of(own), digits)] * fit.overdispersed
            value = _number(own.value, digits) if is_known else None
            row = [_name(name), value, _span(own.low, own.high, digits), *wide, ", ".join(notes)]
            rows.append(row)
        header = ["unknown", "estimate", "95% interval", *["widened"] * fit.overdispersed, "note"]
        width = len(header) - (not any(row[-1] for row in rows))
        caption = (
            "The estimates, by maximum likelihood, with 95% profile-likelihood intervals. "
            f"The start is the share of {fit.form} in {fit.origin:g}."
            + " The widened intervals allow for overdispersion."
            * fit.overdispersed
        )
        yield Grid(header[:width], [row[:width] for row in rows], caption)
        if fit.unidentified:
            names = joined(map(_name, fit.unidentified), " and ")
            ratios = [_name(name) for name in fit.estimates if "/" in name.partition("[")[0]]
            only = (" They fix the ratio ", ratios[0], ".") if ratios else ""
            choice = ": the fitted model has one of many equal choices."
            yield Paragraph(("These counts do not fix ", *names, choice, only))

    def _comparison(self) -> Iterator[Block]:
        fit = self.fit
        words = f"The deviance is {fit.deviance:.2f} on {counted(fit.freedom, 'degree')} of freedom"
        words += (
            "."
            if math.isnan(fit.dispersion)
            else f", and the dispersion {_fixed(fit.dispersion).text}."
        )
        if fit.overdispersed:
            words += (
                " The counts scatter more than binomial ones would (overdispersion), or the curve "
                "has the wrong shape. Quote the widened intervals."
            )
        yield Paragraph(words)
        own = {str(self.model): self.model}
        rows: list[list[Inline]] = [
            [ModelName(name, own.get(name)), unknowns, *map(_fixed, rest)]
            for name, unknowns, *rest in fit.comparison
        ]
        caption = "The curves compared, with the best (the lowest AIC) first."
        yield Grid(["curve", "unknowns", "deviance", "AIC", "above the best"], rows, caption)

    def _dynamics(self) -> Iterator[Block]:
        points, crossing = self.fixed_points, self.crossing
        if isinstance(points, str):
            yield Paragraph(f"The fixed points of the fitted model were not found: {points}")
        elif isinstance(points, FixedPoints):
            yield Paragraph(_fixed_points(points))
        else:
            yield from points.blocks(False)
        if isinstance(crossing, str):
            yield Paragraph(f"The time that the change takes was not found: {crossing}")
        else:
            yield Paragraph(_crossed(crossing, self.fit.data.form))
        for name, own in self.thresholds.items():
            yield Paragraph(_near(name, own, self.fit.estimates[name]))
        if len(self.thresholds) > 1:
            yield Paragraph("Each of these parameters was varied alone, with the others as fitted.")


def _constant_rate(test: RateTest) -> Iterator[Block]:
    rows: list[list[Inline]] = [[name, _number(slope, 3)] for name, slope in test.separate.items()]
    caption = "The logistic slope of each context, in log-odds per century."
    yield Grid(["context", "slope per century"], [*rows, ["all", _number(test.shared, 3)]], caption)
    chance = test.p_value if test.wide_p_value is None else test.wide_p_value
    wide: Inline = None
    if test.wide_p_value is not None:
        wide = (", or ", _chance(test.wide_p_value), " allowing for overdispersion")
    verdict = "speak against" if chance < 0.05 else "are consistent with"
    doubt = ", but only because they scatter so widely" * bool(test.p_value < 0.05 <= chance)
    yield Paragraph(
        (
            f"A slope for each context lowers the logistic deviance by {test.statistic:.2f} on "
            f"{counted(test.freedom, 'degree')} of freedom (",
            *(_chance(test.p_value), wide),
            f"). At the 5% level, the counts {verdict} a constant rate{doubt}.",
        )
    )


def _fixed_points(points: FixedPoints) -> Inline:
    if points.continuum:
        return "In the fitted model every share is a fixed point."
    places = joined((brief(p.value), f" ({p.behaviour})") for p in points)
    lead = f"The fitted model has {counted(len(points), 'fixed point')}"
    return (lead, ", at " * bool(places), *places, "." if points.complete else ", or more.")


def _crossed(crossing: Transit, form: str | None) -> str:
    passage = crossing.passage
    start, goal = (f"{float(share):.0%}" for share in (1 - passage.level, passage.level))
    lead = f"From {start}, the fitted share of {form or passage.share}"
    if passage.status == Arrival.NEVER:
        return f"{lead} never reaches {goal}."
    if passage.generations is None:
        return f"{lead} has not reached {goal} after {passage.followed:,} generations."
    by_then = f"by generation {passage.generations:,}"
    return f"{lead} reaches {goal} in {crossing.years:,.0f} years, {by_then}."


def _near(name: str, own: Thresholds, estimate: Estimate) -> Inline:
    where = (f" the {'widened ' * (estimate.wide_low is not None)}interval of ", _name(name))
    digits = _digits(name, estimate)
    found = joined((_number(value, digits), f" ({kind})") for value, kind in own.found)
    listed = (*found, ".")
    if own.inside is None:
        return ("Whether a bifurcation lies in", where, f" is not known: {own.reason}")
    if own.inside:
        return ("A bifurcation lies in", where, ", at ", listed)
    return ("No bifurcation lies in", where, ".", (" The nearest is at ", listed) if found else "")


def _name(name: str) -> Inline:
    if name.partition("[")[0] == "start":
        return name
    top, _, bottom = name.partition("/")
    return Notation(name, f"<{top}>/<{bottom}>") if bottom else symbol(name)


def _digits(name: str, estimate: Estimate) -> int | None:
    """Enough significant digits to show two of the interval's width. K is whole, and needs none."""
    if name == "K":
        return None
    ratio = abs(estimate.value) / ((estimate.high - estimate.low) or math.inf)
    return min(12, max(3, 2 + math.ceil(math.log10(ratio)))) if 0 < ratio < math.inf else 3


def _number(value: float, digits: int | None) -> Notation:
    is_whole = digits is None or value in (0, 1) or 10**digits <= abs(value) < 1e6
    text = f"{value:.0f}" if is_whole else f"{value:#.{digits}g}".removesuffix(".")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"e\1\2", text)
    return Notation(text, re.sub("e(.+)", r" \\times 10^{\1}", text).replace("inf", r"\infty"))


def _fixed(value: float) -> Notation:
    return Notation(f"{value:.2f}", f"{value:.2f}") if value < 1e9 else _number(value, 3)


def _span(low: float, high: float, digits: int | None) -> Inline:
    return (_number(low, digits), " to ", _number(high, digits))


def _chance(value: float) -> Notation:
    text = "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"
    return Notation(text, text)
