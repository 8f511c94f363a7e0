"""Smith's 27 grammars."""

import itertools
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import analytic as an
import numeric as nm
from derivations.notation import GREEK, PAPER, known

alpha, n1, n2, n3 = sp.symbols("concentration n1 n2 n3")
NOISE = Fraction(1, 20)
GRAMMARS = list(itertools.product(range(3), repeat=3))
#: Equal shares, but for the regular grammar aaa, which has a tenth more.
BOOSTED = [Fraction(11, 271), *[Fraction(10, 271)] * 26]
SHOWN = (1, 3, 5, 7, 10)


def smith(concentration: int, length: int, **settings: Any) -> Any:
    return an.Regularity(concentration=concentration, noise=NOISE, K=length, **settings)


def equation_5(counts: Any) -> Any:
    k, m = len(counts), sum(counts)
    scale = sp.gamma(k * alpha) / (sp.gamma(alpha) ** k * sp.gamma(m + k * alpha))
    return scale * sp.prod(sp.gamma(count + alpha) for count in counts)


def prior_of(grammar: Any, classes: int = 3) -> Any:
    return equation_5([grammar.count(own) for own in range(classes)])


def priors(concentration: int) -> list[Fraction]:
    return [Fraction(prior_of(grammar).subs(alpha, concentration)) for grammar in GRAMMARS]


def next_shares(shares: Any, length: int, one_teacher: bool) -> list[Fraction]:
    """Equations 6 to 8 at concentration 1, by going through every text."""
    pairs = itertools.product(range(3), repeat=2)
    says = np.array(
        [[(1 - NOISE if g[m] == c else NOISE / 2) / 3 for g in GRAMMARS] for m, c in pairs]
    )
    prior, total = np.array(priors(1)), np.zeros(27, object)
    for text in map(np.array, itertools.product(says, repeat=length)):
        likelihood = text.prod(axis=0)
        chance = likelihood @ shares if one_teacher else (text @ shares).prod()
        total += chance * prior * likelihood / (prior @ likelihood)
    return list(total)


def keeps_lead(meanings: int, length: int) -> bool:
    start = np.array([1.1, *[1] * (3**meanings - 1)])
    shares = nm.limit(smith(1, length, meanings=meanings), start / start.sum()).values
    return bool(shares[0] > shares[-1] + 1e-6)


def largest(point: Any) -> Any:
    return max(point.shares, key=float)


def draw_shares(limits: Any, axes: Any) -> None:
    groups = smith(1, 1).groups
    order = [grammar for members in groups.values() for grammar in members]
    colours = [f"C{n}" for n, members in enumerate(groups.values()) for _ in members]
    for column, concentration in zip(axes.T, (1, 40), strict=True):
        for ax, length in zip(column, SHOWN, strict=True):
            ax.bar(range(27), np.sqrt(limits[concentration, length][order]), color=colours)
            ax.set(ylim=(0, 1), xticks=[], yticks=[0, 0.5, 1], yticklabels=["0", "0.25", "1"])
            ax.set_ylabel(f"$K = {length}$" if concentration == 1 else "")
        column[0].set_title(rf"$\alpha = {concentration}$")
        column[-1].set_xticks([1, 11.5, 23.5], list(groups))


