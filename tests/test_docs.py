"""Runs the examples in the README and the manual."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def failures(text, name, cli):
    """A report for each example in `text` whose output is not the one shown."""
    reports, names = [], {}
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            test = doctest.DocTestParser().get_doctest(block[2], names, name, name, line)
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            if not runner.run(test, out=reports.append, clear_globs=False).attempted:
                reports.append(f"{name}:{line}: a python block without >>> is never run")
            names = test.globs
            continue
        before, *examples = re.split(r"^\$ ", block[2].replace(" \\\n ", " "), flags=re.MULTILINE)
        assert not before, f"{name}:{line}: a console block starts with $"
        for example in examples:
            command, _, shown = example.partition("\n")
            program, *arguments = shlex.split(command, comments=True)
            assert program == "langdyn", f"{name}:{line}: put other commands in an sh block"
            outcome = cli("", *arguments)
            printed = (outcome.out + outcome.err).rstrip()
            if not doctest.OutputChecker().check_output(shown.rstrip(), printed, doctest.ELLIPSIS):
                reports.append(f"{name}:{line}: $ {command}\nShown:\n{shown}Printed:\n{printed}")
    return reports


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, cli, tmp_path, monkeypatch):
    if (ROOT / "examples").is_dir():
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    reports = failures(page.read_text(encoding="utf-8"), page.name, cli)
    assert not reports, "\n".join(reports)


@pytest.mark.parametrize(
    "block",
    ["python\n>>> 1 + 1\n3", "python\n1 + 1", "console\n$ langdyn formula batch b=1\nf(x) = 0"],
)
def test_a_wrong_example_is_reported(block, cli):
    assert len(failures(f"```{block}\n```", "page", cli)) == 1
