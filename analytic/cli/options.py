"""The arguments and options that commands share."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from analytic.errors import InputError, quoted


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    tsv = "tsv"
    markdown = "markdown"
    latex = "latex"


ModelName = Annotated[
    str,
    typer.Argument(metavar="MODEL", help="A name from `langdyn models`, or file.py:name."),
]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME=VALUE...", help="The model's settings, such as a=1/3 or K=4."),
]
Digits = Annotated[int, typer.Option("--digits", metavar="N", help="Significant digits.")]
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
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="By default table, or what the name of the output file says.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write this file, whole or not at all."),
]
Standalone = Annotated[bool, typer.Option("--standalone", help="Write a whole LaTeX document.")]
Symbols = Annotated[
    list[str] | None,
    typer.Option("--symbol", metavar="NAME=LATEX", help="Rename a symbol in LaTeX. Repeatable."),
]


def assignments(words: Iterable[str] | None, example: str = "K=4") -> dict[str, str]:
    """Words of the form name=value, each name once.

    >>> assignments(["a=1/3", "K=4"])
    {'a': '1/3', 'K': '4'}
    """
    values: dict[str, str] = {}
    for word in words or ():
        name, _, value = (part.strip() for part in word.partition("="))
        if not name.isidentifier() or not value:
            raise InputError(
                f"{quoted(word)} is not of the form name=value. "
                f"Write it with no spaces, as in {example}."
            )
        if name in values:
            raise InputError(
                f"{name} is given twice, as {quoted(values[name])} and {quoted(value)}. Keep one."
            )
        values[name] = value
    return values
