"""The largest eigenvalue of a chain that leaks, which `fundamental_matrix` defines."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from flint import arb, arb_mat, ctx

from analytic.proofs.chains.enclosed import refined_green
from analytic.proofs.chains.fundamental_matrix import Green, Rows
from analytic.systems.rings import ratio_bounds

#: An iteration is given up when this many steps gain fewer than half as many bits.
_PATIENCE = 24
_MAX_SHIFTS = 60

Operator = Callable[[arb_mat], arb_mat]


def perron(rates: Rows, exits: Sequence[arb], bits: int) -> list[arb]:
    """Balls around the largest eigenvalue ρ of an irreducible chain Q that leaks, and around 1 - ρ.

    They are accurate to `bits` unless the precision is too low. The whole proof is
    `ratio_bounds`, which holds for any positive x. It is applied to Q itself, and to its Green
    matrix, whose radius is 1/(1 - ρ). The rest looks for an x.
    """
    size = len(exits)
    if size == 1:
        return [rates[0][0], exits[0]]
    if min(map(arb.rel_accuracy_bits, chain(exits, *rates))) < bits:
        return [arb.nan()] * 2
    if refined := refined_green(rates, exits):
        matrix, vector = refined.matrix, refined.leading_vector()
    else:
        matrix, vector = arb_mat([list(row) for row in rates]), arb_mat([[1]] * size)
    best, accuracy = [arb.nan()] * 2, 0

    def operators() -> Iterator[tuple[Operator, bool]]:
        yield matrix.__mul__, False
        yield (refined or Green(rates, exits)).times, True
        for _ in range(_MAX_SHIFTS):
            if accuracy >= ctx.prec - 16:
                return
            yield _shifted(rates, matrix, vector), False

    for number, (operator, is_inverse) in enumerate(operators()):
        history: list[int] = []
        while len(history) < _PATIENCE or history[-1] - history[-_PATIENCE] >= _PATIENCE // 2:
            image = operator(vector)
            ends = ratio_bounds(image if number < 2 else matrix * vector, vector)
            radius = arb.union(*ends) if ends else arb.nan()
            found = [1 - 1 / radius, 1 / radius] if is_inverse else [radius, 1 - radius]
            best = [_tighter(*pair) for pair in zip(best, found, strict=True)]
            history.append(min(map(_accuracy, found)))
            accuracy = max(accuracy, _accuracy(radius) * (number > 1))
            if min(map(_accuracy, best)) >= bits:
                return best
            if not number and _accuracy(radius) >= bits + 16:
                # The vector is good, but ρ is too near 1 to give the digits of 1 - ρ.
                break
            vector = image.mid()
    return best


def _ratios(image: arb_mat, vector: arb_mat) -> list[arb]:
    return [after / before for after, before in zip(image.entries(), vector.entries(), strict=True)]


def _accuracy(ball: arb) -> int:
    return max(0, min(ctx.prec, ball.rel_accuracy_bits())) if ball.is_finite() else 0


def _tighter(first: arb, second: arb) -> arb:
    return first if _accuracy(first) > _accuracy(second) else second


def _shifted(rates: Rows, matrix: arb_mat, vector: arb_mat) -> Operator:
    """(σ - Q)^-1 for σ just above ρ, which parts ρ from a close neighbour (Noda).

    Scaled by x, σ - Q is again a chain that leaks.
    """
    scale = vector.entries()
    ratios = [ratio.mid() for ratio in _ratios(matrix * vector, vector)]
    shift = max(ratios) * (1 + arb(2) ** (8 - ctx.prec))
    green = Green(
        [
            [(r * x / own).mid() for r, x in zip(row, scale, strict=True)]
            for row, own in zip(rates, scale, strict=True)
        ],
        [(shift - ratio).mid() for ratio in ratios],
    )

    def operator(column: arb_mat) -> arb_mat:
        solved = green.times(arb_mat([[part] for part in _ratios(column, vector)])).entries()
        return arb_mat([[part * x] for part, x in zip(solved, scale, strict=True)])

    return operator
