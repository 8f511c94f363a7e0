"""What the benchmarks share: timing a call, timing it in a process that can be ended, tables."""

import math
import multiprocessing
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    result: Any
    peak_megabytes: float = math.nan


def best_of(work: Callable[[], Any], budget: float = 1.0) -> Run:
    """The fastest of as many calls as fit in `budget` seconds, and at least one."""
    deadline, best = time.perf_counter() + budget, math.inf
    while True:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            return Run(best, result)


def _measured(work: Callable[..., Any], arguments: Sequence[Any], budget: float) -> Run:
    run = best_of(lambda: work(*arguments), budget)
    # getrusage would report the parent's peak, which a child inherits.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return run._replace(peak_megabytes=int(kilobytes) / 1024)


def within(limit: float, work: Callable[..., Any], *arguments: Any, budget: float = 1.0) -> Run:
    """`best_of` in a fresh process, with its peak memory. Past `limit` the time is infinite."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_measured, (work, arguments, budget)).get(limit)
        except multiprocessing.TimeoutError:
            return Run(math.inf, None)


def seconds(value: float, limit: float = math.inf) -> str:
    return f"over {limit:g}" if math.isinf(value) else f"{value:.3g}"


def ratio(peer: float, ours: float, limit: float = math.inf) -> str:
    """How many times as fast we are. A peer that ran out of time counts as `limit`."""
    return f"over {limit / ours:,.0f}×" if math.isinf(peer) else f"{peer / ours:,.1f}×"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
