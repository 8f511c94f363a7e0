"""The output files of both backends, which appear whole or not at all."""

import contextlib
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from numeric.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse an output file that cannot be made."""
    folder = Path(os.path.realpath(path)).parent
    if os.path.isdir(path):
        raise unwritable(repr(str(path)), "it is a folder")
    if not _is_stream(path) and not os.path.isdir(folder):
        raise unwritable(repr(str(path)), "its folder does not exist")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise unwritable(repr(str(path)), "permission denied")


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` if the block completes."""
    check_writable(path)
    try:
        if _is_stream(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        # The draft lies beside its target, and so gets the access rights of any new file there.
        # On Windows, one from a temporary folder would stay closed to everyone but its owner.
        draft = target.with_name(f".langdyn-{os.urandom(8).hex()}")
        with _interrupt_after_cleanup():
            try:
                draft.touch(exist_ok=False)
                if target.exists():
                    shutil.copymode(target, draft)
                yield draft
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(repr(str(path)), error.strerror) from None


@contextlib.contextmanager
def _interrupt_after_cleanup() -> Iterator[None]:
    """Let Ctrl-C unwind the block, where it would otherwise end the process on the spot."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def unwritable(where: str, reason: str | None) -> InputError:
    return InputError(f"cannot write {where}: {reason}. Choose another place for the file.")
