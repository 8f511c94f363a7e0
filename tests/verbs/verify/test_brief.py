"""A brief proof needs no process of its own. Every proof is tried where it was made."""

import signal

import pytest

import analytic as an
from analytic.algebra import apart
from analytic.proofs.claims import prover, surveyed
from analytic.verbs.verify.trials import FalseProof

CUE = an.Cue(threshold="3/5", K=50)


@pytest.fixture
def processes(monkeypatch):
    started, start = [], apart._start
    monkeypatch.setattr(apart, "_start", lambda process: started.append(start(process)))
    return started


# The fold is at p = 0.73460544..., by a 60-digit Newton solve.
@pytest.mark.parametrize(
    ("claim", "assume", "verdict", "count"),
    [
        ("stable_count == 2 iff count == 3", None, "proved", 0),
        ("count == 3", "p > 0.7347", "proved", 0),
        ("count == 3", "p^2 > 0.5396", "refuted", 0),
        ("count == 3", "p^100 > 1/2", "proved", 1),
        ("f(x) <= x", "p == 0", "proved", 1),
    ],
)
def test_only_a_short_claim_about_counts_stays_here(processes, claim, assume, verdict, count):
    assert an.verify(CUE, claim, assume=assume).verdict == verdict
    assert len(processes) == count


@pytest.mark.parametrize(
    ("claim", "verdict", "count"),
    [("count == 1 and stable_count == 1", "proved", 0), ("count == 1", "refuted", 0)],
)
def test_a_theorem_about_two_states_stays_here_and_its_ends_are_put_back(
    processes, claim, verdict, count
):
    # With a = b = 0 every share is fixed.
    model = an.TLA(a="3/10" if verdict == "proved" else 0, K=30)
    assert an.verify(model, claim).verdict == verdict
    assert len(processes) == count


def test_what_the_list_does_not_settle_goes_on_under_the_time_limit(processes):
    # At so small a K the cells are preferred.
    assert an.verify(CUE.subs(K=5), "stable_count == 2 iff count == 3").verdict == "proved"
    assert len(processes) == 1


# The last claim is true at p = 1 for a reason of its own, which says nothing of the values nearby.
@pytest.mark.parametrize(
    "end", ["p == 1", "p^100 == 1", "p == 1 or p == 1/10"], ids=["here", "apart", "beside an end"]
)
def test_a_missed_fold_is_caught_under_a_time_limit(monkeypatch, end):
    def careless(model, claim, assumption, surveyor):
        def first_phase_alone(model, low, high):
            whole = surveyed.open_interval(low, high)
            return surveyed.PhaseList((), [(whole, surveyor(model, low, high).phases[0][1])])

        return surveyed.pieces(model, claim, assumption, first_phase_alone)

    monkeypatch.setattr(prover, "pieces", careless)
    with pytest.raises(FalseProof, match="the claim fails"):
        an.verify(CUE, f"count == 1 or {end}")


def test_work_can_shorten_its_own_time():
    def work():
        yield "proved"
        yield apart.TimeLeft(0.01)
        signal.pause()

    assert apart.last_report(work, apart.MAX_TIMEOUT) == "proved"
    assert apart.last_report(lambda: ["proved", apart.TimeLeft(0)], None) == "proved"
