"""Work in a process of its own, which can be ended.

A call into FLINT cannot be interrupted, so neither Ctrl-C nor a time limit could stop it in our own
process. `apart` serves Ctrl-C, and `last_report` serves a time limit.
"""

import contextlib
import faulthandler
import gc
import importlib
import math
import numbers
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from flint import fmpq_mpoly, fmpz_mpoly, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.convert import rational_text
from analytic.errors import InputError, quoted

Outcome = TypeVar("Outcome")
Many = TypeVar("Many", fmpq_mpoly, fmpz_mpoly)

#: The sizes from which a call may outlast many times over the start of a process, which takes a
#: few milliseconds: the bits of a polynomial, its degree if it is factored, and the steps of an
#: elimination.
LONG_BITS, _LONG_DEGREE, _LONG_STEPS = 5_000_000, 150, 100_000
MAX_TIMEOUT = 1_000_000


def apart(work: Callable[[], Outcome], is_long: bool = True) -> Outcome:
    """`work()`, which Ctrl-C can stop even inside FLINT. It must do nothing but give its result.

    It stays in this process if it is short, if no process can be forked, or if Ctrl-C does not
    have to wait for it anyway, as on the command line.
    """
    if not (is_long and hasattr(os, "fork") and _holds_up_ctrl_c()):
        return work()
    import multiprocessing

    found = last_yield(lambda: [(work(),)], None, multiprocessing.get_context("fork"))
    if found is None:
        raise MemoryError("a calculation ended without an answer, perhaps for want of memory.")
    return found[0]


def _holds_up_ctrl_c() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and callable(signal.getsignal(signal.SIGINT))


def is_large(polynomial: fmpz_poly) -> bool:
    """Whether a product, a shift or a gcd of it may take long."""
    return polynomial.length() * polynomial.height_bits() > LONG_BITS


def factors_of(polynomial: Any) -> list[Any]:
    """The distinct irreducible factors of a polynomial in any number of variables."""
    is_long = len(polynomial) > _LONG_DEGREE or (
        isinstance(polynomial, fmpz_poly) and is_large(polynomial)
    )
    return apart(lambda: [factor for factor, _ in polynomial.factor()[1]], is_long)


def eliminated(first: Many, second: Many, variable: int) -> Many:
    """The resultant in the variable of this index."""
    degrees = [(int(a), int(b)) for a, b in zip(first.degrees(), second.degrees(), strict=True)]
    m, n = degrees.pop(variable)
    steps = m * n * math.prod(n * a + m * b + 1 for a, b in degrees)
    return apart(lambda: first.resultant(second, variable), steps > _LONG_STEPS)


def checked_seconds(timeout: Any) -> float | None:
    """A time limit as a user gave it. None and inf mean no limit."""
    if timeout is None or timeout == math.inf:
        return None
    is_number = isinstance(timeout, numbers.Real) and not isinstance(timeout, bool)
    if not is_number or not 0 < timeout <= MAX_TIMEOUT:
        shown = rational_text(timeout) if type(timeout) in (int, Fraction) else timeout
        raise InputError(
            f"timeout={quoted(shown)[1:-1]} is not a time above 0 and up to "
            f"{MAX_TIMEOUT:,} seconds. Use one such as 60."
        )
    return float(timeout)


class TimeLeft(NamedTuple):
    """Work may yield this in the place of a report, to set a new time limit for the rest of it."""

    seconds: float


class _Loaded(NamedTuple):
    """Those of our modules and of NumPy's that a process has loaded."""

    modules: list[str]


#: What one process had to load is loaded here before the next is forked, which then inherits it.
_needed: set[str] = set()
_OURS = "analytic.", "numpy."

Reports = Callable[[], Iterable[Outcome | TimeLeft]]


def last_report(work: Reports[Outcome], seconds: float | None) -> Outcome | None:
    """The last thing that `work` yields within the time. With no limit it runs in this process."""
    if seconds is not None:
        return last_yield(work, seconds, _context())
    last: Outcome | None = None
    for report in work():
        last = last if isinstance(report, TimeLeft) else report
    return last


def _context() -> Any:
    """Neither start method runs the main script again, or needs to import the model's class."""
    import multiprocessing

    # On macOS a forked child can crash in the system's libraries, such as NumPy's Accelerate.
    if hasattr(os, "fork") and sys.platform != "darwin":
        _load_needed()
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def _load_needed() -> None:
    for name in sorted(_needed - sys.modules.keys()):
        # A compiled module may be listed under a second name, by which it cannot be loaded.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def last_yield(work: Reports[Outcome], seconds: float | None, context: Any) -> Outcome | None:
    """The last thing that `work` yields within the time, in a process that `context` starts."""
    last, deadline = None, math.inf if seconds is None else time.monotonic() + seconds
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(work, writer, seconds), daemon=True)
    try:
        with _ctrl_c_put_off():
            _start(process)
        writer.close()
        with contextlib.suppress(EOFError, OSError):
            while (left := deadline - time.monotonic()) > 0 and reader.poll(seconds and left):
                is_report, message = reader.recv()
                if not is_report:
                    raise message
                if isinstance(message, TimeLeft):
                    deadline = time.monotonic() + message.seconds
                elif isinstance(message, _Loaded):
                    _needed.update(message.modules)
                else:
                    last = message
    finally:
        if process.is_alive():
            # Windows denies access to a process that has just ended.
            with contextlib.suppress(PermissionError, ProcessLookupError):
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.join()
        reader.close()
    return last


@contextlib.contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    """Ctrl-C acts only after the block, since a process that is half started cannot be ended."""
    if not _holds_up_ctrl_c():
        yield
        return
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _start(process: Any) -> None:
    import multiprocessing

    # A pool's workers may have no children, lest these be orphaned. This one ends with its parent.
    parent = multiprocessing.current_process()
    was_daemon, parent.daemon = parent.daemon, False
    try:
        # The child has one thread, and takes only the lock that is held for it here.
        with balls.LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            process.start()
    finally:
        parent.daemon = was_daemon


def _serve(work: Callable[[], Iterable[Any]], pipe: Any, seconds: float | None) -> None:
    import multiprocessing

    # Looking for garbage among the parent's objects would copy every page that holds one.
    gc.freeze()
    # None of these three ways to end needs the interpreter, which FLINT may be holding.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if seconds is not None and hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(seconds) + 2)
    elif seconds is not None:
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
        pipe.send((True, _Loaded([name for name in sys.modules if name.startswith(_OURS)])))
    except Exception as error:
        pipe.send((False, error))
    pipe.close()
