"""Speed and memory, as ratios from one run.

Usage: python perf/speed.py INSPECT [PART...]

INSPECT is the `inspect` program of an environment that has inspect-ai. It runs offline, with its
mock model. The parts are: unrelated, peer, sleeping, tenfold, cached. The last downloads and
reviews the whole bugs suite once, and keeps that in .eyeful/speed.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
FINDINGS = '[{"path": "a.py", "line": 1, "message": "The total ignores the discount"}]'

EVALS = """
import pytest
from pytest_eyeful import datasets, reviewers

ALL = [reviewers.Command(f"r{{n}}", {argv!r}, env={{"N": n}}) for n in range({reviewers})]

@pytest.mark.eyeful(datasets.from_file("subjects.json"), ALL, runs={runs})
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
"""

GATED = """
import pytest
from pytest_eyeful import datasets, reviewers

MINE = reviewers.Command("mine", ["python", "review.py", "{diff}"])

@pytest.mark.eyeful(datasets.bugs(), [MINE], runs=3)
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)

@pytest.mark.xfail  # It finds so little that no margin can be decided.
@pytest.mark.eyeful_gate(reviewer="mine", margin=0.05)
def test_not_worse(decision):
    assert decision.not_worse
"""

REMOVED_CHECKS = r"""
import json, re, sys

findings = []
for text in open(sys.argv[1]):
    if text.startswith("+++ "):
        path = text[6:].strip()
    elif hunk := re.match(r"@@ \S+ \+(\d+)", text):
        line = int(hunk[1])
    elif text.startswith((" ", "+")):
        line += 1
    elif check := re.match(r"-\s*(if\b.*)", text):
        findings.append({"path": path, "line": line, "message": f"A check is gone: {check[1]}"})
print(json.dumps(findings))
"""

EMPTY = """
import pytest

@pytest.mark.parametrize("n", range({tests}))
def test_nothing(n):
    pass
"""

PEER = """
import json
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import solver
from inspect_ai.util import subprocess

@solver
def review():
    async def solve(state, generate):
        state.output.completion = (await subprocess(["/bin/echo", {findings!r}])).stdout
        return state
    return solve

@scorer(metrics=[mean(), stderr()])
def found():
    async def score(state, target):
        findings = json.loads(state.output.completion)
        return Score(value=float(any(target.text in each["message"] for each in findings)))
    return score

@task
def reviews():
    samples = [Sample(input=f"change {{n}}", target="discount") for n in range({samples})]
    return Task(samples, solver=review(), scorer=found(), epochs={runs})
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost(folder, *argv):
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(argv, cwd=folder, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"{argv} failed in {folder}"
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024)


def project(titles, reviewers, runs, argv=("/bin/echo", FINDINGS)):
    """A subject for each title, of which two in three have the defect that `argv` reports."""
    folder = Path(tempfile.mkdtemp(dir=WORK))
    history = "".join(
        f"commit refs/heads/main\ncommitter a <> 0 +0000\ndata 0\n"
        f"M 644 inline a.py\ndata <<END\ntotal = {n}\nEND\n"
        for n in range(len(titles) + 1)
    )
    subprocess.run(["git", "init", "-q", "--bare", folder / "repo"], check=True)
    git = ["git", "-C", folder / "repo"]
    subprocess.run([*git, "fast-import", "--quiet"], input=history.encode(), check=True)
    commits = subprocess.check_output([*git, "rev-list", "--reverse", "main"], text=True).split()
    subjects = [
        {"id": f"s{n}", "repo": "repo", "base": commits[n], "head": commits[n + 1], "title": title}
        | {"defects": [{"description": "It ignores the discount" if n % 3 < 2 else "A leak"}]}
        for n, title in enumerate(titles)
    ]
    (folder / "subjects.json").write_text(json.dumps(subjects))
    evals = EVALS.format(argv=list(argv), reviewers=reviewers, runs=runs)
    (folder / "test_evals.py").write_text(evals)
    return folder


def show(what, ours, theirs, unit, target):
    verdict = "met" if ours / theirs <= target else "**missed**"
    figures = f"{ours:.3g} : {theirs:.3g} {unit} | {ours / theirs:.2f} | ≤ {target}"
    print(f"| {what} | {figures} | {verdict} |", flush=True)


