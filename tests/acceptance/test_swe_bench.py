"""SWE-bench Verified, on made-up tasks in an image that keeps its conventions."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest
from kit import digest, needs
from kit.benchmarks import official_report
from kit.projects import fraction
from kit.repositories import commit, git
from kit.servers import completion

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
    # The version of a scorer with a fix agent, pinned as those in test_cache_keys.py are.
    version = digest("4f43bd620d5699affde5bfec1e456f18", digest("scripted", f"{model.url}/v1", []))
    assert project.records[0]["by"]["scorer"]["version"] == version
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
