"""A time limit that holds. A call into FLINT cannot be interrupted, so the work gets a process."""

from __future__ import annotations

import math
import multiprocessing
import numbers
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from analytic.algebra.apart import last_yield
from analytic.errors import InputError
from analytic.models.parse import shown

Report = TypeVar("Report")

MAX_TIMEOUT = 1_000_000


def checked_seconds(timeout: Any) -> float | None:
    """A time limit as a user gave it. None and inf mean no limit."""
    if timeout is None or timeout == math.inf:
        return None
    is_number = isinstance(timeout, numbers.Real) and not isinstance(timeout, bool)
    if not is_number or not 0 < timeout <= MAX_TIMEOUT:
        raise InputError(
            f"timeout={shown(timeout)} is not a time above 0 and up to {MAX_TIMEOUT:,} seconds. "
            "Use one such as 60."
        )
    return float(timeout)


def last_report(work: Callable[[], Iterable[Report]], seconds: float | None) -> Report | None:
    """The last thing that `work` yields within the time. With no limit it runs in this process."""
    if seconds is not None:
        return last_yield(work, seconds, _context())
    last: Report | None = None
    for last in work():  # noqa: B007
        pass
    return last


def _context() -> Any:
    """Neither start method runs the main script again, or needs to import the model's class."""
    # On macOS a forked child can crash in the system's libraries, such as NumPy's Accelerate.
    if hasattr(os, "fork") and sys.platform != "darwin":
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")
