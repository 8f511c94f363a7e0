"""The map of an online learner with any number of grammars.

With S_g the learner's transition matrix over one teacher of grammar g, and c teachers,
F(x) = first_guess · (Σ_g x[g] S_g)^c · speaks.
"""

from functools import cached_property

from flint import fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.forms.form import AutomatonForm
from analytic.models.count_vectors import count_vectors, data_sets, multinomial
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, matrix_like
from analytic.systems.simplex.maps import Coefficients, SimplexMap, check_cost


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
        self._guess = fmpq_mat([[to_fmpq(model.number(chance)) for chance in form.first_guess]])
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
        denominators = {step.numer_denom()[1] for step in self._form.matrices}
        return sum(int(d.bit_length()) for d in denominators)

    def bits(self) -> int:
        return self._K * self._length
