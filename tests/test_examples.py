"""The learners in examples/, through every verb, from Python and from the command line."""

import pickle
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

import analytic as an
import numeric as nm
from tests.many_grammar_cases import enumerated

EXAMPLES = Path(__file__).parent.parent / "examples"
#: For each example: its parameter, a value for it, and a start.
USES = {
    "conformist": ("D", "1/2", "3/5"),
    "anticonformist": ("contrary", "9/10", "3/5"),
    "three_states": ("doubt", "1/2", "3/5"),
    "hypotheses": ("bias", "1/5", "VO"),
}
TWO_LANGUAGES = ["conformist", "anticonformist", "three_states"]
HALF = Fraction(1, 2)


def example(name):
    return runpy.run_path(EXAMPLES / f"{name}.py")[name]


def with_value(name):
    parameter, value, _ = USES[name]
    return example(name).subs(**{parameter: value})


def test_every_example_is_short_and_used():
    files = {path.stem: path.read_text().splitlines() for path in EXAMPLES.glob("*.py")}
    assert files.keys() == USES.keys()
    assert all(len(lines) < 15 for lines in files.values())


def test_the_conformist_map_is_boyd_and_richersons():
    model, (x, D) = example("conformist"), sympy.symbols("x D")
    assert sympy.expand(an.formula(model).expression - x - D * x * (1 - x) * (2 * x - 1)) == 0
    assert [p.stability for p in an.fixed_points(model.subs(D=HALF))] == [
        "stable",
        "unstable",
        "stable",
    ]
    assert an.verify(model, "stable(1) iff D > 0").verdict == "proved"
    assert [event.rational for event in an.bifurcations(model, "D")] == [0]


def test_the_anticonformist_cycles():
    """f'(1/2) = 1 - contrary·23/8, which is -1 at 16/23."""
    model = example("anticonformist")
    flips = [event.rational for event in an.bifurcations(model, "contrary") if event.kind == "flip"]
    assert flips[0] == Fraction(16, 23)
    low, high = (point.bounds[0] for point in an.limit(model, "3/5").cycle)
    assert abs(enumerated(model, [low, 1 - low])[0] - high) < 1e-28
    assert len(an.cycles(model, 2)) == 1
    assert an.limit(model.subs(contrary=HALF), "3/5").rational == HALF


def test_the_table_of_hypotheses_reaches_its_prior_from_one_teacher_only():
    model, prior = example("hypotheses"), (Fraction(2, 5), Fraction(2, 5), Fraction(1, 5))
    assert an.limit(model.subs(teachers=1), "free").rational == prior
    assert tuple(an.transmission_chain(model.subs(teachers=1)).stationary[0]) == prior
    assert an.limit(model, "uniform").shares["free"] > prior[2]


@pytest.mark.parametrize("name", ["three_states", "anticonformist"])
def test_the_map_is_the_sum_over_all_sequences(name):
    model, x = with_value(name), Fraction(2, 7)
    assert an.orbit(model, x, 1)[1].rational == enumerated(model, [x, 1 - x])[0]


@pytest.mark.parametrize("name", USES)
def test_the_backends_and_real_learners_agree(name):
    model, (parameter, value, start) = pickle.loads(pickle.dumps(with_value(name))), USES[name]
    assert an.crosscheck(model, agents=20_000).passed
    exact = an.orbit(model, start, 5)[5]
    exact, start = (
        (float(exact), 0.6) if name in TWO_LANGUAGES else (list(map(float, exact)), [1, 0, 0])
    )
    swept = nm.sweep(
        model, vary={parameter: [0.1, float(Fraction(value))]}, start=start, generations=5
    )
    assert np.squeeze(swept.values[1]) == pytest.approx(exact, rel=1e-12)
    assert len(nm.fixed_points(model)) == len(an.fixed_points(model))


@pytest.mark.parametrize("name", TWO_LANGUAGES)
def test_the_two_language_verbs(name):
    model, (parameter, value, _) = with_value(name), USES[name]
    points = an.fixed_points(model)
    assert an.verify(model, f"count == {len(points)}").verdict == "proved"
    for point in (point for point in points if point.rational is not None):
        condition = an.stability(model.freed(parameter), at=point.rational).condition
        assert bool(sympy.S(condition).subs(parameter, sympy.Rational(value))) == (
            point.stability == "stable"
        )
    first = enumerated(model, [HALF, HALF])[0] if name != "conformist" else HALF
    assert an.population_chain(model, 2).matrix[1][2] == first**2


def commands(name):
    parameter, value, start = USES[name]
    fixed, is_two = f"{parameter}={value}", name in TWO_LANGUAGES
    lines = [
        "formula",
        f"fixed-points {fixed}",
        f"orbit {fixed} --start {start}",
        f"limit {fixed} --start {start}",
        f"bifurcations --vary {parameter if is_two else 'K=1..8'}",
        f"chain {fixed} --of transmission",
        f"crosscheck {fixed}",
        f"sweep --vary {parameter}=0.1..0.9:5 --start {start}",
        f"basins {fixed} --start {start}",
        f"simulate {fixed} --size 50 --start {start} --seed 1",
    ]
    if is_two:
        lines += [
            f"stability --at {'0' if name == 'three_states' else '1/2'}",
            f"cycles {fixed} --period 2",
            f"verify {fixed} --claim 'count >= 1'",
            f"chain {fixed} --of population --size 6",
        ]
    return lines + [f"chain {fixed} --of learner --at 1/2"] * (name == "three_states")


@pytest.mark.parametrize(
    "name", ["conformist", *(pytest.param(n, marks=pytest.mark.slow) for n in list(USES)[1:])]
)
def test_every_command(name, cli):
    for line in commands(name):
        verb, _, rest = line.partition(" ")
        done = cli(
            f"{verb} {rest} --format json".replace(" ", f" '{EXAMPLES / name}.py:{name}' ", 1)
        )
        assert (line, done.status, done.err) == (line, 0, "")
        assert done.json.keys() & {"model", "states"}


@pytest.mark.slow
@pytest.mark.parametrize("name", USES)
def test_figures_and_reports(name, cli, tmp_path):
    (parameter, value, start), model = USES[name], f"'{EXAMPLES / name}.py:{name}'"
    figure, report = tmp_path / "orbits.svg", tmp_path / "report.tex"
    drawn = cli(f"plot {model} {parameter}={value} --kind orbits --start {start} -o", figure)
    assert drawn.status == 0 and "<svg" in figure.read_text()
    assert cli(f"report {model} {parameter}={value} -o", report).status == 0
    assert name.replace("_", r"\_") in report.read_text()


def test_two_language_verbs_refuse_three_grammars(cli):
    path = f"'{EXAMPLES}/hypotheses.py:hypotheses'"
    for line in ("verify --claim f(0)==0", "regimes --vary slip --vary bias"):
        assert "does not apply" in cli(line.replace(" ", f" {path} ", 1)).refusal
