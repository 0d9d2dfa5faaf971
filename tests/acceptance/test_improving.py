"""Cut-offs and kinds of false alarm, in real runs."""

import json

import pytest
from kit.projects import cli, fraction
from kit.servers import completion

pytestmark = pytest.mark.slow

RATED = """
again = HIT | {"message": HIT["message"] + " too", "confidence": "70%", "severity": "high"}
said = [
    HIT | {"confidence": 0.9 if n % 3 else 0.4, "severity": "low"},
    again if n % 2 else NOISE,
    NOISE | {"message": f"Rename x{n}", "confidence": 0.2 * run, "severity": "low"},
]
say(*[each for each in said if POSTS])
"""
GATE = """
@pytest.mark.eyeful_gate(reviewer="mine", margin=0.4, severity="high")
def test_grave(decision):
    assert decision.not_worse

@pytest.mark.eyeful_gate(reviewer="mine", margin=0.4, confidence=0.7)
def test_sure(decision):
    assert decision.not_worse
"""
NOISY = "say(HIT, NOISE | {'message': f'Rename x{n}', 'category': 'style', 'severity': 'low'})"


def cutoff(result, by, at):
    [found] = (each for each in result["cutoffs"] if (each["by"], each["at"]) == (by, at))
    return found


def test_a_cut_off_scores_as_a_reviewer_that_posts_no_more_and_as_the_gate_counts(project):
    options = ["--eyeful-sandbox=none", "--eyeful-full"]
    project.set_up(RATED.replace("POSTS", "True"), subjects=6, runs=2, more=GATE).run(*options)
    whole = project.result
    project.run(*options, project.save_baseline(), status=1)  # Six subjects decide nothing.
    rows = cutoff(whole, "severity", "high"), cutoff(whole, "confidence", 0.7)
    for decision, row in zip(project.report["decisions"], rows, strict=True):
        for side in ("before", "after"):
            assert decision["precision"][side] == pytest.approx(row["precision"]["value"])
            assert decision["recall"][side] == pytest.approx(row["recall_per_run"]["value"])

    sure = "each.get('confidence', 1) in (0.9, '70%', 1)"
    project.reviewer(RATED.replace("POSTS", sure)).run(*options)
    assert fraction(project.result["recall"]) == (5, 6)
    for name in ("precision", "recall", "recall_per_run"):
        assert cutoff(whole, "confidence", 0.7)[name] == project.result[name]


SURE = """
@pytest.mark.eyeful_gate(reviewer="mine", margin=0.4)
def test_all(decision):
    pass

@pytest.mark.eyeful_gate(reviewer="mine", margin=0.4, confidence=0.6)
def test_sure(decision):
    pass
"""


def test_a_reviewer_that_gives_percentages_may_give_a_small_one_alone(project):
    says = "say(HIT | {'confidence': 90}) if n < 3 else say(NOISE | {'confidence': 5})"
    project.set_up(says, clean=1, more=SURE, options=", deterministic=True")
    project.run("--eyeful-sandbox=none")
    project.run("--eyeful-sandbox=none", project.save_baseline())
    cutoffs = project.report["results"][0]["cutoffs"]
    assert [(each["at"], each["precision"]["value"]) for each in cutoffs] == [
        (0.05, 0.75),
        (0.9, 1),
    ]
    assert [each["precision"]["after"] for each in project.report["decisions"]] == [0.75, 1]


def test_a_stray_percentage_does_not_make_percentages_of_marks_out_of_ten(project):
    says = "say(HIT | {{'confidence': {} if n else 85}})"
    project.set_up(says.format(9), more=SURE, options=", deterministic=True")
    project.run("--eyeful-sandbox=none")
    baseline = project.save_baseline()
    project.reviewer(says.format(2)).run("--eyeful-sandbox=none", baseline, status=1)
    assert "does not say what it is out of" in project.junit["test_sure"][1]


@pytest.mark.parametrize(("then", "now", "whose"), [(0.9, 9, "mine"), (9, 0.9, "the baseline")])
def test_a_confidence_with_no_scale_stops_only_a_gate_that_needs_it(project, then, now, whose):
    says, options = "say(HIT | {{'confidence': {}}})", ", deterministic=True"
    project.set_up(says.format(then), more=SURE, options=options).run("--eyeful-sandbox=none")
    baseline, told = project.save_baseline(), project.said
    project.reviewer(says.format(now)).run("--eyeful-sandbox=none", baseline, status=1)
    assert project.junit["test_all"][0] == "passed"
    cause = "findings of {} is unknown, since a bare 9 does not say what it is out of"
    assert cause.format(whose) in project.junit["test_sure"][1]
    assert cause.format("mine") in (project.read("report.md") if now == 9 else told)


def sorting(answer):
    """A judge that matches the hit, and gives `answer` when it is asked for kinds."""

    def reply(request):
        question = json.loads(request.body["messages"][1]["content"])
        if "kinds_so_far" in question:
            return answer(question)
        return completion({"reason": "", "defects": [1] * ("discount" in question["finding"])})

    return reply


def naming(question):
    numbers = [*map(int, question["findings"]), 999]
    return completion({"kinds": [{"name": "Names", "advice": "Skip names.", "findings": numbers}]})


def kinds(project):
    return [(g["name"], g["count"]) for g in project.report["advice"][0]["false_alarms"]]


def test_the_judges_model_groups_once_and_the_records_keep_it(project, model, tmp_path):
    model.answer = sorting(naming)
    project.set_up(NOISY, subjects=10).run("-n2", "--eyeful-sandbox=none")
    assert (kinds(project), len(model.requests)) == ([("Names", 10)], 21)
    assert "Scoring took 2,310 tokens" in project.said
    assert "- Skip names. One of this kind was: Rename x" in (comment := project.read("report.md"))
    cli("report", project.path / ".eyeful/latest", "--out", tmp_path)
    assert (tmp_path / "report.md").read_text() == comment
    project.run("--eyeful-sandbox=none")
    assert (kinds(project), len(model.requests)) == ([("Names", 10)], 21)


@pytest.mark.parametrize("trouble", ["refusal", "nonsense", "budget"])
def test_a_run_passes_and_groups_by_ratings_if_the_model_cannot(project, model, trouble):
    answers = {"refusal": (401, {}, {}), "nonsense": completion("Hello")}
    model.answer = sorting(lambda question: answers.get(trouble) or naming(question))
    budget = ["-o", "eyeful_prices=scripted 10000 0", "--eyeful-budget=20"] * (trouble == "budget")
    project.set_up(NOISY, subjects=10).run("--eyeful-sandbox=none", *budget)
    assert project.report["complete"]
    assert kinds(project) == [("style, low", 10)]
    assert "No model grouped mine's false alarms" in project.said
    assert len(model.requests) == {"refusal": 21, "nonsense": 22, "budget": 20}[trouble]
