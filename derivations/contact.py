"""Two communities of Smith's learners in contact, with overlapping generations and prestige."""

from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np
import sympy as sp

import analytic as an
from derivations.bayes import by_hand, rises
from derivations.notation import GREEK, PAPER, half, known, noise, prior, x

m, r, w, u, z, c, A, B = sp.symbols("m r w u z c A B")
x1, x2, s, t = sp.symbols("x_1 x_2 s t")
SMITH, NOISE = Fraction(3, 5), Fraction(1, 20)
LEARNER = an.Bayes(prior=SMITH, noise=NOISE, K=5)
SMITH_MAP = by_hand(5).subs({prior: SMITH, noise: NOISE})
SIZES = (3, 4, 5, 6, 7, 8)
PRESTIGES = (Fraction(1, 2), Fraction(1), Fraction(11, 10), Fraction(2))
#: The weighted share of h0, and the share of it in what each community hears.
W = x / (x + w * (1 - x))
HEARD = sp.Matrix([[1 - m, m], [m, 1 - m]]) * sp.Matrix([W.subs(x, x1), W.subs(x, x2)])
#: At K = 3 and an even prior, f(1/2 + z) = 1/2 + A z - B z^3.
CUBIC = {
    A: 3 * (1 - 4 * u) * (1 - 2 * u) / (2 * (1 - 3 * u)),
    B: 2 * (1 - 4 * u) ** 3 / (1 - 3 * u),
}
EXACT = (24 * u**2 - 12 * u + 1) / (2 * (24 * u**2 - 21 * u + 4))


def pair(learner: Any = LEARNER, **settings: Any) -> an.Population:
    return an.Population(learner, communities=2, **settings)


@cache
def survey(length: int = 5, belief: Any = SMITH, prestige: Any = 1, turnover: Any = 1) -> Any:
    """Every bifurcation of two communities, for a mixing between 0 and 1/2."""
    fitness = {} if prestige == 1 else {"fitness": [1, prestige]}
    model = pair(LEARNER.subs(K=length, prior=belief), turnover=turnover, **fitness)
    return an.bifurcations(model, "mixing=0..1/2", digits=8)


def stable_states(points: Any) -> list[Any]:
    return [point for point in points if point.stability == "stable"]


def are_dialects(point: Any) -> bool:
    """Whether the bounds on the two shares show that they differ."""
    lower, upper = sorted(point.shares[name].bounds for name in ("1:h0", "2:h0"))
    return bool(lower[1] < upper[0])


def is_threshold(found: Any) -> list[Any]:
    """Two of four stable states are dialects before the first bifurcation, and none after it."""
    stable = [stable_states(phase.portrait) for phase in found.phases]
    later = len(stable) - 1
    return [
        found.complete,
        all(phase.portrait.complete for phase in found.phases),
        (list(map(len, stable)), [4, *[2] * later]),
        ([sum(map(are_dialects, states)) for states in stable], [2, *[0] * later]),
    ]


def fold_by_hand(found: Any) -> float:
    """How far SymPy's root of the equations of a fold is from the certified one."""
    step = sp.Matrix([SMITH_MAP.subs(x, y) for y in HEARD.subs(w, 1)])
    excess = step - sp.Matrix([x1, x2])
    J = excess.jacobian([x1, x2])
    equations = [*excess, J[0, 0] * J[1, 1] - J[0, 1] * J[1, 0]]
    guess = [round(float(v), 3) for v in (found.state["1:h0"], found.state["2:h0"], found.value)]
    return abs(float(sp.nsolve(equations, [x1, x2, m], guess)[2]) - float(found.value))


def draw_branches(ax: Any) -> None:
    an.plot.bifurcations(pair(), "mixing=0..0.25", ax=ax)
    ax.set(xlabel="contact, $m$", ylabel="share of $h_0$ in one community")


