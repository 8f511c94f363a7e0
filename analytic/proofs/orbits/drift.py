"""Proving the limit of an orbit that drifts for too many generations to follow one by one.

Let g be the map in a chart, and J its Jacobian. A guide proposes, as polynomials in the generation
t, a *path* z(t) and symmetric matrices W(t), which measure an error e by N = √(e·W·eᵀ). For every
real t it is then checked that

1. |g(z(t)) - z(t + 1)| ≤ r, and
2. W(t) - J(z(t))·W(t + 1)·J(z(t))ᵀ is within 1/2 of the identity.

At the end z rests at the fixed point, where W ≥ 1/2. By (2) and induction, W ≥ 1/2 in every earlier
generation too. Let w bound W, and let L·|e|² bound how far g is from its tangent. One generation
takes the error of the true orbit from N to at most √(N² - |e|²/2) + √w·(r + L·|e|²). While
N ≤ 1/(8·L·√w), that is at most N·(1 - 1/(8w)) + √w·r. So a bound on N that is at least 8·w^1.5·r
is kept. At the fixed point r = 0, and N tends to 0.

Both conditions are about polynomials in t. They are checked at Chebyshev points, and bounded
between those by their size on an ellipse (Trefethen, Approximation Theory and Approximation
Practice, theorems 8.2 and 15.2). That size, and L, come from the form of a `SimplexMap`: at any
complex signal q, the sum of the moduli of the next one is at most (Σ|q|)^degree.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from flint import arb, arb_mat, ctx, fmpq

from analytic.progress import counted
from analytic.proofs.orbits.tracks import euclidean
from analytic.systems.charts import Chart
from analytic.systems.rings import times


class Leg(NamedTuple):
    """Some generations of the proposal. A row holds its values at one of the `nodes`, where -1
    stands for the first generation and 1 for the last. A row of `forms` is a flattened W."""

    steps: int
    path: arb_mat
    forms: arb_mat


def nodes(degree: int) -> list[arb]:
    """The Chebyshev points, from -1 to 1."""
    return [-arb.cos_pi_fmpq(fmpq(j, degree)) for j in range(degree + 1)]


def chebyshev(places: Sequence[arb], degree: int) -> arb_mat:
    """The values of the Chebyshev polynomials, in a row for each place."""
    rows = [[arb(1), s] for s in places]
    for row in rows:
        twice = 2 * row[1]
        for _ in range(degree - 1):
            row.append(twice * row[-1] - row[-2])
    return arb_mat(rows)


def coefficients(values: arb_mat) -> arb_mat:
    """The Chebyshev coefficients of the polynomials with these values at the nodes."""
    return _from_values(values.nrows() - 1, ctx.prec) * values


@lru_cache(maxsize=8)
def _from_values(degree: int, bits: int) -> arb_mat:
    return chebyshev(nodes(degree), degree).inv()


def bend(chart: Chart) -> arb:
    """L. It holds within 1/√L of a true state, since there Σ|q| ≤ 1 + 1/degree."""
    return 2 * _steepness(chart) ** 2


def _steepness(chart: Chart) -> arb:
    """The degree times a bound on Σ|change of signal| for a change of length 1 in the chart."""
    sums = [arb(sum(map(abs, row))) for row in chart.axes.tolist()]
    return chart.system.spread * euclidean(sums)


def tends_to(chart: Chart, start: Sequence[arb], legs: Sequence[Leg], end: Sequence[arb]) -> bool:
    """Whether the orbit of `start` is shown to tend to the fixed point `end`.

    Both are true states in the chart of one generation of a `SimplexMap`.
    """
    size, curvature = chart.dimension, bend(chart)
    # Each leg is made to start exactly where the last one ended.
    place, form = legs[0].path.mid().tolist()[0], _symmetric(legs[0].forms, size)[0]

    def off(state: Sequence[arb]) -> arb:
        apart = [a - b for a, b in zip(state, place, strict=True)]
        return euclidean(form).sqrt() * euclidean(apart)

    def is_tangent(error: arb, most: arb) -> bool:
        return 8 * curvature * most.sqrt() * error < 1

    error = off(start)
    for leg in counted("checking the drift", legs):
        path = [place, *leg.path.mid().tolist()[1:]]
        forms = [form, *_symmetric(leg.forms, size)[1:]]
        series = coefficients(arb_mat(path)), coefficients(arb_mat(forms))
        most, place, form = _size(series[1], arb(1)), path[-1], forms[-1]
        for count in (3 * len(path) // 2, 3 * len(path)):
            miss, gap = _residuals(chart, leg.steps, *series, count)
            kept = error.max(8 * most * most.sqrt() * miss)
            if leg.steps > 0 and gap < 0.5 and is_tangent(kept, most):
                break
        else:
            return False
        error = kept
    rows = (arb_mat(size, size, form) - arb_mat(size, size, 1) / 2).tolist()
    is_positive = all(arb_mat([r[:n] for r in rows[:n]]).det() > 0 for n in range(1, size + 1))
    is_shrinking = euclidean(defect(form, chart.jacobian(end), form).entries()) < 0.5
    return is_positive and is_shrinking and is_tangent(error + off(end), euclidean(form))


def _residuals(
    chart: Chart, steps: int, path: arb_mat, forms: arb_mat, count: int
) -> tuple[arb, arb]:
    """Bounds for conditions 1 and 2 on a whole leg, from Chebyshev coefficients."""
    size, step, places = chart.dimension, arb(2) / steps, nodes(count)
    later = [s + step for s in places]
    states, nexts, nows, afters = (
        (chebyshev(at, series.nrows() - 1) * series).tolist()
        for series in (path, forms)
        for at in (places, later)
    )
    miss = gap = arb(0)
    for z, following, now, after in zip(states, nexts, nows, afters, strict=True):
        miss = miss.max(euclidean([a - b for a, b in zip(chart.image(z), following, strict=True)]))
        gap = gap.max(euclidean(defect(now, chart.jacobian(z), after).entries()))
    between = [arb.pos_inf()] * 2
    for radius in map(arb, (2, 3, 4, 6, 8, 12, 20)):
        # The ellipse that holds this one after a step.
        half = (radius + 1 / radius) / 2 + step
        wider = half + (half * half - 1).sqrt()
        image = _signal_size(chart, path, radius) ** chart.system.spread
        sizes = (
            image + _size(path, wider),
            _size(forms, wider) * (1 + (_steepness(chart) * image) ** 2) + size,
        )
        share = 4 / (radius**count * (radius - 1))
        between = [old.min((new * share).upper()) for old, new in zip(between, sizes, strict=True)]
    lebesgue = 1 + 2 * arb(count + 1).log() / arb.pi()
    return lebesgue * miss + between[0], lebesgue * gap + between[1]


def defect(now: Sequence[arb], slopes: arb_mat, after: Sequence[arb]) -> arb_mat:
    """W(t) - J·W(t + 1)·Jᵀ - I, from each W as a row."""
    size = slopes.nrows()
    onward = slopes * arb_mat(size, size, after) * slopes.transpose()
    return arb_mat(size, size, now) - onward - arb_mat(size, size, 1)


def _size(series: arb_mat, radius: arb) -> arb:
    """A bound on the length of the polynomial in the ellipse whose half axes sum to `radius`."""
    return sum((euclidean(row) * radius**k for k, row in enumerate(series.tolist())), arb(0))


def _signal_size(chart: Chart, path: arb_mat, radius: arb) -> arb:
    """A bound on Σ|q| in that ellipse. The real parts of q sum to 1, and this adds to them."""
    first, *rest = path.tolist()
    reaches = [(radius**k + radius**-k) / 2 for k in range(1, len(rest) + 1)]
    moduli = arb_mat([list(map(abs, row)) for row in (arb_mat(rest) * chart.axes).tolist()])
    total = arb(1)
    for centre, reach in zip(chart.heard(first), times(reaches, moduli), strict=True):
        excess = 2 * reach + abs(centre) - centre
        total += excess.min(reach * reach / (2 * centre)) if centre > 0 else excess
    return total.upper()


def _symmetric(forms: arb_mat, size: int) -> list[list[arb]]:
    """The rows as exactly symmetric matrices."""
    places = [min(i, j) * size + max(i, j) for i in range(size) for j in range(size)]
    return [[row[k] for k in places] for row in forms.mid().tolist()]
