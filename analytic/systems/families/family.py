"""A family is a map of [0, 1] that still has free parameters.

A `Family` stands to its `ExactFamily` as a curve does to its exact form. It can be evaluated and
bounded at any K, and it is expanded into polynomials only where that is affordable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial, reduce

from flint import acb, arb, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.brackets import Residual
from analytic.algebra.convert import FieldsOnly, to_ball, to_fmpq, to_fraction
from analytic.algebra.polynomials import coefficients
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, Undecided
from analytic.forms.form import Form
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Number, Symbol, may_be_function
from analytic.models.polynomials import as_expression, is_zero, quotient, rational_part, univariate
from analytic.systems.expansion import rational_map
from analytic.systems.families.residuals import online_residual, taught_residual
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import structured_curve
from analytic.systems.line.tallied import TaughtTally

#: The limit on a form's `expansion_work`: a few seconds.
MAX_EXPANSION = 1e10
_X = Symbol("x")


class ExactFamily(Ratio):
    """f = x + G/D, where G (`excess`) and D (`bottom`) are polynomials in x and the parameters."""

    @classmethod
    def of_formula(cls, f: Expr, names: Iterable[str]) -> ExactFamily:
        return cls.of(*quotient(f, ("x", *names)))

    @cached_property
    def content(self) -> fmpq_mpoly:
        """The factor of G without x. Where it vanishes, every point is fixed."""
        return reduce(fmpq_mpoly.gcd, coefficients(self.excess, 0))

    @cached_property
    def distinct(self) -> fmpq_mpoly:
        """The product of the distinct factors of G that hold x."""
        return self.excess / self.excess.gcd(self.excess.derivative(0))

    @cached_property
    def lines(self) -> list[Fraction]:
        """Those of 0, 1/2 and 1 that are fixed at every value of the parameters."""
        shares = (Fraction(k, 2) for k in range(3))
        return [c for c in shares if self.excess.subs({0: to_fmpq(c)}).is_zero()]

    @cached_property
    def branches(self) -> fmpq_mpoly:
        """The factors of G whose roots move: `distinct`, divided by x - c for each of `lines`."""
        x = self.excess.context().gen(0)
        return reduce(lambda rest, c: rest / (x - to_fmpq(c)), self.lines, self.distinct)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether f(1 - x) = 1 - f(x), so that exchanging the grammars changes nothing."""
        x, *others = self.excess.context().gens()
        G, D = (p.compose(1 - x, *others) for p in (self.excess, self.bottom))
        return bool(G == -self.excess and D == self.bottom)

    @cached_property
    def flip_strength(self) -> fmpq_mpoly:
        """(2f''' + 3f''²)·D² at a fixed point where f' = -1. Where it is positive, it attracts."""
        D, D_x = self.bottom, self.bottom.derivative(0)
        G_xx = self.excess.derivative(0).derivative(0)
        bend = G_xx + 4 * D_x
        return 2 * D * (G_xx.derivative(0) + 6 * D_x.derivative(0)) + 3 * bend * (bend - 2 * D_x)


