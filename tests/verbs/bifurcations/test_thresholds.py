import pickle
import random
from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest

import analytic as an
from analytic.algebra.intervals import open_interval
from analytic.guides.scan import approach, scan
from analytic.models.catalogue import MODELS
from analytic.proofs.bifurcations.certified import by_guesses
from analytic.proofs.bifurcations.elimination import by_elimination
from analytic.proofs.bifurcations.scaling import by_scaling, scaling_of
from analytic.proofs.bifurcations.subdivided import by_subdivision
from analytic.proofs.bifurcations.switching import never_bifurcates
from analytic.systems.families.family import Family

UNIT = open_interval(Fraction(0), Fraction(1))

# From closed forms, discriminants and 60-digit Newton solves, apart from this package.
KNOWN = [
    ("cue threshold=3/5 K=10", "p", "0.813408786657626926380023039177 fold"),
    ("cue threshold=3/5 K=50", "p", "0.734605442174954623004014936953 fold"),
    ("cue threshold=3/5 K=100", "p", "0.704902760722192679809550425008 fold"),
    ("cue threshold=3/5 K=1000", "p", "0.641463085875968654440239879245 fold"),
    ("cue threshold=3/5 K=1000000", "p", "0.601852939971885602199783683089 fold"),
    ("cue threshold=2/3 K=3", "p", "8/9 fold"),
    ("cue threshold=1/10 K=10", "p", "1/10 transcritical"),
    ("tla b=1/2 K=5", "a", ""),
    ("map f=r*x*(1-x)", "r=0..4", "1 transcritical 3 flip"),
    ("batch a=1 K=4", "b", "3/4 transcritical"),
    ("batch a=1/3 K=5", "b", "0.417411751255460089901629577346 fold"),
    (
        "bayes noise=1/20 K=3",
        "prior",
        "0.209238950509666296545000778295 fold 0.790761049490333703454999221705 fold",
    ),
    (
        "bayes prior=1/2 K=3",
        "noise",
        "0.120082157174203726334406124673 pitchfork 0.879917842825796273665593875327 pitchfork",
    ),
]


def model_of(words):
    name, *settings = words.split()
    return MODELS[name](**dict(setting.split("=") for setting in settings))


def listed(events):
    return " ".join(f"{event.value} {event.kind}" for event in events)


def placed(events):
    return sorted((e.value.decimal(25), e.kind, e.at.decimal(25)) for e in events)


def stabilities(portrait):
    return "".join(point.stability[0] for point in portrait)


@pytest.mark.parametrize(("words", "parameter", "expected"), KNOWN)
def test_known_bifurcations(words, parameter, expected):
    found = an.bifurcations(model_of(words), parameter)
    assert (listed(found), found.complete) == (expected, True)
    assert len(found.phases) == len(found) + 1
    assert listed(pickle.loads(pickle.dumps(found))) == expected


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        # Each is x + x(1 - x)·g/2 with u = x - 1/2 and t in (-1/2, 1/2).
        (
            "t - u^2",
            [("0", "fold", "1/2"), ("1/4", "transcritical", "0"), ("1/4", "transcritical", "1")],
        ),
        ("u*(t/4 - u)", [("0", "transcritical", "1/2")]),
        ("u*(t/4 - u^2)", [("0", "pitchfork", "1/2")]),
        ("t/8 - u^3", [("0", "degenerate", "1/2")]),
        ("t^2 + u^2", [("0", "degenerate", "1/2")]),
        ("t/32 - u^4", [("0", "degenerate", "1/2")]),
        ("(u - t/3)*(u + t/4 - 1/10)", [("6/35", "transcritical", "39/70")]),
        # The two roots meet at x = 3/2, and the complex pair never becomes real.
        ("((u - 1)^2 - t/4)/4", []),
        ("((u^2 + 1)^2 - t)/4", []),
    ],
)
def test_kinds_follow_the_normal_forms(f, expected):
    model = an.Map(f"x + x*(1 - x)*({f.replace('u', '(x - 1/2)')})/2")
    found = an.bifurcations(model, "t", over=("-1/2", "1/2"))
    assert [(str(e.value), e.kind, str(e.at)) for e in found] == expected


