import math
import pickle
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy

import analytic as an

a, b, x, m, K = sympy.symbols("a b x m K")
THREE_STATES = an.Model(
    emissions=[[1, 0], [0, 1]],
    learner=an.OnlineLearner(
        [0, 1, 0], [[[1, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1], [0, 0, 1]]], [0, 0, 1]
    ),
)


def test_the_tla_matrix_and_its_powers():
    chain = an.learner_chain(an.TLA())
    A, B = (1 - x) * (1 - b), x * (1 - a)
    T, closed = sympy.Matrix([[1 - A, A], [B, 1 - B]]), sympy.Matrix(chain.power("m"))
    assert (sympy.Matrix(chain.matrix) - T).expand().is_zero_matrix
    assert sympy.cancel(chain.stationary[0][0] - B / (A + B)) == 0
    assert sympy.expand(chain.second_eigenvalue - (1 - A - B)) == 0
    points = [(F(1, 3), F(1, 2), F(1, 5)), (1, 1, F(1, 2)), (1, F(1, 2), 1), (0, 0, F(1, 2))]
    for values in ({"a": p, "b": q, "x": r} for p, q, r in points):
        for steps in range(4):
            assert closed.subs(values).subs(m, steps) == T.subs(values) ** steps


@pytest.mark.parametrize("at", ["1/4", 0.25, "1/4,3/4", [0.25, 0.75], np.array([0.25, 0.75])])
def test_ways_to_give_the_population(at):
    chain = an.learner_chain(an.TLA(a="1/3", b="1/2"), at)
    assert chain.matrix == ((F(5, 8), F(3, 8)), (F(1, 6), F(5, 6)))


def test_a_learner_with_more_states_than_grammars():
    chain = an.learner_chain(THREE_STATES, at="2/3")
    assert chain.states == ("0:L1", "1:L1", "2:L2")
    assert chain.stationary == ((F(4, 7), F(2, 7), F(1, 7)),)
    assert an.learner_chain(THREE_STATES, at="L2").reaches_target == (1, 1, 1)


@pytest.mark.parametrize(
    ("target", "chances"),
    [
        (3, "1 1 1 1 1/2 0 6/7 0"),
        (5, "2/3 0 2/5 0 1 1 1 1"),
        (7, "2/3 0 12/13 0 1 1 1 1"),
        *((target, "1 1 1 1 1 1 1 1") for target in (1, 2, 4, 6, 8)),
    ],
)
def test_gibson_and_wexlers_local_maxima(target, chances):
    model, expected = an.GibsonWexler(), tuple(map(F, chances.split()))
    chain = an.learner_chain(model, at=model.grammars[target - 1])
    assert chain.reaches_target == expected and chain.success == sum(expected) / 8
    assert chain.local_maxima == chain.labels([i for i in range(8) if not expected[i]])
    if target == 5:
        assert chain.matrix[0] == (F(1, 2), F(1, 6), 0, 0, F(1, 3), 0, 0, 0)


def test_symbolic_shares_of_many_grammars():
    shares = [F(n, 36) for n in range(1, 9)]
    formulas = sympy.Matrix(an.learner_chain(an.GibsonWexler()).matrix)
    found = formulas.subs({f"x{g + 1}": share for g, share in enumerate(shares)})
    assert found == sympy.Matrix(an.learner_chain(an.GibsonWexler(), shares).matrix)


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        (an.Bayes(prior="3/5", noise="1/20", K=7), [F(3, 5), F(2, 5)]),
        (an.Bayes(prior="3/5", noise="1/20", K=6, teachers=3), [F(3, 5), F(2, 5)]),
        (
            an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20", K=4),
            [F(1, 3), F(1, 6), F(1, 6), F(1, 3)],
        ),
    ],
)
def test_samplers_converge_to_the_prior(model, prior):
    chain = an.transmission_chain(model)
    assert an.MarkovChain(chain.matrix).stationary == chain.stationary == (tuple(prior),)
    assert chain.fields()["converges_to_prior"] is True


