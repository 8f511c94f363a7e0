import math
import pickle
import random
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.proofs.chains import exact


def random_rows(seed, size=None, density=0.45):
    rng = random.Random(seed)
    size = size or rng.randint(2, 7)
    rows = []
    for _ in range(size):
        weights = [rng.randint(1, 9) * (rng.random() < density) for _ in range(size)]
        weights[rng.randrange(size)] += not any(weights)
        rows.append([F(w, sum(weights)) for w in weights])
    return rows


def times(left, right):
    return tuple(map(tuple, np.array(left, dtype=object) @ np.array(right, dtype=object)))


def cycle(size, stay=0, noise=0):
    move = 1 - F(stay) - F(noise)
    return [
        [stay * (i == j) + move * ((i + 1) % size == j) + F(noise) / size for j in range(size)]
        for i in range(size)
    ]


def agrees(found, fraction):
    """To one unit in the 30th digit, and also in the complement's."""
    if not isinstance(found, an.Real):
        return found == fraction
    pairs = ((found, fraction), (found.complement, 1 - fraction))
    return all(abs(F(x.decimal()) - value) <= abs(value) / 10**29 for x, value in pairs)


@pytest.mark.parametrize("seed", range(60))
def test_answers_solve_their_defining_equations(seed):
    rows = random_rows(seed, density=0.3)
    chain, size = an.MarkovChain(rows), len(rows)
    assert len(chain.stationary) == size - (sympy.Matrix(rows) - sympy.eye(size)).rank()
    for law, members in zip(chain.stationary, chain.classes, strict=True):
        assert times([law], rows) == (law,) and sum(law) == 1
        assert tuple(str(i) for i, share in enumerate(law) if share > 0) == members
    assert times(rows, chain.absorption) == chain.absorption
    for i, state in enumerate(chain.states):
        onward = 1 + sum(p * t for p, t in zip(rows[i], chain.absorption_times, strict=True))
        assert chain.absorption_times[i] == (onward if state in chain.transient else 0)
        for c, members in enumerate(chain.classes):
            chance, time = chain.absorption[i][c], chain.conditional_times[i][c]
            if state not in chain.transient:
                assert chance == (state in members)
            elif chance:
                steps = zip(rows[i], chain.absorption, chain.conditional_times, strict=True)
                assert time == 1 + sum(p * h[c] * (t[c] or 0) for p, h, t in steps) / chance
            else:
                assert time is None


@pytest.mark.parametrize("seed", range(60))
def test_second_eigenvalue_is_that_of_numpy(seed):
    rows = random_rows(seed)
    values = list(np.linalg.eigvals(np.array(rows, dtype=float)))
    values.remove(min(values, key=lambda value: abs(value - 1)))
    found = an.MarkovChain(rows).second_eigenvalue
    assert float(found.modulus) == pytest.approx(max(map(abs, values)), abs=1e-4)
    assert min(abs(complex(found) - value) for value in values) < 1e-4