def draw_fates(thresholds: Any, ax: Any) -> None:
    prestige, mixing = np.geomspace(1 / 6, 8, 360), np.linspace(0, 0.2, 240)
    learn = sp.lambdify(x, sp.horner(sp.expand(SMITH_MAP)).evalf())
    hear = sp.lambdify([x1, x2, w, m], list(HEARD))
    shares = [1.0, 0.0]
    for _ in range(200):
        shares = [learn(y) for y in hear(*shares, prestige, mixing[:, None])]
    keeping = (np.array(shares) > 0.5).sum(axis=0)
    shades = ["#fbe3cf", "#ffffff", "#d3e6f3"]
    ax.contourf(prestige, mixing, keeping, [-0.5, 0.5, 1.5, 2.5], colors=shades)
    ax.contour(prestige, mixing, keeping, [0.5, 1.5], colors="0.3", linewidths=0.8)
    ax.plot(*np.array(thresholds, float).T, "ko", markersize=4)
    for place, words in (((0.36, 0.14), "$h_0$ in both"), ((3.4, 0.14), "$h_1$ in both")):
        ax.annotate(words, place, ha="center")
    ax.annotate("two dialects", (1.1, 0.025), ha="center")
    ax.set(xscale="log", xlabel="prestige of $h_1$, $w$", ylabel="contact, $m$")
    ax.set_xticks([0.25, 0.5, 1, 2, 4, 8], ["1/4", "1/2", "1", "2", "4", "8"])
    ax.minorticks_off()


def derive() -> an.Derivation:
    d = an.Derivation("Two dialects in contact", source=PAPER, notation=GREEK)
    d.say(
        """Smith ends by noting what his populations lack: they have no inner structure, all
        speakers count alike, and each generation learns only from the one before. This chapter adds
        the least of each that can matter. Two communities hear each other, generations overlap, and
        one grammar may have prestige. We ask how much contact a difference between the communities
        survives. The answer is a sharp threshold, which prestige moves and overlap does not."""
    )
    the_model(d)
    what_dialects_need(d)
    exact_threshold(d)
    certified_thresholds(d)
    overlap(d)
    with_prestige(d)
    return d


def the_model(d: an.Derivation) -> None:
    d.step(
        "The model",
        r"""Let $x_1$ and $x_2$ be the shares of $h_0$ in the two communities. Within each, a
        speaker of $h_1$ is $w$ times as likely to be heard as a speaker of $h_0$. We call $w > 0$
        the prestige of $h_1$. The share of $h_0$ among those who are heard is then""",
    )
    d.equation("W(x)", r"\frac{x}{x + w(1-x)}", name="weighted")
    d.say(
        r"""Each teacher comes from the other community with chance $m$, the contact, where
        $0 \le m \le 1/2$. So the learners of the two communities hear $h_0$ in the shares"""
    )
    d.equation(
        "y_1", r"(1-m) W(x_1) + m W(x_2), \qquad y_2 = m W(x_1) + (1-m) W(x_2)", name="heard"
    )
    d.say(
        r"""In one step the learners replace a share $r$ of the speakers, the turnover, where
        $0 < r \le 1$. With $f$ the map [@fresh] of Smith's learner, the step is"""
    )
    d.equation(None, r"x_i \mapsto (1-r) x_i + r f(y_i)", name="step")
    model = pair(an.Bayes(K=2), mixing="m", turnover="r", fitness=[1, "w"])
    own = an.formula(model).expression.replace(sp.core.function.AppliedUndef, sp.Id)
    d.identity(
        "the step [@step], with [@weighted] and [@heard], is langdyn's map",
        (own, (1 - r) * sp.Matrix([x1, x2]) + r * HEARD),
    )
    d.say(
        r"""Smith's own model is the case $m = 0$ and $w = r = 1$. We keep $0 < \varepsilon < 1$, so
        that $f$ never falls, by [@at-most-two]. A fixed point is stable if both eigenvalues of the
        Jacobian are below 1 in modulus. By two dialects we mean a stable fixed point with
        $x_1 \ne x_2$."""
    )
    d.theorem(
        r"""At $r = 1$ both eigenvalues of the Jacobian are real, and neither is negative.""",
        kind="Lemma",
        name="real",
    )
    with d.proof(
        r"""The Jacobian $J$ is the matrix of contact, with its rows scaled by $f'(y_i)$ and its
        columns by $W'(x_i)$. Put $g_i = f'(y_i) W'(x_i) \ge 0$. Then $J$ has the trace
        $(1-m)(g_1+g_2)$ and the determinant $(1-2m) g_1 g_2$, and neither is negative. Nor is the
        discriminant of its characteristic polynomial, which is"""
    ):
        d.equation(None, "(1-m)^2 (g_1-g_2)^2 + 4m^2 g_1 g_2", name="gap")
        rows, columns = sp.symbols("d1 d2"), sp.symbols("e1 e2")
        J = sp.diag(*rows) * sp.Matrix([[1 - m, m], [m, 1 - m]]) * sp.diag(*columns)
        g1, g2 = (row * column for row, column in zip(rows, columns, strict=True))
        d.identity(
            "the trace and determinant of $J$, formula [@gap], and $W' = w/(x + w(1-x))^2$",
            (J.trace(), (1 - m) * (g1 + g2)),
            (J.det(), (1 - 2 * m) * g1 * g2),
            (J.trace() ** 2 - 4 * J.det(), (1 - m) ** 2 * (g1 - g2) ** 2 + 4 * m**2 * g1 * g2),
            (W.diff(x), w / (x + w * (1 - x)) ** 2),
        )
        d.say("So the eigenvalues are real, and neither their sum nor their product is negative.")


