"""The commands of the float backend."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import analytic
import numeric
from analytic.cli.loading import Named, read_schedules
from analytic.cli.options import Generations, Schedule, Start, Vary, option
from analytic.cli.output import DELIMITERS, Destination, printed

if TYPE_CHECKING:
    from analytic.results.result import Result

Starts = Annotated[
    list[str] | None,
    option(
        "SHARES",
        "Starts, written as for --vary. With many grammars, communities or variables: one state, "
        "as for orbit, or a grid such as 0..1:11,0..1:11. Repeatable.",
        "--start",
    ),
]


@dataclass
class Crew:
    """The options that say who does the work."""

    workers: Annotated[int | None, option("N", "By default, every core.")] = None
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run on the Dask cluster with this scheduler.")
    ] = None


class ArrayDestination(Destination):
    has_arrays = True

    def deliver(self, arrays: Any, model: Any) -> None:
        """NPZ, CSV and TSV are written straight from the arrays, which may be huge."""
        if self.is_npz:
            arrays.save(self.output)
        elif self.format in DELIMITERS:
            with self.opened() as stream:
                arrays.write_csv(stream, DELIMITERS[self.format])
        else:
            self.write(analytic.FloatTable(arrays, model))


@printed
def crosscheck(
    model: Named,
    agents: Annotated[
        int | None, option("N", "Also test the map on N real learners from each of a few states.")
    ] = None,
    confidence: Annotated[float, typer.Option(help="Of the test on agents.")] = 0.999,
    seed: Annotated[int, option("N", "For the agents.")] = 0,
) -> "Result":
    """Compare the float backend with the exact one.

    \b
    Example:
      langdyn crosscheck bayes prior=0.6 noise=0.05 K=3 --agents 10000
    """
    return analytic.crosscheck(model.load(), agents=agents, confidence=confidence, seed=seed)


def sweep(
    model: Named,
    vary: Vary = None,
    start: Starts = None,
    generations: Annotated[
        int | None, option("N", "Stop after N generations, not at the limit.")
    ] = None,
    keep: Annotated[int | None, option("N", "Give the last N of those generations.")] = None,
    *,
    crew: Crew,
    destination: ArrayDestination,
) -> None:
    """Limits, orbits or fixed points over a grid, in floats.

    Without --start it gives the fixed points and their stability. -o FILE.npz saves the arrays.

    \b
    Examples:
      langdyn sweep cue threshold=0.6 K=50 --vary p=0..1:11 --start 0..1:5
      langdyn sweep bayes prior=0.6 noise=0.05 --vary K=1..10
    """
    own = {"generations": generations, "keep": keep}
    _over_grid(numeric.sweep, own | vars(crew), model, vary, start, destination)


def basins(
    model: Named,
    start: Starts = None,
    vary: Vary = None,
    tolerance: Annotated[float, typer.Option(help="How near counts as having arrived.")] = 1e-6,
    max_generations: Annotated[int, option("N", "How long to wait for that.")] = 10_000,
    *,
    crew: Crew,
    destination: ArrayDestination,
) -> None:
    """Which attractor each start reaches, and after how many generations.

    \b
    Example:
      langdyn basins bayes prior=0.6 noise=0.05 K=3 --start 0..1:11
    """
    own = {"tolerance": tolerance, "max_generations": max_generations}
    _over_grid(numeric.basins, own | vars(crew), model, vary, start, destination)


def simulate(
    model: Named,
    *,
    size: Annotated[
        int | None, option("N", "The speakers of a generation, in all communities together.")
    ] = None,
    start: Start,
    generations: Generations = None,
    replicates: Annotated[int, option("N", "Independent populations.")] = 1,
    seed: Annotated[int | None, option("N", "By default a fresh one, which is reported.")] = None,
    agents: Annotated[
        bool, typer.Option("--agents", help="Let every learner really hear utterances.")
    ] = False,
    schedule: Schedule = None,
    crew: Crew,
    destination: ArrayDestination,
) -> None:
    """Finite populations, generation by generation.

    Without --agents, grammars are drawn from the map, which has the same law and is quicker.

    \b
    Example:
      langdyn simulate bayes prior=0.6 noise=0.05 K=3 --size 100 --start 0.5 --replicates 2
    """
    from analytic.cli._grids import read_state

    plan = read_schedules(schedule)
    loaded = model.load(plan)
    job = partial(numeric.simulate, loaded, read_state(loaded, start), generations, schedule=plan)
    runs = job(size=size, replicates=replicates, seed=seed, agents=agents, **vars(crew))
    destination.deliver(runs, loaded)


def _over_grid(
    verb: Callable[..., Any],
    options: dict[str, Any],
    named: Named,
    vary: Vary,
    start: Starts,
    destination: ArrayDestination,
) -> None:
    """Run a verb on a grid. One that the format cannot hold is refused before any work."""
    from analytic.cli._grids import read_grid
    from numeric.curves.sparing import single_job

    model, axes, starts = read_grid(named, vary, start)
    points, numbers = math.prod(map(len, axes.values())), getattr(starts, "size", 1)
    is_whole = not destination.is_screen or destination.format == "json"
    if is_whole and not destination.is_npz and destination.format not in DELIMITERS:
        from analytic.results.arrays import check_rows

        check_rows(points * max(1, numbers // math.prod(model.layout.tail)))
    with single_job():
        found = verb(model, vary=axes, start=starts, **options)
    destination.deliver(found, model)


COMMANDS = (crosscheck, sweep, basins, simulate)
