"""What the reader needs before the first chapter."""

import analytic as an


def derive() -> an.Derivation:
    d = an.Derivation("Language dynamics, derived and checked")
    d.say(
        """**Abstract.** A language changes because each generation learns it from a finite sample
        of the speech of the last. We derive what becomes of a population under four models of the
        learner: the trigger, batch and cue learners, and the Bayesian sampler. For each we give the
        map from one generation to the next, its stable states, and the thresholds at which they
        appear or vanish. On the way we confirm or correct the claims of two sources. The last
        chapter takes up a question that one of them leaves open: how much contact two dialects
        survive, and what overlapping generations and prestige change. The formulas and numbers are
        checked by running code, and a table says how far each check reaches."""
    )

    d.step(
        "Introduction",
        """We work through two sources. One is Matilde Marcolli's slides “Models of Language
        Evolution” (CS101, Winter 2015), which follow Partha Niyogi's book of 2006. The other is
        Kenny Smith's paper “Iterated learning in populations of Bayesian agents” (2009). We read
        both as text, without their figures, so a slip in a formula may be the transcription's. Many
        of our corrections only supply a condition that the source leaves unsaid. The index at the
        end lists each claim, in our words, with what became of it.""",
    )
    d.say(
        r"""**The setting.** A share $x$ of a large population speaks language 1, and the rest speak
        language 2. Each learner hears a text of $K$ utterances, or sentences, and settles on a
        language. Unless we say otherwise, each utterance comes from a fresh teacher, who is drawn
        at random from the population. The chance $f(x)$ that the learner takes language 1 is also
        the share of that language in the next generation. The orbit of $x$ is the sequence $x$,
        $f(x)$, $f(f(x))$ and so on, and $x$ is a fixed point if $f(x) = x$. The slope $f'$ at a
        fixed point is its multiplier. The point is stable if $|f'| < 1$, unstable if $|f'| > 1$,
        and marginal if $|f'| = 1$. The slides write $\alpha$ for our $x$. Smith writes $p$ for $x$
        and $b$ for $K$."""
    )
    d.say(
        """**The marks.** A small raised mark that begins with C leads to a row in a table of
        checks. The row says what the code checked, and by which of the methods in [@methods]. The
        program that writes this text stops at the first check that fails. It compares our formulas
        with those of langdyn, which builds each map by itself from a description of the learner.
        The reasoning that joins the marks in a proof is for the reader to check."""
    )
    d.table(
        ["Method", "What it shows"],
        [
            ["Identity", "Both sides agree wherever they are defined."],
            ["Induction", "The first case, and the step to each next one, are identities."],
            ["Decision", "The claim is proved on its whole domain, boundaries included."],
            ["Cases", "It holds in the cases named, which is no proof for any other."],
            ["Exact", "Exact or interval arithmetic shows it at the values named."],
            ["Digits", "A number with proved bounds rounds to the digits printed."],
            ["Floats", "Ordinary floating point agrees. This is evidence, and no proof."],
        ],
        "The methods of checking.",
        name="methods",
    )
    d.say(
        """**Five general theorems.** Several results below hold for every $K$ because of the shape
        of the learner alone. They rest on the theorems that follow, which are proved in langdyn's
        audit (the page `docs/audit.md`). Wherever we cite one, a decision has checked its premises
        on the whole range of the parameters. We say that a learner tallies if it gives each
        utterance a weight, and takes language 1 with a chance that is a step function or a logistic
        function of the total. The batch, cue and Bayesian learners all tally."""
    )
    d.theorem(
        """Let a learner leave language 1 on an utterance with chance $(1-x)(1-b)$, and enter it
        with chance $x(1-a)$, where $0 < a, b < 1$. Let either first guess be possible. Then $f$ has
        exactly one fixed point, and it is stable.""",
        name="trigger",
        title="trigger",
    )
    d.theorem(
        r"""Let a learner tally by a rising rule, and let speakers of language 1 give a weight above
        any level at least as often as speakers of language 2. Then $f' \ge 0$ on $[0, 1]$. The same
        holds for the learner of [@trigger], with any $a$ and $b$ in $[0, 1]$.""",
        name="dominance",
        title="dominance",
    )
    d.theorem(
        r"""Let a learner tally two weights, from fresh teachers. If $K > 2$, or if the two
        languages can sound alike, then $f$ has one, two or three fixed points, and at most two are
        stable.""",
        name="one-peak",
        title="one peak",
    )
    d.theorem(
        """If exchanging the two languages changes neither the speakers nor the learner, then 1/2 is
        a fixed point.""",
        name="mirror",
        title="mirror",
    )
    d.theorem(
        """Let a learner hear one teacher, and draw its language from the posterior under the true
        likelihood. Then its prior is a fixed point.""",
        name="prior",
        title="prior",
    )
    d.say(
        """We often use a consequence of [@dominance]. A map that never falls keeps points in order,
        so each orbit is monotone and tends to a fixed point. There are then no cycles and no
        chaos."""
    )
    return d