def test_symbolic_samplers_are_in_detailed_balance():
    for model in (an.Bayes(K=3), an.Regularity(meanings=2, classes=2, K=2)):
        chain = an.transmission_chain(model)
        flow = sympy.diag(*chain.stationary[0]) * sympy.Matrix(chain.matrix)
        point = {name: F(1, 7 + 4 * place) for place, name in enumerate(chain.symbols)}
        assert flow.subs(point).is_symmetric() and sum(flow.subs(point)) == 1


def test_a_sampler_past_exact_entries_still_has_the_exact_prior():
    chain = an.transmission_chain(an.Bayes(prior="3/5", noise="1/20", K=20_000))
    (_, leave), (enter, _) = chain.matrix
    assert chain.stationary == ((F(3, 5), F(2, 5)),)
    with mpmath.workdps(40):
        assert abs(enter.to_mpmath() / leave.to_mpmath() - 1.5) < 1e-28
        gap = chain.second_eigenvalue.real.complement.to_mpmath()
        assert abs(gap / (enter.to_mpmath() + leave.to_mpmath()) - 1) < 1e-28


@pytest.mark.parametrize("change", [{"select": "map"}, {"select": 2}, {"assumed_noise": "1/10"}])
@pytest.mark.parametrize("K", [4, 3000])
def test_other_bayesians_end_up_elsewhere(change, K):
    chain = an.transmission_chain(an.Bayes(prior="3/5", noise="1/20", K=K, **change))
    assert chain.stationary[0][0] != F(3, 5) and chain.fields()["converges_to_prior"] is False


def test_where_map_learners_end_up():
    # With two utterances a tie goes to the prior, so h1 needs both to be its own.
    e = F(1, 20)
    chain = an.transmission_chain(an.Bayes(prior="3/5", noise=e, K=2, select="map"))
    assert chain.stationary[0][0] == (1 - (1 - e) ** 2) / (1 - (1 - e) ** 2 + e**2)


def test_transmission_with_symbolic_K():
    assert an.transmission_chain(an.TLA()).matrix == (
        (1 - a**K / 2, a**K / 2),
        (b**K / 2, 1 - b**K / 2),
    )


@pytest.mark.parametrize("K", [4, 1_000, 10**6])
def test_zeros_are_exact_at_any_K(K):
    assert an.transmission_chain(an.Cue(p="9/10", threshold="3/5", K=K)).absorbing == ("L2",)
    assert an.transmission_chain(an.Cue(p=1, threshold="3/5", K=K)).absorbing == ("L1", "L2")
    assert an.transmission_chain(an.Batch(a="1/3", b="1/2", K=K)).absorbing == ("L1",)
    assert an.transmission_chain(an.TLA(a=0, b="1/2", K=K)).absorbing == ("L1",)


@pytest.mark.parametrize(
    "kind", [an.Bayes(prior="3/5"), an.Regularity(concentration=1, meanings=1)]
)
def test_without_noise_nothing_changes(kind):
    chain = an.transmission_chain(kind.subs(noise=0, K=4, teachers=1))
    assert chain.absorbing == chain.states and chain.fields()["converges_to_prior"] is False


@pytest.mark.parametrize("K", [3, 20_000])
def test_transmission_between_many_online_grammars(K):
    model = an.GibsonWexler(K=K)
    found = np.array(an.transmission_chain(model).matrix, dtype=float)
    for row, grammar in zip(found, model.grammars, strict=True):
        step = np.array(an.learner_chain(model, grammar).matrix, dtype=float)
        assert row == pytest.approx(np.linalg.matrix_power(step, K).mean(axis=0), rel=1e-9)


