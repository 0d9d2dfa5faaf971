"""What a model is shown of a finding and its change."""

import json

from kit.repositories import commit, git
from kit.servers import completion

from pytest_eyeful.code_reader import CodeReader
from pytest_eyeful.model import Change, Finding
from pytest_eyeful.verify import questions


def test_neither_the_finding_nor_its_part_of_a_long_diff_is_cut(tmp_path, context, model):
    base = commit(tmp_path / "repo", {"README": ""})
    files = {name: f"{name[0]} = 1\n" * 1500 for name in ("a.py", "m.py", "z.py")}
    head = commit(repo := tmp_path / "repo", files)
    change = Change("c", "", git(repo, "diff", base, head) + "\n", repo, base, head)
    finding = Finding("It is wrong. " * 2000, "m.py", 700)
    model.answer = lambda request: completion({"reason": "So.", "disputed": False})
    with context.track_usage():
        questions.dispute(CodeReader(context.endpoints.reviewers, change), finding)
    asked = json.loads(model.requests[0].body["messages"][1]["content"])
    assert asked["finding"] == finding.message
    assert asked["diff"].count("+m = 1") == 1500
    assert asked["diff"].endswith("[The changes to other files are left out.]")
