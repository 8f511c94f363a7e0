from fractions import Fraction

import pytest
from flint import arb, fmpq

import analytic as an
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball, to_fmpq
from analytic.models.parse import expression
from analytic.models.states import state
from analytic.systems.expansion import Expansion
from analytic.systems.rings import times
from analytic.systems.simplex.building import map_of
from tests.many_grammar_cases import (
    CASES,
    counted,
    enumerated,
    interior,
    next_state,
    smith,
    stubborn,
)


def symbolic_step(model, shares):
    return Expansion(model, model.free or ("_",)).at(list(map(expression, shares)))


@pytest.mark.parametrize("name", CASES)
def test_the_map_is_the_sum_over_all_sequences(name):
    model = CASES[name]()
    shares = interior(model)
    expected = enumerated(model, shares)
    assert next_state(model, shares) == expected
    with precision(100):
        for ball, value in zip(
            map_of(model).step(list(map(to_ball, shares))), expected, strict=True
        ):
            assert ball.overlaps(to_ball(value)) and ball.rad() < 1e-25
    if name != "steep":
        symbolic = symbolic_step(model, shares)
        assert [f.top / f.bottom for f in symbolic] == list(map(to_fmpq, expected))


@pytest.mark.parametrize("name", CASES)
def test_partials_are_limits_of_differences(name):
    model = CASES[name]()
    rule = map_of(model)
    with precision(250):
        heard, step = times(list(map(to_ball, interior(model))), rule.signal), arb(2) ** -100
        here = rule.image(heard)
        for u, slopes in enumerate(rule.partials(heard)):
            there = rule.image([chance + step * (u == v) for v, chance in enumerate(heard)])
            for slope, a, b in zip(slopes, here, there, strict=True):
                assert abs(slope - (b - a) / step) < 1e-25


def test_a_long_online_run_by_squaring_equals_one_step_at_a_time():
    model = stubborn(K=37)
    symbolic = symbolic_step(model, interior(model))
    expected = [f.top / f.bottom for f in symbolic]
    assert list(map(to_fmpq, next_state(model, interior(model)))) == expected


@pytest.mark.parametrize("teachers", [None, 1])
def test_symbolic_parameters_take_their_values(teachers):
    model = an.Regularity(meanings=2, classes=2, K=2, teachers=teachers)
    values = {"noise": Fraction(1, 7), "concentration": Fraction(5, 2)}
    symbolic = symbolic_step(model, interior(model))
    point = [to_fmpq(values[name]) for name in model.free]
    found = [fmpq(f.top(*point)) / f.bottom(*point) for f in symbolic]
    assert found == list(map(to_fmpq, enumerated(model.subs(**values), interior(model))))


def test_states_in_every_spelling():
    model, quarter = smith(2, 2), Fraction(1, 4)
    assert state(model, " Uniform") == state(model, [0.25] * 4) == (quarter,) * 4
    assert state(model, "ba") == state(model, "0, 0, 1, 0") == state(model, {"ba": 1})
    assert state(smith(), [1 / 27] * 27) == (Fraction(1, 27),) * 27


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1/2", "4 grammars"),
        (0.5, "4 grammars"),
        ("0.5,0.5", "has 2 shares"),
        ("0.3,0.3,0.3,0.3", "sum to 6/5"),
        ("2,-1,0,0", "not a share"),
        ("a,0,0,0", "not a share"),
        ({"abb": 1}, "no grammar 'abb'"),
    ],
)
def test_what_is_no_state_is_refused(value, message):
    with pytest.raises(an.InputError, match=message):
        state(smith(2, 2), value)


@pytest.mark.parametrize("K", [30, 10**8])
def test_too_many_count_vectors_are_refused_with_their_number(K):
    with pytest.raises(an.LimitError, match=r"256 grammars and \S+ count vectors.*smaller K"):
        map_of(smith(4, 4, K=K))


@pytest.mark.parametrize("name", ["three classes", "map", "two teachers", "table, two teachers"])
@pytest.mark.parametrize("lead", [0, 1, None])
def test_derivatives_spread_by_symmetry_are_the_exact_ones(name, lead, monkeypatch):
    monkeypatch.setattr("analytic.systems.simplex.symmetry.MIN_COST", 0)
    rule = map_of(CASES[name]())
    weights = [1 + 5 * (g == lead) for g in range(rule.size)]
    heard = times([fmpq(weight, sum(weights)) for weight in weights], rule.signal)
    with precision(128):
        enclosed, spread = rule.partials(list(map(arb, heard))), rule.partials(heard)
    monkeypatch.setattr("analytic.systems.simplex.symmetry.MIN_COST", 10**18)
    assert spread == rule.partials(heard)
    with precision(512):
        for balls, values in zip(enclosed, spread, strict=True):
            assert all(
                b.contains(v) and b.rad() < 1e-30 for b, v in zip(balls, values, strict=True)
            )


def test_fractions_do_not_send_a_rule_down_another_branch():
    def rule(n):
        return [0.8, 0.1, 0.1] if n[0] / sum(n) >= 0.4 else [0.2, 0.4, 0.4]

    after = next_state(counted(rule, K=5), [Fraction(1, 2), Fraction(1, 2), 0])
    # Two or more of five fair draws have the chance 26/32.
    assert after[0] == Fraction(26, 32) * Fraction(4, 5) + Fraction(6, 32) * Fraction(1, 5)
