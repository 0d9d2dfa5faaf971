"""Gates in real pytest runs. The causes for refusing records are in unit/stats."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import execnet
import pytest
from kit.projects import GATE, cli, fraction

GOOD, WORSE = "say(HIT)", "say(HIT) if n == 0 else say(NOISE)"
PRECISION, RECALL = "test_no_regression[precision]", "test_no_regression[recall]"
both_ways = pytest.mark.parametrize("workers", ["-n0", "-n2"])


@pytest.fixture
def gated(project):
    project.set_up(GOOD, subjects=4, runs=3, more=GATE).run()
    project.baseline = project.save_baseline()
    return project


@pytest.mark.slow
@both_ways
def test_a_regression_is_red_everywhere(gated, workers, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(gated.path / "summary.md"))
    gated.reviewer(WORSE).run(gated.baseline, workers, status=1).assert_outcomes(12, failed=2)
    outcome, message = gated.junit[RECALL]
    assert outcome == "failure"
    for text in (gated.said, message, gated.read("report.md")):
        assert "recall of mine regressed" in text
        assert "-75.0 [" in text
        assert "p < 0.001" in text.replace("&lt;", "<")
        assert "s1: The total ignores" in text
        assert "Rename this" in text
    assert gated.read("report.md").startswith("## ❌ Failed: precision of mine, recall of mine")
    assert (gated.path / "summary.md").read_text().strip() == gated.read("report.md").strip()
    assert gated.output.count("collected") <= 1


@pytest.mark.slow
def test_a_pass_says_what_it_could_have_caught(gated):
    gated.run(gated.baseline, "-k", "shop:", "-n2").assert_outcomes(passed=8)
    assert "on 2 subjects" in gated.said
    assert f"INCONCLUSIVE {RECALL}" in gated.said
    assert "To catch 5 points takes" in (gated.path / "junit.xml").read_text()
    assert "Inconclusive" in gated.read("report.md").splitlines()[0]


def test_without_a_baseline_the_gate_skips_but_a_missing_one_fails(project):
    project.set_up(subjects=1, more=GATE).run()
    assert project.junit[RECALL][0] == "skipped"
    assert "pytest-eyeful baseline" in project.said
    assert "no gate ran" in project.read("report.md")
    project.write({"broken.jsonl": "<<<<<<< HEAD\n"})
    for name, cause in (("absent.jsonl", "No such file"), ("broken.jsonl", "line 1")):
        project.run(f"--eyeful-baseline={name}", status=1)
        assert project.junit[RECALL][0] == "failure"
        assert cause in project.junit[RECALL][1]


@pytest.mark.slow
@both_ways
def test_a_gate_with_no_records_never_passes(project, workers):
    vacuous = "@pytest.mark.eyeful_gate\ndef test_gate(): pass"
    project.set_up(subjects=1, more=vacuous)
    project.run("-k", "nothing", workers, status=5)
    assert project.junit["test_gate"][0] == "skipped"
    project.run("test_evals.py::test_gate", workers, status=1)
    assert "No review ran" in project.junit["test_gate"][1]
    project.run("-m", "not eyeful_gate", workers).assert_outcomes(passed=1)


@pytest.mark.slow
def test_last_failed_cannot_turn_a_regression_green(gated):
    gated.reviewer(WORSE).run(gated.baseline, status=1)
    gated.run(gated.baseline, "--lf", status=1)


def test_a_deselected_reviewer_skips_and_a_misspelt_one_fails(project):
    more = """
        @pytest.mark.eyeful_gate
        @pytest.mark.parametrize("name", ["mine", "every-hunk", "mien"])
        def test_floor(results, name):
            assert results.of(name).recall.value >= 0.9
    """
    project.set_up(subjects=1, reviewers="[MINE, reviewers.every_hunk()]", more=more)
    project.run("-k", "mine", status=1)
    outcomes = [project.junit[f"test_floor[{name}]"][0] for name in ("mine", "every-hunk", "mien")]
    assert outcomes == ["passed", "skipped", "failure"]
    project.run("--collect-only", "-q")
    assert "test_floor[mine]" in project.output


@pytest.mark.slow
def test_a_dead_worker_fails_the_gate(gated):
    crash = """
import os
def pytest_runtest_call(item):
    if "r2-shop:s1" in item.name:
        os._exit(9)
"""
    gated.write({"conftest.py": crash}).run(gated.baseline, "-n2", status=1)
    assert "lacks the records of 1 of 12 reviews" in gated.junit[RECALL][1]
    assert not gated.report["complete"]
    assert fraction(gated.result["recall"]) == (3, 3)


@pytest.mark.slow
def test_a_judge_error_fails_the_gate(gated):
    judge = """
import pytest
class Broken:
    def compare(self, finding, defect):
        raise OSError("judge is down")
@pytest.fixture
def judge():
    return Broken()
"""
    gated.write({"conftest.py": judge}).run(gated.baseline, "--tb=no", status=1)
    assert "judge is down" in gated.junit[RECALL][1]
    assert gated.result["recall"]["value"] is None


@pytest.mark.parametrize(
    ("stop", "arguments", "status"),
    [("raise KeyboardInterrupt", [], 2), ("assert 0", ["-x"], 1), ("assert 0", ["-x", "-n2"], 2)],
)
def test_a_stopped_run_is_marked_partial(project, stop, arguments, status):
    hook = f"def pytest_runtest_call(item):\n    if 's1' in item.name: {stop}"
    project.set_up(more=GATE).write({"conftest.py": hook}).run(*arguments, status=status)
    assert not project.report["complete"]
    assert "Partial run" in project.read("report.md").splitlines()[0]
    assert cli("baseline", "baseline.jsonl", cwd=project.path).returncode == 1


@pytest.mark.slow
@both_ways
def test_with_reruns_each_review_counts_once(project, workers):
    flaky = """
