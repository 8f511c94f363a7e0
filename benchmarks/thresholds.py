"""Thresholds and regimes, against FLINT's discriminant and PARI.

python benchmarks/thresholds.py [--quick]

For the cue fold, our time is that of the verb and of the threshold to 30 digits. The portraits on
both sides are found when they are read, and have a row of their own. The peers' times are for the
discriminant alone, or for the one number.

The peer of a complete list is `bifurcations` as it was first released, which scanned at these
sizes. That code is read from the history, so the script needs a Git checkout.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from flint import fmpq, fmpz_mpoly_ctx
from timing import best_of, ratio, seconds, table, within

import analytic as an

QUICK = "--quick" in sys.argv
LIMIT = 2.0 if QUICK else 30.0
BUDGET = 0.1 if QUICK else 1.0
RELEASE = "244eaf4"
#: Runs in the folder of the release, and so imports that. Imports are timed on neither side.
SCAN = """
import json, os, sys
import analytic as an
from benchmarks.timing import best_of
assert os.path.samefile(an.__path__[0], "analytic")
kind, settings, name, budget = json.loads(sys.argv[1])
model = getattr(an, kind)(**settings)
an.bifurcations(model, name)
run = best_of(lambda: an.bifurcations(model, name), budget)
print(json.dumps([run.seconds, len(run.result), run.result.complete]))
"""


def cues_needed(K: int) -> int:
    return math.ceil(Fraction(3 * K, 5))


def our_cue_fold(K: int) -> Any:
    (fold,) = an.bifurcations(an.Cue(threshold="3/5", K=K), "p")
    fold.value.decimal()
    return fold.value


def our_cue_portraits(K: int) -> Any:
    return [phase.portrait for phase in an.bifurcations(an.Cue(threshold="3/5", K=K), "p").phases]


def cue_discriminant(K: int) -> dict[tuple[int, ...], int]:
    x, p = fmpz_mpoly_ctx.get(("x", "p")).gens()
    tail = sum(
        math.comb(K, k) * (p * x) ** k * (1 - p * x) ** (K - k)
        for k in range(cues_needed(K), K + 1)
    )
    return plain(((tail - x) / x).discriminant("x"))


def cue_by_hand(K: int) -> str:
    """With y = p·x the fold solves F(y) = y·F'(y), and then p = y/F(y)."""
    from cypari import pari

    if pari.stacksize() < 1 << 28:
        pari.allocatemem(1 << 28, silent=True)
    m = cues_needed(K)
    return str(
        pari(
            f"localprec({40 + K // 2}); my(F = intformal({m}*binomial({K},{m})*y^{m - 1}"
            f"*(1-y)^{K - m}), r = polrootsreal((F - y*F')/y^{m}, [0, 1])[1]);"
            "round(10^30*r/subst(F, y, r))"
        )
    )


def batch_discriminant(K: int) -> dict[tuple[int, ...], int]:
    x, a, b = fmpz_mpoly_ctx.get(("x", "a", "b")).gens()
    first, second = x * (1 - a), (1 - x) * (1 - b)
    f = sum(
        math.comb(K, i)
        * math.comb(K - i, j)
        * first**i
        * second**j
        * (1 - first - second) ** (K - i - j)
        for i in range(K + 1)
        for j in range(min(i, K - i) + 1)
    )
    return plain(((f - x) / (x - 1)).discriminant("x"))


def plain(polynomial: Any) -> dict[tuple[int, ...], int]:
    """Without x, and in numbers that can leave a process."""
    return {tuple(map(int, powers[1:])): int(c) for powers, c in polynomial.terms()}


def changes_sign(terms: dict[tuple[int, ...], int], held: list[Fraction], root: Any) -> bool:
    def value(last: Fraction) -> fmpq:
        point = [fmpq(v.numerator, v.denominator) for v in (*held, last)]
        return sum(
            c * math.prod(v**k for v, k in zip(point, ks, strict=True)) for ks, c in terms.items()
        )

    low, high = root.bounds
    return bool(value(low) * value(high) <= 0)


