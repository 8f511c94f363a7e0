"""Doing without the compiler, for work that NumPy finishes before Numba would have loaded.

That pays only in a process which runs a single job, as a command does. Orbits come to rest at times
that cannot be foreseen. So each task of such a job is tried in NumPy, and begun again with the
compiler once it has done too much. Work is counted and not timed, so that a task always takes the
same route.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

Outcome = TypeVar("Outcome")

#: The terms that NumPy sums in about the time that Numba takes to load compiled loops.
_ALLOWANCE = 60_000_000
#: A job of more tasks than this is worth the compiler, and is not tried without it.
_MOST_TASKS = 4
#: The terms that the present job may sum in NumPy, and those that the present task has left.
_allowed, _left = ContextVar("allowed", default=0.0), ContextVar("left", default=0.0)


class _Overspent(Exception):
    """The task is worth the compiler."""


@contextmanager
def single_job() -> Iterator[None]:
    """Within this, no later job would gain from a compiler that has been loaded."""
    token = _allowed.set(_ALLOWANCE)
    try:
        yield
    finally:
        _allowed.reset(token)


def allowance(tasks: int) -> float:
    """The terms for each of a job's tasks. They differ in size, so each gets twice its share."""
    return _allowed.get() * min(1, 2 / tasks) if tasks <= _MOST_TASKS else 0


def sparingly(task: Callable[[], Outcome], terms: float) -> Outcome:
    """The outcome of a task, which is found in NumPy if that takes no more than so many terms."""
    with suppress(_Overspent):
        try:
            _left.set(terms)
            return task()
        finally:
            _left.set(0)
    return task()


def is_sparing() -> bool:
    return _left.get() > 0


def spend(terms: float) -> None:
    """Count work that compiled code would have done."""
    if is_sparing():
        if terms >= _left.get():
            raise _Overspent
        _left.set(_left.get() - terms)
