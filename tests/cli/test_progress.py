"""A long command shows its progress on a terminal only, and Ctrl-C leaves nothing running."""

import os
import select
import signal
import subprocess
import sys

import pytest

from analytic import progress

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")

#: The command line, with a command that runs the given statements and no wait before progress.
PROGRAM = """
import sys
import flint
from analytic import progress
from analytic.cli import _progress, app
_progress.PATIENCE = 0
app.run = lambda arguments: exec(arguments[1])
app.main()
"""


def start(statements, **streams):
    return subprocess.Popen([sys.executable, "-c", PROGRAM, "solve", statements], **streams)


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 20)[0] and len(seen) < 10_000, seen
        seen += os.read(descriptor, 4096)
    return seen


@pytest.fixture
def terminal():
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


def test_progress_moves_while_flint_holds_the_interpreter(terminal):
    screen, device = terminal
    work = "progress.report('boxes', 1, 4); (flint.fmpz(2)**1277 - 1).factor()"
    with start(work, stdout=subprocess.PIPE, stderr=device) as process:
        try:
            read_until(screen, b"1 s: boxes [#####...............] 25%")
        finally:
            process.kill()
        assert process.stdout.read() == b""


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_the_line_is_wiped_before_anything_is_printed(terminal, stream):
    screen, device = terminal
    work = f"sys.stdin.readline(); print('answer', file=sys.{stream})"
    with start(work, stdin=subprocess.PIPE, stdout=device, stderr=device) as process:
        try:
            seen = read_until(screen, b"working")
        finally:
            process.communicate(b"\n", timeout=60)
    seen += read_until(screen, b"answer")
    *_, drawn, wiped, after = seen[: seen.index(b"answer")].split(b"\r")
    assert b"working" in drawn and wiped == b" " * len(drawn) and after == b""


def test_a_pipe_gets_no_progress():
    work = "import time; progress.report('boxes'); time.sleep(0.5); print('answer')"
    process = start(work, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.communicate(timeout=60) == (b"answer\n", b"")


def test_counting_reports_each_step(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "listener", lambda *step: heard.append(step))
    assert list(progress.counted("cells", "ab")) == ["a", "b"]
    assert heard == [("cells", 0, 2), ("cells", 1, 2), ("", 0, None)]


@pytest.mark.slow
@pytest.mark.parametrize("send", [os.kill, getattr(os, "killpg", None)], ids=["parent", "all"])
def test_ctrl_c_ends_the_workers_quietly(send):
    work = (
        "from numeric import parallel\n"
        "task = lambda: (__import__('os').write(1, b'.'), __import__('time').sleep(90))\n"
        "list(parallel._through_joblib(iter([task] * 4), 2, 'processes'))"
    )
    process = start(work, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    assert process.stdout.read(2) == b".."
    send(process.pid, signal.SIGINT)
    # The pipes stay open for as long as any worker lives.
    assert process.communicate(timeout=30) == (b"", b"")
