"""Where floats expect bifurcations in several variables, and in which flats."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.errors import InputError
from analytic.progress import counted
from analytic.proofs.branches.critical import Test, value_at
from analytic.proofs.branches.events import Candidate
from analytic.systems.families.several import Flat, StateFamily
from analytic.systems.rings import times

#: The range has so many ticks. A branch is followed in strides of at most `_STRIDE` of them.
TICKS, _STRIDE = 1 << 14, 1 << 9


def stepped(
    family: StateFamily, t: Fraction, entries: Floats, slopes: bool = True
) -> tuple[Floats, Floats]:
    """The entries a period later, and their Jacobian with a row for each earlier entry."""
    system, jacobian = family.system(t), np.eye(len(entries))
    if family.is_among_teachers:
        return _from_terms(family, t, entries, slopes)
    with precision(64):
        signal, own = arb_mat(system.signal), list(map(arb, entries.tolist()))
        for _ in range(family.period):
            heard = own if family.is_heard else times(own, system.signal)
            if slopes:
                partials = arb_mat(system.partials(heard))
                both = partials * signal if family.is_heard else signal * partials
                jacobian = jacobian @ np.array(both.tolist(), float)
            own = system.image(heard)
            own = times(own, system.signal) if family.is_heard else own
    return np.array(own, float), jacobian


def _from_terms(
    family: StateFamily, t: Fraction, entries: Floats, slopes: bool
) -> tuple[Floats, Floats]:
    """Only the entries that are coordinates move the others."""
    pivots, jacobian = family.whole.pivots, np.zeros((len(entries), len(entries)))
    with precision(64):
        point = [*(arb(entries[u]) for u in pivots), to_ball(t)]
        after = [g.top for g in family.following(family.whole)[1]]
        for k, u in enumerate(pivots if slopes else ()):
            jacobian[u] = [float(value_at(g.derivative(k), point)) for g in after]
        return np.array([value_at(g, point) for g in after], float), jacobian


def _axes(flat: Flat) -> Floats:
    return np.array(flat.axes, float).reshape(-1, len(flat.origin))


def _onto(flat: Flat, entries: Floats) -> Floats:
    origin, axes = np.array(flat.origin, float), _axes(flat)
    return np.asarray(origin + (entries - origin) @ np.linalg.pinv(axes) @ axes)


def _labels(rows: Floats, tolerance: Any) -> list[int]:
    """For each entry the first that is the same in every row, or -1 where it is zero in all."""
    is_same = (np.abs(rows[:, :, None] - rows[:, None]) <= tolerance).all(0)
    labels = np.where((np.abs(rows) <= np.min(tolerance)).all(0), -1, is_same.argmax(0))
    return list(labels.tolist())


def flat_near(family: StateFamily, rows: Floats, tolerance: float) -> Flat:
    """The least flat that seems to hold these points, and to be kept by the map."""
    labels, rng = _labels(rows, tolerance), np.random.default_rng(0)
    while (flat := family.whole.where(labels)) is not None:
        inside = _onto(flat, np.where(np.array(labels) < 0, 0, rows[0] + 0.02))
        inside = _onto(flat, inside * rng.uniform(0.98, 1.02, len(labels)))
        after = stepped(family, family.sample, inside.clip(0, 1), slopes=False)[0]
        later = _labels(after[None], 1e-11 * np.abs(after) + 1e-300)
        pairs = list(zip(labels, later, strict=True))
        finer = [-1 if pair == (-1, -1) else pairs.index(pair) for pair in pairs]
        if finer == labels:
            return flat
        labels = finer
    return family.whole


def _spectrum(flat: Flat, jacobian: Floats) -> tuple[Floats, Any]:
    matrix = np.nan_to_num(_axes(flat) @ jacobian[:, flat.pivots], posinf=0, neginf=0)
    return matrix, np.linalg.eigvals(matrix)


def guesses_at(
    family: StateFamily, test: Test, entries: Floats, t: Fraction, tolerances: Iterable[float]
) -> Iterator[Candidate]:
    """A guess for each flat that holds the state to within one of the tolerances."""
    for inner in dict.fromkeys(flat_near(family, entries[None], own) for own in tolerances):
        state = _onto(inner, entries).clip(0, 1)
        matrix, roots = _spectrum(family.whole, stepped(family, t, state)[1])
        misses = np.abs(np.abs(roots) - 1) + (roots.imag <= 1e-9)
        root = roots[np.argmin(misses if test == Test.PAIR else np.abs(roots - test.value))]
        _, sizes, vectors = np.linalg.svd((matrix - root * np.eye(len(matrix))).T)
        kernel = vectors[sizes <= sizes[-1] + 1e-7].conj() @ _axes(family.whole)
        moves = [np.vstack([kernel.real, kernel.imag])]
        if len(kernel) > 1 and test != Test.PAIR:
            # The shadow of one entry on the kernel keeps all the symmetries that fix that entry.
            shadows = (np.linalg.pinv(kernel) @ kernel).real
            moves = [own[None] for own in shadows if np.abs(own).max() > 1e-6]
        guess = _guess(family, test, inner, state[None], moves, t)
        if test == Test.ONE and guess.twin is None and len(guess.outer.axes) > len(inner.axes) + 1:
            # The kind shows best across the largest flat that the kernel leaves.
            along = _axes(guess.outer)[:, family.whole.pivots]
            others = along @ (matrix - root.real * np.eye(len(matrix))) @ _axes(family.whole)
            rows = np.vstack([state, others])
            if (wider := flat_near(family, rows, 1e-7)) not in (inner, guess.outer):
                yield _guess(family, test, wider, rows, moves, t)
        yield guess


def _guess(
    family: StateFamily, test: Test, inner: Flat, rows: Floats, moves: Sequence[Floats], t: Fraction
) -> Candidate:
    """The first row is the state, and the others are directions in the inner flat."""
    outers = dict.fromkeys(flat_near(family, np.vstack([rows, own]), 1e-7) for own in moves)
    outer, *others = sorted(outers, key=lambda flat: len(flat.axes))
    start = [*rows[0, list(inner.pivots)].tolist(), float(t)]
    return Candidate(test, inner, outer, start, next(iter(others), None))


def entries_of(family: StateFamily, t: Fraction, shares: Floats) -> Floats:
    system: Any = family.system(t)
    if family.is_among_teachers:
        return np.array(system.inputs(list(map(arb, shares.tolist()))), float).ravel()
    return shares @ np.array(system.signal.tolist(), float) if family.is_heard else shares


def guesses_beside(
    family: StateFamily, t: Fraction, entries: Floats, is_end: bool
) -> Iterator[Candidate]:
    """Guesses from a fixed point whose branch is about to end, or else to change its stability."""
    roots = [1] if is_end else _spectrum(family.whole, stepped(family, t, entries)[1])[1]
    root = min(roots, key=lambda own: abs(abs(own) - 1))
    test = Test.PAIR if abs(root.imag) > 1e-6 else Test(1 if root.real > 0 else -1)
    yield from guesses_at(family, test, entries, t, [1e-10])
    if is_end:
        # The branch may end on one that has more symmetry.
        yield from guesses_at(family, test, entries, t, [0.03])


def guesses_in(family: StateFamily, test: Test, box: Intervals) -> Iterator[Candidate]:
    """Guesses at a zero in a box of the whole domain's coordinates and t."""
    whole, (*z, t) = family.whole, box.middle.tolist()
    if family.model.dimension > 1:
        entries, width = np.array(whole.origin, float) + z @ _axes(whole), box.width[:-1].max()
        low, high = family.model.box[family.name]
        margin = (high - low) / (1 << 30)
        value = min(max(Fraction(t).limit_denominator(1 << 32), low + margin), high - margin)
        yield from guesses_at(family, test, entries, value, (width + 1e-9, width / 8 + 1e-9))
    yield Candidate(test, whole, whole, [*z, t])


