"""Asks a model for a typed answer. A failure is raised, and never cached."""

import contextlib
import functools
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import httpx
import msgspec

from pytest_eyeful.errors import EyefulError, Halt, Transient, Unreadable
from pytest_eyeful.llm import adaptation
from pytest_eyeful.llm.answers import parse, require_bare, schema_of
from pytest_eyeful.llm.apis.chat import Chat
from pytest_eyeful.llm.apis.messages import Messages
from pytest_eyeful.llm.apis.protocol import Api, Json
from pytest_eyeful.llm.apis.routes import APIS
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
_CHAT = "chat/completions"
_INSIST = "\n\nWrite that object alone, with nothing before or after it."


class _NoSuchRoute(Halt):
    pass


class Completion(msgspec.Struct, frozen=True):
    text: str
    spend: Spend
    refused: list[str]
    """Settings that the endpoint would not take, and that the call went without."""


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
        return parse(reply.text, kind), reply

    def post(self, route: str, request: Json) -> tuple[Json, Spend, list[str]]:
        """Make one metered call. A chat goes through the first API that the address has."""
        apis, absent = current_log().meter.apis, []
        if route != _CHAT:
            return self.post_to(Chat(), route, request)
        likely = [Messages()] if "/anthropic" in self.endpoint.base_url else []
        for api in [apis[self._where]] if self._where in apis else (*likely, *APIS):
            try:
                answer = self.post_to(api, route, request)
            except _NoSuchRoute as error:
                absent.append(error)
            else:
                apis[self._where] = api
                return answer
        raise absent[0]

    def post_to(self, api: Api, route: str, request: Json) -> tuple[Json, Spend, list[str]]:
        if self.endpoint.is_subscription:
            raise Halt(
                f"{self._who} has a subscription's token, which serves only Claude Code. Give the "
                "judge a key in EYEFUL_JUDGE_API_KEY, or override `judge` with judges.Lexical()."
            )
        meter = current_log().meter
        refused = meter.refused_settings.setdefault(self._where, set())
        body, usage, seconds = with_retries(
            lambda _: self._send(api, route, request, meter, refused),
            first_wait=0.25,
            longest_wait=LONGEST_WAIT,
        )
        spend = Spend(seconds, (usage,))
        if mismatch := self.endpoint.mismatch(request["model"], api.answering_model(body)):
            current_log().calls[digest(request, "failed")] = spend
            raise mismatch
        return body, spend, sorted(refused & set(request))

    def _send(
        self, api: Api, route: str, request: Json, meter: Meter, refused: set[str]
    ) -> tuple[Json, Usage, float]:
        """Return the answer and its cost, adding the settings that are refused to `refused`."""
        model, settings = request["model"], adaptation.settings_of(request)
        adapted = refused & settings
        asked = adaptation.adapted(request, adapted)
        path, asked = api.translated(asked) if route == _CHAT else (route, asked)
        sent = json.dumps(asked)
        with _slot(meter), meter.admitting(self.endpoint, model, request):
            started = time.monotonic()
            response, body = self._exchange(api, path, sent)
            seconds = round(time.monotonic() - started, 3)
            status, text = response.status_code, response.text
            billed = self.endpoint.billed_as(model, meter.prices, api.answering_model(body))
            usage = api.usage(billed, api.counts(body))[0]
            is_answer = response.is_success and not api.fails(body)
            if status == 400 and adaptation.OUTPUT_LIMIT in text:
                usage = estimated_usage(billed, sent, output_tokens=request.get("max_tokens", 0))
                body, is_answer = {"choices": [{"finish_reason": "length"}]}, True
            if is_answer or usage.metered:
                usage = meter.charge(usage, self.endpoint.base_url)
        if is_answer:
            return body, usage, seconds
        if setting := adaptation.refused_setting(status, text, settings - adapted):
            refused.add(setting)
            return self._send(api, route, request, meter, refused)
        raise self._failure(response)

    def _exchange(self, api: Api, route: str, sent: str) -> tuple[httpx.Response, Json]:
        """Send a request once. The body is empty unless the status says that it succeeded."""
        headers = {"content-type": "application/json", **dict(api.own_headers)}
        try:
            response = shared_client().post(
                api.url(self.endpoint, route),
                content=sent,
                headers=headers | api.credentials(self.endpoint),
                timeout=self.timeout,
            )
            return response, dict(response.json()) if response.is_success else {}
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
            problem = EyefulError(f"{self._who} gave no answer: {self._tell(error)}.")
            raise Transient(problem) from None

    def _ask(self, request: Json, kind: type[T]) -> Completion:
        spent, calls, failed = Spend(), current_log().calls, digest(request, "failed")
        system, question = request["messages"]
        for cap in _TOKEN_CAPS:
            asked = {**request, "messages": [system, question], "max_tokens": cap}
            body, spend, refused = self.post(_CHAT, asked)
            spent, api = spent + spend, current_log().meter.apis[self._where]
            try:
                if api.is_cut_off(body) or api.refuses(body):
                    raise Unreadable("its reply was cut off or withheld")
                text = well_formed(redact(api.text_of(body), self.endpoint.secrets))
                parse(text, kind)
                require_bare(text)
            except Unreadable as error:
                problem, calls[failed] = error, spent
                system = {**system, "content": system["content"] + _INSIST}
            else:
                calls.pop(failed, None)
                return Completion(text, spent, refused)
        raise Unreadable(f"{self._who} gave no usable answer: {problem}.")

    def _failure(self, response: httpx.Response) -> EyefulError | Transient:
        status = response.status_code
        said = f"{self._who} answered {status}: {self._tell(response.text)}"
        trouble = trouble_of(response, response.text, said)
        if status in (404, 405):
            return _NoSuchRoute(str(trouble or said))
        if isinstance(trouble, Transient) and status in (429, 503, 529):  # too busy, for now
            return Transient(Halt(f"{said} {RESUME}"), trouble.wait, is_limit=True)
        return trouble or EyefulError(said)

    @property
    def _where(self) -> tuple[str, str]:
        return self.endpoint.base_url, self.endpoint.model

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
