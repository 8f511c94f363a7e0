"""A learner who, with chance `contrary`, takes the variant it heard less, and else copies one."""

import analytic as an

contrary = an.Parameter("contrary", default="9/10")


def rule(first, second):
    minority = 1 / 2 if first == second else int(first < second)
    chance = contrary * minority + (1 - contrary) * first / (first + second)
    return [chance, 1 - chance]


anticonformist = an.Model([[1, 0], [0, 1]], an.CountLearner(rule), K=5, name="anticonformist")
