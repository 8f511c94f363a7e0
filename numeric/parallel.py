"""Running the chunks of a long job: on threads, on processes, or on a Dask cluster.

A job is cut into the same chunks however many workers there are, so its result is the same too.
"""

import contextlib
import itertools
import operator
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from numeric.errors import InputError, read_count

Outcome = TypeVar("Outcome")

MAX_WORKERS = 1_024
#: The seconds after which a terminal shows progress.
PATIENCE = 1.0
#: The seconds of work that repay the start of worker processes.
_WORTH_PROCESSES = 8.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """These run a job. `count` is None for every core, and `scheduler` is a Dask address."""

    count: int | None = None
    scheduler: str | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        if self.count not in (None, -1):
            read_count("workers", self.count, 1, MAX_WORKERS)

    def run(
        self, tasks: Iterable[Callable[[], Outcome]], total: int, title: str
    ) -> Iterator[Outcome]:
        """The outcome of each of `total` tasks, in order. Few are held at once."""
        with _progress_bar(title, total, self.progress) as advance:
            for outcome in self._outcomes(iter(tasks), total):
                advance()
                yield outcome

    def _outcomes(self, tasks: Iterator[Callable[[], Outcome]], total: int) -> Iterator[Outcome]:
        if self.scheduler is not None:
            with _cluster(self.scheduler):
                yield from _through_joblib(tasks, -1, None)
            return
        if self.count == 1 or total == 1:
            yield from (task() for task in tasks)
            return
        # The first chunk loads the compiled kernels. The second shows how long the rest will take.
        seconds, probes = 0.0, 2 if total > 8 else 0
        for task in itertools.islice(tasks, probes):
            begun = time.perf_counter()
            outcome, seconds = task(), time.perf_counter() - begun
            yield outcome
        prefer = "processes" if seconds * total > _WORTH_PROCESSES else "threads"
        yield from _through_joblib(tasks, self.count or -1, prefer)


def _through_joblib(
    tasks: Iterator[Callable[[], Outcome]], jobs: int, prefer: str | None
) -> Iterator[Outcome]:
    import joblib

    parallel = joblib.Parallel(
        jobs,
        prefer=prefer,
        return_as="generator",
        max_nbytes=None,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    yield from parallel(joblib.delayed(operator.call)(task) for task in tasks)


def _end_with(parent: int) -> None:
    """Make a worker process end at Ctrl-C, and soon after its parent, however that ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":  # There a process keeps the number of a parent that has ended.
        threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a scheduler needs Dask. Install it with pip install 'langdyn[cluster]'."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"no Dask scheduler answers at {address!r}. Start one, and give its tcp://HOST:PORT."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address!r} has no workers. Start some.") from None
        with joblib.parallel_config(backend="dask"):
            yield


@contextlib.contextmanager
def _progress_bar(title: str, total: int, wanted: bool) -> Iterator[Callable[[], Any]]:
    if not (wanted and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    class KeepsCursor(Console):
        def show_cursor(self, show: bool = True) -> bool:
            """Ctrl-C may end the process at once, and must not leave the cursor hidden."""
            return False

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    bar = Progress(
        *columns, console=KeepsCursor(stderr=True), transient=True, redirect_stdout=False
    )
    job = bar.add_task(title, total=total if total > 1 else None)
    timer = threading.Timer(PATIENCE, bar.start)
    timer.start()
    try:
        yield lambda: bar.advance(job)
    finally:
        timer.cancel()
        timer.join()
        bar.stop()
