"""A mark between thousands is never read as a decimal point or as the comma of a list."""

import pytest

from analytic.cli.app import run


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("orbit map f=x --start 1 --generations 1,000", "--generations 1000."),
        ("orbit map f=x --start 1.000 --generations=1.000", "--generations 1000."),
        ("simulate map f=x --start 1 --generations 2 --size 10.000", "--size 10000."),
        ("plot cobweb map f=x --generations 1.000", "--generations 1000."),
        ("sweep cue threshold=0.6 p=0.9 --vary K=1..1,000 --start 1", "'1..1000'."),
        ("verify batch a=1 K=1..2,000 --claim fixed(1)", "'1..2000'."),
    ],
)
def test_the_advice_leads_to_the_number_that_was_meant(line, advice, capsys):
    assert run(line.split()) == 2
    assert f"Write {advice}" in capsys.readouterr().err
