"""`Variational` and `Nowak`, against their formulas worked by hand."""

from fractions import Fraction

import pytest

import analytic as an
import numeric as nm
from analytic.cli.loading import load_model
from analytic.models.expression import Symbol
from analytic.systems.choosing import system_of

ADVANTAGES = [[0, "1/5", "1/10"], ["3/10", 0, "2/5"], ["1/2", "1/4", 0]]
START = [Fraction(1, 2), Fraction(1, 3), Fraction(1, 6)]


def stepped(model):
    return [share.rational for share in an.orbit(model, START, 1)[1]]


def test_the_variational_learner_multiplies_the_odds():
    model = an.Variational(alpha="1/2", beta="1/4")
    assert [x.rational for x in an.orbit(model, "1/2", 2)] == [
        Fraction(k, k + 1) for k in (1, 2, 4)
    ]
    assert an.verify(an.Variational(), "stable(1) iff alpha > beta").verdict == "proved"
    typed = an.Variational(advantages=[[0, "1/4"], ["1/2", 0]])
    assert list(an.orbit(typed, "1/3", 3)) == list(an.orbit(model, "1/3", 3))


def test_difficulty_keeps_grammar_1_from_winning_outright():
    # The other fixed point is 1 - d/(alpha - beta).
    model = an.Variational(alpha="1/2", beta="1/4", difficulty="1/20")
    assert [point.rational for point in an.fixed_points(model)] == [0, Fraction(4, 5)]
    (event,) = an.bifurcations(model, "difficulty=0..1")
    assert (event.kind, event.rational) == ("transcritical", Fraction(1, 4))


def test_each_share_goes_as_the_inverse_of_its_penalty(tmp_path):
    inverses = [1 / sum(Fraction(a) * x for a, x in zip(r, START, strict=True)) for r in ADVANTAGES]
    expected = [inverse / sum(inverses) for inverse in inverses]
    assert stepped(an.Variational(advantages=ADVANTAGES)) == expected
    assert stepped(load_model("variational", ["advantages=0,.2,.1;.3,0,.4;.5,.25,0"])) == expected
    (path := tmp_path / "a.csv").write_text(",OV,VO,V2\nOV,0,.2,.1\nVO,.3,0,.4\nV2,.5,.25,0\n")
    named = load_model("variational", [f"advantages={path}"])
    assert named.grammars == ("OV", "VO", "V2") and stepped(named) == expected
    assert nm.step(named, list(map(float, START))) == pytest.approx(list(map(float, expected)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"advantages": [[0, 1, 0], [1, 0, 1], [1, 1, 0]]}, "neither L1 nor L3 ever fails"),
        ({"advantages": [[0, 0], [0, 0]]}, "neither L1 nor L2 ever fails"),
        ({"alpha": 0, "beta": "1/2"}, "where all speak L1"),
        ({"advantages": [[1, 1], [1, 0]]}, "0 on the diagonal"),
        ({"advantages": [[0, 2], [1, 0]]}, "outside"),
        ({"advantages": [[0, 1, 1], [1, 0, 1]]}, "a row of advantages has 3 entries"),
        ({"advantages": "0,1"}, "not a matrix"),
    ],
)
def test_bad_advantages(settings, message):
    with pytest.raises(an.InputError, match=message):
        an.Variational(**settings)


def test_nowak_is_selection_and_then_mistakes():
    weights = [x * (Fraction(1, 4) + 3 * x / 4) for x in START]
    taught = [weight / sum(weights) for weight in weights]
    expected = [Fraction(9, 10) * own + (1 - own) / 20 for own in taught]
    assert stepped(an.Nowak(n=3, a="1/4", q="9/10")) == expected


def test_two_grammars_of_nowak_cohere_past_a_pitchfork():
    # At 1/2 the slope is 2(2q - 1)/(1 + a), which is 1 at q = (3 + a)/4.
    (event,) = an.bifurcations(an.Nowak(a="1/2"), "q=1/2..1")
    assert (event.kind, event.rational) == ("pitchfork", Fraction(7, 8))


def test_both_can_be_the_learner_of_a_population():
    model = an.Population(an.Variational(alpha="1/2", beta="1/4"), fitness=[1, "w"], turnover="1/3")
    assert [event.rational for event in an.bifurcations(model, "w=1..3")] == [2]
    learner = an.Nowak(n=3, a="1/4", q="9/10")
    slow = an.orbit(an.Population(learner, turnover="1/2"), START, 1)[1]
    halfway = [(old + new) / 2 for old, new in zip(START, stepped(learner), strict=True)]
    assert [share.rational for share in slow] == halfway


def test_nowak_states_its_true_symmetries():
    system = system_of(an.Nowak(n=3, a="1/4", q="9/10"))
    after = system.exactly(tuple(START), 1000)
    assert len(system.symmetries()) == 2
    for order in system.symmetries():
        assert system.exactly(tuple(START[g] for g in order), 1000) == tuple(
            after[g] for g in order
        )
    assert not system_of(an.Variational(advantages=ADVANTAGES)).symmetries()


def test_the_transmission_chain_of_a_map_on_a_simplex():
    chain = an.transmission_chain(an.Nowak(n=3, a="1/4", q="9/10"))
    assert list(chain.matrix[0]) == [Fraction(9, 10), Fraction(1, 20), Fraction(1, 20)]
    with pytest.raises(an.NotApplicable, match="simplex=true"):
        an.transmission_chain(an.Map({"p": "q", "q": "p"}))


def test_the_thresholds_of_ten_grammars_of_which_nine_stay_equal():
    model, x = an.Nowak(n=10, a="1/2"), Symbol("x")
    shares = dict.fromkeys(model.variables, (1 - x) / 9) | {"x1": x}
    line = an.Map(model.resolve(model.formulas[0]).substitute(shares))
    fold, crossing = an.bifurcations(line, "q=1/2..1")
    assert fold.value.decimal(30) == "0.835864712030895112690480565984"
    assert crossing.rational == Fraction(37, 40)


def test_both_branches_of_each_fold_are_found_among_ten_grammars():
    """By q = 11/12, the states in which 1, 2 or 3 grammars lead alike have each had their fold."""
    points = an.fixed_points(an.Nowak(n=10, a="1/2", q="11/12"), digits=4)
    assert sorted(map(len, points.families)) == [1, 10, 10, 45, 45, 120, 120]
