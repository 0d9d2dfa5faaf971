import json
import threading
import time

import pytest
from kit.projects import GATE, LEXICAL, cli, fraction
from kit.servers import completion

YES = '{"reason": "One fault.", "defects": [1]}'


@pytest.mark.slow
def test_it_is_the_default_and_its_limit_holds_across_workers(project, model, monkeypatch):
    busy, peaks, guard = [], [], threading.Lock()

    def answer(request):
        with guard:
            busy.append(request)
            peaks.append(len(busy))
        time.sleep(0.4)
        busy.pop()
        return completion(YES)

    model.answer = answer
    project.set_up("say({**HIT, 'message': HIT['message'] + f' {n}'})", subjects=8)
    project.run("-n4", "-o", "eyeful_concurrency=1")
    assert (project.result["judge"], len(peaks), max(peaks)) == ("model", 8, 1)
    assert project.records[0]["scores"]["none"]["grades"][0]["reason"] == "One fault."
    nonces = project.nonces
    project.run()
    assert len(model.requests) == 8

    model.answer = lambda request: completion({"reason": "No.", "defects": []})
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "another")
    project.run()
    assert (fraction(project.result["recall"]), project.nonces) == ((0, 8), nonces)


def test_the_report_warns_when_one_model_is_reviewer_and_judge(project, model):
    model.answer = lambda request: completion(YES)
    call = "import httpx; url = os.environ['OPENAI_BASE_URL'] + '/chat/completions'\n"
    call += "key = {'authorization': 'Bearer ' + os.environ['OPENAI_API_KEY']}\n"
    call += "httpx.post(url, json={'model': 'scripted'}, headers=key); say(HIT)"
    project.set_up(call, subjects=1).run()
    assert "scripted is both the judge and the model of mine" in project.said


def with_models(*models):
    argv = ["python", "review.py", "{diff}"]
    each = (f"reviewers.Command('by-{name}', {argv}, model='{name}')" for name in models)
    return f"[{', '.join(each)}]"


@pytest.fixture
def address(model, monkeypatch):
    """An address and a key, with the model left to the reviewers."""
    monkeypatch.delenv("EYEFUL_MODEL")
    model.answer = lambda request: completion(YES)
    return model


def test_the_reviewers_model_judges_and_every_report_says_so(project, address):
    project.set_up(subjects=1, options=", model='large'")
    project.write({"pytest.ini": "[pytest]\neyeful_prices = large 1000 0"}).run("--eyeful-plan")
    assert "The judge is large, with up to one call for each finding. No earlier" in project.said
    assert not address.requests
    project.run()
    [request] = address.requests
    assert request.body["model"] == project.result["judge_model"] == "large"
    assert list(json.loads(request.body["messages"][1]["content"])["code"]) == ["m0.py from line 1"]
    for text in (project.said, project.read("report.md"), project.read("report.html")):
        assert "scored by judge (large)" in text
        assert "$0.1, with large" in text
    project.run("--eyeful-plan")
    assert "Scoring would cost about $0.10" in project.said


@pytest.mark.slow
@pytest.mark.parametrize("selection", [[], ["-k", "by-small"], ["--eyeful-shard=1/2"], ["-n1"]])
def test_several_models_stop_the_run_before_any_review(project, address, selection):
    project.set_up(subjects=2, reviewers=with_models("large", "small"))
    project.run(*selection, status=2)
    assert "several models, so choose the one that judges" in project.said
    assert not address.requests
    assert not any("review" in record for record in project.records)


@pytest.mark.slow
def test_among_several_models_the_user_chooses(project, address, monkeypatch):
    listed = with_models("large", "small")
    project.set_up(subjects=1, reviewers=listed, more=LEXICAL).run()
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "small")
    project.set_up(subjects=1, reviewers=listed).run()
    assert [request.body["model"] for request in address.requests] == ["small"]


WRAPPER = """
class Mine:
    version = "1"
    def __init__(self): self.inner = judges.Model()
    def compare(self, finding, defect): return self.inner.compare(finding, defect)

@pytest.fixture
def judge(): return Mine()
"""


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["", WRAPPER])
def test_a_new_model_judges_the_baseline_too(project, address, judge, monkeypatch):
    def answer(request):  # The old model accepts one finding of eight, and the new one all.
        is_match = request.body["model"] == "new" or "m0.py" in str(request.body)
        return completion({"reason": "So.", "defects": [1] * is_match})

    address.answer = answer
    project.set_up(subjects=8, options=", model='old'", more=judge).run()
    cli("baseline", "baseline.jsonl", cwd=project.path)
    worse = "say(HIT if n < 2 else {'message': 'Rename this'})"
    project.set_up(worse, subjects=8, options=", model='new'", more=judge + GATE)
    if not judge:
        monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "new")
    project.run("--eyeful-baseline=baseline.jsonl", status=1)
    assert "valid findings were 1 and are 8" in project.said


@pytest.mark.parametrize(("options", "now"), [("", "words alone"), (", model='new'", "new")])
def test_the_baselines_judge_never_gives_way_to_one_that_nobody_chose(
    project, address, options, now
):
    project.set_up(subjects=2, options=", model='old'").run()
    baseline, asked = project.save_baseline(), len(address.requests)
    project.set_up("say(HIT)  # edited", subjects=2, options=options, more=GATE)
    project.run(baseline, status=2)
    assert f"judged by old, and this run would be judged by {now}," in project.said
    assert (len(address.requests), project.report["reviews"]["made"]) == (asked, 0)
    project.run("-o", "eyeful_baseline=baseline.jsonl", "-m", "not eyeful_gate")


def test_a_judge_that_hides_its_model_does_not_get_the_reviewers(project, address):
    hidden = WRAPPER.replace("self.inner = judges.Model()", "pass")
    hidden = hidden.replace("self.inner", "judges.Model()")
    project.set_up(subjects=1, options=", model='large'", more=hidden).run(status=2)
    assert "The model judge needs a model" in project.said
