"""What the reader needs before the first chapter."""

import analytic as an


def derive() -> an.Derivation:
    d = an.Derivation("Language dynamics, derived and checked")
    d.say(
        """These chapters work through two sources: Matilde Marcolli's slides “Models of Language
        Evolution” (CS101, Winter 2015), which follow Partha Niyogi's book of 2006, and Kenny
        Smith's paper “Iterated learning in populations of Bayesian agents” (2009). They were read
        as text, without their figures, so a slip in a formula may be the transcription's."""
    )
    d.say(
        r"""Every model is one loop. A share $x$ of the population speaks language 1. Each learner
        hears $K$ utterances and settles on a language, and $f(x)$ is the chance that it is
        language 1, and so the share in the next generation. The slides write $\alpha$ for $x$.
        Smith writes $p$ for $x$ and $b$ for $K$. A fixed point is stable where $|f'| < 1$,
        unstable where $|f'| > 1$, and marginal where $|f'| = 1$."""
    )
    d.say(
        """The text is written by `python -m derivations`, which stops at the first check that
        fails. Formulas are derived by hand and then compared with langdyn's own maps, which are
        built from a description of the learner. Each check says how far it reaches."""
    )
    d.table(
        ["check", "what it shows"],
        [
            ["identity", "Both sides agree for all values at which they are defined."],
            ["induction", "The first case and the step from each case to the next are identities."],
            ["decision", "`verify` proves the claim on its whole domain, boundaries included."],
            ["$K$ up to $n$", "It holds for those $K$. This is no proof for any other $K$."],
            ["exact", "Exact or ball arithmetic shows it at the values that are named."],
            ["digits", "A certified number rounds to the digits that are printed."],
            ["floats", "Ordinary floating point agrees. This is evidence, and no proof."],
            ["argument", "Written reasoning that joins checked facts. The reader must check it."],
        ],
    )
    d.say(
        """The index lists each formula and claim of the sources, in our words, with the step and
        the checks that confirm or correct it, or the reason why no computation can. Many of the
        corrections only supply a condition that the source leaves unsaid."""
    )
    return d