def derive() -> an.Derivation:
    d = an.Derivation("Twenty-seven grammars", source=PAPER, notation=GREEK)
    d.say(
        r"""A grammar gives each of $m$ meanings one of $k$ classes. With $m = k = 3$ there are 3
        regular grammars such as aaa (type H), 18 such as aab (M), and 6 such as abc (L). The noise
        is $\varepsilon = 0.05$ throughout."""
    )
    d.cannot_check(
        "A model with 260 grammars behaves alike", "The paper gives neither that model nor results."
    )
    d.cannot_check(
        "The critical $K$ is like the coherence threshold of Nowak and others", "An analogy."
    )

    d.step("The prior", "A grammar that uses class $j$ for $n_j$ meanings has the prior")
    d.equation(
        "P(h)",
        r"""\frac{\Gamma(k\alpha)}{\Gamma(\alpha)^k \Gamma(m+k\alpha)} \prod_{j=1}^k
        \Gamma(n_j+\alpha).""",
    )
    longer = [equation_5([n1, n2, n3]).subs(count, count + 1) for count in (n1, n2, n3)]
    d.identity(
        r"""with three classes and any counts, giving one more meaning class $j$ multiplies $P$ by
        $(n_j + \alpha)/(m + k\alpha)$. With no meanings $P$ is 1""",
        *(
            (after / equation_5([n1, n2, n3]), (count + alpha) / (n1 + n2 + n3 + 3 * alpha))
            for after, count in zip(longer, (n1, n2, n3), strict=True)
        ),
        (equation_5([0, 0, 0]), 1),
    )
    d.argument(
        r"""the same cancellation works for any $k$. The $k$ factors sum to 1, so by induction on
        $m$ the prior sums to 1, for every $\alpha > 0$."""
    )

    def agrees(meanings: int) -> list[Any]:
        learner: Any = an.Regularity(meanings=meanings).learner
        own = [prior_of(grammar) for grammar in itertools.product(range(3), repeat=meanings)]
        return [(sum(own), 1), (own, [entry.to_sympy() for entry in learner.rule.prior])]

    d.up_to(3, r"for $k = 3$ and all $\alpha$, it sums to 1 and is the toolkit's", agrees, name="m")
    H, M, L = (prior_of(grammar) for grammar in ((0, 0, 0), (0, 0, 1), (0, 1, 2)))
    d.identity(
        r"the ratios H : M and M : L are $1 + 2/\alpha$ and $1 + 1/\alpha$",
        (H / M, 1 + 2 / alpha),
        (M / L, 1 + 1 / alpha),
    )
    d.confirms(
        r"Equation 5 is a prior over grammars, with $\Gamma$ extending the factorial",
        r"It needs only $\alpha > 0$, and not a whole $\alpha \ge 1$.",
    )
    d.confirms(r"It favours regular grammars, and the more so the lower $\alpha$ is")

    d.step(
        "The maps",
        r"""A speaker picks a meaning at random. It uses its own class with chance
        $1 - \varepsilon$, and each other class with chance $\varepsilon/(k-1)$. The next share of a
        grammar is its mean posterior, as with two grammars.""",
    )
    uneven = [Fraction(n, 378) for n in range(1, 28)]
    d.up_to(
        2,
        r"""at $\alpha = 1$ and one uneven state, a sum over all texts gives the toolkit's next
        state exactly, with one teacher and with fresh ones""",
        lambda n: [
            (
                next_shares(np.array(uneven), n, one_teacher=teachers == 1),
                an.orbit(smith(1, n, teachers=teachers), uneven, 1)[1].rational,
            )
            for teachers in (1, None)
        ],
    )
    d.confirms("Equations 6, 7 and 8: production, and the maps with one teacher and with many")
    d.exactly(
        r"""for $\alpha = 1$ and 40 the limit is the prior at $K = 1$, and with one teacher at
        $K = 3$""",
        *((an.limit(smith(c, 3, teachers=1), BOOSTED).rational, priors(c)) for c in (1, 40)),
        *((an.limit(smith(c, 1), BOOSTED).rational, priors(c)) for c in (1, 40)),
    )
    d.confirms("One utterance, or one teacher, gives the prior")

    d.step(
        "Smith's Figure 2",
        """The paper does not say by how much its first population favours one regular grammar.
        Ours gives aaa a tenth more than each of the others. The table has the final share of
        aaa, in floats.""",
    )
    sizes = range(1, 11)
    limits = {(c, n): nm.limit(smith(c, n), BOOSTED).values for c in (1, 40) for n in sizes}
    d.table(
        ["$K$", *sizes],
        [[rf"$\alpha = {c}$", *(f"{limits[c, n][0]:.3f}" for n in sizes)] for c in (1, 40)],
    )
    d.in_floats(
        r"""aaa ends ahead of bbb from $K = 6$ at $\alpha = 1$, and from $K = 7$ at $\alpha = 40$.
        Below that, and above $K = 1$, H ends below its prior and L above. At $K = 10$ aaa has
        more than 0.8. At $\alpha = 40$ it passes 1/2 at $K = 8$""",
        *(
            (shares[0] > shares[13] + 1e-6) == (n >= (6 if c == 1 else 7))
            for (c, n), shares in limits.items()
        ),
        *(
            limits[c, n][0] < priors(c)[0] and limits[c, n][5] > priors(c)[5]
            for c, last in ((1, 5), (40, 6))
            for n in range(2, last + 1)
        ),
        *(limits[c, 10][0] > 0.8 for c in (1, 40)),
        limits[40, 7][0] < 0.5 < limits[40, 8][0],
    )
    d.confirms(
        "Figure 2: the outcome depends on $K$, and at $K = 10$ little on the strength of the prior",
        "From our own start.",
    )
    d.confirms("Figure 2: below the critical $K$ the outcome is a flattened prior")
    d.figure(
        "shares",
        partial(draw_shares, limits),
        """Smith's Figure 2, computed again: the final share of each grammar, on a square-root
        scale. """
        "The top row is the prior.",
        panels=(len(SHOWN), 2),
    )

    d.step(
        "The critical K",
        """One fixed point treats the three classes alike. A small advantage grows once the spectral
        radius of the Jacobian there passes 1.""",
    )
    even: dict[tuple[int, int], Any] = {}
    for c, pair in ((1, "5..6"), (40, "6..7")):
        critical = an.bifurcations(smith(c, 1), "K", over=pair, digits=6)
        assert isinstance(critical, an.CriticalValues)
        even |= {(c, stage.value): stage.central for stage in critical.stages}
    d.table(
        [r"$\alpha$", "$K$", "share of aaa", "spectral radius", ""],
        [
            [*case, p.shares[0].refine(6), p.spectral_radius.refine(6), p.stability]
            for case, p in even.items()
        ],
    )
    d.exactly(
        r"it turns unstable at $K = 6$ for $\alpha = 1$, and at $K = 7$ for $\alpha = 40$",
        ([point.stability for point in even.values()], ["stable", "unstable"] * 2),
    )
    d.in_floats(
        r"at $\alpha = 1$, a lead of a tenth survives at $K = 4$ but not 3 with two meanings, and "
        "at $K = 7$ but not 6 with four",
        *((keeps_lead(m, n - 1), keeps_lead(m, n)) == (False, True) for m, n in ((2, 4), (4, 7))),
    )
    d.confirms(
        r"The critical $K$ is near $2m$, and depends a little on $\alpha$",
        r"At $m = 3$, from a nearly even start, it is 6 or 7. At $\alpha = 40$ the leader has a "
        "majority only from $K = 8$.",
    )

    d.step(
        "Four stable states at K = 5",
        r"""At $\alpha = 1$, states that favour one regular grammar are stable before the even state
        gives way. Each row is a certified fixed point and its copies under renaming the classes.
        There are no others.""",
    )
    points = an.fixed_points(smith(1, 5), digits=6)
    assert isinstance(points, an.SimplexPoints)
    families = points.families
    d.table(
        ["copies", "largest share", "spectral radius", ""],
        [[len(f), largest(f[0]), f[0].spectral_radius, f[0].stability] for f in families],
    )
    stable = [family for family in families if family[0].stability == "stable"]
    d.exactly(
        "three uneven states and the even one are stable",
        (list(map(len, stable)), [3, 1]),
        (points.complete, True),
    )
    d.digits(
        "a population of aaa alone tends to the state in which aaa has 0.281879",
        (known(an.limit(smith(1, 5), "aaa", digits=6).shares)["aaa"], "0.281879"),
        (largest(stable[0][0]), "0.281879"),
    )
    d.corrects(
        "Below the critical $K$, transmission is too poor for one grammar to keep its lead",
        r"That depends on the start. At $\alpha = 1$ and $K = 5$, a population of aaa settles with "
        "0.282 of aaa, four times its share in the even state.",
    )

    d.step(
        "The prior's ranking is not kept",
        r"These are certified limits at $\alpha = 1$ and $K = 10$.",
    )
    regular, irregular = (
        known(an.limit(smith(1, 10), start, digits=4).shares) for start in ("aaa", "abc")
    )
    names = {"aaa": "H", "bbb": "H", "aab": "M", "bbc": "M", "abc": "L"}
    prior = dict(zip(smith(1, 10).grammars, priors(1), strict=True))
    d.table(
        ["grammar", "type", "prior", "from aaa", "from abc"],
        [[name, kind, prior[name], regular[name], irregular[name]] for name, kind in names.items()],
    )
    d.exactly(
        """from aaa, the grammars bbb and bbc end below abc, which has the lowest prior, and aab
        ends above it. From abc, most of the population keeps abc""",
        regular["bbb"] < regular["abc"],
        regular["bbc"] < regular["abc"] < regular["aab"],
        irregular["abc"] > Fraction(1, 2),
    )
    d.digits("its share is 0.72", (irregular["abc"], "0.72"))
    d.confirms("Some grammars of high or middle prior end rarer than those of the lowest")
    d.confirms("Middle grammars follow the regular grammar that they overlap")
    d.confirms("With 27 grammars too, the start decides the winner")
    d.corrects(
        "With much data, most of the population takes a grammar of high prior",
        r"It does from a nearly even start. At $\alpha = 1$ and $K = 10$, the least likely grammar "
        "abc keeps 72% of a population that began with it.",
    )
    return d
