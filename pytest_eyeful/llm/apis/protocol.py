"""What the gateway and the client know of an API, and helpers for JSON of an unknown shape."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from msgspec.structs import fields

from pytest_eyeful.grouping import grouped
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.model import Usage

Json = dict[str, Any]
_COUNTS = [field.name for field in fields(Usage) if field.type is int]


class Api(Protocol):
    """An event is one message of a stream, or the whole of a reply that is not streamed."""

    name: str
    billed: str
    """A pattern of the methods and paths of the calls that cost money."""
    free: str
    """The same for other calls that are passed on. Files, batches and billing are not."""
    conversation: tuple[str, ...]
    """The fields of a request that stay the same when it is tried again."""
    key_header: str = "authorization"
    own_headers: tuple[tuple[str, str], ...] = ()
    """What a request of our own must carry. A reviewer's SDK sends these itself."""
    wrapper: str = ""
    """The field in which a stream's event holds the reply so far."""
    usage_field: str = "usage"
    model_field: str = "model"

    def unwrapped(self, event: Json) -> Json:
        return part(event, self.wrapper) or event

    def url(self, endpoint: ResolvedEndpoint, route: str) -> str:
        return endpoint.url(route)

    def credentials(self, endpoint: ResolvedEndpoint) -> dict[str, str]:
        header = "authorization" if endpoint.is_subscription else self.key_header
        scheme = "Bearer " if header == "authorization" else ""
        key = {header: scheme + endpoint.api_key} if endpoint.api_key else {}
        return key | endpoint.headers

    def model(self, route: str, request: Json) -> str | None:
        return request.get("model")

    def translated(self, chat: Json) -> tuple[str, Json]:
        """Give the route and the body that ask what a request for a chat completion asks."""

    def text_of(self, body: Json) -> str:
        """Return the answer in a whole reply, without the model's thoughts."""

    def is_cut_off(self, body: Json) -> bool:
        """Tell whether the answer ran into its limit of tokens."""

    def make_meterable(self, request: Json) -> set[str]:
        """Change `request` so that its reply tells its usage. Returns the fields that it added."""
        return set()

    def counts(self, event: Json) -> Json:
        """Return the event's token counts. Later counts replace earlier ones."""
        return part(self.unwrapped(event), self.usage_field)

    def usage(self, model: str, counts: Json) -> list[Usage]:
        """List the usage of `model`, and then that of any other model that the call used."""

    def ends(self, event: Json) -> bool:
        """Tell whether a stream that holds this event has given its whole answer."""

    def fails(self, event: Json) -> bool:
        """Tell whether it is an error, which routers and streams send under status 200."""
        return bool(event.get("error")) or event.get("type") == "error"

    def holds_answer(self, body: Json) -> bool:
        """Tell whether a billed call's whole reply holds an answer, be it empty or a refusal."""

    def refuses(self, event: Json) -> bool:
        """Tell whether the model declined to answer, or the provider withheld the answer."""

    def answering_model(self, event: Json) -> str:
        """Return the model that the provider names in the event, if any."""
        return str(self.unwrapped(event).get(self.model_field) or "")


def part(holder: Mapping[str, Any], name: str) -> Json:
    return value if isinstance(value := holder.get(name), dict) else {}


def parts(holder: Mapping[str, Any], name: str) -> list[Json]:
    value = holder.get(name)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def count(holder: Mapping[str, Any], *names: str) -> int:
    """Return the first of these fields that is a number."""
    numbers = (value for name in names if isinstance(value := holder.get(name), int | float))
    return next((max(0, int(number)) for number in numbers if abs(number) < math.inf), 0)


def question_in(chat: Json, system: str, cap: str) -> tuple[str, Json]:
    """Return our one question, and its instructions and settings under another API's names."""
    said = {message["role"]: message["content"] for message in chat["messages"]}
    settings = {
        system: said.get("system"),
        cap: count(chat, "max_tokens", "max_completion_tokens"),
        "temperature": chat.get("temperature"),
    }
    return said["user"], {name: value for name, value in settings.items() if value is not None}


def joined_text(blocks: Iterable[Json]) -> str:
    return "".join(str(each.get("text") or "") for each in blocks if not each.get("thought"))


def by_model(usage: Iterable[Usage]) -> Iterator[Usage]:
    """Add up the calls to each model."""
    for model, calls in grouped(usage, lambda call: call.model).items():
        amounts = [call.usd for call in calls if call.usd is not None]
        yield Usage(
            model,
            metered=all(call.metered for call in calls),
            usd=sum(amounts) if len(amounts) == len(calls) else None,
            **{name: sum(getattr(call, name) for call in calls) for name in _COUNTS},
        )
