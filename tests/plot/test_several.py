"""Pictures of communities and of several variables."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.path import Path

import analytic as an
import numeric
from analytic.plot import data, style

BAYES = an.Bayes(prior="3/5", noise="1/20", K=5)
DIALECTS = an.Population(BAYES, communities=["north", "$outh_"], mixing="1/20")
#: Each variable goes to its nearer end, whatever the other does.
APART = an.Map({"p": "3*p^2 - 2*p^3", "q": "3*q^2 - 2*q^3"})
NOWAK = an.Nowak(n=3, a="1/2", q="19/20")


def drawn(kind, *arguments, **keywords):
    figure = Figure(style.SIZE, layout="compressed")
    ax = getattr(an.plot, kind)(*arguments, **keywords, ax=figure.add_subplot())
    FigureCanvasAgg(figure).draw()
    return ax


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_nullclines_are_where_a_variable_stands_still():
    plane = data.phase(an.Map({"p": "(p + q^2)/2", "q": "q*(1 + p*(1 - q))/(1 + 1/2*(1 - q))"}))
    ((p, q),) = (curve.T for curve in plane.nullclines[0])
    assert np.abs(p - q**2).max() < 1e-4 and np.ptp(q) > 0.99
    *edges, middle = plane.nullclines[1]
    assert [edge.tolist() for edge in edges] == [[[0, 0], [1, 0]], [[0, 1], [1, 1]]]
    assert np.abs(middle[:, 0] - 0.5).max() < 1e-4


def test_a_jump_is_no_nullcline():
    model = an.Population(an.Cue(p=1, threshold="2/5", K="inf"), communities=2, mixing="1/10")
    places = np.vstack(data.phase(model).nullclines[0] or [np.zeros((0, 2))])
    shares = places[np.isfinite(places[:, 0]), 0]
    assert not ((shares > 0.01) & (shares < 0.99)).any()


def test_points_and_basins_of_two_independent_variables():
    plane = data.phase(APART)
    points = dict(zip(map(tuple, plane.fixed_points.tolist()), plane.stability, strict=True))
    halves = [(p, q) for p in (0, 0.5, 1) for q in (0, 0.5, 1)]
    assert points == {place: "unstable" if 0.5 in place else "stable" for place in halves}
    assert plane.status == "complete"
    for start in np.random.default_rng(0).random((20, 2)):
        (label,) = {
            label
            for label, parts in plane.polygons.items()
            if any(Path(part).contains_point(start) for part in parts)
        }
        assert plane.attractors[label] == pytest.approx(start.round(), abs=1e-9)


def test_the_phase_plane_of_two_dialects():
    ax = drawn("phase", DIALECTS, [[0.9, 0.1], [0.4, 0.6]])
    assert ax.get_xlabel() == "share of h0 in north, ${p}_1$"
    assert {"stable", "unstable", "orbit", "→ (0.0167, 0.988)"} <= set(legend_of(ax))


def test_three_grammars_fill_a_triangle():
    plane = data.phase(NOWAK)
    assert len(plane.nullclines) == 3 and plane.stability.count("stable") == len(plane.polygons)
    assert plane.fixed_points.sum(axis=1) == pytest.approx(1)
    assert "L3 does not change" in legend_of(drawn("phase", plane))


def test_each_community_has_its_curve():
    model = an.Population(an.Map("x"), contact=[[1, 0], ["1/2", "1/2"]])
    for source in (model, an.orbit(model, [1, 0], 2)):
        ax = drawn("orbits", source, generations=2)
        first, second = (line.get_ydata().tolist() for line in ax.lines)
        assert (first, second) == ([1, 1, 1], pytest.approx([0, 0.5, 0.75]))
        assert legend_of(ax) == ["community 1", "community 2"]


def test_many_communities_are_rows():
    model = an.Population(an.Map("x"), communities=12, network="line", mixing="1/2")
    rows = drawn("orbits", model, generations=1).images[0].get_array()
    assert rows.shape == (12, 2) and rows[:3, 1].tolist() == pytest.approx([0.5, 0.25, 0])


def test_other_orbits_name_their_curves():
    assert legend_of(drawn("orbits", APART)) == ["$p$", "$q$"]
    many = an.Population(NOWAK, communities=2, mixing="1/10")
    assert legend_of(drawn("orbits", many)) == ["L1", "L2", "L3", "community 1", "community 2"]
    runs = numeric.simulate(DIALECTS, [0.9, 0.1], 3, size=20, seed=1)
    assert legend_of(drawn("orbits", runs))[0] == "north"


@pytest.mark.parametrize("model", [DIALECTS, APART], ids=["communities", "variables"])
@pytest.mark.parametrize("kind", ["cobweb", "regimes", "basins", "shares", "chain"])
def test_a_picture_of_one_population_refuses_several(kind, model):
    with pytest.raises(an.NotApplicable, match="does not apply"):
        drawn(kind, model)


def test_a_regime_map_that_would_be_too_slow_is_refused():
    with pytest.raises(an.LimitError, match="finite K"):
        data.regimes(an.Population(an.Cue(K="inf"), fitness=[1, 2]), "p", "threshold")


def test_a_phase_plane_needs_two_variables():
    with pytest.raises(an.NotApplicable, match=r"has 1\. Use the picture cobweb"):
        data.phase(BAYES)


def test_the_command_draws_in_the_users_symbols(cli, tmp_path):
    line = "plot bayes prior=0.6 noise=0.05 K=3 communities=3 mixing=0.1 --symbol"
    assert cli(line, r"x=\xi", "-o", tmp_path / "a.svg").status == 0
    assert r"{\xi}" in (tmp_path / "a.svg").read_text()
    assert "no symbol 'y'" in cli(line, r"y=\xi", "-o", tmp_path / "a.svg").refusal
