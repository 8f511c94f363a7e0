"""The map of a model in several variables with one free parameter t, as ratios of polynomials.
Where it has functions, or its learners hear many utterances, unexpanded `Term`s take their place.

The *entries* of a state are its shares, or else what learners hear, if that takes fewer variables.
A *flat* is an affine space of entries. On a flat that the map keeps at every t, the map is a list
of ratios in the flat's coordinates and t. Many grammars are affordable only on small flats.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import chain, permutations
from operator import add, mul, sub
from typing import Any, cast

from flint import fmpq, fmpq_mat, fmpq_mpoly

from analytic.algebra.convert import FieldsOnly
from analytic.algebra.ratio import Ratio, cleared
from analytic.errors import LimitError
from analytic.forms.form import CountForm, FormulasForm, PopulationForm
from analytic.forms.reading import written_form
from analytic.models.count_vectors import count_vectors
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Symbol, distinct, mapped, total
from analytic.models.model import Model
from analytic.models.polynomials import is_zero, quotient, rational_part, ring, tidied
from analytic.models.population import Population
from analytic.models.states import runs
from analytic.systems.choosing import system_of
from analytic.systems.expansion import Expansion, rational_map
from analytic.systems.families.chosen import Choices, Chooser
from analytic.systems.families.learned import formula_of, is_line, switching_gap
from analytic.systems.families.lessons import is_affordable
from analytic.systems.families.terms import Term, Terms, hidden, shortened
from analytic.systems.population import PopulationSystem
from analytic.systems.rings import among_teachers
from analytic.systems.system import System

#: The most terms that one polynomial is expected to have.
MAX_TERMS = 400_000
#: A denominator of a higher degree has such long coefficients that it counts as that many terms.
_MAX_IN_T = 2_000
#: The highest degree to which learners are expanded, in two communities and in more.
_MAX_DEGREES = 10, 3
#: The same for many grammars, and the highest degree of a denominator whose zeros are searched for.
_MAX_UTTERANCES, _MAX_SEARCHED = 4, 6
Row = tuple[fmpq, ...]


@dataclass(frozen=True)
class Flat:
    """The points origin + z·axes. The coordinates z are the entries at the `pivots`."""

    origin: Row
    axes: tuple[Row, ...]
    pivots: tuple[int, ...]

    @classmethod
    def spanned(cls, point: Sequence[fmpq], edges: Sequence[Sequence[fmpq]]) -> "Flat":
        reduced, rank = fmpq_mat([*map(list, edges), [0] * len(point)]).rref()
        axes = tuple(map(tuple, reduced.tolist()[:rank]))
        pivots = tuple(next(u for u, entry in enumerate(axis) if entry) for axis in axes)
        return cls(
            tuple(cls(tuple(point), axes, pivots).at([-point[u] for u in pivots])), axes, pivots
        )

    def at(self, z: Sequence[Any]) -> list[Any]:
        """The entries at these coordinates, in any ring."""
        return [
            sum((c * axis[u] for c, axis in zip(z, self.axes, strict=True) if axis[u]), first)
            for u, first in enumerate(self.origin)
        ]

    def where(self, labels: Sequence[int]) -> "Flat | None":
        """The part in which entries with one label are equal, and those with -1 are zero."""
        columns = list(zip(*self.axes, self.origin, strict=True))
        zero = (fmpq(),) * len(columns[0])
        others = (zero if label < 0 else columns[labels.index(label)] for label in labels)
        return self._solved([list(map(sub, *pair)) for pair in zip(columns, others, strict=True)])

    def meet(self, other: "Flat") -> "Flat | None":
        """The part that lies in another flat."""

        def misses(row: Row, weight: int) -> list[fmpq]:
            spanned = other.at([row[u] for u in other.pivots])
            return [
                a - b + (1 - weight) * c for a, b, c in zip(row, spanned, other.origin, strict=True)
            ]

        rows = [*(misses(axis, 0) for axis in self.axes), misses(self.origin, 1)]
        return self._solved(list(zip(*rows, strict=True)))

    def _solved(self, rows: Sequence[Sequence[fmpq]]) -> "Flat | None":
        """The part in which each row times (z, 1) is zero."""
        n = len(self.axes)
        solved = Flat.spanned([fmpq()] * (n + 1), rows)
        if n in solved.pivots:
            return None
        bound = dict(zip(solved.pivots, solved.axes, strict=True))

        def solution(free: int) -> list[fmpq]:
            return [-bound[k][free] if k in bound else fmpq(k == free) for k in range(n)]

        ends = (self.at(solution(k)) for k in range(n) if k not in bound)
        edges = [[a - b for a, b in zip(end, self.origin, strict=True)] for end in ends]
        return Flat.spanned(self.at(solution(n)), edges)


@dataclass(frozen=True, eq=False)
class StateFamily(FieldsOnly):
    """So many generations of a model with one free parameter, which has no jump."""

    model: Description
    #: A value at which the description is a model.
    sample: Fraction
    period: int = 1
    prefers_terms: bool = False

    @property
    def name(self) -> str:
        (name,) = self.model.free
        return name

    def system(self, value: Fraction) -> System:
        """One generation at this value of the parameter."""
        known = vars(self).setdefault("_systems", {})
        if value not in known:
            known[value] = system_of(self.model.subs(**{self.name: value}))
        return known[value]  # type: ignore[no-any-return]

    @property
    def _kinds(self) -> Sequence[Description]:
        return getattr(self.model, "kinds", [self.model])

    @cached_property
    def has_terms(self) -> bool:
        """Whether every part of the map can be had as a `Term`."""
        return self.model.dimension > 1 and all(
            formula_of(each, self.name)
            if each.dimension == 1
            else not isinstance(each, Model) or _learner(each, self.name)
            for each in self._kinds
        )

    @property
    def has_many_grammars(self) -> bool:
        """Whether it has a learner of more than two grammars."""
        return any(isinstance(own, Model) and own.dimension > 1 for own in self._kinds)

    @property
    def is_chain(self) -> bool:
        """Whether a learner of many grammars has one teacher, so that the map is a Markov chain.
        Its eigenvalues on the unit circle depend only on which chances of the model are 0."""
        model = self.model
        is_single = isinstance(model, Model) and model.teachers == 1
        return is_single and model.is_algebraic and self.has_many_grammars

    @property
    def contracts(self) -> bool:
        """True only if communities have one fixed point, which attracts, at every t at which no
        chance of the model vanishes that is positive at the sample.

        A learner whose map is a line has the slope F(1) - F(0). That is 1 or -1 only if F is 0 at
        one end and 1 at the other, which depends only on which chances are 0.

        If all learners have one `switching_gap`, then 0 <= x·F'(x) < F(x) for each, or else the
        same holds for the other grammar. So the Jacobian J at a fixed point x has no negative
        entry, and J·x < x. Every fixed point then attracts, and by its index there is just one."""
        model = self.model
        if not isinstance(model, Population) or model.fitness or len(model.grammars) != 2:
            return False
        if not (model.is_algebraic and all(isinstance(own, Model) for own in model.kinds)):
            return False
        first, *gaps = (switching_gap(own, {self.name: self.sample}) for own in model.kinds)
        if first is not None and all(own is not None and is_zero(own - first) for own in gaps):
            return True
        if not all(is_line(cast(Model, own)) for own in model.kinds):
            return False
        system = self.system(self.sample)
        return isinstance(system, PopulationSystem) and system.contracting_lines is not None

    @property
    def has_moving_learner(self) -> bool:
        return any(isinstance(own, Model) and own.free for own in self._kinds)

    @cached_property
    def _is_short(self) -> bool:
        """Polynomials give exact values, so they are used while they are short. With many grammars
        and many variables, they are so on the small flats in which branches are followed."""
        learners = [own for own in self._kinds if isinstance(own, Model)]
        if not (self.has_terms and self.model.is_algebraic):
            return not self.has_terms
        if len(self.model.grammars) == 2:
            most = _MAX_DEGREES[self.model.dimension > 2]
            return all((own.teachers or own.finite_K()) <= most for own in learners)
        if self.model.dimension > 3 and not (self._heard and len(self._heard.axes) <= 3):
            return True
        return all(own.finite_K() <= _MAX_UTTERANCES for own in learners)

    @property
    def is_expanded(self) -> bool:
        return self._is_short and not (self.prefers_terms and self.has_terms)

    @cached_property
    def searched(self) -> "StateFamily":
        """The same map in the same coordinates, in the form that is best bounded. Polynomials of a
        high degree in t are far smaller in one part of the range than their terms are."""
        if not (self.is_expanded and self.has_many_grammars):
            return self
        degree = max(g.bottom.degrees()[-1] for g in self.following(self.whole)[1])
        return replace(self, prefers_terms=True) if degree > _MAX_SEARCHED else self

    @cached_property
    def _heard(self) -> Flat | None:
        """What a count learner with fresh teachers can hear."""
        form = written_form(self.model).fresh_counts if self.model.dimension > 1 else None
        return span_of(form.emissions) if form else None

    @cached_property
    def is_heard(self) -> bool:
        """Whether the entries are the chances of the utterance types, or in communities the shares
        among each one's teachers.

        Communities take x to (1 - τ)x + τF(H(x)), and h ↦ (1 - τ)h + τH(F(h)) has the same fixed
        points, through x = F(h), with the same eigenvalues. A steep F needs fewer boxes in h."""
        if self._heard:
            return len(self._heard.axes) < self.model.dimension + (not self._is_short)
        is_few = self.model.dimension <= 3 and self.period == 1 and len(self.model.grammars) == 2
        return is_few and not self._is_short and all(isinstance(k, Model) for k in self._kinds)

    @property
    def is_among_teachers(self) -> bool:
        """Whether the entries are the shares among the teachers of communities."""
        return self.is_heard and not self._heard

    @cached_property
    def grain(self) -> float:
        """About the part of the domain over which the map bends, by which boxes are sized."""
        kinds = (own for own in getattr(self.model, "kinds", ()) if isinstance(own, Model))
        return 1 / math.sqrt(max([16, *(own.teachers or own.finite_K() for own in kinds)]) / 16)

    @cached_property
    def whole(self) -> Flat:
        return self._heard if self.is_heard and self._heard else _simplices(self.model.simplices)

    def on(self, flat: Flat) -> list[Ratio] | None:
        """The map in the coordinates of a flat, or None unless it keeps the flat at every t."""
        entries = self.following(flat)[1]
        own = [entries[u] for u in flat.pivots]
        one = entries[0].bottom.context().constant(1)
        for u, entry in enumerate(entries):
            weights = [flat.origin[u], *(axis[u] for axis in flat.axes)]
            if u not in flat.pivots and entry - combined(weights, [Ratio(one, one), *own]):
                return None
        return own

    @cached_property
    def divisors(self) -> list["StateFamily"]:
        """The families of the shorter periods that divide this one, ascending."""
        return [replace(self, period=d) for d in range(1, self.period) if self.period % d == 0]

    @cached_property
    def symmetries(self) -> list[tuple[int, ...]]:
        """The permutations of up to six entries with which one generation commutes at every t.

        Several generations may have more, but those can take a fixed point to a cycle."""
        if self.divisors:
            return self.divisors[0].symmetries
        places = tuple(range(len(self.whole.origin)))
        return list(filter(self._commutes, permutations(places))) if len(places) <= 6 else [places]

    def _commutes(self, order: Sequence[int]) -> bool:
        whole, after = self.whole, self.following(self.whole)[1]
        origin, *axes = ([own[u] for u in order] for own in (whole.origin, *whole.axes))
        if Flat.spanned(origin, axes) != whole:
            return False
        *z, t = after[0].top.context().gens()
        moved = [t * 0 + whole.at(z)[order[u]] for u in whole.pivots]
        return not any(
            Ratio(after[u].top.compose(*moved, t), after[u].bottom.compose(*moved, t))
            - after[order[u]]
            for u in whole.pivots
        )

    def following(self, flat: Flat) -> tuple[list[Ratio], list[Ratio]]:
        """The shares and the entries that follow the points of a flat."""
        known = vars(self).setdefault("_flats", {})
        if flat not in known:
            names = (*(f"@{k}" for k in range(len(flat.axes))), self.name)
            space: Any = ring(names) if self.is_expanded else Terms(names)
            one = space.constant(1)
            entries = [Ratio(one * entry, one) for entry in flat.at(space.gens()[:-1])]
            for _ in range(self.period):
                if self.is_heard:
                    counted = _counted if self.is_expanded else _chosen
                    step: Any = counted if self._heard else _from_heard
                    shares, entries = step(written_form(self.model), entries, self.name)
                else:
                    shares = entries = next_shares(self.model, entries, self.name)
            known[flat] = shares, entries
        return known[flat]  # type: ignore[no-any-return]


def _simplices(sizes: Sequence[int]) -> Flat:
    places, parts = range(sum(sizes)), list(runs(tuple(sizes)))
    edges = [[fmpq((u == g) - (u == run[-1])) for u in places] for run in parts for g in run]
    return Flat.spanned([fmpq(any(u == run[-1] for run in parts)) for u in places], edges)


def span_of(rows: Sequence[Sequence[Expr]]) -> Flat:
    """A flat that holds these distributions at every t. Over a common denominator, each is a sum
    of rational vectors times functions of t."""
    opaque: dict[Expr, Expr] = {}
    plain = mapped(lambda entry: rational_part(entry, opaque), rows)
    names = sorted({"@", *(name for entry in distinct(chain(*plain)) for name in entry.names)})
    ratios = mapped(lambda entry: Ratio.of(*quotient(entry, names)), plain)
    tops = [[top.to_dict() for top in cleared(line)[0]] for line in ratios]
    vectors = [[own.get(e, fmpq()) for own in line] for line in tops for e in set().union(*line)]
    basis = Flat.spanned([fmpq()] * len(rows[0]), vectors).axes
    point = next([c / sum(own) for c in own] for own in basis if sum(own))
    return Flat.spanned(point, [[c - sum(own) * p for c, p in zip(own, point)] for own in basis])  # noqa: B905


@lru_cache(maxsize=4)
def _learner(model: Model, name: str) -> tuple[Flat, Choices, Choices] | None:
    """For a learner of many grammars that is small enough: the flat of its draws, its next shares,
    and the coordinates of the draws that those shares lead to."""
    if not is_affordable(model):
        return None
    form, size = written_form(model).fresh_counts, len(model.grammars)
    flat = span_of(form.emissions) if form else _simplices([size])
    if not flat.axes:
        return None
    shares = [[ONE if g == h else ZERO for h in range(size)] for g in range(size)]
    rows = form.emissions if form else shares
    coordinates = [[line[u] for u in flat.pivots] for line in rows]
    learner = Chooser(model, name, flat.origin, flat.axes, coordinates)
    return flat, Choices(learner, shares), Choices(learner, coordinates)


def _chosen(form: CountForm, heard: Sequence[Ratio], name: str) -> tuple[list[Ratio], list[Ratio]]:
    """The same as `_counted`, in terms. Shares that are equal are one object."""
    flat, shares, uttered = cast(Any, _learner(form.model, name))
    z, read = [heard[u].top.entry for u in flat.pivots], _reader(heard[0])
    made: dict[Expr, Ratio] = {}
    own = [made.setdefault(tidied(hidden(share)), read(share, name)) for share in shares.of(z)]
    coordinates = [read(entry, name).top for entry in uttered.of(z)]
    return own, [Ratio.of(heard[0].top * 0 + entry) for entry in flat.at(coordinates)]


def combined(weights: Iterable[fmpq], ratios: Sequence[Ratio]) -> Ratio:
    """The sum of the ratios, each times its weight."""
    parts = (Ratio(r.top * w, r.bottom) for w, r in zip(weights, ratios, strict=True) if w)
    return reduce(add, parts, Ratio.of(ratios[0].top * 0))


def _check_size(degree: int, parts: Sequence[fmpq_mpoly], in_t: int) -> None:
    """Refuse a polynomial of this degree in the `parts`, if it would be too long."""
    *spans, last = (max(0, *map(int, own)) for own in zip(*(p.degrees() for p in parts)))  # noqa: B905
    highest = max((int(sum(e[:-1])) for p in parts for e in p.monoms()), default=0) * degree
    used = sum(map(bool, spans))
    if math.comb(highest + used, used) * (degree * last + in_t + 1) > MAX_TERMS:
        raise LimitError(
            f"the map would expand to more than {MAX_TERMS:,} terms, which is the limit on "
            "bifurcations in several variables. Use a smaller K or period, or sweep."
        )


def substituted(ratio: Ratio, values: Sequence[Ratio]) -> Ratio:
    """A ratio in as many variables as there are values, and perhaps t, with the values put in."""
    (tops, common), n = cleared(values), len(values)
    terms = [list(part.terms()) for part in (ratio.top, ratio.bottom)]
    degree = max(int(sum(e[:n])) for own in terms for e, _ in own)
    _check_size(degree, [*tops, common], max(int(sum(e[n:])) for own in terms for e, _ in own))
    wider, space = ring(f"@{k}" for k in range(n + 2)), common.context()
    top, bottom = (
        wider.from_dict({(*e[:n], degree - sum(e[:n]), sum(e[n:])): c for e, c in own}).compose(
            *tops, common, space.gens()[-1], ctx=space
        )
        for own in terms
    )
    return Ratio.of(top, bottom)


def _reader(example: Ratio) -> Any:
    """From an expression in t to a ratio in the ring of the example."""
    if isinstance(example.top, Term):
        return lambda entry, name: Ratio.of(Term(entry, example.top.context()))
    return lru_cache(maxsize=None)(lambda e, name: Ratio.of(*quotient(e, _names(example, name))))


def _names(example: Ratio, name: str) -> list[str]:
    return [*example.top.context().names()[:-1], name]


def next_shares(model: Description, shares: Sequence[Ratio], name: str) -> list[Ratio]:
    """The shares of the next generation."""
    form, one = written_form(model), Ratio.of(shares[0].bottom.context().constant(1))
    if model.dimension == 1:
        (after,) = _own_map(model, shares[:1], name)
        return [after, one - after]
    if isinstance(model, Population):
        return _communities(cast(PopulationForm, form), shares, name)
    if not isinstance(model, Model):
        is_simplex = len(model.simplices) == 1
        given = shares if is_simplex else shares[::2]
        after_each = _own_map(model, given, name)
        return after_each if is_simplex else [e for f in after_each for e in (f, one - f)]
    if isinstance(one.top, Term):
        _, after, uttered = cast(Any, _learner(model, name))
        given = [share.top.entry for share in shares]
        z = [shortened(total(map(mul, own, given))) for own in zip(*uttered.weights, strict=True)]
        *firsts, _ = (_reader(one)(entry, name) for entry in after.of(z))
        return [*firsts, reduce(sub, firsts, one)]
    if counts := form.fresh_counts:
        read = _reader(one)
        columns = zip(*mapped(lambda entry: read(entry, name), counts.emissions), strict=True)
        return _counted(counts, [reduce(add, map(mul, own, shares)) for own in columns], name)[0]
    return _own_map(model, shares[:-1], name)


def _own_map(model: Description, given: Sequence[Ratio], name: str) -> list[Ratio]:
    if not isinstance(given[0].top, Term):
        return [substituted(ratio, given) for ratio in _own_ratios(model, name)]
    form: Any = written_form(model)
    is_single = model.dimension == 1
    values = dict(zip(["x"] if is_single else form.variables, (g.top.entry for g in given)))  # noqa: B905
    formulas = [formula_of(model, name)] if is_single else form.formulas
    return [_reader(given[0])(cast(Expr, f).substitute(values), name) for f in formulas]


@lru_cache(maxsize=8)
def _own_ratios(model: Description, name: str) -> list[Ratio]:
    if model.dimension == 1:
        return [rational_map(model)]
    if not isinstance(model, Model):
        form = cast(FormulasForm, written_form(model))
        return [Ratio.of(*quotient(f, (*form.variables, name))) for f in form.formulas]
    names = [f"@{g}" for g in range(model.dimension)]
    shares: list[Expr] = list(map(Symbol, names))
    return Expansion(model, [*names, name]).at([*shares, 1 - total(shares)])


def _communities(form: PopulationForm, shares: Sequence[Ratio], name: str) -> list[Ratio]:
    return _renewed(form, shares, _learned(form, _heard(form, shares, name), name), name)


def _from_heard(form: PopulationForm, heard: Sequence[Ratio], name: str) -> tuple[Any, Any]:
    shares = _learned(form, heard, name)
    return shares, _renewed(form, heard, _heard(form, shares, name), name)


def _each(form: PopulationForm, shares: Sequence[Ratio]) -> list[Sequence[Ratio]]:
    return [shares[run[0] : run[-1] + 1] for run in runs(form.model.simplices)]


def _heard(form: PopulationForm, shares: Sequence[Ratio], name: str) -> list[Ratio]:
    read, taught = _reader(shares[0]), _each(form, shares)
    if payoffs := mapped(lambda entry: read(entry, name), form.payoffs):
        taught = [_favoured(payoffs, each) for each in taught]
    return [
        reduce(add, (read(c, name) * taught[k][g] for k, c in row))
        for row in form.contact
        for g in range(len(form.model.grammars))
    ]


def _favoured(payoffs: Sequence[Sequence[Ratio]], shares: Sequence[Ratio]) -> list[Ratio]:
    """The shares among teachers. Terms never cancel, so for two grammars the formula is first
    tidied in the share of the first, which it then holds as seldom as can be."""
    if len(shares) > 2 or not isinstance(first := shares[0].top, Term):
        return among_teachers(payoffs, shares)
    s = Symbol("@share")
    rows = mapped(lambda own: own.top.entry, payoffs)
    formula = tidied(among_teachers(rows, [s, 1 - s])[0])
    own = replace(first, entry=formula.substitute({"@share": first.entry}))
    return [Ratio.of(own), Ratio.of(-own + 1)]


def _learned(form: PopulationForm, heard: Sequence[Ratio], name: str) -> list[Ratio]:
    pairs = zip(form.model.learners, _each(form, heard), strict=True)
    return [share for learner, own in pairs for share in next_shares(learner, own, name)]


def _renewed(
    form: PopulationForm, old: Sequence[Ratio], new: Sequence[Ratio], name: str
) -> list[Ratio]:
    kept, turnover = (_reader(old[0])(own, name) for own in (1 - form.turnover, form.turnover))
    return [kept * x + turnover * y for x, y in zip(old, new, strict=True)]


def _counted(form: CountForm, heard: Sequence[Ratio], name: str) -> tuple[list[Ratio], list[Ratio]]:
    """The shares that a count learner with fresh teachers learns, and what they then utter."""
    K, (tops, common), read = form.model.finite_K(), cleared(heard), _reader(heard[0])
    _check_size(K, [*tops, common], 0)
    powers = [[top**n / math.factorial(n) for n in range(K + 1)] for top in tops]
    # The count vectors whose choices have one denominator are added first.
    sums: dict[str, tuple[fmpq_mpoly, list[fmpq_mpoly]]] = {}
    bottom = common**0
    for counts, weights in _choices(form, lambda entry: read(entry, name)):
        chance = reduce(mul, (own[n] for own, n in zip(powers, counts, strict=True) if n))
        if chance and (whole := reduce(add, weights)):
            if str(whole) not in sums:
                bottom = bottom * (whole / bottom.gcd(whole)) if sums else whole
                degree = int(bottom.degrees()[-1])
                _check_size(K, [*tops, common], degree if degree <= _MAX_IN_T else MAX_TERMS)
            _, own = sums.setdefault(str(whole), (whole, [whole * 0] * len(weights)))
            own[:] = [old + chance * weight for old, weight in zip(own, weights, strict=True)]
    factors, made = [bottom / whole for whole, _ in sums.values()], {}
    shares = []
    for column in zip(*(own for _, own in sums.values()), strict=True):
        if (key := str(column)) not in made:
            top = reduce(add, map(mul, column, factors)) * math.factorial(K)
            made[key] = Ratio(top, bottom * common**K)
        shares.append(made[key])
    entries = []
    for emitted in zip(*mapped(lambda entry: read(entry, name), form.emissions), strict=True):
        chances, below = cleared(emitted)
        top = reduce(add, (chance * share.top for chance, share in zip(chances, shares)))  # noqa: B905
        entries.append(Ratio(top, below * shares[0].bottom))
    return shares, entries


def _choices(form: CountForm, read: Any) -> Iterator[tuple[Sequence[int], list[fmpq_mpoly]]]:
    """Each count vector, with weights in proportion to the chance of each grammar."""
    beliefs, K = form.beliefs, form.model.finite_K()
    if beliefs is None or not isinstance(beliefs.exponent, int):
        for counts, line in form.choices().items():
            yield counts, cleared(list(map(read, line)))[0]
        return
    lines = mapped(read, [beliefs.prior, *zip(*beliefs.likelihood, strict=True)])
    prior, *columns = ([p**beliefs.exponent for p in cleared(line)[0]] for line in lines)
    powers = [[[p**n for p in column] for n in range(K + 1)] for column in columns]
    for counts in count_vectors(K, len(columns)):
        weights = prior
        for own, n in zip(powers, counts, strict=True):
            weights = list(map(mul, weights, own[n])) if n else weights
        yield counts, weights
