"""What ends up on the page."""

import itertools
import os
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import analytic as an
from analytic.plot import style
from analytic.plot.style import Names

BAYES = an.Bayes(prior="0.6", noise="0.05", K=3)
CUE = an.Cue(threshold="2/3", K=3)
SMITH = an.Regularity(concentration=1, noise="0.05", K=2)
NAMES = ["_US$ 5%", r"$\frac{$", "a_b^\\"]


def awkward(count, latex=r"\nosuchcommand"):
    """A learner who copies what it hears, in which every name would break mathtext."""
    slip = an.Parameter("slip_rate", latex=latex)
    emissions = [
        [1 - slip if i == j else slip / (count - 1) for j in range(count)] for i in range(count)
    ]
    moves = [[[int(j == u) for j in range(count)]] * count for u in range(count)]
    learner = an.OnlineLearner(first_guess=[f"1/{count}"] * count, moves=moves)
    return an.Model(emissions, learner, K=1, grammars=NAMES[:count], slip_rate="0.1")


PICTURES = {
    "cobweb": (BAYES, [0.3, 0.5]),
    "cobweb jump": (an.Cue(p="0.9", threshold="0.6", K="inf"), "0.8"),
    "cobweb names": (awkward(2),),
    "orbits": (BAYES,),
    "orbits many": (SMITH,),
    "orbits names": (awkward(3), NAMES[0]),
    "bifurcations": (CUE, "p"),
    "bifurcations K": (BAYES, "K=1..6"),
    "bifurcations names": (awkward(2), "slip_rate"),
    "regimes": (CUE, "K=2..4", "p"),
    "basins": (BAYES,),
    "basins K": (BAYES, "K=1..4"),
    "basins names": (awkward(3),),
    "shares": (SMITH,),
    "shares names": (awkward(3),),
    "chain": (an.learner_chain(an.GibsonWexler(), at="SVO-V2"),),
    "chain large": (an.population_chain(BAYES, 60),),
    "chain names": (awkward(3),),
}


def drawn(kind, *arguments, **keywords):
    figure = Figure(style.SIZE, layout="compressed")
    ax = figure.add_subplot()
    assert getattr(an.plot, kind)(*arguments, **keywords, ax=ax) is ax
    FigureCanvasAgg(figure).draw()
    return ax


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def words_around(ax):
    """The boxes of the legend, and of every label that is shown."""
    shown = [ax.get_legend(), *ax.texts]
    for side in (ax.xaxis, ax.yaxis) if ax.axison else ():
        low, high = sorted(side.get_view_interval())
        ticks = zip(side.get_ticklocs(), side.get_ticklabels(), strict=True)
        shown += [side.label, *(label for place, label in ticks if low <= place <= high)]
    return [artist.get_window_extent() for artist in shown if artist is not None]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PICTURES)
def test_nothing_overlaps_and_no_setting_changes(name):
    before = {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}
    ax = drawn(name.split()[0], *PICTURES[name])
    assert before == {key: mpl.rcParams[key] for key in before}
    boxes = words_around(ax)
    assert len(boxes) > 3
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    if legend := ax.get_legend():
        assert not legend.get_window_extent().overlaps(ax.bbox)


def test_stability_shows_without_colour():
    ax = drawn("bifurcations", CUE, "p")
    ends = {round(line.get_ydata()[-1], 3): line for line in ax.lines if len(line.get_xdata()) > 9}
    assert {end: line.is_dashed() for end, line in ends.items()} == {0: False, 0.5: True, 1: False}
    assert [[8 / 9, 27 / 32]] in [line.get_xydata().tolist() for line in ax.lines]
    assert legend_of(ax) == ["stable", "unstable", "fold at $p$ = 8/9"]
    dots = [line for line in drawn("cobweb", CUE.subs(p=1)).lines if line.get_marker() == "o"]
    assert {(*dot.get_xdata(),): dot.get_markerfacecolor() == "white" for dot in dots} == {
        (0, 1): False,
        (0.5,): True,
    }


