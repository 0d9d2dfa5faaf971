"""ReviewBench, on a made-up corpus in its format."""

import json

import pytest
from kit import BUG
from kit.projects import LEXICAL, fraction
from kit.repositories import git
from kit.servers import completion

REJECTED = "The name of this function is misleading"
FINDINGS = f"""
say(HIT, {{**HIT, "message": {REJECTED!r}}}, {{**HIT, "message": "A cache would help"}}, NOISE)
"""


@pytest.fixture
def corpus(project, shop, monkeypatch):
    base, head = git(shop, "rev-list", "--reverse", "main").split()[:2]
    redirect = f"'url.{shop.as_uri()}.insteadOf=https://github.com/review-bench/the_shop'"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", redirect)
    pr = {"repo": "https://github.com/the/shop", "pr_number": 7, "base": base, "head": head}
    golden = [
        {"file": "m0.py", "start_line": 2, "end_line": 2, "message": message, "tp_fp": label}
        for message, label in ((REJECTED, "fp"), (BUG, "tp"), ("Prices overflow", "tp"))
    ]
    key = f"the_shop_7-{head[:8]}"
    manifest = [pr | {"nwo": "the/shop", "title": "Change 0", "language": "Python"}]
    files = {"rb/corpus/manifest.json": manifest, f"rb/golden/{key}.json": {"findings": golden}}
    project.write(files)
    return key, pr


def counts(project):
    return fraction(project.result["precision"]), fraction(project.result["recall"])


def test_grounded_and_augmented(project, corpus, request):
    project.set_up(FINDINGS, dataset="datasets.review_bench('rb')").run()
    assert counts(project) == ((1, 2), (1, 2))

    augmented = "datasets.review_bench('rb', score='augmented')"
    project.set_up(FINDINGS, dataset=augmented, more=LEXICAL).run(status=2)
    assert "classifier needs a model" in project.said
    model = request.getfixturevalue("model")
    asked = lambda request: json.loads(request.body["messages"][1]["content"])  # noqa: E731
    model.answer = lambda r: completion({"reason": "", "valid": "cache" in asked(r)["finding"]})
    project.run()
    assert counts(project) == ((2, 4), (2, 3))
    assert "return x" in asked(model.requests[0])["seen"]["m0.py from line 1"]


def test_findings_go_out_to_the_official_judge_and_its_scores_come_back(project, corpus):
    key, pr = corpus
    dataset = "datasets.review_bench('rb', score='augmented', official='out')"
    project.set_up(FINDINGS, dataset=dataset).run(status=1)
    assert "npm run judge" in project.said
    assert not project.report["complete"]
    exported = json.loads((project.path / f"out/mine-r1/candidate/{key}.json").read_text())
    assert (exported["pr"], exported["agent"]) == (pr, "mine")
    assert set(exported["findings"][0]) == {"file", "start_line", "end_line", "message", "producer"}

    said = [("matched_tp", [1, 2]), ("matched_fp", [0]), ("novel_tp", []), ("novel_fp", [])]
    judged = [
        finding | {"status": status, "covered_golden_indices": covered}
        for finding, (status, covered) in zip(exported["findings"], said, strict=True)
    ]
    details = [{"pr_key": key, "candidate_findings": judged}]
    project.write({"out/mine-r1/results.details.json": details}).run()
    assert counts(project) == ((2, 4), (3, 3))
    project.reviewer("say({**HIT, 'message': 'Not what was judged'})").run(status=1)

    # This one was no match only because another had claimed its golden finding first.
    judged[3]["covered_golden_indices"] = [1]
    project.write({"out/mine-r1/results.details.json": details})
    last = {"path": judged[3]["file"], "line": judged[3]["start_line"]}
    project.reviewer(f"say({last | {'message': judged[3]['message']}})").run(status=1)
    assert "Exported for the official judge" in project.said
