"""Writes a result to the terminal, a pipe or a file, in the format that the options choose."""

import contextlib
import functools
import inspect
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

import typer

from analytic.cli.loading import read_symbols
from analytic.cli.options import Symbols, choice, option
from analytic.errors import InputError, listing, quoted
from analytic.size_limits import MAX_PLACES, check_count
from numeric.files import check_writable, unwritable, whole_file

if TYPE_CHECKING:
    from analytic.results.result import Result

Format = Literal["table", "json", "csv", "tsv", "markdown", "latex"]
_BY_ENDING: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".tex": "latex",
    ".md": "markdown",
    ".txt": "table",
}
#: Endings that promise no more than text.
_PLAIN = ("", ".dat", ".log", ".out", ".text")
#: Endings of files that no --format can give: the programs that open them would fail on ours.
_FOREIGN = re.compile(
    r"\.(xls[xmb]?|od[st]|numbers|docx?|rtf|html?|xml|pdf|png|svg|eps|jpe?g|np[yz]|pkl|pickle|mat"
    r"|h5|hdf5?|nc|parquet|feather|arrow|rds|rda|rdata|sav|dta|db|sqlite3?|zip|gz|bz2|xz|zst)"
)
DELIMITERS: dict[Format | None, str] = {"csv": ",", "tsv": "\t"}


@dataclass
class Destination:
    """Where a result goes, and how. Making one checks the options, before any work starts."""

    format: Annotated[
        Format | None, choice("By default table, or what the name of the output file says.")
    ] = None
    output: Annotated[
        Path | None, option("FILE", "Write this file, whole or not at all.", "--output", "-o")
    ] = None
    standalone: Annotated[
        bool, typer.Option("--standalone", help="Write a whole LaTeX document.")
    ] = False
    symbol: Symbols = None
    places: Annotated[
        int | None, option("N", "Round every number to so many decimal places.", "--places")
    ] = None
    #: Whether the command gives arrays, which an NPZ file can hold.
    has_arrays = False

    def __post_init__(self) -> None:
        self.symbols = read_symbols(self.symbol)
        if self.output == Path("-"):
            self.output = None
        if self.output is not None:
            check_writable(self.output)
            self.format = self._format_of(self.output)
        self.format = self.format or ("latex" if self.standalone else "table")
        if self.standalone and self.format != "latex":
            raise InputError(f"--standalone is for LaTeX, not {self.format}. Use --format latex.")
        if self.symbols and self.format == "table":
            raise InputError("--symbol renames symbols in LaTeX only. Add --format latex.")
        if self.places is not None:
            check_count("places", self.places, 0, MAX_PLACES)
            if self.is_npz or self.format in ("json", *DELIMITERS):
                raise InputError(
                    "--places is for a table, Markdown or LaTeX, and data keeps all its digits. "
                    "Leave --places out."
                )

    @property
    def is_npz(self) -> bool:
        return self.has_arrays and self.output is not None and self.output.suffix.lower() == ".npz"

    def _format_of(self, path: Path) -> Format | None:
        # What follows the point in a name such as run_0.5 is no ending.
        ending = "" if path.suffix[1:2].isdigit() else path.suffix.lower()
        if self.is_npz:
            if self.format:
                raise InputError(f"{quoted(path)} cannot hold {self.format}. Leave --format out.")
            return None
        is_foreign = _FOREIGN.fullmatch(ending)
        is_chosen = self.format or self.standalone
        if is_foreign or not (is_chosen or ending in _BY_ENDING or ending in _PLAIN):
            endings = listing([*_BY_ENDING, *[".npz"] * self.has_arrays], "or")
            raise InputError(
                f"cannot write {quoted(path)}: this command makes no {ending} files. "
                f"End the name in {endings}{'' if is_foreign else ', or add --format'}."
            )
        return self.format or (
            None if self.standalone and ending == ".txt" else _BY_ENDING.get(ending)
        )

    @property
    def is_screen(self) -> bool:
        """Whether a terminal shows the result. Only there is a long table shortened: what goes
        into a pipe may well be saved."""
        return self.output is None and sys.stdout.isatty()

    def render(self, result: "Result") -> str:
        if self.format == "json" or self.format in DELIMITERS:
            from analytic.export.data import to_csv, to_json

            if self.format == "json":
                return to_json(result, symbols=self.symbols)
            return to_csv(result, symbols=self.symbols, delimiter=DELIMITERS[self.format])
        document = result.document(whole=not self.is_screen)
        if self.places is not None:
            from analytic.export.columns import with_places

            document = with_places(document, self.places, is_held=bool(result.rounding))
        if self.format == "latex":
            from analytic.export.tex import latex

            return latex(document, standalone=self.standalone, symbols=self.symbols) + "\n"
        if self.format == "markdown":
            from analytic.export.markdown import to_markdown

            return to_markdown(document, symbols=self.symbols) + "\n"
        from analytic.export.text import to_text

        width = shutil.get_terminal_size().columns if self.is_screen else None
        return to_text(document, width=width) + "\n"

    def write(self, result: "Result") -> None:
        """Write the result, and end the command with its exit status."""
        text = self.render(result)
        with self.opened() as stream:
            stream.write(text)
        raise typer.Exit(result.exit_status)

    @contextlib.contextmanager
    def opened(self) -> Iterator[TextIO]:
        """The file or the standard output, as a stream of text."""
        if self.output is not None:
            with (
                whole_file(self.output) as draft,
                draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
            ):
                yield stream
            return
        try:
            yield sys.stdout
            sys.stdout.flush()
        except OSError as error:
            # Python flushes again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                raise unwritable("standard output", error.strerror) from None


def printed(command: Callable[..., "Result"]) -> Callable[..., None]:
    """Give a command the options of a `Destination`, and write its result there."""

    @functools.wraps(command)
    def writing(destination: Destination, **arguments: Any) -> None:
        destination.write(command(**arguments))

    last = inspect.Parameter("destination", inspect.Parameter.KEYWORD_ONLY, annotation=Destination)
    vars(writing)["__signature__"] = inspect.Signature(
        [*inspect.signature(command).parameters.values(), last]
    )
    return writing
