"""A whole small command, beside the time that Python takes to import SymPy."""

import subprocess
import sys
from pathlib import Path

from timing import best_of, seconds, table

LANGDYN = str(Path(sys.executable).with_name("langdyn"))
LINES = [
    "--help",
    "fixed-points bayes prior=0.6 noise=0.05 K=3",
    "fixed-points bayes prior=0.6 noise=0.05 K=1000000",
]


def timed(command):
    return best_of(lambda: subprocess.run(command, check=True, capture_output=True), 3).seconds


if __name__ == "__main__":
    peer = timed([sys.executable, "-c", "import sympy"])
    times = {f"`langdyn {line}`": timed([LANGDYN, *line.split()]) for line in LINES}
    rows = {'`python -c "import sympy"`': peer, **times}.items()
    table(
        ["command", "seconds", "of SymPy's"], ([n, seconds(t), f"{t / peer:.2f}"] for n, t in rows)
    )
