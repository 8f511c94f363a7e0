"""The map of an online learner with two states, where K is a symbol or infinite."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from analytic.algebra.ratio import Ratio
from analytic.models.expression import ONE, ZERO, Expr
from analytic.models.parameter import K
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth, bernstein, piecewise
from analytic.signs.syntax import Undefined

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
        return self if teachers is None else self._taught(probe, teachers, K / teachers)

    def in_the_limit(self, probe: Probe, teachers: int | None) -> Shape:
        moves = [self._at(end)[1] for end in (ZERO, ONE)]
        if any(not probe.sign(m - 2) for m in moves) and (
            teachers or probe.sign(2 * self.guess - 1)
        ):
            raise Undefined("the learner switches on every utterance, and so has no limit")
        if teachers:
            return self._taught(probe, teachers, None)
        still = [end for end in (0, 1) if not probe.sign(moves[end])]
        if not still:
            return Smooth(_settled(), (*self.leave, *self.enter))
        if len(still) == 2:
            return bernstein([self.guess])
        elsewhere = self.enter[1 - still[0]] / moves[1 - still[0]]
        return piecewise(probe, (ZERO, ONE)[still[0]], elsewhere, self.guess, elsewhere)

    def _taught(self, probe: Probe, teachers: int, each: Expr | None) -> Smooth:
        """One teacher's utterances act as a single one, with larger chances of switching."""
        scales = []
        for moves in (self._at(ZERO)[1], self._at(ONE)[1]):
            reached = ONE if each is None else 1 - (1 - moves) ** each
            scales.append(reached / moves if probe.sign(moves) else ZERO)
        leave, enter = ((a * scales[0], b * scales[1]) for a, b in (self.leave, self.enter))
        return Smooth(_after(teachers), (*leave, *enter, self.guess))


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
