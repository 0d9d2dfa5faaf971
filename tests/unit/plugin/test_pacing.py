"""Simulated workers, which finish their reviews in any order."""

from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful.model import Trial
from pytest_eyeful.plugin.pacing import Course, Pacer

TRIALS = [Trial("shop", "judge", "mine", f"s{n}", 1, "shop", 1, 1) for n in range(40)]
LOOKS = (5, 12, 25, 40)


def simulate(workers, deciding_look, dice, queue):
    """The reviews that were made, the looks that were taken, and how many ran at once at most."""
    looked, made, running, most = [], [], {}, 0

    def is_settled(reviews):
        assert set(TRIALS[:reviews]) <= set(made)
        looked.append(reviews)
        return reviews == deciding_look

    pacer = Pacer({TRIALS[0].series: Course(TRIALS, LOOKS, is_settled)})
    free, queue, waiting = deque(range(workers)), deque(queue), set()
    for worker in free:
        pacer.join(worker)

    def answered(worker, trial, needed):
        waiting.remove(worker)
        running.update({worker: trial}) if needed else free.append(worker)

    while free or running:
        while free:
            worker = free.popleft()
            if queue:
                waiting.add(worker)
                trial = queue.popleft()
                pacer.ask(worker, trial, lambda needed, w=worker, t=trial: answered(w, t, needed))
            else:
                pacer.leave(worker)
        most = max(most, len(running))
        if running:
            free.append(worker := dice.choice(sorted(running)))
            made.append(trial := running.pop(worker))
            pacer.finish(trial)
    assert not waiting
    return made, looked, most


@given(st.integers(1, 8), st.sampled_from(LOOKS), st.randoms())
def test_all_workers_are_busy_and_each_wastes_at_most_one_review(workers, deciding_look, dice):
    made, looked, most = simulate(workers, deciding_look, dice, TRIALS)
    assert set(TRIALS[:deciding_look]) <= set(made)
    assert len(made) <= deciding_look + (workers if workers > 1 else 0)
    assert looked == [look for look in LOOKS[:-1] if look <= deciding_look]
    assert most == workers


@pytest.mark.slow
@given(st.integers(1, 4), st.permutations(TRIALS), st.randoms())
def test_items_in_another_order_still_reach_the_decision(workers, queue, dice):
    made, looked, _ = simulate(workers, 12, dice, queue)
    assert set(TRIALS[:12]) <= set(made)
    assert looked == [5, 12]
