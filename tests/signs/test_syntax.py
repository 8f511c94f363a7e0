import random
from itertools import product

import pytest

import analytic as an
from analytic.signs.syntax import parse_claim, truth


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


def test_random_text_raises_nothing_but_our_own_errors():
    draw, parsed = random.Random(0), 0
    terms = ["b", "x", "K", "count", "0", "1/2", "1e-3", "f(x)", "df(b)", "abs(b)", "(1 - b)"]
    marks = ["+", "-", "*", "/", "**", "<", ">=", "==", "and", "or", "iff", "implies", "and not"]
    noise = [
        *"()(),.%!&|'\\{}²≤−\0\né٣",
        "",
        "not",
        "stable",
        "stable(1)",
        "f",
        "inf",
        "9e99999999",
    ]
    for _ in range(3000):
        words = [draw.choice(marks if k % 2 else terms) for k in range(draw.choice([3, 5, 7]))]
        for _ in range(draw.randrange(3)):
            place = draw.randrange(len(words) + 1)
            words[place : place + draw.randrange(2)] = [draw.choice(noise)]
        try:
            parse_claim(draw.choice([" ", " ", ""]).join(words), ["b", "x", "K"])
            parsed += 1
        except an.LangdynError:
            pass
    assert 30 < parsed < 2000
