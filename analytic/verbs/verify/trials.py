"""Putting a proof to the test on concrete models, before it is returned.

A proof works on symbolic forms of the map, and says of each face of the domain what can happen
there: the claim holds, the assumption fails, or the point is left out. A trial takes one point of a
face, puts its numbers into the model, and finds by the ordinary route what does happen. Trials
prove nothing. They are there to catch a fault in the prover.
"""

import math
import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, zip_longest
from typing import NamedTuple

from analytic.algebra.intervals import inner_ends
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import InputError, LangdynError, listing
from analytic.guides.counterexamples import Domain, placed
from analytic.models.description import Description
from analytic.proofs.claims.judge import PointOutcome, holds_at
from analytic.proofs.claims.surveyed import Segment
from analytic.signs.sign_oracle import Probe
from analytic.signs.syntax import Claim, Undefined, Unsettled
from analytic.verbs.verify.lists import points_of

#: So many trials are made even if they overrun their time, and no more than so many are planned.
_LEAST, _MOST = 12, 300
#: How far past the last K that was checked alone a trial goes, in utterances for each teacher.
_BEYOND = (1, 20, 101, 400)


class FalseProof(AssertionError):
    """A concrete model contradicts a proof. It is a fault in langdyn, and so is no refusal."""


class Trial(NamedTuple):
    """A point, and the outcomes that the proof allows there. `K` is None if the model has one."""

    K: int | None
    values: Mapping[str, Fraction]
    allowed: frozenset[PointOutcome]


class Plan:
    """The trials for a proof, gathered face by face as it is made."""

    def __init__(self, domain: Domain, teachers: int) -> None:
        self._domain, self.teachers, self._draw = domain, teachers, random.Random(0)
        self._is_partial = False
        #: Each list holds the trials of one face. These three kinds of face share the time evenly.
        self._left_out: list[list[Trial]] = []
        self._beyond: list[list[Trial]] = []
        self._others: list[list[Trial]] = []

    def add_face(
        self, K: int | None, seen: Sequence[tuple[Probe, PointOutcome]], is_partial: bool
    ) -> None:
        """A face that is settled, with the outcome at each of its probes. If the proof
        `is_partial`, it does not say which of the points are no models."""
        face, allowed = seen[0][0].face, frozenset(outcome for _, outcome in seen)
        pinned = {name: value for name, value in face.pinned.items() if name in self._domain}
        inside = {name: ends for name, ends in self._domain.items() if name not in pinned}
        sizes = [K] * (3 if inside else 1)
        if "K" in face.open:
            last = int(face.open["K"][0])
            sizes = [last + more * self.teachers for more in _BEYOND]
        points = [
            Trial(size, pinned | placed(inside, [self._share() for _ in inside]), allowed)
            for size in sizes
        ]
        cells = self._draw.sample(seen, min(len(seen), _MOST)) if face.open else []
        samples = [trial for cell in cells if (trial := self._at(K, *cell, allowed))]
        if PointOutcome.LEFT_OUT in allowed:
            omitted = [trial for trial in samples if trial.allowed == {PointOutcome.LEFT_OUT}]
            self._left_out.append(omitted or points)
        kind = self._beyond if "K" in face.open else self._others
        kind.append(list(_in_turn([points, samples[: len(points)]])))
        self._is_partial |= is_partial

    def add_piece(self, K: int | None, piece: Segment) -> None:
        """A piece that a list of bifurcations settles. It is tried near both its ends."""
        (name,), (low, high) = self._domain, inner_ends(piece.interval)
        if piece.outcome is not None and not piece.is_point and low < high:
            step, allowed = (high - low) / 23, frozenset([piece.outcome])
            if piece.outcome == PointOutcome.LEFT_OUT:
                allowed |= {PointOutcome.NOT_ASSUMED}
            spans = ((low + step / 2, low + step), (high - step, high - step / 2))
            values = (fraction_between(Real(a), Real(b)) for a, b in spans)
            self._others.append([Trial(K, {name: value}, allowed) for value in values])

    def add_box(self, K: int | None, box: Domain) -> None:
        """A rectangle that subdivision settles."""
        allowed = frozenset([PointOutcome.HOLDS, PointOutcome.NOT_ASSUMED])
        points = (placed(box, [self._share() for _ in box]) for _ in range(_LEAST))
        self._others.append([Trial(K, point, allowed) for point in points])

    def trials(self) -> tuple[Trial, ...]:
        """The most telling first: the faces were settled from the corners inwards."""
        kinds = (_in_turn(faces[::-1]) for faces in (self._left_out, self._beyond, self._others))
        distinct = {(t.K, *sorted(t.values.items()), t.allowed): t for t in _in_turn(kinds)}
        more = {PointOutcome.LEFT_OUT} if self._is_partial else set()
        return tuple(t._replace(allowed=t.allowed | more) for t in islice(distinct.values(), _MOST))

    def _share(self) -> Fraction:
        return Fraction(self._draw.randint(1, 22), 23)

    def _at(
        self, K: int | None, probe: Probe, outcome: PointOutcome, allowed: frozenset[PointOutcome]
    ) -> Trial | None:
        """The trial at a probe, or at the next whole K. There is none at an irrational point."""
        point = {name: value.rational for name, value in probe.coordinates.items()}
        values = {name: value for name, value in point.items() if value is not None}
        if len(values) < len(point):
            return None
        is_exact = not probe.is_abstract
        if "K" in probe.face.open:
            K = math.ceil(values["K"] / self.teachers) * self.teachers
            if probe.face.open["K"][0] + _BEYOND[-1] * self.teachers < K:
                return None
            is_exact = values["K"] == K and not probe.is_relaxed
        values.pop("K", None)
        return Trial(K, values, frozenset([outcome]) if is_exact else allowed)


def _in_turn(queues: Iterable[Iterable[Trial]]) -> Iterator[Trial]:
    return (trial for row in zip_longest(*queues) for trial in row if trial is not None)


def run_trials(
    model: Description, claim: Claim, assumption: Claim, trials: Sequence[Trial], seconds: float
) -> None:
    """Make trials until the time is up. Raises `FalseProof` if one contradicts the proof."""
    end = time.process_time() + seconds
    for done, trial in enumerate(trials):
        if done >= _LEAST and time.process_time() > end:
            return
        found = _outcomes(model, claim, assumption, trial)
        if trial.allowed.isdisjoint(found):
            point = {**trial.values, **({} if trial.K is None else {"K": trial.K})}
            raise FalseProof(
                f"at {listing(f'{name} = {value}' for name, value in point.items())} in {model}, "
                f"the proof says that {listing(sorted(o.value for o in trial.allowed), 'or')}, "
                f"but with the numbers put in, {found[0].value}"
            )


def _outcomes(
    model: Description, claim: Claim, assumption: Claim, trial: Trial
) -> list[PointOutcome]:
    """What may be so at a point, by the ordinary route. Where that cannot tell, anything may."""
    try:
        try:
            sized = model if trial.K is None else model.subs(K=trial.K)
        except InputError:
            return [PointOutcome.LEFT_OUT, PointOutcome.NOT_ASSUMED]
        if sized.free.keys() - trial.values.keys():
            return list(PointOutcome)
        return [PointOutcome.of(holds_at(sized, trial.values, claim, assumption, points_of))]
    except Undefined:
        return [PointOutcome.LEFT_OUT]
    except (Unsettled, LangdynError):
        return list(PointOutcome)
