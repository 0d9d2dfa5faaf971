"""pytest-eyeful doctor"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pytest_eyeful.cli.common import paragraph, say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.apis.protocol import Api, Json
from pytest_eyeful.llm.apis.routes import APIS
from pytest_eyeful.llm.client import Client
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.provider_errors import NO_SUCH_MODEL
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.model import Spend
from pytest_eyeful.repo.git import git
from pytest_eyeful.sandbox import canary, choice
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.cache import Cache

_USERS = {
    "Chat Completions": "aider, pr_agent, single, fixed and panel",
    "Responses": "codex",
    "Messages": "claude_code",
    "Gemini": "gemini",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Where a model is named, this makes up to five calls of a few tokens."


def run(arguments: Namespace) -> int:
    has_git = _check("git", lambda: git(Path(), "--version"))
    sandboxes = [_check(kind, partial(_sandbox, kind), fix) for kind, fix in choice.FIXES.items()]
    named = endpoints.Endpoints()
    has_model = _check("model", lambda: _model(named.reviewers))
    if has_model and (endpoint := named.reviewers):
        for api in APIS:
            _check("API", partial(_speaks, endpoint, api), failure="no")
    has_judge = _check("judge", lambda: _judge(named, has_model))
    if any(sandboxes) and not all(sandboxes):
        say("One sandbox is enough.")
    return 0 if has_git and any(sandboxes) and has_model and has_judge else 1


def _check(name: str, probe: Callable[[], str], fix: str = "", failure: str = "FAILS") -> bool:
    try:
        works, said = True, probe()
    except EyefulError as error:
        works, said = False, f"{error} {fix}"
    say(paragraph(said, f"{name:<7}{'ok' if works else failure:<6}"))
    return works


def _sandbox(kind: str) -> str:
    canary.prove(choice.back_end(kind))
    return "It passed the canary check."


def _judge(named: endpoints.Endpoints, has_model: bool) -> str:
    if not (endpoint := named.judge):
        return "It is the reviewers' model= if they have one, and otherwise lexical."
    said = "It is the same model." if endpoint == named.reviewers else _model(endpoint)
    if endpoint == named.reviewers and not has_model:
        raise EyefulError(said)
    return f"{said} To learn whether it judges well, run `pytest-eyeful calibrate`."


def _model(endpoint: endpoints.ResolvedEndpoint | None) -> str:
    if not endpoint:
        return "None is named. To use one, set EYEFUL_MODEL, EYEFUL_BASE_URL and EYEFUL_API_KEY."
    _, spend = _ask(endpoint)
    counted = "" if spend.usage[0].metered else ", but gives no token counts"
    return f"{endpoint.model} at {endpoint.host} answered in {spend.seconds:.1f} s{counted}."


def _speaks(endpoint: endpoints.ResolvedEndpoint, api: Api) -> str:
    """Try one API by itself, since the gateway does not translate a reviewer's calls."""
    said = f"{api.name}, for {_USERS[api.name]}."
    try:
        if api.holds_answer(_ask(endpoint, api)[0]):
            return said
    except EyefulError as error:
        said += f" {str(error).removesuffix(NO_SUCH_MODEL)}"
    raise EyefulError(said)


def _ask(endpoint: endpoints.ResolvedEndpoint, api: Api | None = None) -> tuple[Json, Spend]:
    question = [{"role": "user", "content": "Say yes."}]
    request = {"model": endpoint.model, "messages": question, "max_tokens": 16}
    client = Client(endpoint, timeout=30)
    post = partial(client.post_to, api) if api else client.post
    with scratch_space() as scratch, track_usage(Meter(Cache(scratch / "cache"))):
        return post("chat/completions", request)[:2]