def test_a_flip_needs_a_cubic_term():
    # At t = 1 this is its own inverse, so every point has period 2.
    found = an.bifurcations(an.Map("1/2 - (x - 1/2)*(1 - (t - 1)^2)"), "t=1/2..3/2")
    assert listed(found) == "1 degenerate"


def test_a_repelling_point_that_touches_an_end_is_reported():
    (event,) = an.bifurcations(an.Map("(t - 1/2)^2 + 2*x*(1 - x)", t="0..1"), "t")
    assert (event.rational, event.kind, event.at) == (Fraction(1, 2), "degenerate", 0)


def test_a_users_learner():
    # f - x = D·x(1 - x)(2x - 1), so f'(1/2) = 1 + D/2 and f'(0) = 1 - D.
    D = an.Parameter("D", domain=(-2, 1))
    rule = an.Table([0, (1 - D) / 3, (2 + D) / 3, 1])
    model = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule), K=3)
    found = an.bifurcations(model, D)
    assert listed(found) == "0 degenerate" and found[0].at is None
    assert [stabilities(phase.portrait) for phase in found.phases] == ["usu", "sus"]


@pytest.mark.parametrize("K", [2, 7, 1000, 10**6])
def test_the_batch_threshold_is_one_minus_one_over_K(K):
    (event,) = an.bifurcations(an.Batch(a=1, K=K), "b")
    assert (event.rational, event.kind, event.at) == (1 - Fraction(1, K), "transcritical", 1)


def test_scaling_agrees_with_elimination_for_every_cut():
    s = an.Parameter("s")
    for K in (4, 5):
        for cut in range(-1, K + 2):
            for tie in (0, "1/3", "1/2", "9/10", 1):
                for rows in ([[s, 1 - s], [0, 1]], [[1, 0], [s, 1 - s]]):
                    model = an.Model(rows, an.TallyLearner([1, 0], an.Step(cut, tie)), K=K)
                    quick = by_scaling(scaling_of(model, "s"), UNIT).events
                    assert placed(quick) == placed(by_elimination(Family(model).exact, UNIT).events)


@pytest.mark.parametrize(("odds", "ratio"), [(1, 3), ("1/20", 3), (9, "1/3"), ("1/9", 3)])
def test_scaling_agrees_with_elimination_for_a_learner_that_takes_the_likelier_grammar(odds, ratio):
    s = an.Parameter("s")
    weights = [1, -1] if Fraction(ratio) > 1 else [-1, 1]
    learner = an.TallyLearner(weights, an.Logistic(odds, ratio, "map"))
    model = an.Model([[s, 1 - s], [0, 1]], learner, K=6)
    quick = by_scaling(scaling_of(model, "s"), UNIT).events
    assert quick and placed(quick) == placed(by_elimination(Family(model).exact, UNIT).events)


def contrarian(K, share):
    e = an.Parameter("e")
    rule = an.Step(an.K * Fraction(share), "1/2")
    return an.Model([[1 - e, e], [e, 1 - e]], an.TallyLearner([0, 1], rule), K=K)


@pytest.mark.parametrize(
    "model",
    [
        an.Batch(a="1/3", K=7),
        an.Batch(a="4/5", K=6),
        an.Batch(b="4/5", K=6, ties=0),
        an.Bayes(noise="1/20", K=6),
        an.Bayes(prior="3/5", K=4),
        an.Bayes(prior="1/2", K=5),
        an.Cue(threshold="3/5", K=12, teachers=4),
        contrarian(7, "2/5"),
        contrarian(7, "1/2"),
    ],
    ids=str,
)
def test_the_certified_methods_agree_with_elimination(model):
    family, unexpanded = Family(model), Family(model, budget=0)
    exact = placed(by_elimination(family.exact, UNIT).events)
    cut = by_subdivision(family, UNIT, approach)
    scanned = by_guesses(unexpanded, UNIT, scan(unexpanded, UNIT))
    assert exact and placed(cut.events) == exact == placed(scanned.events)
    assert not cut.unresolved and scanned.unresolved


