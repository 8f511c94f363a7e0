"""The numbers behind the bars of shares, and behind the picture of a chain."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import analytic
import numeric
from analytic.algebra import balls
from analytic.errors import InputError, Undecided, listing, quoted, suggestion
from analytic.forms.reading import written_form
from analytic.models import states
from analytic.models.description import Description, checked_model
from analytic.plot.data.paths import boosted, orbits
from analytic.plot.data.shown import require_one_simplex
from analytic.proofs.chains.kernels import Kernel
from analytic.results.chains.markov import MarkovChain
from analytic.results.orbits import Limit
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint
from numeric.protocols import Floats, Mask

#: Each kind of chain, and the argument that it needs.
_CHAINS = {"learner": "at", "population": "size", "transmission": None}


@dataclass(frozen=True, eq=False)
class Bars:
    model: Description
    #: The share of each grammar, in the model's order.
    shares: Floats
    #: The indices of the grammars of each type. It is empty where the model has no types.
    groups: Mapping[str, tuple[int, ...]]
    #: The learner's prior, where it has one.
    prior: Floats | None


@dataclass(frozen=True, eq=False)
class Matrix:
    states: tuple[str, ...]
    #: A row is the state that the chain leaves.
    chances: Floats
    #: Where the chance is not exactly 0, however small it is as a float.
    possible: Mask


def shares(
    model: Any, start: Any = None, generations: int | None = None, *, state: Any = None
) -> Bars:
    """The limit from `start`, or the shares after `generations`, or `state` itself.

    `model` may also be a limit, a fixed point or the `shares` of either.

    >>> from analytic import Bayes
    >>> shares(Bayes(prior=0.6, noise=0.05, K=1)).shares.round(9).tolist()
    [0.6, 0.4]
    """
    if isinstance(model, Bars):
        return model
    if isinstance(model, Limit) and isinstance(model.start, Shares):
        if model.shares is None:
            raise InputError("this orbit has no one limit to draw. Draw it as orbits.")
        model = model.shares
    model = model.shares if isinstance(model, SimplexPoint) else model
    require_one_simplex(model.model if isinstance(model, Shares) else model, "a picture of bars")
    if isinstance(model, Shares):
        model, values = model.model, np.array(model.values, float)
    elif state is None:
        values = _reached(checked_model(model), start, generations)
    elif start is None and generations is None:
        values = np.array(states.state(checked_model(model), state, "state"), float)
    else:
        raise InputError("state is drawn as it is. Leave it out, or start and generations.")
    return Bars(model, values, getattr(model, "groups", {}), _prior(model))


def _reached(model: Description, start: Any, generations: int | None) -> Floats:
    is_line = len(model.grammars) == 2
    if start is None:
        start = boosted(model)[0] if is_line else boosted(model)
    visited = orbits(model, start, generations or 0).values
    if visited.shape[1] != 1:
        raise InputError(f"there are {visited.shape[1]} starts, and the bars show one. Keep one.")
    end = visited[-1, 0]
    if generations is None:
        found = numeric.limit(model, end)
        if not found.ok:
            raise Undecided(
                f"floats find no limit of {model} from this start ({next(iter(found.counts()))}). "
                "Give a number of generations, or draw the orbit."
            )
        end = found.values
    return np.array([end, 1 - end] if is_line else end, float)


def _prior(model: Description) -> Floats | None:
    prior = written_form(model).prior_law
    if prior is None or not model.is_rational or any(chance.names for chance in prior.chances):
        return None
    numbers = {chance: float(model.number(chance)) for chance in set(prior.chances)}
    weights = np.array([numbers[chance] for chance in prior.chances])
    return np.asarray(weights / weights.sum())


def chain(model: Any, of: str | None = None, *, at: Any = None, size: int | None = None) -> Matrix:
    """The matrix of a `MarkovChain`, or of a model's learner, transmission or population chain.

    By default it is the learner chain if `at` is given, and the population chain if `size` is.

    >>> chain(MarkovChain([["1/2", "1/2"], [0, 1]])).chances.tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    if isinstance(model, Matrix):
        return model
    if not isinstance(model, MarkovChain):
        require_one_simplex(model, "a picture of a chain")
        model = _built(model, of, {"at": at, "size": size})
    if not isinstance(model.kernel, Kernel):
        raise InputError(
            f"this chain has the symbols {listing(model.symbols)}, and a picture needs numbers. "
            "Give each a value."
        )
    with balls.precision(64):
        rows = model.kernel.balls()
        chances = np.array([[float(ball) for ball in row] for row in rows])
        possible = np.array([[not ball.is_zero() for ball in row] for row in rows])
    return Matrix(model.states, chances, possible)


def _built(model: Description, of: str | None, arguments: dict[str, Any]) -> Any:
    given = {name: value for name, value in arguments.items() if value is not None}
    of = of or next(kind for kind, name in _CHAINS.items() if name in (*given, None))
    if of not in _CHAINS:
        raise InputError(f"there is no {quoted(of)} chain. {suggestion(str(of), _CHAINS)}")
    for name in given.keys() - {_CHAINS[of]}:
        raise InputError(f"the {of} chain has no use for {name}. Leave it out.")
    if _CHAINS[of] and not given:
        raise InputError(f"a picture of the {of} chain needs a value for {_CHAINS[of]}. Give one.")
    return getattr(analytic, f"{of}_chain")(model, **given)
