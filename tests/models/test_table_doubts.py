"""A table that can be read in two ways is refused, and the remedy that is named works."""

import io

import pandas as pd
import pytest

import analytic as an

ROWS = [("VO", "V O"), ("VO", "V"), ("OV", "O V"), ("OV", "V")]
HEADER = ("dialect", "form")
BITS = "grammar,sentence,parameters\nA,x,{}\nB,y,{}\n"


def test_headings_in_unknown_words():
    columns = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))
    for given in ([HEADER, *ROWS], pd.DataFrame([HEADER, *ROWS]), columns):
        with pytest.raises(an.InputError, match="add grammar='dialect' and sentence='form'"):
            an.Triggers(given)
        assert an.Triggers(given, grammar="dialect", sentence="form").grammars == ("VO", "OV")
    assert an.Triggers([("grammar", "sentence"), HEADER, *ROWS]).grammars == ("dialect", "VO", "OV")
    assert an.Triggers([("A", "x"), ("B", "y"), ("C", "z")]).grammars == ("A", "B", "C")


@pytest.mark.parametrize("bits", [("010", "011"), ("00", "01")])
def test_zeros_that_pandas_dropped_from_every_string(bits):
    text = BITS.format(*bits)
    with pytest.raises(an.InputError, match="dtype=str"):
        an.Triggers(pd.read_csv(io.StringIO(text)))
    assert an.Triggers(pd.read_csv(io.StringIO(text), dtype=str)).grammars == ("A", "B")


def test_zeros_that_a_spreadsheet_dropped_from_every_string(tmp_path):
    path = tmp_path / "languages.csv"
    path.write_text(BITS.format("10", "11"))
    with pytest.raises(an.InputError, match="Space the bits out"):
        an.Triggers(path)
    for bits in (("1 0", "1 1"), ("0", "1")):
        path.write_text(BITS.format(*bits))
        assert an.Triggers(path).grammars == ("A", "B")
