"""The main job: a model's recorded review beside the controls, on 60 subjects of the bugs suite."""

import pytest

from pytest_eyeful import datasets, reviewers

# A language model made these findings from the diffs alone. docs/suite.md has the method.
MODEL = reviewers.recorded("a-model", "evals/model_review.jsonl", deterministic=True)
CONTROLS = [
    make(deterministic=True)
    for make in (reviewers.every_hunk, reviewers.vague, reviewers.wrong_reason)
]


@pytest.mark.eyeful(datasets.bugs(sample=60), [MODEL, *CONTROLS])
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)


@pytest.mark.eyeful_gate(reviewer="a-model", margin=0)
def test_the_model_is_not_worse(decision):
    assert decision.not_worse


# A baseline is scored again by today's judge and keys, so only a fixed bar shows them get worse.
@pytest.mark.eyeful_gate
def test_the_model_keeps_its_credit(results):
    assert results.of("a-model").recall.value >= 85 / 168


@pytest.mark.eyeful_gate
@pytest.mark.parametrize("control", [each.name for each in CONTROLS])
def test_a_control_finds_less_than_the_model(results, control):
    assert results.of(control).recall.high < results.of("a-model").recall.low
