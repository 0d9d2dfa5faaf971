import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit.processes import eventually
from kit.servers import completion, in_turn

from pytest_eyeful import Defect, EyefulError, Finding, judges, net
from pytest_eyeful.benchmarks.code_review_bench.labels import published
from pytest_eyeful.errors import Halt
from pytest_eyeful.llm import client
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.usage_log import current_log, track_usage
from pytest_eyeful.scoring.judges.model import FLOORS
from pytest_eyeful.similarity import lexical
from pytest_eyeful.store.downloads import Downloads

DEFECT = Defect("An empty basket divides by zero", "a.py", 10)
FINDING = Finding("Division by zero when the basket is empty", "a.py", 12)
YES = '{"reason": "One fault.", "same_issue": true}'


@pytest.fixture(autouse=True)
def _quick(context, monkeypatch):
    monkeypatch.setattr(net, "TRIES", 3)


def compare(**options):
    return judges.Model(**options).compare(FINDING, DEFECT)


def test_the_model_is_asked_last_and_once(model):
    model.answer = lambda request: completion(YES)
    judge = judges.Model()
    assert "another file" in judge.compare(Finding(FINDING.message, "b.py"), DEFECT).reason
    assert "under the floor" in judge.compare(Finding("Rename this", "a.py"), DEFECT).reason
    assert not model.requests
    assert (compare().match, compare().reason) == (True, "One fault.")
    [request] = model.requests
    assert request.body["temperature"] == 0
    assert FINDING.message in request.body["messages"][1]["content"]


