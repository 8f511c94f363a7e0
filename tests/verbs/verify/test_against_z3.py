"""Seeded random claims: the verdict is never the opposite of z3's."""

import itertools
import operator
import random

import pytest
import z3

import analytic as an
from tests.peers import at_least, derivative_of, number, terms_of, value_of

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
CONNECTIVES = {"and": z3.And, "or": z3.Or, "implies": z3.Implies, "iff": operator.eq}
NUMBERS = ["0", "1", "1/2", "1/3", "3/4"]
MODELS = {
    "tla": (an.TLA, "a", "b"),
    "batch": (an.Batch, "a", "b"),
    "cue": (an.Cue, "p", "threshold"),
}


class Writer:
    """Draws a claim as text and as a z3 formula at once."""

    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        name, K = draw.choice(list(MODELS)), draw.choice([1, 2, 2, 3])
        kind, *names = MODELS[name]
        self.symbols = {name: z3.Real(name) for name in (*names, "x")}
        self.domain = [z3.And(s >= 0, s <= 1) for s in self.symbols.values()]
        fixed = {draw.choice(names): draw.choice(NUMBERS)} if draw.random() < 0.4 else {}
        self.domain += [self.symbols[name] == number(value) for name, value in fixed.items()]
        self.model = kind(K=K, **fixed)
        self.terms = terms_of(name, K, *(self.symbols[name] for name in names))
        self.names = [*names, "x"] if draw.random() < 0.3 else names
        self.unknowns = (f"root{k}" for k in itertools.count())

    def share(self):
        text = self.draw.choice([*NUMBERS, "0", "1", *self.names])
        return text, self.symbols[text] if text in self.symbols else number(text)

    def term(self):
        kind, (text, value) = self.draw.random(), self.share()
        if kind < 0.25:
            return f"f({text})", value_of(self.terms, value)
        if kind < 0.4:
            return f"df({text})", derivative_of(self.terms, value)
        if kind < 0.6:
            other, factor = self.share()
            return f"{text}*(1 - {other})", value * (1 - factor)
        return text, value

    def has(self, name, x):
        square = derivative_of(self.terms, x) * derivative_of(self.terms, x)
        size = {
            "fixed": True,
            "stable": square < 1,
            "unstable": square > 1,
            "marginal": square == 1,
        }
        return z3.And(value_of(self.terms, x) == x, size[name])

    def claim(self, depth):
        draw = self.draw
        if depth and draw.random() < 0.85:
            if draw.random() < 0.15:
                text, formula = self.claim(depth - 1)
                return f"not ({text})", z3.Not(formula)
            word = draw.choice([*CONNECTIVES, "or", "implies", "implies"])
            (left, first), (right, second) = self.claim(depth - 1), self.claim(depth - 1)
            return f"({left}) {word} ({right})", CONNECTIVES[word](first, second)
        if draw.random() < 0.4:
            name, (text, x) = draw.choice(["fixed", "stable", "unstable", "marginal"]), self.share()
            return f"{name}({text})", self.has(name, x)
        mark, (left, first), (right, second) = (
            draw.choice(list(RELATIONS)),
            self.term(),
            self.term(),
        )
        return f"{left} {mark} {right}", RELATIONS[mark](first, second)

    def whole_claim(self):
        """Upper bounds on a count are the ones whose failure needs no universal quantifier."""
        text, formula = self.claim(2)
        if self.draw.random() < 0.6:
            return text, formula
        word, name = self.draw.choice([("count", "fixed"), ("stable_count", "stable")])
        most = self.draw.choice([0, 1, 1, 2])
        many = at_least(most + 1, lambda x: self.has(name, x), self.unknowns)
        return f"({text}) or {word} <= {most}", z3.Or(formula, z3.Not(many))


def compare(seeds):
    tally = {"proved": 0, "refuted": 0, "open": 0}
    for seed in seeds:
        writer = Writer(seed)
        text, formula = writer.whole_claim()
        ours = an.verify(writer.model, text, timeout=20)
        solver = z3.SolverFor("QF_NRA")
        solver.set(timeout=500)
        solver.add(*writer.domain, z3.Not(formula))
        for name, value in (ours.counterexample or {}).items():
            solver.add(
                *(
                    op(writer.symbols[name], number(end))
                    for op, end in zip((operator.ge, operator.le), value.bounds, strict=True)
                )
            )
        answer = solver.check()
        if answer == z3.unknown or ours.verdict == "undecided":
            tally["open"] += 1
            continue
        assert ours.verdict == ("proved" if answer == z3.unsat else "refuted"), (seed, ours)
        tally[ours.verdict] += 1
    return tally


def test_random_claims():
    tally = compare(range(25))
    assert tally["proved"] >= 3 and tally["refuted"] >= 3


@pytest.mark.slow
def test_many_random_claims():
    tally = compare(range(25, 175))
    assert tally["proved"] >= 25 and tally["refuted"] >= 25
