"""The symbols that the chapters share, and short ways to ask the toolkit."""

from typing import Any, TypeVar

import sympy as sp

import analytic as an

SLIDES, PAPER = "Marcolli 2015", "Smith 2009"
GREEK = {"prior": r"\pi", "noise": r"\varepsilon", "concentration": r"\alpha", "threshold": "t"}

x, K, a, b, p, prior, noise = sp.symbols("x K a b p prior noise")
half = sp.Rational(1, 2)

#: The chances that a sentence is parsed by language 1 alone, by both, and by language 2 alone.
only_1, both, only_2 = x * (1 - a), a * x + b * (1 - x), (1 - x) * (1 - b)

BISTABLE = ["stable", "unstable", "stable"]

Value = TypeVar("Value")


def toolkit(model: Any) -> Any:
    """The toolkit's own map of a model. Where it has cases, the last, which is the general one."""
    expression = an.formula(model).expression
    return expression.args[-1].expr if isinstance(expression, sp.Piecewise) else expression


def verdict(model: Any, claim: str, assume: str | None = None) -> an.Verdict:
    """What `verify` says. With no time limit the answer cannot depend on the machine's load."""
    return an.verify(model, claim, assume=assume, timeout=None)


def image(model: Any, share: Any) -> Any:
    """The toolkit's f(share), exact or certified."""
    return an.orbit(model, share, 1)[1]


def known(value: Value | None) -> Value:
    """A part of a result that the derivation needs, and that would be None if undecided."""
    assert value is not None
    return value


def points_of(model: Any, digits: int = 30) -> an.FixedPoints:
    """The fixed points of a model with two grammars, whose parameters all have values."""
    points = an.fixed_points(model, digits=digits)
    assert isinstance(points, an.FixedPoints)
    return points


def portrait(model: Any) -> list[str]:
    """The stability of every fixed point from left to right, with proof that none is missed."""
    points = points_of(model, digits=6)
    if not points.complete or points.continuum:
        raise an.CheckFailed(f"{model} has no complete, finite list of fixed points.")
    return [str(point.stability) for point in points]


def limit(model: Any, start: Any) -> Any:
    """The certified limit of an orbit."""
    return an.limit(model, start, digits=6).value
