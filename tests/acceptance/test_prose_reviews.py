"""Reviews in words: how they are split, and that no paid output is lost."""

import pytest
from kit import BUG
from kit.projects import GATE, LEXICAL, fraction
from kit.servers import completion

PROSE = ", format='prose'"
LIST = f"print(f'## Summary\\nTidy.\\n## Issues\\n- m{{n}}.py:2: {BUG}')"
RUNNING = f"print(f'It is tidy. In m{{n}}.py:2 there is a slip. {BUG}. It needs a test.')"
SPLIT = {"is_review": True, "problems": [{"sentences": [2, 3]}, {"sentences": [4]}]}


@pytest.mark.slow
def test_unread_output_is_tried_again_and_then_read_with_no_new_review(project):
    project.set_up(LIST, subjects=1).run(status=1)
    assert 'format="prose"' in project.said
    first = project.nonces
    project.run(status=1)
    assert project.nonces != first

    project.set_up(LIST, subjects=1, options=PROSE).run()
    [record] = project.records
    assert project.report["reviews"] == {"made": 0, "cached": 1}
    assert fraction(project.result["precision"]) == fraction(project.result["recall"]) == (1, 1)
    assert record["review"].get("attempts", 1) == 1
    assert record["review"]["splitter"]["name"] == "structure"
    assert "split into findings by structure in 1 review" in project.said

    project.reviewer(f"{LIST}  # edited").run()
    assert project.report["reviews"] == {"made": 1, "cached": 0}


def test_an_error_message_is_a_failed_review(project):
    project.set_up("print('Error: overloaded')", subjects=1, options=PROSE).run(status=1)
    assert (project.records[0]["status"], project.records[0]["review"]["attempts"]) == ("failed", 3)
    assert "it is an error message" in project.said


def test_the_judges_model_splits_running_text_and_its_failure_costs_no_review(project, model):
    project.set_up(RUNNING, subjects=1, options=PROSE, more=LEXICAL).run(status=1)
    assert project.records[0]["status"] == "error"

    model.answer, asked = (lambda request: completion(SPLIT)), len(model.requests)
    project.run("--eyeful-plan")
    assert len(model.requests) == asked
    project.run()
    [record] = project.records
    assert record["origin"] == "cache"
    assert [(f["message"], f.get("line")) for f in record["review"]["findings"]] == [
        (f"In m0.py:2 there is a slip. {BUG}.", 2),
        ("It needs a test.", None),
    ]
    assert record["by"]["text splitter"]["model"] == record["judging"][0]["model"] == "scripted"


def test_a_judges_own_model_is_the_one_that_splits(project, model, monkeypatch):
    monkeypatch.delenv("EYEFUL_MODEL")
    model.answer = lambda request: completion(SPLIT | {"reason": "Same.", "same_issue": True})
    more = "\n@pytest.fixture\ndef judge(): return judges.Model(model='own')\n"
    project.set_up(RUNNING, subjects=1, options=PROSE, more=more).run()
    assert project.records[0]["review"]["splitter"]["model"] == "own"


@pytest.mark.parametrize(("review", "status"), [(RUNNING, 1), (LIST, 0)], ids=["text", "list"])
def test_a_baseline_that_was_split_another_way_is_refused(
    project, model, monkeypatch, review, status
):
    monkeypatch.delenv("EYEFUL_MODEL")
    project.set_up(review, subjects=2, options=PROSE, more=LEXICAL + GATE).run()
    baseline = project.save_baseline()
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "scripted")
    model.answer = lambda request: completion(SPLIT)
    project.run(baseline, status=status)
    assert ("prose split in different ways" in project.said) == bool(status)
