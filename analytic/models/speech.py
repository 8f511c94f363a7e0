"""`Speech`: the part of a model that a learner meets, and is checked against."""

import math
from collections.abc import Iterable, Iterator, Sequence

from analytic.errors import InputError, Undecided
from analytic.models.conditions import Explained, ModelCondition, in_range
from analytic.models.description import Description
from analytic.models.expression import Expr, Number, distinct, mapped
from analytic.models.signs import Throughout


class Speech(Description):
    """What each grammar emits, how many utterances are heard, and from how many teachers."""

    emissions: Sequence[Sequence[Expr]]
    #: A whole number, `math.inf`, or None while it is symbolic.
    K: int | float | None
    #: None where every utterance has a fresh teacher.
    teachers: int | None

    def finite_K(self) -> int:
        """K, which must be a whole number."""
        if self.K is None:
            self.missing(["K"])
        if not isinstance(self.K, int):
            raise InputError("K=inf has no meaning here. Use a whole number such as K=100.")
        return self.K

    def has_infinite_K(self, entry: Expr) -> bool:
        return math.inf == self.K and "K" in entry.names

    def may_fail_at_some_K(self) -> bool:
        if self.K is not None:
            return False
        signs, types = Throughout(self.free), len(self.emissions[0])
        try:
            return any(
                any("K" in term.names for term in condition.terms())
                or (isinstance(condition, Explained) and condition.unexplained_data(signs, types))
                for condition in self.conditions()
            )
        except Undecided:
            return True

    def as_chances(
        self, rows: Iterable[tuple[str, Sequence[Expr]]], reason: str | None = None
    ) -> Iterator[ModelCondition]:
        """The conditions for these entries to be chances. Each row has a name for its entries."""
        seen: set[Expr] = set()
        # A large description holds a few objects many times. Keeping them keeps their ids apart.
        met: dict[int, Expr] = {}
        for what, line in rows:
            for entry in [entry for entry in distinct(line) if id(entry) not in met]:
                met[id(entry)] = entry
                value = self.resolve(entry)
                number = value.value if isinstance(value, Number) else None
                if number is not None and 0 <= number.numerator <= number.denominator:
                    continue
                if value not in seen and not self.has_infinite_K(value):
                    seen.add(value)
                    yield from in_range(value, what, reason=reason)

    def explained(
        self, prior: Sequence[Expr], believed: Sequence[Sequence[Expr]], remedy: str
    ) -> Iterator[ModelCondition]:
        """The condition for Bayes' rule with these beliefs to be defined on all that is heard."""
        spoken = mapped(self.resolve, self.emissions)
        condition = Explained(self, self.K, self.teachers, prior, believed, spoken, remedy)
        if math.inf != self.K or not any("K" in term.names for term in condition.terms()):
            yield condition
