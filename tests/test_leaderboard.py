"""Code Review Bench."""

import json
import shutil

import pytest
from kit import BUG, ROOT, commit, completion, fraction, git, write

from pytest_eyeful import Change, Defect, EyefulError, Finding, Review, Subject, datasets, judges
from pytest_eyeful.datasets import codereviewbench
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.model import Verdict
from pytest_eyeful.reviewers import replay
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.code_review_bench import ByBenchmarkRule
from pytest_eyeful.workbench import leaderboard
from pytest_eyeful.workbench.downloads import Downloads

URL = "https://github.com/shop/shop/pull/1"


def subjects(bench, *arguments):
    sources = Sources(Downloads(bench.cache, print), (bench.root,))
    return datasets.code_review_bench(*arguments).entries(sources)


def checkout(folder, comments):
    """A made-up revision of the benchmark with one pull request."""
    files = {f"offline/golden_comments/{name}.json": [] for name in codereviewbench._PROJECTS}
    pull_request = {"pr_title": "Change 0", "url": URL, "comments": comments}
    write(folder, files | {"offline/golden_comments/sentry.json": [pull_request]})
    return folder


def test_all_32_published_rows_come_out_of_the_verdicts(data, bench):
    dashboard = data / "code-review-bench/offline/analysis/benchmark_dashboard.json"
    models = json.loads(dashboard.read_text())["models"]
    bare = [entry.bare(bench) for entry in subjects(bench)]
    rows = 0
    for model, folder in leaderboard.MODELS.items():
        reviews = leaderboard.reviews(Downloads(bench.cache, print), model)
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


def test_the_eval_gives_the_known_answers_in_a_readable_report(data, project):
    shutil.copy(ROOT / "evals/test_code_review_bench.py", project.path)
    project.run("-q", "-k", "benchmarks_rule")
    augment = next(r for r in project.report["results"] if r["reviewer"] == "augment")
    pairs = {(pair["a"], pair["b"]): pair for pair in project.report["comparisons"]}
    assert (fraction(augment["precision"]), fraction(augment["recall"])) == ((86, 183), (86, 137))
    for found, known in (
        (augment["precision"], (0.412, 0.532)),
        (augment["recall"], (0.542, 0.715)),
        (pairs["augment", "bugbot"]["precision"], (-0.078, 0.096)),
    ):
        assert (found["low"], found["high"]) == pytest.approx(known, abs=0.006)
    for names, known in {
        ("augment", "bugbot"): (33, 7, 4.2277e-05),
        ("bugbot", "greptile"): (27, 20, 0.38169),
        ("coderabbit", "copilot"): (17, 36, 0.012660),
    }.items():
        test = pairs[names]["mcnemar"]
        assert (test["only_a"], test["only_b"], test["p"]) == pytest.approx(known, rel=1e-4)
    assert "no profile applies" in project.said
    assert len(project.output.partition("= eyeful =")[2].splitlines()) < 60
    assert not (project.path / ".eyeful/cache/subjects").exists()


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
def test_profiles(bench, profile, counted):
    kinds = ("bug", "perf", "style", "novel")
    folder = checkout(bench.root / "b", [{"comment": kind, "category": kind} for kind in kinds])
    [entry] = subjects(bench, profile, folder)
    assert sum(defect.counted for defect in entry.bare(bench).defects) == counted
    assert "unknown categories are left out: novel" in entry.caveats[-1]


def test_a_checkout_starts_at_the_merge_base(bench, tmp_path, monkeypatch):
    repo = tmp_path / "hub/shop/shop"
    fork = commit(repo, {"a.py": "1\n"})
    head = commit(repo, {"a.py": "2\n"})
    git(repo, "checkout", "-q", "-b", "trunk", fork)
    base = commit(repo, {"later.py": "1\n"})
    write(tmp_path, {"commits.json": {URL: {"base": base, "head": head}}})
    monkeypatch.setattr(codereviewbench, "COMMITS", tmp_path / "commits.json")
    redirect = f"'url.{tmp_path.as_uri()}/hub/.insteadOf=https://github.com/'"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", redirect)
    [entry] = subjects(bench, "core", checkout(bench.root / "b", [{"comment": BUG}]))
    subject = entry.build(bench)
    assert (subject.id, subject.defects) == ("shop/shop/pull/1", (Defect(BUG),))
    assert "a.py" in subject.change.diff
    assert "later.py" not in subject.change.diff