def test_a_certified_fold_solves_its_equations():
    found = an.bifurcations(an.Bayes(noise="1/20", K=100), "prior", digits=60)
    assert [event.kind for event in found] == ["fold", "fold"]
    assert (found.complete, found.exit_status) == (True, 0)
    assert found[0].value.decimal() == found[1].value.complement.decimal()
    with mpmath.workdps(80):
        prior, x = found[0].value.to_mpmath(), found[0].at.to_mpmath()

        def f(x):
            q, odds = (1 + 18 * x) / 20, prior / (1 - prior)
            return sum(
                mpmath.binomial(100, k)
                * q**k
                * (1 - q) ** (100 - k)
                / (1 + mpmath.mpf(19) ** (100 - 2 * k) / odds)
                for k in range(101)
            )

        assert abs(f(x) - x) < 1e-55 and abs(mpmath.diff(f, x) - 1) < 1e-55


def test_the_batch_fold_is_complete_past_elimination():
    model = an.Batch(a="1/3", K=24)
    found = an.bifurcations(model, "b")
    low, high = found[0].value.bounds
    assert found.complete and len(found) == 1
    assert [len(an.fixed_points(model.subs(b=b))) for b in (low, high)] == [3, 1]


@pytest.mark.parametrize("settings", ["b=1/2 K=50", "b=1/3 K=1000000", "b=a K=1000", "b=0 K=100"])
def test_the_trigger_learner_never_bifurcates(settings):
    found = an.bifurcations(model_of(f"tla {settings}"), "a")
    assert found.complete and not found


def test_a_two_state_learner_that_bifurcates_is_not_cleared():
    # It starts in grammar 2, and at x = 0 has f' = 3t.
    t = an.Parameter("t")
    moves = [[[1, 0], [1, 0]], [[1, 0], [0, 1]]]
    model = an.Model([[t, 1 - t], [0, 1]], an.OnlineLearner([0, 1], moves), K=3)
    assert not never_bifurcates(model, UNIT)
    assert listed(an.bifurcations(model, "t")) == "1/3 transcritical"


def test_portraits_hold_between_the_bifurcations_of_random_learners():
    rng, t, events = random.Random(3), an.Parameter("t"), 0
    for _ in range(25):
        K = rng.randint(2, 5)
        ends = [
            [Fraction(rng.choice([0, 0, 1, 2, 5, 6, 6]), 6) for _ in "ab"] for _ in range(K + 1)
        ]
        rule = an.Table([a + (b - a) * t for a, b in ends])
        model = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule), K=K)
        found = an.bifurcations(model, "t")
        events += len(found)
        for value in (Fraction(k, 23) for k in range(1, 23)):
            for phase in (phase for phase in found.phases if value in phase.interval):
                own = an.fixed_points(model.subs(t=value))
                assert stabilities(own) == stabilities(phase.portrait), (ends, value)
        for event in found:
            there = an.fixed_points(model.subs(t=event))
            assert there.continuum or any(p.stability == "marginal" for p in there), ends
    assert events > 10


