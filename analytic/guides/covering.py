"""Guessing a short condition from a table of cases.

Each row of the table gives the signs of some quantities, and says whether the condition should hold
there. The guess always agrees with the table. `proofs.claims.cases` then checks it everywhere.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

from analytic.proofs.claims.cases import RELATIONS, SignFormula, Signs
from analytic.signs.syntax import Unsettled

_MOST_PAIRED = 250


class _Literal(NamedTuple):
    """Quantity number `quantity` has one of `signs`."""

    quantity: int
    signs: tuple[int, ...]
    cost: float
    #: Bit sets of the rows where it holds, and where it holds or is undefined.
    surely: int
    possibly: int


def shortest(rows: Iterable[tuple[Signs, bool]], costs: Sequence[float]) -> SignFormula:
    """Raises `Unsettled` if the signs do not tell the two kinds of row apart."""
    table = sorted(set(rows), key=repr)
    wanted = sum(1 << k for k, (_, truth) in enumerate(table) if truth)
    others = (1 << len(table)) - 1 - wanted
    direct = _cover(_literals(table, costs, False), wanted, others)
    opposite = _cover(_literals(table, costs, True), others, wanted)
    is_opposite = _cost(*opposite) < _cost(*direct) - 1
    groups = opposite if is_opposite else direct
    return SignFormula([[(one.quantity, one.signs) for one in g] for g in groups], is_opposite)


def _literals(
    table: Sequence[tuple[Signs, bool]], costs: Sequence[float], negated: bool
) -> list[_Literal]:
    """The cheapest for each set of rows. If `negated`, the rows are those where it fails."""
    found: dict[tuple[int, int], _Literal] = {}
    for quantity in sorted(range(len(costs)), key=costs.__getitem__):
        where = dict.fromkeys((-1, 0, 1, None), 0)
        for k, (signs, _) in enumerate(table):
            where[signs[quantity]] |= 1 << k
        for rank, relation in enumerate(RELATIONS):
            surely = sum(where[sign] for sign in (-1, 0, 1) if (sign in relation) != negated)
            rows = surely, surely | where[None]
            found.setdefault(rows, _Literal(quantity, relation, costs[quantity] + rank / 50, *rows))
    return list(found.values())


def _cost(*groups: Sequence[_Literal]) -> float:
    return sum(literal.cost for group in groups for literal in group)


def _cover(literals: Sequence[_Literal], wanted: int, others: int) -> list[tuple[_Literal, ...]]:
    def reach(group: Sequence[_Literal]) -> int:
        return reduce(operator.and_, (literal.surely for literal in group), wanted)

    def stray(group: Sequence[_Literal]) -> int:
        return reduce(operator.and_, (literal.possibly for literal in group), others)

    def union(groups: Iterable[Sequence[_Literal]]) -> int:
        return reduce(operator.or_, map(reach, groups), 0)

    if not wanted or not others:
        return [()] if wanted else []
    useful = [one for one in literals if one.surely & wanted]
    short = [*((one,) for one in useful), *combinations(useful[:_MOST_PAIRED], 2)]
    groups = [group for group in short if not stray(group) and reach(group)]
    covered = 0
    while rest := wanted & ~covered:
        # Grow a conjunction around one row, each time by what rules out the most for its cost.
        true = [one for one in useful if one.surely & rest & -rest]
        grown: list[_Literal] = []
        while left := stray(grown):
            gains = {
                one: (left & ~one.possibly).bit_count()
                * reach([*grown, one]).bit_count() ** 2
                / one.cost
                for one in true
            }
            if not any(gains.values()):
                raise Unsettled("the condition has no closed form")
            grown.append(max(gains, key=gains.__getitem__))
        for one in sorted(grown, key=lambda one: -one.cost):
            if not stray(fewer := [other for other in grown if other is not one]):
                grown = fewer
        groups.append(tuple(grown))
        covered |= reach(grown)
    cheapest = {reach(g): g for g in sorted(groups, key=_cost, reverse=True)}
    chosen: list[tuple[_Literal, ...]] = []
    while rest := wanted & ~union(chosen):
        chosen.append(
            cheapest[max(cheapest, key=lambda r: (r & rest).bit_count() / _cost(cheapest[r]))]
        )
    for group in sorted(chosen, key=_cost, reverse=True):
        if union(fewer_groups := [other for other in chosen if other is not group]) == wanted:
            chosen = fewer_groups
    widest = sorted(cheapest, key=int.bit_count, reverse=True)[:_MOST_PAIRED]
    exact = [[cheapest[r]] for r in widest if r == wanted]
    exact += [[cheapest[r], cheapest[s]] for r, s in combinations(widest, 2) if r | s == wanted]
    return min([*exact, chosen], key=lambda groups: _cost(*groups))
