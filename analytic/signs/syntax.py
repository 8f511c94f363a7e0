"""The language of claims, and what its connectives mean where a part is undefined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from analytic.errors import InputError, LangdynError, quoted, suggestion
from analytic.models.expression import Expr, Parser, Power, Symbol, is_function
from analytic.models.tokens import Token

COUNT, STABLE_COUNT = "#count", "#stable_count"
FUNCTIONS = ("f", "df", "abs")
PROPERTIES = ("fixed", "stable", "unstable", "marginal", "attracts")
_CONNECTIVES = ("not", "and", "or", "implies", "iff")
#: The signs of left - right at which each comparison holds.
_RELATIONS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
_RELATIONS |= {"≤": (-1, 0), "=": (0,), "≠": (-1, 1), "≥": (0, 1)}


class Undefined(Exception):
    """The model or the claim has no meaning at a point. The argument says why."""


class Unsettled(Exception):
    """The method at hand cannot answer. The argument says why."""


@dataclass(frozen=True, repr=False)
class ClaimCall(Expr):
    """f or df at a share, or abs of any number."""

    function: str
    share: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.share,)

    @property
    def is_total(self) -> bool:
        return self.function == "abs" and self.share.is_total

    def __str__(self) -> str:
        return f"{self.function}({self.share})"


@dataclass(frozen=True, repr=False)
class StateTerm(Expr):
    """All the shares of a state in several variables."""

    shares: tuple[Expr, ...]
    #: The communities whose shares stand for what their own learners make of them. The state counts
    #: as fixed only if those learners hear that as the same. A lone population is community 0.
    advanced: tuple[int, ...] = ()

    @property
    def is_next(self) -> bool:
        return bool(self.advanced)

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.shares

    def __str__(self) -> str:
        return ", ".join(map(str, self.shares))


@dataclass(frozen=True)
class SignTest:
    """The sign of `term` is one of `signs`."""

    term: Expr
    signs: tuple[int, ...]


@dataclass(frozen=True)
class Property:
    """The share or state `term` is fixed, stable and so on."""

    term: Expr
    name: str


@dataclass(frozen=True)
class Compound:
    """`not` of one part, `and` or `or` of any number, or `iff` of two or more."""

    connective: str
    parts: tuple[Claim, ...]


Atom = SignTest | Property
Claim = Atom | Compound
StateReader = Callable[[str], StateTerm]
#: The assumption that assumes nothing.
ALWAYS = Compound("and", ())


def atoms(claim: Claim) -> Iterator[Atom]:
    if isinstance(claim, Compound):
        for part in claim.parts:
            yield from atoms(part)
    else:
        yield claim


def calls_in(part: Expr | Claim) -> list[ClaimCall]:
    """Each use of f, df or abs in a term or a claim, the outer ones first."""
    terms = [part] if isinstance(part, Expr) else [atom.term for atom in atoms(part)]
    return [node for term in terms for node in term.nodes() if isinstance(node, ClaimCall)]


def shares_in(claim: Claim) -> list[Expr]:
    """The shares at which the claim asks about the map."""
    called = [call.share for call in calls_in(claim) if call.function != "abs"]
    return called + [atom.term for atom in atoms(claim) if isinstance(atom, Property)]


def conjuncts(claim: Claim) -> Iterator[Claim]:
    """The parts that must all hold."""
    if isinstance(claim, Compound) and claim.connective == "and":
        yield from (own for part in claim.parts for own in conjuncts(part))
    else:
        yield claim


def names_in(claim: Claim) -> set[str]:
    return {name for atom in atoms(claim) for name in atom.term.names}


def has_counts(part: Expr | Claim) -> bool:
    """Whether a term or a claim holds `count` or `stable_count`."""
    return bool({COUNT, STABLE_COUNT} & (part.names if isinstance(part, Expr) else names_in(part)))


def truth(claim: Claim, of_atom: Callable[[Atom], bool]) -> bool:
    """Kleene's logic: an undefined part matters only if the others leave the answer open."""
    if not isinstance(claim, Compound):
        return of_atom(claim)
    if claim.connective == "not":
        return not truth(claim.parts[0], of_atom)
    if claim.connective == "iff":
        return sum(not truth(part, of_atom) for part in claim.parts) % 2 == 0
    deciding = claim.connective == "or"
    gaps: list[Exception] = []
    for part in claim.parts:
        try:
            if truth(part, of_atom) == deciding:
                return deciding
        except (Undefined, Unsettled) as gap:
            gaps.append(gap)
    if gaps:
        raise max(gaps, key=lambda gap: isinstance(gap, Unsettled))
    return not deciding


