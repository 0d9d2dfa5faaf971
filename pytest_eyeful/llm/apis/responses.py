"""OpenAI's Responses API."""

from pytest_eyeful.llm.apis.chat import usage_of
from pytest_eyeful.llm.apis.protocol import Api, Json, joined_text, part, parts, question_in
from pytest_eyeful.model import Usage

RETRIEVAL = r"GET /v1/responses/([\w-]+)(/input_items)?"


class Responses(Api):
    name = "Responses"
    billed = r"POST /v1/responses(/compact)?"
    free = rf"POST /v1/responses/input_tokens|{RETRIEVAL}"
    conversation = ("instructions", "input", "previous_response_id")
    wrapper = "response"

    def translated(self, chat: Json) -> tuple[str, Json]:
        question, settings = question_in(chat, "instructions", "max_output_tokens")
        return "responses", {"model": chat["model"], "input": question, "store": False, **settings}

    def text_of(self, body: Json) -> str:
        messages = (item for item in parts(body, "output") if item.get("type") == "message")
        return joined_text(block for item in messages for block in parts(item, "content"))

    def is_cut_off(self, body: Json) -> bool:
        return body.get("status") == "incomplete"

    def make_meterable(self, request: Json) -> set[str]:
        request.pop("background", None)  # its usage would come only to a reviewer that polls
        return set()

    def usage(self, model: str, counts: Json) -> list[Usage]:
        return [usage_of(model, counts)]

    def ends(self, event: Json) -> bool:
        return event.get("type") in ("response.completed", "response.incomplete", "response.done")

    def fails(self, event: Json) -> bool:
        status = self.unwrapped(event).get("status")
        failed = event.get("type") == "response.failed" or status in ("failed", "cancelled")
        return failed or super().fails(event)

    def holds_answer(self, body: Json) -> bool:
        is_pending = body.get("status") in ("queued", "in_progress")
        return isinstance(body.get("output"), list) and not is_pending

    def refuses(self, event: Json) -> bool:
        response = self.unwrapped(event)
        blocks = (block for item in parts(response, "output") for block in parts(item, "content"))
        is_filtered = part(response, "incomplete_details").get("reason") == "content_filter"
        return is_filtered or any(block.get("type") == "refusal" for block in blocks)
