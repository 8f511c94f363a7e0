"""The settings of a population, its starts, and the command line that wraps a model in one."""

import pickle
import re
from fractions import Fraction as F

import numpy as np
import pytest

import analytic as an
from analytic.cli.loading import load_model
from analytic.models.states import first_share, state

CUE = an.Cue(p="9/10", threshold="1/2", K=3)


def matrix(model):
    rows = [dict(row) for row in model.contact]
    return [[model.number(row[k]) if k in row else 0 for k in range(len(rows))] for row in rows]


@pytest.mark.parametrize(
    ("network", "tenths"),
    [
        ("complete", [[4, 2, 2, 2], [2, 4, 2, 2], [2, 2, 4, 2], [2, 2, 2, 4]]),
        ("ring", [[4, 3, 0, 3], [3, 4, 3, 0], [0, 3, 4, 3], [3, 0, 3, 4]]),
        ("line", [[4, 6, 0, 0], [3, 4, 3, 0], [0, 3, 4, 3], [0, 0, 6, 4]]),
        ("ring", [[4, 6], [6, 4]]),
        ([(3, 1), (1, 3), (2, 3)], [[4, 0, 6], [0, 4, 6], [3, 3, 4]]),
        (np.array([[0, 1], [1, 2]]), [[4, 6, 0], [3, 4, 3], [0, 6, 4]]),
        ("a,b; b,c", [[4, 6, 0], [3, 4, 3], [0, 6, 4]]),
    ],
)
def test_a_network_shares_the_mixing_among_neighbours(network, tenths):
    model = an.Population(CUE, communities=len(tenths), network=network, mixing=0.6)
    assert matrix(model) == [[F(n, 10) for n in row] for row in tenths]


@pytest.mark.parametrize(
    "text",
    [
        "0.9,0.1\n0.25,0.75\n",
        "0,9;0,1\n1/4;75%\n",
        ",a,b\na,0.9,0.1\nb,0.25,0.75\n",
        "learner,b,a\nb,0.75,0.25\na,0.1,0.9\n",
        "0.9,0.1,\n0.25,0.75,\n",
        "b,a\n0.75,0.25\n0.1,0.9\n",
        "b\t0.75\t0.25\na\t0.1\t0.9\n",
    ],
)
def test_a_contact_file_is_read_by_its_names_if_it_has_any(tmp_path, text):
    (path := tmp_path / "contact.csv").write_text(text)
    model = an.Population({"a": CUE, "b": CUE}, contact=path)
    assert matrix(model) == [[F(9, 10), F(1, 10)], [F(1, 4), F(3, 4)]]


@pytest.mark.parametrize(
    "text",
    [
        "from,to\na,b\nb,c\n",
        "a b\nb c\n",
        "Source;Target\na;b\nc;b\n",
        "Roads\nto,from,note\nb,a,old\nc,b,\n",
    ],
)
def test_an_edge_list_may_have_a_header(tmp_path, text):
    (path := tmp_path / "edges.txt").write_text(text)
    assert an.Population(CUE, network=path) == an.Population(CUE, network=[("a", "b"), ("b", "c")])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("village,neighbour\na,b\nb,c\n", "may be a header or a link"),
        ("from,to,weight\na,b,2\n", "is not a pair of names"),
        ("from,to\na,a\n", "line 2: 'a' is linked to itself"),
    ],
)
def test_a_doubtful_edge_list_is_refused(tmp_path, text, words):
    (path := tmp_path / "edges.csv").write_text(text)
    with pytest.raises(an.InputError, match=words):
        an.Population(CUE, network=path)


def test_payoffs_may_be_a_file_or_text(tmp_path):
    (path := tmp_path / "payoffs.csv").write_text(",L2,L1\nL2,4,3\nL1,2,1\n")
    expected = an.Population(CUE, fitness=[[1, 2], [3, 4]])
    assert all(
        an.Population(CUE, fitness=w) == expected for w in (path, "1,2;3,4", "[[1,2],[3,4]]")
    )


def test_equal_names_are_one_parameter():
    learners = {"a": an.Cue(threshold="1/2", K=3), "b": an.Cue(p="0..1/2", threshold="2/3", K=5)}
    model = an.Population(learners, contact=[["1 - s", "s"], ["p", "1 - p"]])
    assert model.free == {"s": (0, 1), "p": (0, F(1, 2))}
    model = model.subs(s="2*p", p="1/4", K=7)
    assert model.learners == tuple(each.subs(p="1/4", K=7) for each in learners.values())
    assert matrix(model) == [[F(1, 2), F(1, 2)], [F(1, 4), F(3, 4)]]
    assert pickle.loads(pickle.dumps(model)) == model


def test_a_setting_leaves_the_value_of_a_learner_alone_if_another_needs_it():
    model = an.Population({"a": CUE, "b": CUE.subs(p=None)}, p="1/2")
    assert model.learners == (CUE, CUE.subs(p="1/2"))