def parse_claim(text: object, names: Collection[str], state: StateReader | None = None) -> Claim:
    """The claim that `text` spells, in these parameter names. With several variables, `state`
    reads what stands in the brackets of stable(...) and the like.

    >>> parse_claim("0 < a < 1", ["a"]).parts
    (SignTest(term=-a, signs=(-1,)), SignTest(term=-1 + a, signs=(-1,)))
    """
    if not isinstance(text, str):
        raise InputError(f"{quoted(text)} is not a claim. Give it as text, as in 'count == 1'.")
    parser = _ClaimParser(text, names, state)
    try:
        claim = parser.equivalence()
    except LangdynError as error:
        if quoted(text) in str(error):
            raise
        raise error.within(f"in {quoted(text)},") from None
    if parser.next.kind != "end":
        parser.unexpected("an operator, or one of and, or, implies and iff")
    return claim


def _joined(connective: str, parts: list[Claim]) -> Claim:
    return parts[0] if len(parts) == 1 else Compound(connective, tuple(parts))


class _ClaimParser(Parser):
    def __init__(self, text: str, names: Collection[str], state: StateReader | None) -> None:
        super().__init__(text)
        self.state = state
        self.names = {"count": COUNT, "stable_count": STABLE_COUNT} | {n: n for n in names}

    def _series(self, word: str, part: Callable[[], Claim]) -> list[Claim]:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        return parts

    def equivalence(self) -> Claim:
        return _joined("iff", self._series("iff", self.implication))

    def implication(self) -> Claim:
        *premises, conclusion = self._series("implies", self.disjunction)
        return _joined("or", [*(Compound("not", (p,)) for p in premises), conclusion])

    def disjunction(self) -> Claim:
        return _joined("or", self._series("or", self.conjunction))

    def conjunction(self) -> Claim:
        return _joined("and", self._series("and", self.negation))

    def negation(self) -> Claim:
        with self.nested():
            if self.take("not"):
                return Compound("not", (self.negation(),))
            if self._at_property(self.index):
                name = self.take(*PROPERTIES) or ""
                return Property(self._state(self.state) if self.state else self._argument(), name)
            if self.next.text != "(" or not self._brackets_a_claim():
                return self.comparisons()
            self.take("(")
            inside = self.equivalence()
            if not self.take(")"):
                self.unexpected("a connective or a closing bracket")
            return inside

    def comparisons(self) -> Claim:
        left = self.sum()
        links: list[Claim] = []
        while mark := self.take(*_RELATIONS):
            right = self.sum()
            links.append(SignTest(left - right, _RELATIONS[mark]))
            left = right
        if not links:
            self.unexpected("an operator or a comparison such as < or ==")
        return _joined("and", links)

    def _at_property(self, index: int) -> bool:
        return self.tokens[index].text in PROPERTIES and self.tokens[index + 1].text == "("

    def _brackets_a_claim(self) -> bool:
        depth = 0
        for index in range(self.index, len(self.tokens)):
            text = self.tokens[index].text
            depth += (text == "(") - (text == ")")
            if not depth:
                break
            if text in _RELATIONS or text in _CONNECTIVES or self._at_property(index):
                return True
        return False

    def _argument(self) -> Expr:
        self.take("(")
        share = self.sum()
        if not self.take(")"):
            self.unexpected("an operator or a closing bracket")
        return share

    def _state(self, read: StateReader) -> Expr:
        start, depth = self.next.position + 1, 0
        while depth := depth + (self.next.text == "(") - (self.next.text == ")"):
            if self.next.kind == "end":
                self.unexpected("a closing bracket")
            self.index += 1
        self.index += 1
        return read(self.text[start : self.tokens[self.index - 1].position])

    def signed(self) -> Expr:
        token, term = self.next, super().signed()
        if isinstance(term, Power) and (is_function(term, ()) or calls_in(term.exponent)):
            self.fail("an exponent must be a whole number. Use one such as 2 or K - 1.", token)
        return term

    def name(self, token: Token) -> Expr:
        word = token.text
        if word in _CONNECTIVES:
            self.fail(f"expected a number, a name or a bracket, not {quoted(word)}.", token)
        if self.next.text != "(" and word in self.names:
            return Symbol(self.names[word])
        if self.next.text != "(":
            if word in (*FUNCTIONS, *PROPERTIES):
                self.fail(f"{word} needs an argument. Write {word}(1/2) or {word}(x).", token)
            self.fail(f"there is no {quoted(word)} here. {suggestion(word, self.names)}", token)
        if word in PROPERTIES:
            self.fail(f"{word}(...) is true or false, not a number. Join it with and or or.", token)
        if word in self.names and word not in FUNCTIONS:
            self.fail(f"{word} is not a function. Write * for every product.", token)
        if word not in FUNCTIONS:
            remedy = suggestion(word, (*FUNCTIONS, *PROPERTIES))
            self.fail(f"{quoted(word)} is not a function. {remedy}", token)
        return ClaimCall(word, self._argument())
