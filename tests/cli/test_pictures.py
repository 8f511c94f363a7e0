"""`langdyn plot`."""

from pathlib import Path

import pytest

from analytic.plot import files

BAYES = "bayes prior=0.6 noise=0.05 K=3"
SMITH = "regularity meanings=2 classes=2 concentration=1 noise=0.05 K=3"
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def plotted(cli, tmp_path, monkeypatch):
    """Runs the command, and gives the axes that it drew on."""
    from matplotlib.figure import Figure

    def invoke(line, *more):
        ax = Figure().add_subplot()
        monkeypatch.setattr(files, "save", lambda draw, path, size: draw(ax))
        assert cli(f"plot {line}", *more, "-o", tmp_path / "a.pdf") == (0, "", "")
        return ax

    return invoke


@pytest.mark.parametrize(
    ("line", "across", "up"),
    [
        (BAYES, "share of h0", "next generation"),
        (f"{BAYES} --kind orbits", "generation", "share of h0"),
        (f"{BAYES} --schedule noise=0.05@3,0.2@3", "generation", "share of h0"),
        (f"{BAYES} --kind basins", "first share", "generations"),
        (f"{BAYES} --kind basins --vary K=1..3", "utterances", "first share"),
        (f"{BAYES} --vary noise=0..0.4:50", "noise", "fixed share"),
        (f"{BAYES} --vary K=2..3,prior --floats", "utterances", "prior"),
        (f"{BAYES} --size 5", "to", "from"),
        ("gibson-wexler --at SVO-V2", "to", "from"),
        (SMITH, "grammar", "share (√"),
        (f"{SMITH} --start ab --generations 5", "generation", "share of each"),
    ],
)
def test_the_kind_follows_from_the_options(plotted, line, across, up):
    ax = plotted(line)
    assert ax.get_xlabel().startswith(across) and ax.get_ylabel().startswith(up)


def test_starts_and_values_are_read_as_for_sweep(plotted):
    ax = plotted(f"{BAYES} --kind orbits --start 0..0.5:3 --start h0 --generations 7")
    assert [line.get_ydata()[0] for line in ax.lines] == [0, 0.25, 0.5, 1]
    assert {len(line.get_ydata()) for line in ax.lines} == {8}
    ax = plotted(f"{BAYES} --vary K=1,2,100 --no-legend")
    assert {x for line in ax.lines for x in line.get_xdata()} == {1, 2, 100}
    assert ax.get_xscale() == "log" and ax.get_legend() is None


def test_it_writes_a_users_model_with_a_title(cli, tmp_path):
    target = tmp_path / "a.png"
    words = ["--vary", "D", "--title", "$5 and $6_%", "--inches", "4x3", "-o", target]
    assert cli("plot", EXAMPLES / "conformist.py", *words) == (0, "", "")
    assert target.read_bytes().startswith(b"\x89PNG") and list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("line", "name", "words"),
    [
        (BAYES, "a.jpg", "End it in .pdf, .svg or .png"),
        (BAYES, "missing/a.pdf", "folder does not exist"),
        ("bayes prior=0.6", "a.pdf", "needs a number for K and noise"),
        (f"{BAYES} --vary noise --start 0.5", "a.pdf", "--start is for --kind cobweb"),
        (f"{BAYES} --vary noise --vary prior --vary K=1..3", "a.pdf", "too many"),
        (f"{BAYES} --kind regimes --vary noise", "a.pdf", "two parameters"),
        (f"{BAYES} --vary b", "a.pdf", "Smith's b"),
        (f"{BAYES} --start 2", "a.pdf", "not a share"),
        (f"{BAYES} --inches 500x500", "a.png", "from 2 to 30 inches"),
        (f"{BAYES} --inches wide", "a.png", "as in 5x4"),
        (f"{SMITH} --kind cobweb", "a.pdf", "does not apply"),
        (f"{SMITH} --scale log", "a.pdf", "sqrt or linear"),
    ],
)
def test_a_refusal_writes_nothing(cli, tmp_path, line, name, words):
    assert words in cli(f"plot {line} -o", tmp_path / name).refusal
    assert not list(tmp_path.iterdir())
