"""The fold of two communities in `mixing`, against msolve and AUTO-07p.

python benchmarks/branches.py [--quick]

Our time is for the complete list to 30 digits, with kinds and portraits. msolve's is for the points
with an eigenvalue of 1 at which the two communities differ, which is the least that gives the fold.
AUTO (Debian's auto-07p, with gcc and libgfortran5) follows the one branch of two dialects from
mixing = 0 to its fold, in floats and with no proof. Its time is that of the compiled program.
"""

import math
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from communities import NOISE, PRIOR, by_msolve, learner
from flint import fmpq_mpoly_ctx
from timing import best_of, ratio, seconds, table

import analytic as an

LIMIT = 30
AUTO = Path("/usr/lib/auto-07p/lib")
HAS_AUTO = AUTO.is_dir() and which("gcc") and find_library("gfortran")
#: The routines that AUTO calls, named as Fortran names them. The learner is in Bernstein form.
MODEL = """
#include <math.h>
static const double weights[] = {WEIGHTS};
static double learned(double x) {
    double q = NOISE + (1 - 2 * NOISE) * x, sum = 0;
    for (int k = K; k >= 0; k--) sum = sum * q / (1 - q) + weights[k];
    return sum * pow(1 - q, K);
}
void func_(int *n, double *x, int *free, double *m, int *slopes, double *after) {
    for (int j = 0; j < 2; j++) after[j] = learned((1 - *m) * x[j] + *m * x[1 - j]);
}
void stpnt_(int *n, double *x, double *m) {
    *m = 0, x[0] = 1, x[1] = 0;
    for (int step = 0; step < 400; step++) x[step % 2] = learned(x[step % 2]);
}
void bcnd_() {} void icnd_() {} void fopt_() {} void pvls_() {}
"""
CONSTANTS = """
NDIM=2, IPS=-1, IRS=0, ILP=1, ICP=[1], ISP=1, ISW=1, JAC=0, NMX=2000, NPR=2000, MXBF=0, IID=0
EPSL=1e-9, EPSU=1e-9, EPSS=1e-7, DS=0.01, DSMIN=1e-7, DSMAX=0.05, IADS=1, STOP=['LP1']
"""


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


def auto(K):
    """The runs that compile the model and that find the fold."""
    weights = ",".join(repr(float(c * math.comb(K, k))) for k, c in enumerate(learner(K)[0]))
    values = f"-DK={K}", f"-DNOISE={float(NOISE)!r}", f"-DWEIGHTS={weights}"
    libraries = *AUTO.glob("*.o"), "-l:libgfortran.so.5", "-fopenmp", "-lm"
    with TemporaryDirectory() as folder:

        def run(*command):
            return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)

        Path(folder, "model.c").write_text(MODEL)
        Path(folder, "fort.2").write_text(CONSTANTS)
        built = best_of(lambda: run("gcc", "-O2", *values, "model.c", *libraries, "-o", "model"), 0)
        ran = best_of(lambda: run("./model"), 0.2)
    (fold,) = (line.split() for line in ran.result.stdout.splitlines() if " LP " in line)
    return built, ran._replace(result=float(fold[4]))


def row(K):
    own = best_of(lambda: ours(K))
    fold, exact, floats = float(own.result[0]), ("not tried", ""), ("skipped", "")
    if K <= 20:
        peer = msolve(K)
        assert peer.result is None or any(math.isclose(box[-1][0], fold) for box in peer.result)
        exact = seconds(peer.seconds, LIMIT), ratio(peer.seconds, own.seconds, LIMIT)
    if HAS_AUTO and K <= 20:
        built, ran = auto(K)
        assert math.isclose(ran.result, fold, rel_tol=1e-5)
        floats = seconds(ran.seconds), seconds(built.seconds)
    return K, own.result[0][:12], seconds(own.seconds), *exact, *floats


if __name__ == "__main__":
    if not HAS_AUTO:
        print("AUTO is skipped. It needs Debian's packages auto-07p, gcc and libgfortran5.")
    ours(3)
    sizes = (5, 6) if "--quick" in sys.argv else (5, 6, 7, 8, 10, 20, 100, 1_000)
    header = "Two communities, K", "Fold", "Ours (s)", "msolve (s)", "Speed-up", "AUTO (s)"
    table((*header, "AUTO's compiling (s)"), map(row, sizes))
