"""`Population`: communities of learners, and whom each of them hears."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, ClassVar, Self, cast

from analytic.errors import InputError, listing, quoted, suggestion
from analytic.models.conditions import Avoids, ModelCondition, in_range
from analytic.models.description import Description, checked_model
from analytic.models.distributions import check_distribution, distribution
from analytic.models.expression import ONE, ZERO, Expr, distinct
from analytic.models.network import Contacts, Network
from analytic.models.parameter import Parameter
from analytic.models.parse import exact, expression, shown, whole
from analytic.models.population_settings import (
    SHAPES,
    SettingList,
    frozen,
    frozen_network,
    in_order,
    names_among,
    numbered,
    pairs_of,
    table,
)
from analytic.models.ranges import UNIT, Domain, is_range

MIXING = Parameter("mixing", latex="m")
TURNOVER = Parameter("turnover", default=1, latex=r"\tau")
_NOT_NEGATIVE: Domain = (Fraction(0), math.inf)

Fitness = tuple[Expr, ...] | tuple[tuple[Expr, ...], ...] | None


class Population(Description):
    """Communities in contact. The learners of each hear a mixture of all the communities.

    `learner` is any model, for so many `communities`, or a mapping from the communities' names to
    a model for each. A community hears itself with the chance 1 - `mixing`, and its neighbours in
    the `network` equally with the rest. The network is "complete", "ring", "line", pairs of names,
    or a file of such pairs. `contact` is the whole matrix instead, with a row for each community
    that listens. `turnover` is the share of speakers who are replaced in a step. `fitness` weights
    the speakers of each grammar as teachers: it is a list, or a payoff matrix whose product with
    a community's shares gives that list. `sizes` weights the communities in the overall share.

    Any other setting goes to the learners. Equal names are one parameter: a setting goes to those
    that left it symbolic, or if none did, to all that have it.

    >>> from analytic import Cue
    >>> Population(Cue(K=10), communities=3, network="line", mixing="1/10").contact[1]
    ((0, 1/2*mixing), (1, 1 - mixing), (2, 1/2*mixing))
    """

    options: ClassVar[Mapping[str, Any]] = dict.fromkeys(
        ("communities", "network", "contact", "fitness", "sizes")
    )
    #: The settings that make a population of a model on the command line.
    own_settings = (*options, "mixing", "turnover")

    #: The names of the communities.
    names: tuple[str, ...]
    #: The learner of each community, with the settings put in. Equal ones are the same object.
    learners: tuple[Description, ...]
    #: Each different learner once.
    kinds: list[Description]
    #: Who hears whom.
    links: Network
    turnover: Expr = TURNOVER
    fitness: Fitness
    #: The size of each community. They are all 1 unless they were given.
    sizes: tuple[Fraction, ...]

    #: Each different learner once, as the user gave it.
    _bases: list[Description]
    #: If the learners were given by their communities' names, the place of each among those.
    _named: dict[str, int]
    #: The options from which the communities were last built.
    _built: Sequence[Any] = ()

    def __init__(self, learner: Any = None, /, **settings: Any) -> None:
        if learner is None and isinstance(settings.get("communities"), Mapping):
            learner = settings.pop("communities")
        named = {str(n): m for n, m in learner.items()} if isinstance(learner, Mapping) else {}
        bases: dict[Description, int] = {}
        order = [bases.setdefault(_checked(m), len(bases)) for m in named.values() or [learner]]
        self._set(_bases=list(bases), _named=dict(zip(named, order, strict=False)))
        self._set(name="population" if named else learner.name)
        self._apply(settings)

    @property
    def contact(self) -> tuple[Contacts, ...]:
        """A row for each community. It leaves out the entries that were given as 0."""
        return self.links.rows

    @property
    def K(self) -> int | float | None:
        """The K of the learners that have one. It is None while it is symbolic, or differs."""
        return cast("int | float | None", self._common("K"))

    @property
    def teachers(self) -> int | None:
        return cast("int | None", self._common("teachers"))

    def _common(self, option: str) -> Any:
        found = {getattr(each, option) for each in self.kinds if option in each.options}
        return found.pop() if len(found) == 1 else None

    @property
    def sole_learner(self) -> Description:
        return self.learners[0] if len(self.learners) == 1 else self

    def subs(self, /, **changes: Any) -> Self:
        """None also takes back a setting that a learner was given before it joined. But a learner
        keeps its own value of a name that another left symbolic, as it does against a new value."""
        model, bases, symbolic = copy.copy(self), [], self._symbolic
        taken = {name for name, value in changes.items() if value is None}
        for base in self._bases:
            kept = symbolic - base.ranges().keys()
            own = dict.fromkeys(taken & base.settings.keys() - kept)
            bases.append(base.subs(**own) if own else base)
        model._set(_bases=bases)
        model._apply({**self.settings, **changes})
        return model

    @property
    def _symbolic(self) -> set[str]:
        """The names that some learner left symbolic before it joined."""
        return {name for base in self._bases for name in base.ranges()}

    @property
    def simplices(self) -> tuple[int, ...]:
        return (len(self.grammars),) * len(self.names)

    @property
    def share_names(self) -> tuple[str, ...]:
        if len(self.names) == 1:
            return self.grammars
        return tuple(f"{name}:{grammar}" for name in self.names for grammar in self.grammars)

    @property
    def payoffs(self) -> list[list[Expr]]:
        """`fitness` as a payoff matrix, whose rows are constant if it is a list. Or no rows."""
        size = len(self.grammars)
        return [list(w) if isinstance(w, tuple) else [w] * size for w in self.fitness or ()]

    def entries(self) -> Iterable[Expr]:
        """The population's own expressions. Each learner has its own, with its own values."""
        return (*self.links.chances, self.turnover, *distinct(chain(*self.payoffs)))

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        weights = ((weight, _NOT_NEGATIVE) for weight in distinct(chain(*self.payoffs)))
        return [*((chance, UNIT) for chance in self.links.chances), *weights]

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        for entry, ends in self.bounded_entries():
            what = "an entry of contact" if ends == UNIT else "a fitness"
            yield from in_range(self.resolve(entry), what, ends)
        fault = "turnover is 0, so that nobody is ever replaced. Use a value above 0 and up to 1."
        yield Avoids((self.resolve(self.turnover),), [(0,)], fault)
        for place, row in enumerate(self.payoffs):
            fault = (
                f"the fitness is 0 for everyone where all speak {self.grammars[place]}, which "
                "leaves no teacher. Give that grammar a fitness above 0 there."
            )
            yield Avoids((self.resolve(row[place]),), [(0,)], fault)

    def conditions(self) -> list[ModelCondition]:
        return [*super().conditions(), *(c for each in self.kinds for c in each.conditions())]

    def constraints(self) -> list[tuple[Expr, Domain]]:
        """Those of the population's own parameters. Each learner states its own."""
        return [(v, d) for v, d in super().constraints() if not self.has_infinite_K(v)]

    def has_infinite_K(self, entry: Expr) -> bool:
        return any(each.has_infinite_K(entry) for each in self.kinds)

    def may_fail_at_some_K(self) -> bool:
        return any(each.may_fail_at_some_K() for each in self.kinds)

    @property
    def step_of_K(self) -> int:
        """A value of K goes to the learners that left it open, or if none did, to all."""
        given = [each for each in self.kinds if each.has_open_K] or self.kinds
        return math.lcm(*(each.step_of_K for each in given))

    def ranges(self) -> dict[str, Domain]:
        own = {n: r for each in self.kinds for n, r in each.ranges().items()} | super().ranges()
        return own | ({"K": (Fraction(self.step_of_K), math.inf)} if "K" in own else {})

    @property
    def _has_irrational(self) -> bool:
        return super()._has_irrational or any(each._has_irrational for each in self.kinds)

    @property
    def is_algebraic(self) -> bool:
        return super().is_algebraic and all(each.is_algebraic for each in self.kinds)

    def _apply(self, settings: Mapping[str, Any]) -> None:
        tidy = dict.fromkeys(self.options, frozen) | {"network": frozen_network}
        settings = {
            name: tidy[name](value) if name in tidy else value
            for name, value in settings.items()
            if value is not None
        }
        options = [settings.get(name) for name in self.options]
        if not self._built or any(a is not b for a, b in zip(options, self._built, strict=True)):
            self._connect(settings)
        passed = {name: value for name, value in settings.items() if name not in self.own_settings}
        self._teach(passed, settings)
        self._set(_built=options, fitness=_fitness(settings.get("fitness"), self.grammars))

        kinds = self.kinds
        values = _agreed(kinds)
        own = self._own_settings(settings, values)
        known = [*self.own_settings, *(n for k in kinds for n in (*k.parameters, *k.options))]
        for name in (name for name in passed if name not in own and name not in known):
            remedy = kinds[0].hints.get(name) or suggestion(name, dict.fromkeys(known))
            raise InputError(f"{self.name} has no parameter {quoted(name)}. {remedy}")
        super()._apply(own)
        free = dict(self.free)
        for name, ends in (pair for each in kinds for pair in each.free.items()):
            free[name] = _common(name, free.get(name, ends), ends)
        self._set(
            settings=settings,
            parameters={n: p for k in kinds for n, p in k.parameters.items()} | {**self.parameters},
            values={n: v for n, v in (values | {**self.values}).items() if n not in free},
            free=free,
            _given_ranges=self._given_ranges.union(*(each._given_ranges for each in kinds)),
        )

    def _connect(self, settings: Mapping[str, Any]) -> None:
        """Name the communities, and say whom each hears."""
        count, network, matrix = map(settings.get, ("communities", "network", "contact"))
        if network is not None and matrix is not None:
            raise InputError("contact and network both say who hears whom. Leave one out.")
        names = None
        if isinstance(count, SettingList) or (isinstance(count, str) and "," in count):
            names = [str(n).strip() for n in table(count, "communities")]
            if len(set(names) - {""}) < max(len(names), 1):
                raise InputError(f"communities={shown(count)} repeats or lacks a name. Mend it.")
        count = len(names) if names else None if count is None else whole(count, "communities")
        if self._named:
            if count not in (None, len(self._named)) or names not in (None, list(self._named)):
                raise InputError(
                    f"communities={shown(settings['communities'])}, but there are learners for "
                    f"{quoted(listing(self._named))}. Leave communities out."
                )
            names = list(self._named)
        matrix, mentioned = table(matrix, "contact"), None
        if isinstance(matrix, Mapping):
            mentioned = list(matrix)
        elif isinstance(matrix, SettingList):
            count = count or len(matrix)
        elif (
            matrix is None and (network := "complete" if network is None else network) not in SHAPES
        ):
            network = pairs_of(network)
            mentioned = network.names
        names = names or (names_among(mentioned, count) if mentioned else numbered(count or 1))
        places = {name: place for place, name in enumerate(names)}
        if matrix is not None:
            rows = in_order(matrix, places, "contact", "communities").values()
            contact = [_row(row, name, places) for name, row in zip(names, rows, strict=True)]
            links = Network.of_rows(contact)
        elif len(names) == 1 and not mentioned:
            links = Network.of_rows([((0, ONE),)])
        else:
            links = Network.mixed(network or "complete", places, MIXING)
        self._set(names=tuple(names), links=links, sizes=_sizes(settings.get("sizes"), places))

    def _teach(self, passed: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        """Give each community its learner, with the settings that are meant for it."""
        symbolic = self._symbolic
        nodes = (node for entry in self.links.chances for node in entry.nodes())
        defaults = {n.name: n.default for n in nodes if isinstance(n, Parameter) and n.default}
        offered = {"turnover": 1} | defaults | {**settings}

        def taught(base: Description) -> Description:
            learner, taken = base, dict[str, Any]()
            while new := {
                name: value
                for name, value in offered.items()
                if name not in taken
                and name not in self.options
                and (
                    name in learner.ranges()
                    or (name in passed and name not in symbolic and _has(learner, name))
                )
            }:
                taken |= new
                learner = base.subs(**taken)
            return learner

        same: dict[Description, Description] = {}
        made = [same.setdefault(each, each) for each in map(taught, self._bases)]
        first, learners = made[0], tuple(map(made.__getitem__, self._named.values()))
        for name, learner in zip(self._named, learners, strict=True):
            if (other := learner.grammars) != first.grammars:
                raise InputError(
                    f"the community {quoted(name)} has the grammars {quoted(listing(other))}, but "
                    f"{quoted(self.names[0])} has {quoted(listing(first.grammars))}. "
                    "Give every community the same grammars, in the same order."
                )
        self._set(
            learners=learners or (first,) * len(self.names),
            kinds=list(same.values()),
            grammars=first.grammars,
            notation=first.notation,
            variable=first.variable,
        )

    def _own_settings(self, settings: Mapping[str, Any], agreed: Mapping[str, Expr]) -> Any:
        """The settings on which the population's own expressions rest."""
        own, seen, kinds = {}, set(), self.kinds
        valued = {name for each in kinds for name in each.values}
        valued -= {*self.own_settings, *(name for each in kinds for name in each.free)}
        pending = [name for entry in self.entries() for name in entry.names]
        for name in (name for name in pending if name not in seen):
            seen.add(name)
            value = settings.get(name, None if name in self.own_settings else agreed.get(name))
            if value is not None:
                own[name] = value
                pending += () if is_range(value) else _symbols(value)
            elif name in valued:
                raise InputError(
                    f"the learners have different values of {name}, so the population cannot "
                    "use it too. Give its own parameter another name."
                )
        if "mixing" in settings and "mixing" not in own:
            is_alone = len(self.names) == 1
            raise InputError(
                "a lone community hears itself, and has no mixing. Add communities=2 or more."
                if is_alone
                else "contact gives the whole matrix, which leaves no mixing. Leave one out."
            )
        return own

    def _check(self) -> None:
        checked = set()
        # The rows of a network sum to 1 as they are made.
        for place, name in enumerate(self.names if "contact" in self.settings else self.names[:1]):
            row = self.links.row(place)
            if (key := tuple(sorted(id(chance) for _, chance in row))) not in checked:
                checked.add(key)
                what = f"the row of contact for the community {quoted(name)}"
                check_distribution(self, [chance for _, chance in row], what)

    def _identity(self) -> tuple[Any, ...]:
        parts = self.names, self.learners, self.links, self.fitness, self.sizes
        return (*super()._identity(), *parts)

    def words(self) -> list[str]:
        own = (w for w in self._bases[0].words() if w.partition("=")[0] not in self.settings)
        first = [f"{name}=({self._bases[place]})" for name, place in self._named.items()] or own
        is_plain = not self.settings.keys() & self.own_settings and self.name != "population"
        return [*first, *["communities=1"] * is_plain, *super().words()]


def _checked(given: Any) -> Description:
    """A model that can be the learner of a community."""
    if isinstance(model := checked_model(given), Population):
        raise InputError(
            "a population cannot be the learner of another. "
            "List all the communities in one, with a contact matrix."
        )
    if len(model.simplices) > 1:
        raise InputError(
            f"the variables of {quoted(model)} are not the shares of one community's grammars. "
            "Use a map of one variable, or one with simplex=true."
        )
    for name in model.free.keys() & {"turnover", *Population.options}:
        raise InputError(
            f"{model.name} has a parameter {name}, which means something else in a population. "
            "Give it a value in the model itself, or another name."
        )
    return model


def _has(model: Description, name: str) -> bool:
    return name in model.parameters or name in model.options


def _symbols(value: Any) -> Iterable[str]:
    """The symbols of a setting. One that cannot be read is refused later, with its name."""
    try:
        return expression(value).names
    except InputError:
        return ()


def _agreed(learners: Sequence[Description]) -> dict[str, Expr]:
    """The parameters that have one value in all the learners that have them."""
    found: dict[str, set[Expr | None]] = {}
    for each in learners:
        for name in {*each.parameters, *each.values, *each.ranges()}:
            found.setdefault(name, set()).add(each.values.get(name))
    return {name: v for name, (v, *others) in found.items() if v is not None and not others}


def _common(name: str, first: Domain, second: Domain) -> Domain:
    low, high = max(first[0], second[0]), min(first[1], second[1])
    if low >= high:
        raise InputError(
            f"{name} is one parameter, but has the ranges {first[0]}..{first[1]} and "
            f"{second[0]}..{second[1]}. Use ranges that overlap, or two names."
        )
    return low, high


def _row(given: Any, name: str, places: Mapping[str, int]) -> Contacts:
    what = f"the row of contact for the community {quoted(name)}"
    entries = in_order(given, places, what, "communities", is_sparse=True)
    chances = zip(entries, distribution(entries.values(), what), strict=True)
    return tuple((place, chance) for place, chance in chances if chance != ZERO)


def _fitness(given: Any, grammars: Sequence[str]) -> Any:
    if given is None:
        return None
    places = {name: place for place, name in enumerate(grammars)}
    rows = in_order(table(given, "fitness"), places, "fitness", "grammars").values()
    if not any(isinstance(row, SettingList | Mapping) for row in rows):
        return tuple(map(expression, rows))
    lines = (in_order(row, places, "a row of fitness", "grammars").values() for row in rows)
    return tuple(tuple(map(expression, line)) for line in lines)


def _sizes(given: Any, places: Mapping[str, int]) -> tuple[Fraction, ...]:
    if given is None:
        return (Fraction(1),) * len(places)
    is_one = (
        not isinstance(given, SettingList | Mapping) and str(given).replace(".", "").isdecimal()
    )
    given = SettingList([given] * len(places)) if is_one else table(given, "sizes")
    sizes = [exact(s, "sizes") for s in in_order(given, places, "sizes", "communities").values()]
    if min(sizes) <= 0:
        raise InputError(f"sizes has the entry {shown(min(sizes))}. Give each a size above 0.")
    return tuple(sizes)
