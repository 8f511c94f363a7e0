"""The installed program where it is least at home."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LANGDYN = [sys.executable, "-m", "analytic.cli"]


def langdyn(line, cwd=ROOT, **environment):
    return subprocess.run(
        [*LANGDYN, *line.split()], capture_output=True, cwd=cwd, env=os.environ | environment
    )


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("models regularity", b"concentration"),
        ("formula map f=λ*x", b"\\u03bb"),
        ("sweep --help", b"--vary"),
    ],
)
def test_a_terminal_without_utf8(line, shown):
    reader, terminal = pytest.importorskip("pty").openpty()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [*LANGDYN, *line.split()]
    run = subprocess.Popen(command, stdout=terminal, stderr=subprocess.PIPE, env=environment)
    os.close(terminal)
    seen = b""
    with contextlib.suppress(OSError):  # Linux reports the end of a terminal as an error.
        while more := os.read(reader, 4096):
            seen += more
    os.close(reader)
    assert (run.communicate()[1], run.returncode) == (b"", 0)
    assert shown in seen and seen.isascii()


@pytest.mark.slow
def test_an_install_and_a_home_that_cannot_be_written(tmp_path):
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for package in ("analytic", "numeric"):
        shutil.copytree(
            ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    line = "sweep cue threshold=2/3 K=3 --vary p=0..1:400 --start 0.9,1 --generations 2000"
    done = langdyn(f"{line} --format csv", cwd=tmp_path, **blocked)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.splitlines()[-1].split(b",")[-2:] == [b"1.0", b"ok"]
