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
from pytest_eyeful.llm.endpoint import Endpoint, redact
from pytest_eyeful.llm.http import quota_is_spent, retry_after, shared_client
from pytest_eyeful.llm.meter import Meter, usage_of
from pytest_eyeful.llm.tab import current_tab
from pytest_eyeful.model import Spend
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import one_line, well_formed

T = TypeVar("T")

_TRIES = 5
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
        tab = current_tab()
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
        reply = call() if anew else tab.meter.cache.remember("verdicts", key, Reply, call)
        tab.calls[key] = reply.spend
        return parse(reply.text, kind), reply

    def post(self, route: str, request: dict[str, Any]) -> tuple[dict[str, Any], Spend, list[str]]:
        """One metered call, repeated through passing faults."""
        meter, refused = current_tab().meter, _refused.setdefault(self._address, set())
        failures = 0
        while True:
            meter.admit(request["model"])
            try:
                with _slot(meter):
                    started = time.monotonic()
                    response = shared_client().post(
                        self.endpoint.url(route),
                        content=json.dumps(_without(request, refused)),
                        headers={"content-type": "application/json"}
                        | self.endpoint.credentials(route),
                        timeout=self.timeout,
                    )
                if response.is_success:
                    body = dict(response.json())
                    if not body.get("error"):
                        break
                if setting := _refused_setting(response, set(request) - refused):
                    refused.add(setting)
                    continue
                problem, wait = self._diagnose(response)
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
                problem, wait = (
                    EyefulError(f"{self._who} gave no answer: {self._tell(error)}."),
                    None,
                )
            failures += 1
            if failures == _TRIES or (wait or 0) > _LONGEST_WAIT:
                raise problem
            time.sleep(2**failures / 8 if wait is None else wait)
        usage = usage_of(request["model"], body.get("usage") or {})
        meter.charge(usage)
        spend = Spend(round(time.monotonic() - started, 3), (usage,))
        return body, spend, sorted(refused & set(request))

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
        current_tab().calls[digest(request, "failed")] = spent
        raise Unreadable(f"{self._who} gave no usable answer: {problem}.")

    def _diagnose(self, response: httpx.Response) -> tuple[EyefulError, float | None]:
        """The error for when retries run out, and the wait. Raises where no retry can help."""
        status = response.status_code
        said = f"{self._who} answered {status}: {self._tell(response.text)}"
        resume = "Run again later: finished reviews and verdicts are cached."
        if quota_is_spent(status, response.text):
            raise Halt(f"{said} Its quota is spent. {resume}")
        if status in (401, 403, 404):
            raise Halt(f"{said} Check its name, address and key, with `pytest-eyeful doctor`.")
        if status == 429:
            return Halt(f"{said} {resume}"), retry_after(response)
        if 300 <= status < 500 and status not in (408, 409):
            raise EyefulError(said)
        return EyefulError(said), retry_after(response)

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
