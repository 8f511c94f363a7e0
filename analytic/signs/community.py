"""The shape of the map of one community, from the shape of its learner's map F.

`analytic.forms.community` defines T and τ. A share x is fixed exactly if F(T(x)) = x.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analytic.algebra.cells_roots import Census
from analytic.algebra.ratio import Ratio
from analytic.forms.community import CommunityForm
from analytic.models.expression import ONE, ZERO, Expr, Symbol
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth, Stepped
from analytic.signs.syntax import Unsettled


@dataclass(frozen=True)
class Community(Shape):
    """The map (1 - τ)·x + τ·F(T(x)) on one cell of the parameters."""

    learner: Shape
    form: CommunityForm
    #: The compositions that have been made on any cell, by the identity of the learner's function.
    made: dict[int, tuple[Ratio, Ratio]]

    def learning(self, share: Expr) -> tuple[Shape, Expr]:
        return self.learner, self.form.heard(share)

    def value(self, probe: Probe, share: Expr) -> Expr:
        return self.form.renewed(share, self.learner.value(probe, self.form.heard(share)))

    def slope(self, probe: Probe, share: Expr) -> Expr | None:
        own = self.learner.slope(probe, self.form.heard(share))
        return None if own is None else self.form.renewed(ONE, own * self.form.heard_slope(share))

    def is_fixed(self, probe: Probe, share: Expr) -> bool:
        if self.form.is_neutral or share in (ZERO, ONE):
            return self.learner.is_fixed(probe, share)
        return not probe.sign(self.learner.value(probe, self.form.heard(share)) - share)

    def _explicit(self) -> Shape:
        """The same map as one formula, or else one with the same fixed points and stabilities."""
        learner, form = self.learner, self.form
        if isinstance(learner, Stepped):
            return _Heard(learner.at, learner.left, learner.middle, learner.right, form)
        if not isinstance(learner, Smooth):
            raise Unsettled("the map has no closed form in K")
        own, count = learner.function, len(learner.arguments) + 1
        if id(own) not in self.made:
            names = ("x", *(f"#{k}" for k in range(1, count)), *form.names)
            whole = ring(names)
            parts = (p.compose(*whole.gens()[:count], ctx=whole) for p in (own.top, own.bottom))
            self.made[id(own)] = own, form.composed(Ratio(*parts), names)
        return Smooth(self.made[id(own)][1], (*learner.arguments, *map(Symbol, form.names)))

    def bends(self, probe: Probe, share: Expr, flips: bool) -> Iterable[int]:
        if self.form.is_neutral and not flips:
            return self.learner.bends(probe, share, flips)
        return self._explicit().bends(probe, share, flips)

    def censuses(self, probe: Probe, with_stable: bool, exact: bool) -> Sequence[Census]:
        return self._explicit().censuses(probe, with_stable, exact)

    def equations(self, probe: Probe) -> list[Expr]:
        return self._explicit().equations(probe)


@dataclass(frozen=True)
class _Heard(Stepped):
    """A step that is taken where T(x) passes `at`. Only its fixed points are asked for."""

    form: CommunityForm

    def side(self, probe: Probe, share: Expr) -> int:
        return probe.sign(self.form.heard(share) - self.at)
