"""The two controls on 30 SWE-bench Verified tasks, reverted and rebuilt on PyPI releases."""

import pytest

from pytest_eyeful import datasets, reviewers


@pytest.mark.eyeful(datasets.swe_bench(), [reviewers.every_hunk(), reviewers.most_deleted()])
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
