"""Does a planned panel of experts find more than one agent with the same model (RQ1)? What share of
findings is valid under each kind of verification (RQ2)? What does execution lose and cost (RQ3)?

It skips where no model is named. To see what it would run:
pytest evals/test_study.py -n 8 --eyeful-plan
"""

import pytest

from pytest_eyeful import datasets, reviewers

ARMS = [reviewers.panel(), reviewers.single(), reviewers.fixed()]
RUNS = {"panel": 3, "single": 3, "fixed": 1}


@pytest.mark.eyeful(datasets.regressions(score="tests"), ARMS, runs=RUNS)
def test_review(subject, reviewer, verifier, judge, scorer):
    review = reviewer.review(subject.change)
    review = verifier.verify(review)
    scorer.score(review, judge)
