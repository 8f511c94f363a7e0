"""The cue learner."""

from fractions import Fraction
from typing import Any

import sympy as sp

import analytic as an
from derivations.notation import (
    BISTABLE,
    SLIDES,
    K,
    half,
    image,
    known,
    limit,
    p,
    points_of,
    portrait,
    toolkit,
    verdict,
    x,
)

y, n, i, j = sp.symbols("y n i j")
term = sp.binomial(K, i) * y**i * (1 - y) ** (K - i)
dF = K * sp.binomial(K - 1, n - 1) * y ** (n - 1) * (1 - y) ** (K - n)
ddF = K * sp.binomial(K - 1, n - 1) * y ** (n - 2) * (1 - y) ** (K - n - 1) * (n - 1 - (K - 1) * y)


def tail(length: int, needed: int) -> Any:
    """F: the chance of at least so many cues."""
    return sum(term.subs({K: length, i: count}) for count in range(needed, length + 1))


def cue(length: int, needed: int, **settings: Any) -> Any:
    return an.Cue(threshold=Fraction(needed, length), K=length, **settings)


def printed_derivatives(length: int) -> list[Any]:
    """The slides' two intermediate forms of F'."""
    facts, u, fac = [], 1 - y, sp.factorial
    for needed in range(1, length + 1):
        ks, top = range(needed, length), y ** (length - 1)
        raw = [
            k * y ** (k - 1) * u ** (length - k) - (length - k) * y**k * u ** (length - k - 1)
            for k in ks
        ]
        gains = sum(y ** (k - 1) * u ** (length - k) / fac(length - k) / fac(k - 1) for k in ks)
        losses = sum(y**k * u ** (length - k - 1) / fac(k) / fac(length - k - 1) for k in ks)
        forms = [
            sum(sp.binomial(length, k) * part for k, part in zip(ks, raw, strict=True)),
            fac(length) * (gains - losses),
        ]
        facts += [(form + length * top, dF.subs({K: length, n: needed})) for form in forms]
    return facts


def changes(length: int) -> list[Any]:
    """The bifurcations in p, and the portrait at p = 1, for each number of cues."""
    facts: list[Any] = []
    for needed in range(1, length + 1):
        kinds = [point.kind for point in an.bifurcations(cue(length, needed), "p", digits=6)]
        expected = (["fold"], BISTABLE)
        if needed in (1, length):
            expected = ([], BISTABLE[:2]) if needed > 1 else (["transcritical"], BISTABLE[1:])
        facts.append(((kinds, portrait(cue(length, needed, p=1))), expected))
    return facts


def fold_by_hand(length: int, needed: int) -> Any:
    """Bounds on p at the fold, from the root of y F' = F. Past the inflection, F' falls."""
    F = sp.Poly(tail(length, needed), y)
    equation = (F.diff() * y - F).terms_gcd()[1]
    ((ends, _),) = equation.intervals(inf=0, sup=1, eps=sp.Rational(1, 10**12))
    return [Fraction(1 / F.diff().eval(end)) for end in ends]


