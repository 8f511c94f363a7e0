"""From rows of grammar, sentence, parameters and weight to a checked table of languages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from analytic.errors import InputError, quoted
from analytic.models.languages import Languages
from analytic.models.parse import exact, flag, shown
from analytic.tables.cells import MISSING, as_cell, as_text
from analytic.tables.coded import Coded
from analytic.tables.columns import Columns
from analytic.tables.reading import DataTable, read_table

MAX_GRAMMARS = 4_096
_REQUIRED, _OPTIONAL = ("grammar", "sentence"), ("parameters", "weight")
#: The settings that say how a table is read, with their defaults.
READING_OPTIONS: Mapping[str, Any] = {
    **dict.fromkeys((*_REQUIRED, *_OPTIONAL, "ignore")),
    "exact_spelling": False,
    "empty_grammars": False,
}
#: Bits, perhaps spaced out or behind the marks that make a spreadsheet keep them as text.
_BITS = re.compile(r"""(?:=?["'])?([01](?: ?[01])*)["']?""")


@dataclass(frozen=True)
class Reading:
    """How the user wants a table to be read."""

    columns: Columns
    exact_spelling: bool
    empty_grammars: bool

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        ignored = options["ignore"]
        if not isinstance(ignored, tuple | list | set):
            ignored = () if ignored is None else str(ignored).split(",")
        columns = Columns(
            _REQUIRED,
            _OPTIONAL,
            headings={n: options[n] for n in (*_REQUIRED, *_OPTIONAL) if options[n] is not None},
            ignored=tuple(sorted(map(as_text, ignored))),
            telltales=("language", "lang", "utterance", "pattern"),
            limits={"grammar": MAX_GRAMMARS},
        )
        flags = (flag(options[name], name) for name in ("exact_spelling", "empty_grammars"))
        return cls(columns, *flags)


def read_languages(given: Any, reading: Reading) -> Languages:
    """From any table, or from a mapping of grammars to their sentences."""
    columns = reading.columns
    # The keys of a mapping are grammars, unless something shows that they are headings.
    names_columns = columns.headings or columns.ignored
    if isinstance(given, Mapping) and not (names_columns or columns.resembles_header(given)):
        _check_not_columns(given)
        given = (dict(zip(columns.names, row, strict=True)) for row in _flattened(given))
        reading = replace(reading, empty_grammars=True)
    return _Collector(read_table(given, "languages", columns), reading).languages()


def _check_not_columns(given: Mapping[Any, Any]) -> None:
    """Two lists of one length, with a repeat and nothing in common, look like two columns."""
    if len(given) != 2 or not all(isinstance(cells, list | tuple) for cells in given.values()):
        return
    first, second = (list(map(as_text, cells)) for cells in given.values())
    if len(set(first)) < len(first) == len(second) and set(first).isdisjoint(second):
        grammar, sentence = map(quoted, given)
        raise InputError(
            f"{grammar} repeats an item, so {grammar} and {sentence} may be headings. If so, add "
            f"grammar={grammar} and sentence={sentence}. If they are grammars, list each sentence "
            "once."
        )


class _Collector:
    """Checks the rows, and refuses the first that contradicts an earlier one."""

    def __init__(self, table: DataTable, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.unit, self.fail = table.source.unit, table.source.fail
        self.first_line: dict[str, int] = {}
        self.settings: dict[str, tuple[str, int]] = {}
        #: The line of each grammar that is given without a sentence.
        self.empty: dict[str, int] = {}

    def languages(self) -> Languages:
        import numpy as np

        table = self.table
        grammars, sentences = self.names("grammar"), self.names("sentence")
        if not (table.source.is_file or table.has_header):
            self.check_first_row(grammars, sentences)
        values, places = table.coded_numbers("weight", lambda value: exact(value, "weight"))
        parameters = table.coded("parameters")
        speakers, said, bits = (np.asarray(c.codes) for c in (grammars, sentences, parameters))
        chosen, has_sentence = np.asarray(places), said != sentences.numbers.get("", -1)
        # A row needs a look only if it is the first of its kind, or may be at fault.
        notable, repeats = ~has_sentence, np.zeros(len(table), bool)
        notable[_firsts(speakers, bits)] = True
        weighted, is_spoken = 0, has_sentence
        if any(value is not None for value in values):
            is_missing = np.array([value is None for value in values])[chosen]
            signs = np.array([(v.numerator > 0) - (v.numerator < 0) if v else 0 for v in values])
            weighted, repeats = table.lines[int(is_missing.argmin())], ~is_missing
            repeats[_firsts(speakers, said)] = False
            notable |= is_missing | repeats | (signs < 0)[chosen]
            is_spoken = has_sentence & (signs > 0)[chosen]
        for row in np.flatnonzero(notable).tolist():
            line, grammar, weight = table.lines[row], grammars[row], values[places[row]]
            if not grammar:
                self.fail(line, f"the grammar is empty. Give one on every {self.unit}.")
            self.first_line.setdefault(grammar, line)
            if parameters[row] not in MISSING:
                self.set_parameters(line, grammar, parameters[row])
            if not has_sentence[row]:
                self.set_empty(line, grammar, weight)
            elif repeats[row]:
                self.fail(
                    line,
                    f"{quoted(grammar)} has {quoted(sentences[row])} a second time, so its weight "
                    "is unclear. Keep one row, with the whole weight.",
                )
            elif weighted:
                self.check_weight(line, weight, weighted)
        rows = slice(None) if has_sentence.all() else has_sentence
        parses, speaks = np.zeros((2, len(grammars.texts)), bool)
        parses[speakers[rows]] = speaks[speakers[is_spoken]] = True
        for each in zip(grammars.texts, parses, speaks, strict=True):
            self.check_language(*each)
        return Languages.of(
            grammars.texts,
            (speakers[rows], said[rows]),
            ([value or 0 for value in values], chosen[rows]) if weighted else None,
            self.checked_settings(),
            table.source.name if table.source.is_file else None,
        )

    def check_first_row(self, grammars: Sequence[str], sentences: Sequence[str]) -> None:
        """A first row that alone shares no cell with another may be a header in unknown words."""
        if len(set(grammars)) < 3 or any(self.table.coded("parameters").texts):
            return
        spoken, heard = Counter(grammars), Counter(sentences)
        alone = (spoken[g] == heard[s] == 1 for g, s in zip(grammars, sentences, strict=True))
        if next(alone) and not any(alone):
            self.fail(
                self.table.lines[0],
                f"{quoted(grammars[0])} and {quoted(sentences[0])} occur in no other row, so they "
                f"may be headings. If so, add grammar={quoted(grammars[0])} and sentence="
                f"{quoted(sentences[0])}. If not, put the row ('grammar', 'sentence') first.",
            )

    def names(self, column: str) -> Coded:
        """A column in which no two names may be one name, spelt in two ways."""
        texts = self.table.coded(column)
        # Spreadsheets and people change these unasked. Python data is taken as it is.
        if self.reading.exact_spelling or not self.table.source.is_file:
            return texts
        spellings: dict[str, str] = {}
        for text in filter(None, texts.texts):
            plain = unicodedata.normalize("NFKC", text).casefold().rstrip(". ")
            if (earlier := spellings.setdefault(plain, text)) != text:
                line, where = (self.table.lines[texts.index(each)] for each in (text, earlier))
                self.fail(
                    line,
                    f"the {column} {quoted(text)} differs from {quoted(earlier)} on line {where} "
                    "only in letter case, letter forms or a full stop. Spell them alike, or add "
                    "exact_spelling=true if they are meant to differ.",
                )
        return texts

    def set_empty(self, line: int, grammar: str, weight: Fraction | int | None) -> None:
        if weight:
            self.fail(line, "the sentence is empty, but has a weight. Give one, or remove the row.")
        self.empty.setdefault(grammar, line)

    def check_language(self, grammar: str, parses: bool, speaks: bool) -> None:
        line = self.empty.get(grammar)
        if line and parses:
            self.fail(
                line,
                f"the sentence is empty, but {quoted(grammar)} has others. Give one, or remove "
                "the row.",
            )
        # A note below the table looks just like such a row, but it has no parameters.
        if line and not (self.reading.empty_grammars or grammar in self.settings):
            self.fail(
                line,
                f"the sentence is empty. Give one or remove the row, or add empty_grammars=true if "
                f"{quoted(grammar)} is a grammar with no sentences.",
            )
        if parses and not speaks:
            self.fail(
                self.first_line[grammar],
                f"every weight of {quoted(grammar)} is 0, so it says nothing. Raise one.",
            )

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

    def check_weight(self, line: int, value: Fraction | int | None, weighted: int) -> None:
        if value is None:
            self.fail(
                line,
                f"the weight is empty, but {self.unit} {weighted} has one. "
                "Give every sentence a weight, or none.",
            )
        if value.numerator < 0:
            self.fail(
                line,
                f"the weight '{shown(value)}' is not a number of 0 or more. "
                "Use one such as 3, 0.25 or 1/4.",
            )

    def checked_settings(self) -> list[str] | None:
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
                    f"{self.unit} {longest_line}. If pandas or a spreadsheet dropped "
                    "leading zeros, keep the column as text, or space the bits out, as in 0 1 0.",
                )
            if (owner := owners.setdefault(bits, grammar)) != grammar:
                self.fail(
                    line,
                    f"{quoted(grammar)} and {quoted(owner)} both have the parameters "
                    f"{quoted(bits)}. Give each grammar a setting of its own.",
                )
        self.check_leading_zeros(longest, longest_line)
        return list(owners)

    def check_leading_zeros(self, bits: str, line: int) -> None:
        """Bit strings of one length may all have lost zeros, if they were ever read as numbers."""
        texts, is_file = (
            set(self.table.coded("parameters").texts) - MISSING,
            self.table.source.is_file,
        )
        cells = () if is_file else self.table.columns["parameters"]
        is_numeric = not all(isinstance(cell, str) for cell in cells)
        is_bare = is_file and all(re.fullmatch("1[01]+", t) for t in texts)
        if is_numeric:
            self.fail(
                line,
                f"the parameters, such as {bits}, are numbers, which may have dropped leading "
                "zeros. Give them as text, as pandas does with dtype=str.",
            )
        if is_bare:
            self.fail(
                line,
                "the parameters all start with 1, so a spreadsheet may have dropped leading zeros. "
                "Space the bits out, as in 0 1 0.",
            )


def _firsts(left: Any, right: Any) -> Any:
    """The rows in which each pair of codes from two arrays first occurs."""
    import numpy as np

    # A file that lists one grammar after another has long runs of one pair.
    rows = np.flatnonzero(np.append(True, (left[1:] != left[:-1]) | (right[1:] != right[:-1])))
    pairs = left[rows].astype(np.int64) << 32 | right[rows]
    rising = np.sort(pairs)
    if (is_new := np.append(True, rising[1:] != rising[:-1])).all():
        return rows
    return np.minimum.reduceat(rows[pairs.argsort()], np.flatnonzero(is_new))


def _flattened(languages: Mapping[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """A key is a grammar or (grammar, parameters). A value lists sentences, or weighs them."""
    for key, language in languages.items():
        grammar, parameters = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
        if isinstance(language, str | bytes) or not isinstance(language, Iterable):
            raise InputError(
                f"the language of {quoted(grammar)} is {quoted(language)}, not a list. Give a "
                "mapping such as {'VO': ['V O', 'V'], 'OV': ['O V', 'V']}."
            )
        if not isinstance(language, Mapping):
            language = dict.fromkeys((as_text(as_cell(sentence)) for sentence in language), 1)
        for sentence, weight in language.items() or [(None, None)]:
            yield grammar, sentence, parameters, weight
