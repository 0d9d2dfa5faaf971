"""Which model to call.

Only EYEFUL_* variables and those that the user names are read, so that nobody spends by accident.
"""

import functools
import json
import os
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from pytest_eyeful import named
from pytest_eyeful.errors import Halt, Unavailable
from pytest_eyeful.llm.secrets import credentials_among, is_credential


@dataclass(frozen=True)
class Endpoint:
    """All that a call needs, the key included. What users write is `named.Endpoint`."""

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

    def for_reviewer(self, own: named.Endpoint | None) -> Endpoint | None:
        """Raises `Unavailable` where its own model lacks an address or a key."""
        return _resolve(own, "EYEFUL_", None) if own else self.reviewers

    def for_judge(self, own: named.Endpoint | None) -> Endpoint | None:
        try:
            return _resolve(own, "EYEFUL_JUDGE_", "EYEFUL_") if own else self.judge
        except Unavailable as error:
            raise Halt(str(error)) from None


def required(endpoint: Endpoint | None, who: str) -> Endpoint:
    if not endpoint:
        raise Halt(f"{who} needs a model. Set EYEFUL_MODEL and EYEFUL_BASE_URL.")
    return endpoint


def _read(prefix: str, fallback: str | None) -> Endpoint | None:
    model = _setting("MODEL", prefix, fallback)
    return _at_our_address(model, prefix, fallback) if model else None


def _resolve(own: named.Endpoint, prefix: str, fallback: str | None) -> Endpoint:
    our_url = _setting("BASE_URL", prefix, fallback)
    if not (base_url := own.base_url or our_url):
        raise Unavailable(f"The model {own.model} needs an address. Set EYEFUL_BASE_URL.")
    if urlsplit(base_url)[:2] == urlsplit(our_url)[:2]:
        endpoint = replace(_at_our_address(own.model, prefix, fallback), base_url=base_url)
    else:
        endpoint = Endpoint(own.model, base_url)  # one host's key is not for another
    if not own.key_env:
        return endpoint
    if not (key := os.environ.get(own.key_env, "").strip()):
        raise Unavailable(f"The model {own.model} needs its key. Set {own.key_env}.")
    if not _fits_a_header(key):
        raise Halt(f"{own.key_env} must be one line of ASCII.")
    return replace(endpoint, api_key=key)


def _at_our_address(model: str, prefix: str, fallback: str | None) -> Endpoint:
    base_url = _setting("BASE_URL", prefix, fallback)
    if not base_url.startswith(("http://", "https://")):
        raise Halt(
            f"A model is named, so {prefix}BASE_URL must be its address, "
            "such as http://127.0.0.1:8080/v1."
        )
    first_url = os.environ.get(f"{fallback}BASE_URL") or base_url
    if urlsplit(first_url).netloc != urlsplit(base_url).netloc:
        fallback = None  # one host's key is not for another
    try:
        headers = dict(json.loads(_setting("HEADERS", prefix, fallback) or "{}"))
        lowered = {name.lower(): str(value) for name, value in headers.items()}
    except (ValueError, TypeError):
        raise Halt(f'{prefix}HEADERS must be a JSON object, such as {{"X-Team": "a"}}.') from None
    endpoint = Endpoint(model, base_url, _setting("API_KEY", prefix, fallback), lowered)
    if not all(map(_fits_a_header, (endpoint.api_key, *lowered.values()))):
        raise Halt(f"{prefix}API_KEY and {prefix}HEADERS must be one line of ASCII each.")
    return endpoint


def _setting(name: str, prefix: str, fallback: str | None) -> str:
    inherited = os.environ.get(f"{fallback}{name}", "") if fallback else ""
    return (os.environ.get(f"{prefix}{name}") or inherited).strip()


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()
