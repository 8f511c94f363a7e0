"""Checks what the manual says between its examples. A test quotes the sentence that it checks."""

import math
import re
from fractions import Fraction as F
from pathlib import Path

import pytest

import analytic as an
import numeric as nm

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMITH = an.Bayes(prior="0.6", noise="0.05")
X = F(2, 7)


def says(page, sentence):
    """Fails if the sentence has left the page, so that its check is changed with it."""
    assert sentence in " ".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8").split())


def step(model, x=X):
    return an.orbit(model, x, 1).values[1].rational


def binomial(n, i, chance):
    return math.comb(n, i) * chance**i * (1 - chance) ** (n - i)


def stable(model):
    points = an.fixed_points(model, digits=6)
    assert points.complete
    return [point for point in points if point.stability == "stable"]


def anchors(path):
    headings = re.findall(r"^#+ (.*)$", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_niyogis_learners_have_the_maps_shown():
    a, b, K, ties = F(1, 3), F(1, 5), 4, F(1, 4)
    B, A = X * (1 - a), (1 - X) * (1 - b)
    says("models", r"\frac{B + \tfrac12 (A - B)(1 - A - B)^K}{A + B}")
    assert step(an.TLA(a=a, b=b, K=K)) == (B + (A - B) * (1 - A - B) ** K / 2) / (A + B)
    assert step(an.TLA(a=1, b=1, K=K)) == F(1, 2)
    assert step(an.TLA(a=a, b=b, K=math.inf)) == B / (A + B)
    says("models", r"P(n_1 > n_3) + \tau\, P(n_1 = n_3)")
    assert step(an.Batch(a=a, b=b, K=K, ties=ties)) == sum(
        binomial(K, n, A + B) * binomial(n, i, B / (A + B)) * (1 if 2 * i > n else ties)
        for n in range(K + 1)
        for i in range(n + 1)
        if 2 * i >= n
    )
    says("models", "With `strict` it needs more than $Kt$")
    for strict, least in [(False, 2), (True, 3)]:
        cue = an.Cue(p=a, threshold="1/2", K=K, strict=strict)
        assert step(cue) == sum(binomial(K, i, a * X) for i in range(least, K + 1))


@pytest.mark.parametrize("select", ["sample", 3, "map"])
def test_smiths_learner_has_the_map_shown(select):
    says("models", r"\binom{K}{i} q^i (1 - q)^{K - i}\, r_i")
    prior, noise, assumed, K = F(3, 5), F(1, 20), F(1, 5), 4
    odds = [prior / (1 - prior) * (1 / assumed - 1) ** (2 * i - K) for i in range(K + 1)]
    n = 1 if select == "sample" else select
    chances = [int(o > 1) if select == "map" else o**n / (1 + o**n) for o in odds]
    q = X * (1 - noise) + (1 - X) * noise
    model = an.Bayes(prior=prior, noise=noise, assumed_noise=assumed, K=K, select=select)
    assert step(model) == sum(binomial(K, i, q) * r for i, r in enumerate(chances))


def test_yangs_and_nowaks_models_have_the_maps_described():
    says("models", r"\frac{\alpha x}{\alpha x + \beta (1 - x) + d}")
    a, b, d = F(1, 3), F(1, 5), F(1, 9)
    assert step(an.Variational(alpha=a, beta=b, difficulty=d)) == a * X / (a * X + b * (1 - X) + d)
    says("models", "has the fitness $a + (1 - a)x$")
    one, two = (x * (a + (1 - a) * x) for x in (X, 1 - X))
    assert step(an.Nowak(a=a, q=b)) == (b * one + (1 - b) * two) / (one + two)


def test_a_map_has_no_higher_degree_than_its_teachers():
    says("models", "a polynomial of degree $c$ at most")
    model = SMITH.subs(K=6, teachers=2)
    y = [step(model, F(i, 3)) for i in range(4)]
    assert y[3] - 3 * y[2] + 3 * y[1] - y[0] == 0 != y[2] - 2 * y[1] + y[0]


def test_two_teachers_are_too_few_for_two_stable_states():
    says("tutorial", "with two, there is still only one stable state")
    assert [len(stable(SMITH.subs(K=K, teachers=2))) for K in (2, 4, 6, 12, 40)] == [1] * 5
    assert len(stable(SMITH.subs(K=3))) == 2


@pytest.mark.parametrize("model", [an.TLA(K=3), an.Batch(K=3), an.Cue(K=3, threshold="2/3")])
def test_niyogis_maps_never_fall(model):
    says("guarantees", "`tla`, `batch` and `cue`")
    assert an.verify(model, "df(x) >= 0", timeout=None).verdict == "proved"


def test_nowaks_model_can_cycle():
    says("bifurcations", "`nowak` with `q` below 1/2")
    (cycle,) = an.cycles(an.Nowak(a="1/2", q=0), 2)
    assert [point.rational for point in cycle.points] == [0, 1]


def test_a_lone_community_tips_just_below_a_half():
    says("communities", "settles on h0 if more than about 48% of it speaks h0")
    ends = [float(an.limit(SMITH.subs(K=5), start).value) for start in ("0.475", "0.485")]
    assert ends[0] < 0.01 and ends[1] > 0.99


def test_turnover_moves_no_fixed_point():
    says("communities", "The fixed points stay where they were")
    learner = SMITH.subs(K=5)
    slow = an.Population(learner, turnover="1/4")
    one, other = ([p.value.decimal(20) for p in an.fixed_points(m)] for m in (learner, slow))
    assert one == other and len(one) == 3


def test_a_step_of_communities_is_as_shown():
    says("communities", "(1 - turnover)·x[i] + turnover·F[i]( Σ_j contact[i][j]·W(x[j]) )")
    learner, x, r = SMITH.subs(K=3), [X, F(4, 5)], F(1, 4)
    contact = [[F(9, 10), F(1, 10)], [F(3, 10), F(7, 10)]]
    model = an.Population(learner, contact=contact, turnover=r, fitness=[1, 2])
    W = [share / (share + 2 * (1 - share)) for share in x]
    heard = [row[0] * W[0] + row[1] * W[1] for row in contact]
    expected = [float((1 - r) * x[i] + r * step(learner, heard[i])) for i in (0, 1)]
    assert nm.step(model, [float(share) for share in x]).tolist() == pytest.approx(expected)


def test_parameters_that_counts_cannot_tell_apart():
    says("fitting", "`bayes` is the same learner at `noise` and 1 - `noise`")
    assert step(SMITH.subs(K=4)) == step(SMITH.subs(K=4, noise="0.95"))
    says("fitting", "depends on `alpha`/`beta` alone")
    for beta in (F(1, 10), F(1, 3)):
        y = step(an.Variational(alpha=2 * beta, beta=beta))
        assert y / (1 - y) == 2 * X / (1 - X)


def test_samplers_need_noise_and_true_beliefs_to_reach_the_prior():
    says("chains", "provided that there is some noise and that they know how much")
    prior = ((F(3, 5), F(2, 5)),)
    assert an.transmission_chain(SMITH.subs(K=3)).stationary == prior
    assert an.transmission_chain(SMITH.subs(K=3, assumed_noise="0.2")).stationary != prior
    assert len(an.transmission_chain(SMITH.subs(K=3, noise=0, teachers=1)).stationary) == 2


def test_a_float_threshold_is_read_as_typed():
    says("floats", "`threshold=0.07, K=100` needs 7 cues")
    tail = sum(binomial(100, i, F(1, 20)) for i in range(7, 101))
    assert nm.step(an.Cue(p=1, K=100), 0.05, threshold=0.07) == pytest.approx(float(tail))


def test_a_symmetric_start_can_reach_an_unstable_state():
    says("many-grammars", "`ab` leads to family 2 and `uniform` to family 3")
    model = an.Regularity(meanings=2, classes=2, concentration=1, noise=0.05, K=6)
    ends = [an.limit(model, start, digits=8).shares.grouped()["H"] for start in ("ab", "uniform")]
    assert [round(float(end), 6) for end in ends] == [0.354234, 0.584116]


def test_the_page_on_plots_counts_its_kinds():
    says("plots", "nine kinds of picture")
    page = (ROOT / "docs" / "plots.md").read_text(encoding="utf-8")
    kinds = re.findall(r"^\| `(\w+)\(", page, re.MULTILINE)
    assert len(kinds) == 9
    assert all(hasattr(an.plot, kind) and hasattr(an.plot.data, kind) for kind in kinds)


def test_a_diagram_of_a_map_with_functions_has_its_thresholds():
    says("plots", "The fixed points of any model along one parameter, with the thresholds")
    (fold,) = an.plot.data.bifurcations(an.Map("r*tanh(3*x)^2"), "r=0.1..1").thresholds
    least = min(i / 10**4 / math.tanh(3 * i / 10**4) ** 2 for i in range(1, 10**4))
    assert float(fold) == pytest.approx(least)


@pytest.mark.parametrize(("bits", "is_same"), [(("0", "1"), True), (("00", "01"), False)])
def test_two_grammars_give_the_tla_unless_flips_are_wasted(bits, is_same):
    says("triggers", "With two grammars and at most one parameter, it is the `TLA`")
    languages = {("VO", bits[0]): ["V O", "V"], ("OV", bits[1]): {"O V": 2, "V": 1}}
    assert (step(an.Triggers(languages, K=4)) == step(an.TLA(a="1/2", b="1/3", K=4))) == is_same


@pytest.mark.slow
def test_the_border_between_the_villages_gives_way_at_a_fold():
    says("communities", "a fold at 0.2426 in `mixing=0.24..0.25`, where their border gives way")
    villages = an.Population(SMITH.subs(K=5), network=ROOT / "examples" / "villages.csv")
    (fold,) = an.bifurcations(villages, "mixing=0.24..0.25")
    assert (fold.kind, fold.value.decimal(4)) == ("fold", "0.2426")
    start = {"port": 1, "market": 1, "hill": 0, "ford": 0, "pass": 0}
    before, after = nm.limit(villages, start, mixing=[0.2425, 0.2427]).values
    assert max(before) > 0.9 and max(after) < 0.01
