"""The builder of checked steps, and collections of them."""

import re
from fractions import Fraction

import pytest
import sympy as sp

import analytic as an

x, K = sp.symbols("x K")
THIRD = an.Real.of(Fraction(1, 3))


@pytest.fixture
def d():
    derivation = an.Derivation("Sums", source="A book")
    derivation.step("The first step")
    return derivation


@pytest.mark.parametrize(
    "check",
    [
        lambda d: d.identity("it", (x, x), (x**K, x**2)),
        lambda d: d.induction("it", K**2 + 1, K, base=(0, 0), step=lambda s: s + 2 * K + 1),
        lambda d: d.induction("it", K**2, K, base=(0, 0), step=lambda s: s + 2 * K),
        lambda d: d.up_to(40, "it", lambda n: [sp.isprime(n * n + n + 41)]),
        lambda d: d.exactly("it", True, THIRD > 1),
        lambda d: d.digits("it", (THIRD, "0.334")),
        lambda d: d.in_floats("it", 0.1 + 0.2 == 0.3),
        lambda d: d.decided("it", an.verify(an.Batch(a=1, K=4), "stable(1)")),
    ],
)
def test_each_kind_of_check_can_fail(d, check):
    with pytest.raises(an.CheckFailed, match="Sums, step 1: it"):
        check(d)
    assert d.checks == []


@pytest.mark.parametrize(
    "misuse",
    [
        lambda d: d.exactly("it"),
        lambda d: d.exactly("it", "yes"),
        lambda d: d.exactly("it", [False]),
        lambda d: d.exactly("it", x > 0),
        lambda d: d.identity("it", True),
        lambda d: d.up_to(3, "it", lambda n: []),
        lambda d: d.up_to(0, "it", lambda n: [True]),
        lambda d: d.digits("it", (1 / 3, "0.333")),
        lambda d: d.confirms("a claim"),
        lambda d: (d.argument("clearly"), d.confirms("a claim")),
        lambda d: d.table(["a", "b"], [[1]]),
        lambda d: an.Derivation("No step").exactly("it", True),
        lambda d: an.Collection(d, {"../up": d}),
    ],
)
def test_what_checks_nothing_is_refused(d, misuse):
    with pytest.raises(an.InputError):
        misuse(d)


def test_a_check_says_how_far_it_reaches(d):
    d.identity("powers", (x ** (K + 1), x * x**K))
    d.identity("squares", (x * x, x**2))
    d.up_to(39, "primes", lambda n: [sp.isprime(n * n + n + 41)])
    d.digits("a third", (THIRD, "0.333"), (THIRD, "3.3e-1"))
    assert [(check.kind, check.over, check.last) for check in d.checks] == [
        ("identity", ("K",), None),
        ("identity", (), None),
        ("up to n", ("K",), 39),
        ("digits", (), None),
    ]
    text = repr(d)
    assert text.count("for every K") == 1
    assert "for K from 1 to 39 only" in text


def test_the_index_links_each_claim_to_its_own_checks(d):
    d.identity("powers", (x ** (K + 1), x * x**K))
    d.confirms("First")
    d.step("Euler's primes")
    d.up_to(39, "primes", lambda n: [sp.isprime(n * n + n + 41)])
    d.confirms("Second")
    d.confirms("Third")
    d.exactly("40 fails", (40 * 40 + 40 + 41, 41**2))
    d.corrects("Fourth", "Not at 40.")
    d.cannot_check("Fifth", "A matter of taste.")
    pages = an.Collection(an.Derivation("Front"), {"sums": d}).pages()
    assert re.findall(r"^\| (?:First|Second|Third|Fourth|Fifth) .*", pages["README.md"], re.M) == [
        "| First | Confirmed. | [1.1](sums.md#11-the-first-step): identity |",
        "| Second | Confirmed. | [1.2](sums.md#12-eulers-primes): K up to 39 |",
        "| Third | Confirmed. | [1.2](sums.md#12-eulers-primes): K up to 39 |",
        "| Fourth | **Corrected.** Not at 40. | [1.2](sums.md#12-eulers-primes): exact |",
        "| Fifth | Not checkable. A matter of taste. |  |",
    ]
    assert "## 1.2 Euler's primes" in pages["sums.md"]
