import pytest

pytestmark = pytest.mark.slow

TWO = """[
    reviewers.Command("cheap", ["python", "review.py", "{diff}", "cheap"]),
    reviewers.Command("dear", ["python", "review.py", "{diff}", "dear"]),
]"""
GATE = """
@pytest.mark.eyeful_gate(reviewer="cheap", against="%s", margin=0.3)
def test_the_cheap_one_will_do(decision): ...
"""


def test_two_reviewers_are_gated_in_ci_with_no_baseline(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    parts = {"subjects": 12, "reviewers": TWO, "more": GATE % "dear"}
    project.set_up("say(HIT)", **parts).run("-n2")
    assert "Passed: cheap is not worse than dear by more than 30 points" in project.said
    assert project.report["decisions"][0]["against"] == "dear"

    # It is no verdict against a baseline that is named.
    project.run(project.save_baseline(), status=1)
    assert "no gate compared with it" in project.said

    project.run("-k", "cheap", status=1)
    assert "was skipped, so it gave no verdict" in project.said

    project.set_up("say(HIT) if 'dear' in sys.argv or n < 3 else say()", **parts).run(status=1)
    assert "cheap is worse in recall than dear" in project.said
    assert "against dear" in " ".join(project.read("report.html").split())


def test_a_mistyped_reviewer_is_refused_before_any_review(project):
    project.set_up(reviewers=TWO, more=GATE % "deer").run(status=4)
    assert "against= names none of the reviewers of shop: cheap, dear" in project.said


def test_a_plan_allows_for_the_runs_of_the_other_reviewer_and_for_no_early_stop(project):
    def planned(runs):
        gate = GATE.replace("0.3", "0.45") % "dear"
        project.set_up(subjects=24, reviewers=TWO, runs=runs, more=gate).run("--eyeful-plan")
        return float(project.said.split("can decide a margin of")[1].split()[0])

    assert planned({"cheap": 3, "dear": 1}) > 1.2 * planned(3)
    assert "after 72 of 72 reviews" in project.said


def test_a_limit_on_cost_refuses_a_reviewer_whose_calls_could_go_round_the_meter(project):
    gate = GATE.replace("0.3", '0.3, max_rise={"cost": 0.2}') % "dear"
    reviewers = TWO.replace('"cheap"]', '"cheap"], hosts=["localhost"]')
    project.set_up(reviewers=reviewers, more=gate).run(status=4)
    assert "A limit on cost cannot hold, since calls to localhost" in project.said
    project.run("-oeyeful_prices=localhost 0 0", "--eyeful-plan")
    assert "The gate on cheap" in project.said
