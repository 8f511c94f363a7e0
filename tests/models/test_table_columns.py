"""Every column of a table of grammars is read, dropped on request, or refused."""

import re
import shlex
import zipfile
from fractions import Fraction as F

import pandas as pd
import pytest

import analytic as an
import numeric as nm

ROWS = [("VO", "V O", 3), ("VO", "V", 1), ("OV", "O V", 1), ("OV", "V", 1)]
WEIGHTED = an.Triggers({"VO": {"V O": 3, "V": 1}, "OV": {"O V": 1, "V": 1}})
EVEN = an.Triggers({"VO": ["V O", "V"], "OV": ["O V", "V"]})


@pytest.fixture
def forms(tmp_path):
    """One table as a file, as rows, as mappings, as columns and as a data frame."""

    def each(header, rows):
        frame = pd.DataFrame(rows, columns=header)
        frame.to_csv(tmp_path / "a.csv", index=False)
        return (
            tmp_path / "a.csv",
            [header, *rows],
            frame.to_dict("records"),
            frame.to_dict("list"),
            frame,
        )

    return each


@pytest.mark.parametrize("heading", ["frequency", "count", "tokens", "n", "%", "Häufigkeit, roh"])
def test_an_unread_column_is_refused_with_advice_that_works(forms, heading):
    assert an.learner_chain(WEIGHTED, "VO").matrix[1] == (F(3, 4), F(1, 4))
    for given in forms(["grammar", "sentence", heading], ROWS):
        with pytest.raises(an.InputError, match="would be ignored") as refusal:
            an.Triggers(given)
        advice = dict(re.findall(r"(\w+)='(.*?)'", str(refusal.value)))
        assert an.Triggers(given, weight=advice["weight"]) == WEIGHTED
        assert an.Triggers(given, ignore=advice["ignore"]) == EVEN


def test_columns_are_named_and_dropped_on_the_command_line(forms, cli):
    path, *_ = forms(["L", "string", "raw n", "p", "q"], [(*row, 7, "x") for row in ROWS])
    line = f"chain triggers {shlex.quote(f'languages={path}')} --at VO --format json"
    assert "grammar='HEADING'" in cli(line).refusal
    line += " grammar=L sentence=string"
    assert "weight='raw n'" in cli(line).refusal
    assert "ignore='p,q'" in cli(f"{line} weight='raw n'").refusal
    assert cli(f"{line} weight='raw n' ignore='p,q'").json["matrix"][1] == ["3/4", "1/4"]
    assert "no column 'r' to ignore" in cli(f"{line} weight='raw n' ignore=p,q,r").refusal
    assert "no column called 'm'" in cli(f"{line} weight=m").refusal


def test_parameters_under_another_heading(forms):
    rows = [("A", "a", "00"), ("B", "b", "01")]
    for given in forms(["grammar", "sentence", "params"], rows):
        with pytest.raises(an.InputError, match="parameters='params'"):
            an.Triggers(given)
        model = an.Triggers(given, parameters="params")
        assert an.learner_chain(model, "B").matrix[0] == (F(1, 2), F(1, 2))


def test_remarks_and_row_numbers_are_passed_over(forms):
    rows = [(number, *row, "a remark", None) for number, row in enumerate(ROWS, 1)]
    for given in forms(["", "grammar", "sentence", "weight", "Gloss", "spare"], rows):
        assert an.Triggers(given) == WEIGHTED
        assert an.Triggers(given, ignore=["weight"]) == EVEN


def test_a_header_is_never_a_grammar(forms):
    for header in (["language", "utterance"], ["grammar", "string"], ["name", "Sentences"]):
        for given in forms(header, [row[:2] for row in ROWS]):
            with pytest.raises(an.InputError, match="is not a header"):
                an.Triggers(given)
            assert an.Triggers(given, grammar=header[0], sentence=header[1]) == EVEN


def test_a_model_says_how_it_was_read_and_keeps_to_it(forms):
    *_, frame = forms(["grammar", "sentence", "n", "a", "b"], [(*row, 1, 1) for row in ROWS])
    model = an.Triggers(frame, weight="n", ignore=["a", "b"])
    assert str(model).endswith("weight=n ignore=a,b")
    assert model.subs(K=2) == WEIGHTED.subs(K=2)
    with pytest.raises(an.InputError, match="Give languages= again"):
        model.subs(weight="a", ignore="n,b")
    assert model.subs(languages=frame, weight="a", ignore="n,b") == EVEN


def test_sentences_may_differ_in_case_alone(forms):
    path, *_ = forms(["grammar", "sentence"], [("full", "wh V S O"), ("clitic", "wh V s O")])
    with pytest.raises(an.InputError, match="exact_spelling=true"):
        an.Triggers(path)
    assert an.learner_chain(an.Triggers(path, exact_spelling=True), "full").matrix[1] == (1, 0)


@pytest.mark.parametrize(
    ("greedy", "from_b"), [(True, (0, F(1, 2), F(1, 2))), (False, (F(1, 2), F(1, 2), 0))]
)
def test_a_grammar_with_no_sentences(forms, greedy, from_b):
    models = [an.Triggers({"none": [], "A": ["a"], "B": ["b"]}, greedy=greedy)]
    for given in forms(["grammar", "sentence"], [("none", None), ("A", "a"), ("B", "b")]):
        with pytest.raises(an.InputError, match="empty_grammars=true"):
            an.Triggers(given)
        models.append(an.Triggers(given, greedy=greedy, empty_grammars=True))
    for model in models:
        # It parses nothing, so a learner always tries to leave it, and a greedy one never enters.
        matrix = an.learner_chain(model, "A").matrix
        assert (matrix[0][1], matrix[2]) == (F(1, 2), from_b)


def test_its_parameters_are_enough_to_state_a_grammar():
    model = an.Triggers([("A", "a", "00"), ("none", "", "01"), ("B", "b", "11")], greedy=False)
    assert an.learner_chain(model, "A").matrix[1] == (F(1, 2), 0, F(1, 2))


@pytest.mark.parametrize(
    "verb", [an.fixed_points, nm.fixed_points, an.formula, lambda m: an.learner_chain(m, "none")]
)
@pytest.mark.parametrize("others", [{"A": ["a"]}, {"A": ["a"], "B": ["b"]}])
def test_nobody_learns_from_a_grammar_with_no_sentences(verb, others):
    with pytest.raises(an.InputError, match="'none' has no sentences"):
        verb(an.Triggers(others | {"none": []}, K=2))


def test_a_workbook_is_called_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(an.InputError, match=r"workbook, not text. Save its sheet as CSV"):
        an.Triggers(tmp_path / "a.xlsx")
