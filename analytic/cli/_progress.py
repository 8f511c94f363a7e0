"""The line of progress that a long command shows on a terminal.

A call into FLINT holds the interpreter, so no thread could keep the line moving. It is drawn by a
second process, which runs this file as a script, and is sent one order to a line.
"""

import os
import sys
import time

#: The seconds of silence after which the line appears, and those between two drawings of it.
PATIENCE, _BEAT = 1.5, 0.1
_BAR = 20
#: The order to wipe the line, which is answered. Any other order is the text to show.
_WIPE = "\0"


class ProgressLine:
    """Shows progress from now until the command prints its result, or `close` is called."""

    def __init__(self, command: str) -> None:
        import subprocess

        self._owner, self._stage, self._next = os.getpid(), "", 0.0
        self._drawer = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, command, str(PATIENCE)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        # Whoever writes, and whatever it is, must find the line gone.
        out, err = sys.stdout.write, sys.stderr.write

        def write_result(text: str) -> int:
            if text:
                self.close()
            return out(text)

        def write_remark(text: str) -> int:
            self._wipe()
            return err(text)

        vars(sys.stdout)["write"], vars(sys.stderr)["write"] = write_result, write_remark

    def show(self, stage: str, done: float, total: float | None) -> None:
        """The listener for `analytic.progress`."""
        if stage == self._stage and time.monotonic() < self._next:
            return
        self._stage, self._next = stage, time.monotonic() + _BEAT
        if total:
            part = min(done / total, 1)
            stage += f" [{'#' * int(part * _BAR):.<{_BAR}}] {int(100 * part)}%"
        self._order(" ".join(stage.split()))

    def close(self) -> None:
        if os.getpid() != self._owner or self._drawer.returncode is not None:
            return
        self._wipe()
        self._drawer.kill()
        self._drawer.communicate()

    def _wipe(self) -> None:
        if os.getpid() == self._owner and self._order(_WIPE):
            assert self._drawer.stdout is not None
            self._drawer.stdout.read(1)

    def _order(self, text: str) -> bool:
        """Whether it was sent. The work goes on even if the drawer has ended."""
        assert self._drawer.stdin is not None
        try:
            self._drawer.stdin.write(f"{text}\n".encode("ascii", "replace"))
        except (OSError, ValueError):
            return False
        return True


def _draw(command: str, patience: float) -> None:
    """Obey the orders on standard input, until the command that sends them ends."""
    import _thread

    begun = quiet_since = time.monotonic()
    lock, stage, width = _thread.allocate_lock(), "", 0

    def keep_drawing() -> None:
        nonlocal width
        while True:
            time.sleep(_BEAT)
            with lock:
                now = time.monotonic()
                if now - quiet_since >= patience and _is_in_foreground():
                    spinner = "|/-\\"[int(4 * now) % 4]
                    text = f"{spinner} {command}, {now - begun:.0f} s: {stage or 'working'}"
                    room = (os.get_terminal_size(2).columns or 80) - 1
                    text = text.ljust(width)[:room]
                    width = len(text)
                    os.write(2, f"\r{text}".encode())

    _thread.start_new_thread(keep_drawing, ())
    for order in sys.stdin:
        with lock:
            if order.startswith(_WIPE):
                os.write(2, f"\r{' ' * width}\r".encode() if width else b"")
                quiet_since, width = time.monotonic(), 0
                os.write(1, b".")
            else:
                stage = order.strip()


def _is_in_foreground() -> bool:
    """False for a job that the shell has put in the background."""
    try:
        return sys.platform == "win32" or os.tcgetpgrp(2) == os.getpgrp()
    except OSError:  # No shell controls this terminal.
        return True


if __name__ == "__main__":
    import signal

    # After Ctrl-C the line stays: the shell may already have put its prompt there.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _draw(sys.argv[1], float(sys.argv[2]))
