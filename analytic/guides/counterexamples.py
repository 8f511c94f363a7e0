"""Where to look for a counterexample. Nothing here can prove anything."""

import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, product

from analytic.algebra.intervals import End, along_range

Domain = Mapping[str, tuple[End, End]]

_INSIDE = tuple(Fraction(*pair) for pair in ((1, 2), (1, 4), (3, 4), (9, 10), (1, 10)))
_ENDS = (Fraction(0), Fraction(1))
_FIRST, _FURTHER = 27, 3_000
_PER_TEACHER = (*range(1, 41), 50, 64, 100, 101, 200, 500, 1000)


def placed(domain: Domain, shares: Sequence[Fraction]) -> dict[str, Fraction]:
    """The point that lies these shares of the way along each range."""
    spans = zip(domain.items(), shares, strict=True)
    return {name: along_range(span, share) for (name, span), share in spans}


def first_points(domain: Domain) -> Iterator[dict[str, Fraction]]:
    """A few simple points inside, which make the best counterexamples, and then the corners."""
    inside = _INSIDE if len(domain) < 3 else _INSIDE[:3]
    for values in (inside, _ENDS) if domain else (inside,):
        for shares in islice(product(values, repeat=len(domain)), _FIRST):
            yield placed(domain, shares)


def further_points(
    domain: Domain, listed: Sequence[int] | None, teachers: int
) -> Iterator[tuple[int | None, dict[str, Fraction]]]:
    """Seeded random points, each with a value of K. Many lie next to an end, or on it.

    `listed` holds the values of K. It is None if the model has its own, and empty for every K.
    """
    sizes: Sequence[int | None] = [None] if listed is None else listed
    sizes = sizes or [n * teachers for n in _PER_TEACHER]
    draw = random.Random(0)

    def share() -> Fraction:
        scale = draw.choice((4, 10, 20, 100, 1000))
        near = Fraction(draw.randint(0, draw.choice((min(scale, 9), scale))), scale)
        return draw.choice((near, 1 - near))

    for turn in range(_FURTHER if domain else len(sizes)):
        yield sizes[turn % len(sizes)], placed(domain, [share() for _ in domain])
