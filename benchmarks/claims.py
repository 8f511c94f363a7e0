"""Claims about whole parameter squares: `verify` beside QEPCAD and z3.

Usage: python benchmarks/claims.py [SECONDS_FOR_EACH_PEER [LARGEST_K]]

The peers are handed the expanded polynomial, and our time includes building it. A second table has
claims that they cannot reach, beside the time of the list of bifurcations with its portraits.
Its last column leaves out the trials on concrete models, by which `verify` checks a finished proof.
"""

import math
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any
from unittest.mock import patch

import z3
from flint import fmpq_mpoly
from timing import Run, best_of, ratio, seconds, table, within

import analytic as an
from analytic.systems.expansion import rational_map

INSIDE = "0 < a < 1 and 0 < b < 1"
WORK = {
    "one": ("TLA has one fixed point", an.TLA, "count == 1", (4, 6, 8)),
    "stable": ("... and it is stable", an.TLA, "count == 1 and stable_count == 1", (3, 4, 5, 8)),
    "three": ("Batch has at most 3 fixed points", an.Batch, "count <= 3", (3, 4, 5)),
}
HALF = "0 < noise < 1/2"
CLEAR = "0.1 <= noise <= 0.3 and 0.3 <= prior <= 0.7"
DIALECTS = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2)
NEIGHBOURS = an.Population(an.Bayes(prior=0.6, noise=0.1, K=30), communities=2)
#: A model, a claim, an assumption, the verdict, and the range of the list of bifurcations.
BEYOND = [
    (an.Bayes(), "count <= 3", "0 < noise < 1", "proved", None),
    (an.TLA(), "count == 1 and stable_count == 1", INSIDE, "proved", None),
    (an.Batch(), "df(x) >= 0", None, "proved", None),
    (an.Bayes(prior=0.6, K=20), "count <= 3", HALF, "proved", "noise=0..1/2"),
    *(
        row
        for K in (30, 1_000, 10_000)
        for row in (
            (an.Bayes(prior=0.6, K=K), "count != 2", HALF, "refuted", "noise=0..1/2"),
            (an.Batch(a=0.5, K=K), "count <= 3 and stable_count <= 2", None, "proved", "b"),
            (an.Cue(threshold=0.6, K=K), "stable_count == 2 iff count == 3", None, "proved", "p"),
            (an.TLA(a=0.3, K=K), "count == 1 and stable_count == 1", None, "proved", "b"),
            (an.Batch(a=1, K=K), "stable_count == 1 or count == 1", None, "proved", "b"),
        )
    ),
    (an.Batch(K=100), "count <= 3", "0.2 <= a <= 0.6 and 0.2 <= b <= 0.6", "proved", None),
    (an.Bayes(K=100), "stable(x) implies (x < 0.1 or x > 0.9)", CLEAR, "proved", None),
    (an.Bayes(K=100, teachers=10), "count == 3", CLEAR, "proved", None),
    (DIALECTS, "stable_count == 4 iff mixing < 1/8", "mixing < 1/2", "proved", "mixing=0..1/2"),
    (NEIGHBOURS, "stable_count >= 2", "mixing < 1/2", "proved", "mixing=0..1/2"),
]


def excess(work: str, K: int) -> tuple[fmpq_mpoly, int]:
    """A multiple of f(x) - x with whole coefficients, and the multiplier."""
    f = rational_map(WORK[work][1](K=K)).top
    scale = math.lcm(*(int(c.denominator) for c in f.coeffs()))
    return (f - f.context().gen(0)) * scale, scale


