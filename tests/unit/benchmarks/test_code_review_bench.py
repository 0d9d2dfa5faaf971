"""Code Review Bench."""

import json

import pytest
from kit import BUG
from kit.benchmarks import URL, checkout
from kit.repositories import commit, git, write

from pytest_eyeful import Change, Defect, EyefulError, Finding, Review, Subject, datasets, judges
from pytest_eyeful.benchmarks.code_review_bench import dataset as codereviewbench
from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.benchmarks.code_review_bench.scorers import ByBenchmarkRule
from pytest_eyeful.model import Verdict
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.subjects.dataset import Sources


def subjects(context, *arguments):
    sources = Sources(Downloads(context.cache, print), (context.root,))
    return datasets.code_review_bench(*arguments).entries(sources)


def test_all_32_published_rows_come_out_of_the_verdicts(data, context):
    dashboard = data / "code-review-bench/offline/analysis/benchmark_dashboard.json"
    models = json.loads(dashboard.read_text())["models"]
    bare = [entry.without_checkout(context) for entry in subjects(context)]
    rows = 0
    for model, folder in leaderboard.MODELS.items():
        reviews = leaderboard.reviews(Downloads(context.cache, print), model)
        for tool, row in models[folder]["overall_metrics"].items():
            tp = fp = fn = 0
            for subject in bare:
                review = Review(tuple(map(Finding, reviews[tool, subject.id].candidates)))
                judge = judges.Published(tool, subject.id, model=model)
                score = ByBenchmarkRule(subject).score(review, judge)
                tp, fp = tp + score.valid, fp + score.reported - score.valid
                fn += len(subject.defects) - len(score.found)
            assert (tp, fp, fn) == (row["tp"], row["fp"], row["fn"]), (model, tool)
            rows += 1
    assert rows == 32


class Scripted:
    """A finding reads "0:0.9 1:0.5": the defects that it matches, and how strongly."""

    def compare(self, finding, defect):
        strengths = dict(part.split(":") for part in finding.message.split() if ":" in part)
        strength = float(strengths.get(defect.description, 0))
        return Verdict(strength > 0, "", strength)


@pytest.mark.parametrize(
    ("messages", "benchmark", "one_to_one"),
    [
        (["0:0.9 1:0.9"], (2, 2), (1, 1)),
        (["0:0.9", "0:0.5"], (1, 2), (1, 2)),
        (["0:0.5", "0:0.9"], (1, 1), (1, 2)),
        (["noise", "noise"], (0, 1), (0, 2)),
        (["2:0.9"], (0, 0), (0, 0)),
    ],
)
def test_the_two_rules(messages, benchmark, one_to_one):
    subject = Subject("s", "p", Change(""), (Defect("0"), Defect("1"), Defect("2", counted=False)))
    for rule, expected in ((ByBenchmarkRule, benchmark), (ByJudge, one_to_one)):
        score = rule(subject).score(Review(tuple(map(Finding, messages))), Scripted())
        assert (score.valid, score.reported) == expected


@pytest.mark.parametrize(("profile", "counted"), [("strict", 1), ("core", 2), ("all", 3)])
def test_profiles(context, profile, counted):
    kinds = ("bug", "perf", "style", "novel")
    folder = checkout(context.root / "b", [{"comment": kind, "category": kind} for kind in kinds])
    [entry] = subjects(context, profile, folder)
    assert sum(defect.counted for defect in entry.without_checkout(context).defects) == counted
    assert "unknown categories are left out: novel" in entry.caveats[-1]


@pytest.mark.slow
def test_a_checkout_starts_at_the_merge_base(context, tmp_path, monkeypatch):
    repo = tmp_path / "hub/shop/shop"
    fork = commit(repo, {"a.py": "1\n"})
    head = commit(repo, {"a.py": "2\n"})
    git(repo, "checkout", "-q", "-b", "trunk", fork)
    base = commit(repo, {"later.py": "1\n"})
    write(tmp_path, {"commits.json": {URL: {"base": base, "head": head}}})
    monkeypatch.setattr(codereviewbench, "COMMITS", tmp_path / "commits.json")
    redirect = f"'url.{tmp_path.as_uri()}/hub/.insteadOf=https://github.com/'"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", redirect)
    [entry] = subjects(context, "core", checkout(context.root / "b", [{"comment": BUG}]))
    subject = entry.build(context)
    assert (subject.id, subject.defects) == ("shop/shop/pull/1", (Defect(BUG),))
    assert "a.py" in subject.change.diff
    assert "later.py" not in subject.change.diff


def test_a_verdict_that_was_never_published_is_an_error(data, context):
    judge = judges.Published("augment", subjects(context)[0].id)
    with pytest.raises(EyefulError, match="No verdict was published"):
        judge.compare(Finding("Something new"), Defect(BUG))
