"""The map of an online learner with two states, where K is a symbol."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from analytic.algebra.ratio import Ratio
from analytic.forms.limit import SwitchChances
from analytic.models.expression import ONE, ZERO, Expr
from analytic.models.parameter import K
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth

#: A chance where the speaker has grammar 2, and where it has grammar 1.
Pair = tuple[Expr, Expr]


@dataclass(frozen=True)
class Switches(Shape):
    """A learner that starts with grammar 1 with chance `guess`, and on each utterance leaves it
    with chance A or enters it with chance B. Then f = L + (guess - L)(1 - A - B)^K, where
    L = B/(A + B). As a `Shape` it has a fresh teacher for each utterance."""

    guess: Expr
    leave: Pair
    enter: Pair

    def _at(self, share: Expr) -> Pair:
        """B and A + B."""
        leave, enter = ((1 - share) * two + share * one for two, one in (self.leave, self.enter))
        return enter, leave + enter

    def value(self, probe: Probe, share: Expr) -> Expr:
        enter, moves = self._at(share)
        if not probe.sign(moves):
            return self.guess
        return enter / moves + (self.guess - enter / moves) * (1 - moves) ** K

    def slope(self, probe: Probe, share: Expr) -> Expr:
        enter, moves = self._at(share)
        more_enter, more_moves = (b - a for a, b in zip(self._at(ZERO), self._at(ONE), strict=True))
        if not probe.sign(moves):
            return K * (more_enter - self.guess * more_moves)
        settling = (more_enter * moves - enter * more_moves) / moves**2 * (1 - (1 - moves) ** K)
        return settling - (self.guess - enter / moves) * K * (1 - moves) ** (K - 1) * more_moves

    def at_any_K(self, probe: Probe, teachers: int | None) -> Shape:
        """One teacher's utterances act as a single one, with larger chances of switching."""
        if teachers is None:
            return self
        scales = [
            (1 - (1 - moves) ** (K / teachers)) / moves if probe.sign(moves) else ZERO
            for moves in (self._at(ZERO)[1], self._at(ONE)[1])
        ]
        leave, enter = ((a * scales[0], b * scales[1]) for a, b in (self.leave, self.enter))
        return after_lessons(SwitchChances(leave, enter, self.guess), teachers)


def after_lessons(chances: SwitchChances, steps: int | None) -> Smooth:
    """The map after so many steps with these chances, or after endless ones."""
    leave, enter, guess = chances
    if steps is None:
        return Smooth(_settled(), (*leave, *enter))
    return Smooth(_after(steps), (*leave, *enter, guess))


@cache
def _settled() -> Ratio:
    x, a0, a1, b0, b1 = ring(["x", "a0", "a1", "b0", "b1"]).gens()
    return Ratio((1 - x) * b0 + x * b1, (1 - x) * (a0 + b0) + x * (a1 + b1))


@cache
def _after(steps: int) -> Ratio:
    x, a0, a1, b0, b1, chance = ring(["x", "a0", "a1", "b0", "b1", "guess"]).gens()
    for _ in range(steps):
        chance = chance * (1 - (1 - x) * a0 - x * a1) + (1 - chance) * ((1 - x) * b0 + x * b1)
    return Ratio(chance, x**0)
