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
        parse fewer of them. A tie goes to language 1."""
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
        "f(x)", r"\sum_{n_1 \ge n_3} \frac{K!}{n_1! n_2! n_3!} p_1^{n_1} p_2^{n_2} p_3^{n_3}"
    )
    d.up_to(
        5,
        "the sum is the toolkit's map",
        lambda n: [(multinomial(n), an.formula(an.Batch(K=n), form="expanded").expression)],
    )
    d.confirms("The least error means language 1 if $n_1 > n_3$, and language 2 if $n_3 > n_1$")
    d.confirms("The multinomial sum for $f$, and its $p_1$, $p_2$ and $p_3$")

    d.step(
        "One language inside the other",
        """If $b = 1$ then $n_3 = 0$, and every learner takes language 1. If $a = 1$ then
        $n_1 = 0$, and language 1 needs $n_3 = 0$.""",
    )
    f = (1 - only_2) ** K
    d.equation("f(x)", f)
    d.identity(
        "both maps are the toolkit's, and the second has $f(0) = b^K$ and $f(1) = 1$",
        (toolkit(an.Batch(b=1)), 1),
        (toolkit(an.Batch(a=1)), f),
        (f.subs(x, 0), b**K),
        (f.subs(x, 1), 1),
    )
    d.confirms("At $b = 1$, $p_3 = 0$ and language 1 always wins")
    d.confirms("At $a = 1$, $p_1 = 0$ and $f(x) = (1 - (1-x)(1-b))^K$")
    d.corrects(
        "At $a = 1$, 1 is fixed and 0 is not", "At $b = 0$ the map is $x^K$, and fixes both."
    )

    d.step("The stability of 1", "Keep $a = 1$.")
    d.identity(
        "$f'(1) = K(1-b)$, and $f'' = K(K-1)(1-b)^2 (1-p_3)^{K-2}$",
        (f.diff(x).subs(x, 1), K * (1 - b)),
        (f.diff(x, 2), K * (K - 1) * (1 - b) ** 2 * (1 - only_2) ** (K - 2)),
    )
    d.decided(
        "for every $K$, 1 is stable exactly if $b > 1 - 1/K$",
        an.verify(an.Batch(a=1), "stable(1) iff b > 1 - 1/K"),
    )
    d.confirms("At $a = 1$, the point 1 is stable exactly if $b > 1 - 1/K$")
    d.argument(
        r"""for $K \ge 2$ and $0 < b < 1$ the map is strictly convex, with $f(0) > 0$. If
        $f'(1) > 1$ it meets the diagonal just once more, from above, at a stable point. If
        $f'(1) = 1$ it stays above the diagonal, so the marginal point 1 still attracts."""
    )
    d.up_to(
        6,
        """the only bifurcation is a transcritical one at $b = 1 - 1/K$, where 1 attracts. At half
        that value there is one inner fixed point, which is stable""",
        loses_stability,
        first=2,
    )
    d.confirms("When 1 turns unstable, a stable point appears inside", "It enters through 1.")
    d.say("The threshold has a form for every $a$.")
    slope = K * (1 - b) * a ** (K - 1)
    d.equation("f'(1)", slope)
    d.argument(
        """$1 - f$ is the chance of $n_3 > n_1$. Each of its terms has the factor $(1-x)^{n_3}$, so
        only $n_3 = 1$ and $n_1 = 0$ has a slope at 1. That term is $K p_3 p_2^{K-1}$."""
    )
    d.identity(
        "the slope of that term", (-(K * only_2 * both ** (K - 1)).diff(x).subs(x, 1), slope)
    )
    d.up_to(
        8,
        "the slope of the whole sum",
        lambda n: [(multinomial(n).diff(x).subs(x, 1), slope.subs(K, n))],
    )

    d.step(
        "How common two stable states are",
        """The table counts, among the 100 pairs with $a$ and $b$ in 0.05, 0.15, ..., 0.95, those
        for which 1 is stable, and those that also have a stable and then an unstable point
        inside. Each portrait is certified and complete. The counts are not areas.""",
    )
    sizes = [1, 2, 3, 5, 10, 20]
    portraits = [[portrait(an.Batch(a=u, b=v, K=n)) for u, v in GRID] for n in sizes]
    stable = [sum(found[-1] == "stable" for found in row) for row in portraits]
    bistable = [row.count(BISTABLE) for row in portraits]
    d.table(["$K$", *sizes], [["1 is stable", *stable], ["three fixed points", *bistable]])
    d.exactly(
        "the first row agrees with $f'(1) < 1$, and the second passes one half only at 10 and 20",
        (stable, [sum(n * (1 - v) * u ** (n - 1) < 1 for u, v in GRID) for n in sizes]),
        ([count > 50 for count in bistable], [n >= 10 for n in sizes]),
        (bistable[:3], [0, 0, 15]),
    )
    d.corrects(
        "For most $a, b \\ne 1$, 1 is stable, with a stable and an unstable point inside",
        r"This needs a large $K$. For $K \le 2$ the degree is too low for three fixed points, and "
        "at $K = 3$ only 15 of 100 pairs on a grid have them.",
    )

    d.step(
        "Infinitely many sentences",
        """Let $a, b < 1$. The mean of $n_1 - n_3$ is $K(p_1 - p_3)$, which changes sign at""",
    )
    watershed = (1 - b) / (2 - a - b)
    d.equation("w", watershed)
    d.identity("$p_1 - p_3 = (2-a-b)(x-w)$", (only_1 - only_2, (2 - a - b) * (x - watershed)))
    d.argument(
        """by the law of large numbers $f$ tends to 1 above $w$ and to 0 below it. At $w$ the
        difference $n_1 - n_3$ is symmetric and a tie grows ever rarer, so $f$ tends to 1/2,
        however ties are broken."""
    )
    model, w = an.Batch(a="1/3", b="1/2", K="inf"), Fraction(3, 7)
    d.exactly(
        """at $a = 1/3$ and $b = 1/2$ the toolkit's limit jumps at $w = 3/7$, takes it to 1/2, and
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
    d.say(r"At finite $K$ the unstable point nears $3/7 \approx 0.42857$, whoever gets the ties.")
    d.table(["$K$", *sizes], [["ties to 1", *unstable[0]], ["ties to 2", *unstable[1]]])
    d.exactly(
        """from $K = 100$ on both rows rise, and they end within 0.002 of $w$ and 0.0001 of each
        other""",
        *(w - Fraction(2, 1000) < row[3] < w and row[1] < row[2] < row[3] for row in unstable),
        0 < unstable[1][3].bounds[1] - unstable[0][3].bounds[0] < Fraction(1, 10000),
    )
    d.confirms("The rule for ties matters less and less as $K$ grows")
    return d
