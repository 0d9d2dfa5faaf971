"""A scripted provider of four APIs, and a call to each with its official SDK."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Vendor:
    """Every reply says "hi", and bills 70 tokens of input, 30 from the cache and 10 of output."""

    name: str
    ask: Any
    whole: dict
    events: list
    error_events: list

    def answer(self, request):
        if not (request.body.get("stream") or "alt=sse" in request.path):
            return self.whole
        if self is not CHAT:
            return stream(*self.events)
        asked = request.body.get("stream_options", {}).get("include_usage")
        return stream(*(self.events if asked else self.events[:-1]), "[DONE]")


def stream(*events, **headers):
    text = ""
    for event in events:
        if isinstance(event, dict) and "type" in event:
            text += f"event: {event['type']}\n"
        text += f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
    return 200, text.encode(), {"content-type": "text/event-stream", **headers}


def openai_client(env, http):
    import openai

    options = {"base_url": env["OPENAI_BASE_URL"], "api_key": env["OPENAI_API_KEY"]}
    return openai.OpenAI(**options, max_retries=0, http_client=http)


def _chat(env, http, streamed, text="hello", **more):
    messages, create = (
        [{"role": "user", "content": text}],
        openai_client(env, http).chat.completions.create,
    )
    reply = create(model="m", messages=messages, stream=streamed, **more)
    if streamed:
        return "".join(chunk.choices[0].delta.content or "" for chunk in reply)
    return reply.choices[0].message.content


def _respond(env, http, streamed, text="hello", **more):
    reply = openai_client(env, http).responses.create(
        model="m", input=text, stream=streamed, **more
    )
    return (list(reply)[-1].response if streamed else reply).output_text


def _message(env, http, streamed, text="hello", **more):
    import anthropic

    options = {"base_url": env["ANTHROPIC_BASE_URL"], "api_key": env["ANTHROPIC_API_KEY"]}
    messages = anthropic.Anthropic(**options, max_retries=0, http_client=http).messages
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    if not streamed:
        return messages.create(**request, **more).content[0].text
    with messages.stream(**request, **more) as events:
        return events.get_final_text()


def gemini_client(env, http):
    from google import genai

    trust = {"verify": False}  # loading certificates is slow, and this is plain HTTP
    options = {"base_url": env["GOOGLE_GEMINI_BASE_URL"], "httpx_client": http}
    options |= {"client_args": trust, "async_client_args": trust}
    return genai.Client(api_key=env["GEMINI_API_KEY"], http_options=options)


def _generate(env, http, streamed, text="hello", **more):
    client = gemini_client(env, http)
    request = {"model": "m", "contents": text, "config": more or None}
    if not streamed:
        return client.models.generate_content(**request).text
    return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(**request))


_ERROR = {"message": "Overloaded", "type": "server_error"}
_CHAT_USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 10,
    "total_tokens": 110,
    "prompt_tokens_details": {"cached_tokens": 30},
    "completion_tokens_details": {"reasoning_tokens": 6},
}
CHAT = Vendor(
    "chat",
    _chat,
    {"choices": [{"finish_reason": "stop", "message": {"content": "hi"}}], "usage": _CHAT_USAGE},
    [
        {"choices": [{"index": 0, "delta": {"content": "hi"}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": _CHAT_USAGE},
    ],
    [{"error": _ERROR}, {"choices": [{"index": 0, "delta": {}, "finish_reason": "error"}]}],
)

_RESPONSE = {
    "id": "resp_1",
    "error": None,
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "hi"}]}],
    "usage": {
        "input_tokens": 100,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 30},
    },
}
RESPONSES = Vendor(
    "responses",
    _respond,
    _RESPONSE,
    [
        {"type": "response.created", "response": _RESPONSE | {"output": [], "usage": None}},
        {"type": "response.completed", "response": _RESPONSE},
    ],
    [
        {"type": "response.failed", "response": {"status": "failed", "error": _ERROR}},
        {"type": "error", "code": "server_error", "message": "Overloaded"},
    ],
)

_TEXT = {"type": "text", "text": "hi"}
_INPUT = {"input_tokens": 70, "cache_read_input_tokens": 30}
_MESSAGE = {"type": "message", "role": "assistant", "content": []}
MESSAGES = Vendor(
    "messages",
    _message,
    _MESSAGE | {"content": [_TEXT], "usage": _INPUT | {"output_tokens": 10}},
    [
        {"type": "message_start", "message": _MESSAGE | {"usage": _INPUT | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": _TEXT},
        {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ],
    [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}],
)

_CANDIDATE = {"content": {"role": "model", "parts": [{"text": "hi"}]}}
_COUNTS = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 30,
    "candidatesTokenCount": 4,
    "thoughtsTokenCount": 6,
    "totalTokenCount": 110,
}
GEMINI = Vendor(
    "gemini",
    _generate,
    {"candidates": [_CANDIDATE | {"finishReason": "STOP"}], "usageMetadata": _COUNTS},
    [
        {"candidates": [_CANDIDATE], "usageMetadata": {"promptTokenCount": 100}},
        {"candidates": [{"finishReason": "STOP"}], "usageMetadata": _COUNTS},
    ],
    [{"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}}],
)

VENDORS = [CHAT, RESPONSES, MESSAGES, GEMINI]
