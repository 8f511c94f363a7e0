"""The commands of the float backend."""

import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import analytic
import numeric
from analytic.cli.loading import load_model, read_schedules
from analytic.cli.options import ModelName, Settings, Start, Vary, option
from analytic.cli.output import DELIMITERS, Destination, printed

if TYPE_CHECKING:
    from analytic.results.result import Result

#: The most parameter points, orbits and utterances of a job that is tried without the compiler.
_FEW_POINTS, _FEW_ORBITS, _LIGHT_K = 5_000, 250_000, 1_000

Starts = Annotated[
    list[str] | None,
    option(
        "SHARES",
        "Starts, written as for --vary. With many grammars, communities or variables: one state, "
        "as for orbit, or a grid such as 0..1:11,0..1:11. Repeatable.",
        "--start",
    ),
]
Workers = Annotated[int | None, option("N", "By default, every core.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on the Dask cluster with this scheduler.")]


@printed
def crosscheck(
    model: ModelName,
    settings: Settings = None,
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
    loaded = load_model(model, settings)
    return analytic.crosscheck(loaded, agents=agents, confidence=confidence, seed=seed)


@printed
def sweep(
    model: ModelName,
    settings: Settings = None,
    vary: Vary = None,
    start: Starts = None,
    generations: Annotated[
        int | None, option("N", "Stop after N generations, not at the limit.")
    ] = None,
    keep: Annotated[int | None, option("N", "Give the last N of those generations.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    destination: Destination,
) -> "Result | None":
    """Limits, orbits or fixed points over a grid, in floats.

    Without --start it gives the fixed points and their stability. -o FILE.npz saves the arrays.

    \b
    Examples:
      langdyn sweep cue threshold=0.6 K=50 --vary p=0..1:11 --start 0..1:5
      langdyn sweep bayes prior=0.6 noise=0.05 --vary K=1..10
    """
    loaded, axes, starts = _grid(destination, model, settings, vary, start)
    job = partial(numeric.sweep, loaded, axes, starts, generations, keep=keep, scheduler=scheduler)
    return _deliver(_soonest(job, workers, loaded, axes, starts), loaded, destination)


@printed
def basins(
    model: ModelName,
    settings: Settings = None,
    start: Starts = None,
    vary: Vary = None,
    tolerance: Annotated[float, typer.Option(help="How near counts as having arrived.")] = 1e-6,
    max_generations: Annotated[int, option("N", "How long to wait for that.")] = 10_000,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    destination: Destination,
) -> "Result | None":
    """Which attractor each start reaches, and after how many generations.

    \b
    Example:
      langdyn basins bayes prior=0.6 noise=0.05 K=3 --start 0..1:11
    """
    loaded, axes, starts = _grid(destination, model, settings, vary, start)
    job = partial(
        numeric.basins,
        loaded,
        starts,
        vary=axes,
        tolerance=tolerance,
        max_generations=max_generations,
        scheduler=scheduler,
    )
    return _deliver(_soonest(job, workers, loaded, axes, starts), loaded, destination)


@printed
def simulate(
    model: ModelName,
    settings: Settings = None,
    *,
    size: Annotated[
        int | None, option("N", "The speakers of a generation, in all communities together.")
    ] = None,
    start: Start,
    generations: Annotated[
        int | None, option("N", "By default 20, or the schedule's length.")
    ] = None,
    replicates: Annotated[int, option("N", "Independent populations.")] = 1,
    seed: Annotated[int | None, option("N", "By default a fresh one, which is reported.")] = None,
    agents: Annotated[
        bool, typer.Option("--agents", help="Let every learner really hear utterances.")
    ] = False,
    schedule: Annotated[
        list[str] | None, option("NAME=VALUES", "A value for each generation, as for orbit.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    destination: Destination,
) -> "Result | None":
    """Finite populations, generation by generation.

    Without --agents, grammars are drawn from the map, which has the same law and is quicker.

    \b
    Example:
      langdyn simulate bayes prior=0.6 noise=0.05 K=3 --size 100 --start 0.5 --replicates 2
    """
    from analytic.cli._grids import for_changing, read_state

    plan = read_schedules(schedule)
    loaded = for_changing(load_model(model, settings), plan or ())
    runs = numeric.simulate(
        loaded,
        read_state(loaded, start),
        generations,
        size=size,
        replicates=replicates,
        seed=seed,
        agents=agents,
        schedule=plan,
        workers=workers,
        scheduler=scheduler,
    )
    return _deliver(runs, loaded, destination)


def _soonest(job: partial[Any], workers: int | None, model: Any, axes: Any, starts: Any) -> Any:
    """A command runs one job, so a small one is first tried without loading the compiler."""
    from analytic.models.population import Population
    from numeric.curves.sparing import without_compiler
    from numeric.parallel import Workers

    crew, points = Workers(workers, job.keywords["scheduler"]), math.prod(map(len, axes.values()))
    is_small = points <= _FEW_POINTS and points * getattr(starts, "size", 1) <= _FEW_ORBITS
    is_curve = model.dimension == 1 and not isinstance(model, Population)
    is_light = axes.keys() <= model.parameters.keys() and (getattr(model, "K", 0) or 0) <= _LIGHT_K
    is_tried = is_small and is_curve and is_light and crew.scheduler is None
    found = without_compiler(partial(job, workers=1)) if is_tried else None
    return job(workers=workers) if found is None else found


def _grid(destination: Destination, *typed: Any) -> tuple[Any, dict[str, Any], Any]:
    """The model, axes and starts. A grid that the format cannot hold is refused before any work."""
    from analytic.cli._grids import read_grid

    model, axes, starts = read_grid(*typed)
    is_whole = not destination.is_screen or destination.format == "json"
    if is_whole and not destination.is_npz and destination.format not in DELIMITERS:
        from analytic.results.arrays import check_rows

        numbers_per_start = math.prod(model.layout.tail)
        count = max(1, getattr(starts, "size", 1) // numbers_per_start)
        check_rows(math.prod(map(len, axes.values())) * count)
    return model, axes, starts


def _deliver(arrays: Any, model: Any, destination: Destination) -> "Result | None":
    """Write NPZ, CSV and TSV straight from the arrays, which may be huge. Return anything else."""
    if destination.is_npz:
        arrays.save(destination.output)
    elif destination.format in DELIMITERS:
        with destination.opened() as stream:
            arrays.write_csv(stream, DELIMITERS[destination.format])
    else:
        from analytic.results.arrays import FloatTable

        return FloatTable(arrays, model)
    return None


COMMANDS = (crosscheck, sweep, basins, simulate)
