import json

import anthropic
import httpx
import openai
import pytest
from kit.servers import completion

from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.gateway import Gateway
from pytest_eyeful.llm.meter import Meter, read_prices
from pytest_eyeful.model import Spend

CHAT_USAGE = {"prompt_tokens": 100, "completion_tokens": 10}
CHAT_USAGE["prompt_tokens_details"] = {"cached_tokens": 30}
RESPONSE = {
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "hi"}]}],
    "usage": {
        "input_tokens": 100,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 30},
    },
}
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": "hi"}],
    "usage": {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 10},
}
HELLO = [{"role": "user", "content": "hello"}]


def upstream(request):
    route = request.path.removeprefix("/v1/")
    if not request.body.get("stream"):
        chat = completion("hi") | {"usage": CHAT_USAGE}
        return {"chat/completions": chat, "responses": RESPONSE, "messages": MESSAGE}[route]
    asked = request.body.get("stream_options", {}).get("include_usage", False)
    start = MESSAGE | {"content": [], "usage": MESSAGE["usage"] | {"output_tokens": 1}}
    events = {
        "chat/completions": [
            {"choices": [{"index": 0, "delta": {"content": "hi"}, "finish_reason": "stop"}]}
        ]
        + [{"choices": [], "usage": CHAT_USAGE}] * asked,
        "responses": [{"type": "response.completed", "response": RESPONSE}],
        "messages": [
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": MESSAGE["content"][0]},
            {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 10}},
            {"type": "message_stop"},
        ],
    }[route]
    text = "".join(
        (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
        for e in events
    )
    return 200, text.encode(), {"content-type": "text/event-stream"}


def chat(stream):
    reply = openai.OpenAI().chat.completions.create(model="m", messages=HELLO, stream=stream)
    if stream:
        return "".join(chunk.choices[0].delta.content for chunk in reply)
    return reply.choices[0].message.content


def respond(stream):
    reply = openai.OpenAI().responses.create(model="m", input="hello", stream=stream)
    return (list(reply)[-1].response if stream else reply).output_text


def message(stream):
    messages, request = anthropic.Anthropic().messages, {"model": "m", "max_tokens": 9}
    if not stream:
        return messages.create(messages=HELLO, **request).content[0].text
    with messages.stream(messages=HELLO, **request) as events:
        return events.get_final_text()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", [chat, respond, message])
def test_the_official_clients_are_passed_through_and_metered(
    model, context, monkeypatch, ask, stream
):
    model.answer = upstream
    with Gateway(Endpoints().reviewers, context.meter, ()) as gateway:
        for name, value in gateway.environment().items():
            monkeypatch.setenv(name, value)
        assert ask(stream) == "hi"
    [call], [request] = gateway.session.calls, model.requests
    assert (call.usage.input_tokens, call.usage.cached_tokens, call.usage.output_tokens) == (
        70,
        30,
        10,
    )
    assert "hello" in call.request
    assert "hi" in call.response
    assert model.key in str(request.headers)
    assert gateway.session.token not in str(request.headers)
    priced = (
        Meter(context.cache, prices=read_prices(["m 2 10 1"]))
        .priced(Spend(0, (call.usage,) * 2))
        .usage
    )
    assert priced[0].usd == pytest.approx(2 * (140 + 100 + 30) / 1e6)


def test_a_token_opens_only_its_own_gateway_and_only_model_routes(model, context):
    one, other = (Gateway(Endpoints().reviewers, context.meter, ()) for _ in range(2))
    with one, other:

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


@pytest.mark.parametrize("method", ["generateContent", "streamGenerateContent?alt=sse"])
def test_gemini_is_passed_through_and_metered(model, context, method):
    counts = {"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 4}
    reply = {
        "candidates": [{"finishReason": "STOP"}],
        "usageMetadata": counts | {"thoughtsTokenCount": 6},
    }
    stream = (
        200,
        f"data: {json.dumps(reply)}\r\n\r\n".encode(),
        {"content-type": "text/event-stream"},
    )
    model.answer = lambda request: stream if "sse" in request.path else reply
    with Gateway(Endpoints().reviewers, context.meter, ()) as gateway:
        env, path = gateway.environment(), f"/v1beta/models/g:{method}"
        key = {"x-goog-api-key": env["GEMINI_API_KEY"]}
        assert "STOP" in httpx.post(env["GOOGLE_GEMINI_BASE_URL"] + path, json={}, headers=key).text
    [usage], [request] = gateway.session.usage, model.requests
    assert (usage.model, usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (
        "g",
        70,
        30,
        10,
    )
    assert (request.path, request.headers["x-goog-api-key"]) == (path, model.key)
    assert not gateway.session.trouble
