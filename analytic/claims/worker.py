"""A time limit that holds. A call into FLINT cannot be interrupted, so the work gets a process."""

from __future__ import annotations

import contextlib
import faulthandler
import math
import multiprocessing
import numbers
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from analytic.algebra import balls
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
    last: Report | None = None
    if seconds is None:
        for last in work():  # noqa: B007
            pass
        return last
    deadline, context = time.monotonic() + seconds, _context()
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(work, writer, seconds), daemon=True)
    _start(process)
    try:
        writer.close()
        while (left := deadline - time.monotonic()) > 0 and reader.poll(left):
            is_report, message = reader.recv()
            if not is_report:
                raise message
            last = message
    except (EOFError, OSError):
        pass
    finally:
        if process.is_alive():
            # Windows denies access to a process that has just ended.
            with contextlib.suppress(PermissionError, ProcessLookupError):
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        process.join()
        reader.close()
    return last


def _context() -> Any:
    """Neither start method runs the main script again, or needs to import the model's class."""
    # On macOS a forked child can crash in the system's libraries, such as NumPy's Accelerate.
    if hasattr(os, "fork") and sys.platform != "darwin":
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def _start(process: Any) -> None:
    # A pool's workers may have no children, lest these be orphaned. This one ends with its parent.
    parent = multiprocessing.current_process()
    was_daemon, parent.daemon = parent.daemon, False
    try:
        # The child has one thread, and takes only the lock that is held for it here.
        with balls.precision(53), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            process.start()
    finally:
        parent.daemon = was_daemon


def _serve(work: Callable[[], Iterable[Any]], pipe: Any, seconds: float) -> None:
    # None of these three ways to end needs the interpreter, which FLINT may be holding.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(seconds) + 2)
    else:
        faulthandler.dump_traceback_later(seconds + 2, exit=True)
    parent = multiprocessing.parent_process()
    if sys.platform == "linux" and parent and parent.sentinel is not None:
        import fcntl

        # The kernel sends SIGIO, which is fatal, when the parent's end of this pipe closes.
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
    try:
        for report in work():
            pipe.send((True, report))
    except Exception as error:
        pipe.send((False, error))
    pipe.close()
