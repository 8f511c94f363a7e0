"""Which columns a table should have, and what becomes of the others."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analytic.errors import InputError, listing, quoted
from analytic.tables.cells import MISSING, as_text

#: Headings that say of themselves that their column is for people to read.
_REMARKS = re.compile("(note|comment|remark|example|translation|source|description)s?|gloss(es)?")
#: What spreadsheets, R and pandas write above the numbers of the rows.
_ROW_NUMBERS = frozenset(("", "#", "id", "index", "no", "no.", "row", "unnamed: 0"))


def heading_key(heading: Any) -> str:
    """What all spellings of one heading have in common."""
    text = as_text(heading).casefold()
    return text.strip("#*: ") or text


@dataclass(frozen=True)
class Columns:
    """The columns that a caller reads. Without a header they come in this order.

    Messages assume that users can name a column with `NAME=HEADING`, and drop one with `ignore=`.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    #: The user's own heading for some of them.
    headings: Mapping[str, Any] = field(default_factory=dict)
    #: The headings or numbers, counted from 1, of the columns that the user drops.
    ignored: Collection[Any] = ()
    #: Other words that give away a header, so that it is refused and not read as data.
    telltales: Collection[str] = ()
    #: Whether a file must have a header. Rows in Python never need one.
    needs_header: bool = True
    #: The most different values in some columns. Reading stops as soon as there are more.
    limits: Mapping[str, int] = field(default_factory=dict)
    #: Whether every line that starts with "# " is a note, even if it has the shape of a row.
    has_notes: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional

    def name_of(self, heading: Any) -> str | None:
        """Which of the columns a heading stands for.

        >>> columns = Columns(("word",), ("count",), headings={"count": "n"})
        >>> [columns.name_of(heading) for heading in (" Words ", "N", "count")]
        ['word', 'count', None]
        """
        key = heading_key(heading)
        for name, own in self.headings.items():
            if key == heading_key(own):
                return name
        usual = (name for name in self.names if name not in self.headings)
        return next((n for n in usual if n.removesuffix("s") == key.removesuffix("s")), None)

    def named(self, cells: Iterable[Any]) -> set[str]:
        return {name for name in map(self.name_of, cells) if name is not None}

    def is_header(self, cells: Iterable[Any]) -> bool:
        return self.named(cells) >= set(self.required)

    def wants_header(self, cells: Iterable[Any]) -> bool:
        """Whether these cells cannot be taken for data: they, or the user, speak of headings."""
        words = {word.removesuffix("s") for word in (*self.names, *self.telltales)}
        return bool(self.headings) or any(
            self.name_of(cell) or heading_key(cell).removesuffix("s") in words for cell in cells
        )

    def not_a_header(self, cells: Sequence[Any]) -> str:
        """Why these cells do not serve as the header, and what to do."""
        named, texts = self.named(cells), [text for text in map(as_text, cells) if text]
        name = next(name for name in self.required if name not in named)
        optional = f" ({listing(self.optional)} may follow)" if self.optional else ""
        return (
            f"{quoted(', '.join(texts))} is not a header with a column called "
            f"{quoted(self.headings.get(name, name))}. Name the columns {listing(self.required)}"
            f"{optional}, or give your own heading, as in {name}='HEADING'."
        )

    def places(self, header: Sequence[str]) -> tuple[dict[str, int], list[int]]:
        """The place of each column that is read, and the places that nothing accounts for."""
        dropped = {place for word in self.ignored for place in _dropped(word, header)}
        places: dict[str, int] = {}
        unread = []
        for place in (place for place in range(len(header)) if place not in dropped):
            name = self.name_of(header[place])
            if name is None:
                unread.append(place)
            elif places.setdefault(name, place) != place:
                raise InputError(
                    f"two columns are called {quoted(header[place])}. Rename one, or drop it by "
                    f"its number, as in ignore={place + 1}."
                )
        for name in (name for name in (*self.required, *self.headings) if name not in places):
            raise InputError(
                f"no column called {quoted(self.headings.get(name, name))} is left to read as the "
                f"{name}. The headings are {quoted(', '.join(header))}: name one, as in "
                f"{name}='HEADING'."
            )
        return places, unread

    def refuse_unread(
        self, header: Sequence[str], unread: Mapping[int, Sequence[Any]], read: Collection[str]
    ) -> None:
        """Refuse the columns that nobody reads, unless they plainly cannot change the result."""
        places = [p for p, cells in unread.items() if not is_harmless(header[p], cells)]
        if not places:
            return
        # A heading that is empty, or has the comma that separates a list, goes by its number.
        words = [header[p] if header[p] and "," not in header[p] else str(p + 1) for p in places]
        shown = listing(quoted(header[p]) if header[p] else f"number {p + 1}" for p in places[:6])
        one, first = len(places) == 1, header[places[0]]
        uses = [f"{name}={quoted(first)}" for name in self.optional if name not in read and first]
        drop = quoted(",".join([*map(str, self.ignored), *words]))
        raise InputError(
            f"the column{'' if one else 's'} {shown} would be ignored, which could change the "
            "result. "
            + (f"To use {'it' if one else 'one'}, add {listing(uses, 'or')}. " if uses else "")
            + f"To drop {'it' if one else 'them'}, add ignore={drop}."
        )


def _dropped(word: Any, header: Sequence[str]) -> list[int]:
    key = heading_key(word)
    places = [place for place, heading in enumerate(header) if heading_key(heading) == key]
    places = places or [place for place in range(len(header)) if str(place + 1) == key]
    if not places:
        raise InputError(
            f"there is no column {quoted(word)} to ignore. The headings are "
            f"{quoted(', '.join(header))}: name one of those."
        )
    return places


def is_harmless(heading: str, cells: Sequence[Any]) -> bool:
    """Whether a column holds remarks, the numbers of the rows, or nothing."""
    if _REMARKS.fullmatch(heading_key(heading)) or all(as_text(cell) in MISSING for cell in cells):
        return True
    if heading_key(heading) not in _ROW_NUMBERS:
        return False
    first = int(as_text(cells[0]) != "0")
    return all(as_text(cell) == str(count) for count, cell in enumerate(cells, first))