def test_a_rounded_threshold_is_not_called_exact():
    ax = drawn("bifurcations", an.Map("2*s^2*x*(1 - x)", s="0..1"), "s")
    assert legend_of(ax)[-1] == "transcritical at $s$ ≈ 0.7071"


def test_no_line_crosses_a_jump():
    ax = drawn("cobweb", an.Cue(p="0.9", threshold="0.6", K="inf"))
    graph = [line for line in ax.lines if line.get_color() == "black" and line.get_ls() == "-"]
    assert [np.ptp(line.get_ydata()) for line in graph] == [0, 0]


def test_labels_are_in_the_notation_of_the_source():
    assert drawn("bifurcations", BAYES, "K=1..2").get_xlabel() == "utterances, $b$"
    assert Names(BAYES, ["noise"]).parameter("noise") == r"noise, $\varepsilon$"
    assert (Names(BAYES).x, Names(CUE).x) == ("p", r"\alpha")
    # The user's own p takes precedence over Smith's.
    assert Names(BAYES.subs(prior="p"), ["p"]).x == "x"


def test_names_stay_text(tmp_path):
    with mpl.rc_context({"svg.fonttype": "none"}):
        an.plot.save(lambda ax: an.plot.orbits(awkward(3), NAMES[0], ax=ax), tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert ">_US$ 5%<" in svg and r">$\frac{$ and a_b^\ <" in svg


def test_bars_are_grouped_by_type():
    ax = drawn("shares", SMITH, state="bbb")
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert [len(set(name)) for name in names] == [1] * 3 + [2] * 18 + [3] * 6
    assert [name for name, bar in zip(names, ax.patches, strict=True) if bar.get_height()] == [
        "bbb"
    ]
    assert legend_of(ax) == ["H: 1 in all", "M: 0 in all", "L: 0 in all", "prior"]


def test_rows_are_from_and_rounding_hides_no_step():
    ax = drawn("chain", an.MarkovChain([["0.999", "0.001"], [0, 1]]))
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): ">.99", (1, 0): "<.01", (1, 1): "1"} and ax.get_ylabel() == "from"


def test_each_regime_is_painted_where_it_holds():
    ax = drawn("regimes", CUE, "K=3..4", "p")
    one, three = (patch.get_path() for patch in ax.patches)
    assert legend_of(ax) == ["stable", "stable, unstable, stable"]
    assert ax.patches[0].get_hatch() != ax.patches[1].get_hatch()
    assert one.contains_point((3, 0.88)) and three.contains_point((3, 0.9))
    assert not one.contains_point((3, 0.9)) and not three.contains_point((3, 0.88))


@pytest.mark.parametrize(
    ("suffix", "magic"), [("pdf", b"%PDF"), ("SVG", b"<?xml"), ("png", b"\x89PNG")]
)
def test_a_picture_is_the_same_file_each_time(tmp_path, suffix, magic):
    def draw(ax):
        an.plot.cobweb(BAYES, ax=ax)

    first, second = (an.plot.save(draw, tmp_path / f"{n}.{suffix}").read_bytes() for n in "ab")
    assert first == second and first.startswith(magic) and b"/Type3" not in first


def test_a_failed_drawing_leaves_the_old_file(tmp_path):
    target = tmp_path / "old.pdf"
    target.write_text("old")
    with pytest.raises(ValueError, match="nosuch"):
        an.plot.save(lambda ax: ax.set_title(r"$\nosuch$"), target)
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]


@pytest.mark.slow
def test_it_draws_with_no_display(tmp_path):
    code = (
        "import analytic as an\n"
        "an.plot.save(an.plot.orbits(an.TLA(a=0.3, b=0.5, K=4)), 'a.png')\n"
        "from matplotlib import pyplot; assert pyplot.get_fignums() == [1]"
    )
    bare = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "MPLBACKEND"}
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120, cwd=tmp_path, env=bare)
    with Image.open(tmp_path / "a.png") as image:
        assert image.width > 1000 and image.convert("L").getextrema() == (0, 255)
