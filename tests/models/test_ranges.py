"""Every verb reads a range alike."""

import pytest

import analytic as an
from analytic.cli._grids import read_axis as grid_axis
from analytic.errors import InputError
from analytic.plot.data.ranges import read_axis

BATCH = an.Batch(a="1/2", b="3/4")


@pytest.mark.parametrize("text", ["2..2", "2 .. 2", "2..4/2"])
def test_a_range_of_whole_numbers_may_hold_one_value(text):
    (phase,) = an.bifurcations(BATCH, f"K={text}").phases
    assert phase.sample == 2
    assert read_axis(BATCH, f"K={text}").listed == (2,)
    assert list(grid_axis("K", text, True)) == [2]
    assert an.verify(BATCH, "K == 2", K=text).exit_status == 0


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("3..2", "not a range"),
        ("1...3", "not a range"),
        ("1..", "not a range"),
        ("0..3", "below 1"),
        ("1..2.5", "not whole"),
    ],
)
def test_a_faulty_range_of_whole_numbers_is_refused_alike(text, fault):
    for read in (
        lambda: an.bifurcations(BATCH, f"K={text}"),
        lambda: read_axis(BATCH, f"K={text}"),
        lambda: an.verify(BATCH, "K > 0", K=text),
    ):
        with pytest.raises(InputError, match=fault):
            read()


def test_a_range_of_real_numbers_needs_two_different_ends():
    with pytest.raises(InputError, match="not a range"):
        an.bifurcations(an.Cue(threshold="2/3", K=3), "p=1..1")
