"""How large a table the float backend will hold."""

from numeric.errors import LimitError, spelled

#: The most numbers in one table: 800 MB.
MAX_ENTRIES = 100_000_000
#: How many numbers a temporary array is kept to.
CHUNK = 2_000_000


def check_entries(entries: int, grammars: int, size: str, remedy: str) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"{grammars:,} grammars with {size} need a table of {spelled(entries)} numbers, past "
            f"the limit of {MAX_ENTRIES:,}. Use {remedy}."
        )
