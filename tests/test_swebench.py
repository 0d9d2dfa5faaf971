"""SWE-bench Verified. EYEFUL_TEST_IN_FULL=1 checks all 30 tasks, in place of one of each kind."""

import dataclasses
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from kit import commit, completion, fraction, git, needs

from pytest_eyeful import Finding, Review, datasets
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.datasets.swebench import images, sdists, tasks
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.workbench.downloads import Downloads
from pytest_eyeful.workbench.edits import Edit, to_patch
from pytest_eyeful.workbench.suites import run_tests

SOME = ["pallets__flask-5014", "django__django-16642", "sympy__sympy-23950"]
TASKS = list(sdists._recipes()) if os.environ.get("EYEFUL_TEST_IN_FULL") else SOME

GRADE = """
import json, sys, types
sys.path.insert(0, sys.argv[1])
for name in ("swebench", "swebench.harness"):  # their __init__ would load half a gigabyte
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [sys.argv[1] + "/" + name.replace(".", "/")]
from swebench.harness.grading import get_eval_report
from swebench.types import TestSpec
row = json.load(sys.stdin)
lists = (json.loads(row[name]) for name in ("FAIL_TO_PASS", "PASS_TO_PASS"))
rule = (row["log_parser"], row["eval_type"])
spec = TestSpec(row["instance_id"], "", [], row["repo"], "", *lists, *rule)
print(json.dumps(get_eval_report(spec, row | {"model_patch": "x"}, sys.argv[2], True)))
"""


def official_report(row, log, exit_code, folder):
    grader = needs(os.environ.get("EYEFUL_TEST_SWEBENCH"), "EYEFUL_TEST_SWEBENCH is not set")
    repeated = r"(test\w*) \(([\w.]+)\.\1\)"
    if not re.search(repeated, row["PASS_TO_PASS"]):  # these ids are from before Python 3.11
        log = re.sub(repeated, r"\1 (\2)", log)
    marked = f">>>>> Start Test Output\n{log}\n>>>>> End Test Output\n"
    (folder / "log").write_text(f"{marked}>>>>> Test Exit Code: {exit_code}\n")
    command = [sys.executable, "-c", GRADE, grader, folder / "log"]
    return json.loads(subprocess.check_output(command, input=json.dumps(row).encode()))


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the tasks pin wheels for 3.11")
@pytest.mark.parametrize("task", TASKS)
def test_only_the_reference_fix_resolves_and_the_official_grader_agrees(
    task, data, real_bench, tmp_path
):
    outcomes = []

    class Watched(Native):
        def run(self, job):
            outcomes.append(super().run(job))
            return outcomes[-1]

    bench = dataclasses.replace(real_bench, sandbox=Watched())
    rows = map(json.loads, (data / "swe-bench-verified/from-sdists.rows.jsonl").open())
    row = next(row for row in rows if row["instance_id"] == task)
    entries = datasets.swe_bench().entries(Sources(Downloads(bench.cache, print), ()))
    assert len(entries) == 30
    subject = next(entry for entry in entries if entry.id == task).build(bench)
    change, hidden = subject.change, subject.hidden
    files = git(change.checkout, "ls-files").split("\n")
    assert not [name for name in files if re.match("CHANGES|HISTORY|docs/releases", name)]
    (tmp_path / "tests.patch").write_text(row["test_patch"])
    git(change.checkout, "apply", "--check", tmp_path / "tests.patch")  # so it was withheld

    [defect] = subject.defects
    wrong = to_patch(change, [Edit(defect.path, "\n", "\n# No mend.\n")])
    for fix, resolved in (("", False), (wrong, False), (row["patch"], True)):
        run = run_tests(bench, change, hidden.command, [fix, hidden.patch])
        score = ByTests(subject, bench).score(Review((Finding("x", fix=fix),)))
        assert bool(score.found) == (not run.unmet(hidden)) == resolved, score
        last = outcomes.pop()
        report = official_report(row, f"{last.stdout}\n{last.stderr}", last.exit_code, tmp_path)
        assert report[task]["patch_successfully_applied"]
        assert report[task]["resolved"] == resolved
    assert score.grades[0].remark == "merely undo the whole change"


def test_every_image_task_of_the_nine_projects_has_its_official_targets(data, bench):
    chosen = [t for t in tasks.read(Downloads(bench.cache, print)) if t.repo in images.RUNNERS]
    assert (len(chosen), len({task.repo for task in chosen})) == (412, 9)
    for task in chosen:
        suite, command = images.commands_of(task)
        for added in re.findall(r"--- /dev/null\n\+\+\+ b/(\S+)", task.test_patch):
            assert added not in (suite.all or "").split()
        targets = command.removeprefix(suite.one.removesuffix("{test}"))
        assert f"{targets}\n: '>>>>> End" in task.eval_script
        assert targets or task.instance_id == "django__django-10097"


TESTS = """\
import socket, unittest
from cart import total
class Cart(unittest.TestCase):
    def test_some(self):
        self.assertEqual(total([2]), 2)
    def test_online(self):
        self.assertGreater(len(socket.if_nameindex()), 1)
"""
HIDDEN = "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
RUNNER = "import sys, unittest; sys.path[0:0] = ['.']; unittest.main(sys.argv[-1], argv=['', '-v'])"
BROKEN, FIXED = (f"def total(x):\n    return sum(x) / {n}\n" for n in ("len(x)", "(len(x) or 1)"))


