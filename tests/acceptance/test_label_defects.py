"""A `matches` label follows its defect when the answer key changes."""

import json

import pytest
from kit import BUG

LABELS = "--eyeful-labels=labels.jsonl"
LEAK = {"description": "The receipt leaks the card number", "path": "m0.py", "line": 1}
RACE = {"description": "Two orders can take the last item", "path": "m0.py", "line": 2}
ZERO = {"description": BUG}


@pytest.fixture
def labelled(project):
    project.set_up("say(NOISE)", subjects=1)

    def labelled(*defects, **naming):
        project.subjects[0]["defects"] = list(defects)
        label = {"subject": "s0", "message": "Rename this", "label": "matches", **naming}
        return project.write({"shop.json": project.subjects, "labels.jsonl": json.dumps(label)})

    return labelled


def credited(project):
    [record] = project.records
    [grade] = record["scores"]["none"]["grades"]
    return [record["defects"][index] for index in grade["defects"]]


@pytest.mark.parametrize("key", [(LEAK, RACE), (RACE, LEAK), (ZERO, RACE, LEAK), (LEAK,)])
def test_a_description_names_its_defect_wherever_that_stands(project, labelled, key):
    labelled(*key, defect=LEAK["description"].replace(" ", "  ")).run(LABELS)
    assert credited(project) == [LEAK]


def test_a_defect_that_is_gone_is_refused(project, labelled):
    labelled(RACE, defect=LEAK["description"]).run(LABELS, status=1)
    assert f'line 1: s0 has 1 known defect, and no defect "{LEAK["description"]}"' in project.said
    assert f'"defect": "{RACE["description"]}"' in project.said


def test_a_shared_description_needs_a_place(project, labelled):
    key, defect = (LEAK, twin := LEAK | {"line": 2}), LEAK["description"]
    labelled(*key, defect=defect).run(LABELS, status=1)
    assert '"defect_path": "m0.py", "defect_line": 2' in project.said
    labelled(*key, defect=defect, defect_path="./m0.py", defect_line="2").run(LABELS)
    assert credited(project) == [twin]


def test_writing_out_a_number_scores_nothing_again(project, labelled):
    labelled(LEAK, RACE, defect=2, defect_id="the user's own").run(LABELS)
    [by_number] = project.records
    labelled(LEAK, RACE, defect=RACE["description"]).run(LABELS)
    assert project.records[0]["answers_id"] == by_number["answers_id"]


@pytest.mark.parametrize("index", [0, 1])
def test_a_finding_whose_defect_a_label_takes_gets_another_that_it_matches(
    project, labelled, index
):
    key = [{"description": BUG, "path": "m0.py", "line": line} for line in (1, 2)]
    labelled(*key, defect=BUG, defect_line=index + 1).reviewer("say(HIT, NOISE)").run(LABELS)
    grades = project.records[0]["scores"]["none"]["grades"]
    assert [grade["defects"] for grade in grades] == [[1 - index], [index]]
