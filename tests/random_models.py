"""Seeded random models, with edge values as likely as ordinary ones.

A model is drawn as the Python text that a user would type, so that a failure can show it.
"""

import itertools
from fractions import Fraction

import analytic as an

#: Chances with symbols in them. Some leave [0, 1] or divide by zero for part of the domain.
_CHANCES = (
    *["t"] * 6,
    *["u"] * 3,
    *("1 - t", "t/2", "(1 + t)/2", "t/(1 + t)", "4*t*(1 - t)", "t**2", "t*u", "(t + u)/2"),
    *("3*t/2", "t - u", "t/(5 - 7*t)", "2*t - 1/2"),
    *("1/K", "1/(K + 1)", "1 - 1/K", "t/K", "K/(K + 2)", "2/K", "K/5", "(1/2)**K"),
)
_CUTS = ("K/2", "K*t", "K*(2*t - 1)", "t", "K - 1", "1", "0", "K*u + 1/2", "K*t/(5 - 7*t)", "K/3")
_WEIGHTS = ([1, 0, -1], [0, 2, 1], [3, 1, 1], [-1, 2, 0])
#: Rules of the total, for totals from 0 to K. Several are not monotone, and one is no chance.
_BY_TOTAL = (
    *("total/K", "1 - total/K", "(total/K)**2", "4*total*(K - total)/K**2", "total/5"),
    *("(2*total/K - 1)**2", "(total + t)/(K + 1)", "t*total/K + (1 - t)*u", "1/(1 + total)"),
    *("total/(total + t)", "total**2/(total**2 + (K - total)**2)"),
)
_TALLY_FUNCTIONS = (
    "lambda total: int(total > 0)",
    "lambda total, K: total % 2",
    "lambda total, K: 0.9 if 2 * total < K else 0.1",
    "lambda total, K: t if 2 * total == K else int(2 * total > K)",
    "lambda total, K: Fraction(1, 1 + total * total)",
)
#: The weight of each grammar g, after the counts n of as many utterance types as grammars.
_COUNT_SCORES = (
    "n[g]",
    "n[g] + 1",
    "n[g] ** 2",
    "int(n[g] == max(n))",
    "int(n[g] == min(n))",
    "int(g == n.index(max(n)))",
    "n[g - 1]",
    "n[g] + t",
)
_MAPS = (
    *("4*({0})*x*(1 - x)", "({0})*x + ({1})*(1 - x)", "x + (2*({0}) - 1)*x*(1 - x)*(2*x - 1)"),
    *("({0})*(1 - 2*x)**2", "x/(x + ({0})*(1 - x))", "({0})*(1 - x)**3 + ({1})*x**2"),
    *("x**2/(x**2 + ({0})*(1 - x)**2)", "({0})*x*(4*x - 3)**2", "1 - ({0})*x**2"),
)
_FUNCTION_MAPS = (
    *("({0})*sqrt(x)", "(1 + tanh(6*({0})*(2*x - 1)))/2", "x*exp(({0})*(x - 1))", "x**(1/2 + {0})"),
    *("log(1 + ({0})*x)", "1/(1 + exp(8*({0}) - 8*x))", "({0})*x**(3/2) + ({1})*(1 - x)/2"),
)
#: Formulas in two variables and a constant.
_BOX_MAPS = (
    *("{2}*{0} + (1 - {2})*{1}", "{0}*{1}", "4*{2}*{0}*(1 - {1})*{1}", "{0}**2*(3 - 2*{0})", "{2}"),
    *("{0}/({0} + (1 + {1})*(1 - {0}))", "1 - {2}*{0}**2", "sqrt({2}*{0})", "tanh({0} + {2}*{1})"),
)
#: The weight of a variable, from itself, the next one and a constant.
_SIMPLEX_WEIGHTS = ("{0}**2 + {2}/9", "{0}*(1 + {2}*{1})", "{1} + {2}", "exp(4*{2}*{0})", "{1}**2")


def chance(rng):
    return rng.choice(
        [0, 1, Fraction(1, 2), *(Fraction(rng.randint(1, n - 1), n) for n in (3, 5, 10, 20, 97))]
    )


def distribution(rng, size):
    cuts = sorted(chance(rng) for _ in range(size - 1))
    return [b - a for a, b in zip([0, *cuts], [*cuts, 1], strict=True)]


def _call(name, *arguments, **keywords):
    """The text of a call. The arguments are text already, or lists."""
    settings = (f"{key}={value!r}" for key, value in keywords.items() if value is not None)
    return f"an.{name}({', '.join([*map(str, arguments), *settings])})"


