"""The fold of two communities in `mixing`, against msolve.

python benchmarks/branches.py [--quick]

Our time is for the complete list to 30 digits, with kinds and portraits. msolve's is for the points
with an eigenvalue of 1 at which the two communities differ, which is the least that gives the fold.
"""

import math
import sys

from communities import NOISE, PRIOR, by_msolve, learner
from flint import fmpq_mpoly_ctx
from timing import best_of, ratio, seconds, table

import analytic as an

LIMIT = 30


def ours(K):
    model = an.Population(an.Bayes(prior=PRIOR, noise=NOISE, K=K), communities=2)
    found = an.bifurcations(model, "mixing")
    assert found.complete
    return [b.value.decimal() for b in found]


def msolve(K):
    """In the heard shares u and v, with the solutions u = v divided out."""
    u, v, m = fmpq_mpoly_ctx.get(("u", "v", "m")).gens()
    F, G = (sum(c * h**k for k, c in enumerate(learner(K)[1].coeffs())) for h in (u, v))
    total, apart = F + G - u - v, (1 - 2 * m) * ((F - G) / (u - v)) - 1
    turn = total.derivative(0) * apart.derivative(1) - total.derivative(1) * apart.derivative(0)
    return by_msolve([total, apart, turn / (u - v)], LIMIT)


def row(K):
    own, peer = best_of(lambda: ours(K)), msolve(K)
    folds = [box[-1][0] for box in peer.result or ()]
    assert peer.result is None or any(math.isclose(t, float(own.result[0])) for t in folds)
    speed = ratio(peer.seconds, own.seconds, LIMIT)
    return K, own.result[0][:12], seconds(peer.seconds, LIMIT), seconds(own.seconds), speed


if __name__ == "__main__":
    ours(3)
    sizes = (5, 6) if "--quick" in sys.argv else (5, 6, 7, 8, 10, 20)
    table(("Two communities, K", "Fold", "msolve (s)", "Ours (s)", "Speed-up"), map(row, sizes))
