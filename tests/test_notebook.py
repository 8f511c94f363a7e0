"""Runs the notebook in examples/, and checks what its prose says."""

import json
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import pyplot
from scipy.stats import binom

NOTEBOOK = Path(__file__).parent.parent / "examples" / "counts-to-threshold.ipynb"
CELLS = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
CODE = [cell for cell in CELLS if cell["cell_type"] == "code"]


def test_the_notebook_is_stored_without_outputs():
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CODE)


def test_the_notebook_recovers_its_learner_and_finds_the_fold():
    matplotlib.use("agg")
    names = {}
    for cell in CODE:
        exec("".join(cell["source"]), names)
        pyplot.close("all")
    # At a fixed point x = F(q), where q = p*x. So the fold is the least q/F(q).
    cues = np.linspace(0.5, 1, 10_001)
    expected = (cues / binom.sf(5, 10, cues)).min()
    (fold,) = names["thresholds"]
    assert fold.kind == "fold" and abs(float(fold.value) - expected) < 1e-7
    assert names["estimate"].low < 0.77 < names["estimate"].high < expected
    assert f"{expected:.5f}" in names["latex"]
