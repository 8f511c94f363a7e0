import pytest

import analytic as an
from analytic.proofs.fixed_points.portrait import portrait_of, rough_portrait


@pytest.mark.parametrize(
    "model",
    [
        an.Batch(a="0.3", b="0.31", K=500),
        an.Bayes(prior="1/2", noise="0.4", K=301),
        an.Cue(p="9/10", threshold="3/5", K=30),
        an.Cue(p=1, threshold="2/3", K=3),
        an.Cue(p="8/9", threshold="2/3", K=3),
        an.Batch(a=1, b="9/10", K=30),
        an.Bayes(prior="1/2", noise="1/10", K=5),
        an.Map(f="3.2*x*(1 - x)"),
    ],
)
def test_a_rough_portrait_has_the_same_points(model):
    rough, full = (
        [(float(point.value), point.stability) for point in find(model)]
        for find in (rough_portrait, portrait_of)
    )
    assert rough == full and len(full) > 1