def unrelated():
    (folder := WORK / "unrelated").mkdir()
    (folder / "test_it.py").write_text("def test_it(): pass")
    ways = {
        "with": (),
        "without": ("-p", "no:eyeful"),
        "bare": (
            "-p",
            "no:eyeful",
            "-p",
            "no:xdist",
            "-p",
            "no:xdist.looponfail",
            "-p",
            "no:syrupy",
        ),
    }
    rounds = [
        {way: cost(folder, *PYTEST, *off).cpu for way, off in ways.items()} for _ in range(40)
    ]
    cpu = {way: statistics.median(each[way] for each in rounds) for way in ways}
    show("An unrelated run, with us : without", cpu["with"], cpu["without"], "s CPU", 1.05)
    show("The same, without xdist and syrupy too", cpu["with"], cpu["bare"], "s CPU", 1.05)


def peer():
    def ours(subjects, reviewers, runs):
        folder = project([""] * subjects, reviewers, runs)
        return cost(folder, *PYTEST, *["--eyeful-sandbox=none"] * (runs > 1))

    def theirs(samples, runs):
        folder = Path(tempfile.mkdtemp(dir=WORK))
        (folder / "job.py").write_text(PEER.format(findings=FINDINGS, samples=samples, runs=runs))
        options = ("--model=mockllm/model", "--display=none", "--max-samples=2")
        return cost(folder, os.path.abspath(sys.argv[1]), "eval", "job.py", *options)

    pairs = [(ours(1, 1, 1).cpu, theirs(1, 1).cpu) for _ in range(5)]
    medians = map(statistics.median, zip(*pairs, strict=True))
    show("One review, start to report : inspect-ai", *medians, "s CPU", 0.35)
    we, they = ours(50, 2, 30), theirs(100, 30)
    show("3,000 trivial reviews : inspect-ai", we.cpu, they.cpu, "s CPU", 0.5)
    show("Their memory : inspect-ai", we.megabytes, they.megabytes, "MB", 0.55)


def sleeping():
    dice = random.Random(1)
    seconds = [round(dice.lognormvariate(0.4, 0.8), 2) for _ in range(86)]
    argv = ("sh", "-c", "sleep $EYEFUL_TITLE; echo []")
    wall = cost(project(list(map(str, seconds)), 2, 5, argv), *PYTEST, "-n8").wall
    what = f"860 reviews that sleep {min(seconds):.1f} to {max(seconds):.0f} s, `-n 8` : ideal"
    show(what, wall, 10 * sum(seconds) / 8, "s", 1.2)


def tenfold():
    # The short run is noisy, so it goes twice before the long one and twice after.
    folders = [project([""] * subjects, 2, 5) for subjects in (86, 86, 860, 86, 86)]
    costs = [cost(folder, *PYTEST, "--eyeful-sandbox=none") for folder in folders]
    large = costs.pop(2)
    small = Cost(*map(statistics.median, zip(*costs, strict=True)))
    show("8,600 reviews : 860", large.wall, small.wall, "s", 10.5)
    show("Their memory", large.megabytes, small.megabytes, "MB", 11)
    again = (sys.executable, "-m", "pytest_eyeful", "report", ".eyeful/latest", "--out=again")
    show("Their statistics and reports : 15 s", cost(folders[2], *again).wall, 15, "s", 1)


def cached():
    folder = Path(__file__).parents[1] / ".eyeful/speed"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]")
    (folder / "review.py").write_text(REMOVED_CHECKS)
    (folder / "test_evals.py").write_text(GATED)
    (folder / "baseline.jsonl").unlink(missing_ok=True)
    cost(folder, *PYTEST, "-n2", "-k", "test_review")
    cost(folder, sys.executable, "-m", "pytest_eyeful", "baseline", "baseline.jsonl")
    reviews = len((folder / "baseline.jsonl").read_bytes().splitlines())
    (empty := WORK / "empty").mkdir()
    (empty / "test_it.py").write_text(EMPTY.format(tests=reviews))

    gated = (*PYTEST, "--eyeful-baseline=baseline.jsonl", f"--eyeful-out={WORK}/out")
    for workers in ("-n0", "-n8"):
        ways = [(folder, *gated, "--eyeful-full", workers), (empty, *PYTEST, workers)]
        rounds = [[cost(*way).wall for way in ways] for _ in range(3)]
        full, nothing = map(statistics.median, zip(*rounds, strict=True))
        what = f"{reviews:,} cached reviews and a gate, `{workers}` : as many empty tests"
        show(what, full, nothing, "s", 3)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (unrelated, peer, sleeping, tenfold, cached)}
    print("| What | Measured | Ratio | Target | |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        WORK = Path(name)
        for part in sys.argv[2:] or PARTS:
            PARTS[part]()
