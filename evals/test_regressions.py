"""The main job: three reviewers that need no model, on 30 real bugs and 6 clean changes."""

import pytest

from pytest_eyeful import datasets, reviewers

REVIEWERS = [reviewers.ruff(), reviewers.every_hunk(), reviewers.most_deleted()]


@pytest.mark.eyeful(datasets.regressions(score="tests"), REVIEWERS)
def test_review(subject, reviewer, judge, scorer, snapshot):
    review = reviewer.review(subject.change)
    score = scorer.score(review, judge)
    # These reviewers are deterministic, so a changed score is a changed product.
    assert f"{score.valid} valid, {len(score.found)} found" == snapshot


@pytest.mark.eyeful_gate
@pytest.mark.parametrize("metric", ["precision", "recall"])
@pytest.mark.parametrize("name", ["every-hunk", "most-deleted"])
def test_no_regression(results, baseline, name, metric):
    change = results.compare(baseline, reviewer=name, metric=metric, alpha=0.025)
    assert not change.regressed
