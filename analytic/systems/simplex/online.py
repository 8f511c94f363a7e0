"""The map of an online learner with any number of grammars.

With S_g the learner's transition matrix over one teacher of grammar g, and c teachers,
F(x) = first_guess · (Σ_g x[g] S_g)^c · speaks.
"""

from collections.abc import Iterable
from functools import cached_property
from operator import mul

from flint import arb_mat, fmpq, fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.forms.form import AutomatonForm
from analytic.models.count_vectors import count_vectors, data_sets, multinomial
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, matrix_like
from analytic.systems.simplex.maps import Coefficients, MatrixMap, SimplexMap, check_cost


class OnlineMap(SimplexMap):
    def __init__(self, form: AutomatonForm) -> None:
        model, K = form.model, form.model.finite_K()
        self.size, self.degree = len(model.grammars), model.teachers or K
        self._form, self._K = form, K
        states = len(form.speaks)
        products = min(self.degree, 2 * states * self.degree.bit_length())
        self.cost = states**2 * (4 * self.size + products) + 50 * products
        blocks = self.size * states**3 * ((K // self.degree).bit_length() - 1)
        check_cost(model, 2 * self.cost + blocks // 10, f"a learner with {states:,} states")
        self._guess = _first_guess(form)
        self._speaks = fmpq_mat([[int(g == own) for g in range(self.size)] for own in form.speaks])
        self._blocks = PerRing(
            lambda one: [matrix_like(one, step) ** (K // self.degree) for step in form.matrices]
        )

    def _run(self, heard: Vector, directions: list[Matrix]) -> tuple[Matrix, list[Matrix]]:
        """The last distribution over states, and its derivative as the matrix moves each way."""
        parts = [block * share for block, share in zip(self._blocks(heard[0]), heard, strict=True)]
        step, belief = sum(parts[1:], parts[0]), matrix_like(heard[0], self._guess)
        slopes, left = [belief * 0] * len(directions), self.degree
        while left:
            if left % 2 == 0 and left > 2 * step.nrows():
                directions = [change * step + step * change for change in directions]
                step, left = step * step, left // 2
            else:
                slopes = [s * step + belief * d for s, d in zip(slopes, directions, strict=True)]
                belief, left = belief * step, left - 1
        return belief, slopes

    def image(self, heard: Vector) -> list[Scalar]:
        return list((self._run(heard, [])[0] * self._speaks).entries())

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        slopes = self._run(heard, self._blocks(heard[0]))[1]
        return [(slope * self._speaks).entries() for slope in slopes]

    def coefficients(self, values: Matrix) -> Coefficients:
        """b[n] is the mean over all orders of n[g] teachers of each grammar g."""
        blocks, ends = self._blocks(values[0, 0]), self._speaks * values
        sums = {(0,) * self.size: matrix_like(values[0, 0], self._guess)}
        for total in range(1, self.degree + 1):
            earlier, sums = sums, {}
            for n in count_vectors(total, self.size):
                last = (g for g in range(self.size) if n[g])
                parts = [earlier[(*n[:g], n[g] - 1, *n[g + 1 :])] * blocks[g] for g in last]
                sums[n] = sum(parts[1:], parts[0])
        return {n: (belief * ends / multinomial(n)).entries() for n, belief in sums.items()}

    def expansion_cost(self) -> int:
        return data_sets(self.degree, self.size + 1) * self.size * (self._speaks.nrows() ** 2 + 20)

    @cached_property
    def _length(self) -> int:
        return _length_of(self._form.matrices)

    def bits(self) -> int:
        return self._K * self._length


class OneTeacherOnline(MatrixMap):
    """Each row needs the moves under one grammar only, and no power of their matrix."""

    def __init__(self, form: AutomatonForm) -> None:
        model, states = form.model, len(form.speaks)
        self._form, self._K, self._guess = form, model.finite_K(), _first_guess(form)
        steps = min(self._K, 2 * states * self._K.bit_length())
        super().__init__(len(model.grammars), states**2 * steps)
        check_cost(model, self.size * self.row_cost // 100, f"a learner with {states:,} states")

    def _step(self, grammar: int) -> fmpq_mat:
        """One at a time, since a trigger learner may have hundreds of large matrices."""
        triggers = self._form.triggers
        return self._form.matrices[grammar] if triggers is None else triggers.step_from(grammar)

    def row(self, grammar: int, one: Scalar) -> list[Scalar]:
        if isinstance(one, fmpq):
            return self._in_fractions(self._step(grammar))
        return self._learned(arb_mat(self._guess), arb_mat(self._step(grammar)))

    def exact_row(self, grammar: int, most: int) -> list[fmpq] | None:
        step = self._step(grammar)
        return self._in_fractions(step) if self._K * _length_of([step]) <= most else None

    def _in_fractions(self, step: fmpq_mat) -> list[fmpq]:
        """Whole numbers spare a gcd in every product."""
        (guess, below), (whole, scale) = self._guess.numer_denom(), step.numer_denom()
        below *= scale**self._K
        return [fmpq(top, below) for top in self._learned(guess, whole)]

    def _learned(self, belief: Matrix, step: Matrix) -> list[Scalar]:
        """belief · step^K, summed by the grammar that each state speaks."""
        K = self._K
        if K > 2 * step.nrows() * K.bit_length():
            step, K = step**K, 1
        # A learner that changes one parameter at a time has few ways into each state.
        columns = step.transpose().tolist()
        sources = [[i for i, rate in enumerate(column) if not rate.is_zero()] for column in columns]
        if 8 * sum(map(len, sources)) > len(columns) ** 2:
            for _ in range(K):
                belief = belief * step
            chances = belief.entries()
        else:
            chances, zero = belief.entries(), 0 * belief[0, 0]
            ways = [(s, [column[i] for i in s]) for s, column in zip(sources, columns, strict=True)]
            for _ in range(K):
                chances = [sum(map(mul, map(chances.__getitem__, s), r), zero) for s, r in ways]
        row = [0 * chances[0]] * self.size
        for chance, grammar in zip(chances, self._form.speaks, strict=True):
            row[grammar] = row[grammar] + chance
        return row

    @cached_property
    def _length(self) -> int:
        return _length_of(map(self._step, range(self.size)))

    def bits(self) -> int:
        return self._K * self._length


def _first_guess(form: AutomatonForm) -> fmpq_mat:
    return fmpq_mat([[to_fmpq(form.model.number(chance)) for chance in form.first_guess]])


def _length_of(steps: Iterable[fmpq_mat]) -> int:
    """The bits of a common denominator of these matrices, at most."""
    return sum(int(below.bit_length()) for below in {step.numer_denom()[1] for step in steps})
