"""OpenAI's Chat Completions, as OpenAI and many other servers speak it."""

from pytest_eyeful.llm.apis.protocol import Api, Json, count, joined_text, part, parts
from pytest_eyeful.model import Usage

_PROVIDER_FAULTS = ("error", "insufficient_system_resource", "abort")
"""Finish reasons, of OpenRouter, DeepSeek and vLLM."""


class Chat(Api):
    name = "Chat Completions"
    billed = r"POST /v1/(chat/completions|completions|embeddings)"
    free = r"GET /v1/models(/\w[\w.:@-]*)*"
    conversation = ("messages", "prompt", "input")

    def translated(self, chat: Json) -> tuple[str, Json]:
        return "chat/completions", chat

    def text_of(self, body: Json) -> str:
        message = part(next(iter(parts(body, "choices")), {}), "message")
        content = message.get("content")
        return content if isinstance(content, str) else joined_text(parts(message, "content"))

    def is_cut_off(self, body: Json) -> bool:
        return any(choice.get("finish_reason") == "length" for choice in parts(body, "choices"))

    def make_meterable(self, request: Json) -> set[str]:
        options = part(request, "stream_options")
        if not request.get("stream") or options.get("include_usage"):
            return set()
        request["stream_options"] = {**options, "include_usage": True}
        return {"stream_options"}

    def usage(self, model: str, counts: Json) -> list[Usage]:
        return [usage_of(model, counts)]

    def ends(self, event: Json) -> bool:
        return any(choice.get("finish_reason") for choice in parts(event, "choices"))

    def fails(self, event: Json) -> bool:
        reasons = (choice.get("finish_reason") for choice in parts(event, "choices"))
        return super().fails(event) or any(reason in _PROVIDER_FAULTS for reason in reasons)

    def holds_answer(self, body: Json) -> bool:
        return bool(parts(body, "choices") or body.get("data"))  # embeddings are `data`

    def refuses(self, event: Json) -> bool:
        return any(
            choice.get("finish_reason") == "content_filter"
            or (part(choice, "message") or part(choice, "delta")).get("refusal")
            for choice in parts(event, "choices")
        )


def usage_of(model: str, counts: Json) -> Usage:
    """Read the `usage` of a chat completion or a response. Their input includes the cache's."""
    details = part(counts, "prompt_tokens_details") or part(counts, "input_tokens_details")
    sent = count(counts, "prompt_tokens", "input_tokens", "total_tokens")
    read = count(details, "cached_tokens") or count(counts, "prompt_cache_hit_tokens")
    written = count(details, "cache_write_tokens")
    lifetimes = part(details, "cache_write_tokens_details")
    # xAI and Gemini leave thinking out of the completion's count, and put it in the total.
    output = max(
        count(counts, "completion_tokens", "output_tokens"), count(counts, "total_tokens") - sent
    )
    return Usage(
        model,
        input_tokens=max(0, sent - read - written),
        cached_tokens=read,
        cache_write_tokens=written,
        output_tokens=output,
        metered=bool(counts),
        hour_write_tokens=min(written, count(lifetimes, "ttl_12h_tokens")),
    )
