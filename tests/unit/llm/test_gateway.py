"""The official SDKs, through the gateway, against a scripted provider."""

import contextlib
import dataclasses
import socket
import time

import httpx
import httpx2
import pytest
from kit.providers import (
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    VENDORS,
    gemini_client,
    openai_client,
    stream,
)
from kit.servers import in_turn

from pytest_eyeful.errors import Halt, Transient
from pytest_eyeful.llm import tunnel
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.gateway import Gateway
from pytest_eyeful.llm.meter import Meter, read_prices
from pytest_eyeful.llm.session import GatewaySession

every_vendor = pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
both_ways = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(verify=False, trust_env=False) as client:
        yield client


@pytest.fixture
def gateway(model, context):
    return lambda meter=context.meter, **options: Gateway(
        GatewaySession(Endpoints().reviewers, meter, **options)
    )


@pytest.fixture
def review(gateway, http):
    """The session of a reviewer that asks each question in turn, and hides every failure."""

    def run(vendor, streamed, *questions, request=None, **options):
        with gateway(**options) as opened:
            opened.session.answers = []
            for question in questions or ["hello"]:
                with contextlib.suppress(Exception):
                    answer = vendor.ask(
                        opened.environment(), http, streamed, question, **request or {}
                    )
                    opened.session.answers.append(answer)
        return opened.session

    return run


def counts(usage):
    return usage.input_tokens, usage.cached_tokens, usage.output_tokens


@pytest.mark.slow
@both_ways
@every_vendor
def test_a_call_is_passed_through_and_metered(model, gateway, http, vendor, streamed):
    model.answer = vendor.answer
    with gateway() as opened:
        assert vendor.ask(opened.environment(), http, streamed) == "hi"
    session = opened.session
    [call], [request] = session.calls, model.requests
    assert (call.usage.model, counts(call.usage), call.usage.estimated) == ("m", (70, 30, 10), 0)
    assert (session.usage, session.trouble) == ([call.usage], None)
    assert "hello" in call.request
    assert '"hi"' in call.response
    header = {"messages": "x-api-key", "gemini": "x-goog-api-key"}.get(vendor.name, "authorization")
    assert request.headers[header].endswith(model.key)
    assert session.token not in str(request)


