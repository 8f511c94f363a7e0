"""Proves that the shares of a certified fixed point or cycle are certain algebraic numbers.

The numbers are guessed, as ratios of polynomials in one algebraic number θ. Exact arithmetic shows
that they too are a cycle of the map. By the mean value theorem, the difference v of the two cycles'
first states then has v = v·J, where J is a product of Jacobians from boxes that hold both cycles.
If balls show that only v = 0 can do that, the cycles are the same.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add

from flint import arb, arb_mat, fmpq_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import in_one_variable, to_fraction
from analytic.algebra.fields import Field
from analytic.algebra.ratio import Ratio
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.models.description import Description
from analytic.models.polynomials import ring
from analytic.models.states import runs
from analytic.systems.families.several import next_shares
from analytic.systems.rings import identity, times
from analytic.systems.system import System

#: The ring's variables: θ, and a parameter that the map does not have.
_NAMES = ("@0", "@t")
_BITS = 256


def proved_values(
    model: Description,
    system: System,
    cycle: Sequence[Real],
    theta: Real,
    tops: Sequence[fmpq_poly],
    bottom: fmpq_poly,
) -> list[Real] | None:
    """The numbers top(θ)/bottom(θ), if they are proved to be the shares of `cycle`.

    That lists the shares of each state in turn, and is known to be a cycle of the rational map
    `system`. A fixed point has one state.
    """
    field, size = Field(theta), sum(model.simplices)
    states = runs([size] * (len(cycle) // size))
    if field.is_zero(bottom):
        return None
    made = {str(top): _value(theta, top, bottom) for top in tops}
    values = [made[str(top)] for top in tops]
    with precision(_BITS):
        pairs = [(a.ball(_BITS), b.ball(_BITS)) for a, b in zip(cycle, values, strict=True)]
        boxes = [[a.union(b) for a, b in pairs[own.start : own.stop]] for own in states]
        if not (all(a.overlaps(b) for a, b in pairs) and _holds_one(system, boxes)):
            return None

    def ratio(top: fmpq_poly) -> Ratio:
        space = ring(_NAMES)
        return Ratio(
            *(space.from_dict({(k, 0): c for k, c in enumerate(p.coeffs())}) for p in (top, bottom))
        )

    def is_zero(value: Ratio) -> bool:
        top, below = in_one_variable(value.top), in_one_variable(value.bottom)
        return field.is_zero(top) and not field.is_zero(below)

    for state, following in zip(states, [*states[1:], states[0]], strict=True):
        own = [tops[g] for g in state]
        sums = (reduce(add, own[run.start : run.stop]) for run in runs(model.simplices))
        after = next_shares(model, list(map(ratio, own)), _NAMES[1])
        gaps = (share - ratio(tops[g]) for share, g in zip(after, following, strict=True))
        if not (all(field.is_zero(total - bottom) for total in sums) and all(map(is_zero, gaps))):
            return None
    return values


def _value(theta: Real, top: fmpq_poly, bottom: fmpq_poly) -> Real:
    quotient, rest = divmod(top, bottom)
    is_rational = rest.is_zero() and quotient.degree() <= 0
    return Real(to_fraction(quotient[0])) if is_rational else image(theta, top, bottom)


def _holds_one(system: System, boxes: Sequence[Sequence[arb]]) -> bool:
    """Whether no two cycles can visit these boxes in turn.

    A difference of states sums to 0 in each simplex. So it solves v·(I - J + S) = 0 too, where S
    is constant within each simplex, and S is there to lift any eigenvalue 1 off the simplices.
    """
    size, signal = sum(system.simplices), arb_mat(system.signal)
    product = unit = arb_mat(identity(size))
    for box in boxes:
        if not all(share.is_finite() for share in system.step(box)):
            return False
        product *= signal * arb_mat(system.partials(times(box, system.signal)))
    parts = runs(system.simplices)
    lift = arb_mat([[arb.pi() * (h in run) for h in range(size)] for run in parts for _ in run])
    inverse = (unit - product + lift).solve(unit, nonstop=True)
    return all(entry.is_finite() for entry in inverse.entries())
