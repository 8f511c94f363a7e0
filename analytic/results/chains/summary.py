"""Everything that is printed of a chain, gathered once for every format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from analytic.errors import LangdynError, Undecided
from analytic.results.chains.markov import MarkovChain

Part = TypeVar("Part")


class Summary:
    """A part that is past a limit is None, and `omitted` says why. The others still stand."""

    def __init__(self, chain: MarkovChain) -> None:
        self.omitted: dict[str, str] = {}
        self.is_undecided = False
        self._hint = " K has none: add one, as in K=10." * ("K" in chain.symbols)
        # What was asked for by name is refused as a whole, and before the slow parts.
        is_whole = isinstance(chain.steps, int)
        self.power = chain.power(chain.steps) if is_whole else None
        self.closed = None if is_whole or chain.steps is None else chain.closed_power(chain.steps)
        self.stationary = self._part("stationary", lambda: chain.stationary)
        self.absorption = self._part("absorption", lambda: chain.absorption)
        self.eigenvalue = self._part("second_eigenvalue", lambda: chain.second_eigenvalue)
        origin, is_complete = chain.origin, not {"stationary", "absorption"} & self.omitted.keys()
        self.fields = origin.fields(chain) if is_complete else {}
        self.columns: dict[str, Sequence[Any]] = origin.columns(chain) if is_complete else {}
        self.remarks = origin.remarks(chain) if is_complete else []
        self.landmarks = origin.landmarks(chain) if is_complete else range(len(chain.states))

    def _part(self, name: str, compute: Callable[[], Part]) -> Part | None:
        try:
            return compute()
        except LangdynError as error:
            self.omitted[name] = str(error) + self._hint
            self.is_undecided |= isinstance(error, Undecided)
            return None
