"""The command that writes a report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import analytic
from analytic import progress
from analytic.cli.loading import load_model
from analytic.cli.options import Digits, ModelName, Settings


def report(
    model: ModelName,
    settings: Settings = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .pdf, .tex or .md file."),
    ] = Path("report.pdf"),
    digits: Digits = 12,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time that each part may take.")
    ] = 30,
) -> None:
    """A paper's appendix: the model, its map, fixed points, bifurcations and figures.

    A part that is too costly or undecided says so, and the rest is still written. A PDF needs
    pdflatex. The figures of a .tex or .md file are saved beside it.

    \b
    Example:
      langdyn report bayes prior=0.6 noise=0.05 K=3 -o report.md
    """
    written = analytic.report(
        load_model(model, settings),
        output,
        digits=digits,
        timeout=timeout,
        typed=[model, *(settings or ())],
        progress=progress.report,
    )
    for part in written.shortfalls:
        print(f"{part.name}: {part.status}.", file=sys.stderr)
    raise typer.Exit(written.exit_status)
