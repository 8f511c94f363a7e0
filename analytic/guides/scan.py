"""Guessing where the bifurcations of a family are. Nothing here proves that there is one.

The scan compares the portraits at sample values of the parameter. Where two neighbours differ, it
narrows the bracket between them until Newton's method settles on a point inside it.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

from flint import arb

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.intervals import Interval, inner_ends, roots_in
from analytic.algebra.krawczyk import BallKrawczyk
from analytic.algebra.real import Real
from analytic.algebra.subdivide import subdivide
from analytic.errors import InputError, Undecided
from analytic.forms.reading import form_of
from analytic.models.polynomials import univariate
from analytic.proofs.bifurcations.certified import BifurcationEquations, Guess, Pair, power_below
from analytic.proofs.bifurcations.findings import Kind, signature
from analytic.proofs.fixed_points.portrait import rough_portrait
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.families.family import Family

_SAMPLES = 16
_NEWTON_STEPS, _HALVINGS = 16, 60
#: How near an end of the range a scan comes, in bits.
_MAX_CLOSENESS = 1 << 15
_HALF = Fraction(1, 2)


def approach(family: Family, kind: Kind, start: Pair, is_fine: bool = False) -> Guess | None:
    """Where Newton's method goes from `start`, if it settles. If the start `is_fine`, t is right
    to well within the distance of x from an end, and is measured in steps as small as that."""
    centre, ranges = start, [(Fraction(0), Fraction(1)), family.model.box[family.name]]
    # A step can end where the description is no model.
    with suppress(InputError, Undecided):
        for _ in range(_NEWTON_STEPS):
            room = [min(c - low, high - c) for c, (low, high) in zip(centre, ranges, strict=True)]
            if kind == Kind.TRANSCRITICAL:
                room[0] = _HALF
            if is_fine:
                room[1] = min(room)
            if min(room) <= 0:
                return None
            scale = power_below(room[0] / 2), power_below(room[1] / 2)
            equations = BifurcationEquations(family, kind, centre, scale)
            with precision(160):
                box = [arb(0, 2**-80)] * equations.unknowns
                if (operator := BallKrawczyk.on(equations, box)) is None:
                    return None
                step = [ball.mid() for ball in operator(box)]
                size = max(map(abs, step))
                x, t = equations.place([ball / size.max(1) for ball in step])
            # Rounding keeps the fractions short.
            centre = _on_grid(x, scale[0] / 2**160), _on_grid(t, scale[1] / 2**160)
            if size < 1e-15:
                return Guess(centre, scale)
    return None


def fold_beside(family: Family, end: int, t: Fraction) -> Guess | None:
    """A fold near t, at an end that is all but fixed. At a distance y from that end, f - x is
    about ε + (f' - 1)·y + b·y², so the fold is at y = √(ε/b)."""
    (low, high), step, bits = family.model.box[family.name], Fraction(1, 1 << 40), 256
    room, before = power_below(min(t - low, high - t)), None
    with suppress(InputError, Undecided):
        for _ in range(_NEWTON_STEPS):
            gap, slope = family.values(Fraction(end), t, bits)
            while gap.rel_accuracy_bits() < 64 and (bits := 2 * bits) <= _MAX_CLOSENESS:
                gap, slope = family.values(Fraction(end), t, bits)
            beside = family.values(abs(end - step), t, bits)[1]
            with precision(bits):
                bend = (beside - slope) / to_ball(2 * step)
                y = (abs(gap) / bend).sqrt().mid()
                miss = (slope + 2 * bend * y).mid()
            if not y > 0 or (bits := 256 - 2 * int(y.log().mid().floor().fmpz())) > _MAX_CLOSENESS:
                return None
            share, own = (to_fraction(ball.fmpq()) for ball in (y, miss))
            if abs(own) < share / 10**6:
                start = abs(end - _on_grid(share, power_below(share) / 2**60)), t
                return approach(family, Kind.FOLD, start, is_fine=True)
            move = (
                -room / 2**20
                if before is None
                else own * (t - before[0]) / ((own - before[1]) or 1)
            )
            before, t = (t, own), _on_grid(t - move, room * power_below(share) / 2**60)
    return None


def _on_grid(value: Fraction, unit: Fraction) -> Fraction:
    return round(value / unit) * unit


class _Bracket(NamedTuple):
    """Two places, as fractions of the range, with their portraits."""

    start: Fraction
    before: Portrait
    stop: Fraction
    after: Portrait
    halvings: int = 0


def scan(family: Family, span: Interval) -> list[tuple[Kind, Guess]]:
    """The bifurcations that show as a difference between the portraits at sample values."""
    (low, high), guesses = inner_ends(span), []

    def sample(place: Fraction) -> tuple[Fraction, Portrait]:
        return place, rough_portrait(family.model.subs(**{family.name: low + (high - low) * place}))

    def prune(bracket: _Bracket) -> _Bracket | None:
        start, before, stop, after, _ = bracket
        if signature(before) == signature(after):
            return None
        room, ends = min(start, 1 - stop), [low + (high - low) * place for place in (start, stop)]
        for kind, origin in (
            _starts(family, before, after, ends) if 8 * (stop - start) <= room else ()
        ):
            if (guess := approach(family, kind, origin)) and ends[0] <= guess.centre[1] <= ends[1]:
                guesses.append((kind, guess))
                return None
        return bracket if 2**24 * (stop - start) > room else None

    def cut(bracket: _Bracket) -> list[_Bracket]:
        start, before, stop, after, halvings = bracket
        if halvings == _HALVINGS:
            return []
        points = (start, before), sample(_between(start, stop)), (stop, after)
        return [_Bracket(*left, *right, halvings + 1) for left, right in pairwise(points)]

    samples = map(sample, _places(family, span))
    subdivide([_Bracket(*left, *right) for left, right in pairwise(samples)], prune, cut)
    return guesses


def _places(family: Family, span: Interval) -> list[Fraction]:
    """The first samples, as fractions of `span`."""
    model, learner = family.model, form_of(family.model.sole_learner)
    odds = learner.tally.rule.prior_and_evidence if learner.tally else ()
    (first, last), (low, high) = model.box[family.name], inner_ends(span)
    count = max(2, round(_SAMPLES * (high - low) / (last - first)))
    # An odd denominator keeps the samples off the simple values at which models degenerate.
    places = [Fraction(2 * k + 1, 2 * count) + Fraction(1, 1009) for k in range(count)]
    # A threshold in a prior can be exponentially near an end.
    K, in_prior = getattr(model.sole_learner, "K", 1), any(side.names for side in chain(*odds[:1]))
    closeness, near = min(16 * K, _MAX_CLOSENESS) if in_prior else 2 * K.bit_length() + 8, []
    while closeness > 6:
        near.append(Fraction(1, 1 << closeness))
        closeness //= 3
    # Where the grammars sound alike, or the learner ignores them, a narrow phase may lie hidden.
    pairs = [*zip(*getattr(learner, "emissions", ()), strict=True), *odds[1:]]
    alike = roots_in(span, (univariate(a - b, family.name)[0] for a, b in pairs))
    places += [(v.rational - low) / (high - low) for v in alike if v.rational is not None]
    return sorted({*places, *near, *(1 - place for place in near)})


def _between(start: Fraction, stop: Fraction) -> Fraction:
    """The middle of a bracket. Near 0 or 1 it is the middle on a logarithmic scale."""
    if start >= _HALF:
        return 1 - _between(1 - stop, 1 - start)
    if stop > 8 * start:
        return start * (1 << int(stop / start).bit_length() // 2)
    return (start + stop) / 2


def _starts(
    family: Family, before: Portrait, after: Portrait, ends: list[Fraction]
) -> Iterator[tuple[Kind, Pair]]:
    """The kinds that could explain how two portraits differ, each with an x and t to start at."""
    t, more = (ends[1], after) if len(after) > len(before) else (ends[0], before)
    shares = [_rounded(point.value) for point in more]
    if not (before and after):
        return
    for end in (0, 1):
        if end in family.lines and before[-end].stability != after[-end].stability:
            yield Kind.TRANSCRITICAL, (Fraction(end), t)
            return
    if len(before) == len(after):
        changed = (
            a.stability != b.stability and a.multiplier is not None and a.multiplier.ball(8) < 0
            for a, b in zip(before, after, strict=True)
        )
        yield from ((Kind.FLIP, (x, t)) for x, flips in zip(shares, changed, strict=True) if flips)
        return
    if family.is_symmetric and (len(before) - len(after)) % 4:
        yield Kind.PITCHFORK, (_HALF, t)
    elif len(shares) > 1:
        left, right = min(pairwise(shares), key=lambda p: (p[1] - p[0]) / (p[1] * (1 - p[0])))
        yield Kind.FOLD, ((left + right) / 2, t)


def _rounded(share: Real) -> Fraction:
    """To 30 bits of the distance from the nearer end, and no nearer than 2^-1000."""
    if share.ball(8) > 0.5 and not share.complement.ball(8) > 0.5:
        return 1 - Fraction(max(float(share.complement.ball(30)), 2.0**-1000))
    return Fraction(max(float(share.ball(30)), 2.0**-1000))