def what_dialects_need(d: an.Derivation) -> None:
    d.step(
        "What dialects need",
        """Until [@overlap] we take $w = r = 1$. Contact then does nothing to communities that
        agree, and works against any difference between them.""",
    )
    d.theorem(
        r"""A state with $x_1 = x_2 = x$ is fixed exactly if $f(x) = x$, and is then stable exactly
        if $x$ is stable in one community. A fixed point with $x_1 \ne x_2$ can exist only if""",
        name="need",
    )
    d.equation(None, r"(1-2m) \max f' \ge 1", name="steep")
    heard = HEARD.subs(w, 1)
    with d.proof(
        """If the shares agree then $y_i = x$, and the eigenvalues are $f'(x)$ and $(1-2m) f'(x)$,
        of which the first is the larger. In general $y_1 - y_2 = (1-2m)(x_1 - x_2)$."""
    ):
        J = heard.jacobian([x1, x2])
        d.identity(
            "the matrix of contact keeps $(1, 1)$, and multiplies $(1, -1)$ by $1 - 2m$",
            (J * sp.Matrix([1, 1]), sp.Matrix([1, 1])),
            (J * sp.Matrix([1, -1]), (1 - 2 * m) * sp.Matrix([1, -1])),
            (heard[0] - heard[1], (1 - 2 * m) * (x1 - x2)),
        )
        d.go_on(
            """At a fixed point $x_1 - x_2 = f(y_1) - f(y_2)$, so the mean value theorem gives
            [@steep]."""
        )
    d.say(
        """So no learner keeps two dialects at $m = 1/2$. A learner with one teacher keeps none at
        any contact, since its slope is below 1 (see the proof of [@one-teacher]). Dialects need the
        conformity that comes from hearing several teachers."""
    )


