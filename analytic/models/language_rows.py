"""From rows of grammar, sentence, parameters and weight to a checked table of languages."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from analytic.errors import InputError, quoted
from analytic.models.parse import exact, shown
from analytic.models.trigger_learner import Languages, Numbers
from analytic.tables.cells import MISSING, as_cell, as_text, respelt
from analytic.tables.columns import Columns
from analytic.tables.reading import DataTable, read_table

MAX_GRAMMARS = 4_096
#: Bits, perhaps spaced out or behind the marks that make a spreadsheet keep them as text.
_BITS = re.compile(r"""(?:=?["'])?([01](?: ?[01])*)["']?""")


def read_languages(
    given: Any,
    ignore: Sequence[str] = (),
    exact_spelling: bool = False,
    empty_grammars: bool = False,
    **headings: Any,
) -> Languages:
    """From any table, or from a mapping of grammars to their sentences. `Triggers` explains the
    options."""
    columns = Columns(
        ("grammar", "sentence"),
        ("parameters", "weight"),
        headings,
        ignore,
        telltales=("language", "lang", "utterance", "pattern"),
        limits={"grammar": MAX_GRAMMARS},
    )
    # The keys of a mapping are grammars, unless something shows that they are headings.
    if isinstance(given, Mapping) and not (ignore or columns.wants_header(given)):
        _check_not_columns(given)
        given = (dict(zip(columns.names, row, strict=True)) for row in _flattened(given))
        empty_grammars = True
    table = read_table(given, "languages", columns)
    # Python data is taken as it is spelt.
    for column in columns.required if table.source.is_file and not exact_spelling else ():
        if pair := respelt(filter(None, (names := table.coded(column)).texts)):
            table.fail(
                names.index(pair[0]),
                f"the {column} {quoted(pair[0])} differs from {quoted(pair[1])} on line "
                f"{table.lines[names.index(pair[1])]} only in letter case, letter forms or a full "
                "stop. Spell them alike, or add exact_spelling=true if they are meant to differ.",
            )
    return _LanguageRows(table).languages(empty_grammars)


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


class _LanguageRows:
    """A table's columns, as arrays of codes. Each check looks at all the rows at once."""

    def __init__(self, table: DataTable) -> None:
        self.table, self.unit = table, table.source.unit
        self.grammars, self.sentences = table.coded("grammar"), table.coded("sentence")
        self.speakers, self.said = np.asarray(self.grammars.codes), np.asarray(self.sentences.codes)
        self.is_empty = self.said == self.sentences.numbers.get("", -1)

    def languages(self, empty_grammars: bool) -> Languages:
        table, speakers, is_empty = self.table, self.speakers, self.is_empty
        if not (table.source.is_file or table.has_header):
            self.check_first_row()
        if "" in self.grammars.numbers:
            problem = f"the grammar is empty. Give one on every {self.unit}."
            table.fail(self.grammars.index(""), problem)
        weights = self.weights()
        rows: Any = slice(None)
        if is_empty.any():
            self.refuse(
                is_empty & self.of_grammar(rows := ~is_empty),
                "the sentence is empty, but {grammar} has others. Give one, or remove the row.",
            )
            # A note below the table looks just like such a row, but it has no parameters.
            bits = table.coded("parameters")
            has_bits = np.take([text not in MISSING for text in bits.texts], bits.codes)
            self.refuse(
                is_empty & ~self.of_grammar(has_bits) & (not empty_grammars),
                "the sentence is empty. Give one or remove the row, or add empty_grammars=true if "
                "{grammar} is a grammar with no sentences.",
            )
        label, count = table.source.is_file and table.source.name, len(self.grammars.texts)
        if count < 2:
            raise InputError(
                f"{table.source.name} has 1 grammar, so there is nothing to choose between. "
                "List two or more."
            )
        weights = weights and (weights[0], weights[1][rows])
        return Languages(
            tuple(self.grammars.texts),
            self.settings(),
            *_by_type(count, speakers[rows], self.said[rows], weights),
            label or f"<{count} grammars>",
        )

    def refuse(self, is_faulty: Any, problem: str) -> None:
        """Refuse the first faulty row, if there is one. `problem` may name its two cells."""
        if is_faulty.any():
            row = int(is_faulty.argmax())
            grammar, sentence = quoted(self.grammars[row]), quoted(self.sentences[row])
            self.table.fail(row, problem.format(grammar=grammar, sentence=sentence))

    def of_grammar(self, chosen: Any) -> Any:
        """For each row, whether its grammar has one of the chosen rows."""
        return np.isin(self.speakers, self.speakers[chosen])

    def check_first_row(self) -> None:
        """A first row that alone shares no cell with another may be a header in unknown words."""
        first, second = (np.bincount(codes)[codes] == 1 for codes in (self.speakers, self.said))
        is_alone, has_bits = first & second, any(self.table.coded("parameters").texts)
        if len(self.grammars.texts) > 2 and not has_bits and not is_alone[1:].any():
            self.refuse(
                is_alone,
                "{grammar} and {sentence} occur in no other row, so they may be headings. If so, "
                "add grammar={grammar} and sentence={sentence}. If not, put the row "
                "('grammar', 'sentence') first.",
            )

    def weights(self) -> tuple[list[Fraction | int], Any] | None:
        """The different weights, and the place of each row's among them. None without any."""
        values, places = self.table.coded_numbers("weight", lambda value: exact(value, "weight"))
        if all(value is None for value in values):
            return None
        chosen, has_sentence = np.asarray(places), ~self.is_empty
        is_given = np.array([value is not None for value in values])[chosen]
        tops = (value.numerator if value else 0 for value in values)
        signs = np.array([(top > 0) - (top < 0) for top in tops])[chosen]
        self.refuse(
            self.is_empty & (signs != 0),
            "the sentence is empty, but has a weight. Give one, or remove the row.",
        )
        self.refuse(
            has_sentence & ~is_given,
            f"the weight is empty, but {self.unit} {self.table.lines[int(is_given.argmax())]} has "
            "one. Give every sentence a weight, or none.",
        )
        self.refuse(
            signs < 0,
            f"the weight '{shown(values[chosen[signs.argmin()]])}' is not a number of 0 or more. "
            "Use one such as 3, 0.25 or 1/4.",
        )
        is_repeat = has_sentence.copy()
        is_repeat[_firsts(self.speakers, self.said)] = False
        self.refuse(
            is_repeat,
            "{grammar} has {sentence} a second time, so its weight is unclear. Keep one row, with "
            "the whole weight.",
        )
        self.refuse(
            has_sentence & ~self.of_grammar(signs > 0),
            "every weight of {grammar} is 0, so it says nothing. Raise one.",
        )
        return [value or 0 for value in values], chosen

    def settings(self) -> tuple[str, ...] | None:
        """The bit string of each grammar. None if the table has no parameters."""
        table, column = self.table, self.table.coded("parameters")
        #: The bits of each grammar, and the row that first gives them.
        found: dict[str, tuple[str, int]] = {}
        for row in sorted(_firsts(self.speakers, np.asarray(column.codes)).tolist()):
            if (text := column[row]) in MISSING:
                continue
            if not (match := _BITS.fullmatch(text)):
                table.fail(
                    row,
                    f"the parameters {quoted(text)} are not a string of 0s and 1s. Write them as "
                    "010, or as 0 1 0, which a spreadsheet leaves alone.",
                )
            grammar, bits = self.grammars[row], match[1].replace(" ", "")
            earlier, where = found.setdefault(grammar, (bits, row))
            if earlier != bits:
                table.fail(
                    row,
                    f"{quoted(grammar)} has the parameters {quoted(bits)}, but {quoted(earlier)} "
                    f"on {self.unit} {table.lines[where]}. Give a grammar one setting.",
                )
        if not found:
            return None
        longest, where = max(found.values(), key=lambda pair: len(pair[0]))
        owners: dict[str, str] = {}
        for grammar in self.grammars.texts:
            if grammar not in found:
                table.fail(
                    self.grammars.index(grammar),
                    f"{quoted(grammar)} has no parameters, but other grammars do. "
                    "Give them for every grammar, or for none.",
                )
            bits, row = found[grammar]
            # Padding would be a guess: a parameter that is 0 in every grammar leaves no trace, and
            # it changes the chance of each flip.
            if len(bits) < len(longest):
                table.fail(
                    row,
                    f"the parameters {quoted(bits)} are shorter than {quoted(longest)} on "
                    f"{self.unit} {table.lines[where]}. If pandas or a spreadsheet dropped "
                    "leading zeros, keep the column as text, or space the bits out, as in 0 1 0.",
                )
            if (owner := owners.setdefault(bits, grammar)) != grammar:
                table.fail(
                    row,
                    f"{quoted(grammar)} and {quoted(owner)} both have the parameters "
                    f"{quoted(bits)}. Give each grammar a setting of its own.",
                )
        # Bit strings of one length may all have lost zeros, if they were ever read as numbers.
        if not table.source.is_file:
            if not all(isinstance(cell, str) for cell in table.columns["parameters"]):
                table.fail(
                    where,
                    f"the parameters, such as {longest}, are numbers, which may have dropped "
                    "leading zeros. Give them as text, as pandas does with dtype=str.",
                )
        elif all(re.fullmatch("1[01]+", text) for text in set(column.texts) - MISSING):
            table.fail(
                where,
                "the parameters all start with 1, so a spreadsheet may have dropped leading zeros. "
                "Space the bits out, as in 0 1 0.",
            )
        return tuple(owners)


def _firsts(left: Any, right: Any) -> Any:
    """The rows in which each pair of codes from two arrays first occurs."""
    # A file that lists one grammar after another has long runs of one pair.
    rows = np.flatnonzero(_are_first(left) | _are_first(right))
    pairs = left[rows].astype(np.int64) << 32 | right[rows]
    if (is_new := _are_first(np.sort(pairs))).all():
        return rows
    return np.minimum.reduceat(rows[pairs.argsort()], np.flatnonzero(is_new))


def _are_first(values: Any) -> Any:
    """Where each run of equal values in an array begins."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def _by_type(
    count: int, speakers: Any, said: Any, weights: tuple[Sequence[Fraction | int], Any] | None
) -> tuple[int, Numbers, Numbers, int]:
    """The `types`, `parsed`, `weights` and `sentences` of so many grammars, from the codes of each
    row's grammar and sentence. Without weights a repeated row counts once."""
    # Each sentence's grammars, from the last to the first.
    keys = np.sort(said.astype(np.int64) << 16 | ~speakers.astype(np.uint16))
    keys = keys[_are_first(keys)]
    sentences, parsers = keys >> 16, (~keys).astype(">u2")
    starts, packed = np.flatnonzero(_are_first(sentences)), parsers.tobytes()
    sets = [packed[a:b] for a, b in pairwise([*(2 * starts).tolist(), len(packed)])]
    # Sorted, so that the order of a grammar's sentences leaves no trace.
    places = {each: place for place, each in enumerate(sorted(set(sets)))}
    type_of = np.zeros(said.max(initial=0) + 1, np.int64)
    type_of[sentences[starts]] = [places[each] for each in sets]
    if weights is None:
        cells = np.sort(parsers.astype(np.int64) << 32 | type_of[sentences])
    else:
        cells = speakers.astype(np.int64) << 32 | type_of[said]
        order = cells.argsort()
        cells, chosen = cells[order], weights[1][order]
        parts = np.array([value.as_integer_ratio() for value in weights[0]], object).T
    kinds, parsed, amounts = np.arange(len(places)).astype(object), [], []
    for start, stop in pairwise(cells.searchsorted(np.arange(count + 1) << 32).tolist()):
        firsts = np.flatnonzero(_are_first(own := cells[start:stop]))
        each = np.ones(len(own), int) if weights is None else _whole(*parts[:, chosen[start:stop]])
        totals = np.add.reduceat(each, firsts).tolist()
        common = math.gcd(*totals)
        parsed.append(tuple(kinds[own[firsts] & 0xFFFFFFFF].tolist()))
        amounts.append(tuple(totals if common == 1 else (t // common for t in totals)))
    return len(places), tuple(parsed), tuple(amounts), len(sets)


def _whole(numerators: Any, denominators: Any) -> Any:
    """Whole numbers in proportion to some fractions."""
    scale = math.lcm(*set(denominators.tolist()))
    return numerators if scale == 1 else numerators * (scale // denominators)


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
