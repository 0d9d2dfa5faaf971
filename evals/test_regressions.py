"""The main job: three reviewers that need no model, on 30 real bugs and 6 clean changes."""

import pytest

from pytest_eyeful import datasets, reviewers

REVIEWERS = [
    make(deterministic=True)
    for make in (reviewers.ruff, reviewers.every_hunk, reviewers.most_deleted)
]


@pytest.mark.eyeful(datasets.regressions(score="tests"), REVIEWERS)
def test_review(subject, reviewer, judge, scorer, snapshot):
    review = reviewer.review(subject.change)
    score = scorer.score(review, judge)
    # These reviewers are deterministic, so a changed score is a changed product.
    assert f"{score.valid} valid, {len(score.found)} found" == snapshot


@pytest.mark.eyeful_gate(reviewer="every-hunk", margin=0)
def test_every_hunk_is_not_worse(decision):
    assert decision.not_worse


@pytest.mark.eyeful_gate(reviewer="most-deleted", margin=0)
def test_most_deleted_is_not_worse(decision):
    assert decision.not_worse
