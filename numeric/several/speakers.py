"""One step of finite communities. Counts of speakers are at [replicate, community, grammar]."""

import numpy as np

from numeric.agents import draw
from numeric.errors import LimitError
from numeric.protocols import Floats, Ints
from numeric.several.communities import Communities

#: NumPy draws without replacement only from fewer than this.
_MAX_RENEWED = 10**9
#: The utterances that are drawn at once.
_BATCH = 1 << 18


def renewed(
    people: Communities, point: int, counts: Ints, agents: bool, rng: np.random.Generator
) -> Ints:
    """Speakers chosen at random make way for learners, who hear the communities as they were.

    Where the turnover is no whole number of speakers, it is rounded at random, without bias.
    """
    sizes, turnover = counts.sum(axis=2), people.renewal[point, 0]
    shares, born, stay = counts / sizes[..., None], sizes, 0 * counts
    if turnover < 1:
        if sizes.max() >= _MAX_RENEWED:
            raise LimitError(
                f"a community of {sizes.max():,} is past the limit of {_MAX_RENEWED - 1:,} for "
                "one with turnover. Use a smaller size."
            )
        born = np.floor(turnover * sizes + rng.random(sizes.shape)).astype(int).clip(max=sizes)
        wanted, others = sizes - born, sizes
        for g in range(people.grammars):
            others = others - counts[..., g]
            stay[..., g] = rng.hypergeometric(counts[..., g], others, wanted)
            wanted = wanted - stay[..., g]
    if agents:
        return stay + raised(people, point, shares, born, rng)
    chances = people.learned(np.full(len(counts), point), shares)
    return np.asarray(stay + rng.multinomial(born, chances / chances.sum(axis=2, keepdims=True)))


def raised(
    people: Communities, point: int, shares: Floats, born: Ints, rng: np.random.Generator
) -> Ints:
    """The grammars of `born[replicate, community]` real agents. For each teacher, an agent draws a
    community by contact, and then one of its speakers by fitness."""
    _, parts, grammars = shares.shape
    ends, sources, places = people.links.ends, people.links.sources, people.links.places
    bounds = np.concatenate([[0], people.table[point, places].cumsum()])
    weights = people.table[point, people.fitness] if people.fitness.size else np.ones(grammars)
    appeal = (shares * (weights if weights.ndim == 1 else shares @ weights.T)).reshape(-1, grammars)
    counts = np.zeros(shares.size, int)
    for communities, _, at, learners in people.members:
        assert learners is not None
        K, teachers, own = learners.K, learners.teachers or learners.K, int(at[point])
        lasts, batch = born[:, communities].cumsum(), max(1, _BATCH // K, len(appeal) // K)
        for first in range(0, lasts[-1], batch):
            homes = np.searchsorted(lasts, np.arange(first, min(first + batch, lasts[-1])), "right")
            offset, home = homes // len(communities) * parts, communities[homes % len(communities)]
            low, high = bounds[ends[home]], bounds[ends[home + 1]]
            spot = low + (high - low) * rng.random((teachers, 1, len(home)))
            link = np.searchsorted(bounds, np.minimum(spot, np.nextafter(high, 0)), "right") - 1
            speaks = draw(appeal, offset + sources[link], rng.random(link.shape)).astype(np.intp)
            said = rng.random((teachers, K // teachers, len(home)))
            heard = draw(learners.emissions(own), speaks, said).reshape(K, -1)
            learned = learners.learn(own, heard, rng)
            counts += np.bincount((offset + home) * grammars + learned, minlength=shares.size)
    return counts.reshape(shares.shape)
