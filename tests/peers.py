"""Claims for z3, written from the definitions and with no reduction."""

import math
from fractions import Fraction
from itertools import pairwise, product

import z3


def number(value):
    return z3.RealVal(str(Fraction(value)))


def power(base, exponent):
    return math.prod([base] * exponent, start=number(1))


def derivative_of(terms, x):
    """Of a sum of c·u(x)^i·v(x)^j·w(x)^k, where each of u, v and w is linear in x."""
    return sum(
        c * n * (line(1) - line(0)) * math.prod(power(m(x), k - (m is line)) for m, k in factors)
        for c, factors in terms
        for line, n in factors
        if n
    ) + number(0)


def value_of(terms, x):
    return sum(c * math.prod(power(line(x), n) for line, n in factors) for c, factors in terms)


def terms_of(name, K, a, b):
    """The map of tla or batch in (a, b), or of cue with p = a and threshold = b."""

    def first(x):
        return (1 - a) * x

    def both(x):
        return a * x + b * (1 - x)

    def second(x):
        return (1 - b) * (1 - x)

    def cue(x):
        return a * x

    def other(x):
        return 1 - a * x

    if name == "tla":
        # The last unambiguous sentence decides, and with none the first guess does.
        return [(number("1/2"), [(both, K)]), *((1, [(first, 1), (both, n)]) for n in range(K))]
    if name == "batch":
        return [
            (math.comb(K, i) * math.comb(K - i, j), [(first, i), (second, j), (both, K - i - j)])
            for i, j in product(range(K + 1), repeat=2)
            if j <= i <= K - j
        ]
    return [
        (z3.If(n >= K * b, number(math.comb(K, n)), number(0)), [(cue, n), (other, K - n)])
        for n in range(K + 1)
    ]


def at_least(count, holds, names):
    """That `count` distinct shares satisfy `holds`, with a new unknown for each."""
    shares = [z3.Real(next(names)) for _ in range(count)]
    ordered = [left < right for left, right in pairwise(shares)]
    return z3.And(*ordered, *(z3.And(x >= 0, x <= 1, holds(x)) for x in shares))