class BranchFollower:
    """Follows branches of fixed points along t, and notes where they end or change stability."""

    def __init__(self, family: StateFamily) -> None:
        self.family, self._seen = family, set[tuple[Any, ...]]()
        self._low, self._high = family.model.box[family.name]

    def value(self, tick: int) -> Fraction:
        return self._low + (self._high - self._low) * Fraction(tick, TICKS)

    def guesses(self, t: Fraction, states: Sequence[Floats]) -> Iterator[Candidate]:
        """Guesses from the branches through these states, which are fixed at t."""
        tick = min(max(round((t - self._low) / (self._high - self._low) * TICKS), 1), TICKS - 1)
        for shares in counted("Following branches", states):
            entries = entries_of(self.family, t, shares)
            flat = flat_near(self.family, entries[None], 1e-12)
            if start := self._corrected(flat, tick, entries):
                for direction in (1, -1):
                    yield from self._along(flat, tick, *start, direction)

    def _corrected(self, flat: Flat, tick: int, guess: Floats) -> tuple[Floats, Any] | None:
        """The fixed point near the guess, and its eigenvalues."""
        entries, axes, last = guess, _axes(flat), 0.1
        for _ in range(10):
            try:
                after, jacobian = stepped(self.family, self.value(tick), entries.clip(0, 1))
                slopes = axes @ jacobian[:, flat.pivots] - np.eye(len(axes))
                move = np.linalg.solve(slopes.T, (entries - after)[list(flat.pivots)]) @ axes
            except (InputError, np.linalg.LinAlgError):
                return None
            entries, size = entries + move, np.abs(move).max()
            if not (size < last and entries.min() > -1e-9):
                return None
            if size < 1e-7:
                return entries, _spectrum(self.family.whole, jacobian)[1]
            last = size / 2
        return None

    def _along(
        self, flat: Flat, tick: int, entries: Floats, roots: Any, direction: int
    ) -> Iterator[Candidate]:
        stride, slope, is_closing = _STRIDE, entries * 0, False
        while tick != (1 if direction < 0 else TICKS - 1):
            to = min(max(direction * (direction * tick // stride + 1) * stride, 1), TICKS - 1)
            found = self._corrected(flat, to, entries + slope * (to - tick))
            is_plain = found is not None and (abs(found[1]) > 1).sum() == (abs(roots) > 1).sum()
            if not is_plain and stride > 1:
                stride, is_closing = stride // 2, True
                continue
            if not is_plain:
                yield from guesses_beside(self.family, self.value(tick), entries, found is None)
            if found is None:
                return
            slope, tick, (entries, roots) = (found[0] - entries) / (to - tick), to, found
            stride, is_closing = stride if is_closing else min(4 * stride, _STRIDE), False
            if (key := (tick, direction, *entries.round(6).tolist())) in self._seen:
                return
            self._seen.add(key)
