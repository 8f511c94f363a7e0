"""The commands of the float backend."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

import analytic
import numeric
from analytic.cli.loading import load_model
from analytic.cli.options import Format, ModelName, Settings, Start, Vary
from analytic.cli.output import DELIMITERS, Destination, printed
from analytic.cli.schedules import read_schedules

if TYPE_CHECKING:
    from analytic.models.description import Description
    from analytic.results.result import Result

Starts = Annotated[
    list[str] | None,
    typer.Option(
        "--start",
        metavar="SHARES",
        help="Starts, written as for --vary. With many grammars, one state: comma-separated shares "
        "or the name of a grammar. Repeatable.",
    ),
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="By default, every core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]


@printed
def crosscheck(
    model: ModelName,
    settings: Settings = None,
    agents: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Also test the map on N real learners from each of a few states."
        ),
    ] = None,
    confidence: Annotated[float, typer.Option(help="Of the test on agents.")] = 0.999,
    seed: Annotated[int, typer.Option(metavar="N", help="For the agents.")] = 0,
) -> Result:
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
        int | None, typer.Option(metavar="N", help="Stop after N generations, not at the limit.")
    ] = None,
    keep: Annotated[
        int | None, typer.Option(metavar="N", help="Give the last N of those generations.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    destination: Destination,
) -> Result | None:
    """Limits, orbits or fixed points over a grid, in floats.

    Without --start it gives the fixed points and their stability. -o FILE.npz saves the arrays.

    \b
    Examples:
      langdyn sweep cue threshold=0.6 K=50 --vary p=0..1:11 --start 0..1:5
      langdyn sweep bayes prior=0.6 noise=0.05 --vary K=1..10
    """
    from analytic.cli._grids import read_grid

    loaded, axes, starts = read_grid(model, settings, vary, start)
    _check_rows(destination, loaded, axes, starts)
    options: dict[str, Any] = {"keep": keep, "workers": workers, "scheduler": scheduler}
    return _deliver(numeric.sweep(loaded, axes, starts, generations, **options), destination)


@printed
def basins(
    model: ModelName,
    settings: Settings = None,
    start: Starts = None,
    vary: Vary = None,
    tolerance: Annotated[float, typer.Option(help="How near counts as having arrived.")] = 1e-6,
    max_generations: Annotated[
        int, typer.Option(metavar="N", help="How long to wait for that.")
    ] = 10_000,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    destination: Destination,
) -> Result | None:
    """Which attractor each start reaches, and after how many generations.

    \b
    Example:
      langdyn basins bayes prior=0.6 noise=0.05 K=3 --start 0..1:11
    """
    from analytic.cli._grids import read_grid

    loaded, axes, starts = read_grid(model, settings, vary, start)
    _check_rows(destination, loaded, axes, starts)
    found = numeric.basins(
        loaded,
        starts,
        vary=axes,
        tolerance=tolerance,
        max_generations=max_generations,
        workers=workers,
        scheduler=scheduler,
    )
    return _deliver(found, destination)


@printed
def simulate(
    model: ModelName,
    settings: Settings = None,
    *,
    size: Annotated[int, typer.Option(metavar="N", help="The speakers in each generation.")],
    start: Start,
    generations: Annotated[
        int | None, typer.Option(metavar="N", help="By default 20, or the schedule's length.")
    ] = None,
    replicates: Annotated[int, typer.Option(metavar="N", help="Independent populations.")] = 1,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="By default a fresh one, which is reported.")
    ] = None,
    agents: Annotated[
        bool, typer.Option("--agents", help="Let every learner really hear utterances.")
    ] = False,
    schedule: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="A value for each generation, as for orbit."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    destination: Destination,
) -> Result | None:
    """Finite populations, generation by generation.

    Without --agents, grammars are drawn from the map, which has the same law and is quicker.

    \b
    Example:
      langdyn simulate bayes prior=0.6 noise=0.05 K=3 --size 100 --start 0.5 --replicates 2
    """
    from analytic.cli._grids import read_state

    loaded = load_model(model, settings)
    runs = numeric.simulate(
        loaded,
        read_state(loaded, start),
        generations,
        size=size,
        replicates=replicates,
        seed=seed,
        agents=agents,
        schedule=read_schedules(schedule),
        workers=workers,
        scheduler=scheduler,
    )
    return _deliver(runs, destination)


def _check_rows(
    destination: Destination, model: Description, axes: dict[str, Any], starts: Any
) -> None:
    """Refuse a grid that the chosen format cannot hold, before any work is spent on it."""
    from analytic.cli._arrays import check_rows

    is_whole = not destination.is_screen or destination.format == Format.json
    if is_whole and not destination.is_npz and destination.format not in DELIMITERS:
        numbers_per_start = 1 if len(model.grammars) == 2 else len(model.grammars)
        count = max(1, getattr(starts, "size", 1) // numbers_per_start)
        check_rows(math.prod(map(len, axes.values())) * count)


def _deliver(arrays: Any, destination: Destination) -> Result | None:
    """Write NPZ, CSV and TSV straight from the arrays, which may be huge. Return anything else."""
    from analytic.cli._arrays import FloatTable

    if destination.is_npz:
        arrays.save(destination.output)
    elif destination.format in DELIMITERS:
        with destination.opened() as stream:
            arrays.write_csv(stream, DELIMITERS[destination.format])
    else:
        return FloatTable(arrays)
    return None


COMMANDS = (crosscheck, sweep, basins, simulate)
