"""Looking for bifurcations where the map is too large to eliminate from. Nothing here proves that
one exists: `certified` does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise

from flint import arb

from analytic.algebra.balls import precision
from analytic.algebra.intervals import Interval, inner_ends, roots_in
from analytic.algebra.krawczyk import Krawczyk
from analytic.algebra.real import Real
from analytic.errors import InputError, Undecided
from analytic.forms.places import step_cut
from analytic.models.description import Description
from analytic.models.expression import Expr, total
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero, univariate
from analytic.models.rules import Logistic, Step
from analytic.proofs.bifurcations.certified import (
    BifurcationEquations,
    CertifiedPoint,
    Guess,
    Pair,
    certify,
)
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind
from analytic.results.bifurcations import signature
from analytic.results.fixed_points import FixedPoints
from analytic.systems.families.surface import Surface
from analytic.systems.line.online import too_large
from analytic.verbs.fixed_points import fixed_points

_SAMPLES = 16
_NEWTON_STEPS, _HALVINGS = 16, 60
#: How near an end of the range a scan comes, in bits.
_MAX_CLOSENESS = 1 << 15
#: The limit on (states × the map's degree)² × K, for an online learner whose map is expanded.
_MAX_ONLINE = 8e7
_HALF = Fraction(1, 2)


def locate(surface: Surface, kind: Kind, start: Pair) -> CertifiedPoint | None:
    return certify(surface, kind, approach(surface, kind, start))


def approach(surface: Surface, kind: Kind, start: Pair) -> Guess | None:
    """Where Newton's method goes from `start`, if it settles."""
    centre, ranges = start, [(Fraction(0), Fraction(1)), surface.model.box[surface.name]]
    try:
        for _ in range(_NEWTON_STEPS):
            room = [min(c - low, high - c) for c, (low, high) in zip(centre, ranges, strict=True)]
            if kind == Kind.TRANSCRITICAL:
                room[0] = _HALF
            if min(room) <= 0:
                return None
            scale = _power_below(room[0] / 2), _power_below(room[1] / 2)
            equations = BifurcationEquations(surface, kind, centre, scale)
            with precision(160):
                box = [arb(0, 2**-80)] * equations.unknowns
                if (operator := Krawczyk.on(equations, box)) is None:
                    return None
                step = [ball.mid() for ball in operator(box)]
                size = max(map(abs, step))
                x, t = equations.place([ball / size.max(1) for ball in step])
            # Rounding keeps the fractions short.
            centre = _on_grid(x, scale[0] / 2**160), _on_grid(t, scale[1] / 2**160)
            if size < 1e-15:
                return Guess(centre, scale)
    except (InputError, Undecided):
        # A step can end where the description is no model.
        return None
    return None


def _on_grid(value: Fraction, unit: Fraction) -> Fraction:
    return round(value / unit) * unit


def by_scanning(model: Description, span: Interval) -> Findings:
    """The bifurcations that show as a difference between the portraits at sample values."""
    _check_size(model)
    surface, (low, high) = Surface(model), inner_ends(span)
    symmetric = is_symmetric(model)

    def portrait(place: Fraction) -> FixedPoints:
        found: FixedPoints = fixed_points(model.subs(**{surface.name: low + (high - low) * place}))
        return found

    events: list[Bifurcation] = []
    pending = [(*pair, 0) for pair in pairwise((p, portrait(p)) for p in _places(model, span))]
    while pending:
        (start, before), (stop, after), depth = pending.pop()
        if signature(before) == signature(after) or depth > _HALVINGS:
            continue
        if 8 * (stop - start) <= min(start, 1 - stop):
            ends = [low + (high - low) * place for place in (start, stop)]
            solutions = (locate(surface, *guess) for guess in _guesses(model, before, after, ends))
            found = next((s for s in solutions if s and ends[0] <= s.centre[1] <= ends[1]), None)
            if found is not None:
                events += found.events(symmetric)
                continue
            if 2**24 * (stop - start) <= min(start, 1 - stop):
                continue
        middle = _between(start, stop)
        own = middle, portrait(middle)
        pending += [((start, before), own, depth + 1), (own, (stop, after), depth + 1)]
    # A sample that is itself a threshold belongs to two brackets.
    distinct = {(e.kind, e.value.text(25), e.at and e.at.text(25)): e for e in events}
    return Findings(list(distinct.values()), [span])


def is_symmetric(model: Description) -> bool:
    """True only if exchanging the grammars changes nothing, at any value of the parameter."""
    if not isinstance(model, Model) or not isinstance(learner := model.learner, TallyLearner):
        return False
    rule, mirror = learner.rule, min(learner.weights) + max(learner.weights)
    for weight in (*learner.weights, *(mirror - w for w in learner.weights)):
        first, second = (
            total(e for w, e in zip(learner.weights, line, strict=True) if w == wanted)
            for line, wanted in zip(model.emissions, (weight, mirror - weight), strict=True)
        )
        if not is_zero(model.resolve(first - second)):
            return False
    if isinstance(rule, Logistic):
        top, bottom = rule.odds.ratio()
        return mirror == 0 and is_zero(model.resolve(top - bottom))
    if not isinstance(rule, Step) or any(model.resolve(entry).names for entry in rule.entries()):
        return False
    totals = learner.totals(model.finite_K())
    cut = step_cut(totals, model.number(rule.cut), model.number(rule.tie))
    return 2 * (cut.place + 1 - cut.tie) == len(totals)


