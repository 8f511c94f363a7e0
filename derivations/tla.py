"""The trigger learner's map, from its two-state chain."""

import itertools
from typing import Any

import sympy as sp

import analytic as an
from derivations.notation import SLIDES, K, a, b, both, half, image, only_1, only_2, toolkit, x

A, B, s, m, j = sp.symbols("A B s m j")
#: The chances of leaving language 1, of leaving language 2, and of an ambiguous sentence.
RATES = {A: only_2, B: only_1, s: both}
closed = (B + (A - B) * s**K / 2) / (A + B)
f = closed.subs(RATES)


def by_enumeration(length: int) -> Any:
    """The chance of ending in language 1, summed over every first guess and every text."""
    types = [({1}, only_1), ({1, 2}, both), ({2}, only_2)]
    total = 0
    for guess, text in itertools.product((1, 2), itertools.product(types, repeat=length)):
        for parsers, _ in text:
            guess = guess if guess in parsers else 3 - guess
        if guess == 1:
            total += half * sp.prod(chance for _, chance in text)
    return total


def derive() -> an.Derivation:
    d = an.Derivation("The trigger learner: its map", source=SLIDES)
    d.say(
        """Two languages share some sentences. A speaker of language 1 says a shared one with
        chance $a$, and a speaker of language 2 with chance $b$. The trigger learner (TLA) tosses
        a coin for its first guess, and changes its mind whenever it cannot parse a sentence."""
    )
    d.cannot_check(
        """Acquisition carries language between generations; change needs imperfect learning,
        from mixed or too few data, and is seen at every level of language""",
        "Empirical background.",
    )
    d.cannot_check(
        """A learner is a computable map from data to grammars; speakers have one language, and
        the population is unbounded and well mixed, with fixed sentence frequencies""",
        "These are the assumptions of the models.",
    )

    d.cannot_check("The rules of the trigger, batch and cue learners", "These are definitions.")

    d.step(
        "The chain",
        """A sentence from a random speaker belongs to language 2 alone with chance
        $A = (1-x)(1-b)$, to language 1 alone with chance $B = x(1-a)$, and to both with chance
        $s = ax + b(1-x)$. The learner's guess is a Markov chain.""",
    )
    T = sp.Matrix([[1 - A, A], [B, 1 - B]])
    d.equation("T", T)
    d.identity(
        "$A + B + s = 1$, and $T$ is the matrix of `learner_chain`",
        (only_1 + both + only_2, 1),
        (T.subs(RATES), an.learner_chain(an.TLA()).matrix),
    )
    d.confirms("The chances of the three kinds of sentence, in terms of $a$, $b$ and $x$")
    d.confirms("$T_{12} = A$ and $T_{21} = B$, and the rows sum to 1")

    d.step("Powers of the chain", "The eigenvalues of $T$ are 1 and $s$. Where $A + B > 0$,")
    power = (sp.Matrix([[B, A], [B, A]]) + s**m * sp.Matrix([[A, -A], [-B, B]])) / (A + B)
    d.equation("T^m", power)
    power = power.subs(s, 1 - A - B)
    d.induction("the formula for $T^m$", power, m, base=(0, sp.eye(2)), step=lambda P: T * P)
    printed = (B + B * (1 - A - B) ** m) / (A + B)
    d.identity(
        "the recursion for the first entry",
        (power[0, 0].subs(m, m + 1), (1 - A) * power[0, 0] + B * power[0, 1]),
    )
    d.confirms("$T_{11}^m = (1-A) T_{11}^{m-1} + B T_{12}^{m-1}$")
    d.confirms("$T_{11}^m = (B + A s^m)/(A+B)$")
    d.exactly(
        "with a plus sign, $T^0$ is not the unit matrix", printed.subs({m: 0, A: 1, B: 1}) == 1
    )
    d.corrects(
        "$T_{21}^m = (B + B s^m)/(A+B)$",
        "The second term is subtracted. As printed, $T_{21}^0$ is 1 at $A = B$, and it must be 0.",
    )

    d.step(
        "The map for every K", "The first guess is fair, so $f$ is the mean of the first column."
    )
    d.equation("f(x)", closed)
    d.identity(
        "this is that mean, and it is the toolkit's map with symbolic $K$",
        (f, ((power[0, 0] + power[1, 0]) / 2).subs(m, K).subs(RATES)),
        (f, toolkit(an.TLA())),
    )
    d.confirms("The chance of language 1 is $(T_{11}^K + T_{21}^K)/2$")
    d.confirms("The closed form of $f$ for any $K$", "Where $A + B > 0$.")
    d.up_to(
        3,
        "it is the sum over all texts of $K$ sentences, each drawn from the mixed population",
        lambda n: [(f.subs(K, n), by_enumeration(n))],
    )
    d.confirms(
        """The next share is the chance of learning language 1 from the mixture
        $xP_1 + (1-x)P_2$, and from $P_1$ alone if $x = 1$"""
    )
    d.say("The quotient hides a polynomial, which has a value also where $A + B = 0$.")
    series = half + (B - A) / 2 * sp.Sum(s**j, (j, 0, K - 1))
    d.equation("f(x)", series)
    d.induction(
        "the two forms agree where $A + B > 0$",
        closed.subs(s, 1 - A - B),
        K,
        base=(0, half),
        step=lambda value: value + (B - A) / 2 * (1 - A - B) ** K,
    )
    d.up_to(
        4,
        "the polynomial is the toolkit's expanded map",
        lambda n: [(series.subs(K, n).subs(RATES), an.formula(an.TLA(K=n), form="expanded"))],
    )
    corner = {a: half, b: 1, x: 0}
    d.exactly(
        "at $a = 1/2$, $b = 1$, $K = 3$ and $x = 0$, $A + B$ is 0 and $f$ is 1/2",
        ((only_1 + only_2).subs(corner), 0),
        image(an.TLA(a=half, b=1, K=3), 0) == an.Real.of(half),
    )
    d.corrects(
        "The closed form, with no condition on $a$, $b$ or $x$",
        "At $b = 1$ and $x = 0$ it is 0/0, and $f = 1/2$.",
    )
    d.up_to(
        6,
        "the degree is $K$ if $a \\ne b$, with leading coefficient $(2-a-b)(a-b)^{K-1}/2$",
        lambda n: [
            (
                an.formula(an.TLA(K=n), form="expanded").coefficients[n:],
                [(2 - a - b) * (a - b) ** (n - 1) / 2],
            )
        ],
    )
    d.confirms("A larger $K$ gives a polynomial of higher degree", "Unless $a = b$.")

    d.step("The ends", "In a population with one language, only ambiguous texts mislead.")
    at_0, at_1 = b**K / 2, 1 - a**K / 2
    d.equation("f(0)", at_0)
    d.equation("f(1)", at_1)
    d.identity("both values", (f.subs(x, 0), at_0), (f.subs(x, 1), at_1))
    d.confirms("$f(0) = b^K/2$")
    d.exactly(
        "$f(1)$ is 7/8 at $a = 1/2$ and $K = 2$, and 1/2 at $a = 1$ and $K = 100$",
        (image(an.TLA(a=half, b=half, K=2), 1).rational, 7 * half**3),
        (image(an.TLA(a=1, b=half, K=100), 1).rational, half),
    )
    d.corrects("$f(1) = a^K/2$", "It is $1 - a^K/2$: 7/8, and not 1/8, at $a = 1/2$ and $K = 2$.")
    d.corrects(
        "With data from language 1 alone, the chance of learning it tends to 1",
        "This is an assumption on the learner. The TLA meets it only if $a < 1$: at $a = 1$ the "
        "chance stays 1/2.",
    )

    d.step(
        "Two sentences",
        """Four paths of two steps end in language 1. From language 1 the learner stays twice, or
        leaves and returns. From language 2 it moves at the first sentence or at the second.""",
    )
    stays = x + (1 - x) * b
    others = [only_2 * only_1, only_1 * stays, (1 - x + x * a) * only_1]
    terms = [((1 - b) ** 2 - (1 - a) ** 2) / 2, b * (1 - b) + 1 - a, b**2 / 2]
    quadratic = terms[0] * x**2 + terms[1] * x + terms[2]
    d.equation("f(x)", quadratic)
    d.identity(
        "half the sum of the four paths is this quadratic, and so is the toolkit's map",
        ((stays**2 + sum(others)) / 2, quadratic),
        (toolkit(an.TLA(K=2)), quadratic),
    )
    d.confirms("The three coefficients of the quadratic map at $K = 2$")
    d.confirms("The chances of the three paths that change language")
    d.exactly(
        "without the square, the paths give 1/4 at $b = 1/2$ and $x = 0$, where $f$ is 1/8",
        (((stays + sum(others)) / 2).subs({b: half, x: 0}), half**2),
        (quadratic.subs({b: half, x: 0}), half**3),
    )
    d.corrects(
        "Language 1 is kept twice with chance $x + (1-x)b$",
        "That is the chance of keeping it once. Unsquared, it gives $f(0) = 1/4$ at $b = 1/2$, "
        "and the true value is 1/8.",
    )
    d.say(
        r"""For $a \ne b$ a linear change of variable turns the quadratic into the logistic map
        $y \mapsto ry(1-y)$, where"""
    )
    r, y = sp.symbols("r y")
    square = a**2 - 2 * a * b * (1 - b) + b**2 * (1 - a) ** 2
    d.equation("(r-1)^2", square)
    change = (r * (1 - 2 * y) - terms[1]) / (2 * terms[0])
    d.identity(
        "the conjugacy",
        (
            quadratic.subs(x, change) - change.subs(y, r * y * (1 - y)),
            ((r - 1) ** 2 - square) / (4 * terms[0]),
        ),
    )
    d.exactly("$a = 3$ and $b = 0$ give the chaotic $r = 4$", (square.subs({a: 3, b: 0}), 9))
    d.decided(
        "$f$ never decreases if $a$ and $b$ are probabilities, so there is no cycle and no chaos",
        an.verify(an.TLA(K=2), "df(x) >= 0"),
    )
    d.confirms("At $K = 2$ the map is like the logistic map, but $a, b \\le 1$ rules out its chaos")
    return d
