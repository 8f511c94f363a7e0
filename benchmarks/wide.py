"""Every verb on every model, through Python and the command line, at a usual K and ten times it.

`python benchmarks/wide.py [--csv FILE] [WORD ...]` keeps the cases whose verb or model has a WORD.
It prints a summary and the worst cases, and writes every case to the file. Two cases run at a
time. A time is the CPU time of one run, with that of the processes that it starts, and from Python
it leaves out the imports.
"""

import argparse
import csv
import importlib
import os
import pkgutil
import re
import signal
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import table

import analytic as an
import numeric as nm
from analytic.cli.loading import load_model

LIMIT = 60
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
STATUSES = {0: "answered", 1: "answered", 2: "refused", 3: "undecided", -signal.SIGALRM: "ran out"}


class Subject(NamedTuple):
    """A model with values that nothing was tuned to, its usual K, and two of its parameters."""

    name: str
    settings: str
    K: int | None
    first: str = "K"
    second: str = "teachers"
    start: str = "0.4137"
    #: The range of the first parameter, and the state whose stability is asked for.
    span: tuple[float, float] = (0, 1)
    at: str = "0"


SMITH = "meanings=2 classes=2 concentration=0.7 noise=0.031 select=2"
TWO_SHARES = "f=(1-c)*p**2*(3-2*p)+c*q,(1-d)*q**2+d*p variables=p,q"
PAIR = "communities=2 mixing=0.0713"
VILLAGES = f"network={EXAMPLES}/villages.csv mixing=0.117"
CORPUS = EXAMPLES / "verb-second.csv"
SUBJECTS = [
    Subject("tla", "a=0.31415926535 b=0.999", 6, "a", "b"),
    Subject("batch", "a=0.0007 b=0.6180339887 ties=0.37", 5, "b", "a"),
    Subject("cue", "p=0.81340878666 threshold=0.6", 10, "p", "threshold"),
    Subject("bayes", "prior=0.7907610495 noise=0.05", 3, "prior", "noise"),
    Subject("bayes", "prior=0.271828 noise=0.1337 select=map teachers=3", 6, "prior", "noise"),
    Subject("map", "f=r*x*(1-x)+c*x**3 r=0.97 c=0.123456789", None, "c", "r"),
    Subject("regularity", SMITH, 4, "noise", "concentration", "aa", (0, 0.5), "uniform"),
    Subject("gibson-wexler", "", 8, start="SVO-V2"),
    Subject("triggers", f"languages={EXAMPLES}/languages.csv", 8, start="uniform"),
    Subject(f"{EXAMPLES}/anticonformist.py", "contrary=0.8765", 5, "contrary"),
    Subject(f"{EXAMPLES}/three_states.py", "doubt=0.4321", 4, "doubt"),
    Subject(f"{EXAMPLES}/hypotheses.py", "slip=0.0271 bias=0.33", 4, start="uniform"),
    Subject("variational", "alpha=0.2371 beta=0.1093", None, "alpha", "beta"),
    Subject("map", "f=(1+tanh(g*(2*x-1)+h))/2 g=1.73 h=0.061", None, "g", "h", span=(0, 3)),
    Subject("bayes", "prior=0.43 noise=0.07 fitness=1,1.17 turnover=0.37", 4, "noise", "prior"),
    Subject("nowak", "n=4 a=0.37 q=0.931", None, "q", "a", "L1", (0.5, 1), "uniform"),
    Subject("map", f"{TWO_SHARES} c=0.173 d=0.31", None, "c", "d", "0.4,0.7", at="0,0"),
    Subject("bayes", f"prior=0.57 noise=0.083 {PAIR}", 4, "mixing", "noise", "1,0", at="1,0"),
    Subject("cue", f"p=0.93 threshold=0.55 turnover=0.6 {PAIR}", 5, "p", "mixing", "1,0", at="0,0"),
    Subject("batch", f"a=0.21 b=0.34 {VILLAGES}", 3, "mixing", "a", "0.6"),
]


