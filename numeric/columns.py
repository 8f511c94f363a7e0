"""Column names for tables that hold a user's parameters beside our own findings."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from numeric.errors import InputError

Value = TypeVar("Value")


def beside(parameters: Mapping[str, Value], own: Mapping[str, Value]) -> dict[str, Value]:
    """The columns of the parameters and then our `own`, with none lost.

    Programs look for our columns by name, so it is a parameter that gives way.

    >>> beside({"p": 1, "status": 2}, {"status": "ok"})
    {'p': 1, 'parameter_status': 2, 'status': 'ok'}
    """
    taken = {*parameters, *own}
    renamed = {_unused(n, taken) if n in own else n: value for n, value in parameters.items()}
    return {**renamed, **own}


def check_start(model: object, varied: Collection[str]) -> None:
    """Among the varied names `start` means the starts, so it must not mean a parameter too."""
    if "start" in varied and "start" in getattr(model, "parameters", ()):
        raise InputError(
            "varying start may mean the starting shares or the model's parameter start. Give the "
            "shares with start= or --start, and rename the parameter if you want to vary it."
        )


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name = f"parameter_{name}"
    return name