class _Draw:
    """Each public method draws a kind of model. A share `symbolic` of entries hold symbols."""

    def __init__(self, rng, K, teachers, symbolic=0):
        self.rng, self.K, self.symbolic = rng, K, symbolic
        self.shape = {"K": K, "teachers": teachers}

    def _is_symbolic(self):
        return self.symbolic and self.rng.random() < self.symbolic

    def _chance(self):
        return self.rng.choice(_CHANCES) if self._is_symbolic() else chance(self.rng)

    def _distribution(self, size):
        if not self._is_symbolic():
            return distribution(self.rng, size)
        first = self.rng.choice(_CHANCES)
        line = [first, *(f"(1 - ({first}))*{c}" for c in distribution(self.rng, size - 1))]
        self.rng.shuffle(line)
        return line

    def _emissions(self, grammars, types):
        if self.symbolic and grammars == types and self.rng.random() < 0.5:
            noise = self.rng.choice([0, self._chance()])
            own, other = f"1 - ({noise})", f"({noise})/{types - 1}"
            return [[own if g == u else other for u in range(types)] for g in range(grammars)]
        return [self._distribution(types) for _ in range(grammars)]

    def _model(self, emissions, learner):
        return _call("Model", emissions, learner, **self.shape)

    def _select(self):
        return self.rng.choice(["sample", "map", 2])

    def tla(self):
        return _call("TLA", a=self._chance(), b=self._chance(), **self.shape)

    def batch(self):
        return _call("Batch", a=self._chance(), b=self._chance(), ties=self._chance(), **self.shape)

    def cue(self):
        values = {"p": self._chance(), "threshold": self._chance()}
        return _call("Cue", **values, strict=self.rng.random() < 0.5, **self.shape)

    def bayes(self):
        select, assumed = self._select(), self.rng.choice([None, self._chance()])
        values = {"prior": self._chance(), "noise": self._chance(), "assumed_noise": assumed}
        return _call("Bayes", **values, select=select, **self.shape)

    def online(self, grammars=2):
        emissions = self._emissions(grammars, 3)
        states = [[0, 1], [1, 0], [0, 1], [0, 0, 1]] if grammars == 2 else [[0, 1, 2], [2, 0, 1, 1]]
        speaks = self.rng.choice(states)
        symbolic, self.symbolic = self.symbolic, self.symbolic / 4
        moves = [[self._distribution(len(speaks)) for _ in speaks] for _ in range(3)]
        self.symbolic = symbolic
        guess = self._distribution(len(speaks))
        return self._model(emissions, _call("OnlineLearner", guess, moves, speaks))

    def step(self, is_logistic=False):
        rng, emissions = self.rng, self._emissions(2, 3)
        cut = Fraction(rng.randint(-self.K, 2 * self.K), 2) if self.K else rng.choice(_CUTS)
        rule = _call("Step", cut=cut, tie=self._chance())
        odds, ratio = (Fraction(rng.randint(1, 9), 4) for _ in range(2))
        if is_logistic:
            odds = rng.choice(["t/(1 - t)", "2*t", "1/K", "K*u"]) if self._is_symbolic() else odds
            ratio = rng.choice(["1 + t", "3*u", "1 + 1/K", "1/t"]) if self._is_symbolic() else ratio
            select = self._select() if self.symbolic else None
            rule = _call("Logistic", odds=odds, ratio=ratio, select=select)
        return self._model(emissions, _call("TallyLearner", rng.choice(_WEIGHTS), rule))

    def logistic(self):
        return self.step(is_logistic=True)

    def formula_table(self):
        rule = _call("Table", repr(self.rng.choice(_BY_TOTAL)))
        weights = self.rng.choice([[1, 0], [1, 0], [0, 1], [2, 0], [2, 1]])
        return self._model(self._emissions(2, 2), _call("TallyLearner", weights, rule))

    def function_table(self):
        rule = _call("Table", self.rng.choice(_TALLY_FUNCTIONS))
        return self._model(
            self._emissions(2, 3), _call("TallyLearner", self.rng.choice(_WEIGHTS), rule)
        )

    def _own_K(self):
        """A K for a rule that is written out, and so has only one."""
        self.shape["K"] = (self.shape["teachers"] or 1) * self.rng.choice([1, 2, 3])
        return self.shape["K"]

    def listed_table(self):
        chances = [self._chance() for _ in range(self._own_K() + 1)]
        rule = _call("Table", self.rng.choice([chances, dict(enumerate(chances))]))
        return self._model(self._emissions(2, 2), _call("TallyLearner", [1, 0], rule))

    def posterior(self, grammars=2):
        types = self.rng.choice([2, 3])
        likelihood = self.rng.choice([None, None, self._emissions(grammars, types)])
        prior = self._distribution(grammars)
        rule = _call("Posterior", prior, likelihood=likelihood, select=self._select())
        return self._model(self._emissions(grammars, types), _call("CountLearner", rule))

    def count_function(self, grammars=2):
        scores = f"[{self.rng.choice(_COUNT_SCORES)} for g in range({grammars})]"
        rule = f"lambda n: [score / sum({scores}) for score in {scores}]"
        return self._model(self._emissions(grammars, grammars), _call("CountLearner", rule))

    def count_mapping(self, grammars=2):
        K = self._own_K()
        counts = (n for n in itertools.product(range(K + 1), repeat=2) if sum(n) == K)
        rule = {n: self._distribution(grammars) for n in counts}
        return self._model(self._emissions(grammars, 2), _call("CountLearner", rule))

    def typed_map(self):
        values = (self.rng.choice(["t", "t", "u", "3*t/2", chance(self.rng)]) for _ in range(2))
        f = self.rng.choice(_MAPS).format(*values)
        return _call("Map", repr(f))

    def three_grammars(self):
        kinds = [self.online, self.posterior, self.count_function, self.count_mapping]
        return self.rng.choice(kinds)(grammars=3)

    def regularity(self):
        values = {"concentration": self.rng.choice([1, "1/10", 5]), "noise": self._chance()}
        return _call(
            "Regularity", meanings=2, classes=2, **values, select=self._select(), **self.shape
        )

    def triggers(self):
        rng = self.rng
        rows = [
            {"grammar": f"G{code}", "parameters": code, "sentence": sentence}
            for code in ("00", "01", "10", "11")
            for sentence in rng.sample(["S V", "V S", "S V O", "S O V", "O V S"], rng.randint(1, 3))
        ]
        return _call("Triggers", rows, **self.shape)

    def _few(self, *choices):
        return self.rng.choice(choices)

    def function_map(self):
        values = (self._few("t", "t", chance(self.rng)) for _ in range(2))
        return _call("Map", repr(self.rng.choice(_FUNCTION_MAPS).format(*values)))

    def box_map(self):
        """Each formula is a share whenever p, q and the constants are."""
        formulas = {
            name: self.rng.choice(_BOX_MAPS).format(*self.rng.sample("pq", 2), self._constant())
            for name in "pq"
        }
        return _call("Map", formulas)

    def simplex_map(self):
        weight, constant = self.rng.choice(_SIMPLEX_WEIGHTS), self._constant()
        weights = [f"({weight.format(*names, constant)})" for names in ("pq", "qr", "rp")]
        shares = (f"{own}/({' + '.join(weights)})" for own in weights)
        return _call("Map", dict(zip("pqr", shares, strict=True)), simplex=True)

    def _constant(self):
        return f"({self._few('t', chance(self.rng), chance(self.rng))})"

    def population(self, count=None):
        count = count or self._few(2, 2, 3)
        kinds = [*_PLAIN, _Draw.typed_map, _Draw.function_map, _Draw.three_grammars]
        kind = self.rng.choice(kinds[: -1 if count > 2 else None])
        size, learner = 3 if kind is _Draw.three_grammars else 2, kind(self)

        def weights():
            return [self._few(1, 2, "1/2", 0, "1 + t", "sqrt(2)", 1, 3) for _ in range(size)]

        settings = {
            "turnover": self._few(None, None, "1/2", "1/10", "t"),
            "fitness": self._few(None, None, weights(), [weights() for _ in range(size)]),
        }
        if count > 1 and self.rng.random() < 0.3:
            settings["contact"] = [distribution(self.rng, count) for _ in range(count)]
        elif count > 1:
            network, mixing = self._few("ring", "line"), self._few("t", chance(self.rng))
            settings |= {"communities": count, "network": network, "mixing": mixing}
        return _call("Population", learner, **settings)

    def one_community(self):
        return self.population(1)


