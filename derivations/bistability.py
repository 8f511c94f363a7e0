"""The exact range of noise in which two Bayesian grammars are bistable."""

from fractions import Fraction
from functools import cache
from typing import Any

import sympy as sp

import analytic as an
from derivations.bayes import by_hand
from derivations.notation import BISTABLE, GREEK, PAPER, half, noise, portrait, prior, verdict, x

u = sp.Symbol("u")
SIZES = (3, 4, 5)
#: At prior 1/2, the equation of the threshold in u = noise (1 - noise), for each K.
PITCHFORKS = {
    3: 24 * u**2 - 12 * u + 1,
    4: 24 * u**3 - 36 * u**2 + 12 * u - 1,
    5: 480 * u**4 - 800 * u**3 + 440 * u**2 - 96 * u + 7,
}


@cache
def survey(belief: Any, length: int) -> an.Bifurcations:
    found = an.bifurcations(an.Bayes(prior=belief, K=length), "noise", digits=15)
    assert isinstance(found, an.Bifurcations)
    return found


def threshold(d: an.Derivation, belief: Any, kind: str) -> dict[int, Any]:
    """The noise below which there are two stable states, for each K."""
    found = {n: survey(belief, n) for n in SIZES}
    d.up_to(
        5,
        f"""the list of bifurcations in the noise is complete. It holds a {kind} and its mirror
        image, with one stable state between them and two outside""",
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


def solves(length: int, number: Any) -> list[Any]:
    """The threshold's equation is the listed one, and makes the slope at 1/2 equal to 1."""
    slope = by_hand(length).diff(x).subs({prior: half, x: half})
    top = sp.Poly(sp.numer(sp.cancel(slope - 1)), noise)
    own = equation_of(number)
    return [(top.rem(own).as_expr(), 0), (in_u(own) ** 2, PITCHFORKS[length] ** 2)]


def changes_count(length: int, number: Any) -> list[Any]:
    """The number of fixed points on either side of the printed digits, by Sturm's theorem."""
    excess = by_hand(length).subs(prior, sp.Rational(3, 5)) - x
    sides = [Fraction(number.decimal()) + Fraction(side, 10**15) for side in (-1, 1)]
    return [([sp.Poly(excess.subs(noise, side), x).count_roots(0, 1) for side in sides], [3, 1])]


def derive() -> an.Derivation:
    d = an.Derivation("When two grammars are bistable", source=PAPER, notation=GREEK)
    d.say(
        r"""Smith shows two stable states at one level of noise. By [@at-most-two] there are never
        more. A model with two is bistable, and this chapter finds all the levels of noise at which
        his is, for short texts from fresh teachers. Replacing $\varepsilon$ by $1 - \varepsilon$
        only renames the utterances, so each result has a mirror image, and can be written in
        $u = \varepsilon(1-\varepsilon)$. We keep $0 < \varepsilon < 1$, since at either end a mixed
        text has no posterior."""
    )

    d.step("Two utterances are too few")
    d.theorem(
        r"At $K = 2$ there is exactly one fixed point, for every prior and every level of noise.",
        kind="Proposition",
    )
    with d.proof("Two utterances come from two teachers, so this is a case of [@two-teachers]."):
        d.decided(
            r"at $K = 2$ there is one fixed point, for all $0 < \pi, \varepsilon < 1$",
            verdict(an.Bayes(K=2), "count == 1", assume="0 < noise < 1 and 0 < prior < 1"),
        )

    d.step("An even prior")
    d.theorem(
        r"""Let $\pi = 1/2$, and let $K$ be 3, 4 or 5. The model is bistable exactly if the smaller
        of $\varepsilon$ and $1 - \varepsilon$ is below the threshold $\varepsilon^*$ of
        [@even-noise]. At $K = 3$,""",
        name="even-range",
    )
    radicals = (1 - 1 / sp.root(3, 4)) / 2
    d.equation(r"\varepsilon^*", r"\frac{1}{2} \left(1 - 3^{-1/4}\right)", name="radicals")
    with d.proof("By [@mirror] the point 1/2 is fixed."):
        d.decided(
            r"at $\pi = 1/2$ the point 1/2 is fixed",
            verdict(an.Bayes(prior=half), "fixed(1/2)", assume="0 < noise < 1"),
        )
        d.go_on(
            r"""Two stable states branch from it where $f'(1/2) = 1$, in a pitchfork, and a complete
            search finds no other bifurcation."""
        )
        even = threshold(d, half, "pitchfork")
        d.go_on("That condition on the slope gives the polynomials of the table.")
        d.up_to(
            5,
            """each polynomial of [@even-noise] is the threshold's own, and divides the numerator of
            $f'(1/2) - 1$ for [@fresh]""",
            lambda n: solves(n, even[n]),
            first=3,
        )
        d.go_on("The first is quadratic in $u$, and gives [@radicals].")
        d.exactly(
            "the value [@radicals] solves the equation, and is the root between 0.12 and 0.13",
            (sp.expand(PITCHFORKS[3].subs(u, radicals * (1 - radicals))), 0),
            sp.Rational(12, 100) < radicals,
            radicals < sp.Rational(13, 100),
        )
    d.table(
        ["$K$", r"$\varepsilon^*$", "Its $u$ is a root of"],
        [[n, f"{even[n]:.12f}", PITCHFORKS[n]] for n in SIZES],
        "The noise below which there are two stable states, at an even prior.",
        name="even-noise",
    )

    d.step("Smith's prior")
    d.theorem(
        r"""At $\pi = 3/5$ the bistable range has the same form as in [@even-range], with the lower
        thresholds of [@uneven-noise]. At $K = 3$ the threshold's $u$ is a root of""",
    )
    equations = {n: in_u(equation_of(survey(Fraction(3, 5), n)[0].value)) for n in SIZES}
    d.equation(None, equations[3], name="discriminant")
    cubic = sp.numer(sp.cancel(by_hand(3).subs(prior, sp.Rational(3, 5)) - x))
    with d.proof(
        """Without the symmetry, the state that favours $h_1$ meets the unstable point and vanishes,
        in a fold ([@noise]). A complete search finds no other bifurcation."""
    ):
        uneven = threshold(d, Fraction(3, 5), "fold")
        d.go_on("At a fold $f(x) - x$ has a double root, so its discriminant is zero.")
        d.identity(
            "the polynomial [@discriminant] divides the discriminant for [@fresh]",
            (sp.rem(sp.Poly(cubic, x).discriminant(), equation_of(uneven[3]).as_expr(), noise), 0),
        )
        d.go_on("Counting the roots on each side, by Sturm's theorem, confirms the digits.")
        d.up_to(
            5,
            """the map [@fresh] has three fixed points at $10^{-15}$ below each threshold, and one
            at as much above it. Each threshold is below that of the even prior""",
            lambda n: [*changes_count(n, uneven[n]), uneven[n] < even[n]],
            first=3,
        )
    d.table(
        ["$K$", r"$\varepsilon^*$", "Degree of its equation in $u$"],
        [[n, f"{uneven[n]:.12f}", int(sp.degree(equations[n], u))] for n in SIZES],
        r"The noise below which there are two stable states, at $\pi = 3/5$.",
        name="uneven-noise",
    )
    d.corrects(
        "With many teachers one language predominates, and the start helps to decide which",
        rf"""This needs $K \ge 3$ and little noise. At $K = 2$ the start never matters. Nor does it
        at $K = 3$ and $\pi = 0.6$, if the noise is between {uneven[3]:.4f} and
        {uneven[3].complement:.4f}.""",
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