def exact_threshold(d: an.Derivation) -> None:
    d.step(
        "An exact threshold",
        r"""Take the shortest text that allows two stable states, $K = 3$, and an even prior. As
        before, $u = \varepsilon(1-\varepsilon)$. The map [@fresh] is then the cubic
        $f(1/2 + z) = 1/2 + Az - Bz^3$, where""",
    )
    d.equation(
        "A", r"\frac{3(1-2u)(1-4u)}{2(1-3u)}, \qquad B = \frac{2(1-4u)^3}{1-3u}", name="cubic"
    )
    g = A * z - B * z**3
    d.identity(
        "the coefficients [@cubic]",
        (
            by_hand(3).subs({prior: half, x: half + z}),
            half + g.subs(CUBIC).subs(u, noise * (1 - noise)),
        ),
    )
    d.theorem(
        r"""Let $K = 3$ and $\pi = 1/2$, and let the noise be low enough for one community to be
        bistable, so that $A > 1$. Two dialects exist exactly if $m < m^*$, where""",
        name="exact",
    )
    d.equation("m^*", r"\frac{A-1}{2A+1} = \frac{24u^2 - 12u + 1}{2(24u^2 - 21u + 4)}", name="star")
    # Half the sum of the two shares, less 1/2, and half their difference.
    first, second = g.subs(z, s + c * t), g.subs(z, s - c * t)
    step = sp.Matrix([first + second, first - second]) / 2
    J = step.jacobian([s, t])
    with d.proof(
        """Write $x_1 = 1/2 + s + t$ and $x_2 = 1/2 + s - t$, and put $c = 1 - 2m$. One step is"""
    ):
        d.equation(
            None,
            r"s \mapsto s(A - Bs^2 - 3Bc^2t^2), \qquad t \mapsto ct(A - 3Bs^2 - Bc^2t^2)",
            name="turned",
        )
        factors = [A - B * s**2 - 3 * B * c**2 * t**2, c * (A - 3 * B * s**2 - B * c**2 * t**2)]
        d.identity("the step [@turned]", (step, sp.Matrix([s * factors[0], t * factors[1]])))
        d.say(
            r"""Dialects have $t \ne 0$, and so $c > 0$. If also $s \ne 0$, then at a fixed point
            $J - I$ has the negative determinant $-32B^2c^3s^2t^2$, so one eigenvalue is above
            1."""
        )
        d.identity(
            "the determinant of $J - I$ at a fixed point of [@turned] with $s, t \\ne 0$",
            ((J - sp.diag(*factors)).det(), -32 * B**2 * c**3 * s**2 * t**2),
        )
        d.go_on(
            """So $s = 0$, and $Bc^3t^2 = Ac - 1$. The eigenvalues there are $3/c - 2A$ and $c$
            times that."""
        )
        d.identity(
            "the Jacobian at $s = 0$ and $Bc^3t^2 = Ac - 1$",
            (
                J.subs(s, 0).subs(B, (A * c - 1) / (c**3 * t**2)),
                sp.diag(3 / c - 2 * A, c * (3 / c - 2 * A)),
            ),
        )
        d.go_on("By [@real] the point is stable exactly if $3/c - 2A < 1$, which is $m < m^*$.")
        d.identity(
            "$3/c - 2A = 1$ at $m = m^*$, and the two forms of [@star] agree",
            ((3 / c - 2 * A).subs(c, 1 - 2 * (A - 1) / (2 * A + 1)), 1),
            (((A - 1) / (2 * A + 1)).subs(CUBIC), EXACT),
        )
        d.go_on(
            """Then $Ac > 3A/(2A+1) > 1$, so there is such a $t > 0$. It is below 1/2, as it must
            be, because at $t = 1/2$ the step gives $f(1/2 + c/2) - 1/2 < t$."""
        )
    value = Fraction(EXACT.subs(u, NOISE * (1 - NOISE)))
    d.say(
        rf"""As the noise vanishes, $m^*$ tends to {EXACT.subs(u, 0)}. It reaches 0 at the noise
        [@radicals], where one community stops being bistable. At $\varepsilon = {float(NOISE)}$ it
        is ${value} \approx {float(value):.4f}$, and a search that knows nothing of this proof finds
        the same fraction."""
    )
    edge = (1 - 1 / sp.root(3, 4)) / 2
    d.exactly(
        r"""formula [@star] vanishes at [@radicals], and at $\varepsilon = 0.05$ it is the first
        bifurcation in $m$""",
        (sp.expand(sp.numer(EXACT).subs(u, edge * (1 - edge))), 0),
        (survey(3, half)[0].value.rational, value),
    )


