"""The arguments and options that commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any, Literal

import typer


def option(metavar: str, words: str, *names: str) -> Any:
    """An option that takes a value. Its help shows the `metavar` beside the `words`."""
    return typer.Option(*names, metavar=metavar, help=words)


def choice(words: str) -> Any:
    """An option that takes one of some words, in any letter case."""
    return typer.Option(case_sensitive=False, help=words)


def grouped(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer is to see it. A parameter whose type is a dataclass is a *group* of
    options: Typer is shown its fields, and the command is given the group."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    shown = [each for p in own for each in fields.get(p.name, {p.name: p}).values()]

    @functools.wraps(command)
    def gathering(**given: Any) -> Any:
        made = {name: groups[name](*map(given.pop, members)) for name, members in fields.items()}
        return command(**given, **made)

    gathering.__annotations__ = {p.name: p.annotation for p in shown}
    vars(gathering)["__signature__"] = inspect.Signature(
        [p.replace(kind=p.KEYWORD_ONLY) for p in shown]
    )
    return gathering


ChainKind = Literal["learner", "transmission", "population"]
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
Schedule = Annotated[
    list[str] | None,
    option(
        "NAME=VALUES",
        "A parameter's value in each generation, comma-separated. 0.9@10 holds a value "
        "for 10 generations, and 0.9..0.5:20 is a ramp of 20 values. Repeatable.",
    ),
]
Generations = Annotated[int | None, option("N", "By default 20, or the length of the schedule.")]
Symbols = Annotated[list[str] | None, option("NAME=LATEX", "Rename a symbol in LaTeX. Repeatable.")]
