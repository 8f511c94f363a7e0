"""g = f - x and its slope at one point, for learners whose curves are costly to build.

A curve keeps the digits of the tiniest share. To certify a bifurcation it is enough that the error
is small, and that is far quicker. Everything is in balls at the working precision.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import add, mul

from flint import arb, arb_mat, ctx, fmpz_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.forms.form import AutomatonForm
from analytic.forms.places import Cut, Tally
from analytic.systems.line.scaled_law import ScaledLaw
from analytic.systems.line.walk import masses, window


def online_residual(form: AutomatonForm, x: arb) -> tuple[arb, arb]:
    """The power of [[M, M'], [0, M]] holds that of M, and beside it the derivative of that."""
    K, states = form.model.finite_K(), len(form.speaks)
    one, two = (arb_mat(matrix) ** (K // (form.teachers or K)) for matrix in form.matrices)
    step, change = (x * one + (1 - x) * two).tolist(), (one - two).tolist()
    rows = [*map(add, step, change), *([0] * states + row for row in step)]
    guess = [to_ball(form.model.number(chance)) for chance in form.first_guess] + [0] * states
    (last,) = (arb_mat([guess]) * arb_mat(rows) ** (form.teachers or K)).tolist()
    first = [state for state, grammar in enumerate(form.speaks) if grammar == 0]
    return sum((last[s] for s in first), -x), sum((last[states + s] for s in first), arb(-1))


def taught_residual(tally: Tally, x: arb) -> tuple[arb, arb]:
    """De Casteljau's algorithm, on the rule's means for 0, 1, 2, ... teachers of grammar 1."""
    # Few precisions are used, so that the laws can be used again.
    step = 1 << ctx.prec.bit_length() - 2
    means, rest = _means(tally, -(-ctx.prec // step) * step + 48), 1 - x
    teachers = len(means) - 1
    while len(means) > 2:
        means = [rest * a + x * b for a, b in pairwise(means)]
    return rest * means[0] + x * means[1] - x, teachers * (means[1] - means[0]) - 1


@lru_cache(maxsize=8)
def _means(tally: Tally, bits: int) -> list[arb]:
    """What the lower bounds lack of 1 may be at any place, where the rule is in [0, 1]."""
    teachers = tally.teachers or tally.K
    if tally.span <= 2 and isinstance(tally.rule, Cut):
        with precision(bits):
            return [
                _past_cut(tally, tally.rule, j * tally.K // teachers) for j in range(teachers + 1)
            ]
    laws = _laws((tally.first, tally.second), tally.K // teachers, teachers, bits)
    with precision(bits):
        first = min(law.start for law in laws)
        rule = tally.rule.balls(range(first, max(law.start + len(law.masses) for law in laws)))
        unit, anywhere = arb((1, -bits)), arb(0.5, 0.5)
        return [
            sum(map(mul, rule[law.start - first :], law.masses.coeffs()), law.lack * anywhere)
            * unit
            for law in laws
        ]


def _past_cut(tally: Tally, cut: Cut, heard: int) -> arb:
    """A step rule's mean when so many utterances are of grammar 1. The tails of one walk meet the
    chances of the other, so the law of their sum is never needed."""
    (start, one), (other, two) = _walk(tally.first, heard), _walk(tally.second, tally.K - heard)
    tails, tie = [*accumulate(two[::-1], initial=arb(0))][::-1], to_ball(cut.tie)
    above = at = arb(0)
    for place, mass in enumerate(one, start):
        need = cut.place - place - other
        above += mass * tails[min(max(need + 1, 0), len(two))]
        if 0 <= need < len(two):
            at += mass * two[need]
    return above + tie * at + (1 - tails[0] * sum(one, arb(0))) * arb(0.5, 0.5)


def _walk(law: Sequence[Fraction], n: int) -> tuple[int, list[arb]]:
    """The first place that matters after n moves, and the chances of all those that do."""
    made = [length for length, chance in enumerate(law) if chance]
    if not n:
        return 0, [arb(1)]
    chances = list(map(to_ball, law[made[0] : made[-1] + 1]))
    places = window(n, chances, 0, arb(1), 0)
    return n * made[0] + places[0], masses(n, chances, places[0], places[-1])


@lru_cache(maxsize=4)
def _laws(
    moves: tuple[tuple[Fraction, ...], ...], block: int, teachers: int, bits: int
) -> list[ScaledLaw]:
    runs, still = [], ScaledLaw(0, fmpz_poly([1 << bits]), bits)
    for law in moves:
        move = ScaledLaw(0, fmpz_poly([int(chance * (1 << bits)) for chance in law]), bits)
        runs.append([still, *accumulate([move.repeated(block)] * teachers, ScaledLaw.then)])
    return [one.then(two) for one, two in zip(runs[0], runs[1][::-1], strict=True)]