def certified_thresholds(d: an.Derivation) -> None:
    uneven, even = ({n: survey(n, belief)[0].value for n in SIZES} for belief in (SMITH, half))
    d.step(
        "Longer texts, and Smith's prior",
        """In other cases we know no short formula, but the threshold can still be certified.""",
    )
    d.theorem(
        rf"""Let $\varepsilon = {float(NOISE)}$, and take $\pi$ and $K$ from [@contact]. There is
        a contact $m^*$, which the table gives to five places, below which there are four stable
        states, two of them dialects. From $m^*$ up to 1/2, only two states of agreement are
        stable.""",
        name="certified",
    )
    with d.proof(
        """The number of stable states can change only at a bifurcation. A search in interval
        arithmetic finds all of these, and all the fixed points at one contact between each two."""
    ):
        d.up_to(
            SIZES[-1],
            """at both priors the lists are complete. There are four stable states before the first
            bifurcation, two of them dialects, and two states of agreement after it""",
            lambda n: [*is_threshold(survey(n, SMITH)), *is_threshold(survey(n, half))],
            first=SIZES[0],
        )
        d.go_on(
            """At a bifurcation itself there is no further stable state, since one would outlast a
            small change in $m$. The same holds at $m = 1/2$. The two states of agreement are stable
            at every contact, by [@need]."""
        )
    d.table(
        ["$K$", *SIZES],
        [
            [rf"$\pi = {belief}$", *(f"{row[n]:.5f}" for n in SIZES)]
            for belief, row in ((half, even), (SMITH, uneven))
        ],
        rf"The contact $m^*$ at which two dialects are lost, at $\varepsilon = {float(NOISE)}$.",
        name="contact",
    )
    fold = survey()[0]
    shares = sorted((fold.state["1:h0"], fold.state["2:h0"]), key=float)
    d.say(
        rf"""The dialects do not fade into each other. At $\pi = {SMITH}$ and $K = 5$, just before
        the threshold, the communities still have the shares {shares[1]:.3f} and {shares[0]:.3f}.
        That state then meets an unstable one and vanishes, in a fold ([@branches])."""
    )
    d.in_floats(
        "Newton's method on the equations of a fold, from [@fresh] and [@step], gives the "
        r"same $m^*$ at $\pi = 3/5$ and $K = 5$",
        fold_by_hand(fold) < 1e-8,
    )
    merged = an.limit(pair(mixing="0.13"), [1, 0], digits=6)
    d.go_on(
        """At $m = 0.13$ both communities go over to $h_0$, which the prior favours. By [@need] they
        stay there if the contact falls again."""
    )
    d.exactly(
        "that threshold is a fold below 0.13. At $m = 0.13$ the orbit of $(1, 0)$ ends with both "
        "shares above 0.99",
        (fold.kind, "fold"),
        fold.value < Fraction(13, 100),
        *(known(merged.shares)[name] > Fraction(99, 100) for name in ("1:h0", "2:h0")),
    )
    d.say(
        """Throughout [@contact] the uneven prior has the lower threshold. More data raise it at the
        even prior. At the uneven one they need not: from $K = 5$ to 6, and from 7 to 8, it falls.
        Those are steps to an even $K$, where a text can be tied and the prior then decides."""
    )
    d.exactly(
        """in [@contact] the first row rises and lies above the second, which falls at $K = 6$
        and 8""",
        *(uneven[n] < even[n] for n in SIZES),
        rises(even.values()),
        uneven[6] < uneven[5],
        uneven[8] < uneven[7],
    )
    d.figure(
        "branches",
        draw_branches,
        rf"""The fixed points of two communities, at $\pi = {SMITH}$,
        $\varepsilon = {float(NOISE)}$ and $K = 5$. The level lines are the states of agreement. The
        two solid curves are the dialects, which end at the fold.""",
    )


