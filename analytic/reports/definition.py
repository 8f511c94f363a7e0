"""A model's definition in words and tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from analytic.algebra.intervals import finite_ends
from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Digits,
    Equation,
    Grid,
    Inline,
    Math,
    Notation,
    Paragraph,
    Strong,
    joined,
)
from analytic.errors import listing
from analytic.forms.form import AutomatonForm, Beliefs, CountForm, LearnerForm, TallyForm
from analytic.forms.reading import written_form
from analytic.forms.rules import LogisticRule, StepRule, TableRule
from analytic.formulas.population import named, network_in_words, whose_learners
from analytic.models.count_learner import CountLearner, CountTable
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Algebraic, Expr, Number
from analytic.models.model import Model
from analytic.models.population import Population
from analytic.models.rules import Exponent
from analytic.models.smith import Regularity
from analytic.models.trigger_learner import TriggerMoves
from analytic.models.typed_map import Map
from analytic.models.variational import Nowak, Variational
from analytic.results.result import share_symbol, symbol
from analytic.results.typed_text import typeset

#: The most entries of a table that a reader is shown.
_MOST_ENTRIES = 64
_K = Notation("K", "<K>")
_VARIATIONAL = (
    "A learner keeps a weight for each grammar, parses each sentence with one drawn by weight, "
    "and moves weight away from one that is penalised. After many sentences, it uses each grammar "
    "in inverse proportion to the chance of a penalty."
)
_NOWAK = (
    "Speakers of two different grammars understand each other with chance a, and those of one "
    "grammar always. A grammar's fitness is the chance that its speakers are understood. A learner "
    "has one teacher, drawn by fitness, and keeps that grammar with chance q. Otherwise it takes "
    "one of the others, each as likely as the next."
)


def definition(model: Description) -> Iterator[Block]:
    """Who says what, how the learner chooses, and the values of the parameters."""
    if isinstance(model, Population):
        yield from _communities(model)
        return
    if isinstance(model, Model):
        yield Paragraph((_state(model), " ", _hearing(model)))
    yield from _own_parts(model)
    yield from _parameters(model, model.parameters, "The parameters.")


def _own_parts(model: Description) -> Iterator[Block]:
    # With no values put in, the entries are printed with the parameters' symbols.
    form = written_form(model, {})
    if isinstance(form, LearnerForm):
        yield from _emissions(form)
        yield from _learner(form)
    else:
        assert isinstance(model, Map)
        yield from _typed(model)


def _parameters(model: Description, names: Iterable[str], caption: str) -> Iterator[Block]:
    rows = [[name, Math(model.parameters[name]), _value(model, name)] for name in names]
    # Estimates such as 0.76975 read badly as fractions, so the column is then in decimals.
    values = [v.rational for *_, v in rows if isinstance(v, Real)]
    if all(v is not None and 10**12 % v.denominator == 0 for v in values) and any(
        v and v.denominator > 100 for v in values
    ):
        for row in rows:
            if isinstance(value := row[2], Real):
                row[2] = Digits(f"{Decimal(value.decimal()).normalize():f}")
    if isinstance(model, Model):
        size = "free" if model.K is None else "infinite" if model.K == math.inf else model.K
        rows.append(["K", _K, size])
    if rows:
        yield Grid(["parameter", "symbol", "value"], rows, caption)


def _typed(model: Map) -> Iterator[Block]:
    names = joined(map(symbol, model.variables))
    state: Inline = ("The state is the shares ", *names, ", each in [0, 1].")
    if model.dimension == 1 and (model.name != "map" or "grammars" in model.settings):
        state = _state(model)
    elif model.dimension == 1:
        state = ("The state is a share ", share_symbol(model), " in [0, 1].")
    elif model.simplex:
        of = f" of {named(model.grammars)}" * (model.grammars != model.variables)
        state = ("The state is the shares ", *names, f"{of}, which sum to 1.")
    if isinstance(model, Variational):
        yield Paragraph((state, " ", _VARIATIONAL))
        yield _table(
            "chances of a penalty",
            "grammar",
            [f"on {g}" for g in model.grammars],
            model.grammars,
            model.penalties,
        )
    elif isinstance(model, Nowak):
        yield Paragraph((state, " ", typeset(_NOWAK, ["a", "q"])))
    elif not model.values:
        yield Paragraph((state, " The next generation's is given by the map below."))
    else:
        yield Paragraph((state, " The next generation's is given by a formula."))
        for name, formula in zip(model.variables, model.formulas, strict=True):
            left = Notation(f"f_{name}", f"f_{{<{name}>}}")
            if len(model.variables) == 1:
                left = Notation(f"f({name})", f"f(<{name}>)")
            yield Equation(left, Math(formula))


def _communities(model: Population) -> Iterator[Block]:
    count, grammars = len(model.names), named(model.grammars)
    words: list[Inline] = [f"Each speaker of one community has one of the grammars {grammars}."]
    if count > 1:
        which = "" if model.names[0] == "1" else f" ({named(model.names)})"
        words = [f"There are {count:,} communities{which}, and the grammars are {grammars}. "]
        if "contact" in model.settings:
            words.append("A contact matrix gives the chance that each community hears each other.")
        elif count == 2:
            words += ["A teacher is from the other community with chance ", symbol("mixing"), "."]
        else:
            words += [
                "With chance ",
                symbol("mixing"),
                " a learner's teacher is from a neighbouring community, each as likely as the "
                f"next, and otherwise from its own. {network_in_words(model)}",
            ]
    overlaps = model.resolve(model.turnover) != ONE
    if overlaps:
        words += [
            " In each step learners replace a share ",
            symbol("turnover"),
            " of the speakers.",
        ]
    else:
        words.append(" In each step learners replace all the speakers.")
    if model.fitness:
        words.append(
            " Within a community, a speaker is heard in proportion to the fitness of its grammar, "
            "which is given with the map."
        )
    if len(set(model.sizes)) > 1:
        words.append(f" The sizes of the communities are {named(list(map(str, model.sizes)))}.")
    yield Paragraph(tuple(words))
    taught = {name for kind in model.kinds for name in kind.parameters}
    own = [n for n in model.parameters if n not in taught and (overlaps or n != "turnover")]
    yield from _parameters(model, own, "The parameters of the population.")
    for kind in model.kinds:
        whose = whose_learners(model, kind)
        hearing = (" ", _hearing(kind)) if isinstance(kind, Model) else ()
        yield Paragraph((Strong(f"The {whose}."), *hearing))
        yield from _own_parts(kind)
        yield from _parameters(kind, kind.parameters, f"The parameters of the {whose}.")


def _value(model: Description, name: str) -> Inline:
    if name in model.free:
        low, high = finite_ends(model.free[name])
        if low is None:
            return "free, any real number" if high is None else ("free, up to ", high)
        return ("free, from ", low, " upwards" if high is None else (" to ", high))
    default = model.parameters[name].default
    follows = name not in model.settings and default is not None and default.names
    value = default if follows else model.values[name]
    return Real.of(value.value).refine(12) if isinstance(value, Number | Algebraic) else Math(value)


def _state(model: Description) -> Inline:
    if model.dimension > 1:
        return f"The state is the share of each of {len(model.grammars):,} grammars."
    first, second = model.grammars
    rest = f" of the population speaks {first}, and the rest {second}."
    return ("A share ", share_symbol(model), rest)


def _hearing(model: Model) -> Inline:
    size: Inline = ("any number ", _K, " of utterances")
    if isinstance(model.K, int):
        size = (Notation(f"K = {model.K}", f"<K> = {model.K}"), " utterance" + "s" * (model.K > 1))
    elif model.K is not None:
        size = (_K, " utterances, in the limit ", Notation("K -> inf", r"<K> \to \infty"))
    source = {None: "each from a fresh speaker", 1: "all from one speaker"}.get(
        model.teachers, f"in equal runs from {model.teachers} speakers"
    )
    return ("A learner hears ", size, f", {source} drawn at random, and takes one grammar.")


def _emissions(form: LearnerForm) -> Iterator[Block]:
    model = form.model
    types = len(model.emissions[0])
    if isinstance(form, AutomatonForm) and form.triggers is not None:
        yield Paragraph("A speaker draws from the sentences of its own grammar.")
        if len(model.grammars) <= _MOST_ENTRIES:
            yield Paragraph(f"The grammars are {listing(model.grammars)}.")
    elif isinstance(model, Regularity):
        noise = Math(model.parameters["noise"])
        yield Paragraph(
            (
                f"A grammar gives each meaning a class, so there are {types} types of utterance. A "
                "speaker picks a meaning at random. With chance ",
                noise,
                " it uses one of the other classes, each as likely as the next.",
            )
        )
    else:
        yield Paragraph(f"A speaker emits each of {types} types of utterance with these chances.")
        yield _table("emissions", "grammar", _types(types), model.grammars, model.emissions)


def _learner(form: LearnerForm) -> Iterator[Block]:
    match form:
        case AutomatonForm(triggers=TriggerMoves() as moves):
            change = "changes one parameter" if moves.single_value else "picks another grammar"
            keeps = " It keeps the change only if it can then parse the sentence." * moves.greedy
            yield Paragraph(
                "The learner starts from a random grammar. On a sentence that it cannot parse, it "
                f"{change} at random.{keeps}"
            )
        case AutomatonForm():
            yield from _online(form)
        case TallyForm():
            yield from _tally(form)
        case CountForm(beliefs=Beliefs() as beliefs):
            yield from _posterior(form, beliefs)
        case CountForm(learner=CountLearner(rule=CountTable(rows=rows))):
            yield Paragraph("The learner counts the types, and takes a grammar by this table.")
            labels = [str(counts) for counts, _ in rows]
            yield _table("rule", "counts", form.model.grammars, labels, [row for _, row in rows])


def _online(learner: AutomatonForm) -> Iterator[Block]:
    grammars = learner.model.grammars
    states = [str(n) for n in range(1, len(learner.speaks) + 1)]
    yield Paragraph(
        "The learner holds one state at a time, and speaks the grammar of its last. The table has "
        "the chance of each first state, and then of each next state after an utterance."
    )
    labels = [f"{s} on type {u}" for u in range(1, len(learner.moves) + 1) for s in states]
    header = [f"{s} ({grammars[g]})" for s, g in zip(states, learner.speaks, strict=True)]
    rows = [learner.first_guess, *(row for move in learner.moves for row in move)]
    yield _table("moves of the learner", "from state", header, ["at the start", *labels], rows)


def _tally(form: TallyForm) -> Iterator[Block]:
    first, second = form.model.grammars
    weights = Notation(*[", ".join(map(str, form.weights))] * 2)
    opening = ("The learner gives the types the weights ", weights, ", and adds up what it hears. ")
    match form.rule:
        case StepRule(cut=cut, tie=tie) if tie in (ZERO, ONE):
            how = "at least" if tie == ONE else "above"
            above: Inline = (f"It takes {first} if the total is {how} ", Math(cut))
            yield Paragraph((opening, above, f", and otherwise {second}."))
        case StepRule(cut=cut, tie=tie):
            above = (f"It takes {first} if the total is above ", Math(cut))
            on = (
                f", and {second} if it is below. On a tie it takes {first} with chance ",
                Math(tie),
            )
            yield Paragraph((opening, above, on, "."))
        case LogisticRule(exponent=exponent):
            odds, ratio = form.learner.rule.entries()
            start = (f"Its odds on {first} start at ", Math(odds))
            each = (", and each unit of the total multiplies them by ", Math(ratio), ". ")
            yield Paragraph((opening, start, each, _selection(exponent)))
        case TableRule(formula=Expr() as formula):
            yield Paragraph((opening, f"It takes {first} with chance ", Math(formula), "."))
        case TableRule() as rule:
            yield Paragraph((opening, f"The total decides the chance of {first}."))
            if isinstance(form.K, int):
                chances = [[chance] for chance in rule.listed.values()]
                yield _table("rule", "total", ["chance"], list(map(str, rule.listed)), chances)


def _posterior(form: CountForm, beliefs: Beliefs) -> Iterator[Block]:
    model, (prior, likelihood, exponent) = form.model, beliefs
    is_true = likelihood == form.emissions
    belief: Inline = "the true emissions" if is_true else "the likelihoods below"
    groups: dict[str, tuple[int, ...]] = {name: (g,) for g, name in enumerate(model.grammars)}
    if isinstance(model, Regularity):
        belief = ("the noise taken to be ", Math(model.parameters["assumed_noise"]))
        groups = {
            f"{name}: {len(members)} such as {model.grammars[members[0]]}": members
            for name, members in model.groups.items()
        }
    yield Paragraph(("The learner uses Bayes' rule, with ", belief, ". ", _selection(exponent)))
    priors = [[prior[members[0]]] for members in groups.values()]
    if isinstance(model, Regularity):
        priors = [[model.resolve(chance)] for (chance,) in priors]
    yield _table("prior", "grammar", ["prior"], list(groups), priors)
    if not is_true and not isinstance(model, Regularity):
        yield _table(
            "likelihoods", "likelihood", _types(len(likelihood[0])), model.grammars, likelihood
        )


def _selection(exponent: Exponent | None) -> str:
    if exponent is None:
        return "It takes the likeliest grammar, and splits ties evenly."
    power = f", raised to the power {exponent}" * (exponent != 1)
    return f"It draws its grammar from the posterior{power}."


def _types(count: int) -> list[str]:
    return [f"type {n}" for n in range(1, count + 1)]


def _entry(entry: Expr) -> Inline:
    """An entry as it was written, unless it is much shorter in factors."""
    if isinstance(entry, Number):
        return entry.value
    factored = entry.to_sympy().factor()
    return Math(factored if 1.4 * len(str(factored)) < len(str(entry)) else entry)


def _table(
    title: str,
    corner: str,
    columns: Sequence[str],
    labels: Sequence[str],
    rows: Sequence[Sequence[Expr]],
) -> Block:
    if not 0 < len(labels) * len(columns) <= _MOST_ENTRIES:
        size = f"has {len(labels):,} by {len(columns):,} entries" if labels else "depends on K"
        return Paragraph(f"(The table {size}, and is left to the model's own file.)")
    lines: list[list[Inline]] = [
        [label, *map(_entry, row)] for label, row in zip(labels, rows, strict=True)
    ]
    return Grid([corner, *columns], lines, f"The {title}.")