def with_qepcad(work: str, K: int, limit: float) -> Run:
    g, scale = excess(work, K)
    root, slope = (str(p).replace("*", " ") for p in (g, g.derivative(0)))
    fixed = rf"0 <= x /\ x <= 1 /\ {root} = 0"
    # f(0) > 0 and f(1) < 1 inside the square, so a map whose fixed points are all stable has one.
    questions = {
        "one": {f"(X1 x)[{fixed}]": "TRUE"},
        "stable": {rf"(A x)[[{fixed}] ==> [{slope} < 0 /\ {slope} + {2 * scale} > 0]]": "TRUE"},
        "three": {f"({q} x)[{fixed}]": "FALSE" for q in ["F", *(f"X{n}" for n in range(4, K + 1))]},
    }[work]
    square = r"[0 < a /\ a < 1 /\ 0 < b /\ b < 1]".replace("<", "<=" if work == "three" else "<")
    start, agrees = time.perf_counter(), True
    for formula, expected in questions.items():
        script = f"[claim]\n(a,b,x)\n2\n{formula}.\nassume {square}\nfinish\n"
        left = limit - (time.perf_counter() - start)
        try:
            done = subprocess.run(
                ["qepcad", "+N20000000"], input=script, capture_output=True, text=True, timeout=left
            )
        except subprocess.TimeoutExpired:
            return Run(math.inf, None)
        answer = re.search(r"quantifier-free formula:\s*(\S+)", done.stdout)
        if answer is None:
            raise RuntimeError(f"QEPCAD gave no answer: {done.stdout[-300:]}")
        agrees &= answer[1] == expected
    return Run(time.perf_counter() - start, agrees)


def with_z3(work: str, K: int) -> bool:
    g, scale = excess(work, K)
    a, b = z3.Reals("a b")

    def at(polynomial: fmpq_mpoly, x: Any) -> Any:
        return z3.Sum(
            [
                z3.Product(int(c), *[x] * i, *[a] * j, *[b] * k)
                for (i, j, k), c in polynomial.terms()
            ]
        )

    roots = [z3.Real(f"x{k}") for k in range({"one": 2, "stable": 1, "three": 4}[work])]
    solver = z3.SolverFor("QF_NRA")
    solver.add(
        *(z3.And(p >= 0, p <= 1) if work == "three" else z3.And(p > 0, p < 1) for p in (a, b))
    )
    solver.add(*(z3.And(x >= 0, x <= 1, at(g, x) == 0) for x in roots))
    solver.add(*(left < right for left, right in pairwise(roots)))
    if work == "stable":
        slope = at(g.derivative(0), roots[0])
        solver.add(z3.Or(slope >= 0, slope <= -2 * scale))
    return bool(solver.check() == z3.unsat)


def rows(limit: float, largest: int) -> Iterator[list[object]]:
    for work, (title, kind, claim, sizes) in WORK.items():
        qepcad = smt = Run(0, None)
        for K in (K for K in sizes if largest >= K):
            assume = None if work == "three" else INSIDE
            ours = best_of(lambda: an.verify(kind(K=K), claim, assume=assume))  # noqa: B023
            # A peer that ran out of time is not asked a larger question of the same kind.
            if not math.isinf(qepcad.seconds):
                qepcad = with_qepcad(work, K, limit)
            if not math.isinf(smt.seconds):
                smt = within(limit, with_z3, work, K, budget=0)
            assert ours.result.verdict == "proved" and False not in (qepcad.result, smt.result)
            times = [seconds(run.seconds, limit) for run in (ours, qepcad, smt)]
            yield [title, K, *times, ratio(min(qepcad.seconds, smt.seconds), ours.seconds, limit)]


def portraits(model: Any, varied: str) -> list[Any]:
    """A claim needs the portraits between the bifurcations. Some lists find them when read."""
    return [phase.portrait for phase in an.bifurcations(model, varied).phases]


def rows_beyond() -> Iterator[list[object]]:
    for model, claim, assume, verdict, varied in BEYOND:
        ours = best_of(partial(an.verify, model, claim, assume=assume))
        assert ours.result.verdict == verdict
        times = [""] * 3
        if varied:
            with patch("analytic.verbs.verify.verb.run_trials", lambda *_: None):
                untried = best_of(partial(an.verify, model, claim, assume=assume))
            listed = best_of(partial(portraits, model, varied)).seconds
            times = [seconds(listed), *(ratio(run.seconds, listed) for run in (ours, untried))]
        yield [str(model), claim, seconds(ours.seconds), *times]


if __name__ == "__main__":
    if shutil.which("qepcad") is None:
        sys.exit("QEPCAD is missing: install Debian's qepcad.")
    limit, largest = (*map(float, sys.argv[1:]), *(25, 8)[len(sys.argv) - 1 :])
    header = ["Claim", "K", "langdyn (s)", "QEPCAD (s)", "z3 (s)", "against the best peer"]
    table(header, rows(limit, int(largest)))
    header = ["Model", "Claim", "verify (s)", "bifurcations (s)", "cost", "cost without trials"]
    table(header, rows_beyond())
