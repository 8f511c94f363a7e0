"""The steps of `bifurcations` that are the same in any number of variables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from analytic.algebra.intervals import Interval, open_interval
from analytic.algebra.real import Real
from analytic.models.description import Description
from analytic.models.ranges import Domain, is_bounded
from analytic.proofs.bifurcations.findings import RangeSurvey
from analytic.proofs.bifurcations.stretches import Explorer, along, along_whole_numbers, unchanging
from analytic.results.bifurcations import Bifurcations
from analytic.systems.line.curves import check_work
from analytic.verbs.bifurcations.varied import is_exponent, with_exponent, with_free

if TYPE_CHECKING:
    from analytic.results.critical_values import CriticalValues


@dataclass
class Route(ABC):
    """A subclass says how to explore a stretch without jumps, and what its result is."""

    digits: int

    @property
    @abstractmethod
    def explorer(self) -> Explorer: ...

    @abstractmethod
    def result(
        self, model: Description, name: str, whole: Interval, found: RangeSurvey
    ) -> Bifurcations:
        """What was found along this parameter, which has no value in the model."""

    def check(self, general: Description) -> None:
        """Refuse a model with one free parameter, if it is past the limits."""
        check_work(general, self.digits)

    def along_range(self, model: Description, name: str, ends: Domain | None) -> Bifurcations:
        """The bifurcations along a parameter that takes every value between two ends."""
        digits, is_given = self.digits, ends is not None and is_bounded(ends)
        if is_exponent(model, name):
            model, is_given = model.subs(select=None), False
            general, box = with_exponent(model, ends)
        else:
            model = general = with_free(model, {name: ends})
            box = general.box[name]
        self.check(general)
        whole = open_interval(*(Real(end).refine(digits) for end in box))
        if general.free:
            found = along(general, digits, self.explorer, is_given=is_given)
        else:
            found = unchanging(general, whole, digits, self.explorer)
        return self.result(model, name, whole, found)

    def along_values(
        self, model: Description, name: str, values: Sequence[int]
    ) -> Bifurcations | CriticalValues:
        """The changes along ascending whole values of an option, such as K."""
        general = model.subs(**{name: None})
        found = along_whole_numbers(general, name, values, self.digits, self.explorer)
        whole = Interval(found.stretches[0].interval.low, found.stretches[-1].interval.high)
        return self.result(general, name, whole, found)
