"""The condition for a state of several variables to be a stable fixed point.

It is stable if every eigenvalue of the Jacobian is less than 1 in modulus. The characteristic
polynomial is factored once, in symbols, and the signs of each factor's `margins` decide.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import chain, islice, product

from flint import fmpq_mpoly

from analytic.algebra.cells_points import Point
from analytic.algebra.cells_roots import Census
from analytic.algebra.intervals import Range
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.errors import InputError
from analytic.forms.form import PopulationForm
from analytic.forms.moving_cut import MovingCut
from analytic.forms.reading import learners_of, moving_cut_of
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Symbol, divisors, mapped, total
from analytic.models.model import Model
from analytic.models.polynomials import as_expression, ring
from analytic.models.population import Population
from analytic.models.ranges import UNIT
from analytic.models.states import runs
from analytic.models.typed_map import Map
from analytic.proofs.claims.linear import (
    SMALL,
    Local,
    Push,
    Ratios,
    Vector,
    characteristic_factors,
    local,
    margins,
    named,
)
from analytic.signs.families import Shapes, require_model
from analytic.signs.sign_oracle import INFINITE, Probe, faces, whole_K
from analytic.signs.symbolic_maps import Shape, is_share
from analytic.signs.syntax import StateTerm, Undefined, Unsettled
from analytic.signs.terms import Applied
from analytic.systems.families.domain import point_at

#: With more variables, a typed map is not tried at the corners of its domain.
_CORNERED = 3
#: An irrational value is put between two fractions with this denominator.
_GRID = 1 << 16
#: The radius of a circle around the eigenvalues.
_RADIUS = "#radius"


class _OnAJump(Undefined):
    """The state has no Jacobian. Its neighbours are thrown a whole step away."""


class AtState:
    """A program for the sign oracle: whether the state is stable, or None if it is not fixed."""

    def __init__(self, model: Description, state: Sequence[Expr], slopes: int = 0) -> None:
        """`slopes` is the number of further symbols that the Jacobian may hold."""
        self.model, self._given = model, [model.resolve(share) for share in state]
        names = sorted({name for share in self._given for name in share.names})
        self._symbols = list(dict.fromkeys([*model.ranges(), *names]))
        self.field = Ratios([*self._symbols, _RADIUS, *(f"#{k}" for k in range(slopes))])
        self.state = list(map(self.field.of, self._given))
        self._conditions = model.conditions()
        self._margins: dict[bool, list[Ratio]] = {}

    def __call__(self, probe: Probe) -> bool | None:
        return self.is_within(probe) if self.is_fixed(probe) else None

    def is_fixed(self, probe: Probe) -> bool:
        require_model(probe, self._conditions)
        is_state = all(is_share(probe, share) for share in dict.fromkeys(self._given))
        return is_state and not any(map(probe.sign, self.misses(probe)))

    def is_within(self, probe: Probe, or_on: bool = False) -> bool:
        """Whether every eigenvalue is inside the unit circle, `or_on` it. The second means that it
        is inside every circle that is a little wider."""
        if or_on not in self._margins:
            root, *others = ring(self.field.names).gens()
            moved = root * others[len(self._symbols)] if or_on else root
            factors = (factor.compose(moved, *others) for factor in sorted(self.factors, key=len))
            self._margins[or_on] = [margin for factor in factors for margin in margins(factor)]
        terms = self.terms(self._margins[or_on], self.slopes(probe))
        return all(probe.sign(margin) > 0 for margin in terms)

    def misses(self, probe: Probe) -> Sequence[Expr]:
        """Terms that are all zero exactly if the state is fixed."""
        raise NotImplementedError

    @cached_property
    def factors(self) -> list[fmpq_mpoly]:
        """Those of the Jacobian's characteristic polynomial."""
        raise NotImplementedError

    def slopes(self, probe: Probe) -> Iterator[Expr]:
        """The values of the further symbols."""
        return iter(())

    def terms(self, values: Vector, slopes: Iterable[Expr] = ()) -> list[Expr]:
        """Each different value once."""
        known = [SMALL, *map(Symbol, self._symbols), 1 + 1 / INFINITE, *slopes]
        symbols = (*known, *[ZERO] * (len(self.field.names) - len(known)))
        different = {f"{value.top}/{value.bottom}": value for value in values}.values()
        return [Applied(v.top, symbols) / Applied(v.bottom, symbols) for v in different]

    def spectrum(self, push: Push, most: int | None = None, seen: Push = list) -> list[fmpq_mpoly]:
        directions = islice(self.field.directions(self.model.simplices), most)
        return characteristic_factors(self.field, push, directions, seen)