def test_counted_grammars_in_balls_agree_with_fractions(monkeypatch):
    model = an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20", K=5, select="map")
    exact = an.transmission_chain(model)
    expected = [an.Real.of(v).decimal(25) for v in (*exact.matrix[1], *exact.stationary[0])]
    second = exact.second_eigenvalue.real.decimal(25)
    monkeypatch.setattr("analytic.verbs.chains.entries._EXACT_BITS", 0)
    chain = an.transmission_chain(model)
    assert [value.decimal(25) for value in (*chain.matrix[1], *chain.stationary[0])] == expected
    assert chain.second_eigenvalue.real.decimal(25) == second


def binomial_rows(f, size):
    chances = [f(F(i, size)) for i in range(size + 1)]
    return [
        [math.comb(size, j) * p**j * (1 - p) ** (size - j) for j in range(size + 1)]
        for p in chances
    ]


def test_a_small_population_is_exact():
    chain = an.population_chain(an.Cue(p=1, threshold="2/3", K=3), 5)
    assert list(map(list, chain.matrix)) == binomial_rows(lambda x: 3 * x**2 - 2 * x**3, 5)
    assert chain.fixation[1] + chain.fixation[4] == 1
    pair = an.population_chain(an.Map(f="x"), 2)
    assert pair.absorption_times == (0, 2, 0) and pair.fixation_time == (None, 2, 0)


def test_a_symbolic_population():
    chain = an.population_chain(an.Map(f="x + s*x*(1 - x)"), 3)
    expected = an.population_chain(an.Map(f="x + x*(1 - x)/5"), 3).fixation
    assert tuple(chance.subs("s", F(1, 5)) for chance in chain.fixation) == expected


def check_mutation(size, low, high):
    """For a linear map the mean, the variance and the eigenvalues have closed forms."""
    slope = high - low
    chain = an.population_chain(an.Map(f=f"{low} + ({slope})*x"), size)
    law = [F(an.Real.of(share).decimal()) for share in chain.stationary[0]]
    mean = low / (1 - slope)
    variance = mean * (1 - mean) / (size - (size - 1) * slope**2)
    assert abs(sum(p * F(i, size) for i, p in enumerate(law)) / mean - 1) < 1e-28
    spread = sum(p * (F(i, size) - mean) ** 2 for i, p in enumerate(law))
    assert abs(spread / variance - 1) < 1e-28
    assert chain.second_eigenvalue.real.decimal(28) == an.Real.of(slope).decimal(28)


@pytest.mark.parametrize(
    ("low", "high"),
    [(F(1, 10), F(7, 10)), (F(9, 10), F(1, 5)), (F(1, 10**50), 1 - F(3, 10**50)), (F(1, 3),) * 2],
)
def test_mutation_in_a_larger_population(low, high):
    check_mutation(110, low, high)


@pytest.mark.slow
def test_a_population_of_a_thousand():
    check_mutation(1000, F(1, 100), F(1, 4))
    chain = an.population_chain(an.Map(f="x"), 1000)
    assert chain.fixation[1].decimal() == "0.001" + "0" * 29
    assert float(chain.absorption_times[500]) == pytest.approx(2000 * math.log(2), rel=0.005)


def test_tiny_chances_and_huge_times_agree_with_mpmath():
    size, p = 24, F(99, 100)

    def f(x):
        return sum(math.comb(50, k) * (p * x) ** k * (1 - p * x) ** (50 - k) for k in range(30, 51))

    chain = an.population_chain(an.Cue(p=p, threshold="3/5", K=50), size)
    with mpmath.workdps(500):
        inner = [
            [mpmath.mpf(e.numerator) / e.denominator for e in row[1:]]
            for row in binomial_rows(f, size)[1:]
        ]
        times = mpmath.lu_solve(mpmath.eye(size) - mpmath.matrix(inner), mpmath.ones(size, 1))
        assert times[size - 1] > 1e50
        for found, expected in zip(chain.absorption_times[1:], times, strict=True):
            assert abs(found.to_mpmath() / expected - 1) < 1e-29
        gap = chain.second_eigenvalue.real.complement.to_mpmath()
        assert abs(gap * times[size - 1] - 1) < 1e-20


