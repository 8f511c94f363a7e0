"""Populations, and typed maps of several variables, as the kernels of `numeric.several`."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from analytic.algebra.convert import to_fraction
from analytic.errors import InputError, LimitError, Undecided
from analytic.forms.form import FormulasForm, PopulationForm
from analytic.lowering.grid import ModelGrid
from analytic.models.description import Description
from analytic.models.expression import ONE, Call, Expr, call, rebuilt
from analytic.models.kept_states import KeepsStates
from analytic.models.network import Network
from analytic.models.polynomials import quotient, rational_part, rationalised, tidied
from analytic.models.population import Population
from numeric.curves.tally import Jump
from numeric.family import Family, Piece
from numeric.kernel import Kernel
from numeric.line.kernel import LineKernel
from numeric.programs import Program
from numeric.protocols import Mask
from numeric.several.communities import Communities, Links, Member
from numeric.several.formulas import Formulas
from numeric.several.lone import Lone
from numeric.simplex.kernel import by_point

#: The most terms of a formula that is multiplied out.
_MAX_TERMS = 300
#: Fewer points than this are checked one by one.
_LEAST_RUN = 16


def lower_population(
    grid: ModelGrid[Population], form: PopulationForm, lower: Callable[[Description, Any], Family]
) -> list[Piece]:
    """A piece for each combination of the learners' own pieces, which `lower` gives."""
    model, arrays, kinds = form.model, grid.inputs.arrays, form.model.kinds
    families = [lower(each, {n: arrays[n] for n in each.free}) for each in kinds]
    owners, ats = np.stack([np.broadcast_to(f.directory, (2, grid.size)) for f in families], 1)
    taught: list[Any] = [np.arange(len(model.learners))]
    if len(kinds) > 1:
        rows_of = dict(by_point(np.array(list(map(id, model.learners)))))
        taught = [rows_of[id(each)] for each in kinds]
    links, chances = _links(model.links), model.links.chances
    fitness = np.array(model.fitness or (), object)
    settings = [*chances, model.turnover, 1 - model.turnover, *fitness.flat]
    programs = [grid.program(entry) for entry in settings]
    places = np.arange(len(chances), len(settings))
    pieces = []
    for _, points in by_point(np.unique(owners, axis=1, return_inverse=True)[1].ravel()):
        if (own := owners[:, points[0]]).min() < 0:
            continue
        members = [
            Member(rows, family.pieces[index].kernel, at[points], family.pieces[index].learners)
            for rows, family, index, at in zip(taught, families, own, ats, strict=True)
        ]
        people = Communities(
            len(model.names),
            len(model.grammars),
            members,
            links,
            places[:2],
            places[2:].reshape(fitness.shape),
            programs,
            grid.inputs.take(points),
        )
        kernel: Kernel = people
        at, (_, learner, first, _) = np.arange(len(points)), members[0]
        if people.parts == 1 and not fitness.size and form.turnover == ONE:
            pieces.append(Piece(points, first, learner, members[0].learners))
            continue
        if people.parts == 1 and type(learner) is LineKernel and type(learner.curve) is not Jump:
            kernel = LineKernel(Lone(people, learner.curve, first))
        pieces.append(Piece(points, at, kernel, people=people))
    return pieces


def _links(network: Network) -> Links:
    columns = network.ends, network.sources, network.places
    return _shared_links(*(np.asarray(column, np.int32).tobytes() for column in columns))


@lru_cache(maxsize=1)
def _shared_links(*columns: bytes) -> Links:
    """Models that differ only in their values share their links. Bytes are quick to compare."""
    return Links(*(np.frombuffer(column, np.int32).copy() for column in columns))


