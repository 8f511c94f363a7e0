"""The parts of a state, and which number of them a picture shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.errors import InputError, NotApplicable, quoted, suggestion
from analytic.models.description import Description, checked_model
from analytic.models.distributions import is_list
from analytic.models.population import Population
from analytic.systems.simplex.symmetry import renamings
from numeric.protocols import Floats

#: The most ways in which symmetries may rename the grammars that are shown.
_MAX_COPIES = 500


def is_one_simplex(model: Description) -> bool:
    """Whether a state is one list of shares that sum to 1."""
    return len(model.simplices) == 1


def require_one_simplex(model: Any, picture: str) -> None:
    if not is_one_simplex(checked_model(model)):
        instead = "the pictures orbits or phase" if model.dimension == 2 else "the picture orbits"
        parts = f"{len(model.simplices):,} {'communities' if communities(model) else 'variables'}"
        raise NotApplicable(picture, f"it shows one population, and this has {parts}", instead)


def require_two_grammars(model: Any, picture: str, instead: str) -> None:
    require_one_simplex(model, picture)
    if (count := len(model.grammars)) > 2:
        raise NotApplicable(
            picture, f"it needs two grammars, and {model.name} has {count}", instead
        )


def communities(model: Any) -> tuple[str, ...]:
    """The names of a population's communities. Any other model has none."""
    return model.names if isinstance(model, Population) else ()


def in_floats(model: Description, states: Any) -> Floats:
    """States whose last axis has every share, as `numeric` takes them and shows them."""
    return np.asarray(model.layout.shown(np.asarray(states, float)))


@dataclass(frozen=True, eq=False)
class Shown:
    """The total share of some grammars, in one part of a state or over all its communities."""

    #: What it is the share of, or the name of a variable.
    name: str
    #: The weight of each community, or of each variable on a box.
    parts: Floats
    #: 1 for each grammar that counts and 0 for the others. None stands for the commonest.
    members: tuple[int, ...] | None
    community: str | None = None
    is_variable: bool = False

    def of(self, states: Floats, symmetries: Sequence[Any] = ()) -> Floats:
        """A row for each state, with a column for each value that its copies may give."""
        shares = self.parts @ states.reshape(
            len(states), len(self.parts), states.shape[1] // len(self.parts)
        )
        if self.members is None:
            return np.asarray(shares.max(axis=1, keepdims=True))
        return np.asarray(shares @ np.array([*renamings(symmetries, self.members, _MAX_COPIES)]).T)


def read_shown(model: Description, show: Any = None) -> Shown:
    """`show` names a grammar, a type or parameter of grammars, several grammars, a community, both
    as in "north:L2", or a variable. By default it is the first community or variable.

    >>> from analytic import Regularity
    >>> read_shown(Regularity(meanings=2, classes=2), "H").members
    (1, 0, 0, 1)
    """
    places, count = communities(model), len(model.simplices)
    text = (
        ",".join(map(str, show)) if is_list(show) else None if show is None else str(show).strip()
    )
    if count > 1 and not places:
        names: Sequence[str] = getattr(model, "variables", ())
        if text not in (None, *names):
            raise _unknown(model, text, names)
        place = names.index(text or names[0])
        return Shown(names[place], np.eye(count)[place], (1, 0), is_variable=True)
    sets = _sets(getattr(model, "learners", [model])[0])
    community, _, rest = (places[0] if text is None and count > 1 else text or "").partition(":")
    if text in sets and text in places:
        raise InputError(
            f"show={quoted(text)} names both a community and a grammar. "
            f"Name one of each, as in {quoted(f'{places[0]}:{model.grammars[0]}')}."
        )
    if text not in sets and community.strip() in places:
        where, text = community.strip(), rest.strip() or None
        parts = np.eye(1, count, places.index(where))[0]
    else:
        sizes = np.array(getattr(model, "sizes", [1]), float)
        where, parts = None, sizes / sizes.sum()
    if text is None and len(model.grammars) > 2:
        return Shown("commonest grammar", parts, None, where)
    text = model.grammars[0] if text is None else text
    chosen: set[int] = set()
    for item in [text] if text in sets else map(str.strip, text.split(",")):
        key = item if item in sets else re.sub(r"^parameter\W*", "parameter ", item)
        if key not in sets:
            raise _unknown(model, item, [*places[:12], *list(sets)[:300]])
        chosen.update(sets[key])
    return Shown(text, parts, tuple(int(g in chosen) for g in range(len(model.grammars))), where)


def _sets(learner: Description) -> dict[str, Sequence[int]]:
    """The grammars that each name stands for. "parameter 2" is those whose second bit is 1."""
    bits = getattr(getattr(learner, "emissions", None), "settings", None) or ()
    sets: dict[str, Sequence[int]] = {
        f"parameter {k}": [g for g, bit in enumerate(column) if bit == "1"]
        for k, column in enumerate(zip(*bits, strict=True), 1)
    }
    sets |= getattr(learner, "groups", {})
    for names in (getattr(learner, "variables", ()), learner.grammars):
        sets |= {name: [g] for g, name in enumerate(names)}
    return sets


def _unknown(model: Description, text: Any, names: Sequence[str]) -> InputError:
    remedy = suggestion(str(text), names)
    return InputError(f"show={quoted(text)} names nothing that {model.name} has. {remedy}")
