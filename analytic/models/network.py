"""Who hears whom, in flat arrays, so that a large network needs no object for each link."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, Self

from analytic.errors import InputError, LimitError, quoted, suggestion
from analytic.models.expression import Expr

#: The most pairs of a community and another that it hears.
MAX_LINKS = 20_000_000

#: The communities that one community hears, by their places, each with the chance that it does.
Contacts = tuple[tuple[int, Expr], ...]


@dataclass(frozen=True, eq=False)
class Pairs:
    """An edge list. It prints as it is typed."""

    #: Each name once, in the order in which they come.
    names: list[str]
    #: An array with a row for each pair, which holds two places among the names.
    ends: Any

    @classmethod
    def of(cls, flat: Any) -> Self:
        """From the names of all the pairs in one list, or in one array of whole numbers."""
        import numpy as np

        if isinstance(flat, np.ndarray):
            numbers, ends = np.unique(flat, return_inverse=True)
            firsts = np.full(len(numbers), len(ends))
            np.minimum.at(firsts, ends, np.arange(len(ends)))
            order = firsts.argsort()
            return cls(
                list(map(str, numbers[order].tolist())), order.argsort()[ends].reshape(-1, 2)
            )
        places = {name: place for place, name in enumerate(dict.fromkeys(flat))}
        ends = np.fromiter(map(places.__getitem__, flat), np.intp, len(flat))
        return cls(list(map(str, places)), ends.reshape(-1, 2))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((self.names[a], self.names[b]) for a, b in self.ends.tolist())

    def __str__(self) -> str:
        return ";".join(map(",".join, self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pairs):
            return False
        return self.names == other.names and bool(self.ends.tobytes() == other.ends.tobytes())

    def __hash__(self) -> int:
        return len(self.ends)


@dataclass(frozen=True)
class Network:
    """Community j hears `sources[i]` with the chance `chances[places[i]]`, for i from `ends[j]` up
    to `ends[j + 1]`. The first three are of the type `array`, which is quick to compare."""

    ends: Sequence[int]
    sources: Sequence[int]
    places: Sequence[int]
    #: Each different expression once, in the order in which they come.
    chances: Sequence[Expr]

    @classmethod
    def of_rows(cls, rows: Sequence[Contacts]) -> Self:
        seen: dict[Expr, int] = {}
        places = [seen.setdefault(chance, len(seen)) for _, chance in chain.from_iterable(rows)]
        sources = [source for source, _ in chain.from_iterable(rows)]
        ends = accumulate(map(len, rows), initial=0)
        return cls(array("i", ends), array("i", sources), array("i", places), list(seen))

    @classmethod
    def mixed(cls, network: str | Pairs, places: Mapping[str, int], mixing: Expr) -> Self:
        """Several communities that each share `mixing` equally among their neighbours."""
        import numpy as np

        count = len(places)
        first, second = _links(network, places)
        own = np.arange(count)
        keys = np.concatenate([first * count + second, second * count + first, own * (count + 1)])
        keys.sort()
        hearers, sources = np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)
        neighbours = np.bincount(hearers) - 1
        for place in np.flatnonzero(neighbours == 0).tolist():
            raise InputError(
                f"the community {quoted(list(places)[place])} has no neighbour in the network. "
                "Link it to another, or leave it out."
            )
        counts = list(dict.fromkeys(neighbours.tolist()))
        numbers = np.zeros(count, np.intp)
        numbers[counts] = 1 + np.arange(len(counts))
        chosen = numbers[neighbours][hearers] * (hearers != sources)
        columns = np.append(0, (neighbours + 1).cumsum()), sources, chosen
        ends, heard, kinds = (array("i", own.astype(np.intc).tobytes()) for own in columns)
        return cls(ends, heard, kinds, [1 - mixing, *(mixing / n for n in counts)])

    def row(self, hearer: int) -> Contacts:
        own = slice(self.ends[hearer], self.ends[hearer + 1])
        chances = map(self.chances.__getitem__, self.places[own])
        return tuple(zip(self.sources[own], chances, strict=True))

    @cached_property
    def rows(self) -> tuple[Contacts, ...]:
        return tuple(map(self.row, range(len(self.ends) - 1)))

    def __hash__(self) -> int:
        return len(self.sources)


def _links(network: str | Pairs, places: Mapping[str, int]) -> Any:
    """Two arrays, with the places of the two ends of each link."""
    import numpy as np

    count = len(places)
    if isinstance(network, Pairs):
        for name in (name for name in network.names if name not in places):
            remedy = suggestion(name, list(places)[:12])
            raise InputError(f"network names {quoted(name)}, which is no community. {remedy}")
        return np.array(list(map(places.__getitem__, network.names)), np.int64)[network.ends.T]
    if network != "complete":
        first = np.arange(count - (network == "line"))
        return first, (first + 1) % count
    if count * (count - 1) > MAX_LINKS:
        raise LimitError(
            f"a complete network of {count:,} communities is past the limit of {MAX_LINKS:,} "
            "links. Use fewer communities, network=ring, or a list of links."
        )
    return np.triu_indices(count, 1)
