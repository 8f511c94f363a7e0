"""A portrait in one line, and in the JSON of a phase."""

from dataclasses import replace

import analytic as an


def test_an_empty_list_that_is_not_complete_does_not_say_that_there_are_none():
    found = an.fixed_points(an.TLA(a="1/3", b="1/2", K=2))
    doubt = an.bifurcations(an.Map("r*x*(1 - x)"), "r=0..1").range
    empty = replace(found, points=(), unresolved=(doubt,))
    assert empty.summary() == "undecided"
    assert empty.phase_fields()["complete"] is False
    assert found.phase_fields()["complete"] is True


def test_an_empty_list_that_is_complete_says_none():
    assert an.cycles(an.Map("x/2"), 2).summary() == "none"
