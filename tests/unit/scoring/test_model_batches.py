import json

import pytest
from kit.servers import completion

from pytest_eyeful import Defect, Finding, judges
from pytest_eyeful.model import Change, Review, Subject
from pytest_eyeful.scoring.by_judge import ByJudge

pytestmark = pytest.mark.usefixtures("context")

DEFECT = Defect("An empty basket divides by zero", "a.py", 10, 14)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("place", "is_asked"),
    [
        (("a.py", 10), True),
        (("a.py", 14), True),
        (("a.py", 8, 10), True),
        (("b/a.py", 12), True),
        (("a.py", 9), False),
        (("a.py", 15), False),
        (("a.py",), False),
        (("b.py", 12), False),
    ],
)
def test_no_floor_drops_a_finding_inside_the_defects_lines(model, place, is_asked, batch):
    model.answer = lambda request: completion({"reason": "One fault.", "same_issue": True})
    finding = Finding("Guard against having nothing to average", *place)
    assert judges.Model(floor=0.9, batch=batch).compare(finding, DEFECT).match == is_asked
    assert len(model.requests) == is_asked


def answering(edit=lambda answers: answers):
    """A model to which only the finding "right" is the defect."""

    def verdict(pair):
        return {"reason": f"On {pair['finding']}.", "same_issue": pair["finding"] == "right"}

    def answer(request):
        asked = json.loads(request.body["messages"][1]["content"])
        if "pairs" not in asked:
            return completion(verdict(asked))
        return completion(
            {"answers": edit([{"id": p["id"], **verdict(p)} for p in asked["pairs"]])}
        )

    return answer


def score(*messages, batch=True):
    review = Review(tuple(Finding(message, "a.py", 10) for message in messages))
    subject = Subject("s", "shop", Change("1"), (DEFECT,))
    return ByJudge(subject).score(review, judges.Model(batch=batch))


def asked(model):
    questions = (json.loads(each.body["messages"][1]["content"]) for each in model.requests)
    return ["".join(pair["finding"] for pair in each.get("pairs", [each])) for each in questions]


def test_one_call_rules_out_a_reviews_pairs_and_verdicts_are_cached_by_pair(model):
    model.answer = answering()
    batched = score("a", "b", "right")
    assert asked(model) == ["abright", "right"]
    score("b", "c", "right", "d")
    assert asked(model)[2:] == ["cd"]
    assert batched == score("a", "b", "right", batch=False)
    assert batched.found == {0}


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        (lambda answers: answers[1:], ["a"]),
        (lambda answers: [answers[0] | {"id": "1"}, answers[1]], ["a"]),
        (lambda answers: [*answers, answers[1] | {"same_issue": True}], ["b"]),
        (lambda answers: [each | {"same_issue": True} for each in answers], ["a", "b"]),
        (lambda answers: "no list", ["ab", "a", "b"]),
    ],
)
def test_a_pair_that_a_batch_does_not_rule_out_is_asked_again_alone(model, edit, again):
    model.answer = answering(edit)
    grades = score("a", "b").grades
    assert asked(model) == ["ab", *again]
    assert [(g.valid, g.verdicts[0].reason) for g in grades] == [(False, "On a."), (False, "On b.")]


def test_a_judge_that_batches_is_another_judge(model):
    assert judges.Model(batch=True).identity != judges.Model().identity
