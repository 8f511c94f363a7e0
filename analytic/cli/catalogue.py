"""The command that lists the models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from analytic.cli.loading import find_model
from analytic.cli.output import printed

if TYPE_CHECKING:
    from analytic.results.result import Result


@printed
def models(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="Describe this one, or file.py:name.")
    ] = None,
) -> Result:
    """The named models, with their parameters, options and defaults.

    \b
    Examples:
      langdyn models
      langdyn models bayes
    """
    from analytic.models.catalogue import MODELS
    from analytic.results.catalogue import Catalogue, Entry

    sources = MODELS.values() if model is None else [find_model(model)]
    return Catalogue(tuple(map(Entry.of, sources)))


COMMANDS = {"models": models}
