"""Following an orbit: in fractions while they are short, and then in ball arithmetic.

A plain step may multiply the error by the degree of the map. While the orbit stays in a small box,
the mean value theorem on that box multiplies its length only by about the spectral radius.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat

from flint import arb, arb_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, height_bits
from analytic.errors import LimitError
from analytic.models.states import runs
from analytic.progress import report
from analytic.systems.rings import radius_bounds, times
from analytic.systems.system import Enclosed, Point, System, enclosure

#: A function that guesses P from a Jacobian in floats.
Basis = Callable[[list[list[float]]], list[list[float]]]


class Norm:
    """A vector d is measured by the length of d·P, for a matrix P that suits a Jacobian.

    Any invertible P gives true bounds, so P may be guessed. A good one makes the Jacobian stretch
    lengths by little more than its spectral radius.
    """

    def __init__(self, jacobian: arb_mat, basis: Basis) -> None:
        self._basis = arb_mat(basis([list(map(float, line)) for line in jacobian.tolist()]))
        self._inverse = self._basis.inv()
        #: The most that each entry of a vector of length 1 can be.
        self.reach = [euclidean(column) for column in self._inverse.transpose().tolist()]

    def length(self, vector: Sequence[arb]) -> arb:
        """An upper bound on the length of the vector."""
        return euclidean(times(vector, self._basis))

    def around(self, radius: arb) -> list[arb]:
        """A box that holds every vector of at most this length."""
        return [arb(0, (radius * each).upper()) for each in self.reach]

    def stretch(self, matrix: arb_mat) -> tuple[arb, arb]:
        """Bounds on how much the midpoint lengthens a vector, and on what the radius may add."""
        own = self._inverse * matrix * self._basis
        middle = own.mid()
        largest = radius_bounds(middle * middle.transpose(), 40)[1]
        return largest.sqrt().upper(), euclidean((own - middle).entries())


def euclidean(entries: Sequence[arb]) -> arb:
    """An upper bound on the length of a vector."""
    return sum((entry.abs_upper() ** 2 for entry in entries), arb(0)).sqrt().upper()


#: The limit on generations × multiplications in each, counted at 256 bits.
MAX_WORK = 4e9
#: The limit on generations × working bits^1.5, for an orbit that loses bits with every step.
_MAX_LOSING_WORK = 2e11
#: For how many generations an exact orbit is watched for a return.
_EXACT_STEPS = 64
#: A box is worth its Jacobian if the orbit should stay in it for so many generations.
_STAY = 16
#: A box is given up once it has multiplied the error by e to this power.
_LOSS = 8
#: Past this width × spread², the Jacobian on a box says little.
_WIDEST = 1
_BOX_BITS = 128


def orbit_points(systems: Sequence[System], start: Point, bits: int, basis: Basis) -> list[Point]:
    """The start, and the state after each system in turn, accurate to `bits` or exact."""
    points, spent = [start], 0
    for system in systems:
        each, in_all = system.exact_bits
        if spent > in_all or (after := system.exactly(points[-1], each)) is None:
            break
        spent += sum(max(0, height_bits(share) - 256) for share in after)
        points.append(after)
    track = Track(points[-1], tuple(systems[len(points) - 1 :]), basis)
    return [*points, *(Visit(track, index) for index in range(len(track.states(bits))))]


def visits(system: System, start: Point, count: int) -> list[Point]:
    """The next `count` states, which are computed only when their balls are asked for."""
    track = Track(start, (system,) * count)
    return [Visit(track, index) for index in range(count)]


def exact_cycle(
    system: System, start: Point, most: int, steps: int = _EXACT_STEPS
) -> tuple[list[Point], list[Point]]:
    """The states that fractions of about `most` bits reach from `start`, and the cycle among them.

    The cycle is empty unless the orbit comes back to a state within `steps` generations.
    """
    visited = [start]
    while len(visited) <= steps and (after := system.exactly(visited[-1], most)):
        if after in visited:
            return visited, visited[visited.index(after) :]
        visited.append(after)
    return visited, []


def follow(
    systems: Iterable[System], shares: list[arb], basis: Basis | None = None
) -> Iterator[list[arb]]:
    """The next generations of a state, at the working precision. Boxes need a `basis`."""
    for _, run in groupby(systems, id):
        boxed: Iterator[list[arb]] = iter(())
        before: list[arb] = []
        for count, system in enumerate(run):
            after = next(boxed, None)
            if after is None and basis and count >= _STAY and system.spread > 1:
                heard = times(shares, system.signal)
                width = _STAY * _pace(times(before, system.signal), heard) + 1e-12
                if width * system.spread**2 < _WIDEST:
                    after = next(boxed := _in_box(system, heard, width, basis), None)
            if after is None:
                after = system.step(shares)
                # Balls that the map takes into themselves hold the rest of the orbit.
                if all(map(arb.contains, shares, after)):
                    boxed = repeat(after)
            before, shares = shares, after
            yield shares


def _in_box(
    system: System, heard: Sequence[arb], width: float, basis: Basis
) -> Iterator[list[arb]]:
    """The next generations, for as long as each entry of the signal stays within a relative
    `width` of `heard`. The true signal is always within `error` of a state in `centre`."""
    live, parts = _live(heard), runs(system.distributions)
    owners = [k for k, run in enumerate(parts) for _ in run]
    sizes = Counter(owners[u] for u in live)
    with balls.precision(_BOX_BITS):
        sides = [chance.mid() * arb(1, width) for chance in heard]
        partials = system.partials(sides)
        slopes = arb_mat([partials[u] for u in live])
        # Two distributions differ by a vector of sum 0, so any common row may be taken off.
        means = [[(owners[u] == owners[v]) / sizes[owners[u]] for v in live] for u in live]
        common = (arb_mat(means) * slopes).mid().tolist()
        rows = dict(zip((owners[u] for u in live), common, strict=True))
        slopes -= arb_mat([rows[owners[u]] for u in live])
        square = arb_mat([[line[u] for u in live] for line in (slopes * system.signal).tolist()])
        norm = Norm(square, basis)
        stretch = sum(norm.stretch(square), arb(0))
    error = arb(0)
    # The orbit may have slowed down by then, so that a narrower box does better.
    lifetime = max(_STAY, _LOSS / max(float(stretch.max(1).log()), 1e-9))
    for _ in range(int(lifetime) if stretch.is_finite() else 0):
        totals = [sum((heard[u].mid() for u in run), arb(0)) for run in parts]
        centre = [chance.mid() / totals[k] for chance, k in zip(heard, owners, strict=True)]
        error = (stretch * error + norm.length([heard[u] - centre[u] for u in live])).upper()
        offsets = norm.around(error)
        if not all(sides[u].contains(centre[u] + d) for u, d in zip(live, offsets, strict=True)):
            return
        after = system.image(centre)
        shares = [a + b for a, b in zip(after, times(offsets, slopes), strict=True)]
        yield shares
        if live != _live(times(shares, system.signal)):
            return
        heard = times(after, system.signal)


def _live(heard: Sequence[arb]) -> list[int]:
    return [u for u, chance in enumerate(heard) if not chance.is_zero()]


def _pace(before: Sequence[arb], after: Sequence[arb]) -> float:
    """About the largest relative change from one signal to the next."""
    pairs = [(a, b) for a, b in zip(before, after, strict=True) if not (a + b).is_zero()]
    changes = (abs(a - b) / b for a, b in pairs)
    return max((float(c.upper()) if c.is_finite() else 1.0 for c in changes), default=0.0)


@dataclass(frozen=True, eq=False)
class Track(FieldsOnly):
    """The generations after `start`, one for each system. Their balls are computed together."""

    start: Point
    systems: tuple[System, ...]
    basis: Basis | None = None

    def states(self, bits: int) -> list[list[arb]]:
        """The states, in which every share has a relative error under 2^-bits."""
        known: tuple[int, list[list[arb]]] = vars(self).get("_known", (0, []))
        if known[0] < bits:
            vars(self)["_known"] = known = bits + 8, self._compute(bits + 8)
        return known[1]

    def _compute(self, bits: int) -> list[list[arb]]:
        length = len(self.systems)
        lost = sum((system.spread - 1).bit_length() for system in self.systems[:256])
        guard = max(64, 32 + min(256, lost))
        while True:
            if sum(system.work(bits + guard) for system in self.systems) > MAX_WORK:
                raise LimitError(
                    f"{length:,} generations of this model at {bits + guard:,} bits are past the "
                    "limit on certified work. Use fewer generations or digits, or the float "
                    "backend."
                )
            states = []
            with balls.precision(bits + guard):
                for shares in follow(self.systems, enclosure(self.start, bits + guard), self.basis):
                    if not all(map(balls.is_accurate, shares, repeat(bits))):
                        break
                    states.append(shares)
                    report("following the orbit", len(states), length)
            if len(states) == length:
                report("")
                return states
            # Bits are lost at a steady rate where the map stretches, or squeezes towards an end.
            rate = 1.25 * guard / (len(states) + 1)
            most = int(min((_MAX_LOSING_WORK / rate**1.5) ** 0.4, balls.MAX_EXTRA_BITS / rate))
            if length > most and guard >= 4096:
                raise LimitError(
                    "this orbit loses digits with every step, and certifying so many generations "
                    f"is past the limit. Use {max(len(states), 9 * most // 10):,} or fewer, "
                    "or the float backend."
                )
            guard = max(3 * guard // 2, min(8 * guard, int(rate * length)))


@dataclass(frozen=True, eq=False)
class Visit(Enclosed):
    """The state after `index + 1` steps along a track."""

    track: Track
    index: int

    def balls(self, bits: int) -> Sequence[arb]:
        return self.track.states(bits)[self.index]
