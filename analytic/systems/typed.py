"""Typed formulas in several variables, in fractions or in balls.

A formula is evaluated as it was written. That loses the digits of a small share that is written as
a difference, such as 1 - f. So a small share is also multiplied out about the nearest corner of the
domain, in the shares that are small there, and the narrower ball is kept. That also makes a share
an exact zero on a face that the map keeps.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, fmpq

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fmpq
from analytic.algebra.real import working_ball
from analytic.errors import LimitError
from analytic.models.expression import Expr, Number, Symbol, total
from analytic.models.polynomials import as_expression, quotient, rational_part
from analytic.models.shared_parts import SharedParts
from analytic.models.states import State, runs
from analytic.systems.rings import Scalar, Vector
from analytic.systems.system import Enclosed, Point, System, enclosure

#: A share below this may have lost digits.
_SMALL = arb(2) ** -10
#: A longer expansion would cost more than the bits that it saves.
_MAX_TERMS = 2_000


@dataclass(frozen=True, eq=False)
class TypedSystem(System):
    """On a box, a state is (p, 1 - p, q, 1 - q, ...). On a simplex it is (p, q, ...)."""

    variables: tuple[str, ...]
    #: The next value of each variable. They hold no other symbols.
    formulas: tuple[Expr, ...]
    simplex: bool
    #: Whether every renaming of the variables of the simplex is known to change nothing.
    is_exchangeable: bool = False

    @property
    def simplices(self) -> tuple[int, ...]:
        return (len(self.variables),) if self.simplex else (2,) * len(self.variables)

    @cached_property
    def derivatives(self) -> list[list[Expr]]:
        """A row for each variable, with the derivative of each formula in it."""
        return [[formula.derivative(name) for formula in self.formulas] for name in self.variables]

    @cached_property
    def _shared(self) -> SharedParts:
        return SharedParts(self.formulas)

    @cached_property
    def _shared_derivatives(self) -> SharedParts:
        return SharedParts(entry for line in self.derivatives for entry in line)

    def symmetries(self) -> Sequence[Any]:
        """Exchanges of neighbours, which generate all the renamings."""
        import numpy as np

        size = len(self.variables) * self.is_exchangeable
        return [np.array([*range(g), g + 1, g, *range(g + 2, size)]) for g in range(size - 1)]

    def _named(self, heard: Vector) -> dict[str, Scalar]:
        return dict(zip(self.variables, heard if self.simplex else heard[::2], strict=True))

    def _paired(self, values: Sequence[Any], whole: int) -> list[Any]:
        """An entry for each share. On a box, each value is followed by `whole` less it."""
        return list(values) if self.simplex else [e for v in values for e in (v, whole - v)]

    def image(self, heard: Vector) -> list[Scalar]:
        named = self._named(heard)
        after = self._paired(_value(self._shared, named, heard[0]), 1)
        if isinstance(heard[0], arb):
            for place, share in enumerate(after):
                if share.is_finite() and not share.is_zero() and share.abs_lower() < _SMALL:
                    after[place] = self._small(place, heard, share)
        return after

    def _small(self, place: int, heard: Vector, share: arb) -> arb:
        """The narrower of `share` and its expansion about the corner next to `heard`."""
        corner = tuple(max(run, key=lambda g: heard[g].mid()) for run in runs(self.simplices))
        known = vars(self).setdefault("_expansions", {})
        if (place, corner) not in known:
            known[place, corner] = self._expanded(place, corner)
        if (formula := known[place, corner]) is None:
            return share
        other: arb = _value(formula, {f"@{g}": x for g, x in enumerate(heard)}, share)
        return other if other.rad() < share.rad() or other.is_zero() else share

    def _expanded(self, place: int, corner: Sequence[int]) -> Expr | None:
        """A share of the next state, in the symbols @0, @1, ... for the shares off a corner."""
        shares: list[Expr] = [Symbol(f"@{g}") for g in range(sum(self.simplices))]
        for run, largest in zip(runs(self.simplices), corner, strict=True):
            shares[largest] = 1 - total(shares[g] for g in run if g != largest)
        opaque: dict[Expr, Expr] = {}
        formula = self._paired(self.formulas, 1)[place].substitute(self._named(shares))
        plain = rational_part(formula, opaque)
        names, meant = sorted(plain.names), {str(name): node for node, name in opaque.items()}
        with suppress(LimitError):
            top, bottom = quotient(plain, names)
            if len(top) + len(bottom) <= _MAX_TERMS:
                return (as_expression(top, names) / as_expression(bottom, names)).substitute(meant)
        return None

    def step(self, shares: Vector) -> list[Scalar]:
        return self.image(shares)

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        entries = _value(self._shared_derivatives, self._named(heard), heard[0])
        rows, size = [], len(self.formulas)
        for start in range(0, len(entries), size):
            rows.append(self._paired(entries[start : start + size], 0))
            rows += [] if self.simplex else [[heard[0] * 0] * len(heard)]
        return rows

    @cached_property
    def _size(self) -> tuple[int, int] | None:
        """About the degree, and the bits of the constants. None unless the map is rational."""
        opaque: dict[Expr, Expr] = {}
        nodes = [node for f in self.formulas for node in rational_part(f, opaque).nodes()]
        bits = sum(height_bits(node.value) for node in nodes if isinstance(node, Number))
        return None if opaque else (max(1, *(f.degree() for f in self.formulas)), bits)

    def is_short(self, argument: Sequence[Fraction], most: int) -> bool:
        if self._size is None:
            return False
        degree, bits = self._size
        length = max(map(height_bits, argument)) - 1
        return degree * length + bits <= most

    def exactly(self, point: Point, most: int) -> State | None:
        if self._size is not None or isinstance(point, Enclosed):
            return super().exactly(point, most)
        values = self._named(list(map(Number, point)))
        folded = [formula.substitute(values) for formula in self.formulas]
        if len(known := [f.value for f in folded if isinstance(f, Number)]) == len(folded):
            return tuple(self._paired(known, 1)) if max(map(height_bits, known)) <= most else None
        with balls.precision(128):
            after = self.image(enclosure(point, 128))
        is_corner = sum(not share.is_zero() for share in after) == len(self.simplices)
        return tuple(Fraction(not share.is_zero()) for share in after) if is_corner else None

    def work(self, bits: int) -> float:
        return super().work(bits) * (1 + self._nodes / 30)

    @cached_property
    def _nodes(self) -> int:
        return sum(1 for formula in self.formulas for _ in formula.nodes())


def _value(formula: Expr | SharedParts, values: dict[str, Scalar], example: Scalar) -> Any:
    return formula.evaluate(values, to_fmpq if isinstance(example, fmpq) else working_ball)
