"""Seeded random models, with edge values as likely as ordinary ones."""

from fractions import Fraction

import analytic as an


def chance(rng):
    return rng.choice(
        [0, 1, Fraction(1, 2), *(Fraction(rng.randint(1, n - 1), n) for n in (3, 5, 10, 20, 97))]
    )


def distribution(rng, size):
    cuts = sorted(chance(rng) for _ in range(size - 1))
    return [b - a for a, b in zip([0, *cuts], [*cuts, 1], strict=True)]


def _draw(rng, K, teachers):
    kind, shape = rng.randrange(7), {"K": K, "teachers": teachers}
    if kind == 0:
        return an.TLA(a=chance(rng), b=chance(rng), **shape)
    if kind == 1:
        return an.Batch(a=chance(rng), b=chance(rng), ties=chance(rng), **shape)
    if kind == 2:
        return an.Cue(p=chance(rng), threshold=chance(rng), strict=rng.random() < 0.5, **shape)
    if kind == 3:
        select, assumed = rng.choice(["sample", "map", 2]), rng.choice([None, chance(rng)])
        return an.Bayes(
            prior=chance(rng), noise=chance(rng), select=select, assumed_noise=assumed, **shape
        )
    emissions = [distribution(rng, 3) for _ in range(2)]
    if kind == 4:
        speaks = rng.choice([[0, 1], [1, 0], [0, 1], [0, 0, 1]])
        moves = [[distribution(rng, len(speaks)) for _ in speaks] for _ in range(3)]
        learner = an.OnlineLearner(distribution(rng, len(speaks)), moves, speaks)
    else:
        step = an.Step(Fraction(rng.randint(-K, 2 * K), 2), chance(rng))
        logistic = an.Logistic(Fraction(rng.randint(1, 9), 4), Fraction(rng.randint(1, 9), 4))
        weights = rng.choice([[1, 0, -1], [0, 2, 1], [3, 1, 1], [-1, 2, 0]])
        learner = an.TallyLearner(weights, step if kind == 5 else logistic)
    return an.Model(emissions, learner, **shape)


def random_model(rng, sizes):
    """A model with K from `sizes`, and with few teachers a third of the time."""
    while True:
        K = rng.choice(sizes)
        few = rng.choice([c for c in range(1, min(K, 6) + 1) if K % c == 0])
        try:
            return _draw(rng, K, rng.choice([None, None, few]))
        except an.InputError as error:
            assert "undefined" in str(error)
