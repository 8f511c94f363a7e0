"""The rounding of a rule that is given in irrational floats decides no verdict."""

import pytest
import sympy

import analytic as an


def sharpened(total, K):
    """It is symmetric, so with symmetric noise the true map has f(1/2) = 1/2."""
    return total**1.5 / (total**1.5 + (K - total) ** 1.5)


def model(noise="1/10", K=5):
    emissions = [[f"1 - {noise}", noise], [noise, f"1 - {noise}"]]
    return an.Model(emissions, an.TallyLearner([1, 0], sharpened), K=K)


@pytest.mark.parametrize("noise", ["1/10", pytest.param("e", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "claim", ["fixed(1/2)", "not fixed(1/2)", "f(1/2) == 1/2", "f(1/2) != 1/2", "f(1/2) <= 1/2"]
)
def test_a_tie_within_the_rounding_is_undecided(noise, claim):
    found = an.verify(model(noise), claim, assume=f"0 < {noise} < 1/2", timeout=10)
    assert found.verdict == "undecided"
    assert "rounding" in found.left_over[0]


@pytest.mark.parametrize(
    ("noise", "claim", "verdict"),
    [
        ("1/10", "abs(f(1/2) - 1/2) < 1/10**9", "proved"),
        ("1/10", "fixed(1/3)", "refuted"),
        ("1/10", "f(1) < 1 and df(1/2) > 0", "proved"),
        ("0", "fixed(0) and fixed(1) and count == 3 and stable_count == 2", "proved"),
        ("0", "stable(0)", "proved"),
        ("e", "abs(f(1/2) - 1/2) < 1/10**9", "proved"),
        ("e", "0 <= f(1) <= 1", "proved"),
        ("e", "f(1) > 1/2", "refuted"),
    ],
)
def test_what_is_clear_of_the_rounding_is_decided(noise, claim, verdict):
    assert an.verify(model(noise), claim).verdict == verdict


@pytest.mark.parametrize("noise", ["1/10", "e"])
def test_stability_does_not_call_a_near_tie_never_fixed(noise):
    with pytest.raises(an.Undecided, match="rounding"):
        an.stability(model(noise), "1/2")
    assert an.stability(model("0"), 0).condition is sympy.true