def _unproved(grid: ModelGrid[Any]) -> Mask:
    """The points at which typed formulas may leave their domain. One proof serves a long run of
    points that differ in one parameter, but for the two ends of the run."""
    typed = [own for own in grid.model.conditions() if isinstance(own, KeepsStates)]
    doubtful, arrays = np.full(grid.size, bool(typed)), grid.inputs.arrays
    if not typed or grid.size < _LEAST_RUN:
        return doubtful
    ranks = {name: np.unique(array, return_inverse=True)[1] for name, array in arrays.items()}
    name = max(ranks, key=lambda own: ranks[own].max())
    rank = ranks.pop(name)
    runs = np.unique([0 * rank, *ranks.values()], axis=1, return_inverse=True)[1].ravel()
    for _, rows in by_point(runs):
        own = rank[rows]
        inner = rows[(own > own.min()) & (own < own.max())]
        first, last = (grid.inputs.exact(rows[k]) for k in (own.argmin(), own.argmax()))
        ends = first.pop(name), last[name]
        with suppress(InputError, LimitError, Undecided):
            doubtful[inner] = len(inner) < _LEAST_RUN or any(
                isinstance(c, KeepsStates) and c.holds_between(name, *ends) is not True
                for c in grid.model.subs(**first).conditions()
            )
    return doubtful


def lower_formulas(grid: ModelGrid[Any], form: FormulasForm) -> list[Piece]:
    points = np.flatnonzero(~grid.refused(_unproved(grid)))
    parts = [form.variables] if form.simplex else [(n, f"1 - {n}") for n in form.variables]
    formulas = [g for f in form.formulas for g in ((f,) if form.simplex else (f, 1 - f))]
    kernel = Formulas(
        len(parts),
        len(parts[0]),
        list(chain(*parts)),
        [grid.program(formula) for formula in formulas],
        [[*_homogeneous(grid, f, parts), *_by_tanh(grid, f)] for f in formulas],
        grid.inputs.take(points),
    )
    return [Piece(points, np.arange(len(points)), kernel)]


def _by_tanh(grid: ModelGrid[Any], formula: Expr) -> list[Program]:
    """The formula with exp(2u) as (1 + tanh u)/(1 - tanh u), so that 1 - exp(2u) cannot cancel."""

    def changed(node: Expr) -> Expr:
        if isinstance(node, Call) and node.function == "exp":
            half = call("tanh", node.argument / 2)
            return (1 + half) / (1 - half)
        return rebuilt(node, changed)

    return [] if (other := changed(formula)) == formula else [grid.program(tidied(other))]


def _homogeneous(
    grid: ModelGrid[Any], formula: Expr, parts: Sequence[Sequence[str]]
) -> list[Program]:
    """The formula as a ratio of sums whose terms have one degree in each part, unless those would
    be long. Beside a face, such terms seldom cancel: 1 - p·(2 - p) becomes (1 - p)²."""
    opaque: dict[Expr, Expr] = {}
    ratio, shares = rational_part(rationalised(formula), opaque), list(chain(*parts))
    names = [*shares, *sorted(ratio.names - {*shares})]
    if math.comb(ratio.degree() + len(ratio.names), ratio.degree()) > 1000 * _MAX_TERMS:
        return []
    factors: dict[str, Program] = {str(name): grid.program(node) for node, name in opaque.items()}
    symbols = [factors.get(name, name) for name in names]
    sides: list[Program] = []
    for side in quotient(ratio, names):
        for part in parts:
            places = [names.index(name) for name in part]
            ring, graded = side.context(), defaultdict[int, dict[Any, Any]](dict)
            for powers, scale in side.terms():
                graded[sum(powers[place] for place in places)][powers] = scale
            whole, degree = sum(ring.gen(place) for place in places), max(graded, default=0)
            if math.comb(degree + len(part) - 1, degree) > _MAX_TERMS:
                return []
            terms = (ring.from_dict(own) * whole ** (degree - n) for n, own in graded.items())
            if len(side := sum(terms, ring.constant(0))) > _MAX_TERMS:
                return []
        sums = defaultdict[tuple[Any, ...], list[Program]](list)
        for powers, scale in side.terms():
            raised = [
                ("^", s, Fraction(int(n))) if n > 1 else s if n else Fraction(1)
                for s, n in zip(symbols, powers, strict=True)
            ]
            own, rest = (
                [f for f in run if f != 1] for run in (raised[: len(shares)], raised[len(shares) :])
            )
            sums[("*", Fraction(1), *own)].append(("*", to_fraction(scale), *rest))
        sides.append(("+", Fraction(0), *((*key, ("+", *own)) for key, own in sums.items())))
    return [("*", sides[0], ("^", sides[1], Fraction(-1)))]
