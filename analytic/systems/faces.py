"""A system on one face of its domain, and the system of several generations."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, arb_mat, arb_poly, fmpq_mat, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.algebra.krawczyk import IsolatedZero
from analytic.models.states import runs
from analytic.systems.line.curve import Quotient
from analytic.systems.population import PopulationSystem
from analytic.systems.rings import PerRing, Scalar, Vector, identity, matrix_like, times
from analytic.systems.system import Enclosed, System

#: A polynomial of higher degree loses too many bits when it is summed in powers of a share.
_MAX_DEGREE = 16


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
        return face_map, (self.system, self.absent)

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


class _PolynomialCommunities(FaceMap):
    """The whole domain of communities whose learners are polynomials, with no fitness.

    It takes a tenth of the time of the system's own steps, as it keeps no tiny share's digits.
    """

    def __init__(self, system: PopulationSystem, curves: Sequence[Quotient]) -> None:
        super().__init__(system, frozenset())
        size, turnover = len(curves), to_fmpq(system.turnover)
        contact = fmpq_mat(size, size)
        for j, row in enumerate(system.contact):
            for k, chance in row:
                contact[k, j] = to_fmpq(chance)
        own = [fmpq_poly(curve.top) * turnover / curve.bottom[0] for curve in curves]
        self._parts = PerRing(
            lambda one: (
                arb_mat(contact),
                [arb_poly(f) for f in own],
                [arb_poly(f.derivative()) for f in own],
                one - turnover,
            )
        )

    def image(self, z: Vector) -> list[arb]:
        contact, curves, _, kept = self._parts(z[0])
        return [f(y) + kept * x for f, y, x in zip(curves, times(z, contact), z, strict=True)]

    def jacobian(self, z: Vector) -> arb_mat:
        contact, _, slopes, kept = self._parts(z[0])
        diagonal = arb_mat(len(z), len(z))
        for j, heard in enumerate(times(z, contact)):
            diagonal[j, j] = slopes[j](heard)
        return arb_mat(contact * diagonal + self._unit * kept)


@lru_cache(maxsize=16)
def quick_map(system: System) -> FaceMap | None:
    """The map on the whole domain, if it has a quicker form than the system's steps."""
    if not isinstance(system, PopulationSystem) or system.payoffs:
        return None
    curves = [
        own
        for own in system.learners
        if isinstance(own, Quotient) and own.bottom.degree() == 0 and own.size[0] <= _MAX_DEGREE
    ]
    return _PolynomialCommunities(system, curves) if len(curves) == len(system.learners) else None


def face_map(system: System, absent: frozenset[int]) -> FaceMap:
    return (None if absent else quick_map(system)) or FaceMap(system, absent)


@dataclass(frozen=True, eq=False)
class OnFace(Enclosed):
    """The fixed point whose coordinates on a face are this zero, or the corner that the face is."""

    face: FaceMap
    zero: IsolatedZero | None

    def rough(self, bits: int) -> list[arb]:
        """The state, with small absolute errors. It need not be fixed yet."""
        with balls.precision(bits + 32):
            return self.face.state(self.zero.narrowed(self.face, bits) if self.zero else ())

    def balls(self, bits: int) -> Sequence[arb]:
        known, shares = vars(self).get("_known", (0, ()))
        if known < bits:
            known = -(-bits // 64) * 64
            shares = self.rough(known)
            # The point is its own image, in which a tiny share has more digits.
            for _ in shares:
                if all(balls.is_accurate(share, known - 14) for share in shares):
                    break
                with balls.precision(known + 32):
                    pairs = list(zip(shares, self.face.system.step(shares), strict=True))
                shares = [new if new.rad() < old.rad() else old for old, new in pairs]
                if not any(4 * new.rad() < old.rad() for old, new in pairs):
                    break
            vars(self)["_known"] = known, shares
        return list(shares)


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
        state = tuple(argument)
        for _ in range(self.period * period):
            if not self.once.is_short(state, most):
                return False
            state = self.once.in_fractions(state)
        return True
