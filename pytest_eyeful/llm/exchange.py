"""One call of a reviewer's: replayed or passed on, passed back, metered and recorded."""

import contextlib
import itertools
import json
import time
from collections.abc import Mapping
from typing import Protocol

import httpx
from msgspec.structs import replace

from pytest_eyeful import net
from pytest_eyeful.errors import EyefulError, Halt, Transient
from pytest_eyeful.llm import adaptation
from pytest_eyeful.llm.apis.protocol import Json
from pytest_eyeful.llm.apis.routes import Route
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.llm.model_names import is_another_model
from pytest_eyeful.llm.provider_errors import trouble_of
from pytest_eyeful.llm.replay import Answer, Replayed, request_id
from pytest_eyeful.llm.reply import Reply
from pytest_eyeful.llm.session import GatewaySession
from pytest_eyeful.llm.web_search import remove_search
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.transcripts import Call
from pytest_eyeful.text import one_line, well_formed

_SENT_BACK = ("content-type", "retry-after", "retry-after-ms", "x-request-id", "request-id")
_HELD_BACK = (
    "A reviewer ran out of time while its calls waited their turn, since too little of "
    "--eyeful-budget is left to make them all at once. Raise it, and run again to resume."
)


class Caller(Protocol):
    """The reviewer's end of the connection."""

    def begin(self, status: int, headers: Mapping[str, str]) -> None: ...

    def write(self, text: str) -> None: ...

    def refuse(self, status: int, message: str) -> None: ...

    def hangs_up(self, within: float) -> bool: ...


