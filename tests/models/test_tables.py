import random
from fractions import Fraction as F

import pytest

import analytic as an

CLEAN = """grammar,sentence,parameters,weight
OV,S V,00,0.5
OV,S O V,00,1.25
VO,S V,10,2
VO,S V O,10,1
V2é,S V O,01,3
V2é,O V S,01,1
"""
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def model(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return an.Triggers(path)

    return model


def cells(change, delimiter=","):
    return "".join(delimiter.join(change(line.split(","))) + "\n" for line in CLEAN.splitlines())


def test_the_clean_file(read):
    model = read(CLEAN)
    assert model.grammars == ("OV", "VO", "V2é")
    # From VO, one flip in two leads to OV, which parses the 5/7 of its own that VO does not.
    assert an.learner_chain(model, "OV").matrix[1] == (F(5, 14), F(9, 14), 0)


@pytest.mark.parametrize(
    "content",
    [
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,250"'),
        CLEAN.replace("0.5", "1/2").replace("1.25", "125%").replace(",2\n", ",2.0E+00\n"),
        CLEAN.replace("0.5", '"1,000"').replace("1.25", '"2,500.0"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Grammar, and more: a table,,,\n\n" + CLEAN + "# The end\n",
        CLEAN.replace("grammar,sentence,parameters,weight", "GRAMMAR,Sentences,Parameter,Weight"),
        CLEAN.replace("VO,S V,", "grammar,sentence,parameters,weight\nVO,S V,"),
        CLEAN.replace("S O V", "S\u00a0O  V\u200b").replace("V2é,O", "V2e\u0301,O"),
        CLEAN.replace(",01,", ",0 1,").replace(",00,", ",'00,").replace(",10,1", ",,1"),
        cells(lambda row: [f" {cell}  " for cell in row]),
        cells(lambda row: [f' "{cell}" ' for cell in row]),
        cells(lambda row: ["", *row[::-1], "note", "", ""], "\t"),
    ],
)
def test_other_spellings_give_the_same_model(read, content):
    assert read(content) == read(CLEAN)


def test_a_repeated_row_without_weights_counts_once(read):
    plain = cells(lambda row: row[:3])
    assert read(plain + "OV,S V,00\n") == read(plain)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",00,", ",0,").replace(",01,", ",1,"), "line 2: .*dropped leading zeros"),
        (CLEAN + "OV,S V,00,0.5\n", "line 8: .*a second time"),
        (CLEAN.replace("VO,S V O", "vo,S V O"), "line 5: .*line 4 only in letter case"),
        (CLEAN.replace("VO,S V,", "VO,s v,"), "line 4: .*line 2 only in letter case"),
        (CLEAN.replace("VO,S V,", "VO,S V.,"), "line 4: .*or a full stop"),
        (CLEAN.replace("VO,S V O", "ＶＯ,S V O"), "line 5: .*letter forms"),
        (CLEAN.replace("VO,S V O", ",S V O"), "line 5: the grammar is empty"),
        (CLEAN.replace(",10,1", ",11,1"), "line 5: .*but '10' on line 4"),
        (CLEAN.replace(",01,", ",10,"), "line 6: .*both have the parameters"),
        (CLEAN + "From Clark,,,\n", "line 8: the sentence is empty"),
        (CLEAN.replace(",01,", ",,"), "line 6: .*has no parameters"),
        (CLEAN.replace(",10,", ",1E+01,"), "line 4: .*not a string of 0s and 1s"),
        (CLEAN.replace("0.5", "0,5"), "line 2: it has 5 cells"),
        (CLEAN[:-8], "line 7: it has 2 cells"),
        (CLEAN.replace("0.5", ""), "line 2: the weight is empty"),
        (CLEAN.replace("0.5", "-1"), "line 2: the weight '-1' is not a number of 0 or more"),
        (CLEAN.replace("0.5", "1/2/2024"), "line 2: .*dates"),
        (CLEAN.replace("0.5", "1/0"), "line 2: the weight '1/0'"),
        (CLEAN.replace("0.5", "0").replace("1.25", "0"), "line 2: every weight of 'OV' is 0"),
        (SEMICOLONS.replace("0.5", "1").replace("1.25", "1,250"), "line 3: .*1250 or 1.250"),
        (SEMICOLONS.replace("0.5", "1").replace("1.25", "1.250"), "line 3: .*1250 or 1.250"),
        (CLEAN.replace("weight", "frequency"), "line 1: the column 'frequency' would be ignored"),
        (CLEAN.replace("parameters", "paramters"), "line 1: the column 'paramters'"),
        (CLEAN.replace("weight", "grammar"), "line 1: two columns"),
        ("Title\n" + CLEAN.replace("sentence", "pattern"), "line 2: .*is not a header"),
        (CLEAN.replace("S O V", '"S O V'), "line 3: a quotation mark"),
        (CLEAN.replace("S O V", '"').replace("O V S", '"'), "line 3: .*several lines"),
        (CLEAN.replace("V2é", "#NAME?"), "line 6: #NAME\\? is a spreadsheet's error"),
        (CLEAN.encode("cp1252"), "line 6: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
        ("", "line 1: the file is empty"),
        ("grammar,sentence\n", "line 1: no rows"),
        ("grammar,sentence\nA,x\n", "has 1 grammar,"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(read, content, message):
    with pytest.raises(an.InputError, match=message):
        read(content)


def test_a_file_that_is_not_there(tmp_path):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(an.InputError, match="cannot open"):
            an.Triggers(path)


def test_python_data(read):
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    mapping = {}
    for grammar, sentence, bits, weight in rows:
        mapping.setdefault((grammar, bits), {})[sentence] = float(weight)
    for given in (rows, [dict(zip(header, row, strict=True)) for row in rows], mapping):
        assert an.Triggers(given) == read(CLEAN)
    for given in (3, {"A": "S V", "B": "V S"}, {"A": [], "B": 1}, [("A",)], ["AB", "CD"]):
        with pytest.raises(an.InputError):
            an.Triggers(given)


def test_damaged_files_give_a_model_or_one_line(read):
    rng, outcomes = random.Random(7), set()
    pieces = [*(bytes([c]) for c in b',;\t"\n\r #01.%/e-\x00\xff'), b"", b"grammar", b"9" * 5000]
    for _ in range(1500):
        content = bytearray(rng.choice((CLEAN, SEMICOLONS)).encode())
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(content))
            content[start : start + rng.randint(0, 3)] = rng.choice(pieces)
        try:
            model = read(bytes(content))
        except an.LangdynError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
        else:
            assert all(sum(e.value for e in line) == 1 for line in model.emissions)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