PASSING_FAULTS = {
    "limit": (429, {"error": {"message": "Slow down"}}, {}),
    "outage": (500, {"error": {"message": "Overloaded"}}, {}),
    "cut body": (200, b'{"id"', {"content-length": 99}),
    "web page": (200, b"<html>Sign in</html>", {}),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
@both_ways
@every_vendor
def test_trouble_stands_until_a_retry_gets_through(model, review, vendor, streamed, fault):
    model.answer = in_turn(PASSING_FAULTS[fault], vendor.answer)
    session = review(vendor, streamed, "first", "second")
    assert isinstance(session.trouble, Transient)
    assert (session.answers[-1], session.retries) == ("hi", 0)

    model.answer = in_turn(PASSING_FAULTS[fault], vendor.answer)
    session = review(vendor, streamed, "first", "second", "first")
    assert (session.trouble, session.retries) == (None, 1)
    assert list(map(counts, session.usage)) == [(70, 30, 10)] * 2


@every_vendor
def test_a_stream_that_fails_or_breaks_off_is_trouble(model, review, vendor):
    start = vendor.events[0]
    endings = [stream(start), stream(start, **{"content-length": 9999})]
    for broken in endings + [stream(start, error) for error in vendor.error_events]:
        model.answer = in_turn(broken, vendor.answer)
        session = review(vendor, True, "first", "second")
        assert isinstance(session.trouble, Transient)
        assert [usage.estimated for usage in session.usage] == [1, 0]
        assert session.usage[0].input_tokens > 0


def chat_ending(reason, **message):
    return CHAT.whole | {"choices": [{"finish_reason": reason, "message": message}]}


@pytest.mark.parametrize(
    ("vendor", "reply"),
    [
        (CHAT, chat_ending("insufficient_system_resource")),
        (CHAT, CHAT.whole | {"choices": []}),
        (CHAT, stream(CHAT.events[0], "[DONE]")),
        (CHAT, stream(chat_ending("abort"), "[DONE]")),
        (RESPONSES, RESPONSES.whole | {"status": "cancelled"}),
        (RESPONSES, RESPONSES.whole | {"status": "queued"}),
        (RESPONSES, stream(RESPONSES.events[0], "[DONE]")),
        (MESSAGES, MESSAGES.whole | {"content": None}),
        (MESSAGES, stream(MESSAGES.events[0], "[DONE]")),
        (GEMINI, GEMINI.whole | {"candidates": []}),
    ],
)
def test_no_answer_under_status_200_is_trouble(model, review, vendor, reply):
    streamed = isinstance(reply, tuple)
    model.answer = in_turn(reply, vendor.answer)
    assert isinstance(review(vendor, streamed, "first", "second").trouble, Transient)
    model.answer = in_turn(reply, vendor.answer)
    session = review(vendor, streamed, "first", "first")
    assert (session.trouble, session.retries, len(session.usage)) == (None, 1, 2)


@pytest.mark.parametrize(
    ("route", "reply"),
    [
        ("chat/completions", stream({"choices": [], "model": ""}, *CHAT.events, "[DONE]")),
        ("chat/completions", chat_ending("stop", content="", refusal=None)),
        ("embeddings", {"data": [{"embedding": [0.5]}]}),
        ("responses", stream(*RESPONSES.events, "[DONE]")),
        ("messages", MESSAGES.whole | {"content": [], "stop_reason": "end_turn"}),
    ],
)
def test_a_sparse_answer_is_in_order(model, gateway, http, route, reply):
    model.answer = lambda request: reply
    with gateway() as opened:
        url = f"http://127.0.0.1:{opened.port}/v1/{route}"
        http.post(url, headers={"x-api-key": opened.session.token}, json={})
    session = opened.session
    assert (session.trouble, session.calls[0].error, session.answered_as) == (None, False, set())


DECLINED = RESPONSES.whole | {"output": [{"type": "message", "content": [{"type": "refusal"}]}]}


@pytest.mark.parametrize(
    ("vendor", "reply"),
    [
        (CHAT, chat_ending("content_filter")),
        (CHAT, chat_ending("stop", refusal="No.")),
        (CHAT, stream({"choices": [{"delta": {"refusal": "No."}}]}, *CHAT.events[1:], "[DONE]")),
        (RESPONSES, RESPONSES.whole | {"incomplete_details": {"reason": "content_filter"}}),
        (RESPONSES, stream({"type": "response.completed", "response": DECLINED})),
        (MESSAGES, MESSAGES.whole | {"stop_reason": "refusal"}),
        (
            MESSAGES,
            stream(
                *MESSAGES.events[:2],
                MESSAGES.events[2] | {"delta": {"stop_reason": "refusal"}},
                MESSAGES.events[3],
            ),
        ),
        (GEMINI, {"candidates": [{"finishReason": "SAFETY"}]}),
        (GEMINI, {"promptFeedback": {"blockReason": "OTHER"}}),
    ],
)
def test_a_refusal_under_status_200_is_counted_and_is_no_trouble(model, review, vendor, reply):
    model.answer = in_turn(reply, vendor.answer)
    session = review(vendor, isinstance(reply, tuple), "first", "second")
    assert (session.trouble, [call.error for call in session.calls]) == (None, [True, False])


@every_vendor
def test_an_answer_as_another_model_stops_the_run(model, review, vendor):
    field = "modelVersion" if vendor is GEMINI else "model"
    model.answer = in_turn(*(vendor.whole | {field: name} for name in ("m-001", "m-mini")))
    session = review(vendor, False, "first", "second", "third")
    assert isinstance(session.trouble, Halt)
    assert session.answered_as == {("m", "m-mini")}
    assert [usage.model for usage in session.usage] == ["m", "m-mini"]


def test_a_stream_from_another_model_stops_the_run(model, review):
    model.answer = lambda request: stream(*(e | {"model": "other"} for e in CHAT.events), "[DONE]")
    assert "'m=other' to EYEFUL_ANSWERS_AS" in str(review(CHAT, True).trouble)


def test_a_retry_need_not_be_streamed(model, gateway, http):
    model.answer = in_turn(stream(*MESSAGES.error_events), MESSAGES.answer)
    with gateway() as opened:
        with pytest.raises(Exception, match="Overloaded"):
            MESSAGES.ask(opened.environment(), http, True)
        MESSAGES.ask(opened.environment(), http, False)
    assert opened.session.trouble is None


def test_a_retry_that_is_refused_has_not_got_through(model, review):
    model.answer = in_turn(PASSING_FAULTS["outage"], (400, {"error": "too long"}, {}))
    assert review(CHAT, False, "first", "first").trouble


@every_vendor
def test_a_broken_stream_does_not_stop_a_budgeted_run(model, review, context, vendor):
    model.answer = in_turn(stream(vendor.events[0]), vendor.answer)
    meter = Meter(context.cache, "run", read_prices(["m 1 1"]), budget=1)
    assert review(vendor, True, "first", "first", meter=meter).trouble is None


@pytest.mark.parametrize(
    ("vendor", "status", "error", "headers"),
    [
        (CHAT, 429, {"code": "insufficient_quota"}, {}),
        (RESPONSES, 429, {"message": "Slow down"}, {"retry-after": 3600}),
        (MESSAGES, 400, {"message": "You have reached your specified API usage limits."}, {}),
        (MESSAGES, 401, {"type": "authentication_error"}, {}),
        (GEMINI, 400, {"details": [{"reason": "API_KEY_INVALID"}]}, {}),
        (GEMINI, 429, {"details": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {}),
    ],
)
@both_ways
def test_a_spent_quota_or_a_bad_key_stops_the_run(
    model, review, vendor, streamed, status, error, headers
):
    model.answer = in_turn((status, {"error": error}, headers), vendor.answer)
    assert isinstance(review(vendor, streamed, "first", "first").trouble, Halt)


@pytest.mark.parametrize(
    ("vendor", "status", "error"),
    [
        (MESSAGES, 404, {"type": "not_found_error", "message": "model: m"}),
        (RESPONSES, 400, {"code": "model_not_found"}),
        (CHAT, 400, {"message": "m is not a valid model ID"}),
        (CHAT, 400, {"message": "The provided model identifier is invalid."}),
        (GEMINI, 404, {"status": "NOT_FOUND"}),
    ],
)
def test_a_model_that_is_not_there_stops_the_run(model, review, vendor, status, error):
    model.answer = lambda request: (status, {"error": error}, {})
    trouble = review(vendor, True, "first", "second").trouble
    assert (type(trouble), len(model.requests)) == (Halt, 1)
    assert "The model m at" in str(trouble)
    assert "retired or its name is mistyped" in str(trouble)


def failing(code):
    failed = {"status": "failed", "error": {"code": code}}
    return stream(RESPONSES.events[0], {"type": "response.failed", "response": failed})


TOO_LARGE = "Request too large. The input or output tokens must be reduced."


@pytest.mark.parametrize(
    ("vendor", "reply"),
    [
        (RESPONSES, failing("context_length_exceeded")),
        (RESPONSES, failing("bio_policy")),
        (RESPONSES, failing("misalignment_policy_violation")),
        (RESPONSES, stream(RESPONSES.events[0], {"type": "error", "code": "invalid_prompt"})),
        (RESPONSES, (404, {"error": {"message": "Item with id 'rs_1' not found."}}, {})),
        (CHAT, (429, {"error": {"message": TOO_LARGE}}, {"retry-after": 1})),
        (CHAT, (403, {"error": {"metadata": {"flagged_input": "the spend limit"}}}, {})),
    ],
)
def test_a_refusal_of_one_request_is_free_and_is_left_to_the_reviewer(model, review, vendor, reply):
    model.answer = in_turn(reply, vendor.answer)
    session = review(vendor, True, "long", "short")
    assert (session.trouble, session.refusal, session.answers[-1]) == (None, None, "hi")
    assert [call.error for call in session.calls] == [True, False]
    assert list(map(counts, session.usage)) == [(70, 30, 10)]

    model.answer = in_turn(reply)
    assert review(vendor, True).refusal.startswith(f"{reply[0]}: ")


@pytest.mark.parametrize(
    ("given", "path"),
    [("", ""), ("/v1/", ""), ("/anthropic/", "/anthropic"), ("/anthropic/v1", "/anthropic")],
)
def test_an_anthropic_style_address_has_one_v1(model, review, monkeypatch, given, path):
    monkeypatch.setenv("EYEFUL_BASE_URL", model.url + given)
    model.answer = MESSAGES.answer
    review(MESSAGES, False)
    assert model.requests[0].path == f"{path}/v1/messages"


@pytest.mark.parametrize(
    ("vendor", "error", "headers"),
    [
        (CHAT, {}, {"retry-after-ms": 30}),
        (RESPONSES, {}, {"retry-after": 0.03}),
        (MESSAGES, {}, {"retry-after": 0.03}),
        (GEMINI, {"details": [{"retryDelay": "0.03s"}]}, {}),
    ],
)
@both_ways
def test_a_limit_of_a_stated_length_is_waited_out(model, review, vendor, streamed, error, headers):
    answer, times = in_turn((429, {"error": error}, headers), vendor.answer), []
    model.answer = lambda request: times.append(time.monotonic()) or answer(request)
    session = review(vendor, streamed)
    assert (session.answers, session.trouble, session.retries) == (["hi"], None, 1)
    assert times[1] - times[0] >= 0.03


def test_a_reviewer_that_gives_up_during_the_wait_has_trouble(model, review):
    model.answer = in_turn((429, {}, {"retry-after": 100}), CHAT.answer)
    session = review(CHAT, False, request={"timeout": 0.1})
    assert (session.trouble.wait, len(model.requests)) == (100, 1)


def test_a_fault_of_our_own_is_trouble(model, review, context):
    session = review(CHAT, False, meter=dataclasses.replace(context.meter, prices=None))
    assert "The gateway failed: TypeError" in str(session.trouble.error)


FUNCTION = {"type": "function", "name": "search"}
REMOTE = {"type": "url", "name": "remote", "url": "https://mcp.invalid"}
NETWORKED = {"type": "shell", "environment": {"network_policy": {"type": "allowlist"}}}
OWN_TOOL = {"name": "WebSearch", "input_schema": {"type": "object"}}
SEARCH_TOOL = {"type": "web_search_20260318", "name": "web_search"}


@pytest.mark.parametrize(
    ("vendor", "asked", "left"),
    [
        (CHAT, {"web_search_options": {}}, {}),
        (CHAT, {"extra_body": {"search_parameters": {"mode": "on"}}}, {}),
        (CHAT, {"extra_body": {"plugins": [{"id": "web"}]}}, {"plugins": []}),
        (CHAT, {"tools": [{"googleSearch": {}}, FUNCTION]}, {"tools": [FUNCTION]}),  # LiteLLM
        (MESSAGES, {"extra_body": {"plugins": [{"id": "web"}]}}, {"plugins": []}),  # OpenRouter
        (MESSAGES, {"extra_body": {"model": "m:online"}}, {}),
        (RESPONSES, {"tools": [{"type": "web_search"}], "tool_choice": "required"}, {}),
        (
            RESPONSES,
            {
                "tools": [{"type": "mcp"}, FUNCTION, NETWORKED, {"type": "tool_search"}],
                "tool_choice": {"type": "mcp"},
            },
            {"tools": [FUNCTION, {"type": "tool_search"}]},
        ),
        (
            MESSAGES,
            {
                "tools": [SEARCH_TOOL, {"type": "web_fetch_20260318"}, OWN_TOOL],
                "tool_choice": {"type": "tool", "name": "web_search"},
            },
            {"tools": [OWN_TOOL]},
        ),
        (
            MESSAGES,
            {"tools": [{"type": "mcp_toolset"}], "extra_body": {"mcp_servers": [REMOTE]}},
            {},
        ),
        (
            GEMINI,
            {"tools": [{"google_search": {}}, {"url_context": {}, "code_execution": {}}]},
            {"tools": [{"codeExecution": {}}]},
        ),
    ],
)
def test_the_provider_may_not_search_unless_it_is_allowed(model, review, vendor, asked, left):
    model.answer = vendor.answer
    review(vendor, False)
    guarded = review(vendor, False, request=asked)
    allowed = review(vendor, False, request=asked, web_search=True)
    plain, without, whole = (request.body for request in model.requests)
    without.pop("generationConfig", None)
    assert without == plain | left != whole
    assert guarded.calls[0].changes
    assert not allowed.calls[0].changes


def test_the_sdks_other_calls_pass(model, gateway, http):
    model.answer = lambda request: RESPONSES.whole | {"input_tokens": 7, "totalTokens": 7}
    with gateway() as opened:
        openai = openai_client(opened.environment(), http)
        with pytest.raises(Exception, match="not one of this review's"):
            openai.responses.retrieve("resp_1")
        openai.responses.create(model="m", input="hello", background=True)
        assert openai.responses.retrieve("resp_1").output_text == "hi"
        assert openai.responses.input_tokens.count(model="m", input="hello").input_tokens == 7
        openai.responses.compact(model="m", input="hello")
        openai.models.retrieve("vendor/m")
        google = gemini_client(opened.environment(), http)
        assert google.models.count_tokens(model="m", contents="hello").total_tokens == 7
        google.models.get(model="m")
    assert "background" not in model.requests[0].body
    assert model.requests[-3].path == "/v1/models/vendor/m"
    assert model.requests[-2].path == "/v1/models/m:countTokens"
    assert model.requests[-1].headers["x-goog-api-key"] == model.key
    assert list(map(counts, opened.session.usage)) == [(70, 30, 10)] * 2


def test_a_server_that_cannot_count_tokens_is_no_trouble(model, gateway, http):
    model.answer = lambda request: (404, {}, {})
    with gateway() as opened, pytest.raises(Exception, match="404"):
        openai_client(opened.environment(), http).responses.input_tokens.count(model="m")
    assert opened.session.trouble is None


@pytest.mark.parametrize("ending", ["", "/", "/v1beta", "/v1beta/openai/"])
def test_any_of_googles_addresses_serves_gemini(model, gateway, http, monkeypatch, ending):
    monkeypatch.setenv("EYEFUL_BASE_URL", model.url + ending)
    model.answer = GEMINI.answer
    with gateway() as opened:
        url = f"http://127.0.0.1:{opened.port}/v1beta/models/m:generateContent"
        assert http.post(url, params={"key": opened.session.token}, json={}).is_success
    assert model.requests[0].path == "/v1beta/models/m:generateContent"


def test_a_server_that_refuses_to_be_asked_for_usage_is_not_asked(model, review):
    refusal = (422, {"detail": [{"loc": ["body", "stream_options"]}]}, {})
    with_text = CHAT.events[1] | {"usage": CHAT.whole["usage"]}
    model.answer = in_turn(refusal, stream(CHAT.events[0], with_text, "[DONE]"))
    session = review(CHAT, True)
    assert (session.answers, counts(*session.usage)) == (["hi"], (70, 30, 10))
    assert "stream_options" not in model.requests[1].body


def test_a_users_request_is_not_adapted(model, review):
    model.answer = lambda request: (400, {"error": "temperature is not supported"}, {})
    session = review(CHAT, False, request={"temperature": 0})
    assert (len(model.requests), session.trouble) == (1, None)
    assert "temperature" in session.refusal


def test_a_token_opens_only_its_own_gateway_and_only_model_routes(model, gateway):
    with gateway() as one, gateway() as other:

        def status(route, token):
            url = f"http://127.0.0.1:{one.port}/v1/{route}"
            body = (part for part in (b"{", b"}"))  # sent in chunks
            return httpx.post(url, content=body, headers={"x-api-key": token}).status_code

        assert status("chat/completions", other.session.token) == 401
        assert status("files", one.session.token) == 404
        assert not model.requests
        assert status("chat/completions", one.session.token) == 200
    with pytest.raises(httpx.ConnectError):
        status("chat/completions", one.session.token)


def test_a_granted_host_is_reached_through_the_users_proxy(server, monkeypatch):
    proxy = server(lambda request: b"")
    monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:p%40ss@"))
    monkeypatch.setenv("no_proxy", "localhost")
    with socket.create_server(("127.0.0.1", 0)) as host:
        port = host.getsockname()[1]
        tunnel.connect("localhost", port).close()
        tunnel.connect("127.0.0.1", port).close()
    [request] = proxy.requests
    assert (request.method, request.path) == ("CONNECT", f"127.0.0.1:{port}")
    assert request.headers["proxy-authorization"] == "Basic bWU6cEBzcw=="