@dataclass(frozen=True)
class Family(FieldsOnly):
    """The map of a model at a finite K. Here g(x, t) = f - x, and t is the only free parameter."""

    model: Description
    #: The most work that may go into expanding the map.
    budget: float = MAX_EXPANSION

    @cached_property
    def form(self) -> Form:
        return form_of(self.model)

    @cached_property
    def exact(self) -> ExactFamily | None:
        """The map as polynomials in all the parameters. None if it has none within the budget."""
        if not self.model.is_algebraic or self.form.expansion_work() > self.budget:
            return None
        found = rational_map(self.model)
        return ExactFamily(found.top, found.bottom)

    @cached_property
    def is_symmetric(self) -> bool:
        """True only if f(1 - x) = 1 - f(x) at every value of the parameters."""
        return self.form.is_symmetric() if self.exact is None else self.exact.is_symmetric

    @cached_property
    def formula(self) -> Expr | None:
        """The map, if it is typed, or is that of a community whose learner's is."""
        if not (own := community_of(self.model)) or (f := own.learner.typed) is None:
            return self.form.typed
        return own.renewed(_X, f.substitute({"x": own.heard(_X)}))

    @cached_property
    def lines(self) -> list[Fraction]:
        """Shares that are known to be fixed at every value of the parameters, ascending. Each of
        0, 1/2 and 1 is tried, and any other that a formula shows."""
        if self.exact is not None:
            return self.exact.lines
        known = self.form.always_learns(1), self.is_symmetric, self.form.always_learns(0)
        lines = {Fraction(k, 2) for k in range(3) if known[k]}
        if (f := self.formula) is not None:
            shown = {Fraction(1, 2), *_marks(f, "x")} - lines
            lines |= {c for c in shown if 0 <= c <= 1 and vanishes(f - _X, x=c)}
        return sorted(lines)

    def is_flat(self, line: Fraction) -> bool:
        """True only if g'' is 0 on this line at every value of the parameters."""
        if (is_middle := 2 * line == 1 and self.is_symmetric) or self.formula is None:
            return is_middle
        return vanishes(derivative(derivative(self.formula, "x"), "x"), x=line)

    @cached_property
    def factors(self) -> list[Expr]:
        """If there are any, a formula's g is their product with something that is never 0."""
        if (f := self.formula) is None:
            return []
        atoms: dict[Expr, Expr] = {}
        plain = rational_part(f - _X, atoms)
        with suppress(LimitError):
            found = quotient(plain, names := sorted(plain.names))[0].factor()[1]
            back = {str(name): node for node, name in atoms.items()}
            return [as_expression(p, names).substitute(back) for p, n in found for _ in range(n)]
        return []

    def still_values(self) -> list[Fraction]:
        """Those of the values that a formula shows at which every share is fixed, ascending."""
        return sorted(filter(self.is_still, _marks(self.formula or ZERO, self.name)))

    def is_still(self, t: Fraction) -> bool:
        """True only if every share is fixed at this value."""
        if (f := self.formula) is not None:
            return vanishes(f - _X, **{self.name: t})
        return (exact := exact_at(self.model, t)) is not None and exact.excess.is_zero()

    def is_fixed(self, x: Fraction, t: Fraction, slope: int | None = None) -> bool:
        """True only if this share is fixed at this value, and has this slope if one is given."""
        count, rise = 1 if slope is None else 2, (slope or 0) - 1
        if (f := self.formula) is not None:
            gaps = f - _X, derivative(f - _X, "x") - rise
            return all(vanishes(gap, **{"x": x, self.name: t}) for gap in gaps[:count])
        if (exact := exact_at(self.model, t)) is None:
            return False
        tops = exact.excess, exact.excess.derivative(0) - rise * exact.bottom
        return not any(top(to_fmpq(x)) for top in tops[:count])

    @property
    def name(self) -> str:
        (name,) = self.model.free
        return name

    def values(self, x: Fraction, t: Fraction, bits: int) -> tuple[arb, arb]:
        """g and its slope in x, each to within 2^-bits."""
        residual: Residual
        y, side = x, 1
        if self.form.automaton and self.form.value_work():
            online = form_of(self.model.subs(**{self.name: t})).automaton
            assert online is not None
            residual = partial(online_residual, online)
        elif isinstance(curve := curve_at(self.model, t), TaughtTally) and curve.tally.teachers:
            residual = partial(taught_residual, curve.tally)
        elif 2 * x > 1:
            residual, y, side = curve.mirrored.residual, 1 - x, -1
        else:
            residual = curve.residual
        for working in balls.rising(bits):
            with balls.precision(working):
                value, slope = residual(to_ball(y))
                if value.rad() + slope.rad() < arb((1, -bits)):
                    return side * value, slope
        raise Undecided(f"the map could not be evaluated at {Real(x).text(10)}.")

    def bound(self, x: Fraction, t: Fraction, reach: tuple[Fraction, Fraction]) -> arb:
        """A bound on |g| for complex x and t within `reach`. It is finite only if g is analytic
        there: it has no pole, and no root, logarithm or real power meets its branch cut."""
        share, value = (
            acb(to_ball(centre) + to_ball(radius) * arb(0, 1), to_ball(radius) * arb(0, 1))
            for centre, radius in zip((x, t), reach, strict=True)
        )

        def at(entry: Expr) -> acb:
            if not all(at(inner).real > 0 for inner in _branched(entry)):
                return acb(arb.nan(), arb.nan())
            return acb(entry.evaluate({"x": share, self.name: value}, lambda c: acb(to_ball(c))))

        return self.form.size_bound(at) + share.abs_upper()


def vanishes(entry: Expr, /, **values: Fraction) -> bool:
    """True only if the entry is 0 at these values, whatever its other symbols are."""
    with suppress(InputError, LimitError):
        return is_zero(entry.substitute({name: Number(value) for name, value in values.items()}))
    return False


def _marks(f: Expr, name: str) -> set[Fraction]:
    """Where a linear part of a formula, in this symbol alone, is 0 or 1."""
    marks = set()
    for part in (node for node in f.nodes() if node.names == {name} and node.is_linear):
        with suppress(InputError):
            top = univariate(part, name)[0]
            marks |= {to_fraction(root) for level in (0, 1) for root, _ in (top - level).roots()}
    return marks


@lru_cache(maxsize=16)
def exact_at(model: Description, t: Fraction) -> ExactFamily | None:
    """The expanded map at a value of the model's one free parameter, if it has one there."""
    with suppress(InputError, LimitError):
        return Family(model.subs(**dict.fromkeys(model.free, t))).exact
    return None


@lru_cache(maxsize=1024)
def derivative(entry: Expr, name: str) -> Expr:
    return entry.derivative(name)


def _branched(entry: Expr) -> Iterator[Expr]:
    """The varying arguments of the functions that are not analytic at 0 and below."""
    for node in filter(may_be_function, entry.nodes()):
        if node.parts[0].names and getattr(node, "function", None) not in ("exp", "tanh"):
            yield node.parts[0]


@lru_cache(maxsize=16)
def curve_at(model: Description, t: Fraction) -> Curve:
    """The unexpanded map at a value of the model's one free parameter, if it has one."""
    curve = structured_curve(model.subs(**dict.fromkeys(model.free, t)))
    assert isinstance(curve, Curve)
    return curve
