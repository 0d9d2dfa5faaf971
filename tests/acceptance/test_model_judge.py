import threading
import time

import pytest
from kit.projects import fraction
from kit.servers import completion

YES = '{"reason": "One fault.", "same_issue": true}'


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

    model.answer = lambda request: completion({"reason": "No.", "same_issue": False})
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
