"""The curves of online learners."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq_mat, fmpq_poly, fmpz_poly

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.errors import LimitError
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from analytic.systems.line.curve import AFFORDABLE, Curve, Quotient
from analytic.systems.line.switching import Switching


def move_matrices(model: Model) -> list[fmpq_mat]:
    """The learner's transition matrix for one utterance from each grammar."""
    learner = model.learner
    assert isinstance(learner, OnlineLearner)
    moves = [
        fmpq_mat([[to_fmpq(model.number(entry)) for entry in line] for line in move])
        for move in learner.moves
    ]
    return [
        sum(
            (move * to_fmpq(model.number(c)) for move, c in zip(moves, line, strict=True)),
            moves[0] * 0,
        )
        for line in model.emissions
    ]


def as_switching(model: Model, matrices: Sequence[fmpq_mat], K: int) -> Switching | None:
    """The learner as a `Switching` curve, if it has one state for each grammar."""
    learner = model.learner
    assert isinstance(learner, OnlineLearner)
    if sorted(learner.speaks) != [0, 1]:
        return None
    (first, second), one, two = matrices, learner.speaks.index(0), learner.speaks.index(1)
    leave, enter = (
        (to_fraction(second[i, j]), to_fraction(first[i, j])) for i, j in ((one, two), (two, one))
    )
    return Switching(model.number(learner.first_guess[one]), leave, enter, K)


def online_curve(model: Model) -> Curve:
    learner, K, matrices = model.learner, model.finite_K(), move_matrices(model)
    assert isinstance(learner, OnlineLearner)
    switching = as_switching(model, matrices, K)
    if switching is not None and model.teachers is None:
        return switching
    degree, states = model.teachers or K, len(learner.speaks)
    scale = matrices[0].numer_denom()[1].lcm(matrices[1].numer_denom()[1])
    size = degree * (2 * degree + K * (scale - 1).bit_length())
    if degree > AFFORDABLE[0] or size > AFFORDABLE[1] or states**2 * degree * size > 1e11:
        raise too_large(model)
    first, second = ((matrix * scale).numer_denom()[0] ** (K // degree) for matrix in matrices)
    mixed = [
        [fmpz_poly([second[i, j], first[i, j] - second[i, j]]) for j in range(states)]
        for i in range(states)
    ]
    values = [fmpz_poly([int(grammar == 0)]) for grammar in learner.speaks]
    for _ in range(degree):
        values = [
            sum((entry * value for entry, value in zip(line, values, strict=True)), fmpz_poly())
            for line in mixed
        ]
    guesses = (to_fmpq(model.number(guess)) for guess in learner.first_guess)
    whole = sum((fmpq_poly(v) * g for v, g in zip(values, guesses, strict=True)), fmpq_poly())
    # Whole blocks of utterances keep the order between two coupled learners, as single ones do.
    return Quotient.of(whole / scale**K, direction=switching.direction if switching else None)


def too_large(model: Model) -> LimitError:
    return LimitError(
        f"{model} is past the limit for certified results on a learner of this form. "
        "Use a smaller K, fewer teachers or shorter decimals, or the float backend."
    )
