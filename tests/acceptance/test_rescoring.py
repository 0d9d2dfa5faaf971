"""Stored findings are scored again by today's judge, key and labels, in real pytest runs."""

import json

import pytest
from kit import BUG, ROOT
from kit.projects import GATE, fraction

DECIDING = """
@pytest.mark.eyeful_gate(reviewer="mine", margin=0)
def test_not_worse(decision):
    assert decision.not_worse
"""
JUDGE = """
import pytest
from pytest_eyeful import judges
class Mine:
    def compare(self, finding, defect):
        return judges.Verdict({})
@pytest.fixture
def judge():
    return Mine()
"""
BY_FILE = JUDGE.format("finding.path == defect.path")
EXACT = {"more": DECIDING, "options": ", deterministic=True"}
RELEASED = f"--eyeful-baseline={ROOT}/tests/format-1/shop-baseline.jsonl"
RELEASED_REVIEWER = "say(dict(HIT, message=HIT['message'] + ', and so on' * 20 * (n == 2)))"


def recall(project):
    [decision] = project.report["decisions"]
    return decision["recall"]["before"], decision["recall"]["after"]


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.slow)])
def test_a_kinder_judge_cannot_hide_a_drop(project, workers):
    project.set_up("say(HIT if n < 2 else NOISE)", subjects=4, **EXACT).run()
    baseline = project.save_baseline()
    saved = (project.path / "baseline.jsonl").read_text()
    project.write({"conftest.py": BY_FILE}).run(baseline, workers)
    assert recall(project) == (1, 1)
    assert "today's judge: 4 reviews, whose valid findings were 2 and are 4" in project.said
    project.reviewer("say(NOISE) if n else say()").run(baseline, workers, status=1)
    assert recall(project) == (1, 0.75)
    assert (project.path / "baseline.jsonl").read_text() == saved


def test_a_judge_that_accepts_nothing_is_refused(project):
    project.set_up(**EXACT).run()
    baseline = project.save_baseline()
    project.write({"conftest.py": JUDGE.format(False)}).run(baseline, status=1)
    assert "accept no finding of mine in the baseline, which had 3 valid" in project.said


def test_a_new_defect_in_the_key_counts_on_both_sides(project):
    leak = {"path": "m0.py", "line": 1, "message": "The receipt leaks the card number"}
    project.set_up(f"say(HIT, *[{leak}] * (n == 0))", **EXACT).run()
    baseline = project.save_baseline()
    project.subjects[0]["defects"].append(
        {"path": "m0.py", "line": 1, "description": leak["message"]}
    )
    project.write({"shop.json": project.subjects}).reviewer("say(HIT)").run(baseline, status=1)
    assert recall(project) == (1, 0.75)
    assert "today's key: 1 review, whose valid findings were 1 and are 2" in project.said


def test_another_change_is_refused(project):
    project.set_up(**EXACT).run()
    baseline = project.save_baseline()
    project.subjects[0] |= {"head": project.subjects[1]["head"], "defects": []}
    project.write({"shop.json": project.subjects}).run(baseline, status=1)
    assert "the change itself differs" in project.said


def test_the_baseline_is_scored_again_where_todays_review_failed(project):
    project.set_up("say(NOISE)", more=GATE).run()
    baseline = project.save_baseline()
    project.reviewer("say(HIT) if n else sys.exit(1)").write({"conftest.py": BY_FILE})
    project.run(baseline, status=1)
    assert "3 reviews, whose valid findings were 0 and are 3" in project.said


def test_a_baseline_of_format_1_is_scored_again_unless_it_cut_a_finding(project):
    project.set_up(RELEASED_REVIEWER, **EXACT).write({"conftest.py": BY_FILE})
    project.run(RELEASED, "-k", "not s2")
    assert recall(project) == (1, 1)
    assert "scored again with today's judge" in project.said
    project.run(RELEASED, status=1)
    assert "s2 cannot be scored again. The baseline lacks the whole text" in project.said


def test_a_baseline_keeps_whole_findings(project):
    project.set_up("say(dict(HIT, message=HIT['message'] + ' it is' * 90, end_line=3))").run()
    project.save_baseline()
    saved = json.loads((project.path / "baseline.jsonl").read_text().splitlines()[0])
    [finding] = saved["review"]["findings"]
    assert (finding["message"], finding["end_line"]) == (BUG + " it is" * 90, 3)


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.slow)])
def test_records_are_scored_again_without_a_review(project, workers):
    project.set_up("say(NOISE)", runs=2).run("--eyeful-out=first")
    project.reviewer("sys.exit(1)").write({"conftest.py": BY_FILE})
    project.run("--eyeful-records=first", workers).assert_outcomes()
    assert fraction(project.result["precision"]) == (6, 6)
    assert "This run was scored again with today's judge: 6 reviews" in project.said


def test_records_stand_where_their_subjects_cannot_be_built(project):
    project.set_up().run("--eyeful-out=first")
    project.write({"shop.json": [each | {"repo": "nowhere"} for each in project.subjects[:1]]})
    project.write({"conftest.py": "import pytest\n@pytest.fixture\ndef judge(): raise OSError"})
    project.run("--eyeful-records=first").assert_outcomes(skipped=1)
    assert fraction(project.result["precision"]) == (1, 1)
    assert "The stored scores stand for 1 subject" in project.said


@pytest.mark.slow
def test_records_are_never_dropped_in_silence(project):
    project.set_up(subjects=2).run("--eyeful-runs=2", "--eyeful-out=first")
    project.run("--eyeful-records=first", status=4)
    assert "holds 2 runs of mine, and the plan has 1" in project.said
    in_place = "--eyeful-records=first", "--eyeful-out=first", "--eyeful-runs=2"
    project.run(*in_place, "-k", "s0", status=4)
    assert "lose the 2 reviews" in project.said
    project.run(*in_place)
    assert len((project.path / "first/records.jsonl").read_text().splitlines()) == 4
    assert "made in this run" not in project.said


@pytest.mark.slow
def test_a_failed_run_is_no_baseline_after_it_is_scored_again(project):
    project.set_up(subjects=1, **EXACT).run()
    baseline = project.save_baseline()
    project.reviewer("say(HIT, NOISE)").run(baseline, "--eyeful-out=red", status=1)
    project.run("--eyeful-records=red", "--eyeful-out=again")
    project.run("--eyeful-baseline=again", status=1)
    assert "a run in which mine failed its gate" in project.said
    neutral = {"subject": "s0", "message": "Rename this", "label": "neutral"}
    project.write({"labels.jsonl": json.dumps(neutral)})
    project.run("--eyeful-records=red", "--eyeful-labels=labels.jsonl", baseline)
    assert not project.records[0].get("rejected")


@pytest.mark.slow
@pytest.mark.parametrize(("optional", "status"), [(False, 0), (True, 1)])
def test_a_cut_baseline_outlives_the_rule_for_optional_defects(project, optional, status):
    project.set_up("say(dict(HIT, message='x' * 199 + '…'))", subjects=1, **EXACT)
    project.subjects[0]["defects"].append({"description": "Another", "optional": optional})
    project.write({"conftest.py": BY_FILE, "shop.json": project.subjects}).run()
    baseline, file = project.save_baseline(), project.path / "baseline.jsonl"
    saved = json.loads(file.read_text()) | {"versions": {}}
    saved["by"]["scorer"]["version"] = "1"
    file.write_text(json.dumps(saved))
    project.run(baseline, status=status)
    assert ("lacks the whole text" in project.said) == optional
