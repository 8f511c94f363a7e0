"""A Bayesian learner over a table of hypotheses: a verb comes first, comes last, or does either."""

import analytic as an

slip = an.Parameter("slip", domain=(0, "1/2"), default="1/20")
bias = an.Parameter("bias", default="1/5")
hypotheses = an.Model(
    emissions=[[1 - slip, slip], [slip, 1 - slip], ["1/2", "1/2"]],
    learner=an.CountLearner(an.Posterior(prior=[(1 - bias) / 2, (1 - bias) / 2, bias])),
    grammars=["VO", "OV", "free"],
    K=4,
    name="hypotheses",
)
