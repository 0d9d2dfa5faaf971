import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit.processes import eventually
from kit.servers import completion, in_turn

from pytest_eyeful import Change, Defect, EyefulError, Finding, Review, Subject, judges, net
from pytest_eyeful.benchmarks.code_review_bench.published import published_pairs
from pytest_eyeful.errors import Halt
from pytest_eyeful.llm import client
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.usage_log import current_log, track_usage
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.judges.model import FLOORS
from pytest_eyeful.similarity import lexical
from pytest_eyeful.store.downloads import Downloads

DEFECT = Defect("An empty basket divides by zero", "a.py", 10)
FINDING = Finding("Division by zero when the basket is empty", "a.py", 12)
YES = '{"reason": "One fault.", "defects": [1]}'
FILES = {
    "a.py": "\n" * 8 + "def average(prices):\n    return sum(prices) / len(prices)\n",
    "b.py": "def checkout(cart):\n    return average(cart)\n" + "\n" * 30 + "def greet(): ...\n",
}


@pytest.fixture(autouse=True)
def _quick(context, monkeypatch):
    monkeypatch.setattr(net, "TRIES", 3)
    current_log().read_code = FILES.get


def compare(**options):
    return judges.Model(**options).compare(FINDING, DEFECT)


def test_the_model_is_asked_last_and_once(model):
    model.answer = lambda request: completion(YES)
    judge = judges.Model()
    assert "another file" in judge.compare(Finding("Rename this", "b.py"), DEFECT).reason
    assert "under the floor" in judge.compare(Finding("Rename this"), DEFECT).reason
    assert not model.requests
    assert (compare().match, compare().reason) == (True, "One fault.")
    [request] = model.requests
    assert request.body["temperature"] == 0
    assert FINDING.message in request.body["messages"][1]["content"]


def asked(model):
    return [json.loads(request.body["messages"][1]["content"]) for request in model.requests]


def score(finding, *defects, judge=None):
    subject = Subject("s", "p", Change("c"), defects)
    return ByJudge(subject).score(Review((finding,)), judge or judges.Model())


@pytest.mark.parametrize(
    ("numbers", "valid", "reported"), [([2], 1, 1), ([1, 2], 1, 1), ([1], 0, 0), ([], 0, 1)]
)
def test_one_call_chooses_among_the_candidates_whatever_words_they_share(
    model, numbers, valid, reported
):
    model.answer = lambda request: completion({"reason": "So.", "defects": numbers})
    unrelated = Defect("The lock is never released", "b.py", 33)
    optional = Defect(FINDING.message, "a.py", 12, counted=False)
    scored = score(FINDING, unrelated, optional, Defect("Checkout crashes", "a.py", 10))
    assert (scored.valid, scored.reported, scored.found) == (valid, reported, set([2] * valid))
    [question] = asked(model)
    assert [each["place"] for each in question["known_defects"]] == ["a.py:12", "a.py:10"]


@pytest.mark.parametrize(
    ("finding", "is_asked"),
    [
        (Finding("Buying nothing crashes", "b.py", 2), True),
        (Finding("`average` may crash", "b.py", 33), True),
        (Finding(FINDING.message, "b.py", 33), True),
        (Finding("Buying nothing crashes", "b.py", 33), False),
        (Finding(FINDING.message, "c.py", 1, unresolved="it is no file"), False),
    ],
)
def test_a_finding_elsewhere_is_asked_about_if_words_or_a_call_tie_it(model, finding, is_asked):
    model.answer = lambda request: completion(YES)
    assert judges.Model().compare(finding, DEFECT).match == is_asked == bool(model.requests)


def test_a_finding_far_off_in_the_same_function_is_asked_about(model):
    model.answer = lambda request: completion(YES)
    current_log().read_code = lambda path: "def long():\n" + "    step()\n" * 90
    assert judges.Model().compare(Finding("Oops", "a.py", 80), Defect("Crash", "a.py", 40)).match


def test_the_model_sees_the_whole_finding_and_the_code_at_both_places(model):
    model.answer = lambda request: completion(YES)
    message = f"{'Context. ' * 2000}{FINDING.message}{' More.' * 2000}"
    assert judges.Model().compare(Finding(message, "b.py", 2), DEFECT).reason == "One fault."
    [question] = asked(model)
    assert question["finding"] == message
    assert "10     return sum(prices)" in question["code"]["a.py from line 2"]
    assert "2     return average(cart)" in question["code"]["b.py from line 1"]


