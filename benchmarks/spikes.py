"""Cost spikes: sizes that take ten times as long as a larger size of the same model.

Run `python benchmarks/spikes.py`, with any words that the cases must hold, such as `Bayes`.
It finds the fixed points of every named two-language model along K = 1 to 3,000, with one, a few
and fresh teachers, and exits with status 1 at a spike. Times are CPU seconds. It needs `fork`.
"""

import math
import multiprocessing
import signal
import sys
import time
from collections.abc import Iterator

from timing import seconds, table

import analytic as an

#: The CPU seconds after which a size is given up, and those below which none is a spike.
CAP, FLOOR = 3, 0.1
#: Close steps up to 128, the highest degree that is expanded by choice, and around 2,000, the
#: highest that is expanded at all.
SIZES = [1, 2, 3, 4, 6, 9, 12, 18, 24, 33, 48, 63, 78, 96, 111, 128, 129, 180, 255, 360, 480, 600]
SIZES += [750, 1000, 1401, 1998, 2001, 3000]
TEACHERS = [1, 3, 12, None]
CASES = [
    (an.TLA, {"a": "1/3", "b": "1/2"}),
    (an.TLA, {"a": "0.9", "b": "0.9"}),
    (an.Batch, {"a": "1/3", "b": "1/2"}),
    (an.Batch, {"a": "1/2", "b": "1/2", "ties": "1/2"}),
    (an.Batch, {"a": "1", "b": "0.99"}),
    (an.Cue, {"p": "0.9", "threshold": "0.6"}),
    (an.Cue, {"p": "1", "threshold": "1/2"}),
    (an.Bayes, {"prior": "0.6", "noise": "0.05"}),
    (an.Bayes, {"prior": "0.6", "noise": "0.001"}),
    (an.Bayes, {"prior": "0.5", "noise": "0.3"}),
    (an.Bayes, {"prior": "0.27", "noise": "0.31", "select": "2"}),
    (an.Bayes, {"prior": "0.6", "noise": "0.05", "assumed_noise": "0.2"}),
    (an.Bayes, {"prior": "0.83", "noise": "0.12", "select": "map"}),
]


def _measure(model, spent) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # As on the command line: all in one process.
    signal.setitimer(signal.ITIMER_PROF, CAP)
    start = time.process_time()
    try:
        an.to_json(an.fixed_points(model))
        spent.value = time.process_time() - start
    except an.LimitError:
        spent.value = math.nan


def cost(model) -> float:
    """The time to find and print the fixed points: infinite past the cap, and nan if refused."""
    context = multiprocessing.get_context("fork")
    spent = context.RawValue("d", math.inf)
    process = context.Process(target=_measure, args=(model, spent))
    process.start()
    process.join()
    return spent.value


def rows(words: list[str], spiked: list[str]) -> Iterator[list[str]]:
    for kind, values in CASES:
        for teachers in TEACHERS:
            name = " ".join([kind.__name__, *(f"{n}={v}" for n, v in values.items())])
            name += f" teachers={teachers or 'fresh'}"
            if not set(words) <= set(name.split()):
                continue
            step = teachers or 1
            sizes = sorted({max(step, K - K % step) for K in SIZES})
            costs = {K: cost(kind(**values, K=K, teachers=teachers)) for K in sizes}
            refused = [K for K in sizes if math.isnan(costs[K])]
            costs = {K: spent for K, spent in costs.items() if K not in refused}
            spikes = [
                f"{K} ({seconds(spent, CAP)})"
                for K, spent in costs.items()
                if spent > FLOOR and any(spent > 10 * costs[n] for n in costs if n > K)
            ]
            spiked += spikes
            worst = max(costs, key=costs.__getitem__)
            slowest = f"{worst} ({seconds(costs[worst], CAP)})"
            yield [name, slowest, ", ".join(spikes), ", ".join(map(str, refused))]


if __name__ == "__main__":
    for kind, values in CASES:
        an.to_json(an.fixed_points(kind(**values, K=4)))  # Loads the code before any timing.
    spiked: list[str] = []
    table(["model", "slowest K (seconds)", "spikes", "refused"], rows(sys.argv[1:], spiked))
    sys.exit(bool(spiked))
