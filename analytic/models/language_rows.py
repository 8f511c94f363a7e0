"""From rows of grammar, sentence, parameters and weight to a checked table of languages."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, NoReturn

from analytic.errors import InputError, LangdynError, LimitError, listing, quoted
from analytic.models.expression import Number
from analytic.models.language_file import COLUMNS, Row, column_of, file_rows, tidy
from analytic.models.languages import MAX_GRAMMARS, Languages
from analytic.models.parse import expression, shown

#: Bits, perhaps spaced out or behind the marks that make a spreadsheet keep them as text.
_BITS = re.compile(r"""(?:=?["'])?([01](?: ?[01])*)["']?""")


def read_languages(given: Any) -> Languages:
    """A table from a file's path, from rows, or from a mapping of grammars to sentences."""
    if isinstance(given, Languages):
        return given
    if isinstance(given, str | os.PathLike):
        label = os.fspath(given)
        return _Table(label, "line").read(file_rows(label))
    return _Table(None, "row").read(_python_rows(given))


class _Table:
    """Collects rows, and refuses the first that contradicts an earlier one."""

    def __init__(self, label: str | None, unit: str) -> None:
        self.label, self.unit = label, unit
        self.sentences: dict[str, dict[str, Fraction | int]] = {}
        self.first_line: dict[str, int] = {}
        self.settings: dict[str, tuple[str, int]] = {}
        self.spellings: dict[tuple[str, str], tuple[str, int]] = {}
        self.names: dict[str, dict[str, str]] = {"grammar": {}, "sentence": {}}
        #: The first line with a weight (True) and the first without (False).
        self.weighted: dict[bool, int] = {}
        self.number = cache(expression)

    def fail(self, line: int, problem: str, kind: type[LangdynError] = InputError) -> NoReturn:
        source = "languages" if self.label is None else quoted(self.label)
        raise kind(f"{source}, {self.unit} {line}: {problem}")

    def read(self, rows: Iterable[Row]) -> Languages:
        seen: dict[str, str] = {}
        for line, grammar, sentence, parameters, weight in rows:
            grammar = self.name(line, "grammar", grammar)
            sentence = self.name(line, "sentence", sentence)
            language = self.sentences.get(grammar) or self.new_grammar(line, grammar)
            if parameters and seen.get(grammar) != parameters:
                self.set_parameters(line, grammar, parameters)
                seen[grammar] = parameters
            value = self.weight(line, weight)
            if weight is not None and sentence in language:
                self.fail(
                    line,
                    f"{quoted(grammar)} has {quoted(sentence)} a second time, so its weight is "
                    "unclear. Keep one row, with the whole weight.",
                )
            language[sentence] = value
        for grammar, language in self.sentences.items():
            if not any(language.values()):
                self.fail(
                    self.first_line[grammar],
                    f"every weight of {quoted(grammar)} is 0, so it says nothing. Raise one.",
                )
        return Languages.of(self.sentences, self.checked_settings(), self.label)

    def name(self, line: int, column: str, text: str) -> str:
        """The one copy of `text` that is kept."""
        if (known := self.names[column].get(text)) is not None:
            return known
        if not text:
            self.fail(line, f"the {column} is empty. Give one on every {self.unit}.")
        # Spreadsheets and people change these unasked. Python data is taken as it is.
        plain = unicodedata.normalize("NFKC", text).casefold().rstrip(". ")
        earlier, where = self.spellings.setdefault((column, plain), (text, line))
        if earlier != text and self.label is not None:
            self.fail(
                line,
                f"the {column} {quoted(text)} differs from {quoted(earlier)} on line {where} only "
                "in letter case, letter forms or a full stop. Spell them alike, or rename one.",
            )
        return self.names[column].setdefault(text, text)

    def new_grammar(self, line: int, grammar: str) -> dict[str, Fraction | int]:
        if len(self.sentences) == MAX_GRAMMARS:
            self.fail(
                line,
                f"{quoted(grammar)} is grammar {MAX_GRAMMARS + 1:,}, past the limit of "
                f"{MAX_GRAMMARS:,}. Fix some parameters, and leave out the other grammars.",
                LimitError,
            )
        self.first_line[grammar] = line
        return self.sentences.setdefault(grammar, {})

    def set_parameters(self, line: int, grammar: str, text: str) -> None:
        match = _BITS.fullmatch(text)
        if match is None:
            self.fail(
                line,
                f"the parameters {quoted(text)} are not a string of 0s and 1s. Write them as "
                "010, or as 0 1 0, which a spreadsheet leaves alone.",
            )
        bits = match[1].replace(" ", "")
        earlier, where = self.settings.setdefault(grammar, (bits, line))
        if earlier != bits:
            self.fail(
                line,
                f"{quoted(grammar)} has the parameters {quoted(bits)}, but {quoted(earlier)} on "
                f"{self.unit} {where}. Give a grammar one setting.",
            )

    def weight(self, line: int, given: Any) -> Fraction | int:
        self.weighted.setdefault(given is not None, line)
        if len(self.weighted) == 2:
            self.fail(
                self.weighted[False],
                f"the weight is empty, but {self.unit} {self.weighted[True]} has one. "
                "Give every sentence a weight, or none.",
            )
        if given is None:
            return 1
        try:
            value = self.number(given) if isinstance(given, str) else expression(given)
        except LangdynError:
            value = None
        if not isinstance(value, Number) or value.value < 0:
            self.fail(
                line,
                f"the weight '{shown(given)}' is not a number of 0 or more. "
                "Use one such as 3, 0.25 or 1/4.",
            )
        return value.value

    def checked_settings(self) -> dict[str, str] | None:
        if not self.settings:
            return None
        longest, longest_line = max(self.settings.values(), key=lambda pair: len(pair[0]))
        owners: dict[str, str] = {}
        for grammar, first_line in self.first_line.items():
            if grammar not in self.settings:
                self.fail(
                    first_line,
                    f"{quoted(grammar)} has no parameters, but other grammars do. "
                    "Give them for every grammar, or for none.",
                )
            bits, line = self.settings[grammar]
            # Padding would be a guess: a parameter that is 0 in every grammar leaves no trace, and
            # it changes the chance of each flip.
            if len(bits) < len(longest):
                self.fail(
                    line,
                    f"the parameters {quoted(bits)} are shorter than {quoted(longest)} on "
                    f"{self.unit} {longest_line}. If a spreadsheet dropped leading zeros, format "
                    "the column as text, or space the bits out, as in 0 1 0.",
                )
            if (owner := owners.setdefault(bits, grammar)) != grammar:
                self.fail(
                    line,
                    f"{quoted(grammar)} and {quoted(owner)} both have the parameters "
                    f"{quoted(bits)}. Give each grammar a setting of its own.",
                )
        return {grammar: bits for bits, grammar in owners.items()}


def _python_rows(given: Any) -> Iterator[Row]:
    if hasattr(given, "to_dict") and hasattr(given, "columns"):  # A pandas data frame.
        given = given.to_dict("records")
    records = _flattened(given) if isinstance(given, Mapping) else _listed(given, "languages")
    for number, record in enumerate(records, 1):
        if isinstance(record, Mapping):
            named = {column_of(str(key)): value for key, value in record.items()}
            cells = [named.get(column) for column in COLUMNS]
        else:
            cells = list(_listed(record, f"row {number} of languages"))
            if not 2 <= len(cells) <= len(COLUMNS):
                raise InputError(
                    f"languages, row {number}: {quoted(record)} does not have 2 to 4 entries. "
                    f"Give {listing(COLUMNS)}, of which the last two are optional."
                )
        grammar, sentence, parameters, weight = (*cells, None, None)[:4]
        yield number, _text(grammar), _text(sentence), _text(parameters), weight


def _flattened(languages: Mapping[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """A key is a grammar or (grammar, parameters). A value lists sentences, or weighs them."""
    for key, language in languages.items():
        grammar, parameters = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
        sentences = list(_listed(language, f"the language of {quoted(grammar)}"))
        if not sentences:
            raise InputError(f"the grammar {quoted(grammar)} has no sentences. Give it some.")
        weights = (
            language if isinstance(language, Mapping) else dict.fromkeys(map(_text, sentences), 1)
        )
        for sentence, weight in weights.items():
            yield grammar, sentence, parameters, weight


def _listed(value: Any, what: str) -> Iterable[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise InputError(
            f"{what} is {quoted(value)}, not a list. Give a file's path, rows, or a mapping such "
            "as {'VO': ['V O', 'V'], 'OV': ['O V', 'V']}."
        )
    return value


def _text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return " ".join(map(_text, value))
    return "" if value is None or value != value else tidy(str(value))
