"""Claims about counts on a rectangle of two parameters."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.proofs.claims.boxed import doubtful_parts
from analytic.signs.syntax import ALWAYS, parse_claim


@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        (an.Batch(K=20), "count <= 3", "0.2 <= a <= 0.6 and 0.2 <= b <= 0.6"),
        (
            an.Bayes(K=100),
            "count == 3 and stable_count == 2",
            "0.1 <= noise <= 0.3 and 0.3 <= prior <= 0.7",
        ),
    ],
)
def test_proved(model, claim, assume):
    result = an.verify(model, claim, assume=assume, timeout=None)
    assert result and "rectangle" in result.method


@pytest.mark.parametrize("claim", ["count == 3", "count == 1", "count != 2", "stable_count == 2"])
def test_a_rectangle_that_holds_a_fold_is_not_settled(monkeypatch, claim):
    monkeypatch.setattr("analytic.proofs.claims.boxed._MAX_SPANS", 3000)
    ends = [len(an.fixed_points(an.Bayes(K=20, prior=0.6, noise=noise))) for noise in (0.3, 0.32)]
    assert ends == [3, 1]
    box = {
        "prior": (Fraction(3, 5), Fraction(61, 100)),
        "noise": (Fraction(3, 10), Fraction(8, 25)),
    }
    assert doubtful_parts(an.Bayes(K=20), parse_claim(claim, []), ALWAYS, box)
