"""The trigger learner has one fixed point, a stable one, for every K."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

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
    verdict,
    x,
)
from derivations.tla import f

s = both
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
        """The slides state without proof that the trigger learner has a single fixed point. This
        chapter shows that it does, finds where the point lies, and then lets the text grow without
        bound. As before, $s = ax + b(1-x)$ is the chance of a shared sentence."""
    )

    d.step("History is forgotten")
    d.theorem(
        r"""Let $0 < a, b < 1$. For every $K$ the map has exactly one fixed point. Its multiplier
        lies in $[0, 1)$, and every orbit tends to it.""",
        name="one-attractor",
    )
    inside = "0 < a < 1 and 0 < b < 1"
    with d.proof("By [@trigger] there is one fixed point, and it is stable."):
        d.decided(
            "there is one fixed point, a stable one, if $0 < a, b < 1$",
            verdict(an.TLA(), "count == 1 and stable_count == 1", assume=inside),
        )
        d.go_on("By [@dominance] the slope is never negative.")
        d.decided(r"$f' \ge 0$ on $[0, 1]$", verdict(an.TLA(), "df(x) >= 0"))
        d.go_on("So every orbit is monotone, and its limit can only be that fixed point.")
    d.say("A search for all fixed points, which does not use these theorems, agrees on a grid.")
    d.up_to(
        6,
        """with $a$ and $b$ among 0.1, 0.5 and 0.9, a complete search finds one fixed point. It has
        $0 < f' < 1$, and is above 1/2 exactly if $b > a$""",
        has_one_attractor,
    )
    d.confirms("There is one fixed point, and $|f'| < 1$ there", "For $0 < a, b < 1$ and all $K$.")
    d.decided("at $a = b = 0$, $f(x) = x$", verdict(an.TLA(a=0, b=0), "f(x) == x"))
    d.corrects(
        "A single fixed point, with no condition on $a$ and $b$",
        "At $a = b = 0$ every point is fixed.",
    )

    d.step("Equal ambiguity", "If $a = b$, then $s = a$ and [@closed] is the straight line")
    line = half + (1 - a**K) * (x - half)
    d.equation("f(x)", line, name="line")
    d.identity(
        "at $a = b$ the map is [@line], which is also $x(1-a^K) + a^K/2$",
        (f.subs(b, a), line),
        (line, x * (1 - a**K) + a**K / 2),
    )
    d.say("The fixed point is then 1/2, and the population ends evenly divided.")
    d.confirms("At $a = b = 1/2$, $f(x) = x(1-b^K) + b^K/2$, and every orbit tends to 1/2")
    d.corrects(
        "If $a = b$ the share grows exponentially",
        "Its distance from 1/2 shrinks by the factor $1 - a^K$ in each generation. From $x = 1$ "
        "the share falls.",
    )

    d.step(
        "Where the fixed point lies",
        """Exchanging the names of the languages exchanges $a$ with $b$, and $x$ with $1 - x$. So it
        is enough to treat the case in which language 1 is the less ambiguous.""",
    )
    d.identity(
        "the symmetry $f_{a,b}(x) = 1 - f_{b,a}(1-x)$",
        (f, 1 - f.subs({a: b, b: a, x: 1 - x}, simultaneous=True)),
    )
    d.theorem(
        "If $0 < a < b < 1$, the fixed point $x^*$ is above 1/2, and",
        kind="Proposition",
        name="location",
    )
    d.equation(None, r"1 - x^* < \frac{b^K}{2(b-a)}", name="bound")
    with d.proof("For $x > 0$, formula [@closed] factors as"):
        d.equation("f(x) - x", r"x s^K \bigl(R(x) - L(x)\bigr)", name="factored")
        d.identity("the factors [@factored]", (toolkit(an.TLA()) - x, x * s**K * (R - L)))
        d.say("where")
        d.equation("L(x)", r"1 - \frac{1}{2x}, \qquad R(x) = (s-a) \sum_{j=1}^{K} s^{-j}")
        d.say(
            "By [@ends] neither end is fixed, so $s - a = (b-a)(1-x)$ is positive at $x^*$, and so "
            "is $R$."
        )
        d.induction(
            "the sum $R$ is $(s-a)(s^{-K}-1)/(1-s)$",
            R,
            K,
            base=(0, 0),
            step=lambda value: value + (s - a) * s ** -(K + 1),
        )
        d.identity("$s - a = (b-a)(1-x)$", (s - a, (b - a) * (1 - x)))
        d.go_on(
            r"""There $L = R > 0$, which puts $x^*$ above 1/2. Also $R = L < 1/2$, so the last term
            of $R$ is below 1/2. With $s \le b$ this gives [@bound]."""
        )
    d.say("So the point is near 1 once $b^K$ is small beside $b - a$. Otherwise it need not be.")
    d.digits(
        "at $a = 0.5$, $b = 0.51$ and $K = 2$ the fixed point is 0.5147, and with $a$ and $b$ "
        "exchanged it is 0.4853",
        (limit(an.TLA(a=0.5, b=0.51, K=2), 0), "0.5147"),
        (limit(an.TLA(a=0.51, b=0.5, K=2), 0), "0.4853"),
    )
    d.corrects(
        "The fixed point is near 1 if $a < b$, and near 0 if $a > b$",
        "It is on that side of 1/2, and nears the end only as $K$ grows. At $a = 0.5$, $b = 0.51$ "
        "and $K = 2$ it is 0.5147.",
    )
    d.say("As $b$ passes $a$, the fixed point crosses 1/2 at the rate")
    slope = (a**-K - 1) / (4 * (1 - a))
    d.equation(r"\frac{dx^*}{db}", slope, name="rate")
    d.identity(
        r"the rate [@rate] is $(\partial f/\partial b)/(1 - f')$ at $b = a$ and $x = 1/2$",
        ((f.diff(b) / (1 - f.diff(x))).subs({b: a, x: half}), slope),
    )
    d.say(
        r"""This is a quarter of $a^{-1} + \dots + a^{-K}$, and each of those terms falls as $a$
        rises. So the less the languages overlap, the more abruptly one replaces the other
        ([@transition])."""
    )
    d.confirms(
        "The change from near 0 to near 1 is sharp for small $a$ and $b$, and slow for large"
    )
    d.figure(
        "transition",
        draw_transition,
        "The trigger learner's fixed point at $K = 4$. It passes 1/2 where $b = a$.",
    )

    d.step("Infinitely many sentences")
    d.theorem(
        r"Let $a, b < 1$. As $K \to \infty$ the map tends to",
        kind="Proposition",
    )
    endless = only_1 / (only_1 + only_2)
    slope = (1 - a) * (1 - b) / (1 - b + x * (b - a)) ** 2
    d.equation(r"f_\infty(x)", endless, name="endless")
    d.go_on(
        """If $a < b$ its fixed points are 0, which is unstable, and 1, which is stable. If $a > b$
        they exchange roles. If $a = b$ every point is fixed."""
    )
    with d.proof("Since $s < 1$, the power $s^K$ in [@closed] vanishes, and leaves [@endless]."):
        d.identity(
            r"$f - f_\infty$ is a multiple of $s^K$, and [@endless] is langdyn's limit",
            (f - endless, s**K * (only_2 - only_1) / (2 * (1 - s))),
            (toolkit(an.TLA(K="inf")), endless),
        )
        d.go_on(r"Now $f_\infty(x) - x = (b-a)x(1-x)/(1-s)$, and")
        d.equation(r"f_\infty'(x)", slope, name="endless-slope")
        d.say("which is $(1-a)/(1-b)$ at 0, and the reciprocal of that at 1.")
        d.identity(
            r"the derivative [@endless-slope], its values at the ends, and $f_\infty(x) - x$",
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
