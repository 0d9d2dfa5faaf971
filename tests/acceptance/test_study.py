import re

from kit import IN_FULL
from kit.servers import tool_call

SELECTION = "" if IN_FULL else "toolz"


def test_with_no_model_it_skips_with_one_line(project, study):
    study().assert_outcomes(skipped=1)
    assert "Skipped: panel needs a model. Set EYEFUL_MODEL" in project.said
    study("--eyeful-plan", "-k", "toolz")
    assert "In all: 21 reviews planned" in project.said


def test_a_model_that_never_finishes_meets_the_token_cap(project, model):
    usage = {"usage": {"prompt_tokens": 2900, "completion_tokens": 100, "total_tokens": 3000}}
    model.answer = lambda request: tool_call("read", path="../../etc/hostname") | usage
    project.set_up(subjects=1, reviewers="[reviewers.single(max_tokens=10_000)]").run(status=1)
    assert "The token cap is spent" in project.said
    last = model.requests[2].body
    assert len(model.requests) == 3 * 3
    assert [tool["function"]["name"] for tool in last["tools"]] == ["finish"]
    assert last["messages"][-1]["content"] == "That is outside the repository."


def test_a_tiny_real_models_nonsense_is_counted(project, study, llama):
    text = (project.path / "test_study.py").read_text()
    text = re.sub(r"(reviewers\.\w+)\(\)", r"\1(max_tokens=2400)", text)
    project.write({"test_study.py": text})
    study("-k", "toolz-interpose and r1 and single" if SELECTION else "toolz and r1", status=1)
    assert project.report["complete"]
    assert {record["status"] for record in project.records} <= {"failed", "scored"}
    assert all(result["recall"]["numerator"] == 0 for result in project.report["results"])
    assert sum(result["cost"]["output_tokens"] for result in project.report["results"]) > 0
