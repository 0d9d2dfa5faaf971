"""The retrieving baseline on real review comments of ten projects, from EYEFUL_DATA."""

import os
from pathlib import Path

import pytest

from pytest_eyeful import datasets, reviewers

COMMENTS = Path(os.environ.get("EYEFUL_DATA", ""), "review-comments/comments.rest.jsonl").resolve()
if not COMMENTS.exists():
    pytest.skip("EYEFUL_DATA has no review-comments/comments.rest.jsonl.", allow_module_level=True)

TUNE, TEST = (
    datasets.review_comments(COMMENTS, cutoff="2025-04-01", split=split, sizes=(150, 350))
    for split in ("tune", "test")
)


@pytest.mark.eyeful(TUNE, [reviewers.retrieval(floor=floor) for floor in (0.35, 0.45, 0.55, 0.65)])
def test_sweep(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)


@pytest.mark.eyeful(TEST, [reviewers.retrieval()])
def test_held_out(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