def _require_defined(probe: Probe, found: Local) -> None:
    if not all(map(probe.sign, found.divisors)):
        raise Undefined("the formula of the map divides by zero at this state")


def _hearing(field: Ratios, model: Description) -> Push:
    """Takes shares to all that the next state depends on. With fresh teachers that is the mixed
    speech."""
    if not isinstance(model, Model) or model.teachers not in (None, model.K):
        return list
    rows = mapped(lambda chance: field.of(model.resolve(chance)), model.emissions)
    columns = list(zip(*rows, strict=True))
    return lambda shares: [field.dot(shares, column) for column in columns]


def _differences(first: Iterable[Ratio], second: Iterable[Ratio]) -> list[Ratio]:
    return [a - b for a, b in zip(first, second, strict=True)]


def _is_shaped(model: Description) -> bool:
    """Whether all the learners have two grammars and one K, and so have their own `Shapes`."""
    sizes = {each.K for each in learners_of(model) if isinstance(each, Model)}
    return len(model.grammars) == 2 and len(sizes) <= 1 and isinstance(model, Population)


class _Alone(AtState):
    """A typed map, or one population of many grammars."""

    @cached_property
    def local(self) -> Local:
        return local(self.field, self.model, self.state)

    @cached_property
    def heard(self) -> Push:
        return _hearing(self.field, self.model)

    def misses(self, probe: Probe) -> Sequence[Expr]:
        if not all(map(probe.sign, self._corners[0])):
            raise Undefined("the map divides by zero at a corner of its domain")
        if not all(is_share(probe, share) for share in self._corners[1]):
            raise Undefined("the map leaves its domain")
        _require_defined(probe, self.local)
        return self._misses

    @cached_property
    def _corners(self) -> tuple[list[Expr], list[Expr]]:
        """A typed map's divisors and values at the corners, which show most that are no models."""
        model = self.model
        if type(model) is not Map or model.dimension > _CORNERED:
            return [], []
        formulas = list(map(model.resolve, model.formulas))
        ends = (
            [[ONE if g == h else ZERO for g in run] for h in run] for run in runs(model.simplices)
        )
        corners = [named(model, list(chain(*corner))) for corner in product(*ends)]
        below = [divisor for formula in formulas for divisor in divisors(formula)]
        first, second = (
            list(dict.fromkeys(term.substitute(corner) for term in terms for corner in corners))
            for terms in (below, formulas)
        )
        return first, second

    @cached_property
    def _misses(self) -> list[Expr]:
        return self.terms(_differences(self.local.value, self.state))

    @cached_property
    def factors(self) -> list[fmpq_mpoly]:
        # A matrix that commutes with every renaming has one eigenvalue on changes that sum to 0.
        is_level = self.model.is_exchangeable and not any(x - self.state[0] for x in self.state)
        return self.spectrum(self.local.push, 1 if is_level else None, self.heard)


