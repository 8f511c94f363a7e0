"""Smith's Bayesian learners of two grammars."""

import itertools
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

import analytic as an
from derivations.notation import (
    BISTABLE,
    GREEK,
    PAPER,
    K,
    half,
    image,
    known,
    limit,
    noise,
    points_of,
    portrait,
    prior,
    toolkit,
    verdict,
    x,
)

i, j, L0, L1 = sp.symbols("i j L0 L1")
posterior = prior * L0 / (prior * L0 + (1 - prior) * L1)
#: The chances that h0 and h1 give to a text with i utterances d0 and j utterances d1.
LIKELIHOODS = {L0: (1 - noise) ** i * noise**j, L1: noise**i * (1 - noise) ** j}
q = x * (1 - noise) + (1 - x) * noise
mixed = 1 - q**K - (1 - q) ** K
FIGURE_1 = an.Bayes(prior="0.6", noise="0.05", K=3)

#: As printed, with trailing zeros restored. Table 1 is by prior, and Table 2 by teachers and K.
TABLE_1 = {
    "0.51": ["0.510", "0.548", "0.978", "0.989", "0.997"],
    "0.6": ["0.600", "0.822", "0.983", "0.992", "0.998"],
    "0.7": ["0.700", "0.920", "0.986", "0.994", "0.998"],
    "0.8": ["0.800", "0.961", "0.990", "0.996", "0.999"],
    "0.9": ["0.900", "0.983", "0.993", "0.998", "0.999"],
}
TABLE_2 = {
    1: dict.fromkeys((1, 2, 3, 4, 6, 8, 12), "0.600"),
    2: {2: "0.822", 4: "0.964", 6: "0.993", 8: "0.999", 12: "1.000"},
    3: {3: "0.983", 6: "0.999", 12: "1.000"},
    4: {4: "0.992", 8: "1.000", 12: "1.000"},
}


def by_hand(length: int, chance: Any = q**i * (1 - q) ** j) -> Any:
    """The mean posterior of h0, if each text with i and j utterances has this chance."""
    summand = sp.binomial(length, i) * (posterior * chance).subs(LIKELIHOODS)
    return sum(summand.subs({i: k, j: length - k}) for k in range(length + 1))


def rises(values: Any) -> bool:
    return all(left < right for left, right in itertools.pairwise(values))


def decimals(number: Any) -> str:
    return f"{Decimal(number.decimal(12)):.6f}"


def draw_orbits(axes: Any) -> None:
    for ax, teachers, title in zip(axes, (1, None), ("one teacher", "fresh teachers"), strict=True):
        for start in ("0.05", "0.25", "0.44", "0.45", "0.7", "0.95"):
            shares = an.orbit(
                FIGURE_1.subs(teachers=teachers), start, 30 if teachers is None else 200, digits=6
            )
            ax.plot(np.array(shares.values, float), color="C0")
        ax.set(title=title, xlabel="generation", ylim=(0, 1))
    axes[0].set(ylabel="share of $h_0$")


