"""Two published maps of grammars in competition. To every verb they are typed maps."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, ClassVar

from analytic.errors import InputError, LimitError, quoted
from analytic.models.conditions import Avoids, ModelCondition, in_range
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Symbol, mapped, product, total
from analytic.models.parameter import Parameter
from analytic.models.parse import expression, shown, whole
from analytic.models.population_settings import SettingList, frozen, in_order, table
from analytic.models.ranges import UNIT, Domain
from analytic.models.typed_map import Map


class _NamedMap(Map):
    """A recipe from its options to the next share of each grammar."""

    #: The formulas are written out in full, and their length grows with a power of the grammars.
    most_grammars: ClassVar[int]

    def __init__(self, **settings: Any) -> None:
        self._apply(settings)

    def _apply(self, settings: Mapping[str, Any]) -> None:
        Description._apply(
            self, {n: frozen(v) if n in self.options else v for n, v in settings.items()}
        )

    def _shares(self, count: int, names: Sequence[str] = ()) -> list[Expr]:
        """Name the grammars and the variables, and give the share of each grammar."""
        if count > (most := self.most_grammars):
            raise LimitError(f"{self.name} allows {most} grammars, not {count}. Use fewer.")
        variables = ("x",) if count == 2 else tuple(f"x{g + 1}" for g in range(count))
        grammars = tuple(names or (f"L{g + 1}" for g in range(count)))
        self._set(variables=variables, grammars=grammars)
        shares: list[Expr] = list(map(Symbol, variables))
        return shares if count > 2 else [shares[0], 1 - shares[0]]

    def _next(self, formulas: Sequence[Expr]) -> dict[str, Expr]:
        variables = self.variables
        self._write(variables, tuple(formulas[: len(variables)]), len(variables) > 1)
        return {}

    def _check(self) -> None:
        """The shares sum to 1 by their construction."""


class Variational(_NamedMap):
    """Yang's variational learner: it uses each grammar the more, the less often that one fails.

    `alpha` is the chance that a sentence of grammar 1 is one on which grammar 2 fails, and `beta`
    is the reverse. `difficulty` is a further penalty on grammar 1, such as adult learners meet.
    For more grammars, `advantages` is the matrix of the chances that the grammar of a row
    fails on a sentence of the grammar of a column.

    >>> Variational(alpha="1/2", beta="1/4").f
    alpha*x/(alpha*x + beta*(1 - x) + difficulty)
    """

    name = "variational"
    most_grammars = 16
    options: ClassVar[Mapping[str, Any]] = {"advantages": None}
    hints: ClassVar[Mapping[str, str]] = {
        "d": "Kauhanen's d is difficulty.",
        "K": "This learner hears endlessly many sentences. Leave K out.",
    }

    #: `penalties[i][j]` is the chance that grammar i is penalised on a sentence of grammar j.
    penalties: Sequence[Sequence[Expr]]

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        if options["advantages"] is None:
            alpha, beta = Parameter("alpha", latex=r"\alpha"), Parameter("beta", latex=r"\beta")
            difficulty = Parameter("difficulty", (0, math.inf), 0, latex="d")
            self._set(penalties=((difficulty, beta + difficulty), (alpha, ZERO)))
            x, rest = self._shares(2)
            return self._next([alpha * x / (alpha * x + beta * rest + difficulty)])
        names, rows = _advantages(options["advantages"])
        self._set(penalties=rows)
        shares = self._shares(len(rows), names)
        costs = [
            total(a * x for a, x in zip(row, shares, strict=True) if a != ZERO) for row in rows
        ]
        weights = [product(costs[:i] + costs[i + 1 :]) for i in range(len(costs))]
        if (summed := total(weights)) == ZERO:
            return self._next(shares)  # The conditions refuse it, and say why.
        return self._next([weight / summed for weight in weights])

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        is_typed = "advantages" in self.settings
        return [(entry, UNIT) for row in self.penalties for entry in row if is_typed]

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        """A penalty is linear and never negative, so two vanish together only if at a corner."""
        for entry, _ in self.bounded_entries():
            yield from in_range(self.resolve(entry), "an entry of advantages")
        rows = list(zip(self.grammars, mapped(self.resolve, self.penalties), strict=True))
        for (first, one), (second, other) in combinations(rows, 2):
            for spoken, *chances in zip(self.grammars, one, other, strict=True):
                which = "advantages" if "advantages" in self.settings else "alpha and beta"
                yield Avoids(
                    tuple(chances),
                    [(0, 0)],
                    f"neither {first} nor {second} ever fails where all speak {spoken}, so the "
                    f"learner has no one outcome. Use {which} under which one of them can.",
                )


def _advantages(given: Any) -> tuple[list[str], list[list[Expr]]]:
    """The names of the grammars, if the matrix has them, and its rows."""
    found = table(given, "advantages")
    lines = list(found.values()) if isinstance(found, Mapping) else found
    if (
        not isinstance(lines, list | SettingList)
        or len(lines) < 2
        or not all(isinstance(line, SettingList | Mapping) for line in lines)
    ):
        raise InputError(
            f"advantages={shown(given)} is not a matrix. Give a row for each of two or more "
            "grammars, as in advantages='0,0.2;0.3,0'."
        )
    names = list(found) if isinstance(found, Mapping) else [f"L{g + 1}" for g in range(len(lines))]
    places = {name: place for place, name in enumerate(names)}
    cells = (in_order(line, places, "a row of advantages", "grammars").values() for line in lines)
    rows = [list(map(expression, line)) for line in cells]
    for name, place in places.items():
        if (own := rows[place][place]) != ZERO:
            raise InputError(
                f"advantages gives {quoted(name)} the chance {shown(own)} of failing on its own "
                "sentences. Use 0 on the diagonal."
            )
    return names, rows


class Nowak(_NamedMap):
    """Nowak, Komarova and Niyogi's model: learners copy, with errors, teachers who are understood.

    There are `n` grammars. Speakers of two different ones understand each other with the chance
    `a`, so a grammar with the share x has the fitness a + (1 - a)·x. Each learner has one teacher,
    drawn by fitness, and keeps that grammar with the chance `q`, or else takes one of the others.

    >>> Nowak(n=3, a="1/2").grammars
    ('L1', 'L2', 'L3')
    """

    name = "nowak"
    most_grammars = 100
    is_exchangeable = True
    options: ClassVar[Mapping[str, Any]] = {"n": 2}
    hints: ClassVar[Mapping[str, str]] = {"K": "The accuracy q stands for all that is heard."}

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        a, q = Parameter("a"), Parameter("q")
        shares = self._shares(n := whole(options["n"], "n", 2))
        weights = [x * (a + (1 - a) * x) for x in shares]
        mean, stray = total(weights), (1 - q) / (n - 1)
        return self._next([stray + (q - stray) * weight / mean for weight in weights])

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        """The mean fitness is at least 1/n, so every a and q in [0, 1] gives a map."""
        return ()
