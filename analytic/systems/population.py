"""The map of communities in contact, built on the systems of their learners.

With x[j] the shares of community j and F[j] its learner, a step takes x[j] to

    (1 - turnover)·x[j] + turnover·F[j](Σ_k contact[j][k]·teaching(x[k])),

where teaching(x)[g] is x[g]·w[g] over the sum of those, and w = payoffs·x is the fitness. Nothing
here subtracts one share from another, so each keeps the digits that its learner gives it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain
from operator import mul
from typing import Any, NamedTuple

from flint import arb, fmpq

from analytic.algebra.convert import height_bits, to_fmpq, to_fraction
from analytic.forms.form import PopulationForm
from analytic.models.constants import ball_of, simplified
from analytic.models.description import Description
from analytic.models.expression import Expr, Number, mapped
from analytic.models.states import State
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import IntervalMap
from analytic.systems.rings import PerRing, Scalar, Vector, among_teachers, matrix_like, times
from analytic.systems.system import Enclosed, Point, System

#: Past so many shares, a Jacobian costs an orbit more than the bits that it saves.
_MAX_BOXED = 64


class _Constants(NamedTuple):
    """A population's numbers, as fractions or as balls."""

    contact: list[list[tuple[int, Scalar]]]
    kept: Scalar
    turnover: Scalar
    payoffs: list[list[Scalar]]


