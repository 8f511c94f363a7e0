"""Fixtures that run the command line and pdflatex."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from analytic.cli.app import run

# Test workers already fill the cores, and BLAS threads would only fight them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The message, once it is checked that the input was refused in the standard way."""
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("error: ") and self.err.count("\n") == 1
        return self.err.removeprefix("error: ").strip()


@pytest.fixture
def cli(capsys):
    """Runs `cli("fixed-points tla a=1/3 ...")` in this process. Further arguments are not split."""

    def invoke(line, *more):
        capsys.readouterr()
        status = run([*shlex.split(line), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def on_screen(cli, monkeypatch):
    """Runs a command as `cli` does, but with a wide terminal for its standard output."""

    def invoke(line):
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", "1000")
            patch.setattr(sys.stdout, "isatty", lambda: True)
            return cli(line)

    return invoke


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a document or a fragment in `tmp_path`, and returns the path of the PDF.

    A fragment goes into a plain article with only the packages that its comment names.
    """
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is missing: install texlive-latex-base and texlive-latex-recommended")

    def compile_latex(source):
        if r"\documentclass" not in source:
            packages = "\n".join(re.findall(r"^% Needs (.*)$", source, re.MULTILINE))
            source = "\n".join(
                [
                    r"\documentclass{article}",
                    packages,
                    r"\begin{document}",
                    source,
                    r"\end{document}",
                ]
            )
        (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
        done = subprocess.run(
            [*command, "paper.tex"], cwd=tmp_path, capture_output=True, timeout=120
        )
        log = (tmp_path / "paper.log").read_text(encoding="latin-1")
        assert done.returncode == 0, log[-2000:]
        assert not re.findall(r"^(?:Overfull|Missing character|.*Float too large).*", log, re.M)
        return tmp_path / "paper.pdf"

    return compile_latex
