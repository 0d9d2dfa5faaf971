"""What decides which model answers a reviewer, beyond the model's name. It holds no credential."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from pytest_eyeful.llm.endpoint import Endpoint
from pytest_eyeful.llm.secrets import credentials_among

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


def routing_headers(endpoint: Endpoint | None) -> list[tuple[str, str]]:
    return _without_credentials(endpoint.headers) if endpoint else []


def route(endpoint: Endpoint | None) -> list[object]:
    """List the headers and the address, less a loopback host, whose port differs by machine."""
    if not endpoint:
        return []
    url = urlsplit(endpoint.base_url)
    host = "" if _LOOPBACK.fullmatch(url.hostname or "") else endpoint.host
    address = host + url.path.rstrip("/").removesuffix("/v1")
    query = _without_credentials(dict(parse_qsl(url.query)))
    return [*filter(None, [address]), *query, *routing_headers(endpoint)]


def _without_credentials(settings: Mapping[str, str]) -> list[tuple[str, str]]:
    credentials = credentials_among(settings)
    return sorted(item for item in settings.items() if item[0] not in credentials)