@dataclass(frozen=True, eq=False)
class PopulationSystem(System):
    """A state has the shares of each community in turn."""

    #: The map of each community's learner. Equal ones are the same object.
    learners: tuple[System, ...]
    #: For each community, the places of those that it hears, each with a positive chance.
    contact: tuple[tuple[tuple[int, Fraction], ...], ...]
    turnover: Fraction
    #: No rows where all grammars are equally fit.
    payoffs: tuple[tuple[Expr, ...], ...]

    @classmethod
    def of(
        cls, form: PopulationForm, system_of: Callable[[Description], System]
    ) -> "PopulationSystem":
        model = form.model
        made = {id(learner): system_of(learner) for learner in model.kinds}
        chances = mapped(model.number, [[chance for _, chance in row] for row in form.contact])
        contact = tuple(
            tuple((k, chance) for (k, _), chance in zip(row, line, strict=True))
            for row, line in zip(form.contact, chances, strict=True)
        )
        payoffs = tuple(map(tuple, mapped(simplified, form.payoffs)))
        is_neutral = len(set(chain(*payoffs))) == 1
        learners = tuple(made[id(learner)] for learner in model.learners)
        return cls(learners, contact, model.number(form.turnover), () if is_neutral else payoffs)

    @property
    def grammars(self) -> int:
        return self.learners[0].simplices[0]

    @property
    def simplices(self) -> tuple[int, ...]:
        return (self.grammars,) * len(self.learners)

    @cached_property
    def kinds(self) -> list[System]:
        """Each different learner once."""
        return list({id(learner): learner for learner in self.learners}.values())

    @cached_property
    def contracting_lines(self) -> list[tuple[fmpq, fmpq]] | None:
        """F(0) and the slope of each community's learner, if every F is a line whose slope is
        between -1 and 1, and there is no fitness.

        A community hears a mean of the shares. So a step then shrinks the greatest difference
        between two states, and there is one fixed point, which attracts (Banach's theorem)."""
        lines = []
        for own in self.learners:
            if self.payoffs or not isinstance(own, Curve) or own.size[0] > 1:
                return None
            if (F := own.exact) is None or F.top.degree() > 1 or F.bottom.degree():
                return None
            lines.append((fmpq(F.top[0], F.bottom[0]), fmpq(F.top[1], F.bottom[0])))
        return lines if all(abs(slope) < 1 for _, slope in lines) else None

    @cached_property
    def _is_rational(self) -> bool:
        return all(isinstance(weight, Number) for weight in chain(*self.payoffs))

    @cached_property
    def _constants(self) -> PerRing[_Constants]:
        def build(one: Scalar) -> _Constants:
            def number(value: Fraction) -> Scalar:
                return one * to_fmpq(value)

            contact = [[(k, number(chance)) for k, chance in row] for row in self.contact]
            payoffs = mapped(ball_of if isinstance(one, arb) else _fraction, self.payoffs)
            return _Constants(contact, number(1 - self.turnover), number(self.turnover), payoffs)

        return PerRing(build)

    def split(self, shares: Sequence[Any]) -> list[Sequence[Any]]:
        """The shares of each community."""
        size = self.grammars
        return [shares[start : start + size] for start in range(0, len(shares), size)]

    def teaching(self, shares: Vector) -> Vector:
        """The shares of the grammars among the teachers of one community."""
        if not self.payoffs or (isinstance(shares[0], fmpq) and 1 in shares):
            return shares
        return among_teachers(self._constants(shares[0]).payoffs, shares)

    def _teaching_partials(self, shares: Vector) -> list[list[Scalar]]:
        """The Jacobian of `teaching`, with a row for each share."""
        rows, axes = self._constants(shares[0]).payoffs, range(len(shares))
        fitness = [sum(map(mul, row, shares)) for row in rows]
        total, taught = sum(map(mul, fitness, shares)), self.teaching(shares)
        rises = [[shares[g] * rows[g][h] + fitness[g] * int(g == h) for g in axes] for h in axes]
        return [[(rise[g] - taught[g] * sum(rise)) / total for g in axes] for rise in rises]

    def inputs(self, shares: Vector) -> list[list[Scalar]]:
        """For each community, the shares of the grammars in what its learners hear."""
        taught, axes = list(map(self.teaching, self.split(shares))), range(self.grammars)
        rows = self._constants(shares[0]).contact
        return [[sum(chance * taught[k][g] for k, chance in row) for g in axes] for row in rows]

    def _renewed(self, shares: Vector, learned: Sequence[Vector]) -> list[Scalar]:
        if self.turnover == 1:
            return list(chain(*learned))
        _, kept, turnover, _ = self._constants(shares[0])
        return [kept * x + turnover * y for x, y in zip(shares, chain(*learned), strict=True)]

    def image(self, heard: Vector) -> list[Scalar]:
        pairs = zip(self.learners, self.inputs(heard), strict=True)
        return self._renewed(heard, [_learned(learner, mixed) for learner, mixed in pairs])

    def step(self, shares: Vector) -> list[Scalar]:
        return self.image(shares)

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        size, (contact, kept, turnover, _) = self.grammars, self._constants(heard[0])
        places = range(len(heard))
        whole = [[kept * int(u == v) for v in places] for u in places]
        taught = [
            matrix_like(heard[0], self._teaching_partials(own))
            for own in (self.split(heard) if self.payoffs else ())
        ]
        for j, (learner, mixed) in enumerate(zip(self.learners, self.inputs(heard), strict=True)):
            slopes = _slopes(learner, mixed)
            for k, chance in contact[j]:
                block = (taught[k] * slopes if taught else slopes) * (turnover * chance)
                for h, line in enumerate(block.tolist()):
                    for g, entry in enumerate(line):
                        whole[k * size + h][j * size + g] += entry
        return whole

    def is_short(self, argument: Sequence[Fraction], most: int) -> bool:
        if not self._is_rational or max(map(height_bits, argument)) > most:
            return False
        shares = list(map(to_fmpq, argument))
        for learner, mixed in zip(self.learners, self.inputs(shares), strict=True):
            heard = list(map(to_fraction, mixed))
            if isinstance(learner, Curve):
                degree, bits = learner.size
                if degree * height_bits(heard[0]) + bits > most or learner.exact is None:
                    return False
            elif not learner.is_short(heard, most):
                return False
        return True

    def exactly(self, point: Point, most: int) -> State | None:
        if isinstance(point, Enclosed) or max(map(height_bits, point)) > most:
            return None
        if not (self._is_rational or set(point) <= {0, 1}):
            return None
        shares, learned = list(map(to_fmpq, point)), []
        for learner, mixed in zip(self.learners, self.inputs(shares), strict=True):
            if (after := learner.exactly(tuple(map(to_fraction, mixed)), most)) is None:
                return None
            learned.append(list(map(to_fmpq, after)))
        return tuple(map(to_fraction, self._renewed(shares, learned)))

    def lumped(self, start: State) -> tuple["PopulationSystem", State, list[int]]:
        """A system with one community for each class of communities that stay alike for ever from
        `start`, its own start, and the class of each community.

        Two communities stay alike if they have the same learner and the same start, and give each
        class the same total chance of being heard. Classes are split until that holds.
        """

        def labelled(keys: Sequence[Any]) -> list[int]:
            seen: dict[Any, int] = {}
            return [seen.setdefault(key, len(seen)) for key in keys]

        def merged(row: Sequence[tuple[int, Fraction]]) -> tuple[tuple[int, Fraction], ...]:
            totals: dict[int, Fraction] = {}
            for k, chance in row:
                totals[classes[k]] = totals.get(classes[k], 0) + chance
            return tuple(sorted(totals.items()))

        starts = self.split(start)
        classes = labelled(list(zip(map(id, self.learners), starts, strict=True)))
        # Each round costs as much as a generation, and a line needs one for each community.
        for _ in range(_MAX_BOXED):
            rows = list(map(merged, self.contact))
            if (finer := labelled(list(zip(classes, rows, strict=True)))) == classes:
                break
            classes = finer
        else:
            return self, start, list(range(len(starts)))
        members = list({label: j for j, label in enumerate(classes)}.values())
        learners, contact = (tuple(each[j] for j in members) for each in (self.learners, rows))
        first = tuple(share for j in members for share in starts[j])
        return replace(self, learners=learners, contact=contact), first, classes  # type: ignore[arg-type]

    @cached_property
    def spread(self) -> int:
        is_rising = all(isinstance(each, Curve) and each.direction == 1 for each in self.kinds)
        if (is_rising and not self.payoffs) or sum(self.simplices) > _MAX_BOXED:
            return 1
        return max(2, *(each.spread for each in self.kinds))

    def work(self, bits: int) -> float:
        return self._multiplications * super().work(bits) / super().work(0)

    @cached_property
    def _multiplications(self) -> float:
        sums = 30 * self.grammars * sum(map(len, self.contact))
        return math.fsum(max(500, learner.work(256)) for learner in self.learners) + sums


