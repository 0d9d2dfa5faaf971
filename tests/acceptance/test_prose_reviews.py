"""Reviews in words: which model reads them, and that no paid output is lost."""

import json

import pytest
from kit import BUG
from kit.projects import GATE, LEXICAL, fraction
from kit.servers import completion, in_turn, pointed, reading

PROSE = ", format='prose'"
WRITES = f"print(f'It is tidy.\\nm{{n}}.py:2: {BUG}\\nIt needs a test.')"
THE_HIT = reading(pointed(2, None, "m0.py", 2))
RECORDED = "[reviewers.recorded('mine', {!r}, format='prose')]"


@pytest.mark.slow
def test_unread_output_is_tried_again_and_then_read_with_no_new_review(project, model):
    project.set_up(WRITES, subjects=1, more=LEXICAL).run(status=1)
    assert 'format="prose"' in project.said
    first = project.nonces
    project.run(status=1)
    assert project.nonces != first

    model.answer = in_turn(THE_HIT)
    project.set_up(WRITES, subjects=1, options=PROSE, more=LEXICAL).run()
    assert project.report["reviews"] == {"made": 0, "cached": 1}
    assert fraction(project.result["precision"]) == fraction(project.result["recall"]) == (1, 1)
    assert project.records[0]["review"].get("attempts", 1) == 1
    assert "prose was read by scripted in 1 review" in project.said

    project.reviewer(f"{WRITES}  # edited").run()
    assert project.report["reviews"] == {"made": 1, "cached": 0}


def test_with_no_model_no_review_is_made(project):
    listed = "[reviewers.every_hunk(), reviewers.Command('a', ['true'], format='prose')]"
    project.set_up(subjects=2, reviewers=listed).run(status=2)
    assert "Reviewer a answers in prose, which only a model can read" in project.said
    assert not list(project.path.glob(".eyeful/cache/reviews/**/*.json"))


def test_an_error_message_is_a_failed_review(project, model):
    model.answer = in_turn(reading(kind="notice", shown_by=1))
    project.set_up("print('Error: overloaded')", subjects=1, options=PROSE).run(status=1)
    assert (project.records[0]["status"], project.records[0]["review"]["attempts"]) == ("failed", 3)
    assert "no finished review, as scripted reads it: Error: overloaded" in project.said


def test_the_models_failure_costs_no_review(project, model):
    project.set_up(WRITES, subjects=1, options=PROSE, more=LEXICAL).run(status=1)
    assert project.records[0]["status"] == "error"
    assert "It was reading the reviewer's prose. To do without that, have" in project.said

    model.answer = in_turn(reading(pointed(2, None, "m0.py", 2), pointed(3)))
    asked = len(model.requests)
    project.run("--eyeful-plan")
    assert len(model.requests) == asked
    project.run()
    [record] = project.records
    assert record["origin"] == "cache"
    assert [(f["message"], f.get("line")) for f in record["review"]["findings"]] == [
        (f"m0.py:2: {BUG}", 2),
        ("It needs a test.", None),
    ]
    assert record["by"]["prose reader"]["model"] == record["judging"][0]["model"] == "scripted"


def test_a_judges_own_model_is_the_one_that_reads(project, model, monkeypatch):
    monkeypatch.delenv("EYEFUL_MODEL")
    model.answer = in_turn(THE_HIT, completion({"reason": "Same.", "defects": [1]}))
    more = "\n@pytest.fixture\ndef judge(): return judges.Model(model='own')\n"
    project.set_up(WRITES, subjects=1, options=PROSE, more=more).run()
    assert project.records[0]["review"]["splitter"]["model"] == "own"


@pytest.mark.parametrize(("reads_now", "status"), [("first", 0), ("second", 1)])
def test_a_baseline_that_another_model_read_is_refused(
    project, model, monkeypatch, reads_now, status
):
    model.answer = in_turn(reading(pointed(2)))
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "first")
    project.set_up(WRITES, subjects=2, options=PROSE, more=LEXICAL + GATE).run()
    baseline = project.save_baseline()
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", reads_now)
    project.run(baseline, status=status)
    assert ("prose read by another model" in project.said) == bool(status)


def test_a_baseline_that_the_old_rules_read_opens_and_is_refused(project):
    project.set_up(subjects=2, more=GATE).run()
    baseline, file = project.save_baseline(), project.path / "baseline.jsonl"
    rules = '"by":{"list splitter":{"name":"structure","version":"1"},'
    file.write_text(file.read_text().replace('"by":{', rules))
    project.run(baseline, status=1)
    assert "read by the rules of an earlier release" in project.said


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("said", {"said/s0.md": f"Tidy.\nm0.py:2: {BUG}", "said/.DS_Store": "x"}),
        ("said", {"said/s0.run1.txt": f"\ufeffTidy.\r\nm0.py:2: {BUG}\r\n"}),
        ("said.csv", {"said.csv": f'subject,text\ns0,Tidy.\ns0,"m0.py:2: {BUG}"\n'}),
        ("a.jsonl", {"a.jsonl": json.dumps({"subject": "s0", "text": f"Tidy.\nm0.py:2: {BUG}"})}),
    ],
)
def test_saved_prose_is_replayed(project, model, path, files):
    model.answer = in_turn(THE_HIT)
    project.set_up(subjects=1, reviewers=RECORDED.format(path), more=LEXICAL).write(files).run()
    assert fraction(project.result["recall"]) == (1, 1)
    assert project.records[0]["review"]["findings"][0]["message"] == f"m0.py:2: {BUG}"


def test_the_columns_of_a_saved_comment_give_its_place(project, model):
    model.answer = in_turn(reading(pointed(3, None, "m0.py", 2, line_piece=1)))
    project.set_up(subjects=1, reviewers=RECORDED.format("said.csv"), more=LEXICAL)
    project.write({"said.csv": f'subject,Path,line,text\ns0,m0.py,2,"{BUG}"\n'}).run()
    assert project.records[0]["review"]["findings"] == [
        {"message": BUG, "path": "m0.py", "line": 2}
    ]


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("said", "has no run 1 of s0 in said"),
        ("said/s1.md", "Name it after its subject, and pass its folder"),
        ("empty", "holds no review"),
    ],
)
def test_saved_prose_that_is_lacking_is_no_clean_review(project, model, path, told):
    project.set_up(subjects=1, reviewers=RECORDED.format(path))
    project.write({"said/s1.md": "Tidy.", "empty/notes.pdf": ""}).run(status=1)
    assert told in project.said
