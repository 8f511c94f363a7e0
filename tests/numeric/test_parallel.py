import io
import os
import socket
import sys
import threading

import joblib
import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric import parallel, sweeps
from tests.float_cases import tally

MODEL = an.Batch(a="1/3", K=5)
VARY, STARTS = {"b": np.linspace(0, 1, 120)}, [0.2, 0.5, 0.9]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(sweeps, "_CHUNK_ROWS", 30)


def test_threads_give_what_one_worker_gives(small_chunks):
    alone = nm.sweep(MODEL, VARY, STARTS, 5, workers=1)
    assert (nm.sweep(MODEL, VARY, STARTS, 5, workers=3) == alone).all()


@pytest.mark.slow
def test_long_work_goes_to_processes(small_chunks, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)
    assert set(parallel.Workers(2).run([os.getpid] * 20, 20, "")) > {os.getpid()}
    alone = nm.sweep(MODEL, VARY, STARTS, workers=1)
    assert (nm.sweep(MODEL, VARY, STARTS, workers=2) == alone).all()


def test_a_terminal_shows_progress_only_for_long_work(monkeypatch):
    drawn = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "limits" in text:
                drawn.set()
            return super().write(text)

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(parallel, "PATIENCE", 600)
    assert list(parallel.Workers(1).run([int, int], 2, "limits")) == [0, 0]
    assert sys.stderr.getvalue() == ""
    monkeypatch.setattr(parallel, "PATIENCE", 0)
    assert all(parallel.Workers(1).run([lambda: drawn.wait(20)] * 2, 2, "limits"))


@pytest.mark.slow
def test_the_same_calls_run_on_a_dask_cluster(small_chunks, cli):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **local
    ) as cluster:
        there = {"scheduler": cluster.scheduler_address}
        assert os.getpid() not in parallel.Workers(**there).run([os.getpid] * 8, 8, "")
        by_function = tally([[1, 0], [0, 1]], [1, 0], lambda total, K: int(2 * total > K))
        calls = [
            lambda **how: nm.sweep(MODEL, VARY, STARTS, **how),
            lambda **how: nm.sweep(MODEL, VARY, **how),
            lambda **how: nm.sweep(by_function, {"K": [2, 3]}, STARTS, 2, **how),
            lambda **how: nm.basins(MODEL.subs(b=0.5), **how),
            lambda **how: nm.simulate(
                MODEL.subs(b=0.5), 0.5, 2, size=20_000, replicates=5, seed=1, agents=True, **how
            ),
        ]
        for call in calls:
            np.testing.assert_array_equal(call(**there), call(workers=1))
        with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
            np.testing.assert_array_equal(calls[0](), calls[0](workers=1))
        line = "sweep cue threshold=0.6 K=10 --vary p=0..1:50 --start 1 --format csv"
        assert cli(line, "--scheduler", cluster.scheduler_address).out == cli(line).out


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(nm.InputError, match="no Dask scheduler"):
            nm.sweep(MODEL, VARY, STARTS, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        an.GibsonWexler(K=3),
        an.Regularity(meanings=1, classes=3, concentration=1, noise=0.1, K=3, select="map"),
    ],
    ids=str,
)
def test_a_long_simulation_of_many_grammars_goes_to_processes(model, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)
    runs = (
        nm.simulate(model, "uniform", 1, size=5, replicates=40_000, seed=1, workers=workers)
        for workers in (1, 2)
    )
    np.testing.assert_array_equal(*runs)
