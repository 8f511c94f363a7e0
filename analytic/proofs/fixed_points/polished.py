"""Digits and stability for all the fixed points of polynomial communities at once.

Newton's method, in floats and then with an exact residual, leads to a centre with about 30 digits.
Krawczyk's test is applied to the *offset* from that centre. The offset is tiny, so that the digits
which float intervals give of it come on top of the centre's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals, up
from analytic.algebra.krawczyk import IsolatedZero
from analytic.algebra.krawczyk_batch import krawczyk_images, rough_inverses
from analytic.proofs.fixed_points.isolation import Isolated
from analytic.proofs.fixed_points.search import Found
from analytic.systems.batches.polynomial import PolynomialCommunityBounds, Wholes
from analytic.systems.charts import chart_of
from analytic.systems.system import Enclosed, System

#: The binary places of the first centre, of the second, and of the point.
_FIRST, _SECOND, _LAST = 60, 120, 180
_UNIT = arb((1, -_LAST))
#: A fraction is looked for if its denominator has at most so many bits.
_SHORT_BITS = 24


@dataclass(eq=False)
class Polished(Enclosed):
    """A fixed point with no share of 0, whose coordinates are within `error` of centre / 2^180."""

    system: System
    centre: list[int]
    error: float
    #: Every share has about so many correct bits.
    bits: float
    #: Close bounds on the spectral radius, where the Jacobian has no negative entry. Or else nan.
    radius: tuple[float, float]

    def balls(self, bits: int) -> Sequence[arb]:
        kept = vars(self)
        if bits > self.bits:
            if "_finer" not in kept:
                zero = IsolatedZero([arb((m, -_LAST)) for m in self.centre], arb(4 * self.error))
                kept["_finer"] = Isolated(chart_of(self.system), zero)
            return kept["_finer"].balls(bits)  # type: ignore[no-any-return]
        if "_balls" not in kept:
            with precision(_LAST + 8):
                error = arb(0, self.error)
                firsts = [m * _UNIT + error for m in self.centre]
                kept["_balls"] = tuple([share for x in firsts for share in (x, 1 - x)])
        return kept["_balls"]  # type: ignore[no-any-return]


def polished(
    system: System, bounds: PolynomialCommunityBounds, found: Found
) -> tuple[dict[int, Polished], Intervals]:
    """The zeros of a search by their rows, and boxes around all of them, which are tiny for those.

    Left out are those that fail the test, those next to a face, and those that seem rational.
    """
    z, unit = found.zeros.middle, np.eye(len(bounds.places))
    for _ in range(8):
        after, slopes = bounds.roughly(z)
        inverse = rough_inverses(slopes - unit)
        step = ((after - z)[:, None] @ inverse)[:, 0]
        z = np.fmin(np.fmax(z - step, found.zeros.low), found.zeros.high)
        if np.abs(step).max(initial=0) < 1e-9:
            break
    centres = _wholes(z, _FIRST)
    step = (bounds.residuals(centres, _FIRST).low[:, None] @ inverse)[:, 0]
    centres = (centres << _SECOND - _FIRST) - _wholes(step, _SECOND)
    values = bounds.residuals(centres, _SECOND)
    reach = 4 * np.abs(values.low[:, None] @ inverse).max(-1) + 2.0**-_SECOND + 0 * z
    offsets = Intervals(-reach, reach)
    # A conversion to a float is one rounding, for which `around` allows.
    boxes = Intervals.around(np.ldexp(centres.astype(float), -_SECOND), 0.0) + offsets
    jacobian = bounds.jacobian(boxes)
    image = krawczyk_images(offsets, values, jacobian - unit)
    is_proved = image.is_inside(offsets) & boxes.is_inside(found.homes)
    is_proved &= ((boxes.low > 0) & (boxes.high < 1)).all(-1)

    middle, radius = image.centred()
    centres = (centres << _LAST - _SECOND) + _wholes(middle, _LAST)
    errors = up(radius.max(-1) + 2.0**-_LAST)
    bits = np.log2(np.minimum(boxes.low, 1 - boxes.high).min(-1) / errors) - 2
    radii = _perron_bounds(jacobian)
    radii.low[~(bounds.rises(boxes).low >= 0).all(-1)] = np.nan
    ends = zip(radii.low.tolist(), radii.high.tolist(), strict=True)
    rows = zip(centres.tolist(), errors.tolist(), bits.tolist(), ends, strict=True)
    points = {
        k: Polished(system, *row)
        for k, (row, is_kept) in enumerate(zip(rows, is_proved.tolist(), strict=True))
        if is_kept and not all(map(_seems_short, row[0]))
    }
    boxes[~is_proved] = found.zeros[~is_proved]
    return points, boxes


def _wholes(numbers: Floats, bits: int) -> Wholes:
    """Whole numbers within 1 of number·2^bits. A number that is not between -2 and 2 gives 0."""
    scaled = np.ldexp(np.where(np.abs(numbers) < 2, numbers, 0), bits)
    return np.asarray(np.frompyfunc(int, 1, 1)(scaled))


def _seems_short(share: int) -> bool:
    """Whether Euclid's algorithm all but ends early, as it does next to a short fraction."""
    larger, rest = 1 << 90, share >> _LAST - 90
    while rest >> 88 - _SHORT_BITS:
        larger, rest = rest, larger % rest
    return not rest >> _SHORT_BITS + 8


def _perron_bounds(matrices: Intervals) -> Intervals:
    """The spectral radius of each matrix with no negative entry, or nan unless it has 11 digits.

    For any positive vector v, it lies between the least and the greatest ratio of A·v to v
    (Collatz and Wielandt). They close in as v nears the row sums of a high power of A.
    """
    power = middle = np.abs(matrices.middle)
    for turn in range(10):
        power = power / power.sum((1, 2), keepdims=True)
        for _ in range(4):
            power = power @ power
        if turn > 1:
            vector = power.sum(-1, keepdims=True)
            rough = middle @ vector / vector
            if not (np.abs(rough / rough[:, :1] - 1) > 1e-13).any():
                break
    vector = vector / vector.max(1, keepdims=True)
    ratios = (matrices @ vector / vector)[..., 0]
    low, high = ratios.low.min(-1), ratios.high.max(-1)
    is_close = (vector > 0).all((1, 2)) & (high - low < 1e-11 * low)
    return Intervals(np.where(is_close, low, np.nan), high)
