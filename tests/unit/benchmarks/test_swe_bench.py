"""SWE-bench Verified. EYEFUL_TEST_IN_FULL=1 checks all 30 tasks, in place of the quickest."""

import dataclasses
import json
import re
import sys

import msgspec
import pytest
from kit import IN_FULL
from kit.benchmarks import official_report
from kit.repositories import commit, git

from pytest_eyeful import Defect, EyefulError, Finding, Review, datasets
from pytest_eyeful.benchmarks.swe_bench import images
from pytest_eyeful.benchmarks.swe_bench.harness import ByHarness
from pytest_eyeful.model import HiddenTests
from pytest_eyeful.repo.edits import Edit, to_patch
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.subjects.commits import Commits, build
from pytest_eyeful.subjects.dataset import Sources
from pytest_eyeful.testruns.run import run_tests

SOME = ["pallets__flask-5014"]
RECIPES = json.loads((SHIPPED_ANSWERS / "swe-bench.json").read_text())["tasks"]
EVERY = [recipe["instance_id"] for recipe in RECIPES]
TASKS = EVERY if IN_FULL else SOME


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the tasks pin wheels for 3.11")
@pytest.mark.parametrize("task", TASKS)
def test_only_the_reference_fix_resolves_and_the_official_grader_agrees(
    task, data, real_context, tmp_path
):
    outcomes = []

    class Watched(Native):
        def run(self, job):
            outcomes.append(super().run(job))
            return outcomes[-1]

    context = dataclasses.replace(real_context, sandbox=Watched())
    rows = map(json.loads, (data / "swe-bench-verified/from-sdists.rows.jsonl").open())
    row = next(row for row in rows if row["instance_id"] == task)
    entries = datasets.swe_bench().entries(Sources(Downloads(context.cache, print), ()))
    assert len(entries) == 30
    subject = next(entry for entry in entries if entry.id == task).build(context)
    change, hidden = subject.change, subject.hidden
    files = git(change.checkout, "ls-files").split("\n")
    assert not [name for name in files if re.match("CHANGES|HISTORY|docs/releases", name)]
    (tmp_path / "tests.patch").write_text(row["test_patch"])
    git(change.checkout, "apply", "--check", tmp_path / "tests.patch")  # so it was withheld

    [defect] = subject.defects
    wrong = to_patch(change, [Edit(defect.path, "\n", "\n# No mend.\n")])
    for fix, resolved in (("", False), (wrong, False), (row["patch"], True)):
        run = run_tests(context, change, hidden.command, [fix, hidden.patch])
        score = ByTests(subject, context).score(Review((Finding("x", fix=fix),)))
        assert bool(score.found) == (not run.unmet(hidden)) == resolved, score
        last = outcomes.pop()
        report = official_report(row, f"{last.stdout}\n{last.stderr}", last.exit_code, tmp_path)
        assert report[task]["patch_successfully_applied"]
        assert report[task]["resolved"] == resolved
    assert score.grades[0].remark == "merely undo the whole change"


def test_every_image_task_of_the_nine_projects_has_its_official_targets(data, context):
    chosen = images.choose(Downloads(context.cache, print))
    assert (len(chosen), len({task.repo for task in chosen})) == (405, 9)
    offline = [task.instance_id[-4:] for task in chosen if task.project == "requests"]
    assert offline == ["1142", "2931", "5414", "6028"]
    for task in chosen:
        suite, command = images.commands_of(task)
        for added in re.findall(r"--- /dev/null\n\+\+\+ b/(\S+)", task.test_patch):
            assert added not in (suite.all or "").split()
        targets = command.removeprefix(suite.one.removesuffix("{test}"))
        assert f"{targets}\n: '>>>>> End" in task.eval_script
        assert targets
        assert "setup.py install" not in task.eval_script


def test_one_pass_exports_every_fix_for_the_official_harness(context, tmp_path):
    base, head = (commit(tmp_path / "shop", {"a.py": f"x = {n}\n"}) for n in (0, 1))
    task = Commits("task", "shop", str(tmp_path / "shop"), base, head, (Defect("Wrong", "a.py"),))
    subject = msgspec.structs.replace(build(task, context), hidden=HiddenTests("", "", ("t",)))
    fixes = (to_patch(subject.change, [Edit("a.py", "1", new)]) for new in "23")
    review = Review(tuple(Finding("Wrong", fix=fix) for fix in fixes))
    with pytest.raises(EyefulError, match="Exported for the official harness"):
        ByHarness(subject, context, folder=tmp_path / "out").score(review)
    exported = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("out/*.json"))]
    assert [each["task"]["model_patch"][-7:] for each in exported] == ["+x = 2\n", "+x = 3\n"]