@pytest.mark.parametrize(
    ("words", "parameter"),
    [
        ("bayes prior=0.6 noise=0.05", "K=1..8"),
        ("cue p=0.8 threshold=0.6", "K=1..16"),
        ("bayes prior=0.6 noise=0.05 teachers=3", "K=1..12"),
        ("bayes prior=0.6 noise=0.05 K=12", "teachers"),
    ],
)
def test_whole_numbers_jump_where_the_portrait_changes(words, parameter):
    model, name = model_of(words), parameter.partition("=")[0]
    found = an.bifurcations(model, parameter)
    values = range(1, int(found.range.high.rational) + 1)
    if "teachers" in words or name == "teachers":
        values = [v for v in values if (12 % v if name == "teachers" else v % 3) == 0]
    seen = [(v, stabilities(an.fixed_points(model.subs(**{name: v})))) for v in values]
    assert listed(found) == " ".join(f"{v} jump" for (_, a), (v, b) in pairwise(seen) if a != b)


@pytest.mark.parametrize("strict", [False, True])
def test_a_threshold_jumps_and_says_which_side_owns_the_value(strict):
    # One cue makes 0 unstable. The fold for 8 cues of 10 is past p = 9/10.
    found = an.bifurcations(an.Cue(p="9/10", K=10, strict=strict), "threshold")
    assert listed(found) == "1/10 jump 7/10 jump"
    middle = found.phases[1].interval
    assert (middle.includes_low, middle.includes_high) == (strict, not strict)


def test_a_map_learner_jumps_in_its_prior_and_bifurcates_in_its_noise():
    # The majority of 5 rules while the prior odds are within 9:1, and f'(1/2) = 15(1 - 2ε)/8.
    by_prior = an.bifurcations(an.Bayes(noise="0.1", select="map", K=5), "prior")
    assert listed(by_prior) == "1/10 jump 9/10 jump"
    by_noise = an.bifurcations(an.Bayes(prior="0.6", select="map", K=5), "noise")
    assert (listed(by_noise), by_noise.complete) == ("7/30 pitchfork 23/30 pitchfork", True)


@pytest.mark.parametrize(
    ("words", "parameter", "expected", "portraits"),
    [
        ("cue threshold=3/5 K=inf", "p", "3/5 jump", ["s", "ss"]),
        ("batch a=1/2 K=inf", "b", "1/2 jump", ["ss", "sus", "ss"]),
        ("tla a=1/2 K=inf", "b", "1/2 degenerate", ["su", "us"]),
        ("batch b=0 K=2", "a", "1/2 degenerate", ["us", "su"]),
    ],
)
def test_limits_and_continua(words, parameter, expected, portraits):
    found = an.bifurcations(model_of(words), parameter)
    assert listed(found) == expected
    assert sorted(stabilities(phase.portrait) for phase in found.phases) == sorted(portraits)


@pytest.mark.parametrize("settings", ["K=4", "K=4 select=map", "K=inf", "K=200"])
def test_a_learner_that_is_sure_never_bifurcates(settings):
    (phase,) = an.bifurcations(model_of(f"bayes prior=1 {settings}"), "noise").phases
    assert [point.rational for point in phase.portrait] == [1]


def test_values_with_no_model_are_left_out():
    (gap,) = an.bifurcations(an.Batch(b="2*a", K=3), "a").excluded
    assert (gap.low, gap.high) == (Fraction(1, 2), 1)
    (hole,) = an.bifurcations(an.Map("x*(t - 1/2)/(2*t - 1)", t="0..1"), "t").excluded
    assert hole.low == hole.high == Fraction(1, 2)


@pytest.mark.parametrize(
    ("words", "parameter", "message"),
    [
        ("map f=r*x*(1-x)", "r=0..5", "within r=0..4"),
        ("cue threshold=0.6 K=10", "q", "no parameter 'q'"),
        ("cue K=10", "p", "needs a number for threshold"),
        ("cue threshold=0.6", "p", "needs a number for K"),
        ("cue threshold=0.6 K=10", "p=0..2", "outside"),
        ("cue threshold=0.6 K=10", "p=0.5", "not a range"),
        ("cue threshold=0.6 p=0.9", "K", "K=1..20"),
        ("cue threshold=0.6 p=0.9", "K=1..2.5", "not whole"),
        ("cue threshold=0.6 p=0.9", "K=1..1e30", "limit"),
        ("cue p=0.9 K=1000000", "threshold", "narrower range"),
        ("bayes prior=0.6 select=map K=200000", "noise", "smaller K"),
        ("bayes prior=0.6 noise=0.2 K=5", "select=0..2000", "outside"),
        ("regularity meanings=2 classes=2 concentration=1 K=2", "teachers", "number for noise"),
    ],
)
def test_refusals(words, parameter, message):
    with pytest.raises(an.LangdynError, match=message):
        an.bifurcations(model_of(words), parameter)


