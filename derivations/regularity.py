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
    kinds = {kind: len(members) for kind, members in smith(1, 1).groups.items()}
    d.say(
        rf"""In Smith's second model a grammar gives each of $m$ meanings one of $k$ classes.
        We write it as their list. With $m = k = 3$ there are {kinds["H"]} grammars of high
        regularity such as aaa (type H), {kinds["M"]} of middle regularity such as aab (type M), and
        {kinds["L"]} of low regularity such as abc (type L). The state $x$ of the population now has
        a share $x_h$ for each grammar $h$. The noise is $\varepsilon = 0.05$ throughout."""
    )
    d.cannot_check(
        "A model with 260 grammars behaves alike", "The paper gives neither that model nor results."
    )
    d.cannot_check(
        "The critical $K$ is like the coherence threshold of Nowak and others", "An analogy."
    )

    d.step(
        "The prior",
        r"""For a concentration $\alpha > 0$, a grammar that uses class $j$ for $n_j$ meanings has
        the weight""",
    )
    d.equation(
        "P(h)",
        r"""\frac{\Gamma(k\alpha)}{\Gamma(\alpha)^k \Gamma(m+k\alpha)} \prod_{j=1}^k
        \Gamma(n_j+\alpha)""",
        name="weights",
    )
    d.theorem(
        r"""The weights [@weights] sum to 1. With $m = k = 3$, a grammar of type H is $1 + 2/\alpha$
        times as likely as one of type M, which is $1 + 1/\alpha$ times as likely as one of type
        L.""",
        kind="Proposition",
    )
    longer = [equation_5([n1, n2, n3]).subs(count, count + 1) for count in (n1, n2, n3)]
    H, M, L = (prior_of(grammar) for grammar in ((0, 0, 0), (0, 0, 1), (0, 1, 2)))
    with d.proof(
        r"""With no meanings the weight is 1. Giving one more meaning the class $j$ multiplies it by
        $(n_j + \alpha)/(m + k\alpha)$."""
    ):
        d.identity(
            "with three classes and any counts, the factor for one more meaning, and the weight 1 "
            "with none",
            *(
                (after / equation_5([n1, n2, n3]), (count + alpha) / (n1 + n2 + n3 + 3 * alpha))
                for after, count in zip(longer, (n1, n2, n3), strict=True)
            ),
            (equation_5([0, 0, 0]), 1),
        )
        d.go_on(
            """These $k$ factors sum to 1, so by induction on $m$ the weights do. The same factors
            give the two ratios."""
        )
        d.identity(
            r"the ratios of H to M and of M to L are $1 + 2/\alpha$ and $1 + 1/\alpha$",
            (H / M, 1 + 2 / alpha),
            (M / L, 1 + 1 / alpha),
        )
    d.say(
        r"So [@weights] is a prior, which favours regular grammars, and strongly if $\alpha$ is "
        "low."
    )

    def agrees(meanings: int) -> list[Any]:
        learner: Any = an.Regularity(meanings=meanings).learner
        own = [prior_of(grammar) for grammar in itertools.product(range(3), repeat=meanings)]
        return [(sum(own), 1), (own, [entry.to_sympy() for entry in learner.rule.prior])]

    d.up_to(
        3,
        r"for $k = 3$ and all $\alpha$, the prior [@weights] sums to 1 and is langdyn's",
        agrees,
        name="m",
    )
    d.confirms(
        r"His equation 5 is a prior over grammars, with $\Gamma$ extending the factorial",
        r"It needs only $\alpha > 0$, and not a whole $\alpha \ge 1$.",
    )
    d.confirms(r"That prior favours regular grammars, and the more so the lower $\alpha$ is")

    d.step(
        "The maps",
        r"""An utterance $d = (i, j)$ is a meaning $i$ with a class $j$. A speaker picks the meaning
        at random. It uses the class $h(i)$ that its grammar gives, except that with chance
        $\varepsilon$ it slips to one of the others. So""",
    )
    d.equation(
        r"P(d \mid h)",
        r"""\frac{1}{m} \begin{cases} 1 - \varepsilon & \text{if } j = h(i), \cr
        \varepsilon/(k-1) & \text{otherwise.} \end{cases}""",
        name="production",
    )
    d.say(r"The learner hears a text $D = (d_1, \dots, d_K)$, and draws from the posterior")
    d.equation(
        r"P(h \mid D)",
        r"\frac{P(h) \prod_t P(d_t \mid h)}{\sum_g P(g) \prod_t P(d_t \mid g)}",
        name="many-posterior",
    )
    d.say(
        """The next share of $h$ is the mean of this posterior over all $(mk)^K$ texts. If one
        teacher gives the whole text, the map is"""
    )
    mean, heard = r"\sum_D P(h \mid D)", r"\prod_{t=1}^K"
    d.equation("f_h(x)", rf"{mean} \sum_g x_g {heard} P(d_t \mid g)", name="many-single")
    d.say("and with a fresh teacher for each utterance it is")
    d.equation("f_h(x)", rf"{mean} {heard} \sum_g x_g P(d_t \mid g)", name="many-fresh")
    d.say(
        """The two differ only in the order of a sum and a product, but [@many-single] is linear and
        [@many-fresh] has degree $K$."""
    )
    uneven = [Fraction(n, 378) for n in range(1, 28)]
    d.up_to(
        2,
        r"""at $\alpha = 1$ and one uneven state, the sums [@many-single] and [@many-fresh] give
        langdyn's next state exactly""",
        lambda n: [
            (
                next_shares(np.array(uneven), n, one_teacher=teachers == 1),
                an.orbit(smith(1, n, teachers=teachers), uneven, 1)[1].rational,
            )
            for teachers in (1, None)
        ],
    )
    d.confirms("His equations 6 to 8: production, and the maps with one teacher and with many")
    d.go_on("They coincide at $K = 1$. As with two grammars, the linear map leads to the prior.")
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
        Ours gives aaa a tenth more than each of the others. [@final-share] has the
        final share of aaa with fresh teachers, and [@shares] the shares of all the grammars. With
        little data the outcome is a flattened prior. With more, aaa takes over.""",
    )
    sizes = range(1, 11)
    limits = {(c, n): nm.limit(smith(c, n), BOOSTED).values for c in (1, 40) for n in sizes}
    d.table(
        ["$K$", *sizes],
        [[rf"$\alpha = {c}$", *(f"{limits[c, n][0]:.3f}" for n in sizes)] for c in (1, 40)],
        "The final share of aaa, from a start that favours it slightly, in floats.",
        name="final-share",
    )
    d.in_floats(
        r"""the grammar aaa ends ahead of bbb from $K = 6$ at $\alpha = 1$, and from $K = 7$ at
        $\alpha = 40$.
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
        "In his Figure 2 the outcome depends on $K$, and at $K = 10$ little on the strength of "
        "the prior",
        "From our own start.",
    )
    d.confirms("In his Figure 2, below the critical $K$ the outcome is a flattened prior")
    d.figure(
        "shares",
        partial(draw_shares, limits),
        """Smith's Figure 2, computed again: the final share of each grammar, on a square-root
        scale. """
        "The top row is the prior.",
        panels=(len(SHOWN), 2),
    )

    d.step(
        "The critical length of a text",
        r"""One fixed point, the even state, treats the three classes alike. A small advantage grows
        once the spectral radius there passes 1: that is the largest modulus of an eigenvalue of the
        Jacobian. [@critical] shows that this happens at $K = 6$ for $\alpha = 1$, and at $K = 7$
        for $\alpha = 40$.""",
    )
    even: dict[tuple[int, int], Any] = {}
    for c, pair in ((1, "5..6"), (40, "6..7")):
        critical = an.bifurcations(smith(c, 1), "K", over=pair, digits=6)
        assert isinstance(critical, an.CriticalValues)
        even |= {(c, stage.value): stage.central for stage in critical.stages}
    d.table(
        [r"$\alpha$", "$K$", "Share of aaa", "Spectral radius", "Stability"],
        [
            [*case, f"{p.shares[0]:.5f}", f"{p.spectral_radius:.5f}", p.stability]
            for case, p in even.items()
        ],
        "The even state, on both sides of the critical $K$.",
        name="critical",
    )
    d.exactly(
        "the stability of each state in [@critical]",
        ([point.stability for point in even.values()], ["stable", "unstable"] * 2),
    )
    d.go_on("With two meanings or four, the critical $K$ is also near $2m$.")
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
        "Four stable states at once",
        r"""At $\alpha = 1$, states that favour one regular grammar are stable before the even state
        gives way. [@four] lists every fixed point at $K = 5$. Each row stands for the copies that
        come from renaming the classes. Three uneven states and the even one are stable.""",
    )
    points = an.fixed_points(smith(1, 5), digits=6)
    assert isinstance(points, an.SimplexPoints)
    families = points.families
    d.table(
        ["Copies", "Largest share", "Spectral radius", "Stability"],
        [
            [len(f), f"{largest(f[0]):.5f}", f"{f[0].spectral_radius:.5f}", f[0].stability]
            for f in families
        ],
        r"All the fixed points at $\alpha = 1$ and $K = 5$.",
        name="four",
    )
    stable = [family for family in families if family[0].stability == "stable"]
    d.exactly(
        "[@four] is complete, and its stable states are three uneven ones and the even one",
        (list(map(len, stable)), [3, 1]),
        (points.complete, True),
    )
    d.go_on("A population that begins with one regular grammar goes to an uneven state.")
    lead = float(largest(stable[0][0])) / float(even[1, 5].shares[0])
    d.digits(
        "a population of aaa alone tends to the state in which aaa has 0.281879",
        (known(an.limit(smith(1, 5), "aaa", digits=6).shares)["aaa"], "0.281879"),
        (largest(stable[0][0]), "0.281879"),
    )
    d.corrects(
        "Below the critical $K$, transmission is too poor for one grammar to keep its lead",
        r"That depends on the start. At $\alpha = 1$ and $K = 5$, a population of aaa settles with "
        f"{largest(stable[0][0]):.3f} of aaa, or {lead:.1f} times its share in the even state.",
    )

    d.step(
        "The prior's ranking is not kept",
        """With long texts, grammars that the prior favours can end rarer than those that it does
        not ([@ranking]). A middle grammar shares the fate of the regular one that it resembles.""",
    )
    regular, irregular = (
        known(an.limit(smith(1, 10), start, digits=4).shares) for start in ("aaa", "abc")
    )
    names = {"aaa": "H", "bbb": "H", "aab": "M", "bbc": "M", "abc": "L"}
    prior = dict(zip(smith(1, 10).grammars, priors(1), strict=True))
    d.table(
        ["Grammar", "Type", "Prior", "From aaa", "From abc"],
        [[name, kind, prior[name], regular[name], irregular[name]] for name, kind in names.items()],
        r"Some final shares at $\alpha = 1$ and $K = 10$, if all begin with aaa or with abc.",
        name="ranking",
    )
    d.exactly(
        """from aaa, the grammars bbb and bbc end below abc, which has the lowest prior, and aab
        ends above it. From abc, most of the population keeps abc""",
        regular["bbb"] < regular["abc"],
        regular["bbc"] < regular["abc"] < regular["aab"],
        irregular["abc"] > Fraction(1, 2),
    )
    d.go_on("Even a grammar of the lowest prior can hold a population that begins with it.")
    d.digits("from abc, the final share of abc is 0.72", (irregular["abc"], "0.72"))
    d.confirms("Some grammars of high or middle prior end rarer than those of the lowest")
    d.confirms("Middle grammars follow the regular grammar that they overlap")
    d.confirms("With 27 grammars too, the start decides the winner")
    d.corrects(
        "With much data, most of the population takes a grammar of high prior",
        r"It does from a nearly even start. At $\alpha = 1$ and $K = 10$, the least likely grammar "
        "abc keeps 72% of a population that began with it.",
    )
    return d
