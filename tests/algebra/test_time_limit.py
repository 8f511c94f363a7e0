import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from joblib.externals.loky.backend import get_context

import analytic as an
from analytic.algebra import apart as worker
from analytic.algebra.apart import last_report


def test_the_time_limit_ends_the_work():
    verdict = an.verify(an.Batch(K=14), "count <= 3", timeout=0.5)
    assert verdict.verdict == "undecided" and "time limit" in verdict.left_over[0]
    assert not multiprocessing.active_children()


def test_an_error_reaches_the_caller():
    with pytest.raises(an.InputError, match="outside"):
        last_report(lambda: [an.TLA(a=2)], 30)


@pytest.mark.slow
def test_it_works_where_there_is_no_fork(monkeypatch):
    monkeypatch.setattr(worker, "_context", lambda: get_context("loky"))
    assert an.verify(an.TLA(K=2), "a < 1").verdict == "refuted"


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import analytic as an\nprint(an.verify(an.TLA(K=1), 'a <= 1').verdict)\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("proved\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere nothing is inherited")
def test_what_one_process_loads_the_next_inherits():
    code = (
        "import sys; from analytic.algebra.apart import last_report\n"
        "name = 'analytic.algebra.float_intervals'\n"
        "work = lambda: [(name in sys.modules, __import__(name))[0]]\n"
        "print(last_report(work, 60), name in sys.modules, last_report(work, 60))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("False False True\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the child ends at its time limit")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_child_ends_with_its_parent(number):
    # A shell starts background jobs with SIGINT ignored, and the parent would inherit that.
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from analytic.algebra.apart import last_report\n"
        "last_report(lambda: [print('started', flush=True), sum(range(10**11))], 100)"
    )
    parent = subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert parent.stdout.readline() == b"started\n"
    os.kill(parent.pid, number)
    # The pipe stays open for as long as the child lives.
    assert parent.communicate(timeout=30)[0] == b""


@pytest.mark.slow
def test_macos_does_not_fork(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        context = worker._context()
    assert context.get_start_method() == "loky"
    monkeypatch.setattr(worker, "_context", lambda: context)
    assert str(an.stability(an.Batch(a=1), at=1).condition) == "b > 1 - 1/K"
