"""The verb `crosscheck`: floats against the exact backend, and real agents against the map."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

import numeric
from analytic.algebra.balls import decimal, precision
from analytic.algebra.convert import to_ball
from analytic.errors import InputError, LimitError, NotApplicable
from analytic.models.description import Description, checked_model
from analytic.models.model import Model
from analytic.models.polynomials import rationalised
from analytic.models.states import State
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.results.crosscheck import AGENTS, POINT, SMALLEST, Comparison, CrossCheck
from analytic.results.simplex_points import SimplexPoint, SimplexPoints
from analytic.systems.choosing import system_of
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from analytic.verbs.fixed_points import fixed_points
from numeric.agents import check_utterances
from numeric.errors import read_count
from numeric.line.roots import RESOLVED
from numeric.parallel import Workers
from numeric.populations import census, learners_in, piece_of, raised, read_seed
from numeric.protocols import Floats, Status
from numeric.reading import meant

_DIGITS = 20
#: The shares at which every map of two grammars is compared.
_SHARES = (0, *(k / 10 for k in range(1, 10)), 0.123456789012345, 1)
_EXTREMES = (1e-100, 1e-12, 1e-3, 0.999, 0.999999999)
#: In units of 1/sqrt(K) from where f is steepest: from its middle far into both tails.
_OFFSETS = (-15, -5, -1, -0.25, 0, 0.25, 1, 5, 15)


def crosscheck(
    model: Description,
    *,
    agents: int | None = None,
    confidence: float = 0.999,
    seed: int = 0,
    workers: int | None = None,
) -> CrossCheck:
    """Compare the float backend with the exact one: values, slopes, fixed points and stability.

    With `agents`, so many real learners are a third check on the map. A correct map then fails
    with a chance of at most 1 - `confidence`.

    >>> from analytic import Bayes
    >>> check = crosscheck(Bayes(prior=0.6, noise=0.05, K=3))
    >>> check.passed, check.max_error < 1e-13
    (True, True)
    """
    checked_model(model).require_numbers()
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise InputError(f"confidence={confidence} is not between 0 and 1. Use one such as 0.999.")
    count = None if agents is None else read_count("agents", agents, 1, 10**12)
    states, chances, comparisons = (_of_two if model.dimension == 1 else _of_many)(model)
    if count is None:
        return CrossCheck(model, tuple(comparisons))
    by_agents = _compare_agents(model, states, chances, count, confidence, seed, workers)
    return CrossCheck(model, (*comparisons, *by_agents), count, confidence, seed)


def _compare_agents(
    model: Description,
    states: Any,
    chances: Floats,
    count: int,
    confidence: float,
    seed: int,
    workers: int | None,
) -> list[Comparison]:
    """Whether the map's `chances` lie in exact (Clopper-Pearson) intervals around the outcomes.

    The risk of a false alarm, 1 - `confidence`, is divided among all the intervals.
    """
    from scipy.special import betainccinv, betaincinv

    layout, (piece, point) = model.layout, piece_of(model.lower().require_valid(), 0)
    learners = learners_in(piece)
    check_utterances(max(each.K for each in learners), count * len(states) * len(model.simplices))
    stream = np.random.SeedSequence(read_seed(seed))
    heard = layout.read(states)
    if piece.people is None:
        counts = census(learners[0], point, heard, count, stream, Workers(workers))
    else:
        shares, (renewed, kept) = layout.split(heard), piece.people.renewal[point]
        born, rng = np.full(shares.shape[:2], count), np.random.default_rng(stream)
        counts = raised(piece.people, point, shares, born, rng).reshape(heard.shape)
        # The agents are the new speakers alone, so those who stay are taken out of the map.
        chances = ((chances - kept * (heard if chances.ndim > 1 else heard[:, 0])) / renewed).clip(
            0, 1
        )
    if chances.ndim == 1:
        counts, places = counts[:, 0], [f"{model.variable} = {share:.12g}" for share in states]
    else:
        places = [
            f"state {i + 1}, {name}" for i in range(len(states)) for name in model.share_names
        ]
    k, expected, risk = counts.ravel(), chances.ravel(), (1 - confidence) / chances.size / 2
    low = np.where(k > 0, betaincinv(k, count - k + 1, risk), 0)
    high = np.where(k < count, betainccinv(k + 1, count - k, risk), 1)
    observed = k / count
    allowed = np.where(expected < observed, observed - low, high - observed)
    columns = np.array([expected, observed, abs(expected - observed), allowed]).tolist()
    return [Comparison(AGENTS, *row) for row in zip(places, *columns, strict=True)]


def _of_two(model: Description) -> tuple[Any, Floats, Iterator[Comparison]]:
    """States for agents to learn from, the map at those, and the comparisons, made on demand."""
    curve, tolerance, steep = _curve(model), _tolerance(model), _steep_shares(model)

    def comparisons() -> Iterator[Comparison]:
        exact = portrait_of(model, _DIGITS)
        shares = sorted({*_SHARES, *_EXTREMES, *steep, *_landmarks(model, exact)})
        yield from _compare_map(model, curve, shares, tolerance)
        yield from _compare_points(model.variable, exact, numeric.fixed_points(model), tolerance)

    states = sorted({0, 0.25, 0.5, 0.75, 1, *steep[3:6]})
    return states, np.array([_enclosed(curve, share)[0] for share in states], float), comparisons()


def _curve(model: Description) -> Curve | Jump:
    if not model.needs_number_field:
        return curve_of(model)
    values = {n: rationalised(v) for n, v in model.values.items() if n in model.parameters}
    return curve_of(model.subs(**values))


def _size(model: Description) -> int:
    sizes = (getattr(each, "K", 1) for each in getattr(model, "kinds", [model]))
    return max(K if isinstance(K, int) else 1 for K in sizes)


def _tolerance(model: Description) -> float:
    """The relative error that the float backend promises."""
    return 1e-11 if _size(model) <= 10**4 else 1e-9 if _size(model) <= 10**6 else 1e-7


def _steep_shares(model: Description) -> list[float]:
    """Shares around the one at which f is halfway between its ends."""
    low, high = 0.0, 1.0
    middle = numeric.step(model, [low, high]).mean()
    for _ in range(4):
        shares = np.linspace(low, high, 17)
        above = numeric.step(model, shares) > middle
        cell = int((above[1:] != above[0]).argmax())
        low, high = shares[cell : cell + 2].tolist()
    unit = min(0.03, _size(model) ** -0.5)
    return [min(max(round(low + unit * offset, 12), 0), 1) for offset in _OFFSETS]


def _landmarks(model: Description, exact: Portrait) -> list[float]:
    jumps = [float(jump.at) for jump in exact.jumps]
    beside = [math.nextafter(jump, end) for jump in jumps for end in (0, 1)]
    if getattr(model, "fitness", None):  # Weighting the teachers rounds the share that is heard.
        jumps, beside = [], [min(max(at + gap, 0), 1) for at in jumps for gap in (-1e-12, 1e-12)]
    return [*(float(point) for point in exact.points[:20]), *jumps, *beside]


def _enclosed(curve: Curve | Jump, share: float) -> tuple[Any, Any]:
    """f and f' at the number that `share` means. There is no f' on a jump."""
    x = meant(share)
    if isinstance(curve, Jump):
        return curve.known_value(x), curve.kept if curve.side(x) else None
    jet = curve.enclose(x, 64)
    return jet.value, None if jet.slope.is_nan() else jet.slope


def _compare_map(
    model: Description, curve: Curve | Jump, shares: list[float], tolerance: float
) -> Iterator[Comparison]:
    values, slopes = (verb(model, shares).tolist() for verb in (numeric.step, numeric.slope))
    for share, value, slope in zip(shares, values, slopes, strict=True):
        where, (f, df) = f"{model.variable} = {share:.15g}", _enclosed(curve, share)
        if float(f) >= SMALLEST or not 0 <= value < 2 * SMALLEST or not f > 0:
            error = abs(value - float(f)) / max(float(f), SMALLEST)
            yield Comparison("map", where, float(f), value, error, tolerance)
        else:
            yield Comparison("map", where, decimal(f, 3), None, 0, tolerance)
        if df is not None and math.isinf(float(df)):
            yield Comparison(
                "slope", where, str(float(df)), str(slope), float(slope != float(df)), 0
            )
        elif df is not None:
            error = abs(slope - float(df)) / max(abs(float(df)), 1)
            yield Comparison("slope", where, float(df), slope, error, 100 * tolerance)


def _compare_points(
    share: str, exact: Portrait, floats: numeric.FixedPoints, tolerance: float
) -> Iterator[Comparison]:
    """Each exact point must be found unless floats cannot see it, and none may be invented."""
    is_flat = floats.status == Status.UNRESOLVED and not len(floats)
    if exact.continuum or floats.continuum:
        ours, theirs = (
            "a continuum" if c else "no continuum" for c in (exact.continuum, floats.continuum)
        )
        yield Comparison(
            POINT, f"every {share}", ours, None if is_flat else theirs, float(ours != theirs), 0
        )
        return
    gaps = np.array([_gaps(point, floats) for point in exact]).reshape(len(exact), len(floats))
    explained = set()
    for index, point in enumerate(exact):
        where = f"{share} = {point.value.text(12)}"
        scale = min(float(point), float(point.complement))
        # An error in f moves a fixed point by 1/|f' - 1| times as much.
        steepness = 1.0 if point.multiplier is None else abs(float(point.multiplier) - 1)
        allowed = min(10 * tolerance / min(max(steepness, 1e-20), 1), RESOLVED)
        is_faint = steepness < 1e-6 or point.multiplicity not in (1, None) or is_flat
        is_tiny = scale < 1e10 * SMALLEST and point.rational not in (0, 1)
        unseen = Comparison(POINT, where, point.value.text(17), None, 0, allowed)
        absent = Comparison(POINT, where, float(point), "absent", math.inf, 0)
        missing = unseen if is_faint or is_tiny else absent
        if not len(floats):
            yield missing
            continue
        nearest = int(gaps[index].argmin())
        gap, width = float(gaps[index, nearest]), floats.widths[nearest]
        rivals = gaps[:, nearest] <= width + allowed * scale + SMALLEST
        error, found = gap / max(scale, SMALLEST), float(floats.values[nearest])
        if not rivals[index]:
            yield missing
            continue
        explained.add(nearest)
        if rivals.sum() > 1 or is_tiny or (steepness < 1e-3 and error > allowed):
            yield unseen
        else:
            yield Comparison(POINT, where, float(point), found, error, allowed)
            yield Comparison.of_stability(where, point.stability, floats.stability[nearest])
    for index in sorted(set(range(len(floats))) - explained):
        found = float(floats.values[index])
        is_claimed = exact.complete and floats.stability[index] != "undecided"
        yield Comparison(
            POINT, f"{share} = {found:.12g}", "absent", found if is_claimed else None, math.inf, 0
        )


def _gaps(point: FixedPoint, floats: numeric.FixedPoints) -> Floats:
    if float(point) <= 0.5:
        return np.abs(floats.values - float(point))
    return np.abs(floats.complements - float(point.complement))


def _of_many(model: Description) -> tuple[Any, Floats, Iterator[Comparison]]:
    layout, parts, size = model.layout, len(model.simplices), model.simplices[0]
    inside = np.random.default_rng(0).dirichlet(np.ones(size), (2, parts)).reshape(2, -1)
    states = layout.shown(np.vstack([np.tile(np.eye(size)[0], parts), inside]))
    return states, layout.read(numeric.step(model, states)), _compare_many(model)


def _compare_many(model: Description) -> Iterator[Comparison]:
    """The map at several states and, where they can be certified, the fixed points."""
    tolerance, layout = 1e-11 * max(1, _size(model) / 1000), model.layout
    system = system_of(model)
    for where, shares in _states(model):
        with precision(256):
            exact = np.array(list(map(float, system.step(list(map(to_ball, shares))))))
        if np.isnan(exact).any():  # The state is on a jump, which balls cannot place.
            yield Comparison("map", where, "not enclosed", None, 0, tolerance)
            continue
        found = numeric.step(model, layout.shown(np.array(shares, float))).ravel()
        exact = layout.shown(exact).ravel()
        yield _worst("map", where, exact, found, np.maximum(exact, SMALLEST / tolerance), tolerance)
    try:
        certified, floats = fixed_points(model, digits=_DIGITS), numeric.fixed_points(model)
    except (LimitError, NotApplicable):
        yield Comparison(POINT, "any state", "out of reach", None, 0, 0)
        return
    assert isinstance(certified, SimplexPoints)
    states = layout.read(floats.values).reshape(-1, layout.size)
    # The floats of a single learner list whole families, so one point stands for each.
    is_taught = isinstance(model, Model)
    for own in [family[-1] for family in certified.families] if is_taught else certified:
        where = f"{certified.unit} {own.family}"
        exact = np.array(list(map(float, own.shares)))
        gaps = np.abs(states - exact).max(axis=1)
        radius = float(own.spectral_bounds[1])
        # An error in f moves a fixed point by up to about 1/|1 - eigenvalue| times as much.
        allowed = 100 * tolerance / min(max(abs(radius - 1), 1e-9), 1)
        is_excused = abs(radius - 1) < 1e-6 or not (is_taught or floats.ok)
        if is_excused and not (gaps < 1e-9).any():
            yield Comparison(POINT, where, float(exact.max()), None, 0, allowed)
        elif not len(gaps):
            yield Comparison(POINT, where, float(exact.max()), "absent", math.inf, 0)
        else:
            nearest = int(gaps.argmin())
            yield _worst(POINT, where, exact, states[nearest], np.ones(len(exact)), allowed)
            yield from _spectra(own, where, floats.multipliers[nearest], floats.stability[nearest])
    if certified.complete and not certified.continuum and len(floats) > len(certified):
        yield Comparison(POINT, "their number", len(certified), len(floats), math.inf, 0)


def _states(model: Description) -> Iterator[tuple[str, State]]:
    size, parts, rng = model.simplices[0], len(model.simplices), np.random.default_rng(0)
    names = ("ones", "zeros") if model.layout.variables else model.grammars
    weights = {
        "equal shares": [[1] * size] * parts,
        f"only {names[0]}": [[1] + [0] * (size - 1)] * parts,
        f"only {names[-1]}": [[0] * (size - 1) + [1]] * parts,
        f"nearly only {names[1]}": [[1, 10**12] + [1] * (size - 2)] * parts,
    }
    for n in (1, 2, 3):
        weights[f"random state {n}"] = (rng.integers(1, 100, (parts, size)) ** n).tolist()
    for name, lines in weights.items():
        yield name, tuple(Fraction(weight, sum(line)) for line in lines for weight in line)


def _worst(
    quantity: str, where: str, exact: Floats, found: Floats, scale: Floats, tolerance: float
) -> Comparison:
    errors = np.abs(found - exact) / scale
    ours, theirs, error = (float(column[errors.argmax()]) for column in (exact, found, errors))
    return Comparison(quantity, where, ours, theirs, error, tolerance)


def _spectra(point: SimplexPoint, where: str, radius: float, word: str) -> Iterator[Comparison]:
    exact = float(point.spectral_bounds[1])
    # A repeated eigenvalue with too few eigenvectors moves by a root of the rounding error.
    error, allowed = abs(float(radius) - exact) / max(exact, 1), 1e-6
    is_blurred = error > allowed and max(exact, radius) < 0.05
    # Where the map has no derivative, there is no radius to compare.
    seen = None if is_blurred or math.isinf(exact) else float(radius)
    yield Comparison("spectral radius", where, exact, seen, error, allowed)
    yield Comparison.of_stability(where, point.stability, word)
