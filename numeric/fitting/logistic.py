"""The plain logistic curve, with which every fit is compared, and the test of a constant rate."""

import numpy as np
from scipy.special import chdtrc, expit, fdtrc

from numeric.fitting.counts import Counts
from numeric.fitting.likelihood import row_deviances
from numeric.fitting.result import RateTest
from numeric.protocols import Floats


def regression(data: Counts, *, is_shared: bool) -> tuple[Floats, Floats, int]:
    """The fitted log-odds of each row, the slope of each context per century, and the number of
    unknowns that the counts identify. Each context has its own intercept."""
    contexts, totals = data.contexts, data.totals

    def sums(terms: Floats) -> Floats:
        return np.bincount(contexts, terms, len(data.names)).astype(float)

    times = (data.dates - data.dates.mean()) / 100
    is_dated = np.bincount(data.pooled.contexts) > 1
    odds, slopes = np.zeros(len(times)), np.zeros(len(data.names))
    deviance, others = row_deviances(data, odds).sum(), totals - data.counts
    for taken in range(200):
        share, rest = expit(odds), expit(-odds)
        weights = np.maximum(totals * share * rest, 1e-200)
        excess = data.counts * rest - others * share
        if not taken:  # The first step aims at the observed log-odds, which saves several.
            weights = (data.counts + 0.5) * (others + 0.5) / (totals + 1)
            excess = weights * np.log((data.counts + 0.5) / (others + 0.5))
        # About the weighted mean of its times, a context's intercept and slope are independent.
        mass = sums(weights)
        centred = (times - (sums(weights * times) / mass)[contexts]) * is_dated[contexts]
        pull, stiffness = sums(excess * centred), sums(weights * centred**2)
        if is_shared:
            pull, stiffness = (np.full(len(slopes), part.sum()) for part in (pull, stiffness))
        turn = pull / np.where(stiffness > 0, stiffness, np.inf)
        step = (sums(excess) / mass)[contexts] + turn[contexts] * centred
        part = 1.0
        while (after := row_deviances(data, odds + part * step).sum()) > deviance and part > 1e-9:
            part /= 2
        odds, slopes = odds + part * step, slopes + part * turn
        gain, deviance = deviance - after, after
        if gain < 1e-11 and taken:
            break
    rates = int(is_dated.any() if is_shared else is_dated.sum())
    return odds, np.where(is_dated | is_shared, slopes, np.nan), len(slopes) + rates


def scatter(data: Counts, odds: Floats, unknowns: int) -> tuple[float, int, bool]:
    """The dispersion, its degrees of freedom, and whether it is above 1 at the 5% level."""
    if (freedom := len(odds) - unknowns) < 1:
        return np.nan, 0, False
    share, rest = expit(odds), expit(-odds)
    excess = data.counts * rest - (data.totals - data.counts) * share
    pearson = float((excess**2 / np.maximum(data.totals * share * rest, 1e-280)).sum())
    return pearson / freedom, freedom, bool(chdtrc(freedom, pearson) < 0.05)


def rate_test(data: Counts) -> RateTest | None:
    """None unless two or more contexts have counts at several dates."""
    one, slope, few = regression(data, is_shared=True)
    each, slopes, many = regression(data, is_shared=False)
    if (freedom := many - few) < 1:
        return None
    shared, separate = (float(row_deviances(data, odds).sum()) for odds in (one, each))
    statistic = max(shared - separate, 0.0)
    dispersion, left, is_wide = scatter(data, each, many)
    wide = float(fdtrc(freedom, left, statistic / freedom / dispersion)) if is_wide else None
    rates, chance = dict(zip(data.names, slopes.tolist(), strict=True)), chdtrc(freedom, statistic)
    return RateTest(
        float(slope[0]), rates, shared, separate, statistic, freedom, float(chance), wide
    )