def test_later_changes_to_a_list_do_not_reach_the_model():
    model = an.Population(CUE, contact=(rows := [[1, 0], [0, 1]]))
    rows[0].reverse()
    assert matrix(model.subs(K=5, sizes=[1, 2])) == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"contact": [[0.5, 0.4], [0, 1]]}, "community '1' sums to 9/10, not 1"),
        ({"contact": [["s", "s"], [0, 1]]}, "sums to s + s, not 1"),
        ({"contact": [[2, -1], [0, 1]]}, "an entry of contact is 2"),
        ({"contact": [[1, 0], [1]]}, "has 1 entry"),
        ({"contact": [[1, 0], [0, 1]], "communities": 3}, "has 2 entries"),
        ({"contact": [[1, 0], [0, 1]], "mixing": 0.1}, "leaves no mixing"),
        ({"contact": [[1, 0], [0, 1]], "network": "ring"}, "Leave one out"),
        ({"communities": 3, "network": [(1, 2)]}, "'3' has no neighbour"),
        ({"communities": "a,b", "network": [("a", "c")]}, "'c', which is no community"),
        ({"communities": 3, "network": "star"}, "neither a file nor a known shape"),
        ({"communities": 10_000}, "past the limit"),
        ({"communities": 0}, "not a whole number of at least 1"),
        ({"communities": 2, "mixing": 2}, "mixing=2 is outside"),
        ({"mixing": 0.1}, "a lone community"),
        ({"turnover": 0}, "turnover is 0"),
        ({"fitness": [1, -1]}, "a fitness is -1"),
        ({"fitness": [1, 0]}, "0 for everyone where all speak L2"),
        ({"fitness": [[0, 1], [1, 1]]}, "0 for everyone where all speak L1"),
        ({"fitness": [1, 2, 3]}, "has 3 entries"),
        ({"fitness": [1, "w"], "w": 0}, "0 for everyone"),
        ({"communities": 2, "sizes": [1, 0]}, "size above 0"),
        ({"communities": 2, "mixng": 0}, "Did you mean mixing?"),
    ],
)
def test_bad_settings_get_one_line(settings, words):
    with pytest.raises(an.LangdynError, match=re.escape(words)) as refusal:
        an.Population(CUE, **settings)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        ({"a": CUE, "b": an.GibsonWexler(K=2)}, "same grammars"),
        (an.Population(CUE), "cannot be the learner"),
        (an.Map({"p": "q", "q": "p"}), "simplex=true"),
        (an.Map("turnover*x"), "means something else"),
        ("cue", "is not a model"),
    ],
)
def test_bad_learners_are_refused(learner, words):
    with pytest.raises(an.InputError, match=words):
        an.Population(learner)


TWO = an.Population({"north": CUE, "south": CUE})
THREE = an.Map("q, r, p", variables="p,q,r", simplex=True)


@pytest.mark.parametrize(
    "start",
    [
        *("1,1/4", "L1; 0.25", "south=0.25,north=1", "north:L1=1,south:L2=3/4", "1,0,1/4,3/4"),
        *("south: L2=3/4; north: L1", "north=1;south=0.25", [[1, 0], "1/4"], np.array([1, 0.25])),
        {"south": {"L1": 0.25}, "north": "L1"},
    ],
)
def test_a_start_for_each_community(start):
    assert state(TWO, start) == (1, 0, F(1, 4), F(3, 4))


def test_a_start_for_all_communities():
    assert {state(TWO, s) for s in (0.25, "1/4", "L2=0.75", [0.25])} == {(F(1, 4), F(3, 4)) * 2}
    model = an.Population(THREE, communities=3)
    assert state(model, "r=0.8,p=0.2") == state(model, "0.2,0,0.8") == (F(1, 5), 0, F(4, 5)) * 3
    assert state(model, "q,r,p") == state(model, "q;r;p") == (0, 1, 0, 0, 0, 1, 1, 0, 0)
    assert state(an.GibsonWexler(), "SVO+V2=0.8,SVO-V2=0.2")[4:6] == (F(1, 5), F(4, 5))
    assert first_share(CUE, "L2=0.2") == first_share(an.Map({"p": "p"}), "p=0.8") == F(4, 5)


@pytest.mark.parametrize(
    ("model", "start", "words"),
    [
        (TWO, "0.1,0.2,0.3", "is for 3 of the communities"),
        (TWO, "north=1", "has nothing for the community 'south'"),
        (TWO, "north=1,suoth=0", "Did you mean south?"),
        (TWO, "north=1,north=0", "names 'north' twice"),
        (TWO, "north=2,south=0", "is not a share"),
        (an.Population(CUE, communities="L1,L2"), "L1=0.5,L2=0.5", "grammars or communities"),
        (THREE, "p=0.5", "sum to 1/2"),
        (an.Map({"p": "q", "q": "p"}), "p=0.5", "Give a share for each"),
    ],
)
def test_bad_starts_are_refused(model, start, words):
    with pytest.raises(an.InputError, match=re.escape(words)):
        state(model, start)


def test_the_command_line_wraps_a_model_unless_the_setting_is_its_own():
    words = ["p=9/10", "threshold=1/2", "K=3", "contact=1-s,s;s,1-s", "s=0.1", "fitness=1,2"]
    model = load_model("cue", words)
    assert model.learners == (CUE, CUE) and matrix(model)[0] == [F(9, 10), F(1, 10)]
    assert load_model("cue", model.words()) == model
    assert load_model("map", ["f=mixing*x", "mixing=1/2"]) == an.Map("mixing*x", mixing=0.5)
    with pytest.raises(an.InputError, match="also a setting of a population"):
        load_model("map", ["f=mixing*x", "mixing=1/2", "communities=2"])


def test_networks_are_equal_if_their_links_are():
    line = an.Population(CUE, communities=3, network="line").links
    assert line == an.Population(CUE, network=np.array([[3, 2], [1, 2]])).links
    assert line != an.Population(CUE, network=[(1, 3), (3, 2)]).links
    assert line == type(line).of_rows(line.rows)
