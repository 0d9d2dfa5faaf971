"""Which API a call to the gateway belongs to."""

import re
from collections.abc import Container
from typing import NamedTuple

from pytest_eyeful.llm.apis.chat import Chat
from pytest_eyeful.llm.apis.gemini import Gemini
from pytest_eyeful.llm.apis.messages import Messages
from pytest_eyeful.llm.apis.protocol import Api
from pytest_eyeful.llm.apis.responses import Responses

APIS = (Chat(), Responses(), Messages(), Gemini())


class Route(NamedTuple):
    api: Api
    method: str
    name: str
    """The path, less any `/v1/` in front."""
    billed: bool


def route_of(method: str, path: str, headers: Container[str]) -> Route | None:
    """Several APIs have `/v1/models`. The header that holds the key tells them apart."""
    for api in sorted(APIS, key=lambda api: api.key_header not in headers):
        for pattern, billed in ((api.billed, True), (api.free, False)):
            if re.fullmatch(pattern, f"{method} {path}"):
                return Route(api, method, path.removeprefix("/v1/"), billed)
    return None