class _Communities(AtState):
    """A population. The slope of a learner of two grammars is a further symbol, so that it may have
    cases, or hold K, and so that communities that are alike give short factors."""

    def __init__(self, model: Population, state: StateTerm, closed: bool) -> None:
        self._is_shaped = _is_shaped(model)
        super().__init__(model, state.shares, len(model.names) * self._is_shaped)
        field, form, size = self.field, PopulationForm(model, model.values), len(model.grammars)
        self._runs, self._turnover = runs(model.simplices), field.of(form.turnover)
        self._contact = [[(k, field.of(chance)) for k, chance in row] for row in form.contact]

        def teaching(shares: Sequence[Expr]) -> list[Ratio]:
            fitness = (total(map(Expr.__mul__, row, shares)) for row in form.payoffs)
            weights = list(map(Expr.__mul__, shares, fitness)) or list(shares)
            top, bottom = list(map(field.of, weights)), field.of(total(weights))
            return [Ratio(w.top * bottom.bottom, w.bottom * bottom.top) for w in top]

        @cache
        def learned(learner: Description, *shares: Expr) -> Local:
            return local(field, learner, list(map(field.of, shares)))

        given, parts = self._split(self.state), self._split(self.state)
        hearing = {j: _hearing(field, model.learners[j]) for j in state.advanced}
        self._starts = [learned(model.learners[j], *map(field.term, given[j])) for j in hearing]
        #: These are zero if each advanced community's new shares sound as the given ones do.
        self._unlike: list[Ratio] = []
        for j, start in zip(hearing, self._starts, strict=True):
            parts[j] = start.value
            self._unlike += filter(None, hearing[j](_differences(parts[j], given[j])))
        self.state = list(chain(*parts))
        self._taught = [Local(field, [size], own, teaching) for own in parts]
        heard = self._mixed([each.value for each in self._taught])
        for j, hear in hearing.items():
            # The given shares are far shorter, and give the same map and slopes.
            heard[j] = heard[j] if any(hear(_differences(heard[j], given[j]))) else given[j]
        keys = [(id(each), str(x)) for each, x in zip(model.learners, heard, strict=True)]
        #: For each community, the first that has the same learner and hears the same.
        self._firsts = [keys.index(key) for key in keys]
        kinds = {j: (model.learners[j], heard[j]) for j in self._firsts}
        self._shapes, self._learned = {}, {}
        if self._is_shaped:
            shapes = {id(each): Shapes(each, closed) for each in model.kinds}
            self._shapes = {j: (shapes[id(m)], field.term(x[0])) for j, (m, x) in kinds.items()}
        else:
            self._learned = {j: learned(m, *map(field.term, x)) for j, (m, x) in kinds.items()}

    def _split(self, shares: Vector) -> list[Vector]:
        return [shares[run.start : run.stop] for run in self._runs]

    def _mixed(self, taught: Sequence[Vector]) -> list[Vector]:
        return [
            [
                self.field.dot([chance for _, chance in row], [taught[k][g] for k, _ in row])
                for g in self._runs[0]
            ]
            for row in self._contact
        ]

    def misses(self, probe: Probe) -> Sequence[Expr]:
        """The turnover is never 0, so a state is fixed exactly if the learners give it back."""
        for found in (*self._starts, *self._taught, *self._learned.values()):
            _require_defined(probe, found)
        if not self._is_shaped:
            learned = chain(*(self._learned[j].value for j in self._firsts))
            return self.terms([*self._unlike, *_differences(learned, self.state)])
        values = {j: own.shape(probe).value(probe, x) for j, (own, x) in self._shapes.items()}
        pairs = dict.fromkeys(zip(self._firsts, self._given[::2], strict=True))
        return [values[j] - share for j, share in pairs]

    def slopes(self, probe: Probe) -> Iterator[Expr]:
        for shapes, heard in self._shapes.values():
            if (slope := shapes.shape(probe).slope(probe, heard)) is None:
                raise _OnAJump("a learner's map jumps at this state")
            yield slope

    @cached_property
    def factors(self) -> list[fmpq_mpoly]:
        slopes = {j: self.field.of(Symbol(f"#{k}")) for k, j in enumerate(self._shapes)}
        turnover, kept = self._turnover, self.field.one - self._turnover

        def push(change: Vector) -> Vector:
            pairs = zip(self._taught, self._split(change), strict=True)
            heard = self._mixed([each.push(own) for each, own in pairs])
            learned = (
                [slopes[j] * entry for entry in own] if slopes else self._learned[j].push(own)
                for j, own in zip(self._firsts, heard, strict=True)
            )
            return [kept * x + turnover * y for x, y in zip(change, chain(*learned), strict=True)]

        return self.spectrum(push)


class _Settled(_Alone):
    """The state one step after this one, if that sounds the same. It is then fixed, and has the
    same Jacobian."""

    @cached_property
    def _misses(self) -> list[Expr]:
        change = _differences(self.local.value, self.state)
        return self.terms([miss for miss in self.heard(change) if miss])


def at_state(model: Description, state: StateTerm, closed: bool) -> AtState:
    """With `closed`, the K of a learner of two grammars is left unexpanded."""
    if isinstance(model, Population):
        return _Communities(model, state, closed)
    return (_Settled if state.is_next else _Alone)(model, state.shares)


