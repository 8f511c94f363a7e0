"""The commands that write a file for a paper: a picture, or a report."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import analytic
from analytic import progress
from analytic.cli.fitting import Corpus
from analytic.cli.loading import Named, read_schedules, read_symbols
from analytic.cli.options import ChainKind, Digits, Schedule, Symbols, choice, option
from analytic.errors import InputError, listing, quoted
from numeric.files import check_writable

if TYPE_CHECKING:
    from analytic.models.description import Description
    from analytic.plot.data.ranges import Axis


Picture = Literal[
    "cobweb", "phase", "orbits", "bifurcations", "regimes", "basins", "shares", "chain", "fit"
]
_PDF = Path("report.pdf")
#: The options that each kind reads.
_OPTIONS: dict[Picture, tuple[str, ...]] = {
    "cobweb": ("start", "generations"),
    "phase": ("start", "generations"),
    "orbits": ("start", "generations", "schedule", "scale"),
    "bifurcations": ("vary", "floats", "show"),
    "regimes": ("vary", "floats"),
    "basins": ("vary", "corners"),
    "shares": ("start", "generations", "scale"),
    "chain": ("of", "at", "size"),
    "fit": tuple(vars(Corpus())),
}


@dataclass
class Content:
    """The options that say what a picture shows. Each kind reads a few of them."""

    vary: Annotated[
        list[str] | None,
        option(
            "NAME[=VALUES]",
            "An axis: p, a range p=0.5..1, or values as for sweep. One gives bifurcations, and "
            "two give regimes.",
        ),
    ] = None
    show: Annotated[
        str | None,
        option(
            "NAME",
            "Whose share a bifurcation diagram draws: a grammar, a type of grammars, "
            "'parameter 2', a community, COMMUNITY:GRAMMAR or a variable.",
        ),
    ] = None
    start: Annotated[
        list[str] | None, option("SHARES", "Where orbits start, as for sweep. Repeatable.")
    ] = None
    generations: Annotated[int | None, option("N", "How long orbits are. By default 20.")] = None
    schedule: Schedule = None
    scale: Annotated[str | None, option("sqrt|linear", "Of shares and orbits.")] = None
    corners: Annotated[
        str | None, option("A,B,C", "The three grammars whose mixtures are the basins' starts.")
    ] = None
    of: Annotated[ChainKind | None, choice("Which chain.")] = None
    at: Annotated[str | None, option("SHARE", "What the learner of a chain hears.")] = None
    size: Annotated[int | None, option("N", "The speakers in a population chain.")] = None
    floats: Annotated[
        bool, typer.Option("--floats", help="Leave out the exact thresholds, to save time.")
    ] = False


def plot(
    model: Named,
    *,
    output: Annotated[
        Path, option("FILE", "A .pdf, .svg or .png file, whole or not at all.", "--output", "-o")
    ],
    kind: Annotated[
        Picture | None,
        choice(
            "By default what the other options suggest, and else cobweb, with many "
            "grammars shares, and with communities or several variables phase or orbits."
        ),
    ] = None,
    content: Content,
    title: Annotated[str | None, option("TEXT", "A title, as plain text.")] = None,
    inches: Annotated[str | None, option("WxH", "The size. By default 5x4.2.")] = None,
    symbol: Symbols = None,
    legend: Annotated[bool, typer.Option(help="Whether to draw the legend.")] = True,
    corpus: Corpus,
) -> None:
    """A picture for a paper: cobweb, phase, orbits, bifurcations, regimes, basins, shares, chain.

    With --data it shows corpus counts, and the curve that is fitted to them.

    \b
    Examples:
      langdyn plot bayes prior=0.6 noise=0.05 K=3 --start 0.3,0.5 -o cobweb.pdf
      langdyn plot cue threshold=0.6 K=10 --vary p -o fold.pdf
      langdyn plot batch K=5 --vary a --vary b -o regimes.svg
      langdyn plot regularity concentration=1 noise=0.05 K=10 -o shares.png
      langdyn plot bayes prior=0.6 noise=0.05 K=5 communities=2 mixing=0.05 -o phase.pdf
      langdyn plot gibson-wexler --at SVO-V2 -o chain.pdf
    """
    from analytic.export.notation import renamed
    from analytic.plot import files, style

    options = (vars(content) | vars(corpus)).items()
    given = {name: value for name, value in options if value is not None and value is not False}
    files.format_of(output)
    check_writable(output)
    shape = None if inches is None else _inches(inches)
    kind = kind or ("fit" if corpus.words() else None)
    found = corpus.fitted(model) if kind == "fit" else None
    loaded = renamed(found.model if found else model.load(), read_symbols(symbol))
    axes = _axes(loaded, content.vary or [])
    chosen = kind or _suggested(loaded, given, len(axes))
    for name in (name for name in given if name not in _OPTIONS[chosen]):
        kinds = listing((each for each in _OPTIONS if name in _OPTIONS[each]), "or")
        raise InputError(f"--{name} is for --kind {kinds}, not {chosen}. Leave it out.")

    def draw(ax: Any) -> None:
        if found:
            analytic.plot.fit(found, ax=ax, legend=legend)
        else:
            arguments = _arguments(chosen, loaded, given, axes)
            getattr(analytic.plot, chosen)(**{"model": loaded} | arguments, ax=ax, legend=legend)
        if title:
            ax.set_title(style.plain(title, None), wrap=True, **style.TEXT)

    files.save(draw, output, size=shape)


def _inches(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().split("x"))
    except ValueError:
        raise InputError(f"--inches {quoted(text)} is not a size. Write it as in 5x4.") from None
    return width, height


def _axes(model: "Description", vary: list[str]) -> "list[Axis]":
    from analytic.cli import _grids
    from analytic.plot.data.ranges import read_axes, read_axis

    words: list[str] = []
    for item in (item for word in vary for item in word.split(",")):
        # A comma may part two parameters, or two values of one.
        is_value = "=" not in item and (not item.strip().isidentifier() or item == "inf")
        words.append(f"{words.pop()},{item}" if words and is_value else item)
    axes: list[Any] = []
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        is_option = name in model.options
        if "," in text or (is_option and ":" in text):
            axes.append(read_axis(model, name, _grids.read_axis(name, text, is_option)))
        else:
            # A curve is sampled where it needs to be, so the count of a grid says nothing more.
            axes.append(word.partition(":")[0])
    return read_axes(model, *axes)


def _suggested(model: "Description", given: dict[str, Any], axes: int) -> Picture:
    if axes:
        return "bifurcations" if axes == 1 else "regimes"
    if given.keys() & _OPTIONS["chain"]:
        return "chain"
    if "corners" in given:
        return "basins"
    if len(model.simplices) > 1:
        is_plane = model.dimension == 2 and given.keys() <= {"start"}
        return "phase" if is_plane else "orbits"
    is_many = model.dimension > 1
    if "schedule" in given or (is_many and "generations" in given):
        return "orbits"
    return "shares" if is_many else "cobweb"


def _arguments(
    kind: Picture, model: "Description", given: dict[str, Any], axes: "list[Axis]"
) -> dict[str, Any]:
    """The keywords of the function that draws this kind."""
    from analytic.cli._grids import read_shares
    from analytic.models.states import state

    if kind == "chain":
        return given
    arguments = {
        name: value for name, value in given.items() if name in ("generations", "scale", "show")
    }
    names = {"bifurcations": ["parameter"], "regimes": ["first", "second"]}.get(kind, ["vary"])
    if len(axes) > len(names):
        raise InputError(f"--vary names {len(axes)} parameters, too many for {kind}. Use fewer.")
    arguments |= dict(zip(names, axes, strict=False))
    if "floats" in given:
        arguments["exact"] = False
    if "corners" in given:
        arguments["corners"] = [name.strip() for name in given["corners"].split(",")]
    if "schedule" in given:
        arguments["schedule"] = read_schedules(given["schedule"])
    if (texts := given.get("start")) and model.dimension == 1:
        arguments["start"] = list(read_shares(model, texts))
    elif texts and kind == "phase":
        arguments["start"] = [state(model, text) for text in texts]
    elif texts and len(texts) > 1:
        raise InputError(
            f"--start is given {len(texts)} times, and this picture shows one. Keep one."
        )
    elif texts:
        arguments["start"] = texts[0]
    return arguments


def report(
    model: Named,
    output: Annotated[Path, option("FILE", "A .pdf, .tex or .md file.", "--output", "-o")] = _PDF,
    digits: Digits = 12,
    timeout: Annotated[float, option("SECONDS", "The time that each part may take.")] = 30,
    symbol: Symbols = None,
    *,
    corpus: Corpus,
) -> None:
    """A paper's appendix: the model, its map, fixed points, bifurcations and figures.

    A part that is too costly or undecided says so, and the rest is still written. A PDF needs
    pdflatex. The figures of a .tex or .md file are saved beside it. With --data the model is
    fitted first, and the report on the fitted model opens with the estimates and their figure.

    \b
    Example:
      langdyn report bayes prior=0.6 noise=0.05 K=3 -o report.md
    """
    written = analytic.report(
        corpus.fitted(model) if corpus.words() else model.load(),
        output,
        digits=digits,
        timeout=timeout,
        symbols=read_symbols(symbol),
        typed=[model.model, *(model.settings or ()), *corpus.words()],
        progress=progress.report,
    )
    for part in written.shortfalls:
        print(f"{part.name}: {part.status}.", file=sys.stderr)
    raise typer.Exit(written.exit_status)
