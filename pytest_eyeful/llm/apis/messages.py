"""Anthropic's Messages API."""

import re
from urllib.parse import urlsplit

from msgspec.structs import replace

from pytest_eyeful.llm.apis.protocol import (
    Api,
    Json,
    by_model,
    count,
    joined_text,
    part,
    parts,
    question_in,
)
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.model import Usage

_OUTSIDE_THE_TOTAL = ("compaction", "advisor_message")


class Messages(Api):
    name = "Messages"
    billed = r"POST /v1/messages"
    free = r"POST /v1/messages/count_tokens|GET /v1/models(/\w[\w.@-]*)?"
    conversation = ("system", "messages")
    key_header = "x-api-key"
    wrapper = "message"
    own_headers = (("anthropic-version", "2023-06-01"),)

    def url(self, endpoint: ResolvedEndpoint, route: str) -> str:
        """Add /v1, as Anthropic's SDK does. Vendors give their addresses without it."""
        has_version = re.search(r"^/*$|/v\d\w*/*$", urlsplit(endpoint.base_url).path)
        return endpoint.url(route if has_version else f"v1/{route}")

    def translated(self, chat: Json) -> tuple[str, Json]:
        question, settings = question_in(chat, "system", "max_tokens")
        messages = [{"role": "user", "content": question}]
        return "messages", {"model": chat["model"], "messages": messages, **settings}

    def text_of(self, body: Json) -> str:
        return joined_text(parts(body, "content"))

    def is_cut_off(self, body: Json) -> bool:
        return body.get("stop_reason") == "max_tokens"

    def usage(self, model: str, counts: Json) -> list[Usage]:
        steps = parts(counts, "iterations")
        if not any(step.get("type") == "fallback_message" for step in steps):
            steps = [counts, *(step for step in steps if step.get("type") in _OUTSIDE_THE_TOTAL)]
        used = (_usage_of(str(step.get("model") or model), step) for step in steps)
        return [replace(each, calls=1) for each in by_model(used)]

    def ends(self, event: Json) -> bool:
        return event.get("type") == "message_stop"

    def holds_answer(self, body: Json) -> bool:
        return isinstance(body.get("content"), list)

    def refuses(self, event: Json) -> bool:
        return (part(event, "delta") or event).get("stop_reason") == "refusal"


def _usage_of(model: str, counts: Json) -> Usage:
    written = count(counts, "cache_creation_input_tokens")
    return Usage(
        model,
        input_tokens=count(counts, "input_tokens"),
        cached_tokens=count(counts, "cache_read_input_tokens"),
        cache_write_tokens=written,
        output_tokens=count(counts, "output_tokens"),
        metered=bool(counts),
        hour_write_tokens=min(
            written, count(part(counts, "cache_creation"), "ephemeral_1h_input_tokens")
        ),
    )
