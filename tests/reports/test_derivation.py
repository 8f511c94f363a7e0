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
        lambda d: d.equation("y", x, name="two words"),
        lambda d: (d.equation("y", x, name="it"), d.theorem("So.", name="it")),
        lambda d: (d.say("See [@nothing]."), an.Collection(d, {}).pages()),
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
    first, second = "[1.1](sums.md#11-the-first-step)", "[1.2](sums.md#12-eulers-primes)"
    assert re.findall(r"^\| (?:First|Second|Third|Fourth|Fifth) .*", pages["README.md"], re.M) == [
        f"| First | Confirmed. | {first} | [C1.1](sums.md#check-1.1) |",
        f"| Second | Confirmed. | {second} | [C1.2](sums.md#check-1.2) |",
        f"| Third | Confirmed. | {second} | [C1.2](sums.md#check-1.2) |",
        f"| Fourth | **Corrected.** Not at 40. | {second} | [C1.3](sums.md#check-1.3) |",
        "| Fifth | Not checkable. A matter of taste. |  |  |",
    ]
    assert "## 1.2 Euler's primes" in pages["sums.md"]


def squares():
    d = an.Derivation("Squares")
    d.step("The product", "We prove [@product], and list cases in [@cases].")
    d.theorem("For all $x$", name="product", kind="Lemma")
    d.equation("(x-1)(x+1)", x**2 - 1, name="square")
    d.go_on("which is small.")
    with d.proof("Expand [@square]."):
        d.identity("the expansion [@square]", ((x - 1) * (x + 1), x**2 - 1))
        d.go_on("That is all.")
    d.exactly("at 2 it is 3", (2**2 - 1, 3))
    d.corrects("It is 5 at 2", "It is 3.")
    d.table(["$x$", "value"], [[2, 3]], "Some values.", name="cases")
    return d


def test_a_proof_reads_as_prose_with_numbers_and_marks():
    text = repr(squares())
    assert "We prove Lemma 1, and list cases in Table 1." in text
    assert "x**2 - 1    (1)" in text
    assert "Proof. Expand (1). [C1] That is all. QED" in text
    assert "Correction 1. The source has: It is 5 at 2. It is 3. [C2]" in text
    assert "Table 1. Some values." in text
    assert re.search(r"^C1 +1 +The expansion \(1\)\. +Identity$", text, re.M)


def test_a_check_with_no_paragraph_before_it_says_itself(d):
    d.exactly("two is even", (2 % 2, 0))
    d.argument("so is four.")
    assert "Two is even. [C1]\n\nArgued in words: so is four." in repr(d)


def test_a_decision_names_its_theorem(d):
    d.decided("it rises", an.verify(an.Batch(), "df(x) >= 0", timeout=None))
    d.decided("it is fixed", an.verify(an.Batch(K=2), "fixed(1)", timeout=None))
    assert [check.method for check in d.checks] == [
        "Decision, for every $K$, by the dominance theorem",
        "Decision",
    ]


def test_a_chapter_refers_to_another_but_cannot_be_written_without_it(d, tmp_path):
    d.say("By [@product].")
    work = an.Collection(an.Derivation("Front"), {"squares": squares(), "sums": d})
    assert "By [Lemma 1.1](squares.md#statement-1.1)." in work.pages()["sums.md"]
    assert "  - [2.1 The first step](sums.md#21-the-first-step)" in work.pages()["README.md"]
    assert "By [@product]." in repr(d)
    with pytest.raises(an.InputError, match="'product', which names nothing"):
        d.write(tmp_path / "alone.md")


def test_a_derivation_compiles_with_the_packages_that_it_names(pdflatex):
    source = an.latex(squares())
    assert r"\textit{which is small.}" in source
    assert r", \tag{1}\label{equation-1}" in source
    pdflatex(source)
