"""Bounds on a map and its derivatives in the shares, while parameters run over a box.

A batch has a row for each box. The bounds hold at every point of a box that is a model, provided
that all the points inside it are.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from operator import mul
from typing import NamedTuple

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.forms.form import PopulationForm
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.models.expression import ONE, Expr, Symbol, total
from analytic.models.model import Model
from analytic.models.polynomials import tidied
from analytic.models.population import Population
from analytic.models.states import runs
from analytic.models.typed_map import Map
from analytic.systems.families.box_choices import BoxChoices
from analytic.systems.families.box_online import BoxOnline, keeps_guesses
from analytic.systems.families.box_values import Expressions, InBox, in_batches
from analytic.systems.families.choosing import family_bounds
from analytic.systems.families.chosen import renamings_of
from analytic.systems.families.enclosures import (
    UNIT,
    CommunityFamily,
    FamilyBounds,
    FamilyJet,
    Values,
    Varied,
)
from analytic.systems.families.family import derivative
from analytic.systems.families.responses import Sliding
from analytic.systems.families.summed import Summed, mixture
from analytic.systems.rings import among_teachers

#: The bounds are asked with values of our own, so no single varied parameter is ever read.
_UNREAD = Varied("", Fraction(0), Fraction(1))
#: How many boxes a family bounds at once.
_ROWS = 400
#: The most symmetries that are looked at.
_MAX_SYMMETRIES = 1500


#: From shares, boxes and an order from 1 to 3, to f and its derivatives in x up to that order.
Derivatives = Callable[[Intervals, InBox, int], list[Intervals]]


def derivatives_of(model: Description) -> Derivatives | None:
    """The bounds on a map of one variable, if its form has them."""
    community = community_of(model)
    form = community.learner if community else form_of(model)
    if form.typed is None and not isinstance(getattr(form, "K", None), int):
        return None
    # A posterior that is written as a table divides by zero at data that cannot occur.
    if (tally := form.tally) and tally.beliefs and not tally.rule.is_monotone:
        return None
    sliding = Sliding(tally) if tally and tally.rule.jumps_with else None
    if form.typed is None and (found := family_bounds(model, _UNREAD, sliding)):
        own = found.derivatives
        return lambda x, box, most: in_batches(lambda y, at: own(y, at, most), x, box, _ROWS)
    general = Summed.of(form) if form.typed is None else _Typed(["x"], [form.typed])
    if general is None:
        return None
    line = _OnLine(general)
    return (CommunityFamily(line, community, community.turnover) if community else line).derivatives


class _Typed:
    """Typed formulas, with one for each variable. It answers as `Summed` does."""

    def __init__(self, names: Sequence[str], formulas: Sequence[Expr], simplex: bool = False):
        self._names = [f"@{k}" for k in range(len(names) - simplex)]
        shares: list[Expr] = list(map(Symbol, self._names))
        named = dict(zip(names, [*shares, 1 - total(shares)], strict=False))
        self._orders = [[f.substitute(named) for f in formulas[: len(shares)]]]
        self._bounds: dict[int, Expressions] = {}

    def derivatives(self, states: Intervals, values: InBox, most: int) -> list[Intervals]:
        while len(self._orders) <= most:
            self._orders.append([derivative(f, n) for n in self._names for f in self._orders[-1]])
        starts = np.cumsum([0, *map(len, self._orders[: most + 1])])
        if most not in self._bounds:
            self._bounds[most] = Expressions(chain(*self._orders[: most + 1]), starts[2])
        both = InBox([*self._names, *values.names], Intervals.joined([states, values.positions], 1))
        found = self._bounds[most](both)
        return [found[:, start:stop] for start, stop in pairwise(starts)]


class _OnLine(FamilyBounds):
    """The bounds for any number of shares, where there is one."""

    parameter = _UNREAD

    def __init__(self, general: Summed | _Typed) -> None:
        self._general = general

    def derivatives(self, x: Intervals, values: Values, most: int) -> list[Intervals]:
        assert isinstance(values, InBox)
        f, *slopes = (own[:, 0] for own in self._general.derivatives(x[:, None], values, most))
        return [f.meet(UNIT), *slopes]

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        raise NotImplementedError("a box has no single parameter to differentiate in")


#: From boxes of states and of parameters, to the next states and the derivatives of those by box,
#: share that is varied and share that follows. A state leaves out the last share of each simplex.
#: Where a box reaches out of a simplex, the bounds hold for the states in it.
Step = Callable[[Intervals, InBox], tuple[Intervals, Intervals]]


def step_of(model: Description) -> Step | None:
    """Bounds on the model's map. Those of a population leave out its turnover, which moves no
    fixed point."""
    if model.dimension == 1:
        return partial(_on_line, line) if (line := derivatives_of(model)) else None
    if isinstance(model, Map):
        typed = _Typed(model.variables, list(map(model.resolve, model.formulas)), model.simplex)
        return partial(_in_general, typed)
    if isinstance(model, Population):
        learners = [own for each in model.learners if (own := step_of(each))]
        return _Linked(model, learners) if len(learners) == len(model.learners) else None
    if choices := _choices_of(model):
        return choices.in_shares
    if online := form_of(model).automaton:
        return BoxOnline.of(online)
    return partial(_in_general, summed) if (summed := Summed.of(form_of(model))) else None


def _choices_of(model: Description) -> BoxChoices | None:
    form = form_of(model).fresh_counts if model.dimension > 1 else None
    return BoxChoices.of(form) if form else None


class StateSpace(NamedTuple):
    """Coordinates z in [0, 1], in which a model's fixed points and their stability can be had."""

    step: Step
    #: The states are the points at which (z, 1) times this has no negative entry.
    walls: Intervals
    #: From all the shares of a state to its coordinates.
    place: Callable[[Sequence[Expr]], list[Expr]]
    turnover: Expr = ONE
    #: From boxes of parameters to points, by box, whose convex hull holds all the next states.
    corners: Callable[[InBox], Intervals] | None = None
    #: Symmetries of the model, each as the matrix that takes (z, 1) to its image.
    symmetries: Sequence[Intervals] = ()
    #: If the coordinates are shares: the sizes of the simplices, and for each kind of learner a
    #: test of whether it gives every grammar some share, whatever it hears, throughout each box.
    simplices: Sequence[int] = ()
    keepers: Sequence[Callable[[InBox], Mask]] = ()

    def is_inner(self, values: InBox) -> Mask:
        """Whether each box is shown to have no next state in which a share is 0."""
        is_known = np.full(len(values.t), bool(self.keepers))
        return np.asarray(np.all([is_known, *(own(values) for own in self.keepers)], 0))

    def reach(self, values: InBox) -> tuple[Intervals, Floats]:
        """For each box, bounds on the next states, and the least that they clear each wall by."""
        if self.corners is None:
            zeros = np.zeros((len(values.t), len(self.walls) - 1))
            return Intervals(zeros, zeros + 1), zeros[:, :1]
        own = self.corners(values)
        clearances = own @ self.walls[:-1] + self.walls[-1]
        return Intervals(own.low.min(1), own.high.max(1)), np.fmax(clearances.low.min(1), 0)


