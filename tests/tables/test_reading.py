"""The one reader, on tables that are not of grammars."""

import csv
import random
from collections import namedtuple
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

from analytic.errors import InputError
from analytic.tables.cells import decimal_mark, number
from analytic.tables.columns import Columns
from analytic.tables.reading import read_table

COUNTS = Columns(("word", "year"), ("count",))
EDGES = Columns(("from", "to"), needs_header=False)
HEADER = ("word", "year", "count")
ROWS = [("thou", 1600, 12), ("NA", 1650, None), ("#", 1700, 0.5)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return write


def contents(table):
    return list(zip(table.text("word"), table.numbers("year"), table.numbers("count"), strict=True))


@pytest.mark.parametrize(
    "given",
    [
        ROWS,
        iter(ROWS),
        [HEADER, *ROWS],
        [["Counts"], [], HEADER[::-1], *(row[::-1] for row in ROWS), ["# The end"]],
        np.array([HEADER, *ROWS], dtype=object),
        RECORDS,
        [{key: value for key, value in record.items() if value} for record in RECORDS],
        [namedtuple("Row", "year word count")(**record) for record in RECORDS],
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.set_index("word"),
        FRAME.set_index("word", drop=False),
        FRAME.reset_index(),
        FRAME.to_dict(),
        FRAME.to_dict("list"),
        dict(FRAME.items()),
        FRAME.to_records(index=False),
        [row for _, row in FRAME.iterrows()],
        pd.DataFrame(ROWS),
    ],
)
def test_every_form_of_python_data_gives_the_same_table(given):
    assert contents(read_table(given, "corpus", COUNTS)) == ROWS


def test_a_corpus_file(file):
    text = (
        "Counts, by year\n# made in 2020\n\nyear\tWord\tcount\n1600\tthou\t12\n"
        "# later, and\tfewer\n1650\tNA\tNA\n\t\t\n1700\t#\t0,5\n"
    )
    table = read_table(file(text), "corpus", COUNTS)
    assert (contents(table), list(table.lines)) == (ROWS, [5, 7, 9])


def test_long_files_keep_their_rows_and_lines(file):
    """Odd lines are rare enough for some batches to take the quick route and others the slow."""
    rng, lines, expected = random.Random(3), ["word,year,count,note"], []
    odd = ["", ",,,", " ,\u00a0,,", "# a, b", "#,,,", "WORD,Years,count,note", " word ,year,count,"]
    for count in range(20_000):
        if rng.random() < 1 / 600:
            lines.append(rng.choice(odd))
        expected.append((len(lines) + 1, (f"w{count}", 1900, count)))
        lines.append(f"w{count},1900,{count},")
        if rng.random() < 1 / 3000:
            lines[-1:] = [f'{lines[-1]}"two', 'lines"']
    table = read_table(file("\n".join(lines)), "corpus", COUNTS)
    assert list(zip(table.lines, contents(table), strict=True)) == expected
    with pytest.raises(InputError, match=f"line {len(lines) + 1}: a quotation mark"):
        read_table(file("\n".join([*lines, '"w,1,2,'])), "corpus", COUNTS)


@pytest.mark.parametrize(
    "text", ["0.9,0.1\n1/4,75%\n", "# Contact\n0,9;0,1;\n\n0,25;0,75;", "0.9  0.1 \n.25 .75\n"]
)
def test_a_matrix_needs_no_header(file, text):
    table = read_table(file(text), "contact")
    expected = [[F(9, 10), F(1, 4)], [F(1, 10), F(3, 4)]]
    assert [table.numbers(name) for name in table.columns] == expected


def test_a_ragged_matrix_is_refused(file):
    for text in ("1,2\n3\n", "1,2\n3,4,5\n"):
        with pytest.raises(InputError, match=r"line 2: .*the first row has 2"):
            read_table(file(text), "contact")


@pytest.mark.parametrize("text", ["a,b\nb,c\n", "To\tFrom\nb\ta\nc\tb\n", "# Roads\na b\nb c"])
def test_a_header_may_be_optional(file, text):
    table = read_table(file(text), "network", EDGES)
    assert (table.text("from"), table.text("to")) == (["a", "b"], ["b", "c"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([("word", "date"), ("thou", 1600)], "row 1: 'word, date' is not a header"),
        ({"word": ["a", "b"], "year": [1]}, "'year' has 1 cells, but 'word' has 2"),
        ({"word": {"a"}, "year": {1}}, "in order"),
        ([("a", 1, 2, 3)], "row 1: it has 4 cells"),
        ([("a", 1), ("b",)], "row 2: it has 1 cell,"),
        ([("a", 1), HEADER[:2], ("a", 2)], "row 1: this looks like a row"),
        ([HEADER, ROWS[0], ("Year", "Word", "count"), (1, "a", 2)], "row 3: this header differs"),
        ([HEADER, ("a", "1", "2"), ("word", "year", "n")], "row 3: this header differs"),
        ([("\x1b[32ma", 1)], "row 1: .* cannot be seen"),
        ([RECORDS[0], ROWS[1]], "row 2: .* is not a mapping"),
        ([RECORDS[0], RECORDS[1] | {"n": 3}], "'n' would be ignored"),
        (list(csv.DictReader(["word,year", "a,1,2"])), "would be ignored"),
        (FRAME.set_axis(["word", "year", "word"], axis=1), "two columns"),
        (FRAME.assign(id=[5, 1, 2]), "'id' would be ignored"),
        (FRAME.iloc[:0], "no rows"),
        ([("a", "soon")], "row 1: the year 'soon' is not a number"),
    ],
)
def test_what_is_unclear_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        contents(read_table(given, "corpus", COUNTS))


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1.250", "-2", "−0.5", "1e-3"], [F(5, 4), -2, F(-1, 2), F(1, 1000)]),
        (["1,250", "0,5", "1.000"], [F(5, 4), F(1, 2), 1000]),
        (["1,250", "0.5", "1 000 000", "1'000"], [1250, F(1, 2), 10**6, 1000]),
        (["1.250", "1.000.000"], [1250, 10**6]),
        (["1/0", "1e99999999", "9" * 5000, "1-2", ".", "²"], [None] * 6),
    ],
)
def test_numbers_as_spreadsheets_write_them(texts, values):
    assert [number(text, decimal_mark(texts, "\t")) for text in texts] == values


@pytest.mark.parametrize("seed", range(8))
def test_long_files_give_the_cells_and_lines_of_the_csv_module(file, seed, monkeypatch):
    """Plain stretches are split at once, and the others read a row at a time."""
    rng = random.Random(seed)
    monkeypatch.setattr("analytic.tables.rows._BLOCK", (1, 30, 900, 20_000)[seed // 2])
    lines = [f"w{row // 700},{1600 + row},{rng.randrange(9)}\n" for row in range(2200)]
    odd = ['"a,b",1,2\n', "\n", "x, 3 ,4,\n", 'y,5,"6\n"\n', ",,\n", "z,7,8,,\n"]
    for place in (98, *rng.sample(range(1500), 20), 2199):
        lines[place] = rng.choice(odd)
    path = file("word,year,count\n" + "".join(lines)[: -1 if seed % 2 else None])
    expected, line = [], 1
    with path.open() as stream:
        for row in (reader := csv.reader(stream)):
            if line > 1 and any(row):
                expected.append((line, (row[0], int(row[1]), int(row[2]))))
            line = reader.line_num + 1
    table = read_table(path, "counts", COUNTS)
    assert list(zip(table.lines, contents(table), strict=True)) == expected
    assert [table.lines[row] for row in (0, 700, -1)] == [expected[r][0] for r in (0, 700, -1)]
