"""A provider's reply, read as it passes through the gateway."""

import json
import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from pytest_eyeful.llm.apis.protocol import Api, Json, part, parts
from pytest_eyeful.llm.meter import estimated_usage
from pytest_eyeful.llm.provider_errors import blames_request
from pytest_eyeful.model import Usage


@dataclass
class Reply:
    api: Api
    billed: bool
    started: float = field(default_factory=time.monotonic)
    status: int = 0
    streamed: bool = False
    text: str = ""
    errors: str = ""
    """The part of `text` that reports an error."""
    ended: bool = False
    """Whether the whole answer came."""
    refused: bool = False
    """Whether the model or the provider's filter declined, under status 200."""
    model: str = ""
    """The model that the provider says has answered."""
    ids: set[str] = field(default_factory=set)
    _events: int = 0
    _done: bool = False
    _counts: Json = field(default_factory=dict)

    def take_body(self, text: str) -> None:
        self.text = text
        value = _decoded(text)
        events = [value] if isinstance(value, dict) else parts({"events": value}, "events")
        for event in events:  # Gemini streams a list, unless it is asked for events
            self._take(event)
        self.ended |= isinstance(value, dict)
        if self.status >= 300:
            self.errors = text
        elif self.billed and isinstance(value, dict) and not self.api.holds_answer(value):
            self.errors = self.errors or f"a reply that holds no answer: {text}"

    def take_line(self, line: str) -> Json:
        """Return the event on this line of a stream, if any."""
        self.text += line
        payload = line.removeprefix("data:").strip()
        if payload == "[DONE]":
            if not (self.ended or self.errors):
                self.errors = "a stream that ended with no finish reason"
            self.ended = self._done = True
        if not isinstance(event := _decoded(payload), dict):
            return {}
        self._take(event)
        return event

    @property
    def succeeded(self) -> bool:
        return self.status < 300 and self.ended and not self.errors

    @property
    def is_rejected(self) -> bool:
        """Tell whether the provider would not take the request, under whatever status."""
        return self.status >= 400 or blames_request(self.status, self.errors)

    def usage(self, model: str, request: str) -> list[Usage]:
        """List the usage, estimating that of an answer which broke off and is still billed."""
        own, *others = self.api.usage(model, self._counts)
        if own.metered and (self.ended or not self.streamed):
            return [own, *others]
        if self.succeeded and (self._done or not self.streamed):
            return [own]  # this endpoint never counts
        if self.is_rejected:
            return [own, *others] if own.metered else []
        if not self.streamed or not self._events:
            return []
        output = max(own.output_tokens, self._events)  # an event holds about a token, or more
        if not own.metered:
            return [estimated_usage(model, request, output_tokens=output)]
        return [replace(own, output_tokens=output, estimated=1), *others]

    def _take(self, event: Json) -> None:
        counts = self.api.counts(event)
        self._counts |= {name: value for name, value in counts.items() if value is not None}
        self.ids.add(str((part(event, "response") or event).get("id")))
        self.refused |= self.api.refuses(event)
        self.model = self.api.answering_model(event) or self.model
        if self.api.fails(event):
            self.errors = json.dumps(part(part(event, "response"), "error") or event)
            self.ended |= bool(counts)
        else:
            self._events += 1
            self.ended |= self.api.ends(event)


def _decoded(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
