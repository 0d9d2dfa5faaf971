"""The pull request comment of a real red run."""

import re

import pytest
from kit import BUG
from kit.projects import GATE, cli

EXACT = {
    "options": ", deterministic=True",
    "more": """
        @pytest.mark.eyeful_gate(reviewer="mine", margin=0)
        def test_not_worse(decision):
            assert decision.not_worse
        """,
}


def losses(project):
    return re.findall(r"(?m)^\d\. (.*)\n +- Before: (.*)\n +- Now: (.*)", comment(project))


def comment(project):
    return project.read("report.md").replace("\u200b", "")


@pytest.mark.slow
def test_the_decision_leads_and_three_losses_follow(project):
    project.set_up(subjects=5, **EXACT).run()
    baseline = project.save_baseline()
    project.run(baseline)
    assert comment(project).startswith("## ✅ Passed")
    assert "telling" not in comment(project)

    project.reviewer("say(*[[], [NOISE], [HIT], [HIT, NOISE], []][n])")
    project.run(baseline, "--eyeful-full", status=1)
    assert re.findall(r"(?m)^##.*", comment(project))[1] == "### The most telling losses"
    assert comment(project).startswith("## ❌ Failed: mine is worse")
    hit = f"“{BUG}” at m{{}}.py:2".format
    assert losses(project) == [
        (
            f"**mine misses a defect in s0**: {BUG} at m0.py:2 (found in 0 of 1 run, was 1 of 1)",
            hit(0),
            "no finding.",
        ),
        (
            "**mine has more unconfirmed findings in s1**: 1 in each review, was 0",
            f"the nearest finding, {hit(1)}",
            "“Rename this” at m1.py:1",
        ),
        (
            "**mine has more unconfirmed findings in s3**: 1 in each review, was 0",
            f"the nearest finding, {hit(3)}",
            "“Rename this” at m3.py:1",
        ),
    ]
    cli("report", ".eyeful/latest", "--out", "again", cwd=project.path)
    assert (project.path / "again/report.md").read_text() == project.read("report.md")


@pytest.mark.slow
def test_a_gate_of_ones_own_puts_steady_and_severe_losses_first(project):
    project.set_up(subjects=8, runs=2, more=GATE)
    for n, severity in ((0, "critical"), (5, "high")):
        project.subjects[n]["defects"][0]["severity"] = severity
    project.write({"shop.json": project.subjects}).run()
    baseline = project.save_baseline()
    project.reviewer("say(HIT) if (n, run) == (0, 1) else say()").run(baseline, status=1)
    assert [re.search(r"in (s\d)", what)[1] for what, _, _ in losses(project)] == ["s5", "s1", "s2"]


def test_a_reviewers_words_stay_text(project):
    project.set_up(subjects=1, **EXACT).run()
    baseline = project.save_baseline()
    words = "<img src=x>\n# @octocat [a](http://e.example) **b**"
    project.reviewer(f"say(dict(NOISE, message={words!r}))").run(baseline, status=1)
    assert all("octocat" in now for _, _, now in losses(project))
    assert len(losses(project)) == 2
    assert not re.search(r"<img|@octocat|http://|\*\*b|\n# ", project.read("report.md"))