class Exchange:
    """All is noted before the reviewer gets the end of its answer, so that a retry comes after."""

    def __init__(
        self,
        session: GatewaySession,
        endpoint: ResolvedEndpoint,
        caller: Caller,
        route: Route,
        request: Json,
    ) -> None:
        self._session, self._endpoint, self._caller = session, endpoint, caller
        self._route, self._request, api = route, request, route.api
        removed = [] if session.web_search else remove_search(request)
        self._changes = [f"removed {name}" for name in removed]
        self._added = api.make_meterable(request) if route.billed else set()
        self._adaptable = adaptation.settings_of(request) if session.adapts else self._added
        self._model = str(api.model(route.name, request) or endpoint.model)
        talk = [json.dumps(request.get(name), sort_keys=True) for name in api.conversation]
        self._question = digest(route.billed or route.name, self._model, talk)
        self._id = ""
        """Unlike `_question`, it tells apart any two requests that a model could tell apart."""
        self._limit: Transient | None = None
        """The last rate limit, or the budget, that this call has waited for."""
        self._last_lines = ""
        """A stream's lines from its end or its error on, which are held until it is noted."""

    def run(self, query: str, headers: Mapping[str, str]) -> None:
        api, name = self._route.api, self._route.name
        url = api.url(self._endpoint, name)
        if query:
            url += ("&" if "?" in url else "?") + query
        replay, meant = self._session.replay, self._endpoint.behind(self._model)
        target = self._route.method, name, query, meant, self._session.adapts
        self._id = request_id(self._endpoint, target, headers, self._request)
        if replay and (replayed := replay.take(self._id)):
            self._play(replayed)
            return
        headers = {**headers, "content-type": "application/json"}
        headers |= api.credentials(self._endpoint)
        try:
            for tries in itertools.count(1):
                with self._admission():
                    wait = self._try(url, headers, may_wait=tries < net.TRIES)
                if wait is None or self._caller.hangs_up(within=wait):
                    return
        except Transient as trouble:
            self._session.note(self._question, time.monotonic(), trouble)
        except Halt as halt:
            self._session.note(self._question, time.monotonic(), halt)
            self._caller.refuse(402, str(halt))

    def _play(self, replayed: Replayed) -> None:
        """Read a stored answer as if it had just come."""
        stored = replayed.answer
        headers = {"content-type": stored.content_type}
        answer = httpx.Response(stored.status, headers=headers, text=stored.text)
        self._read(answer, reply := Reply(self._route.api, self._route.billed))
        self._record(reply, set(stored.adapted), replayed)
        self._end(answer, reply)

    def _admission(self) -> contextlib.AbstractContextManager[None]:
        if not self._route.billed:
            return contextlib.nullcontext()
        if halt := self._session.halt:  # The attempt is void, so nothing more is paid for.
            raise Halt(str(halt))
        return self._session.meter.admitting(self._endpoint, self._model, self._request, self._wait)

    def _wait(self, seconds: float) -> None:
        """Wait for the budget. A reviewer that runs out of time meanwhile is not to blame."""
        self._limit = self._session.delay = Transient(Halt(_HELD_BACK))
        if self._caller.hangs_up(within=seconds):
            raise self._limit

    def _try(self, url: str, headers: Mapping[str, str], *, may_wait: bool) -> float | None:
        """Send the request once. Returns the seconds to wait, if it is to be sent again."""
        session, method = self._session, self._route.method
        adapted = session.refused_settings & self._adaptable
        body = self._body(adapted) if method == "POST" else None
        reply = Reply(self._route.api, self._route.billed)
        try:
            with net.shared_client().stream(method, url, content=body, headers=headers) as answer:
                self._read(answer, reply)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if not (reply.ended or reply.errors):
                problem = f"The model at {self._endpoint.host} did not answer: {error!r}."
                problem = session.redact(problem)
                self._record(reply, adapted)
                session.note(self._question, reply.started, Transient(EyefulError(problem)))
                if not reply.streamed:
                    self._caller.refuse(502, problem)
                return None
        self._record(reply, adapted)
        unadapted = self._adaptable - adapted
        if setting := adaptation.refused_setting(reply.status, reply.text, unadapted):
            session.refused_settings.add(setting)
            return 0
        # A reviewer that gave up after we had kept it waiting has not got this answer.
        is_gone = self._caller.hangs_up(within=0)
        trouble = self._trouble(answer, reply) or (self._limit if is_gone else None)
        if trouble or reply.succeeded:
            session.note(self._question, reply.started, trouble)
        # A provider may have forgotten the response, or the reasoning, that a stored answer names.
        # The review is then made again without replay, whatever trouble this attempt has met.
        if (replay := session.replay) and self._route.billed and reply.status in (400, 404):
            replay.is_refused |= replay.has_replayed
        if not is_gone:
            self._keep(answer, reply, adapted)
        if may_wait and reply.status == 429 and isinstance(trouble, Transient) and trouble.wait:
            self._limit = trouble
            return trouble.wait
        self._end(answer, reply)
        return None

    def _keep(self, answer: httpx.Response, reply: Reply, adapted: set[str]) -> None:
        """Store an answer that succeeded, and was from the model that the user meant."""
        is_meant = self._endpoint.accepts(self._model, reply.model or self._model)
        if (replay := self._session.replay) and reply.succeeded and is_meant:
            kind = answer.headers.get("content-type", "application/json")
            replay.keep(self._id, Answer(reply.status, kind, reply.text, sorted(adapted)))

    def _end(self, answer: httpx.Response, reply: Reply) -> None:
        if not reply.streamed:
            self._begin(answer)
        self._caller.write(self._last_lines if reply.streamed else reply.text)

    def _read(self, answer: httpx.Response, reply: Reply) -> None:
        """Pass a stream back as it comes. Hold any other reply, as the call may be sent again."""
        reply.status = answer.status_code
        kind = answer.headers.get("content-type", "")
        if not answer.is_success or "text/event-stream" not in kind:
            answer.read()
            reply.take_body(self._session.redact(answer.text))
            return
        reply.streamed, pending = True, ""
        self._begin(answer)
        for chunk in answer.iter_text():
            *lines, pending = (pending + chunk).split("\n")
            for line in lines:
                self._pass_back(f"{line}\n", reply)
        self._pass_back(pending, reply)

    def _pass_back(self, line: str, reply: Reply) -> None:
        event = reply.take_line(line := self._session.redact(line))
        is_only_usage = event.get("usage") and event.get("choices") == []
        if is_only_usage and self._added:
            return
        if reply.errors or reply.ended:
            self._last_lines += line
        else:
            self._caller.write(line)

    def _begin(self, answer: httpx.Response) -> None:
        headers = {name: answer.headers[name] for name in _SENT_BACK if name in answer.headers}
        self._caller.begin(answer.status_code, headers)

    def _trouble(self, answer: httpx.Response, reply: Reply) -> Halt | Transient | None:
        if reply.succeeded:
            return None
        who = f"The model {one_line(self._session.redact(self._model))} at {self._endpoint.host}"
        said = f"{who} answered {reply.status}: {one_line(reply.errors or reply.text)}"
        if reply.streamed and not reply.errors:
            said = f"{who} broke off its answer."
        if not self._route.billed and reply.status not in (429, 500, 502, 503, 504, 529):
            return None  # many servers, and many keys, lack these routes
        return trouble_of(answer, reply.errors, said)

    def _body(self, adapted: set[str]) -> str:
        return json.dumps(adaptation.adapted(self._request, adapted))

    def _record(self, reply: Reply, adapted: set[str], replayed: Replayed | None = None) -> None:
        session, route, sent = self._session, self._route, self._body(adapted)
        used = reply.usage(self._model, sent) if route.billed else []
        # A request may name further models, which Anthropic then counts by themselves.
        is_asked_for = any(not is_another_model(each.model, reply.model) for each in used)
        answered = "" if is_asked_for else well_formed(reply.model)
        if used:
            billed = self._endpoint.billed_as(used[0].model, session.meter.prices, answered)
            used[0] = replace(used[0], model=billed)
        if used and answered:
            session.answered_as.add((self._model, one_line(answered)))
            session.halt = session.halt or self._endpoint.mismatch(self._model, answered)
        if self._endpoint.is_subscription:
            used = [replace(each, metered=False) for each in used]
        price = session.meter.listed if replayed else session.meter.charge
        used = [price(each, self._endpoint.base_url) for each in used]
        call = Call(
            route.name,
            session.redact(sent),
            reply.status,
            reply.text,
            seconds=round(time.monotonic() - reply.started, 3),
            usage=used[0] if used else None,
            changes=(*self._changes, *map(adaptation.describe, sorted(adapted - self._added))),
            error=bool(reply.errors) or reply.refused or reply.status >= 400,
            replayed=bool(replayed),
        )
        session.calls.append(call)
        if not replayed:
            session.usage += used
        elif replayed.is_new:
            session.replayed += used
        session.response_ids |= reply.ids
        if route.billed:
            said = f"{reply.status}: {one_line(reply.errors)}"
            session.rejections.append(said if reply.is_rejected else None)