def cases(s):
    """For each verb: the parameters to leave out, its options, and the same call in Python."""
    in_K, span = s.first == "K", "{}..{}".format(*s.span)
    along = "K=1..6" if in_K else f"{s.first}={span}"
    grid = (along, range(1, 7)) if in_K else (f"{along}:500", np.linspace(*s.span, 500))
    within = "K>=1" if in_K else f"{s.span[0]}<{s.first}<{s.span[1]}"
    start, claim = f"--start {s.start}", "stable_count>=1"
    return {
        "formula": ((), "", an.formula),
        "fixed-points": ((), "", an.fixed_points),
        "orbit": ((), start, lambda m: an.orbit(m, s.start)),
        "limit": ((), start, lambda m: an.limit(m, s.start)),
        "stability": ((s.first,), f"--at {s.at}", lambda m: an.stability(m, s.at)),
        "verify": (
            (s.first,),
            f"--claim {claim} --assume {within} --timeout 30",
            lambda m: an.verify(m, claim, assume=within, timeout=30),
        ),
        "bifurcations": ((s.first,), f"--vary {along}", lambda m: an.bifurcations(m, along)),
        "regimes": (
            (s.first, s.second),
            f"--vary {s.first} --vary {s.second}",
            lambda m: an.regimes(m, s.first, s.second),
        ),
        "cycles": ((), "--period 2", lambda m: an.cycles(m, 2)),
        "chain learner": (
            (),
            f"--of learner --at {s.start}",
            lambda m: an.learner_chain(m, s.start),
        ),
        "chain transmission": ((), "--of transmission", an.transmission_chain),
        "chain population": ((), "--of population --size 30", lambda m: an.population_chain(m, 30)),
        "crosscheck": ((), "", an.crosscheck),
        "sweep": (
            (s.first,),
            f"--vary {grid[0]} {start}",
            lambda m: nm.sweep(m, {s.first: grid[1]}, s.start),
        ),
        "basins": ((), start, lambda m: nm.basins(m, s.start)),
        "simulate": (
            (),
            f"{start} --size 1000 --generations 50",
            lambda m: nm.simulate(m, s.start, 50, size=1000),
        ),
        "plot": ((), "-o out.png", lambda m: an.plot.save(lambda ax: _picture(m, ax), "out.png")),
        "plot diagram": (
            (s.first,),
            f"--vary {along} -o out.png",
            lambda m: an.plot.save(lambda ax: an.plot.bifurcations(m, along, ax=ax), "out.png"),
        ),
        "fit": (
            (s.first,),
            f"--data {CORPUS} --generation 25",
            lambda m: nm.fit(m, CORPUS, generation=25),
        ),
        "report": ((), "-o out.md --timeout 3", lambda m: an.report(m, "out.md", timeout=3)),
    }


def _picture(model, ax):
    """The picture that the command draws when none is named."""
    several = an.plot.shares if len(model.grammars) > 2 else an.plot.orbits
    several = an.plot.phase if model.simplices == (2, 2) else several
    return (an.plot.cobweb if model.dimension == 1 else several)(model, ax=ax)


def forked(work):
    """The outcome, seconds and peak megabytes of `work`, which returns an exit status."""
    if not (child := os.fork()):
        status = 70
        try:
            signal.alarm(LIMIT)
            status = work()
        except an.LangdynError as error:
            status = 3 if isinstance(error, an.Undecided) else 2
        finally:
            os._exit(status)
    _, status, usage = os.wait4(child, 0)
    outcome = STATUSES.get(os.waitstatus_to_exitcode(status), "FAULT")
    return outcome, round(usage.ru_utime + usage.ru_stime, 3), usage.ru_maxrss // 1024


def measure(job):
    subject, verb, scale = job
    left_out, options, call = cases(subject)[verb]
    words = [*subject.settings.split(), *[f"K={(subject.K or 0) * scale}"] * bool(subject.K)]
    words = [word for word in words if word.partition("=")[0] not in left_out]

    def in_python():
        result = call(load_model(subject.name, words))
        repr(result)
        return getattr(result, "exit_status", 0)

    def as_command():
        line = [verb.split()[0], subject.name, *words, *options.split()]
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.execv(sys.executable, [sys.executable, "-m", "analytic.cli", *line])

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        python = forked(in_python)
        command = python if python[0] == "ran out" else forked(as_command)
    model = " ".join([Path(subject.name).stem, *(w for w in words if "languages" not in w)])
    return verb, model, scale, *python, *command[:2]


def summary(rows):
    for verb in dict.fromkeys(row[0] for row in rows):
        own = [row for row in rows if row[0] == verb]
        outcomes = [row[6] for row in own]
        counts = ", ".join(f"{outcomes.count(o)} {o}" for o in sorted(set(outcomes)))
        usual, large = ([r for r in own if r[2] == k and r[6] != "refused"] or own for k in (1, 10))
        times = [
            f"{statistics.median(r[i] for r in part):.2g} / {max(r[i] for r in part):.2g}"
            for i in (4, 7)
            for part in (usual, large)
        ]
        yield verb, *times, max(row[5] for row in own), counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv", type=Path)
    parser.add_argument("words", nargs="*")
    asked = parser.parse_args()
    for package in (an, nm):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    jobs = [
        (subject, verb, scale)
        for subject in SUBJECTS
        for verb in cases(subject)
        for scale in (1, 10)[: 1 + bool(subject.K)]
        if not asked.words
        or {*verb.split(), *re.findall(r"\w+", subject.name + " " + subject.settings)}
        & set(asked.words)
    ]
    header = ["verb", "model", "scale", "Python", "s", "MB", "command", "command s"]
    rows = []
    with ProcessPoolExecutor(2) as pool, open(asked.csv or os.devnull, "w", buffering=1) as file:
        csv.writer(file).writerow(header)
        for row in pool.map(measure, jobs):
            csv.writer(file).writerow(row)
            rows.append(row)
    sizes = [f"{way}, {size}" for way in ("Python", "command") for size in ("usual K", "10× K")]
    table(["verb (median / worst seconds)", *sizes, "peak MB", "outcomes"], summary(rows))
    table(header, sorted(rows, key=lambda row: ("FAULT" not in row, -row[7]))[:10])
