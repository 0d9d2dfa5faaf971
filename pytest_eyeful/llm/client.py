"""Asks an OpenAI-compatible endpoint for a typed answer. A failure is raised, and never cached."""

import contextlib
import functools
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import msgspec

from pytest_eyeful.errors import EyefulError, Halt, Transient, Unreadable
from pytest_eyeful.llm import adaptation
from pytest_eyeful.llm.answers import content_of, parse, schema_of
from pytest_eyeful.llm.apis.chat import Chat, usage_of
from pytest_eyeful.llm.apis.protocol import part
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.llm.meter import Meter, estimated_usage
from pytest_eyeful.llm.provider_errors import LONGEST_WAIT, RESUME, trouble_of
from pytest_eyeful.llm.secrets import redact
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Spend, Usage
from pytest_eyeful.net import shared_client, with_retries
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import one_line, well_formed

T = TypeVar("T")

_TOKEN_CAPS = (1024, 8192)  # the second leaves room for a model that thinks aloud


class Completion(msgspec.Struct, frozen=True):
    text: str
    spend: Spend
    refused: list[str]
    """Settings that the endpoint would not take, and that the call went without."""
    key: str = ""
    """Names the call in the usage log."""


@dataclass(frozen=True)
class Client:
    endpoint: ResolvedEndpoint
    timeout: float = 120

    def ask(
        self, instructions: str, question: str, kind: type[T], *, anew: bool = False
    ) -> tuple[T, Completion]:
        """Ask for a typed answer. `anew` neither reads nor fills the cache."""
        log = current_log()
        schema = schema_of(kind)
        shape = f"Reply with one JSON object of this schema:\n{json.dumps(schema)}"
        request = {
            "model": self.endpoint.model,
            "messages": [
                {"role": "system", "content": f"{instructions.strip()}\n\n{shape}"},
                {"role": "user", "content": question},
            ],
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            },
        }
        key = digest(*self.endpoint.key_parts, request, _TOKEN_CAPS)
        call = functools.partial(self._ask, request, kind)
        reply = call() if anew else log.meter.cache.remember("verdicts", key, Completion, call)
        log.calls[key] = reply.spend
        return parse(reply.text, kind), msgspec.structs.replace(reply, key=key)

    def post(self, route: str, request: dict[str, Any]) -> tuple[dict[str, Any], Spend, list[str]]:
        """Make one metered call, repeated through passing faults."""
        meter, base_url = current_log().meter, self.endpoint.base_url
        refused = meter.refused_settings.setdefault((base_url, self.endpoint.model), set())
        body, usage, seconds = with_retries(
            lambda _: self._send(route, request, meter, refused),
            first_wait=0.25,
            longest_wait=LONGEST_WAIT,
        )
        spend = Spend(seconds, (usage,))
        if mismatch := self.endpoint.mismatch(request["model"], Chat().answering_model(body)):
            current_log().calls[digest(request, "failed")] = spend
            raise mismatch
        return body, spend, sorted(refused & set(request))

    def _send(
        self, route: str, request: dict[str, Any], meter: Meter, refused: set[str]
    ) -> tuple[dict[str, Any], Usage, float]:
        """Return the answer and its cost, adding the settings that are refused to `refused`."""
        model, settings = request["model"], adaptation.settings_of(request)
        adapted = refused & settings
        sent = json.dumps(adaptation.adapted(request, adapted))
        with _slot(meter), meter.admitting(self.endpoint, model, request):
            started = time.monotonic()
            response, body = self._exchange(route, sent)
            seconds = round(time.monotonic() - started, 3)
            status, text = response.status_code, response.text
            billed = self.endpoint.billed_as(model, meter.prices, Chat().answering_model(body))
            usage = usage_of(billed, part(body, "usage"))
            is_answer = response.is_success and not Chat().fails(body)
            if status == 400 and adaptation.OUTPUT_LIMIT in text:
                usage = estimated_usage(billed, sent, output_tokens=request.get("max_tokens", 0))
                body, is_answer = {"choices": [{"finish_reason": "length"}]}, True
            if is_answer or usage.metered:
                usage = meter.charge(usage, self.endpoint.base_url)
        if is_answer:
            return body, usage, seconds
        if setting := adaptation.refused_setting(status, text, settings - adapted):
            refused.add(setting)
            return self._send(route, request, meter, refused)
        raise self._failure(response)

    def _exchange(self, route: str, sent: str) -> tuple[httpx.Response, dict[str, Any]]:
        """Send a request once. The body is empty unless the status says that it succeeded."""
        headers = {"content-type": "application/json"} | Chat().credentials(self.endpoint)
        try:
            response = shared_client().post(
                self.endpoint.url(route), content=sent, headers=headers, timeout=self.timeout
            )
            return response, dict(response.json()) if response.is_success else {}
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
            problem = EyefulError(f"{self._who} gave no answer: {self._tell(error)}.")
            raise Transient(problem) from None

    def _ask(self, request: dict[str, Any], kind: type[T]) -> Completion:
        spent, calls, failed = Spend(), current_log().calls, digest(request, "failed")
        for cap in _TOKEN_CAPS:
            body, spend, refused = self.post("chat/completions", {**request, "max_tokens": cap})
            spent += spend
            try:
                text = well_formed(redact(content_of(body), self.endpoint.secrets))
                parse(text, kind)
            except Unreadable as error:
                problem, calls[failed] = error, spent
            else:
                calls.pop(failed, None)
                return Completion(text, spent, refused)
        raise Unreadable(f"{self._who} gave no usable answer: {problem}.")

    def _failure(self, response: httpx.Response) -> EyefulError | Transient:
        status = response.status_code
        said = f"{self._who} answered {status}: {self._tell(response.text)}"
        if status == 404:
            return Halt(f"{said} Check its name and address, with `pytest-eyeful doctor`.")
        trouble = trouble_of(response, response.text, said)
        if isinstance(trouble, Transient) and status == 429:
            return Transient(Halt(f"{said} {RESUME}"), trouble.wait, is_limit=True)
        return trouble or EyefulError(said)

    @property
    def _who(self) -> str:
        return f"The model {self.endpoint.model} at {self.endpoint.host}"

    def _tell(self, what: object) -> str:
        text = what if isinstance(what, str) else repr(what)
        return one_line(redact(text, self.endpoint.secrets))


@contextlib.contextmanager
def _slot(meter: Meter) -> Iterator[None]:
    """Hold one of a few file locks, so that the limit spans processes and survives a kill."""
    while True:
        for number in range(meter.concurrency):
            with contextlib.ExitStack() as held:
                try:
                    held.enter_context(meter.cache.lock("calls", str(number), wait=False))
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(0.02)
