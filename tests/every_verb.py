"""One random model through every verb of both backends, by public names only.

No exception may be raised but langdyn's own, and answers that overlap must agree. The reference is
always a model with numbers in it, made by `subs` and solved by `orbit`, `limit` or `fixed_points`.

Usage: python -m tests.every_verb FIRST_SEED END_SEED
"""

import itertools
import json
import math
import os
import random
import re
import signal
import sys
import traceback
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy

import analytic as an
import numeric as nm
from tests.random_models import KINDS, built, chance, distribution, random_text

HALF = Fraction(1, 2)
#: What each claim says of a model with numbers. Each is defined wherever the model is.
CLAIMS = {
    "fixed(0)": lambda m: image(m, 0) == 0,
    "not fixed(1)": lambda m: image(m, 1) != 1,
    "stable(0)": lambda m: kind_at(m, 0) == "stable",
    "not stable(1)": lambda m: kind_at(m, 1) != "stable",
    "not unstable(0)": lambda m: kind_at(m, 0) != "unstable",
    "not marginal(1)": lambda m: kind_at(m, 1) != "marginal",
    "f(0) <= f(1)": lambda m: image(m, 0) <= image(m, 1),
    "0 <= f(1) <= 1": lambda m: True,
    "f(1/2) < 9/10": lambda m: image(m, HALF) < Fraction(9, 10),
    "count <= 2": lambda m: not (found := an.fixed_points(m)).continuum and len(found) <= 2,
    "stable_count >= 1": lambda m: "stable" in portrait(an.fixed_points(m)),
}
#: An undecided claim agrees with anything, so this bounds the work and decides no test.
SECONDS = 1.5
#: In a run over many seeds, a check that takes more seconds than this is reported.
PATIENCE = 30


def image(model, x):
    return an.orbit(model, x, 1)[1]


def kind_at(model, x):
    found = an.fixed_points(model)
    return (
        "marginal" if found.continuum else next((p.stability for p in found if p.value == x), None)
    )


def portrait(found):
    return "continuum" if found.continuum else [str(point.stability) for point in found]


def floats(state):
    """A state as the float backend gives it. Several simplices of two shares show the first."""
    if len(sizes := getattr(getattr(state, "model", None), "simplices", ())) > 1:
        shares = np.array([float(share) for share in state]).reshape(len(sizes), -1)
        return shares[:, 0] if sizes[0] == 2 else shares
    return np.array([float(v) for v in state] if hasattr(state, "__len__") else float(state))


def is_close(found, expected, tolerance=1e-7):
    same_shape = np.shape(found) == np.shape(expected)
    return same_shape and np.allclose(found, expected, rtol=tolerance, atol=1e-12)


def holds(condition, point):
    """A SymPy condition at a point, or None if a part of it is undefined there."""
    with suppress(TypeError, ValueError):
        return bool(substituted(condition, point))
    return None


def substituted(formula, point):
    values = {sympy.Symbol(name): sympy.Rational(value) for name, value in point.items()}
    return summed(sympy.sympify(formula).subs(values, simultaneous=True))


def summed(term):
    """With each sum added up term by term. SymPy's own `doit` looks for a closed form first."""
    if isinstance(term, sympy.Sum):
        *inner, (index, low, high) = term.limits
        body = sympy.Sum(term.function, *inner) if inner else term.function
        return sympy.Add(*(summed(body.subs(index, k)) for k in range(low, high + 1)))
    if isinstance(term, sympy.Trace):
        return term.doit()
    return term.func(*map(summed, term.args)) if term.has(sympy.Sum) else term


def lies_in(where, point):
    """Whether a point is in a region that was left out, or None if its words do not settle that."""

    def listed(match):
        runs = (run.partition("..") for run in match[1].split(", "))
        return "(" + " or ".join(f"{low} <= K <= {high or low}" for low, _, high in runs) + ")"

    if re.search(r"such as|if any|\d\.\d", where):
        return None
    text = re.sub(r"K = (\d+(?:(?:\.\.|, )\d+)*)", listed, where)
    text = re.sub("every point|any K", "True", text).replace(" = ", " == ")
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", text), {"Fraction": Fraction}, dict(point))


