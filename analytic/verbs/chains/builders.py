"""The three Markov chains of a model."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from analytic.errors import InputError, NotApplicable, quoted
from analytic.forms.form import AutomatonForm
from analytic.forms.reading import written_form
from analytic.models.description import Description, checked_model
from analytic.models.expression import ONE, ZERO, Expr, Number, Symbol, total
from analytic.models.model import Model
from analytic.models.parse import expression, shown
from analytic.models.population import Population
from analytic.models.ranges import UNIT
from analytic.models.rounding import held_digits, rounding_note
from analytic.models.states import state
from analytic.proofs.chains.kernels import (
    MAX_STATES,
    Binomials,
    Entries,
    Kernel,
    check_states,
    fractions,
)
from analytic.results.chains.chain import Origin
from analytic.results.chains.markov import (
    LearnerChain,
    PopulationChain,
    TransmissionChain,
    check_symbolic_states,
    kernel_of,
)
from analytic.size_limits import check_count
from analytic.systems.line.curves import require_two_languages
from analytic.verbs.chains.entries import chances_at, formulas_at, is_symbolic, teaching_kernel


def learner_chain(model: Description, at: Any = None, *, digits: int = 30) -> LearnerChain:
    """An online learner's hypotheses, one utterance a step, each from a fresh speaker.

    `at` is the population: the share of language 1, a share for each grammar, or one grammar's
    name. Left out, it is the symbol x, or x1, x2, ... for many grammars.

    >>> from analytic import GibsonWexler
    >>> learner_chain(GibsonWexler(), at="SVO-V2").local_maxima
    ('VOS+V2', 'OVS+V2')
    """
    if isinstance(model, Population):
        raise NotApplicable(
            "the learner chain", "it follows one learner, not a population", "the learner alone"
        )
    learner = written_form(checked_model(model)).automaton
    if learner is None:
        raise NotApplicable(
            "the learner chain",
            f"{model.name} has no online learner, which holds one hypothesis at a time",
            "the transmission chain or the population chain",
        )
    in_floats = ", or floats (chain --floats, numeric.learner_chain)" if learner.triggers else ""
    check_states(len(learner.speaks), f"the learner of {model}", f"Use fewer grammars{in_floats}.")
    shares = _shares(learner.model, at)
    kernel = _learning_kernel(learner, shares)
    labels = [model.grammars[grammar] for grammar in learner.speaks]
    if len(set(labels)) < len(labels):
        labels = [f"{place}:{label}" for place, label in enumerate(labels)]
    pairs = zip(labels, learner.speaks, strict=True)
    targets = [label for label, grammar in pairs if shares[grammar] == ONE]
    ranges = dict.fromkeys(sorted(n for share in shares for n in share.names), UNIT)
    held = {n for entry in (*shares, *learner.model.entries()) for n in model.resolve(entry).names}
    origin = Origin(
        f"Learner chain of {model}",
        "A state is the learner's hypothesis, and a step is one utterance.",
        tuple(model.latex_names().items()),
        # The chain has a step for each utterance, so K is in it only if an entry holds K.
        tuple(pair for pair in (ranges | model.ranges()).items() if pair[0] in held),
        is_partial=bool(model.free) and model.may_fail(),
        prior=_values(kernel, learner.first_guess),
        target=targets[0] if len(targets) == 1 else None,
        model=model,
    )
    return LearnerChain.of(kernel, labels, digits, origin)


def transmission_chain(model: Description, *, digits: int = 30) -> TransmissionChain:
    """The chain of grammars in which each learner hears one teacher, and then teaches the next.

    >>> from analytic import Bayes
    >>> transmission_chain(Bayes(prior="3/5", noise="1/20", K=3)).stationary
    ((Fraction(3, 5), Fraction(2, 5)),)
    """
    model = _replaced_at_once(checked_model(model), "the transmission chain").sole_learner
    check_states(len(model.grammars), str(model), "Use fewer grammars, or sweep in floats.")
    digits = held_digits(model, digits)
    steady, ties = model, None
    if isinstance(model, Model) and model.free and isinstance(model.K, int):
        from analytic.verbs.chains.jumps import without_jumps

        steady, ties = without_jumps(model)
    kernel, prior = teaching_kernel(steady), written_form(model).prior_law
    origin = Origin(
        f"Transmission chain of {model}",
        "A state is a teacher's grammar, and a step is one generation.",
        tuple(model.latex_names().items()),
        prior=_values(kernel, prior.chances) if prior else (),
        is_sampler=prior is not None and prior.is_stationary,
        is_partial=model.may_fail(),
        given=ties,
        ranges=tuple(model.ranges().items()),
        rounding=rounding_note(model),
        model=model,
    )
    return TransmissionChain.of(kernel, model.grammars, digits, origin)


def population_chain(model: Description, size: int, *, digits: int = 30) -> PopulationChain:
    """`size` speakers of two grammars. Each one of the next generation is drawn from f.

    >>> from analytic import Map
    >>> [str(chance) for chance in population_chain(Map(f="x"), size=4).fixation]
    ['0', '1/4', '1/2', '3/4', '1']
    """
    require_two_languages(checked_model(model), "the population chain")
    _replaced_at_once(model, "the population chain")
    size = check_count("size", size, 1, 10**100)
    remedy = f"Use a size up to {MAX_STATES - 1:,}, or simulate."
    check_states(size + 1, f"a population of {size:,}", remedy)
    digits = held_digits(model, digits)
    shares = [Fraction(count, size) for count in range(size + 1)]
    kernel: Any
    if is_symbolic(model):
        from analytic.proofs.chains.formulas import binomials

        check_symbolic_states(size + 1, "Give every parameter a value, and K too.")
        kernel = binomials(formulas_at(model, shares))
    else:
        # A small population can have an exact matrix, and so is worth an exact map.
        kernel = Binomials(tuple(chances_at(model, shares, (300, 3_000_000 // size**2))))
    origin = Origin(
        f"Population chain of {model}, with {size:,} speaker{'s' * (size > 1)}",
        f"A state is the number who speak {model.grammars[0]}, and a step is one generation.",
        tuple(model.latex_names().items()),
        ranges=tuple(model.ranges().items()),
        is_partial=model.may_fail(),
        rounding=rounding_note(model),
        model=model,
    )
    return PopulationChain.of(kernel, [str(count) for count in range(size + 1)], digits, origin)


def _replaced_at_once(model: Description, chain: str) -> Description:
    """The model, if it is one community whose speakers are all replaced in each step."""
    if isinstance(model, Population) and (model.names[1:] or model.resolve(model.turnover) != ONE):
        raise NotApplicable(
            chain, "it needs one community with turnover=1", "simulate, or the learner alone"
        )
    return model


def _shares(model: Model, at: Any) -> list[Expr]:
    """The share of each grammar. With two grammars, `at` may be a formula for the first share."""
    word = at.strip() if isinstance(at, str) else None
    is_state = (
        isinstance(at, Sequence | dict) or bool(getattr(at, "shape", None))
        if word is None
        else word in model.grammars or word.lower() == "uniform" or "," in word
    )
    if model.dimension == 1 and not is_state:
        return _two_shares(model, at)
    if at is not None:
        return list(map(Number, state(model, at, "at")))
    check_symbolic_states(len(model.grammars), "Give the population with at=, or --at.")
    names = [f"x{grammar}" for grammar in range(1, len(model.grammars) + 1)]
    if taken := model.free.keys() & names:
        raise InputError(f"{min(taken)} names both a parameter and a share. Give at= or --at.")
    return list(map(Symbol, names))


def _two_shares(model: Model, at: Any) -> list[Expr]:
    share = model.resolve(expression("x" if at is None else at))
    is_chance = isinstance(share, Number) and 0 <= share.value <= 1
    if share.names - {"x", *model.free} or not (share.names or is_chance):
        raise InputError(
            f"at={shown(at)} is not a share. Use a rational number from 0 to 1, or a grammar's "
            f"name such as {quoted(model.grammars[0])}."
        )
    return [share, 1 - share]


def _learning_kernel(learner: AutomatonForm, shares: Sequence[Expr]) -> Any:
    """The learner's matrix for one utterance from a population with these shares."""
    triggers, states = learner.triggers, range(len(learner.speaks))
    numbers = [share.value for share in shares if isinstance(share, Number)]
    if triggers is None:
        heard = zip(*learner.emissions, strict=True)
        weights: Sequence[Expr] = [total(map(mul, shares, chances)) for chances in heard]
        matrices = learner.moves
    elif len(numbers) == len(shares):
        return Entries.of(triggers.step(numbers))
    else:
        weights, exact = shares, map(fractions, learner.matrices)
        matrices = [[[Number(e) if e else ZERO for e in row] for row in rows] for rows in exact]
    terms = list(zip(weights, matrices, strict=True))
    rows = [
        [total(w * move[i][j] for w, move in terms if move[i][j] != ZERO) for j in states]
        for i in states
    ]
    for entry in (entry for row in rows for entry in row if not entry.names):
        learner.model.number(entry)
    return kernel_of(rows, shares if len(shares) > 2 and not numbers else ())


def _values(kernel: Any, entries: Sequence[Expr]) -> tuple[Any, ...]:
    """The entries as fractions if they and the matrix are all numbers, and otherwise in SymPy."""
    numbers = tuple(entry.value for entry in entries if isinstance(entry, Number))
    if isinstance(kernel, Kernel) and len(numbers) == len(entries):
        return numbers
    from analytic.proofs.chains.formulas import tidy

    return tuple(tidy(entry.to_sympy()) for entry in entries)