@pytest.mark.parametrize("seed", range(25))
def test_certified_digits_agree_with_the_fractions(seed, monkeypatch):
    rows = random_rows(seed, size=70 if seed == 0 else None, density=0.3)
    if seed % 2:
        rows[0], rows[-1] = ([int(i == j) for j in range(len(rows))] for i in (0, len(rows) - 1))
    names = ("stationary", "absorption", "conditional_times")
    reference = an.MarkovChain(rows)
    expected = [*(getattr(reference, name) for name in names), [reference.absorption_times]]
    expected.append(reference.power(5))
    monkeypatch.setattr(exact, "MAX_BITS", -1)
    chain = an.MarkovChain(rows)
    found = [*(getattr(chain, name) for name in names), [chain.absorption_times], chain.power(5)]
    for table, fractions in zip(found, expected, strict=True):
        for row, line in zip(table, fractions, strict=True):
            assert all(agrees(*pair) for pair in zip(row, line, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_second_eigenvalue_from_balls_is_the_exact_one(seed, monkeypatch):
    rows = random_rows(seed, density=0.8)
    if seed % 2:
        rows[0] = [1] + [0] * (len(rows) - 1)
    expected = an.MarkovChain(rows).second_eigenvalue
    monkeypatch.setattr("analytic.proofs.chains.spectrum.MAX_EXACT_STATES", 0)
    found = an.MarkovChain(rows).second_eigenvalue
    for part in ("real", "imaginary", "modulus"):
        assert getattr(found, part).decimal(25) == getattr(expected, part).decimal(25)


def test_close_transient_eigenvalues_are_told_apart(monkeypatch):
    e, gap = F(1, 10**20), F(1, 10**15)
    rows = [[1, 0, 0, 0]] + [
        [1 - stay - 2 * e, *(stay if i == j else e for j in range(3))]
        for i, stay in enumerate((F(1, 2), F(1, 2) + gap, F(1, 3)))
    ]
    expected = an.MarkovChain(rows).second_eigenvalue.real
    monkeypatch.setattr("analytic.proofs.chains.spectrum.MAX_EXACT_STATES", 0)
    assert an.MarkovChain(rows).second_eigenvalue.real.decimal() == expected.decimal()


def test_rates_of_1e_minus_400_keep_their_digits(monkeypatch):
    monkeypatch.setattr(exact, "MAX_BITS", -1)
    e = F(1, 10**400)
    chain = an.MarkovChain([[1 - e, e, 0], [F(1, 2), F(1, 2) - e, e], [0, 1, 0]])
    weights = [1, 2 * e, 2 * e * e]  # Detailed balance.
    assert all(map(agrees, chain.stationary[0], (w / sum(weights) for w in weights)))
    assert chain.stationary[0][0].text(3) == "1 - 2.00e-400"
    assert pickle.loads(pickle.dumps(chain.stationary))[0][2].decimal(60) == f"2.{'0' * 59}e-800"


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6, 12, 13])
def test_cycles(size):
    chain = an.MarkovChain(cycle(size))
    assert chain.period == size and chain.stationary == ((F(1, size),) * size,)
    turn = complex(math.cos(2 * math.pi / size), math.sin(2 * math.pi / size))
    assert complex(chain.second_eigenvalue) == pytest.approx(turn)
    assert chain.second_eigenvalue.modulus.rational == 1


@pytest.mark.parametrize("size", [3, 4, 5, 7])
def test_eigenvalues_of_equal_modulus_give_the_one_furthest_right(size):
    found = an.MarkovChain(cycle(size, noise=F(1, 10))).second_eigenvalue
    turn = complex(math.cos(2 * math.pi / size), math.sin(2 * math.pi / size))
    assert complex(found) == pytest.approx(0.9 * turn) and found.modulus.rational == F(9, 10)


def test_complex_and_repeated_eigenvalues_are_exact():
    lazy = an.MarkovChain(cycle(3, stay=F(1, 2))).second_eigenvalue
    assert (lazy.real, lazy.modulus) == (F(1, 4), F(1, 2))
    assert lazy.imaginary.to_sympy() == sympy.sqrt(3) / 4
    repeated = an.MarkovChain(cycle(4, stay=F(1, 3), noise=F(2, 3))).second_eigenvalue
    assert (repeated.real, repeated.imaginary) == (F(1, 3), 0)


def test_each_class_has_its_own_period():
    rows = sympy.diag(sympy.Matrix(cycle(2)), sympy.Matrix(cycle(3)))
    chain = an.MarkovChain(rows, states=["a", "b", "c", "d", "e"])
    assert chain.classes == (("a", "b"), ("c", "d", "e"))
    assert (chain.periods, chain.period, chain.second_eigenvalue.real) == ((2, 3), 6, 1)


def test_first_passage_round_a_lazy_cycle():
    chain = an.MarkovChain(cycle(4, stay=F(2, 3))).until(3)
    assert chain.absorbing == ("3",) and chain.absorption_times == (9, 6, 3, 0)


def test_a_huge_power_is_certified():
    (first, _), _ = an.MarkovChain([["1/2", "1/2"], ["1/4", "3/4"]]).power(10**15)
    assert first.decimal() == "0." + "3" * 30
    assert an.MarkovChain(cycle(3)).power(10**15 + 1) == times(cycle(3), cycle(3))


