"""Corpus tables as linguists keep them."""

import numpy as np
import pytest

import analytic as an


@pytest.fixture
def read(tmp_path):
    def counts(text, **options):
        (path := tmp_path / "counts.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
        return an.Variational().read_counts(path, **options)

    return counts


def rows(counts):
    return np.transpose([counts.dates, counts.counts, counts.totals]).tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("period,count,total|1400-1424,3,20|1425-1474,1200,4000", {}),
        ("Period;Count;Total|1400–24;3;20|1425 to 1474;1 200;4 000", {}),
        ('year,count,total|1412.5,3.0,20|c. 1450,"1,200","4,000"', {}),
        ("start\tend\tcount\ttotal|1400\t1424\t3\t20|1425\t1474\t1200\t4000", {}),
        ("start,end,count,total|1400-01-01,1424-12-31,3,20|1425-01-01,1474-12-31,1200,4000", {}),
        ("from,to,count,total|1 Jan 1400,31-Dec-1424,3,20|1425,December 31 1474,1200,4000", {}),
        ("from,to,count,total|01/01/1400,31/12/1424,3,20|1/1/1425,12/31/1474,1200,4000", {}),
        ('# A, "b|Title|year,count,total|# 1,2,3|1412.5,3,20|# So, "c||1450,1200,4000', {}),
        (
            "a,b,do,n|1400,1424,3,20|1425,1474,1200,4000",
            {"time": "a,b", "count": "do", "total": "n"},
        ),
        ("year,old,new|1412.5,17,3|1450,2800,1200", {"count": "new", "total": "old+new"}),
        ("year,old,new,total|1412.5,17,3,9|1450,2800,1200,9", {"count": "new", "total": "new+old"}),
        ("text,stage,year,count,total|Ayenbite,ME3,1412.5,3,20|Malory,ME4,1450,1200,4000", {}),
    ],
)
def test_one_table_in_many_spellings(read, text, options):
    assert rows(read(text, **options)) == [[1412.5, 3, 20], [1450, 1200, 4000]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("year,count|1400,1|1400,0|1450,1", {}),
        ("year,count|1400,TRUE|1400,FALSE|1450,TRUE", {}),
        ("year,form|1400,do|1400,simple|1450,Do", {"count": "form=do"}),
        ("year,form,n|1400,do,1|1400,simple,1|1450,do,1", {"count": "form=do", "total": "n"}),
    ],
)
def test_a_row_for_each_token(read, text, options):
    assert rows(read(text, **options)) == [[1400, 1, 1], [1400, 0, 1], [1450, 1, 1]]


def test_rows_that_are_left_out_are_counted(read):
    text = "context,year,count,total|a,1400,1,2|b,1400,2,2|a,NA,1,2|a,1450,#N/A,2|,1450,1,2|b,1,0,0"
    counts = read(text, by="context")
    assert counts.names == ("a", "b") and rows(counts) == [[1400, 1, 2], [1400, 2, 2]]
    assert counts.left_out == {"no date": 1, "no count": 1, "no context": 1, "no tokens": 1}


GENRES = "genre,year,count,total|verse,1400,1,9|prose,1410,2,9|verse,1450,3,9|prose,1460,4,9"


def test_contexts_are_pooled_only_on_request(read):
    assert read(GENRES, by="none").names == ("",)
    assert read(GENRES, by="Genre").names == ("verse", "prose")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GENRES, {}, "line 3: the column 'genre' has groups.*--by genre"),
        (GENRES + "|Verse,1500,1,2", {"by": "genre"}, "line 6.*one context or two"),
        (GENRES, {"by": "genra"}, "Did you mean genre"),
        ("context,year,count,total|a,1400,1,2|b,1500,1,2", {}, "--by context"),
        ("year,count|1400,0|1450,0.25", {}, "line 3.*proportion"),
        ("year,count,total|1400,100%,20", {}, "line 2.*proportion"),
        ("year,do (%),total|1400,10,20", {"count": "do (%)"}, "tokens or percentages"),
        ("year,count|1400,0|1450,25", {}, "line 3.*count or a percentage.*--total"),
        ("year,count|1400,0|1450,1", {}, "tokens or proportions"),
        ("year,count,n|1400,0,9|1400,1,7", {}, "--total n"),
        ("year,count,total|1400,1,2|1450,3,2", {}, "line 3: the count 3 is above its total 2"),
        ("year,count,total|1400,-1,2", {}, "line 2.*not a number of tokens"),
        ("year,count,total|1400,6,45.000", {}, "may mean 45000"),
        ("year,old,new,total|1400,1,1,2", {}, "line 1.*could be 'old' or 'new'.*--count"),
        ("year,period,count,total|1400,1400-1424,1,2", {}, "could be 'year' or 'period'"),
        ("year,start,end,count,total|1410,1400,1424,1,2", {}, "could be 'year' or 'start'"),
        ("year,form|1400,do|1400,simple", {"count": "form"}, "--count form=do"),
        ("year,form|1400,do|1400,simple|1400,?", {"count": "form=do"}, "line 4.*third form"),
        ("year,form|1400,do|1400,simple", {"count": "form=doe"}, "Did you mean do"),
        ("period,count,total|1400-09,1,2", {}, "month or a period"),
        ("period,count,total|1400s,1,2|1500s,1,2", {}, "decade or a century"),
        ("period,count,total|1424-1400,1,2", {}, "ends before"),
        ("start,end,count,total|1424,1400,1,2", {}, "ends before"),
        ("date,count,total|01/02/1400,1,2", {}, "its day or its month"),
        ("year,count,total|1400,1,2|Total,1,2", {}, "line 3.*no year"),
        ("year,count,total|1400,NA,2", {}, "every row has no count"),
    ],
)
def test_refusals_name_the_place_and_the_remedy(read, text, options, message):
    with pytest.raises(an.InputError, match=message):
        read(text, **options)


def test_python_data():
    read, expected = an.Variational().read_counts, [[1400, 1, 2], [1450, 3, 4]]
    columns = {"year": [1400.0, 1450.0, np.nan], "count": np.array([1, 3, 0]), "total": [2, 4, 1]}
    assert rows(read(columns)) == rows(read(expected)) == expected
    frame = pytest.importorskip("pandas").DataFrame(columns)
    assert rows(read(frame)) == rows(read(frame.set_index("year"))) == expected
