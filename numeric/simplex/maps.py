"""The map of many grammars at one parameter point. States are rows.

The map is f(x) = F(x·signal). The *signal* is a matrix that turns shares into what a learner hears,
such as the chance of each utterance type. Each entry of that is a *channel*. F is a polynomial in
the channels whose terms all have one degree.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from numeric.errors import LimitError, spelled
from numeric.protocols import Floats, Ints, Mask

#: The most numbers in one table: 800 MB.
MAX_ENTRIES = 100_000_000
#: How many numbers a temporary array is kept to.
CHUNK = 2_000_000


def check_entries(entries: int, grammars: int, size: str, remedy: str) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"{grammars:,} grammars with {size} need a table of {spelled(entries)} numbers, past "
            f"the limit of {MAX_ENTRIES:,}. Use {remedy}."
        )


class FloatMap(ABC):
    """Each kind of learner gives its own F, and this class makes steps and slopes of it."""

    #: The number of grammars.
    size: int
    #: How many lists of shares, each with a sum of 1, a state is made of.
    parts = 1
    #: The degree of F.
    degree: int
    #: None where F takes the shares themselves.
    signal: Floats | None = None
    #: About how many multiplications one row of `image` takes.
    cost: int
    #: About how many numbers its tables hold.
    entries: int
    #: About how many numbers one row needs in passing.
    width: int
    #: True where the learner acts on one utterance alone, whatever the degree.
    is_copying = False

    @abstractmethod
    def image(self, heard: Floats) -> Floats:
        """F at each row of channels."""

    @abstractmethod
    def partials(self, heard: Floats) -> Floats:
        """d F[h] / d heard[u] at [row, u, h]. Adding the same to every u changes nothing."""

    @abstractmethod
    def learnable(self, spoken: Mask) -> Mask:
        """The grammars that can be learned from these, however small the chance.

        Only a count learner with several teachers may mark one that cannot.
        """

    @property
    def channels(self) -> int:
        """The number of F's arguments."""
        return self.size if self.signal is None else self.signal.shape[1]

    @property
    def is_affine(self) -> bool:
        """True only where f is sure to be a matrix acting on the shares."""
        return self.degree == 1 or self.is_copying

    def successors(self, spoken: Mask) -> Mask:
        """`learnable` for each row. In a step, a share of 0 may be one that has underflowed."""
        known: dict[bytes, Mask] = vars(self).setdefault("_successors", {})
        for row in spoken:
            if row.tobytes() not in known:
                known[row.tobytes()] = self.learnable(row)
        return np.array([known[row.tobytes()] for row in spoken]).reshape(spoken.shape)

    def heard(self, shares: Floats) -> Floats:
        return shares if self.signal is None else shares @ self.signal

    def sums(self, rows: Floats) -> Floats:
        """For each entry, the sum of its part."""
        if self.parts == 1:
            return np.asarray(rows.sum(axis=1, keepdims=True))
        each = self.size // self.parts
        return np.asarray(rows.reshape(-1, each) @ np.ones(each)).repeat(each).reshape(rows.shape)

    def scaled(self, shares: Floats) -> Floats:
        return shares / self.sums(shares)

    def step(self, shares: Floats) -> Floats:
        after = in_chunks(self.image, self.heard(shares), self.width)
        # An error in the sum would be multiplied by the degree in every generation.
        return self.scaled(after)

    def slopes(self, shares: Floats) -> Floats:
        """How f moves as what is heard moves towards each channel, at [row, channel, grammar].

        `heard(slopes(x))` is square, and its eigenvalues are 0 and those of f within the simplex.
        """
        heard = self.heard(shares)
        partials = in_chunks(self.partials, heard, self.width * self.channels)
        return np.asarray(partials - heard[:, None, :] @ partials)


def in_chunks(work: Callable[..., Floats], rows: Floats | Ints, width: int) -> Floats:
    """`work` on as many rows at a time as keep its temporary arrays small."""
    count = max(1, CHUNK // width)
    if len(rows) <= count:
        return work(rows)
    return np.concatenate([work(rows[i : i + count]) for i in range(0, len(rows), count)])


def stochastic_square(matrix: Floats) -> Floats:
    squared = matrix @ matrix
    return np.asarray(squared / squared.sum(axis=-1, keepdims=True))
