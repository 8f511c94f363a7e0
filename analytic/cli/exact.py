"""The commands of the exact backend. Each calls one verb, and returns its result."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

import analytic
from analytic.cli.loading import Named, find_model, read_schedules
from analytic.cli.options import (
    ChainKind,
    Digits,
    Generations,
    Schedule,
    Start,
    Vary,
    choice,
    option,
)
from analytic.cli.output import printed
from analytic.errors import InputError, LangdynError, quoted

if TYPE_CHECKING:
    from analytic.results.result import Result

SpeltOut = Annotated[
    bool, typer.Option("--exact", help="Also give each share as radicals or by its equation.")
]


@printed
def formula(
    model: Named,
    form: Annotated[
        Literal["closed", "expanded", "bernstein"], choice("How to write it.")
    ] = "closed",
) -> "Result":
    """The exact map from one generation to the next.

    Parameters that are left out stay symbolic. So may K, in the closed form.

    \b
    Example:
      langdyn formula tla K=2 --form expanded --format latex
    """
    return analytic.formula(model.load(), form=form)


@printed
def fixed_points(model: Named, digits: Digits = 30, exact: SpeltOut = False) -> "Result":
    """Every fixed point, certified, with its stability and basin.

    \b
    Example:
      langdyn fixed-points bayes prior=0.6 noise=0.05 K=3
    """
    return analytic.fixed_points(model.load(), digits=digits, exact=exact)


@printed
def orbit(
    model: Named,
    *,
    start: Start,
    generations: Generations = None,
    schedule: Schedule = None,
    until: Annotated[
        str | None,
        option(
            "[NAME=]SHARE",
            "Stop when the first grammar's share, or the named one, has risen or fallen to this, "
            "and say how many generations that took.",
        ),
    ] = None,
    digits: Digits = 30,
) -> "Result":
    """The shares in each generation, exact or certified.

    \b
    Examples:
      langdyn orbit tla a=1/3 b=1/2 K=4 --start 0.1 --generations 5
      langdyn orbit variational alpha=0.3 beta=0.1 --start 0.01 --until 0.99
      langdyn orbit cue threshold=0.6 K=10 --start 1 --schedule p=0.95@5,0.6@5,0.95@5
    """
    plan = read_schedules(schedule)
    loaded = model.load(plan)
    return analytic.orbit(loaded, start, generations, digits=digits, schedule=plan, until=until)


@printed
def limit(
    model: Named,
    *,
    start: Start,
    vary: Vary = None,
    digits: Annotated[
        int | None, option("N", "Significant digits: 30 by default, or 6 with --vary.")
    ] = None,
) -> "Result":
    """Where an orbit ends up, solved for and certified.

    One --vary gives a column of limits, and two give a table.

    \b
    Examples:
      langdyn limit bayes prior=0.6 noise=0.05 K=3 --start 1/2
      langdyn limit bayes prior=0.6 noise=0.05 --start 1/2 --vary teachers=1..2 --vary K=2,4,6
    """
    shown = {} if digits is None else {"digits": digits}
    if vary:
        from analytic.cli._grids import read_grid

        loaded, axes, _ = read_grid(model, vary)
        return analytic.limit_table(loaded, start, axes, **shown)
    return analytic.limit(model.load(), start, **shown)


@printed
def bifurcations(
    model: Named,
    *,
    vary: Annotated[
        list[str], option("NAME[=LOW..HIGH]", "The parameter, by default over its whole domain.")
    ],
    period: Annotated[int, option("N", "Those of the cycles of this least period.")] = 1,
    put_back: Annotated[
        int | None,
        option(
            "N",
            "Put the exact value of the Nth bifurcation, from 1, into the model, and print "
            "the fixed points there. If that is out of reach, print its certificate.",
        ),
    ] = None,
    digits: Digits = 30,
) -> "Result":
    """Every bifurcation along one parameter, and the portraits between them.

    \b
    Examples:
      langdyn bifurcations cue threshold=3/5 K=10 --vary p
      langdyn bifurcations cue threshold=3/5 K=10 --vary p --put-back 1
      langdyn bifurcations bayes prior=0.6 noise=0.05 --vary K=1..10
    """
    if len(vary) != 1:
        raise InputError(f"--vary is given {len(vary)} times. Keep one, or use regimes for two.")
    loaded = model.load()
    found = analytic.bifurcations(loaded, vary[0], period=period, digits=digits)
    if put_back is not None:
        if not 1 <= put_back <= len(found):
            remedy = f"Use a number from 1 to {len(found)}." if len(found) else "Leave it out."
            raise InputError(f"--put-back {put_back} names no bifurcation. {remedy}")
        chosen = found[put_back - 1]
        value = {found.parameter: chosen.value if chosen.rational is None else chosen.rational}
        try:
            return analytic.fixed_points(loaded.subs(**value), digits=digits)
        except LangdynError:
            if chosen.rational is not None:
                raise
            return _certificate(found, chosen.value)
    return found


def _certificate(found: Any, value: Any) -> "Result":
    """The part of a complete list with the bifurcations at a value, and a phase on each side."""
    phases = tuple(p for p in found.phases if value in (p.interval.low, p.interval.high))
    if found.complete and len(phases) == 2:
        span = replace(phases[0].interval, high=phases[1].interval.high, includes_high=False)
        points = tuple(point for point in found if point.value == value)
        found = replace(found, range=span, points=points, phases=phases, excluded=())
    return cast("Result", found)


@printed
def regimes(
    model: Named,
    *,
    vary: Annotated[
        list[str], option("NAME[=LOW..HIGH]", "Two parameters: --vary a --vary b, or --vary a,b.")
    ],
    lines: Annotated[
        int,
        option(
            "N",
            "Where exact curves cost too much, the values of the first parameter at which "
            "boundary points are certified.",
        ),
    ] = 19,
    digits: Digits = 30,
) -> "Result":
    """The plane of two parameters, divided into regions of one portrait each.

    \b
    Example:
      langdyn regimes batch K=3 --vary a --vary b
    """
    names = [name for word in vary for name in word.split(",")]
    if len(names) != 2:
        raise InputError(
            f"--vary {quoted(','.join(names))} does not name two parameters. "
            "Write it as in --vary a --vary b."
        )
    return analytic.regimes(model.load(), *names, digits=digits, lines=lines)


@printed
def cycles(
    model: Named,
    *,
    period: Annotated[int, option("N", "The least period.")],
    digits: Digits = 30,
    exact: SpeltOut = False,
) -> "Result":
    """Every cycle of one least period, certified, with its multiplier.

    \b
    Example:
      langdyn cycles map f='r*x*(1 - x)' r=3.2 --period 2
    """
    return analytic.cycles(model.load(), period, digits=digits, exact=exact)


@printed
def stability(
    model: Named,
    *,
    at: Annotated[
        str, option("STATE", "A share, or a state as for --start. It may hold the parameters.")
    ],
    solve_for: Annotated[
        str | None, option("NAME", "Give the condition as bounds on this parameter.")
    ] = None,
) -> "Result":
    """The condition on the parameters under which a state is a stable fixed point.

    \b
    Examples:
      langdyn stability batch a=1 --at 1
      langdyn stability nowak n=10 --at uniform --solve-for q
    """
    return analytic.stability(model.load(), at, solve_for)


@printed
def verify(
    model: Named,
    *,
    claim: Annotated[str, option("TEXT", "What is claimed.")],
    assume: Annotated[
        list[str] | None, option("TEXT", "A claim that narrows the domain. Repeatable.")
    ] = None,
    timeout: Annotated[float, option("SECONDS", "After this long the claim is undecided.")] = 60,
) -> "Result":
    """Prove a claim, or refute it with an exact counterexample.

    A claim compares parameters, f(X), df(X), count and stable_count, or says fixed(X), stable(X),
    unstable(X), marginal(X) or attracts(X). Join these with not, and, or, implies and iff.
    K=1..50 checks each K, and K left out means every K.

    Exit status: 0 proved, 1 refuted, 3 undecided.

    \b
    Example:
      langdyn verify batch a=1 --claim "stable(1) iff b > 1 - 1/K"
    """
    loaded, K = model.with_range()
    parts = assume or []
    assumed = " and ".join(f"({p})" for p in parts) if parts[1:] else next(iter(parts), None)
    return analytic.verify(loaded, claim, assume=assumed, K=K, timeout=timeout)


@printed
def chain(
    model: Named,
    of: Annotated[
        ChainKind | None,
        choice("By default learner with --at, population with --size, and else transmission."),
    ] = None,
    at: Annotated[
        str | None,
        option(
            "SHARE",
            "The population that a learner hears: the share of language 1, comma-separated "
            "shares, or the name of the target grammar. Symbolic if left out.",
        ),
    ] = None,
    size: Annotated[int | None, option("N", "The number of speakers in a population.")] = None,
    power: Annotated[
        str | None, option("M", "Also give the matrix for M steps: a number or a symbol.")
    ] = None,
    until: Annotated[
        list[str] | None, option("STATE", "Stop at this state, for first passage. Repeatable.")
    ] = None,
    matrix: Annotated[
        bool | None,
        typer.Option(
            "--matrix/--no-matrix",
            help="By default a page shows the matrix up to 16 states, CSV up to 256, JSON always.",
        ),
    ] = None,
    floats: Annotated[
        bool, typer.Option("--floats", help="In floats, for a trigger learner with a large table.")
    ] = False,
    digits: Digits = 30,
) -> "Result":
    """The Markov chain of a learner, of teacher and learner, or of a population.

    It gives the matrix, a stationary law for each recurrent class, the chances and times of
    absorption, and the second eigenvalue. Parameters that are left out stay symbolic.

    \b
    Examples:
      langdyn chain tla --of learner --power m
      langdyn chain gibson-wexler --of learner --at SVO-V2
      langdyn chain bayes prior=0.6 noise=0.05 K=3 select=map --of transmission
      langdyn chain cue p=1 threshold=0.6 K=5 --of population --size 20
    """
    needs: tuple[tuple[str, object, ChainKind], ...]
    needs = (("--at", at, "learner"), ("--size", size, "population"))
    suggested = (kind for _, value, kind in needs if value is not None)
    of = of or next(suggested, "transmission")
    for name, value, kind in needs:
        if value is not None and of != kind:
            raise InputError(f"{name} is for --of {kind}, not --of {of}. Leave one of them out.")
    if floats and (at is None or power or until or matrix):
        raise InputError(
            "--floats gives one learner's chain. Use it with --at, and without --power, --until "
            "or --matrix."
        )
    loaded = model.load()
    if floats:
        from analytic.cli._float_chain import FloatChain
        from numeric.hypotheses import learner_chain

        return FloatChain(learner_chain(loaded, at))
    found: analytic.MarkovChain
    if of == "learner":
        found = analytic.learner_chain(loaded, at, digits=digits)
    elif of == "transmission":
        found = analytic.transmission_chain(loaded, digits=digits)
    elif size is None:
        raise InputError("--of population needs the number of speakers. Add one, as in --size 100.")
    else:
        found = analytic.population_chain(loaded, size, digits=digits)
    return found.until(*until or ()).showing(power=power, matrix=matrix)


@printed
def models(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="Describe this one, or file.py:name.")
    ] = None,
) -> "Result":
    """The named models, with their parameters, options and defaults.

    \b
    Examples:
      langdyn models
      langdyn models bayes
    """
    from analytic.models.catalogue import MODELS
    from analytic.results.catalogue import Catalogue, Entry

    sources = MODELS.values() if model is None else [find_model(model)]
    return Catalogue(tuple(map(Entry.of, sources)))


COMMANDS = (
    *(formula, fixed_points, orbit, limit, cycles, bifurcations, regimes),
    *(stability, verify, chain, models),
)