def _fraction(weight: Expr) -> fmpq | None:
    """An irrational fitness has none. Fractions then serve only where it weighs nothing."""
    return to_fmpq(weight.value) if isinstance(weight, Number) else None


def _exact(learner: System, heard: Vector) -> Quotient | None:
    """A curve takes only balls, so fractions go to its polynomials."""
    return learner.exact if isinstance(heard[0], fmpq) and isinstance(learner, Curve) else None


def _learned(learner: System, heard: Vector) -> Vector:
    if curve := _exact(learner, heard):
        value = curve.top(heard[0]) / curve.bottom(heard[0])
        return [value, 1 - value]
    # Rounding must not blur a grammar that has no rival, or an orbit at a corner would leave it.
    if isinstance(heard[0], arb) and sum(not share.is_zero() for share in heard) == 1:
        heard = [arb(not share.is_zero()) for share in heard]
    return learner.step(heard)


def _slopes(learner: System, heard: Vector) -> Any:
    """The Jacobian of a learner's map, as a matrix with a row for each share."""
    if curve := _exact(learner, heard):
        slope = curve.slope[0](heard[0]) / curve.slope[1](heard[0])
        return matrix_like(heard[0], [[slope, -slope], [0, 0]])
    if isinstance(learner, IntervalMap):
        return matrix_like(heard[0], learner.partials(heard))
    partials = matrix_like(heard[0], learner.partials(times(heard, learner.signal)))
    return matrix_like(heard[0], learner.signal) * partials
