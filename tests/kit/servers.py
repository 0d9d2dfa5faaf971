"""Loopback servers, and the replies of a scripted model."""

import contextlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: object


@contextlib.contextmanager
def serving(answer, port=0):
    """A loopback server. `answer(request)` gives a body, or (status, body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, json.loads(sent or "null"))
            server.requests.append(request)
            reply = server.answer(request)
            status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            usual = {"content-type": "application/json", "content-length": len(data)}
            with contextlib.suppress(OSError):
                self.send_response(status)
                for name, value in (usual | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_PATCH = do_CONNECT = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", port), Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def completion(content, finish="stop", **message):
    text = content if isinstance(content, str | None) else json.dumps(content)
    message = {"role": "assistant", "content": text, **message}
    return {
        "id": "1",
        "object": "chat.completion",
        "choices": [{"index": 0, "finish_reason": finish, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return completion(None, tool_calls=[{"id": "1", "type": "function", "function": function}])


def in_turn(*replies):
    """An `answer` that gives each reply once, and then the last one. A reply may be a function."""
    waiting = list(replies)

    def answer(request):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return reply(request) if callable(reply) else reply

    return answer


def pointed(first, last=None, path=None, line=None, **more):
    """One finding of a model that reads prose. Its line stands in its first piece."""
    text = [{"first": first, "last": last or first}]
    place = {"path": path, "line": line, "end_line": None, "line_piece": line and first}
    return {"text": text, "clause": None, **place, "severity": None, **more}


def reading(*findings, kind="review", shown_by=None):
    return completion({"kind": kind, "shown_by": shown_by, "findings": findings})