def cue_rows() -> Iterator[list[object]]:
    for K in (20,) if QUICK else (50, 100):
        ours = best_of(lambda K=K: our_cue_fold(K), BUDGET)
        peer = within(LIMIT, cue_discriminant, K, budget=BUDGET)
        assert peer.result is None or changes_sign(peer.result, [], ours.result)
        yield row(K, "FLINT discriminant", peer.seconds, ours.seconds)
    for K in (50,) if QUICK else (100, 1000):
        ours = best_of(lambda K=K: our_cue_fold(K), BUDGET)
        peer = best_of(lambda K=K: cue_by_hand(K), BUDGET)
        assert abs(int(peer.result) - ours.result.bounds[0] * 10**30) < 2
        yield row(K, "PARI, y = p·x by hand", peer.seconds, ours.seconds)
    whole = best_of(lambda: our_cue_portraits(K), BUDGET)
    yield row(K, "the same, against our fold and portraits", peer.seconds, whole.seconds)
    K = 10**4 if QUICK else 10**6
    yield [f"{K:,}", "none", "", seconds(best_of(lambda: our_cue_fold(K), BUDGET).seconds), ""]


def row(K: int, name: str, peer: float, ours: float) -> list[object]:
    shown = ratio(peer, ours, LIMIT) if peer > ours else f"{peer / ours:.2g}×"
    return [f"{K:,}", name, seconds(peer, LIMIT), seconds(ours), shown]


def complete_rows() -> Iterator[list[object]]:
    """The scan certifies what it finds, and can miss the rest."""
    families = (
        ("Bayes", {"prior": "3/5"}, "noise"),
        ("Bayes", {"noise": "1/20"}, "prior"),
        ("Batch", {"a": "1/3"}, "b"),
    )
    with tempfile.TemporaryDirectory() as folder:
        archive = output(["git", "archive", RELEASE], Path(__file__).parent.parent)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        for K in (100,) if QUICK else (1000, 10_000):
            for kind, settings, name in families:
                model = getattr(an, kind)(**settings, K=K)
                ours = best_of(partial(an.bifurcations, model, name), 3 * BUDGET)
                task = json.dumps([kind, {**settings, "K": K}, name, BUDGET])
                scan = output([sys.executable, "-c", SCAN, task], Path(folder))
                peer, found, is_complete = json.loads(scan)
                assert ours.result.complete and not is_complete and len(ours.result) >= found
                times = seconds(peer), seconds(ours.seconds), f"{ours.seconds / peer:.2g}×"
                yield [f"{model}, in {name}", *times, f"{found} of {len(ours.result)}"]


def output(command: list[str], folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout


def batch_rows() -> Iterator[list[object]]:
    for K in (3, 7) if QUICK else (5, 6, 8, 12, 1000):
        ours = best_of(lambda K=K: an.regimes(an.Batch(K=K), "a", "b"), BUDGET)
        peer = within(LIMIT, batch_discriminant, K, budget=BUDGET) if K <= 12 else None
        folds = [point.values for point in ours.result.points if point.kind == "fold"]
        assert folds
        if peer is not None and peer.result is not None:
            assert all(changes_sign(peer.result, [a.rational], b) for a, b in folds)
        time = "out of reach" if peer is None else seconds(peer.seconds, LIMIT)
        yield [f"{K:,}", time, seconds(ours.seconds), ours.result.method, len(folds)]


if __name__ == "__main__":
    our_cue_fold(10)
    cue_by_hand(10)
    table(("Cue fold in p, K", "Peer", "Peer (s)", "Ours (s)", "Speed-up"), cue_rows())
    columns = ("Every bifurcation", "Scan (s)", "Complete (s)", "Cost", "The scan finds")
    table(columns, complete_rows())
    header = (
        "Batch in (a, b), K",
        "Discriminant alone (s)",
        "regimes (s)",
        "Method",
        "Fold points",
    )
    table(header, batch_rows())
