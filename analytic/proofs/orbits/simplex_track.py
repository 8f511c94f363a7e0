"""Following an orbit of many grammars in ball arithmetic.

A plain step multiplies the error by the degree of the map. While the orbit stays in a small box,
the mean value theorem on that box multiplies its length only by about the spectral radius.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from flint import arb, arb_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly
from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.models.states import State
from analytic.proofs.orbits.norms import Norm
from analytic.results.shares import Enclosed, enclosure
from analytic.systems.rings import times
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import SimplexMap

#: The limit on generations × multiplications in each, counted at 256 bits.
MAX_WORK = 4e9
#: A box is worth its Jacobian if the orbit should stay in it for so many generations.
_STAY = 16
#: A box is given up once it has multiplied the error by e to this power.
_LOSS = 8
#: Past this width × degree², the Jacobian on a box says little.
_WIDEST = 1
_BOX_BITS = 128


def work(rule: SimplexMap, bits: int) -> float:
    """Of one generation."""
    return float((rule.cost + 3_000) * max(1, bits / 256) ** 1.2)


def _in_box(rule: SimplexMap, heard: Sequence[arb], width: float) -> Iterator[list[arb]]:
    """The next generations, for as long as each entry of the signal stays within a relative
    `width` of `heard`. The true signal is always within `error` of a state in `centre`."""
    live = [u for u, chance in enumerate(heard) if not chance.is_zero()]
    with balls.precision(_BOX_BITS):
        sides = [chance.mid() * arb(1, width) for chance in heard]
        partials = rule.partials(sides)
        slopes = arb_mat([partials[u] for u in live])
        # Two distributions differ by a vector of sum 0, so any common row may be taken off.
        slopes -= (arb_mat(len(live), len(live), [1] * len(live) ** 2) * slopes / len(live)).mid()
        square = arb_mat([[line[u] for u in live] for line in (slopes * rule.signal).tolist()])
        norm = Norm(square)
        stretch = sum(norm.stretch(square), arb(0))
    error = arb(0)
    # The orbit may have slowed down by then, so that a narrower box does better.
    lifetime = (
        max(_STAY, _LOSS / max(float(stretch.max(1).log()), 1e-9)) if stretch.is_finite() else 0
    )
    for _ in range(int(lifetime)):
        total = sum((chance.mid() for chance in heard), arb(0))
        centre = [chance.mid() / total for chance in heard]
        error = (stretch * error + norm.length([heard[u] - centre[u] for u in live])).upper()
        offsets = norm.around(error)
        if not all(sides[u].contains(centre[u] + d) for u, d in zip(live, offsets, strict=True)):
            return
        after = rule.image(centre)
        shares = [a + b for a, b in zip(after, times(offsets, slopes), strict=True)]
        yield shares
        if live != [
            u for u, chance in enumerate(times(shares, rule.signal)) if not chance.is_zero()
        ]:
            return
        heard = times(after, rule.signal)


def follow(rules: Iterable[SimplexMap], shares: Sequence[arb]) -> Iterator[list[arb]]:
    """The next generations of a state, at the working precision."""
    for rule, run in groupby(rules):
        boxed: Iterator[list[arb]] = iter(())
        before: list[arb] = []
        for count, _ in enumerate(run):
            heard, after = times(shares, rule.signal), next(boxed, None)
            if after is None and count >= _STAY and rule.degree > 1:
                width = _STAY * _pace(before, heard) + 1e-12
                if width * rule.degree**2 < _WIDEST:
                    after = next(boxed := _in_box(rule, heard, width), None)
            shares, before = after or rule.image(heard), heard
            yield shares


def _pace(before: Sequence[arb], after: Sequence[arb]) -> float:
    """About the largest relative change."""
    pairs = [(a, b) for a, b in zip(before, after, strict=True) if not (a + b).is_zero()]
    changes = (abs(a - b) / b for a, b in pairs)
    return max((float(c.upper()) if c.is_finite() else 1.0 for c in changes), default=0.0)


@dataclass(frozen=True, eq=False)
class Track(FieldsOnly):
    """The generations after `start`, each of which learns under its own model."""

    start: Enclosed | State
    models: tuple[Description, ...]

    def states(self, bits: int) -> Sequence[Sequence[arb]]:
        """Every share has a relative error under 2^-bits."""
        known, states = vars(self).get("_known", (0, []))
        if known >= bits:
            return states  # type: ignore[no-any-return]
        distinct = {id(model): model for model in self.models}
        made = {key: map_of(model) for key, model in distinct.items()}
        rules = [made[id(model)] for model in self.models]
        guard = 32 + min(256, sum(rule.degree.bit_length() for rule in rules))
        while True:
            if sum(work(rule, bits + guard) for rule in rules) > MAX_WORK:
                raise LimitError(
                    f"{len(rules):,} generations of {self.models[0]} at {bits + guard:,} bits are "
                    "past the limit on certified work. Use fewer generations or digits, or the "
                    "float backend."
                )
            states = []
            with balls.precision(bits + guard):
                for shares in follow(rules, enclosure(self.start, bits + guard)):
                    if not all(balls.is_accurate(share, bits) for share in shares):
                        break
                    states.append(shares)
                else:
                    vars(self)["_known"] = bits, states
                    return states
            guard = int(guard * min(4, 0.5 + len(rules) / (len(states) + 1)))


@dataclass(frozen=True, eq=False)
class Visit(Enclosed):
    track: Track
    index: int

    def _enclose(self, bits: int) -> Sequence[arb]:
        return self.track.states(bits)[self.index]
