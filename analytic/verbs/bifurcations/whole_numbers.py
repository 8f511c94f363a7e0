"""Where the portrait changes with a whole number, such as K or the number of teachers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.ranges import Domain
from analytic.progress import counted
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.bifurcations import Bifurcations, Phase, signature
from analytic.systems.line.curves import check_work
from analytic.verbs.fixed_points import fixed_points

#: The limits on the number of values, and on the sum of √K over them.
MAX_VALUES = 2_500
MAX_WORK = 100_000


def whole_values(model: Description, name: str, ends: Domain | None) -> list[int]:
    """The values in a closed range. Of K and teachers, the second must divide the first."""
    assert isinstance(model, Model)
    K = model.K if isinstance(model.K, int) else None
    if ends is None and (name != "teachers" or K is None):
        raise InputError(f"{name} has no range of its own. Give one, as in {name}=1..20.")
    low, high = map(int, ends or (1, K or 1))
    teachers = model.subs(K=None).teachers if name == "K" else None
    values: Sequence[int] = range(low + -low % (teachers or 1), high + 1, teachers or 1)
    if name == "teachers" and K is not None:
        small = [d for d in range(1, int(K**0.5) + 2) if K % d == 0]
        values = sorted({d for d in (*small, *(K // d for d in small)) if low <= d <= high})
    if not values:
        raise InputError(
            f"{name}={low}..{high} holds no value at which teachers divides K. Use a wider range."
        )
    if values[-1] - values[0] >= MAX_VALUES * (teachers or 1) and isinstance(values, range):
        raise LimitError(
            f"{name}={low}..{high} holds more than {MAX_VALUES:,} values, which is the limit. "
            "Use a narrower range."
        )
    if name == "K" and sum(value**0.5 for value in values) > MAX_WORK:
        raise LimitError(f"K={low}..{high} is past the limit on certified work. Use fewer values.")
    return list(values)


def in_whole_numbers(
    model: Description, name: str, values: Sequence[int], digits: int
) -> Bifurcations:
    """A jump is listed at the first value that has the new portrait."""
    models = [model.subs(**{name: value}) for value in values]
    models[0].require_numbers()
    check_work(models[-1], digits)
    # The last is the likeliest to be refused, so it goes first.
    portraits = [
        fixed_points(each, digits=digits) for each in counted(f"trying each {name}", models[::-1])
    ][::-1]
    numbers, phases = [Real.of(value).refine(digits) for value in values], []
    for _, group in groupby(range(len(values)), lambda index: signature(portraits[index])):
        first, *rest = group
        span = Interval(numbers[first], numbers[max(rest, default=first)])
        phases.append(Phase(span, numbers[first], portraits[first]))
    return Bifurcations(
        model,
        name,
        Interval(numbers[0], numbers[-1]),
        tuple(Bifurcation(phase.sample, Kind.JUMP) for phase in phases[1:]),
        tuple(phases),
        unresolved=tuple(
            Interval(n, n) for n, p in zip(numbers, portraits, strict=True) if p.exit_status
        ),
    )
