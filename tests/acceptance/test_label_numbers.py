"""A label that gives only a number never credits another defect than it did."""

import json
import shutil

import pytest
from kit.projects import GATE

LABELS = "--eyeful-labels=labels.jsonl"
LEAK = {"description": "The receipt leaks the card number"}
RACE = {"description": "Two orders can take the last item"}
ZERO = {"description": "An empty cart divides by zero"}


def set_up(project, *defects, more=""):
    project.set_up("say(NOISE)", subjects=1, more=more, options=", deterministic=True")
    label = {"subject": "s0", "message": "Rename this", "label": "matches", "defect": 1}
    return with_key(project.write({"labels.jsonl": json.dumps(label)}), *defects)


def with_key(project, *defects):
    project.subjects[0]["defects"] = list(defects)
    return project.write({"shop.json": project.subjects})


@pytest.mark.slow
@pytest.mark.parametrize("key", [(RACE, LEAK), (RACE,), (ZERO, LEAK, RACE)])
@pytest.mark.parametrize("witness", ["cache", "runs", "baseline"])
def test_a_number_that_has_moved_is_refused_each_time(project, witness, key):
    set_up(project, LEAK, RACE, more=GATE * (witness == "baseline")).run(LABELS)
    options = [project.save_baseline()] if witness == "baseline" else []
    for folder in {"cache", "runs"} - {witness}:
        shutil.rmtree(project.path / ".eyeful" / folder)
    for _ in range(3):
        with_key(project, *key).run(LABELS, *options, status=1)
        assert f'It was: "defect": "{LEAK["description"]}"' in project.said


def test_a_number_stands_while_it_names_the_same_defect(project):
    set_up(project, LEAK, RACE).run(LABELS)
    with_key(project, LEAK | {"path": "m0.py", "line": 2}, ZERO, RACE).run(LABELS)
    assert project.records[0]["scores"]["none"]["grades"][0]["defects"] == [0]
