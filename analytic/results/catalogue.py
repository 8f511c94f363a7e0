"""What `langdyn models` says: the named models, with their parameters and options."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from analytic.document import Block, Grid, Inline, Paragraph, Verbatim
from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.ranges import Domain
from analytic.results.result import Result

_COLUMNS = ("grammar", "sentence", "parameters", "weight")
#: What each option takes.
_OPTIONS = {
    "K": "a whole number; two grammars allow inf",
    "teachers": "a whole number that divides K",
    "select": "sample, map, or a positive exponent",
    "f": "a formula in the share",
    "variables": "the name of the share",
    "name": "a title for reports and plots",
    "grammars": "names, with commas between them",
    "advantages": "a matrix, typed or in a CSV file",
    "languages": "a CSV or TSV file",
    **dict.fromkeys(_COLUMNS, "the heading of this column"),
    "ignore": "headings, with commas between them",
}
#: What it means to leave out an option that has no default.
_LEFT_OUT = {
    "K": "symbolic",
    "teachers": "K",
    "variables": "x",
    "name": "none",
    "grammars": "none",
    "ignore": "none",
    "advantages": "none",
}
_LEFT_OUT |= {name: name for name in _COLUMNS}


@dataclass(frozen=True)
class Setting:
    name: str
    domain: str
    default: str | None


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    parameters: tuple[Setting, ...]
    options: tuple[Setting, ...]

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @classmethod
    def of(cls, source: Description | type[Description]) -> Self:
        kind = source if isinstance(source, type) else type(source)
        try:
            model = source() if isinstance(source, type) else source
            given, free, known = model.settings, model.free, model.parameters
        except InputError:  # It has no parameters until it is given a formula or a table.
            given, free, known = {}, {}, {}
        parameters = (
            Setting(name, _range(free.get(name, p.domain)), _text(given.get(name, p.default)))
            for name, p in known.items()
        )
        options = (
            Setting(name, _takes(name, default), _text(given.get(name, default)))
            for name, default in kind.options.items()
        )
        paragraphs = (inspect.getdoc(kind) or "").replace("`", "").replace("·", "*").split("\n\n")
        text = "\n".join(" ".join(p.split()) for p in paragraphs if not p.startswith(">>>"))
        return cls(source.name, text, tuple(parameters), tuple(options))


@dataclass(frozen=True, repr=False)
class Catalogue(Result):
    """A list of models, or one model in full."""

    entries: tuple[Entry, ...]

    def fields(self) -> dict[str, Any]:
        return {"models": [asdict(entry) for entry in self.entries]}

    def records(self) -> list[dict[str, Any]]:
        return [
            {"model": entry.name, "kind": kind} | asdict(setting)
            for entry in self.entries
            for kind, settings in (("parameter", entry.parameters), ("option", entry.options))
            for setting in settings
        ]

    def blocks(self, whole: bool) -> Iterator[Block]:
        for entry in self.entries:
            yield Paragraph((Verbatim(entry.name), ": ", entry.summary))
            if len(self.entries) == 1:
                yield from map(Paragraph, entry.description.splitlines()[1:])
            rows: list[list[Inline]] = [
                [Verbatim(s.name), s.domain, s.default or _LEFT_OUT.get(s.name, missing)]
                for own, missing in ((entry.parameters, "symbolic"), (entry.options, "required"))
                for s in own
            ]
            yield Grid(["setting", "values", "default"], rows)


def _range(ends: Domain) -> str:
    low, high = ends
    opening, closing = "(" if low == -math.inf else "[", ")" if high == math.inf else "]"
    return f"{opening}{low}, {high}{closing}"


def _takes(name: str, default: Any) -> str:
    by_type: Mapping[type, str] = {bool: "true or false", int: "a whole number"}
    return _OPTIONS.get(name) or by_type.get(type(default), "")


def _text(value: Any) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
