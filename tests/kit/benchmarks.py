"""Made-up files in the benchmarks' formats, and SWE-bench's own grader."""

import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from kit import needs
from kit.repositories import write

CUTOFF = datetime(2025, 1, 1, tzinfo=UTC)
HUNK = "@@ -10,9 +20,9 @@ def total():\n def total(basket):\n-    return 0\n+    return sum(basket)"


def raw(n, hours=0, repo="o/shop", pr=None, **fields):
    return {
        "id": n,
        "pull_request_url": f"https://api.github.com/repos/{repo}/pulls/{pr or n}",
        "path": "cart.py",
        "line": None,
        "diff_hunk": HUNK,
        "body": f"Remark {n}",
        "created_at": f"{CUTOFF + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}",
        "user": {"login": "reviewer", "type": "User"},
    } | fields


PROJECTS = ("cal_dot_com", "discourse", "grafana", "keycloak", "sentry")
URL = "https://github.com/shop/shop/pull/1"


def checkout(folder, comments):
    """A made-up revision of the benchmark with one pull request."""
    files = {f"offline/golden_comments/{name}.json": [] for name in PROJECTS}
    pull_request = {"pr_title": "Change 0", "url": URL, "comments": comments}
    write(folder, files | {"offline/golden_comments/sentry.json": [pull_request]})
    return folder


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
