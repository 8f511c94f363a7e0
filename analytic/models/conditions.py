"""The kinds of condition that a description must meet to be a model.

Each is checked by asking a source of `Signs`, and fails only on a sign that the source is sure of.
Its expressions have the model's values put in. Each description, learner and rule states
its own conditions, and `Description.conditions` gathers them for every verb.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from analytic.algebra.real import Real
from analytic.errors import InputError, NoModel, Undecided, listing
from analytic.models.count_vectors import unexplained
from analytic.models.expression import (
    Expr,
    Number,
    Power,
    Symbol,
    distinct,
    divisors,
    is_function,
    mapped,
    rebuilt,
)
from analytic.models.parameter import K
from analytic.models.parse import expression, shown
from analytic.models.positivity import Margin, domain_margins, fault
from analytic.models.ranges import UNIT, Domain, is_bounded, margins
from analytic.models.signs import Signs, Throughout

#: Said of a region, whichever total is at fault, so that neighbouring regions can be joined.
NO_CHANCE = "the rule's chance at some total is outside [0, 1]"
#: With K a symbol, this many totals at each end of the range are examined one by one.
_DEPTH = 4
_X, _POWER = Symbol("x"), Symbol("#power")


class ModelCondition(ABC):
    @abstractmethod
    def check(self, signs: Signs) -> None:
        """Raise `NoModel` if the condition is shown to fail. Those before it are taken to hold."""

    def terms(self) -> Iterable[Expr]:
        """The expressions whose signs decide the condition, for a K that is no symbol."""
        raise Undecided("the learner's table has conditions of its own at each K")

    def is_evident(self, free: Mapping[str, Domain]) -> bool:
        """Whether a model that was accepted plainly meets this on the whole of these ranges."""
        return all(not term.names or Throughout(free).sign(term) == 1 for term in self.terms())


@dataclass(frozen=True)
class Defined(ModelCondition):
    """A power does not divide by zero. Its base is zero where all of `zeros` are."""

    power: Power
    zeros: tuple[Expr, ...]

    def check(self, signs: Signs) -> None:
        if all(signs.sign(z) == 0 for z in self.zeros) and signs.sign(self.power.exponent) == -1:
            raise NoModel(f"{self.power.base} is 0, and is divided by. Use other values.")

    def terms(self) -> Iterable[Expr]:
        return self.zeros

    def at_large_K(self) -> "Defined":
        """The same at K = inf, where a base that holds K is zero only if it is at every K."""
        top = self.power.base.ratio()[0]
        zeros = (top.substitute({"K": expression(size)}) for size in range(1, top.degree() + 3))
        return Defined(self.power, tuple(dict.fromkeys(zeros)))


@dataclass(frozen=True)
class Avoids(ModelCondition):
    """Some values never have one of these combinations of signs. `fault` says what is wrong if
    they do, and the remedy."""

    values: tuple[Expr, ...]
    combinations: Sequence[tuple[int, ...]]
    fault: str

    def check(self, signs: Signs) -> None:
        possible = self.combinations
        for place, value in enumerate(self.values):
            side = signs.sign(value)
            if not (possible := [sides for sides in possible if sides[place] == side]):
                return
        raise NoModel(self.fault)

    def terms(self) -> Iterable[Expr]:
        return self.values


def definedness(entry: Expr) -> Iterator[ModelCondition]:
    """The conditions under which an expression has a value, the innermost first."""
    for node in reversed(list(entry.nodes())):
        if is_function(node) and (name := getattr(node, "function", "")) not in ("exp", "tanh"):
            sides = [(-1,), (0,)] if name == "log" else [(-1,)]
            yield Avoids(node.parts[:1], sides, f"{node} is not a real number. Use other values.")
        if isinstance(node, Power) and not (
            isinstance(node.exponent, Number) and node.exponent.value >= 0
        ):
            yield Defined(node, (node.base,))


def in_range(
    value: Expr, what: str, ends: Domain = UNIT, reason: str | None = None
) -> list[ModelCondition]:
    """The conditions under which an expression has a value, and that is `Within` a range."""
    return [*definedness(value), Within(value, what, ends, reason)]


@dataclass(frozen=True)
class Within(ModelCondition):
    """A value is in its range. `what` names it for the user."""

    value: Expr
    what: str
    ends: Domain = UNIT
    #: What is said of a region where this fails, if that is not to show the value itself.
    reason: str | None = None

    def check(self, signs: Signs) -> None:
        if any(signs.sign(margin) == -1 for margin in self.terms()):
            outside = "outside [{}, {}]".format(*self.ends)
            remedy = "a probability" if self.ends == UNIT else "a value in that range"
            raise NoModel(
                f"{self.what} is {shown(self.value)}, which is {outside}. Use {remedy}.",
                self.reason or f"{shown(self.value)} is {outside}",
            )

    def terms(self) -> Iterable[Expr]:
        return margins(self.value, self.ends)

    def is_evident(self, free: Mapping[str, Domain]) -> bool:
        names = sorted(self.value.names)
        if not (self.value.is_linear and all(n in free and is_bounded(free[n]) for n in names)):
            return super().is_evident(free)
        # Each symbol moves a linear margin one way, so the ends can be chosen one at a time.
        signs = Throughout({})
        for margin in self.terms():
            for name in names:
                low, high = (margin.substitute({name: Number(Fraction(e))}) for e in free[name])
                rise = (high - low).substitute(dict.fromkeys(names, Number(Fraction(0))))
                margin = high if signs.sign(rise) == -1 else low
            if signs.sign(margin) not in (0, 1):
                return False
        return True


@dataclass(frozen=True)
class Explained(ModelCondition):
    """Bayes' rule is never 0/0: any data that can be heard leave some grammar possible.

    Grammar g is ruled out if `prior[g]` is zero, and by an utterance of type u if `believed[g][u]`
    is. `spoken[g][u]` is the true chance that g emits u.
    """

    #: The model, as it is named to the user.
    model: object
    K: int | float | None
    teachers: int | None
    prior: Sequence[Expr]
    believed: Sequence[Sequence[Expr]]
    spoken: Sequence[Sequence[Expr]]
    remedy: str

    def check(self, signs: Signs) -> None:
        size, voices, types = self.K, self.teachers or 1, len(self.spoken[0])
        most = size // voices if isinstance(size, int) else types
        if (heard := self.unexplained_data(signs, most)) is None:
            return
        if size is None:
            # More utterances from each teacher can only rule out more.
            least = next(n for n in count(1) if self.unexplained_data(signs, n) is not None)
            if least > 1 and signs.sign(K - (least - 1) * voices) != 1:
                return
        raise NoModel(
            f"the posterior of {self.model} is undefined: the learner can hear the utterance "
            f"type{'s' * (len(heard) > 1)} {listing(sorted(heard))} (counted from 0), and "
            f"believes that no grammar produces that. {self.remedy}",
            "the learner can hear data that it believes no grammar produces",
        )

    def unexplained_data(self, signs: Signs, each: int) -> frozenset[int] | None:
        """Types that rule out every grammar, and can occur among `each` utterances a teacher."""
        (prior,) = mapped(signs.sign, [self.prior])
        held = [line for side, line in zip(prior, self.believed, strict=True) if side != 0]
        explained = [
            frozenset(u for u, side in enumerate(line) if side != 0)
            for line in mapped(signs.sign, held)
        ]
        types, teachers = len(self.spoken[0]), self.teachers
        if any(len(known) == types for known in explained):
            return None
        spoken = [
            frozenset(u for u, side in enumerate(line) if side)
            for line in mapped(signs.sign, self.spoken)
        ]
        sources, voices = (spoken, teachers) if teachers else ([frozenset().union(*spoken)], 1)
        return unexplained(sources, explained, voices, each)

    def terms(self) -> Iterable[Expr]:
        return distinct(e for line in (self.prior, *self.believed, *self.spoken) for e in line)


@dataclass(frozen=True)
class KeepsShares(ModelCondition):
    """A function of x has a value in [0, 1] at every x in [0, 1]. The user calls x `variable`."""

    f: Expr
    what: str = "the formula"
    variable: str = "x"

    def check(self, signs: Signs) -> None:
        def at(place: Real | None) -> str:
            return "" if place is None else f" at {self.variable} = {place.text(6)}"

        if not self.f.is_algebraic() and isinstance(signs, Throughout):
            if not self.f.names - {"x"}:
                self._check_functions(at)
            return
        *zeros, below, above = self.terms()
        for zero in zeros:
            if 0 in (places := signs.places(zero)):
                raise NoModel(
                    f"{self.what} has a pole or is undefined{at(places[0])}. "
                    "Use a formula whose denominators have no zero in [0, 1].",
                    "the map divides by zero in [0, 1]",
                )
        for side, margin in (("below 0", below), ("above 1", above)):
            if -1 in (places := signs.places(margin)):
                raise NoModel(
                    f"{self.what} leaves [0, 1]: it is {side}{at(places[-1])}. "
                    "Use a formula and values that keep every share in [0, 1].",
                    "the map leaves [0, 1]",
                )

    def margins(self) -> dict[Margin, str]:
        """For a formula with functions: all that must hold, with the words for its failure."""
        found = dict.fromkeys(domain_margins(self.f), "is undefined")
        sides = {Margin(self.f, False): "below 0", Margin(1 - self.f, False): "above 1"}
        return found | {m: f"leaves [0, 1]: it is {s}" for m, s in sides.items() if m not in found}

    def _check_functions(self, at: Callable[[Real], str]) -> None:
        """Unlike other conditions, this one refuses what it cannot prove."""
        for margin, failure in self.margins().items():
            if (found := fault(margin)) is None:
                continue
            place = at(Real.of(found.share))
            if found.is_sure:
                remedy = "Use a formula and values that give a share in [0, 1] at every share."
                raise NoModel(f"{self.what} {failure}{place}. {remedy}")
            raise InputError(
                f"{self.what} could not be shown to have a value in [0, 1]"
                f"{place.replace(' at ', ' near ')}. Simplify it, or move a value a little."
            )

    def terms(self) -> Iterable[Expr]:
        return *dict.fromkeys(divisors(self.f)), self.f, 1 - self.f


@dataclass(frozen=True)
class EveryTotal(ModelCondition):
    """With K a symbol, a tally's table gives a chance at each total that K utterances can have.

    It does if its `formula` is a chance at every real number from the lowest total to the highest.
    Failing that, the totals next to both ends are examined singly, and the real numbers between
    them together. If only those fail, this raises `Undecided`.
    """

    formula: Expr
    #: The tally's weights, and the distance between neighbouring totals.
    weights: Sequence[int]
    gap: int

    def check(self, signs: Signs) -> None:
        least, most, gap = min(self.weights), max(self.weights), self.gap
        low, high = K * least, K * most
        if _holds_between(self.formula, low, high, signs):
            return
        up, down = ([abs(w - end) // gap for w in self.weights] for end in (least, most))
        for end, inward, steps in ((high, -gap, down), (low, gap, up)):
            reached: set[int] = set()
            for used in range(_DEPTH):
                # These places are first reached with `used` utterances that move the total.
                new = {p + s for p in reached for s in steps if p + s < _DEPTH} if used else {0}
                if new - reached and (used < 2 or signs.sign(K - (used - 1)) == 1):
                    for place in sorted(new - reached):
                        _check_total(self.formula, end + inward * place, signs)
                reached |= new
        low, high = low + _DEPTH * gap, high - _DEPTH * gap
        if signs.sign(high - low) != -1 and not _holds_between(self.formula, low, high, signs):
            raise Undecided("the rule could not be shown to give a chance at every total")


class Untabulated(ModelCondition):
    """A table with no formula has its entries only at a given K, so nothing is known of others."""

    def check(self, signs: Signs) -> None:
        raise Undecided("the learner's table has no formula in K")


def _check_total(formula: Expr, total: Expr, signs: Signs) -> None:
    chance = formula.substitute({"total": total})
    what = f"the rule's chance at the total {total}"
    for condition in in_range(chance, what, reason=NO_CHANCE):
        condition.check(signs)


def _holds_between(formula: Expr, low: Expr, high: Expr, signs: Signs) -> bool:
    """Whether the formula is shown to be a chance for each real total from `low` to `high`."""
    moving = Symbol("total")
    if not formula.is_algebraic():
        return False
    powers = {n for n in formula.nodes() if isinstance(n, Power) and "total" in n.exponent.names}
    if powers:
        # A power of a fixed base, with a linear exponent, stays between its values at the ends.
        power = powers.pop()
        formula, moving = _without(formula, power), _POWER
        is_curved = any(isinstance(node, Power) for node in power.exponent.nodes())
        if is_curved or power.exponent.degree() > 1 or "total" in formula.names | power.base.names:
            return False
        for condition in definedness(power.base):
            condition.check(signs)
        if signs.sign(power.base) not in (0, 1):
            return False
        low, high = (power.substitute({"total": end}) for end in (low, high))
    try:
        KeepsShares(formula.substitute({moving.name: low + _X * (high - low)})).check(signs)
    except NoModel:
        return False
    return True


def _without(entry: Expr, power: Power) -> Expr:
    """The expression with a symbol in the place of this power."""
    return _POWER if entry == power else rebuilt(entry, lambda part: _without(part, power))
