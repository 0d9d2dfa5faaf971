"""Ways in which a worse reviewer could get a green build through its baseline."""

import signal
import subprocess
import sys

import pytest
from kit.processes import eventually
from kit.projects import GATE, cli

WORSE = "say(HIT) if n == 0 else say(NOISE)"
RECALL = "test_no_regression[recall]"
TOLERANT = "try: {}\n    except ReviewLost as lost: pytest.xfail(str(lost))"


@pytest.fixture
def gated(project):
    project.set_up(subjects=3, runs=1, more=GATE).run("--eyeful-out=first")
    return project


def cause(project):
    outcome, message = project.junit[RECALL]
    assert outcome == "failure"
    return message


@pytest.mark.slow
def test_a_baseline_of_too_few_subjects_fails(gated):
    gated.run("-k", "s0", "--eyeful-out=one")
    gated.run("--eyeful-baseline=one", status=1)
    assert "the baseline lacks 2 of this run's 3 subjects" in cause(gated)
    gated.run("--eyeful-baseline=one", "-k", "s0")


def test_a_baseline_that_was_cut_short_fails_even_on_the_subjects_it_has(gated):
    records = gated.path / "first/records.jsonl"
    records.write_text(records.read_text().splitlines(keepends=True)[0])
    gated.run("--eyeful-baseline=first", "-k", "s0", status=1)
    assert "The baseline is a partial run. The records lack 2 of 3" in cause(gated)


@pytest.mark.slow
def test_subjects_that_left_the_dataset_fail_until_the_baseline_is_saved_again(gated):
    gated.run()
    baseline = gated.save_baseline()
    gated.run(baseline, "-k", "s0")
    gated.write({"shop.json": gated.subjects[:1]}).run(baseline, status=1)
    assert "no longer holds 2 subjects of the baseline: s1, s2" in cause(gated)
    gated.run(gated.save_baseline())


@pytest.mark.slow
def test_a_retry_cannot_take_its_failed_first_try_as_the_baseline(project):
    project.set_up(subjects=4, runs=2, more=GATE).run()
    latest = "--eyeful-baseline=.eyeful/latest"
    project.reviewer(WORSE).run(latest, status=1)
    assert "regressed" in cause(project)
    for _ in range(2):
        project.run(latest, status=1)
        assert "a run in which mine failed its gate" in cause(project)


def test_records_cannot_be_their_own_baseline(gated):
    gated.run("--eyeful-records=first", "--eyeful-baseline=first", status=1)
    assert "the very records" in cause(gated)
    gated.run("--eyeful-records=first", "--eyeful-out=again")
    gated.run("--eyeful-records=again", "--eyeful-baseline=first", status=1)
    assert "very" in cause(gated)


def test_a_run_in_which_every_review_failed_is_red_without_any_gate(project):
    project.set_up("sys.exit(1)", subjects=2)
    body = "scorer.score(reviewer.review(subject.change), judge)"
    evals = (project.path / "test_evals.py").read_text().replace(body, TOLERANT.format(body))
    project.write({"test_evals.py": evals}).run(status=1).assert_outcomes(xfailed=2)
    assert "Failed: every review by mine failed" in project.said


@pytest.mark.parametrize(
    ("evals", "arguments", "status"), [(None, ["-k", "nothing"], 5), ("1 +", [], 2)]
)
def test_a_run_without_reviews_leaves_no_earlier_report(gated, evals, arguments, status):
    gated.run("--eyeful-out=first", "--collect-only")
    assert (gated.path / "first/report.md").exists()
    if evals:
        gated.write({"test_evals.py": f"import pytest\nassert not {evals} 1"})
    gated.run("--eyeful-out=first", *arguments, status=status)
    assert not list((gated.path / "first").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_sigterm_leaves_a_report_marked_partial(project, workers):
    project.set_up("say(HIT); n == 1 and __import__('time').sleep(60)", more=GATE)
    records = project.path / "out/records.jsonl"
    command = [sys.executable, "-m", "pytest", workers, "--eyeful-out=out"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL) as run:
        assert eventually(lambda: records.exists() and records.read_text(), 60)
        run.send_signal(signal.SIGTERM)
    assert run.returncode == 2
    assert "Partial run" in (project.path / "out/report.md").read_text().splitlines()[0]
    assert cli("baseline", "baseline.jsonl", "out", cwd=project.path).returncode == 1


def test_every_report_says_how_many_reviews_came_from_the_cache(gated):
    next(gated.path.glob(".eyeful/cache/reviews/*")).unlink()
    gated.run()
    assert gated.report["reviews"] == {"made": 1, "cached": 2}
    for text in (gated.said, gated.read("report.md"), gated.read("report.html")):
        assert "1 made in this run, and 2 from the cache" in text


def test_ordinary_settings_are_not_redacted_from_findings(project):
    options = ", env={'FOCUS_KEYWORDS': 'the discount', 'MY_TOKEN': 'tok-5f3a9c1e'}"
    project.set_up("say(HIT, {'message': os.environ['MY_TOKEN']})", subjects=1, options=options)
    project.run()
    hit, leak = project.records[0]["review"]["findings"]
    assert ("the discount" in hit["message"], leak["message"]) == (True, "[redacted]")