def derive() -> an.Derivation:
    d = an.Derivation("The cue learner", source=SLIDES)
    d.say(
        """A speaker of language 1 gives a cue with chance $p$, and a speaker of language 2 never
        does. The learner takes language 1 if enough of its $K$ sentences are cues. We shall see
        that language 1 can collapse at a threshold of $p$, and that it then never returns."""
    )

    d.step(
        "The map",
        """A sentence is a cue with chance $y = px$. Let the learner need at least $n$ cues. Then
        $f(x) = F(px)$, where $F$ is the binomial tail""",
    )
    d.equation("F(y)", sp.Sum(term, (i, n, K)), name="tail")
    general = toolkit(an.Cue())
    ((count, *ends),) = general.limits
    d.identity(
        r"the terms of [@tail] are those of langdyn's map, from $n = \lceil Kt \rceil$",
        (general.function, term.subs({y: p * x, i: count})),
        (ends, [sp.ceiling(K * sp.Symbol("threshold")), K]),
    )
    d.up_to(
        5,
        "the whole sum is langdyn's map, for each $n$ from 0 to $K$",
        lambda k: [(tail(k, m).subs(y, p * x), toolkit(cue(k, m))) for m in range(k + 1)],
    )
    d.confirms("A cue arrives with chance $px$, and $f(x) = F(px)$ is a binomial tail")
    d.say(
        r"""The slides set a threshold $t$ on the fraction of cues. The learner may then need at
        least $Kt$ cues, or strictly more than $Kt$. We take the first reading, so that
        $n = \lceil Kt \rceil$. In either case the map never falls, by [@dominance]."""
    )
    d.decided(
        r"$f' \ge 0$ for all $p$ and $t$, under both readings",
        *(verdict(an.Cue(strict=strict), "df(x) >= 0") for strict in (False, True)),
    )
    d.go_on("The two readings differ only if $Kt$ is whole.")
    d.exactly(
        "at $K = 3$, $t = 2/3$ and $p = 1$, $f(1/2)$ is 1/2, and 1/8 under the strict reading",
        (image(cue(3, 2, p=1), half).rational, half),
        (image(cue(3, 2, p=1, strict=True), half).rational, half**3),
        (tail(3, 3).subs(y, half), half**3),
    )
    d.corrects(
        r"The rule is $k/K > t$, and the sum runs over $i \ge Kt$",
        "These differ if $Kt$ is whole: at $K = 3$, $t = 2/3$ and $p = 1$ they give $f(1/2) = 1/8$ "
        "and 1/2. The later $K_t$ follows the strict rule.",
    )
    d.corrects(
        "Later sums start at $i = K - t$ and at $i = K$",
        "Both should start at $K_t$, our $n$. As they stand they keep only the last term, which is "
        "1/8 in place of 1/2 at $K = 3$, $n = 2$ and $y = 1/2$.",
    )

    d.step("Two derivatives")
    d.theorem(r"For $1 \le n \le K$,", kind="Lemma", name="derivatives")
    d.equation("F'(y)", dF, name="first")
    d.equation(r"\frac{F''(y)}{F'(y)}", r"\frac{n - 1 - (K-1)y}{y(1-y)}", name="second")
    with d.proof(
        """The derivative of each term of [@tail] has a positive and a negative part, and the
        negative part cancels the positive part of the next term. Only [@first] is left."""
    ):
        d.induction(
            "formula [@first] for every $K$, adding one term at a time from the top, with "
            "$n = K - j$",
            dF.subs(n, K - j),
            j,
            base=(0, (y**K).diff(y)),
            step=lambda slope: slope + term.subs(i, K - j - 1).diff(y),
        )
        d.go_on("Its logarithmic derivative is [@second].")
        d.identity(
            "formula [@second], and the chain rule $f' = pF'(px)$ and $f'' = p^2 F''(px)$",
            (dF.diff(y), ddF),
            (ddF / dF, (n - 1 - (K - 1) * y) / (y * (1 - y))),
            (term.subs(y, p * x).diff(x), p * term.diff(y).subs(y, p * x)),
            (p * dF.subs(y, p * x).diff(x), p**2 * ddF.subs(y, p * x)),
        )
    d.say("The slides reach [@first] through two longer forms, which agree with it.")
    d.confirms("The closed form of $F'$")
    d.confirms("The closed form of $F''$")
    d.confirms("$f' = pF'(px)$ and $f'' = p^2 F''(px)$")
    d.up_to(6, "the two longer forms of $F'$ on the slides, for each $n$", printed_derivatives)
    d.confirms("$F'$ term by term, and regrouped")

    d.step("The loss of language 1 is stable")
    d.theorem(
        r"""Let $n \ge 1$. Then 0 is a fixed point, and it is the only one while $p < n/K$. Its
        multiplier is $Kp$ if $n = 1$, and 0 if $n \ge 2$. If $p < 1$, the point 1 is not fixed.""",
        kind="Proposition",
        name="zero",
    )
    with d.proof("The value and the slope at 0 come from [@tail] and [@first]."):
        d.decided(
            r"$f(0) = 0$ if $n \ge 1$. The slope there is $Kp$ if $n = 1$, and 0 if $n \ge 2$",
            verdict(an.Cue(), "fixed(0)", assume="threshold > 0"),
            verdict(an.Cue(), "df(0) == K*p", assume="0 < K*threshold <= 1"),
            verdict(an.Cue(), "df(0) == 0", assume="K*threshold > 1"),
        )
        d.go_on(
            r"""By Markov's inequality $f(x) \le Kpx/n$, which is below $x$ if $p < n/K$ and
            $x > 0$. If $p < 1$, a text may hold no cue at all, so $f(1) < 1$."""
        )
    d.say("So a language whose cues are too rare dies out from any start.")
    d.up_to(
        6,
        "for each $n \\ge 1$, $p = 0$ sends 1 to 0, and $p = 0.99 n/K$ leaves 0 alone and stable",
        lambda k: [
            fact
            for m in range(1, k + 1)
            for fact in (
                image(cue(k, m, p=0), 1) == 0,
                (portrait(cue(k, m, p=Fraction(99 * m, 100 * k))), ["stable"]),
            )
        ],
    )
    d.exactly(
        "at $K = 3$ and $p = 1/2$, 0 maps to 1 if $n = 0$, and is unstable if $n = 1$",
        image(cue(3, 0, p=half), 0) == 1,
        (portrait(cue(3, 1, p=half)), ["unstable", "stable"]),
    )
    d.confirms("At $p = 0$ every share goes to 0 in one step", r"For $n \ge 1$.")
    d.confirms("For small $p$, 0 is the only stable point", "It is enough that $p < n/K$.")
    d.confirms("$f(1) = F(p) < 1$ if $p < 1$", r"For $n \ge 1$.")
    d.corrects(
        "$f(0) = f'(0) = 0$ for all $p$ and $K$, so 0 is always stable",
        r"This needs $n \ge 2$. With $n = 1$, $f'(0) = Kp$, which is 3/2 at $K = 3$ and $p = 1/2$. "
        "With $n = 0$, $f(0) = 1$.",
    )

    d.step("At most two positive fixed points")
    d.theorem(
        r"""Let $n \ge 1$. Unless $K = p = 1$, the map has at most two positive fixed points.""",
    )
    with d.proof("By [@one-peak] there are at most three fixed points, and one of them is 0."):
        d.decided(
            "there are at most three fixed points, if $p < 1$ or $K > 2$",
            verdict(an.Cue(), "count <= 3", assume="p < 1 or K > 2"),
        )
        d.go_on("At $K = 2$ and $p = 1$ the map is $x^2$ or $2x - x^2$, and fixes only the ends.")
        d.identity(
            "at $K = 2$ and $p = 1$ the maps are $x^2$ and $2x - x^2$",
            ([tail(2, m).subs(y, x) for m in (2, 1)], [x**2, 2 * x - x**2]),
        )
    d.say(
        """The slides argue from Rolle's theorem, which is sound: by [@second], $f''$ has at most
        one zero inside the interval. But the two points may merge."""
    )
    touching = points_of(cue(3, 2, p="8/9"))
    d.exactly(
        """at $K = 3$, $n = 2$ and $p = 8/9$ the only positive fixed point is 27/32, with slope 1.
        At $K = n = p = 1$ every point is fixed""",
        (
            [(q.rational, known(q.multiplier).rational) for q in touching],
            [(0, 0), (Fraction(27, 32), 1)],
        ),
        points_of(cue(1, 1, p=1)).continuum,
    )
    d.confirms("Slopes on alternate sides of 1 force a zero of $f''$ between them")
    d.confirms(
        "$f''$ has at most one zero, so at most two fixed points are positive",
        "Except at $K = n = p = 1$, where $f(x) = x$.",
    )
    d.corrects(
        "For $p < 1$ the graph meets the diagonal an even number of times in $(0, 1]$, with slopes "
        "alternately above and below 1",
        r"""This needs $n \ge 2$, and a tangency counted twice. At $K = 3$ it meets it once if
        $n = 1$ """
        "and $p = 1/2$, and once, with slope 1, if $n = 2$ and $p = 8/9$.",
    )

    d.step("The fold")
    d.theorem("Let $1 < n < K$. There is exactly one $y^*$ in $(0, 1)$ with", name="collapse")
    d.equation("y^* F'(y^*)", "F(y^*)", name="tangent")
    d.go_on(
        """Put $p^* = 1/F'(y^*)$, which is below 1. For $p < p^*$ the only fixed point is 0. For
        $p > p^*$ there are two more, of which the lower is unstable and the upper stable."""
    )
    with d.proof(
        """A positive fixed point has $p = y/F(y)$, where $y = px$, and its multiplier is
        $yF'(y)/F(y)$. The difference $yF' - F$ has the derivative $yF''$, so by [@second] it rises
        from 0 and then falls to $-1$. Hence it has one positive root $y^*$. The ratio $y/F(y)$
        falls from infinity to $p^*$ at $y^*$, and then rises to 1 at $y = 1$. So each $p > p^*$ is
        taken twice: once where the multiplier is above 1, and once where it is below."""
    ):
        d.identity(
            "the derivative of $yF' - F$ is $yF''$",
            ((y * dF).diff(y) - dF, y * ddF),
        )
    d.say(
        """The meeting of the two points at $p^*$ is a fold. [@folds] gives its place, and
        [@fold] shows the collapse."""
    )
    d.go_on("For short texts a search finds that fold, and no other.")
    d.up_to(
        6,
        """there is one fold if $1 < n < K$, and then $p = 1$ has two stable ends and an unstable
        point between. If $n$ is 1 or $K$ there is neither a fold nor such a point""",
        changes,
        first=2,
    )
    d.confirms("As $p$ grows, an unstable and a stable point are born together", "For $1 < n < K$.")
    d.corrects(
        "At $p = 1$, 0 and 1 are stable, with an unstable point between",
        "This needs $1 < n < K$. At $K = n = 2$ the map is $x^2$: 1 is unstable, and nothing lies "
        "between.",
    )
    sizes = (5, 10, 50, 100, 1000)
    folds = [an.bifurcations(an.Cue(threshold="3/5", K=k), "p", digits=8)[0].value for k in sizes]
    d.table(
        ["$K$", *sizes],
        [["$p^*$", *folds]],
        "The least chance of a cue that sustains language 1, at $t = 3/5$.",
        name="folds",
    )
    bounds = [fold_by_hand(k, 3 * k // 5) for k in sizes[:3]]
    d.exactly(
        "up to $K = 50$, the entries of [@folds] lie within SymPy's bounds from [@tangent]",
        *(low <= fold <= high for fold, (low, high) in zip(folds, bounds, strict=False)),
    )
    d.figure(
        "fold",
        lambda ax: an.plot.bifurcations(an.Cue(threshold="3/5", K=10), "p", ax=ax).set_ylabel(
            "fixed point"
        ),
        "The cue learner's fixed points at $t = 3/5$ and $K = 10$. Language 1 collapses when $p$ "
        "falls past the fold, and does not return when $p$ rises again.",
    )

    d.step("Infinitely many sentences")
    d.theorem(
        r"""Let $0 < t < 1$. As $K \to \infty$, $f(x)$ tends to 0 for $px < t$, to 1/2 at $px = t$,
        and to 1 for $px > t$.""",
        kind="Proposition",
    )
    with d.proof("The fraction of cues tends to $px$, by the law of large numbers."):
        d.go_on("At $px = t$ the central limit theorem gives 1/2.")
    d.say(
        """So 0 is stable for every $p$, and 1 is stable if $p > t$. One generation with $p < t$ is
        enough to lose language 1 for good."""
    )
    model, edge = an.Cue(p="9/10", threshold="3/5", K="inf"), Fraction(2, 3)
    history = an.orbit(model.freed("p"), 1, schedule={"p": ["9/10", "1/2", "9/10", 1]})
    d.exactly(
        """at $t = 3/5$, $p = 1/2$ leaves only 0. With $p = 9/10$ the basins meet at 2/3, which maps
        to 1/2 and then to 0. As $p$ runs through 9/10, 1/2, 9/10 and 1, the share goes from 1 to
        1, 0, 0 and 0""",
        (portrait(model.subs(p=half)), ["stable"]),
        (portrait(model), ["stable", "stable"]),
        ([image(model, edge + Fraction(k, 1000)).rational for k in (-1, 0, 1)], [0, half, 1]),
        limit(model, edge) == 0,
        ([share.rational for share in history], [1, 1, 0, 0, 0]),
    )
    d.confirms(r"At $K = \infty$ all learners take language 1 if $px > t$, and none if $px < t$")
    d.confirms(r"At $K = \infty$ and $p < t$, 0 is the only stable point")
    d.confirms(
        r"At $K = \infty$ and $p > t$, the basins are $[0, t/p)$ and $(t/p, 1]$",
        "The point $t/p$ joins the basin that holds 1/2, unless it is 1/2.",
    )
    d.corrects(
        "Moving $p$ across the threshold changes the language in either direction",
        "It only destroys language 1. At $t = 3/5$, one generation with $p = 1/2$ takes the share "
        "to 0, where it stays even at $p = 1$.",
    )
    return d
