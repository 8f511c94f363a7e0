"""The batch learner."""

import itertools
from fractions import Fraction
from typing import Any

import sympy as sp

import analytic as an
from derivations.notation import (
    BISTABLE,
    SLIDES,
    K,
    a,
    b,
    both,
    half,
    image,
    limit,
    only_1,
    only_2,
    points_of,
    portrait,
    toolkit,
    verdict,
    x,
)

GRID = list(itertools.product([Fraction(n, 20) for n in range(1, 20, 2)], repeat=2))


def multinomial(length: int) -> Any:
    """The chance that language 1 fails on no more sentences than language 2."""
    return sum(
        count * only_1**n1 * both**n2 * only_2**n3
        for (n1, n2, n3), count in sp.multinomial_coefficients(3, length).items()
        if Fraction(n3, length) <= Fraction(n1, length)
    )


def loses_stability(length: int) -> list[Any]:
    edge = 1 - Fraction(1, length)
    found = an.bifurcations(an.Batch(a=1, K=length), "b", digits=6)
    return [
        found.complete,
        ([(point.rational, point.kind) for point in found], [(edge, "transcritical")]),
        (portrait(an.Batch(a=1, b=edge / 2, K=length)), ["stable", "unstable"]),
        (points_of(an.Batch(a=1, b=edge, K=length))[-1].attracts_from, ["left"]),
    ]


