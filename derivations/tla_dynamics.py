"""The trigger learner has one fixed point, a stable one, for every K."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

import analytic as an
import numeric as nm
from derivations.notation import (
    SLIDES,
    K,
    a,
    b,
    both,
    half,
    known,
    limit,
    only_1,
    only_2,
    points_of,
    toolkit,
    x,
)
from derivations.tla import f

s, j = both, sp.Symbol("j")
L = 1 - 1 / (2 * x)
R = (s - a) * (s**-K - 1) / (1 - s)
GRID = [Fraction(n, 10) for n in (1, 5, 9)]


def has_one_attractor(length: int) -> list[bool]:
    facts = []
    for first, second in itertools.product(GRID, GRID):
        points = points_of(an.TLA(a=first, b=second, K=length), digits=6)
        facts += [points.complete, len(points) == 1, 0 < known(points[0].multiplier) < 1]
        facts.append((points[0].value > Fraction(1, 2)) == (second > first))
    return facts


def draw_transition(ax: Any) -> None:
    values = np.linspace(0.002, 0.998, 499)
    for first, dashes in ((0.2, "-"), (0.5, "--"), (0.8, ":")):
        shares = nm.sweep(an.TLA(a=first, K=4), {"b": values}, start=0.5).values
        ax.plot(values, shares, dashes, label=f"$a = {first}$")
    ax.set(xlabel="$b$", ylabel="fixed point")
    ax.legend()


def derive() -> an.Derivation:
    d = an.Derivation("The trigger learner: one fixed point", source=SLIDES)
    d.say(
        r"""**Theorem.** Let $0 < a, b < 1$ and $K \ge 1$. Then $f$ has exactly one fixed point in
        $[0, 1]$. Its multiplier lies strictly between 0 and 1, and every orbit tends to it."""
    )
    d.say(
        """The slides state the first half without proof. The next five steps prove all of it.
        Code checks the algebra for every $K$, and the inequalities that join it are argued in
        words. Throughout, $s = ax + b(1-x)$ lies strictly between 0 and 1."""
    )

    d.step(
        "The map increases",
        """Write $f_K$ for the map after $K$ sentences, so that $f_0 = 1/2$. One more sentence
        gives $f_{K+1} = x(1-a) + s f_K$, and so""",
    )
    d.equation("f_{K+1}'", r"(1-a)(1-f_K) + (1-b) f_K + s f_K'")
    d.induction(
        "the toolkit's map obeys the recursion",
        toolkit(an.TLA()),
        K,
        base=(0, half),
        step=lambda value: only_1 + s * value,
    )
    d.identity(
        "its derivative",
        (f.subs(K, K + 1).diff(x), (1 - a) * (1 - f) + (1 - b) * f + s * f.diff(x)),
    )
    d.argument(
        r"""$f_K$ is a probability, so the first two terms sum to at least
        $\min(1-a, 1-b) > 0$. From $f_0' = 0$ it follows that $f_K' > 0$ on $[0, 1]$ for every
        $K \ge 1$. In particular $f' > -1$."""
    )

    d.step("Equal ambiguity", "If $a = b$ the map is a straight line.")
    line = half + (1 - a**K) * (x - half)
    d.equation("f(x)", line)
    d.identity("the line", (f.subs(b, a), line), (line, x * (1 - a**K) + a**K / 2))
    d.argument("its slope is between 0 and 1, so 1/2 is the only fixed point, and is stable.")
    d.confirms("At $a = b = 1/2$, $f(x) = x(1-b^K) + b^K/2$, and every orbit tends to 1/2")
    d.corrects(
        "If $a = b$ the share grows exponentially",
        "Its distance from 1/2 shrinks by the factor $1 - a^K$ in each generation. From $x = 1$ "
        "the share falls.",
    )

    d.step("Symmetry", "Exchanging the names of the languages exchanges $a$ and $b$.")
    d.equation("f_{a,b}(x)", "1 - f_{b,a}(1-x)")
    d.identity("the symmetry", (f, 1 - f.subs({a: b, b: a, x: 1 - x}, simultaneous=True)))
    d.argument(
        r"""$x \mapsto 1-x$ carries fixed points to fixed points with the same multiplier, so the
        case $a > b$ follows from the case $b > a$."""
    )

    d.step("The equation of a fixed point", "Let $b > a$. For $x > 0$,")
    d.equation("f(x) - x", r"x s^K \bigl(R(x) - L(x)\bigr)")
    d.say("where")
    d.equation("L(x)", r"1 - \frac{1}{2x}, \qquad R(x) = \sum_{j=1}^{K} (s-a) s^{-j}.")
    d.induction(
        "the sum $R$ is $(s-a)(s^{-K}-1)/(1-s)$",
        R,
        K,
        base=(0, 0),
        step=lambda value: value + (s - a) * s ** -(K + 1),
    )
    d.identity("the factorisation", (toolkit(an.TLA()) - x, x * s**K * (R - L)))
    d.say("Each term of $R$ has the derivative")
    d.equation(r"\frac{d}{dx} (s-a) s^{-j}", r"-(b-a) s^{-j} \left(1 - j \frac{s-a}{s}\right).")
    d.identity(
        "that derivative, with $s - a = (b-a)(1-x)$ and $L' = 1/(2x^2)$",
        (((s - a) * s**-j).diff(x), -(b - a) * s**-j * (1 - j * (s - a) / s)),
        (s - a, (b - a) * (1 - x)),
        (L.diff(x), 1 / (2 * x**2)),
    )

    d.step("Every crossing goes down", "Still let $b > a$.")
    d.argument(
        r"""$f(0) = b^K/2 > 0$ and $f(1) = 1 - a^K/2 < 1$, so there is a fixed point, and each
        lies in $(0, 1)$. Take any one. There $R = L < 1/2$ and $s - a > 0$. Since $s < 1$, each
        of the $K$ terms of $R$ is at least $(s-a)/s$. Hence $j(s-a)/s \le R < 1/2$ for every
        $j \le K$, every term of $R$ is falling, and $R' < 0 < L'$. The factorisation now gives
        $f' - 1 = x s^K (R' - L') < 0$."""
    )
    d.argument(
        """$f(x) - x$ therefore passes from positive to negative at each of its zeros. Between two
        such zeros it would have to pass back, so there is only one. By the first step $0 < f' < 1$
        there. An increasing map moves each point towards that fixed point and never past it, so
        every orbit converges to it. This proves the theorem."""
    )
    d.up_to(
        12,
        """as a test of the argument, the certified solver finds one fixed point, with $0 < f' < 1$,
        for $a$ and $b$ among 0.1, 0.5 and 0.9. It is above 1/2 exactly if $b > a$""",
        has_one_attractor,
    )
    d.confirms(
        "There is one fixed point, and $|f'| < 1$ there",
        "Proved for $0 < a, b < 1$ and every $K$, by this step and the four before it.",
    )
    d.decided(
        "at $a = b = 0$ every point is fixed, for every $K$",
        an.verify(an.TLA(a=0, b=0), "f(x) == x"),
    )
    d.corrects(
        "A single fixed point, with no condition on $a$ and $b$",
        "At $a = b = 0$ every point is fixed.",
    )

    d.step("Where the fixed point lies")
    d.argument(
        r"""for $b > a$, $L = R > 0$ puts the fixed point above 1/2. The last term of $R$ is below
        1/2 and $s \le b$, so $1 - x < b^K/(2(b-a))$. The point is near 1 once $b^K$ is small
        beside $b - a$, but need not be otherwise."""
    )
    d.digits(
        "at $a = 0.5$, $b = 0.51$ and $K = 2$ it is 0.5147, and with $a$ and $b$ exchanged 0.4853",
        (limit(an.TLA(a=0.5, b=0.51, K=2), 0), "0.5147"),
        (limit(an.TLA(a=0.51, b=0.5, K=2), 0), "0.4853"),
    )
    d.corrects(
        "The fixed point is near 1 if $a < b$, and near 0 if $a > b$",
        "It is on that side of 1/2, and nears the end as $K$ grows. At $a = 0.5$, $b = 0.51$ and "
        "$K = 2$ it is 0.5147.",
    )
    d.say("As $b$ passes $a$, the fixed point crosses 1/2 with a slope that falls as $a$ rises.")
    slope = (a**-K - 1) / (4 * (1 - a))
    d.equation(r"\frac{dx}{db}", slope)
    d.identity(
        "this is $f_b/(1 - f_x)$ at $b = a$ and $x = 1/2$",
        ((f.diff(b) / (1 - f.diff(x))).subs({b: a, x: half}), slope),
    )
    d.argument(r"it is a quarter of $a^{-1} + \dots + a^{-K}$, in which every term falls.")
    d.confirms(
        "The change from near 0 to near 1 is sharp for small $a$ and $b$, and slow for large"
    )
    d.figure("transition", draw_transition, "The trigger learner's fixed point at $K = 4$.")

    d.step("Infinitely many sentences", "Where $s < 1$ the power $s^K$ vanishes, and leaves")
    endless = only_1 / (only_1 + only_2)
    slope = (1 - a) * (1 - b) / (1 - b + x * (b - a)) ** 2
    d.equation(r"f_\infty(x)", endless)
    d.equation(r"f_\infty'(x)", slope)
    d.identity(
        r"""$f - f_\infty$ is a multiple of $s^K$, the toolkit's limit is $f_\infty$, and the
        derivative is right. Also $f_\infty'(0) = (1-a)/(1-b) = 1/f_\infty'(1)$, and
        $f_\infty(x) - x = (b-a)x(1-x)/(1-s)$""",
        (f - endless, s**K * (only_2 - only_1) / (2 * (1 - s))),
        (toolkit(an.TLA(K="inf")), endless),
        (endless.diff(x), slope),
        (slope.subs(x, 0), (1 - a) / (1 - b)),
        (slope.subs(x, 1), (1 - b) / (1 - a)),
        (endless - x, (b - a) * x * (1 - x) / (1 - s)),
    )
    d.confirms("The limiting map and its derivative", "Where $s < 1$.")
    d.confirms(r"At $K = \infty$ and $a = b$, no share changes", "Unless $a = b = 1$.")
    points = points_of(an.TLA(a="3/4", b="1/2", K="inf"))
    d.exactly(
        "at $a = 3/4$ and $b = 1/2$, the multipliers of 0 and 1 are 1/2 and 2",
        (
            [(point.rational, known(point.multiplier).rational) for point in points],
            [(0, half), (1, 2)],
        ),
    )
    d.corrects(
        r"At $K = \infty$, 0 is unstable and 1 stable if $a > b$, and the other way if $a < b$",
        "Both are reversed: the less ambiguous language wins. At $a = 3/4$ and $b = 1/2$, "
        "$f'(0) = 1/2$ and $f'(1) = 2$.",
    )
    return d
