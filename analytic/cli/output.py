"""From a result to the terminal or a file."""

from __future__ import annotations

import functools
import inspect
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn, get_type_hints

import typer

from analytic.cli.options import Format, FormatOption, Output, Standalone, Symbols, assignments
from analytic.errors import InputError
from analytic.export.files import check_writable, unwritable, whole_file

if TYPE_CHECKING:
    from analytic.result import Result

_BY_SUFFIX = {".json": Format.json, ".csv": Format.csv, ".tex": Format.latex}


@dataclass
class Destination:
    """Where a result goes, and how. Making one checks the options, before any work starts."""

    format: FormatOption = None
    output: Output = None
    standalone: Standalone = False
    symbol: Symbols = None

    def __post_init__(self) -> None:
        self.symbols = assignments(self.symbol, r"--symbol 'x=\xi'")
        if self.output == Path("-"):
            self.output = None
        if self.output is not None:
            check_writable(self.output)
            self.format = self.format or _BY_SUFFIX.get(self.output.suffix.lower())
        self.format = self.format or (Format.latex if self.standalone else Format.table)
        if self.standalone and self.format != Format.latex:
            raise InputError(f"--standalone is for LaTeX, not {self.format}. Use --format latex.")
        if self.symbols and self.format == Format.table:
            raise InputError("--symbol renames symbols in LaTeX only. Add --format latex.")

    def render(self, result: Result) -> str:
        if self.format == Format.latex:
            from analytic.export.tex import latex

            return latex(result, standalone=self.standalone, symbols=self.symbols) + "\n"
        if self.format == Format.table:
            from analytic.export.text import to_text

            on_screen = self.output is None and sys.stdout.isatty()
            width = shutil.get_terminal_size().columns if on_screen else None
            return to_text(result.document(), width=width) + "\n"
        from analytic.export.data import to_csv, to_json

        return (to_json if self.format == Format.json else to_csv)(result, symbols=self.symbols)


def emit(result: Result, destination: Destination) -> NoReturn:
    """Print or save `result`, and exit with its status."""
    text = destination.render(result)
    if destination.output is not None:
        with whole_file(destination.output) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    else:
        try:
            print(text, end="", flush=True)
        except OSError as error:
            # Python flushes again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                raise unwritable("standard output", error.strerror) from None
    raise typer.Exit(result.exit_status)


def printed(command: Callable[..., Result | None]) -> Callable[..., None]:
    """Give a command --format, -o, --standalone and --symbol, and emit the result that it returns.

    A command with a parameter `destination` receives them. It returns None if it has written its
    own output.
    """
    own = dict(inspect.signature(command).parameters)
    wants_destination = own.pop("destination", None) is not None
    shared = inspect.signature(Destination, eval_str=True).parameters

    @functools.wraps(command)
    def emitting(**arguments: Any) -> None:
        destination = Destination(**{name: arguments.pop(name) for name in shared})
        if wants_destination:
            arguments["destination"] = destination
        result = command(**arguments)
        if result is not None:
            emit(result, destination)

    # Only the options' types are evaluated: the others name modules that are not loaded yet.
    scope = command.__globals__
    parameters = [
        p.replace(kind=p.KEYWORD_ONLY, annotation=_evaluated(p.annotation, scope))
        for p in (*own.values(), *shared.values())
    ]
    del emitting.__wrapped__
    emitting.__annotations__ = {p.name: p.annotation for p in parameters}
    vars(emitting)["__signature__"] = inspect.Signature(parameters)
    return emitting


def _evaluated(annotation: Any, scope: dict[str, Any]) -> Any:
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return get_type_hints(holder, scope, include_extras=True)["it"]
