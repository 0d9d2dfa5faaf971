"""Each reviewer, and the judge, may have a model of its own."""

import pytest
from kit import BUG
from kit.projects import LEXICAL, fraction
from kit.servers import completion

from pytest_eyeful import Endpoint, EyefulError, judges, reviewers

ASKS = """
import urllib.request
assert sys.argv[2] == os.environ["EYEFUL_MODEL"]
request = urllib.request.Request(
    os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    json.dumps({"model": sys.argv[2], "messages": []}).encode(),
    {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
urllib.request.urlopen(request).read()
say(HIT)
"""


def asking(*models):
    argv = ["python", "review.py", "{diff}", "{model}"]
    each = (f"reviewers.Command('r{n}', {argv}, model={model})" for n, model in enumerate(models))
    return f"[{', '.join(each)}]"


def calls(server):
    return {(each.body["model"], each.headers.get("authorization")) for each in server.requests}


def test_each_key_goes_to_its_own_host_only(project, model, server, monkeypatch):
    monkeypatch.delenv("EYEFUL_MODEL")
    monkeypatch.setenv("OTHER_KEY", "other-key-0123")
    monkeypatch.setenv("OPENAI_API_KEY", "nobody-named-this")
    other = server(lambda request: completion({"reason": "Same.", "defects": [1]}))
    listed = asking(
        "'small'",
        f"Endpoint('large', base_url='{other.url}/v1', key_env='OTHER_KEY')",
        f"Endpoint('free', base_url='{other.url}/v1')",
    )
    judge = f"judges.Model(model=Endpoint('judge', base_url='{other.url}/v1'))"
    more = f"\n@pytest.fixture\ndef judge(): return {judge}\n"
    project.set_up(ASKS, subjects=1, reviewers=listed, more=more).run()
    assert calls(model) == {("small", f"Bearer {model.key}")}
    assert calls(other) == {("large", "Bearer other-key-0123"), ("free", None), ("judge", None)}
    assert [r["by"]["reviewer"]["model"] for r in project.records] == ["small", "large", "free"]
    assert [fraction(each["recall"]) for each in project.report["results"]] == [(1, 1)] * 3


def test_the_judges_headers_go_with_its_calls_to_a_reviewers_model(project, server, monkeypatch):
    monkeypatch.setenv("EYEFUL_JUDGE_HEADERS", '{"X-Team": "judges"}')
    own = server(lambda request: completion({"reason": "Same.", "defects": [1]}))
    listed = asking(f"Endpoint('own', base_url='{own.url}/v1')")
    project.set_up(ASKS, subjects=1, reviewers=listed).run()
    assert [each.headers.get("x-team") for each in own.requests] == [None, "judges"]


GRID = """
import json, os, urllib.request

def review(change, prompt):
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["EYEFUL_MODEL"], "messages": [prompt]}).encode(),
        {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""


@pytest.mark.slow
def test_one_run_sets_two_models_and_two_prompts_against_their_cost(project, model, monkeypatch):
    def answer(request):
        finds = request.body["model"] == "large" and request.body["messages"] == ["bugs"]
        return completion({"findings": [{"path": "m0.py", "line": 2, "message": BUG}] * finds})

    monkeypatch.delenv("EYEFUL_MODEL")
    model.answer = answer
    listed = """[
        reviewers.Function(f"{m}-{p}", __import__("bot").review, model=m, params={"prompt": p})
        for m in ("large", "small") for p in ("bugs", "style")
    ]"""
    project.set_up(subjects=1, reviewers=listed, more=LEXICAL).write({"bot.py": GRID}).run()
    assert "1. large-bugs large 100% [2, 100] 110 tokens" in project.said

    project.write({"pytest.ini": "[pytest]\neyeful_prices =\n large 1000 0\n small 0 0"}).run()
    assert len(model.requests) == 4
    assert "1. small-bugs small 0% [0, 98] $0 " in project.said
    assert "| 3. large-bugs | large | 100% [2, 100] | \\$0.1 |" in project.read("report.md")
    assert project.read("report.html").count("<circle") == 4


@pytest.mark.parametrize(
    ("named", "advice"),
    [
        ("'small'", "Set EYEFUL_BASE_URL"),
        ("Endpoint('m', base_url='http://127.0.0.1:1', key_env='UNSET_KEY')", "Set UNSET_KEY"),
    ],
)
def test_a_model_without_its_address_or_key_is_skipped_with_the_fix(project, named, advice):
    project.set_up(subjects=1, reviewers=asking(named)).run("-rs")
    assert advice in project.said


def test_the_placeholder_stays_where_no_model_is_named_and_attempts_are_limited(project):
    listed = "[reviewers.Command('r', ['python', 'review.py', '{diff}', '{model}'], attempts=1)]"
    project.set_up("sys.exit('got ' + sys.argv[2])", subjects=1, reviewers=listed).run(status=1)
    assert "got {model}" in project.said
    assert project.records[0]["review"].get("attempts", 1) == 1


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Endpoint(""), "by its name"),
        (lambda: Endpoint("m", base_url="127.0.0.1:80"), "must be an address"),
        (lambda: Endpoint("m", base_url="https://[NAME].invalid"), "must be an address"),
        (lambda: Endpoint("m", key_env="sk-the-key-itself"), "name of the variable"),
        (lambda: reviewers.single(model=3), "by its name"),
        (lambda: judges.Model(model=""), "by its name"),
        (lambda: reviewers.Command("r", ["true"], attempts=0), "1 or more"),
    ],
)
def test_a_mistake_is_named_at_once(make, said):
    with pytest.raises(EyefulError, match=said) as error:
        make()
    assert "sk-" not in str(error.value)
