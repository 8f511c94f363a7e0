from itertools import product

import pytest

import analytic as an
from analytic.claims.syntax import parse_claim, truth


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("not A and B or C", lambda a, b, c: ((not a) and b) or c),
        ("A or B and C", lambda a, b, c: a or (b and c)),
        ("A or B implies C", lambda a, b, c: not (a or b) or c),
        ("A implies B implies C", lambda a, b, c: not a or not b or c),
        ("A implies B iff C", lambda a, b, c: (not a or b) == c),
        ("A iff B iff C", lambda a, b, c: (a == b) == c),
        ("not (A and ((B) or C))", lambda a, b, c: not (a and (b or c))),
    ],
)
def test_binding(text, meaning):
    for letter in "ABC":
        text = text.replace(letter, f"(({letter.lower()}) + 1) > 0")
    claim = parse_claim(text, "abc")
    for values in product([False, True], repeat=3):
        known = dict(zip("abc", values, strict=True))
        assert truth(claim, lambda atom, k=known: k[min(atom.term.names)]) == meaning(*values)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("stable(1) iff", "the end"),
        ("stable(1) iff b >> 1", "character 18"),
        ("stabel(1)", "character 1: .*Did you mean stable"),
        ("b > c", "character 5"),
        ("b + 1", "the end"),
        ("(b > 0", "the end"),
        ("b > stable(1)", "character 5"),
        ("b > 0 && b < 1", "character 7"),
        ("__import__('os').getcwd() == 1", "character 1"),
        ("not " * 500 + "b > 0", "nested"),
        ("", "the end"),
    ],
)
def test_an_error_points_at_the_place(text, place):
    with pytest.raises(an.InputError, match=place):
        parse_claim(text, ["b"])
