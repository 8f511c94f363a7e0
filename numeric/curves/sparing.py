"""Doing without the compiler, for a job that NumPy finishes before Numba would have loaded.

Orbits come to rest at times that cannot be foreseen. So the job is tried in NumPy, and given up
once it has done too much. Work is counted and not timed, so that a job always takes the same route.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

Outcome = TypeVar("Outcome")

#: The terms that NumPy sums in about the time that Numba takes to load compiled loops.
_ALLOWANCE = 60_000_000
_left: ContextVar[float | None] = ContextVar("left", default=None)


class _Overspent(Exception):
    """The job is worth the compiler."""


def without_compiler(job: Callable[[], Outcome]) -> Outcome | None:
    """The outcome of a job that keeps to this thread, or None if it is worth the compiler."""
    token = _left.set(_ALLOWANCE)
    try:
        with suppress(_Overspent):
            return job()
        return None
    finally:
        _left.reset(token)


def is_sparing() -> bool:
    return _left.get() is not None


def spend(terms: float) -> None:
    """Count work that compiled code would have done."""
    if (left := _left.get()) is not None:
        if terms > left:
            raise _Overspent
        _left.set(left - terms)
