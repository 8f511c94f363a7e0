"""The map by brute force: every choice of teachers, and every sequence of utterances."""

import math
from fractions import Fraction
from itertools import product

import analytic as an


def chance_of_first(model, heard):
    """The chance that the learner ends with grammar 1 after this sequence of utterance types."""
    learner, number = model.learner, model.number
    if isinstance(learner, an.OnlineLearner):
        belief = [number(chance) for chance in learner.first_guess]
        states = range(len(belief))
        for kind in heard:
            move = learner.moves[kind]
            belief = [sum(belief[i] * number(move[i][j]) for i in states) for j in states]
        return sum(belief[state] for state in states if learner.speaks[state] == 0)
    rule, total = learner.rule, sum(learner.weights[kind] for kind in heard)
    if isinstance(rule, an.Step):
        cut = number(rule.cut)
        return number(rule.tie) if total == cut else Fraction(total > cut)
    if isinstance(rule, an.Table):
        totals = learner.totals(model.K)
        return number(rule.chances(totals, model.K)[totals.index(total)])
    (favour, against), (up, down) = ([number(e) for e in part.ratio()] for part in rule.entries())
    for weight in (learner.weights[kind] for kind in heard):
        favour *= (up if weight > 0 else down) ** abs(weight)
        against *= (down if weight > 0 else up) ** abs(weight)
    if rule.exponent is None:
        return Fraction(1, 2) if favour == against else Fraction(favour > against)
    return favour**rule.exponent / (favour**rule.exponent + against**rule.exponent)


def brute_force(model, x):
    """f(x) as a fraction, for a two-grammar model with a small K and no symbols."""
    x, emissions = Fraction(x), [[model.number(e) for e in line] for line in model.emissions]
    each = model.K // (model.teachers or model.K)
    total = Fraction(0)
    for heard in product(range(len(emissions[0])), repeat=model.K):
        chance = math.prod(
            sum(
                share * math.prod(emission[kind] for kind in heard[start : start + each])
                for share, emission in zip((x, 1 - x), emissions, strict=True)
            )
            for start in range(0, model.K, each)
        )
        if chance:
            total += chance * chance_of_first(model, heard)
    return total
