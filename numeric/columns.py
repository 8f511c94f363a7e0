"""Column names for tables that hold a user's parameters beside our own findings."""

from collections.abc import Collection, Mapping
from typing import TypeVar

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


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name = f"parameter_{name}"
    return name
