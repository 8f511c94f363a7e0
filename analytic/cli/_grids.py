"""Reads the axes and starts of a float grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.cli.loading import Named, assignments
from analytic.errors import InputError, LimitError, quoted
from analytic.models.description import Description
from analytic.models.parse import commas, exact, whole
from analytic.models.ranges import is_range, spaced, two_ends
from analytic.models.states import first_share, share, state
from numeric.columns import check_start

MAX_AXIS = 10**7
#: Longer axes are spaced in floats, not in fractions.
_EXACT_AXIS = 100_000
#: The most communities or variables in a grid of starts.
_MAX_SIDES = 20


def read_grid(
    named: Named, vary: Sequence[str] | None, start: Sequence[str] | None = None
) -> tuple[Description, dict[str, NDArray[Any]], Any]:
    """The model, the axes, and the starts if there are any."""
    typed, settings = assignments(vary, "--vary p=0..1:101"), list(named.settings or ())
    if twice := assignments(settings).keys() & typed.keys():
        raise InputError(f"{min(twice)} has a value and is varied too. Leave one out.")
    if "communities" in typed:
        settings.append(f"communities={read_axis('communities', typed['communities'], True)[-1]}")
    model = Named(named.model, settings).load(typed)
    check_start(model, typed)
    texts = [*(start or ()), *([typed.pop("start")] if "start" in typed else ())]
    options = {name for each in (model, *getattr(model, "kinds", ())) for name in each.options}
    axes = {name: read_axis(name, text, name in options) for name, text in typed.items()}
    if not texts:
        return model, axes, None
    if model.layout.parts:
        starts = np.concatenate([_read_states(model, text) for text in texts])
    elif model.dimension > 1:
        starts = np.array([read_state(model, text) for text in texts])
    else:
        starts = read_shares(model, texts)
        for end in (starts.min(), starts.max()):
            share(end)
    return model, axes, starts[0] if len(starts) == 1 else starts


def read_shares(model: Description, texts: Sequence[str]) -> NDArray[Any]:
    """The starts for two grammars. Each text names a grammar, or gives shares of the first."""
    parts = (
        np.array([read_state(model, t)]) if _is_named(model, t) else read_axis("start", t)
        for t in texts
    )
    return np.concatenate([part.astype(object) for part in parts])


def _is_named(model: Description, text: str) -> bool:
    return text in (*model.grammars, "uniform") or "=" in text


def read_state(model: Description, text: str) -> Any:
    if (layout := model.layout).parts:
        return layout.shown(np.array(state(model, text), object))
    if model.dimension > 1:
        return [float(part) for part in state(model, text)]
    return first_share(model, text).rational


def _read_states(model: Description, text: str) -> NDArray[Any]:
    """One state, or every combination of a range of shares for each community or variable."""
    layout, items = model.layout, text.replace(";", ",").split(",")
    if not any(map(is_range, items)):
        return np.array([read_state(model, text)])
    if len(layout.grammars) > 2 or len(items) not in (1, len(layout.parts)):
        raise InputError(
            f"{quoted(text)} is no grid of starts. Give a range or a share for each community or "
            "variable, or one range for all. A grid needs two grammars."
        )
    axes = [read_axis("start", item) for item in items] * (len(layout.parts) // len(items))
    for end in (end for axis in axes for end in (axis.min(), axis.max())):
        share(end)
    if len(axes) > _MAX_SIDES or math.prod(map(len, axes)) > MAX_AXIS // 10:
        raise LimitError(
            f"{quoted(text)} gives over {MAX_AXIS // 10:,} starts, or has over {_MAX_SIDES} "
            "axes. Use fewer values, or single starts."
        )
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def read_axis(name: str, text: str, is_option: bool = False) -> NDArray[Any]:
    """Comma-separated values and ranges. An option's range may leave out its count.

    >>> [str(value) for value in read_axis("p", "0..1:4,0.1")], read_axis("K", "1..3,inf", True)
    (['0', '1/3', '2/3', '1', '1/10'], array([1, 2, 3, 'inf'], dtype=object))
    """
    parts = [
        _range(name, item, is_option) if is_range(item) else _value(name, item, is_option)
        for item in commas(text, name)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate([part.astype(object) for part in parts])


def _value(name: str, text: str, is_option: bool) -> NDArray[Any]:
    word = text.strip()
    is_count = word.isdecimal() and is_option
    return np.array(
        [whole(word, name, 0) if is_count else word if is_option else exact(word, name)], object
    )


def _range(name: str, text: str, is_option: bool) -> NDArray[Any]:
    typed, colon, length = text.partition(":")
    if (ends := two_ends(typed)) is None or not (colon or is_option):
        raise InputError(
            f"{quoted(text)} is not a grid of {name}. Write low..high:count, as in {name}=0..1:101."
        )
    low, high = (exact(end, name) for end in ends)
    count = (
        whole(length, "the count", 2) if colon else abs(whole(high, name) - whole(low, name)) + 1
    )
    if count > MAX_AXIS:
        raise LimitError(f"{quoted(text)} is past the limit of {MAX_AXIS:,} values. Use fewer.")
    if count > _EXACT_AXIS:
        return np.linspace(float(low), float(high), count)
    values = spaced(low, high, count)
    if is_option and all(value.denominator == 1 for value in values):
        return np.array([int(value) for value in values], object)
    return np.array(values, object)
