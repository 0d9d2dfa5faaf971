"""Google's Gemini API. It takes each field in snake case as well as in camel case."""

import re
from urllib.parse import urlsplit

from pytest_eyeful.llm.apis.protocol import Api, Json, count, joined_text, part, parts, question_in
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.model import Usage

_VERSION = r"/v1(alpha|beta)?"
_MODEL = rf"{_VERSION}/models/\w[\w.@-]*"
_USUAL_ENDS = (None, "", "FINISH_REASON_UNSPECIFIED", "STOP", "MAX_TOKENS")


class Gemini(Api):
    name = "Gemini"
    billed = rf"POST {_MODEL}:(generateContent|streamGenerateContent)"
    free = rf"POST {_MODEL}:countTokens|GET {_MODEL}|GET {_VERSION}/models"
    conversation = ("systemInstruction", "system_instruction", "contents")
    key_header = "x-goog-api-key"
    usage_field, model_field = "usageMetadata", "modelVersion"

    def url(self, endpoint: ResolvedEndpoint, route: str) -> str:
        """Build the URL, also from the address of Google's Chat Completions, as a judge needs."""
        address = urlsplit(endpoint.base_url)
        root = re.sub(rf"({_VERSION}(/openai)?)?/*$", "", address.path)
        path = route if route.startswith("/") else f"/v1/{route}"
        return address._replace(path=root + path).geturl()

    def model(self, route: str, request: Json) -> str | None:
        return route.partition("models/")[2].partition(":")[0]

    def translated(self, chat: Json) -> tuple[str, Json]:
        question, settings = question_in(chat, "system", "maxOutputTokens")
        request: Json = {"contents": [{"role": "user", "parts": [{"text": question}]}]}
        if system := settings.pop("system", None):
            request["systemInstruction"] = {"parts": [{"text": system}]}
        route = f"/v1beta/models/{chat['model'].removeprefix('models/')}:generateContent"
        return route, request | {"generationConfig": settings}

    def text_of(self, body: Json) -> str:
        content = part(next(iter(parts(body, "candidates")), {}), "content")
        return joined_text(parts(content, "parts"))

    def is_cut_off(self, body: Json) -> bool:
        return any(each.get("finishReason") == "MAX_TOKENS" for each in parts(body, "candidates"))

    def usage(self, model: str, counts: Json) -> list[Usage]:
        sent = count(counts, "promptTokenCount") + count(counts, "toolUsePromptTokenCount")
        read = count(counts, "cachedContentTokenCount")
        output = count(counts, "candidatesTokenCount") + count(counts, "thoughtsTokenCount")
        usage = Usage(
            model,
            input_tokens=max(0, sent - read),
            cached_tokens=read,
            output_tokens=max(output, count(counts, "totalTokenCount") - sent),
            metered=bool(counts),
        )
        return [usage]

    def ends(self, event: Json) -> bool:
        finished = any(each.get("finishReason") for each in parts(event, "candidates"))
        return finished or "blockReason" in part(event, "promptFeedback")

    def holds_answer(self, body: Json) -> bool:
        return bool(parts(body, "candidates")) or self.refuses(body)

    def refuses(self, event: Json) -> bool:
        reasons = (each.get("finishReason") for each in parts(event, "candidates"))
        is_withheld = any(reason not in _USUAL_ENDS for reason in reasons)
        return is_withheld or "blockReason" in part(event, "promptFeedback")
