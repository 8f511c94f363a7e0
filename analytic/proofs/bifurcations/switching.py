"""Showing that a learner who remembers only its grammar has no bifurcations, at any finite K."""

from collections.abc import Sequence
from functools import reduce

from flint import arb, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.bernstein_rectangles import Patch, Rectangle, uncleared
from analytic.algebra.cells_projection import evident_sign
from analytic.algebra.convert import in_one_variable, to_ball
from analytic.algebra.intervals import Interval, hull, roots_in
from analytic.algebra.polynomials import coefficients
from analytic.algebra.real import Real
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.polynomials import quotient
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import Stability

_MAX_RECTANGLES = 2_000


def _chances(model: Description) -> list[fmpq_mpoly]:
    """Those of leaving grammar 1 and of entering it, at each end, and that of starting with it.
    There are none unless the learner has two states, and they are polynomials."""
    if (chances := form_of(model).switches) is None:
        return []
    entries = (*chances.leave, *chances.enter, chances.guess)
    pairs = [quotient(entry, ("x", *model.free)) for entry in entries]
    is_whole = all(bottom.is_constant() for _, bottom in pairs)
    return [top / bottom for top, bottom in pairs] if is_whole else []


def can_only_fold(model: Description, span: Interval) -> bool:
    """True only for a learner of two states whose map never falls, and so has no flip, and each of
    whose ends is fixed always or never. Only a multiple fixed point can then be a bifurcation."""
    if not (chances := _chances(model)):
        return False
    A0, A1, B0, B1, guess = chances
    rising = (1 - A0 - B0, 1 - A1 - B1, B1 - B0, A0 - A1)
    if not all(p.is_zero() or evident_sign(p, {1: hull(span)}) == 1 for p in rising):
        return False
    # f(0) = 0 needs B = 0 there, and that a first guess of grammar 1 is never kept.
    ends = ((B0, guess * (1 - A0)), (A1, (1 - guess) * (1 - B1)))
    touching = (in_one_variable(kept if moved.is_zero() else moved) for moved, kept in ends)
    return not roots_in(span, touching)


def never_bifurcates(model: Description, span: Interval) -> bool:
    """True only if no fixed point collides, flips or touches an end, at any finite K.

    In the notation of `analytic.systems.line.switching`, a multiple fixed point is a zero of
    E = Q + L·λ^K and of its slope, and so of W, whose degree does not grow with K.

    No search is needed if A = α·y and B = β·x with y = 1 - x, and the first guess is 1/2. A
    teacher's whole block acts as one such utterance. Let d = β - α > 0, or else take the mirror
    image. Then σ·(f - x) = x·y·(d - H·λ^K), with H = (β/y - α/x)/2. At an inner fixed point H > 0,
    so x > 1/2, and K·d·y/λ <= K·σ·λ^(K - 1)/(2x) < 1. As H'/H >= 1/y, H·λ^K rises there, and
    f' < 1. That also holds if d = 0, and at a fixed end, unless f is the identity.
    """
    if not can_only_fold(model, span):
        return False
    assert isinstance(model, Model)
    K, (A0, A1, B0, B1, guess) = model.finite_K(), _chances(model)
    # A learner that never leaves one grammar has a concave map, or the mirror image of one. If it
    # moves the far end, it crosses the diagonal once, from above.
    for ways, other in (((A0, A1), (B0, guess)), ((B0, B1), (A1, 1 - guess))):
        if all(p.is_zero() for p in ways) and not all(p.is_zero() for p in other):
            return True
    if A1.is_zero() and B0.is_zero() and (2 * guess).is_one():
        return True
    if model.teachers is not None:
        return False
    x = guess.context().gen(0)
    B, memory = B0 + x * (B1 - B0), 1 - A0 - B0 - x * (A1 + B1 - A0 - B0)
    Q, L = B - x * (1 - memory), guess * (1 - memory) - B
    if Q.is_zero() and memory.is_zero():
        return True  # The learner copies the last utterance, and every share is fixed.
    Q_x, L_x, drift = (p.derivative(0) for p in (Q, L, memory))
    W = (Q_x * L - Q * L_x) * memory - K * Q * L * drift
    if not W.is_zero():
        content = reduce(fmpq_mpoly.gcd, coefficients(W, 0))
        if not all(
            _is_hyperbolic(model, value) for value in roots_in(span, [in_one_variable(content)])
        ):
            return False
        W /= content

    # E is examined without the factor that its two terms share, which may vanish at an end.
    shared = reduce(fmpq_mpoly.gcd, [*coefficients(Q, 0), *coefficients(memory, 0)])
    if roots_in(span, [in_one_variable(shared)]):
        return False

    def is_clear(rectangle: Rectangle, patches: Sequence[Patch]) -> bool:
        w, q, lag, kept, scaled, q_x, lag_x, scaled_x, first = patches
        if w.is_nonzero(rectangle):
            return True
        if Q.is_zero() and kept.is_nonzero(rectangle) and lag_x.is_nonzero(rectangle):
            return True
        least, most = kept.values.lower().max(arb(0)), kept.values.upper()
        power = (least ** (K - 1)).union(most ** (K - 1))
        slope = q_x.values + power * (
            lag_x.values * scaled.values + K * lag.values * scaled_x.values
        )
        # A learner that is never moved keeps its guess s, so s·λ^K <= f <= 1 - (1 - s)·λ^K.
        return bool(
            balls.sign(q.values + lag.values * scaled.values * power)
            or balls.sign(slope)
            or first.values * least**K > to_ball(rectangle.x[1])
            or (1 - first.values) * least**K > to_ball(1 - rectangle.x[0])
        )

    polynomials = [
        W,
        Q / shared,
        L,
        memory,
        memory / shared,
        Q_x / shared,
        L_x,
        drift / shared,
        guess,
    ]
    return not uncleared(polynomials, span, is_clear, _MAX_RECTANGLES)


def _is_hyperbolic(model: Description, value: Real) -> bool:
    if value.rational is None:
        return False
    portrait = portrait_of(model.subs(**dict.fromkeys(model.free, value)))
    is_listed = portrait.complete and not portrait.continuum
    return is_listed and all(
        p.stability in (Stability.STABLE, Stability.UNSTABLE) for p in portrait
    )
