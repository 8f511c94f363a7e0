"""Binomial terms, tails and sums that keep their relative accuracy far into the tails.

A chance comes with its complement, as p and q.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.iteration import blocks
from numeric.protocols import Floats, Ints

#: Terms this far below the largest, in natural logarithms, do not show in a float.
_NEGLIGIBLE = 45
#: Nearer to underflow than this, SciPy's incomplete beta function loses digits.
_FAR_TAIL = 1e-200

_SMALL_STIRLING = np.array(
    [0.0]
    + [
        math.log(math.factorial(n) / n**n * math.exp(n) / (math.tau * n) ** 0.5)
        for n in range(1, 31)
    ]
)


def _stirling(n: Any) -> Any:
    """log n! less Stirling's approximation to it."""
    r = 1 / np.maximum(n, 1.0)
    s = r * r
    series = r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680)))
    return np.where(n > 30, series, _SMALL_STIRLING[np.clip(n, 0, 30)])


def _deviance(k: Any, mean: Any) -> Any:
    excess = k - mean
    return np.where(k == 0, mean, k * np.log1p(excess / mean) - excess)


def log_pmf(k: Any, n: Any, p: Any, q: Any) -> Floats:
    """The log of the chance of k successes in n, for 0 <= k <= n, in Loader's saddle-point form."""
    with np.errstate(all="ignore"):
        spread = np.log(n / (math.tau * k * (n - k))) / 2
        inner = _stirling(n) - _stirling(k) - _stirling(n - k) + spread
        outer = _deviance(k, n * p) + _deviance(n - k, n * q)
    return np.asarray(np.where((k > 0) & (k < n), inner, 0) - outer)


def weights(n: int, p: Floats, q: Floats) -> Floats:
    """The chances of 0 to n successes, in one row for each p."""
    if n > 1000:  # 2^n would overflow below.
        return np.exp(log_pmf(np.arange(n + 1), n, p[:, None], q[:, None]))
    terms = np.ones((len(p), n + 1))
    ratios = np.arange(n, 0, -1) / np.arange(1, n + 1)
    np.cumprod(np.outer(np.minimum(p, q) / np.maximum(p, q), ratios), axis=1, out=terms[:, 1:])
    terms /= terms.sum(axis=1, keepdims=True)
    return np.where((p > q)[:, None], terms[:, ::-1], terms)


def tail(k: Any, n: Any, p: Any, q: Any, *, log: bool = False) -> Floats:
    """The chance of at least k successes in n."""
    from scipy.special import betainc, betaincc

    k, n, p, q = np.broadcast_arrays(k, n, p, q)
    chance = (k <= 0).astype(float)
    inside = (k > 0) & (k <= n)
    # Each call takes the smaller of p and q, which has the digits.
    low, high = inside & (p <= q), inside & (p > q)
    chance[low] = betainc(k[low], n[low] - k[low] + 1, p[low])
    chance[high] = betaincc(n[high] - k[high] + 1, k[high], q[high])
    far = inside & (chance < _FAR_TAIL) & (p > 0)
    with np.errstate(divide="ignore"):
        result = np.log(chance) if log else chance
    if far.any():
        logs = _log_far_tail(k[far], n[far], p[far], q[far])
        result[far] = logs if log else np.exp(logs)
    return np.asarray(result)


def _log_far_tail(k: Ints, n: Ints, p: Floats, q: Floats) -> Floats:
    """By the continued fraction of the incomplete beta function, which is short out here."""
    a, b, fraction = k.astype(float), n - k + 1.0, np.ones(len(k))
    for m in range(8, -1, -1):
        fraction = 1 - (a + m) * (a + b + m) * p / ((a + 2 * m) * (a + 2 * m + 1)) / fraction
        if m:
            fraction = 1 + m * (b - m) * p / ((a + 2 * m - 1) * (a + 2 * m)) / fraction
    return log_pmf(k, n, p, q) + np.log(q / fraction)


LogTerm = Callable[[Ints, Ints], Floats]


def peak_sum(log_term: LogTerm, last: Ints) -> Floats:
    """For each row, the sum over k = 0..last[row] of terms that rise to one peak and then fall.

    `log_term` takes a column of rows and a matrix of k.
    """
    low, high = _window(log_term, last)
    # A smooth peak sums to the same on every h-th term, with an error of exp(-2·(πσ/h)²). Two
    # interleaved combs disagree if the terms have an edge or a period, and then all are added.
    stride = np.where(high - low > 400, (high - low) // 64 | 1, 1)
    sums = _comb(log_term, np.arange(len(last)), low, high, stride)
    rough = np.flatnonzero(stride > 1)
    low, high, stride = low[rough], high[rough], stride[rough]
    other = _comb(log_term, rough, low + stride // 2, high, stride)
    redo = np.abs(other - sums[rough]) > 5e-16 * (high - low) * other
    sums[rough[redo]] = _comb(log_term, rough[redo], low[redo], high[redo], stride[redo] * 0 + 1)
    return sums


def _window(log_term: LogTerm, last: Ints) -> tuple[Ints, Ints]:
    """Zoom in on the terms that matter."""
    rows, samples = len(last), 33
    low, high = np.zeros(rows, int), np.array(last)
    for block in blocks(rows, samples):
        wide = np.arange(rows)[block]
        while len(wide := wide[high[wide] - low[wide] > 2 * samples]):
            start, width = low[wide, None], (high - low)[wide, None]
            k = start + width * np.arange(samples) // (samples - 1)
            logs = log_term(wide[:, None], k)
            peak = logs.max(axis=1, keepdims=True)
            kept = logs >= peak - _NEGLIGIBLE
            first, final = kept.argmax(axis=1), samples - 1 - kept[:, ::-1].argmax(axis=1)
            index = np.arange(len(wide))
            low[wide] = k[index, np.maximum(first - 1, 0)]
            high[wide] = k[index, np.minimum(final + 1, samples - 1)]
            found = final - first >= samples // 2
            underflows = wide[found & (peak[:, 0] < -800)]
            high[underflows] = low[underflows]
            wide = wide[~found]
    return low, high


def _comb(log_term: LogTerm, rows: Ints, low: Ints, high: Ints, stride: Ints) -> Floats:
    count = int(((high - low) // stride).max(initial=0)) + 1
    sums = np.empty(len(rows))
    for block in blocks(len(rows), count):
        k, end = low[block, None] + stride[block, None] * np.arange(count), high[block, None]
        terms = np.exp(log_term(rows[block, None], np.minimum(k, end)))
        sums[block] = stride[block] * np.where(k <= end, terms, 0).sum(axis=1)
    return sums
