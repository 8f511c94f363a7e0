"""Proving a claim on a closed box of parameters, and of x if the claim names it, by subdivision.

The claim is first written as comparisons of terms with zero, in which each value of f or df is a
symbol. On a part of the box, bounds on the map say which signs each term can take, and which counts
are possible. The part is settled if the claim holds for all of them. So a border across which the
two sides of a comparison change places is left undecided, unless the claim holds on both sides.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from analytic.algebra.cells_roots import Census
from analytic.algebra.convert import to_fraction
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.intervals import Range, finite_ends
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.algebra.subdivide import subdivide
from analytic.errors import InputError, LangdynError
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Number, Power, Product, Sum, Symbol
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero, univariate
from analytic.proofs.claims.boxed_counts import Counting, RolleCounting
from analytic.proofs.claims.boxed_states import Following, blurs_at, stabilities_in
from analytic.signs.sign_oracle import whole_K
from analytic.signs.syntax import (
    ALWAYS,
    COUNT,
    STABLE_COUNT,
    Atom,
    Claim,
    ClaimCall,
    Compound,
    Property,
    SignTest,
    StateTerm,
    Unsettled,
    atoms,
    calls_in,
    conjuncts,
    has_counts,
    shares_in,
    truth,
)
from analytic.systems.families.box_values import InBox, are_thin, in_batches
from analytic.systems.families.boxes import (
    StateSpace,
    derivatives_of,
    is_fixed_by_symmetry,
    space_of,
)
from analytic.systems.families.enclosures import UNIT, constant

Sides = Mapping[str, tuple[Fraction, Fraction]]
#: The truth that an atom is known to have throughout the box, or else None.
Known = Callable[[Atom], bool | None]
#: The limit on the boxes and cells that are bounded, and the shortest side that is cut.
_BUDGET, _FINEST = 150_000, 2.0**-30
#: The length of a side counts for so many times less than its blur.
_SLIGHT = 2
#: The most terms whose signs are tried one by one, because the claim asks for each more than once.
_MOST_SHARED = 5
#: The signs that a term can take are a number, with a bit for each. If it may be undefined it is 0.
_SIGNS = [tuple(sign for sign in (-1, 0, 1) if bits >> sign + 1 & 1) for bits in range(8)]
_LINES = ZERO, expression(Fraction(1, 2)), ONE
_NEVER = Compound("or", ())
#: A term whose sign is never known. It stands for whether a marginal point attracts.
_OPEN = Symbol("#open")


def box_of(model: Description, domain: Mapping[str, Range], assumption: Claim) -> Sides | None:
    """A closed box with an inside, outside which the assumption fails."""
    box = {name: list(finite_ends(span)) for name, span in domain.items()}
    for part, (name, ends) in product(conjuncts(assumption), box.items()):
        if not isinstance(part, SignTest) or calls_in(part):
            continue
        with suppress(InputError):
            if (term := _with_values(model, part.term)).names == {name} and term.is_total:
                top, bottom = univariate(term, name)
                if top.degree() == 1 and not bottom.degree():
                    root, way = to_fraction(-top[0] / top[1]), 1 if top[1] * bottom[0] > 0 else -1
                    for k, (side, inner) in enumerate(((-way, max), (way, min))):
                        if side not in part.signs:
                            ends[k] = inner(end for end in (ends[k], root) if end is not None)
    found = {n: (a, b) for n, (a, b) in box.items() if a is not None and b is not None and a < b}
    return found if len(found) == len(box) else None


def _with_values(model: Description, term: Expr) -> Expr:
    return model.resolve(term).substitute({"K": expression(K)} if (K := whole_K(model)) else {})


def _either(*parts: Claim) -> Claim:
    return Compound("or", parts)


def _not(claim: Claim) -> Claim:
    return Compound("not", (claim,))


def _kind(name: str, stable: Claim, unstable: Claim) -> Claim:
    """What the property of this name says of a point that is fixed."""
    kinds = {"fixed": ALWAYS, "stable": stable, "unstable": unstable}
    kinds["marginal"] = _not(_either(stable, unstable))
    kinds["attracts"] = _either(stable, Compound("and", (_not(unstable), SignTest(_OPEN, (1,)))))
    return kinds[name]


class _Part(NamedTuple):
    """The low and high end of each side, and the cells of states if fixed points are counted."""

    ends: Floats
    cells: Floats


class BoxSearch:
    """The search of one box, every point inside which must be a model.

    Raises `Unsettled` if the map or the claim has no bounds.
    """

    def __init__(
        self, model: Description, claim: Claim, assumption: Claim, box: Sides, known: Known
    ) -> None:
        self._model, self._box, self._known = model, box, cache(known)
        #: The symbol for each call, the inner ones first, and the terms that are compared.
        self._calls: dict[ClaimCall, Symbol] = {}
        self._terms: list[Expr] = []
        #: The symbol for the spectral radius less 1 at each state, by its coordinates.
        self._states: dict[tuple[Expr, ...], Symbol] = {}
        self._derivatives = derivatives_of(model) if model.dimension == 1 else None
        try:
            self._assumed, wanted = self._compared(assumption), self._compared(claim)
            self._wanted = _either(_not(self._assumed), wanted, *map(_not, self._facts()))
        except LangdynError as error:
            raise Unsettled(str(error)) from None
        asked = [self._terms.index(atom.term) for atom in atoms(self._wanted)]
        self._shared = [k for k in range(len(self._terms)) if asked.count(k) > 1]
        self._counting = self._counter() if has_counts(self._wanted) else None
        if self._derivatives is None and any(call.function != "abs" for call in self._calls):
            raise Unsettled("the map has no bounds on a box")
        #: Whether the assumption was seen to hold somewhere.
        self.has_point = False
        self._answers: dict[tuple[int, ...], tuple[bool | None, bool | None]] = {}

    @cached_property
    def _space(self) -> StateSpace:
        if self._model.dimension == 1 or (space := space_of(self._model)) is None:
            raise Unsettled("the map has no bounds on a box")
        return space

    def _counter(self) -> Counting:
        if self._derivatives is not None:
            return RolleCounting(self._derivatives, [self._is_fixed(ZERO), self._is_fixed(ONE)])
        names = {name for term in self._terms for name in term.names}
        return Following(self._space, (COUNT in names, STABLE_COUNT in names))

    def _is_fixed(self, share: Expr) -> bool:
        return bool(self._known(Property(share, "fixed")))

    def _compared(self, claim: Claim) -> Claim:
        """The same claim in comparisons alone. Terms that are equal or opposite become one."""
        if isinstance(claim, Compound):
            return Compound(claim.connective, tuple(map(self._compared, claim.parts)))
        if isinstance(claim, Property) and isinstance(claim.term, StateTerm):
            return self._of_state(claim, claim.term)
        is_open = shares_in(claim) or has_counts(claim)
        if is_open and (answer := self._known(claim)) is not None:
            return ALWAYS if answer else _NEVER
        if isinstance(claim, SignTest):
            return self._test(self._plain(claim.term), claim.signs)
        slope = ClaimCall("df", claim.term)
        below, above = (SignTest(slope + side, (side,)) for side in (-1, 1))
        stable = Compound("and", (below, above))
        unstable = _either(*(SignTest(slope + side, (-side,)) for side in (-1, 1)))
        fixed = SignTest(ClaimCall("f", claim.term) - claim.term, (0,))
        return self._compared(Compound("and", (fixed, _kind(claim.name, stable, unstable))))

    def _of_state(self, claim: Property, state: StateTerm) -> Claim:
        """A state that is fixed throughout has a symbol for its spectral radius less 1. Exact
        signs come first, unless symmetry fixes the state: they may take long to find."""
        is_even = len(state.advanced) in (0, len(self._model.simplices))
        if not (is_even and is_fixed_by_symmetry(self._model, state.shares, state.is_next)):
            if (answer := self._known(claim)) is not None:
                return ALWAYS if answer else _NEVER
            if state.is_next or not self._known(Property(state, "fixed")):
                raise Unsettled("the state is not fixed throughout the box")
        if claim.name == "fixed":
            return ALWAYS
        shares = [_with_values(self._model, share) for share in state.shares]
        if not all(share.is_total and share.names <= self._box.keys() for share in shares):
            raise Unsettled("the state may be undefined")
        radius = Symbol(f"#radius{len(self._states)}")
        radius = self._states.setdefault(tuple(self._space.place(shares)), radius)
        stable, unstable = (SignTest(radius, (side,)) for side in (-1, 1))
        return self._compared(_kind(claim.name, stable, unstable))

    def _at_state(self, place: Sequence[Expr], values: InBox) -> Intervals:
        """The slopes of the step."""
        point = Intervals.stacked(list(map(values.tight, place)))
        return in_batches(self._space.step, point, values)[1]

    def _test(self, term: Expr, signs: tuple[int, ...]) -> Claim:
        if term.is_total and is_zero(term):
            term = ZERO
        if isinstance(term, Number):
            return ALWAYS if (term.value > 0) - (term.value < 0) in signs else _NEVER
        for known, side in product(self._terms, (1, -1)):
            if term.is_total and known.is_total and is_zero(term - side * known):
                return SignTest(known, tuple(side * sign for sign in signs))
        self._terms += [] if term in self._terms else [term]
        return SignTest(term, signs)

    def _plain(self, term: Expr) -> Expr:
        """The term with the model's values put in, and with a symbol for each call."""
        parts = tuple(map(self._plain, term.parts))
        if isinstance(term, Sum | Product):
            return type(term)(parts).substitute({})
        if isinstance(term, Power):
            if Power(*parts).whole is None:
                raise Unsettled("an exponent is not a whole number")
            return Power(*parts).substitute({})
        if not isinstance(term, ClaimCall):
            return _with_values(self._model, term)
        (share,) = parts
        if has_counts(share) or not share.is_total:
            raise Unsettled("a call holds a count, or may be undefined")
        if term.function != "abs":
            is_share = getattr(term.share, "function", None) == "f" or all(
                self._known(SignTest(gap, (0, 1))) for gap in (term.share, 1 - term.share)
            )
            if not is_share:
                raise Unsettled("the map may be asked for outside [0, 1]")
            if term.function == "f" and not calls_in(term.share) and self._is_fixed(term.share):
                return share
        return self._symbol(term.function, share)

    def _symbol(self, function: str, share: Expr) -> Symbol:
        return self._calls.setdefault(ClaimCall(function, share), Symbol(f"#{len(self._calls)}"))

    def _facts(self) -> Iterator[Claim]:
        """What holds throughout, and what bounds cannot show where a term is close to zero.

        If c is always fixed, f(x) - x is x - c times a slope less 1, by the mean value theorem.
        """
        for name, (low, high) in self._box.items():
            for term, signs in ((Symbol(name) - low, (0, 1)), (Symbol(name) - high, (-1, 0))):
                yield self._test(term, signs)
        x = Symbol(self._model.variable) if self._derivatives else ZERO
        for call, symbol in list(self._calls.items()):
            if call.function == "f":
                yield from (self._test(gap, (0, 1)) for gap in (symbol, 1 - symbol))
            for line in filter(self._is_fixed, _LINES) if call == ClaimCall("f", x) else ():
                chord = self._symbol("chord", line) - 1
                for way, side in product((-1, 1), (-1, 0, 1)):
                    premises = self._test(chord, (way,)), self._test(x - line, (side,))
                    yield _either(*map(_not, premises), self._test(symbol - x, (way * side,)))

    def doubtful(
        self, suspect: Callable[[Mapping[str, Fraction]], object], is_brief: bool = False
    ) -> list[Sides]:
        """The parts on which the claim could not be proved. `suspect` is told of points at which
        bounds show that it fails. A brief search is for where there is another route."""
        counting = self._counting

        def prune(parts: list[_Part]) -> list[_Part] | None:
            ends = np.stack([part.ends for part in parts], 1)
            values = InBox(list(self._box), Intervals(*ends))
            found = [([Census(0, 0)], part.cells) for part in parts]
            if counting:
                found = counting.examine(values, [part.cells for part in parts])
            signs, left, failed = self._signs(values), [], []
            for row, (possible, cells) in enumerate(found):
                rows = map(signs, possible) if possible else [signs(None)]
                assumed, answers = map(set, zip(*(self._holds(r[row]) for r in rows), strict=True))
                self.has_point |= assumed == {True}
                if answers != {True}:
                    left.append(_Part(parts[row].ends, cells))
                    failed += left[-1:] * (answers == {False})
            for part in failed[:: len(failed) // 3 + 1]:
                suspect(inner_point(self._sides(part)))
            return left or None

        def cut(parts: list[_Part]) -> list[list[_Part]]:
            halves = self._halves(parts)
            return [halves] if halves else []

        def size(parts: list[_Part]) -> int:
            return 2 * sum(1 + (counting.size(part.cells) if counting else 0) for part in parts)

        lows, highs = ([constant(span[k]).ends[k] for span in self._box.values()] for k in (0, 1))
        first = _Part(np.array([lows, highs]), counting.first if counting else np.empty(0))
        with np.errstate(all="ignore"):
            left = subdivide(
                [[first]], prune, cut, budget=_BUDGET // (30 if is_brief else 1), size=size
            )
        return [self._sides(part) for parts in left for part in parts]

    def _sides(self, part: _Part) -> Sides:
        pairs = zip(self._box.items(), part.ends.T.tolist(), strict=True)
        return {n: (max(a, Fraction(c)), min(b, Fraction(d))) for (n, (a, b)), (c, d) in pairs}

    def _halves(self, parts: list[_Part]) -> list[_Part]:
        """Cells are cut while that helps, and then the side of the box that blurs the map most, or
        else the longest. There are no halves if some part is too small to cut."""
        counting, (low, high) = self._counting, np.stack([part.ends for part in parts], 1)
        sides, found, rows = (high - low) / np.maximum(1, np.maximum(-low, high)), [], []
        if (sides.max(-1) < _FINEST).any():
            return []
        for row, part in enumerate(parts):
            cells = counting.finer(part.cells, float(sides[row].max())) if counting else part.cells
            if counting and counting.size(cells) > counting.size(part.cells):
                found.append(_Part(part.ends, cells))
            else:
                rows.append((row, cells))
        if not rows:
            return found
        own, listed = (list(column) for column in zip(*rows, strict=True))
        gains, values = sides[own], InBox(list(self._box), Intervals(low[own], high[own]))
        blurs = counting.blurs(values, listed) if counting else None
        if self._states and not counting:
            slopes = partial(self._at_state, next(iter(self._states)))
            blurs = blurs_at(lambda box: slopes(box).sum(), values, np.arange(len(own)))
        if blurs is not None:
            blurs = np.nan_to_num(blurs / blurs.max(-1, keepdims=True), nan=1.0)
            gains = blurs + gains / gains.max(-1, keepdims=True) / _SLIGHT
        gains = np.where(are_thin(values.positions), -1, gains)
        for row, cells, k in zip(own, listed, gains.argmax(-1), strict=True):
            lower, upper = parts[row].ends.copy(), parts[row].ends.copy()
            lower[1, k] = upper[0, k] = (low[row, k] + high[row, k]) / 2
            found += [_Part(lower, cells), _Part(upper, cells)]
        return found

    def _signs(self, box: InBox) -> Callable[[Census | None], list[tuple[int, ...]]]:
        """From the counts, if they are known, to the signs of the terms on each box."""
        values, derivatives = InBox(box.names, box.positions), self._derivatives
        free = list(self._model.free)
        parameters = InBox(
            free or ["#"], Intervals.stacked([box.ranges[n] for n in free] or [box.t])
        )

        @cache
        def jet(*shares: Expr) -> list[Intervals]:
            """f and df anywhere between these shares."""
            assert derivatives is not None
            x = values.of(shares[0]).hull(values.of(shares[-1])).meet(UNIT)
            return in_batches(lambda at, own: derivatives(at, own, 1), x, parameters)

        for call, symbol in self._calls.items():
            if call.function == "abs":
                own = values.of(call.share)
                value = Intervals(np.maximum(np.maximum(own.low, -own.high), 0), own.magnitude)
            elif call.function == "chord":
                value = jet(call.share, Symbol(self._model.variable))[1]
            else:
                value = jet(call.share)[call.function == "df"]
            values.ranges[symbol.name] = value
        for place, symbol in self._states.items():
            is_stable, is_unstable = stabilities_in(self._space, self._at_state(place, box), box)
            values.ranges[symbol.name] = Intervals(2.0 * is_unstable - 1, 1 - 2.0 * is_stable)

        @cache
        def bits(term: Expr) -> list[int]:
            if has_counts(term) or _OPEN.name in term.names:
                return [0] * len(box.t)
            if isinstance(term, Number):
                return [1 << (term.value > 0) + (term.value >= 0)] * len(box.t)
            low, high = values.of(term).ends
            found = (low < 0) + 2 * ((low <= 0) & (high >= 0)) + 4 * (high > 0)
            return list(map(int, found * (low <= high)))

        @cache
        def signs(census: Census | None) -> list[tuple[int, ...]]:
            counts = dict(zip((COUNT, STABLE_COUNT), map(expression, census or ()), strict=False))
            try:
                return list(zip(*(bits(t.substitute(counts)) for t in self._terms), strict=True))
            except LangdynError:  # A term divides by zero at these counts.
                return signs(None)

        return signs

    def _holds(self, row: tuple[int, ...]) -> tuple[bool | None, bool | None]:
        """Whether the assumption holds, and whether it implies the claim. Each is None unless it is
        the same for all signs that the terms can take."""
        if row not in self._answers:
            signs = [_SIGNS[bits] for bits in row]
            shared = [k for k in self._shared if len(signs[k]) > 1][:_MOST_SHARED]
            answers = set()
            for choice in product(*(signs[k] for k in shared)):
                chosen = {k: (sign,) for k, sign in zip(shared, choice, strict=True)}
                own = [chosen.get(k, possible) for k, possible in enumerate(signs)]
                answers.add(self._truth(self._wanted, own))
            answer = answers.pop() if len(answers) == 1 else None
            self._answers[row] = self._truth(self._assumed, signs), answer
        return self._answers[row]

    def _truth(self, claim: Claim, signs: Sequence[tuple[int, ...]]) -> bool | None:
        possible = dict(zip(self._terms, signs, strict=True))

        def of_atom(atom: Atom) -> bool:
            assert isinstance(atom, SignTest)
            answers = {sign in atom.signs for sign in possible[atom.term]}
            if len(answers) != 1:
                raise Unsettled("the sign is not known")
            return answers.pop()

        try:
            return truth(claim, of_atom)
        except Unsettled:
            return None


def inner_point(sides: Sides) -> dict[str, Fraction]:
    """A short fraction inside each side."""
    return {name: fraction_between(Real(low), Real(high)) for name, (low, high) in sides.items()}