def overlap(d: an.Derivation) -> None:
    d.step("Overlapping generations", name="overlap")
    d.theorem(
        r"""For any contact and prestige, turnover moves no fixed point, and makes none stable or
        unstable. So $m^*$ does not depend on $r$. Each eigenvalue $\lambda$ at $r = 1$ becomes""",
        name="turnover",
    )
    d.equation(r"\lambda_r", r"1 - r(1 - \lambda)", name="slower")
    with d.proof(
        """By [@step] the change in $x_i$ is $r(f(y_i) - x_i)$, whose zeros are free of $r$. The
        Jacobian is $(1-r)I + rJ$, which gives [@slower]."""
    ):
        J, value = sp.Matrix(2, 2, sp.symbols("j:4")), sp.Symbol("value")
        d.identity(
            r"$(1-r)I + rJ$ has the eigenvalue [@slower] exactly if $J$ has $\lambda$",
            (
                ((1 - r) * sp.eye(2) + r * J - (1 - r * (1 - value)) * sp.eye(2)).det(),
                r**2 * (J - value * sp.eye(2)).det(),
            ),
        )
        d.go_on(
            r"""By [@real], $\lambda \ge 0$. So $\lambda_r \ge 0$, and it lies on the same side of 1
            as $\lambda$."""
        )
    quarter, contact = Fraction(1, 4), Fraction(1, 10)
    radii = [
        next(filter(are_dialects, stable_states(points))).spectral_radius
        for points in (
            an.fixed_points(pair(mixing=contact, turnover=share), digits=6)
            for share in (1, quarter)
        )
    ]
    d.say(
        rf"""What overlap changes is the pace. Take $\pi = {SMITH}$, $\varepsilon = {float(NOISE)}$
        and $K = 5$ from here on. At $m = {contact}$ a small disturbance of the dialects shrinks by
        the factor {radii[0]:.3f} in each step if $r = 1$, and by {radii[1]:.3f} if
        $r = {quarter}$."""
    )
    (low, high), (slow_low, slow_high) = (radius.bounds for radius in radii)
    slow = survey(turnover=quarter)
    d.exactly(
        f"""the spectral radii of the dialects at $m = {contact}$ obey [@slower]. At $r = {quarter}$
        the threshold is that of [@contact], to all eight digits computed""",
        1 - quarter * (1 - low) <= slow_high and slow_low <= 1 - quarter * (1 - high),
        *is_threshold(slow),
        (slow[0].value.decimal(), survey()[0].value.decimal()),
    )
    start = ("0.583", "0.3")
    fates = [
        known(an.limit(pair(mixing=contact, turnover=share), start, digits=4).shares)["1:h0"]
        for share in (1, quarter)
    ]
    d.go_on(
        rf"""Overlap also bends the paths, and so can decide a close case. From
        $({start[0]}, {start[1]})$ the first community ends with the share {fates[0]:.3f} if
        $r = 1$, and {fates[1]:.3f} if $r = {quarter}$."""
    )
    d.exactly(
        f"from $({start[0]}, {start[1]})$ the limits of $x_1$ lie on opposite sides of 1/2",
        (fates[0] < 0.5) != (fates[1] < 0.5),
    )