@pytest.mark.parametrize(
    "model", [an.Map(f="1/10 + 3*x*(1 - x)"), an.Cue(p="9/10", threshold="3/5", K="inf")]
)
def test_second_eigenvalue_of_humps_and_steps(model):
    chain = an.population_chain(model, 45)
    values = sorted(np.linalg.eigvals(np.array(chain.matrix, dtype=float)), key=abs)
    assert float(chain.second_eigenvalue.modulus) == pytest.approx(abs(values[-2]))


def test_chains_pickle():
    for chain in (
        an.learner_chain(an.GibsonWexler(), "SVO-V2"),
        an.learner_chain(an.TLA()).showing(power="m"),
        an.transmission_chain(an.GibsonWexler(K=20_000)),
        an.population_chain(an.Cue(p="9/10", threshold="3/5", K=500), 12),
    ):
        text = repr(chain)
        assert repr(pickle.loads(pickle.dumps(chain))) == text


def test_refusals():
    with pytest.raises(an.NotApplicable, match="no online learner"):
        an.learner_chain(an.Batch(K=3))
    with pytest.raises(an.NotApplicable, match="needs two grammars"):
        an.population_chain(an.GibsonWexler(K=3), 10)
    with pytest.raises(an.LimitError, match="1,000,001 states"):
        an.population_chain(an.Map(f="x"), 10**6)
    with pytest.raises(an.InputError, match="at=3/2 is not a share"):
        an.learner_chain(an.TLA(), "3/2")
    with pytest.raises(an.InputError, match="at=L3 is not a share"):
        an.learner_chain(an.TLA(), "L3")
    with pytest.raises(an.InputError, match="needs a number for K"):
        an.transmission_chain(an.GibsonWexler())


@pytest.mark.parametrize("exact_bits", [0, 1000])
def test_transmission_with_a_sparse_learner(exact_bits, monkeypatch):
    monkeypatch.setattr("analytic.verbs.chains.entries._EXACT_BITS", exact_bits)
    settings = [f"{g:06b}" for g in range(32)]
    model = an.Triggers({(s, s): [s[:3], f"-{s[3:]}"] for s in settings}, K=3)
    step = np.array(an.learner_chain(model, settings[5]).matrix, dtype=float)
    found = np.array(an.transmission_chain(model).matrix[5], dtype=float)
    assert found == pytest.approx(np.linalg.matrix_power(step, 3).mean(axis=0))


def test_a_repeated_second_eigenvalue_in_balls(monkeypatch):
    model = an.Regularity(meanings=2, classes=3, concentration=1, noise="1/20", K=3)
    expected = an.transmission_chain(model).second_eigenvalue.real.decimal(25)
    monkeypatch.setattr("analytic.proofs.chains.spectrum.MAX_EXACT_STATES", 0)
    found = an.transmission_chain(model).second_eigenvalue
    assert (found.real.decimal(25), found.imaginary) == (expected, None)


def test_transmission_of_many_grammars_with_one_utterance():
    """With a flat prior, a sampler picks a grammar in proportion to its chance of the utterance."""
    said = [[F(4 if i == j else 1, 6) for j in range(3)] for i in range(3)]
    counting = an.Model(said, an.CountLearner(an.Posterior(["1/3"] * 3)), K=1)
    expected = [
        [sum(said[i][u] * said[j][u] for u in range(3)) for j in range(3)] for i in range(3)
    ]
    assert [list(row) for row in an.transmission_chain(counting).matrix] == expected

    copies = [[[int(j == u) for j in range(3)]] * 3 for u in range(3)]
    online = an.Model(said, an.OnlineLearner(first_guess=["1/3"] * 3, moves=copies), K=1)
    assert [list(row) for row in an.transmission_chain(online).matrix] == said
