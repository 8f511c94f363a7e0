"""The commands that ask about the map and where it leads."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import analytic
from analytic.cli.loading import load_model
from analytic.cli.options import Digits, ModelName, Settings, assignments
from analytic.cli.output import printed

if TYPE_CHECKING:
    from analytic.results.result import Result

Start = Annotated[
    str,
    typer.Option(
        "--start",
        metavar="SHARE",
        help="The first share of language 1. With many grammars, comma-separated shares or the "
        "name of one grammar.",
    ),
]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUES",
        help="An axis of the grid: p=0..1:2000 is 2,000 even values, K=1..50 the whole numbers, "
        "and p=0.1,1/3 is a list. Repeatable.",
    ),
]


class Form(StrEnum):
    closed = "closed"
    expanded = "expanded"
    bernstein = "bernstein"


@printed
def formula(
    model: ModelName,
    settings: Settings = None,
    form: Annotated[
        Form, typer.Option(case_sensitive=False, help="How to write it.")
    ] = Form.closed,
) -> Result:
    """The exact map from one generation to the next.

    Parameters that are left out stay symbolic. So may K, in the closed form.

    \b
    Example:
      langdyn formula tla K=2 --form expanded --format latex
    """
    result: Result = analytic.formula(load_model(model, settings), form=form.value)
    return result


@printed
def fixed_points(
    model: ModelName,
    settings: Settings = None,
    digits: Digits = 30,
    exact: Annotated[
        bool, typer.Option("--exact", help="Also give each point as radicals or by its equation.")
    ] = False,
) -> Result:
    """Every fixed point, certified, with its stability and basin.

    \b
    Example:
      langdyn fixed-points bayes prior=0.6 noise=0.05 K=3
    """
    from analytic.export.in_full import InFull
    from analytic.results.fixed_points import FixedPoints

    points: Result = analytic.fixed_points(load_model(model, settings), digits=digits)
    return InFull(points) if exact and isinstance(points, FixedPoints) else points


@printed
def orbit(
    model: ModelName,
    settings: Settings = None,
    *,
    start: Start,
    generations: Annotated[
        int | None,
        typer.Option(metavar="N", help="By default 20, or the length of the schedule."),
    ] = None,
    schedule: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A parameter's value in each generation, comma-separated. 0.9@10 holds a value "
            "for 10 generations, and 0.9..0.5:20 is a ramp of 20 values. Repeatable.",
        ),
    ] = None,
    digits: Digits = 30,
) -> Result:
    """The shares in each generation, exact or certified.

    \b
    Examples:
      langdyn orbit tla a=1/3 b=1/2 K=4 --start 0.1 --generations 5
      langdyn orbit cue threshold=0.6 K=10 --start 1 --schedule p=0.95@5,0.6@5,0.95@5
    """
    from analytic.cli.schedules import read_schedule

    typed = assignments(schedule, "--schedule p=0.9,0.9,0.5")
    values = {name: read_schedule(name, text) for name, text in typed.items()}
    result: Result = analytic.orbit(
        load_model(model, settings),
        start,
        20 if generations is None and not values else generations,
        digits=digits,
        schedule=values or None,
    )
    return result


@printed
def limit(
    model: ModelName,
    settings: Settings = None,
    *,
    start: Start,
    vary: Vary = None,
    digits: Annotated[
        int | None,
        typer.Option(metavar="N", help="Significant digits: 30 by default, or 6 with --vary."),
    ] = None,
) -> Result:
    """Where an orbit ends up, solved for and certified.

    One --vary gives a column of limits, and two give a table.

    \b
    Examples:
      langdyn limit bayes prior=0.6 noise=0.05 K=3 --start 1/2
      langdyn limit bayes prior=0.6 noise=0.05 --start 1/2 --vary teachers=1..2 --vary K=2,4,6
    """
    shown = {} if digits is None else {"digits": digits}
    if vary:
        from analytic.cli._grids import read_grid

        loaded, axes, _ = read_grid(model, settings, vary, None)
        return analytic.limit_table(loaded, start, axes, **shown)
    result: Result = analytic.limit(load_model(model, settings), start, **shown)
    return result


COMMANDS = {"formula": formula, "fixed-points": fixed_points, "orbit": orbit, "limit": limit}