def space_of(model: Description) -> StateSpace | None:
    """The coordinates are what learners hear, if that takes no more of them than the shares."""
    if (choices := _choices_of(model)) and len(choices.flat.axes) <= model.dimension:
        own, flat = choices, choices.flat

        def heard(shares: Sequence[Expr]) -> list[Expr]:
            return [tidied(total(map(mul, shares, z))) for z in zip(*own.corners, strict=True)]

        others = [u for u, moves in enumerate(zip(*flat.axes, strict=True)) if any(moves)]
        walls = choices.chances[:, [u for u in others if u not in flat.pivots]]
        moves = [
            choices.chances[:, [order[u] for u in flat.pivots]] for order in choices.symmetries
        ]
        return StateSpace(choices.in_heard, walls, heard, ONE, choices.spoken, moves)
    if (step := choices.in_shares if choices else step_of(model)) is None:
        return None
    sizes, places = np.array(model.simplices), [g for r in runs(model.simplices) for g in r[:-1]]
    members = np.repeat(np.eye(len(sizes)), sizes - 1, 0)[:, sizes > 2]
    walls = Intervals.of(np.vstack([-members, np.ones((1, members.shape[1]))]))
    forms = [form_of(own).automaton for own in getattr(model, "kinds", [model])]
    keepers = [keeps_guesses(own) for own in forms if own] if all(forms) else []
    space = StateSpace(step, walls, lambda shares: [shares[g] for g in places], turnover_of(model))
    return space._replace(simplices=model.simplices, keepers=keepers)


