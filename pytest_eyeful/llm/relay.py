"""One connection to the gateway: a metered model call, or a tunnel to a granted host."""

import base64
import contextlib
import hmac
import json
import selectors
import socket
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

import httpx
from msgspec import Struct

from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.llm.endpoint import Endpoint, quota_is_spent
from pytest_eyeful.llm.meter import Meter, usage_of
from pytest_eyeful.llm.secrets import redact
from pytest_eyeful.model import Usage
from pytest_eyeful.net import shared_client
from pytest_eyeful.text import one_line

# The key may also give access to files, batches and billing, so only these routes are passed on.
_METERED = ("chat/completions", "completions", "responses", "messages", "embeddings")
_FREE = ("models", "messages/count_tokens")
_SENT_ON = ("accept", "user-agent", "anthropic-version", "anthropic-beta", "openai-beta")
_SENT_BACK = ("content-type", "retry-after", "x-request-id", "request-id")
_LARGEST_REQUEST = 64 << 20


class Call(Struct, frozen=True):
    """One line of a transcript."""

    route: str
    request: str
    status: int
    response: str
    seconds: float
    usage: Usage | None


@dataclass
class GatewaySession:
    """What one review may do at the gateway, and what it did."""

    endpoint: Endpoint | None
    meter: Meter
    hosts: tuple[str, ...]
    token: str
    calls: list[Call] = field(default_factory=list)
    refused_hosts: set[str] = field(default_factory=set)
    trouble: EyefulError | None = None
    """Why the last call failed, where the reviewer is not to blame."""

    @property
    def secrets(self) -> list[str]:
        return [self.token, *(self.endpoint.secrets if self.endpoint else ())]

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)

    @property
    def refusal(self) -> str | None:
        """What the endpoint said, where it refused every call. The model then reviewed nothing."""
        calls = [call for call in self.calls if call.route in _METERED]
        refused = calls and all(call.status >= 400 for call in calls)
        return f"{calls[-1].status}: {one_line(calls[-1].response)}" if refused else None

    def note(self, trouble: EyefulError | None) -> None:
        if not isinstance(self.trouble, Halt):
            self.trouble = trouble


