"""Optional defects, the augmented rule, and precision by severity."""

import json

import pytest
from kit import BUG
from kit.projects import LEXICAL, fraction
from kit.repositories import commit, git
from kit.servers import completion

EXTRA = "The function has no docstring to explain its argument"
SAYS_EXTRA = f"NOISE | {{'message': {EXTRA!r}}}"


def test_an_optional_defect_counts_neither_way(project):
    project.set_up(f"say(HIT, {SAYS_EXTRA}) if n == 0 else say(HIT, NOISE)", subjects=2)
    for number, subject in enumerate(project.subjects):
        subject["defects"].append({"path": f"m{number}.py", "description": EXTRA, "optional": True})
    project.write({"shop.json": project.subjects}).run()
    assert (fraction(project.result["precision"]), fraction(project.result["recall"])) == (
        (2, 3),
        (2, 2),
    )
    assert "Unconfirmed" in project.records[1]["scores"]["none"]["grades"][1]["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(("cell", "known"), [("TRUE", 1), ("yes", 1), ("", 2), ("FALSE", 2)])
def test_optional_in_a_spreadsheet(project, cell, known):
    [subject] = project.set_up(subjects=1, dataset="datasets.from_file('shop.csv')").subjects
    start = ",".join(subject[name] for name in ("id", "repo", "base", "head", "title"))
    rows = [
        "id,repo,base,head,title,description,Optional",
        f"{start},{BUG},",
        f"{start},{EXTRA},{cell}",
    ]
    project.write({"shop.csv": "\n".join(rows)}).run()
    assert fraction(project.result["recall"]) == (1, known)
    project.write({"shop.csv": "\n".join([*rows[:2], f"{start},{EXTRA},maybe"])}).run(status=2)
    assert "line 3: `optional` must be true or false" in project.said


@pytest.mark.slow
def test_scored_by_tests_an_optional_defect_counts_neither_way(project, tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    base, head = (commit(repo, {"m0.py": f"x = {value}\n"}) for value in (1, 2))
    commit(repo, {"test_m.py": "import m0\ndef test_x(): assert m0.x == 1\n"})
    hidden = {"patch": git(repo, "diff", "HEAD~") + "\n", "command": "python -m pytest"}
    fix = git(repo, "diff", head, base) + "\n"
    dataset = "datasets.from_file('shop.json', score='tests')"
    project.set_up(
        f"say(HIT | {{'fix': {fix!r}}}, {SAYS_EXTRA}, NOISE)", subjects=1, dataset=dataset
    )
    subject = project.subjects[0] | {"repo": str(repo), "base": base, "head": head}
    subject["defects"] = [{"description": BUG}, {"description": EXTRA, "optional": True}]
    subject["hidden"] = hidden | {"fail_to_pass": ["test_m.py::test_x"]}
    project.write({"shop.json": [subject]}).run()
    assert (fraction(project.result["precision"]), fraction(project.result["recall"])) == (
        (1, 2),
        (1, 1),
    )


def test_augmented_credits_a_true_finding_once_and_leaves_recall_alone(project, model):
    def classify(request):
        asked = json.loads(request.body["messages"][1]["content"])
        assert "def total(x)" in str(asked["seen"])
        return completion({"reason": "I read it.", "valid": "docstring" in asked["finding"]})

    model.answer = classify
    again = f"NOISE | {{'message': {EXTRA + ' at all'!r}}}"
    dataset = "datasets.from_file('shop.json', score='augmented')"
    project.set_up(
        f"say(HIT, {SAYS_EXTRA}, {again}, NOISE)", subjects=1, dataset=dataset, more=LEXICAL
    )
    project.run()
    assert (fraction(project.result["precision"]), fraction(project.result["recall"])) == (
        (2, 4),
        (1, 1),
    )
    assert len(model.requests) == 2
    assert "classified by scripted" in project.said


def test_precision_is_given_by_the_reviewers_own_severity(project):
    project.set_up(
        "say(HIT | {'severity': 'error'}, NOISE | {'severity': 'Low'})", subjects=2
    ).run()
    by_severity = project.result["precision_by_severity"]
    assert {name: fraction(each) for name, each in by_severity.items()} == {
        "high": (2, 2),
        "low": (0, 2),
    }
    assert "Precision by the reviewer's own severity" in project.said
