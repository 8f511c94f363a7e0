"""Irrational fitness, cycles of many grammars, and titles above a matrix."""

import math
from fractions import Fraction

import mpmath
import pytest

import analytic as an


def majority(heard):
    return 3 * heard**2 - 2 * heard**3


MAJORITY = an.Cue(p=1, threshold="2/3", K=3)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(("weight", "value"), [("sqrt(2)", mpmath.sqrt), ("exp(2)", mpmath.exp)])
def test_an_irrational_fitness(count, weight, value):
    mixing = {"communities": 2, "mixing": "1/2"} if count == 2 else {}
    model = an.Population(MAJORITY, fitness=[1, weight], turnover="1/2", **mixing)
    found = an.fixed_points(model)
    assert found.complete
    assert [point.stability for point in found] == ["stable", "unstable", "stable"]
    shares = [point.shares[0] if mixing else point.value for point in found]
    assert (shares[0].rational, shares[2].rational) == (0, 1)
    with mpmath.workdps(50):

        def gap(x):
            return majority(x / (x + value(2) * (1 - x))) - x

        expected = mpmath.findroot(gap, (0.5, 0.9999), solver="bisect", maxsteps=300)
        assert abs(mpmath.mpf(shares[1].ball(120).mid().str(40, radius=False)) - expected) < 1e-30
        after = an.orbit(model, "1/2", 1)[1]
        assert float(after[0] if mixing else after) == pytest.approx(float(0.5 + gap(0.5) / 2))


def test_a_jump_moves_with_an_irrational_payoff():
    model = an.Population(an.Cue(p=1, threshold="1/3", K="inf"), fitness="2,1;sqrt(3),1")
    # The odds r of the jump have r·(2r + 1)/(√3·r + 1) = 1/2.
    odds = max(mpmath.polyroots([4, 2 - math.sqrt(3), -1]))
    at = float(odds / (1 + odds))
    assert [an.orbit(model, at + step, 1)[1] for step in (-1e-12, 1e-12)] == [0, 1]


def test_cycles_of_many_grammars():
    def rotated(counts):
        return [Fraction(counts[g - 1] ** 2, sum(n * n for n in counts)) for g in range(3)]

    model = an.Model([[1, 0, 0], [0, 1, 0], [0, 0, 1]], an.CountLearner(rotated), K=3)
    fixed, twos, threes = (an.cycles(model, period) for period in (1, 2, 3))
    assert fixed.complete and twos.complete and threes.complete
    assert [cycle.points[0].rational for cycle in fixed] == [(Fraction(1, 3),) * 3]
    assert len(twos) == 0
    corners, edges = threes
    assert [state.rational for state in corners.points] == [(0, 0, 1), (1, 0, 0), (0, 1, 0)]
    # A rare grammar is heard once with the chance 3x, and then wins with the chance 1/5.
    assert corners.spectral_radius.rational == Fraction(3, 5) ** 3
    assert (sorted(edges.points[0].rational), edges.stability) == ([0, 0.5, 0.5], "unstable")


@pytest.mark.parametrize(
    "title", ["Contact", "Who hears whom", "Table 3: contact,,", "Contact, 1990 survey\n\nNotes"]
)
@pytest.mark.parametrize(
    "body",
    [
        ",a,b,c\na,0.5,0.5,0\nb,0,1,0\nc,0.25,0,0.75",
        "a;b;c\n0,5;0,5;0\n0;1;0\n0,25;0;0,75",
        "a\t1/2\t1/2\t0\nb\t0\t1\t0\nc\t1/4\t0\t3/4",
    ],
)
def test_a_title_above_a_matrix_is_passed_over(title, body, tmp_path):
    (path := tmp_path / "contact.csv").write_text(f"{title}\n{body}\n")
    model = an.Population(MAJORITY, contact=path)
    assert model.names == ("a", "b", "c")
    assert [[(k, e.value) for k, e in row] for row in model.contact] == [
        [(0, 0.5), (1, 0.5)],
        [(1, 1)],
        [(0, 0.25), (2, 0.75)],
    ]


@pytest.mark.parametrize("text", ["Prestige\n1\n2", "Prestige\nweight\n1\n2", "Of both\n1,2"])
def test_a_title_above_a_list(text, tmp_path):
    (path := tmp_path / "fitness.csv").write_text(text)
    assert [w.value for w in an.Population(MAJORITY, fitness=path).fitness] == [1, 2]


@pytest.mark.parametrize("first", ["7", "0.5,oops", "c,0.5,0.5,0"])
def test_a_faulty_first_row_is_no_title(first, tmp_path):
    (path := tmp_path / "contact.csv").write_text(f"{first}\n1,0\n0,1\n")
    with pytest.raises(an.InputError):
        an.Population(MAJORITY, contact=path)
