"""Reads what a command line names: the model, its name=value settings, and their schedules."""

import contextlib
import re
import runpy
import sys
import traceback
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analytic.errors import InputError, LangdynError, LimitError, quoted, suggestion
from analytic.size_limits import MAX_GENERATIONS

if TYPE_CHECKING:
    from analytic.models.description import Description


@dataclass
class Named:
    """The arguments that name a model."""

    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A name from `langdyn models`, or file.py:name.")
    ]
    settings: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME=VALUE...", help="The model's settings, such as a=1/3 or K=4."),
    ] = None

    def load(self, changing: Collection[str] = ()) -> "Description":
        """The model. It is a population if one of the settings that are `changing` is one's."""
        from analytic.models.population import Population

        model = load_model(self.model, self.settings)
        own = set(changing) & set(Population.own_settings) - {*model.parameters, *model.options}
        return Population(model) if own and not isinstance(model, Population) else model

    def with_range(self) -> "tuple[Description, str | None]":
        """The model, and apart from it any range or list of K, which no model can hold."""
        values = assignments(self.settings)
        K = values.pop("K") if re.search(r"\.\.|,", values.get("K", "")) else None
        return load_model(self.model, values), K


def assignments(words: Iterable[str] | None, example: str = "K=4") -> dict[str, str]:
    """Words of the form name=value, each name once.

    >>> assignments(["a=1/3", "K=4"])
    {'a': '1/3', 'K': '4'}
    """
    values: dict[str, str] = {}
    for word in words or ():
        name, _, value = (part.strip() for part in word.partition("="))
        if not name.isidentifier() or not value:
            raise InputError(
                f"{quoted(word)} is not of the form name=value. "
                f"Write it with no spaces, as in {example}."
            )
        if name in values:
            raise InputError(
                f"{name} is given twice, as {quoted(values[name])} and {quoted(value)}. Keep one."
            )
        values[name] = value
    return values


def read_symbols(words: Iterable[str] | None) -> dict[str, str]:
    return assignments(words, r"--symbol 'x=\xi'")


def read_schedules(words: Iterable[str] | None) -> dict[str, list[Fraction | str]]:
    typed = assignments(words, "--schedule p=0.9,0.9,0.5")
    return {name: read_schedule(name, text) for name, text in typed.items()}


def read_schedule(name: str, text: str) -> list[Fraction | str]:
    """A value for each generation, from values, holds (`0.9@10`) and ramps (`0.9..0.5:20`).

    >>> [str(value) for value in read_schedule("p", "0.9@2,1..0:3,1/3")]
    ['0.9', '0.9', '1', '1/2', '0', '1/3']
    """
    from analytic.models.parse import commas, exact
    from analytic.models.ranges import is_range, spaced, two_ends

    values: list[Fraction | str] = []
    for item in commas(text, name):
        is_ramp = is_range(item)
        value, mark, repeats = (part.strip() for part in item.partition(":" if is_ramp else "@"))
        # Twenty digits are enough to pass the limit. A count that is no number is refused as 0.
        count = int(repeats.lstrip("0")[:20] or 0) if repeats.isdecimal() else int(not mark)
        ends = two_ends(value)
        if not (ends if is_ramp else value) or count < 1 + is_ramp:
            raise InputError(
                f"{quoted(item)} in the schedule of {name} is not a value, a hold or a ramp. "
                "Write 0.9, or 0.9@10 for 10 generations, or 0.9..0.5:20 for a ramp of 20 values."
            )
        if len(values) + count > MAX_GENERATIONS:
            raise LimitError(
                f"the schedule of {name} is past the limit of {MAX_GENERATIONS:,} generations. "
                "Shorten it."
            )
        values += (
            spaced(exact(ends[0], name), exact(ends[1], name), count) if ends else [value] * count
        )
    return values


def load_model(
    name: str, settings: Iterable[str] | Mapping[str, Any] | None = None
) -> "Description":
    """The model called `name`, with settings that are name=value words or a mapping.

    Settings such as `communities` make it the learner of a population.
    """
    from analytic.models.description import Description
    from analytic.models.population import Population

    values = settings if isinstance(settings, Mapping) else assignments(settings)
    found = find_model(name)
    if "self" in values:
        raise InputError(f"{name} has no parameter 'self'. Leave it out.")
    build = found.subs if isinstance(found, Description) else found
    if not (wrapping := values.keys() & Population.own_settings):
        return build(**values)
    # A setting that the model itself has is the model's own. Which it has may turn on the others.
    learner = build(**{name: values[name] for name in values if name in found.options})
    if isinstance(learner, Population) or wrapping <= {*learner.parameters, *learner.options}:
        return build(**values)
    for name in learner.parameters.keys() & wrapping:
        raise InputError(
            f"{name} is a parameter of {learner.name}, and also a setting of a population. "
            "Rename the parameter, or build the Population in a Python file."
        )
    return Population(learner, **{n: v for n, v in values.items() if n not in found.options})


def find_model(name: str) -> "Description | type[Description]":
    """The catalogue's kind of model called `name`, or what `file.py:name` defines."""
    from analytic.models.catalogue import MODELS

    if name.lower() in MODELS:
        return MODELS[name.lower()]
    if match := re.fullmatch(r"(.*\.py)(?::([^:]*))?", name):
        return _from_file(Path(match[1]), match[2])
    if "=" in name:
        raise InputError(
            f"{quoted(name)} is a setting, and the model comes first. Put one before it, "
            "such as tla. `langdyn models` lists them."
        )
    raise InputError(f"there is no model {quoted(name)}. {suggestion(name, MODELS)}")


def _from_file(path: Path, variable: str | None) -> "Description | type[Description]":
    from analytic.models.description import Description

    defined = _run(path.expanduser())

    def is_own_kind(value: Any) -> bool:
        is_kind = isinstance(value, type) and issubclass(value, Description)
        return is_kind and value.__module__ == defined["__name__"]

    models = {n: v for n, v in defined.items() if isinstance(v, Description) or is_own_kind(v)}
    if not models:
        raise InputError(f"{path} defines no model. Add one, as in mine = an.Model(...).")
    if variable is None and len(models) == 1:
        (variable,) = models
    if variable is None:
        raise InputError(f"{path} has several models. Name one, as in {path}:{next(iter(models))}.")
    if variable not in models:
        raise InputError(f"{path} has no model {quoted(variable)}. {suggestion(variable, models)}")
    found: Description | type[Description] = models[variable]
    return found


def _run(path: Path) -> dict[str, Any]:
    """The names that a user's Python file defines."""
    if not path.is_file():
        raise InputError(f"there is no file {quoted(path)}. Give the path of a Python file.")
    folder = str(path.resolve().parent)
    sys.path.append(folder)
    try:
        # What the file prints must not end up inside JSON or CSV.
        with contextlib.redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name="langdyn_model")
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        if isinstance(error, LangdynError):
            raise InputError(f"{place}: {error}") from None
        raise InputError(f"{place}: {type(error).__name__}: {error}. Correct the file.") from None
    finally:
        sys.path.remove(folder)
