"""Every public kind of result shows in a notebook, and every table converts."""

import csv
import io
import re

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.results.catalogue import Entry

CUE = an.Cue(p=1, threshold="2/3", K=3)
FLIP = an.Map("1 - x**2")
PAIR = an.Population(CUE, communities=2, mixing="3/10")
SMITH = an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20")
BAYES = an.Bayes(prior="3/5", noise="1/20", K=2)
LOGISTIC = an.Map("r*x*(1 - x)", r="0..4")
COUNTS = nm.Counts.of([1400, 1425, 1450, 1475], [3, 10, 15, 18], 20)


def fit():
    return nm.fit(an.Variational(beta="1/10"), COUNTS, generation=25)


MAKERS = {
    an.Real: lambda: an.fixed_points(FLIP)[0].value,
    an.FixedPoints: lambda: an.fixed_points(CUE),
    an.FixedPoint: lambda: an.fixed_points(CUE)[0],
    an.SimplexPoints: lambda: an.fixed_points(PAIR),
    an.SimplexPoint: lambda: an.fixed_points(PAIR)[0],
    an.Shares: lambda: an.orbit(SMITH.subs(K=1), "aa", 1)[1],
    an.Solutions: lambda: an.fixed_points(LOGISTIC),
    an.Solution: lambda: an.fixed_points(LOGISTIC)[1],
    an.Condition: lambda: an.stability(LOGISTIC, 0),
    an.Verdict: lambda: an.verify(LOGISTIC, "f(0) == 0"),
    an.Bifurcations: lambda: an.bifurcations(LOGISTIC, "r"),
    an.Bifurcation: lambda: an.bifurcations(LOGISTIC, "r")[0],
    an.CriticalValues: lambda: an.bifurcations(SMITH, "K=1..2"),
    an.StateBifurcations: lambda: an.bifurcations(PAIR.freed("mixing"), "mixing=0.2..0.3"),
    an.Regimes: lambda: an.regimes(an.TLA(K=1), "a", "b"),
    an.Cycles: lambda: an.cycles(FLIP, 2),
    an.Cycle: lambda: an.cycles(FLIP, 2)[0],
    an.StateCycles: lambda: an.cycles(an.Map(["1 - x**2", "y/2"], variables=["x", "y"]), 2),
    an.Orbit: lambda: an.orbit(CUE, "1/3", 2),
    an.Limit: lambda: an.limit(CUE, "1/3"),
    an.LimitTable: lambda: an.limit_table(CUE.freed("p"), "2/3", {"p": ["1/2", 1]}),
    an.Formula: lambda: an.formula(CUE),
    an.PopulationFormula: lambda: an.formula(PAIR),
    an.MarkovChain: lambda: an.MarkovChain([["1/2", "1/2"], ["1/4", "3/4"]]),
    an.LearnerChain: lambda: an.learner_chain(an.GibsonWexler(), "SVO-V2"),
    an.TransmissionChain: lambda: an.transmission_chain(BAYES),
    an.PopulationChain: lambda: an.population_chain(BAYES, size=3),
    an.CrossCheck: lambda: an.crosscheck(CUE),
    an.FitSummary: lambda: an.summary(fit()),
    an.Catalogue: lambda: an.Catalogue((Entry.of(an.Cue),)),
    an.Report: lambda: an.Report(CUE, {}, ("langdyn",), {"langdyn": "1"}),
    an.Derivation: lambda: an.Derivation("A title"),
    an.Collection: lambda: an.Collection(
        an.Derivation("A title"), {"one": an.Derivation("A chapter")}
    ),
    an.FloatTable: lambda: an.FloatTable(nm.basins(CUE, [0.2, 0.7]), CUE),
    nm.Counts: lambda: COUNTS,
    nm.Fit: fit,
    nm.Hypotheses: lambda: nm.learner_chain(an.GibsonWexler(), "SVO-V2"),
    nm.Limits: lambda: nm.sweep(PAIR, {"mixing": [0, 0.1]}, [[1, 0]]),
    nm.Orbits: lambda: nm.sweep(CUE, {"p": [0.9, 1]}, [0.2, 0.7], 3),
    nm.FixedPoints: lambda: nm.sweep(SMITH, {"K": [1, 6]}),
    nm.Basins: lambda: nm.basins(CUE, [0.2, 0.7]),
    nm.Simulation: lambda: nm.simulate(PAIR, [1, 0], 2, size=10, replicates=2, seed=1),
}
SINGLE = (an.Real, an.FixedPoint, an.SimplexPoint, an.Solution, an.Bifurcation, an.Cycle)


def shown(thing):
    (page,) = (
        getattr(thing, name)()
        for name in ("_repr_markdown_", "_repr_html_", "_repr_latex_")
        if hasattr(thing, name)
    )
    assert not re.search(r"Real\(|Fraction\(|array\(|np\.| at 0x|\bNone\b|\bnan\b", page)
    return page


def test_no_public_result_is_left_out():
    public = {getattr(package, name) for package in (an, nm) for name in package.__all__}
    kinds = {kind for kind in public if isinstance(kind, type) and hasattr(kind, "to_pandas")}
    assert kinds == MAKERS.keys() - SINGLE


@pytest.mark.parametrize("kind", MAKERS, ids=lambda kind: f"{kind.__module__[0]}.{kind.__name__}")
def test_a_result_shows_and_converts(kind):
    result = MAKERS[kind]()
    assert isinstance(result, kind)
    assert shown(result)
    if kind in SINGLE:
        return
    frame = result.to_pandas()
    if hasattr(result, "records"):
        header, *rows = csv.reader(io.StringIO(an.to_csv(result)))
        assert (list(frame), len(frame)) == (header, len(rows))
    else:
        assert len(frame)
    if hasattr(result, "to_xarray"):
        data = result.to_xarray()
        assert np.array_equal(data["value"], result.values, equal_nan=True)
        assert not any(name.startswith("dim_") for name in data.dims)
        assert "_" not in re.search(r"toprule\n(.*)", an.latex(result))[1]


@pytest.mark.parametrize(
    "model", [CUE, FLIP, PAIR, SMITH, BAYES, an.Nowak(n=3), an.GibsonWexler(), an.Variational()]
)
def test_a_model_shows_its_parameters(model):
    assert all(f"<td>{name}</td>" in shown(model) for name in model.parameters)