def test_a_tie_moves_the_limit_map_of_teachers_who_never_vary():
    # f - x = (2·ties - 1)·x(1 - x) with two teachers.
    found = an.bifurcations(an.Batch(a=0, b=0, K="inf", teachers=2), "ties")
    assert (listed(found), found.complete, found[0].at) == ("1/2 degenerate", True, None)
    assert [stabilities(phase.portrait) for phase in found.phases] == ["su", "us"]
    # f = 1 - (1 - t)·x², whose fixed point has f' = -1 at x = 2/3, where 1 - t = 3/4.
    learner = an.TallyLearner([0, 1], an.Step(0, "t"))
    (flip,) = an.bifurcations(an.Model([[1, 0], [0, 1]], learner, K="inf", teachers=2), "t")
    assert (flip.rational, flip.kind, flip.at.rational) == (Fraction(1, 4), "flip", Fraction(2, 3))
    # The same map as the first, where the prior 2t/3 settles the tie.
    bayes = an.Bayes(prior="2*t/3", noise=0, assumed_noise="1/10", select=2, K="inf", teachers=2)
    assert [str(event) for event in an.bifurcations(bayes, "t")] == ["3/4"]


def test_a_point_that_is_always_double_enters_at_an_end():
    found = an.bifurcations(an.Map("x + (x - t)**2*(1 - x)/4"), "t=-1/2..1/2")
    assert (listed(found), found[0].at) == ("0 degenerate", 0)
    assert [stabilities(phase.portrait) for phase in found.phases] == ["s", "ms"]


def test_a_first_guess_can_make_an_end_fixed_at_one_value():
    # f(0) = (2t - 1)²/2^K, and where that is zero f'(0) = 9/10·(1 + 1/2 + 1/4) > 1.
    moves = [[[1, 0], [1, 0]], [["1/2", "1/2"], [0, 1]]]
    learner = an.OnlineLearner(first_guess=["(2*t - 1)**2", "1 - (2*t - 1)**2"], moves=moves)
    found = an.bifurcations(an.Model([["9/10", "1/10"], [0, 1]], learner, K=3), "t")
    assert (listed(found), found[0].at) == ("1/2 degenerate", 0)


def test_a_scan_finds_where_an_online_learner_loses_an_end():
    # f'(0) = 9/10·(1 + (1 - t)²): from one utterance that comes last, or first and is held.
    moves = [[[1, 0, 0], [1, 0, 0], [0, 1, 0]], [["1 - t", "t", 0], [0, 0, 1], [0, 0, 1]]]
    learner = an.OnlineLearner(first_guess=[0, 1, 0], moves=moves, speaks=[0, 0, 1])
    model = an.Model([["9/10", "1/10"], [0, 1]], learner, K=4)
    family = Family(model, budget=0)
    (event,) = by_guesses(family, UNIT, scan(family, UNIT)).events
    assert (float(event), event.kind, event.at) == (pytest.approx(2 / 3), "transcritical", 0)
    with pytest.raises(an.LimitError, match="K=1000 is past"):
        an.bifurcations(model.subs(K=1000), "t")


def test_one_value_of_K_too_many_is_refused():
    with pytest.raises(an.LimitError, match="2,500 values"):
        an.bifurcations(an.Cue(p=0.9, threshold=0.6), "K=1..2501")
