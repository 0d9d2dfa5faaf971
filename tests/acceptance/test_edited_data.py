"""A file of EYEFUL_DATA that is not the published one never passes for it."""

import json
import sys

import pytest
from kit.repositories import write

URL = "https://github.com/shop/shop/pull/1"
BENCH = "code-review-bench/offline"
RESULTS = f"{BENCH}/results/anthropic_claude-opus-4-5-20251101"
PUBLISHED_JUDGE = """
@pytest.fixture
def judge(subject): return judges.Published("tool", subject.id)
"""
GATE = """
@pytest.mark.eyeful_gate
def test_gate(results, baseline):
    if baseline:
        results.compare(baseline, reviewer="tool", metric="recall")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EYEFUL_DATA", str(tmp_path))
    return tmp_path


def test_edited_verdicts_are_named_and_score_the_baseline_too(project, folder):
    def publish(confidence):
        match = {"golden_comment": "bug", "matched_candidate": "it", "confidence": confidence}
        judged = {"true_positives": [match], "false_positives": [], "false_negatives": []}
        write(folder, {f"{RESULTS}/evaluations.json": {URL: {"tool": judged}}})

    for name in ("cal_dot_com", "discourse", "grafana", "keycloak"):
        write(folder, {f"{BENCH}/golden_comments/{name}.json": []})
    golden = [{"pr_title": "Change", "url": URL, "comments": [{"comment": "bug"}]}]
    write(folder, {f"{BENCH}/golden_comments/sentry.json": golden})
    write(folder, {f"{RESULTS}/candidates.json": {URL: {"tool": [{"text": "it"}]}}})
    publish(0.9)
    project.set_up(
        dataset="datasets.code_review_bench()",
        reviewers="[reviewers.published('tool')]",
        more=PUBLISHED_JUDGE + GATE,
    ).run()
    assert "evaluations.json in EYEFUL_DATA differs" in project.read("report.json")
    assert "golden comments in EYEFUL_DATA differ" in project.read("report.md")
    baseline = project.save_baseline()
    publish(0.8)
    project.run(baseline)
    assert "The baseline was scored again with today's judge" in project.said


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the tasks pin wheels for 3.11")
def test_edited_tasks_are_named_and_fit_no_other_baseline(
    project, data, shared_cache, tmp_path, monkeypatch
):
    name, task = "swe-bench-verified/from-sdists.rows.jsonl", "pallets__flask-5014"
    parts = {"dataset": "datasets.swe_bench()", "reviewers": "[reviewers.every_hunk()]"}
    options = (f"--eyeful-cache={shared_cache}", "-k", task)
    project.set_up(**parts).run(*options)
    assert "EYEFUL_DATA" not in project.read("report.md")
    [published] = project.records

    row = next(row for row in map(json.loads, (data / name).open()) if row["instance_id"] == task)
    write(tmp_path, {name: row | {"PASS_TO_PASS": []}})
    monkeypatch.setenv("EYEFUL_DATA", str(tmp_path))
    project.run(*options)
    assert "rows.jsonl in EYEFUL_DATA differs" in project.read("report.json")
    assert project.records[0]["answers_id"] != published["answers_id"]