@pytest.mark.parametrize(
    ("text", "saw"), [(None, "none"), (f"{'x' * 9000}\n" * 20, "only the two")]
)
def test_the_reason_tells_of_code_that_the_model_did_not_see(model, text, saw):
    model.answer, current_log().read_code = (lambda request: completion(YES)), lambda path: text
    assert f"The model saw {saw}" in compare().reason


class Doubting(judges.Model):
    def compare(self, finding, defect):
        return judges.Verdict(not super().compare(finding, defect).match)


class Wrapping:
    def __getattr__(self, name):
        return getattr(judges.Model(), name)

    def compare(self, finding, defect):
        return judges.Verdict(not judges.Model().compare(finding, defect).match)


@pytest.mark.parametrize("judge", [Doubting(), Wrapping()])
def test_a_compare_of_the_users_own_has_the_last_word(model, judge):
    model.answer = lambda request: completion(YES)
    assert (score(FINDING, DEFECT).valid, score(FINDING, DEFECT, judge=judge).valid) == (1, 0)


def test_an_answer_among_other_words_is_asked_for_again_alone(model):
    chatty = completion(f"Here is my view: {YES.replace('[1]', '[]')}")
    model.answer = in_turn(chatty, completion(YES))
    assert compare().match
    assert "object alone" in model.requests[1].body["messages"][0]["content"]


REPLIES = {
    "/v1/messages": {
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": YES}],
        "usage": {"input_tokens": 7, "output_tokens": 3},
    },
    "/v1/responses": {
        "output": [
            {"type": "reasoning", "content": [{"text": "Hm."}]},
            {"type": "message", "content": [{"type": "output_text", "text": YES}]},
        ],
        "usage": {"input_tokens": 7, "output_tokens": 3},
    },
    "/v1beta/models/scripted:generateContent": {
        "candidates": [{"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": YES}]}}],
        "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3},
    },
}


@pytest.mark.parametrize(
    ("path", "headers", "fields"),
    list(
        zip(
            REPLIES,
            [{"x-api-key", "anthropic-version"}, {"authorization"}, {"x-goog-api-key"}],
            [
                {"model", "system", "messages", "max_tokens", "temperature"},
                {"model", "instructions", "input", "max_output_tokens", "temperature", "store"},
                {"systemInstruction", "contents", "generationConfig"},
            ],
            strict=True,
        )
    ),
)
def test_it_asks_through_whichever_api_the_address_has(model, path, headers, fields):
    model.answer = lambda request: REPLIES[path] if request.path == path else (404, {}, {})
    assert compare().match
    last, tried = model.requests[-1], len(model.requests)
    assert (headers <= set(last.headers), set(last.body)) == (True, fields)
    assert FINDING.message in json.dumps(last.body)
    assert judges.Model().compare(Finding("The basket divides"), DEFECT).match
    assert len(model.requests) == tried + 1
    assert [(u.input_tokens, u.output_tokens) for u in current_log().spend.usage] == [(14, 6)]


def test_the_floor_only_filters(model):
    model.answer = lambda request: completion({"reason": "A topic.", "defects": []})
    assert not judges.Model().compare(Finding(DEFECT.description), DEFECT).match


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{YES}\n```",
        f'<think>Is it {{"reason": "", "defects": []}}? No.</think>{YES}',
        f'Perhaps {{"reason": "", "defects": []}}</think>\n{YES}',
        "```python\n{'reason': 'One fault.', 'defects': [1]}\n```",
        '{"reason": "One fault.", "defects": ["1"]}',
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
        completion(YES + YES.replace("[1]", "[]")),
        completion(f"I cannot decide. Format: {YES}"),
        completion(f"{YES} But that is only the format."),
        *(completion(YES.replace("[1]", each)) for each in ("[0]", "[2]", "[true]", "null")),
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


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_limit_or_an_overload_of_no_stated_length_is_given_a_minute(model, monkeypatch, status):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    model.answer = lambda request: (status, {}, {})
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
    everything = published_pairs(Downloads(context.cache, print))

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
