"""Reads the values of `--schedule`."""

from collections.abc import Iterable
from fractions import Fraction

from analytic.cli.options import assignments
from analytic.errors import InputError, LimitError, quoted
from analytic.size_limits import MAX_GENERATIONS


def read_schedules(words: Iterable[str] | None) -> dict[str, list[Fraction | str]]:
    typed = assignments(words, "--schedule p=0.9,0.9,0.5")
    return {name: read_schedule(name, text) for name, text in typed.items()}


def read_schedule(name: str, text: str) -> list[Fraction | str]:
    """A value for each generation, from values, holds (`0.9@10`) and ramps (`0.9..0.5:20`).

    >>> [str(value) for value in read_schedule("p", "0.9@2,1..0:3,1/3")]
    ['0.9', '0.9', '1', '1/2', '0', '1/3']
    """
    from analytic.models.parse import commas, exact
    from analytic.models.ranges import is_range, spaced, two_ends

    values: list[Fraction | str] = []
    for item in commas(text, name):
        is_ramp = is_range(item)
        value, mark, repeats = (part.strip() for part in item.partition(":" if is_ramp else "@"))
        count = _count(repeats) if mark else 1
        ends = two_ends(value)
        if not (ends if is_ramp else value) or count < 1 + is_ramp:
            raise InputError(
                f"{quoted(item)} in the schedule of {name} is not a value, a hold or a ramp. "
                "Write 0.9, or 0.9@10 for 10 generations, or 0.9..0.5:20 for a ramp of 20 values."
            )
        if len(values) + count > MAX_GENERATIONS:
            raise LimitError(
                f"the schedule of {name} is past the limit of {MAX_GENERATIONS:,} generations. "
                "Shorten it."
            )
        values += (
            spaced(exact(ends[0], name), exact(ends[1], name), count) if ends else [value] * count
        )
    return values


def _count(text: str) -> int:
    """The number of generations in `text`, or 0 if it is no number."""
    return int(text.lstrip("0")[:20] or 0) if text.isdecimal() else 0