class StateShapes(Shapes, Shape):
    """The maps of a model of several variables, of which a claim asks only about whole states."""

    def __init__(self, model: Description, closed: bool = False) -> None:
        self.model, self.closed = model, closed or model.has_open_K
        self._models: dict[Hashable, Description] = {}
        self._states: dict[tuple[int, Expr], AtState] = {}
        # A claim asks many things at one probe, before it goes on to the next.
        self._frozen = lru_cache(1)(self._freeze)

    def shape(self, probe: Probe) -> Shape:
        self._require_model(probe)
        return self

    def theorems(self, probe: Probe) -> None:
        return None

    def value(self, probe: Probe, share: Expr) -> Expr:
        raise Unsettled("the map has several variables")

    slope = value

    @cached_property
    def _cut(self) -> MovingCut | None:
        """That of learners whose choices jump with the only free parameter."""
        model = self.model
        learners = [each for each in learners_of(model) if isinstance(each, Model)]
        has_cut = len(model.free) == 1 and all(map(whole_K, learners)) and not _is_shaped(model)
        return moving_cut_of(model) if has_cut and learners else None

    @cached_property
    def _borders(self) -> list[Expr]:
        borders = self._cut.borders() if self._cut else ()
        return [as_expression(border, ("x", *self.model.free)) for border in borders]

    def _freeze(self, probe: Probe) -> Description:
        """The model with the choices that it makes throughout the probe's cell."""
        if self._cut is None:
            return self.model
        for border in self._borders:
            probe.sign(border)  # A cell holds no zero of a border that it is asked about.
        if probe.is_relaxed:
            raise Unsettled("the choices change at the zeros of polynomials that are too long")
        point = point_at(*(probe.coordinates[name] for name in self.model.free))
        if (key := self._cut.choices(point)) not in self._models:
            self._models[key] = self._cut.frozen(point)
        return self._models[key]

    def at(self, probe: Probe, state: StateTerm) -> AtState:
        """The program for this state on the probe's cell."""
        if self._cut:
            self._require_model(probe)
        if (key := (id(frozen := self._frozen(probe)), state)) not in self._states:
            resolved = replace(state, shares=tuple(map(self.model.resolve, state.shares)))
            self._states[key] = at_state(frozen, resolved, self.closed)
        return self._states[key]

    def has(self, probe: Probe, name: str, share: Expr) -> bool:
        assert isinstance(share, StateTerm)
        try:
            if not (own := self.at(probe, share)).is_fixed(probe):
                return False
            if name == "fixed" or own.is_within(probe):
                return name in ("fixed", "stable", "attracts")
        except InputError as error:
            raise Unsettled(str(error)) from None
        except _OnAJump:
            return name == "unstable"
        except Undefined as reason:
            # A learner may be a model where its formula is 0/0.
            raise reason if isinstance(self.model, Map) else Unsettled(str(reason)) from None
        if name == "stable" or not own.is_within(probe, or_on=True):
            return name == "unstable"
        if name == "attracts":
            raise Unsettled("it is not known whether a marginal state attracts")
        return name == "marginal"


def exact_census(model: Description, value: Real | None = None) -> Census:
    """The fixed points of an algebraic model with numbers, degenerate or not, and the stable ones.
    If one parameter is free, they are those at this irrational and algebraic `value` of it.

    The domain is cut into cells on which the state is fixed throughout or nowhere. A cell that is
    more than a point is then a continuum, along which an eigenvalue is 1."""
    places = [[Symbol(f"#x{g}") for g in run[:-1]] for run in runs(model.simplices)]
    state = StateTerm(tuple(x for own in places for x in (*own, 1 - total(own))))
    program = at_state(model, state, False)
    box: dict[str, Range] = {}
    equation: Expr = ZERO
    if value is not None:
        (name,) = model.free
        equation = total(c * Symbol(name) ** k for k, c in enumerate(value.minimal_polynomial()))
        low, high = (end * _GRID for end in value.refine(12).bounds)
        box[name] = Fraction(math.floor(low), _GRID), Fraction(math.ceil(high), _GRID)

    def is_fixed(probe: Probe) -> bool:
        # The bounds may hold another root of the equation too.
        is_there = not probe.sign(equation) and all(probe.coordinates[n] == value for n in box)
        return is_there and program.is_fixed(probe)

    points: list[tuple[Mapping[str, Real], bool]] = []
    is_continuum = False
    for face in faces(model, box | {x.name: UNIT for x in chain(*places)}, whole_K(model)):
        runs_of_face = [(probe, is_fixed(probe)) for probe in face.probes()]
        last = runs_of_face[-1][0].turn
        for probe in (p for p, holds in runs_of_face if holds and p.turn == last):
            probe.is_binding = False
            if probe.is_relaxed:
                raise Unsettled("the map has no short formula")
            if _walls(probe.point) < len(face.open):
                is_continuum = True
            elif all(probe.coordinates != other for other, _ in points):
                points.append((probe.coordinates, program.is_within(probe)))
    return Census(math.inf if is_continuum else len(points), sum(own for _, own in points))


def _walls(point: Point | None) -> int:
    """How many coordinates of a sample are roots, and were not chosen between roots."""
    return 0 if point is None else bool(point.curves) + _walls(point.parent)