def derive() -> an.Derivation:
    d = an.Derivation("Bayesian learners of two grammars", source=PAPER, notation=GREEK)
    d.say(
        r"""A speaker of $h_0$ says $d_0$ and a speaker of $h_1$ says $d_1$, but each says the other
        with chance $\varepsilon$. The learner gives $h_0$ the prior $\pi$, and draws its grammar
        from the posterior. Here $x$ is the share of $h_0$, and $0 < \pi < 1$. Smith's point is
        that such learners reach their prior if each has one teacher, and not if it has several. We
        prove the first half, and compute his figure and tables again with certified digits."""
    )
    d.cannot_check(
        "The accounts of typology, learnability and the bottleneck that the paper reviews",
        "Empirical claims, and reports of other work.",
    )
    d.cannot_check(
        "In chains of MAP learners, less data exaggerate the prior more",
        "A report of Kirby and others' results, at values that are not given.",
    )
    d.cannot_check(
        "Learners that model several speakers might restore convergence to the prior",
        "A conjecture about a model that is not specified.",
    )
    d.cannot_check(
        "Typology and laboratory chains are unsafe guides to the biases of real learners",
        "An empirical claim. Within the models it is borne out.",
    )

    d.step(
        "The maps",
        r"""A text with $i$ utterances $d_0$ and $j$ utterances $d_1$ has the likelihoods
        $L_0 = (1-\varepsilon)^i \varepsilon^j$ and $L_1 = \varepsilon^i (1-\varepsilon)^j$. The
        posterior of $h_0$ is""",
    )
    d.equation(r"P(h_0 \mid i, j)", r"\frac{\pi L_0}{\pi L_0 + (1-\pi) L_1}", name="posterior")
    d.say("The map is the mean of this posterior. If one teacher gives the whole text, it is")
    mean = r"\sum_{i+j=K} \binom{K}{i} P(h_0 \mid i, j)"
    d.equation("f(x)", mean + r" \bigl(xL_0 + (1-x)L_1\bigr)", name="single")
    d.say(
        r"""With a fresh teacher for each utterance, $d_0$ is heard with chance
        $q = x(1-\varepsilon) + (1-x)\varepsilon$, and"""
    )
    d.equation("f(x)", mean + r" \, q^i (1-q)^j", name="fresh")
    general = toolkit(an.Bayes())
    ((count, *ends),) = general.limits
    summand = sp.binomial(K, i) * posterior.subs(LIKELIHOODS) * q**i * (1 - q) ** j
    d.identity(
        "the terms of [@fresh] are those of langdyn's map",
        (general.function, summand.subs({i: count, j: K - count})),
        (ends, [0, K]),
    )
    d.confirms("His equations 1 and 2: the posterior, and production with noise")
    d.confirms("His equation 4: the map with many teachers")
    d.up_to(
        3,
        r"the sums [@single] and [@fresh] are langdyn's maps, for all $\pi$, $\varepsilon$ and $x$",
        lambda n: [
            (by_hand(n), toolkit(an.Bayes(K=n))),
            (
                by_hand(n, x * L0 + (1 - x) * L1),
                an.formula(an.Bayes(K=n, teachers=1), form="expanded"),
            ),
        ],
    )
    d.confirms("His equation 3: the map with one teacher")
    d.say(
        r"""With fresh teachers only the mean share enters $q$, so speakers might as well use both
        grammars in proportion. Also, a longer text is likelier to hold both utterances."""
    )
    d.identity(
        r"""$q$ is linear in $x$, and one more utterance makes a mixed text likelier by
        $q^K (1-q) + q (1-q)^K$""",
        (q.diff(x, 2), 0),
        (mixed.subs(K, K + 1) - mixed, q**K * (1 - q) + q * (1 - q) ** K),
    )
    d.confirms(
        "Speakers might as well use both grammars, in proportion to their posterior",
        "With fresh teachers, since only the mean share enters $q$.",
    )
    d.confirms("A longer text from a mixed population is more diverse")
    d.theorem(
        r"""Let $0 < \varepsilon < 1$, with fresh teachers. For every $K$ the map never falls, and
        has at most three fixed points, of which at most two are stable. Every orbit converges.""",
        name="at-most-two",
    )
    inside = "0 < noise < 1 and 0 < prior < 1"
    with d.proof(
        """The posterior is a logistic function of $i - j$, so [@dominance] and [@one-peak]
        apply."""
    ):
        d.decided(
            r"$f' \ge 0$, with one to three fixed points and at most two stable ones",
            verdict(
                an.Bayes(), "df(x) >= 0 and 1 <= count <= 3 and stable_count <= 2", assume=inside
            ),
        )

    d.step("One teacher gives the prior")
    d.theorem(
        r"""Let $0 < \varepsilon < 1$, with one teacher. For every $K$, every orbit tends to the
        prior $\pi$.""",
        name="one-teacher",
    )
    M = prior * L0 + (1 - prior) * L1
    with d.proof("The prior is fixed, by [@prior]."):
        d.decided(
            r"with one teacher, $f(\pi) = \pi$",
            verdict(an.Bayes(teachers=1), "fixed(prior)", assume=inside),
        )
        d.go_on(
            r"""The map [@single] is linear, so it remains to bound its slope. Write
            $M = \pi L_0 + (1-\pi) L_1$. Each text adds to the slope"""
        )
        d.equation(r"P(h_0 \mid i, j) \, (L_0 - L_1)", r"L_0 - \frac{L_0 L_1}{M}", name="slope")
        d.identity(
            "formula [@slope], whatever the likelihoods are",
            (posterior * (L0 - L1), L0 - L0 * L1 / M),
        )
        d.say(
            r"""The $L_0$ of all texts sum to 1, so the slope is $1 - S$, where $S$ is the sum of
            the positive terms $L_0 L_1/M$. A harmonic mean is at most the arithmetic one, so
            $L_0 L_1/M \le (1-\pi) L_0 + \pi L_1$, and $S \le 1$. The slope lies in $[0, 1)$."""
        )
    d.say("A chain of single learners has the same linear map, and so the same limit.")
    single = FIGURE_1.subs(teachers=1)
    d.up_to(
        8,
        r"""at $\pi = 0.6$ and $\varepsilon = 0.05$, the population's limit and the chain's
        stationary distribution are exactly the prior""",
        lambda n: [
            limit(single.subs(K=n), 0) == Fraction(3, 5),
            an.transmission_chain(single.subs(K=n)).stationary[0][0] == Fraction(3, 5),
        ],
    )
    d.confirms("With one teacher, samplers reach the prior, in a chain and in a population alike")
    d.exactly("without noise every point is fixed", points_of(single.subs(noise=0)).continuum)
    d.corrects(
        "Samplers with one teacher reach the prior from any start, whatever the data or noise",
        r"There must be some noise. At $\varepsilon = 0$ each learner copies its teacher.",
    )
    d.say(
        """The theorem is about sampling. A MAP learner takes the grammar with the greater
        posterior, and then even one teacher need not lead to the prior, nor favour its grammar."""
    )
    d.exactly(
        r"""at $\varepsilon = 0.05$, priors of 0.6 and 0.7 both lead to 39/40 at $K = 2$, and to 1/2
        at $K = 3$""",
        *(
            (limit(single.subs(select="map", prior=belief, K=n), 0).rational, share)
            for belief in ("0.6", "0.7")
            for n, share in ((2, Fraction(39, 40)), (3, half))
        ),
    )
    d.confirms("Under MAP, different priors can give one outcome, and the amount of data matters")
    d.corrects(
        "Under MAP the prior's order is kept, and its favourite is over-represented",
        r"""Not always. At $\pi = 0.6$, $\varepsilon = 0.05$ and $K = 3$ the prior never decides,
        and """
        "the share tends to 1/2.",
    )

    d.step(
        "Smith's Figure 1",
        r"Take $\pi = 0.6$, $\varepsilon = 0.05$ and $K = 3$, with fresh teachers. There are "
        "then two stable states, and neither is the prior ([@three-points]). The unstable point "
        "between them divides their basins, as [@orbits] shows.",
    )
    points = points_of(FIGURE_1, digits=9)
    d.table(
        ["Fixed point", "Multiplier", "Stability"],
        [[decimals(p.value), f"{known(p.multiplier):.4f}", p.stability] for p in points],
        r"The fixed points at $\pi = 0.6$, $\varepsilon = 0.05$ and $K = 3$.",
        name="three-points",
    )
    cubic = by_hand(3).subs({prior: sp.Rational(3, 5), noise: sp.Rational(1, 20)}) - x
    roots = sp.Poly(cubic, x).intervals(eps=sp.Rational(1, 10**12))
    d.exactly(
        """[@three-points] holds the roots that SymPy finds from [@fresh], and the orbit of 0.4466
        tends to the lowest""",
        (portrait(FIGURE_1), BISTABLE),
        *(
            Fraction(u) <= p.value <= Fraction(v)
            for p, ((u, v), _) in zip(points, roots, strict=True)
        ),
        limit(FIGURE_1, "0.4466") == points[0].value,
    )
    d.go_on("Smith's estimate of the unstable point is a little low.")
    d.digits("the unstable point is 0.446696", (points[1].value, "0.446696"))
    d.confirms(
        "In his Figure 1a, with many teachers there are two stable states, and the start decides"
    )
    d.corrects(
        "In his Figure 1b, the critical share is about 0.4465",
        "It is 0.446696, so a start of 0.4466 still goes to $h_1$.",
    )
    d.figure(
        "orbits",
        draw_orbits,
        "Smith's Figure 1, computed again. From six starts, one teacher leads to the prior, and "
        "fresh teachers to one of two stable states.",
        panels=(1, 2),
    )

    d.step(
        "Smith's Table 1",
        """[@by-prior] gives the limit of an evenly divided population, with fresh teachers. More
        data exaggerate the prior, and from $K = 3$ its strength hardly matters.""",
    )
    first = {
        belief: [limit(FIGURE_1.subs(prior=belief, K=n), half) for n in range(1, 6)]
        for belief in TABLE_1
    }
    d.table(
        [r"$\pi$", *(f"$K = {n}$" for n in range(1, 6))],
        [[belief, *map(decimals, row)] for belief, row in first.items()],
        r"The final share of $h_0$ from $x = 1/2$, at $\varepsilon = 0.05$.",
        name="by-prior",
    )
    slips = {("0.51", 4): "0.99761", ("0.8", 2): "0.98946"}
    d.digits(
        "all but two entries of [@by-prior] round to Smith's, and those are 0.99761 and 0.98946",
        *(
            (value, slips.get((belief, n), TABLE_1[belief][n]))
            for belief, row in first.items()
            for n, value in enumerate(row)
        ),
    )
    d.confirms("His Table 1, but for two entries")
    d.corrects(
        r"In his Table 1, 0.997 at $\pi = 0.51$ and $K = 5$, and 0.99 at $\pi = 0.8$ and $K = 3$",
        "They are 0.99761 and 0.98946, or 0.998 and 0.989 to the table's three places.",
    )
    d.exactly(
        r"each row of [@by-prior] rises, and every entry with $K \ge 3$ is above 0.97",
        *map(rises, first.values()),
        *(row[2] > Fraction(97, 100) for row in first.values()),
    )
    d.confirms(
        r"More data exaggerate the prior, and from $K = 3$ its strength hardly matters",
        "At the values of the table.",
    )

    d.step(
        "Smith's Table 2",
        """Now let $c$ teachers give $K/c$ utterances each. [@by-teachers] agrees with Smith's in
        every entry. The winning grammar gains from more teachers, and from more data unless there
        is only one teacher.""",
    )
    second = {
        c: {n: limit(FIGURE_1.subs(K=n, teachers=c), half) for n in row}
        for c, row in TABLE_2.items()
    }
    d.table(
        ["$K$", *(f"$c = {c}$" for c in second)],
        [
            [n, *(decimals(row[n]) if n in row else None for row in second.values())]
            for n in second[1]
        ],
        r"The final share of $h_0$ with $c$ teachers, from $x = 1/2$, at $\pi = 0.6$ and "
        r"$\varepsilon = 0.05$. A cell is empty where $c$ does not divide $K$.",
        name="by-teachers",
    )
    d.digits(
        "every entry of [@by-teachers] rounds to Smith's",
        *((second[c][n], text) for c, row in TABLE_2.items() for n, text in row.items()),
    )
    d.confirms("His Table 2")
    d.exactly(
        "in [@by-teachers] the share rises with $c$, and with $K$ if $c > 1$",
        *(rises(row[n] for row in second.values() if n in row) for n in second[1]),
        *(rises(second[c].values()) for c in (2, 3, 4)),
    )
    d.confirms("More teachers, or more data, strengthen the winner", "In the table, for $c > 1$.")
    d.theorem(
        r"""Let $0 < \varepsilon < 1$. With two teachers there is exactly one fixed point, whatever
        $K$ is. So two stable states need at least three teachers.""",
        kind="Proposition",
        name="two-teachers",
    )
    with d.proof("Each teacher adds a factor that is linear in $x$, so $f$ has degree at most 2."):
        d.go_on(
            """Noise makes $f(0) > 0$ and $f(1) < 1$. So $f(x) - x$ changes sign on $[0, 1]$, and
            has just one root there."""
        )
    d.say("With an even prior that point is 1/2, by [@mirror].")
    d.decided(
        r"with $\pi = 1/2$ and two teachers, 1/2 is fixed",
        verdict(an.Bayes(prior=half, teachers=2), "fixed(1/2)", assume="0 < noise < 1"),
    )
    d.go_on("Even a population that starts with one grammar tends to it.")
    d.up_to(
        6,
        r"""with $\pi = 1/2$ and two teachers of $n$ utterances each, even the orbit of 1 tends to
        1/2""",
        lambda n: [(limit(FIGURE_1.subs(prior=half, K=2 * n, teachers=2), 1).rational, half)],
        name="n",
    )
    d.corrects(
        r"With any $c \ge 2$, one grammar wins out",
        r"It does at $\pi = 0.6$. But with $c = 2$ and $\pi = 1/2$ the population settles at an "
        f"even mix, and [@by-prior] has {first['0.51'][1]:.3f} for two teachers.",
    )

    d.step(
        "Conformity",
        "Smith explains these results by conformity. The learner attends only to the excess of one "
        "utterance over the other, since",
    )
    ratio = ((1 - noise) / noise) ** (i - j)
    d.equation(r"\frac{L_0}{L_1}", ratio, name="ratio")
    d.identity(
        "the ratio [@ratio], the posterior $\\pi$ after a tie, and "
        " $i - j = K(r-1)/(r+1)$ for $r = i/j$",
        ((L0 / L1).subs(LIKELIHOODS), ratio),
        (posterior.subs(LIKELIHOODS).subs(j, i), prior),
        (i - j, (K * (i / j - 1) / (i / j + 1)).subs(K, i + j)),
    )
    d.theorem(
        r"""The ratio [@ratio] exceeds the ratio $i/j$ of the data, for all $i > j \ge 1$, exactly
        if $\varepsilon < 1/3$.""",
        kind="Proposition",
    )
    with d.proof(r"We have $i/j \le 1 + (i-j) \le 2^{i-j}$, with equality at $i = 2$ and $j = 1$."):
        d.go_on(r"So the condition is $(1-\varepsilon)/\varepsilon > 2$.")
    d.confirms(r"The likelihood ratio is $((1-\varepsilon)/\varepsilon)^{i-j}$")
    d.confirms(
        "At low noise it exceeds $i/j$, so learners conform",
        r"For all $i > j \ge 1$ exactly if $\varepsilon < 1/3$.",
    )
    d.confirms("At a fixed $i/j$, more data give a larger $i - j$")
    d.confirms("The prior decides an evenly mixed text", r"It gives $h_0$ with chance $\pi$.")
    d.say("Conformity in the learner is not enough for conformity in the population, however.")
    lopsided = {prior: sp.Rational(99, 100), noise: sp.Rational(1, 20), i: 1, j: 2}
    d.exactly(
        r"""at $\pi = 0.99$ and $\varepsilon = 0.05$, one $d_0$ and two $d_1$ leave $h_0$ the
        posterior 99/118. At $\pi = 1/2$, $\varepsilon = 1/5$ and $K = 3$, the share 0.9 falls, and
        tends to 1/2""",
        (posterior.subs(LIKELIHOODS).subs(lopsided), sp.Rational(99, 118)),
        image(an.Bayes(prior=half, noise="1/5", K=3), "0.9") < Fraction(9, 10),
        (limit(an.Bayes(prior=half, noise="1/5", K=3), "0.9").rational, half),
    )
    d.corrects(
        "The grammar that matches most of the data has the higher posterior",
        r"Only if the likelihood ratio outweighs the prior odds. At $\pi = 0.99$ and "
        r"$\varepsilon = 0.05$, $h_0$ has 99/118 after one $d_0$ and two $d_1$.",
    )
    d.corrects(
        "Conformist learning widens the majority in each generation",
        r"Noise in production works against it. At $\pi = 1/2$, $\varepsilon = 1/5$ and $K = 3$ "
        "learners conform, yet a majority of 0.9 fades to 1/2.",
    )
    return d
