"""Which model to call. Only EYEFUL_* variables are read, so that nobody spends by accident."""

import functools
import json
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pytest_eyeful.errors import Halt
from pytest_eyeful.llm.secrets import credentials_among, is_credential


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str
    api_key: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    def url(self, route: str) -> str:
        parts = urlsplit(self.base_url)
        return parts._replace(path=f"{parts.path.rstrip('/') or '/v1'}/{route}").geturl()

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def secrets(self) -> list[str]:
        password = urlsplit(self.base_url).password or ""
        in_headers = credentials_among(self.headers).values()
        return [*filter(is_credential, (self.api_key, password)), *in_headers]

    def credentials(self, route: str) -> dict[str, str]:
        if not self.api_key:
            return self.headers
        if route.startswith("messages"):
            return {"x-api-key": self.api_key, **self.headers}
        return {"authorization": f"Bearer {self.api_key}", **self.headers}


class Endpoints:
    """The models that the environment names. Each is read once, when it is first needed."""

    @functools.cached_property
    def reviewers(self) -> Endpoint | None:
        """For reviewers and the verifier."""
        return _read("EYEFUL_", None)

    @functools.cached_property
    def judge(self) -> Endpoint | None:
        """For judges and scorers."""
        return _read("EYEFUL_JUDGE_", "EYEFUL_")


def required(endpoint: Endpoint | None, who: str) -> Endpoint:
    if not endpoint:
        raise Halt(f"{who} needs a model. Set EYEFUL_MODEL and EYEFUL_BASE_URL.")
    return endpoint


def _read(prefix: str, fallback: str | None) -> Endpoint | None:
    def setting(name: str) -> str:
        inherited = os.environ.get(f"{fallback}{name}", "") if fallback else ""
        return (os.environ.get(f"{prefix}{name}") or inherited).strip()

    model, base_url = setting("MODEL"), setting("BASE_URL")
    if not model:
        return None
    if not base_url.startswith(("http://", "https://")):
        raise Halt(
            f"A model is named, so {prefix}BASE_URL must be its address, "
            "such as http://127.0.0.1:8080/v1."
        )
    first_url = os.environ.get(f"{fallback}BASE_URL") or base_url
    if urlsplit(first_url).netloc != urlsplit(base_url).netloc:
        fallback = None  # one host's key is not for another
    try:
        headers = dict(json.loads(setting("HEADERS") or "{}"))
        lowered = {name.lower(): str(value) for name, value in headers.items()}
    except (ValueError, TypeError):
        raise Halt(f'{prefix}HEADERS must be a JSON object, such as {{"X-Team": "a"}}.') from None
    endpoint = Endpoint(model, base_url, setting("API_KEY"), lowered)
    if not all(
        text.isascii() and text.isprintable() for text in (endpoint.api_key, *lowered.values())
    ):
        raise Halt(f"{prefix}API_KEY and {prefix}HEADERS must be one line of ASCII each.")
    return endpoint


def quota_is_spent(status: int, body: str) -> bool:
    signs = ("insufficient_quota", "credit balance", "per day", "per-day", "perday", "daily")
    return status == 402 or (status in (400, 429) and any(s in body.lower() for s in signs))