def is_fixed_by_symmetry(model: Description, shares: Sequence[Expr], is_next: bool) -> bool:
    """True only if these are equal shares, which every learner keeps at all values of the
    parameters. With `is_next` it need only hear the next ones as the same.

    A symmetry keeps equal shares, and so the next ones and what is heard of either. Communities
    with no fitness hear a mean of their shares. The next ones are alike if the learners are."""
    if len(set(shares)) > 1:
        return False
    if isinstance(model, Population):
        is_plain = not model.payoffs and not (is_next and len(model.kinds) > 1)
        return is_plain and all(is_fixed_by_symmetry(own, shares, is_next) for own in model.kinds)
    if not isinstance(model, Model):
        return False
    if model.dimension == 1:
        return form_of(model).is_symmetric()
    found = renamings_of(model, _MAX_SYMMETRIES)
    grammars, draws = (len({own[k][0] for own in found}) == len(found[0][k]) for k in (0, 1))
    return grammars or (is_next and draws)


def turnover_of(model: Description) -> Expr:
    """The part of the way to what `step_of` bounds that a generation of several variables goes."""
    return model.resolve(model.turnover) if isinstance(model, Population) else ONE


def _on_line(line: Derivatives, states: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
    image, slope = line(states[:, 0].meet(UNIT), values, 1)
    return image[:, None].meet(UNIT), slope[:, None, None]


def _in_general(
    own: Summed | _Typed, states: Intervals, values: InBox
) -> tuple[Intervals, Intervals]:
    image, slopes = own.derivatives(states, values, 1)
    return image, slopes.reshaped(len(states), -1, states.low.shape[1])


class _Linked:
    """What the learners of each community give, from the mixture of teachers that they hear."""

    def __init__(self, model: Population, learners: Sequence[Step]) -> None:
        form = PopulationForm(model, model.values)
        self._form, self._learners, self._teaching = form, learners, None
        if form.payoffs:
            names = [f"#{g}" for g in range(len(form.payoffs))]
            taught = among_teachers(form.payoffs, list(map(Symbol, names)))
            self._teaching = _Typed(names, taught, True)

    def __call__(self, states: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        count = len(self._learners)
        own = states.reshaped(len(states), count, -1)
        size, taught, rises = own.low.shape[2], [own[:, k] for k in range(count)], None
        if self._teaching:
            pairs = [_in_general(self._teaching, shares, values) for shares in taught]
            taught, rises = [image for image, _ in pairs], [slopes for _, slopes in pairs]
        images, slopes = [], Intervals(*np.zeros((2, len(states), count, size, count, size)))
        for j, (learner, row) in enumerate(zip(self._learners, self._form.contact, strict=True)):
            chances = [values.of(chance).meet(UNIT) for _, chance in row]
            heard = mixture(chances, [taught[k].arranged(np.transpose) for k, _ in row])
            image, slope = learner(heard.arranged(np.transpose), values)
            images.append(image)
            for chance, (k, _) in zip(chances, row, strict=True):
                through = rises[k] @ slope if rises else slope
                slopes[:, k, :, j] += through * chance[:, None, None]
        return Intervals.joined(images, 1), slopes.reshaped(len(states), -1, count * size)