def test_the_floor_only_filters(model):
    model.answer = lambda request: completion({"reason": "A topic.", "same_issue": False})
    assert not judges.Model().compare(Finding(DEFECT.description), DEFECT).match


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{YES}\n```",
        f"Here is my view [see 1]: {YES} I hope that helps.",
        f'<think>Is it {{"reason": "", "same_issue": false}}? No.</think>{YES}',
        f'Perhaps {{"reason": "", "same_issue": false}}</think>\n{YES}',
        "```python\n{'reason': 'One fault.', 'same_issue': True}\n```",
        '{"reason": "One fault.", "same_issue": "true"}',
    ],
)
def test_a_verdict_in_any_dress(model, text):
    model.answer = lambda request: completion(text)
    assert compare().match


@pytest.mark.parametrize(
    "reply",
    [
        completion(YES, finish="length"),
        completion(YES[:-8]),
        completion("They are the same."),
        completion(None),
        completion(YES + YES.replace("true", "false")),
        completion('{"reason": "x", "same_issue": "maybe"}'),
        completion(f"<think>{YES}"),
        {"choices": []},
        {"error": {"message": "overloaded"}},
        b"<html>Bad gateway</html>",
        (500, {}, {"retry-after": 0}),
        (400, {"error": "the context is too long"}, {}),
    ],
)
def test_a_failed_call_is_an_error_and_is_not_cached(model, reply):
    model.answer = lambda request: reply
    with pytest.raises(EyefulError, match="The model scripted"):
        compare()
    model.answer = lambda request: completion(YES)
    assert compare().match


@pytest.mark.parametrize(
    "cut_off",
    [
        completion("<think>", finish="length"),
        (400, {"error": {"message": "max_tokens or model output limit was reached."}}, {}),
    ],
)
def test_a_cut_off_reply_is_asked_again_with_more_room(model, cut_off):
    model.answer = in_turn(cut_off, completion(YES))
    assert compare().match
    assert [request.body["max_tokens"] for request in model.requests] == [1024, 8192]


@pytest.mark.parametrize("setting", ["temperature", "response_format", "max_tokens"])
def test_a_refused_setting_is_dropped_and_recorded(model, setting):
    refusal = (400, {"error": {"message": f"Unsupported parameter: '{setting}'"}}, {})
    model.answer = lambda request: refusal if setting in request.body else completion(YES)
    assert compare().reason == f"One fault. (The endpoint refused {setting}.)"
    assert judges.Model().compare(Finding("The basket divides"), DEFECT).match
    assert len(model.requests) == 3


def test_throttling_waits_as_long_as_it_is_told(model, monkeypatch):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    told = [(429, {}, {"retry-after": seconds}) for seconds in (7, 2)]
    model.answer = in_turn(*told, completion(YES))
    assert compare().match
    assert waits == [7, 2]


def test_a_limit_of_no_stated_length_is_given_its_minute(model, monkeypatch):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    model.answer = lambda request: (429, {}, {})
    with pytest.raises(Halt, match="Run again later"):
        compare()
    assert waits == [20, 40]


@pytest.mark.parametrize(
    "reply",
    [
        (429, {"error": {"code": "insufficient_quota"}}, {}),
        (429, {}, {"retry-after": 86400}),
        (400, {"error": {"message": "You have reached your specified API usage limits."}}, {}),
        (401, {"error": "bad key sk-real-key-0123456789"}, {}),
    ],
)
def test_a_spent_quota_or_a_bad_key_stops_at_once(model, reply):
    model.answer = lambda request: reply
    with pytest.raises(Halt) as stop:
        compare()
    assert len(model.requests) == 1
    assert model.key not in str(stop.value)


def test_a_time_out_is_tried_again_and_then_an_error(model):
    model.answer = lambda request: time.sleep(0.5) or completion(YES)
    with pytest.raises(EyefulError, match="ReadTimeout"):
        client.Client(Endpoints().judge, timeout=0.05).post(
            "chat/completions", {"model": "scripted"}
        )
    assert eventually(lambda: len(model.requests) == 3)


def test_extra_headers_are_sent_and_every_setting_misses_the_cache(model, server, monkeypatch):
    def compare_in_a_new_item():
        with track_usage(current_log().meter):
            compare()

    model.answer = lambda request: completion(YES)
    compare_in_a_new_item()
    monkeypatch.setenv("EYEFUL_HEADERS", '{"X-Team": "reviews"}')
    compare_in_a_new_item()
    assert model.requests[1].headers["x-team"] == "reviews"
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "another")
    compare_in_a_new_item()
    monkeypatch.setenv("EYEFUL_JUDGE_BASE_URL", (other := server(model.answer)).url)
    compare_in_a_new_item()
    assert (len(model.requests), len(other.requests)) == (3, 1)
    assert judges.Model().identity != judges.Model(floor=0.2).identity


def test_an_embeddings_endpoint_can_be_the_floor(model):
    def answer(request):
        if not request.path.endswith("embeddings"):
            return completion(YES)
        vectors = ([3, 4] if "zero" in text else [4, -3] for text in request.body["input"])
        return {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)][::-1]}

    model.answer = answer
    judge = judges.Model(similarity="endpoint:small", floor=0.5)
    assert judge.compare(FINDING, DEFECT).strength == 1
    assert "0.00 alike" in judge.compare(Finding("The basket is empty"), DEFECT).reason
    model.answer = lambda request: {"data": []}
    with pytest.raises(EyefulError, match="a vector for each text"):
        judge.compare(Finding("Another"), DEFECT)
    with pytest.raises(EyefulError, match="no default floor"):
        judges.Model(similarity="endpoint:small")


def test_the_default_floor_saves_most_calls_and_keeps_the_matches(data, context):
    everything = published(Downloads(context.cache, print))

    def passes(label, finding):
        alike = lexical.similarity(finding.message, label.defect.description)
        return alike >= FLOORS["lexical"]

    for part in (everything, [label for label in everything if not label.for_tuning]):
        matches = [passes(label, label.match) for label in part if label.match]
        calls = [passes(label, finding) for label in part for finding in label.findings]
        assert sum(matches) / len(matches) >= 0.99
        assert sum(calls) / len(calls) <= 0.45


def test_calls_from_a_thread_are_counted(model):
    model.answer = lambda request: completion(YES)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(compare).result().match
    assert [usage.input_tokens for usage in current_log().spend.usage] == [100]
