"""The exact range of noise in which two Bayesian grammars are bistable."""

from fractions import Fraction
from typing import Any

import sympy as sp

import analytic as an
from derivations.bayes import by_hand
from derivations.notation import BISTABLE, GREEK, PAPER, half, noise, portrait, prior, x

u = sp.Symbol("u")
SIZES = (3, 4, 5)
#: At prior 1/2, the equation of the threshold in u = noise (1 - noise), for each K.
PITCHFORKS = {
    3: 24 * u**2 - 12 * u + 1,
    4: 24 * u**3 - 36 * u**2 + 12 * u - 1,
    5: 480 * u**4 - 800 * u**3 + 440 * u**2 - 96 * u + 7,
}


def threshold(d: an.Derivation, belief: Any, kind: str) -> dict[int, Any]:
    """The noise below which there are two stable states, for each K."""
    found = {}
    for n in SIZES:
        result = an.bifurcations(an.Bayes(prior=belief, K=n), "noise", digits=15)
        assert isinstance(result, an.Bifurcations)
        found[n] = result
    d.up_to(
        5,
        f"""the certified list of bifurcations is complete. It holds a {kind} and its mirror image,
        with one stable state between them and two outside""",
        lambda n: [
            found[n].complete,
            ([point.kind for point in found[n]], [kind, kind]),
            found[n][0].value.complement == found[n][1].value,
            (
                [portrait(phase.portrait.model) for phase in found[n].phases],
                [BISTABLE, ["stable"], BISTABLE],
            ),
        ],
        first=3,
    )
    return {n: found[n][0].value for n in SIZES}


def equation_of(number: Any) -> Any:
    return sp.Poly(number.minimal_polynomial()[::-1], noise)


def in_u(polynomial: Any) -> Any:
    """A polynomial that is symmetric about noise = 1/2, in terms of u."""
    return sp.rem(polynomial.as_expr(), noise**2 - noise + u, noise)


def changes_count(length: int, number: Any) -> list[Any]:
    """The number of fixed points on either side of the printed digits, by Sturm's theorem."""
    excess = by_hand(length).subs(prior, sp.Rational(3, 5)) - x
    sides = [Fraction(number.decimal()) + Fraction(side, 10**15) for side in (-1, 1)]
    return [([sp.Poly(excess.subs(noise, side), x).count_roots(0, 1) for side in sides], [3, 1])]


def derive() -> an.Derivation:
    d = an.Derivation("When two grammars are bistable", source=PAPER, notation=GREEK)
    d.say(
        r"""Smith shows two stable states at one level of noise. This chapter finds all such
        levels, with fresh teachers. Replacing $\varepsilon$ by $1 - \varepsilon$ only renames the
        utterances, so each result has a mirror image, and can be written in
        $u = \varepsilon(1-\varepsilon)$. At $\varepsilon = 0$ a mixed text has no posterior."""
    )

    d.step("Two utterances are too few")
    d.argument(
        r"""at $K = 2$ the map is a quadratic with $f(0) > 0$ and $f(1) < 1$, so it has exactly one
        fixed point in $[0, 1]$."""
    )
    d.decided(
        r"at the priors 1/2 and 3/5 there is one fixed point, for all $0 < \varepsilon < 1$",
        *(
            an.verify(an.Bayes(prior=belief, K=2), "count == 1", assume="0 < noise < 1")
            for belief in ("1/2", "3/5")
        ),
    )

    d.step(
        "An even prior",
        r"""At $\pi = 1/2$ the point 1/2 is fixed by symmetry. Two stable states branch from it
        where $f'(1/2) = 1$. The model is bistable exactly if $0 < \varepsilon < \varepsilon^*$ or
        $1 - \varepsilon^* < \varepsilon < 1$.""",
    )
    even = threshold(d, half, "pitchfork")
    d.table(
        ["$K$", r"$\varepsilon^*$", "its $u$ is a root of"],
        [[n, even[n], PITCHFORKS[n]] for n in SIZES],
    )

    def solves(length: int) -> list[Any]:
        slope = by_hand(length).diff(x).subs({prior: half, x: half})
        top = sp.Poly(sp.numer(sp.cancel(slope - 1)), noise)
        own = equation_of(even[length])
        return [(top.rem(own).as_expr(), 0), (in_u(own) ** 2, PITCHFORKS[length] ** 2)]

    d.up_to(
        5,
        "each polynomial is the threshold's own, and divides $f'(1/2) - 1$ for the map by hand",
        solves,
        first=3,
    )
    d.say("At $K = 3$ it has a short closed form.")
    radicals = (1 - 1 / sp.root(3, 4)) / 2
    d.equation(r"\varepsilon^*", radicals)
    d.exactly(
        "it solves the equation, and is the root between 0.12 and 0.13",
        (sp.expand(PITCHFORKS[3].subs(u, radicals * (1 - radicals))), 0),
        sp.Rational(12, 100) < radicals,
        radicals < sp.Rational(13, 100),
    )

    d.step(
        "A prior of 3/5",
        r"""Without the symmetry, the state that favours $h_1$ vanishes in a fold. The range has the
        same form, and is narrower. The threshold is a root of the discriminant of $f(x) - x$.""",
    )
    uneven = threshold(d, "3/5", "fold")
    equations = {n: in_u(equation_of(uneven[n])) for n in SIZES}
    d.table(
        ["$K$", r"$\varepsilon^*$", "degree of its equation in $u$"],
        [[n, uneven[n], int(sp.degree(equations[n], u))] for n in SIZES],
    )
    d.say("`bifurcations` gives each equation in full. At $K = 3$ it is")
    d.equation("0", equations[3])
    cubic = sp.numer(sp.cancel(by_hand(3).subs(prior, sp.Rational(3, 5)) - x))
    discriminant = sp.Poly(cubic, x).discriminant()
    d.identity(
        "it divides the discriminant for the map by hand",
        (sp.rem(discriminant, equation_of(uneven[3]).as_expr(), noise), 0),
    )
    d.digits("at $K = 3$ the threshold is 0.08488", (uneven[3], "0.08488"))
    d.up_to(
        5,
        """by Sturm's theorem, the map by hand has three fixed points at $10^{-15}$ below each
        threshold, and one at as much above it. Each threshold is below that of the even prior""",
        lambda n: [*changes_count(n, uneven[n]), uneven[n] < even[n]],
        first=3,
    )
    d.corrects(
        "With many teachers one language predominates, and the start helps to decide which",
        r"""This needs $K \ge 3$ and little noise. At $K = 2$ the start never matters, nor does it
        at """
        r"$K = 3$ and $\pi = 0.6$ with noise between 0.0849 and 0.9151.",
    )
    d.figure(
        "noise",
        lambda ax: an.plot.bifurcations(
            an.Bayes(prior="3/5", K=3), "noise=0..0.25", ax=ax
        ).set_ylabel("fixed point"),
        r"The fixed points at $\pi = 3/5$ and $K = 3$. Smith's $\varepsilon = 0.05$ is left of the "
        "fold.",
    )
    return d