def test_with_no_network_the_eval_skips_with_one_line(project, server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", server(None).url)  # it refuses to tunnel
    for name in ("https_proxy", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    project.set_up(dataset="datasets.code_review_bench()").run().assert_outcomes(skipped=1)
    assert "Or set EYEFUL_DATA to a folder" in project.said


STAND_IN = """
import json, os, pathlib, openai
[(url, pr)] = json.load(open("results/benchmark_data.json")).items()
address, key = os.environ["MARTIAN_BASE_URL"], os.environ["MARTIAN_API_KEY"]
client = openai.OpenAI(base_url=address, api_key=key)
said = client.chat.completions.create(model=os.environ["MARTIAN_MODEL"], messages=[])
first, *rest = [comment["body"] for comment in pr["reviews"][0]["review_comments"]]
match = {"golden_comment": pr["golden_comments"][0]["comment"], "matched_candidate": first}
result = {
    "true_positives": [match | {"confidence": 0.9, "reasoning": "as the judge said"}],
    "false_positives": [{"candidate": text} for text in rest],
    "false_negatives": [],
    "errors_count": int(said.choices[0].message.content),
}
pathlib.Path("results/m").mkdir()
json.dump({url: {pr["reviews"][0]["tool"]: result}}, open("results/m/evaluations.json", "w"))
"""


def test_the_official_judge_runs_from_a_checkout(project, model):
    checkout(project.path / "theirs", [{"comment": BUG}])
    project.write({"theirs/offline/code_review_benchmark/step3_judge_comments.py": STAND_IN})
    project.write({"found.json": {URL: {"mine": [{"text": "One"}, {"text": "Two"}]}}})
    project.set_up(
        dataset="datasets.code_review_bench(revision='theirs', official='theirs')",
        reviewers="[reviewers.recorded('mine', 'found.json')]",
    )
    model.answer = lambda request: completion("1")
    project.run(status=1)
    assert "The official judge failed" in project.said
    model.answer = lambda request: completion("0")
    project.run()
    project.run()
    assert (fraction(project.result["precision"]), len(model.requests)) == ((1, 2), 2)
    assert "Scoring took 110 tokens" in project.said


@pytest.mark.parametrize(
    "files",
    [
        {"f.csv": f"\ufeffSubject;Path;Line;Message\ns0;.\\m0.py;2;{BUG}\n\ns1;;;\n"},
        {
            "f.json": [
                {"subject": "s0", "findings": [{"path": "m0.py", "line": "2", "message": BUG}]},
                {"subject": "s1", "findings": []},
            ]
        },
    ],
)
def test_recorded_findings_need_no_checkout_and_an_absent_subject_is_no_zero(project, files):
    project.set_up(reviewers=f"[reviewers.recorded('mine', {next(iter(files))!r})]").write(files)
    project.run(status=1).assert_outcomes(passed=2, failed=1)
    assert "has no run 1 of s2" in project.said
    assert (fraction(project.result["recall"]), project.result["reviews"]["failed"]) == ((1, 3), 1)
    assert not (project.path / ".eyeful/cache/subjects").exists()


def test_a_verdict_that_was_never_published_is_an_error(data, bench):
    judge = judges.Published("augment", subjects(bench)[0].id)
    with pytest.raises(EyefulError, match="No verdict was published"):
        judge.compare(Finding("Something new"), Defect(BUG))


def test_a_tool_column_picks_the_reviewers_own_rows(tmp_path):
    write(tmp_path, {"f.csv": "subject,tool,message\ns0,mine,One\ns0,theirs,Two\n"})
    assert replay._read(tmp_path / "f.csv", "mine") == {("s0", 1): [Finding("One")]}
    with pytest.raises(EyefulError, match="has the tool 'other'"):
        replay._read(tmp_path / "f.csv", "other")
