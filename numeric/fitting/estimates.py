"""One model fitted to counts: its optimum over every K, and the intervals around that."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtri, expit, fdtri

from numeric.errors import InputError, LimitError
from numeric.fitting import quantities
from numeric.fitting.coordinates import END, coordinate_of, unpacked
from numeric.fitting.counts import Counts
from numeric.fitting.descent import descended
from numeric.fitting.likelihood import Candidates, Fittable, Likelihood, deviances, row_deviances
from numeric.fitting.logistic import scatter
from numeric.fitting.profiles import Reach, reach
from numeric.fitting.quantities import Quantity, worked_out
from numeric.fitting.result import Band, Estimate
from numeric.fitting.search import TOLERANCE, optima
from numeric.protocols import Floats, Ints

#: The rise in deviance that bounds a 95% interval.
_RISE = float(chdtri(1, 0.05))
#: An estimate has fewer decimal places than this, if that costs nothing.
_DIGITS = 13
#: The band is profiled at no more dates than this.
_BAND_DATES = 24
#: A population's orbit is followed from its first share, which floats must tell this finely.
_FINEST = 1e-7


def _estimate(value: float, ends: Sequence[float], at_boundary: bool) -> Estimate:
    low, high, *wide = ends
    return Estimate(value, low, high, at_boundary, *(wide or (None, None)))


class Estimation:
    """`models` has the model at each K of its range, or else the one model under None."""

    def __init__(
        self, models: Mapping[int | None, Fittable], rows: Counts, generation: float
    ) -> None:
        self.rows, self.origin = rows, float(rows.dates.min())
        self.problems, self.optima, refusals = {}, {}, []
        for K, model in models.items():
            self.problems[K] = Likelihood(model, rows.pooled, self.origin, generation)
            try:
                self.optima[K] = optima(self.problems[K])
            except InputError as error:
                refusals.append(error)
        if not self.optima:
            raise refusals[0]
        self._settle()

    def _settle(self) -> None:
        """Take the best of the optima, and all that follows from it."""
        # Among equally good values of K, the least is taken.
        least = min(found.deviance[0] for found in self.optima.values())
        self.K = next(K for K, found in self.optima.items() if found.deviance[0] <= least + 1e-7)
        self.problem, self.best = self.problems[self.K], self.optima[self.K].take([0])
        drift = abs(np.diff(self.best.paths[0, [0, -1], :, 0], axis=0) / self.best.nudges[0, -1])
        if self.problem.model.layout.parts and drift.min() < _FINEST:
            raise LimitError(
                f"the best orbit of {self.problem.model} lingers by a watershed for longer than "
                "floats can follow a population. Use later years, or fit its learner alone."
            )
        self._require_resolved()
        self.known = quantities.identification(self.problem, self.best)
        self.values, self.path = self._tidied()
        odds = self.problem.at(self.path, self.rows.dates, self.rows.contexts)
        self.deviance = max(float(row_deviances(self.rows, odds).sum()), 0.0)
        # Log-odds that could not be carried past `END` are those of a share of 0 or 1.
        # The curve is straight in log-odds, so it has that share up to the next generation too.
        for end, contrary in (-END, self.rows.counts), (END, self.rows.totals - self.rows.counts):
            is_end = np.isclose(self.path, end, rtol=1e-12)
            weights = self.problem.at(is_end.astype(float), self.rows.dates, self.rows.contexts)
            if ((weights > 1e-9) & (contrary > 0)).any():
                self.deviance = np.inf
        self.unknowns = self.known.rank + len(self._stairs()) + (len(self.optima) > 1)
        self.dispersion, self.freedom, self.is_wide = scatter(self.rows, odds, self.unknowns)
        wide = [self.dispersion * float(fdtri(1, self.freedom, 0.95))] if self.is_wide else []
        self.levels = [float(self.best.deviance[0]) + rise for rise in (_RISE, *wide)]

    def _require_resolved(self) -> None:
        """Refuse an optimum at which the search stopped only because it had no finer values."""
        problem, here = self.problem, self.best.coordinates[0]
        for i, name in enumerate(problem.names):
            for end in (problem.ranges.least[i], problem.ranges.most[i]):
                if 1e-12 < abs(gap := here[i] - end) < 1e-10:
                    step = np.eye(len(here))[[i]] * gap
                    further = problem.moved(self.best, np.zeros(1, int), step).deviance[0]
                    if abs(further - self.best.deviance[0]) > 1e-3:
                        raise LimitError(
                            f"the best {name} for {problem.model} is nearer to an end of its range "
                            f"than a fit can resolve. Give {name} a value, or a range that stops "
                            "short of its ends."
                        )

    def _stairs(self) -> list[str]:
        """The parameters that have no effect just here, and have one further away."""
        names, ranges, best = self.problem.names, self.problem.ranges, self.best
        stairs, same = [], np.zeros(17, int)
        for index in map(names.index, self.known.idle):
            coordinates = best.coordinates[same]
            coordinates[:, index] = np.linspace(ranges.least[index], ranges.most[index], 17)
            starts, guesses = best.paths[same, 0, :, 0], best.paths[same, 0]
            values, pivots = unpacked(ranges, coordinates)[0], 0 * best.pivots[same]
            paths = self.problem.followed(values, pivots, starts, guesses)
            found = deviances(self.problem.rows, paths)
            found = found[np.isfinite(found)]
            stairs += [names[index]] * bool((abs(found - found[:1]) > 1e-6).any())
        return stairs

    def _tidied(self) -> tuple[Floats, Floats]:
        """The best values as the shortest decimals that fit as well, and the paths from them."""
        problem, best = self.problem, self.best
        values, path, pivots = best.values[0, 0], best.paths[0, 0], best.pivots[0]
        anchors = path[np.arange(len(pivots)), pivots].clip(-END, END)
        ends = np.where((pivots == 0) & (abs(anchors) > 10), np.sign(anchors) * END, anchors)
        shares, same = np.repeat([ends, anchors], _DIGITS, axis=0), np.zeros(2 * _DIGITS, int)
        is_idle = np.isin(problem.names, self.known.idle)
        for chosen in [~is_idle, *np.diag(is_idle)[is_idle]]:
            rounded = [[round(v, digits) for v in values.tolist()] for digits in range(_DIGITS)]
            tried = np.where(chosen, rounded * 2, values)
            tried = tried.clip(problem.ranges.low, problem.ranges.high)
            paths = problem.followed(tried, best.pivots[same], shares, best.paths[same, 0])
            if (is_good := deviances(problem.rows, paths) <= best.deviance[0] + 1e-8).any():
                values, path = tried[is_good.argmax()], paths[is_good.argmax()]
        return values, path

    def _origins(self, level: float) -> Iterator[tuple[int | None, Candidates]]:
        """For each K, the optima under the level, with few of those that are the same."""
        for K, found in self.optima.items():
            if len(rows := np.flatnonzero(found.deviance <= level)):
                own = found.coordinates[rows, : len(self.problem.names)].round(1)
                distinct = np.flatnonzero(np.diff(found.deviance[rows], prepend=-np.inf) > 1e-4)
                yield K, found.take(np.unique([*distinct, *own.argmin(0), *own.argmax(0)]))

    def _named(self) -> dict[str, Quantity]:
        problem = self.problem
        named = {
            name: quantities.parameter(problem.ranges, i) for i, name in enumerate(problem.names)
        }
        named |= self.known.combinations
        for context, name in enumerate(self.rows.names):
            key = f"start[{name}]" if name else "start"
            if key in named:
                raise InputError("start is a fit's name for the first share. Rename the parameter.")
            named[key] = quantities.share(problem, self.origin, context, self.path[context, 0])
        return named

    @cached_property
    def _reaches(self) -> list[dict[int | None, Reach]]:
        """For each level, the profiles at each K. One that meets a better optimum begins anew."""
        while True:
            named = list(self._named().values())
            found = [
                {K: reach(self.problems[K], own, named, level) for K, own in self._origins(level)}
                for level in self.levels
            ]
            K, met = min(
                ((K, own.best) for each in found for K, own in each.items()),
                key=lambda pair: float(pair[1].deviance[0]),
            )
            if met.deviance[0] > self.best.deviance[0] - 1e-4 - 1e-7 * self.best.deviance[0]:
                return [{K: self._settled(own) for K, own in each.items()} for each in found]
            better = descended(self.problems[K], met, TOLERANCE)
            self.optima[K] = Candidates.joined([better, self.optima[K]])
            self._settle()

    def _settled(self, found: Reach) -> Reach:
        if not found.is_settled:
            raise LimitError(
                f"the intervals of {self.problem.model} do not settle, for its likelihood is too "
                "rough. Give some parameters values or narrower ranges."
            )
        return found

    def estimates(self) -> tuple[dict[str, Estimate], tuple[str, ...]]:
        """Every estimate, and the parameters that are not identified."""
        if np.isinf(self.deviance):
            raise InputError(
                f"even at its best, {self.problem.model} loses a form that the counts still have. "
                "Use a smaller K, another learner, or fewer years."
            )
        reaches, problem = self._reaches, self.problem
        stairs = self._stairs()
        loose = [n for n in problem.names if n in (*self.known.offset, *self.known.idle)]
        own, least = reaches[0][self.K], self.best.deviance[0]
        # A stair is a finding only if it does not cover the whole range.
        limits = np.column_stack(problem.ranges[:2])
        for index in map(problem.names.index, tuple(stairs)):
            covers_range = (own.ends[index] == limits[index]).all()
            if covers_range and own.deviances[index].max() < least + 1e-5:
                stairs.remove(problem.names[index])
        unidentified = tuple(name for name in loose if name not in stairs)
        edges, count = self._at_edges(), len(problem.names)
        estimates = {}
        for index, (name, quantity) in enumerate(self._named().items()):
            recipe = np.array(quantity.recipe, float)
            soft = worked_out(problem.ranges, recipe, self.values, self.path)
            value = float(self.values[index]) if index < count else quantity.shown(soft)
            ends: list[float] = []
            for each in reaches:
                lows, highs = np.array([own.ends[index] for own in each.values()]).T
                low, high = quantity.shown(lows.min()), quantity.shown(highs.max())
                ends += min(low, value), max(high, value)
            is_limit = own.ends[index] == (quantity.least, quantity.most)
            is_end = (is_limit & (own.deviances[index] < least + 1e-5)).any()
            is_end |= index < count and edges[index]
            is_end &= name not in loose
            if index < count and name not in unidentified:
                is_end |= value in (problem.ranges.low[index], problem.ranges.high[index])
            estimates[name] = _estimate(value, ends, bool(is_end))
        if self.K is None:
            return estimates, unidentified
        sizes = [pick(K or 0 for K in each) for each in reaches for pick in (min, max)]
        is_end = self.K in (min(K or 0 for K in self.optima), max(K or 0 for K in self.optima))
        own_K = {"K": _estimate(self.K, sizes, is_end and len(self.optima) > 1)}
        at_each = [found.deviance[0] for found in self.optima.values()]
        is_idle = len(at_each) > 1 and bool(np.ptp(at_each) < 1e-6)
        items = list(estimates.items())
        return dict(items[:count]) | own_K | dict(items[count:]), unidentified + ("K",) * is_idle

    def _at_edges(self) -> list[bool]:
        """For each parameter, whether a slight change of it leaves no model."""
        ranges, count = self.problem.ranges, len(self.problem.names)
        if not count:
            return []
        steps = np.vstack([np.eye(count), -np.eye(count)]) * 1e-4
        here = [coordinate_of(ranges, *own) for own in enumerate(self.values)]
        is_invalid = self.problem.invalid(unpacked(ranges, here + steps)[0])
        return [bool(own.any()) for own in is_invalid.reshape(2, count).T]

    def band(self, dates: Floats, context: int) -> Band:
        """The band is the envelope of the curves at the ends of the profiles of the share."""
        problem, level = self.problem, self.levels[-1]
        length = max(problem.generations(dates), problem.length)

        def odds(own: Likelihood, values: Floats, pivots: Ints, paths: Floats) -> Floats:
            anchors = np.take_along_axis(paths, pivots[..., None], axis=2)[..., 0]
            longer = np.pad(paths, ((0, 0), (0, 0), (0, length - paths.shape[2])))
            if length > problem.length:
                longer = own.followed(values, pivots, anchors.clip(-END, END), longer)
            return own.at(longer, dates, context)

        fitted = odds(problem, self.values[None], self.best.pivots, self.path[None])[0]
        last = self.origin + (problem.length - 1) * problem.generation
        chosen = np.unique(np.minimum(dates, last))
        there = problem.at(self.path, chosen, context)
        rows = np.flatnonzero(abs(there) < 30)
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _BAND_DATES)).round().astype(int)]
        shares = [quantities.share(problem, chosen[row], context, there[row]) for row in rows]
        curves = [fitted[None]]
        for K, origins in self._origins(level):
            own, ends = self.problems[K], [self._reaches[-1][K].extremes]
            own.steps = 0
            ends += [self._settled(reach(own, origins, shares, level)).extremes] if shares else []
            found = Candidates.joined(ends)
            curves.append(odds(own, found.values[:, 0], found.pivots, found.paths[:, 0]))
        every = np.vstack(curves)
        return Band(*expit([fitted, np.nanmin(every, axis=0), np.nanmax(every, axis=0)]))
