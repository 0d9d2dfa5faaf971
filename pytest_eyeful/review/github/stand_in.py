"""The stand-in for one attempt. It answers at the gateway, and then says what became of it."""

import hmac
import json
import math
import re
import threading
from collections.abc import Callable, Collection
from email.message import Message
from secrets import token_hex
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import msgspec
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Transient
from pytest_eyeful.model import Change
from pytest_eyeful.review.github.conversation import Conversation, Json
from pytest_eyeful.review.github.pull_request import HOST, REAL_HOSTS, Lacking, PullRequest, Refused
from pytest_eyeful.review.github.rest import Call
from pytest_eyeful.review.reviewer import Attempt
from pytest_eyeful.text import one_line, tail

_ITS_PATHS = re.compile(r"(/api/v3|/api)?/(repos/|graphql|app/)")
_OF_THE_PULL_REQUEST = re.compile(
    r"/graphql.*(pullRequest|mutation)|/repos/[^/]+/[^/]+/(pulls|issues|compare|commits)"
)
# Older versions of Node.js ignore the proxy, so only their own message shows the attempt.
_FAILED_LOOK_UP = re.compile(r"getaddrinfo \w+ ([\w.]+)")


class StandIn:
    hosts = (HOST, f"api.{HOST}")

    def __init__(self, change: Change) -> None:
        self.token = f"ghs_{token_hex(18)}"
        self.talk = Conversation(PullRequest(change))
        self._was_asked = False
        self._faults: list[str] = []
        self._refusals: list[str] = []
        self._lock = threading.Lock()

    def answer(
        self, method: str, url: str, headers: Message, body: Callable[[], bytes]
    ) -> tuple[int, dict[str, str], bytes] | None:
        """Give None for a request that is not meant for GitHub."""
        parts = urlsplit(url)
        shown = headers.get("authorization", "").rpartition(" ")[2]
        has_token = hmac.compare_digest(shown.encode(), self.token.encode())
        if not (has_token or parts.hostname in self.hosts or _ITS_PATHS.match(parts.path)):
            return None
        prefix, path = re.findall(r"(?s)^(/api/v3|/api(?=/graphql))?(.*)", unquote(parts.path))[0]
        origin, query, sent = f"http://{parts.netloc}", dict(parse_qsl(parts.query)), body()
        said = {"content-type": "application/json; charset=utf-8"}
        if not has_token:
            self._faults.append(f"sent {method} {path} without its GITHUB_TOKEN")
            return 401, said, b'{"message": "Bad credentials"}'
        with self._lock:
            try:
                asked = json.loads(sent or "{}")
                call = Call(self.talk, origin + prefix, query, asked, headers.get("accept", ""))
                status, answer = call.answer(method, path.rstrip("/"))
            except Lacking as what:
                self._faults.append(f"asked for {what}, which the stand-in for GitHub lacks")
                status, answer = 404, {"message": f"The stand-in for GitHub lacks {what}"}
            except (Refused, msgspec.ValidationError, json.JSONDecodeError) as error:
                status, reason = getattr(error, "status", 422), str(error) or "Not Found"
                answer = {"message": reason, "errors": [{"message": reason}]}
                if status == 422:
                    self._refusals.append(f"{method} {path}: {reason}")
            self._was_asked |= status != 404 and bool(_OF_THE_PULL_REQUEST.match(f"{path}{sent!r}"))
        if isinstance(answer, bytes):
            return status, {"content-type": "text/plain; charset=utf-8"}, answer
        if isinstance(answer, list):
            answer = _page(answer, origin + parts.path, query, said)
        if path == "/graphql":
            status = 200  # its errors are in the answer
        return status, said, b"" if status == 204 else json.dumps(answer).encode()

    @property
    def document(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.talk.shown())).decode()

    def account_for(
        self,
        attempt: Attempt,
        name: str,
        refused_hosts: Collection[str],
        kept: Callable[[str], str],
    ) -> Attempt:
        """Add what was not posted. Void an attempt whose review may have gone astray.

        `kept` makes a text fit to store.
        """
        review, faults, said = attempt.review, list(self._faults), ""
        pending = ["a review was left pending, and never submitted"] * bool(self.talk.pending)
        unposted = (*(one_line(kept(each), 400) for each in self._refusals), *pending)
        attempt = attempt._replace(review=replace(review, unposted=unposted))
        if tried := set(REAL_HOSTS) & {*refused_hosts, *_FAILED_LOOK_UP.findall(review.stderr)}:
            faults.insert(0, f"tried to reach {min(tried)}. Have it call GITHUB_API_URL instead")
        if not self._was_asked:
            ending = f", and {review.failure}" if review.failure else ""
            faults.append(f"never asked GITHUB_API_URL about the pull request{ending}")
            said = "" if tried else tail(review.stderr)
        # A retry would erase the evidence of a forbidden read.
        if not faults or attempt.trouble or review.forbidden_reads:
            return attempt
        cause = f"{name} {one_line(kept(faults[0]), 400)}.\n{said}".strip()
        return attempt._replace(trouble=Transient(EyefulError(cause), wait=0))


def _page(items: list[object], url: str, query: Json, headers: dict[str, str]) -> list[object]:
    """Give one page, and add the links to the others to `headers`."""

    def number(name: str, default: int) -> int:
        return int(query[name]) or default if query.get(name, "").isdecimal() else default

    size, page = min(number("per_page", 30), 100), number("page", 1)
    last = math.ceil(len(items) / size)
    others = {"prev": page - 1, "first": 1} if page > 1 else {}
    others |= {"next": page + 1, "last": last} if page < last else {}
    if others:
        links = (
            f'<{url}?{urlencode(query | {"page": n})}>; rel="{to}"' for to, n in others.items()
        )
        headers["link"] = ", ".join(links)
    return items[(page - 1) * size : page * size]
