"""Typed maps of several variables, on a box or on a simplex."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from numeric.curves.curve import FLOOR
from numeric.programs import (
    Inputs,
    Program,
    derivative,
    names,
    run_exactly,
    run_plainly,
    run_with_error,
)
from numeric.protocols import Floats, Ints, Mask
from numeric.several.kernel import Several
from numeric.simplex.limits import pattern

#: The relative error past which a share is worked out again.
_TOLERANCE = 1e-13
_MINUS = Fraction(-1)


@dataclass(frozen=True)
class Formulas(Several):
    """Each share has a program, whose symbols are the parameters and the `shares`."""

    parts: int
    grammars: int
    shares: Sequence[str]
    programs: Sequence[Program]
    #: For each share, other programs with the same value, in which less may cancel.
    spares: Sequence[Sequence[Program]]
    inputs: Inputs

    @property
    def cost(self) -> float:
        return self.size / 2

    def step(self, at: Ints, states: Floats) -> Floats:
        after, given = np.empty(states.shape), self._given(at, states)
        for place, ways in enumerate(self._ways):
            rows, own = np.arange(len(at)), given
            for way in ways:
                with np.errstate(all="ignore"):
                    after[rows, place], error = run_with_error(way, own)
                    value = after[rows, place]
                    rows = rows[~(np.isfinite(value) & (error <= _TOLERANCE * value + FLOOR))]
                if not len(rows):
                    break
                own = {name: column[rows] for name, column in given.items()}
            else:
                after[rows, place] = self._carefully(place, at[rows], states[rows])
        parts = after.clip(0).reshape(len(at), self.parts, self.grammars)
        return np.asarray(parts / parts.sum(axis=2, keepdims=True)).reshape(states.shape)

    def jacobians(self, at: Ints, states: Floats) -> Floats:
        jacobians, given = np.zeros((*states.shape, self.size)), self._given(at, states)
        known: dict[int, Floats] = {}
        with np.errstate(all="ignore"):
            for (i, j), program in self._derivatives.items():
                jacobians[:, i, j] = run_plainly(program, given, known)
        return jacobians

    def learnable(self, point: int, spoken: Mask) -> Mask:
        """A formula that is 0 at a state of no special kind is 0 on its whole face."""
        parts = (spoken * (2 + pattern(self.size))).reshape(self.parts, -1)
        state = (parts / parts.sum(axis=1, keepdims=True)).reshape(1, -1)
        return np.asarray(self.step(np.array([point]), state)[0] > 0)

    def echo(self, point: int, state: Sequence[Fraction]) -> Sequence[Hashable]:
        given = self.inputs.exact(point) | dict(zip(self.shares, state, strict=True))
        return [_marked(program, given) for program in self.programs]

    def _given(self, at: Ints, states: Floats) -> dict[str, Floats]:
        constants = {name: column[at] for name, column in self._constants.items()}
        return constants | dict(zip(self.shares, np.ascontiguousarray(states.T), strict=True))

    def _carefully(self, place: int, at: Ints, states: Floats) -> Floats:
        """The largest share of each part has lost digits, so it is taken as 1 less the others."""
        parts = states.reshape(len(at), self.parts, -1)
        is_largest = parts.argmax(axis=2)[..., None] == np.arange(self.grammars)
        is_largest = is_largest.reshape(states.shape)
        arrays, written = {}, {}
        for index, name in enumerate(self.shares):
            arrays[name] = states[:, index] * ~is_largest[:, index]
            arrays[f"{name}?"] = 1.0 * is_largest[:, index]
            others = self.shares[index - index % self.grammars :][: self.grammars]
            rest = ("+", -_MINUS, ("*", _MINUS, ("+", *others)))
            written[name] = ("+", name, ("*", f"{name}?", rest))
        return self.inputs.take(at, **arrays).run(_replaced(self.programs[place], written))

    @cached_property
    def _constants(self) -> dict[str, Floats]:
        return {f"#{n}": self.inputs.run(program) for n, program in enumerate(self._folded[1])}

    @property
    def _ways(self) -> list[list[Program]]:
        return self._folded[0]

    @cached_property
    def _folded(self) -> tuple[list[list[Program]], list[Program]]:
        """The programs with a name for each piece that holds no share, and those pieces."""
        pieces: dict[Program, str] = {}

        def folded(program: Program) -> Program:
            if not names(program) & set(self.shares):
                is_plain = isinstance(program, Fraction)
                return program if is_plain else pieces.setdefault(program, f"#{len(pieces)}")
            return (program[0], *map(folded, program[1:])) if type(program) is tuple else program

        both = zip(self.programs, self.spares, strict=True)
        return [[*map(folded, (own, *spares))] for own, spares in both], list(pieces)

    @cached_property
    def _derivatives(self) -> dict[tuple[int, int], Program]:
        return {
            (i, j): derivative(ways[0], name)
            for i, ways in enumerate(self._ways)
            for j, name in enumerate(self.shares)
            if name in names(ways[0])
        }


def _replaced(program: Program, written: Mapping[str, Program]) -> Program:
    if isinstance(program, tuple):
        return (program[0], *(_replaced(operand, written) for operand in program[1:]))
    return written.get(program, program) if isinstance(program, str) else program


def _marked(program: Program, given: Mapping[str, Fraction]) -> Fraction:
    """The exact value, if each function is replaced by an arbitrary one of the same arguments."""
    if not isinstance(program, tuple):
        return run_exactly(program, given)
    mark, operands = program[0], [_marked(operand, given) for operand in program[1:]]
    if mark in ("+", "*", "^"):
        return run_exactly((mark, *operands), {})
    return Fraction(hash((*mark.encode(), *operands)))
