"""The trigger learner's map, from its two-state chain."""

import itertools
from typing import Any

import sympy as sp

import analytic as an
from derivations.notation import (
    SLIDES,
    K,
    a,
    b,
    both,
    half,
    image,
    only_1,
    only_2,
    toolkit,
    verdict,
    x,
)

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
        chance $a$, and a speaker of language 2 with chance $b$. The trigger learner tosses a
        coin for its first guess, and changes its mind whenever it cannot parse a sentence. This
        chapter finds its map in closed form, for every $K$."""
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
        $s = ax + b(1-x)$. The learner's guess is therefore a Markov chain on the two
        languages, with the transition matrix""",
    )
    T = sp.Matrix([[1 - A, A], [B, 1 - B]])
    d.equation("T", T, name="chain")
    d.identity(
        "$A + B + s = 1$, and [@chain] is langdyn's matrix for this learner",
        (only_1 + both + only_2, 1),
        (T.subs(RATES), an.learner_chain(an.TLA()).matrix),
    )
    d.confirms("The chances of the three kinds of sentence, in terms of $a$, $b$ and $x$")
    d.confirms("$T_{12} = A$ and $T_{21} = B$, and the rows sum to 1")

    d.step("Powers of the chain")
    d.theorem(r"If $A + B > 0$, then for every $m \ge 0$", kind="Lemma", name="powers")
    lasting, fading = sp.Matrix([[B, A], [B, A]]), sp.Matrix([[A, -A], [-B, B]])
    parts = (
        rf"\frac{{{top}}}{{A+B}} {sp.latex(M, mat_delim='(')}"
        for top, M in ((1, lasting), ("s^m", fading))
    )
    d.equation("T^m", " + ".join(parts), name="power")
    power = ((lasting + s**m * fading) / (A + B)).subs(s, 1 - A - B)
    with d.proof(
        """At $m = 0$ the right side is the unit matrix. Multiplying by $T$ leaves the first matrix
        as it is, and multiplies the second by $1 - A - B = s$."""
    ):
        d.induction("formula [@power]", power, m, base=(0, sp.eye(2)), step=lambda P: T * P)
        d.identity(
            "the first entry obeys $T_{11}^{m+1} = (1-A) T_{11}^m + B T_{12}^m$",
            (power[0, 0].subs(m, m + 1), (1 - A) * power[0, 0] + B * power[0, 1]),
        )
    d.confirms("$T_{11}^m = (1-A) T_{11}^{m-1} + B T_{12}^{m-1}$")
    d.confirms("$T_{11}^m = (B + A s^m)/(A+B)$")
    printed = (B + B * (1 - A - B) ** m) / (A + B)
    d.exactly(
        "with a plus sign, $T^0$ is not the unit matrix", printed.subs({m: 0, A: 1, B: 1}) == 1
    )
    d.corrects(
        "$T_{21}^m = (B + B s^m)/(A+B)$",
        "The second term must be subtracted. As printed, $T_{21}^0$ is 1 at $A = B$, and not 0.",
    )

    d.step("The map")
    d.theorem("For every $K$, the trigger learner's map is the polynomial", name="trigger-map")
    series = half + (B - A) / 2 * sp.Sum(s**j, (j, 0, K - 1))
    d.equation("f(x)", r"\frac{1}{2} + \frac{B-A}{2} \sum_{j=0}^{K-1} s^j", name="series")
    d.go_on("and wherever $A + B > 0$ it has the closed form")
    d.equation("f(x)", closed, name="closed")
    with d.proof(
        """The first guess is fair, so $f$ is the mean of the first column of $T^K$, and [@powers]
        gives [@closed]."""
    ):
        d.identity(
            "formula [@closed] is that mean, and is langdyn's map",
            (f, ((power[0, 0] + power[1, 0]) / 2).subs(m, K).subs(RATES)),
            (f, toolkit(an.TLA())),
        )
        d.confirms("The chance of language 1 is $(T_{11}^K + T_{21}^K)/2$")
        d.confirms("The closed form of $f$ for any $K$", "Where $A + B > 0$.")
        d.go_on("Summing the geometric series shows that the two forms agree.")
        d.induction(
            "formulas [@series] and [@closed] agree where $A + B > 0$",
            closed.subs(s, 1 - A - B),
            K,
            base=(0, half),
            step=lambda value: value + (B - A) / 2 * (1 - A - B) ** K,
        )
        d.go_on("Where $A + B = 0$ the learner never moves, and $f = 1/2$, as [@series] says.")
    d.say("For small $K$ the same map comes from summing over all possible texts.")
    d.up_to(
        3,
        "formula [@closed] is the sum over all texts, each drawn from the mixed population",
        lambda n: [(f.subs(K, n), by_enumeration(n))],
    )
    d.confirms(
        """The next share is the chance of learning language 1 from the mixture
        $xP_1 + (1-x)P_2$, and from $P_1$ alone if $x = 1$"""
    )
    d.go_on(r"If $a \ne b$ then $s$ has degree 1 in $x$, so [@series] has degree $K$.")
    d.up_to(
        4,
        "formula [@series] is langdyn's expanded map",
        lambda n: [(series.subs(K, n).subs(RATES), an.formula(an.TLA(K=n), form="expanded"))],
    )
    d.up_to(
        6,
        "the leading coefficient is $(2-a-b)(a-b)^{K-1}/2$",
        lambda n: [
            (
                an.formula(an.TLA(K=n), form="expanded").coefficients[n:],
                [(2 - a - b) * (a - b) ** (n - 1) / 2],
            )
        ],
    )
    d.confirms("A larger $K$ gives a polynomial of higher degree", "Unless $a = b$.")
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

    d.step(
        "The ends",
        """In a population with one language, a learner goes wrong only if its first guess is wrong
        and every sentence is shared. So""",
    )
    at_0, at_1 = b**K / 2, 1 - a**K / 2
    d.equation("f(0)", rf"{sp.latex(at_0)}, \qquad f(1) = {sp.latex(at_1)}", name="ends")
    d.identity("the values [@ends] of [@closed]", (f.subs(x, 0), at_0), (f.subs(x, 1), at_1))
    d.confirms("$f(0) = b^K/2$")
    d.exactly(
        "$f(1)$ is 7/8 at $a = 1/2$ and $K = 2$, and 1/2 at $a = 1$ and $K = 100$",
        (image(an.TLA(a=half, b=half, K=2), 1).rational, 7 * half**3),
        (image(an.TLA(a=1, b=half, K=100), 1).rational, half),
    )
    d.corrects("$f(1) = a^K/2$", "It is $1 - a^K/2$: 7/8, and not 1/8, at $a = 1/2$ and $K = 2$.")
    d.corrects(
        "With data from language 1 alone, the chance of learning it tends to 1",
        "This is an assumption on the learner. The trigger learner meets it only if $a < 1$: at "
        "$a = 1$ the chance stays 1/2.",
    )

    d.step(
        "Two sentences",
        """Four paths of two steps end in language 1. From language 1 the learner stays twice, or
        leaves and returns. From language 2 it moves at the first sentence or at the second. Half
        the sum of their chances is""",
    )
    stays = x + (1 - x) * b
    others = [only_2 * only_1, only_1 * stays, (1 - x + x * a) * only_1]
    terms = [((1 - b) ** 2 - (1 - a) ** 2) / 2, b * (1 - b) + 1 - a, b**2 / 2]
    quadratic = terms[0] * x**2 + terms[1] * x + terms[2]
    d.equation("f(x)", quadratic, name="quadratic")
    d.identity(
        "half the sum of the four paths is [@quadratic], and so is langdyn's map",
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
        r"""For $a \ne b$ a linear change of variable turns [@quadratic] into the logistic map
        $y \mapsto ry(1-y)$, where"""
    )
    r, y = sp.symbols("r y")
    square = a**2 - 2 * a * b * (1 - b) + b**2 * (1 - a) ** 2
    d.equation("(r-1)^2", square, name="logistic")
    change = (r * (1 - 2 * y) - terms[1]) / (2 * terms[0])
    d.identity(
        "the change of variable that gives [@logistic]",
        (
            quadratic.subs(x, change) - change.subs(y, r * y * (1 - y)),
            ((r - 1) ** 2 - square) / (4 * terms[0]),
        ),
    )
    d.say("The logistic map is chaotic at $r = 4$, which the values $a = 3$ and $b = 0$ give.")
    d.exactly("$a = 3$ and $b = 0$ give the chaotic $r = 4$", (square.subs({a: 3, b: 0}), 9))
    d.go_on(
        """But $a$ and $b$ are probabilities, and then by [@dominance] the map never falls, whatever
        $K$ is. The trigger learner has no cycles and no chaos."""
    )
    d.decided(r"$f' \ge 0$ for all $a$ and $b$ in $[0, 1]$", verdict(an.TLA(), "df(x) >= 0"))
    d.confirms("At $K = 2$ the map is like the logistic map, but $a, b \\le 1$ rules out its chaos")
    return d