class Case:
    """The model of one seed. `general` may lack K, `sized` has one, `concrete` no symbols."""

    def __init__(self, seed, tally):
        self.seed, self.tally, rng = seed, tally, random.Random(seed)
        self.text = random_text(rng, KINDS[seed % len(KINDS)])
        self.rng, self.general = rng, None
        with suppress(an.LangdynError):
            general = built(self.text)
            # Most symbols are given a range, and a second one mostly a value, which saves time.
            self.is_ranged = rng.random() < 0.7
            settings = dict.fromkeys(general.free if self.is_ranged else (), "0..1")
            if len(general.free) > 1 and rng.random() < 0.7:
                settings["u"] = chance(rng)
            general, self.text = general.subs(**settings), f"{self.text}.subs(**{settings})"
            self.is_two, self.teachers = (
                general.dimension == 1,
                getattr(general, "teachers", 0) or 1,
            )
            self.lacks_K = getattr(general, "K", 0) is None
            sizes = [K for K in (1, 2, 2, 3, 3, 4) if K % self.teachers == 0]
            sizes += [math.inf] * (len(sizes) // 3) * self.is_two
            self.size = {"K": rng.choice(sizes)} if self.lacks_K else {}
            self.general = general

    @cached_property
    def sized(self):
        return self.general.subs(**self.size)

    def point(self):
        return {name: Fraction(chance(self.rng)) for name in self.sized.free}

    def at(self, point):
        """The model at a point, or None where there is none."""
        try:
            size = {"K": point["K"]} if self.lacks_K and "K" in point else self.size
            sized = self.general.subs(**size)
            model = sized.subs(**{name: point.get(name, HALF) for name in sized.free})
            an.orbit(model, HALF if self.is_two else self.state(lambda n: [Fraction(1, n)] * n), 1)
        except an.InputError:
            return None
        return model

    def concrete(self):
        """A model with numbers, a third of the time at a larger K."""
        for _ in range(4):
            point = self.point()
            if self.lacks_K and self.rng.random() < 1 / 3:
                point["K"] = self.teachers * self.rng.choice([5, 12, 30] if self.is_two else [3, 5])
            if model := self.at(point):
                self.tally["models with numbers"] += 1
                return model
        raise an.InputError("no point was found at which this is a model")

    def start(self):
        if self.is_two:
            return Fraction(chance(self.rng))
        return self.state(
            lambda size: self.rng.choice([[Fraction(1, size)] * size, distribution(self.rng, size)])
        )

    def state(self, draw):
        """A start as it is typed, from a way to draw the shares of one simplex."""
        parts = [draw(size) for size in self.general.simplices]
        return parts[0] if len(parts) == 1 else [p if len(p) > 2 else p[0] for p in parts]

    def points(self, sizes):
        """The corners, and a few other points, each at every K of `sizes`."""
        names = list(self.sized.free)
        corners = itertools.product([Fraction(0), Fraction(1)], repeat=len(names))
        places = [dict(zip(names, corner, strict=True)) for corner in corners]
        places += [self.point() for _ in range(3 * bool(names))]
        if names and not self.is_ranged:
            places += [self.point() | {names[0]: Fraction(n, 2)} for n in (-1, 3)]
        own = {"K": self.sized.K} if hasattr(self.sized, "K") else {}
        return [place | ({"K": K} if K else own) for place in places for K in sizes]

    def scopes(self):
        """The model at one K, and then at every K, each with the values of K to try."""
        yield self.sized, [None]
        if self.lacks_K and self.general.free.keys() == self.sized.free.keys():
            yield self.general, [n * self.teachers for n in (1, 2, 3, 7)]

    def ask(self, verb, *arguments, **keywords):
        """A verb's result, once it is seen to print and export, or None if it is refused."""
        name = f"{verb.__module__.split('.')[0]}.{verb.__name__}"
        try:
            result = verb(*arguments, **keywords)
        except an.LangdynError as error:
            assert "\n" not in str(error) and "'None'" not in str(error), error
            self.tally[f"{name} refused"] += 1
            return None
        self.tally[name] += 1
        str(result)
        if hasattr(result, "records"):
            with suppress(an.LangdynError):
                json.loads(an.to_json(result))
                an.to_csv(result)
                an.latex(result)
        return result

    def agree(self, what, agrees, *evidence):
        self.tally[what] += 1
        assert agrees, f"{what}: " + "; ".join(map(str, evidence))

    def is_a_model(self, point, result):
        """The model at a point, after checking that it is left out exactly if there is none."""
        model, answers = self.at(point), [lies_in(part.where, point) for part in result.excluded]
        answers += [not low <= point[n] <= high for n, (low, high) in result.model.free.items()]
        if any(answers) or None not in answers:
            self.agree("exclusion and subs", any(answers) == (model is None), point, result)
        return model

    def float_limit(self, model, start, value, status):
        if status in (nm.Status.OK, nm.Status.CYCLE) and (
            exact := self.ask(an.limit, model, start)
        ):
            if exact.status == "converged":
                agrees = status == nm.Status.OK and is_close(value, floats(exact.value))
                self.agree("float limit", agrees, model, start, value, status, exact)
            elif exact.status == "cycle":
                self.agree("float cycle", status == nm.Status.CYCLE, model, start, value, exact)


def orbits(case):
    model, start = case.concrete(), case.start()
    exact = np.array([floats(state) for state in an.orbit(model, start, 3)])
    case.ask(an.orbit, model, start, 3)
    for verb, steps, expected in ((nm.step, (), exact[1]), (nm.orbit, (3,), exact)):
        with suppress(nm.LimitError):
            found = verb(model, start, *steps)
            case.agree("float orbit", is_close(found, expected), model, start, found, expected)
    case.ask(nm.slope, model, start)
    for agents in (False, True):
        case.ask(nm.simulate, model, start, 2, size=5, seed=1, agents=agents, workers=1)


def limits(case):
    model = case.concrete()
    for start in (case.start(), case.start()):
        if (found := case.ask(nm.limit, model, start)) is not None:
            case.float_limit(model, start, found.values, found.status)
    if (found := case.ask(nm.basins, model, [start], workers=1, max_generations=200)) is not None:
        status = found.status.item()
        if status == nm.Status.OK:
            case.float_limit(model, start, found.values[0], status)


def fixed_points(case):
    model = case.concrete()
    exact, found = case.ask(an.fixed_points, model), case.ask(nm.fixed_points, model)
    if exact is None or found is None or found.status != nm.Status.OK:
        return
    listed = found.stability != ""
    values, kinds = found.values[listed], found.stability[listed]
    evidence = model, values, kinds, found.continuum, exact
    if exact.complete:
        case.agree("float continuum", found.continuum == exact.continuum, *evidence)
        if exact.continuum:
            return
        case.agree("float fixed points", len(values) == len(exact), *evidence)
    for point in exact:
        place = floats(point.value if case.is_two else point.shares)
        near = [kind for value, kind in zip(values, kinds, strict=True) if is_close(value, place)]
        if exact.complete or (near and point.stability != "undecided"):
            case.agree("float stability", {point.stability, "undecided"} & set(near), *evidence)


def sweeps(case):
    point, start = case.point(), case.start()
    if not point:
        return
    name, grid = (
        next(iter(point)),
        [Fraction(0), Fraction(3, 10), HALF, Fraction(5, 7), Fraction(1)],
    )
    model = case.sized.subs(**{other: point[other] for other in point if other != name})
    case.ask(nm.sweep, model, {name: grid}, workers=1)
    case.ask(nm.sweep, model, {name: grid}, [start], 3, workers=1)
    case.ask(an.limit_table, model, start, {name: grid[1:3]})
    if (found := case.ask(nm.sweep, model, {name: grid}, [start], workers=1)) is None:
        return
    for value, limit, status in zip(grid, found.values[:, 0], found.status[:, 0], strict=True):
        one = case.at(point | {name: value})
        case.agree("invalid and subs", (one is None) == (status == nm.Status.INVALID), model, value)
        case.float_limit(one, start, limit, status)


def other_verbs(case):
    model, start = case.concrete(), case.start()
    if (compared := case.ask(an.crosscheck, model, workers=1)) is not None:
        case.agree("crosscheck", compared.passed, compared)
    case.ask(an.cycles, model, 2)
    case.ask(an.stability, model, case.rng.choice([0, 1, HALF]))
    for each in (model, case.sized) if len(case.sized.free) < 2 and case.is_two else (model,):
        chains = (an.transmission_chain,), (an.population_chain, 2), (an.learner_chain, start)
        for verb, *arguments in chains:
            case.ask(verb, each, *arguments)


def formulas(case):
    case.ask(an.formula, case.general)
    point, x = case.point(), Fraction(chance(case.rng))
    for form in ("closed", "expanded", "bernstein"):
        found = case.ask(an.formula, case.sized, form=form)
        if found is not None and case.is_two and (model := case.at(point)):
            value = substituted(found.expression, point | {"x": x})
            if value.is_finite:
                expected = float(image(model, x))
                case.agree("formula", is_close(float(value), expected), case.sized, form, point, x)


def claims(case):
    if not case.is_two:
        return
    claim = case.rng.choice(list(CLAIMS))
    for model, sizes in case.scopes():
        verdict = case.ask(an.verify, model, claim, timeout=SECONDS)
        if verdict is None or verdict.verdict == "undecided":
            continue
        if verdict.verdict == "refuted":
            point = {n: getattr(v, "rational", v) for n, v in verdict.counterexample.items()}
            if None not in point.values():
                one = case.at(point)
                case.agree("counterexample", one and not CLAIMS[claim](one), verdict)
            sizes = [point.get("K")]
        else:
            for point in case.points(sizes):
                if one := case.is_a_model(point, verdict):
                    case.agree("proof", CLAIMS[claim](one), point, verdict)
        for K in filter(None, sizes[:3]):
            if (single := case.ask(an.verify, model, claim, K=K, timeout=SECONDS)) is not None:
                agrees = single.verdict in (verdict.verdict, "undecided")
                case.agree("every K and one K", agrees, verdict, single)


def conditions(case):
    at = case.rng.choice([0, 1])
    for model, sizes in case.scopes() if case.is_two else ():
        if (found := case.ask(an.stability, model, at)) is None:
            continue
        for point in case.points(sizes):
            if one := case.is_a_model(point, found):
                finite = {name: value for name, value in point.items() if value != math.inf}
                kind, evidence = kind_at(one, at), (model, at, point, found)
                case.agree("fixed when", holds(found.fixed_when, finite) != (not kind), *evidence)
                if kind:
                    is_stable = holds(found.condition, finite)
                    case.agree("condition", is_stable != (kind != "stable"), *evidence)


def solutions(case):
    if not case.sized.free or (found := case.ask(an.fixed_points, case.sized)) is None:
        return
    for point in case.points([None]):
        one = case.is_a_model(point, found)
        if one is None or (exact := an.fixed_points(one)).continuum:
            continue
        point.pop("K", None)
        forms = [(form.value, holds(form.condition, point)) for form in found]
        if all(applies is False or (applies and value is not None) for value, applies in forms):
            values = {round(float(substituted(v, point)), 9) for v, applies in forms if applies}
            expected = sorted({round(float(each), 9) for each in exact})
            case.agree("closed forms", is_close(sorted(values), expected), point, found, exact)


def phases(case):
    point = case.point()
    if case.lacks_K and case.rng.random() < 0.3:
        case.ask(an.bifurcations, case.general.subs(**point), "K=1..4")
    if not point or not case.is_two:
        return
    if len(point) == 2 and case.size.get("K") in (1, 2, math.inf):
        chart = case.ask(an.regimes, case.sized, *point, lines=3)
        for region in chart or ():
            one = case.at(dict(zip(point, region.sample, strict=True)))
            case.agree("region and subs", (one is None) == (region.portrait is None), chart)
    name = case.rng.choice(list(point))
    model = case.sized.subs(**{other: point[other] for other in point if other != name})
    if (found := case.ask(an.bifurcations, model, name)) is None:
        return
    values = {Fraction(top, bottom) for bottom in (3, 4, 7, 10) for top in range(1, bottom)}
    for value in sorted(values):
        if any(value in part for part in found.unresolved):
            continue
        if value in (found.range.low, found.range.high):
            continue
        one = case.at(point | {name: value})
        is_excluded = value not in found.range or any(value in part for part in found.excluded)
        case.agree("exclusion and subs", is_excluded == (one is None), value, found)
        for phase in found.phases if one and found.complete else ():
            if value in phase.interval:
                inside = an.fixed_points(one)
                case.agree("phase", portrait(inside) == portrait(phase.portrait), inside, found)


def presentations(case):
    """One picture, or now and then a report. These take longer than all else."""
    from matplotlib import pyplot

    model, start = case.concrete(), case.start()
    name = next(iter(case.point()), "K=1..3")
    verb, *arguments = case.rng.choice(
        [
            (an.plot.cobweb, start, 5),
            (an.plot.orbits, start, 5),
            (an.plot.shares, start, 5),
            (an.plot.chain,),
            (an.plot.bifurcations, name),
            (an.plot.basins, name),
            (an.report,),
        ]
    )
    case.ask(verb, model, *arguments, **({"timeout": SECONDS} if verb is an.report else {}))
    pyplot.close("all")


CHECKS = (orbits, limits, fixed_points, sweeps, other_verbs)
CHECKS += (formulas, claims, conditions, solutions, phases, presentations)


def faults(seed, tally, checks=CHECKS):
    """What goes wrong with the model of a seed. `tally` counts the verbs and the comparisons."""
    case = Case(seed, tally)
    for check in checks if case.general else ():
        case.rng = random.Random(f"{seed} {check.__name__}")
        tally[f"models for {check.__name__}"] += 1
        try:
            check(case)
        except an.LangdynError:
            tally[f"{check.__name__} cut short by a refusal"] += 1
        except Exception:
            place = f"seed {seed}, {check.__name__}: {case.text} with {case.size}"
            yield f"{place}\n{traceback.format_exc(limit=-3)}"


def _give_up(*_):
    raise RuntimeError(f"this check has run for {PATIENCE} s")


def main(first, end):
    """A long run must not hang on one model, so it needs POSIX signals."""
    tally, failed = Counter(), 0
    signal.signal(signal.SIGALRM, _give_up)
    for seed, check in itertools.product(range(first, end), CHECKS):
        signal.alarm(PATIENCE)
        for fault in faults(seed, tally, [check]):
            failed += 1
            print(fault, flush=True)
    signal.alarm(0)
    print(*(f"{count:8}  {what}" for what, count in sorted(tally.items())), sep="\n")
    print(f"{failed:8}  faults, in {sum(os.times()[:4]):.0f} s")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
