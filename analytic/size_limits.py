"""The sizes past which two-language work is refused. docs/reach.md lists them."""

from analytic.errors import InputError, LimitError

MAX_K = 10**8
MAX_DIGITS = 20_000
MAX_PLACES = 1_000
MAX_GENERATIONS = 100_000
MAX_MAP_DEGREE = 1_000
MAX_TABLE_ENTRIES = 200_000
MAX_NUMBER_BITS = 200_000
MAX_TEXT_LENGTH = 100_000
MAX_NESTING = 60


def check_count(name: str, value: object, least: int, most: int) -> int:
    """`value` as a whole number from `least` to `most`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{name}={value!r} is not a whole number. Use one such as {name}=10.")
    count: int = value.__index__()
    if count < least:
        raise InputError(f"{name}={count} is too small. Use {least} or more.")
    if count > most:
        raise LimitError(f"{name}={count} is past the limit of {most:,}. Use a smaller value.")
    return count


def check_digits(digits: object) -> int:
    """`digits` as a number of significant digits that can be certified."""
    return check_count("digits", digits, 1, MAX_DIGITS)


#: What stands for the degree or the bits of a map that has no exact polynomial. No bound admits it.
NO_POLYNOMIAL = 1 << 40
