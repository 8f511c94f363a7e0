"""The commands that derive a condition, and prove or refute one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

import analytic
from analytic.cli.loading import load_model
from analytic.cli.options import ModelName, Settings, assignments
from analytic.cli.output import printed

if TYPE_CHECKING:
    from analytic.results.result import Result


@printed
def stability(
    model: ModelName,
    settings: Settings = None,
    *,
    at: Annotated[
        str, typer.Option(metavar="SHARE", help="A number, or an expression in the parameters.")
    ],
) -> Result:
    """The condition on the parameters under which a share is a stable fixed point.

    \b
    Example:
      langdyn stability batch a=1 --at 1
    """
    return analytic.stability(load_model(model, settings), at)


@printed
def verify(
    model: ModelName,
    settings: Settings = None,
    *,
    claim: Annotated[str, typer.Option(metavar="TEXT", help="What is claimed.")],
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A claim that narrows the domain. Repeatable."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="After this long the claim is undecided.")
    ] = 60,
) -> Result:
    """Prove a claim, or refute it with an exact counterexample.

    A claim compares parameters, f(X), df(X), count and stable_count, or says fixed(X), stable(X),
    unstable(X), marginal(X) or attracts(X). Join these with not, and, or, implies and iff.
    K=1..50 checks each K, and K left out means every K.

    Exit status: 0 proved, 1 refuted, 3 undecided.

    \b
    Example:
      langdyn verify batch a=1 --claim "stable(1) iff b > 1 - 1/K"
    """
    values = assignments(settings)
    is_range = ".." in values.get("K", "") or "," in values.get("K", "")
    K = values.pop("K") if is_range else None
    if assume and len(assume) > 1:
        assume = [" and ".join(f"({part})" for part in assume)]
    return analytic.verify(
        load_model(model, values), claim, assume=assume[0] if assume else None, K=K, timeout=timeout
    )


COMMANDS = {"stability": stability, "verify": verify}
