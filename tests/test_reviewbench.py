"""ReviewBench, on a made-up corpus in its format."""

import json
from collections import Counter

import pytest
from kit import BUG, LEXICAL, completion, fraction, git

from pytest_eyeful import datasets
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.datasets.reviewbench import pick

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


def test_seats_go_by_largest_remainder_and_keys_by_hash():
    sizes = {"Go": 5, "Rust": 3, "C": 1}
    languages = {f"{name}{n}": name for name, size in sizes.items() for n in range(size)}
    chosen = pick(languages, 4)
    assert Counter(map(languages.get, chosen)) == {"Go": 2, "Rust": 1, "C": 1}
    assert set(chosen) == set(pick(dict(reversed(languages.items())), 4))
    assert set(pick(languages, 50)) == set(languages)
    assert pick({"a": "Go", "b": "C"}, 1) == ["b"]
    assert pick({"a": "Go", "b": "Go"}, 1) == ["b"]  # SHA-256: ca97… and 3e23…


def test_the_sample_is_50_and_never_holds_a_development_pull_request(data, project):
    rows = [line.split("\t") for line in (data / "reviewbench/test-prs.tsv").open()][1:]
    prs = [(nwo, int(number), key[-8:], language) for key, nwo, number, language, *_ in rows]
    prs += [("made/up", n, "0" * 8, "Go" if n % 3 else "C") for n in range(194)]
    fields = ("nwo", "pr_number", "head", "language")
    manifest = [dict(zip(fields, pr, strict=True), repo="", base="") for pr in prs]
    project.write({"rb/corpus/manifest.json": manifest})
    for sample, size in ((50, 50), (None, 194)):
        entries = datasets.review_bench("rb", sample=sample).entries(Sources(None, (project.path,)))
        assert [entry.project for entry in entries] == ["made/up"] * size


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
