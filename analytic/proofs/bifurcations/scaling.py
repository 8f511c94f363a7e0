"""Families whose parameter only scales the share: f(x) = F(s·x), at any K.

This holds for a step rule when one grammar always makes the same move, and the other makes a second
move with a chance s that is linear in the parameter. F is then the tail of a binomial law.

With u = s·x, a fixed point has s = u/F(u), and a fold has ψ(u) = F(u) - u·F'(u) = 0. F' is the
product of u^i, (1 - u)^j and a positive linear factor. So it is log-concave, and F is convex and
then concave. As ψ' = -u·F'', ψ falls from ψ(0) = 0 and then rises. So there is one fold if F starts
convex and ψ(1) > 0, and none otherwise. At it F'' < 0 and F' > 0, so it is a proper fold.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from flint import arb, fmpq_poly, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket
from analytic.algebra.convert import FieldsOnly, to_ball, to_fraction, to_polynomial
from analytic.algebra.dyadic import ONE, Dyadic
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.roots import image, real_roots
from analytic.algebra.sources import Computed, Root
from analytic.forms.places import Cut, Tally, step_cut
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Number
from analytic.models.polynomials import univariate
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind, SimpleFindings
from analytic.systems.line.fresh import FreshTally

#: Below this K the general method is as quick, and there are continua.
_LEAST_K = 4
#: Up to this K the fold is the root of a polynomial from the start, and so known if rational.
_EXPANDED_K = 40
#: Limits on K times the degree of ψ: where an equation can be had, and where it is listed.
_MAX_SIZE, _LISTED_SIZE = 4_000, 1_500
#: One evaluation at this precision serves every request for up to 30 digits.
_USUAL_BITS = 150


@dataclass(frozen=True)
class Scaling(FieldsOnly):
    """The map is F(s·x) with s = offset + pace·t, or its mirror image."""

    K: int
    #: F is the chance of more than `cut.place` second moves, or of that many and winning the tie.
    cut: Cut
    offset: Fraction
    pace: Fraction
    is_mirrored: bool

    @cached_property
    def curve(self) -> FreshTally:
        always, never = (Fraction(0), Fraction(1)), (Fraction(1), Fraction(0))
        return FreshTally(Tally(always, never, self.K, None, self.cut))

    def residual(self, u: arb) -> tuple[arb, arb]:
        """log(F/(u·F')), which has the sign of ψ and suits Newton's method better."""
        K, m, tie, jet = self.K, self.cut.place, to_ball(self.cut.tie), self.curve.near_zero(u)
        low, high = tie * m, (1 - tie) * (K - m)
        bend = (m - 1) / u - (K - 1 - m) / (1 - u) + (high - low) / (low + (high - low) * u)
        return (jet.value / (u * jet.slope)).log(), jet.slope / jet.value - 1 / u - bend

    @property
    def tail(self) -> fmpq_poly:
        exact = self.curve.exact
        assert exact is not None
        return fmpq_poly(exact.top) / exact.bottom[0]

    @property
    def degree(self) -> int:
        return self.K - self.cut.place

    def expanded(self) -> fmpz_poly | None:
        if self.degree * self.K > _MAX_SIZE or self.curve.exact is None:
            return None
        tail = self.tail
        zeros = max(self.cut.place, 2)
        return (tail - tail.derivative().left_shift(1)).right_shift(zeros).numer()

    def images(self, u: Real) -> tuple[Real, Real]:
        """The parameter and the share, as rational functions of u."""
        tail, (offset, pace) = self.tail, (to_polynomial([c]) for c in (self.offset, self.pace))
        reduced = tail.right_shift(1)
        return image(u, 1 - offset * reduced, pace * reduced), image(u, tail)


@dataclass(frozen=True)
class _AtFold(FieldsOnly, Computed):
    """The parameter's value at the fold, or the share there."""

    scaling: Scaling
    u: Root
    is_share: bool

    @cached_property
    def _usual(self) -> tuple[arb, arb]:
        with balls.precision(_USUAL_BITS):
            return self._sides(_USUAL_BITS)

    def compute(self, complement: bool, working: int) -> arb:
        return (self._usual if working <= _USUAL_BITS else self._sides(working))[complement]

    def _sides(self, working: int) -> tuple[arb, arb]:
        """The number, and one minus it."""
        scaling, u = self.scaling, self.u.ball(working)
        jet = scaling.curve.near_zero(u)
        if self.is_share:
            return jet.value, jet.rest
        value = (u / jet.value - to_ball(scaling.offset)) / to_ball(scaling.pace)
        return value, 1 - value

    def as_root(self) -> Root | None:
        root = self.u.as_root()
        return root and self.scaling.images(Real(source=root))[self.is_share].as_root()


def scaling_of(model: Description, name: str) -> Scaling | None:
    """The family as a `Scaling` in this parameter, if it is one."""
    if (stepped := form_of(model).threshold()) is None:
        return None
    form, rule = stepped
    K, cut, tie = form.K, rule.cut, rule.tie
    if not isinstance(K, int) or K < _LEAST_K or form.teachers:
        return None
    if not (isinstance(cut, Number) and isinstance(tie, Number)):
        return None
    laws = [_polynomials(law, name) for law in form.laws]
    for is_mirrored in (False, True):
        varied, steady = laws[::-1] if is_mirrored else laws
        if len(steady) != 1 or len(varied) != 2 or not steady.keys() <= varied.keys():
            continue
        (still,), (moved,), side = steady, varied.keys() - steady.keys(), 1 - 2 * is_mirrored
        chance = varied[moved]
        if chance is None or chance.degree() != 1 or side * (moved - still) < 0:
            continue
        totals = range(side * K * still, side * K * moved + 1, side * (moved - still))
        found = step_cut(totals, side * cut.value, 1 - tie.value if is_mirrored else tie.value)
        if found.tie == 0 and found.place < K:
            found = Cut(found.place + 1, Fraction(1))
        return Scaling(K, found, to_fraction(chance[0]), to_fraction(chance[1]), is_mirrored)
    return None


def _polynomials(law: Mapping[int, Expr], name: str) -> dict[int, fmpq_poly | None]:
    """The chance of each weight that can be heard. None stands for one that is no polynomial."""
    ratios = {weight: univariate(chance, name) for weight, chance in law.items()}
    return {
        weight: None if bottom.degree() else top / bottom[0]
        for weight, (top, bottom) in ratios.items()
        if not top.is_zero()
    }


def by_scaling(scaling: Scaling, span: Interval) -> Findings:
    """Every bifurcation in an open range in which s lies in [0, 1]."""
    K, m, tie, events = scaling.K, scaling.cut.place, scaling.cut.tie, []
    if m == 1:
        # F'(0) = K·tie, and F''(0) = K(K - 1)(1 - 2·tie). Where that is zero, F'''(0) is not.
        kind = Kind.PITCHFORK if 2 * tie == 1 else Kind.TRANSCRITICAL
        value = Real((1 / (K * tie) - scaling.offset) / scaling.pace)
        events.append(Bifurcation(value, kind, Real.of(0)))
    starts_convex = m > 1 or (m == 1 and 2 * tie < 1)
    if starts_convex and (m < K - 1 or (m == K - 1 and K * (1 - tie) < 1)):
        events.append(_fold(scaling))
    if scaling.is_mirrored:
        events = [replace(e, at=e.at.complement) for e in events if e.at is not None]
    return SimpleFindings([event for event in events if event.value in span])


def _fold(scaling: Scaling) -> Bifurcation:
    if scaling.K <= _EXPANDED_K and (equation := scaling.expanded()) is not None:
        (u,) = (root for root, _ in real_roots(equation, 0, 1))
        value, share = scaling.images(u)
        return Bifurcation(value, Kind.FOLD, share, scaling.degree)
    K, m = scaling.K, scaling.cut.place
    # F is convex up to about here, so ψ is negative.
    with balls.precision(128):
        low = to_ball(Fraction(2 * m - 1, 2 * K)).mid()
        while not scaling.residual(low)[0] < 0:
            low /= 2
        bracket = Bracket(Dyadic.of(low), ONE, rising=True)
        # By the normal law, the fold is within about √(log K) standard deviations of that.
        beyond = arb(m / K + math.sqrt(m * (K - m) * 2 * math.log(K) / K**3))
        if bracket.holds(beyond):
            bracket = bracket.cut(beyond, balls.sign(scaling.residual(beyond)[0]))
    root = Root(scaling, bracket)
    value, share = (Real(source=_AtFold(scaling, root, is_share)) for is_share in (False, True))
    has_equation = scaling.degree * scaling.K <= _LISTED_SIZE and scaling.K <= 200
    return Bifurcation(value, Kind.FOLD, share, scaling.degree if has_equation else None)
