"""The classes of a chain's states and their periods, which depend only on which steps are possible.

A set of states is a bit mask, and `support[i]` is the set that i can move to in one step.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

States = tuple[int, ...]


class Classes(NamedTuple):
    """The communicating classes, in the order of their first states."""

    recurrent: tuple[States, ...]
    transient: tuple[States, ...]

    @property
    def transient_states(self) -> States:
        return tuple(sorted(state for members in self.transient for state in members))


def mask_of(flags: Iterable[object]) -> int:
    """The set of places at which `flags` is true."""
    return sum(1 << place for place, flag in enumerate(flags) if flag)


def members_of(mask: int) -> States:
    return tuple(place for place in range(mask.bit_length()) if mask >> place & 1)


def reachable(support: Sequence[int]) -> list[int]:
    """Where each state can be after any number of steps, none included (Warshall)."""
    reach = [mask | 1 << state for state, mask in enumerate(support)]
    for via in range(len(reach)):
        bit, onward = 1 << via, reach[via]
        reach = [mask | onward if mask & bit else mask for mask in reach]
    return reach


def classify(support: Sequence[int]) -> Classes:
    """Two states communicate exactly if they reach the same set.

    >>> classify([0b010, 0b001, 0b110])
    Classes(recurrent=((0, 1),), transient=((2,),))
    """
    groups: dict[int, list[int]] = {}
    for state, mask in enumerate(reachable(support)):
        groups.setdefault(mask, []).append(state)
    closed = {tuple(group): mask.bit_count() == len(group) for mask, group in groups.items()}
    return Classes(
        tuple(group for group in closed if closed[group]),
        tuple(group for group in closed if not closed[group]),
    )


def period(support: Sequence[int], members: States) -> int:
    """The gcd of the lengths of the cycles in a recurrent class."""
    if any(support[state] >> state & 1 for state in members):
        return 1
    depth, queue, common = {members[0]: 0}, [members[0]], 0
    for state in queue:
        for following in members_of(support[state]):
            if following not in depth:
                depth[following] = depth[state] + 1
                queue.append(following)
            common = math.gcd(common, depth[state] + 1 - depth[following])
    return common
