"""One generation of real agents, on one core, beside a plain Python loop.

`python benchmarks/agents.py [--quick]`
"""

import math
import random
import sys

from timing import best_of, ratio, seconds, table

import analytic as an
import numeric as nm

SIZE = 10**5 if "--quick" in sys.argv else 10**6
K, START = 10, 0.6


def tla(speakers):
    grammar = random.random() < 0.5
    for _ in range(K):
        teacher = random.choice(speakers)
        if random.random() >= (1 / 3 if teacher else 1 / 2):
            grammar = teacher
    return grammar


def batch(speakers):
    lead = 0
    for _ in range(K):
        teacher = random.choice(speakers)
        if random.random() >= (1 / 3 if teacher else 1 / 2):
            lead += 1 if teacher else -1
    return lead >= 0


def cue(speakers):
    cues = 0
    for _ in range(K):
        if random.choice(speakers) and random.random() < 0.9:
            cues += 1
    return cues >= 6


def bayes(speakers):
    odds = 1.5
    for _ in range(K):
        odds *= 19 if random.choice(speakers) != (random.random() < 0.05) else 1 / 19
    return random.random() < odds / (1 + odds)


def rows():
    speakers = [index < START * SIZE for index in range(SIZE)]
    for model, learn in (
        (an.TLA(a="1/3", b="1/2", K=K), tla),
        (an.Batch(a="1/3", b="1/2", K=K), batch),
        (an.Cue(p=0.9, threshold=0.6, K=K), cue),
        (an.Bayes(prior=0.6, noise=0.05, K=K), bayes),
    ):
        peer = best_of(lambda learn=learn: sum(learn(speakers) for _ in speakers) / SIZE, 0)
        ours = best_of(
            lambda m=model: nm.simulate(m, START, 1, size=SIZE, agents=True, workers=1)[0, 1]
        )
        assert abs(peer.result - ours.result) < 4 / math.sqrt(SIZE), model
        yield model, seconds(peer.seconds), seconds(ours.seconds), ratio(peer.seconds, ours.seconds)


if __name__ == "__main__":
    table((f"{SIZE:,} agents", "Python loop (s)", "ours (s)", "ratio"), rows())
