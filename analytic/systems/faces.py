"""A system on one face of its domain, and the system of several generations."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, fmpq_mat

from analytic.algebra.convert import to_fraction
from analytic.models.states import runs
from analytic.systems.rings import Scalar, Vector, identity, matrix_like, times
from analytic.systems.system import System


class FaceMap:
    """The states in which the `absent` shares are 0. Each simplex must keep a share.

    The coordinates z are the other shares, without the last of each simplex. The equations say
    that a generation keeps z. They give a fixed point wherever it also keeps the absent shares 0.
    """

    def __init__(self, system: System, absent: frozenset[int]) -> None:
        self.system, self.absent = system, absent
        self._present = [[g for g in run if g not in absent] for run in runs(system.simplices)]
        self.places = [g for present in self._present for g in present[:-1]]
        shape = len(self.places), sum(system.simplices)
        edges, picks = fmpq_mat(*shape), fmpq_mat(*shape)
        last = {g: present[-1] for present in self._present for g in present}
        for k, g in enumerate(self.places):
            edges[k, g], edges[k, last[g]], picks[k, g] = 1, -1, 1
        self._edges, self._picks = edges * system.signal, arb_mat(picks.transpose())
        self._unit = arb_mat(identity(len(self.places)))

    def __reduce__(self) -> tuple[Any, ...]:
        return FaceMap, (self.system, self.absent)

    def state(self, z: Vector) -> list[arb]:
        shares, given = [arb(0)] * sum(self.system.simplices), iter(z)
        for *own, last in self._present:
            shares[last] = arb(1)
            for g in own:
                shares[g] = next(given)
                shares[last] -= shares[g]
        return shares

    def image(self, z: Vector) -> list[arb]:
        after = self.system.step(self.state(z))
        return [after[g] for g in self.places]

    def jacobian(self, z: Vector) -> arb_mat:
        partials = self.system.partials(times(self.state(z), self.system.signal))
        return arb_mat(self._edges * arb_mat(partials) * self._picks)

    def values(self, point: Sequence[arb]) -> Sequence[arb]:
        return [a - b for a, b in zip(self.image(point), point, strict=True)]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        return self.jacobian(box) - self._unit


@dataclass(frozen=True, eq=False)
class Repeated(System):
    """So many generations of a system."""

    once: System
    period: int

    @property
    def simplices(self) -> tuple[int, ...]:
        return self.once.simplices

    def image(self, heard: Vector) -> list[Scalar]:
        for _ in range(self.period):
            heard = self.once.step(heard)
        return list(heard)

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        once, product = self.once, identity(len(heard))
        for _ in range(self.period):
            signal = times(heard, once.signal)
            product = product * once.signal * matrix_like(heard[0], once.partials(signal))
            heard = once.image(signal)
        return list(product.tolist())

    def is_short(self, argument: Sequence[Fraction], most: int, period: int = 1) -> bool:
        state = tuple(map(to_fraction, argument))
        for _ in range(self.period * period):
            if not self.once.is_short(state, most):
                return False
            state = self.once.in_fractions(state)
        return True
