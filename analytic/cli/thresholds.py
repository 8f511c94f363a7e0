"""The commands that ask how the dynamics change with the parameters, and about cycles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

import analytic
from analytic.cli.loading import load_model
from analytic.cli.options import Digits, ModelName, Settings
from analytic.cli.output import printed
from analytic.errors import InputError, quoted

if TYPE_CHECKING:
    from analytic.results.result import Result


@printed
def bifurcations(
    model: ModelName,
    settings: Settings = None,
    *,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME[=LOW..HIGH]", help="The parameter, by default over its whole domain."
        ),
    ],
    put_back: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Put the exact value of the Nth bifurcation, from 1, into the model, and print "
            "the fixed points there.",
        ),
    ] = None,
    digits: Digits = 30,
) -> Result:
    """Every bifurcation along one parameter, and the portraits between them.

    \b
    Examples:
      langdyn bifurcations cue threshold=3/5 K=10 --vary p
      langdyn bifurcations cue threshold=3/5 K=10 --vary p --put-back 1
      langdyn bifurcations bayes prior=0.6 noise=0.05 --vary K=1..10
    """
    if len(vary) != 1:
        raise InputError(f"--vary is given {len(vary)} times. Keep one, or use regimes for two.")
    loaded = load_model(model, settings)
    found = analytic.bifurcations(loaded, vary[0], digits=digits)
    if put_back is not None:
        if not 1 <= put_back <= len(found):
            remedy = f"Use a number from 1 to {len(found)}." if len(found) else "Leave it out."
            raise InputError(f"--put-back {put_back} names no bifurcation. {remedy}")
        chosen = found[put_back - 1]
        value = {found.parameter: chosen.value if chosen.rational is None else chosen.rational}
        found = analytic.fixed_points(loaded.subs(**value), digits=digits)
    result: Result = found
    return result


@printed
def regimes(
    model: ModelName,
    settings: Settings = None,
    *,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME[=LOW..HIGH]", help="Two parameters: --vary a --vary b, or --vary a,b."
        ),
    ],
    lines: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="Where exact curves cost too much, the values of the first parameter at which "
            "boundary points are certified.",
        ),
    ] = 19,
    digits: Digits = 30,
) -> Result:
    """The plane of two parameters, divided into regions of one portrait each.

    \b
    Example:
      langdyn regimes batch K=3 --vary a --vary b
    """
    names = [name for word in vary for name in word.split(",")]
    if len(names) != 2:
        raise InputError(
            f"--vary {quoted(','.join(names))} does not name two parameters. "
            "Write it as in --vary a --vary b."
        )
    return analytic.regimes(load_model(model, settings), *names, digits=digits, lines=lines)


@printed
def cycles(
    model: ModelName,
    settings: Settings = None,
    *,
    period: Annotated[int, typer.Option(metavar="N", help="The least period.")],
    digits: Digits = 30,
) -> Result:
    """Every cycle of one least period, certified, with its multiplier.

    \b
    Example:
      langdyn cycles map f='r*x*(1 - x)' r=3.2 --period 2
    """
    return analytic.cycles(load_model(model, settings), period, digits=digits)


COMMANDS = {"bifurcations": bifurcations, "regimes": regimes, "cycles": cycles}
