"""The command that gives a model's Markov chains."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import analytic
from analytic.cli.loading import load_model
from analytic.cli.options import Digits, ModelName, Settings
from analytic.cli.output import printed
from analytic.errors import InputError

if TYPE_CHECKING:
    from analytic.results.result import Result


class Kind(StrEnum):
    learner = "learner"
    transmission = "transmission"
    population = "population"


@printed
def chain(
    model: ModelName,
    settings: Settings = None,
    of: Annotated[
        Kind | None,
        typer.Option(
            "--of",
            case_sensitive=False,
            help="By default learner with --at, population with --size, and else transmission.",
        ),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE",
            help="The population that a learner hears: the share of language 1, comma-separated "
            "shares, or the name of the target grammar. Symbolic if left out.",
        ),
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="The number of speakers in a population.")
    ] = None,
    power: Annotated[
        str | None,
        typer.Option(metavar="M", help="Also give the matrix for M steps: a number or a symbol."),
    ] = None,
    until: Annotated[
        list[str] | None,
        typer.Option(metavar="STATE", help="Stop at this state, for first passage. Repeatable."),
    ] = None,
    matrix: Annotated[
        bool | None,
        typer.Option(
            "--matrix/--no-matrix",
            help="By default a page shows the matrix up to 16 states, CSV up to 256, JSON always.",
        ),
    ] = None,
    digits: Digits = 30,
) -> Result:
    """The Markov chain of a learner, of teacher and learner, or of a population.

    It gives the matrix, a stationary law for each recurrent class, the chances and times of
    absorption, and the second eigenvalue. Parameters that are left out stay symbolic.

    \b
    Examples:
      langdyn chain tla --of learner --power m
      langdyn chain gibson-wexler --of learner --at SVO-V2
      langdyn chain bayes prior=0.6 noise=0.05 K=3 select=map --of transmission
      langdyn chain cue p=1 threshold=0.6 K=5 --of population --size 20
    """
    if of is None:
        of = Kind.learner if at else Kind.transmission if size is None else Kind.population
    for option, value, kind in (("--at", at, Kind.learner), ("--size", size, Kind.population)):
        if value is not None and of != kind:
            raise InputError(f"{option} is for --of {kind}, not --of {of}. Leave one of them out.")
    loaded = load_model(model, settings)
    found: analytic.MarkovChain
    if of == Kind.learner:
        found = analytic.learner_chain(loaded, at, digits=digits)
    elif of == Kind.transmission:
        found = analytic.transmission_chain(loaded, digits=digits)
    elif size is None:
        raise InputError("--of population needs the number of speakers. Add one, as in --size 100.")
    else:
        found = analytic.population_chain(loaded, size, digits=digits)
    return found.until(*until or ()).showing(power=power, matrix=matrix)


COMMANDS = {"chain": chain}