def derive() -> an.Derivation:
    d = an.Derivation("The batch learner", source=SLIDES)
    d.say(
        """The batch learner hears all $K$ sentences, and then takes the language that fails to
        parse fewer of them. A tie goes to language 1. The chances $a$ and $b$ of a shared sentence
        are as before. Unlike the trigger learner, this one can have two stable states."""
    )
    d.cannot_check(
        "The batch learner is memoryless", "A matter of terms: it keeps counts of its sentences."
    )

    d.step(
        "The map",
        r"""Let $n_1$, $n_2$ and $n_3$ count the sentences of language 1 alone, of both, and of
        language 2 alone. Their chances are $p_1 = x(1-a)$, $p_2 = ax + b(1-x)$ and
        $p_3 = (1-x)(1-b)$. Language 1 fails $n_3$ times and language 2 fails $n_1$ times, so""",
    )
    d.equation(
        "f(x)",
        r"\sum_{n_1 \ge n_3} \frac{K!}{n_1! n_2! n_3!} p_1^{n_1} p_2^{n_2} p_3^{n_3}",
        name="multinomial",
    )
    d.up_to(
        5,
        "the sum [@multinomial] is langdyn's map",
        lambda n: [(multinomial(n), an.formula(an.Batch(K=n), form="expanded").expression)],
    )
    d.say("By [@dominance] this map never falls, so every orbit tends to a fixed point.")
    d.decided(r"$f' \ge 0$ for all $a$ and $b$ in $[0, 1]$", verdict(an.Batch(), "df(x) >= 0"))
    d.confirms("The least error means language 1 if $n_1 > n_3$, and language 2 if $n_3 > n_1$")
    d.confirms("The multinomial sum for $f$, and its $p_1$, $p_2$ and $p_3$")

    d.step(
        "One language inside the other",
        """If $b = 1$ then $n_3 = 0$, and every learner takes language 1. If $a = 1$ then
        $n_1 = 0$, and language 1 is taken only if $n_3 = 0$, so""",
    )
    f = (1 - only_2) ** K
    d.equation("f(x)", f, name="subset")
    d.identity(
        "the maps at $b = 1$ and at $a = 1$ are langdyn's, and [@subset] has $f(0) = b^K$ and "
        "$f(1) = 1$",
        (toolkit(an.Batch(b=1)), 1),
        (toolkit(an.Batch(a=1)), f),
        (f.subs(x, 0), b**K),
        (f.subs(x, 1), 1),
    )
    d.confirms("At $b = 1$, $p_3 = 0$ and language 1 always wins")
    d.confirms("At $a = 1$, $p_1 = 0$ and $f(x) = (1 - (1-x)(1-b))^K$")
    d.corrects(
        "At $a = 1$, the point 1 is fixed and 0 is not",
        "This needs $b > 0$. At $b = 0$ the map is $x^K$, and fixes both.",
    )

    d.step("When language 1 resists a rare rival")
    d.theorem("For every $K$, $a$ and $b$, the point 1 is fixed, and its multiplier is")
    slope = K * (1 - b) * a ** (K - 1)
    d.equation("f'(1)", slope, name="invasion")
    with d.proof(
        """The chance of $n_3 > n_1$ is $1 - f$. Each of its terms has the factor $(1-x)^{n_3}$, so
        all vanish at 1, and only that with $n_3 = 1$ and $n_1 = 0$ has a slope there. That term is
        $K p_3 p_2^{K-1}$."""
    ):
        d.identity(
            "the slope of $K p_3 p_2^{K-1}$ at 1 gives [@invasion]",
            (-(K * only_2 * both ** (K - 1)).diff(x).subs(x, 1), slope),
        )
        d.decided(
            "the point 1 is fixed, with the multiplier [@invasion]",
            verdict(an.Batch(), "fixed(1) and df(1) == K*(1 - b)*a**(K - 1)"),
        )
    d.theorem(
        r"""Let $a = 1$, $0 < b < 1$ and $K \ge 2$. The point 1 is stable exactly if $b > 1 - 1/K$,
        and it still attracts at $b = 1 - 1/K$. For any smaller $b$ there is exactly one other fixed
        point, which is stable.""",
        kind="Corollary",
    )
    with d.proof("The first sentence is decided from the closed form [@subset]."):
        d.decided(
            r"""at $a = 1$, the point 1 is stable exactly if $b > 1 - 1/K$. For $K \ge 2$ it
            attracts exactly if $b \ge 1 - 1/K$""",
            verdict(an.Batch(a=1), "stable(1) iff b > 1 - 1/K"),
            verdict(an.Batch(a=1), "attracts(1) iff b >= 1 - 1/K", assume="K >= 2"),
        )
        d.confirms("At $a = 1$, the point 1 is stable exactly if $b > 1 - 1/K$")
        d.go_on("That map is strictly convex, and $f(0) > 0$.")
        d.identity(
            "the map [@subset] has $f'' = K(K-1)(1-b)^2 (1-p_3)^{K-2}$",
            (f.diff(x, 2), K * (K - 1) * (1 - b) ** 2 * (1 - only_2) ** (K - 2)),
        )
        d.go_on("So if $f'(1) > 1$, it meets the diagonal just once more, and from above.")
    d.say(
        """As $b$ falls past the threshold, the new stable point enters through 1. Language 2 thus
        gains ground gradually, and not by a jump."""
    )
    d.up_to(
        6,
        """at $a = 1$ the only bifurcation is a transcritical one at $b = 1 - 1/K$. At half that
        value there is one inner fixed point, which is stable""",
        loses_stability,
        first=2,
    )
    d.confirms("When 1 turns unstable, a stable point appears inside", "It enters through 1.")

    d.step(
        "How common two stable states are",
        r"""We take the 100 pairs with $a$ and $b$ in $0.05, 0.15, \dots, 0.95$, and find all the
        fixed points of each. [@census] counts the pairs for which 1 is stable, and those that also
        have a stable and then an unstable point inside. The second kind is a majority only in the
        last two columns.""",
    )
    sizes = [1, 2, 3, 5, 10, 20]
    portraits = [[portrait(an.Batch(a=u, b=v, K=n)) for u, v in GRID] for n in sizes]
    stable = [sum(found[-1] == "stable" for found in row) for row in portraits]
    bistable = [row.count(BISTABLE) for row in portraits]
    d.table(
        ["$K$", *sizes],
        [["The point 1 is stable", *stable], ["Two stable states", *bistable]],
        "The number of pairs $(a, b)$, out of 100 on a grid, with each property.",
        name="census",
    )
    d.exactly(
        "the first row of [@census] agrees with [@invasion], and the second passes 50 only at 10 "
        "and 20",
        (stable, [sum(n * (1 - v) * u ** (n - 1) < 1 for u, v in GRID) for n in sizes]),
        ([count > 50 for count in bistable], [n >= 10 for n in sizes]),
    )
    d.go_on("Short texts seldom give two stable states.")
    d.exactly("the second row of [@census] begins with 0, 0 and 15", (bistable[:3], [0, 0, 15]))
    d.corrects(
        "For most $a, b \\ne 1$, the point 1 is stable, with a stable and an unstable point inside",
        r"This needs a large $K$. For $K \le 2$ the degree is too low for three fixed points, and "
        "at $K = 3$ only 15 of 100 pairs on a grid have them.",
    )

    d.step("Infinitely many sentences")
    d.theorem(
        r"""Let $a, b < 1$. As $K \to \infty$, $f(x)$ tends to 0 for $x < w$, to 1/2 at $x = w$, and
        to 1 for $x > w$, however ties are broken. Here""",
        kind="Proposition",
    )
    watershed = (1 - b) / (2 - a - b)
    d.equation("w", watershed, name="watershed")
    with d.proof("The mean of $n_1 - n_3$ is $K(p_1 - p_3) = K(2-a-b)(x-w)$."):
        d.identity("$p_1 - p_3 = (2-a-b)(x-w)$", (only_1 - only_2, (2 - a - b) * (x - watershed)))
        d.go_on(
            """Away from $w$ the law of large numbers gives the limit. At $w$ the difference
            $n_1 - n_3$ is symmetric about 0, and a tie grows ever rarer."""
        )
    d.say("So the stable states are 0 and 1, and $w$ divides their basins.")
    model, w = an.Batch(a="1/3", b="1/2", K="inf"), Fraction(3, 7)
    d.exactly(
        """at $a = 1/3$ and $b = 1/2$ langdyn's limit jumps at $w = 3/7$, takes it to 1/2, and
        has only the stable fixed points 0 and 1""",
        (watershed.subs({a: sp.Rational(1, 3), b: half}), w),
        ([image(model, w + Fraction(n, 1000)).rational for n in (-1, 0, 1)], [0, half, 1]),
        (
            [(p.rational, p.stability) for p in points_of(model)],
            [(0, "stable"), (1, "stable")],
        ),
        (limit(model, w).rational, 1),
    )
    d.confirms(r"At $K = \infty$ the share goes to 1 if $p_1 > p_3$, and 0 and 1 are stable")
    d.corrects(
        r"At $K = \infty$, $w = (1-b)/(2-a-b)$ is an unstable fixed point",
        "It divides the basins, but it maps to 1/2, so it is fixed only if $a = b$. At $a = 1/3$ "
        "and $b = 1/2$ the orbit of 3/7 goes to 1/2 and then to 1.",
    )
    sizes = [10, 100, 1000, 10000]
    unstable = [
        [points_of(model.subs(K=n, ties=ties), digits=5)[1].value for n in sizes] for ties in (1, 0)
    ]
    d.say(
        rf"""At finite $K$ there is a true unstable point. In the same example it nears
        ${w} \approx {float(w):.5f}$, whichever language gets the ties ([@ties])."""
    )
    d.table(
        ["$K$", *sizes],
        [["Ties to language 1", *unstable[0]], ["Ties to language 2", *unstable[1]]],
        "The unstable fixed point at $a = 1/3$ and $b = 1/2$.",
        name="ties",
    )
    d.exactly(
        """from $K = 100$ on both rows of [@ties] rise, and they end within 0.002 of $w$ and
        0.0001 of each other""",
        *(w - Fraction(2, 1000) < row[3] < w and row[1] < row[2] < row[3] for row in unstable),
        0 < unstable[1][3].bounds[1] - unstable[0][3].bounds[0] < Fraction(1, 10000),
    )
    d.confirms("The rule for ties matters less and less as $K$ grows")
    return d