@pytest.mark.parametrize(
    "rows",
    [
        cycle(3, stay=F(1, 2)),
        cycle(4),
        [[0, 1, 0], [0, 0, 1], [0, 0, 1]],
        [["1/2", "1/2", 0], [0, "1/2", "1/2"], [0, 0, 1]],
        [[1, 0], [0, 1]],
        random_rows(4, size=3, density=1),
    ],
)
def test_symbolic_powers_of_numbers(rows):
    chain = an.MarkovChain(rows)
    closed = sympy.Matrix(chain.power("m"))
    for m in range(5):
        assert closed.subs("m", m).expand() == sympy.Matrix(chain.matrix) ** m


@pytest.mark.parametrize(
    "rows",
    [
        [["1 - p", "p"], ["q", "1 - q"]],
        [[1, 0], ["q", "1 - q"]],
        [["1 - p", "p", 0], [0, "1 - p", "p"], [0, 0, 1]],
        [["1 - p", "p", 0], [0, "1 - q", "q"], [0, 0, 1]],
        [["1 - p", "p", 0], [0, "1 - q", "q"], ["1/2", 0, "1/2"]],
        [[1, 0, 0], ["p", "1 - p - q", "q"], [0, 0, 1]],
    ],
)
def test_formulas_agree_with_numbers(rows):
    chain, values = an.MarkovChain(rows), {"p": F(1, 3), "q": F(1, 5)}
    numbers = an.MarkovChain(sympy.Matrix(chain.matrix).subs(values))
    assert chain.holds_when.subs(values) and not chain.holds_when.subs({"p": 0, "q": 0})
    for name in ("stationary", "absorption", "absorption_times"):
        found = sympy.Matrix(getattr(chain, name)).subs(values)
        assert found == sympy.Matrix(getattr(numbers, name))
    second = complex(chain.second_eigenvalue.subs(values))
    assert second == pytest.approx(complex(numbers.second_eigenvalue))
    closed = sympy.Matrix(chain.power("m")).subs(values)
    for m in range(4):
        assert (closed.subs("m", m).n(40) - sympy.Matrix(numbers.power(m))).norm() < 1e-35
        assert sympy.Matrix(chain.power(m)).subs(values) == sympy.Matrix(numbers.power(m))


def test_a_power_gives_no_value_where_its_formula_fails():
    closed = an.MarkovChain([["1 - p", "p", 0], [0, "1 - q", "q"], [0, 0, 1]]).power("m")
    assert closed[0][1].subs({"p": F(1, 3), "q": F(1, 3), "m": 2}) is sympy.nan


@pytest.mark.parametrize(
    ("rows", "states", "message"),
    [
        ([[1, 0]], None, "1 by 2"),
        ([[0.333, 0.666], [0, 1]], None, "row '0' sums to 999/1000"),
        ([[2, -1], [0, 1]], None, "has the entry 2"),
        ([["p", "q"], [0, 1]], None, r"sums to p \+ q"),
        ([[1, 0], [0, 1]], ["a", "a"], "does not name 2 states"),
        ("12", None, "must be a list"),
    ],
)
def test_what_is_no_chain_is_refused(rows, states, message):
    with pytest.raises(an.InputError, match=message):
        an.MarkovChain(rows, states)


def test_limits_and_bad_powers():
    with pytest.raises(an.LimitError, match="2,000 states"):
        an.MarkovChain([[]] * 2000)
    chain = an.MarkovChain(random_rows(1, size=5, density=1))
    with pytest.raises(an.InputError, match="no closed form"):
        chain.power("m")
    for power in (-1, "1/2", "m + 1"):
        with pytest.raises(an.InputError, match="power="):
            chain.power(power)


@pytest.mark.parametrize(("move", "stay"), ["ab", "ba"])
def test_a_symbolic_tie_in_modulus_goes_to_the_eigenvalue_further_right(move, stay):
    # The eigenvalues are 1, 1 - 2·move and stay.
    rows = [[f"1 - {move}", move, 0], [move, f"1 - {move}", 0], [f"1 - {stay}", 0, stay]]
    second = an.MarkovChain(rows).second_eigenvalue
    assert second.subs({move: F(3, 4), stay: F(1, 2)}) == F(1, 2)
    assert second.subs({move: F(7, 8), stay: F(1, 2)}) == F(-3, 4)
