"""Evaluating many expressions together, so that a part that recurs is computed once.

Each value comes from the same operations, in the same order, as `Expr.evaluate` would use.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from analytic.models.expression import Expr, Power, Product, Sum, Symbol


def _operands(entry: Expr) -> tuple[Expr, ...]:
    """Functions are left whole, since their error messages show them."""
    if isinstance(entry, Power):
        return () if entry.whole is None else (entry.base,)
    return entry.parts if isinstance(entry, Sum | Product) else ()


def _with(entry: Expr, operands: tuple[Expr, ...]) -> Expr:
    """The same operation on other operands, with nothing simplified."""
    if not operands:
        return entry
    if isinstance(entry, Power):
        return Power(operands[0], entry.exponent)
    return Sum(operands) if isinstance(entry, Sum) else Product(operands)


class SharedParts:
    def __init__(self, entries: Iterable[Expr]) -> None:
        #: Each distinct part, in the names of its operands, which come before it.
        names: dict[Expr, Expr] = {}
        seen: dict[int, tuple[Expr, Expr]] = {}

        def named(entry: Expr) -> Expr:
            if id(entry) not in seen:
                own = _with(entry, tuple(map(named, _operands(entry))))
                seen[id(entry)] = entry, names.setdefault(own, Symbol(f"#{len(names)}"))
            return seen[id(entry)][1]

        results = list(map(named, entries))
        uses = Counter([*results, *(name for part in names for name in _operands(part))])
        written: dict[Expr, Expr] = {}
        self._steps: list[tuple[str, Expr]] = []
        for part, name in names.items():
            written[name] = _with(part, tuple(written[own] for own in _operands(part)))
            if uses[name] > 1 and not isinstance(part, Symbol):
                self._steps.append((str(name), written[name]))
                written[name] = name
        self._results = [written[name] for name in results]

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> list[Any]:
        known = dict(values)
        for name, part in self._steps:
            known[name] = part.evaluate(known, number)
        return [result.evaluate(known, number) for result in self._results]
