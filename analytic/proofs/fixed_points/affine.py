"""A map that is a matrix acting on the shares is a Markov chain, and is solved in full."""

import math
from fractions import Fraction
from functools import cached_property

from flint import fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.forms.reading import written_form
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.chains import exact
from analytic.proofs.chains.graph import States, classify, mask_of, period
from analytic.proofs.fixed_points.isolation import isolate
from analytic.systems.charts import chart_of
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import reached
from analytic.systems.system import Point

_MAX_EXACT_BITS = 20_000


class Affine:
    """An affine map, whose fixed points are the mixtures of its classes' stationary laws."""

    def __init__(self, model: Model) -> None:
        self.model, self.map = model, map_of(model)
        self._all = range(self.map.size)
        faces = [reached(self.map, [grammar]) for grammar in self._all]
        support = [mask_of(g in face for g in self._all) for face in faces]
        self.classes = classify(support).recurrent
        self.period = math.lcm(*(period(support, members) for members in self.classes))

    @cached_property
    def _matrix(self) -> fmpq_mat | None:
        vertices = [[Fraction(g == own) for g in self._all] for own in self._all]
        if not self.map.is_short(vertices[0], _MAX_EXACT_BITS):
            return None
        return fmpq_mat([self.map.step(list(map(to_fmpq, vertex))) for vertex in vertices])

    def stationary(self, members: States) -> Point | None:
        if prior := self._sampled_prior():
            mass = sum(prior[g] for g in members)
            return tuple(prior[g] * (g in members) / mass for g in self._all)
        if self._matrix is not None and (law := self._law(self._matrix, members)):
            return law
        cells = tuple(g if g in members else -1 for g in self._all)
        equal = [(g in members) / len(members) for g in self._all]
        return isolate(chart_of(self.map, cells), equal)

    def _law(self, matrix: fmpq_mat, members: States) -> State | None:
        law = dict(zip(members, exact.stationary(matrix, members) or (), strict=False))
        return tuple(law.get(g, Fraction(0)) for g in self._all) if law else None

    def _sampled_prior(self) -> list[Fraction] | None:
        """The prior of a sampler with one teacher, which is stationary on each recurrent class."""
        prior = written_form(self.model).prior_law if self.map.degree == 1 else None
        return (
            list(map(self.model.number, prior.chances)) if prior and prior.is_stationary else None
        )

    def cycle(self, start: State) -> list[Point] | None:
        """The states that the orbit comes ever closer to, in the order of their visits."""
        if len(self.classes) == self.period == 1:
            law = self.stationary(self.classes[0])
            return None if law is None else [law]
        matrix = None if self._matrix is None else exact.power(self._matrix, self.period)
        if matrix is None:
            return None
        classes = classify([mask_of(line) for line in matrix.tolist()])
        masses = [sum(start[g] for g in members) for members in classes.recurrent]
        if transient := classes.transient_states:
            if (absorbed := exact.absorption(matrix, transient, classes.recurrent)) is None:
                return None
            for grammar, chances in zip(transient, absorbed.chances, strict=True):
                masses = [m + start[grammar] * c for m, c in zip(masses, chances, strict=True)]
        end = (Fraction(0),) * self.map.size
        for mass, members in zip(masses, classes.recurrent, strict=True):
            if (law := self._law(matrix, members)) is None:
                return None
            end = tuple(a + mass * b for a, b in zip(end, law, strict=True))
        visits = [end]
        while (after := self.map.in_fractions(visits[-1])) != end:
            visits.append(after)
        return list(visits)
