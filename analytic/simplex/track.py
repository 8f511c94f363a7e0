"""Following an orbit of many grammars in ball arithmetic.

A plain step multiplies the error by the degree of the map. While the orbit stays in a small box,
the mean value theorem on that box multiplies it only by about the size of the Jacobian.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from flint import arb, arb_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly
from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.simplex.maps import SimplexMap, map_of
from analytic.simplex.rings import times
from analytic.simplex.shares import Enclosed, enclosure
from analytic.simplex.states import State

#: The limit on generations × multiplications in each, counted at 256 bits.
MAX_WORK = 4e9
#: A box is worth its Jacobian if the orbit should stay in it for so many generations.
_STAY = 32


def work(rule: SimplexMap, bits: int) -> float:
    """Of one generation."""
    return float((rule.cost + 3_000) * max(1, bits / 256) ** 1.2)


class _Box:
    def __init__(self, rule: SimplexMap, heard: Sequence[arb], width: float) -> None:
        self.rule = rule
        with balls.precision(64):
            self.sides = [chance.mid() * arb(1, width) for chance in heard]
            partials = arb_mat(rule.partials(self.sides))
            # Two distributions differ by a vector of sum 0, so any common row may be taken off.
            mean = arb_mat([[chance.mid() for chance in heard]] * len(heard)) * partials.mid()
            self.slopes = partials - mean.mid()

    def step(self, heard: Sequence[arb]) -> list[arb] | None:
        total = sum((chance.mid() for chance in heard), arb(0))
        centre = [chance.mid() / total for chance in heard]
        triples = list(zip(self.sides, heard, centre, strict=True))
        if not all(side.contains(a) and side.contains(b) for side, a, b in triples):
            return None
        moved = times([a - b for _, a, b in triples], self.slopes)
        return [a + b for a, b in zip(self.rule.image(centre), moved, strict=True)]


def follow(rules: Iterable[SimplexMap], shares: Sequence[arb]) -> Iterator[list[arb]]:
    """The next generations of a state, at the working precision."""
    box, before = None, None
    for count, rule in enumerate(rules):
        heard, width = times(shares, rule.signal), 0.25 / rule.degree
        after = box.step(heard) if box and box.rule is rule else None
        is_slow = before is not None and before[0] is rule and count >= _STAY and rule.degree > 1
        if after is None and is_slow and before and _is_near(heard, before[1], width / _STAY):
            box = _Box(rule, heard, width)
            after = box.step(heard)
        shares, before = after or rule.image(heard), (rule, heard)
        yield shares


def _is_near(these: Sequence[arb], those: Sequence[arb], tolerance: float) -> bool:
    return all(abs(a - b) <= tolerance * b for a, b in zip(these, those, strict=True))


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
