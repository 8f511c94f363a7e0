"""Tries every cell of the manual's table of commands and models, on a small model."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
#: For each column: a model with one free parameter, a value for it, a range, a start and a state.
MODELS = {
    "Two grammars": ("cue K=3 threshold=2/3", "p=0.9", "p=0..1", "0.9", "0"),
    "With functions": ("map f=x^r", "r=1.5", "r=1.5..3", "0.9", "1"),
    "Many grammars": ("nowak n=3 a=1/2", "q=0.7", "q=0.6..0.8", "L1", "uniform"),
    "Communities": (
        "cue K=3 threshold=2/3 communities=2 mixing=0.05",
        "p=0.95",
        "p=0.9..1",
        "0.9",
        "0",
    ),
    "Several variables": ("map f=r*p*q,q/2 variables=p,q", "r=1/2", "r=0..1", "0.2,0.7", "0,0"),
}
PLANES = {
    "Two grammars": "batch K=2",
    "With functions": "map f=a*tanh(b*x)",
    "Many grammars": "nowak n=3 q=b",
    "Communities": "batch K=2 communities=2 mixing=0.1",
    "Several variables": "map f=a*p*q,b*q variables=p,q",
}
ARGUMENTS = {
    "formula": "{model}",
    "orbit": "{model} {value} --start {start} --generations 2",
    "limit": "{model} {value} --start {start}",
    "fixed-points": "{model} {value}",
    "cycles": "{model} {value} --period 2",
    "bifurcations": "{model} --vary {span}",
    "regimes": "{plane} --vary a=0..1 --vary b=0..1",
    "stability": "{model} {value} --at {state}",
    "verify": "{model} {span} --claim count>=1",
    "chain --of transmission": "{model} {value}",
    "chain --of population": "{model} {value} --size 3",
    "fit": "{model} {span} --data examples/verb-second.csv --generation 50",
    "sweep": "{model} --vary {value} --start {start}",
    "basins": "{model} {value} --start {start}",
    "simulate": "{model} {value} --start {start} --size 10 --generations 2",
    "crosscheck": "{model} {value}",
}


def cells():
    page = (ROOT / "docs" / "reach.md").read_text(encoding="utf-8")
    table = re.search(r"^\| Command .*?\n\n", page, re.MULTILINE | re.DOTALL)[0]
    (_, *columns), _, *rows = (line[2:-2].split(" | ") for line in table.strip().splitlines())
    for commands, *entries in rows:
        for command in re.findall("`(.*?)`", commands):
            for column, entry in zip(columns, entries, strict=True):
                yield command, column, entry != "no"


@pytest.mark.slow
@pytest.mark.parametrize(("command", "column", "works"), list(cells()))
def test_a_command_works_just_where_the_table_says(command, column, works, cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = dict(zip(("model", "value", "span", "start", "state"), MODELS[column], strict=True))
    outcome = cli(f"{command} {ARGUMENTS[command].format(plane=PLANES[column], **names)}")
    if works:
        assert outcome.status == 0, outcome.out + outcome.err
    else:
        assert "does not apply" in outcome.refusal