import pathlib, pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if not (seen := pathlib.Path(item.name.replace("/", ""))).exists():
        seen.touch()
        assert 0
"""
    project.set_up().write({"conftest.py": flaky})
    project.run("-p", "pytest_rerunfailures", "--reruns=1", workers)
    assert "3 rerun" in project.said
    assert fraction(project.result["precision"]) == (3, 3)
    assert len(project.records) == 3


@pytest.mark.slow
def test_lost_reviews_can_be_left_to_the_allowance(project):
    project.set_up("sys.exit(1) if (n, run) == (0, 1) else say(HIT)", subjects=7, runs=3, more=GATE)
    body = "scorer.score(reviewer.review(subject.change), judge)"
    lenient = f"try: {body}\n    except ReviewLost as lost: pytest.xfail(str(lost))"
    evals = (project.path / "test_evals.py").read_text().replace(body, lenient)
    project.write({"test_evals.py": evals}).run()
    project.run(baseline := project.save_baseline()).assert_outcomes(passed=22, xfailed=1)
    project.reviewer("sys.exit(1) if n == 0 else say(HIT)").run(baseline, status=1)
    assert "3 failed and 0 were excluded, and the allowance is 5%" in project.junit[RECALL][1]


@pytest.mark.slow
def test_a_baseline_is_stable_and_keeps_unselected_subjects(gated):
    file = gated.path / "baseline.jsonl"
    first = file.read_text()
    gated.run("--eyeful-fresh", "-n2")
    gated.save_baseline()
    assert file.read_text() == first
    assert str(gated.path) not in first
    assert len(first) < 12 * 1000
    gated.reviewer(WORSE).run("-k", "s1")
    gated.save_baseline()
    changed = set(file.read_text().splitlines()) - set(first.splitlines())
    assert (len(changed), len(file.read_text().splitlines())) == (3, 12)


@pytest.mark.slow
def test_three_merged_shards_equal_one_run_and_can_be_gated(gated):
    gated.reviewer(WORSE).run()
    whole = gated.report
    for index in (1, 2, 3):
        gated.run(gated.baseline, f"--eyeful-shard={index}/3", f"--eyeful-out=shard{index}")
        assert gated.junit[RECALL][0] == "skipped"

    def merge(*shards):
        return cli("report", *(f"shard{n}" for n in shards), "--out", "merged", cwd=gated.path)

    assert "Shard 1/3 is doubled" in merge(1, 1, 2, 3).stderr
    short = merge(1, 3)
    assert (short.returncode, "missing shard 2/3" in " ".join(short.stdout.split())) == (1, True)
    gated.run(gated.baseline, "--eyeful-records=merged", status=1)
    assert "lacks the records of 3" in gated.junit[RECALL][1]

    assert merge(3, 1, 2).returncode == 0
    shutil.rmtree(gated.path / ".eyeful/cache")
    gated.run(gated.baseline, "--eyeful-records=merged", "-n2", status=1).assert_outcomes(failed=2)
    assert "regressed" in gated.junit[RECALL][1]
    none = {"made": 0, "cached": 0}
    assert gated.report == whole | {"gates": ANY, "baseline": "baseline.jsonl", "reviews": none}
    assert not (gated.path / ".eyeful/cache/subjects").exists()


def test_a_shard_with_no_subject_is_green_and_merges(project):
    project.set_up(subjects=1)
    for index in (1, 2):
        project.run(f"--eyeful-shard={index}/2", f"--eyeful-out=shard{index}")
    assert cli("report", "shard1", "shard2", "--out", "all", cwd=project.path).returncode == 0


@pytest.mark.slow
def test_remote_workers_that_share_no_files_give_the_same_report(gated, tmp_path_factory):
    gated.reviewer(WORSE).run(gated.baseline, status=1)
    local = gated.figures
    remote = tmp_path_factory.mktemp("remote")
    for name in ("test_evals.py", "review.py", "shop.json"):
        shutil.copy(gated.path / name, remote)
    shutil.rmtree(gated.path / ".eyeful")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    script = Path(execnet.__file__).parent / "script/socketserver.py"
    command = [sys.executable, "-u", script, address]
    with subprocess.Popen(command, cwd=remote, stdout=subprocess.PIPE) as gateway:
        try:
            gateway.stdout.readline()
            proxy = f"id=far//socket={address}//chdir={remote}"
            gated.run(gated.baseline, "-d", "--px", proxy, "--tx", "2*popen//via=far", status=1)
        finally:
            gateway.kill()
    assert gated.figures == local
    assert (remote / ".eyeful/cache/reviews").is_dir()
    assert not (gated.path / ".eyeful/cache/reviews").exists()


def test_an_empty_baseline_option_is_refused(project):
    project.set_up(more=GATE).run("--eyeful-baseline=", status=4)
    assert "--eyeful-baseline is empty" in project.said


def test_a_failed_run_does_not_replace_a_good_baseline(project):
    project.set_up(subjects=1).run()
    project.save_baseline()
    good = (project.path / "baseline.jsonl").read_text()
    project.reviewer("sys.exit(1)").run(status=1)
    assert "no gate would accept" in cli("baseline", "baseline.jsonl", cwd=project.path).stderr
    assert (project.path / "baseline.jsonl").read_text() == good
