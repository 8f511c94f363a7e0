"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

import typer


def option(metavar: str, words: str, *names: str) -> Any:
    """An option that takes a value. Its help shows the `metavar` beside the `words`."""
    return typer.Option(*names, metavar=metavar, help=words)


def choice(words: str) -> Any:
    """An option that takes one of some words, in any letter case."""
    return typer.Option(case_sensitive=False, help=words)


def taking(
    wrapper: Callable[..., Any], parameters: Iterable[inspect.Parameter]
) -> Callable[..., Any]:
    """A wrapper of a command, made to show Typer these parameters and not those that it wraps."""
    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    del vars(wrapper)["__wrapped__"]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
    vars(wrapper)["__signature__"] = inspect.Signature(named)
    return wrapper


ChainKind = Literal["learner", "transmission", "population"]
ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A name from `langdyn models`, or file.py:name.")
]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME=VALUE...", help="The model's settings, such as a=1/3 or K=4."),
]
Digits = Annotated[int, option("N", "Significant digits.", "--digits")]
Start = Annotated[
    str,
    option(
        "SHARE",
        "The first share of language 1. With several variables: shares with commas, named "
        "shares such as p=0.2,q=0.7, or one grammar's name. Semicolons separate communities.",
        "--start",
    ),
]
Vary = Annotated[
    list[str] | None,
    option(
        "NAME=VALUES",
        "An axis of the grid: p=0..1:2000 is 2,000 even values, K=1..50 the whole numbers, "
        "and p=0.1,1/3 is a list. Repeatable.",
    ),
]
