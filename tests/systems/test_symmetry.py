import numpy as np
import pytest
from sympy.combinatorics import Permutation, PermutationGroup

import analytic as an
from analytic.systems.simplex import symmetry
from analytic.systems.simplex.building import likelihood_split, map_of, structure_of
from analytic.systems.simplex.maps import invariant
from tests.many_grammar_cases import CASES, counted, interior, next_state, noisy, smith

CUBE = {f"g{n}": [f"{place}={n >> place & 1}" for place in range(3)] for n in range(8)}


@pytest.mark.parametrize(
    ("model", "order"),
    [
        (smith(3, 3, K=2), 36),
        (smith(4, 2, K=2), 48),
        (smith(1, 6, K=2), 720),
        (CASES["table"](), 6),
        (counted(lambda n: [n[2] / 2, n[0] / 2, n[1] / 2], K=2), 3),
        (counted(an.Posterior(["1/2", "1/4", "1/4"]), noisy("1/10"), K=2), 2),
        (CASES["no structure"](), 1),
        (CASES["online"](), 1),
        (an.Triggers(CUBE, K=2), 48),
    ],
    ids=str,
)
def test_the_whole_group_is_found_and_commutes_with_the_map(model, order):
    found = structure_of(model).symmetries()
    assert PermutationGroup([Permutation(each.tolist()) for each in found]).order() == order
    shares = np.array(interior(model))
    for each in found:
        assert next_state(model, shares[each]) == tuple(np.array(next_state(model, shares))[each])


def test_a_users_table_factors_whatever_the_order_of_its_columns():
    named, columns = smith(4, 3, K=6), np.random.default_rng(0).permutation(12)
    emissions = [[named.number(line[u]) for u in columns] for line in named.emissions]
    own = counted(an.Posterior(["1/81"] * 81), emissions, K=6)
    assert [len(half.examples) for half in likelihood_split(own)] == [9, 9]


@pytest.mark.parametrize(
    ("renaming", "is_true"),
    [
        ([0, 2, 1, 3, 5, 4], True),
        ([1, 0, 2, 4, 3, 5], False),  # It keeps the emissions, but not the prior.
        ([0, 2, 1, 3, 4, 5], False),  # It keeps the prior, but not the emissions.
        ([3, 4, 5, 0, 1, 2], False),  # It takes grammars to utterance types.
        ([0, 1, 1, 3, 4, 4], False),  # It is no permutation.
    ],
)
def test_a_false_symmetry_is_rejected(renaming, is_true):
    structure = structure_of(counted(an.Posterior(["1/2", "1/4", "1/4"]), noisy("1/10"), K=2))
    sorts = np.array([0, 0, 0, 1, 1, 1])
    assert symmetry.is_symmetry(np.array(renaming), structure.relations, sorts) is is_true


def test_a_misled_search_finds_only_true_symmetries(monkeypatch):
    """Without refinement all grammars look alike, though floats alone confuse the last two."""
    monkeypatch.setattr(symmetry._Search, "_refined", lambda self, colours: colours * np.uint64(3))
    near = ["1/3", "1/3 + 1/10^30", "1/3 - 1/10^30"]
    for prior, expected in ((["1/2", "1/4", "1/4"], [0, 1, 1]), (near, [0, 1, 2])):
        structure = structure_of.__wrapped__(counted(an.Posterior(prior), noisy("1/10"), K=2))
        assert structure.cells(()).tolist() == expected


def test_grammars_that_a_guess_marks_alike_share_a_cell_only_by_a_true_symmetry():
    rule = map_of(counted(an.Posterior(["1/2", "1/4", "1/4"]), noisy("1/10"), K=2))
    assert invariant(rule, [0, 0, 0], range(3), shrink=False) == (0, 1, 1)
    assert invariant(rule, [0, 0, 2], range(3), shrink=False) == (0, 1, 2)
