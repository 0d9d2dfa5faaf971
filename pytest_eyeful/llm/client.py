"""Asks an OpenAI-compatible endpoint for a typed answer. A failure is raised, and never cached."""

import contextlib
import functools
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import msgspec
from filelock import Timeout

from pytest_eyeful.errors import EyefulError, Halt, Unreadable
from pytest_eyeful.llm.answers import content_of, parse, schema_of
from pytest_eyeful.llm.apis.chat import usage_of
from pytest_eyeful.llm.endpoint import Endpoint, quota_is_spent
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.secrets import redact
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Spend
from pytest_eyeful.net import Transient, retry_after, shared_client, with_retries
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import one_line, well_formed

T = TypeVar("T")

_LONGEST_WAIT = 120
_TOKEN_CAPS = (1024, 8192)  # the second leaves room for a model that thinks aloud
_OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_tokens|max_completion_tokens",
    "response_format": "response_format|json_schema|json schema|structured output",
}


class Reply(msgspec.Struct, frozen=True):
    text: str
    spend: Spend
    refused: list[str]
    """Settings that the endpoint would not take, and that the call went without."""


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    timeout: float = 120

    def ask(
        self, instructions: str, question: str, kind: type[T], *, anew: bool = False
    ) -> tuple[T, Reply]:
        """`anew` neither reads nor fills the cache."""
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
        key = digest(self.endpoint.base_url, sorted(self.endpoint.headers), request, _TOKEN_CAPS)
        call = functools.partial(self._ask, request, kind)
        reply = call() if anew else log.meter.cache.remember("verdicts", key, Reply, call)
        log.calls[key] = reply.spend
        return parse(reply.text, kind), reply

    def post(self, route: str, request: dict[str, Any]) -> tuple[dict[str, Any], Spend, list[str]]:
        """One metered call, repeated through passing faults."""
        meter, refused = current_log().meter, _refused.setdefault(self._address, set())
        body, seconds = with_retries(
            lambda _: self._send(route, request, meter, refused),
            first_wait=0.25,
            longest_wait=_LONGEST_WAIT,
        )
        usage = usage_of(request["model"], body.get("usage") or {})
        usage = meter.charge(usage, self.endpoint.base_url)
        return body, Spend(seconds, (usage,)), sorted(refused & set(request))

    def _send(
        self, route: str, request: dict[str, Any], meter: Meter, refused: set[str]
    ) -> tuple[dict[str, Any], float]:
        """The answer and its seconds. Settings that the endpoint refuses are added to `refused`."""
        meter.admit(request["model"], self.endpoint.base_url)
        try:
            with _slot(meter):
                started = time.monotonic()
                response = shared_client().post(
                    self.endpoint.url(route),
                    content=json.dumps(_without(request, refused)),
                    headers={"content-type": "application/json"} | self.endpoint.credentials(route),
                    timeout=self.timeout,
                )
            if response.is_success and not (body := dict(response.json())).get("error"):
                return body, round(time.monotonic() - started, 3)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
            raise Transient(
                EyefulError(f"{self._who} gave no answer: {self._tell(error)}.")
            ) from None
        if setting := _refused_setting(response, set(request) - refused):
            refused.add(setting)
            return self._send(route, request, meter, refused)
        raise self._failure(response)

    def _ask(self, request: dict[str, Any], kind: type[T]) -> Reply:
        spent = Spend()
        for cap in _TOKEN_CAPS:
            body, spend, refused = self.post("chat/completions", {**request, "max_tokens": cap})
            spent += spend
            try:
                text = well_formed(redact(content_of(body), self.endpoint.secrets))
                parse(text, kind)
            except Unreadable as error:
                problem = error
            else:
                return Reply(text, spent, refused)
        current_log().calls[digest(request, "failed")] = spent
        raise Unreadable(f"{self._who} gave no usable answer: {problem}.")

    def _failure(self, response: httpx.Response) -> EyefulError | Transient:
        status = response.status_code
        said = f"{self._who} answered {status}: {self._tell(response.text)}"
        resume = "Run again later: finished reviews and verdicts are cached."
        if quota_is_spent(status, response.text):
            return Halt(f"{said} Its quota is spent. {resume}")
        if status in (401, 403, 404):
            return Halt(f"{said} Check its name, address and key, with `pytest-eyeful doctor`.")
        if status == 429:
            return Transient(Halt(f"{said} {resume}"), retry_after(response))
        if 300 <= status < 500 and status not in (408, 409):
            return EyefulError(said)
        return Transient(EyefulError(said), retry_after(response))

    @property
    def _address(self) -> tuple[str, str]:
        return self.endpoint.base_url, self.endpoint.model

    @property
    def _who(self) -> str:
        return f"The model {self.endpoint.model} at {self.endpoint.host}"

    def _tell(self, what: object) -> str:
        text = what if isinstance(what, str) else repr(what)
        return one_line(redact(text, self.endpoint.secrets))


_refused: dict[tuple[str, str], set[str]] = {}
"""What each endpoint has refused, so that it is not asked again."""


def _refused_setting(response: httpx.Response, sent: set[str]) -> str | None:
    if response.status_code not in (400, 422, 500, 501) or "context" in response.text.lower():
        return None
    named = (n for n, sign in _OPTIONAL.items() if re.search(sign, response.text, re.IGNORECASE))
    return next((name for name in named if name in sent), None)


def _without(request: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    kept = {name: value for name, value in request.items() if name not in refused}
    if "max_tokens" in refused & set(request):
        kept["max_completion_tokens"] = request["max_tokens"]
    return kept


@contextlib.contextmanager
def _slot(meter: Meter) -> Iterator[None]:
    """One of a few file locks, so that the limit holds across processes and survives a kill."""
    while True:
        for number in range(meter.concurrency):
            try:
                held = meter.cache.lock("calls", str(number)).acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield
                return
        time.sleep(0.02)
