import pickle
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.lowering.simplex import emission_table, parse_table, proposal_matrix
from analytic.models.triggers import sentences
from numeric import orbit

# One sentence in three of L1 is ambiguous, and one in two of L2.
PAIR = {"L1": ["a", "b", "both"], "L2": {"both": 1, "c": "1/2", "d": 0.5}}


def random_table(seed):
    """Some settings have no grammar, and some sentences are parsed but never said."""
    rng = random.Random(seed)
    settings = rng.sample(["".join(bits) for bits in product("01", repeat=3)], rng.randint(3, 7))
    return {
        (f"g{bits}", bits): {s: rng.randint(0, 40) for s in rng.sample("abcdefgh", 3)} | {"z": 1}
        for bits in settings
    }


def by_the_definition(table, shares, greedy, single_value):
    keys = list(table)
    rows = [[F(0)] * len(keys) for _ in keys]
    for (i, own), (teacher, share) in product(enumerate(keys), zip(keys, shares, strict=True)):
        flips = [own[1][:k] + "10"[int(own[1][k])] + own[1][k + 1 :] for k in range(3)]
        proposals = flips if single_value else [key[1] for key in keys if key != own]
        for (sentence, weight), bits in product(table[teacher].items(), proposals):
            new = next((key for key in keys if key[1] == bits), own)
            stays = sentence in table[own] or (greedy and sentence not in table[new])
            chance = share * F(weight, sum(table[teacher].values())) / len(proposals)
            rows[i][i if stays else keys.index(new)] += chance
    return tuple(map(tuple, rows))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("greedy", "single_value"), list(product([True, False], repeat=2)))
def test_every_view_of_the_learner_follows_the_definition(seed, greedy, single_value):
    table = random_table(seed)
    model = an.Triggers(table, greedy=greedy, single_value=single_value)
    weights = [10 ** (5 * seed * g) + g for g in range(len(table))]
    shares = [F(weight, sum(weights)) for weight in weights]
    expected = by_the_definition(table, shares, greedy, single_value)
    assert an.learner_chain(model, shares).matrix == expected
    spelt_out = an.Model(
        list(model.emissions),
        an.OnlineLearner(model.learner.first_guess, list(model.learner.moves)),
    )
    assert an.learner_chain(spelt_out, shares).matrix == expected
    parses, heard = (
        parse_table(model.emissions),
        np.array(shares, float) @ emission_table(model.emissions),
    )
    moves = proposal_matrix(model.learner.moves) * ((~parses * heard) @ (parses | (not greedy)).T)
    off = ~np.eye(len(table), dtype=bool)
    assert moves[off] == pytest.approx(np.array(expected, float)[off])


def test_without_parameters_any_other_grammar_is_proposed():
    table = random_table(1)
    bare = {name: language for (name, _), language in table.items()}
    expected = an.learner_chain(an.Triggers(table, single_value=False), "uniform").matrix
    assert an.learner_chain(an.Triggers(bare), "uniform").matrix == expected


def test_the_word_orders():
    languages = [set(sentences(*bits)) for bits in product([True, False], repeat=3)]
    assert [len(language) for language in languages] == [18, 12] * 4
    assert len(set().union(*languages)) == 72
    assert {"Adv S O2 O1 V Aux", "S O V"} < set(sentences(False, False, False))
    assert {"O1 Aux S O2 V", "Adv V S O"} < set(sentences(False, False, True))


def test_a_population_of_word_orders_turns_to_verb_second():
    model = an.GibsonWexler(K=128)
    first, fifth = (np.asarray(orbit(model, np.eye(8)[g], 30))[-1] for g in (0, 4))
    assert [first[1], first[5], fifth[1]] == pytest.approx(
        [0.8604240, 0.0937032, 0.9954267], abs=5e-8
    )


@pytest.mark.parametrize("settings", [{"K": 4}, {"K": 6, "teachers": 2}, {"K": 500}, {"K": "inf"}])
@pytest.mark.parametrize("greedy", [True, False])
def test_two_grammars_are_the_tla(settings, greedy):
    ours, tla = an.Triggers(PAIR, greedy=greedy, **settings), an.TLA(a="1/3", b="1/2", **settings)
    for verb in (
        an.fixed_points,
        lambda model: an.orbit(model, "1/5", 3),
        lambda model: an.limit(model, "1/5"),
        an.learner_chain,
        an.transmission_chain,
        lambda model: an.population_chain(model, 3),
    ):
        found, expected = ([r | {"model": ""} for r in verb(m).records()] for m in (ours, tla))
        assert found == expected


@pytest.mark.parametrize(
    "command",
    [
        "stability {} --at 1/2",
        "cycles {} --period 2",
        "bifurcations {} --vary K=1..4",
        "verify {} --claim 'count == 1'",
        "crosscheck {}",
        "sweep {} --vary K=1,2,5 --start 0.2",
        "simulate {} --size 50 --start 0.2 --generations 3 --seed 1",
    ],
)
def test_two_grammars_are_the_tla_in_the_other_commands(command, cli, tmp_path):
    path = tmp_path / "pair.csv"
    path.write_text("grammar,sentence\nL1,a\nL1,b\nL1,both\nL2,both\nL2,c\n")
    K = "" if "--vary" in command else " K=4"
    models = f"triggers languages={path}{K}", f"tla a=1/3 b=1/2{K}"
    ours, tla = (cli(f"{command.format(model)} --format csv") for model in models)
    assert (ours.status, tla.status) == (0, 0), ours.err + tla.err
    assert ours.out.replace(models[0], models[1]) == tla.out


@pytest.mark.parametrize("settings", [{"K": 4}, {}])
def test_two_grammars_have_the_formula_of_the_tla(settings):
    models = an.Triggers(PAIR, **settings), an.TLA(a="1/3", b="1/2", **settings)
    ours, tla = (an.formula(model).expression for model in models)
    assert sympy.cancel((ours - tla).subs({"K": 5, "x": F(2, 7)})) == 0


def test_a_model_holds_its_table_and_not_its_file(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("grammar,sentence\nA,x\nA,y\nB,y\n")
    model = an.Triggers(path, K=2)
    path.unlink()
    assert pickle.loads(pickle.dumps(model)).subs(K=3) == an.Triggers(
        {"A": ["x", "y"], "B": ["y"]}, K=3
    )
    assert model != model.subs(greedy=False) and model.words() == [f"languages={path}", "K=2"]


def test_refusals():
    with pytest.raises(an.InputError, match="needs a table"):
        an.Triggers(K=3)
    with pytest.raises(an.InputError, match="use triggers"):
        an.GibsonWexler(languages="mine.csv")
    with pytest.raises(an.InputError, match="greedy=maybe"):
        an.GibsonWexler(greedy="maybe")
    with pytest.raises(an.LimitError, match="grammar 4,097"):
        an.Triggers((g, "s") for g in range(10**9))
