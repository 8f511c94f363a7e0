"""How long work says where it has got to. Only the command line listens, and only on a terminal."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")

#: What hears of each step. The command line sets it.
listener: Callable[[str, float, float | None], None] | None = None


def report(stage: str, done: float = 0, total: float | None = None) -> None:
    """Name the stage that the work is in, and if it can be told, how much of it is done.

    It is cheap enough for any loop, and the latest report is the one that is shown.
    """
    if listener is not None:
        listener(stage, done, total)


def counted(stage: str, items: Collection[Item]) -> Iterator[Item]:
    """Each item in turn, with a report of how many came before it."""
    for done, item in enumerate(items):
        report(stage, done, len(items))
        yield item
    report("")
