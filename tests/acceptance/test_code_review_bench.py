import shutil

import pytest
from kit import BUG, ROOT
from kit.benchmarks import URL, checkout
from kit.projects import fraction
from kit.servers import completion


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


def test_with_no_network_the_eval_skips_with_one_line(project, server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", server(lambda _: (403, {}, {})).url)  # it refuses to tunnel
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


@pytest.mark.slow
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
