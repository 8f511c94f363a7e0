"""Runs one command, and turns its outcome into an exit status."""

import contextlib
import io
import itertools
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NoReturn, get_type_hints

import typer

from analytic import progress
from analytic.cli import exact, fitting, floats, papers
from analytic.cli.options import grouped
from analytic.errors import InputError, LangdynError, Undecided, quoted, suggestion

BAD_INPUT, UNDECIDED, FAULT = 2, 3, 70


def commands() -> dict[str, Callable[..., Any]]:
    """Every command, by the name that is typed."""
    found = (*exact.COMMANDS, *floats.COMMANDS, fitting.fit, papers.plot, papers.report)
    return dict(sorted((command.__name__.replace("_", "-"), grouped(command)) for command in found))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"langdyn {version('langdyn')}")
        raise typer.Exit


def _langdyn(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Exact and certified population dynamics of language learning.

    A command reads: langdyn COMMAND MODEL name=value ... [options]

    Exit status: 0 done or proved; 1 refuted or failed; 2 bad input or over a limit; 3 undecided.

    \b
    Example:
      langdyn fixed-points bayes prior=0.6 noise=0.05 K=3
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    known = commands()
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_langdyn)
    for name, function in known.items():
        app.command(name)(function)
    first = arguments[0] if arguments else "--help"
    try:
        if first not in known and not first.startswith("-"):
            raise InputError(f"there is no command {quoted(first)}. {suggestion(first, known)}")
        if first in known:
            _check_thousands(known[first], arguments)
        status = typer.main.get_command(app).main(
            [first, *arguments[1:]], "langdyn", standalone_mode=False, windows_expand_args=False
        )
    except typer.TyperException as error:
        where = f"langdyn {first}" if first in known else "langdyn"
        return _refuse(f"{_problem(error, arguments).rstrip('.')}. See {where} --help.", BAD_INPUT)
    except LangdynError as error:
        return _refuse(str(error), UNDECIDED if isinstance(error, Undecided) else BAD_INPUT)
    except MemoryError:
        return _refuse("this needs more memory than there is. Use a smaller model.", BAD_INPUT)
    return status or 0


def _problem(error: typer.TyperException, arguments: Sequence[str]) -> str:
    """Typer's message, with the value that it refused."""
    options = getattr(getattr(error, "param", None), "opts", ())
    given = [(option, value) for option, value in _pairs(arguments) if option in options]
    if not given or not error.message:
        return error.format_message()
    return f"{given[-1][0]} cannot be {quoted(given[-1][1])}. {error.message}"


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each word with the next, so that every option is beside its value."""
    words = (part for word in arguments for part in word.split("=", word.startswith("--")))
    return itertools.pairwise(words)


def _check_thousands(command: Callable[..., Any], arguments: Sequence[str]) -> None:
    """Refuse a mark in a whole-number option. Typer would read 1.000 as 1."""
    for option, value in _pairs(arguments):
        if option.startswith("--") and re.fullmatch(r"[1-9][0-9]{0,2}([,. '][0-9]{3})+", value):
            kind = get_type_hints(command).get(option[2:].replace("-", "_"))
            if kind in (int, int | None):
                raise InputError(
                    f"{option} cannot be {quoted(value)}: thousands take no mark. "
                    f"Write {option} {re.sub('[^0-9]', '', value)}."
                )


def _refuse(message: str, status: int) -> int:
    print("error:", " ".join(line.strip() for line in message.splitlines()), file=sys.stderr)
    return status


@contextlib.contextmanager
def _progress_shown(arguments: Sequence[str]) -> Iterator[None]:
    """A long command shows its progress on a terminal, and never in a pipe or a file."""
    if not (arguments and sys.stdout and sys.stderr and sys.stderr.isatty()):
        yield
        return
    from analytic.cli._progress import ProgressLine

    with contextlib.closing(ProgressLine(arguments[0])) as line:
        progress.listener = line.show
        yield


def main() -> NoReturn:
    """The `langdyn` command."""
    # Python's own handler would wait for a call into FLINT to return, which can take minutes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A process of joblib's tidies up after workers that end that way, and need not say so.
    quiet = "ignore:resource_tracker:UserWarning"
    os.environ["PYTHONWARNINGS"] = f"{quiet},{os.environ.get('PYTHONWARNINGS', '')}".rstrip(",")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets UTF-8 in any locale. A terminal has its own encoding.
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        with _progress_shown(sys.argv[1:]):
            status = run(sys.argv[1:])
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        # Python would exit with 1, which a script reads as "refuted".
        status = _refuse(
            f"this is a fault in langdyn ({type(error).__name__}: {error}). "
            "Please report it. PYTHONDEVMODE=1 shows where it happened.",
            FAULT,
        )
    sys.exit(status)