@pytest.fixture(scope="module")
def rows(make_image, tmp_path_factory):
    """Two tasks in an image that keeps SWE-bench's conventions."""
    python = needs(shutil.which("python3", path="/usr/bin"), "the system has no python3")
    bed = tmp_path_factory.mktemp("testbed")
    start = {"cart.py": BROKEN, "tests/test_cart.py": TESTS, "tests/runtests.py": RUNNER}
    base = commit(bed, start | {"CHANGES.rst": "SECRET\n"})
    patches = []
    for files in ({"cart.py": FIXED}, {"tests/test_cart.py": TESTS + HIDDEN}):
        commit(bed, files)
        patches.append(git(bed, "diff", "HEAD~") + "\n")
    git(bed, "checkout", "-q", base)

    programs = {"bash": shutil.which("bash"), "git": shutil.which("git"), "python": python}
    linked = subprocess.check_output(["ldd", *programs.values()], text=True)
    trees = [(os.path.realpath(lib), lib) for lib in set(re.findall(r"(/\S+) \(0x", linked))]
    trees += [(os.path.realpath(path), f"usr/bin/{name}") for name, path in programs.items()]
    trees += [(lib, str(lib)) for lib in Path("/usr/lib").glob("python3.*")] + [(bed, "testbed")]
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"):
        origin = Path(importlib.util.find_spec(name).origin)
        place = origin.parent if origin.name == "__init__.py" else origin
        trees.append((place, f"opt/miniconda3/envs/testbed/{place.name}"))
    activate = "conda() { export PYTHONPATH=/opt/miniconda3/envs/$2; }\n"
    files = {"opt/miniconda3/bin/activate": activate}
    files["opt/miniconda3/envs/testbed/pluggy-1.dist-info/METADATA"] = "Name: pluggy\nVersion: 1\n"
    image = make_image("eyeful-test-testbed", files, ["ENV PATH=/usr/bin:/busybox"], trees)

    def row(repo, command, test):
        return {
            "instance_id": repo.replace("/", "__") + "-1",
            "repo": repo,
            "base_commit": base,
            "patch": patches[0],
            "test_patch": patches[1],
            "problem_statement": "An empty cart divides by zero\nSECRET",
            "image": image,
            "eval_script": f": '>>>>> Start Test Output'\n{command}\n: '>>>>> End Test Output'",
            "FAIL_TO_PASS": json.dumps([test.format("empty")]),
            "PASS_TO_PASS": json.dumps([test.format("some"), test.format("online")]),
            "log_parser": f"parse_log_{repo.partition('/')[2]}",
            "eval_type": "pass_and_fail",
        }

    return [
        row("django/django", "runtests.py --parallel 1 test_cart", "test_{} (test_cart.Cart)"),
        row("pallets/flask", "pytest -rA tests/test_cart.py", "tests/test_cart.py::Cart::test_{}"),
    ]


@pytest.fixture
def tasks_in_images(project, rows, monkeypatch, tmp_path):
    (tmp_path / "swe-bench-verified").mkdir()
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, tmp_path / "swe-bench-verified/test.parquet")
    monkeypatch.setenv("EYEFUL_DATA", str(tmp_path))
    return project


def test_tasks_run_in_their_images_and_a_fix_agent_serves_bare_findings(tasks_in_images, model):
    def fix_agent(request):
        asked = json.loads(request.body["messages"][1]["content"])
        assert "SECRET" not in str(asked)
        assert "or 1" not in str(asked), "it saw the diff"
        if not asked["seen"]:
            return completion({"reason": "", "edits": [], "look": [{"search": "len("}]})
        assert "cart.py:2:" in asked["seen"]["search for len("]
        edit = {"path": "cart.py", "old": "len(x)", "new": "max(len(x), 1)"}
        return completion({"reason": "", "edits": [edit]})

    model.answer = fix_agent
    project = tasks_in_images.set_up(
        dataset="datasets.swe_bench('images')", reviewers="[MINE, reviewers.every_hunk()]"
    )
    says = "import os; assert not os.path.exists('CHANGES.rst')\n"
    says += "assert 'test_empty' not in open('tests/test_cart.py').read()\n"
    says += """print('[{"message": "It divides by zero"}]')"""
    project.write({"review.py": says}).run("-n2")
    undoer, mine = project.report["results"]
    assert fraction(undoer["recall"]) == fraction(mine["recall"]) == (2, 2)
    assert (undoer["remarks"], mine["remarks"]) == (
        ["2 of 2 findings merely undo the whole change"],
        [],
    )


def test_the_official_harness_gets_predictions_and_its_reports_are_read(tasks_in_images, rows):
    dataset = "datasets.swe_bench('images', official='out')"
    project = tasks_in_images.set_up(dataset=dataset, reviewers="[reviewers.every_hunk()]")
    project.run("-k", "flask", status=1)
    assert "swebench eval" in project.said
    [prediction] = json.loads((project.path / "out/predictions-1.json").read_text()).values()
    assert prediction["model_patch"].startswith("diff --git a/cart.py b/cart.py")
    folder = "out/logs/run_evaluation/eyeful/{model_name_or_path}/{instance_id}".format(
        **prediction
    )
    for word, exit_code, found in (("FAILED", 1, 0), ("PASSED", 0, 1)):
        words = {"empty": word, "some": "PASSED", "online": "PASSED"}
        log = "\n".join(f"{w} tests/test_cart.py::Cart::test_{n}" for n, w in words.items())
        report = official_report(rows[1], log, exit_code, project.path)
        project.write({f"{folder}/report.json": report}).run("-k", "flask")
        assert fraction(project.result["recall"]) == (found, 1)