_PLAIN = (_Draw.tla, _Draw.batch, _Draw.cue, _Draw.bayes, _Draw.online, _Draw.step, _Draw.logistic)
KINDS = (
    *_PLAIN,
    *(_Draw.formula_table, _Draw.function_table, _Draw.listed_table, _Draw.typed_map),
    *(_Draw.posterior, _Draw.count_function, _Draw.count_mapping, _Draw.step),
    *(_Draw.three_grammars, _Draw.three_grammars, _Draw.regularity, _Draw.triggers),
    *(_Draw.population, _Draw.one_community, _Draw.function_map, _Draw.box_map, _Draw.simplex_map),
)


def built(text):
    """The model that a drawn text describes."""
    return eval(text, {"an": an, "Fraction": Fraction, "t": an.Parameter("t")})


def random_text(rng, kind):
    """A model of one of the `KINDS`, perhaps with the symbols t, u and K. It may be no model."""
    return kind(_Draw(rng, None, rng.choice([None, None, None, 1, 2]), symbolic=0.4))


def random_model(rng, sizes):
    """A two-grammar model with numbers, K from `sizes`, and few teachers a third of the time."""
    while True:
        K = rng.choice(sizes)
        few = rng.choice([c for c in range(1, min(K, 6) + 1) if K % c == 0])
        draw = _Draw(rng, K, rng.choice([None, None, few]))
        try:
            return built(rng.choice(_PLAIN)(draw))
        except an.InputError as error:
            assert "undefined" in str(error)
