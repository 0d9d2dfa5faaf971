"""Code Review Bench's leaderboard, replayed with intervals and paired tests. It needs no model."""

import pytest

from pytest_eyeful import datasets, judges, reviewers

TOOLS = [
    *("augment", "baz", "bugbot", "claude", "coderabbit", "copilot", "devin", "gemini"),
    *("graphite", "greptile", "greptile-v4", "kg", "propel", "qodo", "qodo-v2"),
]
PUBLISHED = [reviewers.published(tool) for tool in TOOLS]


@pytest.fixture
def judge(reviewer, subject):
    return judges.Published(reviewer.name, subject.id)


@pytest.mark.eyeful(datasets.code_review_bench(score="benchmark"), PUBLISHED)
def test_by_the_benchmarks_rule(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)


@pytest.mark.eyeful(datasets.code_review_bench(score="one-to-one"), PUBLISHED)
def test_one_to_one(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