def _is_absorbing(model: Description, end: int) -> bool:
    """True only if this end is fixed at every value: nothing that is heard there can change it."""
    if isinstance(model, Model) and isinstance(model.learner, OnlineLearner):
        return _always_learns(model, model.learner, 1 - end)
    if not isinstance(model, Model) or not isinstance(learner := model.learner, TallyLearner):
        return False
    rule, side = learner.rule, 2 * end - 1
    if not isinstance(rule, Step) or model.resolve(rule.cut).names:
        return False
    chances = zip(learner.weights, model.emissions[1 - end], strict=True)
    worst = min(side * weight for weight, chance in chances if not is_zero(model.resolve(chance)))
    margin = worst * model.finite_K() - side * model.number(rule.cut)
    return margin > 0 or (margin == 0 and is_zero(model.resolve(rule.tie) - end))


def _always_learns(model: Model, learner: OnlineLearner, grammar: int) -> bool:
    """Whether every state that K utterances of this grammar can lead to speaks it."""

    def possible(chances: Iterable[Expr]) -> set[int]:
        return {k for k, chance in enumerate(chances) if not is_zero(model.resolve(chance))}

    moves = [learner.moves[heard] for heard in possible(model.emissions[grammar])]
    after = [{k for move in moves for k in possible(move[s])} for s in range(len(learner.speaks))]
    states = possible(learner.first_guess)
    for _ in range(model.finite_K()):
        before, states = states, {k for state in states for k in after[state]}
        if states == before:
            break
    return all(learner.speaks[state] == grammar for state in states)


def _check_size(model: Description) -> None:
    """Such a learner's map is expanded anew at each of some hundred long values."""
    if isinstance(model, Model) and isinstance(model.learner, OnlineLearner):
        K, states = model.finite_K(), len(model.learner.speaks)
        if (states > 2 or model.teachers) and (
            states * (model.teachers or K)
        ) ** 2 * K > _MAX_ONLINE:
            raise too_large(model)


def _places(model: Description, span: Interval) -> list[Fraction]:
    """Fractions of the range. A threshold in a prior can be exponentially near an end."""
    ((first, last),), (low, high) = model.box.values(), inner_ends(span)
    count = max(2, round(_SAMPLES * (high - low) / (last - first)))
    # An odd denominator keeps the samples off the simple values at which models degenerate.
    places = [Fraction(2 * k + 1, 2 * count) + Fraction(1, 1009) for k in range(count)]
    rule, K = getattr(getattr(model, "learner", None), "rule", None), getattr(model, "K", 1)
    in_odds = isinstance(rule, Logistic) and any(model.resolve(s).names for s in rule.odds.ratio())
    closeness, near = min(16 * K, _MAX_CLOSENESS) if in_odds else 2 * K.bit_length() + 8, []
    while closeness > 6:
        near.append(Fraction(1, 1 << closeness))
        closeness //= 3
    # Where the grammars sound alike, or the learner ignores them, a narrow phase may lie hidden.
    (name,), lines = model.free, getattr(model, "emissions", ())
    pairs = [
        *zip(*lines, strict=True),
        *([rule.ratio.ratio()] if isinstance(rule, Logistic) else []),
    ]
    alike = roots_in(span, (univariate(model.resolve(a - b), name)[0] for a, b in pairs))
    places += [(v.rational - low) / (high - low) for v in alike if v.rational is not None]
    return sorted({*places, *near, *(1 - place for place in near)})


def _between(start: Fraction, stop: Fraction) -> Fraction:
    if start >= _HALF:
        return 1 - _between(1 - stop, 1 - start)
    if stop > 8 * start:
        return start * (1 << int(stop / start).bit_length() // 2)
    return (start + stop) / 2


def _guesses(
    model: Description, before: FixedPoints, after: FixedPoints, ends: list[Fraction]
) -> Iterator[tuple[Kind, Pair]]:
    t, more = (ends[1], after) if len(after) > len(before) else (ends[0], before)
    shares = [_rounded(point.value) for point in more]
    if not (before and after):
        return
    for end in (0, 1):
        if _is_absorbing(model, end) and before[-end].stability != after[-end].stability:
            yield Kind.TRANSCRITICAL, (Fraction(end), t)
            return
    if len(before) == len(after):
        changed = (
            a.stability != b.stability and a.multiplier is not None and a.multiplier.ball(8) < 0
            for a, b in zip(before, after, strict=True)
        )
        yield from ((Kind.FLIP, (x, t)) for x, flips in zip(shares, changed, strict=True) if flips)
        return
    if is_symmetric(model) and (len(before) - len(after)) % 4:
        yield Kind.PITCHFORK, (_HALF, t)
    elif len(shares) > 1:
        left, right = min(pairwise(shares), key=lambda p: (p[1] - p[0]) / (p[1] * (1 - p[0])))
        yield Kind.FOLD, ((left + right) / 2, t)


def _rounded(share: Real) -> Fraction:
    """To 30 bits of the distance from the nearer end, and no nearer than 2^-1000."""
    if share.ball(8) > 0.5 and not share.complement.ball(8) > 0.5:
        return 1 - Fraction(max(float(share.complement.ball(30)), 2.0**-1000))
    return Fraction(max(float(share.ball(30)), 2.0**-1000))


def _power_below(value: Fraction) -> Fraction:
    return Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 1)
