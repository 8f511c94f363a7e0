"""Finds the model that a command names, in the catalogue or in a file, and applies the settings."""

from __future__ import annotations

import contextlib
import runpy
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analytic.cli.options import assignments
from analytic.errors import InputError, LangdynError, quoted, suggestion

if TYPE_CHECKING:
    from analytic.models.description import Description


def load_model(name: str, settings: Iterable[str] | Mapping[str, Any] | None = None) -> Description:
    """The model called `name`, with settings that are name=value words or a mapping."""
    from analytic.models.description import Description

    values = settings if isinstance(settings, Mapping) else assignments(settings)
    found = find_model(name)
    if "self" in values:
        raise InputError(f"{name} has no parameter 'self'. Leave it out.")
    return found.subs(**values) if isinstance(found, Description) else found(**values)


def find_model(name: str) -> Description | type[Description]:
    """The catalogue's kind of model called `name`, or what `file.py:name` defines."""
    from analytic.models.catalogue import MODELS

    if name.lower() in MODELS:
        return MODELS[name.lower()]
    if name.endswith(".py"):
        return _from_file(Path(name), None)
    path, colon, variable = name.rpartition(":")
    if colon and path.endswith(".py"):
        return _from_file(Path(path), variable)
    if "=" in name:
        raise InputError(
            f"{quoted(name)} is a setting, and the model comes first. Put one before it, "
            "such as tla. `langdyn models` lists them."
        )
    raise InputError(f"there is no model {quoted(name)}. {suggestion(name, MODELS)}")


def _from_file(path: Path, variable: str | None) -> Description | type[Description]:
    from analytic.models.description import Description

    defined = _run(path.expanduser())
    models = {
        name: value
        for name, value in defined.items()
        if isinstance(value, Description)
        or (
            isinstance(value, type)
            and issubclass(value, Description)
            and value.__module__ == defined["__name__"]
        )
    }
    if not models:
        raise InputError(f"{path} defines no model. Add one, as in mine = an.Model(...).")
    if variable is None and len(models) == 1:
        (variable,) = models
    if variable is None:
        raise InputError(f"{path} has several models. Name one, as in {path}:{next(iter(models))}.")
    if variable not in models:
        raise InputError(f"{path} has no model {quoted(variable)}. {suggestion(variable, models)}")
    return models[variable]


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