def with_prestige(d: an.Derivation) -> None:
    d.step("Prestige", "Unlike turnover, prestige moves the states themselves.")
    d.theorem(
        "As the prestige of $h_1$ grows, no stable state gains $h_0$ in either community.",
        kind="Proposition",
    )
    with d.proof(
        r"""By [@turnover] we may take $r = 1$. Since $\partial W/\partial w \le 0$ and $f$ never
        falls, the derivative $v$ of the step [@step] in $w$ has no positive entry."""
    ):
        d.identity(
            r"$\partial W/\partial w = -x(1-x)/(x + w(1-x))^2$",
            (W.diff(w), -x * (1 - x) / (x + w * (1 - x)) ** 2),
        )
        d.go_on(
            r"""A stable state moves at the rate $(I - J)^{-1} v = v + Jv + J^2 v + \cdots$, and $J$
            has no negative entry."""
        )
    alone: Any = an.bifurcations(an.Population(LEARNER, fitness=[1, "w"]), "w=1/100..100", digits=6)
    d.say(
        f"""Enough prestige needs no contact at all. Between 1/100 and 100, one community has two
        stable states only for ${alone[0].value:.4f} < w < {alone[1].value:.3f}$."""
    )
    d.exactly(
        "one community has just two folds in $w$, with two stable states only between them",
        alone.complete,
        ([point.kind for point in alone], ["fold", "fold"]),
        ([len(stable_states(phase.portrait)) for phase in alone.phases], [1, 2, 1]),
    )
    found = {weight: survey(prestige=weight) for weight in PRESTIGES}
    thresholds = {weight: found[weight][0].value for weight in PRESTIGES}
    d.go_on("Within that range, [@by-prestige] gives the threshold in the sense of [@certified].")
    d.exactly(
        """at each prestige of [@by-prestige] the lists are complete, and the first bifurcation ends
        the dialects""",
        *(fact for weight in PRESTIGES for fact in is_threshold(found[weight])),
    )
    d.table(
        ["$w$", *PRESTIGES],
        [["$m^*$", *(f"{value:.5f}" for value in thresholds.values())]],
        rf"""The contact at which two dialects are lost, when $h_1$ has the prestige $w$, at
        $\pi = {SMITH}$, $\varepsilon = {float(NOISE)}$ and $K = 5$.""",
        name="by-prestige",
    )
    plain, slight, double = (thresholds[weight] for weight in PRESTIGES[1:4])
    d.say(
        f"""A little prestige for the grammar that the prior disfavours protects the dialects: at
        $w = {PRESTIGES[2]}$ the threshold rises from {plain:.3f} to {slight:.3f}. Much more
        works against them. At $w = {PRESTIGES[3]}$ they survive less than half as much contact as
        at $w = 1$."""
    )
    d.exactly(
        "in [@by-prestige] the third entry is above the second, and the fourth below half of it",
        plain < slight,
        2 * double.bounds[1] < plain.bounds[0],
    )
    ends = [
        known(an.limit(pair(mixing="0.15", fitness=[1, weight]), [1, 0], digits=4).shares)
        for weight in (1, 2)
    ]
    d.go_on(
        """Prestige also picks the winner. At $m = 0.15$, communities that begin apart both take
        $h_0$ if $w = 1$, and both take $h_1$ if $w = 2$. [@fates] shows the rest."""
    )
    d.exactly(
        "at $m = 0.15$ the limit of $(1, 0)$ has both shares above 0.99 if $w = 1$, and both below "
        "0.01 if $w = 2$",
        *(ends[0][name] > Fraction(99, 100) for name in ("1:h0", "2:h0")),
        *(ends[1][name] < Fraction(1, 100) for name in ("1:h0", "2:h0")),
    )
    d.figure(
        "fates",
        partial(draw_fates, [(weight, float(value)) for weight, value in thresholds.items()]),
        """What becomes of two communities that begin with different grammars. The regions show
        200 steps of [@step], in floats. The dots are the certified thresholds of
        [@by-prestige].""",
    )
    d.say(
        """These results are for two large communities of equal standing, whose speakers do not
        move. Prestige here belongs to a grammar, and does not change how often the other community
        is heard. Learning among peers, which Smith also names, is not modelled."""
    )
