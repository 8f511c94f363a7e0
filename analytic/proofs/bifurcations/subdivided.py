"""The bifurcations of a polynomial family whose discriminant is out of reach.

A bifurcation solves two equations: f = x, and f' = 1 or f' = -1. The plane of x and the parameter
is cut into rectangles until each is clear. A rectangle is *clear* if one of the equations has no
zero in it, or if it holds a certified solution and their Jacobian is regular throughout, which
allows no other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from analytic.algebra import balls
from analytic.algebra.bernstein_rectangles import Patch, Rectangle, uncleared
from analytic.algebra.intervals import Interval, hull, united
from analytic.algebra.real import Real
from analytic.proofs.bifurcations.certified import Guess, Pair, certify
from analytic.proofs.bifurcations.elimination import may_flip, with_line_events
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind
from analytic.systems.families.family import Family

#: The most rectangles, and the limit on their number times the work of cutting one.
MAX_RECTANGLES = 3_000
MAX_WORK = 1e9
_MAX_ATTEMPTS = 40


#: Says where a bifurcation of some kind seems to be, searching from a given x and parameter.
Guide = Callable[[Family, Kind, Pair], Guess | None]


def by_subdivision(family: Family, span: Interval, guide: Guide) -> Findings:
    """Every bifurcation in `span`. A poor `guide` can only leave more of it unresolved."""
    exact = family.exact
    assert exact is not None
    on_lines, G = with_line_events(exact, span, []), exact.branches
    n, m = (int(degree) + 1 for degree in G.degrees())
    budget = min(MAX_RECTANGLES, int(MAX_WORK / (n * m * (n + m + 100))))
    events, unresolved = list(on_lines), []
    systems = [(Kind.FOLD, G.derivative(0))] + [(Kind.FLIP, exact.flip)] * may_flip(exact, span)
    for kind, second in systems:
        # At a pitchfork on a line the other branch turns, and so solves the equations of a fold.
        known = [e for e in on_lines if kind == Kind.FOLD and e.kind == Kind.PITCHFORK]
        hunt = _Hunt(kind, hull(span), family, guide, known[:])
        unresolved += uncleared([G, second], span, hunt.is_clear, budget)
        events += [event for event in hunt.found[len(known) :] if event.value in span]
    return Findings(events, united(unresolved))


@dataclass
class _Hunt:
    """The bifurcations of one kind that have been certified so far, and the search for more."""

    kind: Kind
    ends: tuple[Fraction, Fraction]
    family: Family
    guide: Guide
    found: list[Bifurcation]
    attempts: int = 0

    def is_clear(self, rectangle: Rectangle, patches: Sequence[Patch]) -> bool:
        if any(patch.is_nonzero(rectangle) for patch in patches):
            return True
        first, second = patches
        turn = first.slope(1) * second.slope(0)
        if self.kind == Kind.FOLD and not balls.sign(turn):
            return False
        if not balls.sign(first.slope(0) * second.slope(1) - turn):
            return False
        low, high = self.ends
        ranges = rectangle.x, tuple(low + (high - low) * end for end in rectangle.t)
        if not self._holds_one(ranges, margin=2) and self.attempts < _MAX_ATTEMPTS:
            self.attempts += 1
            self._look_from(*((start + stop) / 2 for start, stop in ranges))
        return self._holds_one(ranges, margin=0)

    def _holds_one(self, ranges: Sequence[Sequence[Fraction]], margin: int) -> bool:
        def holds(number: Real | None, low: Fraction, high: Fraction) -> bool:
            assert number is not None
            slack = margin * (high - low)
            return low - slack <= number.bounds[0] and number.bounds[1] <= high + slack

        return any(holds(e.at, *ranges[0]) and holds(e.value, *ranges[1]) for e in self.found)

    def _look_from(self, x: Fraction, t: Fraction) -> None:
        solution = certify(self.family, self.kind, self.guide(self.family, self.kind, (x, t)))
        for event in solution.events() if solution else ():
            # One that is on a line, or already known, must not be listed twice.
            is_new = not any(
                _meets(event.at, e.at) and _meets(event.value, e.value) for e in self.found
            )
            if is_new and not any(_meets(event.at, Real(c)) for c in self.family.lines):
                self.found.append(event)


def _meets(first: Real | None, second: Real | None) -> bool:
    assert first is not None and second is not None
    return first.bounds[0] <= second.bounds[1] and second.bounds[0] <= first.bounds[1]
