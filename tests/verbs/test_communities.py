"""Orbits and limits of communities and of several variables, against plain loops."""

import json
import pickle
import random
from fractions import Fraction as F
from math import comb

import mpmath
import pytest

import analytic as an

CUE = an.Cue(p="9/10", threshold="1/2", K=3)
BAYES = an.Bayes(prior="3/5", noise="1/20", K=5)
CYCLIC = an.Map("p*(1 + q - r), q*(1 + r - p), r*(1 + p - q)", variables="p,q,r", simplex=True)


def cue(shares, p=F(9, 10), K=3):
    """More than half of the K utterances must be cues."""
    heard = p * shares[0]
    x = sum(comb(K, k) * heard**k * (1 - heard) ** (K - k) for k in range(K // 2 + 1, K + 1))
    return [x, 1 - x]


def cyclic(shares):
    p, q, r = shares
    return [p * (1 + q - r), q * (1 + r - p), r * (1 + p - q)]


def loop(learners, contact, state, steps, turnover=1, payoffs=None):
    for _ in range(steps):
        taught = state
        if payoffs:
            weights = [
                [
                    x * sum(a * y for a, y in zip(row, own, strict=True))
                    for x, row in zip(own, payoffs, strict=True)
                ]
                for own in state
            ]
            taught = [[w / sum(own) for w in own] for own in weights]
        columns = list(zip(*taught, strict=True))
        heard = [
            [sum(c * x for c, x in zip(row, g, strict=True)) for g in columns] for row in contact
        ]
        state = [
            [(1 - turnover) * x + turnover * y for x, y in zip(own, learn(mixed), strict=True)]
            for own, learn, mixed in zip(state, learners, heard, strict=True)
        ]
    return state


def flat(state):
    return tuple(share for own in state for share in own)


def close(shares, expected):
    pairs = zip(shares, expected, strict=True)
    return all(abs(mpmath.mpf(a.decimal()) - b) <= 1e-28 * b for a, b in pairs)


def chances(draw, count):
    weights = [draw.randint(0, 3) for _ in range(count - 1)] + [1]
    return [F(weight, sum(weights)) for weight in weights]


@pytest.mark.parametrize("seed", range(12))
def test_an_orbit_is_that_of_a_plain_loop(seed):
    draw = random.Random(seed)
    count, size = draw.randint(2, 4), 2 + seed % 2
    sizes = [draw.choice([1, 3]) for _ in range(count)]
    models = {f"c{j}": CYCLIC if size == 3 else CUE.subs(K=K) for j, K in enumerate(sizes)}
    contact, start = ([chances(draw, n) for _ in range(count)] for n in (count, size))
    payoffs = [[draw.randint(1, 3) for _ in range(size)] for _ in range(size)] if seed % 3 else None
    turnover = draw.choice([1, F(1, 3)])
    model = an.Population(models, contact=contact, turnover=turnover, fitness=payoffs)
    found = pickle.loads(pickle.dumps(an.orbit(model, start, 40)))

    def learners(p):
        return [cyclic if size == 3 else lambda x, K=K: cue(x, p, K) for K in sizes]

    assert found[2].rational == flat(loop(learners(F(9, 10)), contact, start, 2, turnover, payoffs))
    with mpmath.workdps(300):
        first = [[mpmath.mpf(x.numerator) / x.denominator for x in own] for own in start]
        last = loop(learners(mpmath.mpf(9) / 10), contact, first, 40, turnover, payoffs)
        assert close(found[40], flat(last))


def test_a_schedule_may_change_the_population_and_its_learner():
    model = an.Population(CUE, communities=2)
    found = an.orbit(model, "1;1/5", schedule={"mixing": [0, "1/4"], "K": [3, 1]})
    state = loop([cue] * 2, [[1, 0], [0, 1]], [[1, 0], [F(1, 5), F(4, 5)]], 1)
    contact = [[F(3, 4), F(1, 4)], [F(1, 4), F(3, 4)]]
    assert found[2].rational == flat(loop([lambda x: cue(x, K=1)] * 2, contact, state, 1))


@pytest.mark.parametrize(
    ("learner", "starts"),
    [
        (BAYES, ["0.9", "0.2"]),
        (BAYES.subs(K=10_000), ["0.6", "0.4"]),
        (an.Cue(p=1, threshold="3/5", K="inf"), ["0.9", "0.2"]),
        (an.Map("1/(1 + exp(3 - 6*x))"), ["0.9", "0.2"]),
        (an.GibsonWexler(K=3), ["SVO-V2", "uniform"]),
    ],
)
def test_communities_that_do_not_mix_are_the_single_models(learner, starts):
    model = an.Population(learner, communities=2, mixing=0)
    step = 2 if learner.dimension == 1 else 1

    def texts(state):
        return [x.decimal() for x in ([state] if isinstance(state, an.Real) else state[::step])]

    for verb in (lambda *a: an.orbit(*a, 8)[8], lambda *a: an.limit(*a).value):
        together = verb(model, starts).communities
        assert list(map(texts, together)) == [texts(verb(learner, start)) for start in starts]


@pytest.mark.parametrize(("learner", "start"), [(BAYES, "0.45"), (CYCLIC, "1/2,1/3,1/6")])
def test_one_community_is_the_model(learner, start):
    alone, wrapped = (an.orbit(model, start, 12) for model in (learner, an.Population(learner)))
    assert repr(alone[12]) == repr(wrapped[12])


@pytest.mark.parametrize("turnover", [1, F(1, 3)])
@pytest.mark.parametrize("payoffs", [None, [[3, 3], [2, 2]], [[2, 1], [1, 3]]])
def test_a_limit_is_where_a_long_loop_ends(turnover, payoffs):
    model = an.Population(CUE, communities=3, network="line", mixing="1/50")
    found = an.limit(model.subs(turnover=turnover, fitness=payoffs, p=1), "0.9,0.9,0.1")
    m = F(1, 50)
    contact = [[1 - m, m, 0], [m / 2, 1 - m, m / 2], [0, m, 1 - m]]
    with mpmath.workdps(60):
        start = [[mpmath.mpf(x) / 10, 1 - mpmath.mpf(x) / 10] for x in (9, 9, 1)]
        last = loop([lambda x: cue(x, 1)] * 3, contact, start, 330, turnover, payoffs)
        assert close(pickle.loads(pickle.dumps(found)).value, flat(last))


def test_communities_that_start_alike_stay_so_however_many_they_are():
    model = an.Population(BAYES, communities=2000, network="ring", mixing="1/20")
    found = an.limit(model, "0.9").value
    assert found["1234"]["h0"].decimal() == an.limit(BAYES, "0.9").value.decimal()
    with pytest.raises(an.LimitError, match="past the limit"):
        an.limit(model, [1] + [0] * 1999)


def test_a_limit_may_lie_on_a_face_that_repels_other_starts():
    model = an.Map({"p": "p*(2 - p)", "q": "(1 + q^2 + p/2)/3"})
    on, off = (an.limit(model, {"p": p, "q": 0}).value.variables for p in (0, "1e-40"))
    assert (on["p"].rational, off["p"].rational) == (0, 1)
    assert float(on["q"]) == pytest.approx((3 - 5**0.5) / 2, abs=1e-15)
    assert float(off["q"]) == pytest.approx((3 - 3**0.5) / 2, abs=1e-15)


def test_a_limit_that_is_only_near_a_face_is_not_put_on_it():
    found = an.limit(an.Map({"p": "p/2 + q/1e30", "q": "(1 + q^2)/3"}), "1,1").value
    assert float(found["p"]) == pytest.approx((3 - 5**0.5) / 1e30, rel=1e-14, abs=0)


def test_a_cycle_of_communities():
    model = an.Population(an.Map("x^2/(x^2 + (1 - x)^2)"), contact=[[0, 1], [1, 0]])
    cycle = an.limit(model, "0.8,0.3").cycle
    assert [state.rational for state in cycle] == [(0, 1, 1, 0), (1, 0, 0, 1)]


def test_a_variable_keeps_its_digits_near_1():
    found = an.orbit(an.Map({"p": "p*(2 - p)", "q": "p*exp(q)/(p*exp(q) + 1 - p)"}), "1/2,1/2", 30)
    with mpmath.workdps(50):
        assert close([found[30]["p"].complement], [mpmath.mpf(2) ** -(2**30)])
        assert close([found[30]["q"].complement], [mpmath.mpf(2) ** -(2**29) / mpmath.e])


def test_results_name_the_communities_and_weigh_them_by_size():
    model = an.Population({"north": CUE, "south": CUE}, mixing=0, sizes={"south": 3, "north": 1})
    found = an.orbit(model, "north=1,south=0", 1, digits=3)
    assert found[1].overall.rational == (F(243, 1000), F(757, 1000))
    fields = json.loads(an.to_json(found))
    assert fields["community_names"] == ["north", "south"]
    assert fields["orbit"][1]["communities"] == [["0.972", "0.0280"], ["0", "1.00"]]
    assert an.to_csv(found).splitlines()[0] == (
        "generation,share_north:L1,share_north:L2,share_south:L1,share_south:L2,"
        "overall_L1,overall_L2"
    )
    assert str(found).split()[-4:] == ["1", "243/250", "0", "0.243"]


def test_results_name_the_variables():
    model = an.Map({"p": "q/2", "q": "(a + p)/2"})
    fields = json.loads(an.to_json(an.limit(model.subs(a=1), "q=0,p=1", digits=3)))
    assert fields["variables"] == {"p": "0.333", "q": "0.667"}
    assert fields["rational"] == {"p": "1/3", "q": "2/3"}
    table = an.limit_table(model, "0,0", {"a": [0, 1, 2]})
    assert table[1].value["q"] == F(2, 3) and table[2] is None
    assert an.to_csv(table).splitlines()[-1] == "2,invalid,,"
    assert str(table).splitlines()[-2].split() == ["1", "1/3", "2/3"]


VERBS = [
    lambda model: an.verify(model, "df(1) < 1"),
    lambda model: an.regimes(model, "a", "b"),
    lambda model: an.population_chain(model, 3),
    an.learner_chain,
    an.transmission_chain,
]


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(
    "model",
    [an.Population(an.TLA(K=2), communities=2), an.Map({"p": "a*q", "q": "b*p"}), CYCLIC],
    ids=["communities", "box", "simplex"],
)
def test_a_verb_that_needs_one_variable_says_so(verb, model):
    if verb is an.transmission_chain and model is CYCLIC:
        # A map on a simplex has one: its rows are the images of the corners.
        rows = [list(row) for row in verb(model).matrix]
        assert rows == [[x.rational for x in an.orbit(model, g, 1)[1]] for g in model.grammars]
        return
    with pytest.raises(an.NotApplicable):
        verb(model)