class Relay(BaseHTTPRequestHandler):
    timeout = 600

    def __init__(self, connection: socket.socket, session: GatewaySession) -> None:
        self.session = session
        super().__init__(connection, ("sandbox", 0), None)  # type: ignore[arg-type]

    def log_message(self, format: str, *args: Any) -> None:
        """The transcript is the log."""

    def do_CONNECT(self) -> None:
        expected = base64.b64encode(f"eyeful:{self.session.token}".encode()).decode()
        if not self._presents(expected, "proxy-authorization"):
            return self._refuse(407, "This token is not good for this review.")
        host, _, port = self.path.rpartition(":")
        if self.path not in self.session.hosts and (
            port != "443" or host not in self.session.hosts
        ):
            self.session.refused_hosts.add(self.path.removesuffix(":443"))
            return self._refuse(403, "This host is not granted.")
        try:
            far = socket.create_connection((host, int(port)), timeout=20)
        except OSError as error:
            self.session.note(EyefulError(f"Cannot reach the granted host {self.path}: {error}."))
            return self._refuse(502, "The host cannot be reached.")
        self.session.note(None)
        with far:
            self.send_response(200)
            self.end_headers()
            return _splice(self.connection, far)

    def do_POST(self) -> None:
        endpoint = self.session.endpoint
        path, _, query = self.path.partition("?")
        route = path.removeprefix("/v1/")
        if not self._presents(self.session.token, "authorization", "x-api-key"):
            return self._refuse(401, "This token is not good for this review.")
        try:
            request = json.loads(self._body() or "{}")
            model = str(request.get("model") or (endpoint and endpoint.model))
        except (ValueError, AttributeError, RecursionError):
            return self._refuse(400, "The body must be a JSON object of at most 64 MB.")
        allowed = _METERED + _FREE if self.command == "POST" else _FREE
        if endpoint is None or route not in allowed:
            return self._refuse(404, f"The gateway passes on only {', '.join(_METERED)}.")
        try:
            if route in _METERED:
                self.session.meter.admit(model)
            self._forward(endpoint, route, query, request, model)
        except Halt as halt:
            self.session.note(halt)
            self._refuse(402, str(halt))
        return None

    do_GET = do_POST

    def _forward(
        self, endpoint: Endpoint, route: str, query: str, request: dict[str, Any], model: str
    ) -> None:
        # A streamed chat completion tells its usage only when asked.
        options = request.get("stream_options")
        options = options if isinstance(options, dict) else {}
        streamed_chat = route.endswith("completions") and bool(request.get("stream"))
        unasked = streamed_chat and not options.get("include_usage")
        if unasked:
            request["stream_options"] = {**options, "include_usage": True}
        headers = {name: self.headers[name] for name in _SENT_ON if name in self.headers}
        headers |= {"content-type": "application/json", **endpoint.credentials(route)}
        url = endpoint.url(route)
        url += ("&" if "?" in url else "?") + query if query else ""
        sent = json.dumps(request)
        body = sent if self.command == "POST" else None
        reply, started = _Reply(), time.monotonic()
        try:
            with shared_client().stream(self.command, url, content=body, headers=headers) as answer:
                reply.status = answer.status_code
                self._pass_back(answer, reply, hide_usage=unasked)
            self.session.note(_trouble(endpoint, reply))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = self.session.redact(
                f"The model at {endpoint.host} did not answer: {error!r}."
            )
            self.session.note(EyefulError(problem))
            if not reply.status:
                self._refuse(502, problem)
        answered = reply.status == 200 and (reply.usage or not reply.broke)
        usage = usage_of(model, reply.usage) if route in _METERED and answered else None
        seconds = round(time.monotonic() - started, 3)
        call = Call(route, self.session.redact(sent), reply.status, reply.text, seconds, usage)
        self.session.calls.append(call)
        if usage:
            self.session.meter.charge(usage)

    def _pass_back(self, answer: httpx.Response, reply: "_Reply", *, hide_usage: bool) -> None:
        with contextlib.suppress(OSError):  # the reviewer may have hung up; we still meter
            self.send_response(answer.status_code)
            for name in _SENT_BACK:
                if name in answer.headers:
                    self.send_header(name, answer.headers[name])
            self.end_headers()
        if "text/event-stream" not in answer.headers.get("content-type", ""):
            answer.read()
            reply.take(text := self.session.redact(answer.text), text)
            self._send(text)
            return
        pending = ""
        for chunk in answer.iter_text():
            *lines, pending = (pending + chunk).split("\n")
            for line in (self.session.redact(line) + "\n" for line in lines):
                event = reply.take(line, line.removeprefix("data:"))
                if not (hide_usage and event.get("usage") and event.get("choices") == []):
                    self._send(line)
        self._send(self.session.redact(pending))

    def _presents(self, token: str, *headers: str) -> bool:
        shown = (self.headers.get(name, "").rpartition(" ")[2] for name in headers)
        return any(hmac.compare_digest(each.encode(), token.encode()) for each in shown)

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self._read(int(self.headers.get("content-length", 0)), _LARGEST_REQUEST)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, _LARGEST_REQUEST - len(body))
            self.rfile.readline(100)
        self.rfile.readline(100)
        return bytes(body)

    def _read(self, size: int, most: int) -> bytes:
        if not 0 <= size <= most:
            raise ValueError(size)
        return self.rfile.read(size)

    def _send(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self.wfile.write(text.encode())

    def _refuse(self, status: int, message: str) -> None:
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self._send(json.dumps({"error": {"type": "eyeful_gateway", "message": message}}))


@dataclass
class _Reply:
    status: int = 0
    parts: list[str] = field(default_factory=list)
    usage: dict[str, Any] = field(default_factory=dict)
    broke: bool = False
    """Whether it holds an error, which routers and streams send under status 200."""

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def take(self, text: str, payload: str) -> dict[str, Any]:
        """Keep `text`, and any usage in its `payload`. Later counts replace earlier ones."""
        self.parts.append(text)
        try:
            event = dict(json.loads(payload))
        except (ValueError, TypeError):
            return {}
        self.broke |= bool(event.get("error"))
        for holder in (event, event.get("response"), event.get("message")):
            if isinstance(holder, dict) and isinstance(told := holder.get("usage"), dict):
                self.usage |= {name: value for name, value in told.items() if value is not None}
        return event


def _trouble(endpoint: Endpoint, reply: _Reply) -> EyefulError | None:
    said = f"The model at {endpoint.host} answered {reply.status}: {one_line(reply.text)}"
    if reply.status in (401, 403):
        return Halt(f"{said} Check EYEFUL_API_KEY.")
    if quota_is_spent(reply.status, reply.text):
        return Halt(f"{said} Run again once there is quota: finished reviews are cached.")
    down = reply.broke if reply.status == 200 else reply.status in (404, 408, 429)
    return EyefulError(said) if down or reply.status >= 500 else None


def _splice(near: socket.socket, far: socket.socket) -> None:
    with selectors.PollSelector() as ends:
        ends.register(near, selectors.EVENT_READ, (near, far))
        ends.register(far, selectors.EVENT_READ, (far, near))
        while True:
            for key, _ in ends.select():
                source, sink = key.data
                if not (chunk := source.recv(1 << 16)):
                    return
                sink.sendall(chunk)
