import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from flint import acb, arb, fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly, fmpz_mpoly_ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import apart, eliminated, factors_of, last_yield

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the work stays in the process")


@pytest.fixture(autouse=True)
def as_in_a_notebook():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_only_long_work_that_would_hold_up_ctrl_c_gets_a_process():
    assert apart(os.getpid) != os.getpid() == apart(os.getpid, is_long=False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    assert apart(os.getpid) == os.getpid()


def test_exact_objects_come_back_as_they_are():
    x, y = fmpq_mpoly_ctx.get(("x", "y")).gens()
    (z,) = fmpz_mpoly_ctx.get(("z",), "deglex").gens()
    third = fmpq(1, 3)
    objects = [None, fmpz_poly([1, -(7**9000)]), fmpq_poly([third, 2]), fmpq_poly(), z**2 - 2]
    objects += [x * y * third - 1, x * 0, fmpq_mat([[third, 1, 2], [3, 4, 5]])]
    assert apart(lambda: objects) == objects


def test_balls_keep_their_precision_and_still_enclose():
    with balls.precision(500):
        third, (there, zero, pair) = arb(1) / 3, apart(lambda: (arb(1) / 3, arb(0), acb(1, 2) / 3))
    assert there.contains(third) and there.rel_accuracy_bits() > 490 and zero.is_zero()
    assert pair.real.contains(third) and not apart(lambda: arb(1) / 0).is_finite()


def test_long_eliminations_and_factorings_are_right():
    x, y = fmpq_mpoly_ctx.get(("x", "y")).gens()
    assert eliminated(x**40 - y, x**41 - 2, 0) in (y**41 - 2**40, 2**40 - y**41)
    one, two = fmpz_poly([-2] + [0] * 99 + [1]), fmpz_poly([-3] + [0] * 100 + [1])
    assert sorted(factors_of(one * two), key=len) == [one, two]


def test_failures_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        apart(lambda: 1 // 0)
    with pytest.raises(MemoryError):
        apart(lambda: os._exit(1))


def test_a_child_that_has_just_ended_may_refuse_its_signal(monkeypatch):
    def denied(pid, number, kill=os.kill):
        kill(pid, number)
        raise PermissionError

    monkeypatch.setattr(os, "kill", denied)
    assert last_yield(lambda: [signal.pause()], 0.05, multiprocessing.get_context("fork")) is None


def test_ctrl_c_stops_flint_and_python_carries_on():
    code = (
        "import flint, multiprocessing, signal\n"
        "from analytic.algebra.apart import apart\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: apart(lambda: [print(flush=True), (flint.fmpz(2)**1277 - 1).factor()])\n"
        "except KeyboardInterrupt: print(multiprocessing.active_children(), apart(lambda: 7))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == b"[] 7\n"
        finally:
            process.kill()


@pytest.mark.parametrize("step", ["fork", "close"])
def test_ctrl_c_while_the_process_starts_leaves_none_behind(step, monkeypatch):
    real, parent, children = getattr(os, step), os.getpid(), set(multiprocessing.active_children())

    def interrupted(*arguments):
        outcome = real(*arguments)
        if os.getpid() == parent:
            monkeypatch.undo()
            signal.raise_signal(signal.SIGINT)
        return outcome

    reader, writer = os.pipe()
    monkeypatch.setattr(os, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        apart(signal.pause)
    # The pipe reads as ended only if no child still holds its other end.
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b"" and set(multiprocessing.active_children()) == children
    os.close(reader)
