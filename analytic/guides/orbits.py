"""Guesses that help to follow and trap the orbits of any system. No proof relies on them."""

import warnings
from collections.abc import Sequence

from flint import arb


def likely_periods(history: Sequence[Sequence[arb]]) -> list[int]:
    """The lags at which the last state nearly repeats, shortest first."""
    last, *earlier = (list(map(float, shares)) for shares in reversed(history))
    gaps = [max(abs(a - b) for a, b in zip(last, other, strict=True)) for other in earlier]
    near = min(1e-2, 1e3 * min(gaps) + 1e-12)
    return [lag for lag, gap in enumerate(gaps, 1) if gap <= near][:3]


def adapted_basis(jacobian: list[list[float]]) -> list[list[float]]:
    """A matrix P such that d ↦ d·jacobian lengthens d·P by little more than the spectral radius."""
    import numpy as np

    matrix, unit = np.nan_to_num(jacobian), np.eye(len(jacobian))
    radius = np.abs(np.linalg.eigvals(matrix)).max()
    rate = max((1 + 2 * radius) / 3, radius + 1e-13) if radius < 1 else 1.01 * radius
    if np.linalg.norm(matrix, 2) < rate:
        return list(unit.tolist())
    from scipy.linalg import solve_discrete_lyapunov

    try:
        with warnings.catch_warnings(action="ignore"):
            gram = solve_discrete_lyapunov(matrix / rate, unit)
        return list(np.linalg.cholesky((gram + gram.T) / 2).tolist())
    except np.linalg.LinAlgError:
        return list(unit.tolist())
