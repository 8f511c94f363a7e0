"""Boyd and Richerson's conformist bias with three teachers: x' = x + D·x(1 - x)(2x - 1)."""

import analytic as an

D = an.Parameter("D", domain=(-2, 1))
conformist = an.Model(
    emissions=[[1, 0], [0, 1]],
    learner=an.TallyLearner(weights=[1, 0], rule=an.Table([0, (1 - D) / 3, (2 + D) / 3, 1])),
    K=3,
    name="conformist",
)
